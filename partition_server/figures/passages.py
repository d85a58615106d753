"""The figures of a partition's passages, each with what the text around it adds: its time, its part, its owner.

Nothing is stored for them. They are read when first asked for, and kept while the partition is open.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from weakref import WeakKeyDictionary, proxy

import numpy as np

from eragraph.partition_server.figures.amounts import WORDS, Figure, tidy, units_in
from eragraph.partition_server.figures.cells import Row, read_cells, read_row
from eragraph.partition_server.figures.labels import Role, Setting, name_of, read_words
from eragraph.partition_server.figures.reports import OwnTime, own_time
from eragraph.partition_server.figures.sentences import read_sentence
from eragraph.partition_server.figures.times import PART, QUARTER, UNSAID, YEAR, filled_in, heading_time, read_times
from eragraph.partition_server.format.partition import Partition
from eragraph.partition_server.format.vectors import Rows
from eragraph.partition_server.search.selection import Mask
from eragraph.shared.api.figures import FORECAST, StatedTime
from eragraph.shared.api.partition import Trait
from eragraph.shared.terms import terms

_ROUGH, _UNTIMED, _OTHER_TIME = 0.08, 0.22, 0.33
_OPENING_PASSAGES, _LOOKED_BACK, _LONGEST_PART, _LONGEST_TABLE = 40, 4, 30, 200
_MOST_KEPT, _BARE_WORDS = 50_000, 2
# A sentence of at most so many words can be the heading of the next.
_SHORT_LEAD = 14
# One who asks in this share of their sentences is a guest, whose figures are not the subject's own.
_ASKING_SHARE = 0.15
_IS_ROUGH = re.compile("over|more|less|near|almost|超|逾|近")
_NAMES_A_LENGTH = re.compile(r"year|quarter|half|month|annual|\b(?:q|h|fy)\d|\d{4}|[年季]", re.IGNORECASE)
_HAPPENED = re.compile(r"\b(?:was|were|grew|rose|fell|(?<!expect)\w{3,}ed (?:to|at|by)|maintain|keep)\b")
_MILESTONE = re.compile(r"\b(?:surpass|exceed|top|cross|pass)p?(?:ed|ing)$")
_TRANSITION = rf"(?:^|\. )(?:[a-z'’]+,? ){{0,3}}(?:{WORDS['transition']})\b|^(?:[^\s\d]+ ){{1,8}}(?:segment|division)\b"


@dataclass(frozen=True, slots=True)
class Dated:
    figure: Figure
    time: StatedTime
    is_own_time: bool


class PassageFigures:
    def __init__(self, partition: Partition) -> None:
        self._partition: Partition = proxy(partition)
        self._table = partition.passages
        self._owners, self._traits = self._table.numbers("document"), self._table.numbers("traits")
        self._figures: dict[int, list[Dated]] = {}
        self._rows: dict[int, Row] = {}
        self._own_times: dict[int, OwnTime] = {}
        self._scales: dict[int, float] = {}
        self._openers: set[int] = set()
        self._guests: dict[int, set[str]] = {}

    @cached_property
    def may_have_figures(self) -> Mask:
        is_statement = self._traits & (Trait.QUESTION | Trait.HEADING | Trait.FILLER) == 0
        in_words = self._table.holding(
            "text", r"\b(?:two|three|four|five|six|seven|eight|nine|ten)\b|[二两三四五六七八九十]"
        )
        found: Mask = is_statement & ((self._traits & (Trait.FIGURE | Trait.ROW) != 0) | in_words)
        return found

    @cached_property
    def leads(self) -> tuple[Rows, Rows]:
        """For each passage, the short sentence before it, and the one that turned to its part of the subject.

        Its own row stands where it has none.
        """
        rows = np.arange(self._table.size)
        is_lead = (self._table.numbers("words") <= _SHORT_LEAD) & (self._traits & (Trait.FIGURE | Trait.ROW) == 0)
        follows = np.append(False, is_lead[:-1] & (self._owners[1:] == self._owners[:-1]))[: len(rows)]
        parts = rows.copy()
        turns = self._table.holding("text", _TRANSITION) & (self._traits & (Trait.ROW | Trait.HEADING) == 0)
        for turn in np.flatnonzero(turns).tolist():
            self._mark_part(turn, parts)
        return rows - follows, parts

    def _mark_part(self, turn: int, parts: Rows) -> None:
        """ "Next, the Cloud segment" holds until the speaker turns again, or speaks of the whole."""
        text, context = self._text(turn), self._table.cell("context", turn)
        found = re.search(_TRANSITION, text, re.IGNORECASE)
        topic = re.split(r"\. |, | was | \$", text[found.end() :] if found else "")[0]
        said = read_words(tidy(f"to {topic}"), True)
        is_segment = "segment" in text.lower() or "division" in text.lower()
        is_part = (is_segment or any(w.is_name for w in said)) and not any(w.role is Role.WHOLE for w in said)
        opener = turn if is_part and (self._part_name(turn) or is_segment) else None
        for row in range(turn, min(self._table.size, turn + _LONGEST_PART)):
            if self._owners[row] != self._owners[turn] or self._table.cell("context", row) != context:
                break
            if opener is not None and re.match(r"(?:\w+ ){0,3}(?:company|consolidated)\b", self._text(row).lower()):
                opener = None
            if opener is not None and not self._part_name(opener):
                opener = row
            parts[row] = row if opener is None else opener
            self._openers.update(() if opener is None else [opener])

    def _part_name(self, row: int) -> str:
        """The first proper name in a sentence, other than the subject's."""
        subject = self._subject(int(self._owners[row]))
        hidden, _ = read_times(tidy(self._text(row)))
        names = re.findall(
            r"(?<=[\w,] )[A-Z][a-z]\w*+(?:(?: and| &)? [A-Z]\w++)*+(?! \d\d?\b)|(?<=^)(?:[A-Z]\w+ )+(?=segment)", hidden
        )
        return next((name.strip() for name in names if not subject.issuperset(terms(name))), "")

    def of(self, row: int) -> list[Dated]:
        if row not in self._figures:
            if len(self._figures) > _MOST_KEPT:
                self._figures, self._rows = {}, {}
            figures = self._cells(row) if self._traits[row] & Trait.ROW else self._in_prose(row)
            own = self.own_time(int(self._owners[row]))
            placed = ((f, own.place(f.time, f.basis == FORECAST)) for f in figures if f.time)
            self._figures[row] = [Dated(figure, *time) for figure, time in placed if time]
        return self._figures.get(row, [])

    def setting(self, row: int) -> Setting:
        document = int(self._owners[row])
        if self._traits[row] & Trait.ROW:
            section, *rest = self._row(row).about or ("",)
            captions = [part for part in rest if not part.startswith("(")]
            headings = (self._row(row).corner, *captions, *reversed(section.split(" > ")))
        else:
            headings = tuple(reversed(tidy(self._table.cell("context", row)).split(" > ")))
        before = int(self.leads[0][row])
        previous = tidy(self._text(before)) if before != row else ""
        title = self._partition.document_infos[document].title
        return Setting(tuple(filter(None, headings)), title, previous, self._subject(document))

    def own_time(self, document: int) -> OwnTime:
        if document not in self._own_times:
            rows = self._rows_of(document)
            has_tables = bool((self._traits[rows] & Trait.ROW).any())
            ended = (
                self._table.cell(column, row)
                for column, held in self._ended.items()
                for row in (rows[held[rows]].tolist() if has_tables else ())
            )
            self._own_times[document] = own_time(
                self._partition.document_infos[document],
                self._partition.manifest.settings.calendar,
                [self._text(row) for row in rows[:_OPENING_PASSAGES].tolist()],
                ended,
                map(self._text, rows.tolist()),
            )
        return self._own_times[document]

    @cached_property
    def _ended(self) -> dict[str, Mask]:
        return {column: self._table.holding(column, r"\bended\b") for column in ("text", "context")}

    def _text(self, row: int) -> str:
        return str(self._table.cell("text", row))

    def _rows_of(self, document: int) -> Rows:
        return np.arange(*self._owners.searchsorted([document, document + 1]))

    def _subject(self, document: int) -> frozenset[str]:
        return frozenset(terms(self._partition.document_infos[document].subject))

    @cached_property
    def _last_headings(self) -> Rows:
        rows = np.arange(self._table.size)
        return np.maximum.accumulate(np.where(self._traits & Trait.HEADING != 0, rows, -1))

    def _row(self, row: int) -> Row:
        if row not in self._rows:
            above = int(self._last_headings[row])
            section = tidy(self._text(above))[:100] if above >= 0 and self._owners[above] == self._owners[row] else ""
            self._rows[row] = read_row(self._text(row), self._table.cell("context", row), section)
        return self._rows[row]

    def _cells(self, row: int) -> Iterator[Figure]:
        def is_beside(other: int) -> bool:
            is_row = 0 <= other < self._table.size and self._traits[other] & Trait.ROW
            is_near = is_row and abs(other - row) < _LONGEST_TABLE and self._owners[other] == self._owners[row]
            return bool(is_near) and self._row(other).about == self._row(row).about

        first = last = row
        while is_beside(first - 1):
            first -= 1
        while is_beside(last + 1):
            last += 1
        document = int(self._owners[row])
        table = [self._row(other) for other in range(first, last + 1)]
        for figure in read_cells(table, row - first, self._usual_scale(document)):
            yield replace(figure, doubt=figure.doubt + _OTHER_TIME * self._lacks_a_time(figure, document))
        if not any(map(str.isdigit, self._row(row).label)) and any(len(cell) > 40 for cell in self._row(row).cells):
            yield from self._in_prose(row)

    def _lacks_a_time(self, figure: Figure, document: int) -> bool:
        """A report that dates its columns speaks of many times, so what it leaves undated may be of any."""
        return bool(figure.time and not (figure.time.year or figure.time.month) and self.own_time(document).time.month)

    def _usual_scale(self, document: int) -> float:
        if document not in self._scales:
            rows = self._rows_of(document)
            contexts = (self._table.cell("context", row) for row in rows[self._traits[rows] & Trait.ROW != 0].tolist())
            notes = Counter(note for context in contexts for note in re.findall(r"\| (\([^|]*\))", context))
            scales = Counter[float]()
            for note, count in notes.items():
                scales[units_in(note.partition("except")[0])[0]] += count
            scale, count = max(scales.items(), key=lambda entry: entry[1], default=(1.0, 0))
            self._scales[document] = scale if count >= max(20, 0.7 * scales.total()) else 1.0
        return self._scales[document]

    def _in_prose(self, row: int) -> Iterator[Figure]:
        text, context, document = self._text(row), self._table.cell("context", row), int(self._owners[row])
        figures = read_sentence(text)
        if not figures or context in self._guests_of(document):
            return
        if row and re.match(r"[a-z]+ ", text) and self._text(row - 1).endswith("."):
            # It is the rest of a sentence that was cut at an abbreviation, and the start may say whose figure it is.
            figures = tuple(figure for figure in figures if re.search(r"\d", figure.lead))
        heading, above = heading_time(tidy(context).rpartition(" > ")[2])
        opener = int(self.leads[1][row])
        part = self._part_name(opener) if opener in self._openers else ""
        for figure in figures:
            doubt = figure.doubt + _ROUGH * bool(_IS_ROUGH.match(figure.written) or _MILESTONE.search(figure.label))
            doubt += _ROUGH * (figure.low != figure.high)
            time = figure.time
            if time and not time.year and above and above.year and self.own_time(document).time.month:
                time = filled_in(time, above)
            is_passed = _MILESTONE.search(figure.label) and not _IS_ROUGH.match(figure.written)
            figure = replace(figure, time=time, part=part, written="over " * bool(is_passed) + figure.written)
            is_a_fragment = figure.basis != FORECAST and not _HAPPENED.search(figure.label)
            # A late clause of a report's sentence is mostly of what the sentence began with.
            doubt += _UNTIMED * bool(self.own_time(document).time.month and re.search(r"\d", figure.lead))
            doubt += _UNTIMED * self._lacks_a_time(figure, document)
            doubt += _OTHER_TIME * (time == UNSAID and self._is_after_a_year(row))
            doubt += _OTHER_TIME * (is_a_fragment and self._is_among_forecasts(row))
            if not name_of(figure)[1] and len(text.replace(figure.written, "").split()) <= _BARE_WORDS:
                # A value that stands alone is of what its heading names.
                figure = replace(figure, label=heading)
            yield replace(figure, doubt=doubt)

    def _guests_of(self, document: int) -> set[str]:
        if document not in self._guests:
            rows = self._rows_of(document)
            asking = rows[self._traits[rows] & Trait.QUESTION != 0].tolist()
            asked = Counter(self._table.cell("context", row) for row in asking)
            is_talk = len(asked) > 2 and not (self._traits[rows] & Trait.ROW).any()
            said = Counter(self._table.cell("context", row) for row in rows.tolist()) if is_talk else Counter()
            self._guests[document] = {
                who for who in said if who and " > " not in who and asked[who] >= _ASKING_SHARE * said[who]
            }
        return self._guests[document]

    def _is_after_a_year(self, row: int) -> bool:
        """In a quarter's report, "For the full year, sales rose. Margin was 40%" gives the year's margin."""
        if self.own_time(int(self._owners[row])).time.months == 12:
            return False
        for earlier in range(row - 1, max(-1, row - 1 - _LOOKED_BACK), -1):
            if self._owners[earlier] != self._owners[row]:
                break
            if not self._traits[earlier] & Trait.FORECAST and (length := _length_set_by(self._text(earlier))):
                return length != QUARTER
        return False

    def _is_among_forecasts(self, row: int) -> bool:
        """In an outlook, "And free cash flow of $800 million" goes on with what is expected."""
        looks_ahead = self._traits[max(0, row - 2) : row] & Trait.FORECAST != 0
        return bool(len(looks_ahead) == 2 and looks_ahead.all())


@lru_cache(maxsize=1 << 12)
def _length_set_by(sentence: str) -> str:
    """A year that is named late in a sentence is an aside, and sets no scene for the next."""
    times = read_times(tidy(sentence))[1] if _NAMES_A_LENGTH.search(sentence) else []
    spans = [time for time in times if time.kind in (QUARTER, PART, YEAR)]
    if any(time.kind == QUARTER for time in spans):
        return QUARTER
    return spans[0].kind if spans and spans[0].start < 40 else ""


_readers = WeakKeyDictionary[Partition, PassageFigures]()


def figures_of(partition: Partition) -> PassageFigures:
    if partition not in _readers:
        _readers[partition] = PassageFigures(partition)
    return _readers[partition]
