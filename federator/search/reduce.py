"""The reduce step of global search: merge the points that say the same, set back boilerplate, rank and title them."""

import asyncio
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from itertools import chain, islice, zip_longest
from statistics import fmean
from textwrap import shorten

import numpy as np

from eragraph.federator.members.evidence import Source
from eragraph.federator.members.fanout import FanOut
from eragraph.federator.members.roster import document_count
from eragraph.federator.members.snapshot import Snapshot
from eragraph.federator.search.neighbours import leans
from eragraph.federator.versions.register import MANY_DOCUMENTS
from eragraph.shared.api.federator import AlignedEntity
from eragraph.shared.api.partition import Hit, MapPoint, Quote, TermStatsRequest
from eragraph.shared.embedding import Vectors, alike_groups, unit_rows
from eragraph.shared.terms import is_unspaced, term_pairs, terms

Mapped = Mapping[str, Sequence[MapPoint]]
"""Each period's points."""

MOST_POINTS = 1_500
"""Reduce reads no more than this, whatever the number of periods and the depth."""

_POINTS_A_PERIOD = 60
# More points are read than are wanted, since some turn out to be boilerplate.
_SPARE = 15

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
_OPENING_LENGTH = 50
# What a point loses for being like one that is ranked above it.
_VARIETY = 0.6
# What a sentence keeps of its appeal for each place down its list and if it leans on the one before it, and what it
# gains for one of the title's names.
_NEXT_CANDIDATE, _LEANING, _FOR_NAMES = 0.9, 0.6, 0.6
_terms = lru_cache(maxsize=4096)(terms)

_WITNESSES = 12
_FEWEST_PAIRS, _MOST_PAIRS, _PAIRS_A_CALL = 3, 16, 4_000
# A period repeats a sentence if it lacks at most this share of its word pairs, so that names and figures may differ.
_LACKING = 0.25
# It must also lack far fewer than it does of the usual sentence. A large period has many pairs by chance, and a new
# version of a document has them all.
_OF_THE_USUAL = 0.5
# A handful of sentences cannot show what is usual, so this many new ones are counted with them.
_PRESUMED_NEW = 10
# With this many copies elsewhere, a sentence counts half. One copy is a quotation.
_HALVING_COPIES = 2.5
_EVERYWHERE, _FEWEST_PERIODS = 0.7, 3


@dataclass(frozen=True, slots=True)
class MergedPoint:
    parts: tuple[tuple[str, MapPoint], ...]
    """With their periods, the most typical and recent first."""
    vector: Vectors
    weight: float
    documents: int
    sources: tuple[tuple[str, Hit], ...]
    """Best first."""
    names: Mapping[str, float]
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
    entities: Mapping[str, AlignedEntity]
    """By the names that the points have for them."""


def points_for_each(periods: int, depth: int = 1) -> int:
    return max(1, min(depth * _POINTS_A_PERIOD, MOST_POINTS // max(1, periods)))


async def reduce_mapped(points: Mapped, as_stories: bool, most: int, snapshot: Snapshot, fan: FanOut) -> Reduced:
    entities: dict[str, AlignedEntity] = {}

    @cache
    def name_of(id_: str) -> str | None:
        entity = snapshot.alignment.get(id_)
        return entities.setdefault(entity.name, entity).name if entity else None

    merged = await asyncio.to_thread(merge_points, points, as_stories, most + _SPARE, name_of)
    quotes = await fan.fetch((period, hit.passage) for point in merged for period, hit in point.sources)
    texts = {source: quote.text for source, quote in quotes.items()}
    holders = defaultdict(set)
    for period, own in points.items():
        for hit in chain.from_iterable(point.hits for point in own):
            holders[hit.fingerprint].add(period)
    repeated = {(period, hit.passage): holders[hit.fingerprint] for point in merged for period, hit in point.sources}
    fresh = await freshness(quotes, repeated, snapshot)
    ranked = (await asyncio.to_thread(rank_points, merged, texts, fresh))[:most]
    return Reduced(ranked, quotes, fresh, entities)


def merge_points(
    points: Mapped, as_stories: bool, most: int, name_of: Callable[[str], str | None]
) -> list[MergedPoint]:
    """The weightiest first. Stories merge more readily than statements. `name_of` names a period's entity."""
    in_turn = zip_longest(*([(period, point) for point in found if point.hits] for period, found in points.items()))
    parts = list(islice(filter(None, chain.from_iterable(in_turn)), MOST_POINTS))
    if not parts:
        return []
    parts.sort(key=lambda part: -sum(part[1].support))
    vectors: Vectors = np.stack([np.frombuffer(point.vector, "<f4") for _, point in parts])
    if as_stories:
        # The mean of a few points is mostly themselves.
        vectors = unit_rows(vectors - _SHARED_PART * min(1, len(parts) / 20) * vectors.mean(axis=0))

    def names(group: Iterable[int]) -> dict[str, float]:
        return _names((parts[n][1] for n in group), name_of)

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
    merged = (_merged([parts[n] for n in group], vectors[group], names(group), as_stories) for group in groups)
    return sorted(merged, key=lambda point: -point.weight)[:most]


def rank_points(
    points: Iterable[MergedPoint], texts: Mapping[Source, str], fresh: Mapping[Source, float]
) -> list[MergedPoint]:
    """Best first, each with a title and its sources in order."""
    weighed = []
    for point in points:
        if sources := tuple((period, hit) for period, hit in point.sources if (period, hit.passage) in texts):
            # Boilerplate keeps a little, for the question that asks for it.
            own = [fresh[period, hit.passage] for period, hit in sources]
            news = max(_LEAST_NEWS, max(own) * math.sqrt(fmean(own)))
            weighed.append(replace(point, sources=sources, weight=point.weight * news))
    ranked, leads = [], set[str]()
    for point in _varied(weighed):
        names = title_names(point.names, leads)
        leads.update(names[:1])
        written = _written_title(point.parts, bool(names))
        sources = _in_order(point, written, names, texts, fresh)
        opening = shorten(texts[sources[0][0], sources[0][1].passage], _OPENING_LENGTH, placeholder=" …")
        ranked.append(replace(point, title=written or as_title(names) or opening, sources=sources))
    return ranked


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


def are_kin(first: str, second: str) -> bool:
    """Whether one name holds the other, as "Falcon Heavy" does "Falcon", and "Chilean" does "Chile"."""
    short, long = sorted((_terms(first), _terms(second)), key=len)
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


def _names(points: Iterable[MapPoint], name_of: Callable[[str], str | None]) -> dict[str, float]:
    names: dict[str, float] = {}
    for point in points:
        for entity, weight in zip(point.entities, point.weights, strict=False):
            if name := name_of(entity):
                names[name] = names.get(name, 0.0) + weight
    return names


def _merged(
    parts: Sequence[tuple[str, MapPoint]], vectors: Vectors, names: Mapping[str, float], is_story: bool
) -> MergedPoint:
    """A document makes a statement once, and gives a story the root of all its text on it."""
    join = math.hypot if is_story else max
    support: dict[tuple[str, int], float] = {}
    for period, point in parts:
        for document, weight in zip(point.documents, point.support, strict=False):
            support[period, document] = join(weight, support.get((period, document), 0.0))
    weights = np.array([sum(point.support) for _, point in parts], np.float32)
    centre = unit_rows((weights @ vectors)[None])[0]
    periods, turns = np.unique([period for period, _ in parts], return_inverse=True)
    lateness = 1 + _LATEST * turns / max(1, len(periods) - 1)
    ordered = tuple(parts[n] for n in np.argsort(-(vectors @ centre) * weights**0.25 * lateness, kind="stable"))
    return MergedPoint(ordered, centre, sum(support.values()), len(support), tuple(_candidates(ordered)), names)


def _candidates(parts: Sequence[tuple[str, MapPoint]]) -> list[tuple[str, Hit]]:
    """The most typical parts' best sentences, and those of the point's first and last period."""
    in_turn = zip_longest(*([(period, hit) for hit in point.hits] for period, point in parts[: _CANDIDATES // 2]))
    typical = islice(filter(None, chain.from_iterable(in_turn)), _CANDIDATES)
    ends = ((period, point.hits[0]) for period, point in (end(parts, key=lambda part: part[0]) for end in (min, max)))
    return list(dict.fromkeys([*typical, *ends]))


def _varied(points: Sequence[MergedPoint]) -> Iterator[MergedPoint]:
    if not points:
        return
    vectors = np.stack([point.vector for point in points])
    weights = np.array([point.weight for point in points])
    # Its writers have set apart what they gave a heading.
    variety = np.array([_VARIETY / (1 + bool(point.parts[0][1].title)) for point in points])
    likeness, left = np.zeros(len(points)), np.ones(len(points), np.bool_)
    while left.any():
        gains = np.where(left, weights * (1 - variety * likeness), -1)
        best = int(gains.argmax())
        yield replace(points[best], weight=float(gains[best]))
        left[best] = False
        likeness = np.maximum(likeness, vectors @ vectors[best])


def _written_title(parts: Sequence[tuple[str, MapPoint]], has_names: bool) -> str:
    """A model's title, or else a heading that stands over much of the point."""
    by_model = Counter(part.title for _, part in parts if part.finding)
    headed = [(part.title, sum(part.support)) for _, part in parts if part.title]
    shares = {
        title: sum(weight for other, weight in headed if are_kin(title, other)) for title, _ in headed[:_CANDIDATES]
    }
    least = _HEADED * sum(sum(part.support) for _, part in parts) if has_names else 0
    written = by_model or {title: share for title, share in shares.items() if share >= least}
    return max(written, key=lambda title: written[title], default="")


def _in_order(
    point: MergedPoint, title: str, names: Sequence[str], texts: Mapping[Source, str], fresh: Mapping[Source, float]
) -> tuple[tuple[str, Hit], ...]:
    """The best sentence is typical, is no formula, can be read alone, and shows why the point has its title."""
    titled = [set(terms(name)) for name in names]
    under = {(period, hit) for period, part in point.parts if title and part.title == title for hit in part.hits}

    def appeal(place: int) -> float:
        period, hit = point.sources[place]
        text = texts[period, hit.passage]
        held = set(terms(text))
        shows = 1 + _FOR_NAMES * math.sqrt(sum(name <= held for name in titled)) + ((period, hit) in under)
        return _NEXT_CANDIDATE**place * fresh[period, hit.passage] * shows * standing_alone(text)

    return tuple(point.sources[place] for place in sorted(range(len(point.sources)), key=appeal, reverse=True))


async def freshness(
    quotes: Mapping[Source, Quote], repeated: Mapping[Source, Set[str]], snapshot: Snapshot
) -> dict[Source, float]:
    """From 1 for a sentence that is said once to 0 for boilerplate, which comes back in any trade and language.

    Periods from the whole archive are asked, since two quarters cannot show whether a sentence is their news or a
    formula. They give only counts of words, and one that fails takes nothing from the answer.
    `repeated` has the periods that are known already to hold a sentence word for word.
    """
    pairs = await asyncio.to_thread(lambda: [_pairs(quote.text) for quote in quotes.values()])
    wanted = list(dict.fromkeys(pair for own in pairs for pair in own))
    fan = FanOut(snapshot.roster)
    members = [member for member in snapshot.roster.members if member.info.passages and not fan.is_down(member)]
    witnesses = members[:: 1 + (len(members) - 1) // _WITNESSES] if members else []
    counts: dict[str, dict[str, int]] = {}
    for start in range(0, len(wanted), _PAIRS_A_CALL):
        asked = tuple(wanted[start : start + _PAIRS_A_CALL])
        replies = await fan.gather(witnesses, lambda m, asked=asked: m.api.term_stats(TermStatsRequest(m.ref, asked)))  # type: ignore[misc]
        for period, reply in replies.items():
            counts.setdefault(period, {}).update(zip(asked, reply.frequencies, strict=True))
    is_small = document_count(members) <= MANY_DOCUMENTS
    series = (await snapshot.register.versions(fan)).series if is_small else ()
    revised = {v.id: {other.period for other in s.versions} - {v.period} for s in series for v in s.versions}
    found = await asyncio.to_thread(count_copies, [period for period, _ in quotes], pairs, counts)
    fresh = {}
    for (source, quote), own in zip(quotes.items(), found, strict=True):
        copies = {period: 1 for period in repeated.get(source, ()) if period != source[0]} | own
        # What a policy keeps from one version to the next is its substance.
        others = [count for period, count in copies.items() if period not in revised.get(quote.document.id, ())]
        fresh[source] = _fresh(others, len(counts))
    return fresh


def count_copies(
    periods: Sequence[str], pairs: Sequence[Sequence[str]], counts: Mapping[str, Mapping[str, int]]
) -> list[dict[str, int]]:
    """For each sentence, given by its period and word pairs: its other copies in each period that has any."""
    copies: list[dict[str, int]] = [{} for _ in pairs]
    judged = [n for n, own in enumerate(pairs) if len(own) >= _FEWEST_PAIRS]
    for period, held in counts.items() if judged else ():
        others = [sorted(held.get(pair, 0) - (periods[n] == period) for pair in pairs[n]) for n in judged]
        lacking = [sum(count <= 0 for count in own) / len(own) for own in others]
        allowed = min(_LACKING, _OF_THE_USUAL * float(np.median(lacking + [1.0] * _PRESUMED_NEW)))
        for n, own, lacks in zip(judged, others, lacking, strict=True):
            if lacks < allowed:
                copies[n][period] = max(1, own[int(allowed * len(own))])
    return copies


def _fresh(copies: Sequence[int], witnesses: int) -> float:
    """A story that lasts repeats its words for a while, and a formula always."""
    if len(copies) >= max(_FEWEST_PERIODS, _EVERYWHERE * (witnesses - 1)):
        return 0.0
    return 1 / (1 + (sum(copies) / _HALVING_COPIES) ** 3)


def _pairs(text: str) -> list[str]:
    """The terms of unspaced script are pairs already."""
    found = terms(text)
    pairs = list(dict.fromkeys([*term_pairs(found), *filter(is_unspaced, found)]))
    return pairs[:: 1 + len(pairs) // _MOST_PAIRS]
