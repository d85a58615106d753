"""The one ranking function: a passage's named signals, each times its weight.

The weights are in `weights.json`. `python -m benchmarks DATA --only fit` fits them on all the sets together.
"""

import json
import math
import re
from collections.abc import Mapping, Sequence
from operator import mul
from pathlib import Path

from eragraph.federator.search.found import Pick
from eragraph.federator.search.plan import CLAUSE_END, Plan, SubQuery, clause_terms
from eragraph.shared.api.partition import DocumentInfo, Quote, Trait
from eragraph.shared.ranking import spaced, title_name
from eragraph.shared.terms import terms

WEIGHTS_FILE = Path(__file__).with_name("weights.json")
WEIGHTS: dict[str, dict[str, float]] = json.loads(WEIGHTS_FILE.read_text(encoding="utf-8"))
UNIT = 0.06
"""A passage that scores this much more than another is e times as likely to be the answer."""

_OPENING_CHARACTERS = 200
# With none of the question's words, a passage must be this close for its figure to be the one that is asked for.
_RELATED_COSINE = 0.3
# What a link leads to is set against what was found directly, which may have none of the question's words.
_MOST_BM25 = 2.0
_NO_STATEMENT = Trait.QUESTION | Trait.FILLER
_YEARS = frozenset(map(str, range(1900, 2100)))
_TIME = re.compile(r"\b(?:(?:19|20)\d\d|yesterday|ago|last|next|recently|today|\w+day)\b|\d[年月日]", re.IGNORECASE)
_BECAUSE = re.compile(r"\b(?:because|due to|so that|since|driven by|reason|in order)\b|因为|由于", re.IGNORECASE)
# "Total sales" and "quarterly sales" are the sales, where "online sales" are a part of them.
_WHOLE = frozenset(
    [CLAUSE_END, *terms("total overall consolidated group company net quarter quarterly q1 q2 q3 q4 annual year")]
)


def score(signals: Mapping[str, float], table: str = "rank") -> float:
    return float(sum(map(mul, map(WEIGHTS[table].__getitem__, signals), signals.values())))


def parts_of(pick: Pick) -> dict[str, float]:
    parts = {name: round(WEIGHTS["rank"][name] * value, 3) for name, value in pick.signals.items()}
    return {name: part for name, part in parts.items() if part}


def rank(picks: Sequence[Pick], plan: Plan, among: Sequence[Pick] = ()) -> list[Pick]:
    """The picks with their signals and scores, best first. BM25 is set against the best of these, or of `among`."""
    tops = {asked.label: 1e-6 for asked in plan.asked}
    for pick in among or picks:
        assert pick.hit
        tops[pick.cell.asked] = max(tops[pick.cell.asked], pick.hit.bm25)
    rankers = {asked.label: _Ranker(asked, plan, tops[asked.label]) for asked in plan.asked}
    return best_first([rankers[pick.cell.asked].scored(pick) for pick in picks])


def best_first(picks: Sequence[Pick]) -> list[Pick]:
    """Of equals, such as one sentence in several versions, the newest."""
    return sorted(picks, key=lambda p: (-round(p.score, 4), -p.quote.document.date.start.toordinal(), p.key))


class _Ranker:
    """For one asked thing. What passages share, such as a title or a heading, is worked out once."""

    def __init__(self, asked: SubQuery, plan: Plan, top_bm25: float) -> None:
        self._asked, self._plan, self._top_bm25 = asked, plan, top_bm25
        self._question = spaced(plan.hints.question)
        self._names = [slots for name in plan.queries.names if (slots := asked.slots_in(name) & ~asked.absent)]
        self._figure_worth = 1.0 if plan.subjects else plan.hints.answer_type.amount / 2
        self._documents: dict[str, tuple[int, float, float]] = {}

    def scored(self, pick: Pick) -> Pick:
        """Its `slots` count its heading and its document's title."""
        hit, quote, asked = pick.hit, pick.quote, self._asked
        assert hit
        title, title_named, dated = self._of_document(quote.document)
        own, heading, names = asked.slots_in(quote.text), asked.slots_in(quote.context), asked.name_slots
        held, is_a_title = own | heading | title, is_title(quote)
        value, unqualified = _phrase(quote.text, asked) if own else (0.0, 0.0)
        only_named = bool(own) and not own & ~asked.common_names
        is_related = bool(held) or hit.cosine >= _RELATED_COSINE
        signals = {
            # How well it matches, alone and with what is around it.
            "cosine": hit.cosine,
            "bm25": min(hit.bm25 / self._top_bm25, _MOST_BM25),
            "words": asked.weight(hit.around.near_slots | held),
            "lead": max(0.0, hit.around.lead - (hit.cosine + hit.bm25) / 2),
            "next": hit.around.cosine_after,
            "heading": asked.weight(heading & ~names | title),
            # Whether it is about those who are named, or by them.
            "unnamed": self._unnamed(hit.around.document_slots | held) if self._names else 0.0,
            "speaker": float(bool(heading & names)),
            "title_named": title_named,
            # Whether it is the kind of statement that answers.
            "opening": 0.0 if is_a_title else math.exp(-quote.start / _OPENING_CHARACTERS),
            "states_nothing": float(is_a_title or only_named or bool(quote.traits & _NO_STATEMENT)),
            "wanted_kind": float(_is_wanted(quote, asked, self._plan)),
            "figure": self._figure_worth if quote.traits & Trait.FIGURE and is_related else 0.0,
            "value": value,
            "unqualified": unqualified,
            # Whether it is of the right time.
            "dated": dated,
        }
        return Pick(
            pick.period, quote, score(signals), pick.cell, pick.leads, pick.superseded, hit, signals, held, pick.via
        )

    def _of_document(self, document: DocumentInfo) -> tuple[int, float, float]:
        """The question's words in its title, whether the question names it, and how close its date is."""
        if document.id not in self._documents:
            slots, name = self._asked.slots_in(document.title), title_name(document.title)
            is_named = bool(slots and name and name in self._question)
            self._documents[document.id] = slots, float(is_named), self._plan.scope.closeness(document.date)
        return self._documents[document.id]

    def _unnamed(self, held: int) -> float:
        """How much of the question's names is missing. A look-alike has part of a name, which counts for little."""
        weight = self._asked.weight
        found = sum(weight(slots & held) ** 2 / weight(slots) for slots in self._names)
        return 1 - found / sum(map(weight, self._names))


def is_title(quote: Quote) -> bool:
    """A heading; or a first line that is no sentence, which is how plain text gives its title."""
    return bool(quote.traits & Trait.HEADING) or (not quote.start and quote.text[-1].isalnum())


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
    found = clause_terms(text)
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
