"""What a federator derives from its members and keeps in step with them: how common terms are, and the alignment."""

import asyncio
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from eragraph.federator.alignment.aligner import Aligner
from eragraph.federator.alignment.alignment import Alignment
from eragraph.federator.alignment.database import Database
from eragraph.federator.members import Membership
from eragraph.federator.members.fanout import FanOut
from eragraph.federator.members.roster import Member, Roster
from eragraph.federator.versions.register import Register
from eragraph.shared.api.federator import AlignedEntity
from eragraph.shared.api.partition import EntitiesRequest, TermStatsReply, TermStatsRequest
from eragraph.shared.errors import UnavailableError
from eragraph.shared.terms import stable_hash

# Periods up to this size send all their terms, until those that have hold this many passages: about 50 MB of terms.
_SMALL_PASSAGES, _MOST_PASSAGES = 2_000, 150_000


class _Vocabulary:
    """All the terms of some generations in one table, sorted by hash."""

    def __init__(self, whole: Mapping[str, TermStatsReply]) -> None:
        self._numbers = {generation: n for n, generation in enumerate(whole)}
        self._sizes = np.array([(own.passages, own.length) for own in whole.values()], np.int64)
        hashes = np.frombuffer(b"".join(own.all_hashes for own in whole.values()), "<i8")
        frequencies = np.frombuffer(b"".join(own.all_frequencies for own in whole.values()), "<i4")
        owners = np.arange(len(whole), dtype=np.int32).repeat([len(own.all_hashes) // 8 for own in whole.values()])
        order = hashes.argsort()
        self._hashes, self._frequencies, self._owners = hashes[order], frequencies[order], owners[order]

    def summed(self, generations: Sequence[str], terms: Sequence[str]) -> TermStatsReply:
        inside = np.zeros(len(self._numbers), np.int64)
        inside[[self._numbers[generation] for generation in generations]] = 1
        keys = np.fromiter(map(stable_hash, terms), np.int64)
        runs = map(slice, self._hashes.searchsorted(keys), self._hashes.searchsorted(keys, "right"))
        passages, length = (inside @ self._sizes).tolist()
        return TermStatsReply(
            passages, length, tuple(int(self._frequencies[r] @ inside[self._owners[r]]) for r in runs)
        )


class Frequencies:
    """A small period that is asked a second time sends all its terms. After that, a new word costs it no call."""

    def __init__(self) -> None:
        self._asked: set[str] = set()
        self._whole: dict[str, TermStatsReply] = {}
        self._vocabulary: _Vocabulary | None = None

    async def summed(self, members: Sequence[Member], terms: Sequence[str], fan: FanOut) -> TermStatsReply:
        """Over those of `members` that do not fail."""
        up, replies = [member for member in members if not fan.is_down(member)], []
        if known := [member.info.generation for member in up if member.info.generation in self._whole]:
            self._vocabulary = self._vocabulary or _Vocabulary(self._whole)
            replies.append(self._vocabulary.summed(known, terms))
        if len(known) < len(up):
            replies += await self._ask([m for m in up if m.info.generation not in self._whole], tuple(terms), fan)
        counts = tuple(map(sum, zip([0] * len(terms), *(reply.frequencies for reply in replies), strict=True)))
        return TermStatsReply(sum(r.passages for r in replies), sum(r.length for r in replies), counts)

    def keep_to(self, roster: Roster) -> None:
        """Forget the generations that have gone."""
        self._asked &= {member.info.generation for member in roster.members}
        for generation in self._whole.keys() - self._asked:
            del self._whole[generation]
            self._vocabulary = None

    async def _ask(self, members: Sequence[Member], terms: tuple[str, ...], fan: FanOut) -> list[TermStatsReply]:
        room, requests = _MOST_PASSAGES - sum(own.passages for own in self._whole.values()), {}
        for member in members:
            whole = member.info.generation in self._asked and member.info.passages <= min(room, _SMALL_PASSAGES)
            room -= member.info.passages if whole else 0
            requests[member.period.label] = TermStatsRequest(member.ref, terms, whole)
        replies = await fan.gather(members, lambda member: member.api.term_stats(requests[member.period.label]))
        for period, reply in replies.items():
            self._asked.add(generation := requests[period].partition.generation)
            if requests[period].whole:
                self._whole[generation], self._vocabulary = reply, None
        return list(replies.values())


# A period that could not be listed is tried again after this many times as long as the attempt took.
_LISTING_PAUSE = 10


@dataclass(frozen=True)
class Snapshot:
    """The federation as one request sees it."""

    roster: Roster
    alignment: Alignment
    unlisted: Mapping[str, str]
    """Periods whose entities could not be listed, and why. Searching them would miss names, so they fail."""
    frequencies: Frequencies = field(default_factory=Frequencies)
    register: Register = field(default_factory=Register)
    unaligned: Mapping[str, str] = field(default_factory=dict)
    """Those, and the periods that were down before their present generation was listed."""
    glossary: Path | None = None
    """Where the user may keep other names for measures."""
    stories: dict[str, Any] = field(default_factory=dict, init=False, compare=False)
    """What global search has reduced of these generations with no topic, which no question's words can change."""
    _presences: dict[str, "Presence"] = field(default_factory=dict, init=False, compare=False)

    def fan_out(self, retry_stale: bool) -> FanOut:
        fan = FanOut(self.roster, retry_stale)
        fan.mark_failed(self.unlisted)
        return fan

    def require_entities(self) -> None:
        """For work that needs every period's entities. A period that is down counts if they were listed before."""
        for period, reason in self.unaligned.items():
            raise UnavailableError(f"The entities of {period} could not be listed: {reason}")

    def presence(self, entity: AlignedEntity) -> "Presence":
        if entity.id not in self._presences:
            ids: dict[str, dict[str, None]] = {}
            for mention in entity.mentions:
                ids.setdefault(mention.period, {})[mention.id] = None
            self._presences[entity.id] = Presence(
                ids={period: tuple(found) for period, found in ids.items()},
                subject_in=frozenset(mention.period for mention in entity.mentions if mention.is_subject),
                names=tuple(dict.fromkeys(mention.name for mention in entity.mentions)),
            )
        return self._presences[entity.id]


@dataclass(frozen=True, slots=True)
class Presence:
    """Where an aligned entity is to be found."""

    ids: Mapping[str, tuple[str, ...]]
    """Its ids in each period that mentions it."""
    subject_in: frozenset[str]
    names: tuple[str, ...]


class Snapshots:
    """Gives the present snapshot, and makes a new one when the members or the corrections have changed."""

    def __init__(
        self, membership: Membership, aligner: Aligner, register: Register | None = None, glossary: Path | None = None
    ) -> None:
        self._glossary = glossary
        self._register = register or Register()
        self._membership = membership
        self._aligner = aligner
        self._frequencies = Frequencies()
        self._list_again_at = 0.0
        self._snapshot: Snapshot | None = None
        self._updating: asyncio.Task[Snapshot] | None = None

    async def without_names(self) -> Snapshot:
        """Knows no entity, and so never waits for an alignment."""
        return Snapshot(await self._membership.roster(), self._no_names, {}, self._frequencies, self._register)

    @cached_property
    def _no_names(self) -> Alignment:
        return Alignment(Database.empty())

    async def snapshot(self) -> Snapshot:
        roster = await self._membership.roster()
        known = self._snapshot
        is_current = known and known.roster is roster and not self._aligner.overrides_changed()
        if known and is_current and (not known.unlisted or time.monotonic() < self._list_again_at):
            return known
        # One update serves every waiting question, and goes on if the question that started it is cancelled.
        if self._updating and not self._updating.done():
            updated = await asyncio.shield(self._updating)
            if updated.roster is roster:
                return updated
        if not self._updating or self._updating.done():
            self._updating = asyncio.create_task(self._update())
        return await asyncio.shield(self._updating)

    async def _update(self) -> Snapshot:
        roster = await self._membership.roster()
        generations = {member.period.label: member.info.generation for member in roster.members}
        missing = [roster.by_label[label] for label in await asyncio.to_thread(self._aligner.missing, generations)]
        fan, began = FanOut(roster), time.monotonic()
        listed = await fan.gather(missing, lambda member: member.api.list_entities(EntitiesRequest(member.ref)))
        self._list_again_at = time.monotonic() + _LISTING_PAUSE * (time.monotonic() - began) * (not listed)
        failures = fan.failures([member for member in missing if not member.info.problem])
        unlisted = {failure.period: failure.reason for failure in failures if failure.period in roster.by_label}
        known = self._snapshot
        if known and known.roster is roster and not listed and not self._aligner.overrides_changed():
            return known
        alignment = await asyncio.to_thread(self._aligner.update, generations, listed)
        self._frequencies.keep_to(roster)
        unknown = [member for member in roster.members if not member.info.generation]
        unaligned = {failure.period: failure.reason for failure in fan.failures([*missing, *unknown])}
        self._snapshot = Snapshot(
            roster, alignment, unlisted, self._frequencies, self._register, unaligned, self._glossary
        )
        return self._snapshot
