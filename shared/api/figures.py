"""Figures as facts with their own time, as partitions send them to a federator."""

from dataclasses import dataclass
from datetime import date as Date
from functools import lru_cache

from eragraph.shared.api.scope import Filter, PartitionRef
from eragraph.shared.periods import DAY, Calendar, DateRange, add_months

REPORTED, ADJUSTED, CONSTANT_CURRENCY, FORECAST = "reported", "adjusted", "constant-currency", "forecast"
VALUES_LINE = "Values"
"""Opens a line of a reply that lists a series, which a terminal leaves out for its table."""
AT_A_DATE = 0
"""The length of time of a balance or a head count."""


@dataclass(frozen=True, slots=True)
class StatedTime:
    """As much as a text says of the time that a figure covers. A part that it does not give is 0."""

    months: int | None = None
    """Its length, if that is given."""
    year: int = 0
    """With a month, the calendar's. Otherwise the name of a fiscal year."""
    quarter: int = 0
    month: int = 0
    day: int = 0
    """The day on which it ends."""

    @property
    def last_day(self) -> Date | None:
        if not (self.year and self.month):
            return None
        first = Date(self.year, self.month, 1)
        return min(first + DAY * ((self.day or 31) - 1), add_months(first, 1) - DAY)


@dataclass(frozen=True, slots=True)
class FiscalYears:
    last_month: int = 12
    lag: int = 0
    """1 where a year is named for the one in which it starts."""

    @classmethod
    def of(cls, calendar: Calendar) -> "FiscalYears":
        return cls((calendar.fiscal_year_start - 2) % 12 + 1)

    @property
    def calendar(self) -> Calendar:
        return Calendar(fiscal_year_start=self.last_month % 12 + 1)

    def name_of(self, day: Date) -> tuple[int, int]:
        """The year and the quarter that hold a day."""
        return self.calendar.fiscal_year_of(day) - self.lag, (day.month - self.last_month - 1) % 12 // 3 + 1

    @lru_cache(maxsize=1 << 12)  # noqa: B019
    def span(self, time: StatedTime) -> DateRange | None:
        """Lengths of time are whole months here, although some years are counted in weeks."""
        if not time.year:
            return None
        if last := time.last_day:
            end = month_boundary(last) if time.months else last + DAY
        else:
            quarter = time.quarter or (time.months or 12) // 3 or 4
            end = self.calendar.quarter(time.year + self.lag, quarter).span.end
        return DateRange(add_months(end, -time.months) if time.months else end - DAY, end)


def month_boundary(day: Date) -> Date:
    """The nearest first of a month. A year that ends on 2 January is one that ends with December."""
    return add_months(day, int(day.day > 15))


@dataclass(frozen=True, slots=True)
class MeasureName:
    text: str
    doubt: float = 0.0
    """How far it is from what was asked."""


@dataclass(frozen=True, slots=True)
class FactsRequest:
    partition: PartitionRef
    filter: Filter
    names: tuple[MeasureName, ...] = ()
    moved: bool = False
    """Its rises and falls are wanted, and not its level."""
    printed: tuple[str, ...] = ()
    """In place of names: the rows that print one of these numbers, whatever their label."""
    limit: int = 4_000
    cells_only: bool = False


@dataclass(frozen=True, slots=True)
class Fact:
    passage: int
    document: int
    """Its position in the partition."""
    page: int
    label: str
    value: float
    unit: str
    precision: float
    """What its last digit stands for."""
    written: str
    time: StatedTime
    """It has no year where the document's date is all that is known."""
    is_own_time: bool
    """It ends when the time that its document reports on does."""
    is_cell: bool
    basis: str
    variant: str
    """The words of its label that were not asked for: a region, a product, "deferred"."""
    doubt: float
    """0 if it is stated in the very words asked; 1 or more if it is another measure, with a like name."""
    step: int = 0
    """1 if it is said to have been raised to this level, and -1 if lowered."""


@dataclass(frozen=True, slots=True)
class Report:
    """What a document's figures are about."""

    document: int
    subject: str
    """The entity id of its subject, or ""."""
    date: DateRange
    time: StatedTime
    """The quarter or year that it reports on. Empty if it is no periodic report."""
    fiscal_years: FiscalYears | None = None
    """Absent unless its text shows them."""


@dataclass(frozen=True, slots=True)
class FactsReply:
    facts: tuple[Fact, ...]
    reports: tuple[Report, ...]
    """Of the documents that have those facts."""
    more: bool = False


def is_currency(unit: str) -> bool:
    return (len(unit) == 3 and unit.isupper()) or unit == "¥"


def amount_text(value: float, unit: str) -> str:
    """A value in base units as a person would write it: "$19.5 billion"."""
    scales = ((1e12, " trillion"), (1e9, " billion"), (1e6, " million"))
    size, word = next((scale for scale in scales if abs(value) >= scale[0]), (1, ""))
    digits = f"{abs(value) / size:,.3f}".rstrip("0").rstrip(".") if abs(value) >= 1 else f"{abs(value):.3g}"
    minus, number = "-" * (value < 0), digits + word
    if sign := {"USD": "$", "EUR": "€", "GBP": "£"}.get(unit):
        return f"{minus}{sign}{number}{'0' * (number[-2:-1] == '.')}"
    if unit in ("pp", "second", "minute", "hour", "day", "workday", "week", "month", "year"):
        unit = f"{'percentage point' if unit == 'pp' else unit}{'s' * (number != '1')}"
    return f"{minus}{number}{'' if unit == '%' else ' '}{unit}".strip()
