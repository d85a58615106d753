"""Entities and relations that are mentioned more, or less, on one side of a comparison than on the other.

The graphs propose candidates, and the text of both sides settles their counts. So nothing is called new or gone
only because one period's extraction passed over it.
"""

import asyncio
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from eragraph.federator.members.evidence import Source
from eragraph.federator.members.fanout import FanOut
from eragraph.federator.members.roster import Member
from eragraph.federator.members.snapshot import Presence, Snapshot
from eragraph.federator.search.seekers import Seeker, seeker_of, singular_acronym
from eragraph.federator.versions.register import ids_by_period, selected_versions
from eragraph.shared.api.federator import AlignedEntity
from eragraph.shared.api.history import MentionsRequest, Selection, TallyReply, TallyRequest, Together
from eragraph.shared.api.scope import Filter
from eragraph.shared.terms import count_words, terms

Filters = Mapping[str, Filter]
"""For each period of a side, which of its documents belong to it."""


@dataclass(frozen=True, slots=True)
class Side:
    members: tuple[Member, ...]
    selections: Mapping[str, Selection]
    tallies: Mapping[str, TallyReply]

    @property
    def passages(self) -> int:
        return sum(tally.passages for tally in self.tallies.values())


@dataclass(frozen=True, slots=True)
class Sides:
    before: Side
    after: Side
    not_covered: tuple[str, ...]


async def comparable_sides(before: Filters, after: Filters, snapshot: Snapshot, fan: FanOut) -> Sides:
    before, after = [await _last_versions_only(side, snapshot, fan) for side in (before, after)]
    sides = [await _side(side, (), fan) for side in (before, after)]
    first, second = (_subjects(side, snapshot) for side in sides)
    # Where one side names no subject at all and the other always does, they are not known to differ.
    unknown = not first & second and {""} in (first, second)
    lone = [] if unknown else [entity for id_ in (first ^ second) - {""} if (entity := snapshot.alignment.get(id_))]
    if lone:
        left_out = [snapshot.presence(entity) for entity in lone]
        sides = [await _side(side, left_out, fan) for side in (before, after)]
    return Sides(sides[0], sides[1], tuple(sorted(entity.name for entity in lone)))


async def _last_versions_only(side: Filters, snapshot: Snapshot, fan: FanOut) -> Filters:
    """Three versions of a text do not mention a name three times as often as one."""
    versions = await snapshot.register.versions(fan)
    periods = {version.period for series in versions.series if series.is_evident for version in series.versions}
    held = {version.id for version in await selected_versions({p: side[p] for p in side if p in periods}, fan)}
    own = ([v for v in series.versions if v.id in held] for series in versions.series if series.is_evident)
    replaced = ids_by_period(version for series in own for version in series[:-1])
    return {period: replace(f, without=(*f.without, *replaced.get(period, ()))) for period, f in side.items()}


async def _side(filters: Filters, left_out: Sequence[Presence], fan: FanOut) -> Side:
    selections = {
        period: Selection(wanted, tuple(id_ for subject in left_out for id_ in subject.ids.get(period, ())))
        for period, wanted in filters.items()
    }
    members = [fan.roster.by_label[period] for period in selections]
    tallies = await fan.gather(members, lambda m: m.api.tally(TallyRequest(m.ref, selections[m.period.label])))
    held = (member for member in members if member.period.label in tallies and tallies[member.period.label].passages)
    return Side(tuple(held), selections, tallies)


def _subjects(side: Side, snapshot: Snapshot) -> set[str]:
    return {snapshot.alignment.group_id(id_) or "" for tally in side.tallies.values() for id_ in tally.subjects}


# The log-likelihood ratio that chance reaches one time in twenty.
_BEYOND_CHANCE = 3.84
_PERSON, _PHRASE, _WORD = 0.5, 0.6, 0.3


def significance(before: int, after: int, passages_before: int, passages_after: int, fewest: int = 2) -> float:
    """Above 0 for a rise, below for a fall, 0 for what chance explains. `fewest` mentions against none always count.

    Dunning's log-likelihood ratio says how sure the change is. It is scaled by how large it is, so that 0 to 20
    outranks 400 to 600.
    """
    if not (passages_before and passages_after and before + after >= fewest):
        return 0.0
    pooled = (before + after) / (passages_before + passages_after)
    sides = (before, passages_before), (after, passages_after)
    ratio = 2 * sum(count * math.log(count / (pooled * passages)) for count, passages in sides if count)
    if before and after and ratio < _BEYOND_CHANCE:
        return 0.0
    rate_before, rate_after = before / passages_before, after / passages_after
    return ratio * (rate_after - rate_before) / (rate_after + rate_before)


def telling(entity: AlignedEntity) -> float:
    """How much an entity says of what documents are about. Speakers come and go, and one word says little."""
    if entity.type == "concept":
        return _PHRASE if " " in entity.name or count_words(entity.name) > 2 else _WORD
    return _PERSON if entity.type == "person" else 1.0


Group = tuple[AlignedEntity, ...]
"""An entity, or the two of a relation."""

# Some candidates fall away when the text is counted, and more are looked at than become candidates.
_FEWEST_CANDIDATES, _LOOKED_AT = 40, 3
# One new name brings new relations with all that it meets; each further one counts for less.
_REPEATED = 0.75
_WITH_A_SUBJECT = 0.2


@dataclass(frozen=True, slots=True)
class Count:
    mentions: int
    source: Source | None
    periods: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Shift:
    entities: Group
    before: Count
    after: Count
    score: float
    """Above 0 for a rise."""


async def find_shifts(sides: Sides, limit: int, fewest: int, snapshot: Snapshot, fan: FanOut) -> list[Shift]:
    """Most significant first."""
    totals = sides.before.passages, sides.after.passages, fewest
    groups = await asyncio.to_thread(_proposed, sides, limit, fewest, snapshot)
    # A name is not new because the other side's graph took it for someone else's.
    seekers = {entity.id: replace(seeker_of(entity, snapshot), namesakes={}) for group in groups for entity in group}
    counts = [await _counted(side, groups, list(seekers.values()), fan) for side in (sides.before, sides.after)]
    shifts = (
        Shift(group, was, now, _weight(group, snapshot) * significance(was.mentions, now.mentions, *totals))
        for group, was, now in zip(groups, *counts, strict=True)
    )
    ranked = _ranked(shifts)
    new = [shift.entities for shift in ranked if len(shift.entities) == 1 and not shift.before.mentions]
    gone = [shift.entities for shift in ranked if len(shift.entities) == 1 and not shift.after.mentions]
    doubtful = await _loosely_present(sides.before, new, seekers, fan)
    doubtful |= await _loosely_present(sides.after, gone, seekers, fan)
    return _ranked(_varied(_ranked(_distinct([shift for shift in ranked if shift.entities not in doubtful]))))


async def _loosely_present(
    side: Side, groups: Sequence[Group], seekers: Mapping[str, Seeker], fan: FanOut
) -> set[Group]:
    """A zero says "new" or "gone", so it must hold however the words are joined, and for subjects left out too."""
    loose = []
    for (entity,) in groups:
        seeker = seekers[entity.id]
        several = tuple(spelling for spelling in (*seeker.names, *seeker.phrases) if " " in spelling)
        loose.append(replace(seeker, names=(*seeker.names, *several), phrases=(*seeker.phrases, *several)))
    everything = {period: Selection(selection.filter) for period, selection in side.selections.items()}
    members = tuple(fan.roster.by_label[period] for period in everything)
    counts = await _counted(Side(members, everything, {}), groups, loose, fan) if groups else []
    return {group for group, count in zip(groups, counts, strict=True) if count.mentions}


def _ranked(shifts: Iterable[Shift]) -> list[Shift]:
    return sorted((shift for shift in shifts if shift.score), key=lambda shift: -abs(shift.score))


def _proposed(sides: Sides, limit: int, fewest: int, snapshot: Snapshot) -> list[Group]:
    totals = sides.before.passages, sides.after.passages, fewest
    before, after = (_tallied(side, snapshot) for side in (sides.before, sides.after))
    scores = {key: significance(before[key], after[key], *totals) for key in before.keys() | after.keys()}
    groups: list[Group] = []
    for size, sign in ((1, 1), (1, -1), (2, 1), (2, -1)):
        ranked = sorted((-sign * score, key) for key, score in scores.items() if len(key) == size and sign * score > 0)
        groups += _candidates(ranked, max(limit, _FEWEST_CANDIDATES), snapshot)
    return groups


def _tallied(side: Side, snapshot: Snapshot) -> Counter[tuple[str, ...]]:
    counts: Counter[tuple[str, ...]] = Counter()
    for tally in side.tallies.values():
        ids = [snapshot.alignment.group_id(id_) or id_ for id_ in tally.entities]
        for id_, mentions in zip(ids, tally.mentions, strict=True):
            counts[id_,] += mentions
        for source, target, meetings in zip(tally.sources, tally.targets, tally.meetings, strict=True):
            first, second = ids[source], ids[target]
            counts[(first, second) if first < second else (second, first)] += meetings
    return counts


def _candidates(ranked: Sequence[tuple[float, tuple[str, ...]]], most: int, snapshot: Snapshot) -> list[Group]:
    weighed = []
    for score, ids in ranked[: _LOOKED_AT * most]:
        group = tuple(filter(None, map(snapshot.alignment.get, ids)))
        if len(group) == len(ids) and (weight := _weight(group, snapshot)):
            weighed.append((score * weight, tuple(sorted(group, key=lambda entity: (-telling(entity), entity.name)))))
    return [group for _, group in islice(sorted(weighed, key=lambda entry: entry[0]), most)]


def _weight(group: Group, snapshot: Snapshot) -> float:
    if len(group) == 2:
        first, second = (set(terms(entity.name)) for entity in group)
        # "Falcon" is in every sentence that has "Falcon Heavy", and people meet in lists of those present.
        if first <= second or second <= first or all(entity.type == "person" for entity in group):
            return 0.0
    # A subject is mentioned by every "we", which is a matter of style.
    weights = (_WITH_A_SUBJECT if snapshot.presence(entity).subject_in else telling(entity) for entity in group)
    return math.prod(weights)


async def _counted(side: Side, groups: Sequence[Group], seekers: Sequence[Seeker], fan: FanOut) -> list[Count]:
    position = {seeker.ref.id: n for n, seeker in enumerate(seekers)}
    counted = tuple(Together(tuple(position[entity.id] for entity in group)) for group in groups)
    replies = await fan.gather(
        side.members,
        lambda m: m.api.mentions(
            MentionsRequest(
                m.ref, tuple(s.in_period(m.period.label) for s in seekers), counted, side.selections[m.period.label]
            )
        ),
    )
    counts = []
    for n in range(len(groups)):
        found = [(reply.counts[n], period, reply.best[n]) for period, reply in replies.items() if reply.counts[n]]
        source = max(found)[1:] if found else None
        counts.append(Count(sum(count for count, _, _ in found), source, tuple(period for _, period, _ in found)))
    return counts


def _distinct(shifts: Sequence[Shift]) -> Iterator[Shift]:
    """ "Universal Life" says nothing more than "Guaranteed Universal Life" if it is in just the same passages."""
    alike: defaultdict[tuple[int, Count, Count], list[Shift]] = defaultdict(list)
    for shift in shifts:
        alike[len(shift.entities), shift.before, shift.after].append(shift)
    for group in alike.values():
        said = [
            frozenset(terms(" ".join(singular_acronym(entity.name) for entity in shift.entities))) for shift in group
        ]
        yield from (s for n, s in enumerate(group) if said.index(said[n]) == n and not any(said[n] < o for o in said))


def _varied(shifts: Iterable[Shift]) -> Iterator[Shift]:
    listed: Counter[tuple[str, bool]] = Counter()
    for shift in shifts:
        keys = [(entity.id, shift.score > 0) for entity in shift.entities if len(shift.entities) == 2]
        repeats = max((listed[key] for key in keys), default=0)
        listed.update(keys)
        yield replace(shift, score=shift.score * _REPEATED**repeats)
