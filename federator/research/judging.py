"""A model as judge: of the points of a global search, in batches that cross periods, and of doubtful pairs of names."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from eragraph.federator.alignment.decisions import Doubt, Doubted, Judge, Verdict
from eragraph.federator.research.context import period_list, plain
from eragraph.shared.api.answers import Evidence, Point
from eragraph.shared.errors import ModelError, UsageError
from eragraph.shared.model.calls import each, run
from eragraph.shared.model.numbers import claimed_figures, stands_in_quote
from eragraph.shared.model.settings import Model
from eragraph.shared.model.spending import Spending
from eragraph.shared.model.texts import (
    Prompt,
    Reply,
    as_number,
    as_text,
    as_whole_numbers,
    batches,
    clip,
    instructions,
    json_objects,
    line_tokens,
    sections,
)
from eragraph.shared.terms import count_tokens

_BATCH_TOKENS = 1_900
"""Small batches are judged side by side, and sooner; each repeats the instructions."""
_REPLY_TOKENS_A_POINT = 90
_MOST_QUOTES = 3
_TITLE_TOKENS, _QUOTE_TOKENS, _WRITTEN_TOKENS = 20, 60, 120

_VERDICT_TOKENS = 120
_FIELD_TOKENS = 120

_log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Batch:
    prompt: Prompt
    points: Mapping[int, Point]
    """By the id that each has in the prompt, which is its rank."""


def point_batches(
    question: str, points: Sequence[Point], evidence: Mapping[int, Evidence], wording: str, allowance: int, room: int
) -> list[Batch]:
    """The leading points that `allowance` covers. It shows more points with fewer quotes before it drops any."""
    overhead = count_tokens(wording) + count_tokens(sections(question=question, points="-"))
    size = min(_BATCH_TOKENS, min(room, allowance) - overhead)
    for quotes in range(_MOST_QUOTES, 0, -1):
        shown = [(rank, _shown(rank, point, evidence, quotes)) for rank, point in enumerate(points, 1)]
        runs = batches(shown, lambda item: line_tokens(item[1]), size)
        if sum(line_tokens(text) for _, text in shown) + overhead * len(runs) <= allowance:
            break
    made = []
    for taken in runs:
        allowance -= overhead
        kept = [(rank, text) for rank, text in taken if (allowance := allowance - line_tokens(text)) >= 0]
        if kept:
            data = sections(question=question, points="\n".join(text for _, text in kept))
            prompt = Prompt(wording, data, _REPLY_TOKENS_A_POINT * len(kept))
            made.append(Batch(prompt, {rank: points[rank - 1] for rank, _ in kept}))
    return made


def read_judgements(batch: Batch, evidence: Mapping[int, Evidence], reply: Reply) -> dict[int, Point]:
    """The points that the model scored, by rank. A rewriting with a figure that the quotes lack is not taken."""
    judged: dict[int, Point] = {}
    for entry in json_objects(reply.text, "score"):
        rank, score = next(iter(as_whole_numbers(entry.get("id"))), 0), as_number(entry["score"])
        if rank not in batch.points or score is None:
            continue
        point, text = batch.points[rank], plain(as_text(entry.get("text")), _WRITTEN_TOKENS)
        used = [n for n in as_whole_numbers(entry.get("evidence")) if n in point.evidence]
        quotes = [evidence[n] for n in point.evidence if n in evidence]
        held = (any(stands_in_quote(figure, quote) for quote in quotes) for figure in claimed_figures(text))
        is_sound = any(map(str.isalnum, text)) and all(held)
        judged[rank] = replace(
            point,
            text=text if is_sound else point.text,
            score=min(max(score, 0.0), 100.0),
            evidence=tuple(dict.fromkeys([*used, *point.evidence])),
        )
    return judged


def reduce_points(shown: Mapping[int, Point], judged: Mapping[int, Point]) -> list[Point]:
    """Drop the zeros and rank. A point that was shown but not judged stays, below those that were."""
    useful = sorted((judged[rank] for rank in sorted(judged) if judged[rank].score), key=lambda point: -point.score)
    lowest = useful[-1].score if useful else 100.0
    return useful + [replace(p, score=min(p.score, lowest)) for rank, p in sorted(shown.items()) if rank not in judged]


def _shown(rank: int, point: Point, evidence: Mapping[int, Evidence], quotes: int) -> str:
    own = [evidence[n] for n in point.evidence if n in evidence]
    by_time = sorted(own, key=lambda item: item.period)
    # The best quote, then the newest and the oldest, so that a change over time can be seen.
    chosen = list(dict.fromkeys([*own[:1], *by_time[-1:], *by_time[:1], *own]))[:quotes]
    support = f"; documents: {point.documents}" if point.documents else ""
    lines = [f"id {rank}: {plain(point.title, _TITLE_TOKENS)} ({period_list(point.periods)}{support})"]
    if not any(item.text in point.text for item in own):
        lines.append(plain(point.text, _QUOTE_TOKENS))
    for item in chosen:
        about = " ".join(filter(None, (item.period, plain(item.subject, _TITLE_TOKENS))))
        lines.append(f"[{item.n}] {about}: {plain(item.text, _QUOTE_TOKENS)}")
    return "\n".join(lines)


def alignment_judge(model: Model) -> Judge:
    """Each round of doubts has the model's token budget to itself."""

    def judge(doubts: Sequence[Doubt]) -> list[Verdict | None]:
        spending = Spending(model)
        verdicts: list[Verdict | None] = [None] * len(doubts)

        async def decide(n: int) -> None:
            data = "\n".join(sections(thing=_describe(one)) for one in (doubts[n].first, doubts[n].second))
            prompt = Prompt(instructions("judge_alignment", model.prompts), data, _VERDICT_TOKENS)
            verdicts[n] = _verdict(await spending.ask(prompt))

        try:
            run(each(range(len(doubts)), decide, model.concurrency))
        except (ModelError, UsageError) as error:
            _log.warning("%d doubtful pairs of names were not judged, and stay apart. %s", verdicts.count(None), error)
        tokens = spending.usage.prompt_tokens + spending.usage.completion_tokens
        _log.info("Judging names took %d model calls and %d tokens.", spending.usage.calls, tokens)
        return verdicts

    return judge


def _describe(one: Doubted) -> str:
    fields = {
        "name": one.name,
        "type": one.type,
        "period": one.period,
        "description": one.description,
        "mentioned with": "; ".join(one.neighbours),
    }
    return "\n".join(f"{label}: {clip(value, _FIELD_TOKENS)}" for label, value in fields.items() if value)


def _verdict(reply: Reply) -> Verdict | None:
    found = next(iter(json_objects(reply.text, "same")), {})
    same = {"true": True, "false": False}.get(str(found.get("same")).lower())
    reason = clip(as_text(found.get("reason")), _VERDICT_TOKENS)
    return Verdict(same, reason) if same is not None and reason else None
