"""Local search: retrieve, rank, follow links and select; and judge whether what was found is an answer."""

import math
import re
from collections.abc import Iterator, Sequence

from eragraph.federator.members.fanout import FanOut
from eragraph.federator.members.snapshot import Snapshot
from eragraph.federator.search.found import Cell, Found, Pick, slots_of
from eragraph.federator.search.links import answering_chain, follow_links
from eragraph.federator.search.plan import Plan
from eragraph.federator.search.rank import rank, score
from eragraph.federator.search.retrieve import retrieve
from eragraph.federator.search.select import leaders, select
from eragraph.shared.api.partition import Quote, Trait
from eragraph.shared.language import word_list
from eragraph.shared.periods import DateRange, add_months
from eragraph.shared.terms import count_words

_JUDGED = 5
# With none of the question's words, a passage no closer than this has nothing to do with it.
_UNRELATED_COSINE = 0.2
_LEANS = re.compile(rf"(?:{'|'.join(word_list('leaning_openers'))})\b")
_FEW_WORDS, _WORDS_AT_A_GLANCE = 7, 45


async def search_locally(plan: Plan, snapshot: Snapshot, fan: FanOut, with_background: bool) -> Found:
    candidates, background = await retrieve(plan, fan, with_background)
    if time := plan.scope.foretold:
        year = fan.roster.calendar.fiscal_year_of(time.start)
        candidates = [pick for pick in candidates if _foretells(pick.quote, time, year)]
    ranked = await follow_links(rank(candidates, plan), plan, snapshot, fan)
    if all(not pick.slots and pick.signals["cosine"] < _UNRELATED_COSINE for pick in ranked[:_JUDGED]):
        return Found(background=background)
    steps, path = answering_chain(ranked, plan)
    first = steps or leaders(ranked)
    empty = () if steps else tuple(_empty_cells({pick.cell for pick in first}, plan, fan))
    if not (steps or plan.is_grid):
        first[1:1] = await _needed_neighbours(first[0], ranked, fan)
    asked = plan.asked[0]
    # Passages that share only the name with the question, when its other words are nowhere, are not about it.
    only_named = bool(asked.name_slots and asked.absent) and not asked.weight(~asked.name_slots & ~asked.absent)
    confident = bool(steps) or (score(confidence_signals(ranked, plan), "confidence") >= 0 and not only_named)
    return Found(
        tuple(select(ranked, first, plan)),
        empty,
        path,
        background=background,
        confident=confident,
        absent=tuple(plan.unknown_names or plan.absent),
    )


def confidence_signals(ranked: Sequence[Pick], plan: Plan) -> dict[str, float]:
    """Of the best few passages, on scales that mean the same for every question."""
    asked = next(each for each in plan.asked if each.label == ranked[0].cell.asked)
    own = [pick for pick in ranked if pick.cell.asked == asked.label]
    top = own[:_JUDGED]
    return {
        "base": 1.0,
        "cosine": max(pick.signals["cosine"] for pick in top),
        "words": max(asked.weight(pick.slots) for pick in top),
        "question_length": math.log(1 + len(asked.query.slot_weights)),
        "margin": own[0].score - own[: 2 * _JUDGED + 1][-1].score,
        "name_unknown": float(any(name.is_proper for name in plan.unknown)),
        "name_missed": float(bool(asked.name_slots & ~slots_of(top))),
    }


def _foretells(quote: Quote, time: DateRange, year: int) -> bool:
    """A plan speaks of a time with no documents if it names its year, or is made less than a year before."""
    soon = add_months(quote.document.date.end, 12) > time.start
    return bool(quote.traits & Trait.FORECAST) and (soon or str(year) in quote.text)


def _empty_cells(led: set[Cell], plan: Plan, fan: FanOut) -> Iterator[Cell]:
    """A period whose server failed is not empty."""
    periods = [member.period.label for member in plan.scope.members if not fan.is_down(member)]
    for target in [subject.name for subject in plan.subjects] or [""]:
        for asked in plan.asked:
            if not any((cell.target, cell.asked) == (target, asked.label) for cell in led):
                yield Cell(target, "", asked.label)
            elif plan.scope.by_period:
                yield from (cell for period in periods if (cell := Cell(target, period, asked.label)) not in led)


async def _needed_neighbours(best: Pick, ranked: Sequence[Pick], fan: FanOut) -> list[Pick]:
    """What a few words or an "It" lean on; and what follows a question or a lead-in, or goes on with an "It"."""
    quote, size = best.quote, fan.roster.by_label[best.period].info.passages
    if quote.traits & Trait.ROW:
        return []
    beside = await fan.fetch((best.period, n) for n in (quote.passage - 1, quote.passage + 1) if 0 <= n < size)
    opens = bool(quote.traits & (Trait.QUESTION | Trait.HEADING)) or quote.text.endswith((":", "："))

    def is_needed(other: Quote) -> bool:
        earlier, later = sorted((quote, other), key=lambda each: each.passage)
        fits = other.context == quote.context and count_words(f"{quote.text} {other.text}") <= _WORDS_AT_A_GLANCE
        leans = bool(_LEANS.match(later.text)) or (count_words(quote.text) < _FEW_WORDS and later is quote)
        return other.document.id == quote.document.id and (earlier is quote if opens else fits and leans)

    known = {pick.key: pick for pick in ranked}
    needed = ((key, other) for key, other in beside.items() if is_needed(other))
    return [known.get(key) or Pick(best.period, other, best.score, best.cell) for key, other in needed]
