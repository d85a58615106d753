"""The partition service, and the host that keeps one process's partitions open. Embedded use and gRPC both call it."""

import asyncio
import logging
import os
import time
from collections import OrderedDict
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Protocol, TypeVar

from eragraph.partition_server.catalog import Catalog, Entry
from eragraph.partition_server.format.partition import Partition
from eragraph.partition_server.search import candidates, grep, lookup, mapping, mentions, reading
from eragraph.partition_server.search.survey import Survey
from eragraph.partition_server.store.layout import Stamp, stamp
from eragraph.shared.api import history, text
from eragraph.shared.api import partition as api
from eragraph.shared.api.figures import FactsReply, FactsRequest
from eragraph.shared.api.partition import PartitionInfo
from eragraph.shared.api.scope import PartitionRef
from eragraph.shared.errors import StaleGenerationError, StoreError
from eragraph.shared.logs import log

T = TypeVar("T")
Key = tuple[str, str]

# About 5 GB with 384-dimensional vectors.
OPEN_PASSAGES = 2_000_000
# An open partition costs about as much memory as this many passages, however few it has.
LEAST_PASSAGES = 500
# Up to here a search takes a few milliseconds, and handing it to a thread would be much of its cost.
INLINE_PASSAGES = 20_000
# How long a replaced generation still answers the queries that began with it.
GRACE_SECONDS = 30.0
# A damaged generation is tried again when its files change, or after this long, in case the fault was the disk's.
RETRY_SECONDS = 60.0
THREADS = min(8, os.cpu_count() or 1)


@dataclass(frozen=True, slots=True)
class _Damage:
    problem: str
    folder: Path
    files: list[Stamp]
    retry_at: float


class PartitionHost:
    """Opens partitions when they are first asked, and closes the least used to stay within `open_passages`."""

    def __init__(self, catalog: Catalog, open_passages: int = OPEN_PASSAGES, grace: float = GRACE_SECONDS) -> None:
        self.catalog = catalog
        self._room, self._grace = open_passages, grace
        self._entries: dict[str, Entry] = {}
        self._infos: list[PartitionInfo] | None = None
        self._open: OrderedDict[Key, Partition] = OrderedDict()
        self._survey: Survey | None = None
        self._opening: dict[Key, asyncio.Task[Partition]] = {}
        self._retired: dict[Key, tuple[Entry, float]] = {}
        self._damaged: dict[Key, _Damage] = {}
        self._threads = ThreadPoolExecutor(THREADS, "partition")
        # A question over thousands of periods must not hold them all open at once.
        self._turns = asyncio.Semaphore(4 * THREADS)

    @classmethod
    def for_store(cls, store: Path) -> "PartitionHost":
        return cls(Catalog(stores=[store]))

    def describe(self) -> list[PartitionInfo]:
        """Oldest first. Opens nothing, and returns the same list for as long as nothing changes."""
        self._catch_up()
        if self._infos is None:
            self._infos = [self._with_damage(entry.info) for entry in self._entries.values()]
        return self._infos

    def can_answer(self) -> bool:
        """One damaged period must not take the others out of service."""
        infos = self.describe()
        return not infos or not all(info.problem for info in infos)

    async def run(self, ref: PartitionRef, work: Callable[[Partition], T]) -> T:
        key = ref.period, ref.generation
        if (partition := self._open.get(key)) is not None:
            self._open.move_to_end(key)
            if partition.manifest.passages <= INLINE_PASSAGES:
                return work(partition)
        async with self._turns:
            partition = self._open.get(key) or await self._load(key)
            if partition.manifest.passages <= INLINE_PASSAGES:
                return work(partition)
            return await asyncio.get_running_loop().run_in_executor(self._threads, work, partition)

    async def run_on_all(self, work: Callable[[Survey], T]) -> T:
        """On the partitions that are open."""
        self._survey = self._survey or Survey({generation: own for (_, generation), own in self._open.items()})
        return await asyncio.get_running_loop().run_in_executor(self._threads, work, self._survey)

    async def preload(self) -> None:
        """Open the newest periods, as many as there is room for, so that no question waits for them."""
        for info in reversed(self.describe()):
            key = info.period, info.generation
            if info.problem or key in self._open:
                continue
            if self._open and _cost(info.passages) > self._room:
                return
            # `describe` reports a period that cannot be opened.
            with suppress(StoreError, StaleGenerationError):
                await self._load(key)

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        for key in list(self._open):
            self._drop(key)

    def _catch_up(self) -> None:
        entries, now = self.catalog.entries(), time.monotonic()
        if entries is not self._entries:
            before, self._entries, self._infos = self._entries, entries, None
            for period, entry in before.items():
                if not self._is_current(key := (period, entry.info.generation)):
                    self._retired[key] = entry, now + self._grace
        for key, (_, until) in list(self._retired.items()):
            if self._is_current(key):
                del self._retired[key]
            elif now >= until:
                del self._retired[key]
                self._drop(key)
        for key, damage in list(self._damaged.items()):
            if now >= damage.retry_at or not self._is_current(key) or _files(damage.folder) != damage.files:
                del self._damaged[key]
                self._infos = None

    def _is_current(self, key: Key) -> bool:
        entry = self._entries.get(key[0])
        return entry is not None and entry.info.generation == key[1]

    def _with_damage(self, info: PartitionInfo) -> PartitionInfo:
        damage = self._damaged.get((info.period, info.generation))
        return replace(info, problem=damage.problem) if damage else info

    async def _load(self, key: Key) -> Partition:
        if key not in self._opening:
            task = self._opening[key] = asyncio.create_task(self._read(key, self._folder(key)))
            task.add_done_callback(lambda _: self._opening.pop(key).cancelled() or task.exception())
        # Several calls may wait for one partition, and the first to be cancelled must not take it from the others.
        return await asyncio.shield(self._opening[key])

    def _folder(self, key: Key) -> Path:
        """A request's words only look an entry up: the path is made from what the catalog found."""
        self._catch_up()
        if key in self._damaged:
            raise StoreError(self._damaged[key].problem)
        if not self._is_current(key) and key not in self._retired:
            raise _stale(key)
        entry = self._entries[key[0]] if self._is_current(key) else self._retired[key][0]
        if entry.info.problem:
            raise StoreError(entry.info.problem)
        return entry.folder / entry.info.generation

    async def _read(self, key: Key, folder: Path) -> Partition:
        files = _files(folder)
        try:
            partition = await asyncio.get_running_loop().run_in_executor(self._threads, Partition, folder)
        except (StoreError, OSError) as error:
            self.catalog.scan()
            self._catch_up()
            if not self._is_current(key):
                raise _stale(key) from error
            self._damaged[key] = _Damage(str(error), folder, files, time.monotonic() + RETRY_SECONDS)
            self._infos = None
            log(logging.ERROR, "partition damaged", period=key[0], reason=str(error))
            raise StoreError(str(error)) from error
        if self._is_current(key) or key in self._retired:
            self._open[key], self._survey = partition, None
            self._room -= _cost(partition.manifest.passages)
            while self._room < 0 and len(self._open) > 1:
                self._drop(next(iter(self._open)))
        log(logging.DEBUG, "partition opened", period=key[0], generation=key[1])
        return partition

    def _drop(self, key: Key) -> None:
        """Calls that are using the partition keep it alive until they end."""
        if (partition := self._open.pop(key, None)) is not None:
            self._room += _cost(partition.manifest.passages)
            self._survey = None


def _cost(passages: int) -> int:
    return max(passages, LEAST_PASSAGES)


def _files(folder: Path) -> list[Stamp]:
    return [stamp(path) for path in (folder, *sorted(folder.glob("*")))]


def _stale(key: Key) -> StaleGenerationError:
    return StaleGenerationError(f"This server does not hold generation {key[1][:64]} of {key[0][:20]}. Ask again.")


class _Addressed(Protocol):
    @property
    def partition(self) -> PartitionRef: ...


Request = TypeVar("Request", bound=_Addressed)
Reply = TypeVar("Reply")


def _on_its_partition(
    work: Callable[[Partition, Request], Reply],
) -> Callable[["PartitionService", Request], Coroutine[Any, Any, Reply]]:
    return lambda service, request: service.run(work, request)


class PartitionService:
    list_entities = _on_its_partition(lookup.list_entities)
    list_documents = _on_its_partition(lookup.list_documents)
    term_stats = _on_its_partition(candidates.term_stats)
    search = _on_its_partition(candidates.search)
    fetch = _on_its_partition(lookup.fetch)
    grep = _on_its_partition(grep.grep)
    read = _on_its_partition(reading.read)
    explore = _on_its_partition(lookup.explore)
    map = _on_its_partition(mapping.map_communities)
    communities = _on_its_partition(mapping.list_communities)
    tally = _on_its_partition(mentions.tally)
    mentions = _on_its_partition(mentions.count_mentions)
    editions = _on_its_partition(lookup.list_editions)

    def __init__(self, host: PartitionHost) -> None:
        self._host = host

    async def describe(self, request: api.DescribeRequest) -> list[api.PartitionInfo]:
        infos = self._host.describe()
        return [api.UNCHANGED] if request.known and request.known == api.digest_of(infos) else infos

    async def survey(self, request: api.SurveyRequest) -> api.SurveyReply:
        return await self._host.run_on_all(lambda survey: survey.nearest(request.queries))

    async def list_removals(self, request: api.RemovalsRequest) -> list[api.Removal]:
        return self._host.catalog.removals(request.partition.period)

    async def grep_many(self, request: text.GrepRequest) -> api.GrepManyReply:
        return await self._host.run_on_all(lambda survey: survey.grep(request))

    async def statements(self, request: history.StatementsRequest) -> history.StatementsReply:
        # Compiling the patterns of figures would add a tenth to the start of every command.
        from eragraph.partition_server.figures import statements

        return await self.run(statements.statements, request)

    async def facts(self, request: FactsRequest) -> FactsReply:
        from eragraph.partition_server.figures import measures

        return await self.run(measures.find_facts, request)

    def run(self, work: Callable[[Partition, Request], Reply], request: Request) -> Coroutine[Any, Any, Reply]:
        return self._host.run(request.partition, lambda partition: work(partition, request))
