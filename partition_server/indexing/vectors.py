"""Vectors for everything that is searched by meaning."""

import re
from collections.abc import Callable, Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from eragraph.partition_server.contents import (
    Chunk,
    Community,
    Contents,
    Entity,
    Hint,
    Passage,
    Relation,
    Vectors,
    rounded,
)
from eragraph.partition_server.format.partition import Partition, records
from eragraph.partition_server.format.vectors import VectorIndex
from eragraph.partition_server.indexing.passages import passage_texts
from eragraph.shared.documents import ROW, Document
from eragraph.shared.embedding import Embedder

Progress = Callable[[str, int, int], None]
"""Called with the stage, how much of it is done, and its total."""
Rows = NDArray[np.float32]

CONTEXT_CHARACTERS = 80
"""Enough of a row's context to name its table, and not so much that all its rows look alike."""
MOST_POOLED = 32
"""The mean of more passages than this hardly moves."""

_FIGURES = re.compile(
    r"(?<!\S)(?:[-–—$€£¥(]*\d[\d.,]*[%)]*|[|$%—–])(?:\s+(?:[-–—$€£¥(]*\d[\d.,]*[%)]*|[|$%—–]))+(?!\S)"
)
_ADDRESS = re.compile(r"\(?https?://[!-~]+")


class VectorBank:
    """Embeds each distinct text once, and not at all if the previous generation holds it."""

    def __init__(self, embedder: Embedder, previous: Partition | None = None, progress: Progress | None = None) -> None:
        self._embedder = embedder
        self._progress = progress
        self._lent = _lend(previous) if previous and previous.manifest.dimensions == embedder.dimensions else {}
        self._known: dict[str, Rows] = {}
        self.embedded = 0
        self.reused = 0

    def embed(self, texts: Sequence[str]) -> Rows:
        wanted = [text for text in dict.fromkeys(texts) if text not in self._known]
        new = [text for text in wanted if text not in self._lent]
        self._known.update((text, self._lent[text]) for text in wanted if text in self._lent)
        if new:
            self._known.update(zip(new, rounded(self._embed_new(new)), strict=True))
        self.embedded += len(new)
        self.reused += len(wanted) - len(new)
        return np.array([self._known[text] for text in texts], np.float32).reshape(-1, self._embedder.dimensions)

    def _embed_new(self, texts: Sequence[str]) -> Rows:
        def advance(done: int) -> None:
            if self._progress:
                self._progress("embedding", done, len(texts))

        advance(0)
        return self._embedder.embed_passages(texts, advance)


def embed_contents(
    documents: Sequence[Document],
    passages: Sequence[Passage],
    chunks: Sequence[Chunk],
    entities: Sequence[Entity],
    relations: Sequence[Relation],
    communities: Sequence[Community],
    hints: Sequence[Hint],
    bank: VectorBank,
    rows: Rows,
) -> Contents:
    """Add the vectors. What a model wrote is embedded; what was picked is the mean of its passages' `rows`."""

    def vectors(texts: Sequence[str | None], sources: Sequence[Sequence[int]]) -> Rows:
        result = np.empty((len(texts), rows.shape[1]), np.float32)
        written = {n: text for n, text in enumerate(texts) if text is not None}
        result[list(written)] = bank.embed(list(written.values()))
        for n, source in enumerate(sources):
            if n not in written:
                result[n] = pool(rows, source)
        return rounded(result)

    entity_texts, relation_texts, report_texts = _written_texts(entities, relations, communities)
    found = Vectors(
        passages=rows,
        entities=vectors(entity_texts, [entity.passages for entity in entities]),
        relations=vectors(relation_texts, [r.passages for r in relations]) if any(relation_texts) else rows[:0],
        communities=vectors(report_texts, [_sources(community) for community in communities]),
        hints=bank.embed([hint.text for hint in hints]),
    )
    return Contents(documents, passages, chunks, entities, relations, communities, hints, found)


def embedding_texts(documents: Sequence[Document], passages: Sequence[Passage]) -> list[str]:
    """What the embedder reads of each passage. Web addresses and runs of figures cost time and carry no meaning."""
    texts = passage_texts(documents, passages)
    return [_embedding_text(text, p.kind, p.context) for p, text in zip(passages, texts, strict=True)]


def _embedding_text(text: str, kind: str, context: str) -> str:
    plain = _ADDRESS.sub(" ", text) if "://" in text else text
    if kind == ROW:
        plain = f"{_FIGURES.sub(' ', plain)} {_FIGURES.sub(' ', context)[:CONTEXT_CHARACTERS]}"
    is_tidy = plain.isprintable() and "  " not in plain
    return (plain.strip() if is_tidy else " ".join(plain.split())) or text


def _written_texts(
    entities: Sequence[Entity], relations: Sequence[Relation], communities: Sequence[Community]
) -> tuple[list[str | None], list[str | None], list[str | None]]:
    """The text to embed for each record, or None where its passages stand for it."""
    # Only a model describes relations, so they tell who made the graph.
    described = any(relation.description for relation in relations)
    return (
        [f"{e.name}: {e.description}" if described or not e.passages else None for e in entities],
        [
            f"{', '.join(r.keywords)}: {entities[r.source].name}, {entities[r.target].name}. {r.description}"
            if r.description or not r.passages
            else None
            for r in relations
        ],
        [
            f"{c.title}. {c.summary}" if any(finding.text for finding in c.findings) or not _sources(c) else None
            for c in communities
        ],
    )


def _sources(community: Community) -> list[int]:
    return [passage for finding in community.findings for passage in finding.passages]


def pool(rows: Rows, sources: Sequence[int]) -> Rows:
    """The mean direction of these rows, or zeros if there are none."""
    if len(sources) == 1:
        return np.asarray(rows[sources[0]])
    total: Rows = rows[list(sources[:: len(sources) // MOST_POOLED + 1])].sum(axis=0)
    return np.asarray(total / (np.linalg.norm(total) or 1.0), np.float32)


def _lend(previous: Partition) -> dict[str, Rows]:
    passages = map(_embedding_text, *map(previous.passages.values, ("text", "kind", "context")))
    kinds: list[tuple[Iterable[str | None], VectorIndex]] = [(previous.hints.values("text"), previous.hint_vectors)]
    # Rules describe no relation and write no report, so their graph has next to nothing to lend.
    if (previous.manifest.settings.extractor, previous.manifest.settings.reporter) != ("fast", "fast"):
        entities, relations, reports = _written_texts(
            records(Entity, previous.entities),
            records(Relation, previous.relations),
            records(Community, previous.communities),
        )
        kinds += (entities, previous.entity_vectors), (reports, previous.community_vectors)
        if isinstance(previous.relation_vectors, VectorIndex):
            kinds.append((relations, previous.relation_vectors))
    is_rounded = previous.manifest.format > 1
    return {
        text: row
        for texts, index in (*kinds, (passages, previous.passage_vectors))
        for text, row in zip(texts, index.vectors() if is_rounded else rounded(index.vectors()), strict=True)
        if text is not None
    }
