"""One question, from its words to its cited answer: parse, bind, run, write."""

import time
from dataclasses import replace
from datetime import date

from eragraph.federator.answerer import Answerer, Background, Refinement
from eragraph.federator.members.coverage import coverage_of
from eragraph.federator.members.fanout import FanOut
from eragraph.federator.members.roster import document_count
from eragraph.federator.members.snapshot import Snapshot
from eragraph.federator.operations.search import search
from eragraph.federator.query.bind import Bound, bind
from eragraph.federator.query.parse import FindNames, parse, read_hints
from eragraph.federator.query.run import run
from eragraph.federator.query.versions import Catalogue, may_name_a_version
from eragraph.federator.search.hints import Hints
from eragraph.federator.search.rank import parts_of
from eragraph.federator.search.targets import read_names
from eragraph.federator.search.terms import QueryVectors
from eragraph.federator.versions.register import MANY_DOCUMENTS
from eragraph.federator.writing.draft import Searched, draft_answer
from eragraph.shared.api.answers import Answer, Explanation, Question, ScoreParts
from eragraph.shared.api.federator import SearchResults
from eragraph.shared.api.queries import SearchQuery
from eragraph.shared.errors import UnavailableError


async def answer_question(
    question: Question, refined: Refinement, answerer: Answerer, vectors: QueryVectors, snapshot: Snapshot, fan: FanOut
) -> tuple[Answer, tuple[Background, ...]]:
    """The answer in quotes, and the graph around it for a model to read."""
    began = time.perf_counter()
    bound, hints = await understand(question, refined, snapshot, fan)
    finding, searched = await run(bound, hints, snapshot, fan, vectors, answerer.reads_background)
    answer = await draft_answer(bound.understanding, finding, searched, snapshot, answerer)

    if question.explain:
        answer = replace(answer, explanation=_explained(answer, question, searched, fan, vectors, began))
    return answer, searched.found.background if searched else ()


async def understand(question: Question, refined: Refinement, snapshot: Snapshot, fan: FanOut) -> tuple[Bound, Hints]:
    """Parse and bind."""
    _require_a_period(snapshot, fan)
    calendar = snapshot.roster.calendar
    today = calendar.parse(question.today).span.last if question.today else date.today()
    catalogue = await _catalogue(refined.text, snapshot, fan)
    parsed = parse(refined.text, calendar, today, _name_finder(snapshot), catalogue)
    bound = await bind(parsed, question, today, snapshot, fan)
    return bound, _for_asking(parsed.hints, refined, today)


async def search_passages(query: SearchQuery, snapshot: Snapshot, fan: FanOut, vectors: QueryVectors) -> SearchResults:
    """The search alone. Its text is read only for what bears on ranking, so that it finds what a question does."""
    _require_a_period(snapshot, fan)
    return await search(
        query, read_hints(query.text, query.text, _name_finder(snapshot)(query.text)), snapshot, fan, vectors
    )


def _require_a_period(snapshot: Snapshot, fan: FanOut) -> None:
    """Until a partition has been reached, nothing says how to embed a text."""
    if not snapshot.roster.embedder:
        coverage_of(fan, snapshot.roster.members, ())
        raise UnavailableError("There is no period to ask yet. Add one with `eragraph index PATH --store DIR`.")


async def _catalogue(text: str, snapshot: Snapshot, fan: FanOut) -> Catalogue:
    """A large store is asked for its version numbers only if the question may name one."""
    total = document_count(fan.roster.members)
    if may_name_a_version(text):
        products = await snapshot.register.products(fan)
    else:
        # Asked aside, so that a period which is down fails no question that has no other need of it.
        products = await snapshot.register.products(FanOut(fan.roster)) if total <= MANY_DOCUMENTS else ()
    return Catalogue(products, sum(len(product.documents) for product in products) / max(1, total))


def _name_finder(snapshot: Snapshot) -> FindNames:
    return lambda text: read_names(text, snapshot, ()).spans


def _for_asking(hints: Hints, refined: Refinement, today: date) -> Hints:
    return replace(
        hints,
        keywords=refined.specific_keywords,
        themes=refined.theme_keywords,
        today=today,
    )


def _explained(
    answer: Answer, question: Question, searched: Searched | None, fan: FanOut, vectors: QueryVectors, began: float
) -> Explanation:
    picks = {(p.quote.document.id, p.quote.start): p for p in reversed(searched.found.picks)} if searched else {}
    scored = ((item.n, picks.get((item.document, item.start))) for item in answer.evidence)
    asked = searched.plan.asked if searched else ()
    broad = "it asks for an overview" if answer.mode == "global" else "it asks for something in particular"
    return Explanation(
        entities=tuple(target.name for target in searched.plan.targets) if searched else (),
        asked=tuple(each.text for each in asked[1:] or asked if each.text),
        why_mode=broad if question.mode == "auto" else "it was asked for",
        partitions=fan.work(),
        embedding_milliseconds=round(1000 * vectors.seconds, 2),
        milliseconds=round(1000 * (time.perf_counter() - began), 2),
        scores=tuple(ScoreParts(n, parts_of(pick)) for n, pick in scored if pick and pick.signals),
    )
