"""What the operations share: their scope as periods and filters, and the entities that they name."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date

from eragraph.federator.members.coverage import coverage_of
from eragraph.federator.members.fanout import FanOut
from eragraph.federator.members.roster import Member, Roster
from eragraph.federator.members.snapshot import Snapshot
from eragraph.federator.versions.products import Product, choose
from eragraph.federator.versions.register import ids_by_period
from eragraph.federator.versions.series import Versions
from eragraph.shared.api.answers import Coverage
from eragraph.shared.api.federator import AlignedEntity
from eragraph.shared.api.partition import DocumentsRequest
from eragraph.shared.api.queries import MAX_NAME_CHARACTERS, Scope
from eragraph.shared.api.scope import NO_FILTER, Filter
from eragraph.shared.errors import NotFoundError, UsageError
from eragraph.shared.periods import Calendar, DateRange, merged

_LONGEST_TITLE = 1_000


@dataclass(frozen=True, slots=True)
class BoundScope:
    spans: tuple[DateRange, ...]
    members: tuple[Member, ...]
    """The periods that those dates cover."""
    filters: Mapping[str, Filter]
    """For each of them in which a document may pass, oldest first."""
    expected: tuple[DateRange, ...]
    """The dates for which a period that is not indexed is worth naming."""
    require_all: bool = False

    @property
    def asked(self) -> list[Member]:
        return [member for member in self.members if member.period.label in self.filters]

    def coverage(self, fan: FanOut) -> Coverage:
        return coverage_of(fan, self.members, self.expected, self.require_all)

    def require_periods(self, roster: Roster) -> None:
        if not (roster.members or roster.unplaced):
            raise NotFoundError("No period is indexed yet.")
        if not (self.members or roster.unplaced):
            asked = ", ".join(map(roster.date_label, self.spans)) or "those dates"
            held = [member.period.label for member in roster.dated or roster.members]
            raise NotFoundError(f"Nothing is indexed for {asked}. The periods run from {held[0]} to {held[-1]}.")


def parse_periods(text: str | None, calendar: Calendar) -> tuple[DateRange, ...]:
    """`P`, `A..B`, or several with commas. They are given in order and without overlap."""
    return merged(map(calendar.parse_range, text.split(","))) if text else (DateRange(),)


async def bind_scope(scope: Scope, snapshot: Snapshot, fan: FanOut, within: Sequence[DateRange] = ()) -> BoundScope:
    """`within` narrows its dates further."""
    roster = fan.roster
    spans = parse_periods(scope.period, roster.calendar)
    if within:
        spans = tuple(both for span in spans for other in within if (both := span.intersection(other)))
    titled, superseded = await _versions_titled(scope.title, snapshot, fan), {}
    if scope.as_of:
        until = DateRange(end=roster.calendar.parse(scope.as_of).span.end)
        spans = tuple(filter(None, (span.intersection(until) for span in spans)))
        superseded = _superseded(await snapshot.register.versions(fan), until.end)
    subjects = [snapshot.presence(entity) for name in scope.subjects for entity in subjects_named(name, snapshot, fan)]
    holders = await periods_holding(scope.documents, fan)
    if scope.version:
        numbered = {
            d.id: d.period for product in await versions_named(scope.version, snapshot, fan) for d in product.documents
        }
        holders = {id_: period for id_, period in numbered.items() if id_ in holders or not scope.documents}
    members, filters = tuple(roster.overlapping(spans)), {}
    is_only_dates = not (subjects or scope.metadata or scope.documents or scope.version or scope.speaker or scope.title)
    is_all_time = spans == (DateRange(),)
    for member in members:
        period, own = member.period.label, member.period.span
        dates = () if is_all_time or any(span.covers(own) for span in spans) else tuple(filter(own.overlaps, spans))
        if is_only_dates and not dates and period not in superseded:
            filters[period] = NO_FILTER
            continue
        wanted = Filter(
            dates=dates,
            subjects=tuple(id_ for held in subjects if period in held.subject_in for id_ in held.ids[period]),
            metadata=scope.metadata,
            ids=tuple(id_ for id_, holder in holders.items() if holder == period),
            speaker=scope.speaker or "",
            title=(scope.title or "").strip(),
            documents=titled.get(period, ()),
            without=superseded.get(period, ()),
        )
        ruled_out = (subjects and not wanted.subjects) or ((scope.documents or scope.version) and not wanted.ids)
        if not ruled_out:
            filters[period] = wanted
    expected = () if scope.as_of or scope.documents or scope.version else spans
    return BoundScope(spans, members, filters, expected, scope.require_all)


async def _versions_titled(title: str | None, snapshot: Snapshot, fan: FanOut) -> dict[str, tuple[str, ...]]:
    """By period. A series that bore the title once is meant whole."""
    if title is None:
        return {}
    if not 0 < len(title.strip()) <= _LONGEST_TITLE:
        raise UsageError(f"A title must have from 1 to {_LONGEST_TITLE:,} characters.")
    versions = await snapshot.register.versions(fan)
    return ids_by_period(version for series in versions.titled(title.strip()) for version in series.versions)


def _superseded(versions: Versions, end: date) -> dict[str, tuple[str, ...]]:
    in_force = ((series, series.in_force(end)) for series in versions.series)
    return ids_by_period(v for series, last in in_force if last for v in series.before(last))


async def versions_named(choice: str, snapshot: Snapshot, fan: FanOut) -> list[Product]:
    """A version that no period has is an error, unless a period that failed may have it."""
    try:
        return choose(choice, await snapshot.register.products(fan))
    except NotFoundError:
        if fan.failures(fan.roster.members):
            return []
        raise


def subjects_named(name: str, snapshot: Snapshot, fan: FanOut) -> list[AlignedEntity]:
    if subjects := [entity for entity in entities_called(name, snapshot) if snapshot.presence(entity).subject_in]:
        return subjects
    failed = len(fan.failures(fan.roster.members))
    raise not_found("No document has the subject", name, snapshot, failed, only_subjects=True)


async def periods_holding(documents: Sequence[str], fan: FanOut) -> dict[str, str]:
    """By document id. One that no period has is an error, unless a period that failed may have it."""
    if not documents:
        return {}
    ids, members = tuple(map(str.strip, documents)), fan.roster.members
    replies = await fan.gather(members, lambda member: member.api.list_documents(DocumentsRequest(member.ref, ids)))
    holders = {document.id: period for period, held in replies.items() for document in held}
    if (unknown := [id_ for id_ in ids if id_ not in holders]) and not fan.failures(members):
        raise NotFoundError(f'No document has the id "{unknown[0][:80]}". `documents` lists them.')
    return holders


def entities_called(name: str, snapshot: Snapshot) -> list[AlignedEntity]:
    """The likeliest first: a subject, then one that is spelled just so, then the most mentioned."""
    if not 0 < len(name.strip()) <= MAX_NAME_CHARACTERS:
        raise UsageError(f"A name must have from 1 to {MAX_NAME_CHARACTERS:,} characters.")

    def likelihood(entity: AlignedEntity) -> tuple[bool, bool, int]:
        presence = snapshot.presence(entity)
        # People type names in lower case too, so that spelling tells nothing.
        spelled = not name.islower() and name.strip() in presence.names
        return bool(presence.subject_in), spelled, sum(mention.count for mention in entity.mentions)

    return sorted(snapshot.alignment.find(name.strip()), key=likelihood, reverse=True)


def not_found(lead: str, name: str, snapshot: Snapshot, failed: int = 0, only_subjects: bool = False) -> NotFoundError:
    near = snapshot.alignment.suggest(name)
    if only_subjects:
        near = [own for own in near if any(snapshot.presence(one).subject_in for one in snapshot.alignment.find(own))]
    caveat = f" in the periods that replied ({failed} failed)" if failed else ""
    return NotFoundError(f'{lead} "{name}"{caveat}.' + (f" Near names: {', '.join(near)}." if near else ""))
