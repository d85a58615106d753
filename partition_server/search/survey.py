"""Many periods looked at in one pass, since a call to each would cost more than the looking does."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from eragraph.partition_server.format.columns import Lists
from eragraph.partition_server.format.partition import Partition
from eragraph.partition_server.format.vectors import Floats
from eragraph.partition_server.search.grep import grep
from eragraph.partition_server.search.phrases import matcher_of, squeezed
from eragraph.shared.api.partition import GrepManyReply, Query, SurveyReply
from eragraph.shared.api.text import GrepRequest, Phrase
from eragraph.shared.terms import stable_hash

# Beyond these, a period's own work outweighs a call to it, and a copy of its tables would only cost memory.
_MOST_DOCUMENTS, _MOST_PASSAGES = 2_000, 200
# So much is done in the call that finds the phrases. More is left to calls of its own, which take turns with others.
_GREPPED_PERIODS, _GREPPED_PASSAGES = 32, 50_000

_texts = WeakKeyDictionary[Partition, dict[int, bytes]]()


class Survey:
    """Of some open partitions, by their generations. Their tables are joined when they are first needed."""

    def __init__(self, partitions: Mapping[str, Partition]) -> None:
        self._partitions = partitions

    def nearest(self, queries: Sequence[Query]) -> SurveyReply:
        return self._passages.nearest(queries) if self._passages and queries else SurveyReply()

    def grep(self, request: GrepRequest) -> GrepManyReply:
        if not (request.phrases and self._words):
            return GrepManyReply()
        holders = self._words.holding(request.phrases)
        without = tuple([generation for generation in self._words.generations if generation not in holders])
        if len(holders) > _GREPPED_PERIODS or sum(own.passages.size for own in holders.values()) > _GREPPED_PASSAGES:
            return GrepManyReply(without)
        each = replace(request, quotes=math.ceil(request.quotes / max(1, len(holders))))
        return GrepManyReply(without, tuple(holders), tuple(grep(partition, each) for partition in holders.values()))

    @cached_property
    def _words(self) -> "_Words | None":
        """Formats 1 and 2 have no filter of words."""
        usable = {
            generation: partition
            for generation, partition in self._partitions.items()
            if "words" in partition.documents.columns and 0 < partition.documents.size <= _MOST_DOCUMENTS
        }
        return _Words(usable) if usable else None

    @cached_property
    def _passages(self) -> "_Passages | None":
        """A hint can lift a passage, so periods that have any are left out. So are those of another embedder."""
        small = {
            g: p for g, p in self._partitions.items() if 0 < p.passages.size <= _MOST_PASSAGES and not p.hints.size
        }
        sizes = {partition.manifest.dimensions for partition in small.values()}
        return _Passages(small) if len(sizes) == 1 else None


class _Words:
    def __init__(self, partitions: Mapping[str, Partition]) -> None:
        self.generations = tuple(partitions)
        filters = [partition.documents.lists("words") for partition in partitions.values()]
        offsets = np.concatenate([[0], *(own.lengths() for own in filters)]).cumsum().astype(np.int32)
        self._filters = Lists(offsets, np.concatenate([own.values for own in filters]))
        self._documents = [(name, own, row) for name, own in partitions.items() for row in range(own.documents.size)]

    def holding(self, phrases: Sequence[Phrase]) -> dict[str, Partition]:
        """Those that may. A rare phrase is often made of common words, so the documents with those are searched too."""
        holders = {}
        for matcher in map(matcher_of, phrases):
            for number in np.flatnonzero(matcher.among(self._filters)).tolist():
                generation, partition, row = self._documents[number]
                if generation not in holders and (matcher.needles is None or _has(partition, row, matcher.needles)):
                    holders[generation] = partition
        return holders


def _has(partition: Partition, document: int, needles: Sequence[bytes]) -> bool:
    texts = _texts.setdefault(partition, {})
    if document not in texts:
        texts[document] = squeezed(partition.documents.cell("text", document))
    return any(needle in texts[document] for needle in needles)


class _Passages:
    def __init__(self, partitions: Mapping[str, Partition]) -> None:
        self._generations = tuple(partitions)
        self._firsts = np.cumsum([0, *(partition.passages.size for partition in partitions.values())])[:-1]
        self._vectors = np.concatenate([partition.passage_vectors.vectors() for partition in partitions.values()])
        hashes, rows, counts = [], [], []
        for first, partition in zip(self._firsts, partitions.values(), strict=True):
            holders = partition.terms.lists("passages")
            hashes.append(partition.terms.numbers("hash").repeat(holders.lengths()))
            rows.append(holders.values + first)
            counts.append(partition.terms.lists("counts").values)
        order = np.concatenate(hashes).argsort()
        self._hashes, self._rows, self._counts = (np.concatenate(parts)[order] for parts in (hashes, rows, counts))

    def nearest(self, queries: Sequence[Query]) -> SurveyReply:
        if any(len(query.vector) != self._vectors[0].nbytes for query in queries):
            return SurveyReply()
        best = np.maximum.reduceat(np.column_stack([self._scores(query) for query in queries]), self._firsts)
        return SurveyReply(self._generations, tuple(best.ravel().tolist()))

    def _scores(self, query: Query) -> Floats:
        scores: Floats = np.einsum("ij,j->i", self._vectors, np.frombuffer(query.vector, "<f4"))
        keys = np.array([stable_hash(term.text) for term in query.terms], np.int64)
        runs = map(slice, self._hashes.searchsorted(keys), self._hashes.searchsorted(keys, "right"))
        for term, run in zip(query.terms, runs, strict=True):
            scores[self._rows[run]] += term.weight * np.minimum(self._counts[run], 1)
        return scores
