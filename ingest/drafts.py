"""Documents that are read but not yet dated: one for a whole file, or one for each row."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from eragraph.ingest.columns import (
    MissingColumnError,
    Roles,
    assign_roles,
    date_cell,
    find_column,
    find_header,
    known_as,
    split_tables,
    unused_columns,
)
from eragraph.ingest.content import Body, Grid, Records, Row
from eragraph.ingest.dates import read_cell, settled_order
from eragraph.ingest.dating import Clue, text_clues
from eragraph.ingest.formats import MARKDOWN
from eragraph.ingest.formats.plain import plain_body
from eragraph.ingest.options import ReadOptions
from eragraph.ingest.tables import grid_body
from eragraph.shared.documents import ROW, Block
from eragraph.shared.periods import Calendar

_INLINE_HTML = re.compile(r"</(?:p|a|b|i|em|strong|span)>|<br ?/?>")
_HTML = re.compile(r"\s*<(?:!doctype|html|body|div|p|h[1-6]|article|section|ul|table)[\s>]", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Draft:
    body: Body
    place: str = ""
    """Which row, sheet or message it is; empty for a whole file."""
    clues: tuple[Clue, ...] = ()
    """From its column or front matter."""
    needs_own_date: bool = False
    """Its neighbours have dates of their own, so the date of the file says nothing about it."""
    subject: str = ""
    given_id: str = ""
    metadata: Mapping[str, str] = field(default_factory=dict)
    caption: str = ""
    sheet: str = ""
    omitted: str = ""
    """Why it was not read."""
    part: str = ""
    """Its heading, if it is one part of a file."""
    version: str = ""


def make_drafts(contents: Sequence[Body | Records | Grid], options: ReadOptions, calendar: Calendar) -> list[Draft]:
    """In a workbook whose rows are dated, a sheet of notes or of look-up values must not stop the reading."""
    drafts: list[Draft] = []
    errors = []
    contents = [part for one in contents for part in (split_tables(one) if isinstance(one, Grid) else [one])]
    for n, content in enumerate(contents, 1):
        if isinstance(content, Body):
            drafts.append(_whole(content, f"message {n}" if len(contents) > 1 else "", options, calendar))
            continue
        try:
            drafts += _table(content, len(contents) > 1, options, calendar)
        except MissingColumnError as error:
            errors.append(error)
            drafts.append(Draft(Body(""), f"sheet {content.sheet}", omitted="it lacks a column that was named"))
    if errors and all(draft.omitted for draft in drafts):
        raise errors[0]
    return drafts


def _table(content: Records | Grid, one_of_several: bool, options: ReadOptions, calendar: Calendar) -> list[Draft]:
    records = find_header(content, options) if isinstance(content, Grid) else content
    if not records.rows:
        return []
    roles = assign_roles(records, options, calendar)
    if isinstance(content, Grid) and not (roles.text or roles.date or roles.id or roles.subject):
        place = (f"sheet {content.sheet}" if content.sheet else f"row {content.first_row}") if one_of_several else ""
        body = grid_body(content, is_headed=not all(name.startswith("column ") for name in records.columns))
        return [Draft(body, place, caption=records.caption, sheet=content.sheet)]
    first, *rest = _rows(records, roles, options, calendar)
    if roles.text and not options.text_column and (unused := unused_columns(records, roles)):
        warning = f"in this table only {roles.text} is read as text, not {unused}. Pass --metadata to keep those."
        first = replace(first, body=replace(first.body, warnings=(warning,)))
    return [first, *rest]


def _whole(body: Body, place: str, options: ReadOptions, calendar: Calendar) -> Draft:
    """Front matter is read like a row, but a flag's column may be missing: the flag may be meant for other files."""
    keys = [key for key, value in body.fields.items() if value.strip()]

    def value(flag: str | None, role: str = "") -> str:
        key = (flag and find_column(flag, keys)) or (role and next(iter(known_as(role, keys)), None))
        return _line(body.fields[key]) if key else ""

    dated = [key for name in options.date_column if (key := find_column(name, keys))] or known_as("date", keys)[:1]
    if not dated and known_as("year", keys):
        dated = [*known_as("year", keys)[:1], *(known_as("month", keys) or known_as("quarter", keys))[:1]]
    clues = []
    if dated:
        written = date_cell(dated, [body.fields[key] for key in dated])
        found = read_cell(written, calendar, options.date_order)
        clues.append(Clue(body.fields_name, written, found.readings if found else (), binding=True))
    for address in filter(None, map(value, ("path", "permalink", "url", "slug"))):
        found_in = text_clues(body.fields_name, address, calendar, options.date_order)
        clues += (clue for clue in found_in if calendar.fits(clue.readings[0]))
    # Beside a title, or in front matter at all, `subject` is what the document is about.
    subject = value(options.subject_column, "subject") or value("subject")
    title = (options.title_column and value(options.title_column)) or value("title") or body.title
    metadata = {key: _line(body.fields[key]) for key in keys if key not in dated and key.lower() != "title"}
    return Draft(replace(body, title=title), place, tuple(clues), False, subject, value(options.id_column), metadata)


def _rows(records: Records, roles: Roles, options: ReadOptions, calendar: Calendar) -> Iterator[Draft]:
    written = [date_cell(roles.date, [row.cells.get(name, "") for name in roles.date]) for row in records.rows]
    order = settled_order(set(written), calendar, options.date_order)
    found = {cell: read_cell(cell, calendar, order) for cell in set(written)}
    origin = f"column {','.join(roles.date)}"
    for row, cell in zip(records.rows, written, strict=True):
        body = (
            read_cell_text(row.cells.get(roles.text, "")) if roles.text else _spelled_out(row, roles, records.caption)
        )
        date = found[cell]
        yield Draft(
            replace(body, title=_line(row.cells.get(roles.title or "", "")) or body.title),
            f"sheet {records.sheet}, {row.place}" if records.sheet else row.place,
            (Clue(origin, cell, date.readings if date else (), binding=True),) if cell else (),
            bool(roles.date),
            _line(row.cells.get(roles.subject or "", "")),
            _line(row.cells.get(roles.id or "", "")),
            {name: value for name in roles.metadata if (value := row.cells.get(name, "").strip())},
            records.caption,
            records.sheet,
        )


def _spelled_out(row: Row, roles: Roles, caption: str) -> Body:
    """A row with no one column of text, as "name: value" for each of its cells."""
    cells = [(name, value.strip()) for name, value in row.cells.items() if value.strip() and name not in roles.date]
    if any(len(value) > 200 for _, value in cells):
        return read_cell_text("\n\n".join(f"{name}: {value}" for name, value in cells))
    text = "; ".join(f"{name}: {_line(value)}" for name, value in cells)
    return Body(text, (Block(0, len(text), ROW, _line(caption)[:200]),))


def _line(value: str) -> str:
    return " ".join(value.split())


def read_cell_text(text: str) -> Body:
    """A row's title comes only from its column; a heading in its text merely names it."""
    if (_HTML.match(text) and text.rstrip().endswith(">")) or ("\n" not in text and _INLINE_HTML.search(text)):
        from eragraph.ingest.formats.html import html_body, parse_html

        body = html_body(parse_html(text))
    elif MARKDOWN.search(text):
        from eragraph.ingest.formats.html import markdown_body

        body = markdown_body(text)
    else:
        return plain_body(text)
    return replace(body, title="", label=body.title)
