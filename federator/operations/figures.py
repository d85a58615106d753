"""The dated values of some measures, checked against each other, and what is worked out from them."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from eragraph.federator.figures.arithmetic import Entry, Withheld, Worked, work_out
from eragraph.federator.figures.checking import (
    MOST_DOUBT,
    Point,
    agree,
    dimension,
    grouped,
    of_one_name,
    support,
    with_currency,
)
from eragraph.federator.figures.measures import Measure, Synonym, other_names, read_glossary, read_measure
from eragraph.federator.figures.series import Series, growth_of, make_series, ratio_of
from eragraph.federator.figures.timing import (
    MONTH,
    QUARTER,
    Candidate,
    asked_time,
    filed_quarters,
    fiscal_years,
    place,
    slot_of,
)
from eragraph.federator.members.evidence import fetch_evidence
from eragraph.federator.members.fanout import FanOut
from eragraph.federator.members.snapshot import Snapshot
from eragraph.federator.operations.requests import bind_scope, subjects_named
from eragraph.federator.writing.figures import FiguresWriter
from eragraph.shared.api.answers import HIGH, LOW
from eragraph.shared.api.federator import Figures
from eragraph.shared.api.figures import FORECAST, Fact, FactsRequest, FiscalYears, Report
from eragraph.shared.api.queries import FiguresQuery
from eragraph.shared.api.scope import Filter
from eragraph.shared.errors import UsageError
from eragraph.shared.periods import Period
from eragraph.shared.terms import words

_MOST_SPELLINGS, _MOST_LOSERS, _MOST_NUMBERS = 12, 100, 60
_NAME_WORDS, _UNSURE = 2, 0.3
Stated = tuple[str, Report, Fact]
"""A fact, with its period and its document."""


async def figures(query: FiguresQuery, snapshot: Snapshot, fan: FanOut) -> Figures:
    _check(query, snapshot)
    scope = await bind_scope(query, snapshot, fan)
    glossary = read_glossary(snapshot.glossary)
    measures = [read_measure(text, glossary, _other_spellings(text, snapshot)) for text in query.measures]
    while True:
        failed, reader = fan.failed_count, _Reader(query, scope.filters, snapshot, fan)
        columns = [series for measure in measures for series in await reader.follow(measure)]
        columns = _ratios(columns) if query.compute == "ratio" else columns
        query = replace(query, compute="total") if _is_a_sum(query, columns) else query
        worked, withheld = _work_out(query, columns)
        losers = list(_losers(columns))[:_MOST_LOSERS] if query.candidates else []
        points = [point for _, point in (*(worked.decisive if worked else ()), *_in_time(columns), *losers)]
        sources = [c.source for point in points for c in (*point.sources, point.rival, point.restates) if c]
        evidence = await fetch_evidence(fan, sources)
        # A period that fails half way would leave values without their quotes.
        if fan.failed_count == failed or len(evidence) == len(set(sources)):
            break
    coverage = scope.coverage(fan)
    labels = tuple(dict.fromkeys(point.fact.label for series in columns for point in series.known))
    writer = FiguresWriter(
        query, columns, evidence, await fan.fetch(evidence), fan.roster, bool(coverage.failed) or reader.is_cut
    )
    result = writer.result(worked) if worked else None
    decisive = worked.decisive if worked else ()
    return Figures(
        series=tuple(
            writer.series_point(*entry)
            for entry in dict.fromkeys(sorted([*writer.entries, *decisive], key=partial(_order, columns)))
        ),
        evidence=tuple(evidence.values()),
        coverage=coverage,
        warnings=("A period has too many values to send them all. Choose fewer documents.",) * reader.is_cut,
        candidates=tuple(writer.series_point(*entry) for entry in losers),
        text=writer.text(result, decisive, withheld, list(reader.near)),
        result=result,
        confidence=HIGH if writer.entries and not (withheld or _is_unsure(query, columns, decisive)) else LOW,
        labels=labels or await _labels_of_others(query.measures[0], glossary, fan),
    )


async def _labels_of_others(text: str, glossary: Sequence[Synonym], fan: FanOut) -> tuple[str, ...]:
    """Rows that show it to be a measure, although of another subject. Its first words may be one's name."""
    tokens = text.split()
    ends = (" ".join(tokens[n:]) for n in range(_NAME_WORDS + 1))
    names = tuple(name for end in ends if words(end) for name in other_names(end, glossary))[:_MOST_NUMBERS]
    largest = sorted((m for m in fan.roster.members if not fan.is_down(m)), key=lambda m: m.info.passages)[-2:]
    replies = await FanOut(fan.roster).gather(
        largest, lambda member: member.api.facts(FactsRequest(member.ref, Filter(), names, cells_only=True))
    )
    facts = (fact for reply in replies.values() for fact in reply.facts)
    return tuple(dict.fromkeys(fact.label for fact in facts if fact.doubt <= 0 and fact.time.year))


def _order(columns: Sequence[Series], entry: Entry) -> tuple[int, Period]:
    return next(n for n, series in enumerate(columns) if series is entry[0]), entry[1].time


def _check(query: FiguresQuery, snapshot: Snapshot) -> None:
    asked_time(query.time, FiscalYears.of(snapshot.roster.calendar), {})
    if query.compute == "ratio" and len(query.measures) != 2:
        raise UsageError("A ratio needs two measures: the first is divided by the second.")
    if (query.above, query.below, query.step) != (None, None, None) and query.compute not in ("first", "last"):
        raise UsageError("--above, --below and --step go with --compute first or --compute last.")


def _is_unsure(query: FiguresQuery, columns: Sequence[Series], decisive: Sequence[Entry]) -> bool:
    """The highest, or the first, may be among the values that are missing."""
    is_thin = any(4 * len(series.gaps) > len(series.points) for series in columns)
    if is_thin and query.compute in ("highest", "lowest", "first", "last", "average"):
        return True
    return any(point.fact.doubt > _UNSURE for _, point in decisive) or not all(series.points for series in columns)


def _is_a_sum(query: FiguresQuery, columns: Sequence[Series]) -> bool:
    """The value of a flow for half a year is that of its two quarters together."""
    if query.compute != "value" or len(columns) != 1 or len(columns[0].time.spans) != 1:
        return False
    (series,) = columns
    is_short = (series.time.whole.end - series.time.whole.start).days < 360
    return series.measure.is_flow and series.grain in (QUARTER, MONTH) and is_short and len(series.points) > 1


def _work_out(query: FiguresQuery, columns: Sequence[Series]) -> tuple[Worked | None, str]:
    """The result, or else why there is none although there are values."""
    is_table = query.compute == "ratio" and sum(len(series.points) for series in columns) > 1
    if not query.compute or is_table or not any(series.points for series in columns):
        return None, ""
    try:
        return work_out(query, columns), ""
    except Withheld as reason:
        return None, str(reason)


def _ratios(columns: Sequence[Series]) -> list[Series]:
    pairs = grouped(columns, lambda series: series.subject).values()
    return [ratio_of(*pair) for pair in pairs if len(pair) == 2] or [replace(own, known=()) for own in columns]


def _in_time(columns: Sequence[Series]) -> list[Entry]:
    return [(series, point) for series in columns for point in series.in_time]


def _losers(columns: Sequence[Series]) -> Iterator[Entry]:
    """Each other value that was read for a time in question, the least doubtful first."""
    for series in columns:
        shown = {point.time: [point.fact] for point in series.points}
        for candidate in sorted(series.candidates, key=lambda candidate: candidate.fact.doubt):
            slot, fact = slot_of(candidate, series.grain, series.years), candidate.fact
            if not slot or not series.time.holds(slot.span, series.grain):
                continue
            if not any(agree(fact, other) for other in shown.setdefault(slot, [])):
                shown[slot].append(fact)
                yield series, Point(slot, fact.value, fact.unit, fact.written, (candidate,))


def _other_spellings(text: str, snapshot: Snapshot) -> list[str]:
    """The text with each name as the documents also write it, or as they define it."""
    found: list[str] = []
    for link in snapshot.alignment.link(text):
        typed = set(words(text[link.start : link.end]))
        names = sorted({name for entity in link.entities for name in snapshot.presence(entity).names})
        # A name that only adds words or drops them would find nothing more, or too much.
        others = (name for name in names if not typed & set(words(name)) and (name.isupper() or words(name)[1:]))
        found += (text[: link.start] + name + text[link.end :] for name in others)
    return found[:_MOST_SPELLINGS]


@dataclass(slots=True)
class _Reader:
    """Asks the periods for one measure after another."""

    query: FiguresQuery
    filters: Mapping[str, Filter]
    snapshot: Snapshot
    fan: FanOut
    is_cut: bool = False
    near: dict[str, None] = field(default_factory=dict)
    """Labels that have the words of a measure, and are of something else."""

    async def follow(self, measure: Measure) -> list[Series]:
        """A series for each subject that was asked about, or else for each that has a value."""
        stated = await self._ask(partial(FactsRequest, names=measure.names, moved=measure.moved))
        columns = await self._with_renamed_rows(measure, stated)
        is_stated = any(series.points for series in columns) and not any(
            series.gaps and series.points[0].sources[0].report.time.month for series in columns
        )
        if measure.moved and not is_stated:
            levels = await self.follow(replace(measure, moved=False, unit=None))
            grown = [growth_of(series, measure) for series in levels]
            columns = grown if any(series.points for series in grown) else columns
        found = [series for series in columns if series.in_time] or [series for series in columns if series.known]
        return columns if self.query.subjects else found

    async def _ask(self, request: "partial[FactsRequest]") -> dict[str, list[Stated]]:
        members = [self.fan.roster.by_label[period] for period in self.filters]
        replies = await self.fan.gather(members, lambda m: m.api.facts(request(m.ref, self.filters[m.period.label])))
        subjects = (entity for name in self.query.subjects for entity in subjects_named(name, self.snapshot, self.fan))
        stated: dict[str, list[Stated]] = {entity.name: [] for entity in subjects}
        for period, reply in replies.items():
            self.is_cut |= reply.more
            reports = {report.document: (self._name_of(report.subject), report) for report in reply.reports}
            for fact in reply.facts:
                subject, report = reports[fact.document]
                stated.setdefault(subject, []).append((period, report, fact))
        return stated

    def _name_of(self, subject: str) -> str:
        entity = self.snapshot.alignment.get(self.snapshot.alignment.group_id(subject) or "") if subject else None
        return entity.name if entity else ""

    def _series(self, measure: Measure, stated: Mapping[str, Sequence[Stated]]) -> list[Series]:
        query, basis = self.query, self.query.basis or measure.basis
        years = {name: fiscal_years({r for _, r, _ in own}, self.fan.roster.calendar) for name, own in stated.items()}
        placed = {name: [place(*entry, years[name]) for entry in own] for name, own in stated.items()}
        self.near |= {c.fact.label: None for own in placed.values() for c in own if c.fact.variant}
        usable = {
            name: with_currency(of_one_name([c for c in own if _is_usable(c, basis)], len(query.subjects) > 1))
            for name, own in placed.items()
        }
        units = support((c for own in usable.values() for c in own), lambda fact: dimension(fact.unit))
        unit = max(units, key=units.__getitem__, default="") if measure.unit is None else measure.unit
        unit = "pp" if unit == "%" and measure.moved and "%" not in units else unit
        is_whole = query.compute in ("value", "change", "ratio") or len(query.subjects) > 1
        columns = []
        for name, own in usable.items():
            alike = [candidate for candidate in own if dimension(candidate.fact.unit) == unit]
            if query.period and not query.time:
                alike = [
                    candidate for candidate in alike if candidate.fact.is_own_time or not candidate.report.time.year
                ]
            filed = filed_quarters({candidate.report for candidate in own}, years[name], self.fan.roster.calendar)
            time = asked_time(query.time, years[name], filed)
            series = make_series(name, measure, alike, years[name], time, query.by, is_whole)
            columns.append(replace(series, candidates=tuple(placed[name])))
        return columns

    async def _with_renamed_rows(self, measure: Measure, stated: dict[str, list[Stated]]) -> list[Series]:
        """A row of another report that repeats a value of the series, for the same time, is the same series."""
        columns = self._series(measure, stated)
        cells = [
            (series, p) for series in columns for p in series.known if p.fact.is_cell and not (p.rival or p.method)
        ]
        wanting = {series.subject for series in columns if series.gaps or not series.points or not series.time.unit}
        numbers = (re.search(r"\d[\d,.]{3,}", p.fact.written) for series, p in cells if series.subject in wanting)
        printed = tuple(dict.fromkeys(number[0] for number in numbers if number))[-_MOST_NUMBERS:]
        if not printed or measure.moved:
            return columns
        others = await self._ask(partial(FactsRequest, printed=printed))
        for series in columns:
            stated[series.subject] += _renamed_rows(series, others.get(series.subject, ()))
        return self._series(measure, stated)


def _is_usable(candidate: Candidate, basis: str | None) -> bool:
    fact = candidate.fact
    return fact.doubt <= MOST_DOUBT and (fact.basis == basis if basis else fact.basis != FORECAST)


def _renamed_rows(series: Series, stated: Sequence[Stated]) -> Iterator[Stated]:
    """Only from documents that have no row under the measure's own name."""
    named = {c.document for c in series.candidates if c.fact.is_cell and c.fact.doubt <= MOST_DOUBT}
    known = {point.time: point.fact for point in series.known if not point.rival}
    placed = (place(*entry, series.years) for entry in stated)
    for row in grouped(placed, lambda candidate: (candidate.source, candidate.fact.label)).values():
        pairs = [(c.fact, known[slot]) for c in row if (slot := slot_of(c, series.grain, series.years)) in known]
        # Four digits that agree are no accident.
        digits = sum(len(str(round(abs(own.value) / own.precision)).rstrip("0")) for own, _ in pairs)
        if row[0].document not in named and digits >= 4 and all(own.value == other.value for own, other in pairs):
            doubt = min(other.doubt for _, other in pairs) + 0.05
            yield from ((c.period, c.report, replace(c.fact, variant=c.fact.label.lower(), doubt=doubt)) for c in row)
