"""HTML as a browser shows it, composed into text. Markdown, Word and slides are read as the HTML they stand for."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from lxml import etree
from lxml.etree import _Element as Element
from lxml.html.defs import tags
from pyromark import Markdown, Options

from eragraph.ingest.content import Body, Caption, Composer, Content, not_read, units_in
from eragraph.ingest.context import spell_number
from eragraph.ingest.formats.plain import split_front_matter
from eragraph.ingest.options import MOST_DEPTH, too_deep
from eragraph.ingest.tables import TableCell, write_grid
from eragraph.ingest.text import equation, line_joint, raised
from eragraph.shared.errors import InputError
from eragraph.shared.terms import count_words

_UNSEEN = frozenset(
    ("script", "style", "template", "svg", "nav", "datalist", "rt", "rp", "dialog", "del", "s", "strike")
)
_PRIVATE = re.compile(r"(?<=//)[^/]*@|[?#].*|^data:.*", re.DOTALL)
_FURNITURE = frozenset(("navigation", "banner", "contentinfo", "search", "menu", "dialog"))
_TABLE_ROLES = {"table": "table", "grid": "table", "row": "tr", "columnheader": "th"} | dict.fromkeys(
    ("cell", "gridcell", "rowheader"), "td"
)
# No page has an h0. We use it for a document's title.
_HEADINGS = {f"h{level}": level for level in range(7)}
BLOCKS = frozenset(
    (
        *_HEADINGS,
        *("p", "div", "li", "dt", "dd", "pre", "blockquote", "section", "article", "header", "footer", "aside"),
        *("ul", "ol", "dl", "hr", "table", "tr", "td", "th", "caption", "figcaption", "address", "summary", "center"),
        *("main", "figure", "details", "form", "fieldset", "legend"),
    )
)
_STRUCK = re.compile(r"text-decoration(?:-line)?\s*:[^;]{0,40}line-through", re.IGNORECASE)
_HIDDEN = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
_FOLDED = re.compile(r"accordion|collaps|panel|answer|faq|spoiler|\btab", re.IGNORECASE)
_RAISED = re.compile(r"vertical-align\s*:\s*super", re.IGNORECASE)
_BOLD = re.compile(r"font-weight\s*:\s*(?:bold|[6-9]00)", re.IGNORECASE)
_NUMBER_STYLES = {"a": "lowerLetter", "A": "upperLetter", "i": "lowerRoman", "I": "upperRoman"}
_BOLD_LEVEL = 7
_BOLD_HEADING_WORDS = 14
_LAYOUT_CELL_CHARACTERS = 1500
_MOST_SPAN = 200

_PARSER = Markdown(options=Options.ENABLE_TABLES | Options.ENABLE_STRIKETHROUGH | Options.ENABLE_FOOTNOTES)
_NOTE_MARK = re.compile(r'<sup class="footnote-[^>]*>.{0,300}?</sup>')
_TAG = re.compile(rb"\s*</?([A-Za-z][\w-]*)")
# In prose these are talked about more often than used, and left open they would swallow the rest.
_SWALLOWING = {"script", "title", "textarea", "select", "iframe", "object", "button", "nav", "head", "template"}
_LAYOUT = (tags | {"details", "summary", "picture"}) - _SWALLOWING
_ATTRIBUTES = re.compile(r" ?\{: ?[#.a-z][^{}\n]{0,200}\}| ?\{ ?#[\w-]+ ?\}(?=</h\d>)")
_STARRED = re.compile(r"\*\*(?=\S)([^*\n]{1,300})\*\*")
# Markdown gives no size, but a large picture stands in a paragraph of its own.
_PICTURE = re.compile(r"\n\n!\[(?![^\n]{0,300}(?:badge|shields|logo|icon))[^]\n]*]\([^)\n]+\)(?:\n\n|\n?\Z)", re.I)
_CODE = re.compile(r"(<code\b.*?</code>)", re.DOTALL)
# Noncharacters, which carry the fate of a line's end through the parser.
_JOINTS = {"\n": " \ufdd0", "": " \ufdd1"}


def parse_html(text: str) -> Element:
    remove_unseen(root := parse_tags(text))
    return root


def parse_tags(text: str) -> Element:
    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    # The parser drops whatever follows the body, though browsers show it. A power may be raised sign by sign.
    root = etree.fromstring(re.sub(r"(?i)</(?:body|html)\s*>|</sup><sup>", "", text).encode() or b" ", parser)
    if any("depth" in entry.message for entry in parser.error_log):
        raise InputError("its tags are nested more than 2,048 levels deep. Save it as text or PDF.")
    return etree.Element("html") if root is None else root


def remove_unseen(root: Element) -> bool:
    """Leaves what a reader sees, or can unfold. Gives whether any prose was hidden."""
    _apply_classes(root)
    unfolded = {name for one in root.iterfind(".//*[@aria-controls]") for name in one.get("aria-controls", "").split()}
    hides_prose, stack = False, list(root)
    while stack:
        element = stack.pop()
        element.tag = _TABLE_ROLES.get(element.get("role", ""), element.tag)
        style = element.get("style", "")
        is_hidden = element.get("hidden") not in (None, "until-found") or _HIDDEN.search(style)
        if _is_furniture(element) or _STRUCK.search(style):
            drop(element)
        elif is_hidden and element.tag != "body" and element.get("id") not in unfolded and not _is_folded(element):
            hides_prose = hides_prose or any(map(is_prose, (element, *element.iter("p"))))
            drop(element)
        else:
            stack.extend(element)
    return hides_prose


def drop(element: Element) -> None:
    """Empties it. What follows it stays, and so does a cell's place in its row."""
    element.clear(keep_tail=True)  # type: ignore[call-arg]
    element.tag = element.tag if element.tag in ("td", "th") else "div" if element.tag in BLOCKS else "span"


def _apply_classes(root: Element) -> None:
    """Text is also struck out, raised or hidden by a class, in a style sheet within the page."""
    sheet = "".join(style.text or "" for style in root.iter("style") if style.get("media") != "print")
    plain = re.sub(r"@media[^{}]*+\{(?:[^{}]*+\{[^{}]*+\})*+\s*\}|<!--", "", sheet)
    showing = (rule for rule in sheet.split("}") if re.search(r"display\s*:\s*[^n\s]", rule))
    shown = set(re.findall(r"\.([\w-]+)", " ".join(showing)))
    looks = {
        found[1]: look[0]
        for selectors, _, style in (rule.rpartition("{") for rule in plain.split("}"))
        if (look := _STRUCK.search(style) or _RAISED.search(style) or _HIDDEN.search(style))
        for selector in selectors.split(",")
        if (found := re.fullmatch(r"\w*\.([\w-]+)", selector.strip()))
        and not (look.re is _HIDDEN and found[1] in shown)
    }
    for element in root.iterfind(".//*[@class]") if looks else ():
        if own := [looks[name] for name in element.get("class", "").split() if name in looks]:
            element.set("style", ";".join((element.get("style", ""), *own)))


def _is_furniture(element: Element) -> bool:
    parent = element.getparent()
    above = "" if parent is None else parent.tag
    if element.tag == "button":
        # A label such as "Share" is no text, but the question that unfolds an answer is.
        opens = above in (*_HEADINGS, "dt", "th") or element.get("aria-controls") or _is_folded(element)
        return not opens and count_words(text_of(element)) < 4 and not text_of(element).endswith("?")
    if element.tag == "noscript":
        # Mostly a notice, but a forum keeps its posts there.
        return sum(map(is_prose, element.iter("p"))) < 2
    if element.tag == "footer" and above in ("body", "div") and not element.xpath("ancestor::article"):
        return above == "body" or "©" in text_of(element) or not any(map(is_prose, element.iter("p")))
    return element.tag in _UNSEEN or element.get("role") in _FURNITURE


def _is_folded(element: Element) -> bool:
    marks = (one.get(name, "") for one in (element, *islice(element.iterancestors(), 1)) for name in ("class", "role"))
    before = element.getprevious()
    return any(map(_FOLDED.search, marks)) or (before is not None and before.tag in ("button", "dt"))


def main_part(root: Element) -> Element:
    mains, articles = root.findall(".//main"), root.findall(".//article")
    main = mains[0] if len(mains) == 1 else articles[0] if len(articles) == 1 else root
    return root if 5 * len(text_of(main)) < sum(len(text_of(paragraph)) for paragraph in root.iter("p")) else main


def html_body(root: Element, is_page: bool = True) -> Body:
    main = main_part(root) if is_page else root
    headings = main.findall(".//h1") or root.findall(".//h1")
    opens = headings and (len(headings) == 1 or text_of(main).startswith(text_of(headings[0])))
    title = line_of(headings[0]) if opens else ""
    if len(headings) == 1:
        headings[0].tag = "h0"
    composer = Composer()
    write_html(composer, main)
    # One <title> often serves a whole site, so it makes no series.
    label = " ".join((root.findtext("head/title") or "").split())
    return replace(composer.body(title), label=label, links=_links(main))


def _links(root: Element) -> dict[str, str]:
    """By their words, unless those lead to several places. An address may hold a token, so only its path is kept."""
    addresses = defaultdict(set)
    for link in root.iterfind(".//a[@href]"):
        if (address := _PRIVATE.sub("", link.get("href", "").strip())) and (text := text_of(link)):
            addresses[text].add(address)
    return {text: min(own) for text, own in addresses.items() if len(own) == 1}


def text_of(element: Element) -> str:
    return " ".join("".join(map(str, element.itertext())).split())


def is_prose(element: Element) -> bool:
    text = text_of(element)
    return count_words(text[:400]) > (5 if text.endswith((".", "。", "!", "?")) else 20)


def line_of(element: Element) -> str:
    """As it is shown, on one line, without any table of data within it."""
    return " ".join("".join(text if event == "text" else " " for event, _, text, _ in _walk(element)).split())


def write_html(composer: Composer, root: Element, page: int | None = None) -> None:
    pieces: list[str] = []
    all_bold = True
    lists: list[Iterator[str]] = []
    """For each open list, the numbers of its items."""
    item: tuple[int, str] | None = None
    """The depth and number of one whose first words are yet to come."""

    def flush(level: int | None = None) -> None:
        nonlocal all_bold, item
        text = "\n".join(" ".join(line.split()) for line in "".join(pieces).split("\n")).strip()
        if level is None and all_bold and count_words(text) <= _BOLD_HEADING_WORDS and text[-1:] not in ".。!！":
            level = None if lists or item else _BOLD_LEVEL
        if level is not None:
            composer.heading(f"{item[1] if item else ''} {text}" if text else "", level, page)
        elif item:
            composer.item(text, *item, page)
        else:
            composer.paragraph(text, page, len(lists))
        pieces.clear()
        all_bold, item = True, None if text else item

    for event, element, text, bold in _walk(root):
        if event == "text":
            pieces.append(text)
            all_bold = all_bold and (bold or not text.strip())
            continue
        flush(_HEADINGS.get(element.tag) if event == "end" else None)
        if event == "table":
            _write_table(element, composer, page)
        elif element.tag in ("ul", "ol", "dl"):
            lists.append(_numbers(element)) if event == "start" else lists.pop()
        elif element.tag in ("li", "dt") and event == "end":
            item = None
        elif element.tag in ("li", "dt") and lists:
            item = len(lists) - 1, next(lists[-1], "")
        elif element.tag == "li":
            item = _span(element, "aria-level") - 1, element.get("data-number", "")
    flush()


def _numbers(element: Element) -> Iterator[str]:
    items = outermost(element, "li") if element.tag == "ol" else []
    step = 1 if element.get("reversed") is None else -1
    number = _whole_number(element, "start", 1 if step > 0 else len(items))
    for item in items:
        number = _whole_number(item, "value", number)
        yield f"{spell_number(number, _NUMBER_STYLES.get(item.get('type') or element.get('type', ''), ''))}."
        number += step


def _walk(root: Element) -> Iterator[tuple[str, Element, str, bool]]:
    """The start and end of each block, each piece of text with whether it is bold, and each table of data, whole."""
    stack = [(root, False, False, False)]
    before = ""
    while stack:
        element, closing, bold, literal = stack.pop()
        if closing:
            if element.tag in BLOCKS:
                before = ""
                yield "end", element, "", bold
            if element.tail and element is not root:
                yield "text", element, (before := _spaced(element.tail, literal)), bold
            continue
        stack.append((element, True, bold, literal))
        if element.tag == "table" and element is not root and _holds_data(element):
            yield "table", element, "", bold
            continue
        bold = bold or element.tag in ("b", "strong") or bool(_BOLD.search(element.get("style", "")))
        literal = literal or element.tag == "pre"
        if element.tag in BLOCKS:
            yield "start", element, "", bold
            before = ""
        is_raised = element.tag == "sup" or _RAISED.search(element.get("style", ""))
        if element.tag in ("title", "iframe", "xml"):
            continue
        if element.tag == "math":
            text = equation(element)
        elif element.tag in ("input", "select"):
            text = f" {_entered(element)} "
        elif is_raised and len(mark := "".join(map(str, islice(element.itertext(), 20)))) < 20:
            text = raised(before, mark)
        else:
            text = "\n" * (element.tag == "br") + " " * (element.tag == "button") + _spaced(element.text or "", literal)
            stack.extend((child, False, bold, literal) for child in reversed(element))
        before = text or before
        yield "text", element, text, bold


def _spaced(text: str, literal: bool) -> str:
    return text if literal else text.replace("\n", " ")


def _entered(field: Element) -> str:
    """What was typed, ticked or chosen in a form."""
    if field.tag == "select":
        return ", ".join(map(text_of, field.iterfind(".//option[@selected]")))
    kind = field.get("type", "text").lower()
    if kind in ("checkbox", "radio"):
        return "☐" if field.get("checked") is None else "☒"
    return field.get("value", "") if kind in ("text", "number", "date", "email", "tel", "url") else ""


def outermost(parent: Element, *tags: str) -> list[Element]:
    """The items of a list, rows of a table or cells of a row, through any wrappers."""
    found, stack = [], list(reversed(parent))
    while stack:
        if (element := stack.pop()).tag in tags:
            found.append(element)
        elif element.tag not in ("table", "ol", "ul"):
            stack.extend(reversed(element))
    return found


def _holds_data(table: Element) -> bool:
    """Pages and e-mails also use tables for their layout."""
    is_marked = table.get("role") == "table" or bool(table.xpath("tr/th | */tr/th"))
    if table.get("role") == "presentation" or not (
        is_marked or next(table.iterdescendants("table", "h0", "h1", "h2"), None) is None
    ):
        return False
    rows = [[text for cell in outermost(row, "td", "th") if (text := text_of(cell))] for row in outermost(table, "tr")]
    longest = max((len(text) for row in rows for text in row), default=0)
    if table.get("role") == "table":
        is_tabular = len(rows) > 1 or not table.xpath(".//td/*[self::div or self::li][2]")
    else:
        is_tabular = len(rows) > 1 and longest < _LAYOUT_CELL_CHARACTERS
    return is_tabular and any(len(row) > 1 for row in rows)


def table_cells(table: Element) -> Iterator[list[TableCell]]:
    """Row by row. A cell that spans several rows is in each."""
    hanging: dict[float, tuple[TableCell, int]] = {}
    for y, row in enumerate(outermost(table, "tr")):
        hanging = {left: held for left, held in hanging.items() if held[1] > y}
        x = 0.0
        for element in outermost(row, "td", "th"):
            while x in hanging:
                x = hanging[x][0].right
            hanging[x] = (TableCell(line_of(element), x, x + _span(element, "colspan")), y + _span(element, "rowspan"))
        yield [hanging[left][0] for left in sorted(hanging)]


def _write_table(table: Element, composer: Composer, page: int | None) -> None:
    """A table within a cell follows the outer one, under the name of its row."""
    if caption := " ".join(map(line_of, table.iterfind("caption"))):
        composer.paragraph(caption, page)
        composer.caption = Caption(caption, units_in(caption))
    rows = list(zip(outermost(table, "tr"), table_cells(table), strict=True))
    filled = [(row, cells) for row, cells in rows if any(cell.text for cell in cells)]
    marked = next((n for n, (row, _) in enumerate(filled) if any(map(text_of, row.iterfind("td")))), len(filled))
    is_bold = all(bold for row, _ in filled[:1] for _, _, text, bold in _walk(row) if text.strip())
    is_headed = is_bold or table.find("thead") is not None
    write_grid(composer, [cells for _, cells in filled], marked, page, is_headed)
    for row, cells in rows if table.find(".//table") is not None else ():
        for inner in (element for event, element, _, _ in _walk(row) if event == "table"):
            composer.caption = Caption(next((cell.text[:100] for cell in cells if cell.text), ""))
            _write_table(inner, composer, page)


def _whole_number(element: Element, name: str, default: int) -> int:
    found = re.match(r"\s*[0-9]{1,9}", element.get(name, ""))
    return int(found[0]) if found else default


def _span(cell: Element, name: str) -> int:
    return min(max(_whole_number(cell, name, 1), 1), _MOST_SPAN)


def read_markdown(text: str) -> list[Content]:
    fields, rest = split_front_matter(text)
    warnings = not_read(["pictures"] if _PICTURE.search(rest) else [])
    return [replace(markdown_body(rest), fields=fields, warnings=warnings)]


def markdown_body(text: str) -> Body:
    source, pieces, done = text.encode(), [], 0
    for start, end, new in sorted(_edits(text, source)):
        pieces += [source[done:start], new]
        done = end
    page = _PARSER.html(b"".join((*pieces, source[done:])).decode())
    page = page.replace(f"{_JOINTS['']}\n", "").replace(_JOINTS["\n"], "<br>").replace(_JOINTS[""], "")
    # CommonMark leaves the marks of bold that ends in Chinese punctuation.
    page = "".join(
        _STARRED.sub(r"\1", _ATTRIBUTES.sub("", part)) if n % 2 == 0 else part
        for n, part in enumerate(_CODE.split(page))
    )
    return html_body(parse_html(_NOTE_MARK.sub("", page)), is_page=False)


def _edits(text: str, source: bytes) -> Iterator[tuple[int, int, bytes]]:
    """Replacements of bytes, where what people mean differs from what CommonMark reads."""
    depth = 0
    for event, place in _PARSER.events_with_range(text):
        start, end = place["start"], place["end"]
        match event:
            case "SoftBreak":
                before = source[source.rfind(b"\n", 0, start) + 1 : start].decode().lstrip(" \t>")
                after = source[end : end + 200].decode(errors="ignore").lstrip(" \t>")
                yield start, start, _JOINTS.get(line_joint(before.rstrip(), after), "").encode()
            case {"Start": "HtmlBlock"} | {"InlineHtml": _}:
                depth += "Start" in event
                if (tag := _TAG.match(source, start, end)) and tag[1].decode().lower() not in _LAYOUT:
                    yield start, end, source[start:end].replace(b"<", b"&lt;")
            case {"Start": kind}:
                # "3~5 days, or 7~9" gives two ranges.
                if kind == "Strikethrough" and source[start + 1 : start + 2] != b"~":
                    yield start, start, b"\\"
                if (depth := depth + 1) > MOST_DEPTH:
                    raise too_deep()
            case {"End": _}:
                depth -= 1
