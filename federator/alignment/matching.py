"""Every run of words in a question that spells something known, whether or not it is meant as a name."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from eragraph.federator.alignment.database import Database
from eragraph.federator.alignment.members import CONCEPT, LISTED_WORDS, STOP_WORDS
from eragraph.shared.names import is_legal_suffix, name_words, singular
from eragraph.shared.terms import UNSPACED

_CACHED = 1 << 14
# A spelling that fits more entities than this picks out none of them.
_MOST_MEANINGS = 50

_MEANINGS = f"""
SELECT entity, text, form, kind, type, is_subject FROM spellings JOIN entities ON id = entity WHERE key = ?
ORDER BY kind, is_subject DESC, mentions DESC, entity LIMIT {_MOST_MEANINGS}
"""

_LETTER = rf"(?:[^\W_{UNSPACED}]|[\u0300-\u036f\u0900-\u0963\u0981-\u0dff])"
_WORD = re.compile(rf"[{UNSPACED}]|&|\d+(?:\.\d+)+|{_LETTER}+(?:[+#]+(?!\w))?")
_OPENS_SENTENCE = re.compile(r"[.?!:]\s")
_POSSESSIVE = re.compile(r"\.?['’ʼ`][sS](?![A-Za-z])|(?<=[sS])['’](?!\w)|的")
_BEFORE_SUFFIX = re.compile(r"\.?,? *")
_LONGEST_SUFFIX = 6

_is_suffix = lru_cache(maxsize=1 << 12)(is_legal_suffix)

_INSIDE_A_NAME = re.compile(r"[^?;。，、；？！]{0,3}")


class Meaning(NamedTuple):
    """An entity that a spelling may mean."""

    entity: str
    text: str
    form: str
    kind: int
    type: str
    is_subject: bool


class Lookup:
    def __init__(self, database: Database) -> None:
        @lru_cache(maxsize=_CACHED)
        def probe(key: str) -> tuple[Meaning, ...] | None:
            """What this key means, surest first. None if no key even begins with it."""
            rows = database.rows("SELECT key FROM spellings WHERE key >= ? ORDER BY key LIMIT 1", (key,))
            if not rows or not rows[0][0].startswith(key):
                return None
            return tuple(map(Meaning._make, database.rows(_MEANINGS, (key,)))) if rows[0][0] == key else ()

        @lru_cache(maxsize=_CACHED)
        def uses(word: str) -> frozenset[bool]:
            query = "SELECT DISTINCT in_phrase FROM common_words WHERE word IN (?, ?)"
            return frozenset(bool(in_phrase) for (in_phrase,) in database.rows(query, (word, singular(word))))

        self.probe = probe
        self._uses = uses

    def is_ordinary(self, word: str) -> bool:
        """Whether this word of a name is also a word of the language."""
        return word in LISTED_WORDS or singular(word) in LISTED_WORDS or False in self._uses(word)

    def is_in_phrase(self, word: str) -> bool:
        """Whether the documents write it in lower case."""
        return True in self._uses(word)

    def is_common(self, word: str) -> bool:
        return self.is_ordinary(word) or self.is_in_phrase(word)


class TypedWord(NamedTuple):
    start: int
    end: int
    text: str
    key: str


class Typed:
    def __init__(self, text: str) -> None:
        self.text = text
        self.words = [TypedWord(*found.span(), found[0], _key(found[0])) for found in _WORD.finditer(text)]
        long_words = [word.text for word in self.words if len(word.text) > 3 and word.text.isascii()]
        self.case_tells = len(long_words) < 4 or any(word.islower() for word in long_words)
        """False if every word has capitals, as in a heading."""

    def key(self, at: int) -> str:
        return self.words[at].key if 0 <= at < len(self.words) else ""

    def gap(self, at: int) -> str:
        """What stands between this word and the one before."""
        start = self.words[at - 1].end if at else 0
        return self.text[start : self.words[at].start if at < len(self.words) else len(self.text)]

    def opens_sentence(self, at: int) -> bool:
        return not at or (_OPENS_SENTENCE.search(self.gap(at)) is not None and len(self.key(at - 1)) > 1)

    def has_capital(self, at: int) -> bool:
        """Whether the writer chose to give this word a capital."""
        if not self.case_tells or not 0 <= at < len(self.words):
            return False
        text = self.words[at].text
        return text != text.lower() and (not self.opens_sentence(at) or text[1:] != text[1:].lower())

    def after_suffixes(self, at: int) -> int:
        """The first word from here that is no part of a legal form."""
        while at < len(self.words) and _BEFORE_SUFFIX.fullmatch(self.gap(at)):
            first = at + (self.words[at].text == "&")
            afters = range(min(first + _LONGEST_SUFFIX, len(self.words)), first, -1)
            after = next(
                (n for n in afters if _is_suffix(self.text[self.words[first].start : self.words[n - 1].end])), 0
            )
            if not after or self.gap(after) == "-":
                break
            at = after
        return at

    def possessive_end(self, after: int) -> int | None:
        """Where the possessive that comes before this word ends, if there is one."""
        found = _POSSESSIVE.match(self.text, self.words[after - 1].end)
        return found.end() if found else None


@lru_cache(maxsize=1 << 14)
def _key(word: str) -> str:
    return "".join(name_words(word))


class Match(NamedTuple):
    first: int
    after: int
    """The positions of its first word, and of the word after its last."""
    meanings: tuple[Meaning, ...]


def matches(typed: Typed, lookup: Lookup) -> Iterator[Match]:
    for first in range(len(typed.words)):
        key = ""
        for last in range(first, len(typed.words)):
            if last > first and not _INSIDE_A_NAME.fullmatch(typed.gap(last)):
                break
            key += typed.words[last].key
            found = lookup.probe(key)
            meanings = found or ()
            if key.endswith("s") and len(typed.words[last].key) > 3:
                meanings += _without_ending(key, typed.words[last].key, lookup, meanings)
            if meanings := tuple(meaning for meaning in meanings if _is_spelt(typed, first, last + 1, meaning)):
                yield Match(first, last + 1, meanings)
            if found is None:
                break


def _without_ending(key: str, last: str, lookup: Lookup, exact: tuple[Meaning, ...]) -> tuple[Meaning, ...]:
    """A key phrase in the plural, or a subject's possessive without its apostrophe."""
    found = [meaning for meaning in lookup.probe(singular(key)) or () if meaning.type == CONCEPT]
    if not exact and not lookup.is_ordinary(last):
        found += (meaning for meaning in lookup.probe(key[:-1]) or () if meaning.is_subject)
    known = {meaning.entity for meaning in exact}
    return tuple(meaning for meaning in found if meaning.entity not in known)


def _is_spelt(typed: Typed, first: int, after: int, meaning: Meaning) -> bool:
    """Keys have no spaces, so this rules out words that only happen to run together, as "on to" does."""
    words = typed.words[first:after]
    if len(words) == 1:
        return len(words[0].key) > 1 or (bool(meaning.is_subject) and not words[0].text.islower())
    gaps = [typed.gap(at) for at in range(first + 1, after)]
    if any("," in gap for gap in gaps) and "," not in meaning.text:
        return False
    if not meaning.form.isascii() or sum(" " in gap for gap in gaps) <= meaning.form.count(" "):
        return True
    return meaning.type != CONCEPT and not any(word.text in STOP_WORDS for word in (words[0], words[-1]))
