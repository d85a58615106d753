"""Documents are not trusted: their text must not drive a terminal, reorder what is shown, or run in a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterable
from typing import TYPE_CHECKING

from eragraph.shared.api.answers import Answer

if TYPE_CHECKING:
    from eragraph.shared.api.federator import Figures

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


_FIGURE_COLUMNS = ("subject", "measure", "period", "start", "end", "value", "unit", "basis", "label")
_COLUMNS = (
    *("n", "period", "date", "subject", "title", "text", "context"),
    *("source", "page", "document", "start", "end", "superseded", "forecast"),
)
# Where the list separator is a semicolon or a tab, a spreadsheet starts a new cell at one, and at a line break.
_FORMULA = re.compile(r"(^|[;\t\n])(?=[ \ufeff\u00a0\u3000\"]{0,64}+[=+\-@＝＋－＠])")


def printable(text: str) -> str:
    return _CONTROL.sub("", text)


def printable_json(text: str) -> str:
    """JSON that means the same, with the characters that `json` lets through written as escapes."""
    return _CONTROL.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def evidence_csv(answers: Answer | Iterable[Answer], *, heading: bool = True) -> str:
    """One row for each quote, and one for an answer with none.

    The heading row begins with the byte-order mark that Excel needs.
    Text that a spreadsheet would run as a formula has an apostrophe put before it.
    """
    out = io.StringIO()
    writer = csv.writer(out, quoting=csv.QUOTE_NONNUMERIC)
    if heading:
        out.write("\ufeff")
        writer.writerow(("question", "status", *_COLUMNS))
    for answer in [answers] if isinstance(answers, Answer) else answers:
        quotes = [[getattr(item, column) for column in _COLUMNS] for item in answer.evidence]
        for quote in quotes or [[None] * len(_COLUMNS)]:
            writer.writerow(map(_cell, (answer.question, answer.status, *quote)))
    return out.getvalue()


def figures_csv(figures: "Figures") -> str:
    """One row for each value, with the page that states it."""
    out, evidence = io.StringIO(), {item.n: item for item in figures.evidence}
    writer = csv.writer(out, quoting=csv.QUOTE_NONNUMERIC)
    out.write("\ufeff")
    writer.writerow((*_FIGURE_COLUMNS, "source", "page"))
    for point in figures.series:
        place = evidence[point.evidence[0]]
        writer.writerow(map(_cell, (*(getattr(point, column) for column in _FIGURE_COLUMNS), place.source, place.page)))
    return out.getvalue()


def _cell(value: object) -> object:
    return _FORMULA.sub(r"\1'", printable(value).strip()) if isinstance(value, str) else value
