"""The words of `time_words.txt` as patterns. Each is compiled when a question first needs it."""

import re
from functools import cache, lru_cache

from eragraph.shared.dates import MONTHS_IN, number_of
from eragraph.shared.language import word_groups

_WORDS = word_groups("time_words", __file__)
# \b is no use between Chinese and Latin text, so edges are defined by Latin letters and digits alone.
EDGE = r"(?:(?<![a-z\d])|(?![a-z\d]))"
_UNITS = ("day", "week", *MONTHS_IN)
# "A few years" is taken generously: too wide a scope loses less than too narrow a one.
_FEW = 4


@cache
def any_of(*names: str) -> str:
    words = sorted((word for name in names for word in _WORDS[name]), key=len, reverse=True)
    return f"(?:{'|'.join(words)})"


UNIT = any_of(*_UNITS)
COUNT = rf"(?:\d{{1,3}}|{any_of('cardinal')}|(?:a )?(?:few|couple(?: of)?)|several)"
JOINED = any_of("through", "also")


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.ASCII)


def find(pattern: str, text: str) -> list[re.Match[str]]:
    """Matches that neither start nor end inside a word."""
    return list(compiled(f"{EDGE}(?:{pattern}){EDGE}").finditer(text))


def has_cue(name: str, text: str) -> bool:
    return any(map(text.__contains__, _WORDS[f"{name} cue"]))


def find_words(name: str, text: str) -> list[re.Match[str]]:
    return find(any_of(name), text) if has_cue(name, text) else []


def ends_with(pattern: str, text: str, end: int, reach: int = 24) -> re.Match[str] | None:
    """Words that stand just before `end`."""
    return compiled(f"(?:{pattern})$").search(text, max(0, end - reach), end)


@lru_cache(maxsize=1024)
def place_in(name: str, word: str) -> int:
    """Counted from 1; 0 if it is not there."""
    return next((place for place, known in enumerate(_WORDS[name], 1) if re.fullmatch(known, word)), 0)


def unit_of(word: str) -> str:
    return next((unit for unit in _UNITS if place_in(unit, word)), "")


def count_of(words: str) -> int:
    if words in ("", "a", "an"):
        return 1
    return 2 if "couple" in words else number_of(words) or place_in("cardinal", words) or _FEW
