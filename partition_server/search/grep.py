"""Every place in a partition's text where some phrases stand. Nothing is ranked away."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import chain
from operator import and_, or_
from weakref import WeakKeyDictionary

import numpy as np

from eragraph.partition_server.format.partition import Partition
from eragraph.partition_server.search.lookup import fetch
from eragraph.partition_server.search.phrases import Matcher, Text, matcher_of, without_overlap
from eragraph.partition_server.search.pieces import Pieces, pieces_of
from eragraph.partition_server.search.selection import Mask, allowed_documents, spoken_passages
from eragraph.shared.api.partition import DocumentInfo, FetchRequest, GreppedDocument, GrepReply, Trait
from eragraph.shared.api.text import NO_PASSAGE, GrepRequest, Place, Spelling
from eragraph.shared.sentences import Span
from eragraph.shared.versions import version_key

_SAYS_LITTLE = Trait.HEADING | Trait.QUESTION | Trait.FILLER
_MOST_SPELLINGS = 50
# Folding a text takes longer than searching it. A period up to this size keeps those it has read: about 1 MB.
_KEEPING_PASSAGES = 2_000

_texts = WeakKeyDictionary[Partition, dict[int, Text]]()


@dataclass(frozen=True, slots=True)
class Holder:
    """A document that matches."""

    text: str
    pieces: Pieces
    places: dict[int, list[Span]]
    """By the piece in which they begin, in order."""


def grep(partition: Partition, request: GrepRequest) -> GrepReply:
    allowed, infos = allowed_documents(partition, request.filter), partition.document_infos
    quotes = request.places if request.filter.ids and not request.each_document else 1
    holders = dict(
        find_holders(partition, request, allowed) if request.phrases else _openings(partition, allowed, quotes)
    )
    listed = np.flatnonzero(allowed).tolist() if request.missing else list(holders)
    listed.sort(key=lambda document: _age(infos[document]))
    best = {document: _best_piece(partition, holder) for document, holder in holders.items()}
    quoted = {
        document: best[document] if request.each_document else list(holder.places)
        for document, holder in holders.items()
    }
    places: list[Place] = []
    for document in reversed(listed) if request.newest_first else listed:
        room = request.places - len(places)
        places += (_place(document, holders[document], piece) for piece in quoted.get(document, [])[: max(0, room)])

    def described(document: int) -> GreppedDocument:
        if not (holder := holders.get(document)):
            return GreppedDocument(infos[document], matches=False)
        passage = holder.pieces.passage_near(best[document][0]) if best[document] else NO_PASSAGE
        return GreppedDocument(infos[document], True, sum(map(len, holder.places.values())), passage)

    total = sum(map(len, quoted.values()))
    first = tuple(places[: request.quotes])
    texts = fetch(partition, FetchRequest(request.partition, places=first)).quotes if first else ()
    return GrepReply(
        int(allowed.sum()), tuple(map(described, listed)), tuple(places), total, _spellings(holders), texts
    )


def find_holders(partition: Partition, request: GrepRequest, allowed: Mask) -> Iterator[tuple[int, Holder]]:
    wanted, unwanted = (list(map(matcher_of, phrases)) for phrases in (request.phrases, request.without))
    spoken = spoken_passages(partition, request.filter.speaker)
    each = [matcher.candidates(partition) for matcher in wanted]
    # A title may stand for a heading, and is not always part of the text.
    candidates = reduce(and_ if request.all_phrases and not request.with_headings else or_, each)
    for document in np.flatnonzero(allowed & candidates).tolist():
        text = _text_of(partition, document)
        found = [matcher.places(text) for matcher in wanted]
        if not any(found):
            continue
        pieces = pieces_of(partition, document)
        held = [_by_piece(pieces, places) for places in found]
        kept = set[int]().union(*held)
        if request.all_phrases:
            around = _Headings(partition, document, pieces) if request.with_headings else None
            for matcher, own in zip(wanted, held, strict=True):
                kept = {piece for piece in kept if piece in own or (around and around.have(matcher, piece))}
        for matcher in unwanted:
            kept -= _by_piece(pieces, matcher.places(text)).keys()
        if spoken is not None:
            kept = {piece for piece in kept if pieces.passages[piece] != NO_PASSAGE and spoken[pieces.passages[piece]]}
        if kept:
            places = {piece: own for piece, own in held[0].items() if piece in kept}
            if held[1:]:
                places = {
                    piece: without_overlap(chain(*(own.get(piece, ()) for own in held))) for piece in sorted(kept)
                }
            yield document, Holder(text.written, pieces, places)


def _text_of(partition: Partition, document: int) -> Text:
    kept = _texts.setdefault(partition, {}) if partition.passages.size <= _KEEPING_PASSAGES else {}
    if document not in kept:
        kept[document] = Text(partition.documents.cell("text", document))
    return kept[document]


def _openings(partition: Partition, allowed: Mask, quotes: int) -> Iterator[tuple[int, Holder]]:
    """With no phrase every document matches, at its first statements, and no text need be read."""
    table, firsts = partition.passages, partition.document_bounds.tolist()
    says_little = table.numbers("traits") & _SAYS_LITTLE != 0
    for document in np.flatnonzero(allowed).tolist():
        best = says_little[firsts[document] : firsts[document + 1]].argsort(kind="stable")[: max(1, quotes)]
        rows = firsts[document] + np.sort(best)
        pieces = Pieces(table.numbers("start")[rows], table.numbers("end")[rows], rows)
        yield document, Holder("", pieces, {piece: [] for piece in range(len(rows))})


class _Headings:
    """What a passage stands under: its document's title, its section, its list's opening words or its speaker."""

    def __init__(self, partition: Partition, document: int, pieces: Pieces) -> None:
        self._title, self._pieces = partition.documents.values("title")[document], pieces
        self._passages = partition.passages

    def have(self, matcher: Matcher, piece: int) -> bool:
        row = self._pieces.passages[piece]
        context = "" if row == NO_PASSAGE else self._passages.cell("context", row)
        return bool(matcher.places(Text(f"{self._title} > {context}")))


def _by_piece(pieces: Pieces, places: Sequence[Span]) -> dict[int, list[Span]]:
    found = defaultdict(list)
    for piece, place in zip(pieces.ends.searchsorted([p[0] for p in places], "right").tolist(), places, strict=True):
        found[piece].append(place)
    return found


def _age(document: DocumentInfo) -> tuple[object, ...]:
    return document.date.start, document.stated_date or document.date.start, version_key(document.version)


def _best_piece(partition: Partition, holder: Holder) -> list[int]:
    """The first statement; failing that a heading, a question or a courtesy; failing that a line of no passage."""
    held = np.fromiter(holder.places, np.int64)
    rows = holder.pieces.passages[held]
    own = np.flatnonzero(rows != NO_PASSAGE)
    faults = np.full(len(held), 2)
    faults[own] = partition.passages.numbers("traits")[rows[own]] & _SAYS_LITTLE != 0
    return [int(held[faults.argmin()])] if len(held) else []


def _place(document: int, holder: Holder, piece: int) -> Place:
    """A phrase may run on into the next pieces."""
    last = max((holder.pieces.at(end - 1) for _, end in holder.places[piece]), default=piece)
    return Place(document, int(holder.pieces.starts[piece]), int(holder.pieces.ends[last]))


def _spellings(holders: dict[int, Holder]) -> tuple[Spelling, ...]:
    written = Counter(
        " ".join(holder.text[start:end].split())
        for holder in holders.values()
        for places in holder.places.values()
        for start, end in places
    )
    return tuple(Spelling(*entry) for entry in written.most_common(_MOST_SPELLINGS))
