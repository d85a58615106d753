"""`eragraph serve`: keeps a store's partition servers and its federator running."""

import asyncio
import os
import secrets
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import count
from pathlib import Path
from urllib.parse import urlsplit

from eragraph.building.uploads import require_place
from eragraph.federator.members.discovery import Listed
from eragraph.partition_server.catalog import Catalog
from eragraph.partition_server.store import is_remote, layout
from eragraph.serving.process import (
    Announce,
    FederatorSettings,
    Listening,
    ServerSettings,
    local_store,
    prepare,
    stop_on_signal,
)
from eragraph.serving.worker import Child, starting
from eragraph.shared.errors import UnavailableError, UsageError
from eragraph.shared.rpc.security import Address, Security

LOOK_SECONDS = 0.2
_MOST_PROCESSES = 16


def run_store(
    store: str, cache: Path | None, processes: int | None, settings: FederatorSettings, announce: Announce
) -> None:
    settings.server.check(settings.http)
    if settings.writable and not settings.server.security.token:
        raise UsageError("With --writable, whoever reaches the page could remove documents. Pass --token-file too.")
    settings = replace(settings, is_copy=is_remote(store), is_temporary=is_remote(store) and not cache)
    prepare(settings.server.log_level)
    with local_store(store, cache) as folder:
        settings = replace(
            settings, state=layout.state_folder(folder), overrides=layout.overrides_file(folder), store=folder
        )
        if settings.why_not_write() or not settings.http:
            layout.read_store_settings(folder)
        else:
            require_place(folder)
        asyncio.run(_Supervisor(folder, processes, settings).run(announce))


class _Supervisor:
    def __init__(self, store: Path, processes: int | None, settings: FederatorSettings) -> None:
        self._store, self._processes, self._settings = store, processes, settings
        self._catalog = Catalog(stores=[store])
        outer = settings.server.security
        # Otherwise other users of this machine could go round the federator's lock.
        inner = Security(secrets.token_hex(32) if outer.token or outer.client_ca else None)
        self._inner = ServerSettings(Address("127.0.0.1", 0), inner, log_level=settings.server.log_level)
        self._entries: object = None
        self._groups: dict[int, tuple[str, ...]] = {}
        self._children: dict[int, Child] = {}
        self._leaving: set[asyncio.Task[None]] = set()
        self._changed = asyncio.Event()

    async def run(self, announce: Announce) -> None:
        stop, ready = stop_on_signal(), False
        federator = self._start("federator", (self._store, self._inner.security, self._settings))
        try:
            while not stop.is_set():
                self._changed.clear()
                self._follow_the_store()
                # At first the federator waits for every server's outcome, so that ready means loaded.
                if ready or all(child.listening or child.problem for child in self._children.values()):
                    federator.order([self._listed(number) for number in self._groups])
                if not ready and federator.problem:
                    raise UnavailableError(federator.problem)
                if not ready and federator.listening:
                    ready = True
                    federator.settings = self._store, self._inner.security, _pinned(self._settings, federator.listening)
                    announce(federator.listening)
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._changed.wait(), LOOK_SECONDS)
        finally:
            await federator.stop()
            await asyncio.gather(*(child.stop() for child in self._children.values()), *self._leaving)

    def _start(self, role: str, settings: object) -> Child:
        return Child(role, settings, self._changed.set)

    def _follow_the_store(self) -> None:
        if (entries := self._catalog.entries()) is self._entries:
            return
        self._entries, self._groups = (
            entries,
            place(self._groups, entries, self._processes or default_processes(len(entries))),
        )
        for number in self._children.keys() - self._groups.keys():
            task = asyncio.create_task(self._children.pop(number).stop())
            self._leaving.add(task)
            task.add_done_callback(self._leaving.discard)
        for number, periods in self._groups.items():
            if number not in self._children:
                self._children[number] = self._start("partition", self._inner)
            self._children[number].names = periods
            self._children[number].order([entries[period].folder for period in periods])

    def _listed(self, number: int) -> Listed:
        child, periods = self._children[number], self._groups[number]
        if child.listening:
            return Listed(child.listening.grpc, periods, is_supervised=True)
        return starting(f"process {number}", periods, child.problem)


def _pinned(settings: FederatorSettings, listening: Listening) -> FederatorSettings:
    """A federator that is started again must be where its clients left it, even if port 0 chose the place."""
    http, metrics = (
        Address.parse(urlsplit(url).netloc) if url else None for url in (listening.http, listening.metrics)
    )
    server = replace(settings.server, listen=Address.parse(listening.grpc), metrics=metrics)
    return replace(settings, server=server, http=http)


def default_processes(periods: int) -> int:
    """Where periods must share anyway, more processes than cores would only cost memory, start-up and calls."""
    return _MOST_PROCESSES if periods <= _MOST_PROCESSES else min(_MOST_PROCESSES, max(2, os.cpu_count() or 1))


def place(before: Mapping[int, tuple[str, ...]], periods: Collection[str], most: int) -> dict[int, tuple[str, ...]]:
    """A period never moves. A new one gets a process of its own while there are fewer than `most`, and otherwise
    joins the one that holds least, so that neighbours in time, which are asked together, work side by side."""
    present = set(periods)
    groups = {n: kept for n, held in before.items() if (kept := [period for period in held if period in present])}
    numbers = count(max(before, default=0) + 1)
    for period in sorted(present.difference(*groups.values())):
        if len(groups) < most:
            groups[next(numbers)] = [period]
        else:
            min(groups.values(), key=len).append(period)
    return {number: tuple(held) for number, held in groups.items()}
