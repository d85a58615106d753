"""Searching the state at a date: the versions then in force answer, and of other documents the newest lead."""

import math
import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from datetime import date

from eragraph.federator.members.fanout import FanOut
from eragraph.federator.search.found import Found, Pick
from eragraph.federator.search.plan import Plan
from eragraph.federator.search.rank import UNIT, rank
from eragraph.federator.search.retrieve import retrieve
from eragraph.federator.search.terms import asking_slots
from eragraph.federator.versions.register import ids_by_period
from eragraph.federator.versions.series import Version, Versions
from eragraph.federator.versions.wording import Sentence, Text, counterparts, likenesses, says_otherwise, sentences_of
from eragraph.shared.periods import DateRange
from eragraph.shared.sentences import comparable
from eragraph.shared.terms import count_words, is_unspaced, stem, terms, words
from eragraph.shared.versions import version_key

# A quote states the same thing as the best if its own words and meaning match the question this nearly as well.
_NEARLY = 0.8
# A superseded quote that scores this much more than any in force is what the question is about.
_CLEARLY_CLOSER = 2.5 * UNIT
_EARLIER_WORDINGS, _MOST_GONE = 2, 12
_SUCCEEDS = 0.4
"""How alike a sentence must be to one that is gone, to be quoted as what took its place."""


async def search_in_force(
    plan: Plan, end: date, search: Callable[[Plan], Awaitable[Found]], versions: Versions, fan: FanOut
) -> Found:
    """The versions in force before `end` are searched on their own, so that older ones cannot crowd them out."""
    asks_for_state = bool(plan.query.as_of or plan.query.current)
    superseded, in_force, coming = list[Version](), list[Version](), list[Version]()
    # A doubtful series hides nothing from a search that does not ask what is in force.
    for series in versions.series:
        if (asks_for_state or series.is_evident) and (current := series.in_force(end)):
            superseded += series.before(current)
            in_force.append(current)
            coming += series.versions[series.versions.index(current) + 1 :]
    dated = [member.period.span for member in plan.scope.members if not member.period.span.is_undated]
    scope = plan.scope
    if asks_for_state and dated and not plan.scope.named:
        # A version that is in force counts as new, however old it is.
        aging, timeless = DateRange(dated[0].start, min(dated[-1].end, end)), {v.edition.date for v in in_force}
        scope = replace(scope, aging=aging, named=tuple(timeless))
    found = await search(replace(plan, scope=scope).without(ids_by_period([*superseded, *coming])))
    if found.points or found.path or plan.refused or not plan.asked:
        return found
    if asks_for_state:
        found = replace(found, picks=tuple(_newest_first(found.picks, versions)))
        found = _with_later_word(found, plan, versions)
    earlier = plan.among(ids_by_period(superseded))
    if not earlier.scope.filters:
        return found
    candidates, _ = await retrieve(earlier, fan, False)
    return await _with_older(found, [replace(pick, superseded=True) for pick in candidates], plan, versions, end, fan)


def _newest_first(picks: Sequence[Pick], versions: Versions) -> list[Pick]:
    """In each cell, the quotes that state the same thing as its best go first, the newest leading."""
    best = {pick.cell: pick for pick in reversed(picks) if pick.leads}

    def restates(pick: Pick) -> bool:
        if not (lead := best.get(pick.cell)) or versions.series_of(lead.quote.document.id):
            return pick.leads
        # The ranking prefers the plainest wording, which an older statement is as likely to have.
        is_alike = all(pick.signals.get(name, 0) >= _NEARLY * lead.signals.get(name, 0) for name in ("cosine", "bm25"))
        is_of_its_kind = all(
            pick.signals.get(name, 0) >= lead.signals.get(name, 0) for name in ("figure", "wanted_kind")
        )
        return (
            is_alike
            and is_of_its_kind
            and pick.signals.get("states_nothing", 0) <= lead.signals.get("states_nothing", 0)
        )

    newest = sorted(filter(restates, picks), key=lambda pick: pick.quote.document.date.start, reverse=True)
    leaders = {pick.cell: pick for pick in reversed(newest)}
    ordered = [
        *reversed(leaders.values()),
        *(p for p in newest if p is not leaders[p.cell]),
        *(p for p in picks if not restates(p)),
    ]
    return [replace(pick, leads=leaders.get(pick.cell) is pick) for pick in ordered]


def _with_later_word(found: Found, plan: Plan, versions: Versions) -> Found:
    """A later document may overturn a fact in other words, and without the names that the question has.

    The newest quote with the asked words leads if it also has a name or number of the answer, and otherwise follows it.
    """
    if not found.picks or plan.is_grid or versions.series_of(found.picks[0].quote.document.id):
        return found
    lead, asked = found.picks[0], plan.asked[0]
    topic = asked.slots_in(asked.text) & ~(asked.name_slots | asked.absent | asking_slots(asked.text))
    values, dated = _values(lead.quote.text, asked.text), lead.quote.document.date

    def is_later_word(pick: Pick) -> bool:
        is_later = pick.quote.document.date.start >= dated.end and not dated.is_undated
        is_theirs = pick.quote.document.subject == lead.quote.document.subject and not pick.signals["states_nothing"]
        return is_later and is_theirs and not topic & ~asked.slots_in(pick.quote.text)

    on_topic = [(p, _values(p.quote.text, asked.text)) for p in found.candidates if topic and is_later_word(p)]
    later = [pick for pick, own in on_topic if own - values]
    if not later:
        return found
    sequels = [pick for pick, own in on_topic if own - values and own & values]
    last = replace(max(sequels or later, key=lambda pick: pick.quote.document.date), leads=True, cell=lead.cell)
    rest = (pick for pick in found.picks[1:] if pick.key != last.key)
    return replace(found, picks=_within([*((last, lead) if sequels else (lead, last)), *rest], plan))


def _values(text: str, question: str) -> set[str]:
    """The words of its names and numbers, but for its first word and those of the question."""
    marked = (word for word in text.split()[1:] if word[0].isupper() or any(map(str.isdigit, word)))
    return set(terms(" ".join(marked))) - set(terms(question))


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
    last = max((pick for pick in gone if pick.score >= gone[0].score - UNIT), key=_age)
    series, is_closer = versions.series_of(last.quote.document.id), gone[0].score > nearest + _CLEARLY_CLOSER
    current = series.in_force(end) if series and last.score > nearest - _CLEARLY_CLOSER else None
    # Of a version that could not be read, nothing can be said.
    sentences = await sentences_of(current, fan) if current else None
    if current and sentences and (lacking := _lacking(plan, last, sentences, is_closer)):
        name = ", ".join(filter(None, [" ".join(current.title.split()), current.label(fan.roster)]))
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


def _age(pick: Pick) -> tuple[object, DateRange]:
    return version_key(pick.quote.document.version), pick.quote.document.date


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
        pairs = counterparts(Text([found[-1].quote.text]), Text([pick.quote.text for pick in held]))
        if pairs and says_otherwise(held[pairs[0]].quote.text, found[-1].quote.text):
            found.append(held[pairs[0]])
    return found[1 : 1 + _EARLIER_WORDINGS]


def _lacking(plan: Plan, pick: Pick, sentences: Sequence[Sentence], any_words: bool) -> str:
    """What the question and the pick have and the sentences all lack: a name, or else words that are much of it."""
    whole = comparable(" ".join(f"{sentence.quote.context} {sentence.quote.text}" for sentence in sentences))
    for name in (name for name in plan.queries.names if " " in name):
        if comparable(name) in comparable(pick.quote.text) and comparable(name).removesuffix("s") not in whole:
            return f'"{name}"'
    asked = plan.asked[0]
    held = set(terms(pick.quote.text)).difference(*(terms(f"{s.quote.context} {s.quote.text}") for s in sentences))
    missing = [word for word in dict.fromkeys(words(asked.text)) if stem(word) in held]
    if not (any_words and missing) or asked.weight(asked.slots_in(" ".join(missing))) < 1 / 4:
        return ""
    typed = (re.search(re.escape(word), plan.query.text, re.IGNORECASE) for word in missing)
    quoted = [f'"{match[0]}"' for match in typed if match]
    return " or ".join(quoted[:1] if is_unspaced(missing[0]) else quoted[:3])


def _within(picks: Sequence[Pick], plan: Plan) -> tuple[Pick, ...]:
    kept = list(picks)
    while len(kept) > 1 and sum({p.key: count_words(p.quote.text) for p in kept}.values()) > plan.query.evidence_words:
        kept.pop()
    return tuple(kept)
