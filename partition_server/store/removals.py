"""The record of what left a store on purpose.

For each document that was removed, edited or moved it names the heirs: the documents that hold what is left of its
text. It has ids and times, and no text. With it, whoever kept a quote can tell a removal from a move or an outage.
Beside it is the record of copies, by which a text outlives its first file.
"""

import json
import logging
import time
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from eragraph.partition_server.store import Publication, layout
from eragraph.partition_server.store.places import titles_of
from eragraph.shared.api.partition import Removal
from eragraph.shared.documents import Document, short_hash
from eragraph.shared.logs import log
from eragraph.shared.sentences import split_paragraphs, split_sentences
from eragraph.shared.spool import Spool

# A sentence that more documents have than this is boilerplate, and shows no descent.
_MOST_HOLDERS = 20
MOST_ENTRIES = 2_000


def trace(
    leaving: Sequence[tuple[str, Document]], hidden: Collection[str], successors: Iterable[Document]
) -> list[Removal]:
    """What became of the documents that periods give up. Those of the `hidden` periods are not listed.

    Heirs are looked for among `successors`, which are drawn only if there is anything to trace.
    """
    if not leaving and not hidden:
        return []
    now, spool = time.time(), Spool(successors)
    contents, twins = dict[str, str](), dict[str, str]()
    stamps = {}
    for document in spool:
        stamps[document.id] = document.date, document.version
        contents[document.id] = _content(document, document.title)
        twins |= {_content(document, title): document.id for title in titles_of(document)}
    removals = [Removal("", label, tuple(contents), now) for label in hidden]
    changed = []
    for label, old in leaving:
        twin = next(filter(None, (twins.get(_content(old, title)) for title in titles_of(old))), None)
        if twin and old.id not in contents:
            removals.append(Removal(old.id, label, (twin,)))
        elif contents.get(old.id) != _content(old, old.title):
            changed.append((label, _Outline.of(old, _sentences(old) if spool else set())))
        elif stamps[old.id] != (old.date, old.version):
            removals.append(Removal(old.id, label, (old.id,)))
    descent = _Descent([old for _, old in changed], spool)
    for label, outline in changed:
        heirs, whole = descent.heirs(outline)
        removals.append(Removal(outline.id, label, heirs, 0.0 if whole else now))
    return removals


def updated(record: Sequence[Removal], publication: Publication) -> list[Removal]:
    """One entry for each document, oldest first. It is among its own heirs for just as long as the store holds it."""
    entries = {_key(removal): removal for removal in record}
    for removal in publication.removals:
        before = entries.pop(_key(removal), removal)
        others = (heir for heir in before.heirs if heir != removal.document)
        heirs = tuple(dict.fromkeys((*removal.heirs, *others)))
        entries[_key(removal)] = replace(removal, heirs=heirs, lost_at=max(before.lost_at, removal.lost_at))
    for document in entries.keys() & publication.arrivals:
        if document not in (entry := entries[document]).heirs:
            entries[document] = replace(entry, heirs=(document, *entry.heirs))
    older = [entry for entry in list(entries.values())[: -len(publication.removals) or None] if entry.document]
    if publication.removals and len(older) > MOST_ENTRIES:
        _fold(entries, older[: -MOST_ENTRIES // 2])
    return list(entries.values())


def _fold(entries: dict[str, Removal], oldest: Iterable[Removal]) -> None:
    """Put one entry for each period in place of these. It says only that earlier quotes must be looked for."""
    now = time.time()
    for entry in oldest:
        del entries[entry.document]
        folded = entries.get(entry.period, Removal("", entry.period))
        entries[entry.period] = replace(folded, lost_at=max(folded.lost_at, entry.lost_at or now))


def updated_copies(record: Mapping[str, Sequence[str]], publication: Publication) -> dict[str, list[str]]:
    """A copy follows a document that moves, and is forgotten with one that loses text."""
    heirs = {removal.document: () if removal.lost_at else removal.heirs[:1] for removal in publication.removals}
    followed = {place: [heir for key in ids for heir in heirs.get(key, (key,))] for place, ids in record.items()}
    return {place: list(ids) for place, ids in {**followed, **publication.copies}.items() if ids}


def read_copies(store: Path) -> dict[str, list[str]]:
    """If it is damaged, each copy is recorded again when it is next read."""
    try:
        return {place: list(ids) for place, ids in json.loads(layout.read_latest(store, layout.COPIES) or "{}").items()}
    except (OSError, ValueError, TypeError, AttributeError, RecursionError):
        return {}


def read_removals(store: Path) -> list[Removal]:
    """A damaged record does not stop the store. The state inside it was purged when each entry was made."""
    try:
        return from_rows(json.loads(layout.read_latest(store, layout.REMOVALS) or "[]"))
    except (OSError, ValueError, TypeError, RecursionError) as error:
        log(logging.WARNING, "record of removals not read", file=store / layout.REMOVALS, reason=repr(error))
        return []


def format_removals(record: Sequence[Removal]) -> bytes:
    return json.dumps(to_rows(record), separators=(",", ":")).encode()


def to_rows(record: Sequence[Removal]) -> list[Any]:
    return [(removal.document, removal.period, removal.heirs, removal.lost_at) for removal in record]


def from_rows(rows: Iterable[Any]) -> list[Removal]:
    return [Removal(str(key), str(label), tuple(map(str, heirs)), float(at)) for key, label, heirs, at in rows]


@dataclass(frozen=True, slots=True)
class _Outline:
    id: str
    location: str
    heading: tuple[str, str]
    size: int
    sentences: set[int]

    @classmethod
    def of(cls, document: Document, sentences: set[int]) -> "_Outline":
        return cls(document.id, document.location, (document.title, document.subject), len(sentences), sentences)


class _Descent:
    """A document's heirs are its next version, and any that is mostly made of its sentences, or has most of them."""

    def __init__(self, leaving: Sequence[_Outline], successors: Iterable[Document]) -> None:
        self._successors: dict[str, _Outline] = {}
        """Each with only those of its sentences that a leaving document has."""
        self._holders: dict[int, list[str]] = defaultdict(list)
        wanted = {sentence for old in leaving for sentence in old.sentences}
        for document in successors if leaving else ():
            new = _Outline.of(document, _sentences(document))
            self._successors[new.id] = replace(new, sentences=new.sentences & wanted)
            for sentence in new.sentences & wanted:
                self._holders[sentence].append(new.id)

    def heirs(self, old: _Outline) -> tuple[tuple[str, ...], bool]:
        """Also whether its next version has all its text, under the same title and subject."""
        new = self._successors.get(old.id)
        missing = old.sentences - (new.sentences if new else set())
        is_whole = new is not None and not missing and new.heading == old.heading
        holders = (self._holders.get(sentence, ()) for sentence in missing)
        shared = Counter(key for keys in holders if len(keys) <= _MOST_HOLDERS for key in keys)
        heirs = [old.id] if new else []
        for key in sorted(shared, key=lambda key: (-shared[key], key)):
            other = self._successors[key]
            is_kin = other.location == old.location or 2 * shared[key] >= min(old.size, other.size)
            if is_kin and missing & other.sentences:
                heirs.append(key)
                missing -= other.sentences
        return tuple(heirs), is_whole


def _content(document: Document, title: str) -> str:
    return short_hash(document.text, document.subject, title)


def _sentences(document: Document) -> set[int]:
    text = document.text
    blocks = [(block.start, block.end) for block in document.blocks] or split_paragraphs(text)
    return {hash(tuple(text[start:end].split())) for block in blocks for start, end in split_sentences(text, *block)}


def _key(removal: Removal) -> str:
    return removal.document or removal.period
