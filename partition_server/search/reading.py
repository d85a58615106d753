"""Reading out part of a document: around a quote, a page, a section or its outline."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np

from eragraph.partition_server.format.partition import Partition
from eragraph.partition_server.search.pieces import find_keys, pieces_of
from eragraph.partition_server.search.selection import allowed_documents, spoken_passages
from eragraph.shared.api.partition import ReadReply
from eragraph.shared.api.text import NO_PASSAGE, Heading, Place, ReadRequest
from eragraph.shared.documents import HEADING, ROW, ROW_COLUMNS
from eragraph.shared.ranking import spaced

# A table or a page is of most use whole, so it may overrun the room by this much.
_OVERRUN = 3
_TITLES_ABOVE, _TITLE_CHARACTERS = 6, 100
_COMPARED_CHARACTERS = 100


def read(partition: Partition, request: ReadRequest) -> ReadReply:
    ids, found = (
        partition.documents.values("id"),
        next(find_keys(partition, [request.key] if request.key else []), None),
    )
    if not (found or request.document in ids):
        return ReadReply()
    document, quoted = found or (ids.index(request.document), None)
    if not allowed_documents(partition, request.filter)[document]:
        return ReadReply()
    return _Reader(partition, document, request).reply(quoted)


class _Reader:
    """Parts of the document are ranges of its pieces."""

    def __init__(self, partition: Partition, document: int, request: ReadRequest) -> None:
        self._request, self._info = request, partition.document_infos[document]
        self._document = document
        self._text, self._pieces = partition.documents.cell("text", document), pieces_of(partition, document)
        self._starts, self._ends = self._pieces.starts.tolist(), self._pieces.ends.tolist()
        self._spoken = spoken_passages(partition, request.filter.speaker)
        own, table = self._pieces.passages.tolist(), partition.passages
        # A header or a label belongs with the passage that it leads up to.
        rows = [row if row != NO_PASSAGE else self._pieces.passage_near(piece) for piece, row in enumerate(own)]
        self._rows = rows
        self._kinds = ["" if row == NO_PASSAGE else table.values("kind")[row] for row in own]
        self._contexts = ["" if row == NO_PASSAGE else table.cell("context", row) for row in rows]
        self._pages = [None if row == NO_PASSAGE else table.values("page")[row] for row in rows]

    def reply(self, quoted: int | None) -> ReadReply:
        request, asked = self._request, range(len(self._starts))
        if request.section:
            asked = self._section(request.section)
        if request.page is not None:
            on_page = [piece for piece in asked if self._pages[piece] == request.page]
            asked = range(on_page[0], on_page[-1] + 1) if on_page else range(0)
        whole = ReadReply(self._info, len(self._text), max(filter(None, self._pages), default=None))
        if not asked:
            return whole
        if request.start is not None:
            asked = range(max(asked.start, int(self._pieces.ends.searchsorted(request.start, "right"))), asked.stop)
        is_around = quoted is not None and not (request.section or request.page or request.start is not None)
        asked = self._within_a_turn(asked, quoted if is_around else None)
        if not asked:
            return whole
        if request.outline:
            outline, following = self._outline(asked)
            start, end = self._starts[asked[0]], self._ends[asked[-1]]
            return replace(whole, start=start, end=end, outline=outline, next_start=following, found=True)
        shown = self._from(asked.start, asked, request.characters * (_OVERRUN if request.page else 1))
        if is_around and quoted is not None:
            shown = self._around(quoted, asked)
        opening = next((self._kinds[piece] for piece in shown if self._kinds[piece]), "")
        start, end = self._starts[shown[0]], self._ends[shown[-1]]
        goes_on = shown.stop < (len(self._starts) if self._spoken is not None else asked.stop)
        return replace(
            whole,
            found=True,
            text=self._text[start:end],
            start=start,
            end=end,
            page=self._pages[quoted if is_around and quoted is not None else shown[0]],
            context="" if opening == HEADING else self._contexts[shown[0]],
            tables=tuple(self._tables(shown)),
            next_start=self._starts[shown.stop] if goes_on else None,
            places=tuple(Place(self._document, self._starts[n], self._ends[n]) for n in shown if request.with_places),
        )

    def _within_a_turn(self, asked: range, quoted: int | None) -> range:
        """Where a speaker is asked for: their turn that has the quote, or else their next."""
        if (spoken := self._spoken) is None:
            return asked
        runs = groupby(asked, key=lambda piece: self._rows[piece] != NO_PASSAGE and spoken[self._rows[piece]])
        turns = (list(run) for is_theirs, run in runs if is_theirs)
        return next((range(t[0], t[-1] + 1) for t in turns if quoted is None or quoted in t), range(0))

    def _from(self, first: int, asked: range, room: int) -> range:
        last = self._starts[first] + room
        return range(first, min(asked.stop, max(first + 1, int(self._pieces.ends.searchsorted(last, "right")))))

    def _around(self, quoted: int, asked: range) -> range:
        room = self._request.characters
        if table := self._table(quoted, asked):
            shown = self._from(table.start, table, _OVERRUN * room)
            if quoted in shown:
                return range(table.start, max(shown.stop, self._from(table.start, asked, room).stop))
        first = max(asked.start, int(np.searchsorted(self._starts, self._starts[quoted] - room // 3)))
        shown = self._from(first, asked, room)
        return range(first, max(shown.stop, quoted + 1))

    def _table(self, piece: int, asked: range) -> range | None:
        """The rows around one, with their header and the title or sentence that introduces them."""
        first = after = piece
        while after < asked.stop and self._kinds[after] in (ROW, ""):
            after += 1
        if ROW not in self._kinds[piece:after]:
            return None
        while self._kinds[after - 1] != ROW:
            after -= 1
        while first > asked.start and self._kinds[first - 1] in (ROW, ""):
            first -= 1
        top = first = max(asked.start, first - 1)
        while first > max(asked.start, top - _TITLES_ABOVE) and self._may_be_a_title(first - 1):
            first -= 1
        return range(first, after)

    def _may_be_a_title(self, piece: int) -> bool:
        return self._kinds[piece] != ROW and self._ends[piece] - self._starts[piece] <= _TITLE_CHARACTERS

    def _tables(self, shown: range) -> Iterator[Heading]:
        previous = ""
        for piece in shown:
            if self._kinds[piece] == ROW and ROW_COLUMNS in self._contexts[piece]:
                about, _, columns = self._contexts[piece].rpartition(ROW_COLUMNS)
                units = [part for part in about.split(" | ") if part.startswith("(")]
                if (said := " ".join([*units[-1:], ROW_COLUMNS + columns])) != previous:
                    yield Heading(previous := said, self._starts[piece], self._pages[piece])

    def _headings(self) -> list[tuple[int, Heading]]:
        """Each with its piece. A transcript has its speakers in place of headings."""
        found, above = [], list[str]()
        for piece in (piece for piece, kind in enumerate(self._kinds) if kind == HEADING):
            text = " ".join(self._text[self._starts[piece] : self._ends[piece]].split())
            while above and above[-1] not in self._contexts[piece]:
                above.pop()
            found.append((piece, Heading(text, self._starts[piece], self._pages[piece], len(above))))
            above.append(text[:_COMPARED_CHARACTERS])
        if len(found) > 1:
            return found
        runs = groupby((piece for piece, kind in enumerate(self._kinds) if kind != ROW), self._contexts.__getitem__)
        turns = ((next(run), context) for context, run in runs if context)
        return [(piece, Heading(text, self._starts[piece], self._pages[piece])) for piece, text in turns] or found

    def _section(self, name: str) -> range:
        """Of several, one that is called just so; then the longest, since a table of contents names them all.

        Where no heading has the name, a short line may: not every title in a PDF is known for one.
        """
        headings, wanted, sections = self._headings(), _letters(name), []
        for number, (piece, heading) in enumerate(headings):
            if wanted in (own := _letters(heading.text)):
                ends = (other for other, later in headings[number + 1 :] if later.depth <= heading.depth)
                is_whole = spaced(name) in spaced(heading.text)
                sections.append((own == wanted, is_whole, range(piece, next(ends, len(self._starts)))))
        for piece in filter(self._may_be_a_title, range(len(self._starts))) if not sections else ():
            if wanted in (own := _letters(self._text[self._starts[piece] : self._ends[piece]])):
                ends = (other for other, _ in headings if other > piece)
                sections.append((own == wanted, False, range(piece, next(ends, len(self._starts)))))
        return max(sections, key=lambda s: (*s[:2], len(s[2])))[2] if sections and wanted else range(0)

    def _outline(self, asked: range) -> tuple[tuple[Heading, ...], int | None]:
        """As many levels as there is room for; and where to go on, if even the outermost overrun it."""
        headings = [heading for piece, heading in self._headings() if piece in asked]
        for depth in sorted({heading.depth for heading in headings}, reverse=True):
            outer = [heading for heading in headings if heading.depth < depth]
            if self._fitting(headings) == len(headings) or len(outer) < 2:
                break
            headings = outer
        count = self._fitting(headings)
        return tuple(headings[:count]), headings[count].start if count < len(headings) else None

    def _fitting(self, headings: Sequence[Heading]) -> int:
        sizes = np.cumsum([len(f"{heading.text} (page {heading.page})") for heading in headings])
        return min(len(headings), max(1, int(sizes.searchsorted(self._request.characters, "right"))))


def _letters(text: str) -> str:
    """A PDF may have spaces inside a word."""
    return spaced(text).replace(" ", "")
