"""How likely it is that the written reply is right: a logistic regression on a few signals of its first quote."""

from collections.abc import Mapping, Sequence

from eragraph.federator.search.found import Pick, slots_of
from eragraph.federator.search.links import chain_of
from eragraph.federator.search.plan import Plan
from eragraph.federator.search.rank import score
from eragraph.federator.search.rerank import Reranked
from eragraph.shared.api.partition import Trait

_JUDGED = 5


def confidence(signals: Mapping[str, float]) -> float:
    """In log odds, counted from the point at which a reply is called sure."""
    return score(signals, "confidence_reranked" if "cross_encoder" in signals else "confidence")


def confidence_signals(chosen: Reranked, ranked: Sequence[Pick], plan: Plan) -> dict[str, float]:
    """On scales that mean the same for every question."""
    best = chosen.answer
    has_figure = any(quote.traits & Trait.FIGURE for quote in best.excerpt)
    signals = {
        "base": 1.0,
        "name_unknown": float(any(name.is_proper for name in plan.unknown)),
        "unnamed": best.signals["unnamed"],
        "no_figure": float(plan.wants.amount and not has_figure),
    }
    if chosen.judgement is not None:
        return signals | {"cross_encoder": chosen.judgement}
    asked = next(each for each in plan.asked if each.label == best.cell.asked)
    held = slots_of(chain_of(best)) | asked.slots_in(" ".join(quote.text for quote in best.beside))
    cosines = [pick.signals["cosine"] for pick in ranked if pick.cell.asked == asked.label]
    return signals | {"cosine": max(cosines[:_JUDGED]), "words": asked.weight(held), "dated": best.signals["dated"]}
