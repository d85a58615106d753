"""Words to lines of cells in reading order, and lines to paragraphs and headings."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from operator import attrgetter
from statistics import median

from eragraph.ingest.formats.pdf.words import PlacedWord
from eragraph.ingest.tables import TableCell, is_figure, join_signs
from eragraph.ingest.text import join_lines, raised
from eragraph.shared.terms import count_words

BULLET = re.compile(r"[•▪◦·●○■*–☐☒-]|\(?(?:\d{1,2}|[a-z]|[ivx]{1,4})[.)]|\d+(?:\.\d+)+\.?")
# Gaps, in line heights. Justified text stretches its spaces, but seldom to a whole height.
_CELL_GAP, _FIGURE_GAP, _NO_GAP = 0.85, 0.45, 0.08
_OVERHANG = 0.6
"""How far a quotation mark or a hyphen may hang out of its column."""
_RIGHT_TO_LEFT = re.compile("[\u05d0-\u05f2\u0620-\u064a\u066e-\u06d3\u0750-\u077f]")
_PROSE_CHARACTERS = 22
_FEWEST_COLUMN_LINES = 5
ENDS_SENTENCE = re.compile(r"[.!?:。！？：][\"”’)]?$")
_HEADING_WORDS = 22
_LARGER = 1.12
_LABEL = re.compile(r"[A-Z][A-Z.' ]{3,30}(?:, [^:]{2,40})?:\s")


@dataclass(frozen=True, slots=True)
class Line:
    cells: tuple[TableCell, ...]
    top: float
    bottom: float
    bold: bool = False
    italic: bool = False

    @property
    def text(self) -> str:
        return " ".join(cell.text for cell in self.cells)

    @property
    def left(self) -> float:
        return self.cells[0].left

    @property
    def right(self) -> float:
        return self.cells[-1].right

    @property
    def height(self) -> float:
        return self.bottom - self.top


def read_lines(words: Sequence[PlacedWord]) -> list[Line]:
    """A page that is written from the right is mirrored, so that its first column and its labels lie to the left."""
    text = "".join(word.text for word in words)
    if not text.isascii() and 2 * len(_RIGHT_TO_LEFT.findall(text)) > sum(map(str.isalpha, text)):
        words = [word._replace(left=-word.right, right=-word.left, is_mirrored=True) for word in words]
    # A watermark that is printed across the text is read after it, as if it were turned.
    large = 3 * median([word.bottom - word.top for word in words]) if words else 0.0
    words = [w._replace(turns=-1) if w.bottom - w.top > large and _covers(w, words) else w for w in words]
    turns = Counter(word.turns for word in words)
    return [line for turn, _ in turns.most_common() for line in _in_columns([w for w in words if w.turns == turn])]


def _covers(large: PlacedWord, words: Sequence[PlacedWord]) -> bool:
    within = (word for word in words if large.left < word.left and word.right < large.right)
    inset = large.height / 5
    return any(large.top < word.top and word.bottom < large.bottom - inset for word in within)


def _in_columns(words: Sequence[PlacedWord]) -> Iterator[Line]:
    """Down each column of a page that has several; a line across the gutter, such as a title, ends them."""
    rows = _rows(words)
    lines = [_line(row) for row in rows]
    # A gutter may be as narrow as a wide space, but the file then does not go on across it.
    runs = [_runs(row) for row in rows]
    pieces = [
        replace(line, cells=tuple(cell for run in own for cell in _line(run).cells)) if len(own) > 1 else line
        for line, own in zip(lines, runs, strict=True)
    ]
    start = _column_start(pieces, _FEWEST_COLUMN_LINES) or _short_column_start(runs, pieces)
    if start is None:
        yield from lines
        return
    left: list[PlacedWord] = []
    right: list[PlacedWord] = []
    for row, line in (*zip(rows, lines, strict=True), ([], None)):
        if line and (at := _parting(row, start, line.height)) is not None:
            left, right = left + row[:at], right + row[at:]
            continue
        yield from (*_in_columns(left), *_in_columns(right)) if left and right else map(_line, _rows(left + right))
        yield from [line] if line else []
        left, right = [], []


def _runs(row: Sequence[PlacedWord]) -> list[Sequence[PlacedWord]]:
    """A row, cut wherever the file has other text between two words that lie side by side."""
    cuts = (n for n, (a, b) in enumerate(pairwise(row), 1) if abs(b.order - a.order) > len(a.text) + len(b.text) + 30)
    return [row[first:last] for first, last in pairwise([0, *(n for n in cuts if not row[n].is_filled_in), len(row)])]


def _parting(row: Sequence[PlacedWord], start: float, height: float) -> int | None:
    """How many of a row's words lie before the column that begins at `start`; None if the row runs across."""
    at = sum(word.left < start - _OVERHANG * height for word in row)
    if at == 0 or at == len(row):
        return at if at == 0 or row[-1].right < start else None
    is_wide = row[at].left - row[at - 1].right > _CELL_GAP * height
    begins = row[at].left < start + 2 and row[at].left - row[at - 1].right > _FIGURE_GAP * height
    is_apart = is_wide or begins or len(_runs(row[at - 1 : at + 1])) > 1
    return at if is_apart and row[at - 1].right < start + _OVERHANG * height else None


def _column_start(lines: Sequence[Line], fewest: int) -> float | None:
    """Where many lines of prose start, to the right of as many that end before it."""
    prose = [c for line in lines for c in line.cells if _is_prose(c, line.height)]
    starts = Counter(round(cell.left / 2) * 2 for cell in prose)
    for start in sorted(start for start, count in starts.items() if count >= fewest):
        beside = [line for line in lines if any(abs(cell.left - start) <= 1 for cell in line.cells)]
        level = [line for line in lines if beside[0].top <= line.bottom and line.top <= beside[-1].bottom]
        before = [c for line in level for c in line.cells if c.right < start - 3 and _is_prose(c, line.height)]
        # Lines of a column run on from each other; the cells of a table start afresh.
        runs_on = sum(not cell.text[0].isupper() for cell in before)
        if len(before) >= fewest and 3 * runs_on >= len(before):
            return start
    return None


def _short_column_start(runs: Sequence[Sequence[Sequence[PlacedWord]]], pieces: Sequence[Line]) -> float | None:
    """Two lines are enough where the file itself gives all of one column before the other."""
    parted = [(own, line) for own, line in zip(runs, pieces, strict=True) if len(own) == 2 == len(line.cells)]
    if not parted or max(own[0][0].order for own, _ in parted) > min(own[1][0].order for own, _ in parted):
        return None
    return _column_start([line for _, line in parted], 2)


def _is_prose(cell: TableCell, height: float) -> bool:
    return cell.right - cell.left > height * _PROSE_CHARACTERS / 2.2 and not is_figure(cell.text)


def _rows(words: Sequence[PlacedWord]) -> list[list[PlacedWord]]:
    rows: list[list[PlacedWord]] = []
    top = bottom = -math.inf
    for word in sorted(words, key=lambda word: word.top + word.bottom):
        if word.top == top and word.bottom == bottom >= top:
            rows[-1].append(word)
        elif rows and min(word.bottom, bottom) - max(word.top, top) >= 0.55 * min(word.height, bottom - top):
            rows[-1].append(word)
            # A raised mark comes first; the line is that of the larger type, unless that is a drop capital.
            if bottom - top < word.height < 2 * (bottom - top):
                top, bottom = word.top, word.bottom
        else:
            rows.append([word])
            top, bottom = word.top, word.bottom
    return [sorted(row, key=attrgetter("left")) for row in rows]


def _is_stretched(cells: Sequence[TableCell]) -> bool:
    """Justified prose: single words, evenly spaced."""
    gaps = [after.left - before.right for before, after in pairwise(cells)]
    lower = sum(cell.text[0].islower() and " " not in cell.text for cell in cells)
    return len(cells) > 3 and 2 * lower >= len(cells) and max(gaps) < 1.25 * min(gaps)


def _cell(text: str, words: Sequence[PlacedWord], right: float) -> TableCell:
    """PDFium has worked out the order of text that runs both ways."""
    if words[0].is_mirrored or (not text.isascii() and _RIGHT_TO_LEFT.search(text)):
        ordered = sorted(words, key=attrgetter("order"))
        gaps = ("" if after.order == word.order + len(word.text) else " " for word, after in pairwise(ordered))
        text = "".join(gap + word.text for gap, word in zip(("", *gaps), ordered, strict=True))
    return TableCell(text, words[0].left, right)


def _cells(row: Sequence[PlacedWord], height: float, bottom: float) -> Iterator[TableCell]:
    members, text, right = [row[0]], row[0].text, row[0].right
    for before, word in pairwise(row):
        if before.text == word.text and abs(before.left - word.left) < height / 8:
            continue  # Bold type made by printing twice.
        gap = (word.left - right) / height
        is_apart = gap > _CELL_GAP or (
            gap > _FIGURE_GAP and is_figure(text) and (is_figure(word.text) or word.text == "$")
        )
        # A value belongs with the words before it, however far off its box is.
        if is_apart and not (word.is_filled_in and not members[-1].is_filled_in):
            yield _cell(text, members, right)
            members, text, right = [word], word.text, word.right
            continue
        if gap < 2 * _NO_GAP and word.bottom < bottom - height / 5 and word.height < 0.85 * height:
            text += raised(text, word.text)
        # An italic "f" leans over the space beside it, which PDFium has seen all the same.
        elif gap < _NO_GAP and word.order != before.order + len(before.text) + 1 and not word.text[0].isdigit():
            text += word.text
        else:
            text = join_lines(text, word.text)
        members.append(word)
        right = max(right, word.right)
    yield _cell(text, members, right)


def _line(row: Sequence[PlacedWord]) -> Line:
    height, bottom = max(median([word.bottom - word.top for word in row]), 1.0), median([word.bottom for word in row])
    cells = list(_cells(row, height, bottom))
    if _is_stretched(cells) or (len(cells) == 2 and BULLET.fullmatch(cells[0].text) and not is_figure(cells[1].text)):
        cells = [TableCell(" ".join(cell.text for cell in cells), cells[0].left, cells[-1].right)]
    is_styled = any(word.bold or word.italic for word in row)
    lettered = (is_styled and [word for word in row if any(map(str.isalpha, word.text))]) or row
    style = (all(word.bold for word in lettered), all(word.italic for word in lettered))
    return Line(tuple(join_signs(cells)), bottom - height, bottom, *style)


@dataclass(frozen=True, slots=True)
class Typeface:
    """How this document sets its running text."""

    height: float
    leading: float
    """From one line to the next, in heights."""
    bold: bool
    words: frozenset[str]

    @classmethod
    def of(cls, pages: Sequence[Sequence[Line]]) -> "Typeface":
        lines = [line for page in pages for line in page]
        styles: Counter[tuple[float, bool]] = Counter()
        for line in lines:
            styles[round(line.height, 1), line.bold] += len(line.text) if len(line.cells) == 1 else 1
        wrapped = Counter(
            round((below.top - above.top) / above.height, 1)
            for above, below in pairwise(lines)
            if below.top > above.top and below.text[0].islower() and len(above.cells) == 1
        )
        height, bold = styles.most_common(1)[0][0]
        text = re.sub(r"\w+-\n\w+", " ", "\n".join(line.text for line in lines).lower())
        leading = wrapped.most_common(1)[0][0] if wrapped else 1.45
        return cls(height, leading, bold, frozenset(re.findall(r"\w+", text)))

    def stands_out(self, line: Line) -> bool:
        return line.height > _LARGER * self.height or (line.bold and not self.bold) or line.italic

    def join(self, first: str, second: str) -> str:
        """A hyphen at the end of a line is kept if the document knows both halves as words, and not the whole."""
        before, after = re.search(r"(\w+)-$", first[-60:]), re.match(r"\w+", second)
        if not (before and after):
            return join_lines(first, second)
        head, tail = before[1].lower(), after[0].lower()
        compound = head + tail not in self.words and (head in self.words or tail in self.words) and len(head) > 2
        return first + second if compound or not (head.isalpha() and after[0].islower()) else first[:-1] + second


@dataclass(frozen=True, slots=True)
class Paragraph:
    text: str
    first: Line
    is_heading: bool


def read_paragraphs(lines: Sequence[Line], face: Typeface, page: Sequence[Line]) -> Iterator[Paragraph]:
    runs: list[list[Line]] = []
    for line in lines:
        if runs and _continues(runs[-1][-1], line, face, page):
            runs[-1].append(line)
        else:
            runs.append([line])
    for run in runs:
        text = run[0].text
        for line in run[1:]:
            text = face.join(text, line.text)
        short = count_words(text) <= _HEADING_WORDS and any(map(str.isalpha, text))
        sentence = text.endswith((".", "。")) and count_words(text) > 4
        yield Paragraph(text, run[0], short and not sentence and all(map(face.stands_out, run)))


def _continues(above: Line, line: Line, face: Typeface, page: Sequence[Line]) -> bool:
    step = (line.top - above.top) / above.height
    unfinished = not ENDS_SENTENCE.search(above.text)
    heads = face.stands_out(above) and not face.stands_out(line) and count_words(above.text) < 5
    if unfinished and not heads and line.text[0].islower() and not BULLET.fullmatch(line.text.split()[0]):
        return step < face.leading + 1
    if step > face.leading + 0.25 or (step < 0 and not unfinished) or abs(line.height / above.height - 1) > 0.1:
        return False
    if heads or above.bold != line.bold or line.text[0] in "•▪◦●" or _LABEL.match(line.text):
        return False
    if BULLET.fullmatch(line.text.split()[0]) and not (unfinished and line.text[0].isdigit()):
        return False
    # A line was wrapped only if the next word would not have fitted on it.
    margin = max(other.right for other in page if other.left < above.right and abs(other.top - above.top) < 150)
    next_word = (line.right - line.left) * min(len(line.text.split()[0]) + 1, 20) / len(line.text)
    wide = above.right - above.left > 12 * above.height
    return wide and margin - above.right < next_word + (margin - above.left) * (0.2 if unfinished else 0.05)
