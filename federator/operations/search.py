"""The best passages for a text. No operation and no date is read out of it."""

import re
from dataclasses import dataclass, replace
from datetime import date

from eragraph.federator.members.coverage import coverage_of
from eragraph.federator.members.evidence import locate
from eragraph.federator.members.fanout import FanOut
from eragraph.federator.members.roster import document_count
from eragraph.federator.members.snapshot import Snapshot
from eragraph.federator.operations.grep import find_places
from eragraph.federator.operations.requests import bind_scope, parse_periods, versions_named
from eragraph.federator.search.found import Found, Pick
from eragraph.federator.search.global_search import overview_if_broad, search_globally
from eragraph.federator.search.hints import Hints
from eragraph.federator.search.in_force import search_in_force
from eragraph.federator.search.local import search_locally
from eragraph.federator.search.plan import Plan, make_plan
from eragraph.federator.search.targets import IDENTIFIER
from eragraph.federator.search.terms import QueryVectors
from eragraph.federator.search.window import Window
from eragraph.federator.versions.register import MANY_DOCUMENTS
from eragraph.federator.writing.draft import Searched, numbered
from eragraph.federator.writing.quoting import with_needed
from eragraph.shared.api.federator import SearchResults
from eragraph.shared.api.partition import Quote
from eragraph.shared.api.queries import GrepQuery, SearchQuery
from eragraph.shared.errors import NotFoundError
from eragraph.shared.periods import DAY, DateRange

_JUDGED, _MOST_IDENTIFIERS, _FEW_VERSIONS = 5, 8, 4
_CLASS_NAME = re.compile(r"\b(?:[A-Z][a-z]{2,}){2,}\b")


async def search(
    query: SearchQuery, hints: Hints, snapshot: Snapshot, fan: FanOut, vectors: QueryVectors
) -> SearchResults:
    searched = await find_passages(query, hints, snapshot, fan, vectors)
    evidence = numbered(searched.picks, fan.roster, query.forecast)
    notes = (searched.found.note,) if searched.found.note else ()
    return SearchResults(tuple(evidence.values()), searched.coverage, notes)


async def find_passages(
    query: SearchQuery,
    hints: Hints,
    snapshot: Snapshot,
    fan: FanOut,
    vectors: QueryVectors,
    with_background: bool = False,
) -> Searched:
    """With the background, a model also gets the graph around them."""
    while True:
        failed_before = fan.failed_count
        plan = await plan_search(query, hints, snapshot, fan, vectors)
        found = await (_chosen(plan, fan) if query.only else _Search(snapshot, fan, with_background).run(plan))
        # If the latest period turns out to be down, the one before it is the best that can be said.
        if not query.latest or fan.failed_count == failed_before:
            break
    found = found if found.points else with_needed(found, plan)
    expected = plan.scope.named if plan.scope.foretold else plan.scope.spans
    # Where one period or one version is asked for, the others are no gap.
    is_one_time = query.latest or query.as_of or query.current or query.documents or query.version
    if is_one_time or any(pick.superseded for pick in found.picks):
        expected = ()
    return Searched(plan, found, coverage_of(fan, plan.scope.members, expected, query.require_all))


async def plan_search(query: SearchQuery, hints: Hints, snapshot: Snapshot, fan: FanOut, vectors: QueryVectors) -> Plan:
    scope = await bind_scope(query, snapshot, fan)
    near = parse_periods(query.near, fan.roster.calendar) if query.near else ()
    is_ahead = query.forecast and near and scope.spans and near[0].start >= scope.spans[-1].end
    foretold = DateRange(near[0].start, near[-1].end) if is_ahead else None
    named = near or (scope.spans if query.period and not (query.as_of or query.current) else ())
    window = Window(scope.spans, scope.members, scope.filters, named=named, foretold=foretold)
    return await make_plan(query, hints, window, snapshot, fan, vectors)


@dataclass(frozen=True, slots=True)
class _Search:
    snapshot: Snapshot
    fan: FanOut
    with_background: bool

    async def run(self, plan: Plan) -> Found:
        if not plan.scope.members or plan.refused:
            return Found()
        plan, lacking = await self._held_to_identifiers(plan)
        if end := self._end_of_state(plan):
            versions = await self.snapshot.register.versions(self.fan)
            if plan.query.version:
                versions = versions.among({id_ for wanted in plan.scope.filters.values() for id_ in wanted.ids})
            found = await search_in_force(plan, end, self._passages, versions, self.fan)
        else:
            found = await self._passages(plan)
        found = replace(found, confident=False, absent=lacking) if lacking else _led_by_identifier(found, plan)
        if plan.query.version and found.absent and not found.note:
            found = await self._with_other_versions(found, plan.query)
        return self._judged_by_date(found, plan) if plan.query.near and not plan.scope.foretold else found

    async def _passages(self, plan: Plan) -> Found:
        # Documents too few or too short to have communities can still be quoted.
        if plan.mode == "global" and (found := await search_globally(plan, self.snapshot, self.fan)).picks:
            return found
        found = await search_locally(plan, self.snapshot, self.fan, self.with_background)
        may_be_broad = (
            plan.query.mode == "auto"
            and plan.hints.answer_type.is_open
            and not (plan.query.as_of or plan.query.current)
        )
        return (await overview_if_broad(found, plan, self.snapshot, self.fan) if may_be_broad else None) or found

    async def _held_to_identifiers(self, plan: Plan) -> tuple[Plan, tuple[str, ...]]:
        """Kept to the documents that have one of the text's identifiers; or else with those, which none has."""
        identifiers = tuple(dict.fromkeys(_identifiers(plan.query)))[:_MOST_IDENTIFIERS]
        if not identifiers:
            return plan, ()
        query = replace(GrepQuery(phrases=identifiers, limit=0).within(plan.query), speaker=None)
        holders: dict[str, tuple[str, ...]] = {}
        for period, held in (await find_places(query, self.snapshot, self.fan)).documents:
            holders[period] = (*holders.get(period, ()), held.document.id)
        return (plan.among(holders), ()) if holders else (plan, identifiers)

    async def _with_other_versions(self, found: Found, query: SearchQuery) -> Found:
        """Says which versions have what the chosen one lacks. They do not answer for it."""
        chosen = await versions_named(query.version or "", self.snapshot, self.fan)
        anywhere = GrepQuery(phrases=found.absent[:1], forms=True, limit=0).within(replace(query, version=None))
        holders = {held.document.id for _, held in (await find_places(anywhere, self.snapshot, self.fan)).documents}
        ids = {document.id for product in chosen for document in product.documents}
        products = (p for p in await self.snapshot.register.products(self.fan) if p.part(ids).documents)
        others = [own.describe(_FEW_VERSIONS) for product in products if (own := product.part(holders)).documents]
        if not others or holders & ids:
            return found
        return replace(found, confident=False, note=f"It is in other versions: {'; '.join(others)}.")

    def _end_of_state(self, plan: Plan) -> date | None:
        """The day before which versions count. What is asked in the present tense is asked of those in force."""
        query, scope = plan.query, plan.scope
        if query.as_of:
            return self.fan.roster.calendar.parse(query.as_of).span.end
        if query.current:
            return min(scope.spans[-1].end, date.max - DAY)
        is_timeless = not (query.period or query.near or query.latest or query.documents or scope.by_period)
        is_small = document_count(scope.members) <= MANY_DOCUMENTS
        is_present = (not plan.hints.answer_type.past or bool(query.version)) and plan.mode not in ("global", "naive")
        return (plan.hints.today or date.today()) + DAY if is_timeless and is_small and is_present else None

    def _judged_by_date(self, found: Found, plan: Plan) -> Found:
        """A document of another time answers for the preferred dates only if it states them."""
        if not found.picks:
            return found
        lead = found.picks[max(0, len(found.path) - 1)].quote.document
        if any(map(lead.date.overlaps, plan.scope.named)):
            return found
        years = {str(day.year) for span in plan.scope.named for day in (span.start, span.last)}
        stating = [p for p in found.picks if any(year in _with_headings(p.quote) for year in years)]
        if any(pick in stating for pick in found.picks[:_JUDGED]) or plan.scope.closeness(lead.date) > 0.2:
            return found
        # The date is often in the sentence after the one that matches.
        if {p.quote.document.id for p in stating} & {p.quote.document.id for p in found.picks[:_JUDGED]}:
            return replace(found, confident=False)
        if not self.fan.roster.overlapping(plan.scope.named):
            return Found(background=found.background)
        return replace(found, confident=False, note=found.note or f"From outside {plan.query.near}:")


def _with_headings(quote: Quote) -> str:
    return f"{quote.document.title} {quote.context} {quote.text}"


def _identifiers(query: SearchQuery) -> list[str]:
    """In a manual, a name such as CableDrum is one too. Elsewhere it is as often a brand, with several spellings."""
    found = IDENTIFIER.findall(query.text)
    return found or (_CLASS_NAME.findall(query.text) if query.version else [])


def _led_by_identifier(found: Found, plan: Plan) -> Found:
    """In a document on many things, the section or line of the one that is asked about answers, not its neighbours."""
    identifiers = _identifiers(plan.query)
    if len(identifiers) != 1 or not found.picks or found.path or found.points or found.note or plan.is_grid:
        return found
    (identifier,), lead = identifiers, found.picks[0]
    current = [pick for pick in found.picks if not pick.superseded]
    own = [p for p in current if identifier in p.quote.context] or [p for p in current if identifier in p.quote.text]
    if not own or own[0] is lead or identifier in lead.quote.document.title:
        return found
    best = own[0]
    rest = (replace(pick, leads=pick.leads and pick.superseded) for pick in found.picks if pick is not best)
    return replace(found, picks=(replace(best, leads=True, score=found.picks[0].score), *rest))


async def _chosen(plan: Plan, fan: FanOut) -> Found:
    """Evidence that the user picked from an earlier answer."""
    ids = list(dict.fromkeys(plan.query.only))
    if not ((located := await locate(fan, ids)) or fan.failed_count):
        raise NotFoundError(f'There is no evidence "{ids[0][:80]}": its text may have changed. Ask again.')
    inside = [key for key in located.values() if key[0] in plan.scope.filters]
    picks = [Pick(key[0], quote, 1.0, leads=True) for key, quote in (await fan.fetch(inside)).items()]
    unused = (
        (len(ids) - len(located), "whose text can no longer be found. Ask again without them"),
        (len(located) - len(inside), f"outside {plan.query.period or 'the scope'}"),
    )
    note = " ".join(f"Not used: {count} of the chosen quotes, {why}." for count, why in unused if count)
    return Found(tuple(picks), note=note)
