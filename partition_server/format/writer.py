"""Writing a generation: its contents as columns, with the BM25 index and all else that search needs worked out once."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields, replace
from functools import lru_cache
from itertools import chain
from operator import attrgetter
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from eragraph.partition_server.contents import Chunk, Community, Contents, Entity, Hint, Passage, Relation
from eragraph.partition_server.format.columns import Lists, ParquetTable, serialise_table
from eragraph.partition_server.format.manifest import (
    FORMAT,
    INDEXES,
    MANIFEST,
    SOURCES,
    BuildSettings,
    Manifest,
    generation_id,
    identity_key,
    manifest_to_json,
    write_durably,
)
from eragraph.partition_server.format.partition import Partition
from eragraph.partition_server.format.vectors import serialise_index
from eragraph.partition_server.format.word_filter import word_filter
from eragraph.shared.api.partition import Trait
from eragraph.shared.documents import ROW, Document, short_hash
from eragraph.shared.periods import Period
from eragraph.shared.terms import count_words, foreign_stems, stable_hash, term_pairs, terms

Columns = dict[str, Sequence[Any]]

_PLACE = ("document", "context", "kind")
# A word of a passage's title, section or speaker counts for this much of one in the passage itself.
_CONTEXT_COUNT = 0.4
# A table row leaves it to its caption and headings to say what its figures are.
_ROW_CONTEXT_COUNT = 0.75
_MEASURES = ("words", "terms", "fingerprint")

Wording = tuple[str, str, bool]
"""All that a passage's postings depend on: its text, its title and context, and whether it is a table row."""
_Postings = tuple[NDArray[np.int64], NDArray[np.int32], NDArray[np.float32]]
"""The term's hash, the passage and the count of each posting."""


def write_generation(
    folder: Path, period: Period, settings: BuildSettings, contents: Contents, previous: Partition | None = None
) -> Manifest:
    """Fill `folder`, the manifest last. All of it is on disk when this returns. `previous` only saves work."""
    folder.mkdir(parents=True, exist_ok=True)
    sources = sorted(identity_key(document.identity) for document in contents.documents)
    files = {SOURCES: _write(folder / SOURCES, b"".join(sources))}
    for name, columns in _tabulate(period.label, contents, previous).items():
        files[f"{name}.parquet"] = _write(folder / f"{name}.parquet", serialise_table(name, columns))
    for name in INDEXES:
        files[f"{name}.faiss"] = _write(folder / f"{name}.faiss", serialise_index(getattr(contents.vectors, name)))
    manifest = Manifest(
        format=FORMAT,
        period=period,
        generation="",
        settings=settings,
        dimensions=contents.vectors.passages.shape[1],
        documents=len(contents.documents),
        passages=len(contents.passages),
        entities=len(contents.entities),
        communities=len(contents.communities),
        files=files,
    )
    manifest = replace(manifest, generation=generation_id(manifest))
    _write(folder / MANIFEST, manifest_to_json(manifest).encode())
    return manifest


def _write(path: Path, content: bytes) -> str:
    write_durably(path, content)
    return hashlib.sha256(content).hexdigest()


def _tabulate(period: str, contents: Contents, previous: Partition | None) -> dict[str, Columns]:
    documents, passages = contents.documents, contents.passages
    texts = [documents[passage.document].text[passage.start : passage.end] for passage in passages]
    placed = _columns(Passage, passages)
    wordings = _wordings([document.title for document in documents], texts, *(placed[name] for name in _PLACE))
    # Format 1 has no terms for the stems of other languages.
    postings, measures = _invert(wordings, previous if previous and previous.manifest.format > 1 else None)
    return {
        "documents": {**_documents(documents, previous), "analysis": contents.analyses or [b""] * len(documents)},
        "passages": {
            **placed,
            **measures,
            "text": texts,
            "traits": [passage.traits | (Trait.FILLER.value * passage.filler) for passage in passages],
            "names": _names_in_passages(contents),
        },
        "chunks": _columns(Chunk, contents.chunks),
        "terms": postings,
        "entities": {
            **_columns(Entity, contents.entities),
            "id": [short_hash(period, entity.name, entity.type) for entity in contents.entities],
            "aliases": [[(alias.name, alias.kind) for alias in entity.aliases] for entity in contents.entities],
            "relations": _relations_of_entities(contents),
        },
        "relations": _columns(Relation, contents.relations),
        "communities": {
            **_columns(Community, contents.communities),
            "findings": [[(f.passages, f.text) for f in community.findings] for community in contents.communities],
            "passages": _passages_of_communities(contents),
        },
        "hints": _columns(Hint, contents.hints),
    }


def _wordings(titles: Sequence[str], texts: Sequence[str], *place: Sequence[Any]) -> list[Wording]:
    return [
        (text, f"{titles[document]}\n{context}", kind == ROW)
        for text, document, context, kind in zip(texts, *place, strict=True)
    ]


def _columns(kind: type[Any], records: Sequence[object]) -> Columns:
    return {field.name: list(map(attrgetter(field.name), records)) for field in fields(kind)}


def _documents(documents: Sequence[Document], previous: Partition | None) -> Columns:
    filters = {}
    if previous and "words" in previous.documents.columns:
        filters = dict(zip(previous.documents.values("text"), previous.documents.values("words"), strict=True))
    return {
        **_columns(Document, documents),
        "words": [filters.get(document.text) or word_filter(document.text) for document in documents],
        "date_start": [document.date.start for document in documents],
        "date_end": [document.date.end for document in documents],
        "metadata": [list(document.metadata.items()) for document in documents],
        "links": [list(document.links.items()) for document in documents],
        "blocks": [[(b.start, b.end, b.kind, b.context, b.page) for b in document.blocks] for document in documents],
    }


def _names_in_passages(contents: Contents) -> list[list[int]]:
    names: list[list[int]] = [[] for _ in contents.passages]
    for position, entity in enumerate(contents.entities):
        if entity.type != "concept":
            for passage in entity.passages:
                names[passage].append(position)
    return names


def _relations_of_entities(contents: Contents) -> list[list[int]]:
    """Each entity's relations, strongest first."""
    found: list[list[int]] = [[] for _ in contents.entities]
    for position, relation in sorted(enumerate(contents.relations), key=lambda entry: -entry[1].weight):
        for end in {relation.source, relation.target}:
            found[end].append(position)
    return found


def _passages_of_communities(contents: Contents) -> list[list[int]]:
    """A community's findings, and the passages that are more about it than about any other of its level."""
    communities, entities = contents.communities, contents.entities
    found = [{p for finding in community.findings for p in finding.passages} for community in communities]
    for level in {community.level for community in communities}:
        members = [(n, entities[e].passages) for n, c in enumerate(communities) if c.level == level for e in c.entities]
        sizes = np.array([len(passages) for _, passages in members], np.int64)
        mentions = np.fromiter(chain.from_iterable(passages for _, passages in members), np.int64)
        holders = np.array([n for n, _ in members], np.int64).repeat(sizes)
        pairs, places = np.unique(mentions * len(communities) + holders, return_inverse=True)
        # A rare entity says more about a passage than a common one does.
        pull = np.bincount(places, np.rint(1000 / np.sqrt(sizes.repeat(sizes))))
        passages, holders = np.divmod(pairs[np.argsort(-pull, kind="stable")], len(communities))
        passages, strongest = np.unique(passages, return_index=True)
        for passage, holder in zip(passages.tolist(), holders[strongest].tolist(), strict=True):
            if not contents.passages[passage].filler:
                found[holder].add(passage)
    return [sorted(passages) for passages in found]


def _invert(wordings: Sequence[Wording], earlier: Partition | None) -> tuple[dict[str, Any], dict[str, Any]]:
    """The terms table, and the columns of the passages table that count words. Only new passages are read."""
    held = []
    if earlier:
        held = _wordings(earlier.documents.values("title"), *map(earlier.passages.values, ("text", *_PLACE)))
    before = _earlier_rows(wordings, held)
    kept, new = np.flatnonzero(before >= 0), np.flatnonzero(before < 0)
    measures = np.zeros((len(wordings), len(_MEASURES)), np.int64)
    postings = [_postings(wordings, new.tolist(), measures)]
    if earlier and len(kept):
        measures[kept] = np.stack([earlier.passages.numbers(name) for name in _MEASURES], axis=1)[before[kept]]
        moved = np.full(len(held), -1, np.int32)
        moved[before[kept]] = kept
        postings.append(_renumbered(earlier.terms, moved))
    return _by_term(postings), dict(zip(_MEASURES, measures.T.tolist(), strict=True))


def _earlier_rows(wordings: Sequence[Wording], earlier: Sequence[Wording]) -> NDArray[np.int64]:
    """Where each passage was, or -1. No row is given twice."""
    rows: dict[Wording, list[int]] = {}
    for row, wording in enumerate(earlier):
        rows.setdefault(wording, []).append(row)
    return np.array([free.pop() if (free := rows.get(wording)) else -1 for wording in wordings], np.int64)


def _postings(wordings: Sequence[Wording], rows: Iterable[int], measures: NDArray[np.int64]) -> _Postings:
    """Also fills these rows of `measures`."""
    hashes: list[int] = []
    passages: list[int] = []
    counts: list[float] = []
    context_terms = lru_cache(maxsize=64)(terms)
    for row in rows:
        text, context, is_row = wordings[row]
        own = terms(text)
        around = dict.fromkeys(context_terms(context), _ROW_CONTEXT_COUNT if is_row else _CONTEXT_COUNT)
        held: Mapping[str, float] = {**around, **Counter([*own, *term_pairs(own), *foreign_stems(text)])}
        hashes += map(stable_hash, held)
        passages += [row] * len(held)
        counts += held.values()
        measures[row] = count_words(text), len(own), stable_hash(" ".join(own) or text)
    return np.array(hashes, np.int64), np.array(passages, np.int32), np.array(counts, np.float32)


def _renumbered(table: ParquetTable, moved: NDArray[np.int32]) -> _Postings:
    holders = table.lists("passages")
    passages = moved[holders.values]
    stay = passages >= 0
    return table.numbers("hash").repeat(holders.lengths())[stay], passages[stay], table.lists("counts").values[stay]


def _by_term(postings: Sequence[_Postings]) -> dict[str, Any]:
    """Sorted by hash, so that a term is found without a dictionary."""
    hashes, passages, counts = (np.concatenate(parts) for parts in zip(*postings, strict=True))
    # Most postings come from the generation before, in order, of which a stable sort takes advantage.
    order = np.argsort(hashes, kind="stable")
    distinct, starts, sizes = np.unique(hashes[order], return_index=True, return_counts=True)
    order = order[np.argsort((starts << 32).repeat(sizes) | passages[order], kind="stable")]
    offsets, counts = np.append(starts, len(order)).astype(np.int32), counts[order].astype(np.float32)
    in_own_text = np.diff(np.append(0, np.cumsum(counts >= 1))[offsets])
    return {
        "hash": distinct,
        "frequency": np.maximum(1, in_own_text).astype(np.int32),
        "passages": Lists(offsets, passages[order]),
        "counts": Lists(offsets, counts),
    }
