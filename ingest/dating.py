"""A document's date: the clues in its names and opening lines, and the choice among them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from itertools import pairwise

from eragraph.ingest.dates import DATE_WORDS, DateMatch, find_dates, find_part, find_short_date, proven_order
from eragraph.ingest.subjects import names_a_kind
from eragraph.ingest.text import clean
from eragraph.shared.errors import InputError
from eragraph.shared.periods import NO_DATE, Calendar, DateRange
from eragraph.shared.terms import count_words

_OPENING_CHARACTERS = 3000
_HEADING_LINES = 12
"""A date on a later line counts only after a cue such as "period ended"."""
_HEADING_WORDS = 16
_WRAPPED_CHARACTERS = 60
_CUES, _OTHERS, _OWN, _SERIALS, _FILLERS = (DATE_WORDS[key] for key in ("cues", "other", "own", "serial", "fillers"))
_CUE = re.compile(rf"(?<![a-z])(?:{_CUES})[\s:：*_|]*(?:[a-z]+day,? )?$", re.IGNORECASE)
_OTHER = re.compile(
    rf"(?<![a-z])(?:(?:{_OTHERS})(?:\W?(?:{_FILLERS}))*|{_SERIALS})[\s.:：;|(]*(?:[a-z]+day,? )?$|\w ?[#№] ?$",
    re.IGNORECASE,
)
_LABELLED = re.compile(r"[^\d:：]{2,30}[:：]")
_NAMES_A_DATE = re.compile(r"(?:[:：]|\bdate)$", re.IGNORECASE)
_OWN_LABEL = re.compile(rf"^\W*date\W*$|\b(?:{_OWN})\b|(?:{_CUES})(?<!\bdate)(?: on)?\W*$", re.IGNORECASE)
_DATELINE = re.compile(r"(?!.*\b[a-z]{2,} $|(?:On|In|By) $).{0,60}")
"""What stands before the date is a place or an agency, and not the start of a sentence."""
_AFTER_DATELINE = re.compile(r"\s*(?:[—–]|--?\s|/\w+/|\([A-Z][\w ]+\))")
_REMARK = re.compile(r"(?:(?:\w+ |v)\d[\d.]*,? )?[a-z]+ed (?:on|by|at) ", re.IGNORECASE)
"""What was done to the document itself, with no other subject: "Adopted on …", "Version 2 approved by …"."""
_VERB = re.compile(r"\b(?:was|were|is|are|has|have|had|will|we|I)\b")
_ENDED = re.compile(r"\b(?:year|quarter|period|months|weeks)\W{1,4}ended\s+(?:on\s)?(?=((?s:.){8,30}))", re.IGNORECASE)
_CITES = re.compile(r"\w (?:Form|[Rr]eport|filed)\b[^.\n]{0,40} for [^.\n]{0,20}$")
"""Words before the end of another report's year: "our Form 10-K for the year ended …"."""
_TITLE_CHARACTERS, _COVER_CHARACTERS, _REPORT_OPENING = 300, 1500, 30_000
_SENTENCE_END = re.compile(r"(?<!\bInc)(?<!\bLtd)(?<!\bCorp)(?<!\.[A-Za-z])[.!?。！？][\"”’)]?$")


@dataclass(frozen=True, slots=True)
class Clue:
    origin: str
    written: str
    readings: tuple[DateRange, ...]
    """None if what is written is no date, and two if it is ambiguous."""
    binding: bool = False
    """It was given as the date, so no later clue may contradict it."""


def name_clues(stem: str, folders: Sequence[str], calendar: Calendar, order: str | None) -> Iterator[Clue]:
    """The file's name, then its folders from the nearest. A date may run across them: 2024/03/15, 2024/Q1.pdf."""
    yield from text_clues("file name", stem, calendar, order)
    path = clean("/".join((*folders, stem)))
    for found in reversed(find_dates(path, calendar, order)):
        written = path[found.start : found.end]
        if not found.readings or found.start >= len(path) - len(stem):
            continue
        # 2024/01-intro.md is a chapter, not a month.
        if re.fullmatch(r"\d{4}/\d\d", written) and path[found.end : found.end + 1] not in ("", "/"):
            found = find_dates(written[:4], calendar)[0] if written[:2] in ("19", "20") else found
            written = written[:4]
        if found.year and (part := find_part(path[found.start :], found.year, calendar)):
            yield Clue("folder name", written, (part,))
        yield Clue("folder name", written, found.readings)


def order_of_names(names: Iterable[str], calendar: Calendar) -> str | None:
    return proven_order(found for name in names for found in find_dates(name, calendar))


def heading_clues(title: str, text: str, calendar: Calendar, order: str | None) -> Iterator[Clue]:
    """A label in the title or first line, then the day that the document states, then any date in a heading line."""
    lines = _opening(text)
    heading = _heading_lines(lines)
    labels = [
        clue
        for line in (title, *heading[:1])
        for clue in _line_clues(line, calendar, order)
        # A day after a label, as in "Order date: …", has its turn among the stated ones.
        if not (_LABELLED.match(line) and line != title and clue.readings[0].is_day)
    ]
    # "Invoice 2024-07" may be the year's seventh.
    serials = [clue for clue in labels if re.fullmatch(r"\d{4}[-/._]\d\d", clue.written)]
    stated = [Clue("heading", line[f.start : f.end], f.readings) for line, f in _stated(lines, calendar, order)]
    if stated and any(clue.readings[0].covers(stated[0].readings[0]) for clue in serials):
        serials = []
    yield from (clue for clue in labels if clue not in serials)
    yield from (*stated, *serials)
    yield from (clue for line in heading for clue in _line_clues(line, calendar, order))


def _line_clues(line: str, calendar: Calendar, order: str | None) -> Iterator[Clue]:
    """A year dates "Annual review 2022", but not "The flood of 1953". A date in a sentence is only spoken of."""
    for clue in text_clues("heading", line, calendar, order):
        before = line.partition(clue.written)[0]
        is_label = calendar.fits(clue.readings[0]) or names_a_kind(line) or line == clue.written
        if is_label and not _VERB.search(before):
            yield clue


def report_end(text: str, calendar: Calendar, order: str | None) -> date | None:
    """The last day that a report covers: the one on its cover, or else the latest, as it compares earlier times."""
    days = []
    for ended in _ENDED.finditer(text, 0, _REPORT_OPENING):
        found = next(iter(find_dates(" ".join(ended[1].split()), calendar, order)), None)
        is_cited = ended.start() > _TITLE_CHARACTERS and _CITES.search(text[ended.start() - 80 : ended.start()])
        if found and found.is_day and not found.start and len(found.readings) == 1 and not is_cited:
            days.append(found.readings[0].start)
            if ended.start() < _COVER_CHARACTERS:
                break
    return max(days, default=None)


def is_other_date(before: str) -> bool:
    """Whether the words before a date make it another thing's: a birth, a deadline, a serial number."""
    return bool(_OTHER.search(before[-60:]))


def stated_date(text: str, calendar: Calendar, order: str | None) -> date | None:
    """The day that the opening of a text gives for itself."""
    found = next((found for _, found in _stated(_opening(text), calendar, order)), None)
    return found.readings[0].start if found and len(found.readings) == 1 else None


def text_clues(origin: str, text: str, calendar: Calendar, order: str | None) -> Iterator[Clue]:
    text = text[:_OPENING_CHARACTERS]
    dates = [found for found in find_dates(text, calendar, order) if found.readings]
    # A name was chosen to be the file's own, whatever its words.
    dates = [found for found in dates if origin.endswith("name") or not is_other_date(text[: found.start])]
    if len(dates) == 1 and dates[0].year and (part := find_part(text, dates[0].year, calendar)):
        yield Clue(origin, text, (part,))
    yield from (Clue(origin, text[found.start : found.end], found.readings) for found in dates)


def _opening(text: str) -> list[str]:
    return [line.strip() for line in text[:_OPENING_CHARACTERS].splitlines() if line.strip()]


def _is_short(line: str) -> bool:
    # A table's header names the periods that it compares, not the one that it was written in.
    compares = sum(bool(re.search(r"(?:19|20|FY)\d\d", cell)) for cell in re.split(r"[;|\t]", line)) > 1
    return count_words(line) <= _HEADING_WORDS and not compares


def _heading_lines(lines: Sequence[str]) -> list[str]:
    """The lines before the first sentence. One that the next line goes on from is a wrapped sentence."""
    heading: list[str] = []
    for line, following in pairwise(lines[: _HEADING_LINES + 1]):
        breaks_off = len(line) > _WRAPPED_CHARACTERS and line.split()[-1].islower() and not line.endswith(")")
        wrapped = count_words(line) > 7 and (following[0].islower() or breaks_off)
        if not _is_short(line) or _SENTENCE_END.search(line) or wrapped:
            break
        heading.append(line)
    return heading


def _stated(lines: Sequence[str], calendar: Calendar, order: str | None) -> Iterator[tuple[str, DateMatch]]:
    """In order, except that "Order date" and the like wait for a "Date" that may follow."""
    heading = len(_heading_lines(lines))
    later = []
    for n, whole in enumerate(lines):
        line = whole[:200]
        if not re.search(r"\d\d", line):
            continue
        short = [found for found in find_short_date(line, calendar, order) if _CUE.search(line[: found.start])]
        for found in short or find_dates(line, calendar, order):
            before = line[: found.start]
            if not found.is_day or is_other_date(before):
                continue
            cue = _is_short(whole) and _CUE.search(before)
            # "Effective 1 March 2024." dates a document; "The old rule was issued on 1 March 2019." does not.
            cued = cue and (not _SENTENCE_END.search(whole) or cue.start() == 0 or line.lower().startswith("for "))
            dateline = n <= heading + 1 and _DATELINE.fullmatch(before) and _AFTER_DATELINE.match(line, found.end)
            remark = n == heading > 0 and _is_short(whole) and _REMARK.match(line) and line[found.end :] == "."
            if not ((n < heading and not _VERB.search(before)) or cued or dateline or remark):
                continue
            label = re.split(r"\d|[;|\t]|  ", before.rstrip(" \t;|"))[-1].strip()
            if (remark and not cued) or (_NAMES_A_DATE.search(label) and not _OWN_LABEL.search(label)):
                later.append((line, found))
            else:
                yield line, found
    yield from later


@dataclass(frozen=True, slots=True)
class Dated:
    span: DateRange = NO_DATE
    origin: str = ""
    overruled: bool = False
    """The document gives a date of its own, outside the period that the user named."""
    doubt: str = ""
    """What the user should be told of it."""
    stated: date | None = None


def choose_date(clues: Iterable[Clue], calendar: Calendar, period: DateRange | None) -> Dated:
    """The first clue that fits in one period, or else the first of any length. A period that the user named wins.

    Raises `InputError` if a name or a column could give either of two days.
    """
    own = _own_date(clues, calendar, may_refuse=period is None)
    if period is None or period.covers(own.span):
        return own
    return Dated(period, "--period", not (own.span.is_undated or period.overlaps(own.span)))


def _own_date(clues: Iterable[Clue], calendar: Calendar, may_refuse: bool) -> Dated:
    coarse, bound = Dated(), DateRange()
    for clue in clues:
        if clue.readings and not any(map(bound.covers, clue.readings)):
            continue
        if not clue.readings:
            return Dated(doubt=f'"{clue.written[:60]}" ({clue.origin}) is not a date. Write it as 2024-03-15.')
        if len(clue.readings) > 1:
            days = " or ".join(f"{span.start.day} {span.start:%B}" for span in clue.readings)
            doubt = f'the date "{clue.written}" could be {days}. Pass --date-order day-first or month-first.'
            if may_refuse and (clue.binding or clue.origin != "heading"):
                raise InputError(doubt)
            return replace(coarse, doubt=doubt)
        if calendar.fits(span := clue.readings[0]):
            return Dated(span, clue.origin)
        bound = span if clue.binding else bound
        # "Vision 2050" was not written then.
        if (coarse.span.is_undated or coarse.span.covers(span)) and (clue.binding or span.start <= date.today()):
            coarse = Dated(span, clue.origin)
    return coarse
