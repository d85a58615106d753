"""Saying what became of every period in scope: searched, not indexed or failed."""

from collections.abc import Sequence
from datetime import date
from itertools import islice

from eragraph.federator.members.fanout import FanOut
from eragraph.federator.members.roster import Member, Roster
from eragraph.shared.api.answers import Coverage
from eragraph.shared.errors import UnavailableError
from eragraph.shared.periods import UNDATED, DateRange

_LONGEST_LIST = 60


def coverage_of(
    fan: FanOut, members: Sequence[Member], spans: Sequence[DateRange], require_all: bool = False
) -> Coverage:
    """Raises if no period in scope could be asked, so that an outage never reads as an empty result."""
    failed = fan.failures(members)
    searched = tuple([member.period.label for member in members if not (failed and fan.is_down(member))])
    if failed and (require_all or not searched):
        lead = "Every period is required, but some failed" if searched else "No period in scope could be asked"
        reasons = "".join(f"\n  {failure.period}: {failure.reason}" for failure in failed[:10])
        raise UnavailableError(f"{lead}:{reasons}" + (f"\n  and {len(failed) - 10} more" if len(failed) > 10 else ""))
    undated = fan.roster.by_label.get(UNDATED)
    left_out = undated.info.documents if undated and not any(m.period.span.is_undated for m in members) else 0
    return Coverage(searched, not_indexed(fan.roster, spans), failed, left_out)


def not_indexed(roster: Roster, spans: Sequence[DateRange]) -> tuple[str, ...]:
    """An open end stops at the oldest or newest period there is."""
    labels: list[str] = []
    gaps = filter(None, (span.intersection(gap) for span in spans if not span.is_undated for gap in roster.gaps))
    for gap in (gap for gap in gaps if date.min < gap.start and gap.end < date.max):
        periods = list(islice(roster.calendar.periods_in(gap), _LONGEST_LIST + 1))
        if len(periods) > _LONGEST_LIST:
            labels.append(f"{periods[0].label}..{roster.calendar.period_of(gap.last).label}")
        else:
            labels += (period.label for period in periods)
    return tuple(dict.fromkeys(labels))
