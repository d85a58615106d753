"""A partition server's or a federator's process. Each imports only what its own role needs."""

import asyncio
import gc
import hashlib
import logging
import os
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, AsyncExitStack, ExitStack, closing, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from eragraph.partition_server.store import find_store, is_remote, layout, split_period
from eragraph.shared.errors import StoreError, UsageError
from eragraph.shared.logs import log, start_logging
from eragraph.shared.model.settings import Model
from eragraph.shared.rpc.security import Address, Security, check_free

if TYPE_CHECKING:
    from eragraph.federator.members import Membership
    from eragraph.partition_server.catalog import Catalog
    from eragraph.partition_server.service import PartitionHost

# A federator sends a server at most 32 calls at once, so this is room for eight busy federators.
_PARTITION_CALLS = 256
# Questions share one processor, so beyond this each would only make all the others late.
_FEDERATOR_CALLS = 64
_FOLLOW_SECONDS = 1.0
_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_OPEN_FILES = 10_240
_OBJECTS_BETWEEN_COLLECTIONS = 50_000


@dataclass(frozen=True, slots=True)
class ServerSettings:
    listen: Address
    security: Security = Security()
    metrics: Address | None = None
    max_calls: int | None = None
    log_level: str = "info"

    def check(self, http: Address | None = None) -> None:
        """Refuse an exposed or busy port before anything is loaded."""
        for flag, address in (("--listen", self.listen), ("--metrics", self.metrics), ("--http", http)):
            if address:
                self.security.check_listening(address)
                check_free(address, flag)

    def url(self, address: Address, path: str = "") -> str:
        return f"{'https' if self.security.certificate else 'http'}://{address}{path}"


@dataclass(frozen=True, slots=True)
class FederatorSettings:
    server: ServerSettings
    http: Address | None = None
    allowed_hosts: tuple[str, ...] = ()
    state: Path | None = None
    overrides: Path | None = None
    model: Model | None = None
    embedder_url: str | None = None
    store: Path | None = None
    """Under `serve`, the folder that is served."""
    is_copy: bool = False
    """That folder is a copy of a bucket."""
    is_temporary: bool = False
    """That folder goes when the server stops."""
    writable: bool | None = None
    """Whether the page may change the store. None: only if nobody reaches it from another machine."""

    def why_not_write(self) -> str:
        if self.store is None:
            return "A federator alone cannot change a store. Use `eragraph index`, or `eragraph serve --store DIR`."
        if self.is_copy:
            return "A store in a bucket cannot be changed from this page. Use `eragraph index`."
        if self.writable is False:
            return "This server was started with --read-only. Use `eragraph index`."
        if not (self.writable or (self.http and self.http.is_loopback and not self.allowed_hosts)):
            return "Other machines can reach this server, so it changes documents only with a token and --writable."
        return ""

    def why_not_keep(self) -> str:
        lost = "Answers last only until this server stops, and it keeps no briefs."
        if self.state is None:
            return f"{lost} To keep both, start the federator with --state DIR."
        if self.is_temporary:
            return f"{lost} To keep both, start it with --cache DIR."
        if self.store and not any((self.store / name).exists() for name in (layout.SETTINGS, layout.PARTITIONS)):
            return "There is no store to keep answers and briefs in yet. Add documents first."
        if not os.access(self.state if self.state.exists() else self.state.parent, os.W_OK):
            return f"{lost} To keep both, let it write to its state folder."
        return ""


@dataclass(frozen=True, slots=True)
class Listening:
    """A server that is ready. `grpc` is HOST:PORT, and the others are URLs."""

    grpc: str
    http: str | None = None
    metrics: str | None = None


Announce = Callable[[Listening], None]


def prepare(log_level: str) -> None:
    start_logging(log_level)
    # A question over many periods makes thousands of objects, none of which the collector need look at.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    if sys.platform != "win32":
        import resource

        # A federator has a connection to each member, and the usual limit is 256 or 1,024.
        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, hard if 0 < hard < 1 << 21 else _OPEN_FILES), hard))


def stop_on_signal() -> asyncio.Event:
    """Call it once there is work to finish. The first Ctrl-C or SIGTERM sets the event; the next ends the process."""
    stop, loop = asyncio.Event(), asyncio.get_running_loop()

    def stopping() -> None:
        log(logging.INFO, "stopping")
        for number in _SIGNALS:
            signal.signal(number, signal.SIG_DFL)
        stop.set()

    for number in _SIGNALS:
        if sys.platform == "win32":
            signal.signal(number, lambda *_: loop.call_soon_threadsafe(stopping))
        else:
            loop.add_signal_handler(number, stopping)
    return stop


@contextmanager
def _metrics_url(settings: ServerSettings) -> Iterator[str | None]:
    """Serves the metrics, if they were asked for."""
    if settings.metrics is None:
        yield None
        return
    from eragraph.shared.metrics import serving_metrics

    with serving_metrics(settings.metrics, settings.security) as address:
        yield settings.url(address, "/metrics")


def run_partitions(places: Sequence[str], cache: Path | None, settings: ServerSettings, announce: Announce) -> None:
    from eragraph.partition_server.catalog import Catalog

    settings.check()
    prepare(settings.log_level)
    with local_places(places, cache) as (stores, folders):
        asyncio.run(host_partitions(Catalog(stores, folders), settings, announce))


async def host_partitions(catalog: "Catalog", settings: ServerSettings, announce: Announce) -> None:
    """Loads, and then listens. Once stopped, it finishes the calls in hand."""
    _travel_light()
    from eragraph.partition_server.service import PartitionHost, PartitionService
    from eragraph.shared.rpc.server import gated, serving
    from eragraph.shared.rpc.services import PARTITION

    async with AsyncExitStack() as stack:
        metrics = stack.enter_context(_metrics_url(settings))
        host = stack.enter_context(closing(PartitionHost(catalog)))
        servicer = gated(PARTITION, PartitionService(host), settings.max_calls or _PARTITION_CALLS, logging.DEBUG)
        await host.preload()
        stack.callback(asyncio.create_task(_follow(host)).cancel)
        listening = serving(PARTITION, servicer, settings.listen, settings.security, host.can_answer)
        address, stop = await stack.enter_async_context(listening), stop_on_signal()
        log(logging.INFO, "ready", grpc=address, periods=len(host.describe()))
        announce(Listening(str(address), metrics=metrics))
        await stop.wait()


async def _follow(host: "PartitionHost") -> None:
    """Opens new generations before a question needs them, and lets old ones go even if none comes."""
    from eragraph.shared.metrics import PERIODS

    while True:
        infos = host.describe()
        failed = sum(bool(info.problem) for info in infos)
        PERIODS.labels("ready").set(len(infos) - failed)
        PERIODS.labels("failed").set(failed)
        await asyncio.sleep(_FOLLOW_SECONDS)
        await host.preload()


def _travel_light() -> None:
    """Saves a fifth of a small server's memory, if called before Arrow and NumPy are imported."""
    # Arrow's own allocator keeps what it has freed, and a pool of threads for each library serves no search.
    for name, value in (
        ("ARROW_DEFAULT_MEMORY_POOL", "system"),
        ("OPENBLAS_NUM_THREADS", "1"),
        ("OMP_NUM_THREADS", "1"),
    ):
        os.environ.setdefault(name, value)
    # Arrow goes without its optional cloud clients if they cannot be imported, and a server reads only local files.
    absent: Any = None
    for name in ("azurefs", "gcsfs", "hdfs", "s3fs"):
        sys.modules.setdefault(f"pyarrow._{name}", absent)


@contextmanager
def local_places(places: Sequence[str], cache: Path | None) -> Iterator[tuple[list[Path], list[Path]]]:
    """Whole stores, and single periods' folders. What lies in a bucket is copied, and followed until the exit."""
    stores, folders = [], []
    remote: dict[str, list[str | None]] = {}
    for place in places:
        path = Path(place).expanduser()
        if is_remote(place):
            name, period = split_period(place)
            remote.setdefault(name, []).append(period)
        elif (path / layout.SETTINGS).exists() or (path / layout.PARTITIONS).is_dir():
            stores.append(path)
        else:
            folders.append(_period_folder(path))
    with ExitStack() as stack:
        for name, named in remote.items():
            periods = None if None in named else [period for period in named if period]
            copy = stack.enter_context(local_store(name, cache, periods))
            if periods:
                folders += (_copied_period(name, copy, period) for period in periods)
            else:
                stores.append(copy)
        yield stores, folders


def local_store(place: str, cache: Path | None, periods: Sequence[str] | None = None) -> AbstractContextManager[Path]:
    if not is_remote(place):
        return nullcontext(Path(find_store(place).name))
    from eragraph.partition_server.store.mirror import mirrored
    from eragraph.purging import purge_copy

    # A stop during the first download must unwind, or half a copy would be left behind.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    own = hashlib.sha256(ascii((place.rstrip("/"), periods)).encode()).hexdigest()[:12]
    return mirrored(place, cache / own if cache else None, periods, purge_copy)


def _copied_period(name: str, copy: Path, period: str) -> Path:
    if not (folder := layout.period_folder(copy, period)).exists():
        raise StoreError(f"{name} has no period {period}. `eragraph partitions --store {name}` lists those it has.")
    return folder


def _period_folder(path: Path) -> Path:
    if not (path / layout.CURRENT).exists():
        if layout.is_generation(path.name) and (path.parent / layout.CURRENT).exists():
            raise UsageError(f"{path} is one generation. Name its period's folder, {path.parent}.")
        cause = "is neither a built period nor a store" if path.exists() else "does not exist"
        raise StoreError(f"{path} {cause}. Name a folder such as STORE/partitions/2024-Q1.")
    return path.absolute()


def run_federator(members: Path | Sequence[str], settings: FederatorSettings, announce: Announce) -> None:
    from eragraph.federator.members.discovery import FileListing, FixedListing
    from eragraph.federator.members.network import NetworkMembership

    listing = FileListing(members) if isinstance(members, Path) else FixedListing(members)
    settings.server.check(settings.http)
    if settings.state:
        settings.state.mkdir(0o700, parents=True, exist_ok=True)
    prepare(settings.server.log_level)
    membership = NetworkMembership(listing, settings.server.security, settings.state)
    asyncio.run(federate(membership, settings, announce))


async def federate(membership: "Membership", settings: FederatorSettings, announce: Announce) -> None:
    from eragraph.federator.service import Federator
    from eragraph.shared.rpc.server import gated, serving
    from eragraph.shared.rpc.services import FEDERATOR

    server = settings.server
    async with AsyncExitStack() as stack:
        metrics = stack.enter_context(_metrics_url(server))
        federator = Federator(membership, settings.state, settings.overrides, settings.model, settings.embedder_url)
        stack.push_async_callback(federator.close)
        await federator.warm()
        stack.callback(asyncio.create_task(federator.keep_aligning()).cancel)
        api = gated(FEDERATOR, federator, server.max_calls or _FEDERATOR_CALLS, logging.INFO)
        address = await stack.enter_async_context(serving(FEDERATOR, api, server.listen, server.security))
        http = None
        if settings.http:
            from eragraph.federator.saved.answers import SavedAnswers
            from eragraph.http.server import serving_http
            from eragraph.http.uploads import Writing

            saved = SavedAnswers(settings.state, membership, settings.why_not_keep)
            writing = Writing(settings.why_not_write(), not settings.writable, settings.model, settings.embedder_url)
            page = serving_http(
                api, settings.http, saved, server.security, settings.allowed_hosts, settings.store, writing
            )
            http = server.url(await stack.enter_async_context(page))
        stop = stop_on_signal()
        log(logging.INFO, "ready", grpc=address, http=http)
        announce(Listening(str(address), http, metrics))
        await stop.wait()
