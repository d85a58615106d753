"""What alignment reads and makes, what the words of a name say about it, and the ways in which people may type it.

Unless it asks for a name, a function about words takes a normal form.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from eragraph.shared.api.federator import Join
from eragraph.shared.api.partition import Alias, EntityInfo
from eragraph.shared.language import calendar_words, word_list
from eragraph.shared.language.dictionary import lemmas
from eragraph.shared.names import normal_form, singular
from eragraph.shared.terms import is_unspaced

SAME_OPENING = 4
"""Near names open with the same letters, this many. That keeps the search for them near-linear."""

STOP_WORDS = frozenset(word_list("stop_words"))
GENERAL_WORDS = STOP_WORDS.union(
    calendar_words(), *map(word_list, ("general_words", "general_verbs", "not_names", "sentence_openers"))
)
PLACES = frozenset(map(normal_form, word_list("places")))

_ABBREVIATIONS = {entry.split()[0]: entry.split()[1] for entry in word_list("name_abbreviations", __file__)}
_CORPORATE = frozenset(word_list("corporate_words", __file__))
_DESCRIPTIVE = _CORPORATE.union(word_list("trade_words", __file__))
LISTED_WORDS = GENERAL_WORDS.union(_DESCRIPTIVE, map(singular, _DESCRIPTIVE))
_LONGEST_CONTRACTED = 6
_PLURAL_ACRONYM = re.compile(r"(?<=[A-Z]{2})s$")
_JOINERS = frozenset(("and", "of", "the", "for"))
_INVERTED = re.compile(r"^([^()]+?) ?\(([^()]+)\)")
_TRAILING_INITIALS = re.compile(r"^([A-Z][a-z]+),? ([A-Z](?:[.&] ?[A-Z])+\b\.?)")
_RUN_TOGETHER = re.compile(r"(?<=[a-z]{3})(?=[A-Z][a-z])")
_LEADING_INITIALS = re.compile(r"^(?:[A-Z]\. ?){2,}(?=[A-Z][a-z]{3})")
_UNSPACED_ENDING = re.compile(f"(?<=..)(?:{'|'.join(sorted(filter(is_unspaced, _DESCRIPTIVE)))})$")


CONCEPT, NAME = "concept", "name"
PERSON, ORGANIZATION, PLACE = "person", "organization", "place"

# Only these kinds rule each other out. A model may call one thing a product in one period and a technology in the next.
_KINDS = (
    dict.fromkeys(("person", "people"), PERSON)
    | dict.fromkeys(("organization", "organisation", "company"), ORGANIZATION)
    | dict.fromkeys(("place", "geo", "location", "country", "city"), PLACE)
)

# Enough for a model to judge a pair by. The whole description stays in its partition.
_DESCRIPTION_LENGTH = 300


def is_ordinary(word: str) -> bool:
    return word in LISTED_WORDS or bool(lemmas(word))


def is_distinctive(form: str) -> bool:
    """Whether a shortened name could stand for its owner: not "first", "china" or "bank of"."""
    words = form.split()
    if form in PLACES or words[-1] in _JOINERS or not any(map(str.isalpha, form)):
        return False
    return len(words) > 1 or (len(form) > 1 and not is_ordinary(form))


@lru_cache(maxsize=1 << 16)
def parts(form: str) -> tuple[str, ...]:
    """Its words. Where there are no spaces, the known endings are the words: 诺维科技集团 has three."""
    if form.isascii():
        return tuple(form.split())
    *words, last = form.split() or [form]
    endings: list[str] = []
    while ending := _UNSPACED_ENDING.search(last):
        endings.insert(0, ending[0])
        last = last[: ending.start()]
    return (*words, last, *endings)


def shortenings(form: str) -> list[tuple[str, tuple[str, ...]]]:
    """Each run of its first words, longest first, with the words that it leaves out."""
    words = parts(form)
    space = " " if " " in form else ""
    sizes = (size for size in range(len(words) - 1, 0, -1) if words[size - 1] not in _JOINERS)
    return [(space.join(words[:size]), words[size:]) for size in sizes]


def only_corporate(words: tuple[str, ...]) -> bool:
    return all(_ABBREVIATIONS.get(word, word) in _CORPORATE for word in words)


def only_descriptive(words: tuple[str, ...]) -> bool:
    return all(word in _JOINERS or _ABBREVIATIONS.get(word, word) in _DESCRIPTIVE for word in words)


@lru_cache(maxsize=1 << 16)
def loose_key(form: str) -> str:
    """The same for "Norvik & Hale Svcs Group" and "Norvik Hale Services"."""
    words = [_ABBREVIATIONS.get(word, word) for word in parts(form) if word not in _JOINERS] or [form]
    while len(words) > 1 and words[-1] in _CORPORATE:
        words.pop()
    return "".join(map(singular, words))


@lru_cache(maxsize=1 << 12)
def respellings(name: str) -> tuple[str, ...]:
    """Other normal forms of a name from a list: of "Hale (J.M.) Corp", "Hale J&M", "HaleGroup" and "J. M. Hale"."""
    upright = _INVERTED.sub(r"\2 \1 ", name)
    spellings = (
        _TRAILING_INITIALS.sub(r"\2 \1", name),
        upright,
        _RUN_TOGETHER.sub(" ", upright),
        _LEADING_INITIALS.sub("", upright),
    )
    return tuple(dict.fromkeys(map(normal_form, spellings)))


def plain_words(form: str) -> list[str]:
    return [word for word in form.split() if word not in _JOINERS]


def full_words(form: str) -> list[str]:
    """Without minor words, and with the usual abbreviations written out."""
    return [singular(_ABBREVIATIONS.get(word, word)) for word in plain_words(form)]


def outline(form: str) -> str:
    """What abbreviating a name or changing its end leaves as it is: its first letters, and its second initial."""
    first, *others = full_words(form) or [form]
    return " ".join([first[:3], *(word[0] for word in others[:1]), "."])


@lru_cache(maxsize=1 << 16)
def contractions(form: str) -> tuple[str, ...]:
    """With initials for its first or last words: "nm hull" and "norvik mh", or "n 365" for "norvik 365"."""
    words = form.split()
    if len(words) == 2:
        return (f"{words[0][0]} {words[1]}",) if words[1].isdigit() and len(words[1]) > 1 else ()
    if "and" in words and min(map(len, words)) == 1:
        # The initials of "S&P" are no other name's.
        return ()
    found = []
    for at in range(1, len(words)) if form.isascii() and len(words) <= _LONGEST_CONTRACTED else ():
        opening, ending = ("".join(word[0] for word in part) for part in (words[:at], words[at:]))
        found += [f"{opening} {' '.join(words[at:])}"] if at > 1 else []
        found += [f"{' '.join(words[:at])} {ending}"] if len(ending) > 1 else []
    bare = " ".join(plain_words(form))
    return (*found, *(contractions(bare) if bare != form else ()))


def stem_of(form: str) -> str:
    """The name without the words that state a trade."""
    return next((short for short, rest in reversed(shortenings(form)) if only_descriptive(rest)), form)


def initials(form: str) -> str:
    """Empty where there would be fewer than three, which too many names share."""
    letters = "".join(word[0] for word in plain_words(form))
    return letters if len(letters) >= 3 and letters.isascii() and letters.isalpha() else ""


class PeriodEntity(NamedTuple):
    """An entity of one period. Members sort by time, since the labels of one calendar do."""

    period: str
    id: str
    name: str
    form: str
    type: str
    mentions: int
    is_subject: bool
    forms: tuple[str, ...]
    aliases: tuple[Alias, ...]
    neighbours: tuple[str, ...]
    description: str
    vector: bytes

    @property
    def is_phrase(self) -> bool:
        return self.type == CONCEPT and not self.is_subject


@dataclass(frozen=True, slots=True)
class Group:
    """The members that are one thing, earliest first."""

    members: tuple[PeriodEntity, ...]
    name: str
    type: str
    joins: tuple[Join, ...]

    @property
    def id(self) -> str:
        return self.members[0].id


def member_of(period: str, entity: EntityInfo) -> PeriodEntity:
    # Key phrases are most of the entities, and are never told apart by their context.
    named = entity.type != CONCEPT or entity.is_subject
    return PeriodEntity(
        period,
        entity.id,
        entity.name,
        form_of(entity.name),
        entity.type,
        entity.mentions,
        entity.is_subject,
        entity.forms,
        entity.aliases,
        entity.neighbours if named else (),
        entity.description[:_DESCRIPTION_LENGTH] if named else "",
        entity.vector if named else b"",
    )


def key_of(form: str) -> str:
    """A normal form without its spaces, so that "Nor-Vik", "Nor Vik" and "NorVik" are one."""
    return form.replace(" ", "")


def form_of(name: str) -> str:
    """Its normal form, in which "ROVs" is "ROV". Other names are not the same in the plural."""
    return normal_form(_PLURAL_ACRONYM.sub("", name))


def block_of(name: str) -> str:
    return key_of(form_of(name))


def has_acronym(form: str, kind: str) -> bool:
    """Whether a name may go by its initials though no document says so. Any three words have three initials."""
    return kind != PERSON and len(initials(form)) >= (3 if kind == ORGANIZATION else 4)


def kind_of(type_: str) -> str:
    """Person, organization or place; empty for any other type."""
    return _KINDS.get(type_.lower(), "")


class Kind(IntEnum):
    """How surely a spelling means its entity, surest first."""

    NAME = 0
    """The documents call it this."""
    STATED = 1
    """The documents give this as its acronym, alias or other name."""
    SHORT = 2
    """Made here, by shortening its name."""
    INITIALS = 3
    """Made here, from a subject's name."""


class Spelling(NamedTuple):
    key: str
    entity: str
    text: str
    form: str
    kind: int


def spellings_of(group: Group) -> list[Spelling]:
    found: dict[str, Spelling] = {}
    for kind, text, form in _candidates(group):
        found.setdefault(key_of(form), Spelling(key_of(form), group.id, text, form, int(kind)))
    return list(found.values())


def common_words(group: Group) -> dict[str, bool]:
    """Its words that need not be names in a question, each with whether the documents write it in lower case."""
    names = {member.form for member in group.members if not member.is_phrase}
    names.update(normal_form(alias.name) for member in group.members for alias in member.aliases)
    phrases = {member.name for member in group.members if member.is_phrase}
    everyday = {word: False for name in names for word in name.split() if lemmas(word)}
    return everyday | {word: True for phrase in phrases for word in phrase.split() if word.isascii() and word.islower()}


def _candidates(group: Group) -> Iterator[tuple[Kind, str, str]]:
    """Surest first."""
    subjects = dict.fromkeys(member.form for member in group.members if member.is_subject)
    shorts = dict.fromkeys(short for form in subjects for short, _ in shortenings(form) if short not in subjects)
    stated = {normal_form(alias.name): alias.name for member in group.members for alias in member.aliases}
    own = dict.fromkeys([group.name, *(member.name for member in group.members)])
    names = own | dict.fromkeys(name for member in group.members for name in member.forms)
    for name in names:
        form = normal_form(name)
        # A subject's own documents may call it "Western", which does not make every "western" the subject.
        if form not in shorts and (name in own or form not in stated):
            yield Kind.NAME, name, form
            if group.type == CONCEPT:
                yield Kind.NAME, name, singular(form)
            elif "&" in name:
                yield Kind.NAME, name, form.replace(" and ", " ")
    bare = (short for form in subjects for short, rest in shortenings(form) if only_corporate(rest))
    yield from ((Kind.NAME, short, short) for short in bare if is_distinctive(short))
    yield from ((Kind.STATED, name, form) for form, name in stated.items())
    yield from ((Kind.SHORT, short, short) for short in shorts if len(short) > 1)
    yield from ((Kind.INITIALS, letters.upper(), letters) for letters in map(initials, subjects) if letters)
    if group.type != CONCEPT and not subjects:
        form = normal_form(group.name)
        is_person = kind_of(group.type) == PERSON
        short = form.rpartition(" ")[2] if is_person else stem_of(form)
        if short and (is_distinctive(short) or (is_person and short not in LISTED_WORDS and short not in PLACES)):
            yield Kind.SHORT, short, short
