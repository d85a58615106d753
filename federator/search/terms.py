"""What is asked, as the partitions take it: a vector, and terms weighed by their rarity in the periods in scope."""

import asyncio
import math
import re
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache

import numpy as np

from eragraph.federator.members.fanout import FanOut
from eragraph.federator.members.roster import Member
from eragraph.federator.members.snapshot import Frequencies
from eragraph.shared.api.partition import Query, Term
from eragraph.shared.embedding import Embedder, Vectors
from eragraph.shared.language import word_list
from eragraph.shared.terms import asked_stems, foreign_stop_terms, is_unspaced, stem, term_pairs, terms

# The share of the BM25 score that goes to words standing side by side as they do in the question.
_PAIR_SHARE = 0.3
# Another word for the same thing is a little less sure than the word itself.
_EQUIVALENT = 0.7
# A word that no passage holds tells against every passage alike, so it must not drown the others.
_ABSENT = 0.6
# A name in this share of the passages is their author's, and not their topic; a person's, in this share, a speaker's.
_AUTHOR, _SPEAKER = 0.3, 0.05
_MAX_TERMS = 48
_MAX_SPELLINGS = 8
# Words such as "describe" are rare in documents and common in questions, so that their rarity overstates them.
_ASKING, _ASKING_TERMS = 0.3, frozenset(map(stem, word_list("asking_words", __file__)))


class QueryVectors:
    """Embeds one question's texts, here and once each, so that no partition server needs an embedder."""

    def __init__(self, embedder: Callable[[], Embedder]) -> None:
        self._embedder = embedder
        self._known: dict[str, Vectors] = {}
        self.seconds = 0.0

    async def embed(self, texts: Sequence[str]) -> list[Vectors]:
        if new := [text for text in dict.fromkeys(texts) if text not in self._known]:
            began = time.perf_counter()
            vectors = await asyncio.to_thread(lambda: self._embedder().embed_queries(new))
            self._known.update(zip(new, vectors, strict=True))
            self.seconds += time.perf_counter() - began
        return [self._known[text] for text in texts]


@dataclass(frozen=True, slots=True)
class Statistics:
    """Summed over the periods in scope, so that BM25 ranks as one large index would."""

    passages: int
    average_length: float
    frequencies: Mapping[str, int]

    def frequency(self, term: str) -> int:
        return self.frequencies.get(term, 0)

    def rarity(self, term: str) -> float:
        found = self.frequency(term)
        trust = (1 if found else _ABSENT) * (_ASKING if term in _ASKING_TERMS else 1)
        return trust * math.log(1 + (self.passages + 0.5) / (found + 0.5))

    def absent_words(self, text: str) -> Iterator[str]:
        """Pairs of characters run across the ends of words, so that many are absent by chance and do not count."""
        for word in dict.fromkeys(re.findall(r"[^\W_]+", text)):
            found = [term for term in terms(word) if term in self.frequencies and term not in _ASKING_TERMS]
            if found and not any(self.frequency(term) or is_unspaced(term) for term in found):
                yield word

    def go_together(self, first: str, second: str) -> bool:
        """Whether the two are neighbours in a good part of the passages that have the rarer one."""
        return self.frequency(f"{first} {second}") >= max(1, min(self.frequency(first), self.frequency(second)) / 4)


@dataclass(frozen=True, slots=True)
class QueryMaker:
    members: Sequence[Member]
    spellings: Mapping[str, Sequence[str]]
    """For each name as it was typed, the names that the documents use for it."""
    frequencies: Frequencies
    fan: FanOut
    vectors: QueryVectors
    names: Sequence[str]
    """As they were typed."""
    people: frozenset[str]
    _wordings: dict[str, "_Wording"] = field(default_factory=dict, compare=False)

    def _wording(self, text: str) -> "_Wording":
        if text not in self._wordings:
            self._wordings[text] = _read_wording(text, self.spellings)
        return self._wordings[text]

    async def count(self, texts: Sequence[str]) -> Statistics:
        wordings = map(self._wording, texts)
        wanted = tuple(dict.fromkeys(term for w in wordings for term in (*w.slots, *w.pairs, *w.equivalents)))
        held = await self.frequencies.summed(self.members, wanted, self.fan)
        average_length = held.length / max(1, held.passages)
        return Statistics(held.passages, average_length, dict(zip(wanted, held.frequencies, strict=True)))

    async def make(self, texts: Sequence[str], statistics: Statistics | None = None) -> list[Query]:
        statistics = statistics or await self.count(texts)
        meant = {text: self._meant(text, statistics) for text in texts if text}
        vectors = dict(zip(meant, await self.vectors.embed(list(meant.values())), strict=True))
        # With nothing to look for, a vector would only add noise.
        vectors[""] = np.zeros(max((member.info.dimensions for member in self.members), default=0), np.float32)
        return [
            Query(vectors[text].astype("<f4").tobytes(), *_weighed(self._wording(text), statistics)) for text in texts
        ]

    def _meant(self, text: str, statistics: Statistics) -> str:
        """The question as it would be put to an author or speaker, whose name would draw lines that merely hold it."""
        rest = text
        for name in self.names:
            share = min(map(statistics.frequency, terms(name)), default=0) / max(1, statistics.passages)
            if share > (_SPEAKER if name in self.people else _AUTHOR):
                rest = re.sub(rf"(?:\bthe )?\b{re.escape(name)}\b(['’]s)?", lambda m: "your" if m[1] else "you", rest)
        return rest if terms(rest) else text


@lru_cache(maxsize=64)
def slot_terms(text: str) -> tuple[str, ...]:
    """The term that each slot of the text's query stands for."""
    kept: list[str] = []
    empty = foreign_stop_terms(text)
    for term in dict.fromkeys(terms(text)[:_MAX_TERMS]):
        # In "revenue from sales", the second word adds nothing to the first, and must not count again.
        if term not in empty and not any(term in _equivalents().get((earlier,), ()) for earlier in kept):
            kept.append(term)
    return tuple(kept)


def asking_slots(text: str) -> int:
    """The slots of words such as "many" and "describe", which belong to the asking and not to what is asked."""
    return sum(1 << slot for slot, term in enumerate(slot_terms(text)) if term in _ASKING_TERMS)


@dataclass(frozen=True, slots=True)
class _Wording:
    slots: tuple[str, ...]
    pairs: tuple[str, ...]
    equivalents: Mapping[str, tuple[int, ...]]
    """Other terms, each with the slots that it can stand for."""


def _read_wording(text: str, spellings: Mapping[str, Sequence[str]]) -> _Wording:
    found, slots = terms(text)[:_MAX_TERMS], slot_terms(text)
    pairs = tuple(dict.fromkeys(term_pairs(found)))
    equivalents: dict[str, tuple[int, ...]] = {}
    stems = [((term,), other) for term, other in asked_stems(text)]
    for phrase, other in (*_synonyms(found), *_other_spellings(spellings), *stems):
        if phrase and set(phrase).issubset(slots) and other not in slots and other not in pairs:
            equivalents.setdefault(other, tuple(map(slots.index, phrase)))
    return _Wording(slots, pairs, equivalents)


def _weighed(wording: _Wording, statistics: Statistics) -> tuple[tuple[Term, ...], tuple[float, ...]]:
    """The terms that occur anywhere, and the weight of each slot."""
    rarities = [statistics.rarity(term) for term in wording.slots]
    weights = tuple(rarity / sum(rarities) for rarity in rarities)
    share = 1 - _PAIR_SHARE if wording.pairs else 1
    weighed = [Term(term, share * weights[slot], (slot,)) for slot, term in enumerate(wording.slots)]
    weighed += (Term(pair, _PAIR_SHARE / len(wording.pairs)) for pair in wording.pairs)
    for term, slots in wording.equivalents.items():
        # An abbreviation is the whole phrase, so it earns what the phrase's pairs would have.
        sureness = _EQUIVALENT * share if len(slots) == 1 else 1
        weighed.append(Term(term, sureness * sum(weights[slot] for slot in slots), slots))
    return tuple(term for term in weighed if statistics.frequency(term.text)), weights


def _synonyms(found: Sequence[str]) -> Iterator[tuple[Sequence[str], str]]:
    for length in (1, 2, 3):
        for start in range(len(found) - length + 1):
            phrase = tuple(found[start : start + length])
            yield from ((phrase, other) for other in _equivalents().get(phrase, ()))


def _other_spellings(spellings: Mapping[str, Sequence[str]]) -> Iterator[tuple[Sequence[str], str]]:
    for typed, names in spellings.items():
        own = terms(typed)
        others = {
            tuple(found) for found in map(terms, names[: 4 * _MAX_SPELLINGS]) if found and not set(found) & set(own)
        }
        yield from ((own, _as_one_term(other)) for other in sorted(others)[:_MAX_SPELLINGS])


def _as_one_term(found: Sequence[str]) -> str:
    return [*term_pairs(found), found[0]][0]


@cache
def _equivalents() -> dict[tuple[str, ...], list[str]]:
    table: dict[tuple[str, ...], list[str]] = {}
    for entry in word_list("equivalents", __file__):
        phrases = [tuple(terms(phrase)) for phrase in entry.split("=")]
        for phrase in phrases:
            table.setdefault(phrase, []).extend(_as_one_term(other[-2:]) for other in phrases if other != phrase)
    return table
