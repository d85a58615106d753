"""Members in other processes: follows a listing, polls each server, keeps the roster, and calls one of the replicas."""

import asyncio
import contextvars
import logging
import math
import random
import time
from collections.abc import Callable, Sequence
from dataclasses import fields, replace
from functools import partial
from pathlib import Path
from typing import Any

from eragraph.federator.members import Membership
from eragraph.federator.members.discovery import Holdings, Listed, Listing, ResolvedListing, Resolver, Seen, resolve
from eragraph.federator.members.roster import Claim, Roster, Settlement, settle
from eragraph.shared import metrics
from eragraph.shared.api.partition import DescribeRequest, PartitionInfo, digest_of
from eragraph.shared.errors import EragraphError, StaleGenerationError, StoreError, UnavailableError, UsageError
from eragraph.shared.logs import log
from eragraph.shared.rpc.batch import CALL_SECONDS, Batcher
from eragraph.shared.rpc.client import Connection
from eragraph.shared.rpc.security import Address, Security
from eragraph.shared.rpc.services import PARTITION, Method

# A frozen server fails its calls after twice this.
PATIENCE_SECONDS = 2.5
DESCRIBE_SECONDS = 15.0
POLL_SECONDS = 1.0
# Far longer than a healthy call takes. Every call only reads, so sending it twice does no harm.
HEDGE_SECONDS = 1.0
# A replica that lags by more generations than this is taken for a rival.
GENERATIONS_REMEMBERED = 8
# The calls that are about all of a server's periods, and how many it must have to be worth one.
_FOR_ALL, _MANY_PERIODS = ("survey", "grep_many"), 4


class Peer:
    """`held` is what the server held when last reached. `changed` is called whenever `held` or `problem` does."""

    def __init__(
        self, member: Listed, connection: Connection, held: Sequence[Claim], changed: Callable[[], None]
    ) -> None:
        self.address, self.dns_name, self.held = member.address, member.dns_name, list(held)
        self.problem = f"The server at {self.address} has not replied yet."
        self._dropped: set[str] = set()
        self.doubted = False
        """It has been slow or has failed since it was last looked at, so other replicas go first."""
        self._connection, self._changed = connection, changed
        self._described: list[PartitionInfo] | None = None
        self._digest = ""
        self._batcher = Batcher(connection, self._require_up)
        self._looking = asyncio.Lock()
        self._looked_at = 0.0
        self._poller = asyncio.create_task(self._poll())

    @property
    def is_down(self) -> bool:
        return bool(self.problem) and self._described is not None

    async def call(self, method: Method, request: object) -> Any:
        return await self._batcher.call(method, request)

    async def call_for_all(self, method: Method, request: object) -> Any:
        """Empty if it fails: its periods are then asked one by one, and each finds its own outcome."""
        try:
            return await self._connection.call(method, request, HEDGE_SECONDS)
        except EragraphError:
            return method.reply.kind()

    async def look(self) -> None:
        """Ask what it holds. Callers that wait together share one look, which begins after they all asked."""
        asked = time.monotonic()
        async with self._looking:
            if self._looked_at > asked:
                return
            began = time.monotonic()
            request = DescribeRequest("" if self.problem else self._digest)
            try:
                self._saw(await self._connection.call(PARTITION.methods["describe"], request, DESCRIBE_SECONDS))
                self._looked_at = began
            except EragraphError as error:
                self._missed(str(error))
                self._looked_at = time.monotonic()

    def take_dropped(self) -> set[str]:
        """The periods that it was seen to let go of. After a break, its address may belong to another server."""
        dropped, self._dropped = self._dropped, set()
        return dropped

    def stop_polling(self) -> None:
        self._poller.cancel()

    async def close(self) -> None:
        self.stop_polling()
        await self._connection.close()

    def _require_up(self) -> None:
        if self.problem:
            raise UnavailableError(self.problem)

    def _saw(self, described: list[PartitionInfo]) -> None:
        self.doubted = False
        if not self.problem and (described == self._described or any(info.unchanged for info in described)):
            return
        before = {claim.info.period: claim for claim in self.held}
        self.held = [self._claim(info, before.pop(info.period, None)) for info in described]
        if self.problem:
            log(logging.INFO, "member up", member=self.address, periods=len(described))
        else:
            self._dropped.update(before)
        self._described, self._digest, self.problem = described, digest_of(described), ""
        self._changed()

    def _missed(self, problem: str) -> None:
        self._described = []
        if problem != self.problem:
            log(logging.WARNING, "member down", member=self.address, reason=problem)
            self.problem = problem
            self._changed()

    def _claim(self, info: PartitionInfo, before: Claim | None) -> Claim:
        if before is None:
            return Claim(self.address, info)
        if not info.generation:
            return replace(before, info=replace(before.info, problem=info.problem))
        past = (g for g in (*before.replaced, before.info.generation) if g and g != info.generation)
        return Claim(self.address, info, tuple(past)[-GENERATIONS_REMEMBERED:])

    async def _poll(self) -> None:
        while True:
            await asyncio.sleep(POLL_SECONDS)
            await self.look()


async def call_any(peers: Sequence[Peer], method: Method, request: object) -> Any:
    """Ask one of the servers that hold the same generation, and another if that one fails or is slow."""
    if len(peers) == 1:
        return await peers[0].call(method, request)
    first = random.randrange(len(peers))
    return await _first_reply(sorted([*peers[first:], *peers[:first]], key=lambda p: p.doubted), method, request)


async def _first_reply(waiting: list[Peer], method: Method, request: object) -> Any:
    running: dict[asyncio.Task[Any], Peer] = {}
    errors: list[EragraphError] = []
    try:
        while waiting or running:
            if waiting:
                if running or errors:
                    metrics.FAILOVERS.inc()
                peer = waiting.pop(0)
                running[asyncio.create_task(peer.call(method, request))] = peer
            patience = HEDGE_SECONDS if waiting else None
            done, _ = await asyncio.wait(running, timeout=patience, return_when=asyncio.FIRST_COMPLETED)
            if not done:
                peer.doubted = True
            for task in done:
                source = running.pop(task)
                try:
                    return task.result()
                except (UnavailableError, StoreError) as error:
                    source.doubted = True
                    errors.append(error)
    finally:
        for task in running:
            if not task.cancel():
                # It failed just as another replied. Taking its error keeps asyncio from reporting it.
                task.exception()
    # A stale generation has a cure, which is to start the query again.
    raise next((error for error in errors if isinstance(error, StaleGenerationError)), errors[0])


class NetworkMembership(Membership):
    def __init__(
        self, listing: Listing, security: Security = Security(), state: Path | None = None, resolver: Resolver = resolve
    ) -> None:
        self._listing, self._security = ResolvedListing(listing, resolver), security
        self._holdings = Holdings(state / "members.json" if state else None)
        self._listed: tuple[Listed, ...] | None = None
        self._peers: dict[str, Peer] = {}
        self._leaving: dict[Peer, float] = {}
        self._api = PARTITION.implement(lambda m: partial(self._call_all if m.name in _FOR_ALL else self._call, m))
        self._settlement = Settlement()
        self._settle_at = 0.0
        self._unserved_names: set[str] = set()
        self._adopting = asyncio.Lock()
        self._watcher: asyncio.Task[None] | None = None

    async def roster(self) -> Roster:
        await self._follow_listing()
        if self._unserved_names:
            await self._listing.renew(self._unserved_names)
            await self._follow_listing()
        return self._settlement.roster

    async def refresh(self) -> Roster:
        await self._look()
        return await self.roster()

    async def close(self) -> None:
        async with self._adopting:
            if self._watcher:
                self._watcher.cancel()
            await asyncio.gather(*(peer.close() for peer in (*self._peers.values(), *self._leaving)))

    async def _follow_listing(self) -> None:
        if await self._listing.read() is not self._listed or self._adopting.locked():
            # In a task of its own, so that it neither ends with one question nor logs under that question's id.
            await asyncio.shield(asyncio.create_task(self._adopt(), context=contextvars.Context()))
        if time.monotonic() >= self._settle_at:
            self._settle()

    async def _call(self, method: Method, request: Any) -> Any:
        """If a period's servers are gone, as in a rolling update, DNS may already know of their successors."""
        period = request.partition.period
        tried = self._holders(period)
        try:
            return await call_any(tried, method, request)
        except UnavailableError:
            names = {peer.dns_name for peer in tried if peer.dns_name}
            if not names:
                raise
            await self._listing.renew(names)
            await self._follow_listing()
            if not (successors := [peer for peer in self._holders(period) if peer not in tried]):
                raise
        return await call_any(successors, method, request)

    async def _call_all(self, method: Method, request: object) -> Any:
        """The replies' lists, joined. They name generations, each of which is the same on any server."""
        peers = (p for p in self._peers.values() if len(p.held) >= _MANY_PERIODS and not (p.problem or p.doubted))
        replies = await asyncio.gather(*(peer.call_for_all(method, request) for peer in peers))
        names = (field.name for field in fields(method.reply.kind))
        return method.reply.kind(*(sum((getattr(reply, name) for reply in replies), ()) for name in names))

    async def _look(self) -> None:
        """Servers that are down are left to their polls: a frozen one would hold up every question."""
        await asyncio.gather(*(peer.look() for peer in self._peers.values() if not peer.is_down))

    async def _adopt(self) -> None:
        async with self._adopting:
            listed = await self._listing.read()
            if listed is self._listed:
                return
            wanted = {member.address: member for member in listed if not member.problem}
            for address in self._peers.keys() - wanted.keys():
                peer = self._peers.pop(address)
                peer.stop_polling()
                # Calls that have begun may still need it.
                self._leaving[peer] = time.monotonic() + CALL_SECONDS
            for address in wanted.keys() - self._peers.keys():
                if not self._refusal(wanted[address]):
                    self._peers[address] = self._connect(wanted[address])
            self._listed = listed
            self._watcher = self._watcher or asyncio.create_task(self._watch())
            await self._look()
            self._unsettle()

    def _refusal(self, member: Listed) -> str:
        try:
            self._security.check_connecting(Address.parse(member.address))
        except UsageError as error:
            return str(error)
        return ""

    def _connect(self, member: Listed) -> Peer:
        address = Address.parse(member.address)
        connection = Connection(
            address, "partition", self._security, PATIENCE_SECONDS, member.dns_name, member.is_supervised
        )
        return Peer(member, connection, self._holdings.last_held(member), self._unsettle)

    def _unsettle(self) -> None:
        self._settle_at = 0.0

    def _settle(self) -> None:
        seen = [self._seen(member) for member in self._listed or ()]
        served = {each.member.dns_name for each in seen if not each.problem}
        self._unserved_names = {each.member.dns_name for each in seen} - served - {""}
        claims = self._holdings.claims(seen)
        before, self._settlement = self._settlement, settle(claims, self._api, self._settlement, time.monotonic())
        self._settle_at = min(self._settlement.disputes.values(), default=math.inf)
        if self._settlement.roster is not before.roster:
            _report(self._settlement.roster, before.roster)
        if self._settlement.disputes.keys() - before.disputes.keys():
            log(logging.WARNING, "rival generations", periods=list(self._settlement.disputes))

    def _seen(self, member: Listed) -> Seen:
        peer = None if member.problem else self._peers.get(member.address)
        if peer is None:
            return Seen(member, self._holdings.last_held(member), member.problem or self._refusal(member))
        return Seen(member, peer.held, peer.problem, peer.take_dropped())

    def _holders(self, period: str) -> list[Peer]:
        """As they are now, and not as they were when the query began."""
        if not self._adopting.locked() and time.monotonic() >= self._settle_at:
            self._settle()
        if period not in self._settlement.servers:
            raise StaleGenerationError(f"{period} has left the federation. Ask again.")
        if peers := [self._peers[address] for address in self._settlement.servers[period] if address in self._peers]:
            return peers
        if problem := self._settlement.roster.by_label[period].info.problem:
            raise UnavailableError(problem)
        raise StaleGenerationError(f"{period} is moving to another server. Ask again.")

    async def _watch(self) -> None:
        """Keeps the metrics and the known members up to date while no question comes."""
        while True:
            await asyncio.sleep(POLL_SECONDS)
            await self.roster()
            for peer in [peer for peer, until in self._leaving.items() if time.monotonic() >= until]:
                await peer.close()
                del self._leaving[peer]


def _report(roster: Roster, before: Roster) -> None:
    failed = sum(bool(member.info.problem) for member in roster.members)
    metrics.PERIODS.labels("ready").set(len(roster.members) - failed)
    metrics.PERIODS.labels("failed").set(failed + len(roster.unplaced))
    for label, member in roster.by_label.items():
        info, known = member.info, before.by_label.get(label)
        if known and known.info == info:
            continue
        if info.problem:
            log(logging.WARNING, "period failed", period=label, reason=info.problem)
        else:
            log(logging.INFO, "period ready", period=label, generation=info.generation)
    for label in before.by_label.keys() - roster.by_label.keys():
        log(logging.INFO, "period gone", period=label)
