"""A passage as words, and what is known about each word: its parts of speech, and whether people bear it.

The dictionaries are loaded when they are first needed, since only a build reads them.
"""

import gettext
import re
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import NamedTuple

from eragraph.shared.language import (
    ENGLISH,
    calendar_words,
    english_function_words,
    month_names,
    stop_words_of,
    word_list,
)
from eragraph.shared.language.dictionary import given_names, lemmas
from eragraph.shared.terms import UNSPACED, is_unspaced

GERMAN = "german"
NOUN, VERB, ADJECTIVE, ADVERB = "NOUN", "VERB", "ADJ", "ADV"


def word_class(name: str, file: str = "grammar") -> frozenset[str]:
    """The words of every line of the form `name: one two three`."""
    lines = (line.partition(":") for line in word_list(file, __file__))
    return frozenset(word for label, _, words in lines if label == name for word in words.split())


STOP_WORDS = stop_words_of(ENGLISH)
FUNCTION_WORDS = english_function_words()
CALENDAR = calendar_words()
NOT_NAMES = word_class("no name").union(
    word_list("not_names"), month_names("english short", "german").keys() - CALENDAR
)
BROAD_NOUNS = frozenset(word_list("broad_nouns", __file__) + word_list("chinese_general_words", __file__))
ARTICLES = word_class("article")
OFFICES = word_class("office")

_GENERAL_WORDS = FUNCTION_WORDS.union(word_list("general_words"))
_GENERAL_VERBS = frozenset(word_list("general_verbs"))
_ABBREVIATED = frozenset(word_list("leading_abbreviations"))
_LEGAL_FORMS = frozenset(word_list("legal_suffixes"))
_PEOPLES = word_class("people")
_GIVEN_NAME_WORDS, _SURNAME_WORDS = word_class("given name"), word_class("surname")
_PLACE_LANGUAGES = ("en", "de", "es", "fr", "nl", "pt", "ru")
_FEDERATIONS = ("US", "CA", "AU", "IN", "DE")
_SHORTEST_WRAPPED_LINE = 40

_LETTER = rf"[^\W_{UNSPACED}]"
_WORD = re.compile(
    rf"[A-Za-z]++(?=[ ,])|(?:[A-Z]\.){{2,}}|(?<![\w.])[A-Z]\.(?=\s+[A-Z])|\d+(?:[.,]\d+)+|\.NET\b"
    rf"|{_LETTER}+(?:(?:[-&_](?![A-Z]\.[A-Z]\.)"
    rf"|(?<=\b[ODM])['’](?=[A-Z])|\.(?=(?:com|js|io|org|ai)\b)|(?<=\b[A-Z])\.(?=[A-Z]{{2}})){_LETTER}+)*(?:\+\+?(?!\w)|#)?|&"
)
_UNREAD = re.compile(
    r"(?:https?://|www\.|(?<![\w.-])[\w.-]{1,40}\.[a-z]{2,3}/)[!-~]+|(?<![\w.+-])[\w.+-]{0,64}@[\w.-]+|['’](?:s|t|d|m|re|ve|ll)\b|</?[a-z][^<>]{0,200}>"
    r"|\[[A-Z][a-z]+(?: [A-Z]?[a-z]+)?\]",
    re.ASCII,
)
_CLITIC = re.compile(r"['’](?:s|t|d|m|re|ve|ll)\b")
_MARKED = re.compile(r"[@<\[]|://|www\.|\.[a-z]{2,3}/")
_OPENING = re.compile(r"[.!?:|•\t\n\]]|(?<!\()[“\"]|  | [-–—]+ ")
_DEMONYM = re.compile(r"(.{3,}?)(?:ians?|ans?|ns?|ese|ish|is?)")


class Word(NamedTuple):
    text: str
    lower: str
    start: int
    end: int
    joined: bool
    """Nothing but a space parts it from the word before."""
    opens: bool
    """It begins a sentence, a quotation or a table's cell, so its capital proves nothing."""


# How far a mention can be trusted before the rest of the period is known.
SURE = 0
EVERYDAY = 1
"""An everyday word with a capital inside a sentence: a name if the period tends to write it so."""
OPENING = 2
"""A name, unless its first word only opens the sentence, and the period knows the rest as a name."""
UNSURE = 3
"""Its capitals prove nothing. It counts as far as the period knows it, or its parts, as names."""


class Naming(NamedTuple):
    """A place in a passage where something is named."""

    start: int
    end: int
    name: str
    type: str = "name"
    """What this one place shows: "concept", "name", or a closer type."""
    hint: str = ""
    """A type that it suggests, which counts only if many mentions agree."""
    standing: int = SURE
    means: str = ""
    """The longer name in the same document that it is short for."""


class Stated(NamedTuple):
    """Another name that a passage gives to something."""

    holder: Naming | None
    """None for the document's subject."""
    name: str
    kind: str


class Run(NamedTuple):
    """A noun phrase without its articles. It, or a part of it, is a key phrase if it recurs."""

    start: int
    words: str
    """With spaces between them, in any script."""
    noun: bool
    """What stands before it shows that it is a noun phrase."""
    counted: bool = False
    """It has an article or leads on to another word ("a hat", "lack of"), as topics such as "inflation" seldom do."""
    preposition: str = ""
    """The one just before it."""


def read_words(text: str) -> list[Word]:
    """The words of spaced scripts, without web addresses, markup and a transcriber's notes."""
    plain = (_UNREAD if _MARKED.search(text) else _CLITIC).sub(lambda match: "~" * len(match[0]), text)
    unspaced = not text.isascii() and is_unspaced(text)
    words: list[Word] = []
    end = 0
    for match in _WORD.finditer(plain):
        (start, stop), word = match.span(), match[0]
        gap = plain[end:start]
        joined = end > 0 and (gap == " " or gap == "\xa0" or (gap.isspace() and _is_wrap(text, end, gap)))
        opens = not (joined or unspaced) and (not end or _opens_after(words[-1], gap))
        end = stop
        # A third of the time of reading a word would go on the call of its constructor.
        words.append(tuple.__new__(Word, (word, word.lower(), start, end, joined, opens)))
    return words


def _is_wrap(text: str, end: int, gap: str) -> bool:
    """A short line was ended on purpose, as in an address or a list of those present."""
    if text[end - 1] == ".":
        # After an initial, the name goes on.
        return True
    line = text.rfind("\n", 0, end)
    return "\n" in gap and (line < 0 or end - line >= _SHORTEST_WRAPPED_LINE)


def _opens_after(last: Word, gap: str) -> bool:
    is_abbreviated = last.lower in _ABBREVIATED or (last.lower in _LEGAL_FORMS and gap != ". ")
    return _OPENING.search(gap.removeprefix(".") if is_abbreviated else gap) is not None


def function_words(language: str) -> frozenset[str]:
    return FUNCTION_WORDS if language == ENGLISH else stop_words_of(language)


@lru_cache(maxsize=1 << 16)
def is_general(word: str) -> bool:
    """Whether a lower-case English word is no part of any topic."""
    if word in _GENERAL_WORDS or word in _GENERAL_VERBS:
        return True
    parts = lemmas(word)
    if parts.get(VERB) in _GENERAL_VERBS:
        # "Offering" and "earnings" are nouns in their own right.
        return NOUN not in parts or "ing" not in word[-4:]
    return parts.keys() == {ADVERB} or (word.endswith("ly") and NOUN not in parts and ADVERB in parts)


@lru_cache(maxsize=1 << 16)
def is_everyday(word: str) -> bool:
    """Whether a lower-case word is an ordinary English one, or is made of such."""
    return word in _GENERAL_WORDS or bool(lemmas(word)) or ("-" in word and all(map(is_everyday, word.split("-"))))


def general_verbs(words: Iterable[Word]) -> list[str]:
    """The base forms of the common verbs among these words."""
    return list(filter(None, map(_general_verb, [word.text for word in words])))


@lru_cache(maxsize=1 << 16)
def _general_verb(word: str) -> str:
    return verb if word.islower() and (verb := lemmas(word).get(VERB, "")) in _GENERAL_VERBS else ""


def is_given_name(word: str) -> bool:
    """Any word has been somebody's name, so an everyday one must be a common name too: "Mark", but not "Council"."""
    first = word.partition("-")[0]
    return first in _GIVEN_NAME_WORDS or (first in given_names() and not is_everyday(first))


def could_be_surname(word: str) -> bool:
    return word in _SURNAME_WORDS or not is_everyday(word)


def is_place(name: str) -> bool:
    return name.lower() in _places()


@lru_cache(maxsize=1 << 14)
def is_people(word: str) -> bool:
    """Whether this is a word such as "Kenyan" or "Italians", which has a capital and names nothing."""
    if word in _PEOPLES or word in _languages():
        return True
    if "-" in word:
        return all(map(is_people, word.split("-")))
    root = _DEMONYM.fullmatch(word)
    if not root or is_place(word) or is_given_name(word):
        return False
    return any(root[1] + ending in _places() for ending in ("", "a", "e", "ia", "y")) or word[:-1] in _languages()


@cache
def _places() -> frozenset[str]:
    import pycountry

    countries = [getattr(country, "common_name", country.name) for country in pycountry.countries]
    catalogs = (
        gettext.translation("iso3166-1", pycountry.LOCALES_DIR, [code], fallback=True) for code in _PLACE_LANGUAGES
    )
    translated = (catalog.gettext(country) for catalog in catalogs for country in countries)
    states = (state.name for state in pycountry.subdivisions if state.country_code in _FEDERATIONS)
    listed = (*word_list("places"), *word_list("place_names", __file__))
    return frozenset(name.partition(",")[0].lower() for name in (*translated, *states, *listed))


@cache
def _languages() -> frozenset[str]:
    """Those with a code of two letters, which the widely known ones have."""
    import pycountry

    known = (language.name for language in pycountry.languages if hasattr(language, "alpha_2"))
    return frozenset(name.partition(" (")[0].lower() for name in known)
