"""What Word, PowerPoint and Excel files share: a package of XML parts; and text, tables and charts that are drawn.

These are written out as HTML, so that headings, lists and tables are composed in one place.
"""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from html import escape
from itertools import groupby
from urllib.parse import unquote

from lxml import etree
from lxml.etree import _Element as Element

from eragraph.ingest.context import spell_number
from eragraph.ingest.formats import open_archive
from eragraph.ingest.text import equation, formatted

_NUMBER_STYLES = {"alphaLc": "lowerLetter", "alphaUc": "upperLetter", "romanLc": "lowerRoman", "romanUc": "upperRoman"}
# What two fonts show in place of Latin-1: Symbol has letters and signs, and Wingdings boxes, ticks and arrows.
_SIGNS = {
    "Symbol": str.maketrans(
        'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"$@\\^¢£¤¥«¬\xad®¯²³´µ¶·¸¹º»ÆÇÈÎÒÓÔÕÖ×ÛÞåò',
        "ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖαβχδεφγηιϕκλμνοπθρστυϖωξψζ∀∃≅∴⊥′≤⁄∞↔←↑→↓″≥×∝∂•÷≠≡≈∅∩∪∈®©™∏√⋅⇔⇒∑∫",
    ),
    "Wingdings": str.maketrans("JKLlnoqx§¨Øßàáâçèéêûüýþ", "☺😐☹●■□❑☒▪☐➢←→↑↓←→↑↓✗✓☒☑"),
}
_LOGO_AREA = 25 * 360_000**2
"""25 cm², in Office's units."""
TRUE = ("1", "true", "on")


class Package:
    """Names lose their namespaces, which differ between the strict and the usual kind of file: `w:val` is `val`."""

    def __init__(self, data: bytes) -> None:
        self._archive = open_archive(data)
        self._names = {name.replace("\\", "/").lstrip("/").lower(): name for name in self._archive.namelist()}
        self._relations: dict[str, dict[str, tuple[str, str]]] = {}
        self.unread: list[str] = []
        """The kinds of thing that were passed over."""

    def read(self, part: str) -> bytes:
        """Office opens a file in which a part is missing, and so do we."""
        return self._archive.read(self._names[part.lower()]) if part.lower() in self._names else b""

    def xml(self, part: str) -> Element:
        parser = etree.XMLParser(resolve_entities=False, huge_tree=True, remove_comments=True, remove_pis=True)
        root = etree.fromstring(self.read(part).lstrip(b" \r\n") or b"<missing/>", parser)
        for element in root.iter("{*}*"):
            element.tag = element.tag.rpartition("}")[2]
            for name, value in element.items():
                space, _, local = str(name).rpartition("}")
                if space:
                    element.set(f"r-{local}" if space.endswith("relationships") else local, value)
        return root

    def relations(self, part: str) -> dict[str, tuple[str, str]]:
        """The kind and name of each part that this one refers to, by id. The package itself is the part ""."""
        if part not in self._relations:
            folder, name = posixpath.split(part)
            self._relations[part] = {
                link.get("Id", ""): (
                    link.get("Type", "").rpartition("/")[2],
                    posixpath.normpath(posixpath.join("/", folder, unquote(link.get("Target", "")))).lstrip("/"),
                )
                for link in self.xml(posixpath.join(folder, "_rels", f"{name}.rels"))
            }
        return self._relations[part]

    def related(self, part: str, *kinds: str) -> list[str]:
        return [name for kind, name in self.relations(part).values() if kind in kinds]

    def first(self, part: str, kind: str) -> str:
        return next(iter(self.related(part, kind)), "")

    def target(self, part: str, link: str | None) -> str:
        return self.relations(part).get(link or "", ("", ""))[1]


def in_font(text: str, font: str) -> str:
    """In Symbol, "m" shows as μ. Such a letter may also be stored at its place in the private use area."""
    if font not in _SIGNS:
        return text
    return re.sub("[\uf020-\uf0ff]", lambda stored: chr(ord(stored[0]) - 0xF000), text).translate(_SIGNS[font])


def item_html(inner: str, depth: int, number: str) -> str:
    return f'<li aria-level="{depth + 1}" data-number="{escape(number)}">{inner}</li>'


def table_html(rows: str, is_headed: bool) -> str:
    return f'<table role="table">{"<thead></thead>" * is_headed}{rows}</table>'


def drawing_html(element: Element, package: Package, part: str) -> str:
    """A shape of `part`, with all that it holds."""
    match element.tag:
        case "txBody" | "t":
            return "".join(_paragraphs(element))
        case "tbl":
            rows = "".join(f"<tr>{''.join(_cells(row))}</tr>" for row in element.iterfind("tr"))
            return table_html(rows, any(look.get("firstRow") in TRUE for look in element.iterfind("tblPr")))
        case "chart":
            tables = "".join(_chart(package.xml(package.target(part, element.get("r-id")))))
            package.unread += [] if tables else ["charts without figures"]
            return tables
        case "relIds":
            return "".join(_paragraphs(package.xml(package.target(part, element.get("r-dm")))))
        case "oleObj" | "OLEObject":
            package.unread.append("embedded objects")
        case "pic":
            sizes = (int(size.get("cx", "0")) * int(size.get("cy", "0")) for size in element.iterfind("spPr/xfrm/ext"))
            package.unread += ["pictures"] if next(sizes, _LOGO_AREA) >= _LOGO_AREA else []
        case tag if tag != "Fallback":
            return "".join(drawing_html(child, package, part) for child in element)
    return ""


def _paragraphs(body: Element) -> Iterator[str]:
    counts: Counter[int] = Counter()
    for paragraph in body.iter("p"):
        if not (text := "".join(map(_run, paragraph.iter("r", "fld", "br", "oMath")))).strip():
            continue
        look = paragraph.find("pPr")
        depth, number = 0 if look is None else int(look.get("lvl", "0")), ""
        counts = Counter({level: count for level, count in counts.items() if level <= depth})
        if (auto := paragraph.find("pPr/buAutoNum")) is not None:
            counts[depth] = counts[depth] + 1 if depth in counts else int(auto.get("startAt", "1"))
            number = spell_number(counts[depth], _NUMBER_STYLES.get(auto.get("type", "")[:7], "")) + "."
        yield item_html(text, depth, number)


def _run(run: Element) -> str:
    if run.tag in ("oMath", "br"):
        return escape(equation(run)) or " "
    look = {name: value for found in run.iterfind("rPr") for name, value in found.items()}
    if look.get("strike", "noStrike") != "noStrike" or next(run.iterancestors("oMath"), None) is not None:
        return ""
    fonts = {font.tag: font.get("typeface", "") for font in run.iterfind("rPr/*")}
    text = re.sub("[\uf020-\uf0ff]+", lambda signs: in_font(signs[0], fonts.get("sym", "")), run.findtext("t") or "")
    text = escape(in_font(text, fonts.get("latin", "")))
    return f"<sup>{text}</sup>" if str(look.get("baseline", "0"))[:1] not in "-0" else text


def _line(body: Element) -> str:
    return " ".join("".join(map(_run, paragraph.iter("r", "fld", "br", "oMath"))) for paragraph in body.iter("p"))


def _cells(row: Element) -> Iterator[str]:
    for cell in row.iterfind("tc"):
        if cell.get("hMerge") not in TRUE and cell.get("vMerge") not in TRUE:
            across, down = int(cell.get("gridSpan", "1")), int(cell.get("rowSpan", "1"))
            yield f'<td colspan="{across}" rowspan="{down}">{_line(cell)}</td>'


def _chart(chart: Element) -> Iterator[str]:
    """As the table of its figures, under its title and those of its axes."""
    titles = (_line(title).strip() or escape(title.findtext(".//v") or "") for title in chart.iter("title"))
    caption = f"<caption>{', '.join(filter(None, titles))}</caption>"
    from_1904 = any(flag.get("val", "1") in TRUE for flag in chart.iter("date1904"))
    axis_format = "yyyy-mm-dd" if chart.find(".//dateAx") is not None else ""

    def points(series: Element, *tags: str, code: str = "") -> dict[int, str]:
        """A category may have several levels, of which the outer name only the first point of their group."""
        found: dict[int, str] = {}
        for data in series.iterchildren(*tags):
            is_number = data.find("numRef") is not None or data.find("numLit") is not None
            for level in data.findall(".//lvl") or [data]:
                own = {int(point.get("idx", "0")): point.findtext("v") or "" for point in level.iter("pt")}
                text = ""
                for n in sorted({*found, *own}):
                    text = own.get(n, text)
                    if is_number and re.fullmatch(r"-?\d*\.?\d+(?:[eE][-+]?\d+)?", text):
                        text = formatted(float(text), code or data.findtext(".//formatCode") or "", from_1904)
                    found[n] = f"{text} {found.get(n, '')}".strip()
        return found

    for names, group in groupby(chart.iter("ser"), lambda series: points(series, "cat", "xVal", code=axis_format)):
        rows = [(series.findtext("tx//v") or "", points(series, "val", "yVal")) for series in group]
        if places := sorted({n for _, values in rows for n in values}):
            header = "".join(f"<th>{escape(names.get(n, str(n + 1)))}</th>" for n in places)
            cells = ((name, *(values.get(n, "") for n in places)) for name, values in rows)
            body = "".join(f"<tr>{''.join(f'<td>{escape(cell)}</td>' for cell in row)}</tr>" for row in cells)
            yield table_html(f"{caption}<tr><th></th>{header}</tr>{body}", True)
