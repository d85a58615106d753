"""A verified copy of a store in a bucket. It is an ordinary store folder, which servers read like any other."""

import logging
import os
import threading
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock, Timeout

from eragraph.partition_server.format.manifest import is_whole, verify_generation
from eragraph.partition_server.store import Location, find_store, layout
from eragraph.partition_server.store.bucket import POLL_SECONDS, report_copy, withdraw_copy
from eragraph.partition_server.store.layout import Stamp, delete, replace_durably, stamp
from eragraph.partition_server.store.remote import RemoteStore, generation_of
from eragraph.partition_server.store.removals import format_removals
from eragraph.shared.errors import EragraphError, StoreError, UnavailableError, UsageError
from eragraph.shared.logs import log

_INCOMING = ".incoming"
# A generation that is damaged in the bucket is downloaded again this seldom, unless it is published anew.
_RETRY_SECONDS = 60.0
_PATROLLED = 50


@contextmanager
def mirrored(
    address: Location,
    folder: Path | None = None,
    periods: Collection[str] | None = None,
    changed: Callable[[Path], object] | None = None,
) -> Iterator[Path]:
    """Download a store, or some of its periods, and follow it for as long as the block runs.

    With no `folder` the copy is temporary. While the bucket is out of reach, the copy stays as it is.
    `changed` is called with the copy after each change, before the bucket is told that the old files are gone.
    """
    store = find_store(address)
    if not isinstance(store, RemoteStore):
        raise UsageError(f"{store.name} is not in a bucket. Write s3://BUCKET/PREFIX.")
    with ExitStack() as stack:
        if folder is None:
            stack.callback(lambda: _withdraw(store, copy))
        copy = (folder or Path(stack.enter_context(TemporaryDirectory(prefix="eragraph-")))).resolve()
        stack.enter_context(_own(copy, store.name))
        mirror, stop = _Mirror(store, copy, periods, changed), threading.Event()
        mirror.sync()
        follower = threading.Thread(target=_follow, args=(mirror, stop), name="mirror", daemon=True)
        follower.start()
        stack.callback(follower.join)
        stack.callback(stop.set)
        yield copy


class _Mirror:
    def __init__(
        self,
        store: RemoteStore,
        folder: Path,
        periods: Collection[str] | None,
        changed: Callable[[Path], object] | None,
    ) -> None:
        self._store, self._folder, self._periods, self._changed = store, folder, periods, changed
        self._held: dict[str, str] = {}
        """The upload from which each period was last fetched, whole or not."""
        self._retry: dict[str, float] = {}
        self._stamps: dict[str, tuple[Path, list[Stamp]]] = {}
        self._reported: dict[str, list[str]] | None = None
        self._settled: object = None

    def sync(self) -> None:
        root = self._store.root()[1]
        if root is None:
            raise layout.not_a_store(self._store.name)
        self._patrol()
        if root is self._settled and not self._retry:
            return
        wanted = {
            label: name for label, name in root.periods.items() if self._periods is None or label in self._periods
        }
        (self._folder / layout.PARTITIONS).mkdir(exist_ok=True)
        replace_durably(self._folder / layout.SETTINGS, layout.format_store_settings(root.settings))
        for folder in layout.all_period_folders(self._folder):
            if folder.name not in wanted:
                self._drop(folder)
        self._report(wanted)
        try:
            for label, upload in reversed(wanted.items()):
                if self._held.get(label) != upload or time.monotonic() >= self._retry.get(label, float("inf")):
                    self._take(label, upload)
        finally:
            # A period that could not be fetched must read as failed, not as absent.
            for label, upload in wanted.items():
                if not (layout.period_folder(self._folder, label) / layout.CURRENT).exists():
                    self._point(label, generation_of(upload))
        if root.removals:
            replace_durably(self._folder / layout.REMOVALS, format_removals(root.removals))
        if self._changed:
            self._changed(self._folder)
        self._report({})
        self._settled = root

    def _patrol(self) -> None:
        """Fetch again what has changed on disk since it was checked. A few periods a time, of perhaps thousands."""
        for label in list(islice(self._stamps, _PATROLLED)):
            folder, stamps = self._stamps.pop(label)
            if _stamps(folder) == stamps:
                self._stamps[label] = folder, stamps
            else:
                self._retry[label] = 0.0

    def _take(self, label: str, upload: str) -> None:
        generation = generation_of(upload)
        target = layout.period_folder(self._folder, label) / generation
        try:
            if not is_whole(target):
                self._download(label, upload, target)
            self._retry.pop(label, None)
        except StoreError as error:
            if self._store.generation(label) != generation:
                return  # Replaced during the download; the next look finds its successor.
            self._retry[label] = time.monotonic() + _RETRY_SECONDS
            log(logging.ERROR, "partition not fetched", period=label, store=self._store.name, reason=str(error))
        self._point(label, generation)
        for folder in layout.generation_folders(target.parent):
            if folder != target:
                delete(folder)
        self._held[label] = upload
        self._stamps[label] = target, _stamps(target)

    def _download(self, label: str, upload: str, target: Path) -> None:
        incoming = self._folder / _INCOMING
        delete(incoming)
        incoming.mkdir()
        try:
            self._store.download(label, upload, incoming)
            verify_generation(incoming, label, target.name)
            delete(target)
            target.parent.mkdir(exist_ok=True)
            incoming.rename(target)
        finally:
            delete(incoming)

    def _point(self, label: str, generation: str) -> None:
        folder = layout.period_folder(self._folder, label)
        folder.mkdir(exist_ok=True)
        replace_durably(folder / layout.CURRENT, f"{generation}\n".encode())
        os.utime(folder.parent)

    def _drop(self, folder: Path) -> None:
        # In one step, so that no server finds a generation without its pointer.
        delete(self._folder / _INCOMING)
        delete(folder.rename(self._folder / _INCOMING))
        self._held.pop(folder.name, None)
        self._retry.pop(folder.name, None)
        self._stamps.pop(folder.name, None)

    def _report(self, coming: dict[str, str]) -> None:
        """Told before a download too, so that no copy exists of which the bucket does not know."""
        held = {label: {generation_of(upload)} for label, upload in coming.items()}
        for folder in layout.all_period_folders(self._folder):
            held.setdefault(folder.name, set()).update(path.name for path in layout.generation_folders(folder))
        generations = {label: sorted(found) for label, found in held.items()}
        if generations != self._reported:
            try:
                report_copy(self._store.bucket, self._folder, generations)
                self._reported = generations
            except UnavailableError as error:
                log(logging.WARNING, "copy not registered, so `remove` cannot name it", reason=str(error))


@contextmanager
def _own(folder: Path, source: str) -> Iterator[None]:
    """A mirror deletes what the bucket lacks, so it must never be pointed at a store that was built in place."""
    mark = folder / layout.MIRROR
    if not mark.exists() and (folder / layout.SETTINGS).exists():
        raise UsageError(f"{folder} is a store of its own. Name an empty folder for the copy of {source}.")
    folder.mkdir(0o700, parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / layout.LOCK).acquire(timeout=0)
    except Timeout:
        raise UsageError(f"Another server keeps its copy in {folder}. Give each a folder of its own.") from None
    with lock:
        replace_durably(mark, source.encode())
        yield


def _follow(mirror: _Mirror, stop: threading.Event) -> None:
    told = None
    while not stop.wait(POLL_SECONDS):
        try:
            mirror.sync()
            told = None
        except (EragraphError, OSError) as error:
            if str(error) != told:
                log(logging.WARNING, "bucket not followed", reason=(told := str(error)))


def _withdraw(store: RemoteStore, folder: Path) -> None:
    with suppress(UnavailableError):
        withdraw_copy(store.bucket, folder)


def _stamps(generation: Path) -> list[Stamp]:
    return [stamp(path) for path in (generation.parent / layout.CURRENT, *sorted(generation.glob("*")))]
