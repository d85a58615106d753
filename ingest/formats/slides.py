"""PowerPoint: each slide is a page, with its title, lists, tables, charts' figures and speaker's notes."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from lxml.etree import _Element as Element

from eragraph.ingest.content import Composer, Content, not_read
from eragraph.ingest.formats.html import line_of, parse_html, write_html
from eragraph.ingest.formats.office import TRUE, Package, drawing_html

_TITLES = ("title", "ctrTitle")
_MARGINS = ("dt", "ftr", "hdr", "sldNum")


def read(data: bytes, encoding: str | None) -> list[Content]:
    composer = Composer()
    titles: list[str] = []
    margins: list[str] = []
    hidden = []
    package = Package(data)
    deck = package.first("", "officeDocument")
    if (root := package.xml(deck)).tag != "presentation":
        raise ValueError(root.tag)
    for page, link in enumerate(root.iterfind("sldIdLst/sldId"), 1):
        part = package.target(deck, link.get("r-id"))
        if (slide := package.xml(part)).get("show", "1") not in TRUE:
            hidden.append(str(page))
            continue
        shapes = _read_shapes(slide, package, part)
        titles.append(line_of(parse_html("".join(html for role, html in shapes if role in _TITLES))))
        margins += [line_of(parse_html(html)) for role, html in shapes if role in _MARGINS]
        composer.close_sections()
        composer.heading(titles[-1], 1, page)
        body = "".join(html for role, html in shapes if role not in (*_TITLES, *_MARGINS))
        write_html(composer, parse_html(body), page)
        for notes in package.related(part, "notesSlide"):
            said = (html for role, html in _read_shapes(package.xml(notes), package, notes) if role not in _MARGINS)
            composer.notes("Notes", map(line_of, parse_html("".join(said)).iter("li")), page)
        package.unread += ["comments"] if package.related(part, "comments") else []
    warnings = (f"hidden slides are not read ({', '.join(hidden)}).",) if hidden else ()
    composer.close_sections()
    composer.notes("Footer", dict.fromkeys(line for line in margins if not line.isdecimal()))
    return [
        replace(
            composer.body(),
            label=titles[0] if titles else "",
            margins="\n".join(dict.fromkeys(margins)),
            warnings=(*warnings, *not_read(package.unread)),
        )
    ]


def _read_shapes(slide: Element, package: Package, part: str) -> list[tuple[str, str]]:
    """The kind of placeholder that each shape fills, if any, and what it shows."""
    layout = package.first(part, "slideLayout")
    templates = [package.xml(name) for name in (layout, package.first(layout, "slideMaster"))]
    shapes = (shape for tree in slide.iter("spTree") for shape in _in_order(tree, templates))
    return [(_placeholder(shape, "type"), drawing_html(shape, package, part)) for shape in shapes]


def _in_order(group: Element, templates: Sequence[Element]) -> Iterator[Element]:
    """From the top of the slide down, since the order of drawing is only that in which they were made."""
    places = {shape: _place(shape, templates) for shape in group}
    # Placeholders one below another, such as a heading and its list, are a column.
    stacked = [shape for shape in group if _placeholder(shape, "idx") and _placeholder(shape, "type") in ("", "body")]
    tops = {shape: min(places[one] for one in stacked if places[one][1] == places[shape][1]) for shape in stacked}
    for shape in sorted(group, key=lambda shape: (tops.get(shape, places[shape]), places[shape])):
        if all(name.get("hidden") not in TRUE for name in shape.iterfind("*/cNvPr")):
            yield from _in_order(shape, templates) if shape.tag == "grpSp" else [shape]


def _place(shape: Element, templates: Sequence[Element]) -> tuple[int, int]:
    """A placeholder that was not moved lies where its layout has it, or else the master."""
    layout, master = templates
    alike = [one for one in layout.iter("sp") if _placeholder(one, "idx") == _placeholder(shape, "idx") != ""]
    alike += [one for one in master.iter("sp") if alike and _placeholder(one, "type") == "body"]
    corners = (corner for one in (shape, *alike) for corner in one.iter("off"))
    return next(((int(corner.get("y", "0")), int(corner.get("x", "0"))) for corner in corners), (0, 0))


def _placeholder(shape: Element, name: str) -> str:
    return next((mark.get(name, "") for mark in shape.iterfind("*/nvPr/ph")), "")
