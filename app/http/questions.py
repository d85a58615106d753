"""A question as HTTP clients write it, with the limits on each part."""

from dataclasses import replace
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from eragraph.federator.service import MAX_CHOSEN, MAX_DEPTH, MAX_FILTERS, MAX_TURNS
from eragraph.shared.api.answers import Question, Turn
from eragraph.shared.api.queries import MAX_EVIDENCE_WORDS, MAX_QUESTION_CHARACTERS

MAX_NAME_CHARACTERS = 1_000

Name = Annotated[str, Field(min_length=1, max_length=MAX_NAME_CHARACTERS)]
Text = Annotated[str, Field(min_length=1, max_length=MAX_QUESTION_CHARACTERS)]
Periods = Annotated[str, Field(min_length=1, max_length=100)]
Mode = Literal["auto", "local", "global", "naive", "relations", "hybrid"]

_DEFAULT = Question("")


class _Strict(BaseModel):
    # A misspelt filter must not pass as an unfiltered question.
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True, allow_inf_nan=False)


class EarlierTurn(_Strict):
    question: Text
    answer: Annotated[str, Field(max_length=1_000_000)] = ""


class Ask(_Strict):
    model_config = ConfigDict(json_schema_extra={"examples": [{"question": "What are the main themes?"}]})

    question: Text
    period: Periods | None = None
    """`P` or `A..B`, down to single days. Only documents of these dates give evidence."""
    mode: Mode = "auto"
    as_of: Periods | None = None
    """Ask for the state at the end of this date or period."""
    today: Periods | None = None
    """The day from which "last quarter" is counted."""
    subjects: Annotated[tuple[Name, ...], Field(max_length=MAX_FILTERS)] = ()
    """Only documents about these."""
    metadata: Annotated[dict[Name, Name], Field(max_length=MAX_FILTERS)] = {}
    """Only documents with these values."""
    evidence_words: Annotated[int, Field(ge=1, le=MAX_EVIDENCE_WORDS)] = _DEFAULT.evidence_words
    min_score: Annotated[float, Field(ge=-1e6, le=1e6)] | None = None
    """Leave out evidence that scores less."""
    only: Annotated[tuple[Periods, ...], Field(max_length=MAX_CHOSEN)] = ()
    """Ids of evidence from an earlier answer. The answer is then made from these alone."""
    level: Annotated[int, Field(ge=0, le=100)] | None = None
    """The deepest community level that global search reads; 0 is the broadest."""
    depth: Annotated[int, Field(ge=1, le=MAX_DEPTH)] = _DEFAULT.depth
    """Multiplies how much global search reads."""
    history: Annotated[tuple[EarlierTurn, ...], Field(max_length=MAX_TURNS)] = ()
    """Earlier turns, against which a follow-up is read."""
    require_all: bool = False
    """Fail if any period in scope does."""
    explain: bool = False
    """Add the plan, and each partition's work."""
    token_budget: Annotated[int, Field(ge=1, le=2_000_000_000)] | None = None
    """Can lower the server's own budget for a question, never raise it."""
    title: Name | None = None
    """Only documents whose title, or whose series' title, holds this text."""
    documents: tuple[Name, ...] = ()
    speaker: Name | None = None

    def to_question(self) -> Question:
        alike = Question(self.question, **self.model_dump(exclude={"question", "history"}))
        return replace(alike, history=tuple(Turn(turn.question, turn.answer) for turn in self.history))
