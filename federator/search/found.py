"""What a search hands to the answer."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import reduce
from operator import or_
from typing import NamedTuple

from eragraph.federator.answerer import Background
from eragraph.shared.api.answers import Evidence
from eragraph.shared.api.partition import Hit, Quote


class Cell(NamedTuple):
    """One thing asked, of one subject, at one time. A part is empty unless the question asks for each."""

    target: str = ""
    period: str = ""
    asked: str = ""


# Never changed, but not frozen: a question makes hundreds, and a frozen one takes four times as long to make.
@dataclass(slots=True)
class Pick:
    """A passage that may become evidence."""

    period: str
    quote: Quote
    score: float
    cell: Cell = Cell()
    leads: bool = False
    """It is the best in its cell, and good enough to answer for it."""
    superseded: bool = False
    hit: Hit | None = None
    signals: Mapping[str, float] = field(default_factory=dict)
    """What its score is made of."""
    slots: int = 0
    """The question's words that it holds, as one bit for each."""
    via: "Step | None" = None
    beside: tuple[Quote, ...] = ()
    """The passages next to it that it needs."""
    goes_on: bool = False
    """Its list has more items than those."""

    @property
    def key(self) -> tuple[str, int]:
        return self.period, self.quote.passage

    @property
    def excerpt(self) -> list[Quote]:
        """It and the passages that it needs, in the document's order."""
        return sorted((self.quote, *self.beside), key=lambda quote: quote.passage)


def slots_of(picks: Iterable[Pick]) -> int:
    """The question's words that they hold between them."""
    return reduce(or_, (pick.slots for pick in picks), 0)


@dataclass(frozen=True, slots=True)
class Step:
    """How a passage was reached from another: through a name that both have."""

    source: Pick
    name: str


@dataclass(frozen=True, slots=True)
class FoundPoint:
    """A point of a global search, before its sources are numbered."""

    title: str
    score: float
    periods: tuple[str, ...]
    communities: tuple[str, ...]
    sources: tuple[tuple[str, int], ...]
    """As (period, passage), best first."""
    finding: str = ""
    documents: int = 0


Cited = Mapping[tuple[str, int], Evidence]
"""The numbered evidence, by period and passage."""


@dataclass(frozen=True, slots=True)
class Found:
    picks: tuple[Pick, ...] = ()
    """Best first. A passage that answers for several cells is listed for each."""
    empty: tuple[Cell, ...] = ()
    """Cells that were asked about in their own right, and have nothing."""
    path: tuple[str, ...] = ()
    """The entities that a question of several steps led through. Its steps are the first picks, one for each."""
    points: tuple[FoundPoint, ...] = ()
    background: tuple[Background, ...] = ()
    confident: bool = True
    """False if the picks are only the nearest passages."""
    absent: tuple[str, ...] = ()
    """What was asked about, and is in no period that answered."""
    candidates: tuple[Pick, ...] = ()
    """All that were ranked, repeats and all."""
    note: str = ""
    """What a reader must know before the quotes."""
