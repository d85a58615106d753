"""A user's corrections to documents' dates, versions and subjects, and the record that keeps them through later builds.

A corrected document keeps its id, so its file gives the same id when it is read again, and the correction finds it.
"""

import json
import re
import secrets
import time
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace

from eragraph.ingest.documents import series_of
from eragraph.partition_server.store import Store
from eragraph.partition_server.store.layout import AMENDMENTS
from eragraph.partition_server.store.places import place_of, source_key
from eragraph.shared.documents import CORRECTED, Document, short_hash
from eragraph.shared.errors import StoreError, UsageError
from eragraph.shared.periods import UNDATED, Calendar
from eragraph.shared.versions import NUMBER

FORMAT = 1
_YEARS = range(1001, 9000)


@dataclass(frozen=True, slots=True)
class Amendment:
    """What is left out stays as it is."""

    document: str
    date: str | None = None
    """A day or a period, such as 2024-03-15 or 2024-Q1. Empty for none."""
    version: str | None = None
    subject: str | None = None


@dataclass(frozen=True, slots=True)
class Entry(Amendment):
    """As it is recorded, with a date that means the same in any calendar."""

    at: float = 0.0
    key: str = ""
    """The same for one correction under each id that its document has had."""
    mark: str = ""
    """Of the document before this correction. By it the document is known when its file has moved."""
    place: str = ""

    def of(self, document: Document) -> "Entry":
        return replace(self, document=document.id, mark=_mark(document), place=short_hash(place_of(document)))

    def apply(self, document: Document) -> Document:
        if self.date is not None:
            span, stated = Calendar().parse_range(self.date), document.stated_date
            stated = stated if stated and span.start <= stated < span.end else None
            document = replace(document, date=span, date_origin=CORRECTED, stated_date=stated)
        if self.subject is not None:
            is_whole = source_key(document.identity) in document.series
            title = document.title if len(document.series) > is_whole else ""
            series = series_of(document.identity, is_whole, title, self.subject)
            document = replace(document, subject=self.subject, series=series)
        return document if self.version is None else replace(document, version=self.version)


def checked(amendment: Amendment, calendar: Calendar) -> Entry:
    date, version, subject = amendment.date, amendment.version, amendment.subject
    if date is not None:
        span = calendar.parse(date.strip() or UNDATED).span
        if not (span.is_undated or span.start.year in _YEARS):
            raise UsageError(f'"{date}" is too far from today to be a document\'s date. Check the year.')
        date = UNDATED if span.is_undated else f"{span.start}..{span.last}"
    version = version and version.strip().lstrip("vV")
    if version and not re.fullmatch(NUMBER, version, re.IGNORECASE):
        raise UsageError(f'"{version[:80]}" is not a version number. Write one such as 2, 1.10.0 or 3.0-beta.1.')
    subject = subject and " ".join(subject.split())
    return Entry(amendment.document, date, version, subject, time.time(), secrets.token_hex(8))


class Amending:
    """Makes the corrections that concern a document, in their order, and notes where and how it now stands."""

    def __init__(self, entries: Sequence[Entry]) -> None:
        self._entries = entries
        self._ids, self._marks = {entry.document for entry in entries}, {entry.mark for entry in entries}
        self._made: dict[tuple[str, str], Entry] = {}

    def __call__(self, document: Document) -> Document:
        if document.id in self._ids or (self._entries and _mark(document) in self._marks):
            mark, place, done = _mark(document), short_hash(place_of(document)), set()
            for entry in self._entries:
                is_its = entry.document == document.id or (entry.mark == mark and entry.place != place)
                if is_its and entry.key not in done:
                    done.add(entry.key)
                    self._made.setdefault((document.id, entry.key), entry.of(document))
                    mark = _mark(document := entry.apply(document))
        return document

    def record(self, store: Store) -> None:
        """So that a correction follows a file through any number of moves and edits."""
        if not set(recorded := read_entries(store)).issuperset(self._made.values()):
            write_entries(store, ({(entry.document, entry.key): entry for entry in recorded} | self._made).values())


def read_entries(store: Store) -> list[Entry]:
    if (content := store.read_own(AMENDMENTS)) is None:
        return []
    try:
        saved = json.loads(content)
        if saved["format"] > FORMAT:
            raise StoreError(f"{AMENDMENTS} in {store.name} is in format {saved['format']}. Upgrade eragraph.")
        return [Entry(**entry) for entry in saved["corrections"]]
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise StoreError(
            f"{AMENDMENTS} in {store.name} is damaged. Restore it from a copy. If you delete it instead, documents "
            "lose their corrected dates, versions and subjects when their files are indexed again."
        ) from error


def write_entries(store: Store, entries: Iterable[Entry]) -> None:
    rows = [asdict(entry) for entry in sorted(dict.fromkeys(entries), key=lambda entry: entry.at)]
    store.write_own(AMENDMENTS, json.dumps({"format": FORMAT, "corrections": rows}).encode() if rows else None)


def purge_entries(store: Store) -> None:
    """A correction goes with its document."""
    gone = {removal.document: removal.lost_at for removal in store.removals() if not removal.heirs}
    entries = read_entries(store)
    if keys := {entry.key for entry in entries if gone.get(entry.document, 0.0) >= entry.at}:
        write_entries(store, (entry for entry in entries if entry.key not in keys))


def _mark(document: Document) -> str:
    return short_hash(document.text, document.date.start, document.date.end, document.subject, document.version)
