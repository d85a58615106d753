"""A model's one step before the search: making a follow-up stand alone, and giving keywords to search by."""

from collections.abc import Sequence
from pathlib import Path

from eragraph.federator.answerer import Refinement
from eragraph.federator.research.context import plain
from eragraph.shared.api.answers import Question, Turn
from eragraph.shared.api.queries import MAX_QUESTION_CHARACTERS
from eragraph.shared.model.texts import (
    CallError,
    Prompt,
    Reply,
    as_text,
    as_texts,
    clip,
    instructions,
    json_objects,
    sections,
)

_KEYWORD_MODES = ("global", "relations", "hybrid")
"""These search by theme, which a question seldom names in the documents' words."""
_REPLY_TOKENS, _TURN_TOKENS, _EARLY_TOKENS, _KEYWORD_TOKENS = 300, 60, 25, 12
_WHOLE_TURNS, _TURNS, _MOST_KEYWORDS = 2, 10, 8


def needs_refining(question: Question) -> bool:
    return bool(question.history) or (question.mode in _KEYWORD_MODES and not question.only)


def history_text(history: Sequence[Turn]) -> str:
    """The last turns, and the questions before them: the subject may have been named long ago, or only at the start."""
    early, late = history[:-_WHOLE_TURNS], history[-_WHOLE_TURNS:]
    lines = [f"Q: {plain(turn.question, _EARLY_TOKENS)}" for turn in (*early[:1], *early[1:][-_TURNS:])]
    lines += (f"Q: {plain(turn.question, _TURN_TOKENS)}\nA: {plain(turn.answer, _TURN_TOKENS)}" for turn in late)
    return "\n".join(lines)


def refine_prompt(question: Question, folder: Path | None) -> Prompt:
    data = sections(history=history_text(question.history), question=question.text)
    return Prompt(instructions("refine", folder), data, _REPLY_TOKENS)


def read_refinement(question: Question, reply: Reply) -> Refinement:
    """The user's own words are replaced only in a follow-up, which cannot be searched as it is."""
    found = next(iter(json_objects(reply.text, "question")), {})
    text = as_text(found.get("question"))
    if not _has_words(text) or len(text) > MAX_QUESTION_CHARACTERS:
        raise CallError("The model's reply is not in the form asked for.")
    specific, themes = (
        tuple(clip(item, _KEYWORD_TOKENS) for item in as_texts(found.get(key)) if _has_words(item))[:_MOST_KEYWORDS]
        for key in ("specific_keywords", "theme_keywords")
    )
    return Refinement(text if question.history else question.text, specific, themes)


def _has_words(text: str) -> bool:
    return any(map(str.isalnum, text))
