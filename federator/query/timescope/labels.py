"""Dates written in figures and codes, which look the same in any language: 2024, FY24, 2Q23, 2024-03-15."""

import re

from eragraph.federator.query.timescope.dates import EDGE, Clock, Rules, When, Year, YearPart, any_of, whole
from eragraph.shared.periods import DateRange

LABELS = Rules()
YEAR = r"(?:1[5-9]|2[01])\d\d"

_BASIS = r"(?P<basis>fy|cy|f(?=\d)|fiscal(?: year)?|financial year|calendar(?: year)?)"
_CODE = r"(?:f?(?P<code>q(?=-?[1-4])|h(?=[12]))-?(?P<n>\d)|f?(?P<m>[1-4](?=q)|[12](?=h))(?P<edoc>[qh]))"
_NUMBERED = re.compile(rf"(?:[$€£¥#№]\s?|\d[.,:]|{EDGE}{any_of('numbers')}[ :#-]{{0,2}})$", re.ASCII)
_COUNTING = re.compile(rf"[.,:]\d{{1,3}}(?!\d)|\+|[ -]?{any_of('counts')}{EDGE}", re.ASCII)
_DATED = re.compile(rf"{EDGE}{any_of('dated')}[ -]$", re.ASCII)
_SURELY_DATED = re.compile(rf"{EDGE}(?:in|during|since|year|{any_of('month_name')} \d\d?,) $", re.ASCII)
_ANOTHER_YEAR = whole(rf"{YEAR} ?(?:{any_of('through', 'also')}|,) ?$")
_LOOK_BACK = 24
# Further from today than this, four digits are a year only where the wording says so.
_PLAUSIBLE_YEARS = range(-25, 11)


def preceded_by(pattern: re.Pattern[str], match: re.Match[str]) -> bool:
    return bool(pattern.search(match.string, max(0, match.start() - _LOOK_BACK), match.start()))


def follows_preposition(match: re.Match[str]) -> bool:
    return preceded_by(_DATED, match)


def is_counting(match: re.Match[str]) -> bool:
    return bool(_COUNTING.match(match.string, match.end()))


def named_year(digits: str, basis: str | None, clock: Clock) -> Year:
    number = clock.full_year(int(digits))
    plain = bool(basis and basis.startswith("c"))
    return Year(number, None if basis and not plain else number, plain)


@LABELS.reads(rf"(?:the year )?(?P<year>{YEAR})")
def _bare_year(match: re.Match[str], clock: Clock) -> When | None:
    number, listed = int(match["year"]), preceded_by(_ANOTHER_YEAR, match)
    if preceded_by(_NUMBERED, match) and not listed:
        return None
    near = number - clock.today.year in _PLAUSIBLE_YEARS
    sure = match[0] != match["year"] or preceded_by(_SURELY_DATED, match)
    # "In 2023 customers left" counts nobody, but "in 2000 stores" does.
    if is_counting(match) and not (sure and near and number % 100):
        return None
    leads = re.match(r"[ -]?[qh][1-4]", match.string[match.end() : match.end() + 3])
    if near or sure or listed or leads or follows_preposition(match):
        return When(Year(number, number))
    return None


@LABELS.reads(
    rf"{_BASIS}[ -]?'?(?P<year>{YEAR}|\d\d)",
    rf"(?P<year>{YEAR}) ?(?P<basis>fy|fiscal year|financial year|calendar year)(?! ?\d)",
)
def _year_with_basis(match: re.Match[str], clock: Clock) -> When | None:
    return None if re.fullmatch(r"f\d\d", match[0]) else When(named_year(match["year"], match["basis"], clock))


@LABELS.reads(r"(?<![a-z\d])'(?P<year>\d\d)(?!')")
def _short_year(match: re.Match[str], clock: Clock) -> When:
    return When(named_year(match["year"], None, clock))


@LABELS.reads(rf"(?:{_BASIS} ?)?(?P<year>{YEAR}|(?<=fy)\d\d)[-/](?P<last>\d\d)(?![-/]\d)")
def _two_years(match: re.Match[str], clock: Clock) -> When | None:
    first = clock.full_year(int(match["year"]))
    last = first - first % 100 + int(match["last"])
    if last <= first or (int(match["last"]) <= 12 and not match["basis"]) or preceded_by(_NUMBERED, match):
        return None
    if last == first + 1 and clock.calendar.fiscal_year_start > 1:
        return When(Year(last, None))
    return When(span=DateRange(clock.calendar.year(first).span.start, clock.calendar.year(last).span.end))


@LABELS.reads(
    _CODE,
    rf"{_CODE}(?:[ -]?{_BASIS} ?)?[-/]?'?(?P<year>{YEAR}|\d\d)",
    rf"{_CODE} (?P<year>{YEAR}|[0-3]\d(?![ -](?:month|week|year|day|[qk]\b)))",
    rf"(?:{_BASIS} ?)?(?P<year>{YEAR}|\d\d)[-_/.]?f?(?P<code>q(?=[1-4])|h(?=[12]))(?P<n>\d)",
)
def _coded(match: re.Match[str], clock: Clock) -> When | None:
    found = match.groupdict()
    part = YearPart("quarter" if (found["code"] or found["edoc"]) == "q" else "half", int(found["n"] or found["m"]))
    if not (digits := found.get("year")):
        return When(part=part)
    # An H100 is a chip, and in "Q2 15%" the number is the figure.
    if len(digits) == 2 and (re.fullmatch(r"[hq]\d{3}", match[0]) or is_counting(match)):
        return None
    return When(named_year(digits, found.get("basis"), clock), part, year_first=match.end("year") < match.end())


@LABELS.reads(
    rf"(?P<year>{YEAR})(?P<mark>[-/.])(?P<month>\d\d?)(?P=mark)(?P<day>\d\d?)(?:t[\d:]{{5,8}}z?)?",
    rf"(?P<year>{YEAR})(?:[-/]|\.(?=\d\d?[ 的]?[^\x00-\x7f]))(?P<month>\d\d?)(?![-/]\d)",
    rf"(?<![\d/-])(?P<month>\d\d?(?=/)|\d\d)[-/](?P<year>{YEAR})",
    r"(?P<year>20\d\d)(?P<month>[01]\d)(?P<day>[0-3]\d)",
)
def _year_month_day(match: re.Match[str], clock: Clock) -> When | None:
    month, day = int(match["month"]), int(match.groupdict().get("day") or 0)
    if not 1 <= month <= 12 or preceded_by(_NUMBERED, match) or (match[0].isdigit() and is_counting(match)):
        return None
    return When(named_year(match["year"], None, clock), YearPart("month", month, day=day), year_first=True)


@LABELS.reads(rf"(?P<a>\d\d?)(?P<mark>[-/.])(?P<b>\d\d?)(?P=mark)(?P<year>{YEAR}|(?<=/)\d\d)")
def _year_last(match: re.Match[str], clock: Clock) -> When | None:
    """Month first where it can be, except after the European fashion with stops."""
    month, day = int(match["a"]), int(match["b"])
    if month > 12 or (match["mark"] == "." and day <= 12):
        month, day = day, month
    return When(named_year(match["year"], None, clock), YearPart("month", month, day=day)) if 1 <= month <= 12 else None


@LABELS.reads(rf"(?P<year>{YEAR})[- ]?w(?P<week>\d\d?)")
def _week(match: re.Match[str], clock: Clock) -> When:
    return When(named_year(match["year"], None, clock), YearPart("week", int(match["week"])), year_first=True)
