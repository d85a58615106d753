"""Choosing the sentences that tell how one topic changed: what was said of it earlier, and what took its place.

Every pair of an earlier and a later candidate is weighed as a whole. Two sentences that are each close to the topic,
but have nothing to do with one another or never changed, tell no story.
"""

import asyncio
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, product
from statistics import fmean

from eragraph.federator.members.fanout import FanOut
from eragraph.federator.search.found import Pick
from eragraph.federator.search.plan import SubQuery
from eragraph.federator.search.rank import best_first
from eragraph.federator.versions.series import Version
from eragraph.federator.versions.wording import (
    Text,
    counterparts,
    has_other_figure,
    says_otherwise,
    sentences_of,
    unnumbered,
)
from eragraph.shared.api.partition import Trait
from eragraph.shared.periods import DateRange
from eragraph.shared.terms import count_words, terms

# How well a sentence speaks of the topic, and then what speaks for or against a story, all as log-odds.
_COSINE, _OWN_WORDS, _HEADING, _LENGTH = 10.0, 4.0, 2.5, 1.5
_TRAITS = {Trait.FIGURE: 0.7, Trait.QUESTION: -1.0, Trait.FILLER: -2.0}
_REWORDED, _TOUCHED_UP, _NEW_FIGURE = 3.0, 1.0, 1.0
_REPLACED, _NOT_REPLACED = 1.4, -1.5
_MISSES_AN_END, _WHOLE_TIME, _RUNNER_UP = -3.0, 1.0, -2.0

_THREADS, _STORIES, _FULL_WORDS, _MOST_SENTENCES = 40, 3, 20, 8_000
_STEPS, _GLANCE = 4, 52
_SCALE = 15
"""Log-odds are divided by this, to be shown like other scores."""
ON_TOPIC, NEARLY_AS_GOOD = 5.5 / _SCALE, 2.5 / _SCALE

Ends = tuple[DateRange, DateRange] | None
"""The two dates that are compared, if they were given."""


@dataclass(frozen=True, slots=True)
class Story:
    steps: Sequence[Pick]
    """Each wording once, oldest first."""
    absent_before: Version | None = None
    absent_after: Version | None = None
    """The nearest versions that lack its sentence."""


@dataclass(frozen=True, slots=True)
class _Thread:
    """One sentence, in each version that it lives through. Times are days, or positions in a series."""

    picks: Mapping[int, Pick]

    @property
    def start(self) -> int:
        return min(self.picks)

    @property
    def end(self) -> int:
        return max(self.picks)

    @property
    def first(self) -> str:
        return self.picks[self.start].quote.text

    @property
    def last(self) -> str:
        return self.picks[self.end].quote.text

    @property
    def odds(self) -> float:
        return self.picks[self.start].score * _SCALE


def on_topic(candidates: Iterable[Pick], asked: SubQuery) -> list[Pick]:
    """Best first. The ordinary ranking credits a sentence with what is around it, but here each is read alone."""
    picks = []
    for pick in candidates:
        own, heading = map(asked.slots_in, (pick.quote.text, pick.quote.context))
        lacks_name = asked.name_slots and not asked.name_slots & (own | heading | asked.common_names)
        if pick.hit and not pick.quote.traits & Trait.HEADING:
            odds = _COSINE * pick.hit.cosine + _OWN_WORDS * asked.weight(own) + _HEADING * asked.weight(heading)
            # A few words, such as an item on an agenda, name a topic and say nothing of it.
            odds += _LENGTH * math.log(min(1, (1 + pick.hit.words) / _FULL_WORDS)) + _RUNNER_UP * bool(lacks_name)
            odds += sum(weight for trait, weight in _TRAITS.items() if pick.quote.traits & trait)
            picks.append(replace(pick, score=odds / _SCALE, slots=own, leads=True))
    return best_first(picks)


async def stories_in_versions(
    versions: Sequence[Version], ranked: Sequence[Pick], ends: Ends, fan: FanOut
) -> list[Story]:
    """The likeliest first. A version whose period fails is passed over, and of very many only some are read."""
    step = 1 + sum(version.edition.passages for version in versions) // _MOST_SENTENCES
    read = {v: found for v in (*versions[:-1:step], versions[-1]) if (found := await sentences_of(v, fan))}
    versions, texts = list(read), list(read.values())
    if len(read) < 2:
        return []
    links = await asyncio.to_thread(lambda: [counterparts(*pair) for pair in pairwise(map(Text.of, texts))])
    places = {sentence.source: (v, n) for v, text in enumerate(texts) for n, sentence in enumerate(text)}
    threads: list[_Thread] = []
    for pick in ranked:
        if pick.key in places and len(threads) < _THREADS:
            lived = {v: texts[v][n] for v, n in _followed(*places[pick.key], links)}
            threads.append(_Thread({v: Pick(s.period, s.quote, pick.score, leads=True) for v, s in lived.items()}))
            for sentence in lived.values():
                places.pop(sentence.source, None)
    early, late = ([n for n, v in enumerate(versions) if ends and v.edition.date.overlaps(ends[e])] for e in (0, 1))
    whole = 0, len(versions) - 1
    stories, numbered = [], dict(enumerate(versions))
    for old, new in _best(threads, ends and (max(early, default=0), min(late, default=whole[1])), whole, True):
        absent = (numbered.get(old.start - 1), numbered.get(old.end + 1)) if old is new else (None, None)
        stories.append(Story(_steps(old, new), *absent))
    return stories


def story_by_date(picks: Sequence[Pick], ends: Ends) -> Story:
    """In documents that are not versions: the best pair of an earlier and a later sentence, and more if short."""
    # One end may have far more to say than the other, and must not take all the places.
    sides = ([pick for pick in picks if pick.quote.document.date.overlaps(end)] for end in ends or ())
    kept = {pick.key: pick for some in (picks, *sides) for pick in some[: _THREADS // 2]}
    threads = [_Thread({pick.quote.document.date.start.toordinal(): pick}) for pick in kept.values()]
    whole = min(thread.start for thread in threads), max(thread.end for thread in threads)
    chosen = _best(threads, ends and (ends[0].last.toordinal(), ends[1].start.toordinal()), whole, False)
    steps = [thread.picks[thread.start] for thread in chosen[0]] if chosen else [picks[0]]
    least = fmean(step.score for step in steps) + _RUNNER_UP / _SCALE
    for pick in picks[: 2 * _STEPS]:
        fits = len(steps) < _STEPS and sum(count_words(step.quote.text) + 2 for step in (*steps, pick)) <= _GLANCE
        if fits and pick not in steps and pick.score >= least:
            steps.append(pick)
    return Story(sorted(steps, key=lambda step: (step.quote.document.date, step.key)))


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
    threads: Sequence[_Thread], ends: tuple[int, int] | None, whole: tuple[int, int], are_versions: bool
) -> list[tuple[_Thread, _Thread]]:
    """Pairs that share no sentence. A sentence that is its own successor is paired with itself."""
    weighed = []
    for (n, old), (m, new) in product(enumerate(threads), repeat=2):
        if n == m and are_versions:
            weighed.append((old.odds + sum(_alone(old, ends, whole)), n, m))
        elif n != m and old.start < new.end:
            odds = (old.odds + new.odds) / 2 + _REPLACED
            odds += _NOT_REPLACED * ((old.end >= new.end) + (new.start <= old.start)) if are_versions else 0
            weighed.append((odds + sum(_together(old, new, ends, whole)), n, m))
    weighed.sort(key=lambda entry: -entry[0])
    chosen, taken = list[tuple[_Thread, _Thread]](), set[int]()
    for odds, n, m in weighed:
        if taken.isdisjoint((n, m)) and len(chosen) < _STORIES and odds >= weighed[0][0] + _RUNNER_UP:
            chosen.append((threads[n], threads[m]))
            taken |= {n, m}
    return chosen


def _alone(thread: _Thread, ends: tuple[int, int] | None, whole: tuple[int, int]) -> Iterator[float]:
    first, last = ends or whole
    missed, new_figure = (thread.start > first) + (thread.end < last), has_other_figure(thread.first, thread.last)
    was, now = (set(terms(unnumbered(text))) for text in (thread.first, thread.last))
    # A sentence that was only added, or only removed, is neither likely nor unlikely to be the change.
    if missed != 1 or not (ends or was == now):
        yield _MISSES_AN_END * missed if ends else -_WHOLE_TIME * missed / 2
        yield _REWORDED if len(was ^ now) > 2 or new_figure else _TOUCHED_UP * (was != now)
        yield _NEW_FIGURE * new_figure


def _together(old: _Thread, new: _Thread, ends: tuple[int, int] | None, whole: tuple[int, int]) -> Iterator[float]:
    if ends:
        yield _MISSES_AN_END * ((old.start > ends[0]) + (new.end < ends[1]))
    else:
        yield _WHOLE_TIME * ((new.end - old.start) / (whole[1] - whole[0]) - 1)
    yield _NEW_FIGURE / 2 * has_other_figure(old.first, new.last)


def _steps(old: _Thread, new: _Thread) -> list[Pick]:
    lived = {time: pick for time, pick in old.picks.items() if time < new.start or time == old.start}
    lived |= {time: pick for time, pick in new.picks.items() if time > old.start}
    picks = [lived[time] for time in sorted(lived)]
    return [picks[0], *(now for was, now in pairwise(picks) if says_otherwise(was.quote.text, now.quote.text))]
