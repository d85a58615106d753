"""A name or a phrase: how often each period mentions it, and the graph around it."""

from collections.abc import Awaitable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import count

from eragraph.federator.members.evidence import Source, cited, fetch_evidence, to_evidence
from eragraph.federator.members.fanout import FanOut
from eragraph.federator.members.roster import Member
from eragraph.federator.members.snapshot import Snapshot
from eragraph.federator.operations.requests import BoundScope, bind_scope, entities_called, not_found
from eragraph.federator.search.seekers import Seeker, ref_of, seeker_of, seeker_of_words
from eragraph.shared.api.answers import Evidence
from eragraph.shared.api.federator import (
    AlignedEntity,
    Edge,
    EntityRef,
    Neighbourhood,
    NeighbourhoodRequest,
    Timeline,
    TimelinePeriod,
)
from eragraph.shared.api.history import MentionsReply, MentionsRequest, Selection, Sought, Together
from eragraph.shared.api.partition import ExploreRequest, FetchRequest, Quote
from eragraph.shared.api.queries import MAX_LIMIT, Scope, TimelineQuery
from eragraph.shared.api.scope import Filter
from eragraph.shared.api.text import NO_PASSAGE, GrepRequest
from eragraph.shared.errors import UsageError

_NEIGHBOURS = 5


@dataclass(frozen=True, slots=True)
class _Sighting:
    passages: int = 0
    mentions: int = 0
    quotes: tuple[Quote, ...] = ()
    neighbours: tuple[str, ...] = ()


async def timeline(query: TimelineQuery, snapshot: Snapshot, fan: FanOut) -> Timeline:
    name, scope = query.name.strip(), await bind_scope(query, snapshot, fan)
    scope.require_periods(fan.roster)
    found = entities_called(name, snapshot)
    for entity, seeker in _readings(name, found[0] if found else None, snapshot):  # noqa: B007
        seen = await fan.gather(scope.asked, partial(_look, seeker=seeker, scope=scope))
        if any(sighting.mentions for sighting in seen.values()):
            break
    coverage = scope.coverage(fan)
    if not entity and not any(sighting.mentions for sighting in seen.values()):
        raise not_found("Nothing mentions", name, snapshot, len(coverage.failed))
    periods, numbers = [TimelinePeriod(label, "no_documents", 0) for label in coverage.not_indexed], count(1)
    for member in scope.members:
        label = member.period.label
        sighting = seen.get(label, _Sighting())
        evidence = tuple(to_evidence(fan.roster, label, quote, next(numbers)) for quote in sighting.quotes)
        failed = TimelinePeriod(label, "failed", None)
        periods.append(failed if fan.is_down(member) else _period(label, sighting, entity, evidence, snapshot))
    periods.sort(key=lambda period: period.period)
    namesakes = tuple(ref_of(other) for other in found[1:] if other.type != "concept")
    return Timeline(seeker.ref, tuple(periods), coverage, namesakes)


async def count_mentions(
    name: str, companions: int, scope: BoundScope, snapshot: Snapshot, fan: FanOut
) -> dict[str, MentionsReply]:
    """The counts of its timeline, for each period that replies."""

    def count_in(member: Member, seeker: Seeker) -> Awaitable[MentionsReply]:
        period = member.period.label
        return _mentions(member, seeker.in_period(period), scope.filters[period], companions)

    for _, seeker in _readings(name, next(iter(entities_called(name, snapshot)), None), snapshot):
        counted = await fan.gather(scope.asked, partial(count_in, seeker=seeker))
        if any(reply.counts[0] for reply in counted.values()):
            break
    return counted


def _readings(
    name: str, entity: AlignedEntity | None, snapshot: Snapshot
) -> Iterator[tuple[AlignedEntity | None, Seeker]]:
    """The likeliest first. "Edge" with its capital means the name, even where the graph knows only "edge"."""
    if (not entity or (entity.type == "concept" and name != entity.name)) and name.isalpha() and name[0].isupper():
        yield None, seeker_of_words(name, as_spelled=True)
    if not entity:
        yield None, seeker_of_words(name)
    elif snapshot.alignment.get(name):
        yield entity, seeker_of(entity, snapshot)
    else:
        # What was typed counts wherever it stands, whoever the graph takes it for. Only an id tells namesakes apart.
        seeker = replace(seeker_of(entity, snapshot), namesakes={})
        if name in (*seeker.names, *seeker.phrases):
            yield entity, seeker
        elif name.islower() or name.upper() in map(str.upper, seeker.names):
            # With capitals it is found in any case, and is not inflected as a common word would be.
            yield entity, replace(seeker, phrases=(*seeker.phrases, name.title()))
        else:
            yield entity, replace(seeker, names=(*seeker.names, name))


async def _look(member: Member, seeker: Seeker, scope: BoundScope) -> _Sighting:
    sought, wanted = seeker.in_period(member.period.label), scope.filters[member.period.label]
    reply = await _mentions(member, sought, wanted, 2 * _NEIGHBOURS)
    if not reply.counts[0]:
        return _Sighting(reply.passages)
    best = FetchRequest(member.ref, reply.best)
    if reply.best[0] == NO_PASSAGE:
        outside = await member.api.grep(GrepRequest(member.ref, wanted, sought.as_phrases(), places=1))
        best = FetchRequest(member.ref, places=outside.places)
    neighbours: tuple[str, ...] = ()
    if sought.entities:
        around = await member.api.explore(
            ExploreRequest(member.ref, sought.entities, filter=wanted, limit=2 * _NEIGHBOURS)
        )
        ends = (end for relation in around.relations for end in (relation.source, relation.target))
        neighbours = tuple(end for end in ends if end not in sought.entities)
    # The graph keeps only its stronger relations, and has no entity for what a period mentions in passing.
    neighbours += tuple(companion.entity for companion in reply.companions if companion.entity not in sought.entities)
    return _Sighting(reply.passages, reply.counts[0], (await member.api.fetch(best)).quotes, neighbours)


async def _mentions(member: Member, sought: Sought, wanted: Filter, companions: int) -> MentionsReply:
    request = MentionsRequest(member.ref, (sought,), (Together((0,)),), Selection(wanted), companions, whole_text=True)
    return await member.api.mentions(request)


def _period(
    label: str, seen: _Sighting, entity: AlignedEntity | None, evidence: tuple[Evidence, ...], snapshot: Snapshot
) -> TimelinePeriod:
    if not seen.mentions:
        subject_in = snapshot.presence(entity).subject_in if entity else frozenset()
        # A company is not "unmentioned" in a quarter for which its own report is missing.
        missing = not seen.passages or (subject_in and label not in subject_in)
        return TimelinePeriod(label, "no_documents" if missing else "not_mentioned", 0)
    names = dict.fromkeys(mention.name for mention in (entity.mentions if entity else ()) if mention.period == label)
    neighbours: dict[EntityRef, None] = {
        ref_of(found): None for id_ in seen.neighbours if (found := snapshot.alignment.get(id_))
    }
    return TimelinePeriod(label, "mentioned", seen.mentions, tuple(names), tuple(neighbours)[:_NEIGHBOURS], evidence)


# Relations are shared out among the periods, so that the cost hardly grows with their number.
_RELATIONS_IN_ALL = 1200


@dataclass(frozen=True, slots=True)
class _Tie:
    ends: frozenset[str]
    weight: float
    source: Source | None


async def neighbourhood(request: NeighbourhoodRequest, snapshot: Snapshot, fan: FanOut) -> Neighbourhood:
    if not 1 <= request.limit <= MAX_LIMIT:
        raise UsageError(f"The limit must be from 1 to {MAX_LIMIT}, not {request.limit:,}.")
    name, scope = request.name.strip(), await bind_scope(Scope(period=request.period), snapshot, fan)
    scope.require_periods(fan.roster)
    found = entities_called(name, snapshot)
    for entity, seeker in _readings(name, found[0] if found else None, snapshot):
        spokes = await _ties([entity], request.limit, scope, snapshot, fan) if entity else []
        if spokes := (spokes or await _companions(seeker, request.limit, scope, snapshot, fan))[: request.limit]:
            break
    if not (found or spokes):
        raise not_found("No entity is called", name, snapshot, len(fan.failures(fan.roster.members)))
    centre = seeker.ref
    around = [entity for tie in spokes for id_ in tie.ends - {centre.id} if (entity := snapshot.alignment.get(id_))]
    refs = {centre.id: centre} | {entity.id: ref_of(entity) for entity in around}
    # A subject is related to nearly everything, and its relations would crowd out the rest.
    ordinary = [entity for entity in around if not snapshot.presence(entity).subject_in]
    rim = [
        tie
        for tie in await _ties(ordinary, request.limit, scope, snapshot, fan)
        if tie.ends <= refs.keys() - {centre.id}
    ]
    ties = [*spokes, *rim[: request.limit]]
    evidence = await fetch_evidence(fan, (tie.source for tie in ties))
    edges = (
        Edge(refs[first], refs[second], round(tie.weight, 3), cited(tie.source, evidence))
        for tie in ties
        for first, second in [sorted(tie.ends, key=lambda id_: (id_ != centre.id, id_))]
    )
    return Neighbourhood(refs[centre.id], tuple(edges), scope.coverage(fan))


async def _companions(seeker: Seeker, limit: int, scope: BoundScope, snapshot: Snapshot, fan: FanOut) -> list[_Tie]:
    """For what has no relation in the graph: the entities that share its sentences, weighted by how many."""
    centre = seeker.ref
    replies = await fan.gather(
        scope.asked, lambda m: _mentions(m, seeker.in_period(m.period.label), scope.filters[m.period.label], limit + 1)
    )
    found = (
        _Tie(
            frozenset({centre.id, snapshot.alignment.group_id(other.entity) or centre.id}),
            other.shared,
            (period, other.passage),
        )
        for period, reply in replies.items()
        for other in reply.companions
    )
    return _summed(found)


async def _ties(
    entities: Sequence[AlignedEntity], least: int, scope: BoundScope, snapshot: Snapshot, fan: FanOut
) -> list[_Tie]:
    presences = [snapshot.presence(entity) for entity in entities]
    ids = {m.period.label: tuple(id_ for p in presences for id_ in p.ids.get(m.period.label, ())) for m in scope.asked}
    members = [member for member in scope.asked if ids[member.period.label]]
    limit = max(least, _RELATIONS_IN_ALL // max(1, len(members)))
    replies = await fan.gather(
        members,
        lambda m: m.api.explore(
            ExploreRequest(m.ref, ids[m.period.label], filter=scope.filters[m.period.label], limit=limit)
        ),
    )
    found = (
        _Tie(
            frozenset(filter(None, map(snapshot.alignment.group_id, (relation.source, relation.target)))),
            relation.weight,
            (period, relation.passages[0]) if relation.passages else None,
        )
        for period, reply in replies.items()
        for relation in reply.relations
    )
    return _summed(found)


def _summed(found: Iterable[_Tie]) -> list[_Tie]:
    """Strongest first, summed over the periods, each with the source of its strongest period."""
    ties: dict[frozenset[str], _Tie] = {}
    for tie in sorted((tie for tie in found if len(tie.ends) == 2), key=lambda tie: -tie.weight):
        known = ties.get(tie.ends)
        ties[tie.ends] = _Tie(tie.ends, known.weight + tie.weight, known.source) if known else tie
    return sorted(ties.values(), key=lambda tie: -tie.weight)
