"""What tells whether a written reply is right. The signals' weights are a logistic regression, in `weights.json`."""

from collections.abc import Sequence

from eragraph.federator.search.found import Pick, slots_of
from eragraph.federator.search.plan import Plan
from eragraph.shared.api.partition import Trait

_JUDGED, _RIVALS = 5, 10
# This much of a question is words such as "say", which no answer need have.
_ASKING = 0.12


def confidence_signals(steps: Sequence[Pick], ranked: Sequence[Pick], plan: Plan) -> dict[str, float]:
    """Of the reply's first quote, or the steps of its path, on scales that mean the same for every question."""
    best = steps[-1]
    asked = next(each for each in plan.asked if each.label == best.cell.asked)
    rivals = [pick for pick in ranked if pick.cell == best.cell][: _RIVALS + 1]
    held = slots_of(steps) | asked.slots_in(" ".join(quote.text for quote in best.beside))
    topic = ~asked.name_slots
    # A name led to it, but by no path that the question asks for.
    lacks_names = asked.weight(asked.name_slots & ~held) > asked.weight(asked.name_slots) / 2
    is_stranger = bool(best.via) and len(steps) == 1 and lacks_names
    # A subject and a time leave few places to look in. But over the years, a subject's documents have most words,
    # so that to find a single one there shows nothing, unless the question is what was said of it.
    is_narrow = bool(plan.scope.named or plan.query.latest or plan.hints.said_of)
    if plan.subjects and not is_narrow and len(asked.query.slot_weights) == 1:
        held = 0
    has_all = asked.weight(held) >= 1 - _ASKING
    lacks_figure = plan.hints.answer_type.amount and not any(quote.traits & Trait.FIGURE for quote in best.excerpt)
    return {
        "base": 1.0,
        "cosine": max(pick.signals["cosine"] for pick in rivals[:_JUDGED]),
        "words": asked.weight(held),
        "topic_words": asked.weight(held & topic) / asked.weight(topic) if asked.weight(topic) > _ASKING else 1.0,
        "all_words": float(has_all),
        "margin": rivals[0].score - rivals[-1].score,
        "dated": best.signals["dated"],
        "path": float(len(steps) > 1),
        "subject": float(bool(plan.subjects) and is_narrow),
        "name_missing": float(is_stranger or any(name.is_proper for name in plan.unknown)),
        # With only some words of a measure's name, a figure is of another: an operating loss is no net loss.
        "no_figure": float(lacks_figure or (plan.hints.names_a_measure and not has_all)),
    }
