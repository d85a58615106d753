"""A brief as a Markdown file and as a Word file. Both are written from one layout, in which all text is only text."""

import io
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from eragraph.federator.saved.briefs import Brief, Pin
from eragraph.federator.saved.striking import STRUCK
from eragraph.federator.writing.lines import with_headings
from eragraph.shared.api.answers import LOW, PARTIAL, Answer, Evidence, SeriesPoint
from eragraph.shared.api.figures import amount_text
from eragraph.shared.documents import ROW_COLUMNS
from eragraph.shared.footnotes import escaped, source_of

_CITATION = re.compile(r" ?\[\^?(\d{1,9})\]")
# A model's headings, emphasis, rules and footnote lines.
_MODEL_MARKUP = re.compile(r"^#{1,6} +|\*\*|^[-:|* ]+$|^\[\^\d+\]: .*")
_EDIT = re.compile(r"((?:Added|Removed|Reworded)(?: \(.*?\))?: ).*?\[(\d{1,9})\](?: → .*\[(\d{1,9})\])?")
_NOT_IN_XML = re.compile("[\x00-\x1f\ud800-\udfff\ufffe\uffff]")

Text = Sequence[str | Evidence]
"""Words, and the quotes that they cite."""


@dataclass(frozen=True, slots=True)
class Paragraph:
    style: Literal["Title", "Heading 2", "Normal", "Quote", "List Bullet", "Caption"]
    """As Word calls it."""
    text: Text


Table = list[list[Text]]


def table_of(series: Sequence[SeriesPoint]) -> list[list[str]]:
    """Figures by time and measure, each citing `[n]`. Whichever there are more of run down the page."""
    measures = list(dict.fromkeys(map(_measure, series)))
    by_date = len({(_measure(point), point.period) for point in series}) < len(series)
    cells: dict[tuple[str, str], list[str]] = defaultdict(list)
    for point in sorted(series, key=lambda point: point.end or point.date):
        cited = "".join(f" [{n}]" for n in point.evidence[:1])
        time = point.date if by_date else point.period
        cells[time, _measure(point)].append(_amount(point) + cited)
    times = list(dict.fromkeys(time for time, _ in cells))
    rows = [["", *measures], *([time, *("; ".join(cells[time, name]) for name in measures)] for time in times)]
    return [] if not series else rows if len(times) > len(measures) else list(map(list, zip(*rows, strict=True)))


def _amount(point: SeriesPoint) -> str:
    """In millions or billions only if no digit is lost by that."""
    groups = f"{point.value:,.0f}".split(",")
    is_short = len(groups) < 3 or set(groups[2:]) == {"000"}
    return amount_text(point.value, point.unit) if is_short else f"{','.join(groups)} {point.unit}".strip()


def _measure(point: SeriesPoint) -> str:
    return ", ".join(filter(None, (point.subject, point.measure, "" if point.basis == "reported" else point.basis)))


def _layout(brief: Brief) -> Iterator[Paragraph | Table]:
    yield Paragraph("Title", [brief.name])
    for pin in brief.pins:
        if pin.answer:
            yield from _pinned(pin, pin.answer)
        yield from (Paragraph("Normal", [line]) for line in pin.note.splitlines() if line.strip())


def _pinned(pin: Pin, answer: Answer) -> Iterator[Paragraph | Table]:
    if pin.kind == "quote":
        for quote in answer.evidence:
            is_row = ROW_COLUMNS in quote.context
            yield Paragraph("Quote", [with_headings(quote.text, quote.context) if is_row else quote.text, quote])
            yield from [Paragraph("Caption", [quote.context])] if quote.context and not is_row else ()
        yield from () if answer.evidence else [Paragraph("Quote", [STRUCK])]
        return
    if answer.question:
        yield Paragraph("Heading 2", [answer.question])
    by_model = answer.usage.calls + answer.usage.cached_calls > 0
    for line in answer.answer.splitlines():
        words = _MODEL_MARKUP.sub("", line.strip()) if by_model else line.strip()
        item = re.sub(r"^[-*+] +", "", words) if by_model else words
        if words:
            yield Paragraph("List Bullet" if item != words or line[0] == " " else "Normal", _citing(item, answer))
    if rows := table_of(answer.series):
        yield [[_citing(cell, answer) for cell in row] for row in rows]
    yield from (Paragraph("Caption", [caution]) for caution in cautions(pin))


def cautions(pin: Pin) -> Iterator[str]:
    """What a reader must know who sees only the brief."""
    if pin.answer and pin.answer.confidence == LOW:
        yield "Low confidence: check this against its sources."
    if pin.answer and (pin.answer.status == PARTIAL or pin.answer.coverage.failed):
        yield f"Partial: {', '.join(failure.period for failure in pin.answer.coverage.failed)} could not be searched."
    yield from pin.answer.warnings if pin.answer else ()


def _citing(text: str, answer: Answer) -> Text:
    quotes, pieces, end = {quote.n: quote for quote in answer.evidence}, list[str | Evidence](), 0
    # An answer shortens the sentences that changed, but the reader of a file cannot open them.
    if (edit := _EDIT.fullmatch(text)) and quotes.keys() >= set(sides := [int(n) for n in edit.groups()[1:] if n]):
        for lead, n in zip((edit[1], " → "), sides, strict=False):
            pieces += [lead + quotes[n].text, quotes[n]]
        return pieces
    for found in _CITATION.finditer(text):
        if quote := quotes.get(int(found[1])):
            pieces += [text[end : found.start()], quote]
            end = found.end()
    return [piece for piece in (*pieces, text[end:]) if piece]


def as_markdown(brief: Brief) -> bytes:
    notes: dict[str, int] = {}
    marks = {"Title": "# {}", "Heading 2": "## {}", "Quote": "> {}", "List Bullet": "- {}", "Caption": "*{}*"}

    def piece(part: str | Evidence) -> str:
        if isinstance(part, Evidence):
            return f"[^{notes.setdefault(source_of(part), len(notes) + 1)}]"
        # After a footnote's mark, these would make a link or define a note.
        return " " * part[:1].isspace() + re.sub(r"^[(:]|#$", r"\\\g<0>", escaped(part))

    def line(text: Text) -> str:
        return "".join(map(piece, text)).strip()

    def block(part: Paragraph | Table) -> str:
        if isinstance(part, Paragraph):
            return marks.get(part.style, "{}").format(line(part.text))
        head, *rows = (f"| {' | '.join(map(line, row))} |" for row in part)
        return "\n".join([head, "|---|" + "--:|" * (len(part[0]) - 1), *rows])

    blocks = list(map(block, _layout(brief)))
    return "\n\n".join([*blocks, *(f"[^{n}]: {escaped(note)}" for note, n in notes.items())]).encode() + b"\n"


def as_word(brief: Brief) -> bytes:
    import docx
    from docx.enum.text import WD_ALIGN_PARAGRAPH

    document = docx.Document()
    document.core_properties.title = _plain(brief.name)
    document.core_properties.author = document.core_properties.comments = ""
    notes = _Footnotes(document)
    for part in _layout(brief):
        if isinstance(part, Paragraph):
            notes.write(document.add_paragraph(style=part.style), part.text)
            continue
        table = document.add_table(0, len(part[0]), "Light List Accent 1")
        for row in part:
            for column, (cell, text) in enumerate(zip(table.add_row().cells, row, strict=True)):
                cell.paragraphs[0].alignment = WD_ALIGN_PARAGRAPH.RIGHT if column else None
                notes.write(cell.paragraphs[0], text)
        document.add_paragraph()
    document.save(file := io.BytesIO())
    return file.getvalue()


class _Footnotes:
    """python-docx knows the footnotes' part by name, but has no calls to fill it."""

    def __init__(self, document: Any) -> None:
        from docx.enum.style import WD_STYLE_TYPE
        from docx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
        from docx.opc.packuri import PackURI
        from docx.opc.part import XmlPart
        from docx.shared import Pt

        self._mark = document.styles.add_style("footnote reference", WD_STYLE_TYPE.CHARACTER, builtin=True)
        self._style = document.styles.add_style("footnote text", WD_STYLE_TYPE.PARAGRAPH, builtin=True)
        self._mark.font.superscript, self._style.font.size, self._style.paragraph_format.space_after = True, Pt(9), 0
        self._notes = _element("footnotes")
        part = XmlPart(PackURI("/word/footnotes.xml"), CONTENT_TYPE.WML_FOOTNOTES, self._notes, document.part.package)
        document.part.relate_to(part, RELATIONSHIP_TYPE.FOOTNOTES)
        for n, kind in enumerate(("separator", "continuationSeparator"), -1):
            self._add(type=kind, id=n).add_r().append(_element(kind))

    def write(self, paragraph: Any, text: Iterable[str | Evidence]) -> None:
        follows_mark = False
        for part in text:
            if isinstance(part, str):
                paragraph.add_run(_plain(part))
            else:
                note = self._add(id=(n := len(self._notes) - 1))
                note.style, mark = self._style.style_id, note.add_r()
                mark.style = self._mark.style_id
                mark.append(_element("footnoteRef"))
                note.add_r().text = f" {_plain(source_of(part))}"
                if follows_mark:
                    paragraph.add_run(",", self._mark)
                paragraph.add_run(style=self._mark).element.append(_element("footnoteReference", id=n))
            follows_mark = not isinstance(part, str)

    def _add(self, **attributes: object) -> Any:
        """Gives the new note's paragraph."""
        self._notes.append(note := _element("footnote", **attributes))
        note.append(paragraph := _element("p"))
        return paragraph


def _element(name: str, **attributes: object) -> Any:
    from docx.oxml import OxmlElement
    from docx.oxml.ns import qn

    return OxmlElement(f"w:{name}", {qn(f"w:{key}"): str(value) for key, value in attributes.items()})


def _plain(text: str) -> str:
    return re.sub(" +", " ", _NOT_IN_XML.sub(" ", text))
