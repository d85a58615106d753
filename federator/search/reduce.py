"""The reduce step of global search: merge the points that say the same, set back boilerplate, rank and title them."""

import asyncio
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from itertools import chain, islice, zip_longest
from statistics import mode
from textwrap import shorten

import numpy as np

from eragraph.federator.members.evidence import Source
from eragraph.federator.members.fanout import FanOut
from eragraph.federator.members.snapshot import Snapshot
from eragraph.federator.search.boilerplate import freshness
from eragraph.federator.search.neighbours import leans
from eragraph.shared.api.federator import EntityRef
from eragraph.shared.api.partition import MapPoint, Quote
from eragraph.shared.embedding import Vectors, unit_rows
from eragraph.shared.likeness import alike_groups, one_thread
from eragraph.shared.terms import terms

Mapped = Mapping[str, Sequence[MapPoint]]
"""Each period's points."""
Part = tuple[str, MapPoint]
"""A period, and one of its points."""

MOST_POINTS = 1_500
"""Reduce reads no more than this, whatever the number of periods and the depth."""

_POINTS_A_PERIOD = 60
# More points are read than are wanted, since some turn out to be boilerplate.
_SPARE = 15
# Handing so few to a thread would be much of their cost.
_FEW_POINTS = 200

# Stories of one archive are all somewhat alike, so most of what they share is taken away before they are compared.
_SHARED_PART = 0.8
_SAME_STORY, _SAME_STATEMENT, _SAME_NAMES = 0.55, 0.82, 0.5
_CANDIDATES = 8
# What a point's last period gains on its first, so that of two versions of a text the newer is quoted.
_LATEST = 0.3
_LEAST_NEWS = 0.005
_NAMES_IN_TITLE = 3
# A period's point speaks of a name that weighs this share of its first.
_SPOKEN_OF = 0.3
# A name that weighs less than this share of the first is an example, and no part of the title.
_LEAST_NAME = 0.06
# A heading is the title of a point if it stands over this share of it.
_HEADED = 0.45
# A document's title cannot speak for more documents than this.
_MOST_UNDER_A_TITLE = 3
_OPENING_LENGTH = 50
# What a point loses for being like one that is ranked above it.
_VARIETY = 0.6
# What a sentence keeps of its appeal for each place down its list and if it leans on the one before it, and what it
# gains for one of the title's names.
_NEXT_CANDIDATE, _LEANING, _FOR_NAMES = 0.9, 0.6, 0.6
known_terms = lru_cache(maxsize=4096)(terms)


@dataclass(frozen=True, slots=True)
class MergedPoint:
    parts: Sequence[Part]
    """The most typical and recent first."""
    vector: Vectors
    weight: float
    documents: int
    sources: tuple[Source, ...]
    """Best first."""
    names: Mapping[str, float]
    ids: Mapping[str, str]
    """The aligned entity that each of those names."""
    title: str = ""

    @property
    def periods(self) -> tuple[str, ...]:
        return tuple(sorted({period for period, _ in self.parts}))


@dataclass(frozen=True, slots=True)
class Reduced:
    points: Sequence[MergedPoint]
    """Best first."""
    quotes: Mapping[Source, Quote]
    fresh: Mapping[Source, float]
    """How far each of those is from being boilerplate, from 0 to 1."""


def points_for_each(periods: int, depth: int = 1) -> int:
    return max(1, min(depth * _POINTS_A_PERIOD, MOST_POINTS // max(1, periods)))


async def merge_mapped(points: Mapped, as_stories: bool, most: int, snapshot: Snapshot) -> list[MergedPoint]:
    """Enough of them for `most` to be ranked."""
    merge = partial(merge_points, points, as_stories, most + _SPARE, snapshot.alignment.ref)
    return await asyncio.to_thread(merge) if sum(map(len, points.values())) > _FEW_POINTS else merge()


async def ranked(merged: Sequence[MergedPoint], most: int, snapshot: Snapshot, fan: FanOut) -> Reduced:
    quotes = await fan.fetch(source for point in merged for source in point.sources)
    repeated: dict[Source, Set[str]] = {}
    for point in merged:
        holders: dict[int, set[str]] = {}
        for period, part in point.parts:
            for hit in part.hits:
                repeated[period, hit.passage] = holders.setdefault(hit.fingerprint, set())
                holders[hit.fingerprint].add(period)
    fresh = await freshness(quotes, repeated, snapshot)
    return Reduced(list(islice(rank_points(merged, quotes, fresh), most)), quotes, fresh)


@one_thread()
def merge_points(
    points: Mapped, as_stories: bool, most: int, ref_of: Callable[[str], EntityRef | None]
) -> list[MergedPoint]:
    """The weightiest first. Stories merge more readily than statements. `ref_of` aligns a period's entity."""
    in_turn = zip_longest(*([(period, point) for point in found if point.hits] for period, found in points.items()))
    parts = list(islice(filter(None, chain.from_iterable(in_turn)), MOST_POINTS))
    if not parts:
        return []
    parts.sort(key=lambda part: -sum(part[1].support))
    vectors: Vectors = np.frombuffer(b"".join(point.vector for _, point in parts), "<f4").reshape(len(parts), -1)
    if as_stories:
        # The mean of a few points is mostly themselves.
        vectors = unit_rows(vectors - _SHARED_PART * min(1, len(parts) / 20) * vectors.mean(axis=0))

    ids: dict[str, str] = {}

    def names(group: Iterable[int]) -> dict[str, float]:
        weights: dict[str, float] = {}
        for point in (parts[n][1] for n in group):
            for ref, weight in zip(map(ref_of, point.entities), point.weights, strict=False):
                if ref:
                    weights[ref.name] = weights.get(ref.name, 0.0) + weight
                    ids.setdefault(ref.name, ref.id)
        return weights

    def parted(group: list[int]) -> Iterator[list[int]]:
        """What says little of a story's title names is another story, however alike its words are."""
        while group:
            titled = title_names(names(group))
            others = [n for n in group if (own := main_names(names([n]), _SPOKEN_OF)) and set(own).isdisjoint(titled)]
            others = others if len(others) < len(group) else []
            yield sorted(set(group).difference(others))
            group = others

    groups = alike_groups(vectors, _SAME_STORY if as_stories else _SAME_STATEMENT)
    groups.sort(key=lambda group: -sum(sum(parts[n][1].support) for n in group))
    groups = groups[: 2 * most]
    if as_stories:
        named = _named_alike([names(group) for group in groups])
        groups = [own for same in named for own in parted([n for position in same for n in groups[position]])]
    supported = ((_support([parts[n] for n in group], as_stories), group) for group in groups)
    return [
        _merged([parts[n] for n in group], vectors[group], support, names(group), ids)
        for support, group in sorted(supported, key=lambda entry: -sum(entry[0]))[:most]
    ]


def rank_points(
    points: Iterable[MergedPoint], quotes: Mapping[Source, Quote], fresh: Mapping[Source, float]
) -> Iterator[MergedPoint]:
    """Best first, each with a title and its sources in order."""
    quotable = [point for point in points if any(source in quotes for source in point.sources)]
    # Boilerplate keeps a little, for the question that asks for it.
    freshnesses = ([fresh[source] for source in point.sources if source in quotes] for point in quotable)
    news = [max(_LEAST_NEWS, max(own) * math.sqrt(sum(own) / len(own))) for own in freshnesses]
    leads: set[str] = set()
    for point, weight in _varied(quotable, news):
        names = title_names(point.names, leads)
        leads.update(names[:1])
        written = _written_title(point, bool(names), quotes)
        sources = _in_order(point, written, names, quotes, fresh)
        title = written or as_title(names) or shorten(quotes[sources[0]].text[:100], _OPENING_LENGTH, placeholder=" …")
        yield replace(point, weight=weight, title=title, sources=sources)


def title_names(weights: Mapping[str, float], taken: Iterable[str] = ()) -> list[str]:
    """The few names that say most, other than those that are `taken`."""
    chosen: list[str] = []
    for name in main_names({name: weights[name] for name in weights.keys() - set(taken)}, _LEAST_NAME):
        if len(chosen) < _NAMES_IN_TITLE and not any(are_kin(name, other) for other in chosen):
            chosen.append(name)
    return chosen


def main_names(weights: Mapping[str, float], share: float) -> list[str]:
    """Weightiest first, down to this share of the first."""
    least = share * max(weights.values(), default=0)
    return sorted((name for name in weights if weights[name] >= least), key=lambda name: (-weights[name], name))


@lru_cache(maxsize=1 << 14)
def are_kin(first: str, second: str) -> bool:
    """Whether one name holds the other, as "Falcon Heavy" does "Falcon", and "Chilean" does "Chile"."""
    short, long = sorted((known_terms(first), known_terms(second)), key=len)
    return bool(short) and all(
        any(a == b or (min(len(a), len(b)) > 3 and (a.startswith(b) or b.startswith(a))) for b in long) for a in short
    )


def standing_alone(text: str) -> float:
    """Less than 1 for a sentence that leans on the one before it."""
    return _LEANING if leans(text) or text.startswith(('"', "“")) or text.endswith((":", "：")) else 1.0


def as_title(names: Sequence[str]) -> str:
    title = ", ".join(names)
    return title[0].upper() + title[1:] if names and names[0].islower() else title


def _named_alike(names: Sequence[Mapping[str, float]]) -> list[list[int]]:
    """Two stories with the same leading names are one, though the words around them differ."""
    lengths = [math.hypot(*own.values()) for own in names]
    led: dict[int, list[int]] = {}
    for n, own in enumerate(names):
        shared = ((sum(weight * names[m].get(name, 0) for name, weight in own.items()), m) for m in led)
        leader = next((m for product, m in shared if product > _SAME_NAMES * lengths[n] * lengths[m]), n)
        led.setdefault(leader, []).append(n)
    return list(led.values())


def _support(parts: Sequence[Part], is_story: bool) -> list[float]:
    """Of each document. It makes a statement once, and gives a story the root of all its text on it."""
    join = math.hypot if is_story else max
    support: dict[tuple[str, int], float] = {}
    for period, point in parts:
        for document, weight in zip(point.documents, point.support, strict=False):
            support[period, document] = join(weight, support.get((period, document), 0.0))
    return list(support.values())


def _merged(
    parts: Sequence[Part],
    vectors: Vectors,
    support: Sequence[float],
    names: Mapping[str, float],
    ids: Mapping[str, str],
) -> MergedPoint:
    centre = vectors[0]
    if len(parts) > 1:
        weights = np.array([sum(point.support) for _, point in parts], np.float32)
        centre = unit_rows((weights @ vectors)[None])[0]
        periods = sorted({period for period, _ in parts})
        lateness = 1 + _LATEST * np.searchsorted(periods, [period for period, _ in parts]) / max(1, len(periods) - 1)
        parts = [parts[n] for n in np.argsort(-(vectors @ centre) * weights**0.25 * lateness, kind="stable")]
    return MergedPoint(parts, centre, sum(support), len(support), _candidates(parts), names, ids)


def _candidates(parts: Sequence[Part]) -> tuple[Source, ...]:
    """The most typical parts' best sentences, and those of the point's first and last period."""
    each = ([(period, hit.passage) for hit in point.hits] for period, point in parts[: _CANDIDATES // 2])
    typical = islice(filter(None, chain.from_iterable(zip_longest(*each))), _CANDIDATES)
    ends = (end(parts, key=lambda part: part[0]) for end in (min, max))
    return tuple(dict.fromkeys([*typical, *((period, point.hits[0].passage) for period, point in ends)]))


def _varied(points: Sequence[MergedPoint], news: Sequence[float]) -> Iterator[tuple[MergedPoint, float]]:
    """Best first, each with its weight, less what it loses for being like one before it."""
    vectors = np.array([point.vector for point in points])
    weights = np.array([point.weight for point in points]) * news
    # Its writers have set apart what they gave a heading.
    variety = np.array([_VARIETY / 2 if point.parts[0][1].title else _VARIETY for point in points])
    gains = weights.copy()
    for _ in points:
        best = int(gains.argmax())
        yield points[best], float(gains[best])
        gains = np.minimum(gains, weights * (1 - variety * np.einsum("ij,j->i", vectors, vectors[best])))
        gains[best] = -1


def _written_title(point: MergedPoint, has_names: bool, quotes: Mapping[Source, Quote]) -> str:
    """A model's title, or else a heading that stands over much of the point."""
    if by_model := [part.title for _, part in point.parts if part.finding]:
        return mode(by_model)
    headed = [(part.title, sum(part.support)) for _, part in point.parts if part.title]
    if headed and point.documents > _MOST_UNDER_A_TITLE:
        titles = [quotes[source].document.title for source in point.sources if source in quotes]
        headed = [(heading, weight) for heading, weight in headed if not any(heading in title for title in titles)]
    shares = {
        title: sum(weight for other, weight in headed if are_kin(title, other)) for title, _ in headed[:_CANDIDATES]
    }
    best = max(shares, key=shares.__getitem__, default="")
    least = _HEADED * sum(sum(part.support) for _, part in point.parts) if has_names else 0
    return best if best and shares[best] >= least else ""


def _in_order(
    point: MergedPoint, title: str, names: Sequence[str], quotes: Mapping[Source, Quote], fresh: Mapping[Source, float]
) -> tuple[Source, ...]:
    """The best sentence is typical, is no formula, can be read alone, and shows why the point has its title."""
    sources = [source for source in point.sources if source in quotes]
    under = {(at, hit.passage) for at, part in point.parts if title and part.title == title for hit in part.hits}

    def appeal(source: Source) -> float:
        text = quotes[source].text
        shown = sum(set(known_terms(name)).issubset(known_terms(text)) for name in names)
        shows = 1 + _FOR_NAMES * math.sqrt(shown) + (source in under)
        return _NEXT_CANDIDATE ** sources.index(source) * fresh[source] * shows * standing_alone(text)

    return tuple(sorted(sources, key=appeal, reverse=True) if sources[1:] else sources)
