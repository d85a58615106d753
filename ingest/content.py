"""What a format's reader gives: records, more files, or running text that it composes. None of it is dated yet."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from eragraph.ingest.context import Outline, is_proper_name, with_speakers
from eragraph.ingest.text import clean
from eragraph.shared.documents import HEADING, PROSE, Block
from eragraph.shared.sentences import Span, trim

_SCALE = r"(?<![a-z\d])(?<![\d] )(?:(?:thousand|million|billion|crore)s?|lakhs|000s|'000|mio|mn|bn)\b"
_UNITS = re.compile(
    rf"\([^()\d]{{0,60}}(?:{_SCALE}|\bin (?:%|percent|years))[^()]{{0,120}}\)"
    r"|\((?:in )?(?:[A-Z]{0,2}[$€£¥] ?|(?-i:[A-Z]{3}) )(?:[mkb]n?|000)(?:, [^()]{0,80})?\)"
    rf"|^(?:[^\s\d]+ ){{0,4}}in {_SCALE}[^.()]{{0,100}}|单位[:：] ?\S{{1,12}}",
    re.IGNORECASE,
)
_LEAD = re.compile(r"^.{0,40}?\btables? (?:below )?(?:\w+ (?:forth )?)(?:the |our |a summary of )?", re.IGNORECASE)
_TRAIL = re.compile(r",? (?:as of |for the (?:\S+ ){0,5}(?:ended|presented)|(?:is |are |was |were )?as follows)")
_TOPIC_WORDS = 14
_TAIL = 500
_LEVELS_SHOWN = 2
_HEADING_CHARACTERS = 120


@dataclass(frozen=True, slots=True)
class Body:
    text: str
    blocks: tuple[Block, ...] = ()
    title: str = ""
    """Only one that the author marked as such, since documents with one title are versions of each other."""
    label: str = ""
    """What to call it if it has no title: its first line, or a message's subject."""
    margins: str = ""
    """Running headers and footers: no part of the text, but they may date it."""
    fields: Mapping[str, str] = field(default_factory=dict)
    """Front matter, or a message's headers."""
    fields_name: str = "front matter"
    warnings: tuple[str, ...] = ()
    levels: Mapping[int, int] = field(default_factory=dict)
    """The level of the heading that starts at each offset. The title's is 0."""
    links: Mapping[str, str] = field(default_factory=dict)
    is_message: bool = False
    """It was sent at one time, whatever dates it holds."""


@dataclass(frozen=True, slots=True)
class Row:
    place: str
    """Where a person would look for it: "row 14". Empty if it is the whole file."""
    cells: Mapping[str, str]


@dataclass(frozen=True, slots=True)
class Records:
    columns: tuple[str, ...]
    rows: Sequence[Row]
    caption: str = ""
    """What stands above the header."""
    sheet: str = ""


@dataclass(frozen=True, slots=True)
class Grid:
    """Cells whose header is yet to be found."""

    rows: Sequence[Sequence[str]]
    sheet: str = ""
    spans: Mapping[tuple[int, int], int] = field(default_factory=dict)
    """How many columns the merged cell at a row and column covers."""
    first_row: int = 1


@dataclass(frozen=True, slots=True)
class InnerFile:
    """A file within a file: one of an archive, or an attachment."""

    path: str
    data: bytes
    sent: str = ""
    """The date of the message that carried it."""
    failure: str = ""
    """Why it could not be taken out."""


@dataclass(frozen=True, slots=True)
class Notice:
    """A warning about the file as a whole."""

    text: str


Content = Body | Records | Grid | InnerFile | Notice


def not_read(kinds: Iterable[str]) -> tuple[str, ...]:
    """The one warning, if any, that names the kinds of thing that a reader passed over."""
    names = list(dict.fromkeys(kinds))
    listed = " and ".join(filter(None, (", ".join(names[:-1]), *names[-1:])))
    return (f"its {listed} are not read.",) if names else ()


def outside(text: str, block: Block, spans: Sequence[Span]) -> Iterator[Block]:
    """What is left of a block without some stretches of the text, which are in order and apart."""
    start = block.start
    for first, last in map(spans.__getitem__, range(bisect_right(spans, block.start, key=lambda s: s[1]), len(spans))):
        if first >= block.end:
            break
        yield from _trimmed(text, block, start, first)
        start = last
    yield from [block] if start == block.start else _trimmed(text, block, start, block.end)


def _trimmed(text: str, block: Block, start: int, end: int) -> Iterator[Block]:
    start, end = trim(text, start, max(start, end))
    if start < end:
        yield replace(block, start=start, end=end)


def units_in(text: str) -> str:
    found = _UNITS.findall(text[-_TAIL:])
    return str(found[-1]).strip() if found else ""


@dataclass(frozen=True, slots=True)
class Caption:
    topic: str = ""
    units: str = ""
    lasting: bool = False
    """The units were given for several tables, so they hold across the headings between those."""

    def after_paragraph(self, text: str) -> "Caption":
        last = re.split(r"(?<=[a-z)]{2}\.)\s+(?=[A-Z])", text.strip()[-_TAIL:])[-1]
        units = units_in(last)
        if units and len(last) - len(units) < 5:
            return replace(self, units=units)
        if not (last.endswith((":", "：")) or _LEAD.match(last) or last.startswith("Table ")):
            return Caption(units=units)
        words = _TRAIL.split(_LEAD.sub("", last.replace(units, "")))[0].rstrip(":：. ").split()
        topic = " ".join(words[:_TOPIC_WORDS]) + ("…" if len(words) > _TOPIC_WORDS else "")
        return Caption(topic[:200], units, " tables " in last)

    def after_heading(self, text: str) -> "Caption":
        return Caption("", units_in(text) or (self.units if self.lasting else ""), self.lasting)


class Composer:
    def __init__(self) -> None:
        self._parts: list[str] = []
        self._blocks: list[Block] = []
        self._length = 0
        self._sections: list[tuple[int, str]] = []
        self._levels: dict[int, int] = {}
        self._outline = Outline()
        self._items: set[int] = set()
        self._roll_end = -1
        self.caption = Caption()
        """What the text so far says about a table that may follow."""

    @property
    def section(self) -> str:
        return " > ".join(text for _, text in self._sections[-_LEVELS_SHOWN:])

    def paragraph(self, text: str, page: int | None = None, depth: int = 0) -> None:
        """`depth` is the number of lists that it lies within."""
        if not (text := text.strip()):
            return
        if units_in(text) == text:
            self.aside(text)
        else:
            self._add_under(self._outline.paragraph(text, depth), text, page)
        self.caption = self.caption.after_paragraph(text)

    def item(self, text: str, depth: int, number: str = "", page: int | None = None) -> None:
        """An item of a list, or a numbered clause. The outermost have depth 0."""
        if text.strip():
            text = f"{number} {text}".strip()
            self._items.add(start := self._length)
            self._add_under(self._outline.item(text, depth, number), text, page)
            if start < self._length and is_proper_name(text):
                self._join_roll(start)
            self.caption = self.caption.after_paragraph(text)

    def _join_roll(self, start: int) -> None:
        """A list of names is one statement: whoever asks who was present needs them all."""
        *before, last = self._blocks[-2:]
        if start == self._roll_end and (before[0].context, before[0].page) == (last.context, last.page):
            self._parts[-2:] = ["; ".join(self._parts[-2:])]
            self._blocks[-2:] = [replace(before[0], end=last.end)]
        self._roll_end = self._length

    def _add_under(self, above: list[str], text: str, page: int | None) -> None:
        self.add(text, PROSE, " > ".join(filter(None, (self.section, *above))), page)

    def heading(self, text: str, level: int, page: int | None = None) -> None:
        """Level 0 is the document's title, which is no section. Nor is a remark such as "(Unaudited)"."""
        if not (text := " ".join(clean(text).split())):
            return
        if text.startswith("(") and text.endswith(")"):
            self.aside(text)
            self.caption = replace(self.caption, units=units_in(text) or self.caption.units)
            return
        self._sections = [section for section in self._sections if section[0] < level]
        self._levels[self._length], self._outline = level, Outline()
        self.add(text, HEADING, self.section, page)
        self._sections += [(level, text[:_HEADING_CHARACTERS])] if level else []
        self.caption = self.caption.after_heading(text)

    def notes(self, name: str, lines: Iterable[str], page: int | None = None) -> None:
        """What stands apart from the running text, such as footnotes."""
        for line in lines:
            self.add(line, PROSE, " > ".join(filter(None, (self.section, name))), page)

    def close_sections(self) -> None:
        self._sections.clear()

    def add(self, text: str, kind: str, context: str, page: int | None = None) -> None:
        start = self._length
        if length := self.aside(text):
            self._blocks.append(Block(start, start + length, kind, clean(context), page))

    def aside(self, text: str) -> int:
        """Text that is kept but never quoted, such as a table's header. Gives its length."""
        if text := clean(text).strip():
            self._parts.append(text)
            self._length += len(text) + 2
        return len(text)

    def body(self, title: str = "") -> Body:
        text = "\n\n".join(self._parts)
        return Body(
            text,
            with_speakers(text, self._blocks, True, self._items),
            " ".join(clean(title).split()),
            levels=self._levels,
        )
