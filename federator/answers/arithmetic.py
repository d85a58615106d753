"""The highest, lowest, change, total or average of a series, and the answer that gives it."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from statistics import fmean

from eragraph.federator.answers.results import first_line, unanswered_lines
from eragraph.federator.members.fanout import FanOut
from eragraph.federator.query.wanted import AVERAGE, CHANGE, EACH, FIRST, HIGHEST, LAST, LOWEST, TOTAL, Measure
from eragraph.federator.search.found import Cited, Pick, Written
from eragraph.federator.writing.lines import flat, quoted, runs
from eragraph.shared.api.answers import Result, SeriesPoint
from eragraph.shared.api.history import StatedValue, amount_text

_QUOTED_POINTS, _MARKS, _LISTED, _NAMED_GAPS = 8, 4, 48, 6


@dataclass(frozen=True, slots=True)
class SeriesValue:
    subject: str
    period: str
    stated: StatedValue

    @property
    def key(self) -> tuple[str, int]:
        return self.period, self.stated.passage


@dataclass(frozen=True, slots=True)
class Followed:
    kind: str
    measure: Measure
    points: Sequence[SeriesValue]
    """By subject, and then oldest first."""
    expected: Mapping[str, Sequence[str]]
    """For each subject, the periods in which it has documents."""
    unanswered: Sequence[str]
    not_indexed: int
    """How many of the periods that were asked about the store does not have."""
    of_versions: bool = False
    """The values are those of one document's versions, which go by their dates."""

    @property
    def name(self) -> str:
        """As the documents have it, if they never speak of it more plainly."""
        variant = max(point.stated.variant for point in self.points)
        variant = variant if variant.count(" ") < 3 else variant.rpartition(" ")[2]
        ahead = all(point.stated.ahead for point in self.points)
        return flat(f"{'expected ' * ahead}{self.measure.name}{f' ({variant})' if variant else ''}")

    @property
    def gaps(self) -> dict[str, list[str]]:
        """The periods without a value, for each subject that lacks some or has no documents at all."""
        held = {(point.subject, point.period) for point in self.points}
        gaps = {name: [period for period in own if (name, period) not in held] for name, own in self.expected.items()}
        return {name: own for name, own in gaps.items() if own or not self.expected[name]}

    @property
    def decisive(self) -> list[SeriesValue]:
        """The points that a result is read from. All decide a total or an average alike, so it has none."""
        points, values = self.points, [point.stated.value for point in self.points]
        if self.kind in (HIGHEST, LOWEST):
            extreme = max(values) if (self.kind == HIGHEST) != self.measure.falls else min(values)
            return [point for point in points if point.stated.value == extreme]
        if self.kind in (FIRST, LAST):
            # A step is what its sentence says, or else the difference from the value before.
            moves = (point.stated.step or values[n] - values[max(0, n - 1)] for n, point in enumerate(points))
            steps = [p for p, move in zip(points, moves, strict=True) if move and (move < 0) == self.measure.falls]
            return steps[:1] if self.kind == FIRST else steps[-1:]
        return [points[0], points[-1]] if self.kind == CHANGE and points[0].subject == points[-1].subject else []


Where = Callable[[SeriesValue], str]


def write_series(
    followed: Followed, own: Mapping[tuple[str, int], Pick], others: Sequence[Pick], fan: FanOut, cited: Cited
) -> Written:
    points, name = followed.points, followed.name
    series = tuple(
        SeriesPoint(p.subject, name, p.period, cited[p.key].date, p.stated.value, p.stated.unit, (cited[p.key].n,))
        for p in points
    )
    several = len({point.subject for point in points}) > 1
    shares_periods = len({(point.subject, point.period) for point in points}) < len(points)
    dated = followed.kind in (FIRST, LAST) or followed.of_versions or shares_periods

    def where(point: SeriesValue) -> str:
        when = cited[point.key].date if dated else point.period
        return f"{flat(point.subject)}, {when}" if several and point.subject else when

    units = sorted({point.stated.unit or "no unit" for point in points})
    result, decisive = None, followed.decisive
    if len(units) > 1:
        opening = f"The values of {name} cannot be compared: they are in {' and '.join(units)}."
    elif followed.kind == EACH or (followed.kind == CHANGE and several):
        listed = [f"{where(point)} {_written(point)} [{cited[point.key].n}]" for point in points]
        detail = f"{len(points)} values" + ("" if several else f", from {listed[0]} to {listed[-1]}")
        detail = ", ".join(listed) if len(points) <= _MARKS and not several else detail
        whose = "" if several else flat(points[0].subject)
        opening = first_line(
            f"{whose}, {name}: " if whose else f"{name[0].upper()}{name[1:]}: ", detail, followed.unanswered
        )
    else:
        result = _result(followed, where, cited)
        opening = f"{result.text} {''.join(f'[{cited[p.key].n}]' for p in (decisive or points)[:_MARKS])}"
    whole = len(points) <= _QUOTED_POINTS * (3 if several else 1)
    shown = points if whole else list(dict.fromkeys([*decisive[:1], points[0], points[-1]]))
    lines = [opening, *(f"{where(p)}: {quoted(cited[p.key], own[p.key].quote)}" for p in shown)]
    lines += [] if whole else [_all_values(points, where, cited)]
    lines += _caveats(followed, list(fan.roster.by_label))
    if others:
        lines += ["The search also found:", *(f"{p.period}: {quoted(cited[p.key], p.quote)}" for p in others)]
    return Written("\n".join([*lines, *unanswered_lines(followed.unanswered, fan)]), result, series)


def _result(followed: Followed, where: Where, cited: Cited) -> Result:
    kind, points, decisive, falls = followed.kind, followed.points, followed.decisive, followed.measure.falls
    values, unit = [point.stated.value for point in points], points[0].stated.unit
    chosen = None
    if kind in (HIGHEST, LOWEST):
        (chosen, *ties), value = decisive, decisive[0].stated.value
        also = f" and {f'{len(ties)} more to ' * (len(ties) > 1)}{where(ties[-1])}" if ties else ""
        word = ("Largest fall" if kind == HIGHEST else "Smallest fall") if falls else kind.capitalize()
        said = f"{word}: {where(chosen)}{also}, {_written(chosen)}"
    elif kind in (FIRST, LAST):
        chosen, value = decisive[0], decisive[0].stated.value
        said = f"{kind.capitalize()} {'fall' if falls else 'rise'}: {where(chosen)}, to {_written(chosen)}"
    elif kind == CHANGE:
        value, unit = values[-1] - values[0], "pp" if unit == "%" else unit
        moved = f"{'up' if value > 0 else 'down'} {amount_text(abs(value), unit)}" if value else "none"
        said = f"Change: {moved}, from " + " to ".join(f"{_written(point)} ({where(point)})" for point in decisive)
    else:
        value = sum(values) if kind == TOTAL else fmean(values)
        said = f"{kind.capitalize()}: {amount_text(value, unit)}"
    missing = sum(len(periods) or 1 for periods in followed.gaps.values())
    missing += followed.not_indexed * (kind in (TOTAL, AVERAGE))
    basis = f"{len(points)} value{'s' * (len(points) > 1)} of {followed.name}{f', {missing} missing' * bool(missing)}"
    text = first_line(f"{said}. ", f"From {basis}", followed.unanswered)
    subjects = {chosen.subject} if chosen else {point.subject for point in points}
    subject = (subjects.pop() or None) if len(subjects) == 1 else None
    period, date = (chosen.period, cited[chosen.key].date) if chosen else (None, None)
    evidence = tuple(dict.fromkeys(cited[point.key].n for point in (*decisive, *points)))
    return Result(kind, text, float(f"{value:.12g}"), unit, subject, period, date, evidence)


def _written(point: SeriesValue) -> str:
    written = flat(point.stated.written)
    if re.fullmatch(r"[\d,.]+ [mb]illion", written):
        # A table gives its currency only once.
        return amount_text(point.stated.value, point.stated.unit)
    return f"-{written}" if point.stated.value < 0 and not re.search(r"-|negative|minus|负|零下", written) else written


def _all_values(points: Sequence[SeriesValue], where: Where, cited: Cited) -> str:
    """A value that stays is given once."""
    stretches = [list(group) for _, group in groupby(points, key=lambda point: (point.subject, point.stated.value))]
    listed = [
        f"{where(run[0])}{f' to {where(run[-1])}' if run[1:] else ''} {_written(run[0])} [{cited[run[0].key].n}]"
        for run in stretches
    ]
    return f"Values: {_some(listed, _LISTED)}."


def _caveats(followed: Followed, periods: Sequence[str]) -> Iterator[str]:
    several = len(followed.expected) > 1
    bases = Counter(point.stated.basis for point in followed.points)
    for basis in filter(None, bases):
        which = [f"{p.subject * several} {p.period}".strip() for p in followed.points if p.stated.basis == basis]
        unlike = f", unlike the others: {flat(runs(which, periods))}" if len(bases) > 1 else ""
        yield f'Stated as "{basis}"{unlike}.'
    if any(re.search(r"\d\D* (?:to|and) \D*\d|[至到~]", point.stated.written) for point in followed.points):
        yield "A range counts as its midpoint."
    gaps = followed.gaps.items()
    if named := [" in ".join(filter(None, [flat(name) * several, runs(own, periods)])) for name, own in gaps]:
        yield f"No comparable value was found for {_some(named, _NAMED_GAPS)}."


def _some(listed: Sequence[str], most: int) -> str:
    return "; ".join([*listed[:most], *[f"and {len(listed) - most} more"] * (len(listed) > most)])
