"""Global search: map in each partition, then reduce here."""

from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import timedelta
from functools import partial
from itertools import chain
from typing import cast

import numpy as np

from eragraph.federator.members.evidence import Source
from eragraph.federator.members.fanout import FanOut
from eragraph.federator.members.roster import Member, Roster
from eragraph.federator.members.snapshot import Snapshot
from eragraph.federator.search.found import Found, FoundPoint, Pick
from eragraph.federator.search.plan import Plan, SubQuery
from eragraph.federator.search.reduce import (
    Mapped,
    MergedPoint,
    Reduced,
    known_terms,
    merge_mapped,
    points_for_each,
    ranked,
)
from eragraph.federator.versions.register import selected_count
from eragraph.shared.api.partition import FetchRequest, MapPoint, MapRequest, Query, Term
from eragraph.shared.api.scope import Filter
from eragraph.shared.embedding import unit_rows
from eragraph.shared.language import word_groups
from eragraph.shared.ranking import relevance
from eragraph.shared.terms import count_words, terms

_SHOWN, _MOST_SHOWN = 20, 100
# A point that weighs less than this share of the first is noise.
_LEAST_WEIGHT = 0.02
# In the order of evidence, a point's next source counts as this much of its last.
_NEXT_SOURCE = 0.15
# A name in this many passages, and this share of them all, is the author's own.
_AUTHORS_MENTIONS, _AUTHORS_SHARE = 50, 0.15
_ON_TOPIC = 0.5
# How much of the meaning of good news is taken from that of trouble.
_CONTRAST = 0.5
# A topic may be broad if this many documents have a passage this relevant,
_MANY_DOCUMENTS, _RELEVANT = 6, 0.45
# and if this many of those passages share this much of their words with one of another document.
_ECHOED, _ALIKE = 8, 0.25
# Its statements recur if this many of the leading points are each made by this many documents, in this many words.
_LEADING, _RECURRING, _MAKERS, _WORDS = 6, 3, 3, 8
# What goes on being said for longer than this is routine, and no detail of one event.
_ROUTINE = timedelta(366)
_MANY_PERIODS = 100
_SCOPES_KEPT = 16


async def search_globally(plan: Plan, snapshot: Snapshot, fan: FanOut) -> Found:
    """The stories of everything; or what is said on a topic, which is merged into stories unless it recurs."""
    topic, filters, most = plan.topic, _filters(plan), _most(plan)
    if not topic or await _is_author(topic, plan, snapshot, fan):
        trouble = partial(_trouble, "", plan) if plan.hints.of_trouble else None
        return _found(await stories_of(filters, most, snapshot, fan, plan.query.depth, plan.query.level, trouble), plan)
    points = await _map(plan, await (_trouble if plan.hints.of_trouble else _query)(topic, plan), filters, fan)
    if not plan.hints.of_trouble:
        if titled := await _titled(topic, points, plan, filters, fan):
            points = titled
        elif not any(map(_is_on_topic, chain(*points.values()))):
            return Found()
        elif statements := await _statements(points, plan, snapshot, fan):
            return statements
    return _found(await ranked(await merge_mapped(points, True, most, snapshot), most, snapshot, fan), plan)


async def stories_of(
    filters: Mapping[str, Filter],
    most: int,
    snapshot: Snapshot,
    fan: FanOut,
    depth: int = 1,
    level: int | None = None,
    trouble: Callable[[], Awaitable[Query]] | None = None,
) -> Reduced:
    """All that some documents tell, or what went badly in them. Sealed generations decide that, so it is kept."""
    members = [fan.roster.by_label[period] for period in filters]
    key, kept = repr((filters, most, depth, level, bool(trouble))), snapshot.stories
    if known := kept.get(key):
        # A period that is down must be said to be, though nothing is needed of it.
        replies = await fan.gather(members, lambda member: member.api.fetch(FetchRequest(member.ref)))
        if len(replies) == len(members):
            fan.hits.update(known[1])
            return cast(Reduced, known[0])
    points = await _ask(await trouble() if trouble else None, filters, depth, level, fan)
    reduced = await ranked(await merge_mapped(points, True, most, snapshot), most, snapshot, fan)
    if not any(map(fan.is_down, members)):
        kept[key] = reduced, {period: len(own) for period, own in points.items()}
        if len(kept) > _SCOPES_KEPT:
            del kept[next(iter(kept))]
    return reduced


async def overview_if_broad(nearest: Found, plan: Plan, snapshot: Snapshot, fan: FanOut) -> Found | None:
    """The documents show a question to be broad, however it is worded: many speak to it, and say the same things.

    Its `nearest` passages would then be one statement over and over.
    """
    if plan.is_grid or nearest.absent or nearest.path or not _echo(nearest.candidates):
        return None
    query, filters = await _query(plan.topic, plan), _filters(plan)
    if len(filters) > _MANY_PERIODS:
        # What does not recur in the periods that say most on it is not worth a call to all the others.
        likely = {pick.period: filters[pick.period] for pick in nearest.candidates if pick.period in filters}
        if not _recur(await merge_mapped(await _map(plan, query, likely, fan), False, _most(plan), snapshot)):
            return None
    found = await _statements(await _map(plan, query, filters, fan), plan, snapshot, fan, must_recur=True)
    return found and replace(found, background=nearest.background)


def _echo(picks: Sequence[Pick]) -> bool:
    """Whether many documents speak to a question in like words. Most questions end here, before any period maps."""
    relevant = [p.quote for p in picks if p.hit and relevance(p.hit.cosine, p.hit.coverage) >= _RELEVANT]
    if len({quote.document.id for quote in relevant}) < _MANY_DOCUMENTS:
        return False
    said = [
        (quote.document.id, set(known_terms(quote.text))) for quote in relevant if count_words(quote.text) >= _WORDS
    ]
    echoed = (
        any(document != other and len(own & theirs) >= _ALIKE * len(own | theirs) for other, theirs in said)
        for document, own in said
    )
    return sum(echoed) >= _ECHOED


async def _statements(
    points: Mapped, plan: Plan, snapshot: Snapshot, fan: FanOut, must_recur: bool = False
) -> Found | None:
    """If the leading ones recur, or else there is room for a point from each document."""
    merged = await merge_mapped(points, False, _most(plan), snapshot)
    documents = len({(period, n) for period, own in points.items() for point in own for n in point.documents})
    if (must_recur or documents > _most(plan)) and not _recur(merged):
        return None
    reduced = await ranked(merged, _most(plan), snapshot, fan)
    if must_recur:
        reduced = _of_the_names(reduced, plan.asked[0], fan.roster)
    found = _found(reduced, plan)
    leading = reduced.points[: min(_LEADING, len(found.points))]
    return found if _recur(leading) or (documents <= len(found.points) and not must_recur) else None


def _of_the_names(reduced: Reduced, asked: SubQuery, roster: Roster) -> Reduced:
    """Reports tell of each product in the same words, year after year. That is no answer about another product.

    The details of one event need not name what it is about, so they stay.
    """
    if not (names := asked.name_slots & ~asked.absent):
        return reduced

    def has_a_name(source: Source) -> bool:
        quote = reduced.quotes[source]
        return any(asked.slots_in(text) & names for text in (quote.text, quote.context, quote.document.title))

    points = []
    for point in reduced.points:
        first, last = (roster.by_label[point.periods[n]].period.span for n in (0, -1))
        own = tuple(filter(has_a_name, point.sources)) if last.end - first.start > _ROUTINE else point.sources
        if 2 * len(own) >= len(point.sources):
            points.append(replace(point, sources=own))
    return replace(reduced, points=points)


def _recur(points: Sequence[MergedPoint]) -> bool:
    """The items of a list are alike by their form, and are no statements."""
    return sum(p.documents >= _MAKERS and p.parts[0][1].hits[0].words >= _WORDS for p in points) >= _RECURRING


def _most(plan: Plan) -> int:
    return min(_MOST_SHOWN, plan.query.depth * _SHOWN)


def _found(reduced: Reduced, plan: Plan) -> Found:
    kept = [point for point in reduced.points if point.weight >= _LEAST_WEIGHT * reduced.points[0].weight]
    picks = _picks(replace(reduced, points=kept), plan.query.depth * plan.query.evidence_words)
    return Found(tuple(picks), points=tuple(_found_point(point, kept[0].weight) for point in kept))


async def _titled(topic: str, points: Mapped, plan: Plan, filters: Mapping[str, Filter], fan: FanOut) -> Mapped | None:
    """The stories of the documents with the topic in their title, if little is said of it anywhere else."""
    titled = {period: replace(f, title=topic) for period, f in filters.items() if not (f.title or f.documents)}
    if not await selected_count(titled, fan):
        return None
    stories = await _map(plan, None, titled, fan)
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
    return (await plan.queries.make([topic]))[0]


async def _trouble(topic: str, plan: Plan) -> Query:
    """Few troubles are called "risks". They are found by words such as "weak", and by being unlike good news."""
    bad, good = (", ".join(word_groups("trouble_words", __file__)[kind]) for kind in ("ill", "well"))
    queries = await plan.queries.make([bad, good, topic] if topic else [bad, good])
    queries += [] if topic else [Query(bytes(len(queries[0].vector)))]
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


async def _map(plan: Plan, query: Query | None, filters: Mapping[str, Filter], fan: FanOut) -> Mapped:
    return await _ask(query, filters, plan.query.depth, plan.query.level, fan)


async def _ask(
    query: Query | None, filters: Mapping[str, Filter], depth: int, level: int | None, fan: FanOut
) -> Mapped:
    members = [fan.roster.by_label[period] for period in sorted(filters)]
    # Statements are cheaper to lose than stories, so a long archive is asked for half as many.
    budget = points_for_each(len(members) * (2 if query else 1), depth)

    async def map_(member: Member) -> tuple[MapPoint, ...]:
        asked, wanted = query or Query(bytes(4 * member.info.dimensions)), filters[member.period.label]
        return (await member.api.map(MapRequest(member.ref, asked, wanted, 0.0, budget, level))).points

    points = await fan.gather(members, map_)
    fan.hits.update({period: len(found) for period, found in points.items()})
    return points


def _is_on_topic(point: MapPoint) -> bool:
    """Something is always nearest. If no point is more than that, local search can say so."""
    return any(hit.coverage >= _ON_TOPIC or hit.cosine >= _ON_TOPIC for hit in point.hits)


def _picks(reduced: Reduced, words: int) -> Iterator[Pick]:
    """Each point's best source, and then further ones, up to `words`."""
    leading = [(point.weight, point.sources[0]) for point in reduced.points]
    further = [
        (point.weight * _NEXT_SOURCE / turn, source)
        for point in reduced.points
        for turn, source in enumerate(point.sources[1:], 1)
        if reduced.fresh[source] > 0.5
    ]
    said: set[str] = set()
    for weight, source in (*leading, *sorted(further, key=lambda entry: -entry[0])):
        quote = reduced.quotes[source]
        if (wording := " ".join(quote.text.casefold().split())) not in said:
            words -= count_words(quote.text)
            if words < 0 and said:
                return
            said.add(wording)
            yield Pick(source[0], quote, weight / leading[0][0])


def _found_point(point: MergedPoint, heaviest: float) -> FoundPoint:
    return FoundPoint(
        title=point.title,
        score=round(100 * point.weight / heaviest, 1),
        periods=point.periods,
        communities=tuple(dict.fromkeys(part.community for _, part in point.parts if part.community)),
        sources=point.sources,
        finding=next((part.finding for _, part in point.parts if part.finding), ""),
        documents=point.documents,
    )
