"""A model's checked text as an answer. What stands around it, and how sure it is, are not left to the model."""

from dataclasses import replace

from eragraph.federator.research.citations import Checked, renumbered
from eragraph.federator.research.loop import Research
from eragraph.federator.writing.brief import as_brief
from eragraph.federator.writing.draft import gap_lines
from eragraph.shared.api.answers import ANSWERED, HIGH, LOW, NO_EVIDENCE, PARTIAL, Answer
from eragraph.shared.footnotes import without_links
from eragraph.shared.model.texts import CITATION, CallError, echoes_prompt

_NEAREST_ONLY = "Low confidence: these are only the nearest passages."


def opening_lines(draft: Answer) -> str:
    """The result, and a warning of low confidence."""
    lines, opening = draft.answer.splitlines(), []
    if draft.result:
        opening.append(next((line for line in lines if line.startswith(draft.result.text)), draft.result.text))
    if draft.confidence == LOW:
        first = next((line for line in lines if line not in opening), "")
        caution = first if first and not CITATION.search(first) else _NEAREST_ONLY
        opening.insert(0 if lines[:1] == [caution] else len(opening), caution)
    return "".join(f"{line}\n" for line in opening)


def after_research(draft: Answer, checked: Checked, research: Research) -> Answer:
    """With what the tools found. What was worked out at first stays only if the answer rests on it."""
    coverages, cited = [draft.coverage, *research.toolbox.coverages], set(checked.cited)
    failed = {failure.period: failure for coverage in coverages for failure in coverage.failed}
    searched = {period for coverage in coverages for period in coverage.searched} - failed.keys()
    worked = (n for part in ([draft.result] if draft.result else draft.series) for n in part.evidence)
    stands = draft.confidence == HIGH and not cited.isdisjoint(worked)
    is_found = checked.is_count or not cited.isdisjoint(item.n for item in research.evidence)
    return replace(
        draft,
        status=PARTIAL if failed else ANSWERED,
        evidence=tuple(dict.fromkeys((*draft.evidence, *research.evidence))),
        coverage=replace(draft.coverage, searched=tuple(sorted(searched)), failed=tuple(failed.values())),
        confidence=HIGH if is_found or checked.declines else draft.confidence,
        answer=draft.answer if stands else "",
        result=draft.result if stands else None,
        series=draft.series if stands else (),
        points=(),
        path=(),
    )


def stop_lines(reason: str) -> list[str]:
    return [f"The research was stopped, as {reason}. The answer may be incomplete."] if reason else []


def framed(draft: Answer, checked: Checked, is_brief: bool, stopped: str = "", is_renumbered: bool = False) -> Answer:
    if echoes_prompt(checked.text):
        raise CallError("Its reply repeated the prompt.")
    if not (checked.cited or checked.declines or checked.is_count):
        raise CallError("Its reply was cut off." if checked.is_cut else "Its reply cited none of the evidence.")
    if checked.declines and (draft.result or draft.series) and not is_brief:
        raise CallError("It found no answer, though one was worked out.")
    text = checked.text or "The evidence does not answer this question."
    limit = stop_lines(stopped)
    below = [*limit, *gap_lines(draft.coverage, draft.scope, has_evidence=True)]
    is_doubtful = stopped or checked.declines or not checked.is_sound
    answer = replace(
        draft,
        answer="\n".join([opening_lines(draft) + text, *below]),
        status=NO_EVIDENCE if checked.declines and draft.status == ANSWERED else draft.status,
        confidence=LOW if is_doubtful else draft.confidence,
        warnings=(*draft.warnings, *checked.warnings(), *limit),
    )
    if is_brief:
        return as_brief(renumbered(replace(answer, answer="\n\n".join([without_links(text), *below]))))
    return renumbered(answer) if is_renumbered else answer
