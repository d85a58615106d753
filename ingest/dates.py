"""Dates and period labels, however they are spelled."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import date, timedelta

from eragraph.ingest.options import DAY_FIRST, MONTH_FIRST
from eragraph.shared.language import patterns, word_groups
from eragraph.shared.periods import Calendar, DateRange

_WORDS = word_groups("document_dates", __file__)
DATE_WORDS = patterns("document_dates", __file__)
_MONTHS = {name: int(month) for month, names in word_groups("months").items() for name in names}
_ORDINALS = {word: n for words in (_WORDS["ordinals"], "一二三四") for n, word in enumerate(words, 1)}
_ORDINALS |= {"上": 1, "下": 2}
_PARTS = {
    "Y": r"(?<!\d)(?P<year>(?:1[5-9]|2[01])\d\d)(?!\d)",
    "y": r"(?<!\d)(?P<year>(?:19|20)?\d\d)(?!\d)",
    "M": r"(?P<month>\d\d?)",
    "D": r"(?<!\d)(?P<day>\d\d?)(?:st|nd|rd|th|er)?(?!\d)",
    "N": rf"(?<![a-z])(?P<month>{'|'.join(sorted(_MONTHS, key=len, reverse=True))})(?![a-z])",
    "O": rf"(?P<ordinal>{'|'.join(_WORDS['ordinals'])}|[1-4](?:st|nd|rd|th))[ _-](?:fiscal )?quarter",
    "F": r"(?:fy|fiscal(?:[ _-]year)?|cy)[ _'’-]?",
    "S": r"[ _.,/'’-]{0,3}",
    "T": r"(?: \d\d:\d\d:\d\d(?: [a-z]{3,4}| [+-]\d{4})?)?",
    "A": r"(?<![a-z\d])",
    # The numbers in "2021_10K", "2021-01-of-12" and "part 03-2021" are not months.
    "E": r"(?!\d|[ _-]?[kqf](?![a-z\d])|[ _-]of[ _-]\d)",
    "P": "".join(f"(?<!\\b{word}[ _.-])" for word in word_groups("version_words")["sections"]),
}
# Where two spellings overlap, the earlier in this list wins.
_SPELLINGS = (
    r"<Y>(?P<gap>[-/._ ]) ?<M>(?P=gap) ?<D>",
    r"<Y> ?[年년] ?<M> ?[月월] ?<D> ?[日号일]?",
    r"(?<![\d.])(?P<first>\d\d?)(?P<gap>[-/._]) ?(?P<second>\d\d?)(?P=gap) ?<Y>",
    r"(?<!\d)(?P<year>(?:19|20)\d\d)(?P<month>[01]\d)(?P<day>[0-3]\d)(?:\d{4}|\d{6})?(?!\d)",
    r"<A>(?<!\d\.)<D><S>(?:of |de )?<N><T><S>(?:de )?<Y>",
    r"<N><S><D><T><S><Y>",
    r"<Y><S><N><S><D>",
    r"<Y><S>q(?:uarter|tr)? ?(?P<quarter>\d)(?!\d)",
    r"<F><y><S>q(?P<quarter>[1-4])(?!\d)",
    r"q(?:uarter |tr ?)?(?P<quarter>[1-4])<S>(?:of )?<F><y>",
    r"(?:q|quarter |qtr ?)(?P<quarter>[1-4])<S>(?:of )?(?P<year>(?:19|20)\d\d)(?!\d)",
    r"<A>q(?P<quarter>[1-4])[ _'’-]{1,2}<y>",
    r"<A>(?P<quarter>[1-4])q<S>(?:<F>)?<y>",
    r"<A><y>q(?P<quarter>[1-4])(?!\d)",
    r"<Y><S>(?P<quarter>[1-4])q(?![a-z])",
    r"<O><S>(?:and full[ -]year )?(?:of )?(?:<F>)?<Y>",
    r"<O><S>(?:of )?<F><y>",
    r"<F><y><S><O>",
    r"<Y><S><O>",
    r"<Y> ?财?年?度? ?(?:第? ?(?P<ordinal>[一二三四1-4]) ?(?:季度?|四半期)|q(?P<quarter>[1-4]))",
    r"<Y><S>h(?P<half>[12])(?!\d)",
    r"<A>h(?P<half>[12])<S>(?:<F>)?<Y>",
    r"<Y> ?年?(?P<half>[上下])半年",
    r"<Y><S>(?:w|wk|week|kw)<S>(?P<week>\d\d?)(?!\d)",
    r"<A>(?:w|wk|week|kw)<S>(?P<week>\d\d?)<S><Y>",
    r"<N><S>(?:of |de )?<Y>",
    r"<Y><S><N>",
    r"<Y> ?[年년] ?<M> ?[月월]",
    r"<Y>[-/._](?P<month>0[1-9]|1[0-2])<E>",
    r"<A><P>(?P<month>0[1-9]|1[0-2])[-/._]<Y>",
    r"<F><y>",
    r"<A>(?P<year>(?:19|20)\d\d)(?![a-z\d]|-(?!(?:19|20)\d\d\b)\d{3})",
)
# Spellings that would be something else in running text, but not in a cell that is known to hold a date.
_CELL_SPELLINGS = (
    r"(?P<first>\d\d?)(?P<gap>[-/.])(?P<second>\d\d?)(?P=gap)(?P<year>\d\d)(?:[ ,]+\d\d?:\d\d.*)?",
    r"<D><S><N><S>(?P<year>\d\d)(?:[ ,]+\d\d?:\d\d.*)?",
    r"<N><S><D><S>(?P<year>\d\d)",
    r"<N>[-' ]{1,2}(?P<year>\d\d)",
    r"<Y>[-/ ]<M>",
    r"<M>[-/]<Y>",
    r"(?P<year>(?:19|20)\d\d)(?P<month>0[1-9]|1[0-2])",
    r"<Y>(?:\.0+)?",
)
# Two-digit years from here on are in the last century, as in POSIX.
_CENTURY_PIVOT = 69
_SPREADSHEET_EPOCH, _UNIX_EPOCH = date(1899, 12, 30), date(1970, 1, 1)


def _compiled(spellings: Iterable[str]) -> tuple[re.Pattern[str], ...]:
    return tuple(re.compile(re.sub(r"<(\w)>", lambda part: _PARTS[part[1]], s)) for s in spellings)


_PATTERNS, _CELL_PATTERNS = _compiled(_SPELLINGS), _compiled(_CELL_SPELLINGS)
_SPLIT_YEAR, _LONE_PART = _compiled(
    (
        r"<F>(\d{4}|\d\d)[-/](\d{4}|\d\d)(?!\d)",
        # Only English months in full, and not "may": the others are too often something else.
        rf"<A>(?:q(?P<quarter>[1-4])|<O>|(?P<month>"
        rf"{'|'.join(names[0] for names in word_groups('months').values() if names[0] != 'may')}))(?![a-z\d])",
    )
)


@dataclass(frozen=True, slots=True)
class DateMatch:
    start: int
    end: int
    readings: tuple[DateRange, ...]
    """None for a date that does not exist; two, day first and then month first, for an ambiguous one."""
    order: str | None = None
    """The order that this date proves: 25/03/2024 is day-first."""
    year: int | None = None
    """Given if it is a year and no more."""

    @property
    def is_day(self) -> bool:
        return bool(self.readings) and self.readings[0].is_day


def find_dates(text: str, calendar: Calendar, order: str | None = None) -> list[DateMatch]:
    """Every date in a short text, from left to right."""
    plain = "".join(_fold(character) for character in text)
    plain = _SPLIT_YEAR.sub(_ending_year, plain)
    found: list[DateMatch] = []
    for pattern in _PATTERNS if any(map(str.isdigit, plain)) else ():
        for match in pattern.finditer(plain):
            if all(match.end() <= other.start or other.end <= match.start() for other in found):
                found.append(_read(match, calendar, order))
    return sorted(found, key=lambda one: one.start)


def find_part(text: str, year: int, calendar: Calendar) -> DateRange | None:
    """The one quarter or month that a text names apart from its year: "Q1 report 2024"."""
    parts = [found.groupdict() for found in _LONE_PART.finditer(text.lower())]
    if len(parts) != 1:
        return None
    return next(_span({"year": year, **{name: _number(word) for name, word in parts[0].items() if word}}, calendar))


def read_cell(cell: str, calendar: Calendar, order: str | None = None) -> DateMatch | None:
    """The date in a value that should be nothing else. A time of day, and its zone, are left aside."""
    plain = " ".join("".join(map(_fold, cell[:100])).split()).lstrip("'")
    for pattern in _CELL_PATTERNS:
        if match := pattern.fullmatch(plain):
            return _read(match, calendar, order)
    if number := re.fullmatch(r"([1-7]\d{4}|\d{9,10}|\d{12,13})(?:[.,]\d+)?", plain):
        digits = number[1]
        if len(digits) == 5:
            day = _SPREADSHEET_EPOCH + timedelta(days=int(digits))
        else:
            day = _UNIX_EPOCH + timedelta(seconds=int(digits) // (1000 if len(digits) > 10 else 1))
        if len(digits) != 12 or not digits.startswith(("19", "20")):
            return DateMatch(0, len(cell), (calendar.day(day).span,))
    dates = find_dates(plain, calendar, order)
    if not dates:
        return None
    first = dates[0]
    # "2024-13" and "31 Foo 2024" hold a year, but reading them as one would hide a mistake.
    only_year = re.fullmatch(r"\d{4}", plain[first.start : first.end])
    return None if only_year and not re.fullmatch(r"\d{4} ?(?:年度?|년)", plain) else first


def proven_order(dates: Iterable[DateMatch | None]) -> str | None:
    """One 25/03/2024 settles how to read each 03/04/2024 beside it."""
    orders = {found.order for found in dates if found and found.order}
    return orders.pop() if len(orders) == 1 else None


def find_short_date(text: str, calendar: Calendar, order: str | None = None) -> list[DateMatch]:
    """A date such as 11/27/23, which only its place tells from a score or a part's number."""
    short = re.search(r"(?<![\w./-])\d\d?(?:/\d\d?/|(?<=\d\d)[.-]\d\d[.-])\d\d(?![\w/-]|\.\d)", text)
    cell = short and read_cell(short[0], calendar, order)
    return [replace(cell, start=short.start(), end=short.end())] if short and cell else []


def _ending_year(found: re.Match[str]) -> str:
    """FY2023-24 is FY2024, padded so that offsets hold."""
    follows = (int(found[1]) + 1) % 100 == int(found[2]) % 100
    return f"fy{found[2]}".rjust(len(found[0])) if follows else found[0]


def _fold(character: str) -> str:
    """Full-width digits and dashes made plain, one character for one, so that offsets hold."""
    if character in "‐‑‒–−":
        return "-"
    plain = unicodedata.normalize("NFKC", character).lower()
    return plain if len(plain) == 1 else character


def _read(match: re.Match[str], calendar: Calendar, order: str | None) -> DateMatch:
    parts = {name: _number(value) for name, value in match.groupdict().items() if value and name != "gap"}
    if parts["year"] < 100:
        parts["year"] += 1900 if parts["year"] >= _CENTURY_PIVOT else 2000
    if "first" not in parts:
        return DateMatch(*match.span(), tuple(_span(parts, calendar)), year=parts["year"] if len(parts) == 1 else None)
    first, second = parts["first"], parts["second"]
    ways = {
        name: span
        for name, day, month in ((DAY_FIRST, first, second), (MONTH_FIRST, second, first))
        for span in _span({"year": parts["year"], "month": month, "day": day}, calendar)
    }
    proves = next(iter(ways)) if len(ways) == 1 else None
    readings = (ways[order],) if order is not None and len(ways) == 2 else tuple(dict.fromkeys(ways.values()))
    return DateMatch(*match.span(), readings, proves)


def _number(value: str) -> int:
    return _MONTHS.get(value) or _ORDINALS.get(value) or int(value.rstrip("stndrh"))


def _span(parts: dict[str, int], calendar: Calendar) -> Iterator[DateRange]:
    year = parts["year"]
    units = (
        ("month", calendar.month),
        ("week", calendar.week),
        ("quarter", calendar.quarter),
        ("ordinal", calendar.quarter),
        ("half", calendar.half),
    )
    try:
        if "day" in parts:
            yield calendar.day(date(year, parts["month"], parts["day"])).span
        else:
            yield next((make(year, parts[unit]) for unit, make in units if unit in parts), calendar.year(year)).span
    except ValueError:
        return
