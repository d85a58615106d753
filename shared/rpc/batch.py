"""Many calls to one partition server as one, since a gRPC call costs more than searching a small period does.

Both ends lie beneath `PartitionApi`, so every method gains and none knows of it.
"""

import asyncio
import math
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Iterator, Sequence
from contextlib import aclosing
from dataclasses import dataclass, fields, replace
from functools import cache, partial
from itertools import groupby
from operator import attrgetter
from typing import Any, TypeVar

from eragraph.shared.api.scope import PartitionRef
from eragraph.shared.errors import EragraphError, UnavailableError, UsageError
from eragraph.shared.logs import request_id
from eragraph.shared.rpc.client import Connection
from eragraph.shared.rpc.services import BATCH_RPC, PARTITION, Codec, Method, ServerFaultError, error_from, error_to

Item = TypeVar("Item")

# A call may have to wait while a large partition is read and verified; a list may be a whole period's text.
CALL_SECONDS, _LIST_SECONDS = 30.0, 300.0
# A federator has this many batches or single calls with one server, which works on this many batched calls in all.
_AT_ONCE = 32
MOST_CALLS = 1024
# Well under the 4 MB at which gRPC's clients and proxies stop. Only a single larger item makes a larger message.
MESSAGE_BYTES = 1 << 20
# A server stops this often to send what is ready, and to let other questions in.
_TURN_SECONDS = 0.1


@dataclass(frozen=True, slots=True)
class BatchCall:
    request: bytes
    partitions: tuple[PartitionRef, ...]


@dataclass(frozen=True, slots=True)
class BatchRequest:
    method: str
    calls: tuple[BatchCall, ...]


@dataclass(frozen=True, slots=True)
class BatchOutcome:
    number: int
    replies: tuple[bytes, ...] = ()
    more: bool = False
    error_kind: str = ""
    error: str = ""


@dataclass(frozen=True, slots=True)
class BatchReply:
    outcomes: tuple[BatchOutcome, ...]


BATCH = Method(
    "batch",
    f"/{PARTITION.descriptor.full_name}/{BATCH_RPC.name}",
    Codec(BatchRequest, BATCH_RPC.input_type),
    Codec(BatchReply, BATCH_RPC.output_type),
    gathers=False,
    iterates=True,
)


@dataclass(frozen=True, slots=True)
class _Waiting:
    request: Any
    reply: "asyncio.Future[Any]"


class Batcher:
    """The client's end. Calls of one method that a question makes together, as a fan-out does, travel together.

    `check` raises if the server is known to be down, so that calls that waited for their turn fail at once.
    """

    def __init__(self, connection: Connection, check: Callable[[], None]) -> None:
        self._connection, self._check = connection, check
        self._gathering: dict[tuple[str, str], list[_Waiting]] = {}
        self._sending: set[asyncio.Task[None]] = set()
        self._turns = asyncio.Semaphore(_AT_ONCE)

    async def call(self, method: Method, request: object) -> Any:
        loop, key = asyncio.get_running_loop(), (request_id.get(), method.name)
        if key not in self._gathering:
            self._gathering[key] = []
            # A fan-out makes one call, starts tasks for the others in the next turn, and they call in the third.
            loop.call_soon(loop.call_soon, self._dispatch, key, method)
        self._gathering[key].append(waiting := _Waiting(request, loop.create_future()))
        reply = await waiting.reply
        return await self._call_alone(method, request) if reply is None else reply

    async def _call_alone(self, method: Method, request: object) -> Any:
        async with self._turns:
            self._check()
            return await self._connection.call(method, request, _seconds(method, 1))

    def _dispatch(self, key: tuple[str, str], method: Method) -> None:
        calls = self._gathering.pop(key)
        # A list is sent in a batch even alone, where its items share messages.
        if len(calls) == 1 and not method.gathers:
            _release(calls)
            return
        for request, members in _batches(method, calls):
            task = asyncio.create_task(self._send(method, request, members))
            self._sending.add(task)
            task.add_done_callback(partial(self._sent, members))
            members[-1].reply.add_done_callback(partial(_cancel_if_abandoned, task, members))

    def _sent(self, calls: Sequence[_Waiting], task: "asyncio.Task[None]") -> None:
        self._sending.discard(task)
        _release(calls)

    async def _send(self, method: Method, request: BatchRequest, calls: Sequence[_Waiting]) -> None:
        """Calls that this leaves unanswered are then made alone."""
        parts: dict[int, list[bytes]] = {}
        try:
            async with self._turns:
                self._check()
                async with aclosing(self._connection.stream(BATCH, request, _seconds(method, len(calls)))) as replies:
                    async for reply in replies:
                        for outcome in reply.outcomes:
                            parts.setdefault(outcome.number, []).extend(outcome.replies)
                            if not outcome.more:
                                _settle(calls[outcome.number].reply, method, outcome, parts.pop(outcome.number))
        except (ServerFaultError, UsageError):
            # One period broke the batch. Alone, each call finds its own outcome.
            return
        except UnavailableError as error:
            for call in calls:
                if not call.reply.done():
                    call.reply.set_exception(type(error)(*error.args))


def _seconds(method: Method, calls: int) -> float:
    return (_LIST_SECONDS if method.gathers else CALL_SECONDS) * math.ceil(calls / _AT_ONCE)


def _batches(method: Method, calls: Sequence[_Waiting]) -> Iterator[tuple[BatchRequest, list[_Waiting]]]:
    """Each with its calls in the order of their numbers."""
    for first in range(0, len(calls), MOST_CALLS):
        for runs in _by_size(_runs(method, calls[first : first + MOST_CALLS]), lambda run: len(run[0].request)):
            yield BatchRequest(method.rpc, tuple(own for own, _ in runs)), [call for _, run in runs for call in run]


def _runs(method: Method, calls: Sequence[_Waiting]) -> Iterator[tuple[BatchCall, list[_Waiting]]]:
    """Neighbours that differ only in their period are written once."""
    content = _all_but_the_partition(method.request.kind)
    for _, alike in groupby(calls, lambda call: content(call.request)):
        run = list(alike)
        try:
            yield BatchCall(method.request.write(run[0].request), tuple(c.request.partition for c in run)), run
        except UsageError:
            _release(run)


@cache
def _all_but_the_partition(kind: type) -> Callable[[Any], object]:
    return attrgetter("__class__", *(field.name for field in fields(kind) if field.name != "partition"))


def _settle(future: "asyncio.Future[Any]", method: Method, outcome: BatchOutcome, parts: list[bytes]) -> None:
    if future.done():
        return
    if outcome.error_kind:
        future.set_exception(error_from(outcome.error_kind, outcome.error))
    else:
        replies = list(map(method.reply.read, parts))
        future.set_result(replies if method.gathers else replies[0])


def _release(calls: Sequence[_Waiting]) -> None:
    """Tell those that still wait to call alone."""
    for call in calls:
        if not call.reply.done():
            call.reply.set_result(None)


def _cancel_if_abandoned(task: "asyncio.Task[None]", calls: list[_Waiting], _: object) -> None:
    """Watches one waiting call at a time. Once none waits and some gave up, the server's work is of no use."""
    if waiting := next((call for call in reversed(calls) if not call.reply.done()), None):
        waiting.reply.add_done_callback(partial(_cancel_if_abandoned, task, calls))
    elif any(call.reply.cancelled() for call in calls):
        task.cancel()


class BatchServicer:
    """The server's end. Each call goes to `servicer` as if it had come alone."""

    def __init__(self, servicer: object) -> None:
        self._servicer = servicer
        self._turns = asyncio.Semaphore(_AT_ONCE)

    async def batch(self, batch: BatchRequest) -> AsyncIterator[BatchReply]:
        method = next((method for method in PARTITION.methods.values() if method.rpc == batch.method), None)
        total = sum(len(call.partitions) for call in batch.calls)
        if total > MOST_CALLS:
            raise UsageError(f"A batch may hold {MOST_CALLS} calls, and this has {total}.")
        if method is None or "partition" not in method.request.descriptor.fields_by_name:
            raise UsageError(f'"{batch.method[:80]}" is not a call to one partition that this server knows.')
        requests, function = enumerate(_requests(method, batch.calls)), getattr(self._servicer, method.name)
        ready: list[BatchOutcome] = []

        async def work() -> None:
            # A small period is searched without a pause, so the first worker often takes all that fit in a turn.
            async with self._turns:
                while time.monotonic() < until and (numbered := next(requests, None)):
                    outcomes = await _outcomes(method, function, *numbered)
                    ready.extend(outcomes)

        running: set[asyncio.Task[None]] = set()
        try:
            while total:
                until = time.monotonic() + _TURN_SECONDS
                running = running or {asyncio.create_task(work())}
                await asyncio.sleep(0)
                if not all(task.done() for task in running):
                    running |= {asyncio.create_task(work()) for _ in range(min(total, _AT_ONCE) - len(running))}
                done, running = await asyncio.wait(running, timeout=_TURN_SECONDS)
                for task in done:
                    task.result()
                sending, ready[:] = list(ready), []
                total -= sum(not outcome.more for outcome in sending)
                for outcomes in _by_size(sending, lambda outcome: sum(map(len, outcome.replies))):
                    yield BatchReply(outcomes)
        finally:
            for task in running:
                task.cancel()


def _requests(method: Method, calls: Sequence[BatchCall]) -> list[object]:
    shared = ((method.request.read(call.request), call.partitions) for call in calls)
    return [replace(request, partition=partition) for request, partitions in shared for partition in partitions]


async def _outcomes(
    method: Method, function: Callable[[Any], Awaitable[Any]], number: int, request: object
) -> list[BatchOutcome]:
    try:
        reply = await function(request)
        if not method.gathers:
            return [BatchOutcome(number, (method.reply.write(reply),))]
        *first, last = list(_by_size(map(method.reply.write, reply), len)) or [()]
        return [*(BatchOutcome(number, part, more=True) for part in first), BatchOutcome(number, last)]
    except EragraphError as error:
        return [BatchOutcome(number, (), False, *error_to(error))]


def _by_size(items: Iterable[Item], size_of: Callable[[Item], int]) -> Iterator[tuple[Item, ...]]:
    group: list[Item] = []
    size = 0
    for item in items:
        own = size_of(item)
        if group and size + own > MESSAGE_BYTES:
            yield tuple(group)
            group, size = [], 0
        group.append(item)
        size += own
    if group:
        yield tuple(group)
