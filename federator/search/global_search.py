"""Global search: map in each partition, then reduce here."""

import asyncio
from collections.abc import Mapping, Sequence, Set
from dataclasses import replace
from itertools import chain, zip_longest

from eragraph.federator.members.fanout import FanOut
from eragraph.federator.members.roster import Member
from eragraph.federator.members.snapshot import Snapshot
from eragraph.federator.search.found import Found, FoundPoint, Pick
from eragraph.federator.search.plan import Plan
from eragraph.federator.search.reduce import Mapped, MergedPoint, Reduced, main_names, points_for_each, reduce_mapped
from eragraph.federator.search.shifts import Filters, Shift, Sides, comparable_sides, find_shifts
from eragraph.shared.api.partition import MapPoint, MapRequest, Query
from eragraph.shared.api.scope import Filter
from eragraph.shared.terms import count_words, terms

_SHOWN, _MOST_SHOWN = 20, 100
# A point that weighs less than this share of the first is noise.
_LEAST_WEIGHT = 0.02
# In the order of evidence, a point's next source counts as this much of its last, and more if its period has none yet.
_NEXT_SOURCE, _NEW_PERIOD = 0.15, 2.0
_ON_TOPIC = 0.5
# A name with this share of the weight of a story's first is part of what it tells. A speaker's has less.
_TOLD = 0.12
_RISES, _FALLS, _COUNTED = 3, 3, 20
# Changes take this much of the evidence, and the rest is left for the stories that last.
_SHARE_OF_EVIDENCE = 1 / 4
# The first and last third of a scope are compared.
_ENDS = 3


async def search_globally(plan: Plan, snapshot: Snapshot, fan: FanOut) -> Found:
    topic, filters = await _settled(plan, fan)
    points = await _map(plan, await _query(topic, plan), filters, fan)
    if topic and not any(map(_is_on_topic, chain(*points.values()))):
        return Found()
    reduced = await _reduce(points, topic, plan, snapshot, fan)
    picks = await asyncio.to_thread(_picks, reduced, plan.query.depth * plan.query.evidence_words)
    found = Found(picks, points=tuple(_found_point(point, reduced.points[0].weight) for point in reduced.points))
    if plan.query.each_period and not topic:
        told = {reduced.entities[name].id for point in reduced.points for name in main_names(point.names, _TOLD)}
        return await _with_changes(found, told, plan, {period: filters[period] for period in points}, snapshot, fan)
    return found


async def _settled(plan: Plan, fan: FanOut) -> tuple[str, dict[str, Filter]]:
    """Words that turn out to name the documents are no topic."""
    topic, filters = plan.topic, _filters(plan)
    titled = await _titled(topic, plan, filters, fan) if topic else {}
    return ("", titled) if titled else (topic, filters)


async def _reduce(points: Mapped, topic: str, plan: Plan, snapshot: Snapshot, fan: FanOut) -> Reduced:
    reduced = await reduce_mapped(points, not topic, min(_MOST_SHOWN, plan.query.depth * _SHOWN), snapshot, fan)
    ranked = reduced.points
    return replace(reduced, points=[point for point in ranked if point.weight >= _LEAST_WEIGHT * ranked[0].weight])


async def _titled(title: str, plan: Plan, filters: Mapping[str, Filter], fan: FanOut) -> dict[str, Filter]:
    """The filters that keep to the documents with this in their title, for the periods that have any."""
    titled = {period: replace(f, title=title) for period, f in filters.items() if not (f.title or f.documents)}
    points = await _map(plan, await _query("", plan), titled, fan)
    return {period: titled[period] for period, own in points.items() if own}


async def _query(topic: str, plan: Plan) -> Query:
    return (await plan.queries.make([topic]))[0] if topic else Query(bytes(4 * plan.scope.members[0].info.dimensions))


def _filters(plan: Plan) -> dict[str, Filter]:
    """A question that names a subject is about that subject's documents."""
    subjects = [target for target in plan.targets if target.is_subject]
    filters = {}
    for period, wanted in plan.filters().items():
        ids = tuple(id_ for target in subjects if period in target.subject_in for id_ in target.ids.get(period, ()))
        if ids or not subjects:
            filters[period] = replace(wanted, subjects=ids or wanted.subjects)
    return filters


async def _map(plan: Plan, query: Query, filters: Mapping[str, Filter], fan: FanOut) -> dict[str, tuple[MapPoint, ...]]:
    members = [member for member in plan.scope.members if member.period.label in filters]
    budget = points_for_each(len(members), plan.query.depth)

    async def map_(member: Member) -> tuple[MapPoint, ...]:
        wanted = filters[member.period.label]
        request = MapRequest(member.ref, query, wanted, plan.average_length, budget, plan.query.level)
        return (await member.api.map(request)).points

    points = await fan.gather(members, map_)
    fan.hits.update({period: len(found) for period, found in points.items()})
    return points


def _is_on_topic(point: MapPoint) -> bool:
    """Something is always nearest. If no point is more than that, local search can say so."""
    return any(hit.coverage >= _ON_TOPIC or hit.cosine >= _ON_TOPIC for hit in point.hits)


def _picks(reduced: Reduced, words: int) -> tuple[Pick, ...]:
    """Each point's best source, and then further ones, favouring periods that have none yet, up to `words`."""
    waiting = [
        (point.weight / reduced.points[0].weight * (_NEXT_SOURCE / turn if turn else 1), turn, period, hit)
        for point in reduced.points
        for turn, (period, hit) in enumerate(point.sources)
        if not turn or reduced.fresh[period, hit.passage] > 0.5
    ]
    picks: list[Pick] = []
    periods: set[str] = set()
    while waiting:
        leading = next((entry for entry in waiting if not entry[1]), None)
        score, _, period, hit = leading or max(waiting, key=lambda e: e[0] * (1 if e[2] in periods else _NEW_PERIOD))
        waiting = [entry for entry in waiting if entry[3].fingerprint != hit.fingerprint]
        words -= hit.words
        if words < 0 and picks:
            break
        picks.append(Pick(period, reduced.quotes[period, hit.passage], score))
        periods.add(period)
    return tuple(picks)


def _found_point(point: MergedPoint, heaviest: float) -> FoundPoint:
    return FoundPoint(
        title=point.title,
        score=round(100 * point.weight / heaviest, 1),
        periods=point.periods,
        communities=tuple(dict.fromkeys(part.community for _, part in point.parts if part.community)),
        sources=tuple((period, hit.passage) for period, hit in point.sources),
        finding=next((part.finding for _, part in point.parts if part.finding), ""),
        documents=point.documents,
    )


async def _with_changes(
    found: Found, told: Set[str], plan: Plan, filters: Filters, snapshot: Snapshot, fan: FanOut
) -> Found:
    """Lead with the names that rose and fell most across the scope, of those that its stories have `told` of."""
    if len(filters) < 2:
        return found
    failed = fan.failed_count
    sides = await comparable_sides(*_ends(plan, filters, fan), snapshot, fan)
    counted = await find_shifts(sides, _COUNTED, False, snapshot, fan)
    shifts = _largest([shift for shift in counted if shift.entities[0].id in told])
    quotes = await fan.fetch(count.source for shift in shifts for count in (shift.before, shift.after) if count.source)
    # The counts would read a period that failed half way as silence.
    if not shifts or fan.failed_count > failed:
        return found
    score = max((point.score for point in found.points), default=100.0)
    points, picks = [], list[Pick]()
    for shift in shifts:
        point = _shift_point(shift, sides, score)
        own = [Pick(source[0], quotes[source], score / 100) for source in point.sources]
        if _words([*picks, *own]) <= _SHARE_OF_EVIDENCE * plan.query.evidence_words:
            points.append(point)
            picks += own
    kept, room = list(found.picks), max(_words(found.picks), plan.query.depth * plan.query.evidence_words)
    while kept and _words([*picks, *kept]) > room:
        kept.pop()
    return replace(found, picks=tuple(_in_turn(picks, kept)), points=(*points, *found.points))


def _ends(plan: Plan, filters: Filters, fan: FanOut) -> tuple[Filters, Filters]:
    """The first and last of the dates that the question lists, or else the two ends of its range."""
    periods, spans = [period for period in filters if not fan.is_down(fan.roster.by_label[period])], plan.scope.spans
    first, last = (
        [p for p in periods if fan.roster.by_label[p].period.span.overlaps(span)] for span in (spans[0], spans[-1])
    )
    if set(first) & set(last):
        count = max(1, len(periods) // _ENDS)
        first, last = periods[:count], periods[-count:]
    return {period: filters[period] for period in first}, {period: filters[period] for period in last}


def _largest(shifts: Sequence[Shift]) -> list[Shift]:
    """Rises and falls in turn, without two that share a word, such as "Falcon" and "Falcon Heavy"."""
    distinct, used = [], set[str]()
    for shift in shifts:
        own = terms(shift.entities[0].name)
        if used.isdisjoint(own):
            distinct.append(shift)
            used.update(own)
    rises, falls = [s for s in distinct if s.score > 0][:_RISES], [s for s in distinct if s.score < 0][:_FALLS]
    return [shift for shift in chain.from_iterable(zip_longest(rises, falls)) if shift]


def _shift_point(shift: Shift, sides: Sides, score: float) -> FoundPoint:
    before, after = shift.before, shift.after
    lead = f"{'More' if shift.score > 0 else 'Less'} is said of {shift.entities[0].name}"
    counts = [
        f"{count.mentions:,} of {side.passages:,} passages in {'..'.join(dict.fromkeys(ends))}"
        for count, side in ((before, sides.before), (after, sides.after))
        for ends in [(side.members[0].period.label, side.members[-1].period.label)]
    ]
    sources = (after.source, before.source) if shift.score > 0 else (before.source, after.source)
    title = f"{lead}: {counts[0]}, then {counts[1]}"
    return FoundPoint(title, score, (*before.periods, *after.periods), (), tuple(filter(None, sources)), f"{title}.")


def _words(picks: Sequence[Pick]) -> int:
    return sum(count_words(pick.quote.text) for pick in picks)


def _in_turn(first: Sequence[Pick], second: Sequence[Pick]) -> list[Pick]:
    return [pick for pick in chain.from_iterable(zip_longest(first, second)) if pick]
