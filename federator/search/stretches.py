"""The course of a much-mentioned topic: the stretches in which it rose and fell, and what it was spoken of with."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from eragraph.federator.members.evidence import Source
from eragraph.federator.members.fanout import FanOut
from eragraph.federator.members.snapshot import Snapshot
from eragraph.federator.search.found import Pick
from eragraph.federator.search.reduce import are_kin, standing_alone
from eragraph.federator.search.shifts import significance, telling
from eragraph.shared.api.history import MentionsReply
from eragraph.shared.api.partition import Quote, Trait
from eragraph.shared.terms import count_words

_MOST_STRETCHES, _FEWEST_STRETCHES = 6, 3
# Mentions come in bursts, so a change must be well beyond what chance would give if they did not.
_CLEAR_CHANGE = 4.0
_NAMES, _CANDIDATES_FOR_EACH = 3, 4
_WORTH = {Trait.QUESTION: 0.2, Trait.FILLER: 0.1, Trait.HEADING: 0.1, Trait.ROW: 0.5, Trait.SLIGHT: 0.5}
_FULL_WORDS, _LONG_WORDS = 18, 45


@dataclass(frozen=True, slots=True)
class Stretch:
    periods: Sequence[str]
    mentions: int
    passages: int
    change: float
    """Against the stretch before: above 0 for a clear rise, and below for a clear fall."""
    names: Sequence[str]
    """Those that share its sentences more here than at other times."""
    quote: Pick | None


@dataclass(frozen=True, slots=True)
class Course:
    first: Pick | None
    stretches: Sequence[Stretch]
    latest: Pick | None
    """Like `first`, of its period. A quote is missing only where its period failed."""

    @property
    def quotes(self) -> list[Pick]:
        return list(filter(None, (self.first, *(stretch.quote for stretch in self.stretches), self.latest)))


async def course_of(topic: str, counted: Mapping[str, MentionsReply], snapshot: Snapshot, fan: FanOut) -> Course:
    """From the first period that mentions it. `counted` is in order, and has the topic's companions."""
    periods = [period for period, reply in counted.items() if reply.passages]
    periods = periods[next(n for n, period in enumerate(periods) if counted[period].counts[0]) :]
    counts = [(counted[period].counts[0], counted[period].passages) for period in periods]
    cuts = divide(counts)
    shared = _companions(topic, counted, snapshot)
    stretches: list[Stretch] = []

    async def quote_of(own: Sequence[str], names: Sequence[str]) -> Pick | None:
        sources = [source for name in names for source in _best_shared(shared[name], own)]
        sources += _best_shared({(p, counted[p].best[0]): counted[p].counts[0] for p in own}, own)
        return _most_telling(await fan.fetch(source for source in sources if source not in told), topic, names)

    last, told = [period for period in periods if counted[period].counts[0]][-1:], set[Source]()
    first, latest = [await quote_of(end, _typical_names(shared, end)) for end in (periods[:1], last)]
    told.update(pick.key for pick in (first, latest) if pick)
    for start, end in zip([0, *cuts], [*cuts, len(periods)], strict=True):
        own, (mentions, passages) = periods[start:end], _summed(counts[start:end])
        names = _typical_names(shared, own)[:_NAMES]
        change = significance(stretches[-1].mentions, mentions, stretches[-1].passages, passages) if stretches else 0
        change = change if abs(change) >= _CLEAR_CHANGE else 0
        stretches.append(Stretch(own, mentions, passages, change, names, await quote_of(own, names)))
    return Course(first, stretches, latest)


def divide(counts: Sequence[tuple[int, int]]) -> list[int]:
    """Where to cut periods, each given by its mentions and passages, so that the rate is about even in each part."""
    cuts: list[int] = []
    while len(cuts) + 1 < _MOST_STRETCHES:
        parts = list(zip([0, *cuts], [*cuts, len(counts)], strict=True))
        change, cut = max(
            ((_change(counts[start:at], counts[at:end]), at) for start, end in parts for at in range(start + 1, end)),
            default=(0.0, 0),
        )
        if change < _CLEAR_CHANGE:
            # What is said of a topic changes even where the amount of it does not.
            start, end = max(parts, key=lambda part: _summed(counts[slice(*part)])[0] * (part[1] - part[0] > 1))
            if len(parts) >= _FEWEST_STRETCHES or end - start < 2:
                break
            cut = (start + end) // 2
        cuts = sorted([*cuts, cut])
    return cuts


def _summed(counts: Sequence[tuple[int, int]]) -> tuple[int, int]:
    return sum(mentions for mentions, _ in counts), sum(passages for _, passages in counts)


def _change(before: Sequence[tuple[int, int]], after: Sequence[tuple[int, int]]) -> float:
    (was, of_then), (now, of_now) = _summed(before), _summed(after)
    return abs(significance(was, now, of_then, of_now))


def _companions(topic: str, counted: Mapping[str, MentionsReply], snapshot: Snapshot) -> dict[str, dict[Source, float]]:
    """For each name, its best passage with the topic in each period, weighed by how many they share there."""
    shared: defaultdict[str, dict[Source, float]] = defaultdict(dict)
    for period, reply in counted.items():
        for companion in reply.companions:
            entity = snapshot.alignment.get(companion.entity)
            if entity and not are_kin(entity.name, topic) and not snapshot.presence(entity).subject_in:
                shared[entity.name][period, companion.passage] = companion.shared * telling(entity) ** 2
    return shared


def _typical_names(shared: Mapping[str, Mapping[Source, float]], periods: Sequence[str]) -> list[str]:
    scores: Counter[str] = Counter()
    for name, weights in shared.items():
        if (own := sum(weight for (period, _), weight in weights.items() if period in periods)) > 1:
            scores[name] = round(100 * own * own / sum(weights.values()))
    names: list[str] = []
    for name, _ in scores.most_common():
        if len(names) < 2 * _NAMES and not any(are_kin(name, other) for other in names):
            names.append(name)
    return names


def _best_shared(weights: Mapping[Source, float], periods: Sequence[str]) -> list[Source]:
    own = (source for source, weight in weights.items() if weight and source[0] in periods and source[1] >= 0)
    return sorted(own, key=lambda source: -weights[source])[:_CANDIDATES_FOR_EACH]


def _most_telling(quotes: Mapping[Source, Quote], topic: str, names: Sequence[str]) -> Pick | None:
    """A whole statement that can be read alone, and shows why the stretch has its names."""

    def worth(source: Source) -> float:
        quote = quotes[source]
        length = max(1, count_words(quote.text))
        plain = math.prod(factor for trait, factor in _WORTH.items() if quote.traits & trait)
        shown = 1 + sum(1 / place for place, name in enumerate(names, 1) if name in quote.text)
        # A sentence that opens with the topic is more likely to be about it.
        early = 1.5 - len(quote.text.casefold().partition(topic.casefold())[0]) / len(quote.text)
        return plain * shown * early * standing_alone(quote.text) * min(1, length / _FULL_WORDS, _LONG_WORDS / length)

    best = max(quotes, key=worth, default=None)
    return Pick(best[0], quotes[best], 1.0, leads=True) if best else None
