"""A brief as Markdown, with footnotes."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from eragraph.federator.writing.changes import Citations
from eragraph.federator.writing.draft import ALL_PERIODS, Understanding, either, gap_lines
from eragraph.shared.api.answers import (
    ANSWERED,
    HIGH,
    LOW,
    NO_EVIDENCE,
    PARTIAL,
    Answer,
    Coverage,
    Evidence,
    SeriesPoint,
)
from eragraph.shared.api.federator import MatchedDocument, Matches
from eragraph.shared.api.figures import REPORTED, amount_text
from eragraph.shared.api.queries import Query
from eragraph.shared.footnotes import escaped, with_footnotes
from eragraph.shared.tools.lines import clipped, counted

_NUMBER = r"\d+(?:[.,]\d+)*"
AMOUNT = re.compile(
    rf"[$€£¥]{_NUMBER}(?:\s[mb]illion)?|{_NUMBER}(?:\s?%|\s(?:percent|[mb]illion|(?:day|month|year)s)\b)|{_NUMBER}[万亿]"
)
_NAMED_GAPS = 6
_ROWS, _LABEL_CHARACTERS, _LONG_SILENCE = 12, 70, 3


@dataclass(frozen=True, slots=True)
class Entry:
    """One statement of the story."""

    evidence: tuple[Evidence, ...]
    repeats: int
    """How many later documents have the same sentence."""
    last: str
    """The date or the version of the last that has it."""
    is_outdated: bool
    """The newest version of its document lacks it."""


@dataclass(frozen=True, slots=True)
class Column:
    points: tuple[tuple[SeriesPoint, tuple[Evidence, ...]], ...]


@dataclass(frozen=True, slots=True)
class Brief:
    topic: str
    """Empty if it is about all that some subject's documents say."""
    entries: Sequence[Entry] = ()
    columns: Sequence[Column] = ()
    amounts: Sequence[Evidence] = ()
    """Further sentences with figures, for want of columns."""
    mentions: Matches | None = None
    absent: Sequence[str] = ()
    """Words of the topic that no document has."""
    subjects: Sequence[str] = ()
    """Only their documents were read."""


def brief_answer(brief: Brief, asked: Understanding, coverage: Coverage, query: Query) -> Answer:
    notes = Citations()
    figures = _table(brief.columns, notes) if brief.columns else _amounts(brief.amounts, notes) if brief.amounts else ()
    parts = {
        "The story": "\n".join(_story(brief.entries, notes)),
        "Figures": "\n".join(figures),
        "What the documents do not say": "\n".join(f"- {line}" for line in _unsaid(brief, coverage, asked.scope)),
    }
    body = [*_opening(brief, asked), *(f"## {heading}\n\n{text}" for heading, text in parts.items() if text)]
    points = (entry for column in brief.columns for entry in column.points)
    series = tuple(replace(point, evidence=tuple(map(notes.number, evidence))) for point, evidence in points)
    answer = Answer(
        question=asked.question,
        status=PARTIAL if coverage.failed else ANSWERED if notes.evidence else NO_EVIDENCE,
        answer="\n\n".join(body),
        mode="local",
        scope=asked.scope,
        coverage=coverage,
        evidence=tuple(notes.evidence.values()),
        confidence=HIGH if notes.evidence and (brief.columns or not brief.absent) else LOW,
        series=series,
        query=query,
    )
    return as_brief(answer)


def as_brief(answer: Answer) -> Answer:
    """Its Markdown gains a title and footnotes."""
    return replace(answer, answer=with_footnotes(f"# {escaped(answer.question)}\n\n{answer.answer}", answer.evidence))


def _opening(brief: Brief, asked: Understanding) -> Iterator[str]:
    yield from filter(None, [escaped(asked.conflict)])
    if (found := brief.mentions) and found.count:
        where = "" if asked.scope == ALL_PERIODS else f" ({escaped(asked.scope)})"
        dated = [document for document in found.documents if document.date]
        span = f", from {dated[0].date} to {dated[-1].date}" if dated[1:] else ""
        if not brief.topic:
            yield f"From {counted(found.count, 'document')}{where}{span}."
            return
        said = f"“{escaped(brief.topic)}” stands in {found.count:,} of {counted(found.of, 'document')}{where}{span}."
        first, *rest = sorted(found.documents, key=lambda document: -document.count)
        if rest and first.count > rest[0].count:
            said += f" It is named most in {escaped(first.title)}, {_when(first)} ({counted(first.count, 'time')})."
        yield said


def _when(document: MatchedDocument) -> str:
    return escaped(document.version or document.date or document.period)


def _story(entries: Sequence[Entry], notes: Citations) -> Iterator[str]:
    """A line for each speaker or section of a document. The footnotes give the titles."""
    several = len({entry.evidence[0].subject for entry in entries}) > 1
    for _, run in groupby(entries, key=lambda entry: (entry.evidence[0].document, entry.evidence[0].context)):
        own = list(run)
        first = own[0].evidence[0]
        under = first.context.rpartition(" > ")[2].rstrip(":： ") or ("" if first.title[:4].isdigit() else first.title)
        place = (
            escaped(clipped(text, _LABEL_CHARACTERS)) for text in (first.subject if several else "", under) if text
        )
        label = ", ".join([f"**{escaped(first.when)}**", *place])
        yield f"- {label}: {' '.join(_statements(list(alike), fate, notes) for fate, alike in groupby(own, _fate))}"


def _statements(entries: Sequence[Entry], fate: str, notes: Citations) -> str:
    texts = (" ".join(escaped(item.text.lstrip("•· ")) + notes(item) for item in entry.evidence) for entry in entries)
    return " … ".join(texts) + (f" *{fate}.*" if fate else "")


def _fate(entry: Entry) -> str:
    if entry.is_outdated:
        return f"So worded until {escaped(entry.last)}" if entry.repeats else "Since changed"
    return f"Said again until {escaped(entry.last)}" if entry.repeats and entry.last else ""


def _amounts(quotes: Sequence[Evidence], notes: Citations) -> Iterator[str]:
    """Where no measure recurs. A whole sentence says what each is of."""
    yield from (_row(["Date", "Amounts", "The document says"]), _row(["---"] * 3))
    for quote in quotes:
        amounts = "; ".join(dict.fromkeys(found[0] for found in AMOUNT.finditer(quote.text)))
        yield _row([escaped(quote.when), escaped(amounts), escaped(quote.text) + notes(quote)])


def _table(columns: Sequence[Column], notes: Citations) -> Iterator[str]:
    """A row for each time. Of many, the first column's extremes, and others evenly from the first to the last."""
    is_by_day = any(len({point.period for point, _ in column.points}) < len(column.points) for column in columns)
    cells = [
        {point.date if is_by_day else point.period: (point, evidence) for point, evidence in column.points}
        for column in columns
    ]
    ends = {time: point.end or point.date for own in cells for time, (point, _) in own.items()}
    times = sorted(ends, key=ends.__getitem__)
    by_value = sorted(cells[0], key=lambda time: cells[0][time][0].value)
    evenly = (times[round(n * (len(times) - 1) / (_ROWS - 3))] for n in range(_ROWS - 2))
    shown = set(times) if len(times) <= _ROWS else {by_value[0], by_value[-1], *evenly}
    several = len({point.subject for column in columns for point, _ in column.points}) > 1
    yield _row(["Time", *(_heading(column, several) for column in columns)])
    yield _row(["---", *["---:"] * len(columns)])
    for time in filter(shown.__contains__, times):
        yield _row([escaped(time), *(_cell(*own[time], notes) if time in own else "" for own in cells)])
    if len(shown) < len(times):
        yield f"\nThese are {len(shown)} of {len(times)} times. `eragraph figures` gives them all."


def _heading(column: Column, with_subject: bool) -> str:
    points = [point for point, _ in column.points]
    label = clipped(points[0].measure, _LABEL_CHARACTERS)
    return escaped(f"{points[0].subject}: {label}" if with_subject else label[:1].upper() + label[1:])


def _cell(point: SeriesPoint, evidence: Sequence[Evidence], notes: Citations) -> str:
    basis = "" if point.basis == REPORTED else f" ({point.basis})"
    return escaped(amount_text(point.value, point.unit) + basis) + notes(*evidence[:2])


def _row(cells: Sequence[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _unsaid(brief: Brief, coverage: Coverage, scope: str) -> Iterator[str]:
    """Only what can be known without understanding the text."""
    if brief.absent:
        yield f"No document in scope has the word {escaped(either(brief.absent))}."
    if not brief.entries:
        whose = f" in the documents of {escaped(' or '.join(brief.subjects))}" if brief.subjects else ""
        yield f"No statement on this topic was found{whose}."
    if brief.topic and brief.mentions:
        yield from _silences(f"“{escaped(brief.topic)}”", brief.mentions)
    if brief.entries and not brief.columns:
        yield "No series of figures was found for it."
    yield from map(escaped, gap_lines(coverage, scope, has_evidence=True))
    if coverage.not_indexed and scope == ALL_PERIODS:
        gaps = coverage.not_indexed
        listed = ", ".join(gaps) if len(gaps) <= _NAMED_GAPS else f"{len(gaps)} periods from {gaps[0]} to {gaps[-1]}"
        yield f"The archive has no documents for {listed}."
    if brief.entries:
        yield "The story is a choice of the documents' own sentences. They may say more, or say it in other words."


def _silences(topic: str, found: Matches) -> Iterator[str]:
    held, others = ([d.date for d in own if d.date] for own in (found.documents, found.missing))
    if not held:
        return
    if before := [date for date in others if date < held[0]]:
        yield f"Nothing names {topic} before {held[0]}, though the first document is of {before[0]}."
    between = Counter(max(d for d in held if d <= date) for date in others if held[0] < date < held[-1])
    for since, count in between.most_common(1):
        if count >= _LONG_SILENCE:
            until = min(date for date in held if date > since)
            yield f"None of the {count} documents between {since} and {until} names it."
    if after := [date for date in others if date > held[-1]]:
        yield f"Nothing names {topic} after {held[-1]}, though the documents go on to {after[-1]}."
