"""The days that the dates in a name, a line or a cell stand for."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from datetime import date, timedelta

from eragraph.ingest.options import DAY_FIRST, MONTH_FIRST
from eragraph.shared.dates import NAME, When, Year, find_written, fold, read_whole, with_years
from eragraph.shared.language import month_names, patterns
from eragraph.shared.periods import Calendar, DateRange

DATE_WORDS = patterns("document_dates", __file__)
_JOINTS = "of|de|and full[ -]year(?: of)?"
# Alone, a number is a year only if it is recent, and no part of a code such as BUG-2019-4711 or INV2024.
_YEARLY = "|".join(f"(?<={word})" for word in DATE_WORDS["yearly"].split("|"))
_YEAR_ALONE = re.compile(rf"(?:(?<![a-z\d])|{_YEARLY})(?:19|20)\d\d(?![a-z\d]|-(?!(?:19|20)\d\d\b)\d\d\d)|[fc]")
_SPLIT_YEAR = re.compile(r"(?:fy|fiscal(?:[ _-]year)?)[ _'-]?(\d{4}|\d\d)[-/](\d{4}|\d\d)(?!\d)")
# Other months' names, and "may", are too often something else.
_PART_ALONE = re.compile(
    rf"(?<![a-z\d])(?:q[1-4]|\w+[ _-](?:fiscal )?quarter|(?!may)(?:{'|'.join(month_names('english'))}))(?![a-z\d])"
)
_SPREADSHEET_EPOCH, _UNIX_EPOCH = date(1899, 12, 30), date(1970, 1, 1)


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
    plain = _SPLIT_YEAR.sub(_ending_year, fold(text))
    dates = with_years(find_written(plain, NAME), plain, _JOINTS) if re.search(r"\d\d|年", plain) else []
    dates = [when for when in dates if when.year and (when.part or _YEAR_ALONE.match(plain, when.start))]
    return [_match(when, calendar, order) for when in dates]


def find_part(text: str, year: int, calendar: Calendar) -> DateRange | None:
    """The one quarter or month that a text names apart from its year: "Q1 report 2024"."""
    plain = fold(text)
    parts = [when for when in find_written(plain, NAME) if when.lacks_year and _PART_ALONE.match(plain, when.start)]
    return replace(parts[0], year=Year(year, year)).days(calendar) if len(parts) == 1 else None


def read_cell(cell: str, calendar: Calendar, order: str | None = None) -> DateMatch | None:
    """The date in a value that should be nothing else. A time of day, and its zone, are left aside."""
    plain = " ".join(fold(cell[:100]).split()).lstrip("'")
    if when := read_whole(plain):
        return _match(when, calendar, order)
    if number := re.fullmatch(r"([1-7]\d{4}|\d{9,10}|\d{12,13})(?:[.,]\d+)?", plain):
        digits = number[1]
        if len(digits) == 5:
            day = _SPREADSHEET_EPOCH + timedelta(days=int(digits))
        else:
            day = _UNIX_EPOCH + timedelta(seconds=int(digits) // (1000 if len(digits) > 10 else 1))
        if len(digits) != 12 or not digits.startswith(("19", "20")):
            return DateMatch(0, len(cell), (calendar.day(day).span,))
    first = next(iter(find_dates(plain, calendar, order)), None)
    # "2024-13" and "31 Foo 2024" hold a year, but reading them as one would hide a mistake.
    written = plain[first.start : first.end] if first and first.year else ""
    return None if re.match(r"\d{4}", written) and written != plain else first


def proven_order(dates: Iterable[DateMatch | None]) -> str | None:
    """One 25/03/2024 settles how to read each 03/04/2024 beside it."""
    orders = {found.order for found in dates if found and found.order}
    return orders.pop() if len(orders) == 1 else None


def settled_order(cells: Collection[str], calendar: Calendar, given: str | None) -> str | None:
    """What the dates prove outranks the flag, which may be meant for other files. Dots are written day first."""
    is_dotted = all(re.match(r"\W*\d+\.", cell) for cell in cells if cell)
    return proven_order(read_cell(cell, calendar) for cell in cells) or given or (DAY_FIRST if is_dotted else None)


def find_short_date(text: str, calendar: Calendar, order: str | None = None) -> list[DateMatch]:
    """A date such as 11/27/23, which only its place tells from a score or a part's number."""
    short = re.search(r"(?<![\w./-])\d\d?(?:/\d\d?/|(?<=\d\d)[.-]\d\d[.-])\d\d(?![\w/-]|\.\d)", text)
    cell = short and read_cell(short[0], calendar, order)
    return [replace(cell, start=short.start(), end=short.end())] if short and cell else []


def _ending_year(found: re.Match[str]) -> str:
    """FY2023-24 is FY2024, padded so that offsets hold."""
    follows = (int(found[1]) + 1) % 100 == int(found[2]) % 100
    return f"fy{found[2]}".rjust(len(found[0])) if follows else found[0]


def _match(when: When, calendar: Calendar, order: str | None) -> DateMatch:
    ways = {DAY_FIRST: when, MONTH_FIRST: when.swapped()} if when.any_order else {"": when}
    spans = {name: span for name, way in ways.items() if (span := way.days(calendar))}
    readings = (spans[order],) if order and len(spans) == 2 else tuple(dict.fromkeys(spans.values()))
    proves = next(iter(spans)) if len(spans) == 1 else ""
    year = when.year.number if when.year and not when.part else None
    return DateMatch(when.start, when.end, readings, proves or None, year)
