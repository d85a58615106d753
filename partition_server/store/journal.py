"""Publishing several periods of a folder as one step, and reading them as one.

The new pointers are written to a folder in the writer's staging, and renaming that folder commits them. From then
on each step uses up the file that asks for it, so whoever finds the folder after a crash can finish the rest, and
until then readers take what is left in it for done.
"""

import json
import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from eragraph.partition_server.format.manifest import is_whole, read_manifest, write_durably
from eragraph.partition_server.store import Publication, layout
from eragraph.partition_server.store.layout import delete, delete_if_empty, sync_folder
from eragraph.partition_server.store.removals import (
    format_removals,
    read_copies,
    read_removals,
    updated,
    updated_copies,
)
from eragraph.shared.errors import StoreError

T = TypeVar("T")

_PREPARED = "prepared"


class Ledger:
    """What a store ought to hold: the periods in `periods.json`, those on disk, and those that are committed."""

    def __init__(self, store: Path) -> None:
        self._store = store
        self._stamp = layout.stamp(store / layout.PERIODS)
        self.pending: dict[str, str | None] = {}
        """The pointers that are committed and not yet swapped. None drops the period."""
        for committed in layout.committed_folders(store):
            for pointer in _pointers(committed):
                with suppress(FileNotFoundError):
                    content = pointer.read_bytes()
                    self.pending[pointer.name] = layout.parse_pointer(content, pointer.name) if content else None

    @cached_property
    def recorded(self) -> dict[str, int]:
        """How many documents each period had. Empty if the file is lost or damaged: the next writer makes it anew."""
        try:
            saved = json.loads(layout.read_latest(self._store, layout.PERIODS) or "{}")
            return {label: int(count) for label, count in saved.items() if layout.is_period(label)}
        except (OSError, ValueError, TypeError, AttributeError, RecursionError):
            return {}

    def is_current(self) -> bool:
        """A writer replaces `periods.json` before it swaps any pointer, so until then all that was read agrees."""
        return layout.stamp(self._store / layout.PERIODS) == self._stamp

    def folders(self) -> list[Path]:
        """Oldest first. Some may hold no published period."""
        labels = {*self.recorded, *self.pending, *(folder.name for folder in layout.all_period_folders(self._store))}
        return [layout.period_folder(self._store, label) for label in sorted(labels)]

    def periods(self) -> list[str]:
        return [
            folder.name
            for folder in self.folders()
            if self.pending.get(folder.name, folder.name in self.recorded or self._was_published(folder))
        ]

    def lost(self) -> dict[str, int]:
        return {
            label: count
            for label, count in self.recorded.items()
            if label not in self.pending and not self._was_published(layout.period_folder(self._store, label))
        }

    def generation(self, folder: Path) -> str | None:
        """The id of the current generation in a period's folder, or None if it should have none."""
        label = folder.name
        if label in self.pending:
            return self.pending[label]
        if generation := layout.read_pointer(folder):
            return generation
        if self._was_published(folder):
            if generation := layout.read_pointer(folder):
                return generation
            raise layout.bad_pointer(label, "is missing")
        if label in self.recorded:
            raise lost_period(self._store, label)
        return None

    def _was_published(self, folder: Path) -> bool:
        """Looks in the order in which a first build writes, so that one under way is not taken for damage."""
        return (folder / layout.CURRENT).exists() or (
            bool(held := layout.generation_folders(folder))
            and not any(self._store.glob(f"{layout.STAGING}/*/{_PREPARED}/{folder.name}"))
            and not any((committed / folder.name).exists() for committed in layout.committed_folders(self._store))
            and held[0].exists()
        )


def consult(store: Path, read: Callable[[Ledger], T]) -> T:
    """Read from a store's ledger, and again if a publication came in between."""
    while True:
        ledger = Ledger(store)
        try:
            found = read(ledger)
        except StoreError:
            if ledger.is_current():
                raise
        else:
            if ledger.is_current():
                return found


def lost_period(store: Path, label: str) -> StoreError:
    return StoreError(
        f"{label} is lost: {layout.period_folder(store, label)} is gone or empty, and nobody removed the period. "
        f"Restore the folder, or index its files again, or give it up with `eragraph remove --period {label}`."
    )


def format_periods(store: Path, changed: Mapping[str, int | None]) -> bytes:
    """`periods.json` after a change. Periods that came by other means, such as an older version, are taken in."""
    ledger = Ledger(store)
    counts: dict[str, int | None] = {
        label: ledger.recorded[label] if label in ledger.recorded else _count(layout.period_folder(store, label))
        for label in ledger.periods()
    }
    kept = {label: count for label, count in sorted({**counts, **changed}.items()) if count is not None}
    return (json.dumps(kept, indent=1) + "\n").encode()


def commit(store: Path, staging: Path, publication: Publication) -> None:
    """Do all that needs space, and so can fail, while no reader can tell; then commit."""
    prepared = staging / _PREPARED
    prepared.mkdir()
    counts: dict[str, int | None] = dict.fromkeys(publication.generations)
    for label, staged in publication.generations.items():
        folder = layout.period_folder(store, label)
        if staged is None:
            write_durably(prepared / label, b"")
            continue
        manifest = read_manifest(staged)
        counts[label] = manifest.documents
        # A pointer without its generation is harmless; a generation without a pointer would look like damage.
        write_durably(prepared / label, f"{manifest.generation}\n".encode())
        _move_in(staged, folder / manifest.generation)
    for label, cache in publication.caches.items():
        cache.rename(prepared / f"{label}.{layout.CACHE}")
    write_durably(prepared / layout.PERIODS, format_periods(store, counts))
    if publication.settings:
        write_durably(prepared / layout.SETTINGS, layout.format_store_settings(publication.settings))
    before = read_removals(store)
    if (removals := updated(before, publication)) != before:
        write_durably(prepared / layout.REMOVALS, format_removals(removals))
    copied = read_copies(store)
    if (copies := updated_copies(copied, publication)) != copied:
        write_durably(prepared / layout.COPIES, json.dumps(copies).encode())
    sync_folder(prepared)
    prepared.rename(staging / layout.COMMITTED)
    sync_folder(staging)


def finish(store: Path, staging: Path) -> None:
    """Carry out what was committed, if anything was."""
    committed = staging / layout.COMMITTED
    if not committed.is_dir():
        return
    for name in (layout.PERIODS, layout.REMOVALS, layout.COPIES, layout.SETTINGS):
        if (committed / name).exists():
            (committed / name).replace(store / name)
    sync_folder(store)
    for cache in committed.glob(f"*.{layout.CACHE}"):
        delete(target := layout.period_folder(store, cache.stem) / layout.CACHE)
        cache.rename(target)
    for pointer in _pointers(committed):
        _swap(pointer, layout.period_folder(store, pointer.name))
    with suppress(FileNotFoundError):
        os.utime(store / layout.PARTITIONS)  # Servers watch this one folder instead of every pointer.
    delete(committed)


def clear_old_generations(folder: Path, staging: Path) -> None:
    """Delete each generation but the current one. A server that has loaded one no longer needs its files."""
    try:
        current = layout.read_pointer(folder)
    except StoreError:
        return
    # With the pointer lost or wrong, any of them may be the one to keep, unless a first build never committed.
    if (folder / current).exists() if current else (staging / _PREPARED / folder.name).exists():
        for generation in layout.generation_folders(folder):
            if generation.name != current:
                delete(generation)
    delete_if_empty(folder / layout.CACHE, folder)


def _move_in(staged: Path, target: Path) -> None:
    folder = target.parent
    folder.mkdir(parents=True, exist_ok=True)
    if not target.exists():
        staged.rename(target)
    elif not is_whole(target):
        # An id is a hash of the content, so these are the very files that the damaged generation once had.
        for path in staged.iterdir():
            path.replace(target / path.name)
    for changed in (target, folder, folder.parent):
        sync_folder(changed)


def _swap(pointer: Path, folder: Path) -> None:
    if pointer.stat().st_size:
        pointer.replace(folder / layout.CURRENT)
        sync_folder(folder)
    else:
        layout.delete_period(folder)
        pointer.unlink()


def _pointers(committed: Path) -> list[Path]:
    try:
        return sorted(path for path in committed.iterdir() if layout.is_period(path.name))
    except FileNotFoundError:
        return []


def _count(folder: Path) -> int:
    with suppress(StoreError):
        return read_manifest(folder / str(layout.read_pointer(folder))).documents
    return 0
