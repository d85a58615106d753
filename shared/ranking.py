"""What partitions and the federator must agree on to choose the same candidates. The federator then ranks them."""

import re
import unicodedata
from bisect import bisect
from collections.abc import Iterable
from functools import lru_cache
from itertools import accumulate
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from eragraph.shared.api.partition import Trait

Score = TypeVar("Score", float, NDArray[np.float32])

WORDS_IN_A_SENTENCE = 25

_QUALIFIER = re.compile(r"\s*[(（][^()（）]*[)）]\s*$")
_NOT_A_WORD = re.compile(r"[\W_]+")


def promise(cosine: Score, bm25: Score, lead: Score, cosine_after: Score, document_bm25: Score) -> Score:
    """A first guess, from 0 to about 1, which only has to keep the answer among the candidates."""
    total: Score = 0.35 * cosine + 0.25 * bm25 + 0.2 * lead + 0.1 * cosine_after + 0.1 * document_bm25
    return total


def enough_passages(sentences: int, words: Iterable[int]) -> int:
    """How many passages of these lengths are read in place of so many sentences. A table's rows are short."""
    return max(sentences, bisect(list(accumulate(words)), sentences * WORDS_IN_A_SENTENCE))


@lru_cache(maxsize=64)
def trait_bonuses(weights: tuple[float, ...]) -> NDArray[np.float32]:
    """The bonus for each combination of traits."""
    combinations = range(1 << len(Trait))
    return np.array(
        [sum(w for bit, w in enumerate(weights) if traits >> bit & 1) for traits in combinations], np.float32
    )


def spaced(text: str) -> str:
    """The text's words in lower case with a space on each side, so that a name is found in it by `in`."""
    return f" {_NOT_A_WORD.sub(' ', unicodedata.normalize('NFKC', text).casefold()).strip()} "


@lru_cache(maxsize=4096)
def title_name(title: str) -> str:
    """The `spaced` words by which other text would name a document: "Harbour Lights (film)" is "harbour lights"."""
    name = spaced(_QUALIFIER.sub("", title))
    return name if len(name) > len(" ab ") else ""


def relevance(cosine: Score, coverage: Score) -> Score:
    """How far a passage is on a broad topic, by its meaning more than by its words."""
    return 0.75 * cosine + 0.25 * coverage
