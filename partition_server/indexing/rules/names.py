"""Where the proper names of one document begin and end, in scripts that have capitals."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from eragraph.partition_server.indexing.rules.kinds import (
    HEADS,
    RANKS,
    is_personal,
    looks_personal,
    type_by_words,
)
from eragraph.partition_server.indexing.rules.words import (
    ADJECTIVE,
    CALENDAR,
    EVERYDAY,
    FUNCTION_WORDS,
    GERMAN,
    NOT_NAMES,
    NOUN,
    OFFICES,
    OPENING,
    SURE,
    UNSURE,
    VERB,
    Naming,
    Word,
    function_words,
    is_everyday,
    is_general,
    is_given_name,
    is_people,
    is_place,
    word_class,
)
from eragraph.shared.language import ENGLISH
from eragraph.shared.language.dictionary import lemmas
from eragraph.shared.names import is_legal_suffix

Words = Sequence[Word]

_LONGEST_NAME = 9
"""A longer run of capitalised words is a heading or a list."""
_LONGEST_TITLE = 12

_PARTICLES = word_class("particle")
_MINOR = word_class("minor")
_HONOURS = word_class("honour")
_AUXILIARIES = word_class("auxiliary")
_TITLES = OFFICES | _HONOURS | RANKS
_LINKS = frozenset(("of", "for", "on", "and", "the", "&"))
_JOINERS = _LINKS | _PARTICLES
_PERIOD_OR_CODE = re.compile(
    r"(?:[qh]\d|\d[qh]|[fc]y)[\dqh-]*|\d[\d.,-]*(?:[kmbx]|bn|-[a-z]+|[a-z]-\d+)|\d\d[\d.,]*(?:[a-z]{1,2}|-.*)|non-.*"
)
_MODEL_NUMBER = re.compile(r"(?!(?:19|20)\d\d)[1-9]\d{0,3}")
_AFTER_COUNT = re.compile(r"[%:/-]| of \d| (?:[mb]illion|percent|(?:year|month|week|day|hour|minute|time)s?)\b")
_NUMERAL = re.compile(r"[IVX]{1,4}")
_AFFIX = re.compile(r"^(?:(?![ae]l-)[a-z]{2,}-)+(?=[A-Z])|(?<=\w\w)(?:-[a-z]{3,})+$")
_POSSESSIVE = ("'s ", "’s ")
_INSIDE_TITLE = (" ", ": ", "! ", *_POSSESSIVE)
_QUOTED = re.compile(r"[“\"] ?([A-Z][^“”\"\n]{2,80}?)[,.]?[”\"]")
_GERMAN_NOUN = re.compile(r"(?:ung|heit|keit|schaft|ion|tät|ik|nis|en|er|e)$")
_GERMAN_INFLECTED = ("e", "en", "er", "es", "em")
_GERMAN_ARTICLES = frozenset(("das", "ein", "kein", "im", "am", "zum", "zur", "vom", "beim", "ins"))


@dataclass(frozen=True, slots=True)
class NameFinder:
    language: str
    lower_case: Counter[str]
    """The words that the document writes without a capital."""

    def find(self, text: str, words: Words, is_heading: bool) -> list[Naming]:
        """What may be names in a passage, in order. A doubtful one may hold a shorter, surer one."""
        found: list[Naming] = []
        titled = _is_in_title_case(words)
        for run in self._runs(text, words):
            if len(run) == 1 and self._is_function_word(run[0]):
                continue
            for part, titled_person in self._parts(run):
                if self.language == GERMAN and not titled_person:
                    found += self._german(text, words, part)
                else:
                    found += self._judge(text, words, part, titled_person, is_heading or titled)
        return found

    def _is_everyday(self, word: Word) -> bool:
        if word.text[1:] != word.lower[1:] and not word.text.isupper() and "-" not in word.text:
            return False
        return word.lower in self.lower_case or (self.language == ENGLISH and is_everyday(word.lower))

    def _is_function_word(self, word: Word) -> bool:
        return word.lower in function_words(self.language) and (len(word.text) == 1 or not word.text.isupper())

    def _runs(self, text: str, words: Words) -> Iterator[Words]:
        """Stretches of capitalised words, with whatever might link them: particles, "of", numbers, legal forms."""
        run: list[Word] = []
        for word in words:
            if not run and word.text == word.lower:
                continue
            if "-" in word.text and word.text != word.lower:
                word = _without_affix(word)
            capitalised = word.text != word.lower and not _is_date_or_code(word, run)
            attached = bool(run) and (word.joined or _is_attached(text, run, word))
            if attached and not capitalised and (word.text in _JOINERS or _is_model_number(text, run[-1], word)):
                run.append(word)
                continue
            if run and not (attached and capitalised and not run[-1].text.isdigit()):
                yield run
                run = []
            if capitalised:
                run.append(word)
        if run:
            yield run

    def _parts(self, run: Words) -> Iterator[tuple[Words, bool]]:
        """The names in a run, each with whether a title shows it to be a person's."""
        if len(run) == 1:
            yield run, False
            return
        for linked in self._cut_at_links(run) if len(run) > 2 else (run,):
            for part, titled in self._cut_at_titles(self._trim(linked)):
                if 0 < len(part := self._trim(part)) <= _LONGEST_NAME:
                    yield part, titled

    def _trim(self, run: Words) -> Words:
        start, end = 0, len(run)
        while start < end and (run[start].text == run[start].lower or self._only_opens(run[start:end])):
            start += 1
        while start < end and (run[end - 1].text.islower() or run[end - 1].text == "&"):
            end -= 1
        return run[start:end]

    def _only_opens(self, run: Words) -> bool:
        """A function word has its place in "Under Armour" and "Will Hale", but not where it opens a sentence."""
        first = run[0]
        return self._is_function_word(first) and (first.opens or len(run) == 1 or first.lower in ("the", "i", "a"))

    def _cut_at_links(self, run: Words) -> Iterator[Words]:
        """Keeps "Bank of Velmark" and "Food and Drug Agency" whole, and parts "Ada Lind of Norvik"."""
        start = 0
        for at in range(1, len(run) - 1):
            if run[at].text in _LINKS and run[at].text != "&" and run[at - 1].text not in _LINKS:
                after = next((n for n in range(at, len(run)) if run[n].text not in _LINKS), len(run))
                end = next((n for n in range(after, len(run)) if run[n].text in _LINKS), len(run))
                link = " ".join(word.text for word in run[at:after])
                left, right = self._trim(run[start:at]), run[after:end]
                if not (left and right and self._links(left, link, right)):
                    yield run[start:at]
                    start = after
        yield run[start:]

    def _links(self, left: Words, link: str, right: Words) -> bool:
        last = left[-1]
        is_body = HEADS.get(last.lower) in ("organization", "work", "event")
        has_link = any(word.text in ("of", "for", "on") for word in left)
        if link in ("of", "of the"):
            if last.lower in OFFICES or is_legal_suffix(last.text) or len(right) > 4 or right[0].lower in _TITLES:
                return False
            if last.lower in HEADS or last.lower in RANKS or _NUMERAL.fullmatch(last.text):
                return not has_link
            if len(left) == 1:
                return not last.opens if self._is_everyday(last) else link == "of" and is_given_name(last.lower)
            personal = looks_personal([word.text for word in left[-2:]]) or any(word.lower in _TITLES for word in left)
            return self._is_everyday(last) and not has_link and not personal
        if link in ("for", "on", "for the", "on the"):
            return is_body and not has_link and (self._is_everyday(right[0]) or is_people(right[0].lower))
        if link != "and" or last.lower in HEADS or not (self._is_everyday(last) and self._is_everyday(right[0])):
            return False
        headed = right[-1].lower in HEADS
        return not headed if has_link else headed and len(right) > 1 and sum(map(self._is_everyday, left)) == 1

    def _cut_at_titles(self, run: Words) -> Iterator[tuple[Words, bool]]:
        """There are two names in "Velmark County Sheriff Joe Hale", and in "Norvik Democrat Ada Lind"."""
        is_body = run and (is_legal_suffix(run[-1].text) or (len(run) > 1 and run[-1].lower in HEADS))
        if is_body and not any(word.lower in OFFICES for word in run[:-2]):
            yield run, False
            return
        at = next((n for n in range(len(run) - 1, -1, -1) if self._is_title(run, n)), None)
        if at is None:
            at = self._start_of_person(run)
            yield from ((run[:at], False), (run[at:], False)) if at else ((run, False),)
            return
        yield from self._cut_at_titles(self._before_title(run[:at]))
        after = run[at + 1 :]
        if run[at].lower in RANKS and (len(after) == 1 or not looks_personal([word.text for word in after])):
            yield run[at:], len(after) < 3 or not self._is_everyday(after[-1])
        elif after and after[0].text not in _LINKS:
            start = self._start_of_person(after)
            named = not all(map(self._is_everyday, after[start:])) or is_given_name(after[start].lower)
            if named or run[at].end < after[0].start - 1 or len(after) == 1:
                yield after[start:], named or len(run[at].text) <= 4

    def _is_title(self, run: Words, at: int) -> bool:
        word = run[at]
        if word.lower in OFFICES:
            return word.text.istitle() or len(word.text) == 3 or word.text == "VP"
        if word.lower not in _TITLES or at + 1 == len(run):
            return False
        following = run[at + 1]
        if following.text == "of":
            return word.lower in RANKS and not at
        is_surname = at and word.lower in _HONOURS and is_given_name(run[at - 1].lower)
        named = is_given_name(following.lower) or not (self._is_everyday(following) or is_place(following.text))
        return named and not is_surname and following.text.istitle() and following.lower not in NOT_NAMES

    def _before_title(self, run: Words) -> Words:
        """Without the rest of the title: "Norvik" in "Norvik Chief Financial Officer"."""
        end = next((n for n, word in enumerate(run) if word.lower in OFFICES), len(run))
        if any(word.lower in RANKS for word in run[: end - 1]):
            return run[:end]
        while end and self._is_everyday(run[end - 1]) and run[end - 1].lower not in HEADS:
            if is_place(" ".join(word.text for word in run[:end])) or run[end - 1].text.isupper():
                break
            end -= 1
        # What is left of a name of everyday words, such as "Green Lodge", would be no name.
        return run[:end] if end or len(run) < 2 or run[0].opens or run[0].lower in OFFICES else run

    def _start_of_person(self, run: Words) -> int:
        """Where a person's name begins after words that describe the person, or 0."""
        for at in range(max(1, len(run) - 3), len(run) - 1):
            before, first = run[at - 1], run[at]
            describes = self._is_everyday(before) or is_people(before.lower) or before.text.isupper()
            is_own = len(before.text) <= 2 or is_given_name(before.lower) or "." in before.text
            if describes and not is_own and not self._is_everyday(first) and looks_personal([w.text for w in run[at:]]):
                return at
        return 0

    def _judge(self, text: str, words: Words, run: Words, person: bool, heading: bool) -> Iterator[Naming]:
        if not self._could_be_name(run):
            return
        first, mention = run[0], _mention(text, run)
        kind = "person" if person else type_by_words(mention.name)
        mention = mention._replace(type=kind)
        is_acronym = first.text.isupper() and len(first.text) <= 3 and ADJECTIVE not in lemmas(first.lower)
        everyday = self._is_everyday(first) and not is_acronym
        if person or (kind == "geo" and is_place(mention.name)):
            yield mention
        elif heading:
            is_person = kind == "person" or looks_personal(mention.name.split())
            plain = len(run) <= 4 and (is_person or (len(run) > 1 and is_legal_suffix(run[-1].text)))
            yield mention if plain else mention._replace(standing=UNSURE)
        elif len(run) == 1 or (len(run) == 2 and run[1].text.isdigit()):
            yield mention._replace(standing=self._standing_of_word(text, words, run, everyday))
        elif self._is_shouted(run):
            yield mention._replace(standing=UNSURE)
        elif not first.opens or kind == "person" or is_legal_suffix(run[-1].text):
            yield mention
        elif not everyday:
            yield mention._replace(standing=SURE if self.language == ENGLISH else OPENING)
        elif _cannot_open_name(first, kind):
            yield mention._replace(standing=UNSURE)
            if rest := self._trim(run[1:]):
                yield from self._judge(text, words, rest, False, len(rest) == 1 and self._is_everyday(rest[0]))
        else:
            following = _next_word(words, run[-1])
            # Ordinary words are a name all the same if they did something: "Farrow Cables closed".
            acted = lemmas(following).get(VERB, following) != following and not following.endswith(("s", "ing"))
            acted = acted or following in ("was", "has")
            ordinary = all(len(word.text) < 3 or self._is_everyday(word) for word in run[1:4])
            is_label = not following.islower() or (ordinary and not acted)
            yield mention._replace(standing=UNSURE if is_label and kind in ("name", "product") else OPENING)

    def _is_shouted(self, run: Words) -> bool:
        capitals = [word.text for word in run if word.text.isupper()]
        return (len(capitals) == len(run) or any(len(word) > 3 for word in capitals)) and all(
            map(self._is_everyday, run)
        )

    def _could_be_name(self, run: Words) -> bool:
        first = run[0]
        if first.lower in NOT_NAMES and (len(run) == 1 or len(run[1].text) <= 3) and not is_legal_suffix(run[-1].text):
            return False
        if all(len(word.text.rstrip(".")) == 1 or word.text.isdigit() or is_legal_suffix(word.text) for word in run):
            return False
        if len(run) == 1:
            return not (is_people(first.lower) or first.lower in _TITLES or _NUMERAL.fullmatch(first.text))
        return not (is_people(run[-1].lower) and len(run) == 2 and not is_given_name(first.lower))

    def _standing_of_word(self, text: str, words: Words, run: Words, everyday: bool) -> int:
        word = run[0]
        if len(run) > 1:
            return UNSURE if everyday and word.opens else EVERYDAY
        if everyday:
            is_generic = word.lower in HEADS or (is_general(word.lower) and word.text.isupper())
            in_sentence = word.joined or text.endswith(", ", 0, word.start)
            is_label = text.startswith(":", word.end) or text[max(0, word.start - 2) : word.start - 1].isdigit()
            return EVERYDAY if in_sentence and not is_generic and not is_label else UNSURE
        if word.text.isupper() and is_general(word.lower) and len(word.text) > 2:
            return UNSURE
        if not word.opens or not word.text.istitle():
            return SURE
        following = _next_word(words, word)
        acts = following in _AUXILIARIES or lemmas(following).get(VERB, following) != following
        acts = acts or text.startswith((*_POSSESSIVE, ", formerly", " (formerly", ", also"), word.end)
        named = is_given_name(word.lower) or (acts and self.language == ENGLISH and not word.lower.endswith("ing"))
        return SURE if named else UNSURE

    def _german(self, text: str, words: Words, run: Words) -> Iterator[Naming]:
        """Every noun has a capital, so a name needs more: a known word, a shape of its own, or no article."""
        start = next((n for n in range(len(run) - 1) if is_personal([word.text for word in run[n:]])), 0)
        # In "der Strom der Velmark AG", the article is no particle of a name.
        start = start or max((n + 1 for n, word in enumerate(run) if word.text in ("der", "des", "den")), default=0)
        before = words[words.index(run[0]) - 1] if run[0].joined and run[0] in words else None
        after_article = before is not None and (
            before.lower in _GERMAN_ARTICLES or before.lower.endswith(_GERMAN_INFLECTED) or before.text[0].isdigit()
        )
        is_adjective = run[0].lower.endswith(_GERMAN_INFLECTED) and not run[0].opens
        if not start and len(run) > 1 and after_article and not is_adjective and not is_legal_suffix(run[-1].text):
            # "Die Firma Norvik".
            start, after_article = 1, False
        if not (run := self._trim(run[start:])) or not self._could_be_name(run):
            return
        mention = _mention(text, run)
        kind = type_by_words(mention.name)
        shaped = any(not word.text.istitle() and "-" not in word.text and word.text != word.lower for word in run)
        if kind in ("person", "geo", "organization") or shaped:
            standing = SURE
        elif len(run) > 1:
            described = is_adjective and run[1].text.istitle() and before and not before.text.isdigit()
            standing = SURE if described or not (after_article or run[0].opens) else UNSURE
        else:
            standing = UNSURE if after_article or run[0].opens or _GERMAN_NOUN.search(run[0].lower) else EVERYDAY
        yield mention._replace(type=kind, standing=standing)


def find_works(text: str, words: Words) -> Iterator[Naming]:
    """Titles in quotation marks, which may have minor words in them."""
    for quoted in _QUOTED.finditer(text) if '"' in text or "“" in text else ():
        inside = [word for word in words if quoted.start(1) <= word.start < quoted.end(1)]
        if 1 < len(inside) <= _LONGEST_TITLE and not quoted[1].isupper() and _is_title(text, inside):
            yield Naming(*quoted.span(1), " ".join(quoted[1].split()), hint="work")


def _is_title(text: str, words: Words) -> bool:
    return words[-1].text != words[-1].lower and all(
        text[before.end : word.start] in _INSIDE_TITLE and (not word.text.islower() or word.text in _MINOR)
        for before, word in pairwise(words)
    )


def _is_in_title_case(words: Words) -> bool:
    if any(word.text.islower() and word.text not in FUNCTION_WORDS and word.text not in _PARTICLES for word in words):
        return False
    return sum(word.lower not in FUNCTION_WORDS and word.text[0].isalpha() for word in words) > 1 and words[0].opens


def _mention(text: str, run: Words) -> Naming:
    return Naming(run[0].start, run[-1].end, " ".join(text[run[0].start : run[-1].end].split()))


def _next_word(words: Words, last: Word) -> str:
    return next((word.text if word.joined else "" for word in words if word.start > last.end), "")


def _cannot_open_name(word: Word, kind: str) -> bool:
    """For an everyday word that opens a sentence. "First" can open "First Velmark Bank", and "Visit" cannot."""
    parts = lemmas(word.lower)
    if is_general(word.lower):
        return kind in ("name", "product") or (VERB in parts and ADJECTIVE not in parts)
    return word.text.isupper() or not (NOUN in parts or ADJECTIVE in parts)


def _is_date_or_code(word: Word, run: Words) -> bool:
    if word.lower in CALENDAR:
        return not (len(run) == 1 and word.joined and is_given_name(run[0].lower))
    return not word.text.isalpha() and _PERIOD_OR_CODE.fullmatch(word.lower) is not None


def _without_affix(word: Word) -> Word:
    """The name in "anti-Norvik" and "Norvik-based"."""
    bare = _AFFIX.sub("", word.text)
    start = word.start + word.text.find(bare)
    return word._replace(text=bare, lower=bare.lower(), start=start, end=start + len(bare))


def _is_attached(text: str, run: Words, word: Word) -> bool:
    """Across punctuation: "Tessel, Inc.", "Dr. Lind", "St. Olaf", "Mary's Abbey"."""
    last = run[-1]
    gap = text[last.end : word.start]
    if gap == ". " and not word.opens and not is_legal_suffix(last.text):
        return True
    if gap in _POSSESSIVE:
        return word.lower in HEADS and last.text.istitle() and (is_everyday(last.lower) or is_given_name(last.lower))
    is_suffix = gap in (", ", ". ", "., ") and len(word.text) <= 4 and is_legal_suffix(word.text)
    return is_suffix and (gap == ", " or is_legal_suffix(last.text))


def _is_model_number(text: str, last: Word, word: Word) -> bool:
    is_number = last.text != last.lower and _MODEL_NUMBER.fullmatch(word.text) is not None
    return is_number and not _AFTER_COUNT.match(text, word.end) and not is_place(last.text)
