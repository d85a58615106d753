"""A text's terms and its size. Partitions store the terms, so a change to them is a change of stored format."""

import hashlib
import re
import threading
import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

import Stemmer

from eragraph.shared.language import ENGLISH, OTHER_LANGUAGES, language_of, stem_in, stop_words_of

# Scripts written without spaces: Thai to Myanmar, Khmer, kana, Han; and Hangul, whose words carry their particles.
UNSPACED = "\u0e00-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af\U00020000-\U0002ffff"

FOREIGN = "~"
"""Opens each of the `foreign_stems`."""

MARKS = "\u0300-\u036f\u0900-\u0963\u0981-\u0dff"
_LETTERS = rf"(?:[^\W_{UNSPACED}]+|[{MARKS}]+)+"
_TOKEN = re.compile(rf"([{UNSPACED}]{{2,}})|([{UNSPACED}]|\d+(?:[.,]\d+)+|{_LETTERS}(?:&{_LETTERS})?)")
_UNSPACED_CHARACTER = re.compile(f"[{UNSPACED}]")
_STOP_WORDS = stop_words_of(ENGLISH)
_SPACED_WORD = re.compile(rf"(?!\d){_LETTERS}")
# Byte-pair vocabularies hold most words whole, split long ones, and take digits three at a time.
_MODEL_TOKEN = re.compile(rf" ?[A-Za-z]{{1,10}}|[{UNSPACED}]|\d{{1,3}}|[^\W\d_]{{1,3}}|[^\w\s]{{1,2}}|_+|\n+")
_stemmer = Stemmer.Stemmer("english")
_stemmer_lock = threading.Lock()


def words(text: str) -> list[str]:
    """The words that carry a topic, in lower case. A run of unspaced script gives its overlapping character pairs."""
    found: list[str] = []
    for run, word in _TOKEN.findall(unicodedata.normalize("NFKC", text).casefold()):
        if run:
            found += map("".join, pairwise(run))
        elif word not in _STOP_WORDS:
            found.append(word)
    return found


def terms(text: str) -> list[str]:
    return list(map(stem, words(text)))


def foreign_stems(text: str) -> list[str]:
    """Further terms for a text that is not English, by its own language's stemmer: "Häuser" and "Haus" share one.

    They stand beside the plain terms, which are all that a period of format 1 has.
    """
    found = _spaced_words(text)
    language = language_of(Counter(found))
    return [] if language == ENGLISH else [_marked(language, w) for w in found if w not in stop_words_of(language)]


def asked_stems(question: str) -> list[tuple[str, str]]:
    """Each term with the `foreign_stems` that may stand for it. A few words seldom settle their language."""
    found = _spaced_words(question)
    if "the" in found:
        return []
    hits = {name: sum(map(stop_words_of(name).__contains__, found)) for name in (*OTHER_LANGUAGES, ENGLISH)}
    most = max(hits.values())
    if 0 < hits[ENGLISH] == most and question.isascii():
        return []
    likely = [language for language in OTHER_LANGUAGES if hits[language] == most]
    return list(dict.fromkeys((stem(w.casefold()), _marked(language, w)) for w in found for language in likely))


def foreign_stop_terms(question: str) -> set[str]:
    """The terms that are stop words of the question's language, if that is plainly not English."""
    found = _spaced_words(question)
    language = language_of(Counter(found))
    return set() if language == ENGLISH else {stem(w.casefold()) for w in found if w in stop_words_of(language)}


def term_pairs(found: Sequence[str]) -> list[str]:
    """Neighbouring terms, which let "gross margin" outrank a sentence that has the two words apart."""
    return [f"{first} {second}" for first, second in pairwise(found) if _is_word(first) and _is_word(second)]


@lru_cache(maxsize=1 << 16)
def stem(word: str) -> str:
    with _stemmer_lock:
        return str(_stemmer.stemWord(word))


@lru_cache(maxsize=1 << 16)
def stable_hash(text: str) -> int:
    digest = hashlib.blake2b(text.encode("utf-8", "surrogatepass"), digest_size=8).digest()
    return int.from_bytes(digest, "little", signed=True)


def is_unspaced(text: str) -> bool:
    return _UNSPACED_CHARACTER.search(text) is not None


def count_words(text: str) -> int:
    """How much room a text takes. Two characters of unspaced script count as one word."""
    return len(text.split()) + (0 if text.isascii() else len(_UNSPACED_CHARACTER.findall(text)) // 2)


def _spaced_words(text: str) -> list[str]:
    return _SPACED_WORD.findall(unicodedata.normalize("NFKC", text).lower())


def _marked(language: str, word: str) -> str:
    return f"{FOREIGN}{stem_in(language, word)}"


@lru_cache(maxsize=1 << 14)
def _is_word(term: str) -> bool:
    return not term[0].isdigit() and (term.isascii() or not is_unspaced(term))


def count_tokens(text: str) -> int:
    """A language model's, estimated without its vocabulary. It errs a little on the high side for ordinary prose."""
    return len(_MODEL_TOKEN.findall(text))
