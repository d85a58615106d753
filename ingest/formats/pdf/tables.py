"""Which lines of a page are tables, their columns, and the heading of each."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import combinations_with_replacement

from eragraph.ingest.content import units_in
from eragraph.ingest.formats.pdf.lines import Line
from eragraph.ingest.tables import Table, TableCell, TableRow, has_figures, is_figure, names_columns
from eragraph.ingest.text import join_lines

_MOST_LINES_BETWEEN_ROWS = 5
_MOST_HEADER_LINES = 9
_LONGEST_HEADING = 90
_WIDEST_GAP = 3.5
"""In line heights, between two lines of one table."""
_FEWEST_TEXT_ROWS = 3
_INDENT_STEP = 3.0
_OFF_CENTRE, _SPARE_COLUMN, _MOST_SHARED = 0.35, 0.4, 16
"""In column widths, how far a heading may lie from the middle of its columns, and what leaving one out costs."""
_FIELD = re.compile(r"[^\W\d][^:]{0,30}: \S.*")
_TIME = re.compile(r"\b(?:(?:19|20)\d\d|ended|as (?:of|at))\b|\b[23]\d,$", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Region:
    header: Sequence[Line]
    body: Sequence[Line]
    of_figures: bool


def split_regions(lines: Sequence[Line]) -> Iterator[Line | Region]:
    """A page as tables and the lines between them."""
    done = at = 0
    middle = (min(line.left for line in lines) + max(line.right for line in lines)) / 2 if lines else 0.0
    while at < len(lines):
        if not has_figures(lines[at].cells):
            at += 1
            continue
        end = _last_row(lines, at) + 1
        values = min(line.cells[1].left for line in lines[at:end] if has_figures(line.cells))
        start, first = _top(lines, done, at, values, middle)
        yield from _text_tables(lines[done:start])
        yield Region(lines[start:first], lines[first:end], True)
        done = at = end
    yield from _text_tables(lines[done:])


def _near(upper: Line, lower: Line) -> bool:
    return -upper.height < lower.top - upper.bottom < _WIDEST_GAP * upper.height


def _last_row(lines: Sequence[Line], first: int) -> int:
    """Rows of figures go on past labels that stand alone, but not past a sentence or another header."""
    last, values = first, lines[first].cells[1].left
    for at in range(first + 1, len(lines)):
        line = lines[at]
        if at - last > _MOST_LINES_BETWEEN_ROWS + 1 or not _near(lines[at - 1], line):
            break
        if has_figures(line.cells):
            last, values = at, min(values, line.cells[1].left) if not is_figure(line.cells[0].text) else values
        elif not _is_label(line, values) and not _is_text_row(line, lines[last]):
            break
    return last


def _is_label(line: Line, values: float) -> bool:
    fits = line.right < values + line.height or (line.bold and line.text.endswith(":"))
    fits = fits or (_is_a_division(line) and line.text.isupper() and line.left < values - 8 * line.height)
    return len(line.cells) == 1 and fits and not re.search(r"[a-z\d)]{3}\.$", line.text)


def _is_a_division(line: Line) -> bool:
    """ "ASSETS", in the middle of a line of its own, heads the rows below it."""
    return len(line.cells) == 1 and (line.bold or line.text.isupper()) and not re.search(r"[\d(]", line.text)


def _is_text_row(line: Line, row: Line) -> bool:
    """Words where the row above has words or figures: "Germany | not reported", or the rest of a wrapped cell."""
    if line.bold or any(is_figure(cell.text) for cell in line.cells[1:]):
        return False
    wraps = any(abs(line.left - cell.left) < 2 and not is_figure(cell.text) for cell in row.cells[1:])
    return wraps or (len(line.cells) == len(row.cells) and abs(line.left - row.left) < 2)


def _top(lines: Sequence[Line], limit: int, row: int, values: float, middle: float) -> tuple[int, int]:
    """Where the header starts, and where the body does: labels between the two belong to the body."""
    first = row
    while first > max(limit, row - 4) and _is_label(lines[first - 1], values) and _near(lines[first - 1], lines[first]):
        # A centred line is a title, unless the header stands above it.
        is_headed = first - 2 >= limit and len(lines[first - 2].cells) > 1 and _near(lines[first - 2], lines[first - 1])
        is_title = _is_centred(lines[first - 1], middle, lines[row]) and not lines[first - 1].text.endswith(":")
        if is_title and not (is_headed and _is_a_division(lines[first - 1])):
            break
        first -= 1
    start = first
    while start > max(limit, first - _MOST_HEADER_LINES) and _near(lines[start - 1], lines[start]):
        line = lines[start - 1]
        if any(len(cell.text) > _LONGEST_HEADING for cell in line.cells):
            break
        if _is_of_fields(line) or _is_a_title(line, lines[start:first], values):
            break
        tight = len(lines[start].cells) > 1 and lines[start].top - line.bottom < line.height and line.text[0] != "("
        over_values = line.left > values - 4 * line.height and (tight or not _is_centred(line, middle, lines[row]))
        # The heading of the label column may have a line to itself, between the others.
        between = start - 2 >= limit and len(lines[start - 2].cells) > 1 and line.top < lines[start - 2].bottom
        if not (len(line.cells) > 1 or over_values or between or (start == first and units_in(line.text) == line.text)):
            break
        start -= 1
    # Rows of words, such as "Norway | not reported", may come between the header and the first figures.
    while first - start > 1 and _is_row_under(lines[first - 1], lines[start : first - 1], lines[row]):
        first -= 1
    if start == first:
        # With no header above them, only labels that plainly lead into the row are part of the table.
        label = lines[row - 1].text if first < row else ""
        heads = label.endswith(":") and label[0].isupper() and not units_in(label)
        start = first = row - bool(heads or (label and lines[row].text[0].islower()))
    return start, first


def _is_of_fields(line: Line) -> bool:
    """Blocks side by side, such as "Customer: Norvik    Date: 3 May", name no columns."""
    return sum(bool(_FIELD.fullmatch(cell.text)) or cell.text.endswith(":") for cell in line.cells) > 1


def _is_a_title(line: Line, header: Sequence[Line], values: float) -> bool:
    """It starts over the labels, and stands apart from a header that names the columns without it."""
    is_apart = any(len(below.cells) > 1 for below in header) and header[0].top - line.bottom > line.height / 3
    is_apart = is_apart and not _TIME.search(line.text)
    return is_apart and len(line.cells) == 2 and line.left < values - 4 * line.height


def _is_row_under(line: Line, header: Sequence[Line], row: Line) -> bool:
    """It has a label and values as the rows below do, and the label column has its heading already."""
    is_like = len(line.cells) > 1 and abs(line.left - row.left) < 2 and not line.bold and not line.italic
    is_headed = any(len(above.cells) >= len(line.cells) and abs(above.left - row.left) < 2 for above in header)
    is_apart = line.top - header[-1].bottom > -0.1 * line.height and not line.text[0].islower()
    return is_like and is_headed and is_apart and not re.search(r"\d|^\(", line.text) and not units_in(line.text)


def _is_centred(line: Line, middle: float, row: Line) -> bool:
    return abs((line.left + line.right) / 2 - middle) < line.height and line.left > row.left + 3 * line.height


def _text_tables(lines: Sequence[Line]) -> Iterator[Line | Region]:
    """Tables without figures show only by cells that start one under another."""
    at = 0
    while at < len(lines):
        head, end = lines[at], at + 1
        while (
            len(head.cells) > 1 and end < len(lines) and _near(lines[end - 1], lines[end]) and _fits(lines[end], head)
        ):
            end += 1
        while end > at + 1 and len(lines[end - 1].cells) == 1 and lines[end - 1].left < head.cells[0].right:
            end -= 1
        if sum(len(line.cells) > 1 for line in lines[at:end]) < _FEWEST_TEXT_ROWS:
            yield head
            at += 1
            continue
        rows = [line.cells for line in lines[at + 1 : end]]
        is_labelled = head.cells[0].text.endswith(":") or _is_of_fields(head)
        is_header = not is_labelled and (head.bold or names_columns(head.cells, rows))
        yield Region(lines[at : at + is_header], lines[at + is_header : end], False)
        at = end


def _fits(line: Line, head: Line) -> bool:
    """No cell runs across two of the head's."""
    crossed = (sum(cell.left < other.right and other.left < cell.right for other in head.cells) for cell in line.cells)
    return len(line.cells) <= len(head.cells) and all(count <= 1 for count in crossed)


def read_table(region: Region, continued: Sequence[Line] = ()) -> Table:
    """`continued` is the header of a table on the page before, for one that goes on without its own."""
    rows = [line for line in region.body if len(line.cells) > 1]
    edge = min(line.cells[1].left for line in rows)
    if not region.of_figures:
        edge = min(edge, *(line.cells[1].left for line in (*region.header, *rows)))

    def is_label(cell: TableCell) -> bool:
        return cell.right <= edge or (cell.left < edge - 20 and not is_figure(cell.text))

    columns = _columns([cell for line in rows for cell in line.cells[is_label(line.cells[0]) :]])
    headings, label_heading = [""] * len(columns), ""
    header = region.header or (continued if any(_names_each(line, columns, edge) for line in continued) else ())
    # Units that are given once, on a line of their own or over the labels, are those of the whole table.
    given = [(line, cell) for line in header for cell in line.cells if units_in(cell.text) == cell.text]
    units = [cell for line, cell in given if len(given) == 1 and (cell.right < edge or _alone(line, edge))]
    reaches = _reaches(columns, header, edge)
    is_by_time = any(all(_TIME.search(cell.text) for cell in line.cells[1:]) for line in header[-1:])
    for line in header:
        cells = [cell for cell in line.cells if cell not in units]
        if cells and cells[0].right < columns[0].left and _centre(cells[0]) < _reach(columns, 0)[0]:
            label_heading = f"{label_heading} {cells.pop(0).text}".strip()
        for cell, spanned in _spans(cells, columns, reaches, line is header[0] or is_by_time, line is header[-1]):
            for n in spanned:
                headings[n] = f"{headings[n]} {cell.text}".strip()

    table_rows: list[TableRow] = []
    margin = min(line.left for line in region.body)
    for line in _unwrapped(region, edge):
        label = line.cells[0].text if is_label(line.cells[0]) else ""
        values = tuple((cell.text, headings[_nearest(cell, columns)]) for cell in line.cells[bool(label) :])
        above = table_rows[-1].values if table_rows and header else ()
        if not label and len(values) == len(above) > 1 and not (is_figure(values[0][0]) or is_figure(above[0][0])):
            # A name in the first column holds for the rows below it that have none.
            table_rows.append(replace(table_rows[-1], values=values))
        else:
            # A sum with no label, after another sum, is that of the whole division.
            is_outer = not label and table_rows and table_rows[-1].label.lower().startswith("total")
            is_centred = _is_a_division(line) and line.left > margin + 8 * line.height
            left = margin - _INDENT_STEP * (1 + is_centred) if is_outer or is_centred else line.left
            table_rows.append(TableRow(label, values, round(left / _INDENT_STEP)))
    written = tuple("; ".join(cell.text for cell in line.cells) for line in region.header)
    return Table(written, label_heading, tuple(table_rows), units[0].text if units else "")


def _names_each(line: Line, columns: Sequence[TableCell], edge: float) -> bool:
    """Whether a header's line has one cell over each of these columns, and no more."""
    cells = [cell for cell in line.cells if cell.right > edge]
    rooms = (TableCell("", *_reach(columns, n)) for n in range(len(columns)))
    return len(cells) == len(columns) and all(_overlap(*pair) > 0 for pair in zip(cells, rooms, strict=True))


def _alone(line: Line, edge: float) -> bool:
    return sum(cell.right > edge for cell in line.cells) == 1


def _centre(cell: TableCell) -> float:
    return (cell.left + cell.right) / 2


def _overlap(first: TableCell, second: TableCell) -> float:
    """Negative for cells that lie apart."""
    return min(first.right, second.right) - max(first.left, second.left)


def _columns(cells: Sequence[TableCell]) -> list[TableCell]:
    """Narrow cells first, so that one that spans two columns does not make them one."""
    columns: list[TableCell] = []
    for cell in sorted(cells, key=lambda cell: cell.right - cell.left):
        touched = [n for n, column in enumerate(columns) if _overlap(cell, column) > 0]
        if not touched:
            columns.append(cell)
        elif len(touched) == 1:
            column = columns[touched[0]]
            columns[touched[0]] = TableCell(cell.text, min(cell.left, column.left), max(cell.right, column.right))
    return sorted(columns, key=lambda column: column.left)


def _reach(columns: Sequence[TableCell], n: int) -> tuple[float, float]:
    """The room that a column has. Figures keep to its right, so the gap before them is theirs."""
    column = columns[n]
    if n:
        return columns[n - 1].right if is_figure(column.text) else column.left, column.right
    width = columns[1].right - column.right if len(columns) > 1 else 2 * (column.right - column.left) + 30
    return min(column.left, column.right - width) if is_figure(column.text) else column.left - 10, column.right


def _reaches(columns: Sequence[TableCell], header: Sequence[Line], edge: float) -> list[tuple[float, float]]:
    """A header line with a cell for every column shows their middles better than their figures do."""
    reaches = [_reach(columns, n) for n in range(len(columns))]
    for line in reversed(header):
        cells = [cell for cell in line.cells if cell.right > edge]
        if [_nearest(cell, columns) for cell in cells] == list(range(len(columns))):
            halves = ((right - left) / 2 for left, right in reaches)
            return [(_centre(c) - half, _centre(c) + half) for c, half in zip(cells, halves, strict=True)]
    return reaches


def _nearest(cell: TableCell, columns: Sequence[TableCell]) -> int:
    best = max(range(len(columns)), key=lambda n: _overlap(cell, columns[n]))
    if _overlap(cell, columns[best]) > 0:
        return best
    return max(range(len(columns)), key=lambda n: _overlap(cell, TableCell("", *_reach(columns, n))))


def _spans(
    cells: Sequence[TableCell],
    columns: Sequence[TableCell],
    reaches: Sequence[tuple[float, float]],
    is_wide: bool,
    is_last: bool,
) -> Iterator[tuple[TableCell, range]]:
    """The columns under each cell of a header line. One that heads several is centred over them.

    A time heads as many as it can. Other words head the one column that they are centred over, unless `is_wide`.
    """

    def offset(cell: TableCell, span: range) -> float:
        left, right = reaches[span[0]][0], reaches[span[-1]][1]
        return abs(_centre(cell) - (left + right) / 2) / max((right - left) / len(span), 1.0)

    @cache
    def shared_out(first: int, start: int) -> tuple[float, tuple[range, ...]]:
        """The columns from `start` on among the cells from `first` on, and how badly that fits."""
        if first == len(cells):
            return _SPARE_COLUMN * (len(columns) - start), ()
        options = [(math.inf, tuple[range, ...]())]
        for span in (
            range(left, right + 1) for left, right in combinations_with_replacement(range(start, len(columns)), 2)
        ):
            if (own := offset(cells[first], span)) < _OFF_CENTRE:
                rest, spans = shared_out(first + 1, span.stop)
                options.append((_SPARE_COLUMN * (span.start - start) + own + rest, (span, *spans)))
        return min(options, key=lambda option: option[0])

    is_dated = any(_TIME.search(cell.text) for cell in cells)
    # The commonest case: like groups side by side, perhaps after some columns that belong to none.
    for size in range(len(columns) // max(len(cells), 1), 1, -1):
        spare = len(columns) - size * len(cells)
        groups = [range(spare + n * size, spare + (n + 1) * size) for n in range(len(cells))]
        is_narrow = not (is_dated or is_wide) and all(
            offset(c, range(n := _nearest(c, columns), n + 1)) < 0.3 for c in cells
        )
        if spare <= 1 and not is_narrow and all(offset(*pair) < 0.3 for pair in zip(cells, groups, strict=True)):
            yield from zip(cells, groups, strict=True)
            return
    if is_dated and not is_last and len(cells) < len(columns) <= _MOST_SHARED and (spans := shared_out(0, 0)[1]):
        yield from zip(cells, spans, strict=True)
        return
    for cell in cells:
        own = _nearest(cell, columns)
        touched = [n for n, column in enumerate(columns) if _overlap(cell, column) > 2] or [own]
        span = range(touched[0], touched[-1] + 1)
        if len(cells) < len(columns) and is_figure(columns[own].text):
            pairs = (range(n, n + 2) for n in (own - 1, own) if 0 <= n < len(columns) - 1 and len(span) == 1)
            free = [p for p in pairs if not any(_nearest(c, columns) in p for c in cells if c is not cell)]
            span = min((span, *free), key=lambda option: offset(cell, option))
        yield cell, span


def _unwrapped(region: Region, edge: float) -> list[Line]:
    """One line for each row, though its label or its cells ran over several."""
    rows: list[Line] = []
    for line in region.body:
        above = rows[-1] if rows else None
        if above and _label_runs_on(above, line, edge):
            label = TableCell(join_lines(above.text, line.cells[0].text), above.left, line.cells[0].right)
            labelled = line.left < edge and not is_figure(line.cells[0].text)
            rows[-1] = replace(line, cells=(label, *line.cells[1:]) if labelled else (*above.cells, *line.cells))
        elif above and len(above.cells) > 1 and _cells_run_on(above, line, edge):
            cells = list(above.cells)
            for cell in line.cells:
                n = max(range(len(cells)), key=lambda n: _overlap(cell, cells[n]))
                cells[n] = replace(cells[n], text=join_lines(cells[n].text, cell.text))
            rows[-1] = replace(above, cells=tuple(cells), bottom=line.bottom, top=line.top)
        else:
            rows.append(line)
    return rows


def _label_runs_on(above: Line, line: Line, edge: float) -> bool:
    if len(above.cells) > 1 or above.left >= edge or above.text.endswith(":") or above.bold != line.bold:
        return False
    if above.left > line.left + 8 * line.height:
        return False
    gap = line.top - above.bottom
    full = edge - above.right < 6 * above.height and len(above.text) > 30
    return gap < 0.5 * above.height and (line.text[0].islower() or full or (gap < -1 and line.left >= edge))


def _cells_run_on(above: Line, line: Line, edge: float) -> bool:
    if has_figures(line.cells) or is_figure(line.text) or line.top - above.bottom > 0.5 * above.height:
        return False
    return line.left >= edge - 2 or line.text[0].islower() or line.top < above.bottom - 1
