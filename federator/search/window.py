"""The periods and documents that one search reads, and the dates that it prefers among them."""

from collections.abc import Mapping
from dataclasses import dataclass

from eragraph.federator.members.roster import Member
from eragraph.shared.api.scope import Filter
from eragraph.shared.periods import DateRange

ALWAYS = DateRange()

# Just outside a time, a document is this close to it, and half that after half the time again or this many days.
_OUTSIDE, _HALVING_DAYS = 0.9, 45
# A thing is written of soon after it happens, more often than before.
_BEFORE = 3


@dataclass(frozen=True, slots=True)
class Window:
    spans: tuple[DateRange, ...]
    members: tuple[Member, ...]
    filters: Mapping[str, Filter]
    """For each of the periods in which a document may pass."""
    by_period: bool = False
    """Each period is asked about in its own right, so one with nothing to say is named."""
    named: tuple[DateRange, ...] = ()
    """A document ranks the higher, the closer it is dated to one of these."""
    foretold: DateRange | None = None
    """A time with no documents yet, about which earlier periods are asked."""
    aging: DateRange | None = None
    """Where the newest statement is wanted, a document ranks the higher, the later in this time it is dated."""

    def closeness(self, dated: DateRange) -> float:
        """From 1 inside the named dates to 0 far from them."""
        best = 0.0
        if self.aging and not dated.is_undated:
            best = min(1.0, max(0.0, (dated.end - self.aging.start) / (self.aging.end - self.aging.start)))
        for span in self.named:
            gap = max((dated.last - span.last).days, _BEFORE * (span.start - dated.start).days)
            halving = min(_HALVING_DAYS, 1 + (span.end - span.start).days / 2)
            best = max(best, 1.0 if dated.overlaps(span) else _OUTSIDE / (1 + gap / halving))
        return best
