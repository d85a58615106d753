"""Scoring a partition's passages against one query, on scales that mean the same in every partition."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import repeat

import numpy as np

from eragraph.partition_server.format.partition import Partition
from eragraph.partition_server.format.vectors import EXACT_ROWS, Floats, Rows
from eragraph.shared.api.partition import Hit, Query, Surroundings
from eragraph.shared.errors import UsageError
from eragraph.shared.ranking import promise, trait_bonuses
from eragraph.shared.terms import stable_hash

# Passages are single sentences, in which a repeated word says little and length matters less than in documents.
_K1, _B = 0.6, 0.5
# A document's counts are set against the root of its number of passages, which needs no average over other periods.
_DOCUMENT_K1 = 0.3
_STEPS = np.array([[-5], [-4], [-3], [-2], [-1], [1], [2]])
_BEFORE, _NEAR, _AFTER = slice(0, 5), slice(3, 7), slice(5, 7)
_FADING = np.array([[0.7], [0.77], [0.85], [0.92], [1]], np.float32)
_MOST_SLOTS = 63
# In a large partition, only this many candidates of each kind are scored in full.
_SHORTLIST = 200
# What a passage gains for holding all of the words that a focus is after.
_COMPLETING = 0.3
_HINTS_READ = 3
_FACTS = ("document", "traits", "words", "fingerprint")


@dataclass(frozen=True, slots=True)
class Scored:
    """Scores for some passages; each array is in the order of `rows`."""

    rows: Rows
    cosine: Floats
    bm25: Floats
    coverage: Floats
    total: Floats
    around: tuple[Floats, Floats, Floats]
    """The first three fields of `Surroundings`."""


@dataclass(frozen=True, slots=True)
class _Words:
    """How the query's words match each of the partition's passages, and each of its documents."""

    bm25: Floats
    coverage: Floats
    held: Floats
    """One row for each slot."""
    slots: Rows
    document_bm25: Floats


def term_rows(partition: Partition, terms: Sequence[str]) -> list[int | None]:
    hashes = partition.terms.numbers("hash")
    if not len(hashes):
        return [None] * len(terms)
    wanted = [stable_hash(term) for term in terms]
    rows = hashes.searchsorted(np.array(wanted, np.int64))
    found = hashes.take(rows, mode="clip").tolist()
    return [row if held == key else None for row, held, key in zip(rows.tolist(), found, wanted, strict=True)]


def query_vector(partition: Partition, query: Query) -> Floats:
    # FAISS would read past the end of a shorter one.
    if len(query.vector) != 4 * partition.manifest.dimensions:
        raise UsageError(
            f"The question's vector does not fit {partition.manifest.period.label}, "
            f"which was built with {partition.manifest.settings.embedder}."
        )
    return np.frombuffer(query.vector, "<f4")


class Scorer:
    def __init__(self, partition: Partition, query: Query, average_length: float) -> None:
        self._partition = partition
        self._vector = query_vector(partition, query)
        self._weights = query.slot_weights
        self._bonuses = trait_bonuses(query.trait_weights)
        self._documents = partition.passages.numbers("document")
        self._bounds = partition.document_bounds
        self._words = _match_words(partition, query, average_length or 1.0, self._bounds)
        self._cosine = np.full(partition.passages.size, np.nan, np.float32)

    def score(self, rows: Rows, lacking: int = 0) -> Scored:
        words = self._words
        if len(rows) > EXACT_ROWS:
            lexical = rows[np.argpartition(-(words.bm25 + words.coverage)[rows], _SHORTLIST)[:_SHORTLIST]]
            rows = np.union1d(lexical, self._partition.passage_vectors.nearest(self._vector, _SHORTLIST, rows))
        near = self._near(rows)
        self._measure(rows, near)
        cosine, bm25 = self._cosine[rows], words.bm25[rows]
        bonus = self._bonuses[self._partition.passages.numbers("traits")[rows]]
        if lacking:
            wanted = np.array([weight * (lacking >> n & 1) for n, weight in enumerate(self._weights)], np.float32)
            bonus += _COMPLETING * _weighed_sum(wanted, words.held[:, rows]) / max(wanted.sum(), 1e-6)
        lead = (_FADING * (self._cosine + words.bm25)[near[_BEFORE]]).max(axis=0) / 2
        next_, after_next = self._cosine[near[_AFTER]]
        around = lead, (next_ + after_next) / 2, words.document_bm25[self._documents[rows]]
        return Scored(rows, cosine, bm25, words.coverage[rows], promise(cosine, bm25, *around) + bonus, around)

    def hits(self, scored: Scored, positions: Rows, query: int = 0, focus: int = 0) -> list[Hit]:
        rows, slots = scored.rows[positions], self._words.slots
        near_slots = np.bitwise_or.reduce(slots[self._near(rows)[_NEAR]]) | slots[rows]
        around = (*(column[positions] for column in scored.around), near_slots, self._document_slots(rows))
        scores = (column[positions].tolist() for column in (scored.cosine, scored.bm25, scored.coverage))
        facts = (self._partition.passages.numbers(name)[rows].tolist() for name in _FACTS)
        surroundings = map(Surroundings, *(column.tolist() for column in around))
        return list(map(Hit, rows.tolist(), repeat(query), repeat(focus), *scores, *facts, surroundings))

    def _document_slots(self, rows: Rows) -> Rows:
        # The slot at the end gives an empty last document a place to start.
        in_each = np.bitwise_or.reduceat(np.concatenate((self._words.slots, [0])), self._bounds[:-1])
        slots: Rows = in_each[self._documents[rows]]
        return slots

    def _near(self, rows: Rows) -> Rows:
        """One row for each step. At a document's edge, the passage at that edge stands in."""
        documents = self._documents[rows]
        near: Rows = np.minimum(np.maximum(rows + _STEPS, self._bounds[documents]), self._bounds[1:][documents] - 1)
        return near

    def _measure(self, rows: Rows, near: Rows) -> None:
        """Work out the cosines that an earlier focus has not."""
        wanted = np.zeros(len(self._cosine), np.bool_)
        wanted[rows] = wanted[near] = True
        new = (wanted & np.isnan(self._cosine)).nonzero()[0]
        cosine = self._partition.passage_vectors.cosines(self._vector, new)
        if self._partition.hints.size:
            self._lift_hinted(new, cosine)
        self._cosine[new] = cosine

    def _lift_hinted(self, rows: Rows, cosine: Floats) -> None:
        """A passage gains half of what a summary or likely question of its chunk would score above it."""
        partition = self._partition
        hints = partition.hint_vectors.nearest(self._vector, _HINTS_READ)
        likeness = partition.hint_vectors.cosines(self._vector, hints)
        for chunk, alike in zip(partition.hints.numbers("chunk")[hints], likeness, strict=True):
            inside = (rows >= partition.chunks.numbers("start")[chunk]) & (
                rows < partition.chunks.numbers("end")[chunk]
            )
            cosine[inside] = np.maximum(cosine[inside], (cosine[inside] + alike) / 2)


def best_positions(scores: Floats, count: int) -> Rows:
    """Best first; of equal scores, the earlier."""
    if len(scores) <= count:
        return np.argsort(-scores, kind="stable")
    contenders = np.flatnonzero(scores >= np.partition(scores, -count)[-count])
    return contenders[np.argsort(-scores[contenders], kind="stable")[:count]]


def _match_words(partition: Partition, query: Query, average_length: float, bounds: Rows) -> _Words:
    size, lengths = partition.passages.size, partition.passages.numbers("terms")
    held, slots = np.zeros((len(query.slot_weights), size), np.float32), np.zeros(size, np.int64)
    postings, frequencies = partition.terms.lists("passages"), partition.terms.lists("counts")
    passages, counts, weights = [], [], []
    for term, row in zip(query.terms, term_rows(partition, [term.text for term in query.terms]), strict=True):
        if row is None:
            continue
        passages.append(holders := postings[row].astype(np.int64))
        counts.append(frequencies[row])
        weights.append(term.weight)
        for slot in term.slots:
            if 0 <= slot < min(len(held), _MOST_SLOTS):
                own = held[slot]
                own[holders] = np.maximum(own[holders], counts[-1])
                slots[holders] |= 1 << slot
    if not passages:
        return _Words(
            np.zeros(size, np.float32), np.zeros(size, np.float32), held, slots, np.zeros(len(bounds), np.float32)
        )
    rows, count = np.concatenate(passages), np.concatenate(counts)
    which = np.arange(len(passages)).repeat([len(found) for found in passages])
    weight = np.array(weights)[which]
    norm = _K1 * (1 - _B) + lengths[rows] * (_K1 * _B / average_length)
    bm25 = np.bincount(rows, weight * (_K1 + 1) * count / (count + norm), size).astype(np.float32)

    # Postings are in document order, so each term's count in each document is the sum of one run.
    documents = partition.passages.numbers("document")[rows]
    keys = which * len(bounds) + documents
    runs = np.concatenate(([True], keys[1:] != keys[:-1])).nonzero()[0]
    count, documents = np.add.reduceat(count, runs), documents[runs]
    norm = _DOCUMENT_K1 * np.sqrt(bounds[documents + 1] - bounds[documents])
    document_bm25 = np.bincount(documents, weight[runs] * count / (count + norm), len(bounds)).astype(np.float32)
    coverage = _weighed_sum(np.array(query.slot_weights, np.float32), np.minimum(held, 1, out=held))
    return _Words(bm25, coverage, held, slots, document_bm25)


def _weighed_sum(weights: Floats, rows: Floats) -> Floats:
    # Not `@`, for which BLAS would wake threads that cost more than the sum.
    total: Floats = np.einsum("i,ij->j", weights, rows)
    return total
