"""One subject's values of one measure, for the length of time that was asked about."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property

from eragraph.federator.figures.checking import MOST_DOUBT, Point, agree, choose, grouped
from eragraph.federator.figures.measures import Measure
from eragraph.federator.figures.timing import (
    DOCUMENT,
    MONTH,
    NEAR,
    QUARTER,
    YEAR,
    AskedTime,
    Candidate,
    period_at,
    slot_of,
    slots_in,
    usual_grain,
)
from eragraph.shared.api.figures import AT_A_DATE, FORECAST, FiscalYears, amount_text
from eragraph.shared.periods import DateRange, Period

_MOST_GAPS = 400
_SURE, _UNSURE_COUNT, _UNSURE_SENTENCE, _UNSURE_CELL = 0.1, 0.08, 0.2, 0.3


@dataclass(frozen=True, eq=False)
class Series:
    subject: str
    measure: Measure
    years: FiscalYears
    time: AskedTime
    grain: str
    known: tuple[Point, ...]
    """At all times, oldest first."""
    candidates: tuple[Candidate, ...]

    @cached_property
    def in_time(self) -> list[Point]:
        return [point for point in self.known if self.time.holds(point.time.span, self.grain)]

    @cached_property
    def points(self) -> list[Point]:
        """Those of the time that was asked about, less those in dispute."""
        return [point for point in self.in_time if not point.rival]

    @cached_property
    def gaps(self) -> list[Period]:
        """The times without a value: up to the ends that were asked for, and otherwise between the values."""
        if self.grain == DOCUMENT or not self.points:
            return []
        whole, held = self.time.whole, {point.time for point in self.points}
        start = self.points[0].time.span.start if whole.start == date.min else whole.start
        end = self.points[-1].time.span.end if whole.end == date.max else min(whole.end, date(9000, 1, 1))
        slots = zip(slots_in(DateRange(start, end), self.grain, self.years), range(_MOST_GAPS), strict=False)
        return [slot for slot, _ in slots if slot not in held and self.time.holds(slot.span, self.grain)]

    def caveat(self, points: Sequence[Point]) -> str:
        """Why these of its points are not sure, or "" if nothing speaks against them."""
        if any(map(self._may_be_a_part, points)):
            return "It may not be the whole count."
        if any(map(_is_loose, points)):
            return "It may be another figure with a like name."
        return "The values are not all of one row." if self._mixes_rows(points) else ""

    def _mixes_rows(self, points: Sequence[Point]) -> bool:
        """Whether the row of one point has another value for the time of a second, and it was not restated."""
        stated = [point.sources[0] for point in points if not point.method]
        restated = {point.sources[0].span for point in points if point.restates}
        rows = {(c.source, c.fact.label) for c in stated if c.fact.is_cell}
        shown = {c.span: c.fact for c in stated}
        beside = (c for c in self.candidates if c.span in shown and c.fact.unit == shown[c.span].unit)
        for (_, span), own in grouped(beside, lambda c: (c.document, c.span)).items():
            same = [c.fact for c in own if agree(c.fact, shown[span])]
            in_row = (c.fact for c in own if (c.source, c.fact.label) in rows)
            if not same and span in restated:
                continue
            if any(not any(agree(fact, other) for other in (shown[span], *same)) for fact in in_row):
                return True
        return False

    def _may_be_a_part(self, point: Point) -> bool:
        """Whether it is a count that may be one model's, region's or site's.

        Money has its total in the accounts. A count often has none, so that the best match is merely the largest part.
        """
        source, fact = point.sources[0], point.fact
        if point.unit or fact.precision < 1:
            return False
        beside = (c.fact for c in self.candidates if (c.document, c.span) == (source.document, source.span))
        kinds = {other.variant for other in beside if not other.unit and other.doubt <= MOST_DOUBT}
        is_one_of_several = fact.variant and len(kinds - {""}) > 1
        # In a report, this much doubt means that the name is pieced from headings, or is said in passing.
        return bool(is_one_of_several or (source.report.time.month and fact.doubt >= _UNSURE_COUNT))


def _is_loose(point: Point) -> bool:
    """A long report has a near match for almost any name."""
    limit = _UNSURE_CELL if point.fact.is_cell else _UNSURE_SENTENCE
    return bool(point.sources[0].report.time.month) and point.fact.doubt >= limit


def make_series(
    subject: str,
    measure: Measure,
    candidates: Sequence[Candidate],
    years: FiscalYears,
    time: AskedTime,
    by: str | None,
    is_whole: bool,
) -> Series:
    """`is_whole`: a year that is asked about is wanted as one figure, if there is one."""
    usual = usual_grain(candidates)
    if candidates and all(c.fact.basis == FORECAST for c in candidates) and not time.unit:
        usual = DOCUMENT

    def of(grain: str) -> Series:
        # What an annual report gives of a flow for its last day is not that of its last quarter.
        is_year_end = (c.fact.time.months == AT_A_DATE and c.report.time.months == 12 for c in candidates)
        shorter = [c for c, at_end in zip(candidates, is_year_end, strict=True) if not (measure.is_flow and at_end)]
        points = _yearly(candidates, measure, years) if grain == YEAR else _points(shorter, grain, years)
        return Series(subject, measure, years, time, grain, tuple(points), tuple(candidates))

    if by:
        return of(by)
    if time.unit == QUARTER and usual in (YEAR, QUARTER):
        return of(QUARTER)
    if time.unit == "day" and usual in (YEAR, QUARTER):
        ends = (span.end for span in time.closed)
        is_year_end = all(abs(period_at(end - NEAR, YEAR, years).span.end - end) <= NEAR for end in ends)
        days = (time.whole.end - time.whole.start).days
        return of(QUARTER if not is_year_end or 80 < days < 100 else YEAR if is_whole and days > 360 else usual)
    if time.unit == YEAR and is_whole and usual != YEAR:
        yearly = of(YEAR)
        if yearly.points and (time.is_single or not {yearly.time.whole.start, yearly.time.whole.end} & _ends(yearly)):
            return yearly
    found = of(usual)
    if time.unit == YEAR and not found.in_time and (yearly := of(YEAR)).known:
        found = yearly
    # Annual reports say nothing of a year that is not over, and quarterly ones may.
    others = (of(grain) for grain in (QUARTER, YEAR) if usual in (YEAR, QUARTER, MONTH) and grain != usual)
    return found if found.in_time else next((other for other in others if other.in_time), found)


def _ends(series: Series) -> set[date]:
    return {day for gap in series.gaps for day in (gap.span.start, gap.span.end)}


def _points(candidates: Sequence[Candidate], grain: str, years: FiscalYears) -> list[Point]:
    if grain == DOCUMENT:
        lengths = Counter(max(3, c.fact.time.months or 0) for c in {c.document: c for c in candidates}.values())
        length = max(lengths, key=lambda months: (lengths[months], -months), default=3)
        is_ahead = all(c.fact.basis == FORECAST for c in candidates)
        # A forecast is listed under the day on which it was made.
        placed = [
            (Period(c.report.date, "") if is_ahead else slot_of(c, grain, years), c)
            for c in candidates
            if max(3, c.fact.time.months or 0) == length
        ]
    else:
        placed = [(slot_of(candidate, grain, years), candidate) for candidate in candidates]
    return choose([(slot, candidate) for slot, candidate in placed if slot])


def _yearly(candidates: Sequence[Candidate], measure: Measure, years: FiscalYears) -> list[Point]:
    """As stated; or the sum of four quarters, where a year's figure is missing or only rough."""
    stated = {point.time: point for point in _points(candidates, YEAR, years)}
    if not measure.is_flow:
        return list(stated.values())
    quarters = [p for p in _points(candidates, QUARTER, years) if not p.rival and p.fact.time.months != AT_A_DATE]
    for year, own in grouped(quarters, lambda point: period_at(point.time.span.last, YEAR, years)).items():
        if len(own) < 4 or len({(point.unit, point.fact.basis) for point in own}) > 1 or own[0].unit == "%":
            continue
        total, given = sum(point.value for point in own), stated.get(year)
        summed = replace(own[0].fact, value=total, precision=4 * own[0].fact.precision)
        if not (given and (given.fact.is_cell or (agree(given.fact, summed) and given.fact.doubt < _SURE / 2))):
            sources = tuple(point.sources[0] for point in own)
            written = amount_text(total, own[0].unit)
            stated[year] = Point(
                year, float(f"{total:.12g}"), own[0].unit, written, sources, method="sum of 4 quarters"
            )
    return sorted(stated.values(), key=lambda point: point.time)


def year_before(point: Point, known: Sequence[Point]) -> Point | None:
    return next((other for other in known if 350 < (point.time.span.end - other.time.span.end).days < 380), None)


def growth_of(levels: Series, measure: Measure) -> Series:
    """Each value against that of a year before, where the documents state no movement."""
    known, points = [point for point in levels.known if not point.rival], []
    for point in known:
        before = year_before(point, known)
        if before and before.unit == point.unit and (before.value > 0 or measure.unit != "%"):
            moved, unit = point.value - before.value, "pp" if point.unit == "%" else point.unit
            moved, unit = (100 * moved / before.value, "%") if measure.unit == "%" and unit != "pp" else (moved, unit)
            value, sources = round(moved, 1 if unit == "%" else 6), (*point.sources, *before.sources)
            method = f"{point.written} against {before.written}"
            points.append(Point(point.time, value, unit, amount_text(value, unit), sources, method=method))
    return replace(levels, measure=measure, known=tuple(points))


def ratio_of(above: Series, below: Series) -> Series:
    divisors, points = {point.time: point for point in below.known if point.value and not point.rival}, []
    for point in above.known:
        if (other := divisors.get(point.time)) and not point.rival:
            value = float(f"{point.value / other.value:.6g}")
            unit = "times" if point.unit == other.unit else f"{point.unit} per {other.unit or 'unit'}".strip()
            written = f"{value:.3g} ({value:.1%})" if unit == "times" and abs(value) < 1 else amount_text(value, unit)
            method = f"{point.written} over {other.written}"
            points.append(Point(point.time, value, unit, written, (*point.sources, *other.sources), method=method))
    measure = replace(above.measure, text=f"{above.measure.text} over {below.measure.text}")
    return replace(above, measure=measure, known=tuple(points), candidates=(*above.candidates, *below.candidates))
