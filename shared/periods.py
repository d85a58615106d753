"""Date ranges, and the calendar that names them."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date, timedelta

from eragraph.shared.errors import UsageError

UNITS = ("quarter", "month", "year", "week", "day")
DAY = timedelta(days=1)
UNDATED = "undated"
"""The label of the period that holds the documents with no date."""

_LABEL = re.compile(
    r"(?P<fiscal>FY)?(?P<year>\d{4})"
    r"(?:-?Q(?P<quarter>\d)|-?H(?P<half>\d)|-?W(?P<week>\d\d?)|-(?P<month>\d\d?)(?:-(?P<day>\d\d?))?)?",
    re.IGNORECASE | re.ASCII,
)


@dataclass(frozen=True, order=True, slots=True)
class DateRange:
    """The days from `start` up to, but not including, `end`. Left out, an end is open."""

    start: date = date.min
    end: date = date.max

    @property
    def last(self) -> date:
        return self.end - DAY

    @property
    def is_day(self) -> bool:
        return self.end - self.start == DAY

    @property
    def is_undated(self) -> bool:
        return self.end == NO_DATE.end

    def overlaps(self, other: "DateRange") -> bool:
        """What has no date lies within all time, but within no time that is named."""
        if self.is_undated != other.is_undated:
            return DateRange() in (self, other)
        return self.start < other.end and other.start < self.end

    def covers(self, other: "DateRange") -> bool:
        return self.start <= other.start and other.end <= self.end and (not other.is_undated or self.overlaps(other))

    def intersection(self, other: "DateRange") -> "DateRange | None":
        return DateRange(max(self.start, other.start), min(self.end, other.end)) if self.overlaps(other) else None


NO_DATE = DateRange(date(1000, 1, 1), date(1000, 1, 2))
"""Stands for the date of an undated document, and sorts before any real one. Its days are never shown."""


@dataclass(frozen=True, order=True, slots=True)
class Period:
    """A date range with its label, such as `2024-Q1`. Periods sort by time."""

    span: DateRange
    label: str


@dataclass(frozen=True, slots=True)
class Calendar:
    """How a store cuts time into periods. A fiscal year is named for the year in which it ends."""

    by: str = "quarter"
    fiscal_year_start: int = 1

    def __post_init__(self) -> None:
        if self.by not in UNITS:
            raise UsageError(f'"{self.by}" is not a length of period. Use one of: {", ".join(UNITS)}.')
        if not 1 <= self.fiscal_year_start <= 12:
            raise UsageError(f"A fiscal year cannot start in month {self.fiscal_year_start}. Use 1 to 12.")

    def year(self, year: int) -> Period:
        return Period(self.months(year, 0, 12), self._year_label(year))

    def half(self, year: int, half: int) -> Period:
        if half not in (1, 2):
            raise ValueError("a year has two halves")
        return Period(self.months(year, 6 * (half - 1), 6), f"{self._year_label(year)}-H{half}")

    def quarter(self, year: int, quarter: int) -> Period:
        if not 1 <= quarter <= 4:
            raise ValueError("a year has four quarters")
        return Period(self.months(year, 3 * (quarter - 1), 3), f"{self._year_label(year)}-Q{quarter}")

    def month(self, year: int, month: int) -> Period:
        first = date(year, month, 1)
        return Period(DateRange(first, add_months(first, 1)), f"{year:04}-{month:02}")

    def week(self, year: int, week: int) -> Period:
        monday = date.fromisocalendar(year, week, 1)
        return Period(DateRange(monday, monday + 7 * DAY), f"{year:04}-W{week:02}")

    def day(self, day: date) -> Period:
        return Period(DateRange(day, day + DAY), day.isoformat())

    def fiscal_year_of(self, day: date) -> int:
        return day.year + (1 < self.fiscal_year_start <= day.month)

    def period_of(self, day: date, unit: str | None = None) -> Period:
        """The period that holds `day`: one of the store's own, or else of `unit`, which may also be "half"."""
        if day == NO_DATE.start:
            return Period(NO_DATE, UNDATED)
        year, months_in = self.fiscal_year_of(day), (day.month - self.fiscal_year_start) % 12
        match unit or self.by:
            case "year":
                return self.year(year)
            case "half":
                return self.half(year, months_in // 6 + 1)
            case "quarter":
                return self.quarter(year, months_in // 3 + 1)
            case "month":
                return self.month(day.year, day.month)
            case "week":
                return self.week(*day.isocalendar()[:2])
            case _:
                return self.day(day)

    def place(self, span: DateRange) -> Period:
        """The period that a document of this date belongs to. A date longer than a period goes where it ends."""
        # A week may straddle two months or quarters; as in ISO 8601, it goes with its middle day.
        return self.period_of(span.start + (span.end - span.start) // 2 if self.fits(span) else span.last)

    def fits(self, span: DateRange) -> bool:
        """Whether a date is exact enough to name one period."""
        return self.period_of(span.start).span.covers(span) or (span.end - span.start <= 7 * DAY and self.by != "day")

    def periods_in(self, span: DateRange) -> Iterator[Period]:
        """The store's periods that overlap a range with no open end, oldest first."""
        day = span.start
        while day < span.end:
            period = self.period_of(day)
            yield period
            day = period.span.end

    def parse(self, label: str) -> Period:
        """Read a label of any length of period. Years, halves and quarters are fiscal if the calendar is."""
        if label.strip().lower() == UNDATED:
            return self.period_of(NO_DATE.start)
        found = _LABEL.fullmatch(label.strip())
        if not found:
            raise UsageError(
                f'"{label[:80]}" is not a period. Use 2024, 2024-Q1, 2024-03, 2024-W05, 2024-03-15 or FY2024-Q1.'
            )
        year = int(found["year"])
        if found["fiscal"] and (found["month"] or found["week"]):
            raise UsageError(f'"{label}" is not a period: months, weeks and days are not fiscal. Leave out the FY.')
        try:
            if found["day"]:
                return self.day(date(year, int(found["month"]), int(found["day"])))
            makers = {"month": self.month, "week": self.week, "quarter": self.quarter, "half": self.half}
            return next(
                (make(year, int(found[unit])) for unit, make in makers.items() if found[unit]), None
            ) or self.year(year)
        except (ValueError, OverflowError) as error:
            raise UsageError(f'"{label}" is not a period: {error}.') from error

    def parse_range(self, text: str) -> DateRange:
        """Read `P` or `A..B`, which includes both ends; either end may be left out."""
        first, dots, last = text.partition("..")
        if not dots:
            return self.parse(text).span
        if UNDATED in text.lower():
            raise UsageError(f'"{text[:80]}" is not a range: undated documents lie neither before nor after others.')
        start = self.parse(first).span.start if first.strip() else date.min
        end = self.parse(last).span.end if last.strip() else date.max
        if start >= end:
            raise UsageError(f'The range "{text}" runs backwards. Write it as {last.strip()}..{first.strip()}.')
        return DateRange(start, end)

    def label(self, span: DateRange) -> str:
        """The shortest spelling of a range, which `parse_range` reads back."""
        for unit in ("year", "half", "quarter", "month", "week", "day"):
            first = None if span.start == date.min else self.period_of(span.start, unit)
            last = None if span.end == date.max else self.period_of(span.last, unit)
            if (first and first.span.start != span.start) or (last and last.span.end != span.end):
                continue
            if first and first == last:
                return first.label
            if unit != "half" and (unit != "week" or self.by == "week"):
                return f"{first.label if first else ''}..{last.label if last else ''}"
        raise AssertionError("every range is made of whole days")

    def _year_label(self, year: int) -> str:
        return f"{year:04}" if self.fiscal_year_start == 1 else f"FY{year:04}"

    def months(self, year: int, skip: int, count: int) -> DateRange:
        """So many months, from `skip` months into a year."""
        start = add_months(date(year - (self.fiscal_year_start > 1), self.fiscal_year_start, 1), skip)
        return DateRange(start, add_months(start, count))


def merged(spans: Iterable[DateRange]) -> tuple[DateRange, ...]:
    """In order and without overlap."""
    found: list[DateRange] = []
    for span in sorted(spans):
        if found and found[-1].overlaps(span):
            found[-1] = DateRange(found[-1].start, max(found[-1].end, span.end))
        else:
            found.append(span)
    return tuple(found)


def add_months(day: date, months: int) -> date:
    """The first day of the month that lies `months` after that of `day`."""
    year, month = divmod(day.year * 12 + day.month - 1 + months, 12)
    return date(year, month + 1, 1)
