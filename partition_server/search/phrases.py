"""Where a phrase stands in a text: as typed, or in any of its forms."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, lru_cache, reduce
from itertools import product
from operator import and_, or_

import numpy as np

from eragraph.partition_server.format.columns import Lists
from eragraph.partition_server.format.partition import Partition
from eragraph.partition_server.format.word_filter import WORD_CHARACTER, filter_keys, fold, may_hold
from eragraph.partition_server.search.selection import Mask
from eragraph.shared.api.text import Phrase
from eragraph.shared.language import ENGLISH, stop_words_of, word_list
from eragraph.shared.sentences import Span
from eragraph.shared.terms import is_unspaced, stem

# Edges are no part of each phrase's pattern, which they would make many times slower to compile and to run.
_INSIDE_A_WORD = re.compile(rf"(?<={WORD_CHARACTER}){WORD_CHARACTER}")
_ANOTHER_NAME = re.compile(r"(?<=\w)[+#](?!\w)")
_HYPHENS = r"[\s\-‐‑–]+"
_BETWEEN_WORDS = re.compile(rf"(?<=\w)([,.]?){_HYPHENS}(?=\w)|\s+")
_TWO_WORDS = re.compile("([A-Za-z]{3,})[ -]([A-Za-z]{3,})")
_QUOTES = {mark: f"[{marks}]" for marks in ("'‘’", '"“”') for mark in marks}
_IRREGULAR = {form: forms.split() for forms in word_list("irregular_verbs", __file__) for form in forms.split()}
_ENDINGS = ("", "e", "s", "es", "ed", "ing", "ings", "y", "ies", "ied", "ying", "ion", "ions", "ment", "ments")


class Text:
    """Folded once, however many phrases are looked for in it."""

    def __init__(self, written: str) -> None:
        self.written = written

    @cached_property
    def folded(self) -> str:
        return fold(self.written)


class _Spelling:
    def __init__(self, typed: str, phrase: Phrase) -> None:
        self._phrase = phrase
        if phrase.forms:
            parts = _BETWEEN_WORDS.split(typed.strip())
            self._words = [_forms(word) for word in parts[::2]]
            # Beside another word, "USB ports" is plainly said of "USB3 ports" too.
            for forms in self._words if len(self._words) > 1 else ():
                forms += [f"{forms[0]}{digit}" for digit in range(10) if forms[0].isalpha() and forms[0][2:].isupper()]
            gaps = [(f"{re.escape(mark)}?" if mark else "") + _HYPHENS for mark in parts[1::2]]
        else:
            self._words = [[word] for word in typed.split()]
            gaps = [r"\s+"] * (len(self._words) - 1)
        pattern = self._any_of(self._words[0])
        for before, gap, word in zip(self._words, gaps, self._words[1:], strict=False):
            pattern += (r"\s*" if is_unspaced(before[0][-1] + word[0][0]) else gap) + self._any_of(word)
        self._pattern = re.compile(pattern)

    def _any_of(self, forms: Sequence[str]) -> str:
        cased = forms if self._phrase.case_sensitive else map(fold, forms)
        return f"(?:{'|'.join(map(_literal, sorted(cased, key=len, reverse=True)))})"

    def places(self, text: Text) -> Iterator[Span]:
        searched, position = text.written if self._phrase.case_sensitive else text.folded, 0
        while found := self._pattern.search(searched, position):
            start, end = found.span()
            is_part = _INSIDE_A_WORD.match(searched, start) or _INSIDE_A_WORD.match(searched, end)
            if is_part or (self._phrase.forms and _ANOTHER_NAME.match(searched, end)):
                position = start + 1
            else:
                yield start, end
                position = end

    def among(self, filters: Lists) -> Mask:
        each_word = (reduce(or_, (may_hold(filters, keys) for keys in forms)) for forms in self._keys)
        return reduce(and_, each_word)

    @cached_property
    def _keys(self) -> list[list[tuple[str, ...]]]:
        return [[tuple(filter_keys(form)) for form in forms] for forms in self._words]


class Matcher:
    def __init__(self, phrase: Phrase) -> None:
        spellings = [typed.strip() for typed in phrase.spellings if typed.strip()]
        if phrase.forms:
            pairs = (pair.groups() for pair in map(_TWO_WORDS.fullmatch, spellings) if pair)
            spellings += ["".join(pair) for pair in pairs if stop_words_of(ENGLISH).isdisjoint(map(str.lower, pair))]
        self._spellings = [_Spelling(typed, phrase) for typed in spellings]
        is_literal = not phrase.forms and all(
            typed.isascii() and _QUOTES.keys().isdisjoint(typed) for typed in spellings
        )
        self.needles = list(map(squeezed, spellings)) if is_literal else None
        """A text that has the phrase has one of these, once it is `squeezed`. None if it may be written otherwise."""

    def places(self, text: Text) -> list[Span]:
        places = [place for spelling in self._spellings for place in spelling.places(text)]
        return without_overlap(places) if self._spellings[1:] else places

    def candidates(self, partition: Partition) -> Mask:
        """The documents worth reading. Formats 1 and 2 have no filter of words, so there all of them are."""
        if "words" not in partition.documents.columns:
            return np.ones(partition.documents.size, np.bool_)
        return self.among(partition.documents.lists("words"))

    def among(self, filters: Lists) -> Mask:
        held = np.zeros(len(filters.offsets) - 1, np.bool_)
        for spelling in self._spellings:
            held |= spelling.among(filters)
        return held


# A long diff looks for some 500 names in each period. A phrase with all its forms takes up to 15 kB.
matcher_of = lru_cache(maxsize=1024)(Matcher)


def squeezed(text: str) -> bytes:
    """Folded and with single spaces, so that it can be searched several times as fast as with a pattern."""
    return " ".join(fold(text).split()).encode(errors="replace")


def without_overlap(places: Iterable[Span]) -> list[Span]:
    """In order. Of two that overlap, the earlier and then the longer is kept."""
    kept: list[Span] = []
    for start, end in sorted(places, key=lambda place: (place[0], -place[1])):
        if not kept or start >= kept[-1][1]:
            kept.append((start, end))
    return kept


def _literal(word: str) -> str:
    """Quotation marks may be straight or curly, and a line may break anywhere in a script without spaces."""
    parts = []
    for position, character in enumerate(word):
        if position and is_unspaced(word[position - 1 : position + 1]):
            parts.append(r"\s?")
        parts.append(_QUOTES.get(character) or re.escape(character))
    return "".join(parts)


def _forms(word: str) -> list[str]:
    """An abbreviation has its plural, and a word in lower case its English inflections. A name has only itself."""
    if abbreviation := re.fullmatch(r"(.*[A-Z]{2})s?", word):
        return [abbreviation[1], f"{abbreviation[1]}s"]
    if not re.fullmatch("[a-z]{3,}", word) or word in stop_words_of(ENGLISH):
        return [word]
    irregular = _IRREGULAR.get(word) or _IRREGULAR.get(stem(word)) or [word]
    base = irregular[0]
    roots = {base[:length] for length in range(max(2, len(base) - 5), len(base) + 1)}
    roots |= {root + root[-1] for root in roots}
    guessed = map("".join, product(sorted(roots), _ENDINGS))
    return list(dict.fromkeys([word, *irregular, *(form for form in guessed if stem(form) == stem(base))]))
