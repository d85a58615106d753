"""Placing facts, and the time that was asked about, in a subject's own years and quarters."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import lru_cache

from eragraph.shared.api.figures import AT_A_DATE, FORECAST, Fact, FiscalYears, Report, StatedTime
from eragraph.shared.periods import DAY, Calendar, DateRange, Period

YEAR, QUARTER, MONTH, DOCUMENT = "year", "quarter", "month", "document"
_MONTHS = {YEAR: 12, QUARTER: 3, MONTH: 1}
# A quarter that is counted in weeks may end this far from a month's end.
NEAR = timedelta(days=24)
_FISCAL_YEAR = re.compile(r"(?<![\d-])\d{4}(?!\d|-?W|-\d)", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Candidate:
    """A fact, with the days that it covers."""

    period: str
    report: Report
    fact: Fact
    span: DateRange

    @property
    def source(self) -> tuple[str, int]:
        return self.period, self.fact.passage

    @property
    def document(self) -> tuple[str, int]:
        return self.period, self.fact.document

    @property
    def reported_on(self) -> date:
        """The last day of the time that its document reports on."""
        return self.report.time.last_day or self.report.date.last

    @property
    def is_dated(self) -> bool:
        """More is known of its time than its document's date."""
        return bool(self.fact.time.year)


def fiscal_years(reports: Iterable[Report], calendar: Calendar) -> FiscalYears:
    """Those that most of a subject's documents show, or else the store's."""
    shown = Counter[FiscalYears]()
    for report in reports:
        if report.fiscal_years:
            shown[report.fiscal_years] += report.time.months or 1
    return max(shown, key=shown.__getitem__, default=FiscalYears.of(calendar))


def place(period: str, report: Report, fact: Fact, years: FiscalYears) -> Candidate:
    """What lies after the time that its document reports on is a forecast."""
    span, own = years.span(fact.time) or report.date, years.span(report.time) or report.date
    if span.end > own.end + 2 * NEAR and not own.is_undated:
        if not report.time.year and span.overlaps(own):
            # "The budget for 2024 is…", said in 2024, is how things stood on that day.
            return Candidate(period, report, replace(fact, time=StatedTime(), is_own_time=True), report.date)
        if fact.time.months != AT_A_DATE or span.end > own.end + 5 * NEAR:
            fact = replace(fact, basis=FORECAST)
    return Candidate(period, report, fact, span)


def usual_grain(candidates: Sequence[Candidate]) -> str:
    """The length of time that most documents give the measure for."""

    def grain(candidate: Candidate) -> str:
        months = candidate.fact.time.months if candidate.is_dated else None
        if candidate.report.time.months == 12:
            return YEAR
        found = next((grain for grain, length in _MONTHS.items() if length == months), None)
        return found or (QUARTER if candidate.report.time.year else DOCUMENT)

    votes = Counter(grain for grain, _ in {(grain(c), c.document) for c in candidates})
    weights = {QUARTER: 3, MONTH: 2.5, YEAR: 2, DOCUMENT: 1.5}
    # An annual report outweighs the quarterly ones of its year.
    votes[YEAR] += 3 * len({c.document for c in candidates if c.report.time.months == 12})
    return max(weights, key=lambda grain: weights[grain] * votes[grain])


@lru_cache(maxsize=1 << 12)
def period_at(day: date, grain: str, years: FiscalYears) -> Period:
    period = years.calendar.period_of(day, grain)
    return replace(period, label=_shifted(period.label, -years.lag))


def _shifted(text: str, years: int) -> str:
    return _FISCAL_YEAR.sub(lambda year: f"{int(year[0]) + years:04}", text)


def slot_of(candidate: Candidate, grain: str, years: FiscalYears) -> Period | None:
    """The year, quarter, month or day that it gives the value for, if it is for a time of that length."""
    span, months = candidate.span, candidate.fact.time.months
    if grain == DOCUMENT:
        if candidate.fact.is_own_time:
            return Period(span if months in (None, AT_A_DATE) else candidate.report.date, "")
        return Period(span, "") if months in (AT_A_DATE, 1) and not candidate.report.time.year else None
    if not candidate.is_dated:
        is_short = months in (None, AT_A_DATE, _MONTHS[grain]) and grain != YEAR
        return period_at(span.last, grain, years) if is_short else None
    if months not in (AT_A_DATE, _MONTHS[grain]):
        return None
    slot = period_at(span.last if grain == MONTH else span.last - NEAR, grain, years)
    is_at_its_end = abs(slot.span.end - span.end) <= NEAR
    return slot if is_at_its_end or grain == MONTH or (months and grain == QUARTER) else None


def slots_in(span: DateRange, grain: str, years: FiscalYears) -> Iterator[Period]:
    day = span.start
    while day < span.end:
        yield (period := period_at(day, grain, years))
        day = period.span.end


@dataclass(frozen=True, slots=True)
class AskedTime:
    spans: tuple[DateRange, ...] = (DateRange(),)
    unit: str = ""
    """"year" or "quarter" if its ends are named as such, "day" if they are months or days, and "" if it is all time."""
    is_single: bool = False
    """It is one period or day, and no range."""

    def holds(self, slot: DateRange, grain: str) -> bool:
        if grain == DOCUMENT:
            return any(span.overlaps(slot) for span in self.spans)
        if self.unit == "day" and grain != MONTH:
            return any(_first_end(span) <= slot.last <= span.last + NEAR for span in self.closed)
        return any(span.overlaps(slot) for span in self.spans)

    @property
    def closed(self) -> list[DateRange]:
        """With room for sums at an open end."""
        return [DateRange(max(s.start, date.min + 400 * DAY), min(s.end, date.max - 400 * DAY)) for s in self.spans]

    @property
    def whole(self) -> DateRange:
        return DateRange(min(span.start for span in self.spans), max(span.end for span in self.spans))


def _first_end(span: DateRange) -> date:
    """The quarter that ends as a run of months begins is not within it."""
    return span.start + (NEAR if span.start.day == 1 and (span.end - span.start).days > 31 else -NEAR)


def filed_quarters(reports: Iterable[Report], years: FiscalYears, calendar: Calendar) -> dict[str, str]:
    """For each quarter by which a report is dated, the subject's own name for the quarter that it reports on."""
    found = {}
    for report in (report for report in reports if report.time.month):
        own, filed = years.span(report.time), calendar.period_of(report.date.start, QUARTER)
        if own and filed.span == report.date:
            found[filed.label] = period_at(own.last - NEAR, QUARTER, years).label
    return found


def asked_time(text: str | None, years: FiscalYears, filed: Mapping[str, str]) -> AskedTime:
    """A quarter without "FY" is that of the report that is filed under it, if there is one."""
    if text is None:
        return AskedTime()
    text = re.sub(r"(?<!\w)\d{4}-Q\d", lambda quarter: filed.get(quarter[0], quarter[0]), text)
    spans = tuple(years.calendar.parse_range(_shifted(part.strip(), years.lag)) for part in text.split(","))
    unit = "day" if re.search(r"\d-?W|\d-\d", text, re.I) else QUARTER if re.search("[QH]", text, re.I) else YEAR
    return AskedTime(spans, unit, not re.search(r"\.\.|,|H", text, re.I))
