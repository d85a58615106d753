"""The three steps of a question at which a language model can help, and what they do without one."""

from collections.abc import AsyncGenerator, Sequence
from dataclasses import dataclass
from typing import Protocol

from eragraph.shared.api.answers import Answer, Evidence, Point, Question, Update
from eragraph.shared.api.partition import ExploreReply


@dataclass(frozen=True, slots=True)
class Refinement:
    text: str
    """The question, made to stand alone."""
    specific_keywords: tuple[str, ...] = ()
    theme_keywords: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Background:
    """The graph around a local question in one period."""

    period: str
    graph: ExploreReply


class Answerer(Protocol):
    """Made anew for each question. No step fails because a model does: it falls back, and `write` warns."""

    @property
    def reads_background(self) -> bool:
        """Whether `write` has a use for entities, relations and reports."""

    async def refine(self, question: Question) -> Refinement:
        """Make a follow-up stand alone, and give keywords where the mode searches by them."""

    async def judge(self, question: str, points: Sequence[Point], evidence: Sequence[Evidence]) -> Sequence[Point]:
        """Score and rewrite the points of a global search, best first, dropping those of no use."""

    def write(self, draft: Answer, background: Sequence[Background]) -> AsyncGenerator[Update, None]:
        """Stream any research and the answer, given the one made of quotes. The last update holds the whole of it."""


class QuotingAnswerer:
    """Leaves the question, the points and the quoted answer as they are."""

    reads_background = False

    async def refine(self, question: Question) -> Refinement:
        return Refinement(question.text)

    async def judge(self, question: str, points: Sequence[Point], evidence: Sequence[Evidence]) -> Sequence[Point]:
        return points

    async def write(self, draft: Answer, background: Sequence[Background]) -> AsyncGenerator[Update, None]:
        yield Update(text=draft.answer)
        yield Update(answer=draft)
