"""Batches between a real gRPC server and client, around a servicer whose periods are named for how they behave."""

import asyncio
from collections import Counter
from contextlib import asynccontextmanager

import pytest

from eragraph.shared.api.partition import DocumentInfo, DocumentsRequest, TermStatsReply, TermStatsRequest
from eragraph.shared.api.scope import PartitionRef
from eragraph.shared.errors import StaleGenerationError, StoreError, UnavailableError, UsageError
from eragraph.shared.periods import DateRange
from eragraph.shared.rpc.batch import BATCH, MOST_CALLS, BatchCall, Batcher, BatchRequest
from eragraph.shared.rpc.client import Connection
from eragraph.shared.rpc.security import Address, Security
from eragraph.shared.rpc.server import gated, serving
from eragraph.shared.rpc.services import PARTITION

STATS, DOCUMENTS = PARTITION.methods["term_stats"], PARTITION.methods["list_documents"]
FAULTS = {"damaged": StoreError, "stale": StaleGenerationError, "bug": ZeroDivisionError}


class Servicer:
    def __init__(self):
        self.entered, self.ended = asyncio.Event(), asyncio.Event()

    async def term_stats(self, request):
        period = request.partition.period
        if period in FAULTS:
            raise FAULTS[period](period)
        if period == "endless":
            self.entered.set()
            try:
                await asyncio.Event().wait()
            finally:
                self.ended.set()
        await asyncio.sleep(0)
        return TermStatsReply(int(period), 0, tuple(map(len, request.terms)))

    async def list_documents(self, request):
        count = int(request.partition.period)
        return [DocumentInfo(str(n), "", "", "", DateRange(), text="x" * 100_000) for n in range(count)]


class Watched(Connection):
    """Counts the calls that cross the wire, and notes the largest message."""

    def __init__(self, address):
        super().__init__(address, "partition", Security(), 60)
        self.calls, self.largest = Counter(), 0

    async def call(self, method, request, deadline):
        self.calls[method.name] += 1
        return await super().call(method, request, deadline)

    async def stream(self, method, request, deadline):
        self.calls[method.name] += method is BATCH
        self.largest = max(self.largest, len(method.request.write(request)))
        async for reply in super().stream(method, request, deadline):
            self.largest = max(self.largest, len(method.reply.write(reply)))
            yield reply


@asynccontextmanager
async def connected(servicer=None):
    guarded = gated(PARTITION, servicer or Servicer(), 64, 0)
    async with serving(PARTITION, guarded, Address("127.0.0.1", 0), Security()) as address:
        wire = Watched(address)
        try:
            yield Batcher(wire, lambda: None), wire
        finally:
            await wire.close()


def stats(period, *terms):
    return TermStatsRequest(PartitionRef(str(period), "g"), terms)


def outcomes(method, *rounds):
    async def scenario():
        async with connected() as (batcher, wire):
            for requests in rounds:
                got = await asyncio.gather(*(batcher.call(method, r) for r in requests), return_exceptions=True)
            return got, wire

    return asyncio.run(scenario())


def test_calls_made_together_travel_together_and_overload_nothing():
    count = MOST_CALLS + 100
    got, wire = outcomes(STATS, [stats(n, "a" * (n // 100)) for n in range(count)])
    assert got == [TermStatsReply(n, 0, (n // 100,)) for n in range(count)]
    assert wire.calls == {"batch": 2}


@pytest.mark.parametrize(
    ("request_", "error"),
    [
        (stats("damaged"), StoreError),
        (stats("stale"), StaleGenerationError),
        (stats("bug"), UnavailableError),
        (stats(7, "\ud800"), UsageError),
    ],
)
def test_one_periods_failure_is_its_own(request_, error):
    (first, failed, last), _ = outcomes(STATS, [stats(1), request_, stats(2)])
    assert (first.passages, last.passages) == (1, 2)
    assert isinstance(failed, error)


def test_large_requests_and_long_lists_stay_under_the_message_limit():
    got, wire = outcomes(DOCUMENTS, [DocumentsRequest(PartitionRef(n, "g")) for n in ("60", "0", "3")])
    assert [[int(document.id) for document in listed] for listed in got] == [list(range(60)), [], [0, 1, 2]]
    assert 1 << 19 < wire.largest < 4 << 20
    got, wire = outcomes(STATS, [stats(n, "x" * (200_000 + n)) for n in range(30)])
    assert [reply.frequencies for reply in got] == [(200_000 + n,) for n in range(30)]
    assert 1 << 19 < wire.largest < 4 << 20


def test_a_slow_period_holds_up_no_other_and_its_work_ends_when_given_up():
    async def scenario():
        async with connected(servicer := Servicer()) as (batcher, _):
            slow, quick = (asyncio.create_task(batcher.call(STATS, stats(period))) for period in ("endless", 1))
            assert (await quick).passages == 1
            slow.cancel()
            await asyncio.wait_for(servicer.ended.wait(), 60)

    asyncio.run(scenario())


@pytest.mark.parametrize(
    ("batch", "said"),
    [
        (BatchRequest("Describe", ()), "not a call to one partition"),
        (BatchRequest("Batch", ()), "not a call to one partition"),
        (BatchRequest("TermStats", (BatchCall(b"\xff", (PartitionRef("1", "g"),)),)), "not a valid"),
        (BatchRequest("TermStats", (BatchCall(b"", (PartitionRef("1", "g"),) * (MOST_CALLS + 1)),)), "may hold"),
    ],
)
def test_a_bad_batch_is_refused(batch, said):
    async def scenario():
        async with connected() as (_, wire):
            with pytest.raises(UsageError, match=said):
                await anext(wire.stream(BATCH, batch, 60))

    asyncio.run(scenario())
