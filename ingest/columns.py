"""The header of a table, and which column holds what."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, zip_longest

from eragraph.ingest.content import Grid, Records, Row
from eragraph.ingest.dates import read_cell
from eragraph.ingest.dating import is_other_date
from eragraph.ingest.options import ReadOptions
from eragraph.ingest.tables import is_amount
from eragraph.shared.errors import InputError
from eragraph.shared.language import word_groups
from eragraph.shared.periods import Calendar
from eragraph.shared.terms import count_words

_NAMES = word_groups("column_names", __file__)
DATE_PARTS = ("year", "half", "quarter", "month", "week", "day")
ROLES = ("text", "title", "subject", "date", *DATE_PARTS)
_SAMPLE = 200
_PROSE_WORDS = 8
"""A column whose cells are this long on average holds sentences, whatever its name."""
_DOCUMENT_WORDS = 50
"""A text this long is a document, and the other cells of its row only describe it."""
_COLUMNS_SHOWN = 20
_ROWS_SEARCHED = 30
_SERIAL = re.compile(r"(?:^|[\W_])(?:id|no|nr|key|index)\.?$|^#$", re.IGNORECASE)
_TOTAL = re.compile(r"(?:grand |sub-?)?totals?:?|合计|总计", re.IGNORECASE)


class ColumnError(InputError):
    """The user must say which column is meant. Unlike a damaged file, this stops the whole reading."""


class MissingColumnError(ColumnError):
    """A flag names a column that is not there."""


@dataclass(frozen=True, slots=True)
class Roles:
    text: str | None
    title: str | None
    date: tuple[str, ...]
    subject: str | None
    id: str | None
    metadata: tuple[str, ...]


def plain_name(name: str) -> str:
    return re.sub(r"[\W_]+", "", name).casefold()


def known_as(role: str, names: Iterable[str]) -> list[str]:
    """Those of `names` that are usual for a role, likeliest first. A nested key counts by its last part."""
    rank = {plain_name(name): n for n, name in reversed(list(enumerate(_NAMES[role])))}
    last = {name: plain_name(name.rpartition(".")[2]) for name in names}
    return sorted((name for name in last if last[name] in rank), key=lambda name: (name.count("."), rank[last[name]]))


def find_column(wanted: str, names: Sequence[str]) -> str | None:
    if wanted in names:
        return wanted
    return next((name for name in names if plain_name(name) == plain_name(wanted) != ""), None)


def assign_roles(records: Records, options: ReadOptions, calendar: Calendar) -> Roles:
    """Each role is the column that a flag names, or else the obvious one among the rest."""

    def given(name: str | None) -> str | None:
        return _require(name, records.columns) if name else None

    text, title, subject = given(options.text_column), given(options.title_column), given(options.subject_column)
    date = tuple(_require(name, records.columns) for name in options.date_column)
    free = [name for name in records.columns if name not in (text, title, subject, *date)]
    date = date or _date_columns(records, free, calendar, must_choose=not options.period)
    # A column called "subject" holds names, or else the subject lines of messages.
    either = find_column("subject", free)
    are_names = either is not None and _holds_names(records, either)
    title = title or next(iter(known_as("title", free)), None if are_names else either)
    subject = subject or next(iter(known_as("subject", free)), either if are_names else None)
    text = text or _text_column(records, [name for name in free if name not in (title, subject, *date)])
    metadata = tuple(_require(name, records.columns) for name in options.metadata)
    return Roles(text, title, date, subject, given(options.id_column), metadata)


def unused_columns(records: Records, roles: Roles) -> str:
    """The names of those that hold something and have no role."""
    used = (roles.text, roles.title, roles.subject, roles.id, *roles.date, *roles.metadata)
    names = [name for name in records.columns if name not in used and not _SERIAL.search(name)]
    return ", ".join([name[:40] for name in names if _sample(records, name)][:_COLUMNS_SHOWN])


def _require(wanted: str, columns: Sequence[str]) -> str:
    if found := find_column(wanted, columns):
        return found
    shown = ", ".join(name[:40] for name in columns[:_COLUMNS_SHOWN])
    raise MissingColumnError(f'there is no column "{wanted}". Name one of: {shown}.')


def _sample(records: Records, name: str) -> list[str]:
    step = max(1, len(records.rows) // _SAMPLE)
    return [cell for row in records.rows[::step] if (cell := row.cells.get(name, "").strip())]


def _holds_names(records: Records, name: str) -> bool:
    of_messages = any(find_column(other, records.columns) for other in ("from", "to", "sender"))
    words = [word for cell in _sample(records, name) for word in cell.split()]
    return not of_messages and 5 * sum(word[0].islower() for word in words) <= len(words)


def _text_column(records: Records, free: Sequence[str]) -> str | None:
    """None means that no one column is the text, and a row is read whole."""
    sizes = {}
    for name in free:
        cells = _sample(records, name)
        sizes[name] = sum(count_words(cell[:2000]) for cell in cells) / max(len(cells), 1)
    prose = [name for name in free if sizes[name] >= _PROSE_WORDS]
    known = known_as("text", free)
    # Beside columns of figures, a short note is not the whole of a row.
    amounts = (name for name in free if not _SERIAL.search(name))
    figures = any(is_amount(cell) for name in amounts for cell in _sample(records, name)[:1])
    if known and plain_name(known[0]) == "text" and (known[0] in prose or not figures):
        return known[0]
    longest = max(prose, key=sizes.__getitem__, default=None)
    if longest and (sizes[longest] >= _DOCUMENT_WORDS or sum(map(bool, sizes.values())) == 1):
        return longest if len(prose) == 1 or longest in known else None
    text = longest or next(iter(known), None)
    return text if text in known and not figures else None


def _date_columns(records: Records, free: Sequence[str], calendar: Calendar, must_choose: bool) -> tuple[str, ...]:
    def holds_dates(name: str, numbers: bool) -> bool:
        cells = _sample(records, name)
        dates = [c for c in cells if len(c) < 50 and (numbers or not c.replace(".", "").isdigit())]
        return 2 * sum(read_cell(cell, calendar) is not None for cell in dates) > len(cells)

    known = known_as("date", free)
    if found := next((name for name in known if holds_dates(name, True)), None):
        return (found,)
    parts = {part: names[0] for part in DATE_PARTS if (names := known_as(part, free))}
    for part in DATE_PARTS[:0:-1]:
        if part in parts and holds_dates(parts[part], False):
            return (parts[part],)
    if "year" in parts:
        finer = (("month", "day"), ("week",), ("month",), ("quarter",), ("half",), ())
        return next(tuple(parts[part] for part in ("year", *rest)) for rest in finer if set(rest) <= set(parts))
    dated = [name for name in free if holds_dates(name, "date" in plain_name(name))]
    dated = [name for name in dated if not is_other_date(re.sub(r"_|(?<=[a-z])(?=[A-Z])", " ", name))] or dated
    if len(dated) > 1 and not must_choose:
        return ()
    if len(dated) > 1:
        raise ColumnError(f"several columns hold dates: {', '.join(dated)}. Choose one with --date-column.")
    return tuple(dated or [name for name in known[:1] if plain_name(name) == "date"])


def date_cell(names: Sequence[str], values: Sequence[str]) -> str:
    """Several columns as one date. A bare number takes its meaning from its column's name."""
    if len(names) == 1:
        return values[0].strip()
    cells = [re.sub(r"\.0+$", "", value.strip()) for value in values]
    parts = [next((part for part in DATE_PARTS if known_as(part, [name])), None) for name in names]
    if None in parts or not all(cells):
        return " ".join(cells).strip()
    marks = {"half": "H", "quarter": "Q", "week": "W"}
    ordered = sorted(zip(map(str, parts), cells, strict=True), key=lambda pair: DATE_PARTS.index(pair[0]))
    return "-".join(marks.get(part, "") + cell if cell.isdigit() else cell for part, cell in ordered)


def split_tables(grid: Grid) -> list[Grid]:
    """A sheet of dated rows may hold several tables, side by side or one below another, and notes under them."""
    opening = grid.rows[:_ROWS_SEARCHED]
    dated = next((places for row in opening if (places := [x for x, cell in enumerate(row) if _names_date(cell)])), [])
    if not dated and not any(_is_day(cell) for row in opening for cell in row):
        return [grid]
    gaps = (
        next((x for x in range(last - 1, first, -1) if not any("".join(row[x : x + 1]) for row in grid.rows)), 0)
        for first, last in pairwise(dated)
    )
    tables = []
    for left, right in pairwise([0, *filter(None, gaps), None]):
        rows = [row[left:right] for row in grid.rows]
        for top, bottom in pairwise([0, *_table_starts(rows), len(rows)]):
            spans = {(y - top, x - (left or 0)): span for (y, x), span in grid.spans.items() if top <= y < bottom}
            tables.append(replace(grid, rows=rows[top:bottom], spans=spans, first_row=top + 1))
    return tables


def _table_starts(rows: Sequence[Sequence[str]]) -> Iterator[int]:
    """After a table's values: a row of names above more values, with any title; or the lines that close the sheet."""
    wide = [y for y, row in enumerate(rows) if sum(bool(cell.strip()) for cell in row) > 1]
    has_header = has_values = False
    for n, (before, y) in enumerate(pairwise(wide), 1):
        # Labels with their values, as above a bank's statement, are no table.
        if has_header:
            has_values = has_values or any(map(_is_value, rows[before]))
        elif not any(map(_is_value, rows[before])):
            has_header = any(map(_names_date, rows[before])) or sum(map(bool, rows[before])) > 2
        if has_values and (y > before + 1 or any(map(_names_date, rows[y]))) and not any(map(_is_value, rows[y])):
            pairs = (pair for below in wide[n + 1 : n + 3] for pair in zip(rows[y], rows[below], strict=False))
            if any(name.strip() and _is_value(cell) for name, cell in pairs):
                has_values = False
                yield next((gap for gap in range(before + 1, y) if not any(rows[gap])), y)
    if len(wide) > 1 and (notes := next((y for y in range(wide[-1] + 1, len(rows)) if not any(rows[y])), None)):
        yield from [notes] if not any(_is_day(cell) for row in rows[notes:] for cell in row) else []


def _names_date(cell: str) -> bool:
    return cell.strip().casefold() in _NAMES["date"]


def _is_day(cell: str) -> bool:
    found = read_cell(cell, Calendar()) if 5 < len(cell) < 30 and not is_amount(cell) else None
    return found is not None and found.start == 0 and found.is_day


def _is_value(cell: str) -> bool:
    return is_amount(cell) or _is_day(cell)


def _joined_header(grid: Grid, y: int) -> list[str] | None:
    """Rows `y` and `y + 1` as one header, if the upper names groups of columns, or the lower their units."""
    if not 0 <= y < len(grid.rows) - 2 or any(map(_is_value, (*grid.rows[y], *grid.rows[y + 1]))):
        return None
    pairs = [(above.strip(), below.strip()) for above, below in zip_longest(*grid.rows[y : y + 2], fillvalue="")]
    upper, lower = [above for above, _ in pairs], [below for _, below in pairs if below]
    groups = [next(filter(None, upper[x::-1]), "") for x in range(len(upper))]
    is_grouped = any(group and below and not above for group, (above, below) in zip(groups, pairs, strict=True))
    is_merged = any(grid.spans.get((y, x), 1) > 1 for x in range(1, len(pairs)))
    is_partial = len(set(lower)) < len(lower) or pairs[0][1] in ("", upper[0])
    units = [cell for (_, unit), cell in zip(pairs, grid.rows[y + 2], strict=False) if unit]
    is_units = not pairs[0][1] and units and all(map(is_amount, units)) and all(upper)
    if not (is_units or (is_grouped and any(upper[1:]) and (is_merged or is_partial))):
        return None
    for x in (x for x in range(len(pairs)) if is_merged and not upper[x]):
        groups[x] = groups[x] if any(grid.spans.get((y, left), 1) > x - left for left in range(x)) else ""
    for x, (_, below) in enumerate(pairs):
        if lower.count(below) == 1 and any(known_as(role, [below]) for role in ("text", "title", "subject", "date")):
            groups[x] = ""
    return [" ".join(dict.fromkeys((group, below))).strip() for group, (_, below) in zip(groups, pairs, strict=True)]


def find_header(grid: Grid, options: ReadOptions) -> Records:
    filled = [(number, row) for number, row in enumerate(grid.rows, grid.first_row) if any(map(str.strip, row))]
    if not filled:
        return Records((), ())
    top = at = _header_position([row for _, row in filled[:_ROWS_SEARCHED]], options)
    header, y = [cell.strip() for cell in filled[at][1]], filled[at][0] - grid.first_row
    if _is_data(header, filled[at + 1][1] if at + 1 < len(filled) else header):
        header, at = [""] * len(header), at - 1
    elif joined := _joined_header(grid, y):
        header, at = joined, at + 1
    elif joined := _joined_header(grid, y - 1):
        header, top = joined, top - 1
    for number, row in () if grid.sheet else filled[at + 1 :]:
        if any(cell.strip() for cell in row[len(header) :]):
            raise InputError(
                f"row {number} has {len(row)} cells and the header {len(header)}. "
                "Put quotation marks round any cell that holds the separator."
            )
    columns = _distinct([*header, *[""] * (max(len(row) for _, row in filled) - len(header))])
    rows = [
        Row(f"row {number}", dict(zip(columns, row, strict=False)))
        for number, row in filled[at + 1 :]
        if [cell.strip() for cell in row] != header and not _is_total(row)
    ]
    caption = "\n".join(" ".join(cell.strip() for cell in row if cell.strip()) for _, row in filled[:top])
    return Records(columns, rows, caption, grid.sheet)


def _header_position(rows: Sequence[Sequence[str]], options: ReadOptions) -> int:
    """The row that names the most columns that we know; failing that, the first as wide as most of those below."""
    single = (options.text_column, options.title_column, options.subject_column, options.id_column)
    wanted = [name for name in (*single, *options.date_column, *options.metadata) if name]
    widths = [sum(bool(cell.strip()) for cell in row) for row in rows]
    usual = max(Counter(widths).items(), key=lambda item: (item[1] * item[0], item[0]))[0]

    def score(n: int) -> tuple[int, bool, int]:
        names = [cell for cell in rows[n] if 0 < len(cell) < 80]
        asked = sum(find_column(name, names) is not None for name in wanted)
        known = sum(bool(known_as(role, names)) for role in ROLES)
        label = rows[n][0].strip()
        is_field = label and widths[n] < usual and (label.endswith((":", "：")) or any(map(_is_value, rows[n])))
        return asked + (known if known > 1 else 0), widths[n] >= max(usual - 1, min(usual, 2)) and not is_field, -n

    return max(range(len(rows)), key=score)


def _is_data(first: Sequence[str], second: Sequence[str]) -> bool:
    """A file may have no header: its first row then holds a value above another value, or a sentence."""
    if any(known_as(role, first) for role in ROLES):
        return False
    if first == list(second) and sum(map(bool, first)) == 1:
        return True
    pairs = list(zip(first, second, strict=False))
    dated = any(all(len(cell) > 4 and read_cell(cell, Calendar()) for cell in pair) for pair in pairs)
    worded = any(
        count_words(below) > 3 and count_words(cell) > (3 if cell.endswith((".", "。")) else 6) and cell[-1] not in "?)"
        for cell, below in pairs
    )
    return dated or worded or sum(all(map(is_amount, pair)) for pair in pairs) == 1


def _is_total(row: Sequence[str]) -> bool:
    cells = [cell.strip() for cell in row if cell.strip()]
    return bool(_TOTAL.fullmatch(cells[0])) and not any(re.search(r"[^\W\d]", cell) for cell in cells[1:])


def _distinct(names: Sequence[str]) -> tuple[str, ...]:
    seen: dict[str, None] = {}
    for n, written in enumerate(names, 1):
        name = " ".join(written.split()) or f"column {n}"
        seen[f"{name} ({n})" if name in seen else name] = None
    return tuple(seen)
