"""The dated values of some measures, checked against each other, and what is worked out from them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from eragraph.federator.figures.arithmetic import Entry, Withheld, Worked, work_out
from eragraph.federator.figures.checking import Point, agree, dimension, grouped
from eragraph.federator.figures.gathering import Gatherer
from eragraph.federator.figures.measures import Synonym, read_glossary, read_measure, with_synonyms
from eragraph.federator.figures.series import Series, ratio_of
from eragraph.federator.figures.timing import MONTH, QUARTER, asked_time, slot_of
from eragraph.federator.members.evidence import fetch_evidence
from eragraph.federator.members.fanout import FanOut
from eragraph.federator.members.roster import document_count
from eragraph.federator.members.snapshot import Snapshot
from eragraph.federator.operations.requests import bind_scope, subjects_named
from eragraph.federator.writing.figures import FiguresWriter
from eragraph.shared.api.answers import HIGH, LOW
from eragraph.shared.api.federator import Figures
from eragraph.shared.api.figures import FactsRequest, FiscalYears, MeasureName
from eragraph.shared.api.queries import FiguresQuery
from eragraph.shared.errors import UsageError
from eragraph.shared.terms import words

_MOST_SPELLINGS, _MOST_LOSERS, _MOST_VALUES = 12, 100, 2_000
_UNSURE = 0.3
_TOO_MANY = "A period has too many values to send them all. Choose fewer documents."
# Values in fewer than one of so many unrelated documents may be of as many different things.
_SCATTERED = 10


async def figures(query: FiguresQuery, snapshot: Snapshot, fan: FanOut) -> Figures:
    _check(query, snapshot)
    scope = await bind_scope(query, snapshot, fan)
    glossary = read_glossary(snapshot.glossary)
    measures = [read_measure(text, glossary, _other_spellings(text, snapshot)) for text in query.measures]
    subjects = [[entity.name for entity in subjects_named(name, snapshot, fan)] for name in query.subjects]
    gatherer = Gatherer(query, scope.filters, subjects, snapshot, fan)
    columns = [series for measure in measures for series in await gatherer.follow(measure)]
    columns = _ratios(columns) if query.compute == "ratio" else columns
    labels = tuple(dict.fromkeys(point.fact.label for series in columns for point in series.known))
    if (count := len(_in_time(columns))) > _MOST_VALUES:
        text = f"There are {count:,} values, and the limit is {_MOST_VALUES:,}. Choose a shorter time or one subject."
        return Figures((), coverage=scope.coverage(fan), text=text, confidence=LOW, labels=labels)

    computed = replace(query, compute="total") if _is_a_sum(query, columns) else query
    worked, withheld = _work_out(computed, columns)
    decisive = worked.decisive if worked else ()
    losers = list(_losers(columns))[:_MOST_LOSERS] if query.candidates else []
    points = [point for _, point in (*decisive, *_in_time(columns), *losers)]
    sources = [c.source for point in points for c in (*point.sources, point.rival, point.restates) if c]
    evidence = await fetch_evidence(fan, sources)
    if len(evidence) < len(set(sources)):
        # A period failed half way, and its values would have no quotes. It is not asked again.
        return await figures(query, snapshot, fan)

    coverage = scope.coverage(fan)
    used = grouped(decisive or [(series, point) for series in columns for point in series.points], lambda e: e[0])
    caveat = max((series.caveat([point for _, point in own]) for series, own in used.items()), default="")
    is_incomplete = bool(coverage.failed) or gatherer.is_cut
    writer = FiguresWriter(computed, columns, evidence, await fan.fetch(evidence), fan.roster, is_incomplete, caveat)
    result = writer.result(worked) if worked else None
    documents = document_count(scope.asked)
    is_sure = writer.entries and not (withheld or caveat or _is_unsure(query, columns, decisive, documents))
    return Figures(
        series=writer.series(decisive),
        evidence=tuple(evidence.values()),
        coverage=coverage,
        warnings=(_TOO_MANY,) if gatherer.is_cut else (),
        candidates=tuple(writer.series_point(*entry) for entry in losers),
        text=writer.text(result, decisive, withheld, list(gatherer.near)),
        result=result,
        confidence=HIGH if is_sure else LOW,
        labels=labels or await _labels_of_others(query, glossary, snapshot, fan),
    )


async def _labels_of_others(
    query: FiguresQuery, glossary: Sequence[Synonym], snapshot: Snapshot, fan: FanOut
) -> tuple[str, ...]:
    """Rows of other subjects, in the two largest periods, that show it to be a measure."""
    own = set(words(" ".join(query.subjects)))
    text = " ".join(word for word in query.measures[0].split() if word.lower() not in own)
    if not (query.subjects and words(text)):
        return ()
    names = tuple(MeasureName(name) for name in with_synonyms({text: 0.0}, glossary))
    scope = await bind_scope(replace(query, subjects=()), snapshot, fan)
    replies = await FanOut(fan.roster).gather(
        sorted((member for member in scope.asked if not fan.is_down(member)), key=lambda m: m.info.passages)[-2:],
        lambda m: m.api.facts(FactsRequest(m.ref, scope.filters[m.period.label], names, cells_only=True)),
    )
    facts = (fact for reply in replies.values() for fact in reply.facts)
    return tuple(dict.fromkeys(fact.label for fact in facts if fact.doubt <= 0 and fact.time.year))


def _check(query: FiguresQuery, snapshot: Snapshot) -> None:
    asked_time(query.time, FiscalYears.of(snapshot.roster.calendar), {})
    if query.compute == "ratio" and len(query.measures) != 2:
        raise UsageError("A ratio needs two measures: the first is divided by the second.")
    if (query.above, query.below, query.step) != (None, None, None) and query.compute not in ("first", "last"):
        raise UsageError("--above, --below and --step go with --compute first or --compute last.")


def _is_unsure(query: FiguresQuery, columns: Sequence[Series], decisive: Sequence[Entry], documents: int) -> bool:
    for series in columns:
        # The highest, or the first, may be among the values that are missing.
        is_thin = 4 * len(series.gaps) > len(series.points) and query.compute not in (None, "value", "change", "ratio")
        in_prose = not (series.subject or any(point.fact.is_cell for point in series.known))
        is_scattered = in_prose and len(series.points) > 1 and _SCATTERED * len(series.known) < documents
        if is_thin or is_scattered or not series.points:
            return True
    return any(point.fact.doubt > _UNSURE for _, point in decisive)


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
    """Each other value that was read for a time in question, cells first, and then by doubt."""
    for series in columns:
        shown = {point.time: [point.fact] for point in series.points}
        units = {dimension(point.unit) for point in series.known}
        alike = (c for c in series.candidates if c.fact.doubt < 1 and (dimension(c.fact.unit) in units or not units))
        for candidate in sorted(alike, key=lambda c: (not c.fact.is_cell, c.fact.doubt)):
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
