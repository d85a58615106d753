"""Asking the periods for the facts about a measure, and sorting them into one series for each subject."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from eragraph.federator.figures.checking import MOST_DOUBT, dimension, grouped, of_one_name, support, with_currency
from eragraph.federator.figures.measures import Measure
from eragraph.federator.figures.series import Series, growth_of, make_series
from eragraph.federator.figures.timing import Candidate, asked_time, filed_quarters, fiscal_years, place, slot_of
from eragraph.federator.members.fanout import FanOut
from eragraph.federator.members.snapshot import Snapshot
from eragraph.shared.api.figures import FORECAST, Fact, FactsRequest, Report, is_currency
from eragraph.shared.api.queries import FiguresQuery
from eragraph.shared.api.scope import Filter, PartitionRef

_MOST_NUMBERS, _RENAMED = 60, 0.05
_TOTAL = re.compile(r"\b(?:total|consolidated)\b", re.IGNORECASE)
Stated = tuple[str, Report, Fact]
"""A fact, with its period and its document."""


@dataclass(slots=True)
class Gatherer:
    query: FiguresQuery
    filters: Mapping[str, Filter]
    subjects: Sequence[Sequence[str]]
    """For each subject that was asked about, the names of the entities that it may be."""
    snapshot: Snapshot
    fan: FanOut
    is_cut: bool = False
    near: dict[str, None] = field(default_factory=dict)
    """Labels that have the words of a measure, and are of something else."""

    async def follow(self, measure: Measure) -> list[Series]:
        """A series for each subject that was asked about, or else for each that has a value."""
        stated = await self._ask(partial(FactsRequest, names=measure.names, moved=measure.moved))
        columns = await self._with_renamed_rows(measure, stated)
        # Reports with tables give levels for more years than they give movements.
        has_gaps = any(series.gaps and series.points[0].sources[0].report.time.month for series in columns)
        if measure.moved and (has_gaps or not any(series.points for series in columns)):
            grown = [growth_of(own, measure) for own in await self.follow(replace(measure, moved=False, unit=None))]
            columns = grown if any(series.points for series in grown) else columns
        if measure.moved and not any(series.points for series in columns):
            # Growth may be given only as an amount.
            columns = self._series(replace(measure, unit=None), stated)
        found = [series for series in columns if series.in_time] or [series for series in columns if series.known]
        return columns if self.subjects else found

    async def _ask(self, request: Callable[[PartitionRef, Filter], FactsRequest]) -> dict[str, list[Stated]]:
        members = [self.fan.roster.by_label[period] for period in self.filters]
        replies = await self.fan.gather(members, lambda m: m.api.facts(request(m.ref, self.filters[m.period.label])))
        stated: dict[str, list[Stated]] = {}
        for period, reply in replies.items():
            self.is_cut |= reply.more
            reports = {report.document: (self._name_of(report.subject), report) for report in reply.reports}
            for fact in reply.facts:
                subject, report = reports[fact.document]
                stated.setdefault(subject, []).append((period, report, fact))
        asked = (name for names in self.subjects for name in [own for own in names if own in stated] or names[:1])
        return {name: [] for name in asked} | stated

    def _name_of(self, subject: str) -> str:
        entity = self.snapshot.alignment.get(self.snapshot.alignment.group_id(subject) or "") if subject else None
        return entity.name if entity else ""

    def _series(self, measure: Measure, stated: Mapping[str, Sequence[Stated]]) -> list[Series]:
        query, calendar = self.query, self.fan.roster.calendar
        years = {name: fiscal_years({report for _, report, _ in own}, calendar) for name, own in stated.items()}
        placed = {name: [place(*entry, years[name]) for entry in own] for name, own in stated.items()}
        self.near |= {c.fact.label: None for own in placed.values() for c in own if c.fact.variant}
        usable = {
            name: with_currency(of_one_name([c for c in own if self._is_usable(c, measure)], len(self.subjects) > 1))
            for name, own in placed.items()
        }
        units = support((c for own in usable.values() for c in own), lambda fact: dimension(fact.unit))
        unit = max(units, key=units.__getitem__, default="") if measure.unit is None else measure.unit
        in_accounts = (c.fact for own in usable.values() for c in own if c.fact.is_cell and c.fact.doubt < 0)
        if measure.is_flow and measure.unit is None and any(is_currency(fact.unit) for fact in in_accounts):
            # Repurchases are what was paid, although more sentences count the shares.
            unit = "money"
        is_whole = query.compute in ("value", "change", "ratio") or len(self.subjects) > 1
        columns = []
        for name, own in usable.items():
            alike = [candidate for candidate in own if dimension(candidate.fact.unit) == unit]
            time = asked_time(query.time, years[name], filed_quarters({c.report for c in own}, years[name], calendar))
            series = make_series(name, measure, alike, years[name], time, query.by, is_whole)
            columns.append(replace(series, candidates=tuple(placed[name])))
        return columns

    def _is_usable(self, candidate: Candidate, measure: Measure) -> bool:
        """Reports that are chosen by their period, with no time besides, give only their own time's figures."""
        fact, basis = candidate.fact, self.query.basis or measure.basis
        is_in_time = fact.is_own_time or not (self.query.period and candidate.report.time.year) or self.query.time
        is_on_basis = fact.basis == basis if basis else fact.basis != FORECAST
        # A report prints its totals in tables. In its sentences, "a liability" is one of many.
        is_in_passing = candidate.report.time.month and is_currency(fact.unit) and not fact.is_cell
        if is_in_passing and _TOTAL.match(measure.text) and (fact.variant or not _TOTAL.search(fact.label)):
            return False
        if measure.is_outlay and not (fact.is_cell or fact.unit or fact.written.endswith("illion")):
            # "200 advertisers" are no advertising spend.
            return False
        return bool(is_in_time) and is_on_basis and fact.doubt <= MOST_DOUBT

    async def _with_renamed_rows(self, measure: Measure, stated: dict[str, list[Stated]]) -> list[Series]:
        """A row of another report that repeats a value of the series, for the same time, is the same series."""
        columns = self._series(measure, stated)
        wanting = [series for series in columns if series.gaps or not (series.points and series.time.unit)]
        cells = (point.fact for series in wanting for point in series.known if point.fact.is_cell and not point.rival)
        numbers = (number for fact in cells for number in re.findall(r"\d[\d,.]{3,}", fact.written))
        printed = tuple(dict.fromkeys(numbers))[-_MOST_NUMBERS:]
        if not printed or measure.moved:
            return columns
        others = await self._ask(partial(FactsRequest, printed=printed))
        for series in wanting:
            stated[series.subject] += _renamed_rows(series, others.get(series.subject, ()))
        return self._series(measure, stated)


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
            doubt = min(other.doubt for _, other in pairs) + _RENAMED
            yield from ((c.period, c.report, replace(c.fact, variant=c.fact.label.lower(), doubt=doubt)) for c in row)
