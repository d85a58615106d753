"""Answering from the versions that were in force: now, as of a date, or at a time that has no version of its own."""

import math
import re
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date
from itertools import pairwise

from eragraph.federator.answerer import Refinement
from eragraph.federator.members.fanout import FanOut
from eragraph.federator.members.snapshot import Snapshot
from eragraph.federator.search.found import Found, Pick
from eragraph.federator.search.plan import Asked, Plan, make_plan
from eragraph.federator.search.rank import UNIT, rank
from eragraph.federator.search.retrieve import retrieve
from eragraph.federator.search.terms import QueryVectors
from eragraph.federator.search.window import ALWAYS
from eragraph.federator.versions.register import Narrowing, ids_by_period, selected_versions
from eragraph.federator.versions.series import Series, Version, Versions, may_be_a_version
from eragraph.federator.versions.wording import Sentence, counterparts, likenesses, says_otherwise, sentences_of
from eragraph.federator.writing.lines import flat
from eragraph.shared.api.answers import Question
from eragraph.shared.periods import DAY, DateRange
from eragraph.shared.sentences import comparable
from eragraph.shared.terms import count_words, is_unspaced, stem, terms, words

# Between documents of no series, the newest wins unless an older one is clearly more to the point.
_NEWEST_BONUS, _BONUS_DECAY, _OWN_WORDS = 2.5 * UNIT, 0.5, 4 * UNIT
_ON_TOPIC = 0.6
"""Of the most that any quote holds of the question, what one must hold to gain by being new."""
# A superseded quote that scores this much more than any in force is what the question is about.
_CLEARLY_CLOSER = 2.5 * UNIT
_EARLIER_WORDINGS, _MOST_GONE = 2, 12
_SUCCEEDS = 0.4
"""How alike a sentence must be to one that is gone, to be quoted as what took its place."""
# A series that has kept to a rhythm and then misses this many turns has ended, or the archive has.
_RHYTHM, _MISSED_TURNS = 8, 3
_MANY_DOCUMENTS = 5_000
"""Among more than this, versions are looked for only if the question asks what holds now or held at a date."""
_FEW_DOCUMENTS = 20
"""A time with more documents than this is answered from them, with no look at the periods before."""
RELEASE = re.compile(r"(?<![\w.$])v?(\d+(?:\.\d+)+)(?!\.?\d|%)")
_AS_OF_RELEASE = re.compile(rf"\bas of (?:version |release )?{RELEASE.pattern}", re.IGNORECASE)
_NAME = re.compile(r"(?<=\s)[A-Z][\w-]+(?: [A-Z][\w-]+)+")
_AT_THE_END = re.compile(r"\b(?:at|by) (?:the )?(?:end|close) of\b|[年月季][底末]", re.IGNORECASE)
_LOOKS_BACK = re.compile(
    r"\b(?:was|were|did|had|been|ever|used to|formerly|previous(?:ly)?|earlier|original(?:ly)?|old(?:er)?|versions)\b"
    r"|^\W*(?:who|what|which(?: \w+)?) \w+ed\b|曾|过去|以前|之前|原来|最初|当时|旧",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Asking:
    """One question on its way, and the means to plan and search it again."""

    question: Question
    text: str
    """The question, made to stand alone."""
    search: Callable[[Plan], Awaitable[Found]]
    vectors: QueryVectors
    snapshot: Snapshot
    fan: FanOut

    @property
    def today(self) -> date:
        return self.fan.roster.calendar.parse(self.question.today).span.last if self.question.today else date.today()

    async def replan(self, text: str, as_of: str | None = None) -> Plan:
        question = replace(self.question, as_of=as_of)
        return await make_plan(question, Refinement(text), self.snapshot, self.fan, self.vectors)

    async def versions(self) -> Versions:
        return await self.snapshot.register.versions(self.fan)

    async def releases(self, plan: Plan) -> list[list[Version]]:
        """For each number such as 2.1 in the question, the documents that have it, or 2.1.x, in their titles."""
        numbers = RELEASE.findall(self.text)
        numbered = await self.numbered(plan) if numbers else []
        found = [[note for note, own in numbered if f"{own}.".startswith(f"{number}.")] for number in numbers]
        return sorted(filter(None, found), key=lambda notes: notes[0].start)

    async def numbered(self, plan: Plan) -> list[tuple[Version, str]]:
        """Oldest first, the documents in scope that have a release number in their titles."""
        dotted = {period: replace(wanted, title=wanted.title or ".") for period, wanted in plan.filters().items()}
        documents = await selected_versions(dotted, self.fan)
        return [(document, match[1]) for document in documents if (match := RELEASE.search(document.edition.title))]


async def answer_in_force(plan: Plan, asking: Asking) -> tuple[Plan, Found]:
    """The ordinary search, but for a question that versions bear on. The plan is the one that was followed."""
    if _AS_OF_RELEASE.search(asking.text) and not plan.question.as_of and (releases := await asking.releases(plan)):
        plan = await asking.replan(_AS_OF_RELEASE.sub(" ", asking.text), str(releases[-1][-1].edition.date.last))
    scope = plan.scope
    if scope.state and scope.spans:
        return plan, await _as_of(plan, scope.spans[-1].end, asking)
    if len(scope.named) == 1 and _AT_THE_END.search(asking.text) and scope.members:
        return plan, await _as_of(plan, scope.named[0].end, asking)
    if plan.refused or plan.question.only or scope.foretold or scope.latest:
        return plan, await asking.search(plan)
    if scope.spans == (ALWAYS,) and not (scope.by_period or plan.mode in ("global", "naive")):
        if not _LOOKS_BACK.search(asking.text) and sum(m.info.documents for m in scope.members) <= _MANY_DOCUMENTS:
            found = await _as_of(plan, asking.today + DAY, asking)
            # A period without a new version is no gap.
            if found.picks and (await asking.versions()).series_of(found.picks[0].quote.document.id):
                plan = replace(plan, scope=replace(scope, expected=()))
            return plan, found
    elif len(scope.named) == 1 and plan.mode != "naive":
        return await _at_the_time(plan, scope.named[0], asking)
    return plan, await asking.search(plan)


def keeping_to(plan: Plan, versions: Iterable[Version]) -> Plan:
    return replace(plan, narrowing=Narrowing(only=ids_by_period(versions)))


def series_asked_about(plan: Plan, versions: Versions) -> Sequence[Series]:
    return versions.titled(plan.narrowing.title) if plan.narrowing.title else versions.series


async def _as_of(plan: Plan, end: date, asking: Asking) -> Found:
    """The versions in force are searched on their own, so that older ones cannot crowd them out."""
    versions = await asking.versions()
    # A doubtful series hides nothing from a question that does not ask what is in force.
    counted = (s for s in series_asked_about(plan, versions) if plan.scope.spans != (ALWAYS,) or s.is_evident)
    current = {id(s): version for s in counted if (version := s.in_force(end))}
    superseded = [v for s in versions.series if id(s) in current for v in s.versions if v.start < current[id(s)].start]
    # With no date asked for, a version that is not yet in force is no answer either.
    coming = [v for s in versions.series if id(s) in current for v in s.versions if v.start >= end]
    without = replace(plan.narrowing, without=ids_by_period([*superseded, *coming]))
    found = await asking.search(replace(plan, narrowing=without))
    old = {version.id for version in superseded}
    # Chosen quotes pass no filter.
    picks = [replace(pick, superseded=pick.quote.document.id in old) for pick in found.picks]
    if found.points or found.path or plan.question.only or plan.refused:
        return replace(found, picks=tuple(picks))
    led, picks = {pick.cell for pick in picks if pick.leads}, [pick for pick in picks if not pick.superseded]
    firsts = {pick.cell: pick for pick in reversed(picks) if pick.cell in led}
    picks = [replace(pick, leads=pick.leads or firsts.get(pick.cell) is pick) for pick in picks]
    found = replace(
        found, picks=tuple(_newest_first(picks, plan.asked[0], versions) if plan.scope.state and plan.asked else picks)
    )
    if not superseded or not plan.asked:
        return found
    candidates, _ = await retrieve(keeping_to(plan, superseded), asking.fan, False)
    older = [replace(pick, superseded=True) for pick in candidates if pick.quote.document.id in old]
    return await _with_older(found, older, plan, versions, end, asking.fan)


def _newest_first(picks: Sequence[Pick], asked: Asked, versions: Versions) -> list[Pick]:
    """A version that is in force counts as new, however old it is."""
    held = {pick.key: asked.weight(asked.slots_in(pick.quote.text)) for pick in picks}
    on_topic = {key for key, share in held.items() if share >= _ON_TOPIC * max(held.values())}
    dates = sorted({pick.quote.document.date.start for pick in picks if pick.key in on_topic}, reverse=True)
    bonuses = {day: _NEWEST_BONUS * _BONUS_DECAY**age for age, day in enumerate(dates)}

    def standing(pick: Pick) -> float:
        document = pick.quote.document
        bonus = bonuses[document.date.start] if pick.key in on_topic else 0.0
        return pick.score + _OWN_WORDS * held[pick.key] + (_NEWEST_BONUS if versions.series_of(document.id) else bonus)

    ordered, led = sorted(picks, key=standing, reverse=True), {pick.cell for pick in picks if pick.leads}
    leaders = {pick.cell: pick for pick in reversed(ordered) if pick.cell in led}
    return sorted((replace(pick, leads=leaders.get(pick.cell) is pick) for pick in ordered), key=lambda p: not p.leads)


async def _with_older(
    found: Found, older: Sequence[Pick], plan: Plan, versions: Versions, end: date, fan: FanOut
) -> Found:
    """Add how earlier versions worded the answer, or what they had that the one in force lacks."""
    own = [pick for pick in found.picks if pick.hit and not pick.via]
    ranked, said = rank([*own, *older], plan), {comparable(pick.quote.text) for pick in found.picks}
    gone = [pick for pick in ranked if pick.superseded and comparable(pick.quote.text) not in said]
    if not gone or not (found.picks or gone[0].slots):
        return found
    nearest = next((pick.score for pick in ranked if not pick.superseded), -math.inf)
    # One sentence in several wordings scores about alike, and the last of them is what counts.
    last = max((pick for pick in gone if pick.score >= gone[0].score - UNIT), key=lambda pick: pick.quote.document.date)
    series, is_closer = versions.series_of(last.quote.document.id), gone[0].score > nearest + _CLEARLY_CLOSER
    current = series.in_force(end) if series and last.score > nearest - _CLEARLY_CLOSER else None
    # Of a version that could not be read, nothing can be said.
    sentences = await sentences_of(current, fan) if current else None
    if current and sentences and (lacking := _lacking(plan, last, sentences, is_closer)):
        name = ", ".join(filter(None, [flat(current.title), fan.roster.date_label(current.edition.date)]))
        first = [*_successor(last, sentences), replace(last, leads=True)]
        wordings = {comparable(pick.quote.text): pick for pick in reversed(gone[:_MOST_GONE])}
        rest = (replace(p, leads=False) for p in (*reversed(wordings.values()), *found.picks))
        picks = {pick.key: pick for pick in first} | {p.key: p for p in rest if all(p.key != f.key for f in first)}
        note = f"The version in force ({name}) does not mention {lacking}."
        return replace(found, picks=_within([*picks.values()], plan), note=note, confident=True)
    extra = [last] if is_closer else _earlier_wordings(found.picks[0], gone, versions) if found.picks else []
    leaders, others = ([pick for pick in found.picks if pick.leads == leads] for leads in (True, False))
    # In a table of subjects or listed things each cell has one leader, so there they are only evidence.
    shown = [replace(pick, leads=len(plan.subjects) < 2 and not (plan.subjects and plan.asked[1:])) for pick in extra]
    close = [pick for pick in others[:1] if leaders and pick.score >= leaders[0].score - _CLEARLY_CLOSER / 2]
    return replace(found, picks=_within([*leaders, *close, *shown, *others[len(close) :]], plan))


def _successor(gone: Pick, sentences: Sequence[Sentence]) -> list[Pick]:
    """The sentence in force that is most like one that is gone, if any is."""
    held = {n: own for n, sentence in enumerate(sentences) if len(own := set(terms(sentence.quote.text))) > 4}
    closest = sorted(e for e in likenesses({0: set(terms(gone.quote.text))}, held) if e[0] >= _SUCCEEDS)[-1:]
    return [Pick(sentences[n].period, sentences[n].quote, gone.score, gone.cell, leads=True) for *_, n in closest]


def _earlier_wordings(leader: Pick, gone: Sequence[Pick], versions: Versions) -> list[Pick]:
    """Newest first: in each earlier version, the sentence that became the leader, where it read otherwise."""
    series, found = versions.series_of(leader.quote.document.id), [leader]
    for version in reversed(series.versions if series else ()):
        held = [pick for pick in gone if pick.quote.document.id == version.id]
        pairs = counterparts([found[-1].quote.text], [pick.quote.text for pick in held])
        if pairs and says_otherwise(held[pairs[0]].quote.text, found[-1].quote.text):
            found.append(held[pairs[0]])
    return found[1 : 1 + _EARLIER_WORDINGS]


def _lacking(plan: Plan, pick: Pick, sentences: Sequence[Sentence], any_words: bool) -> str:
    """What the question and the pick have and the sentences all lack: a name, or else words that are much of it."""
    whole = comparable(" ".join(f"{sentence.quote.context} {sentence.quote.text}" for sentence in sentences))
    for name in _NAME.findall(plan.question.text):
        if comparable(name) in comparable(pick.quote.text) and comparable(name).removesuffix("s") not in whole:
            return f'"{name}"'
    asked, held = (
        plan.asked[0],
        set(terms(pick.quote.text)).difference(*(terms(f"{s.quote.context} {s.quote.text}") for s in sentences)),
    )
    missing = [word for word in dict.fromkeys(words(asked.text)) if stem(word) in held]
    if not (any_words and missing) or asked.weight(asked.slots_in(" ".join(missing))) < 1 / 4:
        return ""
    typed = (re.search(re.escape(word), plan.question.text, re.IGNORECASE) for word in missing)
    quoted = [f'"{match[0]}"' for match in typed if match]
    return " or ".join(quoted[:1] if is_unspaced(missing[0]) else quoted[:3])


def _within(picks: Sequence[Pick], plan: Plan) -> tuple[Pick, ...]:
    kept = list(picks)
    while (
        len(kept) > 1 and sum({p.key: count_words(p.quote.text) for p in kept}.values()) > plan.question.evidence_words
    ):
        kept.pop()
    return tuple(kept)


async def _at_the_time(plan: Plan, span: DateRange, asking: Asking) -> tuple[Plan, Found]:
    """A series with no version dated then is represented by the one that was in force."""
    found = await asking.search(plan)
    carried = await _carried_into(span, plan, asking)
    if not carried:
        return plan, found
    earlier = await asking.replan(asking.text, str(min(span.last, asking.today)))
    then = await _as_of(keeping_to(earlier, carried), span.start, asking)
    if not then.picks or (found.picks and _closeness(then.picks) <= _closeness(found.picks)):
        return plan, found
    since = DateRange(min(pick.quote.document.date.start for pick in then.picks), span.end)
    members = tuple(member for member in earlier.scope.members if member.period.span.overlaps(since))
    label = f"in force {'on' if span.start == span.last else 'in'} {plan.scope.label}"
    scope = replace(earlier.scope, members=members, label=label)
    return replace(earlier, scope=scope), replace(then, note=then.note or f"From the version {label}.")


async def _carried_into(span: DateRange, plan: Plan, asking: Asking) -> list[Version]:
    members = plan.scope.members
    if not date.min < span.start <= asking.today or sum(m.info.documents for m in members) > _FEW_DOCUMENTS:
        return []
    held = await asking.snapshot.register.documents(members, asking.fan)
    if members and not any(may_be_a_version(document.edition) for document in held):
        return []
    return [
        version
        for series in series_asked_about(plan, await asking.versions())
        if not series.within(span) and not _has_lapsed(series, span.start) and (version := series.in_force(span.start))
    ]


def _has_lapsed(series: Series, day: date) -> bool:
    days = [version.start for version in series.versions]
    return len(days) >= _RHYTHM and day - days[-1] > _MISSED_TURNS * max(b - a for a, b in pairwise(days))


def _closeness(picks: Sequence[Pick]) -> float:
    """On a scale that two searches share, which their scores are not."""
    return max(pick.signals.get("cosine", 0.0) + pick.signals.get("words", 0.0) for pick in picks[:3])
