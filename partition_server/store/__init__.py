"""Generations on disk or in a bucket: what a store offers, how one is found, and reading it while writers work."""

import os
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol, TypeVar

from eragraph.partition_server.format.manifest import (
    DOCUMENTS,
    FILES,
    MANIFEST,
    SOURCES,
    BuildSettings,
    Manifest,
    NewerFormatError,
    identify,
    identity_key,
    read_manifest,
    read_source_keys,
    verify_generation,
)
from eragraph.partition_server.store.layout import PARTITIONS, copy_durably, delete, is_period, not_a_store
from eragraph.shared.api.partition import Removal
from eragraph.shared.documents import Document
from eragraph.shared.errors import NotFoundError, StoreError, UsageError
from eragraph.shared.periods import Calendar, DateRange

T = TypeVar("T")


Location = str | os.PathLike[str]

# A Path folds the two slashes of an address into one.
_ADDRESS = re.compile(r"([a-z][a-z0-9+]+):/+(.*)", re.IGNORECASE | re.DOTALL)


@dataclass(frozen=True, slots=True)
class Publication:
    """Changes that take effect together."""

    generations: Mapping[str, Path | None] = field(default_factory=dict)
    """For each period, the staged folder of its next generation, or None to drop it."""
    removals: Sequence[Removal] = ()
    arrivals: Collection[str] = ()
    """The ids of the documents in the new generations, of which some may have been removed before."""
    caches: Mapping[str, Path] = field(default_factory=dict)
    """Staged folders of model replies, which take the place of those periods' own."""
    settings: BuildSettings | None = None
    """The store's new settings, if they change."""
    copies: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """New entries in the record of copies. An empty one is struck out."""


class Writer(Protocol):
    """The right to change some periods. Whatever it has staged and not published vanishes when it ends."""

    @property
    def staging(self) -> Path:
        """A local folder in which to write generations."""

    def publish(self, publication: Publication) -> None:
        """Fails, changing nothing, if the settings or one of these periods changed since the writer began."""


class Store(Protocol):
    @property
    def name(self) -> str: ...

    def settings(self) -> BuildSettings | None:
        """None if there is no store here yet."""

    def periods(self) -> list[str]:
        """The labels of the periods that it ought to hold, damaged and lost ones too, oldest first."""

    def lost(self) -> Mapping[str, int]:
        """The periods that are gone though nobody removed them, with how many documents each held."""

    def removals(self) -> Sequence[Removal]:
        """What became of the documents that were removed, edited or moved."""

    def copies(self) -> Mapping[str, Sequence[str]]:
        """For each file that was skipped as a copy, the ids of the documents that it repeats."""

    def cached(self) -> list[str]:
        """The labels under which model replies are kept, also of periods whose first build failed."""

    def list_own(self, folder: str) -> list[str]:
        """The names in a folder of the files that belong to no period, such as `state/briefs`."""

    def read_own(self, name: str) -> bytes | None:
        """One of those files, by its path from the top of the store; None if it is missing."""

    def write_own(self, name: str, content: bytes | None) -> None:
        """Whole or not at all. None deletes it."""

    def restrict(self, sources: Collection[str]) -> list[str]:
        """Shut out whoever may not read all of these files. Gives a warning if that changes a store in use."""

    def generation(self, label: str) -> str | None:
        """The id of a period's current generation, or None if it has none."""

    def fetch(self, label: str, generation: str, names: Collection[str] = ()) -> AbstractContextManager[Path]:
        """A local folder, named for the generation, with these files of it or all of them, unchecked."""

    def cache(self, label: str) -> AbstractContextManager[Path]:
        """A local folder, which may not exist yet, for a period's model replies. It is kept even if a build fails."""

    def writing(
        self, labels: Collection[str] | None, settings: BuildSettings, waiting: Callable[[str], None]
    ) -> AbstractContextManager[Writer]:
        """Begin to change these periods, or with None the whole store.

        A store that holds no period takes `settings`; any other must still have them.
        `waiting` is told what another writer is holding.
        """

    def recover(self) -> list[str]:
        """Finish or clear away what writers that died have left. Gives warnings about the state of the store."""

    def make_room(self, labels: Collection[str]) -> None:
        """Delete all that `rebuild` could make again of these periods, so that a full disk lets them be removed."""

    def leftovers(self, labels: Collection[str]) -> list[str]:
        """Places that may still hold what these periods have lost, each with how to clear it."""


class UnfinishedError(StoreError):
    """A failure after changes began to take effect, of which one may not say that nothing was changed."""


class FullDiskError(StoreError):
    """There was no room to write a change."""


def overtaken(what: str) -> StoreError:
    return StoreError(f"Another command changed {what} while this one was working. Run it again.")


def read_current(store: Store, label: str, read: Callable[[Path], T], names: Collection[str] = ()) -> T | None:
    """Apply `read` to a period's current generation, if it has one, and again if that was replaced meanwhile."""
    while generation := store.generation(label):
        try:
            with store.fetch(label, generation, names) as folder:
                return read(folder)
        except (StoreError, FileNotFoundError):
            if store.generation(label) == generation:
                raise
    return None


def current_manifest(store: Store, label: str) -> Manifest | None:
    return read_current(store, label, read_manifest, [MANIFEST])


def verified(store: Store, label: str) -> Manifest | None:
    """The manifest of a period whose every file has been checked."""
    return read_current(store, label, lambda folder: verify_generation(folder, label, folder.name))


def copy_current(store: Store, label: str, target: Path) -> Manifest | None:
    """Copy a period's current generation into a folder, and check the copy. No name is taken from its manifest."""

    def copy(folder: Path) -> Manifest:
        delete(target)
        target.mkdir(parents=True)
        for name in (*FILES, MANIFEST):
            if (folder / name).is_file():
                copy_durably(folder / name, target / name)
        try:
            return verify_generation(target, label, folder.name)
        except StoreError as error:
            raise type(error)(f"{str(error).replace(str(target), label)} It was read from {store.name}.") from error

    return read_current(store, label, copy)


def periods_with_sources(store: Store, labels: Iterable[str], identities: Iterable[str]) -> list[str]:
    """Those of the periods that hold anything from these sources."""
    keys, found = set(map(identity_key, identities)), []
    for label in labels:
        # Damage in a period that is only glanced at is for `verify` to report.
        with suppress(StoreError, FileNotFoundError):
            if keys.intersection(read_current(store, label, read_source_keys, [SOURCES]) or ()):
                found.append(label)
    return found


def current_ids(store: Store, label: str) -> list[str]:
    """The ids of a period's documents, without reading their text."""
    return _column(store, label, "id")


def current_places(store: Store, label: str) -> list[str]:
    """The files and addresses that a period's documents were read from."""
    return _column(store, label, "location")


def _column(store: Store, label: str, name: str) -> list[str]:
    from eragraph.partition_server.format.partition import read_document_column

    return _read_documents(store, label, lambda folder: read_document_column(folder, name))


def current_documents(store: Store, label: str) -> list[Document]:
    from eragraph.partition_server.format.partition import read_documents

    return _read_documents(store, label, read_documents)


def _read_documents(store: Store, label: str, read: Callable[[Path], list[T]]) -> list[T]:
    def checked(folder: Path) -> list[T]:
        identify(folder, label, folder.name)
        return read(folder)

    try:
        return read_current(store, label, checked, [MANIFEST, DOCUMENTS]) or []
    except NewerFormatError:
        raise
    except StoreError as error:
        raise StoreError(f"{error} Run `eragraph verify --store {store.name}` to see what mends it.") from error


def named_periods(store: Store, calendar: Calendar, period: str | None, unbuilt: Sequence[str] = ()) -> list[str]:
    """All of them for None, and otherwise those that lie wholly within `P` or `A..B`."""
    labels = [*store.periods(), *unbuilt]
    if period is None:
        return labels
    if period in labels:
        return [period]
    span = calendar.parse_range(period)
    if span == DateRange():
        raise UsageError(f'"{period}" names no period. Give at least one end, as in 2024-Q1.. or ..2024-Q1.')
    if found := [label for label in labels if span.covers(calendar.parse(label).span)]:
        return found
    held = f"Its periods run from {labels[0]} to {labels[-1]}." if labels else "It has none at all."
    raise NotFoundError(f"{store.name} has no period within {period}. {held}")


def is_remote(location: Location) -> bool:
    return _ADDRESS.fullmatch(os.fspath(location)) is not None


def split_period(location: Location) -> tuple[str, str | None]:
    """`STORE/partitions/PERIOD` as its store and its period. Anything else is a whole store."""
    name = os.fspath(location)
    found = re.fullmatch(rf"(?:(.+)/)?{PARTITIONS}/([^/]+)/*", name.replace(os.sep, "/"))
    return (found[1] or ".", found[2]) if found and is_period(found[2]) else (name, None)


def find_store(location: Location) -> Store:
    """The store at a folder or an `s3://` address, which need not exist yet."""
    if not os.fspath(location):
        raise UsageError("The name of the store is empty. Name a folder, or s3://BUCKET/PREFIX.")
    address = _ADDRESS.fullmatch(os.fspath(location))
    if address is None:
        from eragraph.partition_server.store.local import LocalStore

        return LocalStore(Path(location).expanduser())
    if address[1].lower() != "s3":
        raise UsageError(f"A store cannot be kept at a {address[1]}:// address. Name a folder, or s3://BUCKET/PREFIX.")
    from eragraph.partition_server.store.bucket import Bucket
    from eragraph.partition_server.store.remote import RemoteStore

    return RemoteStore(Bucket(address[2]))


def required_settings(store: Store) -> BuildSettings:
    settings = store.settings()
    if settings is None:
        raise not_a_store(store.name)
    return settings
