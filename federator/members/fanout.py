"""Calling many partitions at once, and keeping account of the ones that fail."""

import asyncio
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from typing import TypeVar

from eragraph.federator.members.roster import Member, Roster
from eragraph.shared.api.answers import Failure, PartitionWork
from eragraph.shared.api.partition import FetchRequest, GrepReply, Quote, SurveyRequest
from eragraph.shared.api.text import GrepRequest
from eragraph.shared.errors import EragraphError, StaleGenerationError

Reply = TypeVar("Reply")

# Calls that are made together reach their server as one, and it is the server that bounds the work in hand.
_CALLS_AT_ONCE = 4096
# For fewer periods, one more round of calls costs more than it can save.
_WORTH_A_SURVEY = 24


class FanOut:
    """Serves one request, and keeps to the generations of one roster. A period that fails once is not asked again."""

    def __init__(self, roster: Roster, retry_stale: bool = False) -> None:
        self.roster = roster
        self.hits: Counter[str] = Counter()
        self._retry_stale = retry_stale
        self._reasons: dict[str, str] = {}
        self._needed: set[str] = set()
        self._calls: dict[str, list[float]] = {}
        self._quotes: dict[tuple[str, int], Quote] = {}

    async def gather(self, members: Iterable[Member], call: Callable[[Member], Awaitable[Reply]]) -> dict[str, Reply]:
        """The replies that came, by period, in the order of `members`."""
        needed = list(members)
        self._needed.update(member.period.label for member in needed)
        asked = [member for member in needed if not self.is_down(member)]
        waiting = iter(asked)
        replies: dict[str, Reply] = {}

        async def work() -> None:
            for member in waiting:
                label, began = member.period.label, time.perf_counter()
                try:
                    replies[label] = await call(member)
                except EragraphError as error:
                    if self._retry_stale and isinstance(error, StaleGenerationError):
                        raise
                    self._reasons[label] = str(error)
                self._calls.setdefault(label, []).append(time.perf_counter() - began)

        helpers: list[asyncio.Task[None]] = []
        # They begin only if a call has to wait, which one to a small period of this process never does.
        more = (asyncio.create_task(work()) for _ in range(min(len(asked), _CALLS_AT_ONCE) - 1))
        beginning = asyncio.get_running_loop().call_soon(helpers.extend, more)
        try:
            await work()
            for helper in helpers:
                await helper
        finally:
            beginning.cancel()
            for helper in helpers:
                if not helper.cancel() and not helper.cancelled():
                    helper.exception()
        return {member.period.label: replies[member.period.label] for member in asked if member.period.label in replies}

    async def survey(self, members: Sequence[Member], request: SurveyRequest) -> dict[str, Sequence[float]]:
        """By period, the scores of those that could be scored together. It fails none: the rest are to be asked."""
        if len(members) < _WORTH_A_SURVEY:
            return {}
        reply = await members[0].api.survey(request)
        rows = zip(*[iter(reply.scores)] * len(request.queries), strict=True)
        scores = dict(zip(reply.generations, rows, strict=True))
        return {m.period.label: own for m in members if (own := scores.get(m.info.generation)) and not self.is_down(m)}

    async def grep_many(self, members: Sequence[Member], request: GrepRequest) -> dict[str, GrepReply | None]:
        """Likewise, the replies of those that could be done together. None stands for one that lists nothing."""
        if len(members) < _WORTH_A_SURVEY:
            return {}
        reply = await members[0].api.grep_many(request)
        done = dict.fromkeys(reply.without) | dict(zip(reply.generations, reply.replies, strict=True))
        return {
            m.period.label: done[m.info.generation]
            for m in members
            if m.info.generation in done and not self.is_down(m)
        }

    async def fetch(self, wanted: Iterable[tuple[str, int]]) -> dict[tuple[str, int], Quote]:
        """The text of passages given as (period, passage). Those of a period that fails are left out."""
        keys = dict.fromkeys(wanted)
        passages: dict[str, list[int]] = {}
        for period, passage in (key for key in keys if key not in self._quotes):
            passages.setdefault(period, []).append(passage)
        replies = await self.gather(
            (self.roster.by_label[period] for period in passages),
            lambda member: member.api.fetch(FetchRequest(member.ref, tuple(passages[member.period.label]))),
        )
        for period, reply in replies.items():
            self.keep(period, reply.quotes)
        return {key: self._quotes[key] for key in keys if key in self._quotes and key[0] not in self._reasons}

    def keep(self, period: str, quotes: Iterable[Quote]) -> None:
        """Text that came with another reply, and so need not be fetched."""
        self._quotes.update(((period, quote.passage), quote) for quote in quotes)

    @property
    def failed_count(self) -> int:
        """How many periods have failed during this request."""
        return len(self._reasons)

    def is_down(self, member: Member) -> bool:
        return bool(member.info.problem) or member.period.label in self._reasons

    def mark_failed(self, reasons: Mapping[str, str]) -> None:
        self._reasons.update(reasons)

    def failures(self, members: Sequence[Member]) -> tuple[Failure, ...]:
        """Those of `members` that failed, any other that was needed and failed, and those whose period is unknown."""
        if not (self._reasons or self.roster.has_problems):
            return self.roster.unplaced
        needed = self._needed.union(member.period.label for member in members)
        down = (member for member in self.roster.members if member.period.label in needed and self.is_down(member))
        named = (Failure(m.period.label, m.info.problem or self._reasons[m.period.label]) for m in down)
        return (*named, *self.roster.unplaced)

    def work(self) -> tuple[PartitionWork, ...]:
        return tuple(
            PartitionWork(period, len(seconds), round(1000 * sum(seconds), 2), self.hits[period])
            for period, seconds in sorted(self._calls.items())
        )
