"""What is worked out from series: one value, the highest, a change, a total, the first past a threshold."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from itertools import pairwise
from statistics import fmean

from eragraph.federator.figures.checking import Point
from eragraph.federator.figures.series import Series, year_before
from eragraph.federator.figures.timing import DOCUMENT, QUARTER, YEAR
from eragraph.shared.api.figures import AT_A_DATE, REPORTED
from eragraph.shared.api.queries import FiguresQuery

Entry = tuple[Series, Point]


@dataclass(frozen=True, slots=True)
class Worked:
    value: float
    unit: str
    decisive: tuple[Entry, ...]
    """The points that it is read from."""


class Withheld(Exception):
    """There is no result, for the reason given."""


def work_out(query: FiguresQuery, columns: Sequence[Series]) -> Worked:
    """At least one of the series has a point."""
    entries = [(series, point) for series in columns for point in series.points]
    if len(units := sorted({point.unit or "no unit" for _, point in entries})) > 1:
        raise Withheld(f"they are in {' and '.join(units)}")
    if query.compute in ("highest", "lowest"):
        return _extreme(entries, columns, query.compute == "highest")
    if len(columns) > 1 and not (query.compute in ("total", "average") and query.subjects):
        raise Withheld("there are several subjects or measures")
    if query.compute in ("total", "average"):
        return _summed(entries, columns, query.compute == "total")
    (series,) = columns
    if query.compute == "change":
        return _change(series)
    if query.compute in ("first", "last"):
        return _first_or_last(series, query)
    points = series.points
    is_steady = series.grain == DOCUMENT and len({point.value for point in points}) == 1
    if series.time.unit == YEAR and series.grain not in (YEAR, DOCUMENT):
        raise Withheld(f"the documents give it by {series.grain}, and not for the year")
    if series.time.unit and len(points) > 1 and not is_steady:
        raise Withheld(f"there are {len(points)} values in that time")
    if series.time.unit and series.gaps:
        raise Withheld("the documents give only a part of that time")
    if series.in_time[-1].rival:
        raise Withheld("the newest value is in dispute")
    return Worked(points[-1].value, points[-1].unit, ((series, points[-1]),))


def _extreme(entries: Sequence[Entry], columns: Sequence[Series], highest: bool) -> Worked:
    with_values = [series for series in columns if series.points]
    if len(columns) > 1 and (len(with_values) < 2 or 2 * len(with_values) < len(columns)):
        raise Withheld("too few of them have a value")
    if len(entries) == 1 and not columns[0].gaps:
        raise Withheld("there is only one value")
    value = (max if highest != columns[0].measure.falls else min)(point.value for _, point in entries)
    return Worked(value, entries[0][1].unit, tuple(entry for entry in entries if entry[1].value == value))


def _summed(entries: Sequence[Entry], columns: Sequence[Series], is_total: bool) -> Worked:
    points = [point for _, point in entries]
    if not is_total and len(points) == 1:
        raise Withheld("there is only one value")
    if is_total and len(points) > 1:
        is_over_time = any(len(series.points) > 1 for series in columns)
        if points[0].unit in ("%", "pp", "times"):
            raise Withheld("rates do not add up")
        if is_over_time and any(point.fact.time.months == AT_A_DATE for point in points):
            raise Withheld("each is the amount at a date, and those do not add up")
    if is_total and any(series.gaps or not series.points or series.in_time != series.points for series in columns):
        raise Withheld("a part of the sum is missing")
    values = [point.value for point in points]
    return Worked(sum(values) if is_total else fmean(values), points[0].unit, tuple(entries))


def _change(series: Series) -> Worked:
    points, time, known = series.points, series.time, [point for point in series.known if not point.rival]
    if not time.unit:
        # With no ends given, those on one basis are taken.
        points = [point for point in points if point.fact.basis == REPORTED] or points
    first, last = points[0], points[-1]
    before = [point for point in known if point.time.span.end <= time.whole.start]
    if series.grain == DOCUMENT:
        # A change in 2008 starts from where 2007 ended, and one from 2007 to 2008 too.
        if time.is_single and before and (time.whole.start - before[-1].time.span.end).days < 370:
            first = before[-1]
    elif time.is_single and len(points) == 1:
        first = year_before(last, before) or (before[-1] if before and series.grain != YEAR else last)
    elif time.unit == YEAR and series.grain == QUARTER and not time.is_single and time.whole.start != date.min:
        like = (p for p in points if (last.time.span.end.month - p.time.span.end.month) % 12 == 0)
        first = next(like)
        if (first.time.span.end - time.whole.start).days > 370:
            raise Withheld("its first year has no quarter that is like the last")
    elif not time.is_single and any(gap.span.end <= first.time.span.start or gap > last.time for gap in series.gaps):
        raise Withheld("one of its ends is missing")
    if first is last:
        raise Withheld("there is no earlier value to set it against")
    if first.unit != last.unit:
        raise Withheld(f"they are in {first.unit} and {last.unit}")
    if first.fact.basis != last.fact.basis:
        other = last.fact.basis if first.fact.basis == REPORTED else first.fact.basis
        raise Withheld(f"only one of its ends is {other}")
    return Worked(last.value - first.value, "pp" if last.unit == "%" else last.unit, ((series, first), (series, last)))


def _first_or_last(series: Series, query: FiguresQuery) -> Worked:
    known = [point for point in series.known if not point.rival]
    # A step is what its sentence says, or else the difference from the value before.
    moves = {known[0].time: known[0].fact.step} | {b.time: b.fact.step or b.value - a.value for a, b in pairwise(known)}
    found = [
        point
        for point in series.points
        if (query.above is None or point.value > query.above)
        and (query.below is None or point.value < query.below)
        and (query.step is None or moves[point.time] * (1 if query.step == "rise" else -1) > 0)
    ]
    if not found:
        raise Withheld("none of them is such a value" if query.step is None else f"they show no {query.step}")
    point = found[0 if query.compute == "first" else -1]
    return Worked(point.value, point.unit, ((series, point),))
