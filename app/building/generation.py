"""From periods' documents to the files of their next generations, in this process or on Ray."""

import gc
import logging
import os
import secrets
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from importlib.metadata import version
from importlib.util import find_spec
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from eragraph.partition_server.format.manifest import (
    FILES,
    MANIFEST,
    Manifest,
    read_manifest,
    verify_generation,
    write_durably,
)
from eragraph.partition_server.store import Store
from eragraph.partition_server.store.plan import Order, PeriodChange
from eragraph.shared.embedding import BUILT_IN, Embedder, Vectors, load_embedder
from eragraph.shared.errors import EragraphError, StoreError, UnavailableError

if TYPE_CHECKING:
    from eragraph.partition_server.format.partition import Partition
    from eragraph.partition_server.indexing.llm.steps import ModelSteps

_LOCAL = "local"
Files = dict[str, bytes]

# More tasks than processors, so that none idles and an autoscaler sees demand; but not a whole store in memory.
_TASKS_PER_PROCESSOR = 2
OBJECTS_BETWEEN_COLLECTIONS = 2_000_000
_NAMES = (*sorted(FILES), MANIFEST)


@dataclass(frozen=True, slots=True)
class Made:
    manifest: Manifest
    embedded: int
    reused: int
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class _Deferred:
    """An embedder that is loaded only for new text, of which a removal or a rebuild has none."""

    name: str
    dimensions: int

    def embed_passages(self, texts: Sequence[str], progress: Callable[[int], None] | None = None) -> Vectors:
        return load_embedder(self.name).embed_passages(texts, progress)

    def embed_queries(self, texts: Sequence[str]) -> Vectors:
        return load_embedder(self.name).embed_queries(texts)


@contextmanager
def _seldom_collecting() -> Iterator[None]:
    """A build makes millions of objects and few cycles, so it is slowed by a collector that looks often."""
    thresholds = gc.get_threshold()
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS, *thresholds[1:])
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)


@_seldom_collecting()
def make_generation(
    folder: Path,
    order: Order,
    previous: Path | None,
    embedder_url: str | None,
    steps: "ModelSteps | None" = None,
    progress: Callable[[str, int, int], None] | None = None,
) -> Made:
    from eragraph.partition_server.format.writer import write_generation
    from eragraph.partition_server.indexing.pipeline import build_contents

    name = order.settings.embedder
    lender = _lender(previous, name) if previous else None
    # Any other embedder may have become another model under the same name, which only loading it can show.
    is_fixed = name in BUILT_IN
    embedder: Embedder = (
        _Deferred(name, lender.manifest.dimensions) if lender and is_fixed else load_embedder(name, embedder_url)
    )
    built = build_contents(order.documents, order.settings, embedder, steps=steps, previous=lender, progress=progress)
    manifest = write_generation(folder, order.period, order.settings, built.contents, lender)
    return Made(manifest, built.embedded, built.reused)


def previous_generation(store: Store, change: PeriodChange) -> AbstractContextManager[Path | None]:
    generation = None if change.summary.action == "added" else store.generation(change.period)
    return store.fetch(change.period, generation) if generation else nullcontext()


def _lender(generation: Path, embedder: str) -> "Partition | None":
    """The generation whose work may be reused: not one of another embedder, nor a damaged one."""
    from eragraph.partition_server.format.partition import Partition

    try:
        return Partition(generation) if read_manifest(generation).settings.embedder == embedder else None
    except StoreError:
        return None


def build_on_ray(
    address: str, jobs: Iterator[tuple[PeriodChange, Order]], store: Store, staging: Path, embedder_url: str | None
) -> Iterator[tuple[PeriodChange, Made]]:
    """One task for each period, in the order in which they finish. Files travel with them, so no disk is shared."""
    # Drawn before connecting, so that a wrong call is refused at once.
    if (first := next(jobs, None)) is None:
        return
    with connected(address):
        import ray

        task, running = ray.remote(num_cpus=1)(_build), dict[ray.ObjectRef, PeriodChange]()

        def next_finished() -> tuple[PeriodChange, Made]:
            (finished,), _ = ray.wait(list(running))
            return running.pop(finished), _stage(ray.get(finished), staging)

        try:
            for change, order in chain([first], jobs):
                previous = _previous(store, change)
                running[task.remote(version("eragraph"), order, previous, embedder_url)] = change
                while len(running) >= _TASKS_PER_PROCESSOR * max(1, int(ray.cluster_resources().get("CPU", 1))):
                    yield next_finished()
            while running:
                yield next_finished()
        except ray.exceptions.RayTaskError as error:
            if isinstance(error.cause, EragraphError):
                raise error.cause from None
            raise _failed(address, error.cause) from error
        except ray.exceptions.RayError as error:
            raise _failed(address, error) from error
        finally:
            for unfinished in running:
                ray.cancel(unfinished, force=True)


@contextmanager
def connected(address: str) -> Iterator[None]:
    """Join a cluster, or start one for as long as the block runs. A caller's own connection is used as it is."""
    if find_spec("ray") is None:
        raise EragraphError('--ray needs the extra "ray". Run `pip install ".[ray]"` in a clone.')
    if "ray" in sys.modules and sys.modules["ray"].is_initialized():
        yield
        return
    from unittest.mock import patch

    with patch.dict(os.environ, _private_settings() if address == _LOCAL else {}):
        import ray

        try:
            # Even with its dashboard and statistics off, Ray's API server asks cloud metadata addresses where it runs.
            with patch("ray._private.node.Node.start_api_server"):
                ray.init(address, include_dashboard=False, logging_level=logging.ERROR, log_to_driver=False)
        except (OSError, ValueError, RuntimeError, ray.exceptions.RayError) as error:
            ray.shutdown()
            raise UnavailableError(
                f"Ray at {address} cannot be used: {_gist(error)}. Give the HOST:PORT of its head node, "
                "or --ray local for a cluster on this machine."
            ) from error
        try:
            yield
        finally:
            ray.shutdown()


def _private_settings() -> dict[str, str]:
    return {
        "RAY_USAGE_STATS_ENABLED": "0",
        # Despite its name, this keeps Ray on loopback on every system.
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        "RAY_AUTH_MODE": "token",
        "RAY_AUTH_TOKEN": os.environ.get("RAY_AUTH_TOKEN") or secrets.token_hex(32),
    }


def _build(release: str, order: Order, previous: Files, embedder_url: str | None) -> tuple[Made, Files]:
    """What runs on a worker."""
    if version("eragraph") != release:
        raise EragraphError(f"A Ray worker has eragraph {version('eragraph')}, not {release}. Install the same there.")
    with TemporaryDirectory(prefix="eragraph-") as scratch:
        old, new = Path(scratch, "old"), Path(scratch, "new")
        _unpack(previous, old)
        return make_generation(new, order, old if previous else None, embedder_url), _pack(new)


def _previous(store: Store, change: PeriodChange) -> Files:
    with previous_generation(store, change) as folder:
        return _pack(folder) if folder else {}


def _stage(result: tuple[Made, Files], staging: Path) -> Made:
    made, files = result
    label = made.manifest.period.label
    _unpack(files, staging / label)
    verify_generation(staging / label, label, made.manifest.generation)
    return made


def _pack(folder: Path) -> Files:
    return {name: (folder / name).read_bytes() for name in _NAMES if (folder / name).is_file()}


def _unpack(files: Files, folder: Path) -> None:
    folder.mkdir()
    for name in files.keys() & _NAMES:
        write_durably(folder / name, files[name])


def _failed(address: str, cause: BaseException) -> UnavailableError:
    return UnavailableError(
        f"A build on Ray at {address} failed: {_gist(cause)}. "
        "Check that every node has this version of eragraph, and memory enough for a period."
    )


def _gist(error: BaseException) -> str:
    return (str(error).strip().splitlines() or [type(error).__name__])[-1][:300].rstrip(".")
