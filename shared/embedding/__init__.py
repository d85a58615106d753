"""Turning texts into vectors: what every embedder offers, which one fits a collection, and the way to it by name."""

import re
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from eragraph.shared.errors import UsageError
from eragraph.shared.language import word_list
from eragraph.shared.model.settings import EmbedderName
from eragraph.shared.terms import UNSPACED

Vectors = NDArray[np.float32]
Progress = Callable[[int], None]

# About 8,000 tokens of English, where embedding services stop too.
_MOST_CHARACTERS = 30_000

PREFIXES = {"none": ("", ""), "e5": ("query: ", "passage: "), "nomic": ("search_query: ", "search_document: ")}
"""What goes before a query and before a passage. These families were trained so, but say it only in their cards."""
_FAMILIES = {
    "e5": re.compile(r"(?<![a-z0-9])e5[-_](?:small|base|large)(?!.*instruct)", re.IGNORECASE),
    "nomic": re.compile(r"nomic[-_]embed[-_]text", re.IGNORECASE),
}

_loading = threading.Lock()

DEFAULT_EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_EMBEDDER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
BUILT_IN = (DEFAULT_EMBEDDER, MULTILINGUAL_EMBEDDER)

# About a long sentence: enough words to show a language, few enough that a bilingual page is counted as both.
_WINDOW_CHARACTERS = 240
# A majority among this many evenly spaced windows is right to within a few points, whatever the collection's size.
_WINDOWS = 2000
# English with a foreign name or two stays under this share of telltale words; prose in other languages is far above.
_FOREIGN_SHARE = 0.12

_WORD = re.compile(rf"[{UNSPACED}]{{1,2}}|[^\W\d_{UNSPACED}]+")
_ENGLISH = frozenset(word_list("stop_words"))
_FOREIGN = frozenset(word_list("foreign_function_words", __file__))
_ENGLISH_ONLY = tuple(word_list("english_only_embedders", beside=__file__))


class Embedder(Protocol):
    """Gives one row of unit length for each text, in the order given. Threads may share one."""

    @property
    def name(self) -> str: ...

    @property
    def dimensions(self) -> int: ...

    def embed_passages(self, texts: Sequence[str], progress: Progress | None = None) -> Vectors:
        """`progress` is told how many of the texts are done so far."""

    def embed_queries(self, texts: Sequence[str]) -> Vectors: ...


def unit_rows(rows: ArrayLike) -> Vectors:
    """The rows scaled to length one. A row of zeros stays as it is."""
    vectors = np.asarray(rows, dtype=np.float32)
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    return np.asarray(vectors / np.where(lengths > 0, lengths, 1), dtype=np.float32)


def encodable(text: str) -> str:
    """The text as a tokeniser can take it: no lone surrogate, and no more than any model reads."""
    return text[:_MOST_CHARACTERS].encode(errors="replace").decode()


def load_embedder(name: str, url: str | None = None) -> Embedder:
    """`name` is a sentence-transformers model, a folder, or `openai:MODEL`, which is reached at `url`."""
    parsed = _checked(name)
    # Each kind imports its libraries only when it is chosen.
    if parsed.is_remote:
        from eragraph.shared.embedding.remote import RemoteEmbedder

        return RemoteEmbedder(parsed, url)
    with _loading:
        return _load_local(parsed)


def pin_embedder(name: str) -> str:
    """The name for a new store to record, with the revision and the prefixes that all its vectors will have."""
    parsed = _checked(name)
    if name in BUILT_IN:
        return name
    family = next((family for family, pattern in _FAMILIES.items() if pattern.search(parsed.model)), "")
    if parsed.is_remote:
        return str(replace(parsed, prefixes=parsed.prefixes or family))
    from eragraph.shared.embedding.hub import pinned

    return str(pinned(parsed, family))


def _checked(name: str) -> EmbedderName:
    parsed = EmbedderName.parse(name)
    if not parsed.remote_model.strip():
        raise UsageError("The embedder has no name. Give a sentence-transformers model, a folder or openai:MODEL.")
    if parsed.prefixes and parsed.prefixes not in PREFIXES:
        raise UsageError(f'An embedder\'s prefixes cannot be "{parsed.prefixes}". Use one of: {", ".join(PREFIXES)}.')
    return parsed


@cache
def _load_local(name: EmbedderName) -> Embedder:
    if str(name) in BUILT_IN:
        from eragraph.shared.embedding.builtin import BuiltinEmbedder

        return BuiltinEmbedder(name.model)
    from eragraph.shared.embedding.hub import LibraryEmbedder

    return LibraryEmbedder(name)


def choose_embedder(texts: Iterable[str]) -> str:
    return MULTILINGUAL_EMBEDDER if _mostly_foreign(texts) else DEFAULT_EMBEDDER


def suits(name: str, texts: Iterable[str]) -> bool:
    """False if the embedder is known to read only English and the texts are mostly in another language."""
    return EmbedderName.parse(name).model.rsplit("/", 1)[-1] not in _ENGLISH_ONLY or not _mostly_foreign(texts)


def _mostly_foreign(texts: Iterable[str]) -> bool:
    lead = 0
    for window in _windows(list(texts)):
        words = _WORD.findall(window)
        # Capitalised words are passed over where they could be names or tickers: "Los Angeles", "DE".
        foreign = sum(word in _FOREIGN or not word.isascii() for word in words)
        english = sum(word.isascii() and word.lower() in _ENGLISH and word not in _FOREIGN for word in words)
        if foreign > english and foreign >= _FOREIGN_SHARE * len(words):
            lead += len(words)
        else:
            lead -= len(words)
    return lead > 0


def _windows(texts: list[str]) -> Iterator[str]:
    total = sum(-(-len(text) // _WINDOW_CHARACTERS) for text in texts)
    step = _WINDOW_CHARACTERS * max(1, total // _WINDOWS)
    start = 0
    for text in texts:
        while start < len(text):
            yield text[start : start + _WINDOW_CHARACTERS]
            start += step
        start = max(0, start - -(-len(text) // _WINDOW_CHARACTERS) * _WINDOW_CHARACTERS)
