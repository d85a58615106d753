"""Choosing the evidence: each thing that was asked for gets its best quote, and then the best of the rest follow."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain

from eragraph.federator.search.found import Cell, Pick
from eragraph.federator.search.plan import Plan, terms_in
from eragraph.federator.search.rank import UNIT
from eragraph.shared.api.partition import Quote, Trait
from eragraph.shared.terms import count_words

# A period has nothing to say if its best is this far below the best for the same thing in another period.
_NOTHING = 6 * UNIT
_NAMING, _AS_GOOD = 3 * UNIT, 2 * UNIT
_NEARLY = {"cosine": 0.8, "bm25": 0.7}
# What is this far below the best of its cell is no evidence.
_UNRELATED = 10 * UNIT
# What a quote gives up for having all the words of one of the first few, and for being from the same document.
_SAID_BEFORE, _SAME_DOCUMENT, _FIRST_FEW = 5 * UNIT, UNIT / 4, 10
# What a quote gives up for its place in its cell, so that one subject's many good quotes do not crowd out another's.
_LATER_IN_CELL = 2 * UNIT
# Words that were found in this many periods are a formula, and are quoted only where they are about the best answer.
_FORMULA = 3
# Two sentences that have this share of their words in common have the same wording.
_SAME_WORDING = 0.75


def naming_first(ranked: Sequence[Pick], plan: Plan) -> list[Pick]:
    """Asked what was said of a topic, a quote that names it opens the reply, unless it ranks far below."""
    asked = plan.asked[0]
    if not (topic := asked.slots_in(plan.hints.said_of) & ~asked.absent):
        return list(ranked)

    def names_it(pick: Pick) -> bool:
        return not topic & ~asked.slots_in(pick.quote.text) and not pick.signals["states_nothing"]

    return sorted(ranked, key=lambda pick: -round(pick.score, 4) - _NAMING * names_it(pick))


def leaders(ranked: Sequence[Pick]) -> list[Pick]:
    """The best of each cell that has something to say."""
    best: dict[tuple[str, str], Pick] = {}
    firsts: dict[Cell, Pick] = {}
    for pick in ranked:
        top = best.setdefault((pick.cell.target, pick.cell.asked), pick)
        if pick.score >= top.score - _NOTHING and pick.cell not in firsts and is_on_topic(pick, top):
            firsts[pick.cell] = pick
    # A subject's later report tells of the earlier times too, so the newest that answers well goes first.
    good = (cell for cell, pick in firsts.items() if cell.target and pick.score >= ranked[0].score - _AS_GOOD)
    newest = max((cell.period for cell in good), default=None)
    return sorted(firsts.values(), key=lambda pick: pick.cell != Cell(ranked[0].cell.target, newest or ""))


def is_on_topic(pick: Pick, best: Pick) -> bool:
    """Whether it matches nearly as well by its own words or meaning, and not only by its place, date or kind."""
    if pick is best or not (pick.signals and best.signals):
        return True
    return any(pick.signals[name] >= share * best.signals[name] > 0 for name, share in _NEARLY.items())


def is_about_another(pick: Pick, best: Pick) -> bool:
    """Whether its document lacks a name of the question that the best one's has, as a look-alike's does."""
    return pick.signals.get("unnamed", 0) > best.signals.get("unnamed", 0) + 1 / 2


def select(ranked: Sequence[Pick], first: Sequence[Pick], plan: Plan) -> list[Pick]:
    """In the order of evidence, up to its size. A passage that leads several cells is listed for each."""
    cells: defaultdict[Cell, list[Pick]] = defaultdict(list)
    best: dict[tuple[str, str], float] = {}
    for pick in ranked:
        cells[pick.cell].append(pick)
        best.setdefault((pick.cell.target, pick.cell.asked), pick.score)
    others = [
        each for cell, picks in cells.items() for each in _weighed(picks, best[cell.target, cell.asked] - _NOTHING)
    ]
    others.sort(key=lambda entry: -entry[0])
    recurs = len({pick.period for pick in ranked}) >= _FORMULA
    wordings = {(terms_in(pick.quote.text), pick.period) for pick in ranked if recurs}
    fresh = (
        pick
        for _, pick in others
        if not recurs
        or pick.score >= best[pick.cell.target, pick.cell.asked] - UNIT
        or not _is_formula(pick.quote, wordings)
    )
    return list(within(chain((replace(pick, leads=True) for pick in first), fresh), plan.query.evidence_words))


def _is_formula(quote: Quote, wordings: Iterable[tuple[frozenset[str], str]]) -> bool:
    """A formula is touched up over the years. But the same words around another figure are news."""
    own, share = terms_in(quote.text), 1.0 if quote.traits & Trait.FIGURE else _SAME_WORDING
    # What has that share of these terms has one of any so many of them. Long ones are rare, so most wordings fail here.
    telling = frozenset(sorted(own, key=len)[math.ceil(share * len(own)) - 1 :])
    periods = {
        period
        for other, period in wordings
        if not telling.isdisjoint(other) and len(own & other) >= share * max(len(own), len(other))
    }
    return len(periods) >= _FORMULA


def _weighed(picks: Sequence[Pick], nothing: float) -> Iterator[tuple[float, Pick]]:
    """Each with the log of the chance that it is what its cell asks for, so that cells can be set side by side."""
    top = max(picks[0].score, nothing)
    odds = sum(math.exp((score - top) / UNIT) for score in (nothing, *(pick.score for pick in picks)))
    related = [pick for pick in picks if pick.score >= top - _UNRELATED]
    in_turn = [pick.score - _LATER_IN_CELL * math.log(n) for n, pick in enumerate(related, 1)]
    worths = in_turn if picks[0].cell.target else _varied(related)
    return ((worth - top - UNIT * math.log(odds), pick) for worth, pick in zip(worths, related, strict=True))


def _varied(picks: Sequence[Pick]) -> list[float]:
    """The scores, less what each pick repeats of better ones."""
    worths = []
    first = [terms_in(pick.quote.text) for pick in picks[:_FIRST_FEW]]
    documents = [pick.quote.document.id for pick in picks[:_FIRST_FEW]]
    for n, pick in enumerate(picks):
        own = terms_in(pick.quote.text)
        shared = max(map(len, map(own.intersection, first[:n])), default=0) / max(1, len(own))
        same = documents[:n].count(pick.quote.document.id)
        worths.append(pick.score - _SAID_BEFORE * shared**2 - _SAME_DOCUMENT * min(same, 4))
    return worths


def within(picks: Iterable[Pick], words: int) -> Iterator[Pick]:
    """Words that were quoted once are not quoted again, unless they lead a cell. The first is kept however long."""
    taken: set[tuple[str, int]] = set()
    said: set[tuple[str, str]] = set()
    for pick in picks:
        key, wording = pick.key, (pick.quote.document.subject, pick.quote.text)
        if key in taken:
            if pick.leads:
                yield pick
        elif wording in said and not pick.leads:
            continue
        elif (length := count_words(pick.quote.text)) <= words or not taken:
            taken.add(key)
            said.add(wording)
            words -= length
            yield pick
        else:
            words = 0
