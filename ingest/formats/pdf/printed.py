"""A page as it is printed, with a quote's place on it, once it is seen to say what was stored from it."""

import io
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import dropwhile, takewhile
from typing import Any

from eragraph.ingest.formats.pdf import strip_margins
from eragraph.ingest.formats.pdf.lines import Line, read_lines
from eragraph.ingest.formats.pdf.words import Box, PlacedWord, Sheet, opened, read_sheet
from eragraph.shared.documents import ROW, Block
from eragraph.shared.errors import NotFoundError

_PIXELS = 2000
# Enough pages on each side to tell a running header, even one that is on every other page.
_NEIGHBOURS = 2
# In letters: how far from its longest run the rest of a row may be printed.
_ROW_REACH = 600


@dataclass(frozen=True, slots=True)
class Print:
    png: bytes
    marks: tuple[Box, ...]
    """Left, top, right and bottom, as shares of the picture."""


def print_page(data: bytes, number: int, text: str, blocks: Sequence[Block], quote: range) -> Print:
    """`text` and `blocks` are those that were stored. PDFium allows one call at a time in a process."""
    own = list(takewhile(lambda b: b.page == number, dropwhile(lambda b: b.page != number, blocks)))
    if not own:
        raise NotFoundError(f"The store holds no text from page {number}.")
    differs = NotFoundError(f"Page {number} of the original does not say just what the store holds.")
    with opened(data) as document:
        if number > len(document):
            raise differs
        near = range(max(1, number - _NEIGHBOURS), min(len(document), number + _NEIGHBOURS) + 1)
        sheets = {n: read_sheet(document, n - 1) for n in near}
        letters = _Letters(sheets, number)
        first, last = blocks.index(own[0]), blocks.index(own[-1])
        # Headers of tables lie between blocks, and a sentence that runs over is kept with the page before.
        stored = text[blocks[first - 1].start if first else 0 : next((b.start for b in blocks[last + 1 :]), len(text))]
        if not letters.are_within(stored) or any(letters.find(text[b.start : b.end], b.kind) is None for b in own):
            raise differs
        marked: set[int] = set()
        for block in blocks[max(0, first - 1) : last + 1]:
            if part := range(max(block.start, quote.start), min(block.end, quote.stop)):
                wanted, before = text[part.start : part.stop], text[own[0].start : part.start]
                marked.update(letters.find(wanted, block.kind, before if block in own else None) or ())
        with closing(document[number - 1]) as page:
            return _draw(page, list(letters.words_at(marked)), sheets[number].is_recognised)


def _squeezed(text: str) -> str:
    """Spaces, hyphens and signs are set out differently in print."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", text))


class _Letters:
    """Those of a page and of its two neighbours in reading order, and last those in its margins."""

    def __init__(self, sheets: dict[int, Sheet], number: int) -> None:
        lines = {n: read_lines(sheet.words) for n, sheet in sheets.items()}
        bodies = dict(zip(lines, strip_margins(list(lines.values()))[0], strict=True))
        self._words, self._body = sheets[number].words, bodies[number]
        margins = [line for line in lines[number] if line not in self._body]
        before, after = bodies.get(number - 1, []), bodies.get(number + 1, [])
        runs = (before, False), (self._body, True), (after, False), (margins, True)
        self._lines = [(line, is_here) for run, is_here in runs for line in run]
        self._text = "".join(_squeezed(line.text) for line, _ in self._lines)
        self._start = sum(len(_squeezed(line.text)) for line in before)

    def are_within(self, stored: str) -> bool:
        """Whether the page prints nothing more than this, its margins aside."""
        held, words = _squeezed(stored), [_squeezed(word) for line in self._body for word in line.text.split()]
        return all(word in held for word in words) and not Counter("".join(words)) - Counter(held)

    def find(self, text: str, kind: str, before: str | None = "") -> list[int] | None:
        """Where its letters are. `before` is the stored text above it on the page; None if it begins earlier."""
        wanted = _squeezed(text)
        places = [found.start() for found in re.finditer(re.escape(wanted), self._text)] if wanted else [self._start]
        if before is None:
            places = [at for at in places if at < self._start][-1:]
        else:
            places = [at for at in places if at >= self._start]
            places = places[_squeezed(before).count(wanted) :] or places
        if places:
            return list(range(places[0], places[0] + len(wanted)))
        return self._find_row(text, wanted) if kind == ROW else None

    def _find_row(self, text: str, wanted: str) -> list[int] | None:
        """A cell of several lines is printed with the other cells in between."""
        longest = SequenceMatcher(None, self._text, wanted, autojunk=False).find_longest_match(self._start)
        found, offset = list(range(longest.a, longest.a + longest.size)), 0
        reach = _ROW_REACH + len(wanted)
        for word in map(_squeezed, text.split()):
            if not longest.b <= offset <= longest.b + longest.size - len(word):
                places = re.compile(re.escape(word)).finditer(self._text, max(0, longest.a - reach), longest.a + reach)
                expected = longest.a + offset - longest.b
                if not (nearest := min(places, key=lambda place: abs(place.start() - expected), default=None)):
                    return None
                found += range(*nearest.span())
            offset += len(word)
        return found

    def words_at(self, places: set[int]) -> Iterator[list[PlacedWord]]:
        """For each line of this page that has any."""
        at = 0
        for line, is_here in self._lines:
            end = at + len(_squeezed(line.text))
            if is_here and not places.isdisjoint(range(at, end)):
                words, chosen = sorted((w for w in self._words if _is_on(w, line)), key=lambda w: w.left), []
                for word in words:
                    size = len(_squeezed(word.text))
                    chosen += [word] * (not places.isdisjoint(range(at, at + size)))
                    at += size
                yield chosen or words
            at = end


def _is_on(word: PlacedWord, line: Line) -> bool:
    return line.top <= (word.top + word.bottom) / 2 <= line.bottom and line.left - 1 <= word.left <= line.right


def _draw(page: Any, lines: Sequence[Sequence[PlacedWord]], is_recognised: bool) -> Print:
    scale = _PIXELS / max(*page.get_size(), 1)
    with closing(page.render(scale=scale)) as bitmap:
        bitmap.to_pil().save(picture := io.BytesIO(), "png", compress_level=3)
        convert, marks = bitmap.get_posconv(page), []
        for words in filter(None, lines):
            left, top = min(w.left for w in words), min(w.top for w in words)
            right, bottom = max(w.right for w in words), max(w.bottom for w in words)
            for _ in range(-words[0].turns % 4):
                left, top, right, bottom = top, -right, bottom, -left
            corners = ((left, top), (right, bottom))
            # OCR places words on the picture, and not on the page.
            pixels = [(x * scale, y * scale) if is_recognised else convert.to_bitmap(x, -y) for x, y in corners]
            across, down = sorted(x / bitmap.width for x, _ in pixels), sorted(y / bitmap.height for _, y in pixels)
            marks.append((across[0], down[0], across[1], down[1]))
    return Print(picture.getvalue(), tuple(marks))
