"""What a name in a document refers to: its type, and the fuller name that it is short for."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from eragraph.partition_server.indexing.rules.words import (
    FUNCTION_WORDS,
    NOT_NAMES,
    SURE,
    UNSURE,
    Naming,
    could_be_surname,
    is_everyday,
    is_given_name,
    is_people,
    is_place,
    word_class,
)
from eragraph.shared.names import is_legal_suffix

_TYPES = ("person", "organization", "geo", "event", "work", "product")
HEADS = {noun: kind for kind in _TYPES for noun in word_class(f"{kind} head", "kinds")}
NOUNS = {noun: kind for kind in _TYPES for noun in word_class(kind, "kinds")}
RANKS = word_class("rank")

_PARTICLES = word_class("particle")
_PERSONAL_WORD = re.compile(r"(?:[A-Z]\.)+|[IVX]+|(?:Ma?c|De|Di|La|Le|[OD]['’]|[ae]l-)?[^\W\d]+(?:-[^\W\d]+)?")
_HEAD_ENDS = re.compile(r" (?:of|for|on) ")
_NOUN_BEFORE = re.compile(r"\b([a-z]+)(?: of| called| named)? [“\"]?$")
_DESCRIBED = re.compile(
    r"[”\"]? ?(?:\([^()]{0,80}\))?(?:,| is| was|, (?:who|which) (?:is|was)) (?:an?|the|our|its) ([^,.;:()]+)"
)
_DESCRIPTION_ENDS = FUNCTION_WORDS - {"and"} | {"directed", "written", "located", "known", "starring", "released"}
_PLACE_BEFORE = re.compile(
    r"\b(?:(?:based|located|headquartered|born|lives?|living) in|(?:north|south|east|west) of) $"
)
_THE = ("the ", "The ")
_LOOK_BACK = 28


def is_personal(words: Sequence[str]) -> bool:
    """Whether these words are a full name by the look of them: a given name, and then what could be a surname."""
    if len(words) < 2 or not _is_shaped_as_person(words) or not is_given_name(first := words[0].lower()):
        return False
    last = words[-1].lower()
    if is_place(" ".join(words)) or (is_place(first) and (is_place(last) or is_everyday(last))):
        return False
    return could_be_surname(last) and all(_is_borne(word.lower()) for word in words[1:-1])


def _is_borne(word: str) -> bool:
    return len(word) <= 2 or is_given_name(word) or could_be_surname(word) or word in _PARTICLES


def looks_personal(words: Sequence[str]) -> bool:
    """No list has the given names of every people, but two words that no dictionary has are mostly a person's."""
    own = [word.lower() for word in words if word not in _PARTICLES and not word.endswith(".")]
    is_unknown = not any(is_everyday(word) or is_place(word) or is_people(word) for word in own[:1])
    is_full = len(own) == 2 and could_be_surname(own[1]) and _is_shaped_as_person(words)
    return (is_unknown and is_full) or is_personal(words)


def _is_shaped_as_person(words: Sequence[str]) -> bool:
    """Not "GitHub", "NASA" or "Model 3"."""
    own = [word for word in words if word not in _PARTICLES]
    return 0 < len(own) <= 4 and not is_legal_suffix(own[-1]) and all(map(_is_personal_word, own))


@lru_cache(maxsize=1 << 16)
def _is_personal_word(word: str) -> bool:
    bare = re.sub(r"^(?:Ma?c|De|Di|La|Le|[ae]l-)(?=[A-Z])|-[a-z]+$", "", word)
    return _PERSONAL_WORD.fullmatch(word) is not None and (bare.istitle() or "." in word or not word.strip("IVX"))


@lru_cache(maxsize=1 << 16)
def type_by_words(name: str) -> str:
    """The type that a name shows by itself, or "name"."""
    words = name.split()
    if is_place(name):
        return "geo"
    if len(words) == 1:
        return "name"
    if is_legal_suffix(words[-1]):
        return "organization"
    if is_personal(words) or (len(words) == 3 and words[1].endswith(".") and looks_personal(words)):
        return "person"
    head = _HEAD_ENDS.split(name)[0].split()[-1].lower()
    if words[0] in ("Lake", "Mount", "Fort", "Cape", "Port", "San", "Santa", "Hurricane"):
        return HEADS.get(head) or HEADS.get(words[0].lower(), "geo")
    return HEADS.get(head) or ("product" if words[-1].isdigit() else "name")


def with_type(text: str, mention: Naming) -> Naming:
    """With what the words around it show or suggest."""
    if mention.type != "name" or mention.standing == UNSURE:
        return mention
    before, words = text[max(0, mention.start - _LOOK_BACK) : mention.start], mention.name.split()
    could_be_person = _is_shaped_as_person(words)
    shown = _shown_type(text, mention.end, before)
    if shown and (shown != "person" or could_be_person):
        return mention._replace(type=shown)
    if could_be_person and not before.endswith(_THE):
        given = is_given_name(words[0].lower()) and not is_everyday(words[0].lower())
        rare = not any(is_everyday(word.lower()) for word in words)
        if rare and not given and before.endswith((" in ", " near ")) and text[mention.end : mention.end + 1] in ",.":
            return mention._replace(hint="geo")
        if (given and len(words) <= 2) or looks_personal(words):
            return mention._replace(hint="person")
    return mention


def _shown_type(text: str, end: int, before: str) -> str:
    # In "the head of Norvik, a Swedish engineer", the engineer is not Norvik.
    is_object = before.endswith((" of ", " at ", " for ", " in ", " from ", " with ", " on ", " to "))
    if described := _DESCRIBED.match(text, end):
        kind = NOUNS.get(_head_of(described[1]), "")
        if kind and not (is_object and kind == "person"):
            return kind
    if _PLACE_BEFORE.search(before):
        return "geo"
    noun = _NOUN_BEFORE.search(before)
    kind = NOUNS.get(noun[1], "") if noun else ""
    # In "after the election Lind left", the noun ends a phrase of its own.
    return kind if noun and kind != "event" and (kind == "geo") == noun[0].endswith(" of ") else ""


def _head_of(description: str) -> str:
    """The last noun of a kind in "1995 American comedy film directed by"."""
    head = ""
    for word in description.lower().split()[:10]:
        if word in _DESCRIPTION_ENDS or (head in NOUNS and (word == "and" or word.endswith(("ed", "ing")))):
            break
        head = word
    return head


def short_forms(name: str) -> list[str]:
    """What a person may be called: the surname, with and without its particles, and the first name."""
    words = [word for word in name.split() if word.lower() not in NOT_NAMES and word.strip("IVX")]
    if len(words) < 2 or "of" in words or "the" in words:
        return []
    if words[0].lower() in RANKS:
        return [words[1]]
    particle = next((n for n, word in enumerate(words) if n and word.lower() in _PARTICLES), len(words) - 1)
    forms = (words[-1], " ".join(words[particle:]), words[0], f"{words[0]} {words[-1]}")
    return [form for form in dict.fromkeys(forms) if form != name and not form.endswith(".")]


def with_full_names(
    names: Sequence[Sequence[Naming]], texts: Sequence[str], speakers: Iterable[str]
) -> list[list[Naming]]:
    """Each short name of a document tied to the only full name there that it can stand for."""
    sure = [mention for own in names for mention in own if mention.standing != UNSURE]
    speaking = {name for name in speakers if _is_shaped_as_person(name.split())}
    people = speaking | _people(sure, {mention.name for mention in sure}, _after_the(names, texts))
    bearers: dict[str, set[str]] = {}
    for person in people:
        for short in short_forms(person):
            bearers.setdefault(short, set()).add(person)
    for mention in sure:
        if mention.type != "person" and (letters := _initials(mention.name)):
            bearers.setdefault(letters, set()).add(mention.name)
    # "Ada Lind" and "Ada M. Lind" are one bearer.
    fullest = {short: {name for name in found if len(bearers.get(name, ())) != 1} for short, found in bearers.items()}

    def resolved(mention: Naming, text: str) -> Naming:
        found = fullest.get(mention.name, ())
        if mention.name in people and not found:
            return mention if mention.type in ("work", "geo") else mention._replace(type="person", standing=SURE)
        if not found or mention.type not in ("name", "person", "organization" if mention.name.isupper() else ""):
            return mention
        if mention.name.isupper():
            return mention._replace(means=min(found)) if len(found) == 1 else mention
        if text.endswith(_THE, 0, mention.start) and is_everyday(mention.name.lower()):
            return mention
        return mention._replace(type="person", standing=SURE, means=min(found) if len(found) == 1 else "")

    return [[resolved(mention, text) for mention in own] for own, text in zip(names, texts, strict=True)]


def _people(mentions: Sequence[Naming], used: set[str], with_article: set[str]) -> set[str]:
    """Those shown to be people, and those whom the document goes on to call by their last word: "Minjee Lee", "Lee"."""
    people = {mention.name for mention in mentions if mention.type == "person"}
    for mention in mentions:
        words = mention.name.split()
        if mention.type == "name" and 1 < len(words) <= 3 and words[-1] in used and _is_shaped_as_person(words):
            first, last = words[0].lower(), words[-1].lower()
            # One letter and a full stop may as well end the sentence before: "the Model S. Norvik grew".
            is_unknown = not (is_everyday(first) or is_people(first) or words[0] in used or len(words[0]) <= 2)
            could_open = is_given_name(first) or is_unknown
            could_end = could_be_surname(last) or (len(words) == 2 and is_given_name(first))
            is_located = is_place(first) or is_place(last)
            if could_open and could_end and not is_located and with_article.isdisjoint((mention.name, words[-1])):
                people.add(mention.name)
    return people


def _after_the(names: Sequence[Sequence[Naming]], texts: Sequence[str]) -> set[str]:
    return {m.name for own, text in zip(names, texts, strict=True) for m in own if text.endswith(_THE, 0, m.start)}


def _initials(name: str) -> str:
    """Empty where there would be fewer than three, which too many names share."""
    letters = "".join(word[0] for word in name.split() if word.istitle())
    return letters if len(letters) >= 3 else ""
