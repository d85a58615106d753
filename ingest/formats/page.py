"""Web pages: their own text and date, apart from the comments and other stories that a site puts around them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from copy import deepcopy
from dataclasses import replace
from email import message_from_bytes
from itertools import islice
from typing import Any

from lxml import etree
from lxml.etree import _Element as Element

from eragraph.ingest.content import Content, Grid, not_read
from eragraph.ingest.dates import find_dates
from eragraph.ingest.formats.html import (
    BLOCKS,
    drop,
    html_body,
    is_prose,
    line_of,
    main_part,
    parse_html,
    parse_tags,
    remove_unseen,
    table_cells,
    text_of,
)
from eragraph.ingest.text import declared_encoding, decode
from eragraph.shared.periods import Calendar
from eragraph.shared.terms import count_words

_CHARSET = re.compile(rb"""<(?:meta|\?xml)[^>]{0,200}?(?:charset|encoding)=["']?([\w-]+)""", re.IGNORECASE)
_COMMENTS = re.compile(r"(?<!\S)(?:comments(?:[-_](?:area|section|list|wrapper))?|comment-?list|disqus_thread)(?!\S)")
_NOT_PUBLISHED = re.compile(r"modif|updat|expir|copyright", re.IGNORECASE)
# The library would guess at 03/04/2024, and take a version or a telephone number for a date.
_MISLEADING = re.compile(
    r"(?<![\d/-])(?:0?\d|1[0-2])([/-])(?:0?\d|1[0-2])\1\d{2,4}|\b[Vv](?:ersion)? ?\d\.[\d.]+|(?<=\d )\d{8}"
)
_BYLINE = re.compile(r"(?:last )?(?:posted|published|updated|modified)\b.{5,90}|\D{0,6}\d{4}年\d+月\d+日[\d :]*", re.I)
_TEASER_CHARACTERS = 400
_DATE_CHARACTERS = 40


def page_encoding(data: bytes) -> str | None:
    declared = _CHARSET.search(data[:4096])
    return declared_encoding(declared[1].decode()) if declared else None


def archived_page(data: bytes) -> str:
    """The page in an MHTML file."""
    for part in message_from_bytes(data.lstrip()).walk():
        if part.get_content_type() == "text/html" and isinstance(page := part.get_payload(decode=True), bytes):
            return decode(page, declared_encoding(part.get_content_charset() or "") or page_encoding(page))
    return ""


def read_archive(data: bytes, encoding: str | None) -> list[Content]:
    return read(archived_page(data))


def read(text: str) -> list[Content]:
    """What a page declares as its date outranks its name. A date that is merely found on it comes last."""
    root = parse_tags(text)
    unread = [
        *_drop_others(
            root, "readers' comments", [one for one in root.iter("div", "section", "ol") if _are_comments(one)]
        ),
        *_drop_others(root, "dated links to other pages", list(_teasers(root))),
    ]
    declared = _declared_period(root) or _find_date(_declarations(root))
    found = "" if declared else _find_date([_without_prose(root)]) or _byline(root) or _find_date(_updates(root))
    unread += ["pictures"] if root.xpath(".//svg//text") else []
    unread += ["hidden passages"] if remove_unseen(root) else []
    main = main_part(root)
    inside = set(main.iter("p"))
    outside = (one for one in root.iter("p") if one not in inside and next(one.iterancestors("aside"), None) is None)
    unread += ["passages outside the main article"] if any(map(is_prose, outside)) else []
    unread += ["pictures"] if main.xpath(".//figure//img | .//img[@width >= 300]") else []
    unread += ["embedded frames"] if main.xpath(".//iframe | .//frame | .//embed | .//object") else []
    fields = {"date": declared} if declared else {}
    body = html_body(root)
    return [replace(body, fields=fields, fields_name="page metadata", margins=found, warnings=not_read(unread))]


def read_tables(text: str) -> list[Content]:
    """A page that a program exports as a spreadsheet. What stands between its tables is in rows of its own."""
    root = parse_html(text)
    rows: list[list[str]] = []
    spans: dict[tuple[int, int], int] = {}
    tables = {table for table in root.iter("table") if table.find(".//table") is None}
    for element in root.iter(*BLOCKS):
        if element in tables:
            rows.append([])
            for cells in table_cells(element):
                spans |= {(len(rows), int(cell.left)): int(cell.right - cell.left) for cell in cells}
                texts = {int(cell.left): cell.text for cell in cells}
                rows.append([texts.get(x, "") for x in range(max(texts, default=-1) + 1)])
        elif element.tag == "caption" or tables.isdisjoint(element.iterancestors("table")):
            rows += [[line_of(element)]] if next(element.iterdescendants(*BLOCKS), None) is None else []
    return [Grid(rows, "1", spans)] if tables else read(text)


def _are_comments(element: Element) -> bool:
    is_named = _COMMENTS.search(f"{element.get('id', '')} {element.get('class', '')}")
    return bool(is_named) and element.find(".//h1") is None and element.find(".//p") is not None


def _drop_others(root: Element, kind: str, elements: list[Element]) -> list[str]:
    """Takes them out, unless the page has nothing else to say: a forum's thread, or an index of posts."""
    within = {inner for element in elements for inner in element.iter()}
    if not elements or not any(is_prose(one) for one in root.iter("p") if one not in within):
        return []
    for element in elements:
        drop(element)
    return [kind]


def _teasers(root: Element) -> Iterator[Element]:
    """Short boxes alike, each with a date and a headline that leads to another page."""
    alike: dict[object, dict[Element, None]] = defaultdict(dict)
    for link in root.iter("a"):
        headline = text_of(link)
        if link.get("href", "#").startswith("#") or count_words(headline) < 3 or re.search(r"\d\.\d", headline):
            continue
        blocks = list(link.iterancestors(*BLOCKS))[:3]
        for box in blocks:
            # Of a large box, the start is enough to show that it is too long.
            text = " ".join(" ".join(map(str, islice(box.itertext(), _TEASER_CHARACTERS))).split())
            longest = len(headline) + _DATE_CHARACTERS if box is blocks[0] else _TEASER_CHARACTERS
            if len(text) > longest or box.tag == "tr" or box.find(".//li") is not None:
                break
            if any(not date.year for date in find_dates(text, Calendar())):
                alike[box.getparent(), box.tag][box] = None
                break
    prose = sum(len(text_of(one)) for one in root.iter("p"))
    for boxes in alike.values():
        summaries = sum(len(text_of(one)) for box in boxes for one in box.iter("p"))
        if len(boxes) > 1 and 2 * summaries < prose:
            yield from boxes


def _declared_period(root: Element) -> str:
    """The library knows only days, and would make one up for 2024-03."""
    dates = (meta.get("content", "") for meta in root.iter("meta") if meta.get("name", "").lower().endswith("date"))
    return next((date for date in dates if re.fullmatch(r"\d{4}(?:-\d\d|-?Q\d)?", date)), "")


def _byline(root: Element) -> str:
    blocks = (
        one
        for one in root.iter(*BLOCKS)
        if len(one) < 5 and one.find("div") is None and not one.xpath("ancestor::aside")
    )
    return next((line for line in map(text_of, blocks) if _BYLINE.fullmatch(line) and re.search(r"\d{4}", line)), "")


def _declarations(root: Element) -> Iterator[Element]:
    for meta in root.iter("meta"):
        if not _NOT_PUBLISHED.search(" ".join(str(value) for name, value in meta.items() if name != "content")):
            yield meta
    yield from root.iterfind(".//link[@rel='canonical']")
    yield from (script for script in root.iter("script") if '"datePublished"' in (script.text or ""))
    for mark in root.iterfind(".//*[@itemprop='datePublished']"):
        written = mark.get("content") or mark.get("datetime") or mark.get("title") or text_of(mark)
        yield etree.Element("meta", {"name": "date", "content": written})
    times = [time for time in main_part(root).iter("time") if next(time.iterancestors("aside", "nav"), None) is None]
    if len({time.get("datetime") for time in times}) == 1 and not any(map(is_prose, times[0].iterancestors("p"))):
        yield etree.Element("meta", {"name": "date", "content": times[0].get("datetime", "")})


def _updates(root: Element) -> Iterator[Element]:
    return (meta for meta in root.iter("meta") if meta.get("itemprop") != "copyrightYear")


def _without_prose(root: Element) -> Element:
    """A date in a sentence, a table or a side box is that of something else."""
    copy = deepcopy(root)
    for element in list(copy.iter("p", "li", "td", "pre", "code", "aside", "nav", "script", "img", "meta")):
        if element.tag not in ("p", "li") or is_prose(element):
            drop(element)
    return copy


def _find_date(elements: Iterable[Element]) -> str:
    from htmldate import find_date

    tags = "".join(etree.tostring(one, method="html", encoding="unicode", with_tail=False) for one in elements)
    page = f"<html><body><div></div><div></div>{_MISLEADING.sub('', tags)}</body></html>"
    options: dict[str, Any] = {"min_date": "1900-01-01", "max_date": "2099-12-31", "deferred_url_extractor": True}
    return find_date(page, extensive_search=False, original_date=True, **options) or ""
