"""One entity: how often each period mentions it, and the graph around it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from eragraph.federator.members.coverage import coverage_of
from eragraph.federator.members.evidence import Source, cited, fetch_evidence
from eragraph.federator.members.fanout import FanOut
from eragraph.federator.members.roster import Member
from eragraph.federator.members.snapshot import Snapshot
from eragraph.federator.operations.requests import (
    Seeker,
    Stretch,
    check_limit,
    entities_called,
    not_found,
    ref_of,
    seeker_of,
    seeker_of_words,
    stretch_of,
)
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
from eragraph.shared.api.partition import ExploreRequest
from eragraph.shared.api.queries import TimelineQuery
from eragraph.shared.api.scope import Filter

_NEIGHBOURS = 5


@dataclass(frozen=True, slots=True)
class _Sighting:
    passages: int
    mentions: int
    source: Source | None
    neighbours: tuple[str, ...]


async def timeline(request: TimelineQuery, snapshot: Snapshot, fan: FanOut) -> Timeline:
    found = entities_called(request.name, snapshot)
    name, stretch = request.name.strip(), stretch_of(request.period, fan.roster)
    for entity, seeker in _readings(name, found[0] if found else None, snapshot):  # noqa: B007
        seen = await fan.gather(stretch.members, partial(_look, seeker=seeker, stretch=stretch))
        if any(sighting.mentions for sighting in seen.values()):
            break
    evidence = await fetch_evidence(fan, (sighting.source for sighting in seen.values()))
    coverage = coverage_of(fan, stretch.members, [stretch.span])
    if not entity and not any(sighting.mentions for sighting in seen.values()):
        raise not_found("Nothing mentions", request.name, snapshot, len(coverage.failed))
    periods = [
        TimelinePeriod(label, "failed", None)
        if fan.is_down(member)
        else _period(label, seen[label], entity, evidence, snapshot)
        for member in stretch.members
        for label in [member.period.label]
    ]
    periods += (TimelinePeriod(label, "no_documents", 0) for label in coverage.not_indexed)
    periods.sort(key=lambda period: period.period)
    namesakes = tuple(ref_of(other) for other in found[1:] if other.type != "concept")
    return Timeline(seeker.ref, tuple(periods), coverage, namesakes)


def _readings(
    name: str, entity: AlignedEntity | None, snapshot: Snapshot
) -> Iterator[tuple[AlignedEntity | None, Seeker]]:
    """The likeliest first. "Edge" with its capital means the name, even where the graph knows only "edge"."""
    is_word = not entity or (
        entity.type == "concept" and name != entity.name and name in snapshot.presence(entity).names
    )
    if is_word and name.isalpha() and name[0].isupper():
        yield None, seeker_of_words(name, as_spelled=True)
    yield entity, seeker_of(entity, snapshot) if entity else seeker_of_words(name)


async def _look(member: Member, seeker: Seeker, stretch: Stretch) -> _Sighting:
    label, wanted = member.period.label, stretch.filter_for(member)
    sought = seeker.in_period(label)
    reply = await _mentions(member, sought, wanted, 2 * _NEIGHBOURS)
    neighbours: tuple[str, ...] = ()
    if sought.entities:
        around = await member.api.explore(
            ExploreRequest(member.ref, sought.entities, filter=wanted, limit=2 * _NEIGHBOURS)
        )
        ends = (end for relation in around.relations for end in (relation.source, relation.target))
        neighbours = tuple(end for end in ends if end not in sought.entities)
    # The graph keeps only its stronger relations, and has no entity for what a period mentions in passing.
    neighbours += tuple(companion.entity for companion in reply.companions if companion.entity not in sought.entities)
    return _Sighting(reply.passages, reply.counts[0], (label, reply.best[0]) if reply.counts[0] else None, neighbours)


async def _mentions(member: Member, sought: Sought, wanted: Filter, companions: int) -> MentionsReply:
    request = MentionsRequest(member.ref, (sought,), (Together((0,)),), Selection(wanted), companions)
    return await member.api.mentions(request)


def _period(
    label: str, seen: _Sighting, entity: AlignedEntity | None, evidence: Mapping[Source, Evidence], snapshot: Snapshot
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
    return TimelinePeriod(
        label, "mentioned", seen.mentions, tuple(names), tuple(neighbours)[:_NEIGHBOURS], cited(seen.source, evidence)
    )


# Relations are shared out among the periods, so that the cost hardly grows with their number.
_RELATIONS_IN_ALL = 1200


@dataclass(frozen=True, slots=True)
class _Tie:
    ends: frozenset[str]
    weight: float
    source: Source | None


async def neighbourhood(request: NeighbourhoodRequest, snapshot: Snapshot, fan: FanOut) -> Neighbourhood:
    check_limit(request.limit)
    found, stretch = entities_called(request.name, snapshot), stretch_of(request.period, fan.roster)
    if not found:
        raise not_found("No entity is called", request.name, snapshot, len(fan.failures(fan.roster.members)))
    centre = found[0]
    spokes = (await _ties([centre], request.limit, stretch, snapshot, fan))[: request.limit]
    spokes = spokes or (await _companions(centre, request.limit, stretch, snapshot, fan))[: request.limit]
    around = [entity for tie in spokes for id_ in tie.ends - {centre.id} if (entity := snapshot.alignment.get(id_))]
    refs = {entity.id: ref_of(entity) for entity in (centre, *around)}
    # A subject is related to nearly everything, and its relations would crowd out the rest.
    ordinary = [entity for entity in around if not snapshot.presence(entity).subject_in]
    rim = [
        tie
        for tie in await _ties(ordinary, request.limit, stretch, snapshot, fan)
        if tie.ends <= refs.keys() - {centre.id}
    ]
    ties = [*spokes, *rim[: request.limit]]
    evidence = await fetch_evidence(fan, (tie.source for tie in ties))
    edges = (
        Edge(refs[first], refs[second], round(tie.weight, 3), cited(tie.source, evidence))
        for tie in ties
        for first, second in [sorted(tie.ends, key=lambda id_: (id_ != centre.id, id_))]
    )
    return Neighbourhood(refs[centre.id], tuple(edges), coverage_of(fan, stretch.members, [stretch.span]))


async def _companions(
    centre: AlignedEntity, limit: int, stretch: Stretch, snapshot: Snapshot, fan: FanOut
) -> list[_Tie]:
    """For an entity that has no relation in the graph: those that share its sentences, weighted by how many."""
    seeker = seeker_of(centre, snapshot)
    replies = await fan.gather(
        stretch.members, lambda m: _mentions(m, seeker.in_period(m.period.label), stretch.filter_for(m), limit + 1)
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
    entities: Sequence[AlignedEntity], least: int, stretch: Stretch, snapshot: Snapshot, fan: FanOut
) -> list[_Tie]:
    presences = [snapshot.presence(entity) for entity in entities]
    ids = {
        m.period.label: tuple(id_ for p in presences for id_ in p.ids.get(m.period.label, ())) for m in stretch.members
    }
    members = [member for member in stretch.members if ids[member.period.label]]
    limit = max(least, _RELATIONS_IN_ALL // max(1, len(members)))
    replies = await fan.gather(
        members,
        lambda m: m.api.explore(ExploreRequest(m.ref, ids[m.period.label], filter=stretch.filter_for(m), limit=limit)),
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
