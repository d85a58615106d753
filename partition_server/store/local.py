"""A store in a folder.

A writer keeps a folder under `.staging`, lists there the periods that it claims, and holds one operating-system lock
for as long as it lives. So thousands of periods need one open file, and a killed writer holds nothing.
"""

import errno
import re
import secrets
import shutil
import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from eragraph.partition_server.format.manifest import DOCUMENTS, MANIFEST, BuildSettings
from eragraph.partition_server.store import FullDiskError, Publication, UnfinishedError, journal, layout, overtaken
from eragraph.partition_server.store.layout import delete, delete_if_empty, replace_durably
from eragraph.partition_server.store.permissions import narrow
from eragraph.partition_server.store.removals import read_copies, read_removals
from eragraph.shared.api.partition import Removal
from eragraph.shared.errors import StoreError

# A build takes seconds at the least, so looking more often would gain nothing.
_WAIT_SECONDS = 0.2
_PERIODS, _ALIVE, _EVERYTHING = "periods", "alive", "*"
_CLAIM = re.compile(r"[0-9a-f]{16}")


class LocalStore:
    def __init__(self, folder: Path) -> None:
        if folder.exists() and not folder.is_dir():
            raise StoreError(f"{folder} is a file. A store is a folder.")
        self.folder = folder
        self.name = str(folder)

    def settings(self) -> BuildSettings | None:
        return layout.find_store_settings(self.folder)

    def periods(self) -> list[str]:
        return journal.consult(self.folder, journal.Ledger.periods)

    def lost(self) -> Mapping[str, int]:
        return journal.consult(self.folder, journal.Ledger.lost)

    def removals(self) -> Sequence[Removal]:
        return read_removals(self.folder)

    def copies(self) -> Mapping[str, Sequence[str]]:
        return read_copies(self.folder)

    def cached(self) -> list[str]:
        return [folder.name for folder in layout.all_period_folders(self.folder) if (folder / layout.CACHE).is_dir()]

    def list_own(self, folder: str) -> list[str]:
        return sorted(path.name for path in (self.folder / folder).glob("*"))

    def read_own(self, name: str) -> bytes | None:
        try:
            return (self.folder / name).read_bytes()
        except (FileNotFoundError, NotADirectoryError):
            return None

    def write_own(self, name: str, content: bytes | None) -> None:
        with self._explained():
            if content is None:
                (self.folder / name).unlink(missing_ok=True)
            else:
                layout.make_own_folder(self.folder, (self.folder / name).parent)
                replace_durably(self.folder / name, content)

    def restrict(self, sources: Collection[str]) -> list[str]:
        # A folder that holds other things too, such as a home, is not ours to close.
        is_shared = any(path.name not in layout.OWN_NAMES for path in self.folder.iterdir())
        parts = [self.folder / name for name in (layout.PARTITIONS, layout.STATE, layout.STAGING)]
        with self._explained():
            cause = narrow(parts if is_shared else [self.folder], sources)
        if not (cause and self.periods()):
            return []
        return [
            f"{self.name} is now closed to users who may not read {cause}. "
            "To share it all the same, open it with chmod, and pass --keep-permissions from then on."
        ]

    def generation(self, label: str) -> str | None:
        folder = layout.period_folder(self.folder, label)
        return journal.consult(self.folder, lambda ledger: ledger.generation(folder))

    def fetch(self, label: str, generation: str, names: Collection[str] = ()) -> AbstractContextManager[Path]:
        return nullcontext(layout.period_folder(self.folder, label) / generation)

    def cache(self, label: str) -> AbstractContextManager[Path]:
        folder = layout.period_folder(self.folder, label) / layout.CACHE
        if folder.is_symlink():
            # A build deletes what it does not know in its cache, which must never be someone's other files.
            raise StoreError(f"{folder} is a link. Delete it, or put a real folder in its place.")
        return nullcontext(folder)

    @contextmanager
    def writing(
        self, labels: Collection[str] | None, settings: BuildSettings, waiting: Callable[[str], None]
    ) -> Iterator["_LocalWriter"]:
        if (mark := self.folder / layout.MIRROR).exists():
            source = mark.read_text(encoding="utf-8")
            raise StoreError(f"{self.name} is a server's copy of {source}. Make the change with --store {source}.")
        with self._explained():
            writer = _LocalWriter(self, labels, settings)
            try:
                told = None
                while held := writer.begin():
                    if held != told:
                        waiting(told := held)
                    time.sleep(_WAIT_SECONDS)
                yield writer
            finally:
                writer.end()

    def recover(self) -> list[str]:
        if (self.folder / layout.STAGING).exists():
            with self._explained(), _lock(self.folder):
                _settle_the_dead(self.folder)
        warnings = []
        # Neither file is needed to read the store, so a disk that is full or read-only need not stop the command.
        with suppress(OSError):
            if not (self.folder / layout.SETTINGS).exists() and (settings := self.settings()):
                with _lock(self.folder):
                    replace_durably(self.folder / layout.SETTINGS, layout.format_store_settings(settings))
                warnings.append(f"{self.name} had lost its {layout.SETTINGS}. It was made again from the periods.")
            unrecorded = journal.consult(self.folder, lambda ledger: set(ledger.periods()) - ledger.recorded.keys())
            if unrecorded and not (self.folder / layout.MIRROR).exists():
                with _lock(self.folder):
                    _settle_the_dead(self.folder)
                    replace_durably(self.folder / layout.PERIODS, journal.format_periods(self.folder, {}))
        return warnings

    def make_room(self, labels: Collection[str]) -> None:
        with self._explained():
            for label in labels:
                for generation in layout.generation_folders(layout.period_folder(self.folder, label)):
                    for path in () if generation.is_symlink() else generation.iterdir():
                        if path.name not in (MANIFEST, DOCUMENTS):
                            delete(path)

    def leftovers(self, labels: Collection[str]) -> list[str]:
        if not (self.folder / layout.STAGING).exists():
            return []
        return [
            f"{self.folder / layout.STAGING} holds the work of a build that is running or was killed. "
            "It goes when that build ends, or with the next command that writes to the store."
        ]

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            kind = FullDiskError if error.errno in (errno.ENOSPC, errno.EDQUOT) else StoreError
            raise kind(f"{self.name} could not be written: {_cause(error)}.") from error


@dataclass(frozen=True, slots=True)
class _Claim:
    """Read and written only under the store's own lock."""

    folder: Path
    labels: frozenset[str] | None
    """None claims the whole store."""

    def is_alive(self) -> bool:
        # Taking the lock would make the file, for which a full disk has no room.
        if not (self.folder / _ALIVE).exists():
            return False
        try:
            with FileLock(self.folder / _ALIVE, timeout=0):
                return False
        except Timeout:
            return True

    def clash(self, labels: Collection[str] | None) -> str | None:
        """What this claim holds of the periods that another writer wants."""
        if self.labels is None or labels is None:
            return "the store"
        return min(self.labels.intersection(labels), default=None)

    def record(self) -> None:
        (self.folder / _PERIODS).write_text(_EVERYTHING if self.labels is None else "\n".join(self.labels))


class _LocalWriter:
    def __init__(self, store: LocalStore, labels: Collection[str] | None, settings: BuildSettings) -> None:
        self._store, self._root, self._settings = store, store.folder, settings
        self._claim = _Claim(
            store.folder / layout.STAGING / secrets.token_hex(8), None if labels is None else frozenset(labels)
        )
        self._life = FileLock(self._claim.folder / _ALIVE, thread_local=False)
        self._made = [folder for folder in (store.folder, *store.folder.parents) if not folder.exists()]
        self._found = store.settings()
        self._pointers: dict[str, bytes | None] = {}
        self.staging = self._claim.folder / "generations"

    def begin(self) -> str | None:
        """Claim the periods, or say what another writer holds."""
        with _lock(self._root):
            living = _settle_the_dead(self._root)
            for other in living:
                if held := other.clash(self._claim.labels):
                    return held
            self.staging.mkdir(parents=True)
            with suppress(FileNotFoundError):
                shutil.copymode(self._root / layout.PARTITIONS, self._claim.folder)
            self._life.acquire()
            self._claim.record()
            if self._store.settings() != self._settings:
                if living or self._store.periods():
                    raise overtaken("the store's settings")
                self._write_settings(self._settings)
            labels = self._store.periods() if self._claim.labels is None else self._claim.labels
            self._pointers = {label: self._pointer(label) for label in labels}
        return None

    def publish(self, publication: Publication) -> None:
        with _lock(self._root):
            _settle_the_dead(self._root)
            if self._store.settings() != self._settings:
                raise overtaken("the store's settings")
            for label in publication.generations:
                if self._pointer(label) != self._pointers.get(label):
                    raise overtaken(f"period {label}")
            journal.commit(self._root, self._claim.folder, publication)
            self._found = publication.settings or self._settings
            with _finishing(self._root):
                journal.finish(self._root, self._claim.folder)

    def end(self) -> None:
        """Give up the claim, and tidy up exactly as another writer would had this one died."""
        self._life.release()
        if not (self._root / layout.LOCK).exists():
            return
        with _lock(self._root):
            if _settle_the_dead(self._root) or self._store.periods():
                return
            if self._found is None:
                # Model replies that were paid for stay for the next run, and with them what marks this as a store.
                if layout.all_period_folders(self._root):
                    return
                delete(self._root / layout.SETTINGS)
                delete(self._root / layout.LOCK)
                delete_if_empty(self._root / layout.PARTITIONS, *self._made)
            elif self._store.settings() != self._found:
                self._write_settings(self._found)

    def _pointer(self, label: str) -> bytes | None:
        """Unparsed, so that a period whose pointer is damaged can still be removed."""
        pointer = layout.period_folder(self._root, label) / layout.CURRENT
        return pointer.read_bytes() if pointer.exists() else None

    def _write_settings(self, settings: BuildSettings) -> None:
        replace_durably(self._root / layout.SETTINGS, layout.format_store_settings(settings))


def _lock(store: Path) -> AbstractContextManager[object]:
    """Held only while claims are read or pointers swapped, never during a build."""
    store.mkdir(parents=True, exist_ok=True)
    return FileLock(store / layout.LOCK)


def _settle_the_dead(store: Path) -> list[_Claim]:
    """Finish what writers that have ended had committed, drop the rest of their work, and return the living."""
    living = []
    for claim in _claims(store):
        if claim.is_alive():
            living.append(claim)
            continue
        if claim.labels is None:
            folders = layout.all_period_folders(store)
        else:
            folders = [layout.period_folder(store, label) for label in claim.labels]
        with _finishing(store):
            journal.finish(store, claim.folder)
            for folder in folders:
                journal.clear_old_generations(folder, claim.folder)
            delete(claim.folder)
    delete_if_empty(store / layout.STAGING)
    return living


@contextmanager
def _finishing(store: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UnfinishedError(
            f"A change to {store} could not be finished: {_cause(error)}. "
            "Mend that, and the next command that writes to the store finishes it."
        ) from error


def _cause(error: OSError) -> str:
    return f"{error.filename}: {error.strerror}" if error.filename else error.strerror or str(error)


def _claims(store: Path) -> list[_Claim]:
    staging = store / layout.STAGING
    folders = sorted(path for path in staging.glob("*") if _CLAIM.fullmatch(path.name))
    return [_Claim(folder, _claimed(folder)) for folder in folders if folder.is_dir() and not folder.is_symlink()]


def _claimed(folder: Path) -> frozenset[str] | None:
    try:
        listed = (folder / _PERIODS).read_text(encoding="ascii", errors="replace")
    except FileNotFoundError:
        return frozenset()
    return None if listed == _EVERYTHING else frozenset(filter(layout.is_period, listed.split()))
