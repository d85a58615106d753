"""Series, and what was worked out from them, as the words and the fields of a reply."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from statistics import mode

from eragraph.federator.figures.arithmetic import Entry, Worked
from eragraph.federator.figures.checking import Point, grouped
from eragraph.federator.figures.series import Series
from eragraph.federator.figures.timing import DOCUMENT, NEAR, Candidate
from eragraph.federator.members.evidence import Source
from eragraph.federator.members.roster import Roster
from eragraph.federator.writing.lines import INCOMPLETE, first_few, first_words, flat, from_to, marks, quoted
from eragraph.shared.api.answers import Evidence, Result, SeriesPoint
from eragraph.shared.api.figures import AT_A_DATE, REPORTED, VALUES_LINE, amount_text
from eragraph.shared.api.partition import Quote
from eragraph.shared.api.queries import FiguresQuery
from eragraph.shared.errors import counted
from eragraph.shared.periods import Period
from eragraph.shared.terms import count_words

_LINE_WORDS, _LABEL_WORDS = 30, 12
_QUOTED_POINTS, _MARKS, _LISTED, _NAMED = 8, 4, 60, 6


@dataclass(frozen=True, slots=True)
class FiguresWriter:
    query: FiguresQuery
    columns: Sequence[Series]
    evidence: Mapping[Source, Evidence]
    quotes: Mapping[Source, Quote]
    roster: Roster
    is_incomplete: bool
    """A period failed, or had more values than it may send."""
    caveat: str

    @property
    def _warning(self) -> str:
        return f" {self.caveat}".rstrip() + (INCOMPLETE if self.is_incomplete else "")

    @property
    def entries(self) -> list[Entry]:
        return [(series, point) for series in self.columns for point in series.points]

    def series(self, decisive: Sequence[Entry]) -> tuple[SeriesPoint, ...]:
        """A change may start before the time that was asked about, and that value comes too."""
        entries = dict.fromkeys([*self.entries, *decisive])
        ordered = sorted(entries, key=lambda entry: (self.columns.index(entry[0]), entry[1].time))
        return tuple(self.series_point(*entry) for entry in ordered)

    def series_point(self, series: Series, point: Point) -> SeriesPoint:
        source, span = point.sources[0], point.time.span
        is_own = source.fact.is_own_time and not source.fact.time.month and not point.method
        is_at_a_date = source.fact.time.months == AT_A_DATE and not point.method
        stated = source.fact.time.last_day
        last = stated if stated and abs(stated - span.last) <= NEAR else span.last
        return SeriesPoint(
            subject=series.subject,
            measure=series.measure.text,
            period=point.time.label or source.period,
            date=self.evidence[source.source].when if is_own else last.isoformat(),
            value=point.value,
            unit=point.unit,
            evidence=self._numbers(point.sources),
            label=source.fact.label,
            start=(last if is_at_a_date else span.start).isoformat(),
            end=last.isoformat(),
            basis=source.fact.basis,
        )

    def result(self, worked: Worked) -> Result:
        kind, (series, point) = self.query.compute or "value", worked.decisive[0]
        written, where = _written(point), self._where(series, point)
        detail = f"From {self._basis_of_result()}"
        if kind in ("value", "ratio"):
            said = f"{self._title(series, [point])}, {self._when(series, point, True)}: {written}"
            detail = point.method.capitalize() if kind == "value" else point.method
        elif kind in ("highest", "lowest"):
            word = ("Largest fall" if kind == "highest" else "Smallest fall") if series.measure.falls else kind.title()
            ties = worked.decisive[1:]
            also = f" and {f'{len(ties) - 1} more to ' if ties[1:] else ''}{self._where(*ties[-1])}" if ties else ""
            said = f"{word}: {where}{also}, {written}"
        elif kind in ("first", "last"):
            limits = (("above", self.query.above), ("below", self.query.below))
            what = [self.query.step, *(f"{word} {amount_text(n, point.unit)}" for word, n in limits if n is not None)]
            to = "to " if self.query.step else ""
            said = f"{' '.join(filter(None, [kind.title(), *what]))}: {where}, {to}{written}"
            if kind == "first" and point is series.known[0] and not self.query.step:
                detail = f"No earlier value of {self._name(series, [point])} is known"
        elif kind == "change":
            size = amount_text(abs(worked.value), worked.unit)
            share = f" ({abs(worked.value / point.value):.1%})" if point.value > 0 and worked.unit != "pp" else ""
            ends = " to ".join(f"{_written(end)} ({self._when(series, end)})" for _, end in worked.decisive)
            moved = f"{'up' if worked.value > 0 else 'down'} {size}{share}" if worked.value else "none"
            said = f"Change: {moved}, from {ends}"
            detail = self._title(series, [end for _, end in worked.decisive])
        else:
            said = f"{kind.title()}: {amount_text(worked.value, worked.unit)}"
        at_one_time = kind not in ("change", "total", "average")
        shown = self.series_point(series, point)
        subjects = {series.subject} if at_one_time else {own.subject for own, _ in worked.decisive}
        return Result(
            kind=kind,
            text=self._line(said, detail),
            value=float(f"{worked.value:.12g}"),
            unit=worked.unit,
            subject=(subjects.pop() or None) if len(subjects) == 1 else None,
            period=shown.period if at_one_time else None,
            date=shown.date if at_one_time else None,
            evidence=self._numbers([source for _, own in worked.decisive for source in own.sources]),
        )

    def text(self, result: Result | None, decisive: Sequence[Entry], withheld: str, near: Sequence[str]) -> str:
        entries = self.entries
        if result:
            opening = f"{result.text} {marks(result.evidence[:_MARKS])}"
        else:
            opening = self._listed(withheld) if entries else self._nothing(near)
        is_short = len(entries) <= _QUOTED_POINTS * min(len(self.columns), 3)
        ends = [(series, series.points[n]) for series in self.columns[:_MARKS] if series.points for n in (0, -1)]
        shown = [*decisive[:2], *(entries if is_short else ends)]
        lines = [opening, *([] if is_short else map(self._values, self.columns)), *self._quotes(shown)]
        return "\n".join(filter(None, [*lines, *(note for series in self.columns for note in self._notes(series))]))

    def _listed(self, withheld: str) -> str:
        entries, several = self.entries, len(self.columns) > 1
        listed = [f"{self._where(*entry)} {_written(entry[1])} {self._cite(entry[1])}" for entry in entries]
        detail = f"{len(entries)} values" + ("" if several else f", from {listed[0]} to {listed[-1]}")
        detail = ", ".join(listed) if len(entries) <= _MARKS + 1 else detail
        measures = " and ".join(dict.fromkeys(flat(series.measure.text) for series in self.columns))
        title = _capital(measures) if several else self._title(self.columns[0], self.columns[0].points)
        reason = f"No {self.query.compute} is given, since {withheld}. " if withheld else ""
        return f"{reason.replace('No value', 'No single value')}{title}: {detail}.{self._warning}"

    def _nothing(self, near: Sequence[str]) -> str:
        """Why there is no value."""
        for series in self.columns:
            for point in series.in_time[-1:]:
                return self._dispute(series, point)
        measures = " or ".join(dict.fromkeys(flat(series.measure.text) for series in self.columns))
        subjects = {series.subject for series in self.columns}
        whose = f"{flat(min(subjects))}'s " if len(subjects) == 1 and min(subjects) not in measures else ""
        whose = whose.replace("s's ", "s' ")
        said = f"Found no value of {whose}{measures or ' or '.join(map(flat, self.query.measures))}"
        said += f" for {flat(self.query.time)}" if self.query.time else ""
        known = [(series, point) for series in self.columns for point in series.known]
        if known:
            times = sorted({Period(point.time.span, self._when(series, point)) for series, point in known})
            said += f"; those found cover {_stretches(times, any(series.grain == DOCUMENT for series, _ in known))}"
        elif near:
            labels = [f"“{first_words(label, _LABEL_WORDS)}”" for label in near]
            said += f". The nearest labels are {first_few(labels, 3, ', ')}"
        return f"{said}.{' Some periods could not be asked.' if self.is_incomplete else ''}"

    def _dispute(self, series: Series, point: Point) -> str:
        both = [c for c in (point.sources[0], point.rival) if c]
        listed = " and ".join(
            f"{first_words(c.fact.label, _LABEL_WORDS)}, {flat(c.fact.written)} {self._mark(c)}" for c in both
        )
        return f"Two figures fit {flat(series.measure.text)} for {self._where(series, point)} about equally: {listed}."

    def _notes(self, series: Series) -> Iterator[str]:
        whose = self._whose(series)
        for point in series.in_time:
            if point.rival and (self.entries or point is not series.in_time[-1]):
                yield self._dispute(series, point)
            elif point.restates:
                earlier = f"{flat(point.restates.fact.written)} {self._mark(point.restates)}"
                yield f"{self._where(series, point)} was restated: an earlier document gave {earlier}."
        for basis, own in grouped(series.points, lambda point: point.fact.basis).items():
            if basis != REPORTED and len(own) < len(series.points):
                yield f"{basis.capitalize()}, unlike the other values{whose}: {self._times(series, own)}."
        labels = sorted(grouped(series.points, lambda point: point.fact.variant).values(), key=len, reverse=True)
        for own in labels[1:_NAMED]:
            yield f"Printed as “{first_words(own[-1].fact.label, _LABEL_WORDS)}”: {self._times(series, own)}."
        if any(re.search(r"\d\D* (?:to|and) \D*\d|[至到~]", point.fact.written) for point in series.points):
            yield "A range counts as its midpoint."
        if series.gaps:
            yield f"No value{whose} was found for {_stretches(series.gaps)}."
        elif self.entries and not series.in_time:
            yield f"No value{whose} was found."

    def _quotes(self, entries: Sequence[Entry]) -> Iterator[str]:
        """A row that gives several of the values is quoted once."""
        wanted = [(series, point, source) for series, point in entries for source in point.sources[:_MARKS]]
        for series in self.columns:
            others = [(p, c) for p in series.in_time for c in (p.sources[0] if p.rival else None, p.rival, p.restates)]
            wanted += [(series, point, candidate) for point, candidate in others if candidate][:_MARKS]
        for source, own in grouped(wanted, lambda entry: entry[2].source).items():
            series, point, candidate = own[0]
            evidence = self.evidence[source]
            is_one = len({entry[1].time for entry in own}) == 1 and not point.method
            place = self._where(series, point) if is_one else evidence.when
            if candidate.fact.is_cell:
                place = f"{flat(evidence.title)}{f', page {evidence.page}' if evidence.page else ''}"
            yield f"{place}: {quoted(evidence, self.quotes[source])}"

    def _values(self, series: Series) -> str:
        """A value that stays is given once."""
        runs = [list(run) for _, run in groupby(series.points, key=lambda point: (point.value, point.fact.basis))]
        listed = [
            f"{from_to(self._when(series, run[0]), self._when(series, run[-1]))} "
            f"{_written(run[0])} {self._cite(run[0])}"
            for run in runs
        ]
        most = max(_NAMED, _LISTED // len(self.columns))
        return f"{VALUES_LINE}{self._whose(series)}: {first_few(listed, most)}." if listed else ""

    def _basis_of_result(self) -> str:
        count, series = len(self.entries), next(series for series in self.columns if series.points)
        missing = sum(len(series.gaps) or not series.points for series in self.columns)
        name = self._name(series, series.points) if len(self.columns) == 1 else flat(series.measure.text)
        is_unasked = series.subject and not self.query.subjects and len(self.columns) == 1
        whose = f", all of {flat(series.subject)}" if is_unasked else ""
        return f"{counted(count, 'value')} of {name}{whose}{f', {missing} missing' if missing else ''}"

    def _name(self, series: Series, points: Sequence[Point]) -> str:
        """The label that was matched. What was worked out has none."""
        if not points or any(len({c.fact.label for c in p.sources}) > 1 or "against" in p.method for p in points):
            return flat(series.measure.text)
        label = first_words(mode(point.fact.label for point in points), _LABEL_WORDS)
        is_said = not series.measure.moved or any(word in label.lower() for word in ("change", "growth", "crease"))
        return label if is_said else f"{label} {'growth' if points[0].unit == '%' else 'change'}"

    def _title(self, series: Series, points: Sequence[Point]) -> str:
        name = self._name(series, points)
        return f"{flat(series.subject)}, {name}" if series.subject else _capital(name)

    def _whose(self, series: Series) -> str:
        return f" of {self._title(series, series.points)}" if len(self.columns) > 1 else ""

    def _when(self, series: Series, point: Point, with_end: bool = False) -> str:
        if series.grain == DOCUMENT:
            source = point.sources[0]
            return (
                self.evidence[source.source].when
                if source.source in self.evidence and not source.is_dated
                else (self.roster.date_label(point.time.span))
            )
        end = point.fact.time.last_day
        is_own_calendar = with_end and end and series.years.last_month != 12
        return f"{point.time.label} (to {end})" if is_own_calendar else point.time.label

    def _where(self, series: Series, point: Point) -> str:
        subject = series.subject if any(own.subject != series.subject for own in self.columns) else ""
        measure = series.measure.text if any(own.measure.text != series.measure.text for own in self.columns) else ""
        return ", ".join(filter(None, [flat(subject), flat(measure), self._when(series, point)]))

    def _times(self, series: Series, points: Sequence[Point]) -> str:
        return _stretches([Period(point.time.span, self._when(series, point)) for point in points])

    def _numbers(self, sources: Sequence[Candidate]) -> tuple[int, ...]:
        return tuple(dict.fromkeys(self.evidence[candidate.source].n for candidate in sources))

    def _cite(self, point: Point) -> str:
        return marks(self._numbers(point.sources))

    def _mark(self, candidate: Candidate) -> str:
        return marks(self._numbers([candidate]))

    def _line(self, said: str, detail: str) -> str:
        """The detail is cut before the warning is."""
        warning, kept = self._warning, detail.split()
        while kept and count_words(f"{said}. {' '.join(kept)}{warning}") > _LINE_WORDS:
            kept = [*kept[:-2], "…"] if len(kept) > 2 else []
        return " ".join([f"{said}.", *kept]).removesuffix(".") + ("" if "…" in kept[-1:] else ".") + warning


def _written(point: Point) -> str:
    written, basis = flat(point.written), point.fact.basis
    if re.fullmatch(r"[\d,.]+ [mb]illion", written):
        # The currency was given elsewhere.
        written = amount_text(point.value, point.unit)
    elif point.value < 0 and not any(sign in written for sign in ("-", "negative", "minus", "负", "零下")):
        written = f"-{written}"
    return written if basis == REPORTED else f"{written} ({basis})"


def _capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def _stretches(times: Sequence[Period], as_one: bool = False) -> str:
    """Times that follow one another are given as their ends."""
    runs: list[list[Period]] = []
    for time in times:
        if runs and (as_one or runs[-1][-1].span.end >= time.span.start):
            runs[-1].append(time)
        else:
            runs.append([time])
    return first_few([from_to(run[0].label, run[-1].label) for run in runs], _NAMED, ", ")
