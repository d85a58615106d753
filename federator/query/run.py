"""Running a bound question: its interpretations in turn, and a search where they leave something open."""

from dataclasses import replace
from functools import partial

from eragraph.federator.members.fanout import FanOut
from eragraph.federator.members.snapshot import Snapshot
from eragraph.federator.operations.diff import diff
from eragraph.federator.operations.figures import figures
from eragraph.federator.operations.grep import grep
from eragraph.federator.operations.search import find_passages
from eragraph.federator.operations.story import story
from eragraph.federator.query.bind import Bound
from eragraph.federator.query.bind.binder import Interpretation
from eragraph.federator.search.hints import Hints
from eragraph.federator.search.targets import read_names
from eragraph.federator.search.terms import QueryVectors
from eragraph.federator.writing.changes import tell_changes
from eragraph.federator.writing.draft import Finding, Searched
from eragraph.federator.writing.mentions import tell_mentions
from eragraph.federator.writing.versions import NOTES, tell_notes, tell_versions
from eragraph.shared.api.answers import HIGH
from eragraph.shared.api.queries import DiffQuery, FiguresQuery, GrepQuery, SearchQuery, TimelineQuery
from eragraph.shared.errors import NotFoundError, UsageError

_FEW_PERIODS = 8


async def run(
    bound: Bound, hints: Hints, snapshot: Snapshot, fan: FanOut, vectors: QueryVectors, for_a_model: bool
) -> tuple[Finding | None, Searched | None]:
    sought = [each.query for each in bound.interpretations if isinstance(each.query, FiguresQuery)]
    hints = replace(hints, names_a_measure=any(query.subjects and query.compute == "value" for query in sought))
    search = partial(find_passages, bound.search, hints, snapshot, fan, vectors, for_a_model)
    # A figure is not sought for a subject that the store lacks, and only the search can tell that a name is one.
    names = read_names(bound.search.text, snapshot, list(fan.roster.by_label)) if sought else None
    searched = await search() if names and names.unlinked and not names.subjects else None
    finding: Finding | None = None
    for interpretation in bound.interpretations:
        find = partial(_finding, interpretation, bound.search.evidence_words, snapshot, fan, vectors)
        if not (finding or (isinstance(interpretation.query, FiguresQuery) and searched and searched.plan.refused)):
            finding = await find()
            if finding and isinstance(interpretation.query, TimelineQuery) and hints.answer_type.amount:
                finding = _in_place_of_a_change(finding)
        elif (
            finding
            and isinstance(interpretation.query, TimelineQuery)
            and _is_one_figure(finding)
            and (told := await find())
        ):
            finding = _in_place_of_a_change(told)
    if finding and _stands_alone(finding, bound.search) and not (bound.understanding.asks_more or for_a_model):
        return finding, None
    return finding, searched or await search()


def _stands_alone(finding: Finding, search: SearchQuery) -> bool:
    """A long series has quotes enough of its own. Where a time is named, the search says which periods that covers."""
    is_dated = search.period or search.near or search.latest or search.as_of or search.current
    is_long = not is_dated and len({item.period for item in finding.evidence}) > _FEW_PERIODS
    return finding.is_sure and (is_long or not isinstance(finding.query, FiguresQuery))


def _in_place_of_a_change(told: Finding) -> Finding:
    return replace(told, text=f"No change was worked out.\n{told.text}", is_sure=False)


def _is_one_figure(finding: Finding) -> bool:
    """It shows no change, which the wording of the documents still may."""
    return not (finding.is_sure or finding.result) and len(finding.series) == 1


async def _finding(
    interpretation: Interpretation, words: int, snapshot: Snapshot, fan: FanOut, vectors: QueryVectors
) -> Finding | None:
    """None if the documents do not bear the interpretation out."""
    match interpretation.query:
        case GrepQuery() as query:
            # A version is said to lack the words only if it was searched for them.
            has_versions = bool(interpretation.tally and (await snapshot.register.versions(fan)).series)
            matches = await grep(replace(query, missing=query.missing or has_versions), snapshot, fan)
            if interpretation.listing == NOTES:
                return tell_notes(query, matches, interpretation.edits, await snapshot.register.products(fan))
            if interpretation.listing or interpretation.unknown:
                products = await snapshot.register.products(fan)
                return tell_versions(interpretation.listing, interpretation.unknown, query, matches, products)
            if not (interpretation.tally and matches.of and (matches.count or interpretation.is_final)):
                return None
            return tell_mentions(
                interpretation.tally, query, matches, await snapshot.register.versions(fan), fan.roster
            )
        case FiguresQuery() as query:
            try:
                found = await figures(query, snapshot, fan)
            except UsageError:
                # The words were only taken for a measure, so the asker has made no mistake.
                return None
            is_sure = found.confidence == HIGH
            if not (found.series or found.result or (found.labels and interpretation.is_final)):
                return None
            return Finding(
                query, found.text, found.evidence, found.coverage, found.result, found.series, is_sure, found.warnings
            )
        case TimelineQuery() as query:
            return await story(query, interpretation.ends, words, snapshot, fan, vectors)
        case DiffQuery() as query:
            try:
                return tell_changes(query, await diff(query, snapshot, fan), interpretation.edits, interpretation.about)
            except NotFoundError:
                return None
    return None
