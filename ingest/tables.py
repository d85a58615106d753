"""Table rows as text, each with the headings and units that it needs.

A row reads `Services: 21,213; 19,604`, and its context ends `columns: 2023; 2022`, one heading for each cell.
"""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from eragraph.ingest.content import Body, Composer, Grid
from eragraph.shared.documents import ROW, ROW_COLUMNS
from eragraph.shared.terms import count_words

_FIGURE = re.compile(
    r"[-+−–(~<>]{0,2} ?(?:[A-Z]{0,2}[$€£¥₹])? ?[-−(]? ?\d(?:[\d.,' ]{0,30}\d)?\)?"
    r" ?(?:%|€|[kmbx]|bn|pts?|bps)?\)?(?: ?\(\w\)|\*+)?"
    r"|[$€£¥]? ?[—–-]{1,2} ?%?|n/?[am]",
    re.IGNORECASE,
)
_YEAR = re.compile(r"(?:19|20)\d\d(?: ?\(\w\)|\*+)?")
_SIGNS_BEFORE = frozenset(("$", "€", "£", "¥", "₹", "US$", "("))
_SIGNS_AFTER = frozenset(("%", ")", ")%", "%)", "pts"))
_HEADINGS = (
    "name description type category item status role title owner action topic notes comment comments details value "
    "term definition purpose location country department team company product task result question answer who what "
    "when date position region city field option meaning feature decision "
)
_COLUMN_WORDS = frozenset(_HEADINGS.split())
"""Words that name a column, and are seldom a value in one."""
_TOTAL = re.compile(r"(?:sub-?)?total\b|合计|总计", re.IGNORECASE)
_MOST_HEADER_ROWS = 4


@dataclass(frozen=True, slots=True)
class TableCell:
    """`left` and `right` are points on a page, or column numbers in a grid."""

    text: str
    left: float
    right: float


@dataclass(frozen=True, slots=True)
class TableRow:
    label: str
    values: tuple[tuple[str, str], ...] = ()
    """Each with its column's heading. A row without any is the heading of the rows below."""
    indent: float = 0.0


@dataclass(frozen=True, slots=True)
class Table:
    header: tuple[str, ...]
    label_heading: str
    rows: tuple[TableRow, ...]
    units: str = ""


def is_figure(text: str) -> bool:
    return bool(_FIGURE.fullmatch(text))


def is_amount(text: str) -> bool:
    """A figure that is no year, nor a dash in the place of one."""
    return is_figure(text) and not _YEAR.fullmatch(text) and any(map(str.isdigit, text))


def has_figures(cells: Sequence[TableCell]) -> bool:
    """Whether a row holds data. Years alone are headings."""
    return any(is_figure(cell.text) and not _YEAR.fullmatch(cell.text) for cell in cells[1:])


def names_columns(first: Sequence[TableCell], rows: Sequence[Sequence[TableCell]]) -> bool:
    """Whether a first row that is set like the others is of another kind than they, and so their header."""
    if any(cell.text.endswith((".", "。")) and count_words(cell.text) > 3 for cell in first):
        return False
    for head in first:
        below = [cell.text for row in rows[:50] for cell in row if cell.left < head.right and head.left < cell.right]
        figures = 2 * sum(bool(re.search(r"\d", text)) for text in below) > len(below)
        if figures and (not re.search(r"\d", head.text) or (head is not first[0] and any(map(is_figure, below)))):
            return True
        if below and min(map(count_words, below)) > 2 * count_words(head.text) + 2:
            return True
    return 2 * sum(cell.text.lower() in _COLUMN_WORDS for cell in first) > len(first)


def join_signs(cells: Sequence[TableCell]) -> list[TableCell]:
    """Typesetters give currency signs, brackets and per cent signs cells of their own."""
    joined: list[TableCell] = []
    for cell in cells:
        before = joined[-1] if joined else None
        if (
            before
            and is_figure(before.text + cell.text)
            and (before.text in _SIGNS_BEFORE or cell.text in _SIGNS_AFTER)
        ):
            joined[-1] = TableCell(before.text + cell.text, before.left, cell.right)
        else:
            joined.append(cell)
    return [replace(c, text=re.sub(r"(?<=[$€£¥(]) | (?=[%)])", "", c.text)) if is_figure(c.text) else c for c in joined]


def write_table(composer: Composer, table: Table, page: int | None = None) -> None:
    for line in table.header:
        composer.aside(line)
    units = table.units or composer.caption.units
    about = [composer.section, composer.caption.topic]
    for row, groups in _grouped(table.rows):
        if not row.values:
            composer.add(row.label, ROW, composer.section, page) if groups is None else composer.aside(row.label)
            continue
        text = _spelled(row.label, [value for value, _ in row.values])
        headings = [heading for _, heading in row.values]
        columns = _spelled(table.label_heading if row.label else "", [h or "–" for h in headings])
        parts = [" > ".join(groups or ()), *about]
        parts += [units] if not any(units in part for part in parts) else []
        parts += [ROW_COLUMNS + columns] if any(headings) else []
        composer.add(text, ROW, " | ".join(filter(None, parts)), page)


def _spelled(label: str, values: Sequence[str]) -> str:
    return f"{label.rstrip(':：')}: {'; '.join(values)}" if label else "; ".join(values)


def _grouped(rows: Sequence[TableRow]) -> Iterator[tuple[TableRow, tuple[str, ...] | None]]:
    """Each row with the headings that it stands under; None for a lone cell that heads nothing."""
    groups: list[tuple[TableRow, bool]] = []
    for n, row in enumerate(rows):
        while groups and row.indent <= groups[-1][0].indent and (groups[-1][1] or not row.values):
            groups.pop()
        following = rows[n + 1] if n + 1 < len(rows) else None
        if not row.values and (following is None or row.label.endswith((".", "。"))):
            yield row, None
            continue
        yield row, tuple(above.label.rstrip(":：") for above, _ in groups)
        if following and not row.values:
            groups.append((row, following.indent > row.indent))
        elif groups and _TOTAL.match(row.label) and (not groups[-1][1] or row.label.lower().startswith("sub")):
            groups.pop()


def write_grid(
    composer: Composer,
    grid: Sequence[Sequence[TableCell]],
    marked_header: int = 0,
    page: int | None = None,
    is_headed: bool = False,
) -> None:
    """`marked_header` is how many rows the format calls the header. `is_headed`: the first is styled as one."""
    rows = [row for cells in grid if (row := join_signs([cell for cell in cells if cell.text]))]
    if not rows:
        return
    edge = min(row[0].left for row in rows)
    while not marked_header and len(rows) > 1 and len(rows[0]) == 1 and rows[0][0].left == edge:
        composer.heading(rows.pop(0)[0].text, 9, page)
    size = min(marked_header or _header_size(rows, edge, is_headed), len(rows) - 1)
    header = rows[:size]

    def heading(cell: TableCell) -> str:
        return " ".join(dict.fromkeys(filter(None, (_heading_in(line, cell) for line in header))))

    def row_of(cells: list[TableCell]) -> TableRow:
        label = cells[0].text if cells[0].left == edge else ""
        return TableRow(label, tuple((cell.text, heading(cell)) for cell in cells[bool(label) :]))

    lines = tuple("; ".join(cell.text for cell in line) for line in header)
    write_table(composer, Table(lines, heading(TableCell("", edge, edge + 1)), tuple(map(row_of, rows[size:]))), page)


def _heading_in(line: Sequence[TableCell], cell: TableCell) -> str:
    """A cell that is merged across several columns belongs to all of them."""
    covered = [head.text for head in line if cell.left <= head.left and head.right <= cell.right]
    return " and ".join(covered) or next((h.text for h in line if h.left < cell.right and cell.left < h.right), "")


def grid_body(grid: Grid, is_headed: bool) -> Body:
    """A sheet of figures as one document."""
    composer = Composer()
    rows = [
        [TableCell(" ".join(t.split()), x, x + grid.spans.get((y, x), 1)) for x, t in enumerate(row) if t.strip()]
        for y, row in enumerate(grid.rows)
    ]
    for left, right in pairwise([0, *_side_tables(rows), math.inf]):
        _write_tables(composer, [[cell for cell in row if left <= cell.left < right] for row in rows], is_headed)
    return composer.body()


def _side_tables(rows: Sequence[Sequence[TableCell]]) -> list[float]:
    """Where another table starts: between figures, after an empty column, with labels of its own."""
    filled = {cell.left for row in rows for cell in row}
    amounts = {cell.left for row in rows for cell in row if is_amount(cell.text)}
    return sorted(x for x in filled - amounts if x - 1 not in filled and x - 2 in amounts and x + 1 in amounts)


def _write_tables(composer: Composer, rows: Sequence[list[TableCell]], is_headed: bool) -> None:
    """An empty row before a header, or before its title, starts another table."""
    table: list[list[TableCell]] = []
    after_gap = False
    for cells, below in pairwise([*rows, []]):
        # Without merged cells, as in CSV, a group's name stands above the first of its columns.
        above = table[-1] if 0 < len(table) < _MOST_HEADER_ROWS and not after_gap else []
        is_bare = all(cell.right - cell.left == 1 for cell in above)
        if (
            is_bare
            and 1 < len(above) < len(cells)
            and has_figures(below)
            and not any(map(has_figures, (*table, cells)))
        ):
            ends = [*(cell.left for cell in above[1:]), cells[-1].right]
            table[-1] = [replace(cell, right=end) for cell, end in zip(above, ends, strict=True)]
        may_head = after_gap and len(cells) > 1 and not has_figures(cells) and any(len(row) > 1 for row in table)
        if may_head and (any(map(has_figures, table)) or len(cells) > max(map(len, table)) or names_columns(cells, [])):
            titles = [table.pop()] if len(table[-1]) == 1 else []
            write_grid(composer, table, is_headed=is_headed)
            table, is_headed = titles, True
        after_gap = not cells or (after_gap and len(cells) == 1)
        table += [cells] if cells else []
    write_grid(composer, table, is_headed=is_headed)


def _header_size(rows: Sequence[Sequence[TableCell]], edge: float, is_headed: bool) -> int:
    if has_figures(rows[0]) or (len(rows[0]) == 2 and rows[0][0].text.endswith(":")):
        return 0
    if not (is_headed or rows[0][0].left > edge or names_columns(rows[0], rows[1:])):
        return 0
    size = 1
    # A further header row leaves the label column empty, or divides a cell that spans several columns.
    for above, row in pairwise(rows[:_MOST_HEADER_ROWS]):
        divides = len(row) > len(above) and any(cell.right - cell.left > 1 for cell in above)
        if has_figures(row) or not (divides or row[0].left > edge):
            break
        size += 1
    return size
