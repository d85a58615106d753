"""One question, from its words to its cited answer."""

import time
from dataclasses import replace
from functools import partial

from eragraph.federator.answerer import Answerer, Background, Refinement
from eragraph.federator.answers.events import find_event
from eragraph.federator.change.questions import answer_change
from eragraph.federator.members.coverage import coverage_of
from eragraph.federator.members.evidence import quote_id
from eragraph.federator.members.fanout import FanOut
from eragraph.federator.members.snapshot import Snapshot
from eragraph.federator.query.wanted import EVENTS, Wanted, read_wanted
from eragraph.federator.search.found import Found
from eragraph.federator.search.global_search import search_globally
from eragraph.federator.search.local import better_elsewhere, chosen_evidence, may_lie_elsewhere, search_locally
from eragraph.federator.search.plan import Plan, make_plan
from eragraph.federator.search.rank import parts_of
from eragraph.federator.search.terms import QueryVectors
from eragraph.federator.versions.in_force import Asking, answer_in_force
from eragraph.federator.writing.draft import draft_answer
from eragraph.shared.api.answers import Answer, Explanation, Question, ScoreParts
from eragraph.shared.errors import UnavailableError


async def answer_question(
    question: Question, refined: Refinement, answerer: Answerer, vectors: QueryVectors, snapshot: Snapshot, fan: FanOut
) -> tuple[Answer, tuple[Background, ...]]:
    """The answer in quotes, and the graph around it for a model to read."""
    if not snapshot.roster.embedder:
        # No partition has ever been reached, so nothing says how to embed the question.
        coverage_of(fan, snapshot.roster.members, ())
        raise UnavailableError("There is no period to ask yet. Add one with `eragraph index PATH --store DIR`.")
    began = time.perf_counter()
    wanted = read_wanted(refined.text, snapshot.roster.calendar)
    refined = replace(refined, text=wanted.text)
    search = partial(_search, snapshot=snapshot, fan=fan, with_background=answerer.reads_background)
    asking = Asking(question, refined.text, search, vectors, snapshot, fan)
    while True:
        failed_before = fan.failed_count
        plan = await make_plan(question, refined, snapshot, fan, vectors)
        worked = await _work_out(wanted, plan, asking)
        plan, found = worked or await answer_change(plan, asking) or await answer_in_force(plan, asking)
        # If the latest period turns out to be down, the one before it is the best that can be said.
        if not plan.scope.latest or fan.failed_count == failed_before:
            break
    if not (found.writer or found.note) and may_lie_elsewhere(plan, found):
        wider = await make_plan(question, refined, snapshot, fan, vectors, wider=True)
        elsewhere = await search(wider)
        if better := better_elsewhere(plan, found, elsewhere):
            plan, found = wider, better
    coverage = coverage_of(fan, plan.scope.members, plan.scope.expected, question.require_all)
    answer = await draft_answer(plan, found, coverage, snapshot, answerer)
    if question.explain:
        explanation = Explanation(
            entities=tuple(target.name for target in plan.targets),
            asked=tuple(asked.text for asked in plan.asked[1:] or plan.asked if asked.text),
            why_mode=plan.why_mode,
            partitions=fan.work(),
            embedding_milliseconds=round(1000 * vectors.seconds, 2),
            milliseconds=round(1000 * (time.perf_counter() - began), 2),
            scores=_scores(found, answer),
        )
        answer = replace(answer, explanation=explanation)
    return answer, found.background


def _scores(found: Found, answer: Answer) -> tuple[ScoreParts, ...]:
    picks = {quote_id(pick.period, pick.quote): pick for pick in reversed(found.picks)}
    quoted = ((item.n, picks.get(item.id)) for item in answer.evidence)
    return tuple(ScoreParts(n, parts_of(pick)) for n, pick in quoted if pick and pick.signals)


async def _search(plan: Plan, snapshot: Snapshot, fan: FanOut, with_background: bool) -> Found:
    if plan.question.only:
        return await chosen_evidence(plan, fan)
    if not plan.scope.members or plan.refused:
        return Found()
    if plan.mode == "global":
        found = await search_globally(plan, snapshot, fan)
        # Documents too few or too short to have communities can still be quoted.
        if found.picks:
            return found
    return await search_locally(plan, snapshot, fan, with_background)


async def _work_out(wanted: Wanted, plan: Plan, asking: Asking) -> tuple[Plan, Found] | None:
    searched = plan.scope.members and not (plan.refused or plan.question.only)
    if not (wanted.kind and searched) or plan.question.mode in ("naive", "global", "relations"):
        return None
    found = await find_event(wanted, plan, asking) if wanted.kind in EVENTS else None
    return (plan, found) if found else None
