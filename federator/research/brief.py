"""A page or two on a topic, assembled from the operations: its story, its figures, and what is not said of it."""

import re
from collections import Counter
from collections.abc import Awaitable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby

from eragraph.federator.answerer import Refinement
from eragraph.federator.ask import understand
from eragraph.federator.figures.checking import grouped
from eragraph.federator.figures.measures import read_measure
from eragraph.federator.members.evidence import to_evidence
from eragraph.federator.members.fanout import FanOut
from eragraph.federator.members.roster import Member
from eragraph.federator.members.snapshot import Snapshot
from eragraph.federator.operations.figures import figures
from eragraph.federator.operations.grep import find_places, grep
from eragraph.federator.operations.requests import bind_scope
from eragraph.federator.operations.search import find_passages, plan_search
from eragraph.federator.operations.story import ranked_slices
from eragraph.federator.search.found import Pick
from eragraph.federator.search.hints import Hints
from eragraph.federator.search.neighbours import with_neighbours
from eragraph.federator.search.plan import Plan
from eragraph.federator.search.reduce import standing_alone
from eragraph.federator.search.stories import ON_TOPIC
from eragraph.federator.search.targets import has_subjects
from eragraph.federator.search.terms import QueryVectors
from eragraph.federator.versions.wording import has_other_figure
from eragraph.federator.writing.brief import AMOUNT, Brief, Column, Entry, brief_answer
from eragraph.shared.api.answers import HIGH, Answer, Question, SeriesPoint
from eragraph.shared.api.figures import FactsReply, FactsRequest
from eragraph.shared.api.partition import Quote, Trait
from eragraph.shared.api.queries import MAX_NAME_CHARACTERS, FiguresQuery, GrepQuery, Scope, SearchQuery
from eragraph.shared.api.text import Spelling
from eragraph.shared.errors import UsageError
from eragraph.shared.terms import count_words, terms, words
from eragraph.shared.tools.lines import any_of
from eragraph.shared.versions import version_key

_STORY_WORDS, _FEWEST_WORDS, _LONG_WORDS, _MOST_WORDS = 480, 7, 45, 90
_CANDIDATE_WORDS = 3_000
_NO_STATEMENT = Trait.QUESTION | Trait.FILLER | Trait.ROW | Trait.HEADING
_HOLDS_TOPIC = 0.7
"""The share of the topic's words, by their rarity, that a sentence, its heading and its subject must have."""
_CLOSE_COSINE, _LEAST_COSINE = 0.12, 0.42
"""Or else its meaning must be this near to the best's, and to the topic."""
_SAME = 0.6
"""Two sentences that share this much of their words say one thing."""
# What a sentence's score, from 0 to 1, loses and gains.
_REPEATS, _CROWDS, _CHATS, _RAMBLES = 0.6, 0.06, 0.2, 0.1
_STANDS_ALONE, _DEFINITE = 0.2, 0.1
_CHAT = re.compile(r"\b(?:I|[Yy]ou)\b")
_YEAR = re.compile(r"\b(?:19|20)\d\d\b")
_LABELS, _COLUMNS, _FURTHER_WORDS, _SPARSE, _AMOUNTS = 6, 4, 3, 4, 5
_FAR_SMALLER = 10
_OF_A_SUBJECT = ("revenue", "net income", "operating cash flow", "employees")


async def assemble_brief(
    question: Question, refined: Refinement, vectors: QueryVectors, snapshot: Snapshot, fan: FanOut
) -> Answer:
    if question.only:
        raise UsageError("A brief finds its own evidence. Leave out --only, or --brief.")
    bound, hints = await understand(question, refined, snapshot, fan)
    search = replace(bound.search, mode="local", each_period=False, latest=0, current=False, forecast=False)
    search = replace(search, evidence_words=max(search.evidence_words, _CANDIDATE_WORDS))
    plan = await plan_search(search, replace(hints, items=()), snapshot, fan, vectors)
    scope, topic = Scope().within(search), " ".join(plan.topic.strip(" ?.,'’").split()) if words(plan.topic) else ""
    if plan.subjects and not scope.subjects and await has_subjects(plan.scope.members, snapshot, fan):
        scope = replace(scope, subjects=tuple(subject.name for subject in plan.subjects))
    brief = Brief(topic, absent=plan.absent)
    if plan.asked and not plan.refused:
        query = GrepQuery(phrases=(topic[:MAX_NAME_CHARACTERS],) * bool(topic), forms=True, missing=True, limit=0)
        mentions = await grep(query.within(scope), snapshot, fan)
        measures = await _measures(topic, scope, snapshot, fan) if topic else _OF_A_SUBJECT
        # A date in the topic is that of the figures, which a later report may give as well.
        wanted = FiguresQuery(measures=(), time=search.period).within(replace(scope, period=question.period))
        columns = await _columns(measures, wanted, snapshot, fan)
        if topic:
            slices = await _on_topic(plan, mentions.spellings, fan)
        else:
            slices = await _of_a_subject(search, scope, columns, snapshot, fan, vectors)
        story, amounts = _chosen(slices, _STORY_WORDS * question.depth)
        quotes = [to_evidence(fan.roster, pick.period, pick.quote) for pick in sorted(amounts, key=_age)]
        entries = await _entries(story, scope, snapshot, fan)
        brief = Brief(topic, entries, columns, quotes, mentions, plan.absent, scope.subjects)
    return brief_answer(brief, bound.understanding, (await bind_scope(scope, snapshot, fan)).coverage(fan), search)


async def _on_topic(plan: Plan, spellings: Sequence[Spelling], fan: FanOut) -> list[list[Pick]]:
    """Each slice of the time has its own candidates, so that a loud one cannot take all the places."""
    asked, slices = plan.asked[0], await ranked_slices(plan, None, fan)
    whole = asked.weight(asked.slots_in(plan.topic) | asked.absent)
    best = max((pick.hit.cosine for own in slices for pick in own if pick.hit), default=0)
    spelled = any_of(spelling.text for spelling in spellings)
    is_name = spelled and not any(word.islower() for word in plan.topic.split())

    def is_about_it(pick: Pick) -> bool:
        if spelled and spelled.search(" ".join(f"{pick.quote.context} | {pick.quote.text}".split())):
            return True
        above = asked.slots_in(f"{pick.quote.document.subject} {pick.quote.context}")
        holds = asked.weight(pick.slots | above) >= _HOLDS_TOPIC * whole
        is_near = pick.hit and pick.hit.cosine >= max(_LEAST_COSINE, best - _CLOSE_COSINE) and not plan.unknown
        return pick.score >= ON_TOPIC and bool(not is_name and (holds or is_near))

    return [list(filter(is_about_it, own)) for own in slices]


async def _of_a_subject(
    search: SearchQuery, scope: Scope, columns: Sequence[Column], snapshot: Snapshot, fan: FanOut, vectors: QueryVectors
) -> list[list[Pick]]:
    """All that its documents say is about it. Its story is what they say of its main figures, or else their themes."""
    slices: list[list[Pick]] = []
    for measure in dict.fromkeys(column.points[0][0].measure for column in columns):
        plan = await plan_search(replace(search, text=measure).within(scope), Hints(measure), snapshot, fan, vectors)
        for own in await _on_topic(plan, (), fan) if plan.asked else ():
            slices.append([pick for pick in own if AMOUNT.search(pick.quote.text)])
    if any(slices):
        return slices
    query, hints = replace(search, mode="global"), Hints(search.text, overview_topic="")
    picks = (await find_passages(query, hints, snapshot, fan, vectors)).picks
    return list(grouped(picks, lambda pick: pick.period).values())


@dataclass(slots=True)
class _Candidate:
    pick: Pick
    slice: int
    terms: frozenset[str]
    worth: float
    likeness: float = 0.0
    """To the nearest of those chosen."""


def _chosen(slices: Sequence[Sequence[Pick]], room: int) -> tuple[list[Pick], list[Pick]]:
    """The story's sentences, and then some more that give amounts.

    One at a time, the best sentence that says something new, in the time that is least told of.
    """
    left = [
        _Candidate(pick, n, frozenset(terms(pick.quote.text)), _worth(pick))
        for n, own in enumerate(slices)
        for pick in own
        if not pick.quote.traits & _NO_STATEMENT and _FEWEST_WORDS <= count_words(pick.quote.text) <= _MOST_WORDS
    ]
    story, amounts, told = list[Pick](), list[Pick](), Counter[int]()
    while left and len(amounts) < _AMOUNTS:
        best = max(left, key=lambda own: own.worth - _REPEATS * own.likeness - _CROWDS * told[own.slice])
        (story if room > 0 else amounts).append(best.pick)
        told[best.slice] += 1
        room -= count_words(best.pick.quote.text)
        for own in left:
            if not _revises(own.pick.quote, best.pick.quote):
                own.likeness = max(own.likeness, len(own.terms & best.terms) / max(1, len(own.terms | best.terms)))
        left = [own for own in left if own is not best and own.likeness < _SAME]
        left = left if room > 0 else [own for own in left if AMOUNT.search(own.pick.quote.text)]
    return story, amounts


def _revises(one: Quote, other: Quote) -> bool:
    """Another figure under the same title is news, though all the words are the same."""
    is_reissue = one.document.id != other.document.id and one.document.title == other.document.title
    return is_reissue and has_other_figure(one.text, other.text)


def _worth(pick: Pick) -> float:
    """A story is made of plain statements with dates and amounts, not of conversation."""
    text = pick.quote.text
    gains = _STANDS_ALONE * standing_alone(text) + _DEFINITE * (bool(_YEAR.search(text)) + bool(AMOUNT.search(text)))
    is_talk = bool(_CHAT.search(text) or pick.quote.traits & Trait.SLIGHT)
    return pick.score + gains - _CHATS * is_talk - _RAMBLES * (count_words(text) > _LONG_WORDS)


async def _entries(picks: Sequence[Pick], scope: Scope, snapshot: Snapshot, fan: FanOut) -> list[Entry]:
    """Oldest first. A sentence that is carried over from one document to the next is told where it first stands."""
    firsts, repeats = [], []
    for pick in picks:
        own = replace(scope, subjects=(pick.quote.document.subject,)) if scope.subjects[1:] else scope
        query = GrepQuery(phrases=(pick.quote.text[:MAX_NAME_CHARACTERS],), each_document=True, limit=1).within(own)
        found = await find_places(query, snapshot, fan)
        same = [Pick(period, quote, pick.score) for period, quote in found.quotes if _is_same(pick, quote.text)]
        firsts.append(same[0] if same and same[0].quote.passage >= 0 else pick)
        repeats.append([held.document for _, held in found.documents[1:]] if same else [])
    leaning = [pick for pick in firsts if pick.quote.text.endswith((":", "：")) or standing_alone(pick.quote.text) < 1]
    whole = {pick.key: pick for pick in await with_neighbours(leaning, fan, one_speaker=True)}
    versions, entries, told = await snapshot.register.versions(fan), [], set[tuple[str, int]]()
    for pick, later in sorted(zip(firsts, repeats, strict=True), key=lambda pair: _age(pair[0])):
        quotes = [quote for quote in whole.get(pick.key, pick).excerpt if (pick.period, quote.passage) not in told]
        told.update((pick.period, quote.passage) for quote in quotes)
        last = (later or [pick.quote.document])[-1]
        series = versions.series_of(last.id)
        if quotes:
            entries.append(
                Entry(
                    evidence=tuple(to_evidence(fan.roster, pick.period, quote, score=pick.score) for quote in quotes),
                    repeats=len(later),
                    last=last.version or fan.roster.date_of(last.date) or "",
                    is_outdated=bool(series and series.versions[-1].id != last.id and scope == _whole_time(scope)),
                )
            )
    return entries


def _whole_time(scope: Scope) -> Scope:
    return replace(scope, period=None, as_of=None, version=None, documents=())


def _is_same(pick: Pick, text: str) -> bool:
    return terms(text) == terms(pick.quote.text)


def _age(pick: Pick) -> tuple[object, ...]:
    document = pick.quote.document
    return document.date.is_undated, document.date, version_key(document.version), document.id, pick.quote.start


async def _measures(topic: str, scope: Scope, snapshot: Snapshot, fan: FanOut) -> list[str]:
    """The topic, unless it is only a name; and then the labels that have it, by how often they are given a value."""
    try:
        names = read_measure(topic, ()).names
    except UsageError:
        return []
    bound, own, times = await bind_scope(scope, snapshot, fan), set(terms(topic)), Counter[str]()

    def facts(moved: bool, member: Member) -> Awaitable[FactsReply]:
        return member.api.facts(FactsRequest(member.ref, bound.filters[member.period.label], names, moved))

    for moved in (False, True):
        replies = await fan.gather(bound.asked, partial(facts, moved))
        stated = dict.fromkeys((fact.label, period, fact.time) for period, r in replies.items() for fact in r.facts)
        for label, _, _ in stated:
            if own <= set(terms(label)) and len(set(terms(label)) - own) <= _FURTHER_WORDS and _is_measure(label):
                times[label + " growth" * moved] += 1
    return [*[topic] * _is_measure(topic), *(label for label, count in times.most_common(_LABELS) if count > 1)]


def _is_measure(label: str) -> bool:
    """A figure beside a bare name, or under several headings at once, could be of anything."""
    return any(word.islower() and words(word) for word in label.split()) and not re.search("[,(]", label)


async def _columns(measures: Iterable[str], query: FiguresQuery, snapshot: Snapshot, fan: FanOut) -> list[Column]:
    """The full series that share no value."""
    columns: list[Column] = []
    for measure in dict.fromkeys(measures):
        with suppress(UsageError):
            found = await figures(replace(query, measures=(measure,)), snapshot, fan)
            quotes = {item.n: item for item in found.evidence}
            for _, run in groupby(found.series if found.confidence == HIGH else (), lambda point: point.subject):
                columns.append(Column(tuple((p, tuple(quotes[n] for n in p.evidence)) for p in _alike(list(run)))))
    longest = max((len(column.points) for column in columns), default=0)
    full = (column for column in columns if len(column.points) >= max(2, longest / _SPARSE))
    return list(_distinct(full))[:_COLUMNS]


def _alike(points: Sequence[SeriesPoint]) -> list[SeriesPoint]:
    """Values under another label, and far smaller, are of a part or of something else."""
    by_label = grouped(points, lambda point: point.label.casefold())
    sizes = {label: max(abs(point.value) for point in own) for label, own in by_label.items()}
    least = max(sizes.values()) / _FAR_SMALLER
    return [point for point in points if point.unit == "%" or sizes[point.label.casefold()] >= least]


def _distinct(columns: Iterable[Column]) -> Iterator[Column]:
    seen: set[tuple[str, float]] = set()
    for column in columns:
        own = {(item.id, point.value) for point, evidence in column.points for item in evidence}
        if seen.isdisjoint(own):
            yield column
        seen |= own
