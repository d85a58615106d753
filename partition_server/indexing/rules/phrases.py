"""Key phrases: the noun phrases of each passage, and which of them recur enough in a period to be topics."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache

from eragraph.partition_server.indexing.rules.words import (
    ADJECTIVE,
    ARTICLES,
    BROAD_NOUNS,
    CALENDAR,
    GERMAN,
    NOT_NAMES,
    NOUN,
    OFFICES,
    STOP_WORDS,
    UNSURE,
    VERB,
    Naming,
    Run,
    Word,
    function_words,
    is_general,
    word_class,
)
from eragraph.shared.language import ENGLISH, stem_in
from eragraph.shared.language.dictionary import lemmas
from eragraph.shared.names import singular
from eragraph.shared.terms import is_unspaced

_LONGEST_PHRASE = 3
_PASSAGES_FOR_EACH_REPEAT = 1500
"""In a larger period more phrases recur by accident, so one more occurrence is asked for, up to a limit."""
_MOST_REPEATS = 4
_SINGLE_WORD_EXTRA = 2
"""One word is weaker evidence of a topic than a phrase is."""
_DWELT_ON = 3
"""A word is a topic only if some document comes back to it this often, or as many, and half of all, have it."""
_MOST_COUNTED = 0.5
"""A word that has an article in a larger share of its uses is a thing, such as "a hat", and no topic."""
_IDIOM_USES, _IDIOM_SHARE = 6, 0.85

_PREPOSITIONS = word_class("preposition")
_BEFORE_VERB = word_class("before verb")
_OBJECTS = word_class("object")
_MODIFIERS = word_class("modifier")
_NOT_TOPICS = OFFICES | CALENDAR | NOT_NAMES
_LONGEST_ARTICLE = 5


def find_runs(words: Sequence[Word], names: Sequence[Naming], language: str) -> list[Run]:
    """The noun phrases of a passage, outside its names."""
    named = {at for name in names if name.standing != UNSURE for at in range(name.start, name.end)}
    stretches: list[list[int]] = []
    for at, word in enumerate(words):
        if word.lower != word.text and not word.opens and language != GERMAN:
            continue
        if _is_topic_word(word.lower, language) and word.start not in named:
            if word.joined and stretches and stretches[-1][1] == at:
                stretches[-1][1] += 1
            else:
                stretches.append([at, at + 1])
    find = _english_runs if language == ENGLISH else _other_runs
    return [run for first, end in stretches for run in find(words, first, end, language)]


@lru_cache(maxsize=1 << 16)
def _is_topic_word(word: str, language: str) -> bool:
    if len(word) < 3 or not word.replace("-", "").isalpha() or word in _NOT_TOPICS or word in function_words(language):
        return False
    # "Hasn" is what is left of "hasn't".
    is_negated = word.endswith("n") and word[:-1] in STOP_WORDS
    return language != ENGLISH or word in _MODIFIERS or not (is_general(word) or is_negated)


def _english_runs(words: Sequence[Word], first: int, end: int, language: str) -> Iterator[Run]:
    """A stretch of topic words may still hold verbs: "tariffs hurt farmers"."""
    start = first
    for at in range(first, end + 1):
        if at < end and not _is_verb(words, at, at == start):
            continue
        last = at
        while last > start and not _can_be_head(words[last - 1].lower):
            last -= 1
        if last > start:
            before = words[start - 1].lower if words[start].joined else ""
            described = ADJECTIVE in lemmas(before) and start > 1 and words[start - 2].lower in ARTICLES
            counted = before in ARTICLES or described or before[:1].isdigit()
            noun = counted or before in _PREPOSITIONS or lemmas(words[last - 1].lower).keys() <= {NOUN}
            leads_on = last < len(words) and words[last].joined and words[last].lower in ("of", "to")
            spelt = " ".join(word.lower for word in words[start:last])
            yield Run(words[start].start, spelt, noun, counted or leads_on, before if before in _PREPOSITIONS else "")
        start = at + 1


def _is_verb(words: Sequence[Word], at: int, opens_run: bool) -> bool:
    word = words[at]
    parts = lemmas(word.lower)
    if VERB not in parts or word.lower in _MODIFIERS:
        return False
    before = words[at - 1].lower if word.joined else ""
    after = words[at + 1].lower if at + 1 < len(words) and words[at + 1].joined else ""
    if before in ARTICLES and before != "that":
        return False
    if before in _BEFORE_VERB or after in _OBJECTS:
        return True
    if word.lower.endswith("ing") and opens_run and after and is_general(parts[VERB]):
        return True
    if word.lower.endswith("ed") or NOUN not in parts:
        # "Deferred revenue", but not "revenue deferred".
        return not (opens_run and (ADJECTIVE in parts or (before in _PREPOSITIONS and word.lower.endswith("ed"))))
    # A noun before another is singular, so the word after a plural is a verb.
    return not opens_run and lemmas(before).get(NOUN, before) != before and before[:-1] in BROAD_NOUNS


@lru_cache(maxsize=1 << 16)
def _can_be_head(word: str) -> bool:
    if word in _MODIFIERS:
        return False
    parts = lemmas(word.rpartition("-")[2])
    if not parts:
        return not word.endswith(("ed", "ly", "al", "ive", "ous", "ble", "ic"))
    is_adjective = ADJECTIVE in parts and not word.endswith(("ive", "ic", "ent"))
    return NOUN in parts and not is_adjective and not ("-" in word and (len(parts) > 1 or is_general(parts[NOUN])))


def _other_runs(words: Sequence[Word], first: int, end: int, language: str) -> Iterator[Run]:
    """With no dictionary, a short stop word before a run stands for an article or a preposition."""
    before = words[first - 1].lower if words[first].joined else ""
    noun = before in function_words(language) and len(before) <= _LONGEST_ARTICLE
    if language != GERMAN:
        yield Run(words[first].start, " ".join(word.lower for word in words[first:end]), noun)
        return
    for at in range(first, end):
        if words[at].text != words[at].lower and not words[at].opens:
            described = at > first and words[at - 1].text.islower() and words[at - 1].text.endswith(("e", "en", "er"))
            start = at - (described and noun and at - 1 == first)
            yield Run(words[start].start, " ".join(word.text for word in words[start : at + 1]), True)


@lru_cache(maxsize=1 << 16)
def phrase_key(words: str, language: str) -> str:
    """What the forms of one phrase share."""
    if not words.isascii() and is_unspaced(words):
        return words.replace(" ", "")
    head, space, last = words.lower().rpartition(" ")
    if language == ENGLISH:
        # A stemmer would make "marketing" one with "market".
        return head + space + singular(last)
    return " ".join(stem_in(language, word) for word in (*head.split(), last))


class KeyPhrases:
    """The phrases that recur in a period."""

    def __init__(self, documents: Sequence[tuple[str, Sequence[Run]]], passages: int, defined: set[str]) -> None:
        """Takes each document's language and runs, and the keys of phrases that the period gives an acronym."""
        uses: Counter[tuple[str, str, bool, bool]] = Counter()
        dwelt_on: set[str] = set()
        governed: Counter[tuple[str, str]] = Counter()
        spread: Counter[str] = Counter()
        for language, runs in documents:
            uses.update([(language, run.words, run.noun, run.counted) for run in runs])
            governed.update([(phrase_key(run.words, language), run.preposition) for run in runs])
            heads = Counter([run.words.rpartition(" ")[2] for run in runs])
            dwelt_on.update(phrase_key(head, language) for head, count in heads.items() if count >= _DWELT_ON)
            spread.update({phrase_key(head, language) for head in heads})
        dwelt_on.update(key for key, count in spread.items() if count >= max(_DWELT_ON, len(documents) / 2))
        least = min(_MOST_REPEATS, 2 + passages // _PASSAGES_FOR_EACH_REPEAT)
        self._known = (_recurring(uses, dwelt_on, least) - _idioms(governed)) | defined
        self._heads = {key.rpartition(" ")[2] for key in self._known}
        self._found: dict[tuple[str, str], list[tuple[str, str, bool]]] = {}

    def within(self, words: str, language: str) -> list[tuple[str, str, bool]]:
        """The key phrases in a run: each one's key, its spelling, and whether it is part of a longer one."""
        if (found := self._found.get((words, language))) is None:
            found = self._found[words, language] = list(self._within(words.split(), language))
        return found

    def _within(self, words: Sequence[str], language: str) -> Iterator[tuple[str, str, bool]]:
        covered = len(words)
        for end in range(len(words), 0, -1):
            if words[end - 1].isascii() and phrase_key(words[end - 1], language) not in self._heads:
                continue
            for start in range(max(0, end - _LONGEST_PHRASE), end):
                spelt = " ".join(words[start:end])
                if (key := phrase_key(spelt, language)) in self._known:
                    yield key, spelt if key.isascii() or not is_unspaced(key) else key, end > covered
                    covered = min(covered, start)


def _idioms(governed: Counter[tuple[str, str]]) -> set[str]:
    """Phrases that are hardly ever used but after one preposition, as "in good faith" is."""
    uses: Counter[str] = Counter()
    for (key, _), count in governed.items():
        uses[key] += count
    fixed = ((key, count) for (key, preposition), count in governed.items() if preposition not in ("", "of"))
    return {key for key, count in fixed if count >= max(_IDIOM_USES, _IDIOM_SHARE * uses[key])}


def _recurring(uses: Counter[tuple[str, str, bool, bool]], dwelt_on: set[str], least: int) -> set[str]:
    # For each key: its uses, those in which it is the whole run, and of these the plain and the counted nouns.
    tallies: dict[str, list[int]] = {}
    single = set()
    preceded: dict[str, set[str]] = {}
    for (language, spelt, noun, counted), count in uses.items():
        words = spelt.split()
        # A noun phrase ends in its head, so only endings count: "cash flow" in "free cash flow", not "free cash".
        for start in range(max(0, len(words) - _LONGEST_PHRASE), len(words)):
            key = phrase_key(" ".join(words[start:]), language)
            tally = tallies.setdefault(key, [0, 0, 0, 0])
            tally[0] += count
            if start:
                preceded.setdefault(key, set()).add(words[start - 1])
            else:
                tally[1] += count
                tally[2] += count * noun
                tally[3] += count * counted
        single.add(key)

    def is_topic(key: str, count: int, whole: int, nouns: int, counted: int) -> bool:
        if count < least or key in BROAD_NOUNS:
            return False
        if key not in single:
            # One that follows several words stands by itself too: "lower fuel costs", "cut fuel costs".
            return (nouns > 0 and 3 * whole >= count) or max(whole, len(preceded.get(key, ()))) >= least
        recurs = whole >= least and count >= least + _SINGLE_WORD_EXTRA and (key in dwelt_on or is_unspaced(key))
        return recurs and len(key) > 2 * key.isascii() + 1 and 2 * nouns > whole and counted <= _MOST_COUNTED * whole

    return {key for key, tally in tallies.items() if is_topic(key, *tally)}
