"""Two versions side by side: the sentences that were added, removed and reworded."""

import asyncio
import math
import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from eragraph.federator.members.fanout import FanOut
from eragraph.federator.versions.series import Version
from eragraph.shared.api.partition import DocumentsRequest, Quote, Trait
from eragraph.shared.sentences import comparable
from eragraph.shared.terms import terms

ADDED, REMOVED, REWORDED = "added", "removed", "reworded"
# The terms that two sentences must share, by rarity: anywhere; beside one sentence that stayed; and between two.
_ALIKE_BY_NEIGHBOURS = (0.5, 0.4, 0.25)
_TELLING_TERMS = 4
_COMMON_TERM = 200
"""A term in more sentences than this is not used to look for a sentence's counterpart."""
# Each quote repeats its document's details, and a reply must stay under gRPC's 4 MB.
_FETCHED_AT_ONCE = 500
_NUMBERING = re.compile(r"^\W*(?:(?:\d{1,3}|[A-Za-z]|[IVX]+)[.)])+\d*(?: |$)")
# Not the 4 of "B(4)" or "D.4".
_FIGURE = re.compile(r"(?<![A-Za-z\d])(?<!\w[(.])\d+(?:[.,/-]\d+)*")
# What Markdown's dialects add to a line for the page's layout, such as "{: #anchor }".
_ATTRIBUTES = re.compile(r"\{(?::| ?#)[^{}]*\}")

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
    section: str = ""
    """The heading that it stands under, or that it is. That of the later version, unless it was removed."""

    @property
    def sides(self) -> tuple[Sentence | None, Sentence | None]:
        return self.before, self.after

    @property
    def kind(self) -> str:
        return REWORDED if self.before and self.after else ADDED if self.after else REMOVED


@dataclass(frozen=True, slots=True)
class Relink:
    text: str
    before: str
    after: str
    sentence: Sentence


@dataclass(frozen=True)
class Text:
    """One version, as it is compared."""

    sentences: Sequence[str]
    headings: Sequence[int] = ()
    """Their positions among the sentences, in order."""

    @classmethod
    def of(cls, sentences: Sequence[Sentence]) -> "Text":
        headings = [n for n, sentence in enumerate(sentences) if sentence.quote.traits & Trait.HEADING]
        return cls([sentence.quote.text for sentence in sentences], headings)

    @cached_property
    def wordings(self) -> list[str]:
        return list(map(wording_of, self.sentences))

    def heading_over(self, position: int) -> int | None:
        count = bisect_right(self.headings, position)
        return self.headings[count - 1] if count else None

    def section_of(self, position: int) -> str:
        heading = self.heading_over(position)
        return "" if heading is None else " ".join(_ATTRIBUTES.sub(" ", self.sentences[heading]).split())


def unnumbered(text: str) -> str:
    """A clause's or section's number changes whenever another is put in before it."""
    return _NUMBERING.sub("", text)


def wording_of(text: str) -> str:
    """Equal for texts that a reader would read alike."""
    return comparable(_ATTRIBUTES.sub(" ", text))


def figures(text: str) -> set[str]:
    return set(_FIGURE.findall(unnumbered(text)))


def has_other_figure(before: str, after: str) -> bool:
    """Whether a figure gave way to another."""
    was, now = figures(before), figures(after)
    return bool(was - now and now - was)


def says_otherwise(before: str, after: str) -> bool:
    """Whether two wordings differ in more than their numbering, capitals and punctuation."""
    return wording_of(unnumbered(before)) != wording_of(unnumbered(after))


async def sentences_of(version: Version, fan: FanOut) -> list[Sentence] | None:
    """None if its period fails."""
    first, count = version.edition.first_passage, version.edition.passages
    sources = [(version.period, row) for row in range(first, first + count)]
    quotes: dict[tuple[str, int], Quote] = {}
    for start in range(0, count, _FETCHED_AT_ONCE):
        quotes |= await fan.fetch(sources[start : start + _FETCHED_AT_ONCE])
    return [Sentence(version.period, quote) for quote in quotes.values()] if len(quotes) == count else None


async def changed_links(before: Version, after: Version, sentences: Sequence[Sentence], fan: FanOut) -> list[Relink]:
    """Those that keep their words and lead elsewhere, each in the first of the later `sentences` that has the words."""
    links: list[Mapping[str, str]] = []
    for version in (before, after):
        member = fan.roster.by_label[version.period]
        request = DocumentsRequest(member.ref, (version.id,), with_text=True)
        replies = await fan.gather([member], lambda m, request=request: m.api.list_documents(request))  # type: ignore[misc]
        links += (document.links for documents in replies.values() for document in documents)
    old, new = links if len(links) == 2 else ({}, {})
    moved = (text for text, address in new.items() if old.get(text, address) != address)
    placed = ((text, next((s for s in sentences if text in " ".join(s.quote.text.split())), None)) for text in moved)
    return [Relink(text, old[text], new[text], sentence) for text, sentence in placed if sentence]


async def edits_of(before: Sequence[Sentence], after: Sequence[Sentence]) -> list[Edit]:
    earlier, later = Text.of(before), Text.of(after)
    return [
        Edit(
            None if old is None else before[old],
            None if new is None else after[new],
            earlier.section_of(old or 0) if new is None else later.section_of(new),
        )
        for old, new in await asyncio.to_thread(changed, earlier, later)
    ]


def changed(before: Text, after: Text) -> list[Pair]:
    """In the documents' order. Moving a sentence, or changing only its capitals or punctuation, is no change."""
    old, new = before.wordings, after.wordings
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


def counterparts(before: Text, after: Text) -> dict[int, int]:
    """For each sentence of the earlier version that lives on, as it was or reworded, its position in the later."""
    old, new = before.wordings, after.wordings
    places = defaultdict(list)
    for n, text in enumerate(new):
        places[text].append(n)
    partners, position = {}, 0
    for n, text in enumerate(old):
        if found := places.get(text):
            position = partners[n] = found[min(bisect_left(found, position), len(found) - 1)]
    left = {n: set(terms(old[n])) for n in _unmatched(old, new)}
    right = {n: set(terms(new[n])) for n in _unmatched(new, old)}
    alike = sorted(likenesses(left, right), key=lambda entry: (-entry[0], abs(entry[1] - entry[2]), entry[1:]))
    # The two ends of the texts count as sentences that stayed.
    ends, taken = {-1: -1, len(old): len(new)}, set[int]()
    for needed, least in enumerate(_ALIKE_BY_NEIGHBOURS):
        for likeness, n, m in alike:
            neighbours = sum(partners.get(n + step, ends.get(n + step)) == m + step for step in (-1, 1))
            is_same_kind = (before.heading_over(n) == n) == (after.heading_over(m) == m)
            # Two or three shared words say little of a sentence that has moved, unless they are most of it.
            shared = len(left[n] & right[m])
            is_borne_out = neighbours >= needed and (needed or shared >= min(_TELLING_TERMS, len(left[n] ^ right[m])))
            if likeness >= least and is_borne_out and is_same_kind and n not in partners and m not in taken:
                partners[n] = m
                taken.add(m)
    return partners | _renamed_sections(before, after, partners)


def _renamed_sections(before: Text, after: Text, partners: Mapping[int, int]) -> dict[int, int]:
    """A heading that went became the new one that stands over most of what lives on of its section."""
    moves: defaultdict[int, Counter[int]] = defaultdict(Counter)
    for n, m in partners.items():
        if (was := before.heading_over(n)) is not None and (now := after.heading_over(m)) is not None:
            moves[was][now] += 1
    renamed, free = {}, set(after.headings).difference(partners.values())
    for heading in sorted(moves.keys() - partners.keys(), key=lambda n: (-moves[n].total(), n)):
        successor, count = moves[heading].most_common(1)[0]
        if successor in free and 2 * count > moves[heading].total():
            renamed[heading] = successor
            free.remove(successor)
    return renamed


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
            if (likeness := weight / math.sqrt(size * sizes[m])) >= min(_ALIKE_BY_NEIGHBOURS):
                yield likeness, n, m
