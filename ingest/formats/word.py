"""Word documents, as they look: with tracked changes accepted, lists numbered, and nothing that is struck out."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from html import escape

from lxml import etree
from lxml.etree import _Element as Element

from eragraph.ingest.content import Composer, Content, not_read
from eragraph.ingest.context import spell_number
from eragraph.ingest.formats.html import line_of, outermost, parse_html, write_html
from eragraph.ingest.formats.office import TRUE, Package, drawing_html, in_font, item_html, table_html
from eragraph.ingest.formats.page import archived_page, page_encoding
from eragraph.ingest.text import decode, equation
from eragraph.shared.terms import count_words

_ON = ("", *TRUE)
_MARKS = {"tab": " ", "ptab": " ", "br": "<br>", "cr": "<br>", "noBreakHyphen": "-"}
_UNSEEN = ("del", "moveFrom", "pPr", "rPr", "sdtPr", "Fallback", "rt")
_PAGE_NUMBER = re.compile(r"\W*(?:page\W*)?\d*(?:\W*of\W*\d*)?\W*", re.IGNORECASE)
_MOST_STYLES_INHERITED = 10
_MOST_HEADING_WORDS = 30


def read(data: bytes, encoding: str | None) -> list[Content]:
    document = _Document(data)
    root = parse_html(document.html(document.main))
    notes, margins = document.lines("footnotes", "endnotes"), document.lines("header", "footer")
    composer = Composer()
    write_html(composer, root)
    composer.close_sections()
    composer.notes("Notes", notes)
    margins = [line for line in dict.fromkeys(margins) if not _PAGE_NUMBER.fullmatch(line)]
    composer.notes("Header and footer", margins)
    opening = [block for block in root.findall("body/*")[:1] if block.tag == "h1"]
    title = next(map(line_of, (*opening, *root.iter("h0"))), "")
    return [replace(composer.body(title), margins="\n".join(margins), warnings=not_read(document.package.unread))]


class _Document:
    """Writes a part as HTML. The look of a paragraph depends on the styles, and on the lists' counts so far."""

    def __init__(self, data: bytes, may_embed: bool = True) -> None:
        self.package = package = Package(data)
        self.main = self._part = package.first("", "officeDocument")
        self._may_embed = may_embed
        styles, numbering = (package.xml(package.first(self.main, kind)) for kind in ("styles", "numbering"))
        self._styles = {style.get("styleId"): style for style in styles.iter("style")}
        self._abstracts = {one.get("abstractNumId"): one for one in numbering.iterfind("abstractNum")}
        # A list may take its levels from the one that defines a style.
        styled = {_setting(one, "styleLink"): one for one in self._abstracts.values()}
        for key, one in self._abstracts.items():
            self._abstracts[key] = styled.get(_setting(one, "numStyleLink") or "", one)
        self._lists = {one.get("numId"): one for one in numbering.iterfind("num")}
        self._counts: dict[Element, dict[int, int]] = defaultdict(dict)
        self._started: set[Element] = set()
        self._fields: list[bool] = []
        """For each open field, whether its instruction has ended and its result begun."""
        self._floating: list[str] = []
        """Text boxes and charts, which follow the paragraph that they are anchored in."""

    def html(self, part: str) -> str:
        self._part, root = part, self.package.xml(part)
        if part == self.main and root.tag != "document":
            raise ValueError(root.tag)
        return self._inner(root)

    def lines(self, *kinds: str) -> list[str]:
        roots = (parse_html(self.html(part)) for part in self.package.related(self.main, *kinds))
        return [line for root in roots for block in root.iterfind("body/*") if (line := line_of(block))]

    def _inner(self, element: Element) -> str:
        return "".join(self._outer(child) for child in element if child.tag not in _UNSEEN)

    def _outer(self, element: Element) -> str:
        match element.tag:
            case "p":
                return self._paragraph(element)
            case "r":
                return self._run(element)
            case "t":
                return escape(element.text or "") if all(self._fields) else ""
            case "sym":
                sign = chr(int(element.get("char", "FFFD"), 16))
                return escape(in_font(sign, element.get("font", "")))
            case "oMath":
                return escape(equation(element))
            case "fldChar":
                return self._field(element)
            case "tbl":
                return self._table(element)
            case "altChunk":
                return self._embedded(self.package.target(self._part, element.get("r-id")))
            case "txbxContent":
                anchored, self._floating = self._floating, []
                self._floating = [*anchored, self._inner(element)]
            case "chart" | "relIds" | "pic" | "OLEObject":
                self._floating.append(drawing_html(element, self.package, self._part))
            case "commentReference":
                self.package.unread.append("comments")
            case "sdt" if _setting(element, "sdtPr/showingPlcHdr") in _ON and element.find("sdtContent/tc") is None:
                return ""
            case tag:
                return _MARKS.get(tag) or self._inner(element)
        return ""

    def _run(self, run: Element) -> str:
        inner = self._inner(run)
        if not inner or any(self._look(run, "rPr", name) in _ON for name in ("strike", "dstrike", "vanish")):
            return ""
        if run.find("t") is not None and (fonts := run.find("rPr/rFonts")) is not None:
            text = run.findtext("t") or ""
            inner = inner.replace(escape(text), escape(in_font(text, fonts.get("ascii", ""))), 1)
        inner = f"<b>{inner}</b>" if self._look(run, "rPr", "b") in _ON else inner
        return f"<sup>{inner}</sup>" if self._look(run, "rPr", "vertAlign") == "superscript" else inner

    def _field(self, mark: Element) -> str:
        """A form's tick or choice is stored in the mark that opens its field, and not as text."""
        step = mark.get("fldCharType")
        self._fields = [*self._fields, False] if step == "begin" else self._fields[:-1] + [True] * (step == "separate")
        if (box := mark.find("ffData/checkBox")) is not None:
            state = _setting(box, "checked")
            return " ☒ " if (_setting(box, "default") if state is None else state) in _ON else " ☐ "
        choices = [entry.get("val", "") for entry in mark.iterfind("ffData/ddList/listEntry")]
        chosen = _count(_setting(mark, "ffData/ddList/result") or _setting(mark, "ffData/ddList/default"), 0)
        return escape("".join(choices[chosen : chosen + 1]))

    def _paragraph(self, paragraph: Element) -> str:
        inner = self._inner(paragraph)
        floating, self._floating = "".join(self._floating), []
        if not (text := re.sub("<[^>]*>", "", inner).strip()):
            return floating
        item, level = self._item(paragraph), self._level(paragraph)
        if level is not None and count_words(text) <= _MOST_HEADING_WORDS:
            return f"<h{level}>{escape(item[1]) if item else ''} {inner}</h{level}>{floating}"
        return (item_html(inner, *item) if item else f"<div>{inner}</div>") + floating

    def _level(self, paragraph: Element) -> int | None:
        style = self._style_name(paragraph)
        numbered = re.fullmatch(r"heading ([1-9])", style)
        level = int(numbered[1]) if numbered else _count(self._look(paragraph, "pPr", "outlineLvl"), 9) + 1
        return 0 if style == "title" else min(level, 6) if level <= 9 else None

    def _item(self, paragraph: Element) -> tuple[int, str] | None:
        """The depth and number of an item. Word stores no numbers: it counts them as it draws the page."""
        instance = self._lists.get(self._look(paragraph, "pPr", "numPr/numId"))
        abstract = None if instance is None else self._abstracts.get(_setting(instance, "abstractNumId"))
        if instance is None or abstract is None:
            return None
        levels = {_count(level.get("ilvl"), 0): level for one in (abstract, instance) for level in one.iter("lvl")}
        depth, count = _count(self._look(paragraph, "pPr", "numPr/ilvl"), 0), self._counts[abstract]
        for override in () if instance in self._started else instance.iterfind("lvlOverride"):
            if start := _setting(override, "startOverride"):
                count[_count(override.get("ilvl"), 0)] = _count(start, 1) - 1
        self._started.add(instance)
        if depth not in levels:
            return None
        # "List Bullet 2" is a list of its own that is merely indented.
        indented = re.fullmatch(r"list \w+ ([2-5])", self._style_name(paragraph))
        return int(indented[1]) - 1 if indented else depth, _next_number(levels, count, depth)

    def _table(self, table: Element) -> str:
        rows, above = [], dict[int, str]()
        for row in outermost(table, "tr"):
            x = _count(_setting(row, "trPr/gridBefore"), 0)
            cells = [f'<td colspan="{x}"></td>'] if x else []
            for cell in outermost(row, "tc"):
                if _setting(cell, "tcPr/vMerge") not in ("", "continue") or x not in above or "<table" in above[x]:
                    above[x] = self._inner(cell)
                span = _count(_setting(cell, "tcPr/gridSpan"), 1)
                cells.append(f'<td colspan="{span}">{above[x]}</td>')
                x += span
            rows += [f"<tr>{''.join(cells)}</tr>"] if row.find("trPr/del") is None else []
        # A table's style, such as "Light Shading", sets its first row apart too.
        style = self._styles.get(_setting(table, "tblPr/tblStyle") or "")
        is_styled = style is not None and any(part.get("type") == "firstRow" for part in style)
        return table_html("".join(rows), is_styled or _setting(table, "tr/trPr/tblHeader") in _ON)

    def _embedded(self, part: str) -> str:
        """Report generators put in whole files, which Word shows as part of the text."""
        data = self.package.read(part)
        if data.startswith(b"PK") and self._may_embed:
            inner = _Document(data, may_embed=False)
            inner.package.unread = self.package.unread
            return inner.html(inner.main)
        if data.startswith((b"PK", b"{\\rtf")) or not data:
            self.package.unread.append("embedded documents")
            return ""
        text = archived_page(data) if part.endswith((".mht", ".mhtml")) else decode(data, page_encoding(data))
        if part.endswith(".txt"):
            return "".join(f"<div>{escape(line)}</div>" for line in text.split("\n"))
        return etree.tostring(parse_html(text), method="html", encoding="unicode")

    def _look(self, element: Element, kind: str, path: str) -> str | None:
        """A setting of a paragraph ("pPr") or a run ("rPr"), made by hand or by its style."""
        found, style_id = _setting(element, f"{kind}/{path}"), _setting(element, f"{kind}/{kind[0]}Style")
        if style_id is None and (paragraph := next(element.iterancestors("p"), None)) is not None and kind == "rPr":
            style_id = _setting(paragraph, "pPr/pStyle")
        style = self._styles.get(style_id or "")
        for _ in range(_MOST_STYLES_INHERITED):
            if found is not None or style is None:
                break
            found, style = _setting(style, f"{kind}/{path}"), self._styles.get(_setting(style, "basedOn") or "")
        return found

    def _style_name(self, paragraph: Element) -> str:
        style = self._styles.get(_setting(paragraph, "pPr/pStyle") or "")
        return "" if style is None else (_setting(style, "name") or "").lower()


def _next_number(levels: Mapping[int, Element], count: dict[int, int], depth: int) -> str:
    """Count one more item, start the deeper levels again, and fill in the level's pattern: "%1.%2" gives "3.2"."""

    def spelled(place: re.Match[str]) -> str:
        at = int(place[1]) - 1
        level = levels.get(at, levels[depth])
        return spell_number(count.get(at, _count(_setting(level, "start"), 1)), _setting(level, "numFmt") or "")

    count[depth] = count[depth] + 1 if depth in count else _count(_setting(levels[depth], "start"), 1)
    for deeper in [at for at in count if at > depth]:
        del count[deeper]
    if _setting(levels[depth], "numFmt") in ("bullet", "none"):
        return ""
    return re.sub(r"%(\d)", spelled, (_setting(levels[depth], "lvlText") or "")[:50]).strip()


def _setting(element: Element, path: str) -> str | None:
    found = element.find(path)
    return None if found is None else found.get("val", "")


def _count(value: str | None, default: int) -> int:
    return int(value) if value and value.isdecimal() and len(value) < 10 else default
