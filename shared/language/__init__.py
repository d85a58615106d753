"""Knowledge of languages, kept as data files: here if two parts read them, and otherwise beside their one reader."""

import re
from collections import Counter
from collections.abc import Mapping
from functools import cache, lru_cache
from pathlib import Path

import Stemmer
import stop_words

ENGLISH = "english"
OTHER_LANGUAGES = tuple(sorted(set(stop_words.AVAILABLE_LANGUAGES).intersection(Stemmer.algorithms()) - {ENGLISH}))
"""Those for which the libraries have both stop words and a stemmer."""

_LEAST_FOREIGN_SHARE = 0.15
"""Of a text's words, the share that must be another language's stop words for it to be read as that language."""


@cache
def word_list(name: str, beside: str = __file__) -> tuple[str, ...]:
    """The entries of `NAME.txt` in the folder of the file `beside`.

    There is one entry a line, or several with commas between. Lines that start with # are comments.
    """
    lines = Path(beside).with_name(f"{name}.txt").read_text(encoding="utf-8").splitlines()
    entries = (entry.strip() for line in lines if not line.startswith("#") for entry in line.split(","))
    return tuple(entry for entry in entries if entry)


def any_word_of(*names: str, beside: str = __file__) -> re.Pattern[str]:
    """Finds the lists' entries: as whole words in alphabetic scripts, and anywhere in those written without spaces."""
    entries = sorted((entry for name in names for entry in word_list(name, beside)), key=len, reverse=True)
    spaced = "|".join(re.escape(entry) for entry in entries if entry[0] < "\u0e00")
    unspaced = "".join(f"|{re.escape(entry)}" for entry in entries if entry[0] >= "\u0e00")
    # Looking at the first letter passes over most of a text without trying each entry.
    first = re.escape("".join(sorted({entry[0] for entry in entries})))
    return re.compile(rf"(?=[{first}])(?:(?<![a-z\d-])(?:{spaced})(?:['’]s)?(?![a-z\d-]){unspaced})", re.IGNORECASE)


@cache
def word_groups(name: str, beside: str = __file__) -> dict[str, tuple[str, ...]]:
    """A list whose lines are `KEY = one | another`, as the words of each key, in order. A key may have many lines."""
    found: dict[str, tuple[str, ...]] = {}
    for key, _, listed in (entry.partition(" = ") for entry in word_list(name, beside)):
        found[key] = (*found.get(key, ()), *map(str.strip, listed.split(" | ")))
    return found


def patterns(name: str, beside: str = __file__) -> dict[str, str]:
    """Each of those groups as the alternatives of a regular expression."""
    return {key: "|".join(words) for key, words in word_groups(name, beside).items()}


@cache
def month_names(*languages: str) -> dict[str, int]:
    """Each with its number: those on some lines of `months.txt`, or else on all."""
    lines = word_groups("months")
    months = (month for language in languages or lines for month in enumerate(lines[language], 1))
    return {name: number for number, names in months for name in names.split("/") if name != "-"}


def calendar_words() -> frozenset[str]:
    """English months and weekdays, which have capitals and are no part of a name. Jan, Mar and Jun may be."""
    words = frozenset((*month_names("english", "english short"), *word_groups("weekdays")["english"]))
    return words - {"jan", "mar", "jun"}


@cache
def stop_words_of(language: str) -> frozenset[str]:
    """The library's English list has words such as "research", so English has its own."""
    return frozenset(word_list("stop_words") if language == ENGLISH else stop_words.get_stop_words(language))


@cache
def english_function_words() -> frozenset[str]:
    return stop_words_of(ENGLISH).union(word_list("sentence_openers"))


def language_of(words: Mapping[str, int]) -> str:
    """English, unless another language's stop words are commoner. Takes the count of each lower-case word."""
    total = sum(words.values())
    english = sum(map(words.__getitem__, english_function_words().intersection(words)))
    if english > 2 * _LEAST_FOREIGN_SHARE * total and "the" in words:
        return ENGLISH
    hits: Counter[str] = Counter()
    for word in _speakers().keys() & words.keys():
        hits.update(dict.fromkeys(_speakers()[word], words[word]))
    best = max(sorted(hits), key=hits.__getitem__, default=ENGLISH)
    return best if hits[best] > max(1, english, _LEAST_FOREIGN_SHARE * total) else ENGLISH


@lru_cache(maxsize=1 << 16)
def stem_in(language: str, word: str) -> str:
    # Threads cannot share a stemmer, and one is quickly made.
    return str(Stemmer.Stemmer(language, 0).stemWord(word))


@cache
def _speakers() -> dict[str, list[str]]:
    """For each stop word, the other languages that have it. A lone Latin letter is as often a label."""
    found: dict[str, list[str]] = {}
    for language in OTHER_LANGUAGES:
        for word in stop_words_of(language):
            if len(word) > 1 or not word.isascii():
                found.setdefault(word, []).append(language)
    return found
