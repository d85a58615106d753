"""Planning: read the dates and names of a question, and turn what it asks into queries."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from functools import lru_cache

from eragraph.federator.answerer import Refinement
from eragraph.federator.members.fanout import FanOut
from eragraph.federator.members.roster import Member
from eragraph.federator.members.snapshot import Snapshot
from eragraph.federator.query.grammar import MAX_ASKED, Wants, listed_things, read_wants, trimmed
from eragraph.federator.query.mode import choose_mode
from eragraph.federator.query.timescope import read_time
from eragraph.federator.search.targets import Name, Names, Target, read_names, subjects_called
from eragraph.federator.search.terms import QueryMaker, QueryVectors, Statistics, slot_terms
from eragraph.federator.search.window import ALWAYS, Scope, newest, resolve_scope, widened
from eragraph.federator.versions.register import Narrowing, narrowing_by_title
from eragraph.shared.api.answers import Question
from eragraph.shared.api.partition import Query, Trait
from eragraph.shared.api.scope import Filter
from eragraph.shared.language import any_word_of
from eragraph.shared.terms import foreign_stems, is_unspaced, term_pairs, terms

_FORECAST = re.compile(rf"{any_word_of('forecast_words').pattern}|\b(?:expect|project|plan|anticipat|forecast)", re.I)
QUARTER, WHOLE_YEAR = any_word_of("quarter_words", beside=__file__), any_word_of("year_words", beside=__file__)
A_YEAR = re.compile(r"(?<!\d)[12]\d{3}(?!\d)")
_COMMON_COUNT, _COMMON_SHARE = 5, 0.02
_QUARTER_DAYS = range(80, 100)
_LEFT_BY_BLANKS = re.compile(r"(?:\s+(?:,|and\b|or\b))+(?=\s\s|\s*[?.]?$)")


@dataclass(frozen=True, slots=True)
class Asked:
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
    _weights: dict[int, float] = field(default_factory=dict, compare=False)

    def weight(self, slots: int) -> float:
        """The share of the question that these words are, by their rarity."""
        if slots not in self._weights:
            self._weights[slots] = sum(w for slot, w in enumerate(self.query.slot_weights) if slots >> slot & 1)
        return self._weights[slots]

    def slots_in(self, text: str) -> int:
        slots = 0
        for term in self.masks.keys() & terms_in(text):
            slots |= self.masks[term]
        return slots

    def holds_all(self, name: str) -> bool:
        return all(term in self.masks for term in terms(name))


@lru_cache(maxsize=4096)
def terms_in(text: str) -> frozenset[str]:
    found = terms(text)
    return frozenset((*found, *term_pairs(found), *foreign_stems(text)))


@dataclass(frozen=True, slots=True)
class Plan:
    question: Question
    mode: str
    why_mode: str
    scope: Scope
    targets: tuple[Target, ...]
    """The subjects that the question is about, or else the other entities that it names."""
    only_subjects: tuple[Target, ...]
    """From the subject filter."""
    forecast: bool
    topic: str
    """The question with its dates and subjects blanked."""
    queries: QueryMaker
    wants: Wants
    asked: tuple[Asked, ...] = ()
    theme: Query | None = None
    """What relations are matched against."""
    average_length: float = 0.0
    unknown: tuple[Name, ...] = ()
    """Names in the question that no period in scope has."""
    absent: tuple[str, ...] = ()
    """Words of the question that no period in scope has, the unknown names' among them."""
    refused: bool = False
    """It asks about a subject that the store does not have, so that passages about another would seem to answer."""
    grain: str = ""
    """Whether a figure for a "quarter" or for a "year" is wanted, if the question says."""
    named_ids: frozenset[str] = frozenset()
    narrowing: Narrowing = Narrowing()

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

    def filter_for(self, member: Member) -> Filter | None:
        """None if no document of this period can pass."""
        subjects = tuple(id_ for target in self.only_subjects for id_ in target.ids.get(member.period.label, ()))
        if self.only_subjects and not subjects:
            return None
        wanted = Filter(self.scope.dates_within(member), subjects, self.question.metadata)
        return self.narrowing.narrowed(wanted, member.period.label)

    def filters(self) -> dict[str, Filter]:
        found = ((member.period.label, self.filter_for(member)) for member in self.scope.members)
        return {period: wanted for period, wanted in found if wanted}


async def make_plan(
    question: Question, refined: Refinement, snapshot: Snapshot, fan: FanOut, vectors: QueryVectors, wider: bool = False
) -> Plan:
    """With `wider`, the question's dates are among its words, and only make documents near them likelier."""
    roster, calendar = snapshot.roster, snapshot.roster.calendar
    today = calendar.parse(question.today).span.last if question.today else date.today()
    bound = calendar.parse_range(question.period) if question.period else ALWAYS
    time = read_time(refined.text, calendar, today)
    scope = resolve_scope(time, roster, bound, calendar.parse(question.as_of).span if question.as_of else None, today)
    uncovered, scope = not scope.members, widened(scope, roster, bound) if wider else scope

    periods = [member.period.label for member in scope.members]
    links = [] if question.mode == "naive" else snapshot.alignment.link(time.rest)
    names = read_names(time.rest, links, snapshot, periods)
    only_subjects = tuple(target for name in question.subjects for target in subjects_called(name, snapshot, periods))
    targets = names.subjects or only_subjects or names.others
    topic = names.rest
    if wider and not names.subjects:
        # A date at which nothing was written is all topic. Of any other, the day and month would match other dates.
        topic = refined.text if uncovered else " ".join([topic, *A_YEAR.findall(refined.text)])
    mode, why_mode = (
        choose_mode(names.rest, targets) if question.mode == "auto" else (question.mode, "it was asked for")
    )
    if targets and targets[0].is_subject and scope.is_dated and len(periods) > 1 and not wider:
        # A subject's documents report on their own periods, so a longer time asks for each of them.
        scope = replace(scope, by_period=True)
    scope = replace(scope, by_period=False) if mode == "naive" or len(periods) < 2 else scope
    typed = (*names.typed, *(name.text for name in names.unlinked))
    maker = QueryMaker(scope.members, names.spellings, snapshot.frequencies, fan, vectors, typed, names.people)
    plan = Plan(
        question, mode, why_mode, scope, targets, only_subjects, time.forecast, topic, maker, read_wants(refined.text)
    )
    plan = replace(plan, narrowing=await narrowing_by_title(question.title, snapshot.register, fan))
    if time.latest and not scope.state and not wider:
        plan = _only_newest(plan, time.latest, fan)
    return await _with_queries(plan, names, refined, snapshot) if plan.scope.members else plan


async def _with_queries(plan: Plan, names: Names, refined: Refinement, snapshot: Snapshot) -> Plan:
    scope, topic = plan.scope, " ".join(_LEFT_BY_BLANKS.sub(" ", plan.topic).split())
    if plan.subjects:
        topic = trimmed(topic)
    if not trimmed(topic) and plan.mode != "global":
        topic = " ".join(target.name for target in plan.targets)
    year = str(snapshot.roster.calendar.fiscal_year_of(scope.foretold.start)) if scope.foretold else ""
    whole = " ".join([topic, *(word for word in refined.specific_keywords if word.lower() not in topic.lower())])
    themes = [" ".join(refined.theme_keywords)] if refined.theme_keywords else []
    statistics = await plan.queries.count(
        [whole, year, *themes, *refined.sub_questions, *(n.text for n in names.unlinked)]
    )

    listed = (
        listed_things(plan.topic, names.phrases, statistics.go_together) if plan.mode in ("local", "hybrid") else []
    )
    labels = list(dict.fromkeys(["", *listed, *refined.sub_questions]))[: MAX_ASKED + 1]
    texts = [f"{text} {year}".strip() for text in (whole, *labels[1:], *themes)]
    queries = await plan.queries.make(texts, statistics)
    # In "sales, margin and guidance", only the last looks ahead.
    ahead = [plan.forecast and bool(_FORECAST.search(label)) for label in labels]
    ahead = ahead if any(ahead[2:]) else [plan.forecast] * len(labels)
    unknown = [name for name in names.unlinked if _is_absent(name.text, statistics)]
    name_terms = frozenset(terms(" ".join([*names.typed, *(name.text for name in names.unlinked)])))
    return replace(
        plan,
        asked=tuple(
            _asked(text, label, query, looks_ahead, name_terms, statistics, plan)
            for text, label, query, looks_ahead in zip(texts, labels, queries, ahead, strict=False)
        ),
        theme=queries[-1 if themes else 0],
        average_length=statistics.average_length,
        unknown=tuple(unknown),
        absent=tuple(statistics.absent_words(topic)),
        refused=not names.subjects and _names_another_subject(unknown, snapshot),
        grain=_grain(refined.text, plan),
        named_ids=frozenset(id_ for target in names.others for ids in target.ids.values() for id_ in ids),
    )


def _asked(
    text: str, label: str, query: Query, forecast: bool, name_terms: frozenset[str], statistics: Statistics, plan: Plan
) -> Asked:
    masks = {term.text: sum(1 << slot for slot in set(term.slots)) for term in query.terms if term.slots}
    slots, present = slot_terms(text), {slot for term in query.terms for slot in term.slots}
    name_slots = sum(1 << slot for slot, term in enumerate(slots) if term in name_terms)
    often = max(_COMMON_COUNT, _COMMON_SHARE * statistics.passages)
    is_common = all(statistics.frequency(term) >= often for term in name_terms.intersection(slots))
    # Pairs of characters run across the ends of words, so that many are absent by chance.
    absent = sum(1 << slot for slot, term in enumerate(slots) if slot not in present and not is_unspaced(term))
    bonuses = {
        Trait.FIGURE: 0.15 if plan.subjects else 0.05 * plan.wants.amount,
        Trait.FORECAST: 0.05 if forecast else -0.05 * plan.wants.past,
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
    return Asked(text, label, query, forecast, masks, name_slots, name_slots * is_common, absent)


def _is_absent(name: str, statistics: Statistics) -> bool:
    found = terms(name)
    return any(not statistics.frequency(term) for term in (*found[:1], *term_pairs(found[:2])))


def _names_another_subject(unknown: Sequence[Name], snapshot: Snapshot) -> bool:
    """With one subject, an unknown name is as likely to be that one's nickname."""
    if not any(name.is_company or name.is_proper for name in unknown):
        return False
    subjects = len(snapshot.alignment.subjects())
    return subjects > 1 or (subjects == 1 and any(name.is_company for name in unknown))


def _grain(question: str, plan: Plan) -> str:
    if WHOLE_YEAR.search(question):
        return "year"
    quarters = all((span.end - span.start).days in _QUARTER_DAYS for span in plan.scope.spans)
    return "quarter" if not plan.forecast and (quarters or QUARTER.search(question)) else ""


def _only_newest(plan: Plan, count: int, fan: FanOut) -> Plan:
    """Each subject has its own latest period."""
    members, targets = plan.scope.members, []
    chosen: dict[str, Member] = {}
    for target in plan.targets:
        held = target.subject_in or target.ids.keys()
        own = {m.period.label: m for m in newest(members, count, lambda m: m.period.label in held, fan.is_down)}  # noqa: B023
        targets.append(replace(target, ids={period: ids for period, ids in target.ids.items() if period in own}))
        chosen |= own
    if not chosen:
        chosen = {m.period.label: m for m in newest(members, count, lambda m: m.info.documents > 0, fan.is_down)}
    ordered = tuple(sorted(chosen.values(), key=lambda member: member.period))
    label = f"latest ({', '.join(member.period.label for member in ordered if not fan.is_down(member))})"
    scope = replace(plan.scope, members=ordered, label=label, expected=(), by_period=count > 1, latest=True)
    return replace(plan, scope=scope, targets=tuple(targets), queries=replace(plan.queries, members=ordered))
