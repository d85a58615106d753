"""From what a search found to a cited answer, with no language model."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date

from eragraph.federator.answerer import Answerer
from eragraph.federator.members.evidence import to_evidence
from eragraph.federator.members.snapshot import Snapshot
from eragraph.federator.search.found import Found, Pick, Written
from eragraph.federator.search.plan import Plan
from eragraph.federator.search.window import ALL_PERIODS
from eragraph.federator.writing.lines import flat, runs
from eragraph.federator.writing.overview import overview_answer, to_points
from eragraph.federator.writing.quoting import quoted_answer
from eragraph.shared.api.answers import ANSWERED, HIGH, LOW, NO_EVIDENCE, PARTIAL, Answer, Coverage, Evidence
from eragraph.shared.api.partition import Trait

_SUGGESTIONS = 5
# Quarters that end more than this many days apart are different months of business.
_DIFFERENT_DATES = 20


async def draft_answer(plan: Plan, found: Found, coverage: Coverage, snapshot: Snapshot, answerer: Answerer) -> Answer:
    least = plan.question.min_score
    picks = [pick for pick in found.picks if least is None or pick.score >= least]
    if found.path and picks[: len(found.path)] != list(found.picks[: len(found.path)]):
        found = replace(found, path=())
    cited = _numbered(picks, plan, snapshot)
    evidence = tuple(cited.values())
    points = tuple(to_points(found.points, cited))
    if points:
        points = tuple(await answerer.judge(plan.question.text, points, evidence))
        evidence = evidence if points else ()
    near = (name for unknown in plan.unknown_names for name in snapshot.alignment.suggest(unknown))
    suggestions = tuple(name for name in dict.fromkeys(near) if name not in plan.unknown_names)[:_SUGGESTIONS]
    written = found.writer(cited) if found.writer and len(picks) == len(found.picks) else Written("")
    if written.text:
        text = written.text
    elif points:
        text = overview_answer(points, evidence, {cited[pick.key].n: pick.quote for pick in picks}, coverage.searched)
    elif evidence:
        text = quoted_answer(found, cited, plan, coverage.searched)
    else:
        text = _why_nothing(plan, coverage, snapshot, suggestions)
    lines = [*_preface(plan, found, bool(evidence)), text]
    # A result keeps the first line.
    lines = lines + _conflict(plan) if written.result else _conflict(plan) + lines
    return Answer(
        question=plan.question.text,
        status=PARTIAL if coverage.failed else ANSWERED if evidence else NO_EVIDENCE,
        answer="\n".join([*lines, *gap_lines(coverage, plan.scope.label, bool(evidence))]),
        mode=plan.mode,
        scope=plan.scope.label,
        coverage=coverage,
        evidence=evidence,
        points=points,
        path=found.path,
        suggestions=suggestions,
        warnings=tuple(_warnings_for(plan, picks, found.confident)),
        confidence=HIGH if found.confident else LOW,
        result=written.result,
        series=written.series,
    )


def _numbered(picks: Sequence[Pick], plan: Plan, snapshot: Snapshot) -> dict[tuple[str, int], Evidence]:
    cited: dict[tuple[str, int], Evidence] = {}
    for pick in picks:
        if pick.key not in cited:
            forecast = plan.forecast and bool(pick.quote.traits & Trait.FORECAST)
            cited[pick.key] = to_evidence(
                snapshot.roster, pick.period, pick.quote, len(cited) + 1, pick.score, pick.superseded, forecast
            )
    return cited


def _preface(plan: Plan, found: Found, has_evidence: bool) -> Iterator[str]:
    if not has_evidence:
        return
    if not found.confident:
        absent = (
            f" No document {'' if plan.scope.label == ALL_PERIODS else 'in scope '}has {_either(plan.absent[:2])}."
            if plan.absent
            else ""
        )
        yield f"Only the nearest passages.{absent}"
    if plan.scope.foretold:
        yield f"That time has no documents yet. These are earlier {plan.scope.label}, not results."
    if found.note:
        yield found.note


def _conflict(plan: Plan) -> list[str]:
    if not plan.scope.overruled or plan.question.only:
        return []
    return [f"The question names {plan.scope.overruled}, but only {plan.scope.label} was chosen and searched."]


def gap_lines(coverage: Coverage, scope: str, has_evidence: bool) -> list[str]:
    """Periods with no documents are worth a line only where dates were asked for."""
    lines = []
    if coverage.not_indexed and scope != ALL_PERIODS and (has_evidence or coverage.searched):
        lines.append(
            f"Not indexed: {runs(coverage.not_indexed, ()) if len(coverage.not_indexed) < 7 else _count(coverage)}."
        )
    if coverage.failed:
        lines.append(f"Could not be asked, so this may be incomplete: {', '.join(f.period for f in coverage.failed)}.")
    return lines


def _count(coverage: Coverage) -> str:
    return f"{len(coverage.not_indexed)} periods between {coverage.not_indexed[0]} and {coverage.not_indexed[-1]}"


def _why_nothing(plan: Plan, coverage: Coverage, snapshot: Snapshot, suggestions: Sequence[str]) -> str:
    known = [member.period.label for member in snapshot.roster.members]
    if not known:
        return "Nothing is indexed yet. Add documents with `eragraph index`."
    where = runs(coverage.searched, known)
    earlier = bool(coverage.searched or coverage.not_indexed) and known[0] < min(
        (*coverage.searched, *coverage.not_indexed)
    )
    hint = ' A document from before may still be in force: add "as of" and a date.' if earlier else ""
    if not plan.scope.members:
        return f"No documents are indexed for {plan.scope.label}. The indexed periods are {runs(known, known)}."
    if plan.refused:
        near = f" Near names: {', '.join(map(flat, suggestions))}." if suggestions else ""
        return f"No document in {where} mentions {_either(plan.unknown_names)}.{near}"
    absent = [target for target in plan.targets if target.is_subject and not target.ids]
    if absent and len(absent) == len(plan.targets):
        held = (f"{flat(target.name)} has documents in {runs(target.subject_in, known)}." for target in absent)
        return f"No document in {where} is about {_either([target.name for target in absent])}. {' '.join(held)}"
    return f"Nothing in {where} answers this question.{hint}"


def _warnings_for(plan: Plan, picks: Sequence[Pick], confident: bool) -> Iterator[str]:
    if picks and confident and plan.mode != "global" and (absent := plan.unknown_names or plan.absent):
        yield f"No document in scope has {_either(absent)}."
    dates: defaultdict[str, dict[str, date]] = defaultdict(dict)
    for pick in picks:
        if pick.leads and (stated := pick.quote.document.stated_date) and pick.quote.document.subject:
            dates[pick.period].setdefault(pick.quote.document.subject, stated)
    for period, stated_by in sorted(dates.items()):
        if (max(stated_by.values()) - min(stated_by.values())).days > _DIFFERENT_DATES:
            listed = "; ".join(f"{flat(subject)}: {day}" for subject, day in stated_by.items())
            yield f"Documents filed under {period} state different dates ({listed}), so may not be comparable."


def _either(names: Sequence[str]) -> str:
    return " or ".join(f'"{flat(name)}"' for name in names)
