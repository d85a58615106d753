"""What the parser saw in the phrasing of a question that bears on ranking. None of it filters."""

from dataclasses import dataclass
from datetime import date


@dataclass(frozen=True, slots=True)
class AnswerType:
    amount: bool = False
    time: bool = False
    name: bool = False
    reason: bool = False
    past: bool = False
    """It asks what happened, so that a plan is no answer, and nor need the version in force be."""
    yes_or_no: bool = False

    @property
    def is_open(self) -> bool:
        """It asks for no one name, time, amount or reason, so that an overview may answer it."""
        return not (self.amount or self.time or self.name or self.reason or self.yes_or_no)


@dataclass(frozen=True, slots=True)
class Item:
    """One of the things that a question lists."""

    text: str
    after_and: bool = False
    """It may be the end of the item before, as in "research and development"."""
    forecast: bool = False


@dataclass(frozen=True, slots=True)
class Hints:
    question: str
    """As it was typed, but for "now", which would draw the old sentences that have that word."""
    answer_type: AnswerType = AnswerType()
    items: tuple[Item, ...] = ()
    overview_topic: str | None = None
    """What a global search is to be of, if not of the whole text. Empty for everything."""
    of_trouble: bool = False
    """An overview is to be of what went badly."""
    said_of: str = ""
    """The topic, where the question asks what was said or thought of one."""
    keywords: tuple[str, ...] = ()
    themes: tuple[str, ...] = ()
    """These two come from a language model."""
    today: date | None = None
    names_a_measure: bool = False
    """It asks for one value of a subject."""
