"""Binding: from what a question asks for to queries on this store's periods, subjects and documents.

What the user stated filters. What is guessed only ranks.
"""

from dataclasses import dataclass
from datetime import date

from eragraph.federator.members.fanout import FanOut
from eragraph.federator.members.snapshot import Snapshot
from eragraph.federator.query.bind.binder import Binder, Interpretation
from eragraph.federator.query.bind.changes import bind_change, bind_listing
from eragraph.federator.query.bind.figures import bind_measure
from eragraph.federator.query.bind.mentions import bind_mentions
from eragraph.federator.query.bind.scope import bind_search, stated_scope
from eragraph.federator.query.parse import Parsed
from eragraph.federator.writing.draft import ALL_PERIODS, Understanding
from eragraph.federator.writing.mentions import COUNT
from eragraph.shared.api.answers import Question
from eragraph.shared.api.queries import DiffQuery, SearchQuery


@dataclass(frozen=True, slots=True)
class Bound:
    understanding: Understanding
    interpretations: tuple[Interpretation, ...]
    """The strictest first. The first that the documents bear out is the one that is shown."""
    search: SearchQuery
    """The question as a plain search."""


async def bind(parsed: Parsed, question: Question, today: date, snapshot: Snapshot, fan: FanOut) -> Bound:
    binder = Binder(parsed, question, today, snapshot, fan)
    scope, label, conflict = stated_scope(binder)
    search, label = await bind_search(binder, scope, label)
    if scope.version and (question.version or parsed.numbers.choice):
        version = f"version {scope.version}" if scope.version[0] in ".0123456789" else scope.version
        label = version if label == ALL_PERIODS else f"{version}, {label}"
    interpretations, unmet = list[Interpretation](), ""
    if question.mode in ("auto", "local") and not (question.only or (search.forecast and search.near)):
        interpretations += bind_listing(binder, scope)
        # A figure has no score to hold against the least, and a flag that overrules its time leaves it none.
        if parsed.measure and question.min_score is None and not conflict:
            found, unmet = await bind_measure(binder, parsed.measure, scope)
            interpretations += found
        if parsed.mentions:
            interpretations += await bind_mentions(binder, parsed.mentions, scope)
            if parsed.mentions.is_event or (parsed.mentions.kind == COUNT and parsed.mentions.topics):
                unmet = "Not worked out, as no sentence in scope has those words."
        if parsed.change:
            found, unchanged = await bind_change(binder, parsed.change, scope)
            # Words that name a document and nothing else ask for all its edits, though they may label a figure too.
            is_named = any(isinstance(one.query, DiffQuery) and one.query.title and not one.about for one in found)
            interpretations = [*found, *interpretations] if is_named else [*interpretations, *found]
            unmet = unmet or unchanged
    is_narrowed = search.period != question.period and not (search.near or search.as_of or search.current)
    understanding = Understanding(question.text, label, conflict, unmet, parsed.asks_more, is_narrowed)
    return Bound(understanding, tuple(interpretations), search)
