"""The periods that a federator knows of at one moment, settled from what its servers say that they hold."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property, lru_cache

from eragraph.shared.api.answers import Failure
from eragraph.shared.api.federator import PartitionStatus
from eragraph.shared.api.partition import PROTOCOL, PartitionApi, PartitionInfo
from eragraph.shared.api.scope import PartitionRef
from eragraph.shared.errors import UsageError
from eragraph.shared.model.settings import same_embedder
from eragraph.shared.periods import Calendar, DateRange, Period


@dataclass(frozen=True)
class Member:
    """A period, and the way to ask it."""

    period: Period
    info: PartitionInfo
    """As last described. `info.problem` says why it cannot be asked now; the generation is empty if never known."""
    api: PartitionApi
    """Hides replicas: a call fails only if it fails on all of them."""

    @cached_property
    def ref(self) -> PartitionRef:
        return PartitionRef(self.period.label, self.info.generation)


def document_count(members: Iterable[Member]) -> int:
    return sum(member.info.documents for member in members)


@dataclass(frozen=True)
class Roster:
    """Never changed: a new one is made when anything differs, so its identity can key a cache."""

    calendar: Calendar
    embedder: str
    members: tuple[Member, ...]
    """Oldest first, one for each period, whether it is up or down."""
    unplaced: tuple[Failure, ...] = ()
    """Members whose period is not known. They could hold any, so they fail every question."""

    @cached_property
    def by_label(self) -> dict[str, Member]:
        return {member.period.label: member for member in self.members}

    @cached_property
    def dated(self) -> tuple[Member, ...]:
        """All but the period of the undated documents, which comes first among the members."""
        return tuple(member for member in self.members if not member.period.span.is_undated)

    @cached_property
    def has_problems(self) -> bool:
        return any(member.info.problem for member in self.members)

    @cached_property
    def gaps(self) -> tuple[DateRange, ...]:
        """The dates that no period has, of which the first and the last are open."""
        spans = [member.period.span for member in self.dated]
        ends, starts = [date.min, *(span.end for span in spans)], [*(span.start for span in spans), date.max]
        return tuple(DateRange(end, start) for end, start in zip(ends, starts, strict=True) if end < start)

    @cached_property
    def date_label(self) -> Callable[[DateRange], str]:
        return lru_cache(maxsize=4096)(self.calendar.label)

    def date_of(self, span: DateRange) -> str | None:
        """A document's date as users get it."""
        return None if span.is_undated else self.date_label(span)

    def statuses(self) -> list[PartitionStatus]:
        placed = (
            PartitionStatus(m.period.label, i.generation, i.documents, i.passages, i.entities, i.communities, i.problem)
            for m in self.members
            for i in [m.info]
        )
        return [*placed, *(PartitionStatus(failure.period, problem=failure.reason) for failure in self.unplaced)]

    def overlapping(self, spans: Iterable[DateRange]) -> list[Member]:
        positions: set[int] = set()
        for span in spans:
            first = bisect_right(self.members, span.start, key=lambda member: member.period.span.end)
            after = bisect_left(self.members, span.end, key=lambda member: member.period.span.start)
            if first == 0 < after and not span.overlaps(self.members[0].period.span):
                first = 1
            positions.update(range(first, after))
        return [self.members[position] for position in sorted(positions)]


# When rival generations appear, as in a rolling update, the one in use is kept this long before both are refused.
DISPUTE_SECONDS = 120.0


@dataclass(frozen=True, slots=True)
class Claim:
    """A server holds a period, held it when last reached, or is listed as holding it."""

    server: str
    info: PartitionInfo
    """With a `problem` unless it can be asked now. Its period is empty if not known, and so is its embedder."""
    replaced: tuple[str, ...] = ()
    """Generations from which this server was seen to move on. Ids are hashes, so nothing else orders them."""

    @classmethod
    def unknown(cls, server: str, period: str, problem: str) -> "Claim":
        return cls(server, PartitionInfo(period, "", Calendar(), "", 0, problem=problem))

    def supersedes(self, other: "Claim") -> bool:
        return other.info.generation in self.replaced and self.info.generation not in other.replaced


@dataclass(frozen=True, slots=True)
class Settlement:
    roster: Roster = field(default_factory=lambda: Roster(Calendar(), "", ()))
    servers: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """For each period, the replicas that may be asked. They come and go without changing the roster."""
    disputes: Mapping[str, float] = field(default_factory=dict)
    """For each period that is answered despite a rival generation, when that must end."""


def settle(claims: Sequence[Claim], api: PartitionApi, before: Settlement, now: float = 0.0) -> Settlement:
    """The roster is that of `before` if nothing differs."""
    norm = _norm(claims, before.roster)
    placed: dict[Period, list[Claim]] = defaultdict(list)
    unplaced, members, servers, disputes = [], [], {}, {}
    for claim in (_checked(claim, norm) for claim in claims):
        if period := _place(claim.info.period, norm.calendar):
            placed[period].append(claim)
        else:
            reason = claim.info.problem or f"{claim.server} does not use the federation's calendar."
            unplaced.append(Failure(claim.info.period or claim.server, reason))
    for period, rivals in sorted(placed.items()):
        known = before.roster.by_label.get(period.label)
        usable = [c for c in rivals if not c.info.problem and not any(other.supersedes(c) for other in rivals)]
        if len({claim.info.generation for claim in usable}) > 1:
            until = before.disputes.get(period.label, now + DISPUTE_SECONDS)
            kept = [c for c in usable if known and not known.info.problem and c.info == known.info and now < until]
            if kept:
                disputes[period.label] = until
            usable, rivals = kept, [_disputed(usable)]
        info = usable[0].info if usable else _failed(period, rivals, known)
        members.append(Member(period, info, api))
        servers[period.label] = tuple(claim.server for claim in usable)
    roster = Roster(norm.calendar, norm.embedder, tuple(members), tuple(dict.fromkeys(unplaced)))
    return Settlement(before.roster if roster == before.roster else roster, servers, disputes)


def _build(info: PartitionInfo) -> tuple[Calendar, str, int]:
    return info.calendar, info.embedder, info.dimensions


def _norm(claims: Sequence[Claim], before: Roster) -> PartitionInfo:
    """A partition built as most periods are; in a tie, as those in use, or else the oldest. Replicas count once."""
    described = sorted((claim.info for claim in claims if claim.info.embedder), key=lambda info: info.period)
    votes = Counter(build for build, _ in {(_build(info), info.period) for info in described})
    in_use = before.calendar, before.embedder
    # A store whose manifests are all damaged still knows its calendar.
    told = next((claim.info.calendar for claim in claims if claim.info.calendar != Calendar()), before.calendar)
    return max(
        described,
        key=lambda info: (votes[_build(info)], (info.calendar, info.embedder) == in_use),
        default=PartitionInfo("", "", told, before.embedder, 0),
    )


def _checked(claim: Claim, norm: PartitionInfo) -> Claim:
    info = claim.info
    if info.protocol < PROTOCOL:
        problem = (
            f"The server at {claim.server} is too old for this federator. Upgrade eragraph there and start it again; "
            "its files need no change."
        )
        return Claim.unknown(claim.server, info.period, problem)
    is_alike = (info.calendar, info.dimensions) == (norm.calendar, norm.dimensions)
    if not info.embedder or (is_alike and same_embedder(info.embedder, norm.embedder)):
        return claim
    if info.calendar != norm.calendar:
        problem = (
            f"{info.period} at {claim.server} is refused: its calendar is {_spell(info.calendar)}, and the "
            f"federation's is {_spell(norm.calendar)}. Index its files into a new store with "
            "`eragraph index PATH --store DIR --like FEDERATOR`."
        )
    else:
        problem = (
            f"{info.period} at {claim.server} is refused: its embedder is {info.embedder} ({info.dimensions} "
            f"dimensions), and the federation's is {norm.embedder} ({norm.dimensions}). Run "
            f"`eragraph rebuild --store DIR --embedder {norm.embedder}` on its store."
        )
    return Claim.unknown(claim.server, info.period, problem)


def _spell(calendar: Calendar) -> str:
    return f"--by {calendar.by} --fiscal-year-start {calendar.fiscal_year_start}"


def _place(label: str, calendar: Calendar) -> Period | None:
    """The period of this name, if it is one of the calendar's own."""
    try:
        period = calendar.parse(label)
    except UsageError:
        return None
    return period if calendar.period_of(period.span.start) == period else None


def _disputed(rivals: Sequence[Claim]) -> Claim:
    held = " and ".join(f"{claim.info.generation[:12]} at {claim.server}" for claim in rivals)
    problem = f"Its servers hold different generations: {held}. Stop the wrong one, or give it the right files."
    return Claim.unknown(rivals[0].server, rivals[0].info.period, problem)


def _failed(period: Period, claims: Sequence[Claim], known: Member | None) -> PartitionInfo:
    """Keeps the last generation that was known, so that what the federator derived from it still stands."""
    problems = [claim.info.problem or f"{claim.server} holds a generation that has been replaced." for claim in claims]
    last = known.info if known and known.info.generation else max((c.info for c in claims), key=lambda i: i.generation)
    return replace(last, period=period.label, problem=" ".join(dict.fromkeys(problems)))
