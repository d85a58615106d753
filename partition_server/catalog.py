"""Which periods some folders hold now, from their manifests alone."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from eragraph.partition_server.format.manifest import read_manifest
from eragraph.partition_server.store import layout
from eragraph.partition_server.store.journal import Ledger
from eragraph.partition_server.store.layout import Stamp, stamp
from eragraph.partition_server.store.removals import read_removals
from eragraph.shared.api.partition import PartitionInfo, Removal
from eragraph.shared.documents import short_hash
from eragraph.shared.errors import StaleGenerationError, StoreError
from eragraph.shared.periods import Calendar

# A writer touches the folder above the periods, which is noticed at once. Other changes wait for the next scan.
SCAN_SECONDS = 1.0
# With thousands of periods, scans are spaced so as to take at most this share of the time.
SCAN_SHARE = 0.01
# File times move in ticks, so a folder changed this recently may change again and keep its time.
CLOCK_TICK_SECONDS = 0.02


@dataclass(frozen=True, slots=True)
class Entry:
    info: PartitionInfo
    folder: Path
    """The period's folder."""
    pointer: Stamp = None


class Catalog:
    """Follows every period of `stores`, and the period folders `folders`."""

    def __init__(self, stores: Sequence[Path] = (), folders: Sequence[Path] = ()) -> None:
        self._stores = tuple(stores)
        self._calendar = Calendar()
        for store in stores:
            if settings := layout.find_store_settings(store):
                self._calendar = settings.calendar
        self._stamps: list[Stamp] = []
        self._by_folder: dict[Path, Entry] = {}
        self._entries: dict[str, Entry] = {}
        self.follow(folders)

    def follow(self, folders: Sequence[Path]) -> None:
        """From now on, these period folders in place of those given before."""
        self._folders = tuple(folders)
        self._roots = {*self._stores, *map(_store_of, folders)}
        self._parents = list({*(store / layout.PARTITIONS for store in self._stores), *(f.parent for f in folders)})
        self._due = 0.0

    def entries(self) -> dict[str, Entry]:
        """By period, oldest first. The same object for as long as nothing changes."""
        if time.monotonic() >= self._due or [stamp(parent) for parent in self._parents] != self._stamps:
            self.scan()
        return self._entries

    def removals(self, period: str) -> list[Removal]:
        """The record of the store that a period is served from."""
        entry = self.entries().get(period)
        if entry is None:
            raise StaleGenerationError(f"This server does not hold {period[:20]}. Ask again.")
        return read_removals(_store_of(entry.folder))

    def scan(self) -> None:
        began = time.monotonic()
        self._stamps = [stamp(parent) for parent in self._parents]
        fresh = any(s and 0 <= time.time() - s[2] / 1e9 < CLOCK_TICK_SECONDS for s in self._stamps)
        found = self._look()
        if found != self._by_folder:
            self._by_folder, self._entries = found, _by_period(list(found.values()))
        now = time.monotonic()
        self._due = now if fresh else now + max(SCAN_SECONDS, (now - began) / SCAN_SHARE)

    def _look(self) -> dict[Path, Entry]:
        """All of a publication or none of it: if one came in between, this looks again."""
        while True:
            ledgers = {root: Ledger(root) for root in self._roots}
            marks = {root: _removals_mark(root) for root in self._roots}
            listed = (folder for store in self._stores for folder in self._list(store, ledgers[store]))
            found = {}
            for folder in (*self._folders, *listed):
                root = _store_of(folder)
                if entry := self._read(folder, ledgers[root]):
                    stale = entry.info.removals != marks[root]
                    found[folder] = replace(entry, info=replace(entry.info, removals=marks[root])) if stale else entry
            if all(ledger.is_current() for ledger in ledgers.values()):
                return found

    def _list(self, store: Path, ledger: Ledger) -> list[Path]:
        try:
            if folders := ledger.folders():
                return folders
        except OSError:
            return self._known_in(store)
        return [] if stamp(store / layout.SETTINGS) else self._known_in(store)

    def _known_in(self, store: Path) -> list[Path]:
        return [folder for folder in self._by_folder if folder.parent.parent == store]

    def _read(self, folder: Path, ledger: Ledger) -> Entry | None:
        known = self._by_folder.get(folder)
        pointer = None if folder.name in ledger.pending else stamp(f"{folder}/{layout.CURRENT}")
        if known and pointer and known.pointer == pointer and not known.info.problem:
            return known
        try:
            if known and not folder.parent.is_dir():
                raise StoreError(f"{folder.parent} has gone, or its disk has. Restore it; it is then served again.")
            return _entry(folder, ledger)
        except StoreError as error:
            problem = str(error)
        except OSError as error:
            problem = f"{error.filename or folder} cannot be read: {error.strerror}. Mend it; it is then served again."
        info = known.info if known else PartitionInfo(folder.name, "", self._calendar, "", 0)
        return Entry(replace(info, problem=problem), folder, pointer)


def _store_of(folder: Path) -> Path:
    """A period's folder that was copied out of its store stands alone."""
    return folder.parent.parent if folder.parent.name == layout.PARTITIONS else folder


def _removals_mark(store: Path) -> str:
    found = (stamp(folder / layout.REMOVALS) for folder in (*layout.committed_folders(store), store))
    return next((short_hash(*mark) for mark in found if mark), "")


def _entry(folder: Path, ledger: Ledger) -> Entry | None:
    """None if the period is not published. A writer may be at work, so a fault counts only if it stays."""
    pointer = stamp(folder / layout.CURRENT)
    try:
        if generation := ledger.generation(folder):
            return Entry(_describe(folder / generation), folder, None if folder.name in ledger.pending else pointer)
    except StoreError:
        if stamp(folder / layout.CURRENT) == pointer:
            raise
        return _entry(folder, ledger)
    return None


def _describe(generation: Path) -> PartitionInfo:
    manifest = read_manifest(generation)
    if manifest.generation != generation.name:
        raise StoreError(f"{generation} holds the manifest of another generation. Restore it from a copy.")
    return PartitionInfo(
        manifest.period.label,
        manifest.generation,
        manifest.settings.calendar,
        manifest.settings.embedder,
        manifest.dimensions,
        layout.format_store_settings(manifest.settings).decode(),
        manifest.documents,
        manifest.passages,
        manifest.entities,
        manifest.communities,
    )


def _by_period(entries: list[Entry]) -> dict[str, Entry]:
    chosen: dict[str, Entry] = {}
    for entry in sorted(entries, key=lambda entry: entry.info.period):
        first = chosen.setdefault(entry.info.period, entry)
        if first.info.generation != entry.info.generation:
            problem = f"{first.folder} and {entry.folder} both hold {entry.info.period}, and differ. Serve only one."
            chosen[entry.info.period] = replace(first, info=replace(first.info, problem=problem))
    return chosen
