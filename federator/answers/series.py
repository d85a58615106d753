"""Following one measure through periods and subjects, keeping only the values that can be compared."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby
from statistics import median

from eragraph.federator.answers.arithmetic import Followed, SeriesValue, write_series
from eragraph.federator.answers.results import ask_periods, other_spellings, subject_filters, worked_out
from eragraph.federator.members.coverage import coverage_of
from eragraph.federator.members.snapshot import Snapshot
from eragraph.federator.query.wanted import (
    AVERAGE,
    CHANGE,
    FIRST,
    HIGHEST,
    LAST,
    LOWEST,
    TOTAL,
    Measure,
    Wanted,
    read_measure,
    spaced,
    states_the_same,
)
from eragraph.federator.search.found import Found, Pick
from eragraph.federator.search.plan import Plan
from eragraph.federator.versions.in_force import Asking
from eragraph.shared.api.history import FiguresRequest, StatedValue
from eragraph.shared.api.partition import Quote, Trait
from eragraph.shared.language import word_list
from eragraph.shared.terms import stem

_MOST_WORDINGS = 16
_MOST_DOUBT, _FAR_LESS_SURE, _OTHER_BASIS, _NO_SPAN = 0.5, 0.2, 0.15, 0.02
# A value this many times its neighbours' may be a year's among quarters, or a part's among wholes.
_NEAR, _FAR_OFF, _FAR_OFF_DOUBT = 1.25, 2.5, 0.3
_JUDGES = re.compile(r"(?i)\b(?:best|worst)\b|最[好差]")
_AT_A_DATE = re.compile(
    r"(?i)\b(?:as (?:of|at)|end of|\w+[ -]end|ended (?:the|with)|balance|stood)\b|截至|[月季年期][末底]"
)
_SAME_MEASURE = [[name.strip() for name in entry.split("=")] for entry in word_list("measure_names", beside=__file__)]


async def follow_measure(wanted: Wanted, plan: Plan, asking: Asking) -> Found | None:
    """None unless the documents give the measure values."""
    measure, snapshot, fan = read_measure(wanted, plan.topic), asking.snapshot, asking.fan
    if not measure or plan.scope.state or plan.scope.foretold:
        return None
    one_year = all(360 < (span.end - span.start).days < 370 for span in plan.scope.spans)
    if one_year and wanted.kind in (HIGHEST, LOWEST) and not measure.of_time and len(plan.targets) != 1:
        measure = replace(measure, yearly=True)
    request = partial(FiguresRequest, wordings=_wordings(measure, snapshot), moved=measure.moved)
    replies = await ask_periods(plan, fan, subject_filters(plan), lambda m, own: m.api.figures(request(m.ref, own)))
    names = {id_: _subject_name(id_, plan, snapshot) for reply in replies.by_period.values() for id_ in reply.subjects}
    expected: dict[str, list[str]] = {target.name: [] for target in plan.subjects}
    stated: dict[str, list[SeriesValue]] = {}
    for period, reply in replies.by_period.items():
        for name in dict.fromkeys(names[id_] for id_ in reply.subjects):
            expected.setdefault(name, []).append(period)
        for value in reply.values:
            stated.setdefault(names[value.subject], []).append(SeriesValue(names[value.subject], period, value))
    # "Norvik Cloud" is a name of its own, for which no other cloud stands in.
    brand = re.search(rf"([A-Z]\w+) (?=[A-Z\d]){re.escape(measure.words.split()[0])}", wanted.text)
    as_asked = len(expected) > 1
    if brand and any(brand[1] in target.name for target in plan.subjects):
        measure, as_asked = replace(measure, words=f"{brand[1]} {measure.words}"), True
    points = _comparable([stated[name] for name in expected if name in stated], measure, as_asked)
    quotes = await fan.fetch(point.key for point in points)
    cut = {p.period for p in points if p.key not in quotes} | {p for p, r in replies.by_period.items() if r.more}
    points = [point for point in points if point.key in quotes]
    absent = len(coverage_of(fan, plan.scope.members, plan.scope.expected).not_indexed) if plan.scope.is_dated else 0
    followed = Followed(wanted.kind, measure, points, expected, (*replies.unanswered, *cut), absent)
    if not _is_enough(followed, plan) or (wanted.kind == TOTAL and not _adds_up(followed, quotes)):
        return None
    versions = await asking.versions()
    series, *rest = (versions.series_of(quotes[point.key].document.id) for point in points)
    if series and all(other is series for other in rest):
        # Only a version of the same document can lack the value.
        held = {version.period for version in series.versions}
        expected = {name: [period for period in periods if period in held] for name, periods in expected.items()}
        followed = replace(followed, expected={n: own for n, own in expected.items() if own}, of_versions=True)
    found = await asking.search(plan)
    asks_the_value = wanted.kind in (HIGHEST, LOWEST) and not (measure.of_time or measure.of_subjects)
    if asks_the_value and any(states_the_same(wanted, pick.quote.text) for pick in found.picks[:3]):
        return None
    own = {point.key: Pick(point.period, quotes[point.key], 1.0) for point in (*followed.decisive, *points)}
    others = [pick for pick in found.picks if pick.key not in own][:3] if wanted.asks_more else []
    return worked_out(list(own.values()), found, partial(write_series, followed, own, others, fan))


def _wordings(measure: Measure, snapshot: Snapshot) -> tuple[str, ...]:
    found = other_spellings(measure.words, snapshot)
    for names in _SAME_MEASURE:
        for text in list(found):
            for name in names:
                own = re.compile(
                    r"(?<![a-z-])"
                    + " ?".join(f"{re.escape(w)}" if len(w) < 5 else rf"{stem(w)}[a-z]*" for w in spaced(name).split())
                    + "(?![a-z])",
                    re.IGNORECASE,
                )
                found += (own.sub(spaced(other), text) for other in names if other != name and own.search(text))
    # "Azure grew 30%" is said of its revenue.
    if measure.moved and (business := re.fullmatch(r"(.+) (?:revenues?|sales)", measure.words, re.IGNORECASE)):
        found.insert(1, business[1])
    return tuple(dict.fromkeys(found))[:_MOST_WORDINGS]


def _subject_name(id_: str, plan: Plan, snapshot: Snapshot) -> str:
    for target in plan.targets:
        if any(id_ in ids for ids in target.ids.values()):
            return target.name
    entity = snapshot.alignment.get(snapshot.alignment.group_id(id_) or "") if id_ else None
    return entity.name if entity else ""


def _comparable(subjects: Sequence[Sequence[SeriesValue]], measure: Measure, as_asked: bool) -> list[SeriesValue]:
    """One value for each subject and date: all of one kind of unit, for one length of time, and of the same thing."""
    usable = [
        [p for p in points if p.stated.doubt <= _MOST_DOUBT and p.stated.ahead == measure.ahead] for points in subjects
    ]
    usable = [_with_currency(_of_one_variant(points, as_asked)) for points in usable]
    everything = [point for points in usable for point in points]
    if not everything:
        return []
    units = _support(everything, lambda stated: _dimension(stated.unit))
    unit = "%" if measure.in_percent and "%" in units else max(units, key=units.__getitem__)
    series = []
    for points in usable:
        points = [point for point in points if _dimension(point.stated.unit) == unit]
        series += _one_for_each_date(_of_one_span(points, "year" * measure.yearly), measure.moved)
    return series


def _support(points: Sequence[SeriesValue], feature: Callable[[StatedValue], str]) -> dict[str, float]:
    """For each value of a feature, how many documents have it, each counting for as much as it is sure."""
    surest: dict[tuple[str, str, int], float] = {}
    for point in points:
        key = feature(point.stated), point.period, point.stated.document
        surest[key] = max(surest.get(key, 0), 1 - point.stated.doubt)
    support: dict[str, float] = {}
    for (value, *_), sure in surest.items():
        support[value] = support.get(value, 0) + sure
    return support


def _dimension(unit: str) -> str:
    return "money" if (len(unit) == 3 and unit.isupper()) or unit == "¥" else unit


def _with_currency(points: list[SeriesValue]) -> list[SeriesValue]:
    """A speaker who gave dollars last time may say only "1.2 billion"."""
    currencies = {point.stated.unit for point in points if _dimension(point.stated.unit) == "money"}
    if len(currencies) != 1:
        return points
    return [
        replace(p, stated=replace(p.stated, unit=min(currencies), doubt=p.stated.doubt + _NO_SPAN))
        if not p.stated.unit and p.stated.written.endswith(("illion", "亿"))
        else p
        for p in points
    ]


def _of_one_variant(points: Sequence[SeriesValue], as_asked: bool) -> list[SeriesValue]:
    """The measure as asked; failing that, the one narrower thing that the documents keep calling by its name."""
    surest = {point.key: point.stated.doubt for point in sorted(points, key=lambda point: -point.stated.doubt)}
    rivals = [point for point in points if point.stated.doubt < surest[point.key] + _FAR_LESS_SURE]
    support = _support(rivals, lambda stated: stated.variant)
    plain, others = support.pop("", 0), sorted(support.values(), reverse=True)
    dominant = (
        others and not as_asked and others[0] >= 1.5 and others[0] > 3 * plain and others[0] >= 2 * sum(others[1:2])
    )
    variant = max(support, key=support.__getitem__) if dominant else ""
    return [point for point in points if point.stated.variant == variant]


def _of_one_span(points: Sequence[SeriesValue], asked: str) -> list[SeriesValue]:
    support = _support(points, lambda stated: stated.span)
    if asked and (asked in support or "quarter" in support):
        return [point for point in points if point.stated.span == asked]
    short = _support([point for point in points if point.stated.span in ("", "quarter")], lambda _: "").get("", 0)
    span = "year" if support.get("year", 0) > 1.5 * short and len(points) > 1 and "part" not in support else "quarter"
    # One that names its length of time is the surer.
    return [
        point
        if point.stated.span
        else replace(point, stated=replace(point.stated, doubt=point.stated.doubt + _NO_SPAN))
        for point in points
        if point.stated.span in ("", span)
    ]


def _one_for_each_date(points: Sequence[SeriesValue], moved: bool) -> list[SeriesValue]:
    """The surest, where a level is the less sure the further it lies from those of the dates around it."""
    support = _support(points, lambda stated: stated.basis)
    basis = max(support, key=support.__getitem__, default="")
    ordered = sorted(points, key=lambda point: (point.period, point.stated.date, point.stated.passage))
    dates = [list(group) for _, group in groupby(ordered, key=lambda point: (point.period, point.stated.date))]

    def doubt(point: SeriesValue, usual: float = 0) -> float:
        off = abs(math.log(abs(point.stated.value) / usual)) if usual and point.stated.value else 0
        far = min(1, max(0, off - math.log(_NEAR)) / math.log(_FAR_OFF / _NEAR))
        return point.stated.doubt + _OTHER_BASIS * (point.stated.basis != basis) + _FAR_OFF_DOUBT * far

    def around(position: int) -> list[float]:
        return [abs(p.stated.value) for p in (*chosen[max(0, position - 2) : position], *chosen[position + 1 :][:2])]

    chosen = [min(rivals, key=doubt) for rivals in dates]
    if len(chosen) < 2:
        return chosen
    for position, rivals in [*enumerate(dates)] * 2 if len(chosen) > 2 and not moved else ():
        chosen[position] = min(rivals, key=partial(doubt, usual=median(around(position))))
    return [point for position, point in enumerate(chosen) if not _strays(point, around(position))]


def _strays(point: SeriesValue, around: Sequence[float]) -> bool:
    """A sure value may be anything. A doubtful one must not leap from steady ones."""
    stated, usual = point.stated, median(around)
    # A report that closes a year often gives the year's figure without saying so.
    is_money = _dimension(stated.unit) == "money"
    if is_money and point.period.endswith("Q4") and not stated.span and stated.value > _FAR_OFF * max(around):
        return True
    far_off = usual > 0 and not 1 / _FAR_OFF < abs(stated.value) / usual < _FAR_OFF
    steady = len(around) > 1 and max(around) < 1.5 * min(around) and is_money
    return far_off and (stated.doubt > 0.2 or (steady and stated.doubt > 0.05))


def _is_enough(followed: Followed, plan: Plan) -> bool:
    """Where most of what was asked for is missing, the search's quotes say more than a result would."""
    kind, points, expected = followed.kind, followed.points, followed.expected
    subjects = {point.subject for point in points}
    if followed.measure.of_subjects and kind in (HIGHEST, LOWEST) and len(subjects) < 2:
        return False
    if len(points) < 2:
        # Of a range that is indexed only in part, the one period may be all that there is to rank.
        alone = points and sum(map(len, expected.values())) == 1 and (plan.scope.by_period or plan.scope.expected)
        return bool(alone) and kind in (HIGHEST, LOWEST) and followed.measure.of_time
    missing = sum(map(len, followed.gaps.values()))
    # One value that recurs now and then is an aim or a threshold, and a few scattered ones show no course.
    recurs = len({point.stated.value for point in points}) == 1 and (missing or points[0].stated.variant)
    if recurs or (kind == CHANGE and missing > 3 * len(points) > 6):
        return False
    # A bare name, such as a product's, is given figures of all kinds.
    if missing > len(points) and re.fullmatch(r"(?:[A-Z][a-z]\S* ?)+", followed.measure.name):
        return False
    if kind in (FIRST, LAST):
        return len(subjects) == 1 and any(p.stated.step or 4 * missing < len(points) for p in followed.decisive)
    # More money is better, but a longer wait is not.
    if _JUDGES.search(plan.topic) and _dimension(points[0].stated.unit) not in ("money", "%"):
        return False
    if kind in (HIGHEST, LOWEST):
        # Two of four quarters say little of which was lowest; many values still do, with the gaps named.
        # What is stated only when it moves has no true gaps.
        is_thin = (len(points) == 2 and missing > 1 and plan.subjects) or missing > 3 * len(points)
        if is_thin and len(subjects) == 1 and not all(point.stated.step for point in points):
            return False
        return 2 * len(subjects) >= len(expected) or not plan.subjects
    if kind not in (TOTAL, AVERAGE):
        return len(points) > len(subjects)
    is_asked = plan.scope.is_dated or followed.measure.summed
    # A sum with a part missing would pass for the whole.
    return is_asked and len(subjects) <= max(1, len(plan.subjects)) and missing < (1 if kind == TOTAL else len(points))


def _adds_up(followed: Followed, quotes: Mapping[tuple[str, int], Quote]) -> bool:
    """What flows in a time adds up. A share does not, nor what stands at a date: "total debt" is only a name."""
    stated = [(point.stated, quotes[point.key]) for point in followed.points]
    if any(value.unit in ("%", "pp") or _AT_A_DATE.search(quote.text) for value, quote in stated):
        return False
    undated_row = any(quote.traits & Trait.ROW and not value.span for value, quote in stated)
    return followed.measure.summed or not (undated_row or followed.not_indexed)
