"""PDF: words with their places, then lines, then tables, headings and paragraphs, without the margins."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import groupby, pairwise

from eragraph.ingest.content import Composer, Content, not_read, units_in
from eragraph.ingest.dates import find_dates
from eragraph.ingest.formats.pdf.lines import ENDS_SENTENCE, Line, Paragraph, Typeface, read_lines, read_paragraphs
from eragraph.ingest.formats.pdf.tables import Region, read_table, split_regions
from eragraph.ingest.formats.pdf.words import attachments, opened, read_sheet
from eragraph.ingest.tables import has_figures, is_figure, write_table
from eragraph.shared.documents import PROSE
from eragraph.shared.errors import InputError
from eragraph.shared.periods import Calendar, DateRange
from eragraph.shared.sentences import split_sentences

_OCR = 'Scans need the extra "ocr". Run `pip install ".[ocr]"` in a clone.'
_PAGES_NAMED = 10
_COVER_HEADINGS = 7
_CONTENTS = re.compile(r"(?:table of )?contents|index|目 ?录", re.IGNORECASE)

Part = Paragraph | Region
_EDGE_LINES = 4
_PAGE_NUMBER = re.compile(
    r"(?:page |第 ?)?[-–] ?\d{1,4} ?[-–]|(?:page |第 ?)?\d{1,3}(?: ?(?:of|/) ?\d{1,4})?(?: ?页)?", re.I
)
_SAME_PLACE = 3.0


def read(data: bytes, encoding: str | None) -> list[Content]:
    lines, pictures, recognised = [], [], []
    unread: list[str] = []
    with opened(data) as document:
        attached = list(attachments(document))
        for number in range(1, len(document) + 1):
            sheet = read_sheet(document, number - 1)
            unread += sheet.unread
            lines.append(read_lines(sheet.words))
            pictures += [number] if sheet.is_picture else []
            recognised += [number] if sheet.is_recognised else []
    pages, margins = strip_margins(lines)
    if not any(pages):
        raise InputError(f"it has no text; it looks like a scanned PDF. {_OCR}")
    face = Typeface.of(pages)
    parts = [list(_parts(lines, face)) for lines in pages]
    for page, following in pairwise(parts):
        _finish_sentence(page, following, face)
    composer = _compose(parts)
    composer.close_sections()
    # Last, so that the day on which it was printed does not outrank a date in the text.
    for text in filter(_day_in, margins):
        composer.add(text, PROSE, "", margins[text])
    warnings = (
        *_about(pictures, "some pages are scans or pictures, and any text within those is not read ({}). " + _OCR),
        *_about(recognised, "some pages were read by OCR, which can mistake figures ({})."),
        *not_read(unread),
    )
    return [replace(composer.body(), margins="\n".join(margins), warnings=warnings), *attached]


def _about(pages: Sequence[int], warning: str) -> list[str]:
    named = ", ".join(map(str, pages[:_PAGES_NAMED])) + ("…" if len(pages) > _PAGES_NAMED else "")
    return [warning.format(named)] if pages else []


@lru_cache(maxsize=1024)
def _day_in(text: str) -> DateRange | None:
    spans = (span for found in find_dates(text[:200], Calendar()) for span in found.readings)
    return next((span for span in spans if span.is_day), None)


def _parts(lines: Sequence[Line], face: Typeface) -> Iterator[Part]:
    for is_line, run in groupby(split_regions(lines), key=lambda part: isinstance(part, Line)):
        if is_line:
            yield from read_paragraphs([part for part in run if isinstance(part, Line)], face, lines)
        else:
            yield from (part for part in run if isinstance(part, Region))


def _finish_sentence(page: list[Part], following: list[Part], face: Typeface) -> None:
    """A sentence that runs over the page is kept whole, on the page where it starts."""
    last, first = page[-1] if page else None, following[0] if following else None
    if not (isinstance(last, Paragraph) and isinstance(first, Paragraph)) or last.is_heading or first.is_heading:
        return
    if ENDS_SENTENCE.search(last.text) or (len(last.text) < 70 and not first.text[0].islower()):
        return
    if abs(last.first.height / first.first.height - 1) > 0.1 or first.text[0] in "•▪◦●":
        return
    end = next((end for _, end in split_sentences(first.text)), 0)
    page[-1] = replace(last, text=face.join(last.text, first.text[:end]))
    following[:1] = [replace(first, text=rest)] if (rest := first.text[end:].strip()) else []


def _compose(pages: Sequence[Sequence[Part]]) -> Composer:
    composer = Composer()
    styles: list[tuple[int, ...]] = []
    header: Sequence[Line] = ()
    opening = [part.text for part in pages[0] if isinstance(part, Paragraph) and part.is_heading]
    # The large type of a cover heads no section, neither there nor where later pages repeat it.
    cover = tuple(text for text in opening if " " in text) if len(opening) >= _COVER_HEADINGS else ()
    for number, parts in enumerate(pages, 1):
        titles = (one for part in parts for one in ([part] if isinstance(part, Paragraph) else part.header))
        is_contents = any(_CONTENTS.fullmatch(title.text) for title in titles)
        for part in parts:
            if isinstance(part, Paragraph):
                header = ()
                if not part.is_heading:
                    composer.paragraph(part.text, number)
                elif number > 1 and part.text.startswith(cover):
                    composer.aside(part.text)
                else:
                    composer.heading(part.text, _level(part, styles), number)
            elif is_contents and _lists_pages(part):
                composer.aside("\n".join(line.text for line in (*part.header, *part.body)))
            else:
                write_table(composer, read_table(part, header), number)
                header = part.header or header
        if number == 1 and cover:
            composer.close_sections()
            styles.clear()
    return composer


def _lists_pages(region: Region) -> bool:
    rows = [[cell.text for cell in line.cells[1:] if is_figure(cell.text)] for line in region.body]
    numbers = [int(row[0]) for row in rows if len(row) == 1 and row[0].isdecimal()]
    return len(numbers) == sum(map(bool, rows)) > 0 and numbers == sorted(numbers)


def _level(heading: Paragraph, styles: list[tuple[int, ...]]) -> int:
    """Headings in one style are at one level, and a style not yet open is one deeper, unless it is plainly greater."""
    line = heading.first
    numbered = bool(re.match(r"(?:[A-Za-z]{4,7} )?\d{1,2}[A-Z]?\b[. ]", heading.text))
    # Type of one size measures a little differently from word to word, and may round either way.
    size = next((style[0] for style in styles if abs(style[0] - line.height) < 0.6), round(line.height))
    style = (
        size,
        numbered,
        line.bold,
        heading.text.isupper() and not heading.text.endswith(":"),
        not line.italic,
    )
    if not heading.text.startswith("("):
        styles[:] = [*(outer for outer in styles if outer > style), style]
    return max(len(styles), 1)


def strip_margins(pages: Sequence[Sequence[Line]]) -> tuple[list[list[Line]], dict[str, int]]:
    """The pages without what recurs at their top and bottom, and the first wording and page of each such line.

    A date there that changes from one page to another is what its pages are about, so it stays where it changes.
    """
    seen: dict[object, dict[int, float]] = defaultdict(dict)
    for number, lines in enumerate(pages):
        for line in (*lines[:_EDGE_LINES], *lines[-_EDGE_LINES:]):
            for key in _keys(line, number):
                seen[key][number] = line.top
    fewest = 2 if len(pages) <= 3 else 3

    def recurs(line: Line, number: int) -> bool:
        for key in _keys(line, number):
            tops = seen[key].values()
            in_place = sum(abs(top - line.top) < _SAME_PLACE for top in tops)
            if in_place >= fewest or len(tops) >= max(3, len(pages) / 2):
                return True
        return bool(_PAGE_NUMBER.fullmatch(line.text))

    def running(lines: Sequence[Line], number: int) -> int:
        count = next((n for n, line in enumerate(lines[:_EDGE_LINES]) if not recurs(line, number)), _EDGE_LINES)
        count = min(count, len(lines))
        # A header stands apart. The heading row of a long table recurs too, but sits tight on its rows.
        while 0 < count < len(lines) and _is_attached(lines[count - 1], lines[count]):
            count -= 1
        return count

    kept: list[list[Line]] = []
    edges: list[list[Line]] = []
    for number, lines in enumerate(pages):
        top, bottom = running(lines, number), len(lines) - running(lines[::-1], number)
        if top >= bottom and not any(kept):
            top, bottom = 0, len(lines)
        kept.append(list(lines[top:bottom]))
        edges.append([line for line in (*lines[:top], *lines[bottom:]) if not _PAGE_NUMBER.fullmatch(line.text)])
    days = [{day: line for line in edge if (day := _day_in(line.text))} for edge in edges]
    changes = len({frozenset(own) for own in days if own}) > 1
    dropped: dict[str, tuple[str, int]] = {}
    for number, (lines, edge, (before, own)) in enumerate(zip(kept, edges, pairwise([{}, *days]), strict=True), 1):
        lines[:0] = [line for day, line in own.items() if changes and day not in before]
        for line in (line for line in edge if not (changes and _day_in(line.text))):
            dropped.setdefault(re.sub(r"\d+", "", line.text), (line.text, number))
    return kept, dict(dropped.values())


def _is_attached(edge: Line, inner: Line) -> bool:
    return len(edge.cells) > 1 and len(inner.cells) > 1 and abs(edge.top - inner.top) < 2.2 * edge.height


def _keys(line: Line, page: int) -> Iterator[object]:
    """A line is the same on another page if its words are, apart from one number that keeps step with the pages."""
    text = line.text
    if units_in(text) or (len(line.cells) > 2 and has_figures(line.cells[:-1])):
        return
    size = round(line.height)
    yield text, size
    for number in re.finditer(r"\d{1,5}", text):
        before, after = text[: number.start()], text[number.end() :]
        if not before or not after or re.search(r"(?i)(?:page|p\.|seite|第|[|–-]) ?$", before):
            yield before, int(number[0]) - page, after, size
