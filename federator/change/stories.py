"""Choosing the sentences that tell how one topic changed: what was said of it earlier, and what took its place.

Every pair of an earlier and a later candidate is weighed as a whole. Two sentences that are each close to the question,
but have nothing to do with one another or never changed, tell no story.
"""

import asyncio
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from itertools import pairwise, product

from eragraph.federator.members.fanout import FanOut
from eragraph.federator.search.found import Pick
from eragraph.federator.search.plan import Asked
from eragraph.federator.search.rank import best_first
from eragraph.federator.versions.series import Version
from eragraph.federator.versions.wording import (
    Text,
    counterparts,
    figures,
    likenesses,
    says_otherwise,
    sentences_of,
    unnumbered,
)
from eragraph.shared.api.partition import Trait
from eragraph.shared.sentences import comparable
from eragraph.shared.terms import count_words, terms

# How well a sentence speaks of the topic, and then what speaks for or against a story, all as log-odds.
_COSINE, _OWN_WORDS, _HEADING, _LENGTH, _FIGURE, _QUESTION = 10.0, 4.0, 2.5, 1.5, 0.7, -1.0
_ON_TOPIC = 5.5
_REWORDED, _TOUCHED_UP, _ONE_SIDED, _NEW_FIGURE = 3.0, 1.0, 0.0, 1.0
_REPLACED, _ALIKE, _NOT_REPLACED = 1.0, 2.0, -1.5
_MISSES_AN_END, _WHOLE_TIME, _RUNNER_UP = -3.0, 1.0, -2.0

_THREADS, _STORIES, _FULL_WORDS = 40, 3, 20
_STEPS, _GLANCE = 4, 52
_SCALE = 15
"""Log-odds are divided by this, to be shown like other scores."""

Ends = tuple[date, date] | None
"""If the question has two ends: the last day that counts as its earlier one, and the first that counts as its later."""
Thread = Sequence[Pick]
"""One sentence in each version that it lives through, oldest first. All have the score of the best."""


@dataclass(frozen=True, slots=True)
class Story:
    steps: Sequence[Pick]
    """Each wording once, oldest first."""
    note: str = ""

    @property
    def is_on_topic(self) -> bool:
        return max(map(_odds, self.steps)) >= _ON_TOPIC


def on_topic(candidates: Iterable[Pick], asked: Asked) -> list[Pick]:
    """Best first. The ordinary ranking credits a sentence with what is around it, but here each is read alone."""
    picks = []
    for pick in candidates:
        if pick.hit and not pick.quote.traits & Trait.HEADING:
            own, heading = map(asked.slots_in, (pick.quote.text, pick.quote.context))
            odds = _COSINE * pick.hit.cosine + _OWN_WORDS * asked.weight(own) + _HEADING * asked.weight(heading)
            # A few words, such as an item on an agenda, name a topic and say nothing of it.
            odds += _LENGTH * math.log(min(1, (1 + pick.hit.words) / _FULL_WORDS))
            odds += _FIGURE * bool(pick.quote.traits & Trait.FIGURE) + _QUESTION * bool(
                pick.quote.traits & Trait.QUESTION
            )
            picks.append(replace(pick, score=odds / _SCALE, slots=own, leads=True))
    return best_first(picks)


async def stories_in_versions(
    versions: Sequence[Version], ranked: Sequence[Pick], ends: Ends, fan: FanOut
) -> list[Story]:
    """The likeliest first. A version whose period fails is passed over."""
    read = [(version, found) for version in versions if (found := await sentences_of(version, fan))]
    if len(read) < 2:
        return []
    texts = [Text.of(sentences) for _, sentences in read]
    links = await asyncio.to_thread(lambda: [counterparts(*pair) for pair in pairwise(texts)])
    places = {s.source: (v, n) for v, (_, sentences) in enumerate(read) for n, s in enumerate(sentences)}
    threads: list[Thread] = []
    for pick in ranked:
        if pick.key in places and len(threads) < _THREADS:
            sentences = [read[v][1][n] for v, n in _followed(*places[pick.key], links)]
            threads.append([Pick(sentence.period, sentence.quote, pick.score, leads=True) for sentence in sentences])
            for sentence in sentences:
                places.pop(sentence.source, None)
    labels = {version.start: fan.roster.date_label(version.edition.date) for version, _ in read}
    chosen = _best(threads, ends, (min(labels), max(labels)), are_versions=True)
    return [Story(_steps(old, new), _note(old, labels) if old is new else "") for old, new in chosen]


def stories_by_date(ranked: Sequence[Pick], ends: Ends) -> list[Story]:
    """In documents that are not versions. Where the two quotes are short, other dates' fill out the story."""
    picks = list({comparable(pick.quote.text): pick for pick in reversed(ranked)}.values())
    picks.sort(key=_odds, reverse=True)
    # One end may have far more to say than the other, and must not take all the places.
    early, late = (
        ([p for p in picks if _day(p) <= ends[0]], [p for p in picks if _day(p) >= ends[1]]) if ends else ([], [])
    )
    kept = {pick.key: pick for some in (picks, early, late) for pick in some[: _THREADS // 2]}
    days = [_day(pick) for pick in kept.values()]
    chosen = _best([[pick] for pick in kept.values()], ends, (min(days), max(days)), are_versions=False) if days else []
    if not chosen:
        return []
    steps = [chosen[0][0][0], chosen[0][1][0]]
    least = sum(map(_odds, steps)) / 2 + _RUNNER_UP
    others = [pick for pick in picks if pick not in steps and _odds(pick) >= least][: 2 * _STEPS]
    for pick in others:
        if len(steps) < _STEPS and sum(count_words(step.quote.text) + 2 for step in (*steps, pick)) <= _GLANCE:
            steps.append(pick)
    also = [Story([pick]) for pick in others if pick not in steps]
    return [Story(sorted(steps, key=lambda step: (_day(step), step.key))), *also[:_STORIES]]


def _followed(version: int, position: int, links: Sequence[dict[int, int]]) -> list[tuple[int, int]]:
    """A sentence's position in each version that it lives through."""
    held = [(version, position)]
    for earlier in reversed(range(version)):
        if not (sources := [old for old, new in links[earlier].items() if new == held[0][1]]):
            break
        held.insert(0, (earlier, sources[0]))
    while version < len(links) and position in links[version]:
        version, position = version + 1, links[version][position]
        held.append((version, position))
    return held


def _best(
    threads: Sequence[Thread], ends: Ends, whole: tuple[date, date], are_versions: bool
) -> list[tuple[Thread, Thread]]:
    """Pairs that share no sentence. A sentence that is its own successor is paired with itself."""
    last, first = ({n: set(terms(thread[end].quote.text)) for n, thread in enumerate(threads)} for end in (-1, 0))
    alike = {(n, m): likeness for likeness, n, m in likenesses(last, first)}
    weighed = []
    for (n, old), (m, new) in product(enumerate(threads), repeat=2):
        if n == m and are_versions:
            weighed.append((_odds(old[0]) + sum(_alone(old, ends, whole)), n, m))
        elif n != m and _day(old[0]) < _day(new[-1]):
            odds = (_odds(old[0]) + _odds(new[-1])) / 2 + _REPLACED + _ALIKE * min(0.5, alike.get((n, m), 0))
            weighed.append((odds + sum(_together(old, new, ends, whole, are_versions)), n, m))
    weighed.sort(key=lambda entry: -entry[0])
    chosen, taken = list[tuple[Thread, Thread]](), set[int]()
    for odds, n, m in weighed:
        if taken.isdisjoint((n, m)) and len(chosen) < _STORIES and odds >= weighed[0][0] + _RUNNER_UP:
            chosen.append((threads[n], threads[m]))
            taken |= {n, m}
    return chosen


def _alone(thread: Thread, ends: Ends, whole: tuple[date, date]) -> Iterator[float]:
    first, last = ends or whole
    missed, new_figure = (_day(thread[0]) > first) + (_day(thread[-1]) < last), _new_figure(thread[0], thread[-1])
    was, now = (set(terms(unnumbered(pick.quote.text))) for pick in (thread[0], thread[-1]))
    if missed == 1 and (ends or was == now):
        yield _ONE_SIDED
        return
    yield _MISSES_AN_END * missed if ends else -_WHOLE_TIME * missed / 2
    yield _REWORDED if len(was ^ now) > 2 or new_figure else _TOUCHED_UP * (was != now)
    yield _NEW_FIGURE * new_figure


def _together(old: Thread, new: Thread, ends: Ends, whole: tuple[date, date], are_versions: bool) -> Iterator[float]:
    start, end = _day(old[0]), _day(new[-1])
    if ends:
        yield _MISSES_AN_END * ((start > ends[0]) + (end < ends[1]))
    else:
        yield _WHOLE_TIME * ((end - start) / (whole[1] - whole[0]) - 1)
    if are_versions:
        yield _NOT_REPLACED * ((_day(old[-1]) >= end) + (_day(new[0]) <= start))
    yield _NEW_FIGURE / 2 * _new_figure(old[0], new[-1])


def _steps(old: Thread, new: Thread) -> list[Pick]:
    turn = max(_day(new[0]), _day(old[0]))
    picks = [
        old[0],
        *(p for p in old[1:] if _day(p) < turn),
        *(p for p in new if _day(p) >= turn and _day(p) > _day(old[0])),
    ]
    return [
        picks[0],
        *(now for was, now in pairwise(picks) if says_otherwise(was.quote.text, now.quote.text)),
    ]


def _note(thread: Thread, labels: dict[date, str]) -> str:
    earlier, later = [d for d in labels if d < _day(thread[0])], [d for d in labels if d > _day(thread[-1])]
    notes = [f"The version of {labels[day]} has no such sentence." for day in earlier[-1:]]
    notes += (f"It is gone from the version of {labels[day]}." for day in later[:1])
    if not notes and len(_steps(thread, thread)) == 1:
        return f"This sentence is the same in the versions of {labels[min(labels)]} and {labels[max(labels)]}."
    return " ".join(notes)


def _odds(pick: Pick) -> float:
    return pick.score * _SCALE


def _day(pick: Pick) -> date:
    return pick.quote.document.date.start


def _new_figure(first: Pick, second: Pick) -> bool:
    was, now = figures(first.quote.text), figures(second.quote.text)
    return bool(was - now and now - was)
