"""Global search: map in each partition, then reduce here."""

import asyncio
from collections.abc import Mapping
from dataclasses import replace
from itertools import chain

import numpy as np

from eragraph.federator.members.fanout import FanOut
from eragraph.federator.members.roster import Member
from eragraph.federator.members.snapshot import Snapshot
from eragraph.federator.search.found import Found, FoundPoint, Pick
from eragraph.federator.search.plan import Plan
from eragraph.federator.search.reduce import Mapped, MergedPoint, Reduced, points_for_each, reduce_mapped
from eragraph.federator.versions.register import selected_count
from eragraph.shared.api.partition import MapPoint, MapRequest, Query, Term
from eragraph.shared.api.scope import Filter
from eragraph.shared.embedding import unit_rows
from eragraph.shared.language import word_groups
from eragraph.shared.ranking import relevance
from eragraph.shared.terms import count_words, terms

_SHOWN, _MOST_SHOWN = 20, 100
# A point that weighs less than this share of the first is noise.
_LEAST_WEIGHT = 0.02
# In the order of evidence, a point's next source counts as this much of its last, and more if its period has none yet.
_NEXT_SOURCE, _NEW_PERIOD = 0.15, 2.0
# A name in this many passages, and this share of them all, is the author's own.
_AUTHORS_MENTIONS, _AUTHORS_SHARE = 50, 0.15
_ON_TOPIC = 0.5
# How much of the meaning of good news is taken from that of trouble.
_CONTRAST = 0.5
# A topic is broad if this many documents have a passage this relevant.
_MANY_DOCUMENTS, _RELEVANT = 6, 0.45
# Its statements recur if this many of the leading points are each made by this many documents, in this many words.
_LEADING, _RECURRING, _MAKERS, _WORDS = 6, 3, 3, 8


async def search_globally(plan: Plan, snapshot: Snapshot, fan: FanOut) -> Found:
    """The stories of everything; or what is said on a topic, which is merged into stories unless it recurs."""
    topic, filters = plan.topic, _filters(plan)
    topic = "" if topic and await _is_author(topic, plan, snapshot, fan) else topic
    if plan.hints.of_trouble:
        return await _reduce(await _map(plan, await _trouble(topic, plan), filters, fan), True, plan, snapshot, fan)
    points = await _map(plan, await _query(topic, plan), filters, fan)
    if not topic:
        return await _reduce(points, True, plan, snapshot, fan)
    if titled := await _titled(topic, points, plan, filters, fan):
        return await _reduce(titled, True, plan, snapshot, fan)
    if not any(map(_is_on_topic, chain(*points.values()))):
        return Found()
    found = await _reduce(points, False, plan, snapshot, fan)
    documents = {(period, document) for period, own in points.items() for point in own for document in point.documents}
    is_scattered = len(documents) > len(found.points) and not _recurs(found)
    return await _reduce(points, True, plan, snapshot, fan) if is_scattered else found


async def overview_if_broad(nearest: Found, plan: Plan, snapshot: Snapshot, fan: FanOut) -> Found | None:
    """The documents show a question to be broad, however it is worded: many speak to it, and say the same things.

    Its `nearest` passages would then be one statement over and over.
    """
    documents = {pick.quote.document.id for pick in nearest.candidates if _relevance(pick) >= _RELEVANT}
    if len(documents) < _MANY_DOCUMENTS or plan.is_grid or nearest.absent or nearest.path:
        return None
    points = await _map(plan, await _query(plan.topic, plan), _filters(plan), fan)
    found = await _reduce(points, False, plan, snapshot, fan)
    return replace(found, background=nearest.background) if _recurs(found) else None


def _relevance(pick: Pick) -> float:
    return relevance(pick.hit.cosine, pick.hit.coverage) if pick.hit else 0.0


def _recurs(found: Found) -> bool:
    """The items of a list are alike by their form, and are no statements."""
    leading = zip(found.points[:_LEADING], found.picks, strict=False)
    statements = (point for point, pick in leading if count_words(pick.quote.text) >= _WORDS)
    return sum(point.documents >= _MAKERS for point in statements) >= _RECURRING


async def _reduce(points: Mapped, as_stories: bool, plan: Plan, snapshot: Snapshot, fan: FanOut) -> Found:
    reduced = await reduce_mapped(points, as_stories, min(_MOST_SHOWN, plan.query.depth * _SHOWN), snapshot, fan)
    kept = [point for point in reduced.points if point.weight >= _LEAST_WEIGHT * reduced.points[0].weight]
    words = plan.query.depth * plan.query.evidence_words
    picks = await asyncio.to_thread(_picks, replace(reduced, points=kept), words)
    return Found(picks, points=tuple(_found_point(point, kept[0].weight) for point in kept))


async def _titled(topic: str, points: Mapped, plan: Plan, filters: Mapping[str, Filter], fan: FanOut) -> Mapped | None:
    """The stories of the documents with the topic in their title, if little is said of it anywhere else."""
    titled = {period: replace(f, title=topic) for period, f in filters.items() if not (f.title or f.documents)}
    if not await selected_count(titled, fan):
        return None
    stories = await _map(plan, await _query("", plan), titled, fan)
    own = {(period, document) for period, found in stories.items() for point in found for document in point.documents}
    inside = sum(
        support if (period, document) in own else -support
        for period, found in points.items()
        for point in filter(_is_on_topic, found)
        for document, support in zip(point.documents, point.support, strict=True)
    )
    return stories if own and inside >= 0 else None


async def _is_author(name: str, plan: Plan, snapshot: Snapshot, fan: FanOut) -> bool:
    """Documents name their author all the time. A few sentences cannot show that."""
    counted = await snapshot.frequencies.summed(plan.scope.members, terms(name), fan)
    return min(counted.frequencies, default=0) >= max(_AUTHORS_MENTIONS, _AUTHORS_SHARE * counted.passages)


async def _query(topic: str, plan: Plan) -> Query:
    return (await plan.queries.make([topic]))[0] if topic else Query(bytes(4 * plan.scope.members[0].info.dimensions))


async def _trouble(topic: str, plan: Plan) -> Query:
    """Few troubles are called "risks". They are found by words such as "weak", and by being unlike good news."""
    bad, good = (", ".join(word_groups("trouble_words", __file__)[kind]) for kind in ("ill", "well"))
    queries = [*await plan.queries.make([bad, good]), await _query(topic, plan)]
    ill, well, meant = (np.frombuffer(query.vector, "<f4") for query in queries)
    vector = unit_rows((ill - _CONTRAST * well + meant)[None])[0].astype("<f4").tobytes()
    slots = tuple(weight / 2 for weight in queries[-1].slot_weights)
    any_ill = (Term(term, 0.0, (len(slots),)) for term in dict.fromkeys(terms(bad)))
    return Query(vector, (*queries[-1].terms, *any_ill), (*slots, 1 - sum(slots)))


def _filters(plan: Plan) -> dict[str, Filter]:
    """A question that names a subject is about that subject's documents."""
    subjects = [target for target in plan.targets if target.is_subject]
    filters = {}
    for period, wanted in plan.scope.filters.items():
        ids = tuple(id_ for target in subjects if period in target.subject_in for id_ in target.ids.get(period, ()))
        if ids or not subjects:
            filters[period] = replace(wanted, subjects=ids or wanted.subjects)
    return filters


async def _map(plan: Plan, query: Query, filters: Mapping[str, Filter], fan: FanOut) -> dict[str, tuple[MapPoint, ...]]:
    members = [member for member in plan.scope.members if member.period.label in filters]
    # Statements are cheaper to lose than stories, so a long archive is asked for half as many.
    budget = points_for_each(len(members) * (2 if query.slot_weights else 1), plan.query.depth)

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
