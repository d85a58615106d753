"""The index behind `grep`: a Bloom filter of each document's words, which rules out most documents unread.

It covers the whole text, stop words and all, and owes nothing to a stemmer. A change here is a change of format.
"""

import re
from collections.abc import Iterable
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from eragraph.partition_server.format.columns import Lists
from eragraph.shared.terms import MARKS, UNSPACED, stable_hash

WORD_CHARACTER = rf"(?:[^\W{UNSPACED}]|[{MARKS}])"
"""Scripts without spaces show no edges of words, so a match may begin or end anywhere in or beside them."""

_WORD = re.compile(f"{WORD_CHARACTER}+")
_UNSPACED_CHARACTER = re.compile(f"[{UNSPACED}]")
_SAME_LETTERS = {"ı": "i", "ſ": "s", "ς": "σ", "µ": "μ"}
# With three bits for each word, about one document in a hundred is read in vain.
_WORDS_IN_A_CELL = 2


def fold(text: str) -> str:
    """In lower case, and of the same length, so that offsets hold."""
    folded = text.replace("İ", "i").lower()
    for letter, same in _SAME_LETTERS.items():
        folded = folded.replace(letter, same)
    return folded


def filter_keys(text: str) -> set[str]:
    """Its words, and its pairs of unspaced characters. A text that holds a phrase has all the phrase's keys."""
    folded = fold(text)
    pairs = map("".join, pairwise(_UNSPACED_CHARACTER.findall(folded)))
    return {*_WORD.findall(" ".join(set(folded.split()))), *pairs}


def word_filter(text: str) -> list[int]:
    keys = filter_keys(text)
    cells = [0] * (1 + len(keys) // _WORDS_IN_A_CELL)
    for place, bits in map(_place_and_bits, keys):
        cells[place % len(cells)] |= bits
    return cells


def may_hold(filters: Lists, keys: Iterable[str]) -> NDArray[np.bool_]:
    """The documents that may have all of these."""
    starts, sizes = filters.offsets[:-1], filters.lengths()
    held = np.ones(len(sizes), np.bool_)
    for place, bits in map(_place_and_bits, keys):
        held &= filters.values[starts + place % sizes] & bits == bits
    return held


def _place_and_bits(key: str) -> tuple[int, int]:
    hashed = stable_hash(key)
    first, second, third = hashed >> 32 & 1023, hashed >> 42 & 1023, hashed >> 52 & 1023
    return hashed & 0x7FFFFFFF, 1 << first % 31 | 1 << second % 31 | 1 << third % 31
