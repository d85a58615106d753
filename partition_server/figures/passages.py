"""The figures of a partition's passages, each with what the text around it adds: its time, its part, its owner.

Nothing is stored for them. A passage is read when it is first asked for, and kept while the partition is open.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from weakref import proxy

import numpy as np

from eragraph.partition_server.figures.amounts import WORDS, Figure, tidy, units_in, weigh
from eragraph.partition_server.figures.cells import Row, read_cells, read_row
from eragraph.partition_server.figures.labels import Role, Setting, name_of, read_words
from eragraph.partition_server.figures.reports import OwnTime, own_time
from eragraph.partition_server.figures.sentences import read_sentence
from eragraph.partition_server.figures.times import PART, QUARTER, UNSAID, YEAR, filled_in, heading_time, read_times
from eragraph.partition_server.format.partition import Partition
from eragraph.partition_server.format.vectors import Rows
from eragraph.partition_server.search.kept import kept
from eragraph.partition_server.search.selection import Mask, document_subjects
from eragraph.shared.api.figures import FORECAST, Report, StatedTime
from eragraph.shared.api.partition import Trait
from eragraph.shared.terms import terms

_ROUGH, _UNTIMED, _OTHER_TIME = 0.08, 0.22, 0.33
_LOOKED_BACK, _LONGEST_PART, _LONGEST_TABLE = 4, 30, 200
_MOST_KEPT, _BARE_WORDS = 200_000, 2
# A sentence of at most so many words can be the heading of the next.
_SHORT_LEAD = 14
# One who asks in this share of their sentences is a guest, whose figures are not the subject's own.
_ASKING_SHARE = 0.15
_IN_WORDS = re.compile(r"(?i)\b(?:two|three|four|five|six|seven|eight|nine|ten)\b|[二两三四五六七八九十]")
_IS_ROUGH = re.compile("over|more|less|near|almost|超|逾|近")
_NAMES_A_LENGTH = re.compile(r"year|quarter|half|month|annual|[年季]|\d{4}|[qhy]\d")
_HAPPENED = re.compile(r"\b(?:was|were|grew|rose|fell|(?<!expect)\w{3,}ed (?:to|at|by)|maintain|keep)\b")
_MILESTONE = re.compile(r"\b(?:surpass|exceed|top|cross|pass)p?(?:ed|ing)$")
_TRANSITION = re.compile(
    rf"(?:^|\. )(?:[a-z'’]++,? ){{0,3}}(?:{WORDS['transition']})\b|^(?:[^\s\d]++ ){{1,8}}(?:segment|division)\b", re.I
)
_OF_THE_WHOLE = re.compile(r"(?:\w++ ){0,3}(?:company|consolidated)\b", re.I)
_PROPER_NAME = re.compile(
    r"(?<=[\w,] )[A-Z][a-z]\w*+(?:(?: and| &)? [A-Z]\w++)*+(?! \d\d?\b)|^(?:[A-Z]\w+ )+(?=segment)"
)


@dataclass(frozen=True, slots=True)
class Dated:
    figure: Figure
    time: StatedTime
    is_own_time: bool


@dataclass(frozen=True, slots=True)
class Passage:
    figures: list[Dated]
    setting: Setting
    page: int


class DocumentFigures:
    """Its passages are counted from its own first one."""

    def __init__(self, partition: Partition, position: int, subject_id: str) -> None:
        table = partition.passages
        self.first, self.end = partition.document_bounds[position : position + 2].tolist()
        self._position, self._subject_id = position, subject_id
        self._info, self._calendar = partition.document_infos[position], partition.manifest.settings.calendar
        self._subject = frozenset(terms(self._info.subject))
        self._texts: list[str] = table.cells("text", self.first, self.end)
        self._contexts: list[str] = table.cells("context", self.first, self.end)
        self._pages: list[int | None] = table.cells("page", self.first, self.end)
        self._traits: list[int] = table.numbers("traits")[self.first : self.end].tolist()
        self._table_contexts = Counter(c for c, t in zip(self._contexts, self._traits, strict=True) if t & Trait.ROW)
        self._passages: dict[int, Passage | None] = {}
        self._rows: dict[int, Row] = {}

    def passage(self, n: int, lead: int) -> Passage | None:
        """None if it has no figure. `lead` is the passage that may serve as its heading, or else itself."""
        if n not in self._passages:
            figures = self._cells(n) if self._traits[n] & Trait.ROW else self._in_prose(n)
            placed = ((f, self._own.place(f.time, f.basis == FORECAST)) for f in figures if f.time)
            dated = [Dated(figure, *time) for figure, time in placed if time]
            self._passages[n] = Passage(dated, self._setting(n, lead), self._pages[n] or 0) if dated else None
        return self._passages[n]

    @cached_property
    def report(self) -> Report:
        years = self._own.fiscal_years if self._own.shows_fiscal_years else None
        return Report(self._position, self._subject_id, self._own.date, self._own.time, years)

    @cached_property
    def parts(self) -> dict[int, tuple[int, str]]:
        """For each passage about a part of the subject, the one that turned to that part, and the part's name."""
        parts: dict[int, tuple[int, str]] = {}
        for n, text in enumerate(self._texts):
            if not self._traits[n] & (Trait.ROW | Trait.HEADING) and (
                turn := _TRANSITION.search(text) if ". " in text else _TRANSITION.match(text)
            ):
                self._mark_part(n, text[turn.end() :], parts)
        return parts

    def _mark_part(self, turn: int, topic: str, parts: dict[int, tuple[int, str]]) -> None:
        """ "Next, the Cloud segment" holds until the speaker turns again, or speaks of the whole."""
        said = read_words(tidy("to " + re.split(r"\. |, | was | \$", topic)[0]), True)
        is_segment = bool(re.search("segment|division", self._texts[turn].lower()))
        is_part = (is_segment or any(w.is_name for w in said)) and not any(w.role is Role.WHOLE for w in said)
        opener, name = turn, self._part_name(turn) if is_part else ""
        holds = is_part and bool(name or is_segment)
        for n in range(turn, min(len(self._texts), turn + _LONGEST_PART)):
            if self._contexts[n] != self._contexts[turn]:
                break
            holds = holds and not _OF_THE_WHOLE.match(self._texts[n])
            if holds and not name:
                opener, name = n, self._part_name(n)
            if holds:
                parts[n] = opener, name
            else:
                parts.pop(n, None)

    def _part_name(self, n: int) -> str:
        """The first proper name in a sentence, other than the subject's."""
        names = _PROPER_NAME.findall(read_times(tidy(self._texts[n]))[0])
        return next((name.strip() for name in names if not self._subject.issuperset(terms(name))), "")

    def _setting(self, n: int, lead: int) -> Setting:
        if self._traits[n] & Trait.ROW:
            section, *rest = self._row(n).about or ("",)
            captions = [part for part in rest if not part.startswith("(")]
            headings = (self._row(n).corner, *captions, *reversed(section.split(" > ")))
        else:
            headings = tuple(reversed(tidy(self._contexts[n]).split(" > ")))
        previous = tidy(self._texts[lead]) if lead != n else ""
        return Setting(tuple(filter(None, headings)), self._info.title, previous, self._subject)

    @cached_property
    def _own(self) -> OwnTime:
        return own_time(self._info, self._calendar, self._texts, self._contexts if self._table_contexts else ())

    @cached_property
    def _sections(self) -> list[str]:
        """The last heading before each passage."""
        sections = [""]
        for text, traits in zip(self._texts, self._traits, strict=True):
            sections.append(tidy(text)[:100] if traits & Trait.HEADING else sections[-1])
        return sections[1:]

    def _row(self, n: int) -> Row:
        if n not in self._rows:
            self._rows[n] = read_row(self._texts[n], self._contexts[n], self._sections[n])
        return self._rows[n]

    def _cells(self, n: int) -> Iterator[Figure]:
        row, first, last = self._row(n), n, n

        def is_beside(other: int) -> bool:
            is_near = 0 <= other < len(self._texts) and abs(other - n) < _LONGEST_TABLE
            return bool(is_near and self._traits[other] & Trait.ROW) and self._row(other).about == row.about

        while is_beside(first - 1):
            first -= 1
        while is_beside(last + 1):
            last += 1
        for figure in read_cells([self._rows[other] for other in range(first, last + 1)], n - first, self._usual_scale):
            yield figure._replace(doubt=figure.doubt + _OTHER_TIME) if self._lacks_a_time(figure.time) else figure
        if not any(map(str.isdigit, row.label)) and any(len(cell) > 40 for cell in row.cells):
            yield from self._in_prose(n)

    def _lacks_a_time(self, time: StatedTime | None) -> bool:
        """A report that dates its columns speaks of many times, so what it leaves undated may be of any."""
        return bool(time and not (time.year or time.month) and self._own.time.month)

    @cached_property
    def _usual_scale(self) -> float:
        scales = Counter[float]()
        for context, count in self._table_contexts.items():
            for note in re.findall(r"\| (\([^|]*\))", context):
                scales[units_in(note.partition("except")[0])[0]] += count
        scale, count = max(scales.items(), key=lambda entry: entry[1], default=(1.0, 0))
        return scale if count >= max(20, 0.7 * scales.total()) else 1.0

    def _in_prose(self, n: int) -> Iterator[Figure]:
        text, context = self._texts[n], self._contexts[n]
        if context in self._guests or not (self._traits[n] & (Trait.FIGURE | Trait.ROW) or _IN_WORDS.search(text)):
            return
        heading, above = heading_time(tidy(context).rpartition(" > ")[2])
        part = self.parts[n][1] if n in self.parts else ""
        # The rest of a sentence that was cut at an abbreviation lacks the start, which may say whose figure it is.
        is_cut = n and re.match(r"[a-z]+ ", text) and self._texts[n - 1].endswith(".")
        for figure in (own for own in read_sentence(text) if not is_cut or re.search(r"\d", own.lead)):
            time, written, label = figure.time, figure.written, figure.label
            if time and not time.year and above and above.year and self._own.time.month:
                time = filled_in(time, above)
            if _MILESTONE.search(label) and not _IS_ROUGH.match(written):
                written = f"over {written}"
            figure = figure._replace(time=time, part=part, written=written)
            if len(text.replace(written, "").split()) <= _BARE_WORDS and not name_of(figure)[1]:
                # A value that stands alone is of what its heading names.
                label = heading
            yield figure._replace(label=label, doubt=figure.doubt + self._doubt_in_prose(figure, n))

    def _doubt_in_prose(self, figure: Figure, n: int) -> float:
        is_a_fragment = figure.basis != FORECAST and not _HAPPENED.search(figure.label)
        return weigh(
            (_ROUGH, _IS_ROUGH.match(figure.written)),
            (_ROUGH, figure.low != figure.high),
            # A late clause of a report's sentence is mostly of what the sentence began with.
            (_UNTIMED, self._own.time.month and re.search(r"\d", figure.lead)),
            (_UNTIMED, self._lacks_a_time(figure.time)),
            (_OTHER_TIME, figure.time == UNSAID and self._is_after_a_year(n)),
            # In an outlook, "And free cash flow of $800 million" goes on with what is expected.
            (_OTHER_TIME, is_a_fragment and n > 1 and self._traits[n - 1] & self._traits[n - 2] & Trait.FORECAST),
        )

    @cached_property
    def _guests(self) -> set[str]:
        asked = Counter(c for c, traits in zip(self._contexts, self._traits, strict=True) if traits & Trait.QUESTION)
        said = Counter(self._contexts if len(asked) > 2 and not self._table_contexts else ())
        return {who for who in said if who and " > " not in who and asked[who] >= _ASKING_SHARE * said[who]}

    def _is_after_a_year(self, n: int) -> bool:
        """In a quarter's report, "For the full year, sales rose. Margin was 40%" gives the year's margin."""
        if self._own.time.months == 12:
            return False
        for earlier in reversed(range(max(0, n - _LOOKED_BACK), n)):
            if not self._traits[earlier] & Trait.FORECAST and (length := _length_set_by(self._texts[earlier])):
                return length != QUARTER
        return False


@lru_cache(maxsize=1 << 13)
def _length_set_by(sentence: str) -> str:
    """A year that is named late in a sentence is an aside, and sets no scene for the next."""
    times = read_times(tidy(sentence))[1] if _NAMES_A_LENGTH.search(sentence.lower()) else []
    spans = [time for time in times if time.kind in (QUARTER, PART, YEAR)]
    if any(time.kind == QUARTER for time in spans):
        return QUARTER
    return spans[0].kind if spans and spans[0].start < 40 else ""


class PartitionFigures:
    """Reads only the documents that a question reaches."""

    def __init__(self, partition: Partition) -> None:
        self._partition: Partition = proxy(partition)
        self.owners, traits = partition.passages.numbers("document"), partition.passages.numbers("traits")
        self._subjects = document_subjects(partition)
        self._documents: dict[int, DocumentFigures] = {}
        self._unmarked: Mask = np.ones(len(traits), np.bool_)
        self.may_have_figures: Mask = traits & (Trait.QUESTION | Trait.HEADING | Trait.FILLER) == 0
        """Passages drop out as they are found to have none."""
        is_lead = (partition.passages.numbers("words") <= _SHORT_LEAD) & (traits & (Trait.FIGURE | Trait.ROW) == 0)
        self.leads, self.openers = np.arange(len(traits)), np.arange(len(traits))
        """For each passage, the short sentence before it, and the one that turned to its part; or else itself."""
        self.leads[1:] -= is_lead[:-1] & (self.owners[1:] == self.owners[:-1])
        self._kept = 0

    def mark_openers(self, rows: Rows) -> None:
        """Those of the documents that have these passages."""
        for position in set(self.owners[rows[self._unmarked[rows]]].tolist()):
            document = self.document(position)
            for n, (opener, _) in document.parts.items():
                self.openers[document.first + n] = document.first + opener
            self._unmarked[document.first : document.end] = False

    def document(self, position: int) -> DocumentFigures:
        if (found := self._documents.get(position)) is None:
            if self._kept > _MOST_KEPT:
                self._documents, self._kept = {}, 0
            found = self._documents[position] = DocumentFigures(self._partition, position, self._subjects[position])
            self._kept += found.end - found.first
        return found

    def passage(self, row: int) -> Passage | None:
        document = self.document(self.owners.item(row))
        found = document.passage(row - document.first, self.leads.item(row) - document.first)
        if not found:
            self.may_have_figures[row] = False
        return found


@kept
def figures_of(partition: Partition) -> PartitionFigures:
    return PartitionFigures(partition)
