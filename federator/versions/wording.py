"""Two versions side by side: the sentences that were added, removed and reworded."""

import asyncio
import math
import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from eragraph.federator.members.fanout import FanOut
from eragraph.federator.versions.series import Version
from eragraph.shared.api.partition import Quote
from eragraph.shared.sentences import comparable
from eragraph.shared.terms import terms

ADDED, REMOVED, REWORDED = "added", "removed", "reworded"
# The terms that two sentences must share, by rarity: anywhere, and where one took the other's place.
_ALIKE, _ALIKE_IN_PLACE = 0.5, 0.25
_COMMON_TERM = 200
"""A term in more sentences than this is not used to look for a sentence's counterpart."""
# Each quote repeats its document's details, and a reply must stay under gRPC's 4 MB.
_FETCHED_AT_ONCE = 500
_NUMBERING = re.compile(r"^\W*(?:(?:\d{1,3}|[A-Za-z]|[IVX]+)[.)])+\d*(?: |$)")
# Not the 4 of "B(4)" or "D.4".
_FIGURE = re.compile(r"(?<![A-Za-z\d])(?<!\w[(.])\d+(?:[.,/-]\d+)*")

Pair = tuple[int | None, int | None]
"""A sentence's positions in the earlier and the later version."""


@dataclass(frozen=True, slots=True)
class Sentence:
    period: str
    quote: Quote

    @property
    def source(self) -> tuple[str, int]:
        return self.period, self.quote.passage


@dataclass(frozen=True, slots=True)
class Edit:
    before: Sentence | None
    after: Sentence | None

    @property
    def sides(self) -> tuple[Sentence | None, Sentence | None]:
        return self.before, self.after

    @property
    def kind(self) -> str:
        return REWORDED if self.before and self.after else ADDED if self.after else REMOVED


def unnumbered(text: str) -> str:
    """A clause's or section's number changes whenever another is put in before it."""
    return _NUMBERING.sub("", text)


def figures(text: str) -> set[str]:
    return set(_FIGURE.findall(unnumbered(text)))


def says_otherwise(before: str, after: str) -> bool:
    """Whether two wordings differ in more than their numbering, capitals and punctuation."""
    return comparable(unnumbered(before)) != comparable(unnumbered(after))


async def sentences_of(version: Version, fan: FanOut) -> list[Sentence] | None:
    """None if its period fails."""
    first, count = version.edition.first_passage, version.edition.passages
    sources = [(version.period, row) for row in range(first, first + count)]
    quotes: dict[tuple[str, int], Quote] = {}
    for start in range(0, count, _FETCHED_AT_ONCE):
        quotes |= await fan.fetch(sources[start : start + _FETCHED_AT_ONCE])
    return [Sentence(version.period, quote) for quote in quotes.values()] if len(quotes) == count else None


async def edits_of(before: Sequence[Sentence], after: Sequence[Sentence]) -> list[Edit]:
    pairs = await asyncio.to_thread(changed, [s.quote.text for s in before], [s.quote.text for s in after])
    return [Edit(None if old is None else before[old], None if new is None else after[new]) for old, new in pairs]


def changed(before: Sequence[str], after: Sequence[str]) -> list[Pair]:
    """In the documents' order. Moving a sentence, or changing only its capitals or punctuation, is no change."""
    old, new = [comparable(text) for text in before], [comparable(text) for text in after]
    partners = counterparts(before, after)
    whole_old, whole_new = f" {' '.join(old)} ", f" {' '.join(new)} "
    # The same words may be cut into sentences at other places.
    gone = {n for n in _unmatched(old, new) if f" {old[n]} " not in whole_new}
    come = {n for n in _unmatched(new, old) if f" {new[n]} " not in whole_old}
    placed: list[tuple[int, int, Pair]] = [(n, len(old), (None, n)) for n in come - set(partners.values())]
    position = 0
    for n in range(len(old)):
        if n in partners:
            position = partners[n] + 1
            if n in gone or partners[n] in come:
                placed.append((partners[n], len(old), (n, partners[n])))
        elif n in gone:
            placed.append((position, n, (n, None)))
    return [pair for *_, pair in sorted(placed, key=lambda entry: entry[:2])]


def _unmatched(texts: Sequence[str], others: Sequence[str]) -> list[int]:
    held = {"", *others}
    return [n for n, text in enumerate(texts) if text not in held]


def counterparts(before: Sequence[str], after: Sequence[str]) -> dict[int, int]:
    """For each sentence of the earlier version that lives on, as it was or reworded, its position in the later."""
    old, new = [comparable(text) for text in before], [comparable(text) for text in after]
    places = defaultdict(list)
    for n, text in enumerate(new):
        places[text].append(n)
    partners, position = {}, 0
    for n, text in enumerate(old):
        if found := places.get(text):
            position = partners[n] = found[min(bisect_left(found, position), len(found) - 1)]
    left = {n: set(terms(before[n])) for n in _unmatched(old, new)}
    right = {n: set(terms(after[n])) for n in _unmatched(new, old)}
    alike = sorted(likenesses(left, right), key=lambda entry: (-entry[0], abs(entry[1] - entry[2]), entry[1:]))
    taken = set[int]()
    for least in (_ALIKE, _ALIKE_IN_PLACE):
        for likeness, n, m in alike:
            in_place = partners.get(n - 1, -1 if not n else None) == m - 1 or partners.get(n + 1) == m + 1
            if likeness >= least and n not in partners and m not in taken and (least == _ALIKE or in_place):
                partners[n] = m
                taken.add(m)
    return partners


def likenesses(left: Mapping[int, set[str]], right: Mapping[int, set[str]]) -> Iterator[tuple[float, int, int]]:
    """For each pair of sentences that are at all alike: the share of terms that they have in common, by rarity."""
    frequencies = Counter(term for held in (*left.values(), *right.values()) for term in held)
    # A term that the two sentences alone share is as rare as one that only one of them has.
    weights = {term: math.log(2 + (len(left) + len(right)) / max(2, count)) for term, count in frequencies.items()}
    holders = defaultdict(list)
    for m, held in right.items():
        for term in held:
            holders[term].append(m)
    sizes = {m: math.fsum(map(weights.__getitem__, held)) for m, held in right.items()}
    for n, held in left.items():
        size, shared = math.fsum(map(weights.__getitem__, held)), defaultdict[int, float](float)
        for term in sorted(held):
            for m in holders[term] if len(holders[term]) <= _COMMON_TERM else ():
                shared[m] += weights[term]
        for m, weight in shared.items():
            if (likeness := weight / math.sqrt(size * sizes[m])) >= _ALIKE_IN_PLACE:
                yield likeness, n, m
