"""Which periods a question is about."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date

from eragraph.federator.members.roster import Member, Roster
from eragraph.federator.query.timescope import TimeScope
from eragraph.shared.periods import DAY, DateRange, add_months

ALWAYS, ALL_PERIODS = DateRange(), "all periods"

# Just outside a time, a document is this close to it, and half that after half the time again or this many days.
_OUTSIDE, _HALVING_DAYS = 0.9, 45
# A thing is written of soon after it happens, more often than before.
_BEFORE = 3


@dataclass(frozen=True, slots=True)
class Scope:
    spans: tuple[DateRange, ...]
    members: tuple[Member, ...]
    label: str
    """The scope as it is shown to the user."""
    expected: tuple[DateRange, ...]
    """The dates for which a period that is not indexed is worth naming."""
    state: bool = False
    """The question asks what held at the end of the spans."""
    by_period: bool = False
    """Each period is asked about in its own right, so one with nothing to say is named."""
    latest: bool = False
    foretold: DateRange | None = None
    """A time with no documents yet, about which earlier periods are asked."""
    named: tuple[DateRange, ...] = ()
    """The dates that the question's words give, where no flag overrules them."""
    overruled: str = ""
    """Dates in the question that a flag rules out."""

    @property
    def is_dated(self) -> bool:
        return self.spans != (ALWAYS,) and not (self.state or self.foretold)

    def closeness(self, dated: DateRange) -> float:
        """From 1 inside the named dates to 0 far from them."""
        best = 0.0
        for span in self.named:
            gap = max((dated.last - span.last).days, _BEFORE * (span.start - dated.start).days)
            halving = min(_HALVING_DAYS, 1 + (span.end - span.start).days / 2)
            best = max(best, 1.0 if dated.overlaps(span) else _OUTSIDE / (1 + gap / halving))
        return best

    def dates_within(self, member: Member) -> tuple[DateRange, ...]:
        """The filter for a period that is only partly in scope."""
        if any(span.covers(member.period.span) for span in self.spans):
            return ()
        return tuple(span for span in self.spans if span.overlaps(member.period.span))


def resolve_scope(time: TimeScope, roster: Roster, bound: DateRange, as_of: DateRange | None, today: date) -> Scope:
    """`bound` and `as_of` come from flags, which outrank the words of the question."""
    if as_of or time.state:
        ends = [span.end for span in time.spans if span.end != date.max and not time.every_year]
        end = as_of.end if as_of else max(ends, default=today + DAY)
        span = DateRange(end=end).intersection(bound)
        label = f"as of {min(end, bound.end) - DAY}"
        return (
            Scope((span,), tuple(roster.overlapping([span])), label, (), state=True)
            if span
            else Scope((), (), label, ())
        )
    inside = tuple(filter(None, (span.intersection(bound) for span in time.spans)))
    spans = inside or (bound,)
    members = roster.overlapping(spans)
    if time.every_year:
        # Of all the years, those with documents; failing that, the one that comes next.
        coming = tuple(span for span in spans if span.end > today)[:1]
        spans = tuple(span for span in spans if roster.overlapping([span])) or coming or spans[-1:]
    label = ALL_PERIODS if spans == (ALWAYS,) else ", ".join(map(roster.date_label, spans))
    if time.forecast and time.spans and not members and bound == ALWAYS:
        # Plans are seldom stated more than a year ahead of the newest documents.
        earlier = roster.overlapping([DateRange(end=spans[0].start)])
        if earlier:
            since = DateRange(add_months(earlier[-1].period.span.end, -12), spans[0].start)
            foretold = DateRange(spans[0].start, spans[-1].end)
            return Scope(
                (since,), tuple(roster.overlapping([since])), f"forecasts for {label}", spans, foretold=foretold
            )
    return Scope(
        spans,
        tuple(members),
        label,
        () if time.every_year and members else spans,
        by_period=time.each or (len(spans) > 1 and not time.every_year),
        named=spans if inside else (),
        overruled="" if inside or time.every_year else ", ".join(map(roster.date_label, time.spans)),
    )


def widened(scope: Scope, roster: Roster, bound: DateRange) -> Scope:
    """All that the flags allow. A date may be part of what is asked, or belong to the last of several steps."""
    label = ALL_PERIODS if bound == ALWAYS else roster.date_label(bound)
    return Scope((bound,), tuple(roster.overlapping([bound])), label, (), named=scope.named)


def newest(
    members: Sequence[Member], count: int, has_documents: Callable[[Member], bool], is_down: Callable[[Member], bool]
) -> list[Member]:
    """The `count` newest periods with documents, and each newer one that is down, since it might have had some."""
    chosen = []
    for member in reversed(members):
        if count <= 0:
            break
        if is_down(member):
            chosen.append(member)
        elif has_documents(member):
            chosen.append(member)
            count -= 1
    return chosen[::-1]
