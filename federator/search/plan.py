"""Planning a search: find the names in its text, and turn what it asks into vectors and weighed terms."""

import re
from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache

from eragraph.federator.members.fanout import FanOut
from eragraph.federator.members.snapshot import Snapshot
from eragraph.federator.search.hints import Hints, Item
from eragraph.federator.search.targets import Name, Names, Target, has_subjects, read_names, subjects_called
from eragraph.federator.search.terms import QueryMaker, QueryVectors, Statistics, slot_terms
from eragraph.federator.search.window import ALWAYS, Window
from eragraph.shared.api.partition import Query, Trait
from eragraph.shared.api.queries import SearchQuery
from eragraph.shared.api.scope import Filter
from eragraph.shared.periods import DateRange
from eragraph.shared.terms import FOREIGN, foreign_stems, is_unspaced, term_pairs, terms, words

MAX_ASKED = 12
CLAUSE_END = ","
_CLAUSES = re.compile(r"[,.:;](?:\s|$)|[，。：；]")
_COMMON_COUNT, _COMMON_SHARE = 5, 0.02


@dataclass(frozen=True, slots=True)
class SubQuery:
    """The whole question, or one of the things that it lists. Sets of its words are bits, one for each slot."""

    text: str
    label: str
    """Empty for the whole question."""
    query: Query
    forecast: bool
    masks: Mapping[str, int]
    """The slots that each term stands for."""
    name_slots: int
    common_names: int
    """Those of them that the documents use so often that a passage says nothing by having them."""
    absent: int
    """The slots of the words that no passage in scope has."""
    is_foreign: bool
    """Some of its terms are stems of a language other than English."""
    _weights: dict[int, float] = field(default_factory=dict, compare=False)

    def weight(self, slots: int) -> float:
        """The share of the question that these words are, by their rarity."""
        if slots not in self._weights:
            self._weights[slots] = sum(w for slot, w in enumerate(self.query.slot_weights) if slots >> slot & 1)
        return self._weights[slots]

    def slots_in(self, text: str) -> int:
        slots = 0
        for term in terms_in(text).intersection(self.masks):
            slots |= self.masks[term]
        for term in _foreign_stems_in(text).intersection(self.masks) if self.is_foreign else ():
            slots |= self.masks[term]
        return slots

    def holds_all(self, name: str) -> bool:
        return all(term in self.masks for term in terms(name))


@lru_cache(maxsize=4096)
def clause_terms(text: str) -> list[str]:
    """In order, with `CLAUSE_END` after each clause."""
    return [term for clause in _CLAUSES.split(text) for term in (*terms(clause), CLAUSE_END)]


@lru_cache(maxsize=4096)
def terms_in(text: str) -> frozenset[str]:
    found = [term for term in clause_terms(text) if term != CLAUSE_END]
    return frozenset((*found, *term_pairs(found)))


@lru_cache(maxsize=4096)
def _foreign_stems_in(text: str) -> frozenset[str]:
    return frozenset(foreign_stems(text))


@dataclass(frozen=True, slots=True)
class Plan:
    query: SearchQuery
    hints: Hints
    mode: str
    scope: Window
    targets: tuple[Target, ...]
    """The subjects that the text is about, or else the other entities that it names."""
    topic: str
    """The text without its subjects. For a global search, only what it is to be of."""
    queries: QueryMaker
    asked: tuple[SubQuery, ...] = ()
    theme: Query | None = None
    """What relations are matched against."""
    average_length: float = 0.0
    unknown: tuple[Name, ...] = ()
    """Names in the text that no period in scope has."""
    absent: tuple[str, ...] = ()
    """Words of the text that no period in scope has, the unknown names' among them."""
    refused: bool = False
    """It asks about a subject that the store does not have, so that passages about another would seem to answer."""
    named_ids: frozenset[str] = frozenset()

    @property
    def subjects(self) -> tuple[Target, ...]:
        return self.targets if self.targets and self.targets[0].is_subject else ()

    @property
    def unknown_names(self) -> list[str]:
        return [name.text for name in self.unknown]

    @property
    def is_grid(self) -> bool:
        """Whether each subject, period or listed thing gets a quote of its own."""
        return len(self.subjects) > 1 or self.scope.by_period or bool(self.subjects and self.asked[1:])

    def among(self, ids: Mapping[str, tuple[str, ...]]) -> "Plan":
        """Kept to these documents, given by period, whether they are superseded or not."""

        def narrowed(period: str, wanted: Filter) -> Filter | None:
            own = tuple(id_ for id_ in ids.get(period, ()) if id_ in wanted.ids or not wanted.ids)
            return replace(wanted, ids=own, without=()) if own else None

        return self._narrowed(narrowed)

    def without(self, ids: Mapping[str, tuple[str, ...]]) -> "Plan":
        def narrowed(period: str, wanted: Filter) -> Filter:
            return replace(wanted, without=(*wanted.without, *ids[period])) if period in ids else wanted

        return self._narrowed(narrowed)

    def during(self, spans: Sequence[DateRange]) -> "Plan":
        def narrowed(period: str, wanted: Filter) -> Filter | None:
            own = wanted.dates or (self.queries.fan.roster.by_label[period].period.span,)
            dates = tuple(part for span in spans for held in own if (part := span.intersection(held)))
            return replace(wanted, dates=dates) if dates else None

        return self._narrowed(narrowed)

    def _narrowed(self, narrowed: Callable[[str, Filter], Filter | None]) -> "Plan":
        filters = {period: own for period, wanted in self.scope.filters.items() if (own := narrowed(period, wanted))}
        return replace(self, scope=replace(self.scope, filters=filters))


async def make_plan(
    query: SearchQuery, hints: Hints, scope: Window, snapshot: Snapshot, fan: FanOut, vectors: QueryVectors
) -> Plan:
    mode, periods = "local" if query.mode == "auto" else query.mode, [m.period.label for m in scope.members]
    by_subject = await has_subjects(scope.members, snapshot, fan)
    names = read_names(query.text, snapshot, periods, by_subject, with_links=mode != "naive")
    chosen = tuple(target for name in query.subjects for target in subjects_called(name, snapshot, periods))
    targets = names.subjects or chosen or names.others
    is_dated = scope.spans != (ALWAYS,) and not (query.as_of or query.current or query.near)
    # A subject's documents report on their own periods, so a longer time asks for each of them.
    by_period = query.latest > 1 if query.latest else query.each_period or bool(is_dated and (names.subjects or chosen))
    if query.latest:
        scope, targets = _only_newest(scope, targets, query.latest, fan)
    scope = replace(scope, by_period=by_period and mode != "naive" and len(periods) > 1)
    typed = (*names.typed, *(name.text for name in names.unlinked))
    maker = QueryMaker(scope.members, names.spellings, snapshot.frequencies, fan, vectors, typed, names.people)
    topic = hints.overview_topic if mode == "global" and hints.overview_topic is not None else names.rest
    plan = Plan(query, hints, mode, scope, targets, topic, maker)
    if not scope.members:
        return plan
    plan = await _with_queries(plan, names, snapshot)
    return replace(plan, refused=by_subject and not names.subjects and _names_another_subject(plan.unknown, snapshot))


async def _with_queries(plan: Plan, names: Names, snapshot: Snapshot) -> Plan:
    scope, hints, forecast = plan.scope, plan.hints, plan.query.forecast
    topic = _trimmed(plan.topic) if plan.subjects or not words(plan.topic) else " ".join(plan.topic.split())
    if not topic and plan.mode != "global":
        topic = " ".join(target.name for target in plan.targets)
    year = str(snapshot.roster.calendar.fiscal_year_of(scope.foretold.start)) if scope.foretold else ""
    whole = " ".join([topic, *(word for word in hints.keywords if word.lower() not in topic.lower())])
    themes = [" ".join(hints.themes)] if hints.themes else []
    statistics = await plan.queries.count([whole, year, *themes, *(n.text for n in names.unlinked)])
    listed = _joined(hints.items, statistics) if plan.mode in ("local", "hybrid") else {}
    labels = list(dict.fromkeys(["", *listed]))[: MAX_ASKED + 1]
    texts = [f"{text} {year}".strip() for text in (whole, *labels[1:], *themes)]
    queries = await plan.queries.make(texts, statistics)
    # In "sales, margin and guidance", only the last looks ahead.
    ahead = [forecast and listed.get(label, False) for label in labels]
    ahead = ahead if any(ahead[2:]) else [forecast] * len(labels)
    name_terms = frozenset(terms(" ".join(plan.queries.names)))
    return replace(
        plan,
        asked=tuple(
            _asked(text, label, query, looks_ahead, name_terms, statistics, plan)
            for text, label, query, looks_ahead in zip(texts, labels, queries, ahead, strict=False)
        ),
        theme=queries[-1 if themes else 0],
        average_length=statistics.average_length,
        unknown=tuple(name for name in names.unlinked if _is_absent(name.text, statistics)),
        absent=tuple(statistics.absent_words(topic)),
        named_ids=frozenset(id_ for target in names.others for ids in target.ids.values() for id_ in ids),
    )


def _trimmed(text: str) -> str:
    """From its first word that carries a topic to its last."""
    tokens = text.split()
    topical = [position for position, token in enumerate(tokens) if words(token)]
    return " ".join(tokens[topical[0] : topical[-1] + 1]).strip(" ,.;:?!'’\"“”()，。？！：（）") if topical else ""


def _joined(items: Sequence[Item], statistics: Statistics) -> dict[str, bool]:
    """Each with whether it looks ahead. "Research and development" is one, if the documents write it so."""
    joined: list[Item] = []
    for item in items:
        before, own = terms(joined[-1].text)[-1:] if joined else [], terms(item.text)[:1]
        if item.after_and and before and own and statistics.go_together(*before, *own):
            joined[-1] = Item(f"{joined[-1].text} and {item.text}", forecast=joined[-1].forecast or item.forecast)
        else:
            joined.append(item)
    return {item.text: item.forecast for item in joined} if len(joined) > 1 else {}


def _asked(
    text: str, label: str, query: Query, forecast: bool, name_terms: frozenset[str], statistics: Statistics, plan: Plan
) -> SubQuery:
    masks = {term.text: sum(1 << slot for slot in set(term.slots)) for term in query.terms if term.slots}
    slots, present = slot_terms(text), {slot for term in query.terms for slot in term.slots}
    name_slots = sum(1 << slot for slot, term in enumerate(slots) if term in name_terms)
    often = max(_COMMON_COUNT, _COMMON_SHARE * statistics.passages)
    is_common = all(statistics.frequency(term) >= often for term in name_terms.intersection(slots))
    # Pairs of characters run across the ends of words, so that many are absent by chance.
    absent = sum(1 << slot for slot, term in enumerate(slots) if slot not in present and not is_unspaced(term))
    bonuses = {
        Trait.FIGURE: 0.15 if plan.subjects else 0.05 * plan.hints.answer_type.amount,
        Trait.FORECAST: 0.05 if forecast else -0.05 * plan.hints.answer_type.past,
        Trait.QUESTION: -0.05,
        Trait.HEADING: -0.05,
    }
    if plan.mode == "global":
        bonuses = {
            Trait.FIGURE: 0.01,
            Trait.QUESTION: -0.1,
            Trait.FILLER: -0.2,
            Trait.ROW: -0.1,
            Trait.HEADING: -0.15,
            Trait.SLIGHT: -0.05,
        }
    query = replace(query, trait_weights=tuple(bonuses.get(trait, 0.0) for trait in Trait))
    is_foreign = any(term.startswith(FOREIGN) for term in masks)
    return SubQuery(text, label, query, forecast, masks, name_slots, name_slots if is_common else 0, absent, is_foreign)


def _is_absent(name: str, statistics: Statistics) -> bool:
    found = terms(name)
    return any(not statistics.frequency(term) for term in (*found[:1], *term_pairs(found[:2])))


def _names_another_subject(unknown: Sequence[Name], snapshot: Snapshot) -> bool:
    """With one subject, an unknown name is as likely to be that one's nickname."""
    if not any(name.is_company or name.is_proper for name in unknown):
        return False
    subjects = len(snapshot.alignment.subjects())
    return subjects > 1 or (subjects == 1 and any(name.is_company for name in unknown))


def _only_newest(
    scope: Window, targets: Sequence[Target], count: int, fan: FanOut
) -> tuple[Window, tuple[Target, ...]]:
    """Each subject has its own latest period."""

    def newest(held: Container[str]) -> set[str]:
        """A newer period that is down is among them, since it might have had some."""
        found, left = set(), count
        for member in reversed(scope.members):
            period = member.period.label
            if left > 0 and (fan.is_down(member) or (period in scope.filters and period in held)):
                found.add(period)
                left -= not fan.is_down(member)
        return found

    own = [newest(target.subject_in or target.ids) for target in targets]
    chosen = set[str]().union(*own) or newest({m.period.label for m in scope.members if m.info.documents})
    members = tuple(member for member in scope.members if member.period.label in chosen)
    filters = {period: wanted for period, wanted in scope.filters.items() if period in chosen}
    kept = (
        replace(t, ids={p: ids for p, ids in t.ids.items() if p in held}) for t, held in zip(targets, own, strict=True)
    )
    return replace(scope, members=members, filters=filters), tuple(kept)
