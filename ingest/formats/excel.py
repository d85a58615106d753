"""Excel and OpenDocument workbooks: each visible sheet is a grid, with its cells as they are shown."""

import io
import re
import struct
import warnings
import zipfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

from lxml import etree
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from eragraph.ingest.content import Content, Grid
from eragraph.ingest.formats import DAMAGED_ARCHIVE, open_archive
from eragraph.ingest.options import MOST_CELLS, too_many_cells
from eragraph.ingest.text import as_text, clean, formatted, raised
from eragraph.shared.errors import InputError

# Per cent and currency among Excel's own formats, any other with a sign or a unit, and struck or raised type.
_HAS_LOOKS = re.compile(
    rb'xf [^>]*numFmtId="(?:[5-9]|10|42|44)"|formatCode="[^"]*(?:[$%\x80-\xff]|&quot;|&#|\\[A-Za-z])'
    rb"|strike\b|superscript"
)
_OFFICE, _TABLE, _TEXT = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}" for name in ("office", "table", "text")
)
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c r="([A-Z]{1,3})(\d{1,9})"[^>]*(?<!/)>')


class _Shown(NamedTuple):
    """A cell that looks other than its value."""

    sheet: str
    row: int
    column: int
    text: str


def read(data: bytes, encoding: str | None) -> list[Content]:
    try:
        archive = open_archive(data) if data.startswith(b"PK") else None
        if archive:
            _check_extent(archive)
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
        shown: dict[str, list[_Shown]] = defaultdict(list)
        for cell in _as_shown(data, archive):
            shown[cell.sheet].append(cell)
        return [
            _grid(workbook.get_sheet_by_name(sheet.name), shown[sheet.name])
            for sheet in workbook.sheets_metadata
            if sheet.visible == SheetVisibleEnum.Visible and sheet.typ == SheetTypeEnum.WorkSheet
        ]
    except (CalamineError, *DAMAGED_ARCHIVE) as error:
        raise InputError("it is damaged, has a password or is not a workbook. Save it again as .xlsx.") from error


def _check_extent(archive: zipfile.ZipFile) -> None:
    """A sheet is loaded as one rectangle, so a stray value in its far corner would end the process."""
    for name in archive.namelist():
        if name.startswith("xl/worksheets/") and name.endswith(".xml"):
            rows, letters = 0, b""
            for cell in _FILLED_CELL.finditer(archive.read(name)):
                rows, letters = max(rows, int(cell[2])), max(letters, cell[1].rjust(3, b"@"))
            if rows * sum((letter - 64) * 26**n for n, letter in enumerate(reversed(letters))) > MOST_CELLS:
                raise too_many_cells()


def _grid(sheet: CalamineSheet, shown: Sequence[_Shown]) -> Grid:
    rows = [[as_text(value) for value in row] for row in sheet.to_python(skip_empty_area=False)]
    for cell in shown:
        if cell.row < len(rows) and cell.column < len(rows[cell.row]):
            rows[cell.row][cell.column] = clean(cell.text)
    try:
        merged = sheet.merged_cell_ranges or []
    except CalamineError:  # It knows them only in .xlsx and .xls.
        merged = []
    spans = {first: last[1] - first[1] + 1 for first, last in merged}
    # A date or a name that is merged down several rows belongs to each of them.
    for (top, x), (bottom, _) in merged:
        for row in rows[top + 1 : bottom + 1]:
            row[x : x + 1] = rows[top][x : x + 1]
    return Grid(rows, sheet.name, spans)


def _as_shown(data: bytes, archive: zipfile.ZipFile | None) -> Iterator[_Shown]:
    """calamine is fast, but gives bare values. Slower readers are asked for the looks, if there are any."""
    if archive is None:
        yield from _shown_in_xls(data)
    elif "content.xml" in archive.namelist():
        yield from _shown_in_ods(archive.read("content.xml"))
    elif "xl/workbook.xml" in archive.namelist():
        parts = (
            name
            for name in archive.namelist()
            if re.fullmatch(r"xl/(?:styles|sharedStrings|worksheets/\w+)\.xml", name)
        )
        looks = [(_HAS_LOOKS.search(part), b"<is><r>" in part) for part in map(archive.read, parts)]
        if any(found for found, _ in looks):
            yield from _shown_in_xlsx(data, streams=not any(inline for _, inline in looks))


def _shown_in_xlsx(data: bytes, streams: bool) -> Iterator[_Shown]:
    """While it streams, openpyxl does not see the runs of a text that is stored within its cell."""
    import openpyxl

    with warnings.catch_warnings(action="ignore"):
        book: Any = openpyxl.load_workbook(io.BytesIO(data), read_only=streams, data_only=True, rich_text=True)
        for sheet in book.worksheets:
            if streams:
                # The size that a sheet declares is often wrong.
                sheet.reset_dimensions()
            for cell in chain.from_iterable(sheet.iter_rows()) if streams else sheet._cells.values():
                if cell.value is not None and (text := _looks_of(cell)) is not None:
                    yield _Shown(sheet.title, cell.row - 1, cell.column - 1, text)


def _looks_of(cell: Any) -> str | None:
    if isinstance(cell.value, list):
        text = ""
        for run in cell.value:
            font = getattr(run, "font", cell.font)
            text += "" if font.strike else raised(text, str(run)) if font.vertAlign == "superscript" else str(run)
        return re.sub(" {2,}", " ", text)
    if cell.is_date:
        return None
    if cell.font.strike:
        return ""
    return formatted(cell.value, cell.number_format) if type(cell.value) in (int, float) else None


def _shown_in_xls(data: bytes) -> Iterator[_Shown]:
    import xlrd

    try:
        book = xlrd.open_workbook(file_contents=data, formatting_info=True, logfile=io.StringIO())
    except (xlrd.XLRDError, xlrd.compdoc.CompDocError, AssertionError, struct.error) as error:
        raise ValueError(str(error)) from error
    for sheet in book.sheets():
        for y, row in enumerate(sheet.get_rows()):
            for x, cell in enumerate(row):
                look = book.xf_list[cell.xf_index]
                if book.font_list[look.font_index].struck_out and cell.ctype != xlrd.XL_CELL_DATE:
                    yield _Shown(sheet.name, y, x, "")
                elif cell.ctype == xlrd.XL_CELL_NUMBER and (code := book.format_map.get(look.format_key)):
                    yield _Shown(sheet.name, y, x, formatted(cell.value, code.format_str or ""))


def _shown_in_ods(content: bytes) -> Iterator[_Shown]:
    """Such a file keeps each cell's shown text beside its value."""
    for table in etree.fromstring(content, etree.XMLParser(resolve_entities=False)).iter(f"{_TABLE}table"):
        y = 0
        for row in table.iter(f"{_TABLE}table-row"):
            x, down = 0, int(row.get(f"{_TABLE}number-rows-repeated", "1"))
            for cell in row:
                across = int(cell.get(f"{_TABLE}number-columns-repeated", "1"))
                text = cell.findtext(f"{_TEXT}p")
                if text and cell.get(f"{_OFFICE}value-type") in ("percentage", "currency") and down * across < 10_000:
                    name = table.get(f"{_TABLE}name", "")
                    yield from (_Shown(name, y + n, x + m, text) for n in range(down) for m in range(across))
                x += across
            y += down
