"""Documents to passages, the units of search and citation, each with its kind; and to the chunks a model reads."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from eragraph.partition_server.contents import Chunk, Passage
from eragraph.partition_server.format.manifest import BuildSettings
from eragraph.shared.api.partition import Trait
from eragraph.shared.documents import HEADING, PROSE, ROW, Block, Document
from eragraph.shared.errors import InputError
from eragraph.shared.language import month_names, word_list
from eragraph.shared.sentences import Span, cut_sentence, split_paragraphs, split_sentences, trim
from eragraph.shared.terms import count_tokens, count_words, words

FEWEST_WORDS = 6
"""A shorter sentence ("It fell again.") cannot be understood alone."""
MOST_WORDS = 70
"""A longer one takes too much of an answer's room, and blurs its vector."""
MOST_ROW_WORDS = 400
"""Rows and headings are kept whole, unless they are really a page of text in a table's cell."""

EMPTY_WORDS = frozenset(word_list("sentence_openers") + word_list("general_words"))
HEDGE = re.compile(rf"\b(?:{'|'.join(word_list('hedges', __file__))})\b")

FIGURE = re.compile(
    r"[$€£¥₹]\s?\d|\d\s?(?:[%％万亿元]|(?:percent|per cent|[mb]illion|trillion|thousand|basis points?|bps|cents)\b)"
)
"""An amount or a rate, as opposed to a date or the number of a form."""

_FORMULA = re.compile(rf"(?<![a-z])(?:{'|'.join(word_list('formulas', __file__))})")
_COURTESY = re.compile(rf"(?<![a-z])(?:{'|'.join(word_list('courtesies', __file__))})")
_STAGE_DIRECTION = re.compile(r"[\[(（【][^\[\]()（）【】\d]{1,40}[\])）】]\.?")
_CAPITALISED = re.compile(r"(?<=[ ,] )[A-Z]\w*|(?<=\w )[A-Z]\w*")

_FEWEST_TOPIC_WORDS = 3
"""What a sentence must say, beside its courtesy and the names of those addressed, to count."""
# A statement names a thing, what happened to it, and some circumstance. A figure is most of a statement by itself.
_FEWEST_TOPICS, _FEWEST_BESIDE_A_FIGURE = 7, 3

FULL_SENTENCE = 16
"""Words that a sentence needs to state a fact with its circumstances."""
LONG_SENTENCE = 40
FIGURE_BONUS = 1.3
KIND_FACTORS = {HEADING: 0.2, ROW: 0.4}
"""Neither can be read without what stands around it."""
QUESTION_FACTOR = 0.25
LEANING_FACTOR = 0.7
"""For a sentence that leans on the one before it, or only gives an impression."""

_LEANING = re.compile(rf"(?:{'|'.join(word_list('leaning_openers'))})\b|[a-z]+\b")


def split_passages(documents: Sequence[Document]) -> list[Passage]:
    return [
        Passage(n, start, end, block.kind, block.context, block.page, is_filler(document.text[start:end]))
        for n, document in enumerate(documents)
        for block in document.blocks or (Block(0, len(document.text)),)
        for start, end in _spans(document.text, block)
    ]


def passage_texts(documents: Sequence[Document], passages: Sequence[Passage]) -> list[str]:
    return [documents[passage.document].text[passage.start : passage.end] for passage in passages]


def _spans(text: str, block: Block) -> Iterator[Span]:
    if block.kind != PROSE:
        start, end = trim(text, block.start, block.end)
        if start < end:
            yield from cut_sentence(text, start, end, MOST_ROW_WORDS)
        return
    for paragraph in split_paragraphs(text, block.start, block.end):
        for start, end in _join_short(text, split_sentences(text, *paragraph)):
            yield from cut_sentence(text, start, end, MOST_WORDS)


def _join_short(text: str, sentences: Sequence[Span]) -> list[Span]:
    """A short sentence usually leads into the next ("Now to margins."). The last one can only look back."""
    joined: list[Span] = []
    waiting = 0
    for start, end in sentences:
        if waiting:
            joined[-1] = (joined[-1][0], end)
        else:
            joined.append((start, end))
        size = waiting + count_words(text[start:end])
        waiting = size if size < FEWEST_WORDS else 0
    if waiting and len(joined) > 1:
        joined[-2:] = [(joined[-2][0], joined[-1][1])]
    return joined


def is_filler(text: str) -> bool:
    if FIGURE.search(text):
        return False
    lower = " ".join(text.lower().split())
    if _FORMULA.search(lower) or _STAGE_DIRECTION.fullmatch(text) or not any(map(str.isalnum, text)):
        return True
    if not _COURTESY.search(lower):
        return False
    rest = _COURTESY.sub(" ", _CAPITALISED.sub(" ", _STAGE_DIRECTION.sub(" ", text)).lower())
    topics = [word for word in words(rest) if word not in EMPTY_WORDS]
    return len(topics) < _FEWEST_TOPIC_WORDS and not any(word.isdigit() for word in topics)


def _any_of(entries: Sequence[str]) -> str:
    return rf"(?<![a-z])(?:{'|'.join(map(re.escape, entries))})(?![a-z])"


# Years and the digits in names such as "Q3" are no figures.
_FIGURE = re.compile(
    r"(?<![a-z\d'’-])(?!(?:19|20)\d\d(?![\d%]|[.,]\d))\d|\d%|" + _any_of(word_list("number_words", __file__)),
    re.IGNORECASE,
)
# Nor are days of the month, references such as "Note 9", and the length of the period that is reported on.
_NO_FIGURE = re.compile(
    rf"{_any_of([*word_list('numbered_words', __file__), *month_names('english')])}\.? \d+[a-z]?(?![\d%]|[.,]\d)"
    r"|\b(?:three|six|nine|twelve)(?:- and \w+)?[- ]months?\b",
    re.IGNORECASE,
)
_FORECAST = re.compile(_any_of(word_list("forecast_words")), re.IGNORECASE)


def with_traits(documents: Sequence[Document], passages: Sequence[Passage]) -> list[Passage]:
    return [replace(p, traits=traits_of(p, documents[p.document].text[p.start : p.end])) for p in passages]


def traits_of(passage: Passage, text: str) -> int:
    figure = _FIGURE.search(text) and _FIGURE.search(_NO_FIGURE.sub(" ", text))
    found = {
        Trait.FIGURE: figure,
        Trait.FORECAST: _FORECAST.search(text),
        Trait.QUESTION: text.endswith(("?", "？")),
        Trait.FILLER: passage.filler,
        Trait.ROW: passage.kind == ROW,
        Trait.HEADING: passage.kind == HEADING,
        Trait.SLIGHT: passage.kind == PROSE and _is_slight(text, bool(figure)),
    }
    return sum(trait.value for trait, present in found.items() if present)


def _is_slight(text: str, has_figure: bool) -> bool:
    topics = len(set(words(text)) - EMPTY_WORDS)
    return topics < _FEWEST_BESIDE_A_FIGURE if has_figure else topics < _FEWEST_TOPICS or bool(HEDGE.search(text))


def passage_worth(passage: Passage, text: str) -> float:
    """0 for filler, and about 1 for a whole, plain statement."""
    if passage.filler:
        return 0.0
    size = count_words(text)
    worth = min(1.0, size / FULL_SENTENCE, LONG_SENTENCE / size) * KIND_FACTORS.get(passage.kind, 1.0)
    if FIGURE.search(text):
        worth *= FIGURE_BONUS
    if "?" in text or "？" in text:
        worth *= QUESTION_FACTOR
    if _LEANING.match(text):
        worth *= LEANING_FACTOR
    return round(worth * LEANING_FACTOR ** len(HEDGE.findall(text)[:3]), 4)


def passage_tokens(document: Document, passages: Sequence[Passage]) -> list[int]:
    """The room that each of a document's passages takes in a chunk."""
    return [count_tokens(_gap(document, passages, n) + document.text[p.start : p.end]) for n, p in enumerate(passages)]


def make_chunks(documents: Sequence[Document], tokens: Sequence[Sequence[int]], settings: BuildSettings) -> list[Chunk]:
    """Runs of whole passages. Only a single passage that is itself too long exceeds the chunk size."""
    chunks: list[Chunk] = []
    first = 0
    for document, sizes in zip(documents, tokens, strict=True):
        runs = _runs(sizes, _room(document, settings), settings.chunk_overlap) if sizes else ()
        chunks += (Chunk(first + start, first + end) for start, end in runs)
        first += len(sizes)
    return chunks


def chunk_text(
    documents: Sequence[Document], passages: Sequence[Passage], chunk: Chunk, settings: BuildSettings
) -> str:
    own = passages[chunk.start : chunk.end]
    document = documents[own[0].document]
    body = "".join(_gap(document, own, n) + document.text[p.start : p.end] for n, p in enumerate(own))
    return _heading(document, settings.chunk_metadata) + body


def _gap(document: Document, passages: Sequence[Passage], n: int) -> str:
    """What stands before a passage: the document's own text, so that a speaker's label is read with the speech."""
    if n == 0:
        return ""
    gap = document.text[passages[n - 1].end : passages[n].start]
    return gap if len(gap) <= _LONGEST_GAP else "\n\n"


_LONGEST_GAP = 200
"""More characters than this between two passages are something that ingest chose to leave out."""


def _heading(document: Document, fields: Sequence[str]) -> str:
    start = None if document.date.is_undated else document.date.start
    own = {"title": document.title, "subject": document.subject, "date": start.isoformat() if start else ""}
    values = ((field, own.get(field) or document.metadata.get(field, "")) for field in fields)
    return "".join(f"{field}: {' '.join(value.split())}\n" for field, value in values if value)


def _room(document: Document, settings: BuildSettings) -> int:
    if not settings.chunk_size_includes_metadata:
        return settings.chunk_size
    taken = count_tokens(_heading(document, settings.chunk_metadata))
    if taken >= settings.chunk_size:
        raise InputError(
            f"{document.source}: its metadata takes {taken} tokens, which fills a chunk of {settings.chunk_size}.\n"
            "Raise --chunk-size, or name fewer fields in --chunk-metadata."
        )
    return settings.chunk_size - taken


def _runs(sizes: Sequence[int], room: int, overlap: int) -> Iterator[tuple[int, int]]:
    start = used = 0
    for end, size in enumerate(sizes):
        if used + size > room and end > start:
            yield start, end
            while start < end and (used > overlap or used + size > room):
                used -= sizes[start]
                start += 1
        used += size
    yield start, len(sizes)
