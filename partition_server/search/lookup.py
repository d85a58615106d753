"""Reading out what is already chosen: passages, documents, entities, and the graph around them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np

from eragraph.partition_server.format.partition import Partition
from eragraph.partition_server.format.vectors import Floats, Rows
from eragraph.partition_server.search.pieces import find_keys, passage_key, piece_key, pieces_of
from eragraph.partition_server.search.scoring import best_positions, query_vector
from eragraph.partition_server.search.selection import Mask, allowed_passages, selected_documents
from eragraph.shared.api.history import SKETCH_SIZE, Edition, EditionsReply, EditionsRequest
from eragraph.shared.api.partition import (
    Alias,
    DocumentInfo,
    DocumentsRequest,
    EntitiesRequest,
    EntityInfo,
    ExploreReply,
    ExploreRequest,
    FetchReply,
    FetchRequest,
    Query,
    Quote,
    RelationInfo,
    ReportInfo,
)
from eragraph.shared.api.text import NO_PASSAGE, Place
from eragraph.shared.documents import short_hash
from eragraph.shared.errors import UsageError
from eragraph.shared.terms import terms

_NEIGHBOURS = 8
_SIMILAR_ENTITIES = 5
_REPORTS = 3
_SOURCES = 3
# Relations are looked at this many times over, since a filter may leave some without a source.
_SPARE = 8
# Matching all of a theme's words counts for about as much as a close vector does.
_KEYWORD_WEIGHT = 0.5
# A page with its sketches stays under gRPC's 4 MB. A period with more is a table of rows, and gets no sketches.
_PAGE = 2_000


def fetch(partition: Partition, request: FetchRequest) -> FetchReply:
    if not all(0 <= row < partition.passages.size for row in request.passages):
        raise UsageError(f"{partition.manifest.period.label} has no such passage.")
    places = list(request.places)
    for document, piece in find_keys(partition, request.keys):
        pieces = pieces_of(partition, document)
        places.append(Place(document, int(pieces.starts[piece]), int(pieces.ends[piece])))
    return FetchReply((*_quotes(partition, list(request.passages)), *_quotes_at(partition, places)))


def _quotes(partition: Partition, rows: list[int]) -> Iterator[Quote]:
    table, ids = partition.passages, partition.entities.values("id")
    numbers = (table.numbers(name)[rows].tolist() for name in ("document", "start", "end", "traits"))
    names, pages, documents = table.lists("names"), table.values("page"), partition.document_infos
    for row, document, start, end, traits in zip(rows, *numbers, strict=True):
        text = table.cell("text", row)
        yield Quote(
            row,
            documents[document],
            start,
            end,
            text,
            table.cell("context", row),
            pages[row],
            traits,
            tuple([ids[entity] for entity in names[row].tolist()]),
            passage_key(partition, row, text),
        )


def _quotes_at(partition: Partition, places: Sequence[Place]) -> Iterator[Quote]:
    """Each is known by the piece in which it begins."""
    for document, own in groupby(places, key=lambda place: place.document):
        text = partition.documents.cell("text", document) if 0 <= document < partition.documents.size else ""
        for place in own:
            if not (0 <= place.start < place.end <= len(text) and text.strip()):
                raise UsageError(f"{partition.manifest.period.label} has no such text.")
            pieces, written = pieces_of(partition, document), text[place.start : place.end]
            piece = pieces.at(place.start)
            if (row := pieces.passage_near(piece)) == pieces.passages[piece] != NO_PASSAGE:
                yield replace(next(_quotes(partition, [row])), start=place.start, end=place.end, text=written)
            else:
                page = None if row == NO_PASSAGE else partition.passages.values("page")[row]
                info, key = partition.document_infos[document], piece_key(partition, document, text, piece)
                yield Quote(NO_PASSAGE, info, place.start, place.end, written, page=page, key=key)


def list_documents(partition: Partition, request: DocumentsRequest) -> list[DocumentInfo]:
    starts, ends = partition.document_days
    chosen = np.ones(partition.documents.size, np.bool_)
    if request.ids or request.series:
        ids, series = set(request.ids), set(request.series)
        chosen = np.fromiter(map(ids.__contains__, partition.documents.values("id")), np.bool_)
        if series:
            chosen |= np.array([not series.isdisjoint(own) for own in partition.documents.values("series")], np.bool_)
    if request.dates:
        chosen &= (starts < request.dates.end.toordinal()) & (ends > request.dates.start.toordinal())
    rows = np.flatnonzero(chosen)
    rows = rows[np.lexsort((ends[rows], starts[rows]))][max(0, request.offset) :][: request.limit]
    infos = partition.describe_documents(rows.tolist(), request.with_text)
    if request.with_blocks:
        return [replace(info, blocks=partition.blocks_of(row)) for row, info in zip(rows.tolist(), infos, strict=True)]
    return infos


def list_entities(partition: Partition, request: EntitiesRequest) -> list[EntityInfo]:
    names = partition.entities.values("name")
    sources, targets = partition.relations.numbers("source"), partition.relations.numbers("target")
    entities = []
    for row, more in enumerate(partition.entities.rows("forms", "aliases")):
        entity = entity_info(partition, row)
        relations = partition.entities.lists("relations")[row][:_NEIGHBOURS]
        others = (sources[relations] + targets[relations] - row).tolist()
        vector = b"" if entity.type == "concept" else partition.entity_vectors.vector(row).astype(np.float16).tobytes()
        entities.append(
            replace(
                entity,
                forms=tuple(more["forms"]),
                aliases=tuple(Alias(**alias) for alias in more["aliases"]),
                neighbours=tuple(names[other] for other in others),
                vector=vector,
            )
        )
    return entities


def entity_info(partition: Partition, row: int) -> EntityInfo:
    table = partition.entities
    passages, own = table.lists("passages")[row], table.lists("subject_of")[row]
    # As in a timeline, a document that never names its subject counts once.
    silent = len(set(own.tolist()) - set(partition.passages.numbers("document")[passages].tolist())) if len(own) else 0
    return EntityInfo(
        id=table.values("id")[row],
        name=table.values("name")[row],
        type=table.values("type")[row],
        description=table.cell("description", row),
        mentions=len(passages) + silent,
        is_subject=len(own) > 0,
    )


def explore(partition: Partition, request: ExploreRequest) -> ExploreReply:
    allowed, limit = allowed_passages(partition, request.filter), max(1, request.limit)
    entities = partition.entity_rows(request.entities)
    if request.like:
        entities = list(dict.fromkeys([*entities, *_similar_entities(partition, request.like, allowed)]))
    around = [partition.entities.lists("relations")[entity] for entity in entities]
    rows = np.unique(np.concatenate([np.empty(0, np.int64), *around]))
    if request.theme:
        theme = query_vector(partition, request.theme)
        rows = np.union1d(rows, partition.relation_vectors.nearest(theme, limit * _SPARE))
    if allowed is not None:
        rows = rows[[bool(allowed[partition.relations.lists("passages")[row]].any()) for row in rows.tolist()]]
    rows, scores = _rank_relations(partition, rows, request.theme or request.like, limit)
    relations = (_relation_info(partition, row, score, allowed) for row, score in zip(rows, scores, strict=True))
    return ExploreReply(
        entities=tuple(entity_info(partition, entity) for entity in entities),
        relations=tuple(relations),
        # A report sums up documents that a filter may have ruled out.
        reports=_reports(partition, entities) if allowed is None else (),
    )


def _similar_entities(partition: Partition, query: Query, allowed: Mask | None) -> list[int]:
    nearest = partition.entity_vectors.nearest(query_vector(partition, query), _SIMILAR_ENTITIES * _SPARE).tolist()
    mentions = partition.entities.lists("passages")
    return [row for row in nearest if allowed is None or allowed[mentions[row]].any()][:_SIMILAR_ENTITIES]


def _rank_relations(partition: Partition, rows: Rows, query: Query | None, limit: int) -> tuple[Rows, Floats]:
    if query is None:
        scores = partition.relations.numbers("weight")[rows].astype(np.float32)
    else:
        scores = partition.relation_vectors.cosines(query_vector(partition, query), rows)
        closest = best_positions(scores, limit * _SPARE)
        rows, scores = rows[closest], scores[closest]
        scores += _KEYWORD_WEIGHT * np.array([_keyword_match(partition, row, query) for row in rows], np.float32)
    best = best_positions(scores, limit)
    return rows[best], scores[best]


def _keyword_match(partition: Partition, row: int, query: Query) -> float:
    names, table = partition.entities.values("name"), partition.relations
    ends = (names[table.numbers(end)[row]] for end in ("source", "target"))
    held = set(terms(" ".join([*ends, *table.cell("keywords", row)])))
    slots = {slot for term in query.terms if term.text in held for slot in term.slots}
    return sum(weight for slot, weight in enumerate(query.slot_weights) if slot in slots)


def _relation_info(partition: Partition, row: int, score: float, allowed: Mask | None) -> RelationInfo:
    table, ids, names = partition.relations, partition.entities.values("id"), partition.entities.values("name")
    source, target = table.numbers("source")[row], table.numbers("target")[row]
    passages = table.lists("passages")[row]
    return RelationInfo(
        source=ids[source],
        target=ids[target],
        source_name=names[source],
        target_name=names[target],
        weight=float(table.numbers("weight")[row]),
        score=float(score),
        description=table.cell("description", row),
        keywords=tuple(table.cell("keywords", row)),
        passages=tuple((passages if allowed is None else passages[allowed[passages]])[:_SOURCES].tolist()),
    )


def _reports(partition: Partition, entities: list[int]) -> tuple[ReportInfo, ...]:
    """Of the communities that hold the most of these entities, the smallest."""
    table = partition.communities
    members = table.lists("entities")
    holders = np.searchsorted(members.offsets, np.flatnonzero(np.isin(members.values, entities)), side="right") - 1
    held, sizes = np.bincount(holders, minlength=table.size), members.lengths()
    rows = sorted(np.flatnonzero(held).tolist(), key=lambda row: (-held[row], sizes[row]))[:_REPORTS]
    return tuple(
        ReportInfo(partition.community_id(row), *(table.cell(name, row) for name in ("title", "summary", "rating")))
        for row in rows
    )


def list_editions(partition: Partition, request: EditionsRequest) -> EditionsReply:
    documents, selected = partition.document_infos, np.flatnonzero(selected_documents(partition, request.selection))
    lists_all = len(selected) == 1 or request.selection.filter.title
    rows = [row for row in selected.tolist() if lists_all or documents[row].series or documents[row].version]
    page = rows[max(0, request.offset) :][:_PAGE]
    sketches = _sketches(partition) if request.with_sketches and 0 < len(rows) <= _PAGE else {}
    firsts = partition.document_bounds.tolist()
    editions = []
    for row in page:
        document = documents[row]
        identity = short_hash("source", partition.documents.cell("identity", row))
        editions.append(
            Edition(
                document.id,
                document.title,
                document.subject,
                document.source,
                document.date,
                identity=identity if identity in document.series else "",
                titled=any(key != identity for key in document.series),
                first_passage=firsts[row],
                passages=firsts[row + 1] - firsts[row],
                sketch=sketches.get(row, b""),
                version=document.version,
            )
        )
    return EditionsReply(tuple(editions), len(selected), more=request.offset + _PAGE < len(rows))


def _sketches(partition: Partition) -> dict[int, bytes]:
    """The terms are stored in the order of their hashes, so a document's first ones are a fair sample of them all."""
    postings, counts = partition.terms.lists("passages"), partition.terms.lists("counts")
    # A count below 1 stands for a word of the title or section.
    own = counts.values >= 1
    hashes = (partition.terms.numbers("hash") >> 32).astype("<i4").repeat(postings.lengths())[own]
    documents = partition.passages.numbers("document")[postings.values[own]]
    order = np.argsort(documents, kind="stable")
    held, starts = np.unique(documents[order], return_index=True)
    each = zip(held.tolist(), np.split(hashes[order], starts[1:]), strict=False)
    return {row: np.unique(found)[:SKETCH_SIZE].tobytes() for row, found in each}
