"""Excel and OpenDocument workbooks: each visible sheet is a grid, with its cells as they are shown."""

import io
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from lxml import etree
from lxml.etree import _Element as Element
from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum
from xlrd import XL_CELL_DATE, XL_CELL_NUMBER, formatting, open_workbook

from eragraph.ingest.content import Content, Grid, Notice, not_read
from eragraph.ingest.formats.office import TRUE, Package
from eragraph.ingest.options import MOST_CELLS, too_many_cells
from eragraph.ingest.text import as_text, clean, formatted, raised

# Excel's own formats. Those left out of the standard are dates in Chinese, Japanese and Korean.
_FORMATS = formatting.std_format_strings | dict.fromkeys((*range(27, 32), 36, *range(50, 55), 57, 58), "yyyy-mm-dd")
_BESIDE_CELLS = {"comments": "comments", "threadedComment": "comments", "drawing": "text boxes, pictures and charts"}
_MOST_COLUMNS = 16_384
_MOST_REPEATS = 10_000


@dataclass
class _Looks:
    """How a sheet differs from its bare values, which are all that calamine gives. Places count from 0."""

    texts: dict[tuple[int, int], str] = field(default_factory=dict)
    merged: list[tuple[tuple[int, int], tuple[int, int]]] = field(default_factory=list)
    hidden_rows: set[int] = field(default_factory=set)
    hidden_columns: set[int] = field(default_factory=set)
    unread: list[str] = field(default_factory=list)


def read(data: bytes, encoding: str | None) -> list[Content]:
    contents: list[Content] = []
    unread = []
    package = Package(data) if data.startswith(b"PK") else None
    is_ods = package is not None and bool(package.read("content.xml"))
    found = _looks_in_xls(data) if package is None else _looks_in_ods(package) if is_ods else _looks_in_xlsx(package)
    looks = defaultdict(_Looks, found)
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
    for entry in workbook.sheets_metadata:
        if entry.visible != SheetVisibleEnum.Visible or entry.typ != SheetTypeEnum.WorkSheet:
            unread.append("hidden sheets" if entry.typ == SheetTypeEnum.WorkSheet else "charts")
            continue
        sheet, own = workbook.get_sheet_by_name(entry.name, load_merged_cells=not is_ods), looks[entry.name]
        own.merged += [] if is_ods else sheet.merged_cell_ranges
        contents.append(_grid(entry.name, sheet.to_python(skip_empty_area=False), own))
        unread += own.unread
    return [*contents, *map(Notice, not_read(unread))]


def _grid(name: str, values: Sequence[Sequence[object]], looks: _Looks) -> Grid:
    rows = [[as_text(value) for value in row] for row in values]
    for (y, x), text in looks.texts.items():
        if y < len(rows) and x < len(rows[y]):
            rows[y][x] = clean(text)
    # A date or a name that is merged down several rows belongs to each of them.
    for (top, x), (bottom, _) in looks.merged:
        for row in rows[top + 1 : bottom + 1]:
            row[x : x + 1] = rows[top][x : x + 1]
    for y, row in enumerate(rows):
        for x in range(len(row)) if y in looks.hidden_rows or looks.hidden_columns else ():
            if row[x] and (y in looks.hidden_rows or x in looks.hidden_columns):
                row[x] = ""
                looks.unread.append("hidden or filtered rows" if y in looks.hidden_rows else "hidden columns")
    return Grid(rows, name, {first: last[1] - first[1] + 1 for first, last in looks.merged})


def _looks_in_xlsx(package: Package) -> Iterator[tuple[str, _Looks]]:
    if (part := package.first("", "officeDocument")).endswith(".bin"):
        return
    book, styles = package.xml(part), package.xml(package.first(part, "styles"))
    codes = _FORMATS | {
        int(one.get("numFmtId", "0")): one.get("formatCode", "") for one in styles.iterfind("numFmts/*")
    }
    struck = {str(n) for n, font in enumerate(styles.iterfind("fonts/font")) if _is_struck(font)}
    formats = {
        str(n): None if style.get("fontId") in struck else codes.get(int(style.get("numFmtId", "0")), "")
        for n, style in enumerate(styles.iterfind("cellXfs/xf"))
    }
    strings = package.first(part, "sharedStrings")
    has_runs = re.search(rb"strike\b|superscript", package.read(strings))
    runs = {str(n): _runs(text) for n, text in enumerate(package.xml(strings))} if has_runs else {}
    from_1904 = any(one.get("date1904") in TRUE for one in book.iter("workbookPr"))
    is_stale = any(one.get("fullCalcOnLoad") in TRUE for one in book.iter("calcPr"))
    for sheet in book.iterfind("sheets/sheet"):
        name, looks = package.target(part, sheet.get("r-id")), _Looks()
        looks.unread += [_BESIDE_CELLS[kind] for kind, _ in package.relations(name).values() if kind in _BESIDE_CELLS]
        results = {}
        for place, cell in (
            _filled_cells(package.read(name), looks) if sheet.get("state", "visible") == "visible" else ()
        ):
            kind, value, code = cell.get("t", "n"), cell.findtext("{*}v") or "", formats.get(cell.get("s", "0"), "")
            if cell.find("{*}f") is not None and kind == "n":
                results[place] = value
            if kind in ("s", "inlineStr") and (text := runs.get(value) if value else _runs(cell[0])) is not None:
                looks.texts[place] = text
            elif code is None or kind == "e":
                looks.texts[place] = value if kind == "e" else ""
            elif kind == "n" and value and code not in ("", "General"):
                looks.texts[place] = formatted(float(value), code, from_1904)
        # Programs that write formulas leave out their results, or put 0 for all, until Excel has opened the file.
        missing = ("", "0") if is_stale and set(results.values()) == {"0"} else ("",)
        if unknown := {place: "" for place, value in results.items() if value in missing}:
            looks.texts |= unknown
            looks.unread.append("formulas without a result (open and save the file, to work them out)")
        yield sheet.get("name", ""), looks


def _filled_cells(sheet: bytes, looks: _Looks) -> Iterator[tuple[tuple[int, int], Element]]:
    """Also notes what is hidden. A sheet is loaded as one rectangle, so a value in its far corner is refused."""
    y, width = -1, 0
    for _, line in etree.iterparse(
        io.BytesIO(sheet or b"<missing/>"), tag=("{*}row", "{*}col"), resolve_entities=False, huge_tree=True
    ):
        is_hidden = line.get("hidden") in TRUE
        if line.tag.endswith("col"):
            looks.hidden_columns.update(
                range(int(line.get("min", 1)) - 1, int(line.get("max", 0)))[: _MOST_COLUMNS * is_hidden]
            )
            continue
        x, y = -1, int(line.get("r", y + 2)) - 1
        looks.hidden_rows.update([y] if is_hidden else [])
        for cell in line:
            letters = cell.get("r", "").rstrip("0123456789")
            x = sum((ord(letter) - 64) * 26**n for n, letter in enumerate(reversed(letters))) - 1 if letters else x + 1
            if len(cell):
                if (y + 1) * (width := max(width, x + 1)) > MOST_CELLS:
                    raise too_many_cells()
                yield (y, x), cell
        line.clear()


def _is_struck(font: Element) -> bool:
    return any(mark.get("val", "1") in TRUE for mark in font.iter("{*}strike"))


def _runs(string: Element) -> str | None:
    """None unless it has parts in different type."""
    text = ""
    for run in (runs := string.findall("{*}r")):
        own = "" if _is_struck(run) else run.findtext("{*}t") or ""
        text += own if run.find("{*}rPr/{*}vertAlign[@val='superscript']") is None else raised(text, own)
    return re.sub(" {2,}", " ", text.replace("_x000D_", "")) if runs else None


def _looks_in_xls(data: bytes) -> Iterator[tuple[str, _Looks]]:
    book = open_workbook(file_contents=data, formatting_info=True, logfile=io.StringIO())
    for sheet in book.sheets():
        looks = _Looks(unread=["comments"] if sheet.cell_note_map else [])
        looks.hidden_rows = {y for y, row in sheet.rowinfo_map.items() if row.hidden}
        looks.hidden_columns = {x for x, column in sheet.colinfo_map.items() if column.hidden}
        for y, row in enumerate(sheet.get_rows()):
            for x, cell in enumerate(row):
                style = book.xf_list[cell.xf_index]
                if book.font_list[style.font_index].struck_out:
                    looks.texts[y, x] = ""
                elif cell.ctype in (XL_CELL_NUMBER, XL_CELL_DATE) and (code := book.format_map.get(style.format_key)):
                    written = code.format_str or _FORMATS.get(style.format_key, "")
                    looks.texts[y, x] = formatted(cell.value, written, bool(book.datemode))
        yield sheet.name, looks


def _looks_in_ods(package: Package) -> Iterator[tuple[str, _Looks]]:
    """Such a file keeps each cell's shown text beside its value."""
    for table in package.xml("content.xml").iter("table"):
        looks = _Looks(unread=["comments"] if table.find(".//annotation") is not None else [])
        for across, column in _repeated(table.iter("table-column"), "columns"):
            looks.hidden_columns.update(across if column.get("visibility", "visible") != "visible" else ())
        for down, row in _repeated(table.iter("table-row"), "rows"):
            looks.hidden_rows.update(down if row.get("visibility", "visible") != "visible" else ())
            for across, cell in _repeated(iter(row), "columns"):
                height, width = (int(cell.get(f"number-{way}-spanned", "1")) for way in ("rows", "columns"))
                if height * width > 1:
                    looks.merged.append(((down[0], across[0]), (down[0] + height - 1, across[0] + width - 1)))
                if cell.get("value-type") in ("percentage", "currency") and len(down) * len(across) < _MOST_REPEATS:
                    text = "".join(str(piece) for line in cell.iterfind("p") for piece in line.itertext())
                    sign = "-" if cell.get("value", "").startswith("-") and not re.search("[-−(]", text) else ""
                    looks.texts |= {(y, x): sign + text for y in down for x in across if text}
        yield table.get("name", ""), looks


def _repeated(elements: Iterator[Element], way: str) -> Iterator[tuple[range, Element]]:
    start = 0
    for element in elements:
        end = start + int(element.get(f"number-{way}-repeated", "1"))
        yield range(start, end)[:_MOST_REPEATS], element
        start = end


def read_xml(text: str) -> list[Content]:
    """The XML of Excel 2003, which many programs still export as .xls."""
    parser = etree.XMLParser(resolve_entities=False, huge_tree=True, recover=True, encoding="utf-8")
    space = "{urn:schemas-microsoft-com:office:spreadsheet}"
    contents: list[Content] = []
    for sheet in etree.fromstring(text.strip().encode(), parser).iter("{*}Worksheet"):
        rows: list[list[str]] = []
        for row in sheet.iter("{*}Row"):
            cells: list[str] = []
            for cell in row.iterfind("{*}Cell"):
                cells += [""] * (min(int(cell.get(f"{space}Index", "1")), _MOST_COLUMNS) - 1 - len(cells))
                cells.append("".join(str(piece) for data in cell.iterfind("{*}Data") for piece in data.itertext()))
                cells += [""] * min(int(cell.get(f"{space}MergeAcross", "0")), _MOST_COLUMNS - len(cells))
            if len(cells) * len(rows) > MOST_CELLS:
                raise too_many_cells()
            rows.append([cell.removesuffix("T00:00:00.000") for cell in cells])
        contents.append(Grid(rows, sheet.get(f"{space}Name", "1")))
    return contents
