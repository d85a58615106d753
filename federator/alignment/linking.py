"""Deciding which runs of words in a question are meant as names, and of what."""

import re
from dataclasses import dataclass
from enum import IntEnum

from eragraph.federator.alignment.matching import Lookup, Match, Meaning, Typed, matches
from eragraph.federator.alignment.members import (
    CONCEPT,
    GENERAL_WORDS,
    PLACE,
    PLACES,
    STOP_WORDS,
    Kind,
    kind_of,
    only_descriptive,
)
from eragraph.shared.language import word_list

_CUES = frozenset(word_list("name_cues", __file__))
_DETERMINERS = frozenset(word_list("determiners", __file__))
_ENDS_A_NAME = STOP_WORDS.union(word_list("general_verbs"), ("",))
_LISTING = frozenset(("and", "or", "vs", "versus", "with", "to"))
# Legal forms that prove nothing in lower case: "the target company".
_ALSO_WORDS = frozenset(("company", "companies", "limited", "incorporated", "private", "public"))
# A short name that more subjects share, such as "American", names none of them.
_MOST_SHARING = 3
# No list holds every short word that is also a ticker.
_LIKE_A_WORD = re.compile(r"(?=.*[aeiouy])[a-z]{2,3}")


class _Precedence(IntEnum):
    """How a run of words would be read. Where runs overlap, the lower number wins."""

    SUBJECT = 0
    NAME = 1
    PHRASE = 2


@dataclass(frozen=True, slots=True)
class NameRun:
    first: int
    after: int
    start: int
    end: int
    claim: _Precedence
    meanings: tuple[Meaning, ...]


def read_links(text: str, lookup: Lookup) -> list[NameRun]:
    """In order, and without overlap."""
    typed = Typed(text)
    sure: list[NameRun] = []
    unsure: list[NameRun] = []
    for match in matches(typed, lookup):
        if subject := _subject(typed, match, lookup):
            (sure if _is_plainly_name(typed, match, subject.meanings, lookup) else unsure).append(subject)
        if other := _name_or_phrase(typed, match, lookup):
            sure.append(other)
    subjects = [reading for reading in sure if reading.claim == _Precedence.SUBJECT]
    unsure = [reading for reading in unsure if _context_says_name(typed, reading, subjects, lookup)]
    return _without_overlap([*sure, *unsure])


def _subject(typed: Typed, match: Match, lookup: Lookup) -> NameRun | None:
    subjects = [meaning for meaning in match.meanings if meaning.is_subject]
    if not subjects:
        return None
    kind = subjects[0].kind
    best = tuple(meaning for meaning in subjects if meaning.kind == kind)
    if kind >= Kind.SHORT and (len(best) > _MOST_SHARING or _is_part_of_another(typed, match, lookup)):
        return None
    if kind == Kind.INITIALS and len(subjects) < len(match.meanings):
        return None
    after = _end_of_company(typed, match.after)
    return _reading(typed, match.first, after, _Precedence.SUBJECT, best) if after else None


def _end_of_company(typed: Typed, after: int) -> int | None:
    """Where a name ends if it runs on to a legal form: "Norvik" is "Norvik Marine Inc", but not "Norvik Hale Inc"."""
    end = after
    while typed.has_capital(end) and typed.gap(end) == " " and typed.after_suffixes(end) == end:
        end += 1
    if end == after or not _has_legal_form(typed, end):
        return after
    return end if only_descriptive(tuple(map(typed.key, range(after, end)))) else None


def _is_part_of_another(typed: Typed, match: Match, lookup: Lookup) -> bool:
    """Whether a short name goes on in some other way than its subject's does: "Norvik Oil" for "Norvik Marine"."""
    before, after = match.first - 1, match.after
    follows_capital = typed.gap(match.first) == " " and typed.has_capital(before)
    if follows_capital and (_is_name_word(typed, before, lookup) or _has_legal_form(typed, after)):
        return True
    if typed.gap(after) != " " or typed.after_suffixes(after) > after:
        return False
    trade = only_descriptive((typed.key(after),)) and typed.key(after) not in STOP_WORDS
    if typed.has_capital(after):
        return trade or _is_name_word(typed, after, lookup)
    return (
        trade
        and not typed.has_capital(match.first)
        and after == match.first + 1
        and lookup.is_ordinary(typed.key(before + 1))
    )


def _is_name_word(typed: Typed, at: int, lookup: Lookup) -> bool:
    """Whether this is a word of a name, and no known name by itself."""
    word = typed.words[at]
    if not word.text.istitle() or not word.key.isalpha() or word.key in PLACES:
        return False
    return not lookup.is_common(word.key) and not _is_known_name(word.key, lookup)


def _is_known_name(key: str, lookup: Lookup) -> bool:
    return any(known.kind == Kind.NAME for known in lookup.probe(key) or ())


def _is_plainly_name(typed: Typed, match: Match, meanings: tuple[Meaning, ...], lookup: Lookup) -> bool:
    first, after, meaning = match.first, match.after, meanings[0]
    short = meaning.kind >= Kind.SHORT
    if _is_marked(typed, first, after):
        return True
    if meaning.kind == Kind.INITIALS:
        return typed.case_tells and typed.words[first].text.isupper()
    if short and (meaning.form in PLACES or any(kind_of(rival.type) == PLACE for rival in match.meanings)):
        return False
    if meaning.kind == Kind.STATED and _LIKE_A_WORD.fullmatch(typed.words[first].text) and after == first + 1:
        return False
    if not _is_common(typed, match, lookup):
        return True
    if after - first > 1:
        as_phrase = short or any(rival.type == CONCEPT and not rival.is_subject for rival in match.meanings)
        return typed.has_capital(after - 1) or not (as_phrase or typed.key(first) in GENERAL_WORDS)
    if meaning.text.isupper() and meaning.kind == Kind.STATED:
        return typed.has_capital(first) and typed.words[first].text.isupper()
    return typed.has_capital(first) and not (short and lookup.is_ordinary(typed.key(first)))


def _is_marked(typed: Typed, first: int, after: int) -> bool:
    """By a legal form, or by a possessive with no article: "target's sales", but not "the target's size"."""
    if _has_legal_form(typed, after):
        return True
    if typed.possessive_end(after) is None or typed.key(first) in STOP_WORDS:
        return False
    return typed.has_capital(first) or (
        typed.key(first - 1) not in _DETERMINERS and typed.key(first) not in GENERAL_WORDS
    )


def _has_legal_form(typed: Typed, after: int) -> bool:
    return typed.after_suffixes(after) > after and (typed.key(after) not in _ALSO_WORDS or typed.has_capital(after))


def _is_common(typed: Typed, match: Match, lookup: Lookup) -> bool:
    return all(lookup.is_common(word.key) and word.key.isascii() for word in typed.words[match.first : match.after])


def _context_says_name(typed: Typed, reading: NameRun, subjects: list[NameRun], lookup: Lookup) -> bool:
    """For a subject whose name is also an everyday word."""
    first, after, meaning = reading.first, reading.after, reading.meanings[0]
    before, several = typed.key(first - 1), after - first > 1
    if meaning.kind == Kind.INITIALS or meaning.form in PLACES or (not several and typed.key(first) in STOP_WORDS):
        return False
    if any(_are_listed(typed, reading, other) or _are_listed(typed, other, reading) for other in subjects):
        return typed.has_capital(first) or not any(typed.has_capital(other.first) for other in subjects)
    if subjects or before in _DETERMINERS:
        return False
    if typed.has_capital(first):
        return True
    if not (typed.opens_sentence(first) or before in _CUES or before in _LISTING):
        is_spoken = typed.key(first) in GENERAL_WORDS or lookup.is_in_phrase(typed.key(first))
        return meaning.kind == Kind.NAME and not is_spoken and typed.key(first - 2) not in _DETERMINERS
    stands_alone = typed.key(after) in _ENDS_A_NAME and typed.key(after) not in ("of", "between")
    if not several and typed.key(first) in GENERAL_WORDS:
        return stands_alone and before in ("did", "does", "has", "will", "at", "compare")
    return stands_alone or several or meaning.kind == Kind.NAME or not lookup.is_ordinary(typed.key(first))


def _are_listed(typed: Typed, left: NameRun, right: NameRun) -> bool:
    between = typed.text[left.end : right.start]
    if left.after > right.first or typed.possessive_end(left.after):
        return False
    return between.strip() == "," or between.strip(" ,.").lower() in _LISTING


def _name_or_phrase(typed: Typed, match: Match, lookup: Lookup) -> NameRun | None:
    first, after = match.first, match.after
    phrases = [meaning for meaning in match.meanings if meaning.type == CONCEPT and not meaning.is_subject]
    names = [meaning for meaning in match.meanings if meaning.type != CONCEPT and not meaning.is_subject]
    names = [meaning for meaning in names if meaning.kind == names[0].kind]
    capitals = any(map(typed.has_capital, range(first, after)))
    if names and _is_name(typed, match, names, capitals, lookup) and (end := _end_of_company(typed, after)):
        return _reading(typed, first, end, _Precedence.NAME, (*names, *phrases))
    if phrases and (capitals or not all(word.key in STOP_WORDS for word in typed.words[first:after])):
        return _reading(typed, first, after, _Precedence.PHRASE, tuple(phrases))
    return None


def _is_name(typed: Typed, match: Match, names: list[Meaning], capitals: bool, lookup: Lookup) -> bool:
    if _describes_a_shorter_name(typed, match, names[0], lookup):
        return False
    marked = capitals or _is_marked(typed, match.first, match.after)
    if names[0].kind != Kind.SHORT:
        return marked or not _is_common(typed, match, lookup)
    follows_name = typed.gap(match.first) == " " and typed.has_capital(match.first - 1)
    if len(names) > 1 or follows_name or _is_part_of_another(typed, match, lookup):
        return False
    return marked or (bool(kind_of(names[0].type)) and not _is_common(typed, match, lookup))


def _describes_a_shorter_name(typed: Typed, match: Match, name: Meaning, lookup: Lookup) -> bool:
    """Spaces are not compared, but "the Seaspray test rig" speaks of Seaspray, and not of a SeasprayTestRig."""
    first, last = match.first, match.after - 1
    if last == first or " " in name.form or not typed.has_capital(first) or typed.has_capital(last):
        return False
    return _is_known_name(typed.key(first), lookup)


def _reading(typed: Typed, first: int, after: int, claim: _Precedence, meanings: tuple[Meaning, ...]) -> NameRun:
    whole = after if claim == _Precedence.PHRASE else typed.after_suffixes(after)
    end = typed.words[whole - 1].end
    dotted = whole > after or typed.gap(whole - 1) == "."
    end = typed.possessive_end(whole) or end + (dotted and typed.text[end : end + 1] == ".")
    return NameRun(first, whole, typed.words[first].start, end, claim, meanings)


def _without_overlap(readings: list[NameRun]) -> list[NameRun]:
    names = [reading for reading in readings if reading.claim == _Precedence.NAME]
    standing = (r for r in readings if r.claim != _Precedence.SUBJECT or not any(_hides(name, r) for name in names))
    taken: set[int] = set()
    chosen = []
    for reading in sorted(standing, key=_precedence):
        if taken.isdisjoint(span := range(reading.start, reading.end)):
            taken.update(span)
            chosen.append(reading)
    return sorted(chosen, key=lambda reading: reading.start)


def _precedence(reading: NameRun) -> tuple[int, int, int]:
    return reading.claim, reading.start - reading.end, reading.start


def _hides(name: NameRun, subject: NameRun) -> bool:
    """A longer name hides a subject's only if it is something else's. A product named for its maker does not."""
    if (
        name.first > subject.first
        or name.after < subject.after
        or name.after - name.first == subject.after - subject.first
    ):
        return False
    return name.first < subject.first or bool(kind_of(name.meanings[0].type))
