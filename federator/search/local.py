"""Local search: retrieve, rank, follow links and select; and judge whether what was found is an answer."""

from collections.abc import Iterator, Sequence

from eragraph.federator.members.fanout import FanOut
from eragraph.federator.members.snapshot import Snapshot
from eragraph.federator.search.confidence import confidence_signals
from eragraph.federator.search.found import Cell, Found, Pick
from eragraph.federator.search.links import answering_chain, follow_links
from eragraph.federator.search.neighbours import opens, with_neighbours
from eragraph.federator.search.plan import Plan
from eragraph.federator.search.rank import rank, score
from eragraph.federator.search.retrieve import retrieve
from eragraph.federator.search.select import leaders, naming_first, select
from eragraph.shared.api.partition import Quote, Trait
from eragraph.shared.periods import DateRange, add_months

_JUDGED, _SHOWN = 5, 8
# With none of the question's words, a passage no closer than this has nothing to do with it.
_UNRELATED_COSINE = 0.2
# A word that no document has is often only another word for what a right quote says, unless the reply is this unsure.
_FAR_OFF = -1.0
_MOSTLY_ABSENT = 0.6


async def search_locally(plan: Plan, snapshot: Snapshot, fan: FanOut, with_background: bool) -> Found:
    candidates, background = await retrieve(plan, fan, with_background)
    if time := plan.scope.foretold:
        year = fan.roster.calendar.fiscal_year_of(time.start)
        candidates = [pick for pick in candidates if _foretells(pick.quote, time, year)]
    ranked = await follow_links(rank(candidates, plan), plan, snapshot, fan)
    if all(not pick.slots and pick.signals["cosine"] < _UNRELATED_COSINE for pick in ranked[:_JUDGED]):
        return Found(background=background)
    steps, path = answering_chain(ranked, plan)
    # But for a path, what a link led to is another's, and does not answer for the subject that was asked about.
    own = [pick for pick in ranked if not (pick.via and plan.subjects)] or ranked
    first = steps or leaders(naming_first(own, plan))
    empty = () if steps else tuple(_empty_cells({pick.cell for pick in first}, plan, fan))
    picks = await _with_neighbours(select(ranked, first, plan), plan, fan)
    sureness = score(confidence_signals(picks[: len(steps) or 1], ranked if steps else own, plan), "confidence")
    # In a short time with few documents, the best quote has no rivals and the right date, whatever it says.
    is_unmet = plan.asked[0].weight(plan.asked[0].absent) > _MOSTLY_ABSENT and bool(plan.scope.named)
    absent = tuple(plan.unknown_names or (plan.absent if sureness < _FAR_OFF or is_unmet else ()))
    return Found(
        tuple(picks),
        empty,
        path,
        background=background,
        confident=sureness >= 0 and not is_unmet,
        absent=absent,
        candidates=tuple(ranked),
    )


async def _with_neighbours(picks: Sequence[Pick], plan: Plan, fan: FanOut) -> list[Pick]:
    """Those that may be shown get the neighbours that they need. A table of many cells has room for few."""
    is_grid = plan.is_grid
    places = [n for n, pick in enumerate(picks) if (pick.leads and opens(pick.quote) if is_grid else n < _SHOWN)]
    whole = await with_neighbours([picks[n] for n in places], fan, one_speaker=bool(plan.query.speaker))
    completed = dict(zip(places, whole, strict=True))
    # A heading may have given way to a passage that is also there in its own right.
    unique: dict[tuple[Cell, tuple[str, int]], Pick] = {}
    for pick in (completed.get(n, pick) for n, pick in enumerate(picks)):
        unique.setdefault((pick.cell, pick.key), pick)
    return list(unique.values())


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
