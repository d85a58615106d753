"""Boilerplate is wording that comes back, in any trade and language."""

from collections.abc import Mapping, Sequence, Set
from functools import lru_cache, partial
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from eragraph.federator.members.evidence import Source
from eragraph.federator.members.fanout import FanOut
from eragraph.federator.members.roster import Member, document_count
from eragraph.federator.members.snapshot import Snapshot
from eragraph.federator.versions.register import MANY_DOCUMENTS
from eragraph.shared.api.partition import Quote, TermStatsRequest
from eragraph.shared.terms import is_unspaced, term_pairs, terms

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

Counts = NDArray[np.int64]


async def freshness(
    quotes: Mapping[Source, Quote], repeated: Mapping[Source, Set[str]], snapshot: Snapshot
) -> dict[Source, float]:
    """From 1 for a sentence that is said once to 0 for boilerplate.

    Periods from the whole archive are asked, since two quarters cannot show whether a sentence is their news or a
    formula. They give only counts of words, and one that fails takes nothing from the answer.
    `repeated` has the periods that are known already to hold a sentence word for word.
    """
    judged = {source: pairs for source, quote in quotes.items() if len(pairs := _pairs(quote.text)) >= _FEWEST_PAIRS}
    fan = FanOut(snapshot.roster)
    members = [member for member in snapshot.roster.members if member.info.passages and not fan.is_down(member)]
    witnesses = members[:: 1 + (len(members) - 1) // _WITNESSES] if members and judged else []
    counts = await fan.gather(witnesses, partial(_count, tuple(chain(*judged.values()))))
    copies = {source: {period: 1 for period in repeated.get(source, ()) if period != source[0]} for source in quotes}
    if counts:
        found = count_copies([period for period, _ in judged], list(map(len, judged.values())), counts)
        for source, own in zip(judged, found.T.tolist(), strict=True):
            copies[source].update((period, count) for period, count in zip(counts, own, strict=True) if count)
    # What a policy keeps from one version to the next is its substance.
    if members[1:] and document_count(members) <= MANY_DOCUMENTS:
        versions = await snapshot.register.versions(fan)
        for source, quote in quotes.items():
            if copies[source] and (series := versions.series_of(quote.document.id)):
                revised = {version.period for version in series.versions} - {source[0]}
                copies[source] = {period: count for period, count in copies[source].items() if period not in revised}
    # A story that lasts repeats its words for a while, and a formula always.
    always = max(_FEWEST_PERIODS, _EVERYWHERE * (len(counts) - 1))
    return {
        source: 0.0 if len(own) >= always else 1 / (1 + (sum(own.values()) / _HALVING_COPIES) ** 3)
        for source, own in copies.items()
    }


async def _count(pairs: tuple[str, ...], member: Member) -> list[int]:
    counts: list[int] = []
    for start in range(0, len(pairs), _PAIRS_A_CALL):
        request = TermStatsRequest(member.ref, pairs[start : start + _PAIRS_A_CALL])
        counts += (await member.api.term_stats(request)).frequencies
    return counts


def count_copies(periods: Sequence[str], lengths: Sequence[int], counts: Mapping[str, Sequence[int]]) -> Counts:
    """Each witness's other copies of each sentence, which is given by its period and its number of word pairs.

    `counts` has how often each witness holds the pairs of all the sentences, one after another.
    """
    sizes = np.array(lengths)
    is_own = np.array(list(counts))[:, None] == np.array(periods)
    held = np.full((len(counts), len(sizes), sizes.max()), np.iinfo(np.int64).max)
    held[:, np.arange(sizes.max()) < sizes[:, None]] = list(counts.values())
    held = np.sort(held - is_own[:, :, None])
    lacking = (held <= 0).sum(axis=2) / sizes
    usual = np.median(np.hstack([lacking, np.ones((len(counts), _PRESUMED_NEW))]), axis=1, keepdims=True)
    allowed = np.minimum(_LACKING, _OF_THE_USUAL * usual)
    rarest = np.take_along_axis(held, (allowed * sizes).astype(np.int64)[:, :, None], axis=2)[:, :, 0]
    return np.where(lacking < allowed, np.maximum(1, rarest), 0)


@lru_cache(maxsize=4096)
def _pairs(text: str) -> tuple[str, ...]:
    """The terms of unspaced script are pairs already."""
    found = terms(text)
    pairs = tuple(dict.fromkeys([*term_pairs(found), *(filter(is_unspaced, found) if is_unspaced(text) else ())]))
    return pairs[:: 1 + len(pairs) // _MOST_PAIRS]
