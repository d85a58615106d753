"""The one ranking function: a passage's named signals, each times its weight.

The weights are in `weights.json`. `python -m benchmarks DATA --only fit` fits them on all the sets together.
"""

import json
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from eragraph.federator.search.found import Pick
from eragraph.federator.search.plan import Plan, SubQuery
from eragraph.shared.api.partition import Hit, Quote, Trait
from eragraph.shared.ranking import spaced, title_name
from eragraph.shared.terms import terms

WEIGHTS_FILE = Path(__file__).with_name("weights.json")
WEIGHTS: dict[str, dict[str, float]] = json.loads(WEIGHTS_FILE.read_text(encoding="utf-8"))
UNIT = 0.06
"""A passage that scores this much more than another is e times as likely to be the answer."""

_OPENING_CHARACTERS = 200
_CLAUSE_END = re.compile(r"[,.:;](?:\s|$)|[，。：；]")
_YEARS = frozenset(map(str, range(1900, 2100)))
_TIME = re.compile(r"\b(?:(?:19|20)\d\d|yesterday|ago|last|next|recently|today|\w+day)\b|\d[年月日]", re.IGNORECASE)
_BECAUSE = re.compile(r"\b(?:because|due to|so that|since|driven by|reason|in order)\b|因为|由于", re.IGNORECASE)
# "Total sales" and "quarterly sales" are the sales, where "online sales" are a part of them.
_WHOLE = frozenset(
    [",", *terms("total overall consolidated group company net quarter quarterly q1 q2 q3 q4 annual year")]
)


def score(signals: Mapping[str, float], table: str = "rank") -> float:
    weights = WEIGHTS[table]
    return sum(weights[name] * value for name, value in signals.items())


def parts_of(pick: Pick) -> dict[str, float]:
    parts = {name: round(WEIGHTS["rank"][name] * value, 3) for name, value in pick.signals.items()}
    return {name: part for name, part in parts.items() if part}


def rank(picks: Sequence[Pick], plan: Plan, among: Sequence[Pick] = ()) -> list[Pick]:
    """The picks with their signals and scores, best first. BM25 is set against the best of these, or of `among`."""
    asked = {each.label: each for each in plan.asked}
    tops = dict.fromkeys(asked, 1e-6)
    for pick in among or picks:
        assert pick.hit
        tops[pick.cell.asked] = max(tops[pick.cell.asked], pick.hit.bm25)
    question, ranked = spaced(plan.hints.question), []
    for pick in picks:
        assert pick.hit
        own = asked[pick.cell.asked]
        signals, slots = _signals(pick.hit, pick.quote, own, plan, question, tops[own.label])
        ranked.append(replace(pick, score=score(signals), signals=signals, slots=slots))
    return best_first(ranked)


def best_first(picks: Sequence[Pick]) -> list[Pick]:
    """Of equals, such as one sentence in several versions, the newest."""
    return sorted(picks, key=lambda p: (-round(p.score, 4), -p.quote.document.date.start.toordinal(), p.key))


def _signals(
    hit: Hit, quote: Quote, asked: SubQuery, plan: Plan, question: str, top: float
) -> tuple[dict[str, float], int]:
    """With the question's words that the passage holds, counting its heading and its document's title."""
    around, document, names = hit.around, quote.document, asked.name_slots
    own, heading, title = map(asked.slots_in, (quote.text, quote.context, document.title))
    held = own | heading | title
    value, unqualified = _phrase(quote.text, asked) if own else (0.0, 0.0)
    only_named = bool(own) and not own & ~asked.common_names
    signals = {
        # How well it matches, alone and with what is around it.
        "cosine": hit.cosine,
        "bm25": hit.bm25 / top,
        "words": asked.weight(around.near_slots | held),
        "lead": max(0.0, around.lead - (hit.cosine + hit.bm25) / 2),
        "next": around.cosine_after,
        "heading": asked.weight(heading & ~names | title),
        # Whether it is about those who are named, or by them.
        "unnamed": _unnamed(around.document_slots | held, asked, plan),
        "speaker": float(bool(heading & names)),
        "title_named": float(bool(title and (named := title_name(document.title)) and named in question)),
        # Whether it is the kind of statement that answers.
        "opening": math.exp(-quote.start / _OPENING_CHARACTERS) * (not is_title(quote)),
        "states_nothing": float(is_title(quote) or only_named or bool(quote.traits & (Trait.QUESTION | Trait.FILLER))),
        "wanted_kind": float(_is_wanted(quote, asked, plan)),
        "figure": bool(quote.traits & Trait.FIGURE) * (1.0 if plan.subjects else plan.hints.answer_type.amount / 2),
        "value": value,
        "unqualified": unqualified,
        # Whether it is of the right time.
        "dated": plan.scope.closeness(document.date),
    }
    return signals, held


def is_title(quote: Quote) -> bool:
    """A heading; or a first line that is no sentence, which is how plain text gives its title."""
    return bool(quote.traits & Trait.HEADING) or (not quote.start and quote.text[-1].isalnum())


def _unnamed(held: int, asked: SubQuery, plan: Plan) -> float:
    """How much of the question's names is missing. A look-alike has part of a name, and a part counts for little."""
    names = [slots for name in plan.queries.names if (slots := asked.slots_in(name) & ~asked.absent)]
    found = sum(asked.weight(slots & held) ** 2 / asked.weight(slots) for slots in names)
    return 1 - found / sum(map(asked.weight, names)) if names else 0.0


def _is_wanted(quote: Quote, asked: SubQuery, plan: Plan) -> bool:
    answer_type = plan.hints.answer_type
    return bool(
        (answer_type.time and _TIME.search(quote.text))
        or (answer_type.name and not plan.named_ids.issuperset(quote.names))
        or (answer_type.reason and _BECAUSE.search(quote.text))
        or (asked.forecast and quote.traits & Trait.FORECAST)
    )


def _phrase(text: str, asked: SubQuery) -> tuple[float, float]:
    """The weight of the best run of asked words: if a figure stands by it, and if no word before it narrows it."""
    found = _clause_terms(text)
    best, first, last, held, start = 0.0, 0, 0, 0, 0
    for position, term in enumerate(found):
        if mask := asked.masks.get(term, 0):
            start, held = start if held else position, held | mask
            if (weight := asked.weight(held)) > best:
                best, first, last = weight, start, position + 1
        else:
            held = 0
    beside = (*found[max(0, first - 2) : first], *found[last : last + 4])
    has_value = any(term[0].isdigit() and term not in _YEARS for term in beside)
    return best * has_value, best * (first == 0 or found[first - 1] in _WHOLE)


@lru_cache(maxsize=4096)
def _clause_terms(text: str) -> list[str]:
    return [term for clause in _CLAUSE_END.split(text) for term in (*terms(clause), ",")]
