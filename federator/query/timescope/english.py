"""Dates in English words."""

import re
from dataclasses import replace
from datetime import date

from eragraph.federator.query.timescope.dates import (
    MONTHS_IN,
    UNITS,
    Clock,
    Rules,
    When,
    YearPart,
    any_of,
    coming,
    last_whole,
    number_of,
    place_in,
    season,
    so_far,
    stepped,
    trailing,
    unit_of,
)
from eragraph.federator.query.timescope.labels import YEAR, follows_preposition, is_counting, named_year
from eragraph.shared.periods import DAY, DateRange, add_months

ENGLISH = Rules()
UNIT = any_of(*UNITS)
COUNT = rf"(?:\d{{1,3}}|{any_of('cardinal')}|(?:a )?(?:few|couple(?: of)?)|several)"

_MONTH = rf"(?P<month>{any_of('month_name')})\.?"
_DAY = r"(?P<day>[0-3]?\d)(?:st|nd|rd|th)?"
_NTH = rf"(?:{any_of('ordinal')}|1st|2nd|3rd|4th)"
_FISCAL = r"(?:(?:fiscal|financial|calendar|full) )?"
_OF_YEAR = rf"(?= (?:(?:of|in) (?:the year|fy|fiscal|calendar|last year|this year|'?\d\d)|fy|{YEAR}))"
_JOINED = any_of("through", "also")
# "The last quarter that mentions it" is what is asked for, and no date.
_NO_CLAUSE = r"(?! (?:that|in which|to mention)\b)"
_BESIDE_DATE = re.compile(
    rf" ?(?:{_JOINED}|,) ?{any_of('month_name')}\b|,? (?:of )?(?:{YEAR}|'\d\d|fy|(?:last|this) year)"
)
_AFTER_DATE = re.compile(rf"(?:{YEAR}|\b{any_of('month_name')},?)[ -]$")
# "A few years" is taken generously: too wide a scope loses less than too narrow a one.
_FEW = 4


def count_of(words: str) -> int:
    return 1 if words in ("a", "an") else 2 if "couple" in words else number_of(words) or _FEW


@ENGLISH.reads(
    rf"(?P<n>{_NTH})[ -]{_FISCAL}(?P<unit>quarter|qtr|half)(?:s|[ -]year)?(?!-(?:life|hour|time)){_NO_CLAUSE}",
    rf"(?P<n>{_NTH})(?=(?:(?:-?,? {_JOINED}|,) (?:the )?{_NTH}){{1,3}}[ -]{_FISCAL}(?P<unit>quarter|half|halves))",
    r"(?P<unit>quarter|qtr) (?P<n>[1-4]|one|two|three|four)(?! (?:years?|months?))",
    r"(?P<unit>week) (?P<n>[0-5]?\d)",
)
def _numbered(match: re.Match[str], clock: Clock) -> When | None:
    unit, number = unit_of(match["unit"]) or "quarter", number_of(match["n"])
    return None if unit == "half" and number > 2 else When(part=YearPart(unit, number))


@ENGLISH.reads(
    rf"(?P<end>first) (?P<n>{COUNT}) {_FISCAL}(?P<unit>quarters|months)"
    r"(?! (?:after|following|of (?!the year|fy|fiscal|calendar|last|this|'?\d)))",
    rf"(?P<end>first|last|final|latter|back) (?:(?P<n>{COUNT}) )?{_FISCAL}(?P<unit>quarters?|months?|half){_OF_YEAR}",
)
def _from_an_end(match: re.Match[str], clock: Clock) -> When | None:
    months = count_of(match["n"] or "a") * MONTHS_IN[unit_of(match["unit"]) or "month"]
    return (
        When(part=YearPart("stretch", 1 if match["end"] == "first" else 13 - months, months))
        if 0 < months <= 12
        else None
    )


@ENGLISH.reads(
    r"(?P<end>early|mid|middle|late|start|beginning|end|year[ -]end)"
    r"(?=(?: of| in)?[ -](?:fy|fiscal|(?:last|this|next) year|'\d\d|\d{4}(?![ -]?[qh]\d|-\d\d\b)))"
)
def _roughly(match: re.Match[str], clock: Clock) -> When:
    months = {"early": (1, 4), "mid": (5, 4), "middle": (5, 4), "late": (9, 4), "start": (1, 3), "beginning": (1, 3)}
    return When(part=YearPart("stretch", *months.get(match["end"], (10, 3))))


ENGLISH.reads(rf"(?P<season>{any_of('season')})(?=(?: of)? (?:{YEAR}|'\d\d|(?:last|this) year))")(season)


@ENGLISH.reads(rf"(?P<month>{any_of('month_name')})(?:\.(?= \d))?")
def _month(match: re.Match[str], clock: Clock) -> When | None:
    """May, March and Jan are also a verb, a noun and a name, so a month needs a sign that it is one."""
    before = match.string[max(0, match.start() - 12) : match.start()]
    beside = _BESIDE_DATE.match(match.string, match.end()) or (_AFTER_DATE.search(before) and match["month"] != "may")
    ambiguous = len(match["month"]) == 3 and re.search(r"\b(?:and|or|to|by|this|of|for|from) $", before)
    listed = re.search(
        rf"\b{any_of('month_name')}(?: {YEAR})?,? ?(?:{_JOINED} ?)?$",
        match.string[max(0, match.start() - 24) : match.start()],
    )
    plain = len(match["month"]) > 6
    if match["month"] == "march" and before.endswith("may "):
        return None
    if beside or listed or plain or (follows_preposition(match) and not ambiguous):
        return When(part=YearPart("month", place_in("month_name", match["month"])))
    return None


@ENGLISH.reads(
    rf"{_MONTH} (?:the )?{_DAY}",
    rf"{_DAY}(?: of |[ -])?{_MONTH}(?<!\.)",
    rf"{_DAY}(?= ?{_JOINED} ?[0-3]?\d(?:st|nd|rd|th)? {_MONTH})",
)
def _day(match: re.Match[str], clock: Clock) -> When | None:
    after = match.string[match.end() : match.end() + 10]
    if not 1 <= int(match["day"]) <= 31 or (match.start("day") > match.start() and is_counting(match)):
        return None
    if (
        match["month"] == "may"
        and re.match(r" (?!and|to|through|or|of|in)[a-z]", after)
        and not follows_preposition(match)
    ):
        return None
    return When(part=YearPart("month", place_in("month_name", match["month"]), day=int(match["day"])))


@ENGLISH.reads(rf"{_MONTH} {_DAY} ?{any_of('through')} ?(?P<last>[0-3]?\d)(?:st|nd|rd|th)?,? (?P<year>{YEAR})")
def _days(match: re.Match[str], clock: Clock) -> When:
    year, month = int(match["year"]), place_in("month_name", match["month"])
    first, last = sorted(date(year, month, int(match[name])) for name in ("day", "last"))
    return When(span=DateRange(first, last + DAY))


@ENGLISH.reads(rf"(?:(?P<day>[0-3]?\d)-)?{_MONTH}(?: |-| ?'(?=\d\d\b))(?P<year>{YEAR}|(?<=[-'])\d\d)")
def _month_and_year(match: re.Match[str], clock: Clock) -> When:
    part = YearPart("month", place_in("month_name", match["month"]), day=int(match["day"] or 0))
    return When(named_year(match["year"], None, clock), part)


@ENGLISH.reads(
    rf"(?:(?P<n>{COUNT})[ -])?{_FISCAL}(?P<unit>{UNIT})(?: period)? end(?:ed|ing)(?: on| in)? "
    rf"(?:(?P<first>[0-3]?\d) )?{_MONTH}(?: {_DAY})?,? (?P<year>{YEAR})"
)
def _ended(match: re.Match[str], clock: Clock) -> When | None:
    unit, count = unit_of(match["unit"]) or "day", count_of(match["n"] or "a")
    day = date(int(match["year"]), place_in("month_name", match["month"]), int(match["day"] or match["first"] or 28))
    if not count:
        return None
    if unit not in MONTHS_IN:
        return When(span=DateRange(day + DAY - count * (7 if unit == "week" else 1) * DAY, day + DAY))
    # Years of 52 weeks end a few days either side of a month's end.
    end = add_months(day, day.day > 7)
    return When(span=DateRange(add_months(end, -count * MONTHS_IN[unit]), end))


@ENGLISH.reads(r"(?P<decade>(?:19|20)\d0)'?s(?<!'s)")
def _decade(match: re.Match[str], clock: Clock) -> When:
    return When(span=DateRange(date(int(match["decade"]), 1, 1), date(int(match["decade"]) + 10, 1, 1)))


@ENGLISH.reads(
    rf"(?P<which>last|this|current|next|coming|upcoming) {_FISCAL}(?P<unit>{UNIT})(?<!s)(?! of\b){_NO_CLAUSE}"
)
def _adjacent(match: re.Match[str], clock: Clock) -> When | None:
    unit, count = unit_of(match["unit"]) or "day", {"last": -1, "this": 0, "current": 0}.get(match["which"], 1)
    if unit == "decade":
        return (trailing if count < 1 else coming)(unit, 1, clock)
    when = stepped(unit, count, clock)
    if when.year and "calendar" in match[0]:
        return When(named_year(str(clock.today.year + count), "calendar", clock))
    return replace(when, step=(unit, count)) if count > 0 else when


@ENGLISH.reads(
    rf"(?P<which>previous|prior|preceding|following)[ -]{_FISCAL}(?P<unit>{UNIT})(?<!s)",
    rf"(?<=the )(?P<unit>{UNIT})(?<!s) (?P<which>before|after)(?=\s*(?:[?.,]|$))",
)
def _neighbouring(match: re.Match[str], clock: Clock) -> When:
    unit, count = unit_of(match["unit"]) or "day", 1 if match["which"] in ("following", "after") else -1
    return replace(stepped(unit, count, clock), step=(unit, count))


@ENGLISH.reads(
    r"same (?P<unit>quarter|month|period|time) "
    r"(?:of |in )?(?:last year|a year (?:ago|earlier|before)|the (?:previous|prior) year)",
    r"(?:year[ -]ago|prior[ -]year) (?P<unit>quarter|month|period)",
)
def _a_year_back(match: re.Match[str], clock: Clock) -> When:
    span = clock.step(unit_of(match["unit"]) or clock.calendar.by, 0, add_months(clock.today, -12))
    return When(span=span, step=("year", -1))


@ENGLISH.reads(rf"(?P<n>{COUNT}|an?) (?P<unit>{UNIT}) (?P<which>ago|back|earlier)(?! than)")
def _ago(match: re.Match[str], clock: Clock) -> When:
    unit, count = unit_of(match["unit"]) or "day", count_of(match["n"])
    if re.search("few|several", match["n"]):
        return trailing(unit, count + 1, clock)
    when = stepped(unit, -count, clock)
    return replace(when, step=(unit, -count)) if match["which"] == "earlier" or match["n"] == "a" else when


@ENGLISH.reads(
    rf"(?P<which>last|previous|prior|preceding|past|trailing|next|coming) (?P<n>{COUNT})[ -]{_FISCAL}(?P<unit>{UNIT})",
    rf"(?P<which>past) (?P<n>){_FISCAL}(?P<unit>{UNIT})(?<!s)",
    r"(?:over|within|in|during) the (?P<which>last) (?P<n>)(?P<unit>year|month|week)(?! of\b)",
)
def _run(match: re.Match[str], clock: Clock) -> When:
    unit, count = unit_of(match["unit"]) or "day", count_of(match["n"] or "a")
    if match["which"] in ("next", "coming"):
        return coming(unit, count, clock)
    return (trailing if match["which"] in ("past", "trailing") or not match["n"] else last_whole)(unit, count, clock)


@ENGLISH.reads(r"(?P<unit>year|quarter|month)[ -]to[ -]date", r"(?P<unit>[yqm])td")
def _to_date(match: re.Match[str], clock: Clock) -> When | None:
    """Beside a year, as in "2023 year to date", it names a figure and not a time."""
    if re.search(rf"{YEAR}|\bq[1-4]|fy ?\d\d", match.string):
        return None
    return so_far({"y": "year", "q": "quarter", "m": "month"}[match["unit"][0]], clock)


@ENGLISH.reads(r"(?P<twice>day before )?yesterday", r"(?P<twice>)today(?='s)")
def _yesterday(match: re.Match[str], clock: Clock) -> When:
    return stepped("day", 0 if match[0] == "today" else -2 if match["twice"] else -1, clock)


@ENGLISH.reads(rf"(?P<unit>{UNIT}) before last(?! {UNIT})")
def _before_last(match: re.Match[str], clock: Clock) -> When:
    return stepped(unit_of(match["unit"]) or "day", -2, clock)


@ENGLISH.reads(
    rf"(?P<which>last|this|next) (?:(?P<month>{any_of('month_name')})|(?P<season>{any_of('season')}))(?! \d)"
)
def _nearest(match: re.Match[str], clock: Clock) -> When | None:
    if match[0] == "this may":
        return None
    number, count = (
        (place_in("month_name", match["month"]), 1) if match["month"] else (3 * place_in("season", match["season"]), 3)
    )
    starts = [date(clock.today.year + shift, number, 1) for shift in (-2, -1, 0, 1)]
    spans = [DateRange(start, add_months(start, count)) for start in starts]
    if match["which"] == "last":
        return When(span=max(span for span in spans if span.end <= clock.today))
    if match["which"] == "next":
        return When(span=min(span for span in spans if span.start > clock.today))
    return When(span=next((span for span in spans if span.start <= clock.today < span.end), spans[2]))
