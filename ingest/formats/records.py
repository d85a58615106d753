"""Records in text: CSV with any usual separator; JSON objects alone, in an array, in a wrapper or one a line."""

import csv
import io
import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from eragraph.ingest.columns import DATE_PARTS, known_as
from eragraph.ingest.content import Content, Grid, Records, Row
from eragraph.ingest.formats.chats import read_chats, read_slack
from eragraph.ingest.options import MOST_BYTES, check_depth, too_deep
from eragraph.ingest.sources import Neighbour
from eragraph.ingest.text import as_text, flatten
from eragraph.shared.errors import InputError

_SEPARATORS = "\t,;|"
_ROWS_SAMPLED = 60
_FEWEST_RECORDS = 20
_DECLARED = re.compile(r'"?sep=([^"\n ])"?[,;]*\n', re.IGNORECASE)
_NO_SEPARATOR = "\x1f"

# What hand editing and pasting leave around JSON: comments, a code fence, a last comma. Strings are passed over.
_LOOSE = re.compile(r'("(?:[^"\\]|\\.)*+"?)|(?://|^#|^```).*|,(?=\s*+[]}])', re.MULTILINE)
_GAP = re.compile(r"[\s,]*")
# Numbers stay as they were written, and a raw line break inside a string is let pass.
_DECODER = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=lambda _: None, strict=False)


def read_delimited(text: str) -> list[Content]:
    csv.field_size_limit(MOST_BYTES)
    text = re.sub(r"\A```\w*\n|\n```\s*\Z", "\n", text)
    if declared := _DECLARED.match(text):
        separator, text = declared[1], text[declared.end() - 1 :]
    else:
        separator = _separator(text)
    # Exports write ="0017" so that Excel keeps the zeros.
    return [Grid(_rows(re.sub(r'(?<![^\n,;\t])="(\d+)"', r"\1", text), separator))]


def _separator(text: str) -> str:
    first = text.lstrip()[:100].partition("\n")[0]
    fits = {candidate: _fit(text, candidate) for candidate in _SEPARATORS}
    best = max(fits, key=fits.__getitem__)
    return _NO_SEPARATOR if best not in first and known_as("text", [first]) else best


def _fit(text: str, separator: str) -> tuple[float, int]:
    """The right separator cuts most rows, the header among them, into the same number of cells."""
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    widths = [len(row) for row in islice((row for row in reader if any(row)), _ROWS_SAMPLED)]
    counts = Counter(width for width in widths if width > 1)
    if not counts:
        return 0.0, 0
    width, rows = max(counts.items(), key=lambda item: (item[1], item[0]))
    return rows / len(widths), width


def _rows(text: str, separator: str) -> list[list[str]]:
    """Strictly, since one stray quote would otherwise swallow the rows after it without a word."""
    rows, failed_at = _parse(text, delimiter=separator)
    if failed_at is None:
        return rows
    gap = re.escape(separator)
    padded = re.sub(rf'" +(?={gap}|\n|\Z)', '"', text)
    for source, dialect in ((padded, {}), (text, {"escapechar": "\\"}), (text, {"quoting": csv.QUOTE_NONE})):
        rows, failed = _parse(source, delimiter=separator, **dialect)
        if failed is None and len({len(row) for row in rows if len(row) > 1}) == 1:
            return rows
    raise InputError(f'a quotation mark in the row at line {failed_at} is not closed. Close it, or double it: "".')


def _parse(text: str, **dialect: Any) -> tuple[list[list[str]], int | None]:
    """The rows, and the line at which one could not be read."""
    reader = csv.reader(io.StringIO(text), skipinitialspace=True, strict=True, **dialect)
    rows, line = [], 0
    try:
        for row in reader:
            rows.append(row)
            line = reader.line_num
    except csv.Error:
        return rows, line + 1
    return rows, None


def read_json(text: str, folder: str = "", neighbour: Neighbour = lambda path: b"") -> list[Content]:
    """A lone object is the whole file, so that a later one under the same name is its next version."""
    values = _lenient_values(text)
    if len(values) == 1 and isinstance(values[0][1], list) and (chat := read_slack(values[0][1], folder, neighbour)):
        return [chat]
    return (read_chats(values[0][1]) if len(values) == 1 else []) or _records(values, "")


def read_json_lines(text: str) -> list[Content]:
    return _records(_lenient_values(text), "line 1")


def _lenient_values(text: str) -> list[tuple[int, object]]:
    try:
        values = list(_values(text))
    except InputError:
        values = list(_values(_LOOSE.sub(lambda found: found[1] or "", text)))
    check_depth([value for _, value in values])
    return values


def _records(values: list[tuple[int, object]], lone_place: str) -> list[Content]:
    if len(values) == 1:
        value = values[0][1]
        if table := _table(value):
            return [Grid([[as_text(cell) for cell in row] for row in table])]
        items = [(lone_place if item is value else f"item {n}", item) for n, item in enumerate(_items(value), 1)]
    else:
        items = [(f"line {n}", item) for n, value in values for item in (value if isinstance(value, list) else [value])]
    rows = [Row(place, flatten(item if isinstance(item, dict) else {"text": item})) for place, item in items if item]
    return [Records(tuple({name: None for row in rows for name in row.cells}), rows)]


def _table(value: object) -> Sequence[Sequence[object]]:
    """The rows of a table that is stored as rows of cells, or column by column, as pandas can."""
    match value:
        case {"columns": list(names), "data": list(rows)} if all(isinstance(row, list) for row in rows):
            return [names, *rows]
        case list() if all(isinstance(row, list) and not any(isinstance(c, dict) for c in row) for row in value):
            return value
        case dict() if len(value) > 1 and (known_as("date", value) or known_as("text", value)):
            columns = [dict(enumerate(cells)) if isinstance(cells, list) else cells for cells in value.values()]
            if all(isinstance(cells, dict) and cells.keys() == columns[0].keys() for cells in columns):
                return [list(value), *([cells[key] for cells in columns] for key in columns[0])]
    return []


def _values(text: str) -> Iterator[tuple[int, object]]:
    at, line, counted = 0, 1, 0
    while (gap := _GAP.match(text, at)) and (at := gap.end()) < len(text):
        line, counted = line + text.count("\n", counted, at), at
        try:
            value, at = _DECODER.raw_decode(text, at)
        except json.JSONDecodeError as error:
            raise InputError(f"line {error.lineno} is not valid JSON ({error.msg}). Correct or delete it.") from error
        except RecursionError as error:
            raise too_deep() from error
        yield line, value


def _items(value: object) -> list[object]:
    """The records in a value. What a wrapper says beside its array, such as a date, holds for each of them."""
    if isinstance(value, list):
        return [record for item in value for record in _dated_texts(item) or [item]]
    if not isinstance(value, dict) or any(isinstance(value[key], str) for key in known_as("text", value)[:1]):
        return [value]
    arrays = [v for v in value.values() if isinstance(v, list) and v and all(isinstance(item, dict) for item in v)]
    dated = [item for array in arrays if known_as("date", array[0]) for item in array]
    items = _dated_texts(value) or dated or max(arrays, key=len, default=[])
    # Minutes with a list of those present are one record.
    is_detail = known_as("date", value) and not dated and len(items) < _FEWEST_RECORDS
    if items and not (is_detail and not any(known_as(role, items[0]) for role in ("text", *DATE_PARTS))):
        own = {key for item in items for key in item}
        roles = (role for role in ("subject", "date", *DATE_PARTS) if not known_as(role, own))
        shared = {key: value[key] for role in roles for key in known_as(role, value) if isinstance(value[key], str)}
        if any(known_as(part, own) for part in DATE_PARTS):
            shared = {key: cell for key, cell in shared.items() if not known_as("date", [key])}
        return [{**shared, **item} for item in items]
    if len(value) == 1 and isinstance(inner := next(iter(value.values())), dict):
        return _items(inner) if not known_as("text", inner) else [{"id": next(iter(value)), **inner}]
    if value and all(isinstance(item, dict) and known_as("text", item) for item in value.values()):
        return [{"id": key, **item} for key, item in value.items()]
    return [value]


def _dated_texts(value: object) -> list[dict[str, object]]:
    """Records with both a date and a text, however they are grouped: by thread, by kind or by page."""
    if isinstance(value, list):
        return [record for item in value for record in _dated_texts(item)]
    if not isinstance(value, dict):
        return []
    plain = [key for key, cell in value.items() if isinstance(cell, str)]
    if known_as("date", plain) and known_as("text", plain):
        return [value]
    lists = [inner for inner in value.values() if isinstance(inner, list | dict)]
    return [] if known_as("text", plain) or known_as("date", plain) else _dated_texts(lists)
