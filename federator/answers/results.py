"""What every worked-out answer does: ask all the periods, say which were left out, and put its own quotes first."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

from eragraph.federator.members.fanout import FanOut
from eragraph.federator.members.roster import Member
from eragraph.federator.members.snapshot import Snapshot
from eragraph.federator.search.found import Cited, Found, Pick, Written
from eragraph.federator.search.plan import Plan
from eragraph.federator.writing.lines import runs
from eragraph.shared.api.scope import Filter
from eragraph.shared.terms import count_words, words

Reply = TypeVar("Reply")

_LINE_WORDS, _MOST_WORDINGS = 30, 12


def other_spellings(text: str, snapshot: Snapshot) -> list[str]:
    """The text, and then the same with each name as the documents also write it."""
    found = [text]
    for link in snapshot.alignment.link(text):
        typed = set(words(text[link.start : link.end]))
        names = sorted({name for entity in link.entities for name in snapshot.presence(entity).names})
        # A name that only adds words or drops them would find nothing more, or too much.
        found += (text[: link.start] + name + text[link.end :] for name in names if not typed & set(words(name)))
    return list(dict.fromkeys(found))[:_MOST_WORDINGS]


@dataclass(frozen=True, slots=True)
class Replies(Generic[Reply]):
    by_period: Mapping[str, Reply]
    """Oldest first."""
    unanswered: tuple[str, ...]
    """The periods that failed."""


async def ask_periods(
    plan: Plan, fan: FanOut, filters: Mapping[str, Filter], call: Callable[[Member, Filter], Awaitable[Reply]]
) -> Replies[Reply]:
    members = [member for member in plan.scope.members if member.period.label in filters or fan.is_down(member)]
    replies = await fan.gather(members, lambda member: call(member, filters[member.period.label]))
    silent = (member.period.label for member in members if member.period.label not in replies)
    return Replies(replies, (*silent, *(failure.period for failure in fan.roster.unplaced)))


def subject_filters(plan: Plan) -> dict[str, Filter]:
    """The plan's filters, held to the subjects that the question names."""
    subjects = [target for target in plan.targets if target.is_subject]
    filters = {}
    for period, wanted in plan.filters().items():
        ids = tuple(id_ for target in subjects if period in target.subject_in for id_ in target.ids.get(period, ()))
        ids = tuple(id_ for id_ in ids if id_ in wanted.subjects or not wanted.subjects)
        if ids or not subjects:
            filters[period] = replace(wanted, subjects=ids or wanted.subjects)
    return filters


def first_line(said: str, detail: str, unanswered: Sequence[str]) -> str:
    """The detail is cut before the warning is."""
    warning = " It may be incomplete." * bool(unanswered)
    kept = detail.split(" ")
    while kept and count_words(f"{said}{' '.join(kept)}{warning}") > _LINE_WORDS:
        kept = [*kept[:-2], "…"] if len(kept) > 2 else []
    return f"{said}{' '.join(kept)}.{warning}".replace("….", "…")


def unanswered_lines(unanswered: Sequence[str], fan: FanOut) -> list[str]:
    """Periods that failed are named with the coverage; these were searched, but could not be worked through."""
    members = fan.roster.by_label
    old = [period for period in unanswered if period in members and not fan.is_down(members[period])]
    return (
        [f"Left out of this result, because their servers need upgrading: {runs(old, list(members))}."] if old else []
    )


def worked_out(own: Sequence[Pick], found: Found, writer: Callable[[Cited], Written]) -> Found:
    """The result's quotes come first, and the search's follow."""
    top = max((pick.score for pick in found.picks), default=1.0)
    return Found(
        (*(replace(pick, score=top) for pick in own), *found.picks), background=found.background, writer=writer
    )
