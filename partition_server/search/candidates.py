"""Finding candidate passages."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from eragraph.partition_server.format.partition import Partition
from eragraph.partition_server.format.vectors import EXACT_ROWS, Rows
from eragraph.partition_server.search.lookup import fetch
from eragraph.partition_server.search.scoring import Scored, Scorer, best_positions, query_vector, term_rows
from eragraph.partition_server.search.selection import allowed_passages, focused_rows
from eragraph.shared.api.partition import (
    FetchRequest,
    Hit,
    Query,
    SearchReply,
    SearchRequest,
    TermStatsReply,
    TermStatsRequest,
)
from eragraph.shared.ranking import enough_passages


def term_stats(partition: Partition, request: TermStatsRequest) -> TermStatsReply:
    counts = partition.terms.numbers("frequency")
    frequencies = (0 if row is None else int(counts[row]) for row in term_rows(partition, request.terms))
    whole = (partition.terms.numbers("hash").tobytes(), counts.tobytes()) if request.whole else ()
    return TermStatsReply(partition.passages.size, partition.total_terms, tuple(frequencies), *whole)


def search(partition: Partition, request: SearchRequest) -> SearchReply:
    allowed = allowed_passages(partition, request.filter)
    foci = [focused_rows(partition, focus, allowed) for focus in request.foci]
    if request.glance and partition.passages.size <= EXACT_ROWS and not partition.hints.size:
        return SearchReply(tuple(_glance(partition, request.queries, foci)))
    hits: list[Hit] = []
    for query_number, query in enumerate(request.queries if any(map(len, foci)) else ()):
        scorer = Scorer(partition, query, request.average_length)
        for focus_number, rows in enumerate(foci):
            if not len(rows):
                continue
            scored = scorer.score(rows, request.foci[focus_number].lacking)
            hits += scorer.hits(scored, _best(partition, scored, request), query_number, focus_number)
    passages = tuple(dict.fromkeys(hit.passage for hit in hits)) if request.with_text else ()
    return SearchReply(tuple(hits), fetch(partition, FetchRequest(request.partition, passages)).quotes)


def _glance(partition: Partition, queries: Sequence[Query], foci: Sequence[Rows]) -> Iterator[Hit]:
    """By a passage's own meaning and words alone. In a small period that is a quarter of the work of a search."""
    holders, counts = partition.terms.lists("passages"), partition.terms.lists("counts")
    for query_number, query in enumerate(queries):
        vector, words = query_vector(partition, query), np.zeros(partition.passages.size, np.float32)
        for term, row in zip(query.terms, term_rows(partition, [term.text for term in query.terms]), strict=True):
            if row is not None:
                words[holders[row]] += term.weight * np.minimum(counts[row], 1)
        for focus_number, rows in enumerate(foci):
            if len(rows):
                cosine, bm25 = partition.passage_vectors.cosines(vector, rows), words[rows]
                best = (cosine + bm25).argmax()
                scores = float(cosine[best]), float(bm25[best])
                yield Hit(int(rows[best]), query_number, focus_number, *scores, 0.0, 0, 0, 0, 0)


def _best(partition: Partition, scored: Scored, request: SearchRequest) -> Rows:
    limit = max(1, request.limit)
    if request.each_document <= 0:
        best = best_positions(scored.total, limit)
        if 0 < request.enough < len(best):
            lengths = partition.passages.numbers("words")[scored.rows[best]].tolist()
            return best[: enough_passages(request.enough, lengths)]
        return best
    order, seen, kept = best_positions(scored.total, len(scored.rows)), Counter[int](), list[int]()
    for place, document in enumerate(partition.passages.numbers("document")[scored.rows[order]].tolist()):
        seen[document] += 1
        if seen[document] <= request.each_document:
            kept.append(place)
            if len(kept) == limit:
                break
    return order[kept]
