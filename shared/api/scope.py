"""How a request says which partition, and which of its documents, it is about."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from eragraph.shared.periods import DateRange


@dataclass(frozen=True, slots=True)
class PartitionRef:
    period: str
    generation: str


@dataclass(frozen=True, slots=True)
class Filter:
    """A document passes if it meets every part that is given."""

    dates: tuple[DateRange, ...] = ()
    """Its date overlaps one of these."""
    subjects: tuple[str, ...] = ()
    """Its subject is one of these entity ids."""
    metadata: Mapping[str, str] = field(default_factory=dict)
    """It has each of these values, ignoring case."""
    title: str = ""
    documents: tuple[str, ...] = ()
    """With `title` or `documents`: its title holds that text in any letter case, or its id is one of these."""
    without: tuple[str, ...] = ()
    """Its id is none of these."""
    ids: tuple[str, ...] = ()
    """Its id is one of these."""
    speaker: str = ""
    """This person speaks in it, or wrote it. Only their passages pass."""


NO_FILTER = Filter()
"""Telling this very object is much quicker than comparing, where there are hundreds of periods."""
