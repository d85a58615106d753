"""What a federator derives from its members and keeps in step with them: how common terms are, and the alignment."""

import asyncio
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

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

# Pairs of a period and a term that were asked one by one: about 10 MB.
_MOST_ASKED = 100_000
# Periods up to this size send all their terms, until those that have hold this many passages: about 50 MB of terms.
_SMALL_PASSAGES, _MOST_PASSAGES = 2_000, 150_000


@dataclass(slots=True)
class _Known:
    """Of one generation."""

    generation: str
    passages: int
    length: int
    asked: dict[str, int] = field(default_factory=dict)
    whole: tuple[NDArray[np.int64], NDArray[np.int32]] | None = None
    """The hashes and frequencies of all its terms."""


@dataclass(frozen=True, slots=True)
class _Vocabulary:
    """All the terms of the small periods in one table, sorted by hash."""

    numbers: dict[str, int]
    hashes: NDArray[np.int64]
    frequencies: NDArray[np.int32]
    periods: NDArray[np.int32]

    @classmethod
    def of(cls, known: dict[str, _Known]) -> "_Vocabulary":
        whole = {period: each.whole for period, each in known.items() if each.whole}
        hashes = np.concatenate([np.empty(0, np.int64), *(own for own, _ in whole.values())])
        frequencies = np.concatenate([np.empty(0, np.int32), *(own for _, own in whole.values())])
        periods = np.arange(len(whole), dtype=np.int32).repeat([len(own) for own, _ in whole.values()])
        order = hashes.argsort()
        return cls({period: n for n, period in enumerate(whole)}, hashes[order], frequencies[order], periods[order])

    def summed(self, periods: Sequence[str], terms: Sequence[str]) -> list[int]:
        inside = np.zeros(len(self.numbers), np.int64)
        inside[[self.numbers[period] for period in periods]] = 1
        keys = np.fromiter(map(stable_hash, terms), np.int64)
        runs = map(slice, self.hashes.searchsorted(keys), self.hashes.searchsorted(keys, "right"))
        return [int(self.frequencies[run] @ inside[self.periods[run]]) for run in runs]


class Frequencies:
    """A small period that is asked a second time sends all its terms. After that, a new word costs it no call."""

    def __init__(self) -> None:
        self._known: dict[str, _Known] = {}
        self._vocabulary: _Vocabulary | None = None

    async def summed(self, members: Sequence[Member], terms: Sequence[str], fan: FanOut) -> TermStatsReply:
        """Over those of `members` that do not fail."""
        wanted, unsure = tuple(terms), []
        replies: list[TermStatsReply] = []
        whole: dict[str, _Known] = {}
        for member in members:
            known = self._of(member)
            if fan.is_down(member):
                continue
            if known and known.whole:
                whole[member.period.label] = known
            elif known and all(term in known.asked for term in wanted):
                replies.append(
                    TermStatsReply(known.passages, known.length, tuple(map(known.asked.__getitem__, wanted)))
                )
            else:
                unsure.append(member)
        if whole:
            self._vocabulary = self._vocabulary or _Vocabulary.of(self._known)
            sizes = sum(each.passages for each in whole.values()), sum(each.length for each in whole.values())
            replies.append(TermStatsReply(*sizes, tuple(self._vocabulary.summed(list(whole), wanted))))
        if unsure:
            replies += await self._ask(unsure, wanted, fan)
        counts = tuple(map(sum, zip([0] * len(wanted), *(reply.frequencies for reply in replies), strict=True)))
        return TermStatsReply(sum(r.passages for r in replies), sum(r.length for r in replies), counts)

    def keep_to(self, roster: Roster) -> None:
        """Forget the generations that have gone."""
        known = {m.period.label: each for m in roster.members if (each := self._of(m))}
        if len(known) < len(self._known):
            self._known, self._vocabulary = known, None

    def _of(self, member: Member) -> _Known | None:
        known = self._known.get(member.period.label)
        return known if known and known.generation == member.info.generation else None

    async def _ask(self, members: Sequence[Member], terms: tuple[str, ...], fan: FanOut) -> list[TermStatsReply]:
        room = _MOST_PASSAGES - sum(each.passages for each in self._known.values() if each.whole)
        requests = {}
        for member in members:
            whole = bool(self._of(member)) and member.info.passages <= min(room, _SMALL_PASSAGES)
            room -= member.info.passages * whole
            requests[member.period.label] = TermStatsRequest(member.ref, terms, whole)
        replies = await fan.gather(members, lambda member: member.api.term_stats(requests[member.period.label]))
        if sum(len(each.asked) for each in self._known.values()) > _MOST_ASKED:
            for each in self._known.values():
                each.asked.clear()
        for member in members:
            if reply := replies.get(member.period.label):
                self._note(member, terms, reply)
        return list(replies.values())

    def _note(self, member: Member, terms: Sequence[str], reply: TermStatsReply) -> None:
        known = self._of(member) or _Known(member.info.generation, reply.passages, reply.length)
        self._known[member.period.label] = known
        if reply.all_hashes:
            known.whole = np.frombuffer(reply.all_hashes, "<i8"), np.frombuffer(reply.all_frequencies, "<i4")
            known.asked, self._vocabulary = {}, None
        else:
            known.asked.update(zip(terms, reply.frequencies, strict=True))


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

    @cached_property
    def stories(self) -> dict[str, Any]:
        """What global search has reduced of these generations with no topic, which no question's words can change."""
        return {}

    @cached_property
    def _presences(self) -> dict[str, "Presence"]:
        return {}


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
