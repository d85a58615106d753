"""What tells whether a written reply is right. The signals' weights are a logistic regression, in `weights.json`."""

from collections.abc import Sequence

from eragraph.federator.search.found import Pick, slots_of
from eragraph.federator.search.plan import Plan
from eragraph.federator.search.rank import unnamed
from eragraph.shared.api.partition import Trait

_JUDGED, _RIVALS = 5, 10


def confidence_signals(steps: Sequence[Pick], ranked: Sequence[Pick], plan: Plan) -> dict[str, float]:
    """Of the reply's first quote, or the steps of its path, on scales that mean the same for every question."""
    best = steps[-1]
    assert best.hit
    asked = next(each for each in plan.asked if each.label == best.cell.asked)
    rivals = [pick for pick in ranked if pick.cell == best.cell][: _RIVALS + 1]
    held = slots_of(steps) | asked.slots_in(" ".join(quote.text for quote in best.beside))
    topic = ~asked.name_slots
    return {
        "base": 1.0,
        "cosine": max(pick.signals["cosine"] for pick in rivals[:_JUDGED]),
        "words": asked.weight(held),
        "topic_words": asked.weight(held & topic) / asked.weight(topic) if asked.weight(topic) else 1.0,
        "margin": rivals[0].score - rivals[-1].score,
        "dated": best.signals["dated"],
        "unnamed": unnamed(held | best.hit.around.document_slots, asked, plan),
        "name_unknown": float(any(name.is_proper for name in plan.unknown)),
        "no_figure": float(plan.wants.amount and not any(quote.traits & Trait.FIGURE for quote in best.excerpt)),
    }
