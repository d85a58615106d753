"""Drafts to documents: each gets its date, subject, id and series."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date

from eragraph.ingest.content import Body, outside
from eragraph.ingest.dates import DATE_WORDS, read_cell
from eragraph.ingest.dating import (
    Clue,
    Dated,
    choose_date,
    heading_clues,
    name_clues,
    report_end,
    stated_date,
    text_clues,
)
from eragraph.ingest.drafts import Draft
from eragraph.ingest.options import ReadOptions
from eragraph.ingest.parts import split_parts
from eragraph.ingest.sources import Omission, Source
from eragraph.ingest.subjects import infer_subject
from eragraph.shared.documents import REPORT_NAME, Document, short_hash
from eragraph.shared.errors import InputError
from eragraph.shared.names import normal_form
from eragraph.shared.periods import DAY, Calendar, DateRange
from eragraph.shared.spool import Spool
from eragraph.shared.versions import VERSION_WORDS, version_in

NO_DATE_FOUND, NOT_SHOWN = "No date was found", "more warnings about single files are not shown."
_PROBLEMS_SHOWN = 10
_QUARTER = 92 * DAY
# Base64 or hexadecimal, in one line or many, quoted or not.
_DATA = re.compile(
    r"(?<![A-Za-z\d+/=_-])(?:[A-Za-z\d+/=_-]{24,}+[\s>]{0,10}+)++(?:(?=[A-Za-z]*[\d+/=])[A-Za-z\d+/=]{8,}+)?"
)
_LEAST_DATA = 500
_BLANK = re.compile(DATE_WORDS["blanks"], re.IGNORECASE)
_VERSION_LINE = re.compile(rf"^\W*(?:{VERSION_WORDS['labels']})\W{{1,3}}v?\d.{{0,60}}$", re.IGNORECASE | re.MULTILINE)
_COVER_CHARACTERS = 600


@dataclass(frozen=True, slots=True)
class File:
    source: Source
    stem: str
    modified: date | None
    sent: str = ""
    """The date of the message that it was attached to."""


class Documenter:
    """Gathers the documents of one reading, and what is to be said about them."""

    def __init__(self, calendar: Calendar, options: ReadOptions, amend: Callable[[Document], Document]) -> None:
        self._calendar, self._options, self._amend = calendar, options, amend
        self._period = calendar.parse(options.period).span if options.period else None
        self._ids: Counter[str] = Counter()
        self._undated: list[str] = []
        self._overruled: Counter[str] = Counter()
        self._repeated: list[str] = []
        self._notes: list[str] = []
        self.documents = Spool[Document]()
        self.skipped: list[Omission] = []

    def add(self, file: File, drafts: Sequence[Draft]) -> None:
        if not drafts:
            self.skipped.append(Omission(file.source.name, "empty"))
        named = tuple(name_clues(file.stem, file.source.folders, self._calendar, self._options.date_order))
        if _BLANK.search(file.stem):
            named = tuple(clue for clue in named if self._calendar.fits(clue.readings[0]))
        parts = [part for whole in drafts for part in self._parts(file, _without_data(whole), named)]
        # All are dated first, so that a file with a date in doubt gives nothing.
        for draft, dated in [(part, self._date(file, part, named)) for part in parts]:
            where = f"{file.source.name}, {draft.place}" if draft.place else file.source.name
            self._notes += [f"{where}: {warning}" for warning in draft.body.warnings]
            if not draft.body.text.strip():
                self.skipped.append(Omission(where, draft.omitted or "empty"))
            elif dated.span.is_undated and self._options.skip_undated:
                self.skipped.append(Omission(where, dated.doubt or "no date was found"))
            else:
                self._add(file, draft, dated, where)

    def note(self, where: str, warning: str) -> None:
        self._notes.append(f"{where}: {warning}")

    def warnings(self) -> Iterator[str]:
        yield from self._notes[:_PROBLEMS_SHOWN]
        if len(self._notes) > _PROBLEMS_SHOWN:
            yield f"{len(self._notes) - _PROBLEMS_SHOWN:,} {NOT_SHOWN}"
        if self._undated:
            yield (
                f"{NO_DATE_FOUND} for {len(self._undated):,} of the documents, first {self._undated[0]}. They are "
                'kept in the period "undated". To date a file, put a date in its name, or pass --period.'
            )
        if self._overruled:
            yield (
                f"--period {self._options.period} overruled the date of {self._overruled.total():,} of the documents, "
                f"first in {next(iter(self._overruled))}."
            )
        if self._repeated:
            yield f'Some rows share an id and a date, first "{self._repeated[0]}". All of them were kept.'

    def _parts(self, file: File, draft: Draft, named: tuple[Clue, ...]) -> Iterator[Draft]:
        """The dated parts of a file, unless its name or a flag puts all of it in one period; or else the draft."""
        body, calendar = draft.body, self._calendar
        spans = [*(clue.readings[0] for clue in named), *filter(None, [self._period])]
        parts: list[Draft] = []
        is_one = self._options.no_split or draft.place or draft.given_id or body.is_message
        if not (is_one or any(map(calendar.fits, spans))):
            year = spans[0].start.year if spans else None
            parts = split_parts(body, calendar, self._options.date_order, draft.clues, year)
        if not parts:
            yield draft
            return
        self._notes += [f"{file.source.name}: {warning}" for warning in body.warnings]
        name = body.title or body.label
        name = file.stem if not name or any(part.part in name for part in parts) else name
        # Only the name and title, since a subject that changed with each new entry would rebuild every period.
        subject = draft.subject or infer_subject(name, name, (file.stem,))
        for part in parts:
            titled, place = replace(part.body, label=f"{name}: {part.part}"), f'"{part.part[:60]}"'
            yield replace(part, body=titled, place=place, subject=subject, metadata=draft.metadata)

    def _add(self, file: File, draft: Draft, dated: Dated, where: str) -> None:
        body, source, version = draft.body, file.source, _version(file, draft)
        if dated.doubt:
            self.note(where, dated.doubt)
        if dated.overruled:
            self._overruled[source.name] += 1
        names = () if draft.place or version else (file.stem, *source.folders[-1:])
        subject = draft.subject or ("" if draft.part else infer_subject(body.title or body.label, body.text, names))
        identity = identity_of(source.location, draft.given_id)
        is_whole = bool(draft.given_id) or not draft.place
        marks = [] if is_whole else [subject, draft.part or body.title]
        if is_whole and version and dated.span.is_undated:
            marks.append(version)
        # An id does not depend on the text, so that a corrected document keeps its own.
        key = short_hash(identity, dated.span.start, dated.span.end, *marks)
        repeats = self._ids[key]
        self._ids[key] += 1
        if repeats and draft.given_id:
            self._repeated.append(draft.given_id)
        title = (
            body.title
            or body.label
            or (f"{subject} {self._calendar.label(dated.span)}" if draft.place and subject else file.stem)
        )
        document = self._amend(
            Document(
                short_hash(key, repeats) if repeats else key,
                identity,
                source.name,
                title,
                body.text,
                dated.span,
                dated.origin,
                dated.stated,
                subject,
                series_of(identity, is_whole, body.title, subject),
                draft.metadata,
                body.blocks,
                source.location,
                version,
                body.links,
            )
        )
        self.documents.append(document)
        if document.date.is_undated and not document.version:
            self._undated.append(where)

    def _date(self, file: File, draft: Draft, named: tuple[Clue, ...]) -> Dated:
        body, calendar, order = draft.body, self._calendar, self._options.date_order
        # A day in its column or front matter is what it states for itself; a day in its text is then another's.
        has_day = any(span.is_day for clue in draft.clues for span in clue.readings)
        asked = not draft.part and (self._options.stated_dates or not has_day)
        is_report = asked and REPORT_NAME.search(f"{file.stem} {body.title or body.label}")
        ended = report_end(body.text, calendar, order) if is_report else None
        stated = ended or (stated_date(body.text, calendar, order) if asked else None)
        try:
            dated = choose_date(self._clues(file, draft, named, stated, ended), calendar, self._period)
        except InputError as error:
            raise InputError(f"{draft.place}: {error}".removeprefix(": ")) from error
        if dated.span.is_undated and file.modified and self._options.file_time:
            dated = Dated(calendar.day(file.modified).span, "file time")
        elif stated and not is_report and dated.origin == "file name" and _disagree(dated.span, stated):
            both = f"its name dates it {calendar.label(dated.span)}, and its text {stated}"
            dated = replace(dated, doubt=f"{both}. The name was used; rename it, or pass --stated-dates.")
        return replace(dated, stated=stated)

    def _clues(
        self, file: File, draft: Draft, named: tuple[Clue, ...], stated: date | None, ended: date | None
    ) -> Iterator[Clue]:
        calendar, order = self._calendar, self._options.date_order
        if stated and self._options.stated_dates:
            yield Clue("stated date", str(stated), (calendar.day(stated).span,))
        yield from draft.clues
        if draft.clues or not draft.needs_own_date:
            end = [Clue("heading", str(ended), (calendar.day(ended).span,))] if ended else []
            yield from text_clues("sheet name", draft.sheet, calendar, order)
            for clue in named:
                # "Annual report 2022" belongs to that year though it came out, or its year ended, early in the next.
                holds = clue.origin == "file name" and not (ended and ended < clue.readings[0].start)
                yield replace(clue, binding=holds and bool(REPORT_NAME.search(file.stem)))
            yield from end if named else ()
            yield from text_clues("heading", draft.caption, calendar, order)
            stating = heading_clues(draft.body.title or draft.body.label, draft.body.text, calendar, order)
            yield from (clue for clue in stating if calendar.fits(clue.readings[0]) or not _BLANK.search(file.stem))
            yield from end
            margins = text_clues("page header", draft.body.margins, calendar, order)
            yield from (clue for clue in margins if calendar.fits(clue.readings[0]))
        if file.sent and (sent := read_cell(file.sent, calendar, order)):
            yield Clue("message header", file.sent, sent.readings)


def _version(file: File, draft: Draft) -> str:
    """From its front matter, its name, its title, a folder such as `v2.1`, or a line such as "Version 2.1"."""
    given = [f"v{value.lstrip('vV')}" for key, value in draft.metadata.items() if key.lower() == "version"]
    if draft.place or draft.body.is_message:
        return draft.version or next(map(version_in, given), "")
    lines = _VERSION_LINE.findall(draft.body.text[:_COVER_CHARACTERS])
    names = (*given, file.stem, draft.body.title or draft.body.label, *reversed(file.source.folders), *lines)
    found = [version for version in map(version_in, names) if version]
    # The folder may say 2, and the text 2.1.3.
    return max((version for version in found if f"{version}.".startswith(f"{found[0]}.")), key=len, default="")


def _without_data(draft: Draft) -> Draft:
    """Encoded data is not searched: its thousands of would-be names would swamp the graph."""
    body = draft.body
    runs = (run for run in _DATA.finditer(body.text) if len(run[0]) >= _LEAST_DATA)
    spans = [run.span() for run in runs if _is_encoded(run[0][:_LEAST_DATA])]
    if not spans:
        return draft
    blocks = tuple(own for block in body.blocks for own in outside(body.text, block, spans))
    if not blocks:
        return replace(draft, body=Body(""), omitted="it holds only encoded data")
    warning = f"{sum(end - start for start, end in spans):,} characters of encoded data are not searched."
    return replace(draft, body=replace(body, blocks=blocks, warnings=(*body.warnings, warning)))


def _is_encoded(run: str) -> bool:
    """Rules drawn in text have few letters, and lists of long names few digits."""
    return 2 * sum(map(str.isalnum, run)) > len(run) and 50 * sum(map(str.isdigit, run)) > len(run)


def _disagree(named: DateRange, stated: date) -> bool:
    """A report on a quarter is written in the next, and a fiscal quarter may end in the one before."""
    slack = _QUARTER if named.end - named.start > 31 * DAY else 0 * DAY
    return not -slack <= stated - named.start < named.end - named.start + slack


def identity_of(location: str, given_id: str) -> str:
    return f"id:{given_id}" if given_id else location


def series_of(identity: str, is_whole: bool, given_title: str, subject: str) -> tuple[str, ...]:
    """`is_whole` says that the identity belongs to this document alone: it is a whole file, or has a given id."""
    keys = [short_hash("source", identity)] if is_whole else []
    if given_title:
        keys.append(short_hash("title", given_title.casefold(), normal_form(subject)))
    return tuple(keys)
