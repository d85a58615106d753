"""Quotes, counts and document text as short plain lines, for a terminal or for a model."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from os.path import commonprefix

from eragraph.shared.api.answers import Coverage, Evidence
from eragraph.shared.api.federator import MatchedDocument, Matches, Reading
from eragraph.shared.documents import ROW_COLUMNS

_TITLE, _HEADING, _REASON = 80, 70, 200
_MOST_NAMED = 6
# The cell that is wanted may be a row's last.
_ROW_WIDTHS = 3
_DAY = re.compile(r" \d\d?, ")


def clipped(text: str, width: int, showing: re.Pattern[str] | None = None) -> str:
    """On one line, and starting late enough to show a match."""
    line = " ".join(text.split())
    found = showing.search(line) if showing else None
    if found and found.end() > width * 3 // 4 and len(line) > width:
        start = max(0, min(found.start() - width // 3, len(line) - width))
        line = "…" * bool(start) + line[line.find(" ", start, found.start()) + 1 or start :]
    return line if len(line) <= width else f"{line[:width].rstrip()}…"


def any_of(texts: Iterable[str]) -> re.Pattern[str] | None:
    """For marking and showing what a partition has matched."""
    listed = "|".join(map(re.escape, sorted(texts, key=len, reverse=True)))
    return re.compile(rf"(?<![A-Za-z0-9])(?:{listed})(?![A-Za-z0-9])", re.IGNORECASE) if listed else None


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def named(document: Evidence | MatchedDocument | Reading) -> str:
    """Its date, and its title with its subject."""
    title, subject = clipped(document.title, _TITLE), clipped(document.subject, _TITLE)
    owner = f"{subject}: " if subject.partition(" ")[0].casefold() not in title.casefold() else ""
    when = ", ".join(filter(None, [document.version, document.date])) or document.period
    return f"{when} {owner}{title}"


def place_of(quote: Evidence) -> str:
    """Its page, and its heading or speaker. A row has its table's name and unit."""
    about = quote.context.partition(ROW_COLUMNS)[0].split(" | ")
    units = [part for part in about if part.startswith("(")]
    names = [part for part in about if part and part not in units]
    heading = " | ".join(clipped(name.rpartition(" > ")[2].rstrip(":"), _HEADING) for name in names[:2])
    notes = ["(superseded)" * quote.superseded, "(forecast)" * quote.forecast]
    parts = [f"p.{quote.page}" if quote.page else "", heading, *(clipped(unit, _HEADING) for unit in units), *notes]
    return " ".join(filter(None, parts))


def text_of(quote: Evidence) -> str:
    """A row has each figure beside its column's heading, where they pair up. What all begin with is said once."""
    columns = quote.context.partition(ROW_COLUMNS)[2]
    label, colon, cells = quote.text.rpartition(": ")
    values, headings = cells.split("; "), columns.rpartition(": ")[2].split("; ")
    if not columns:
        return quote.text
    if len(values) != len(headings):
        return f"{quote.text} ({ROW_COLUMNS}{columns})"
    common = commonprefix(headings) if len(set(headings)) > 1 else ""  # noqa: RUF071
    opening = common.rpartition(" ")[0]
    if any(_DAY.match(heading, len(opening)) for heading in headings):
        opening = opening.rpartition(" ")[0]
    cells = "; ".join(f"{v} ({heading[len(opening) :].strip()})" for v, heading in zip(values, headings, strict=True))
    return label + colon + cells + (f" — {opening} …" if opening else "")


def quote_lines(
    evidence: Sequence[Evidence],
    width: int,
    showing: re.Pattern[str] | None = None,
    mark: Callable[[str], str] = str,
) -> Iterator[str]:
    """A line for each run of quotes from one document, and under it a line for each quote."""
    for _, run in groupby(evidence, key=lambda quote: quote.document):
        quotes = list(run)
        yield f"{named(quotes[0])} (document {quotes[0].document})"
        for quote in quotes:
            room = _ROW_WIDTHS * width if ROW_COLUMNS in quote.context else width
            text, place = clipped(text_of(quote), room, showing), place_of(quote)
            marked = showing.sub(lambda found: mark(found[0]), text) if showing else text
            yield f"  [{quote.id}] {f'{place}: ' if place else ''}{marked}"


def tally_line(found: Matches) -> str:
    if not found.of:
        return "No document is in scope."
    places = sum(document.count for document in found.documents)
    line = f"{found.count:,} of {counted(found.of, 'document')}" + (f", {counted(places, 'place')}." if places else ".")
    if len(dates := [document.date for document in found.documents if document.date]) > 1:
        line += f" First {dates[0]}, last {dates[-1]}."
    if len({spelling.text.casefold() for spelling in found.spellings}) > 1:
        spellings = [f'"{clipped(spelling.text, _HEADING)}" {spelling.count:,}' for spelling in found.spellings]
        line += f" Matched {some(spellings)}."
    return line


def document_lines(documents: Iterable[MatchedDocument]) -> Iterator[str]:
    for document in documents:
        yield f"{document.id} {named(document)}" + (f" ({counted(document.count, 'place')})" * bool(document.count))


def rolled_up(counts: Mapping[str, int], most: int) -> str:
    """By period, or by year or decade where there are more than `most`. A run of zeros is one entry."""
    for name in (
        str,
        lambda period: period.partition("-")[0],
        lambda period: re.sub(r"\d(-.*)?$", "0s", period, count=1),
    ):
        sums = Counter[str]()
        for period, count in counts.items():
            sums[name(period)] += count
        if len(sums) <= most:
            break
    runs = (list(run) for _, run in groupby(sums, key=lambda period: sums[period] and period))
    return ", ".join(f"{run[0]}..{run[-1]}: 0" if run[1:] else f"{run[0]}: {sums[run[0]]:,}" for run in runs)


def some(texts: Sequence[str], most: int = _MOST_NAMED) -> str:
    return ", ".join(texts[:most]) + (f" and {len(texts) - most:,} more" if len(texts) > most else "")


def reading_lines(reading: Reading) -> Iterator[str]:
    """Each table's unit and columns stand above its rows."""
    pages = (
        f"page {reading.page} of {reading.pages}, "
        if reading.page
        else f"{reading.pages} pages, " * bool(reading.pages)
    )
    yield f"{named(reading)} (document {reading.document})"
    yield f"{pages}characters {reading.start:,}-{reading.end:,} of {reading.length:,}".capitalize() + (
        f", under: {clipped(reading.context.partition(ROW_COLUMNS)[0].strip(' |'), 2 * _HEADING)}"
        * bool(reading.context)
    )
    yield ""
    if reading.outline or not reading.text:
        for heading in reading.outline:
            yield f"{'  ' * heading.depth}{clipped(heading.text, _TITLE)}{f' (p.{heading.page})' * bool(heading.page)}"
        yield from () if reading.outline else ["It has no headings."]
        return
    if reading.evidence:
        tables = {table.start: f"[{table.text}]" for table in reading.tables}
        for quote in reading.evidence:
            yield from filter(None, [tables.get(quote.start), f"[{quote.id}] {' '.join(quote.text.split())}"])
        return
    done = 0
    for table in reading.tables:
        yield from filter(str.strip, reading.text[done : table.start - reading.start].splitlines())
        yield f"[{table.text}]"
        done = table.start - reading.start
    yield from filter(str.strip, reading.text[done:].splitlines())


def coverage_lines(coverage: Coverage) -> Iterator[str]:
    if failed := coverage.failed:
        periods = some([failure.period for failure in failed])
        yield f"INCOMPLETE: {periods} could not be asked. {clipped(failed[0].reason, _REASON)}"
    if coverage.undated:
        yield f"Left out for want of a date: {counted(coverage.undated, 'document')}."
    if coverage.not_indexed and not (coverage.searched or failed):
        yield f"Nothing is indexed for {some(coverage.not_indexed)}."
