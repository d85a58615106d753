"""A document's whole text as quotable pieces: its passages, and the lines that no passage covers."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from eragraph.partition_server.format.partition import Partition
from eragraph.partition_server.format.vectors import Rows
from eragraph.shared.api.text import KEY_OPENING, NO_PASSAGE, quote_key

_LINE = re.compile(r"\S(?:[^\n]{0,400}\S)?(?!\S)|\S{1,400}")

_known = WeakKeyDictionary[Partition, dict[int, "Pieces"]]()


@dataclass(frozen=True, slots=True)
class Pieces:
    """In order. Only white space lies between them."""

    starts: Rows
    ends: Rows
    passages: Rows
    """`NO_PASSAGE` for a line such as a table's header, a speaker's label or quoted mail."""

    def at(self, position: int) -> int:
        """The piece that holds a position, or else the next; or the last."""
        return min(int(self.ends.searchsorted(position, "right")), len(self.ends) - 1)

    def passage_near(self, piece: int) -> int:
        """Its own, or else the next, since a label or a header leads up to that; or the last."""
        if self.passages[piece] != NO_PASSAGE:
            return int(self.passages[piece])
        following = self.passages[piece:][self.passages[piece:] != NO_PASSAGE]
        return int(following[0] if len(following) else self.passages.max())


def pieces_of(partition: Partition, document: int) -> Pieces:
    known = _known.setdefault(partition, {})
    if document not in known:
        found = np.array(list(_cut(partition, document)), np.int64).reshape(-1, 3)
        known[document] = Pieces(*np.ascontiguousarray(found.T))
    return known[document]


def _cut(partition: Partition, document: int) -> Iterator[tuple[int, int, int]]:
    table, text, done = partition.passages, partition.documents.cell("text", document), 0
    first, after = partition.document_bounds[document : document + 2].tolist()
    starts, ends = (table.numbers(name)[first:after].tolist() for name in ("start", "end"))
    for row, (start, end) in enumerate(zip(starts, ends, strict=True), first):
        if not text[done:start].isspace():
            yield from ((*line.span(), NO_PASSAGE) for line in _LINE.finditer(text, done, start))
        yield start, end, row
        done = end
    yield from ((*line.span(), NO_PASSAGE) for line in _LINE.finditer(text, done))


def passage_key(partition: Partition, row: int, text: str) -> str:
    document, fingerprints = partition.passages.numbers("document")[row], partition.passages.numbers("fingerprint")
    repeats = np.count_nonzero(fingerprints[partition.document_bounds[document] : row] == fingerprints[row])
    return quote_key(partition.documents.values("id")[document], text, repeats)


def piece_key(partition: Partition, document: int, text: str, piece: int) -> str:
    """`text` is the document's. Equal lines outside passages are told apart by the passage that they lead up to."""
    pieces = pieces_of(partition, document)
    own, near = text[pieces.starts[piece] : pieces.ends[piece]], pieces.passage_near(piece)
    following = "" if near == NO_PASSAGE else passage_key(partition, near, partition.passages.cell("text", near))
    if pieces.passages[piece] != NO_PASSAGE:
        return following
    return quote_key(partition.documents.values("id")[document], own, following)


def find_keys(partition: Partition, keys: Collection[str]) -> Iterator[tuple[int, int]]:
    """The document and the piece of each that is there."""
    wanted, openings = set(keys), {key[:KEY_OPENING] for key in keys}
    for document, id_ in enumerate(partition.documents.values("id") if keys else ()):
        if id_[:KEY_OPENING] in openings:
            text = partition.documents.cell("text", document)
            for piece in range(len(pieces_of(partition, document).starts)):
                if piece_key(partition, document, text, piece) in wanted:
                    yield document, piece
