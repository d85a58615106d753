"""The answer without a language model: the result, then the evidence, then what is missing."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from itertools import count

from eragraph.federator.answerer import Answerer
from eragraph.federator.members.evidence import to_evidence
from eragraph.federator.members.roster import Roster
from eragraph.federator.members.snapshot import Snapshot
from eragraph.federator.search.found import Found, Pick
from eragraph.federator.search.plan import Plan
from eragraph.federator.writing.lines import ONLY_NEAREST, flat, not_indexed_line, runs
from eragraph.federator.writing.overview import overview_answer, to_points
from eragraph.federator.writing.quoting import quoted_answer
from eragraph.shared.api.answers import (
    ANSWERED,
    HIGH,
    LOW,
    NO_EVIDENCE,
    PARTIAL,
    Answer,
    Coverage,
    Evidence,
    Point,
    Result,
    SeriesPoint,
)
from eragraph.shared.api.partition import Trait
from eragraph.shared.api.queries import Query

ALL_PERIODS = "all periods"
_SUGGESTIONS = 5
# Quarters that end more than this many days apart are different months of business.
_DIFFERENT_DATES = 20


@dataclass(frozen=True, slots=True)
class Understanding:
    question: str
    scope: str
    """The dates that were asked about, as they are shown."""
    conflict: str = ""
    """Where a flag overrules the words of the question."""
    unmet: str = ""
    """What the first line says if no operation gives the result that was asked for."""
    asks_more: bool = False
    is_narrowed: bool = False
    """A date in the question keeps the search from the other periods."""


@dataclass(frozen=True, slots=True)
class Finding:
    """What an operation other than a search came to, already written."""

    query: Query
    text: str
    evidence: tuple[Evidence, ...]
    """Numbered from 1."""
    coverage: Coverage
    result: Result | None = None
    series: tuple[SeriesPoint, ...] = ()
    is_sure: bool = True
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Searched:
    plan: Plan
    found: Found
    coverage: Coverage

    @property
    def picks(self) -> list[Pick]:
        least = self.plan.query.min_score
        return [pick for pick in self.found.picks if least is None or pick.score >= least]


def numbered(
    picks: Iterable[Pick], roster: Roster, forecast: bool = False, after: Sequence[Evidence] = ()
) -> dict[tuple[str, int], Evidence]:
    """By period and passage. The numbers go on `after` some evidence, and a quote that is among that keeps its own."""
    known = {(item.document, item.start, item.end): item for item in after}
    cited: dict[tuple[str, int], Evidence] = {}
    numbers = count(len(after) + 1)
    for pick in picks:
        place = pick.quote.document.id, pick.quote.start, pick.quote.end
        if place not in known:
            is_forecast = forecast and bool(pick.quote.traits & Trait.FORECAST)
            known[place] = to_evidence(
                roster, pick.period, pick.quote, next(numbers), pick.score, pick.superseded, is_forecast
            )
        cited[pick.key] = known[place]
    return cited


async def draft_answer(
    asked: Understanding, finding: Finding | None, searched: Searched | None, snapshot: Snapshot, answerer: Answerer
) -> Answer:
    """Of a finding, a search or both, in which case the search's quotes follow."""
    if searched:
        answer = await _quoted(asked, searched, finding.evidence if finding else (), snapshot, answerer)
        if finding:
            answer = _led_by(finding, answer, asked.asks_more)
        elif asked.unmet:
            answer = replace(answer, answer=f"{flat(asked.unmet)}\n{answer.answer}", confidence=LOW)
    else:
        assert finding
        answer = _led_by(finding, Answer(asked.question, "", "", "local", asked.scope, finding.coverage), False)
    # A result keeps the first line.
    lines = [answer.answer, asked.conflict] if finding or asked.unmet else [asked.conflict, answer.answer]
    lines += gap_lines(answer.coverage, answer.scope, bool(answer.evidence))
    has_others = len(answer.coverage.searched) < len(snapshot.roster.dated)
    if asked.is_narrowed and has_others and not finding and answer.evidence and answer.confidence == LOW:
        lines.append("Documents of other dates may tell of it. To search those too, change --period to --near below.")
    status = PARTIAL if answer.coverage.failed else ANSWERED if answer.evidence or answer.result else NO_EVIDENCE
    return replace(answer, status=status, answer="\n".join(filter(None, lines)))


def _led_by(finding: Finding, quoted: Answer, asks_more: bool) -> Answer:
    more = tuple(item for item in quoted.evidence if item.n > len(finding.evidence))
    # The answer's command must find its evidence. If that is all the search's, the text names the one that found none.
    is_search = bool(more) and not finding.evidence
    text = finding.text + (f"\nTried first: {finding.query.command}" if is_search else "")
    if quoted.evidence and (asks_more or not finding.is_sure):
        text += f"\nA search finds:\n{quoted.answer}"
    # A figure may be read from a period other than the one that it covers, whose absence is then no gap.
    cited = range(1, 2 if finding.result and finding.result.kind == "value" else len(finding.evidence) + 1)
    others = {item.period for item in finding.evidence if item.n in cited}.difference(quoted.coverage.searched)
    coverage = replace(
        quoted.coverage,
        searched=tuple(sorted(others.union(quoted.coverage.searched))) if others else quoted.coverage.searched,
        not_indexed=() if others and finding.is_sure else quoted.coverage.not_indexed,
        failed=tuple(dict.fromkeys((*finding.coverage.failed, *quoted.coverage.failed))),
    )
    return replace(
        quoted,
        answer=text,
        coverage=coverage,
        evidence=(*finding.evidence, *more),
        points=(),
        path=(),
        warnings=finding.warnings,
        confidence=HIGH if finding.is_sure else LOW,
        result=finding.result,
        series=finding.series,
        query=quoted.query if is_search else finding.query,
    )


async def _quoted(
    asked: Understanding, searched: Searched, after: Sequence[Evidence], snapshot: Snapshot, answerer: Answerer
) -> Answer:
    plan, coverage = searched.plan, searched.coverage
    found, picks = searched.found, searched.picks
    if found.path and picks[: len(found.path)] != list(found.picks[: len(found.path)]):
        found = replace(found, path=())
    cited = numbered(picks, snapshot.roster, plan.query.forecast, after)
    evidence = tuple(dict.fromkeys(cited.values()))
    points: tuple[Point, ...] = tuple(to_points(found.points, cited))
    if points:
        points = tuple(await answerer.judge(asked.question, points, evidence))
        evidence = evidence if points else ()
    near = (name for unknown in plan.unknown_names for name in snapshot.alignment.suggest(unknown))
    suggestions = tuple(name for name in dict.fromkeys(near) if name not in plan.unknown_names)[:_SUGGESTIONS]
    scope = f"latest ({', '.join(coverage.searched)})" if plan.query.latest and coverage.searched else asked.scope
    if points:
        quotes = {cited[pick.key].n: pick.quote for pick in picks}
        text = overview_answer(points, evidence, quotes, coverage.searched, with_gist=plan.mode == "global")
    elif evidence:
        text = quoted_answer(found, cited, plan, coverage.searched)
    else:
        text = _why_nothing(plan, scope, coverage, snapshot, suggestions)
        if plan.query.version and found.absent:
            text = f"{_lacking(found, f' in {scope}', coverage)} {found.note}".strip()
    return Answer(
        question=asked.question,
        status="",
        answer="\n".join([*(_preface(plan, found, scope, coverage) if evidence else ()), text]),
        mode="global" if points else plan.mode,
        scope=scope,
        coverage=coverage,
        evidence=evidence,
        points=points,
        path=found.path,
        suggestions=suggestions,
        warnings=tuple(_warnings_for(plan, picks, found, coverage)),
        confidence=HIGH if found.confident else LOW,
        query=plan.query,
    )


def _lacking(found: Found, where: str, coverage: Coverage) -> str:
    """Nothing is claimed of a period that could not be asked."""
    return f"No document{' that could be searched' if coverage.failed else where} has {either(found.absent[:2])}."


def _preface(plan: Plan, found: Found, scope: str, coverage: Coverage) -> Iterator[str]:
    if not found.confident:
        where = "" if scope == ALL_PERIODS else f" in {scope}" if plan.query.version else " in scope"
        absent = f" {_lacking(found, where, coverage)}" if found.absent else ""
        yield f"{ONLY_NEAREST}{absent}"
    if plan.scope.foretold:
        yield f"That time has no documents yet. These are earlier {scope}, not results."
    if found.note:
        yield found.note


def gap_lines(coverage: Coverage, scope: str, has_evidence: bool) -> list[str]:
    """Periods with no documents are worth a line only where dates were asked for."""
    lines, missing = [], coverage.not_indexed
    if missing and scope != ALL_PERIODS and (has_evidence or coverage.searched):
        lines.append(not_indexed_line(missing))
    if coverage.undated:
        lines.append(f"{coverage.undated:,} undated document{' was' if coverage.undated == 1 else 's were'} left out.")
    if coverage.failed:
        lines.append(f"Could not be asked, so this may be incomplete: {', '.join(f.period for f in coverage.failed)}.")
    return lines


def _why_nothing(plan: Plan, scope: str, coverage: Coverage, snapshot: Snapshot, suggestions: Sequence[str]) -> str:
    known = [member.period.label for member in snapshot.roster.members]
    where = scope if plan.query.version and scope != ALL_PERIODS else runs(coverage.searched, known)
    if not plan.scope.members or (
        plan.query.near and not snapshot.roster.overlapping(plan.scope.named) and not plan.scope.foretold
    ):
        dated = [member.period.label for member in snapshot.roster.dated]
        others = f"The indexed periods are {runs(dated, dated)}." if dated else "No document has a date."
        return f"No documents are indexed for {plan.query.near or scope}. {others}"
    if plan.refused:
        near = f" Near names: {', '.join(map(flat, suggestions))}." if suggestions else ""
        return f"No document in {where} mentions {either(plan.unknown_names)}.{near}"
    absent = [target for target in plan.subjects if not target.ids]
    if absent and len(absent) == len(plan.targets):
        held = (f"{flat(target.name)} has documents in {runs(target.subject_in, known)}." for target in absent)
        return f"No document in {where} is about {either([target.name for target in absent])}. {' '.join(held)}"
    return f"Nothing in {where} answers this question."


def _warnings_for(plan: Plan, picks: Sequence[Pick], found: Found, coverage: Coverage) -> Iterator[str]:
    if picks and found.confident and found.absent:
        yield _lacking(found, " in scope", coverage)
    dates: defaultdict[str, dict[str, date]] = defaultdict(dict)
    for pick in picks:
        if pick.leads and (stated := pick.quote.document.stated_date) and pick.quote.document.subject:
            dates[pick.period].setdefault(pick.quote.document.subject, stated)
    for period, stated_by in sorted(dates.items()):
        if (max(stated_by.values()) - min(stated_by.values())).days > _DIFFERENT_DATES:
            listed = "; ".join(f"{flat(subject)}: {day}" for subject, day in stated_by.items())
            yield f"Documents filed under {period} state different dates ({listed}), so may not be comparable."


def either(names: Iterable[str], joiner: str = "or") -> str:
    return f" {joiner} ".join(f'"{flat(name)}"' for name in names)
