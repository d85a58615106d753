"""When something was first or last written, when it went, and in how many documents it stands."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from statistics import median

from eragraph.federator.answers.results import (
    Replies,
    ask_periods,
    first_line,
    other_spellings,
    subject_filters,
    unanswered_lines,
    worked_out,
)
from eragraph.federator.members.fanout import FanOut
from eragraph.federator.query.wanted import COUNT, FIRST, LAST, REMOVED, Event, Wanted, read_event, unspaced
from eragraph.federator.search.found import Cited, Found, Pick, Written
from eragraph.federator.search.plan import Plan
from eragraph.federator.versions.in_force import Asking
from eragraph.federator.versions.register import narrowing_by_title
from eragraph.federator.writing.lines import flat, quoted
from eragraph.shared.api.answers import Evidence, Result
from eragraph.shared.api.history import ANYWHERE, MatchReply, MatchRequest
from eragraph.shared.api.scope import Filter
from eragraph.shared.terms import terms, words

# How many other words may stand among those that are looked for.
_SIDE_BY_SIDE, _NEAR = 0, (0, 1, 3)
_SHOWN, _COUNTED_SHOWN, _MARKS, _CITED = 3, 10, 5, 20
# A phrase stands for a verb that no document uses only if its cosine is this high, and this far ahead of the next.
_LIKE_THE_VERB, _CLEAR_LEAD, _MOST_PHRASES = 0.45, 0.1, 100
# The share of their terms that the sentences of a routine record have in common.
_ROUTINE = 0.3
_REMOVALS = ("removed", "dropped", "deleted", "discontinued", "删除", "移除")
_YEAR = re.compile(r"(?<![\d#./-])(?:1[5-9]|20)\d\d(?![\d-])")
_RELEASE = re.compile(r"(?:\S+ ){0,2}\W?v?\d+\.\d+\S*(?: [^A-Za-z]|$)|.*\d\.\d+\.\d")
_NUMBER = r"\d[\d,.]*|two|three|four|five|six|seven|eight|nine|ten|dozens of|hundred|thousand|million"


@dataclass(frozen=True, slots=True)
class _Counted:
    replies: Replies[MatchReply]
    noun: str
    how: str
    """What the matching documents do: 'mention "swag"'. Empty if every document matches."""

    @property
    def matching(self) -> int:
        return sum(reply.matching for reply in self.replies.by_period.values())

    @property
    def documents(self) -> int:
        return sum(reply.documents for reply in self.replies.by_period.values())

    @property
    def keys(self) -> list[tuple[str, int]]:
        """Oldest first."""
        return [(period, passage) for period, reply in self.replies.by_period.items() for passage in reply.passages]


@dataclass(frozen=True, slots=True)
class _Counter:
    """Asks every period which of the documents that are meant have an event's words."""

    event: Event
    plan: Plan
    asking: Asking
    filters: Mapping[str, Filter]
    noun: str

    async def count(self, found: Found) -> _Counted | None:
        """The strictest reading that any document answers to."""
        event = self.event
        if not event.topics:
            return await self.ask((), ANYWHERE, "")
        for topic in event.topics:
            either = [topic] if event.exact else topic.split(" or ")
            wordings = [spelling for one in either for spelling in other_spellings(one, self.asking.snapshot)[:8]]
            shown = unspaced(topic)
            exact = event.exact or " " not in topic
            reaches = (_SIDE_BY_SIDE,) if exact else _NEAR if event.mentioned or topic != event.topics[0] else ()
            for reach in reaches:
                if counted := await self.ask(wordings, reach, f'mention "{shown}"'):
                    return counted
            if not exact and (counted := await self.ask(wordings, ANYWHERE, f'have the words "{shown}" together')):
                return counted
        return None if event.mentioned or event.exact else await self._in_their_own_words(found)

    async def said_to_be_removed(self) -> _Counted | None:
        topic = self.event.topics[0]
        wordings = [f"{topic} {verb}" for verb in _REMOVALS]
        for reach in (max(_NEAR), ANYWHERE):
            if counted := await self.ask(wordings, reach, f'speak of removing "{unspaced(topic)}"'):
                # What many documents say is a standing clause, and no event.
                return counted if counted.matching <= 3 else None
        return None

    async def ask(self, wordings: Sequence[str], reach: int, how: str) -> _Counted | None:
        """None if nothing matches."""
        speaker = self.event.speaker
        request = partial(MatchRequest, wordings=tuple(wordings), reach=reach, speaker=speaker, limit=_CITED)
        replies = await ask_periods(
            self.plan, self.asking.fan, self.filters, lambda member, own: member.api.match(request(member.ref, own))
        )
        counted = _Counted(replies, self.noun, f"{how} with {speaker}" if speaker else how)
        return counted if counted.matching else None

    async def _in_their_own_words(self, found: Found) -> _Counted | None:
        """For "Lind dissent", the sentences about Lind offer "voting against", which can then be counted."""
        tokens = [token for token in self.event.topics[0].split() if words(token)]
        name, verbs = " ".join(t for t in tokens if t[0].isupper()), [t for t in tokens if not t[0].isupper()]
        if not name or len(verbs) != 1:
            return None
        about = (pick.quote.text.split() for pick in found.picks if set(words(name)) <= set(words(pick.quote.text)))
        pairs = (" ".join(pair).lower() for text in about for pair in pairwise(text) if pair[1].islower())
        phrases = list(dict.fromkeys(p for p in pairs if p.split() == words(p)))[:_MOST_PHRASES]
        if not phrases:
            return None
        verb, *vectors = await self.asking.vectors.embed([verbs[0], *phrases])
        likeness = {phrase: float(vector @ verb) for phrase, vector in zip(phrases, vectors, strict=True)}
        best = max(phrases, key=likeness.__getitem__)
        rival = max((like for other, like in likeness.items() if not set(other.split()) & set(best.split())), default=0)
        if likeness[best] < max(_LIKE_THE_VERB, rival + _CLEAR_LEAD):
            return None
        return await self.ask([f"{name} {best}"], ANYWHERE, f'have "{name}" and "{best}" together')


async def find_event(wanted: Wanted, plan: Plan, asking: Asking) -> Found | None:
    """None unless the documents have the event's words."""
    event, kind, fan = read_event(wanted, plan.topic), wanted.kind, asking.fan
    if not event:
        return None
    found = await asking.search(plan)
    if kind == COUNT and not event.mentioned and _is_counted_in(found, event):
        return None
    counter, titled = await _counter_for(event, plan, asking)
    if not (event.topics or titled):
        # Nothing shows that the documents are "calls", nor which of them are "emergency meetings".
        if event.titles and not plan.question.title:
            return None
        counter = replace(counter, noun="documents")
    stated = await counter.said_to_be_removed() if kind == REMOVED and not (event.mentioned or titled) else None
    if not (counted := stated or await counter.count(found)):
        return None
    happened = bool(event.topics) and not event.mentioned
    keys = (counted.keys if kind in (FIRST, COUNT) else counted.keys[::-1])[:_CITED]
    quotes = await fan.fetch(keys)
    own = [Pick(key[0], quotes[key], 1.0) for key in keys if key in quotes]
    if keys[0] not in quotes:
        return None
    if happened and not await _records_it(kind, event, own, counted, asking):
        return None
    said = ("Removed: " if stated else "First: " if kind == FIRST else "Last: ", "")
    if kind == REMOVED and not stated:
        # Only a later version of the same document can have dropped something.
        if not (series := (await asking.versions()).series_of(own[0].quote.document.id)):
            return None
        ids = tuple(version.id for version in series.versions)
        filters = {period: replace(wanted, title="", documents=ids) for period, wanted in counter.filters.items()}
        counted = await replace(counter, filters=filters, noun="versions").count(found) or counted
        said = _gone(counted, own[0].period, fan)
    # The search's best may be the better answer to a question of what happened, so few quotes go before it.
    others = [pick for pick in found.picks[:2] if pick.key not in quotes and (wanted.asks_more or happened)]
    own = own[:2] if happened and kind != COUNT else own
    return worked_out(own, found, partial(_write, kind, said, event, counted, own, others, plan, fan))


def _is_counted_in(found: Found, event: Event) -> bool:
    """A question such as "How many calls did the centre take?" is answered by the sentence that says "500 calls"."""
    stated = re.compile(rf"\b(?:{_NUMBER}) (?:\w+ ){{0,2}}(?:times|{event.noun})\b|\btwice\b", re.IGNORECASE)
    return any(stated.search(re.sub(r"\b(?:19|20)\d\d\b", "", pick.quote.text)) for pick in found.picks[:3])


async def _records_it(kind: str, event: Event, own: Sequence[Pick], counted: _Counted, asking: Asking) -> bool:
    """A document's date is an event's only in a record: minutes, a release, a version. Talk tells of other times."""
    held = [set(terms(pick.quote.text)) - set(terms(counted.how)) for pick in own]
    routine = len(held) > 1 and median(len(a & b) / max(1, min(len(a), len(b))) for a, b in pairwise(held)) > _ROUTINE
    text, document = own[0].quote.text, own[0].quote.document
    is_record = event.by_documents or bool(_RELEASE.match(document.title))
    if kind == COUNT:
        return routine if event.of_occasions else is_record
    if any(int(year) < document.date.start.year for year in _YEAR.findall(text)):
        return False
    series = (await asking.versions()).series_of(document.id)
    # A story that was printed twice is no record.
    return routine or is_record or bool(series and series.versions[2:])


async def _counter_for(event: Event, plan: Plan, asking: Asking) -> tuple[_Counter, bool]:
    """And whether a title chose its documents. "The terms" are those so titled; "the council" may write them all."""
    counter = _Counter(event, plan, asking, subject_filters(plan), event.noun)
    for title in () if plan.question.title else event.titles:
        if not (event.names_documents or (await asking.versions()).titled(title)):
            continue
        narrowing = await narrowing_by_title(title, asking.snapshot.register, asking.fan)
        filters = {period: own for period, f in counter.filters.items() if (own := narrowing.narrowed(f, period))}
        titled = replace(counter, filters=filters, noun=f'documents titled "{title}"')
        if await replace(titled, event=replace(event, speaker="")).ask((), ANYWHERE, ""):
            return titled, True
    return counter, False


def _gone(counted: _Counted, period: str, fan: FanOut) -> tuple[str, str]:
    """What stands before the date of the last version that has it, and what follows."""
    after = [reply for label, reply in counted.replies.by_period.items() if label >= period]
    if not (dates := [reply.next_date for reply in after if reply.next_date]):
        return "Not removed: it is still there on ", f"That is the newest of {counted.documents} versions"
    later = sum(reply.later for reply in after)
    return f"Gone by {fan.roster.date_label(dates[0])}, last there on ", f"0 of {later} later versions {counted.how}"


def _write(
    kind: str,
    said: tuple[str, str],
    event: Event,
    counted: _Counted,
    own: Sequence[Pick],
    others: Sequence[Pick],
    plan: Plan,
    fan: FanOut,
    cited: Cited,
) -> Written:
    first, unanswered, replies = cited[own[0].key], counted.replies.unanswered, counted.replies.by_period.values()
    matching, among, noun = counted.matching, counted.documents, counted.noun
    if kind == COUNT and event.of_periods:
        matching, among, noun = sum(bool(reply.matching) for reply in replies), len(replies), "periods"
    within = f" in {plan.scope.label}" if plan.scope.is_dated else ""
    tally = flat(f"{matching} of {among} {noun}{within} {counted.how}" if counted.how else f"{among} {noun}{within}")
    if kind == COUNT:
        text, numbers = first_line("Count: ", tally, unanswered), tuple(cited[pick.key].n for pick in own)
        result = Result(COUNT, text, matching, noun.split()[0], evidence=numbers)
    else:
        detail = flat(said[1]) or (tally if counted.how else f"Of {tally}")
        text = first_line(f"{said[0]}{_called(first)}. ", detail, unanswered)
        kind = FIRST if kind == FIRST else LAST
        result = Result(kind, text, None, None, first.subject or None, first.period, first.date, (first.n,))
    shown = own[: _COUNTED_SHOWN if kind == COUNT else _SHOWN] if counted.how else ()
    lines = [f"{text} {''.join(f'[{n}]' for n in result.evidence[:_MARKS])}", *_lines(shown, cited)]
    if shown and counted.matching > len(shown):
        lines.append(f"Not shown: {counted.matching - len(shown)} more.")
    if others:
        lines += ["The search also found:", *_lines(others, cited)]
    return Written("\n".join([*lines, *unanswered_lines(unanswered, fan)]), result)


def _called(evidence: Evidence) -> str:
    """Its date, and a short title that says more than the date does: a release's number."""
    version = re.search(r"(?<![\d.])v?\d+(?:\.\d+)+\w*|第 ?\d+ ?期", flat(evidence.title))
    name = version[0] if version else evidence.subject
    return f"{evidence.date} ({flat(name)})" if name else evidence.date


def _lines(picks: Sequence[Pick], cited: Cited) -> Iterator[str]:
    """A sentence that the one above already gave is not given again."""
    previous = ""
    for pick in picks:
        evidence = cited[pick.key]
        same, previous = flat(evidence.text) == previous, flat(evidence.text)
        yield f"{_called(evidence)}: {f'the same [{evidence.n}]' if same else quoted(evidence, pick.quote)}"
