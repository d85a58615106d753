"""Listing what the federation holds: partitions, documents and entities."""

from collections.abc import Collection, Sequence
from functools import partial
from itertools import compress

from eragraph.federator.members.coverage import coverage_of
from eragraph.federator.members.fanout import FanOut
from eragraph.federator.members.roster import Member, Roster
from eragraph.federator.members.snapshot import Snapshot
from eragraph.shared.api.federator import (
    AlignedEntity,
    IndexedDocument,
    ListDocumentsRequest,
    ListEntitiesRequest,
)
from eragraph.shared.api.partition import DocumentInfo, DocumentsRequest, TermStatsRequest
from eragraph.shared.errors import NotFoundError, UnavailableError, UsageError
from eragraph.shared.periods import DateRange
from eragraph.shared.terms import terms

_NO_LIMIT = 2**62


async def documents(request: ListDocumentsRequest, fan: FanOut) -> list[IndexedDocument]:
    """A list with a period missing would pass for the whole, so unless that is allowed it fails the call."""
    roster = fan.roster
    span = roster.calendar.parse_range(request.period) if request.period else DateRange()
    if request.offset < 0 or (request.limit is not None and request.limit < 1):
        raise UsageError("The offset must be at least 0, and the limit at least 1.")
    members = roster.overlapping([span])
    found = [
        IndexedDocument.of(document, period, roster.date_of(document.date))
        for period, held in (await _page(request, members, span, fan)).items()
        for document in held
    ]
    if not (request.id and found):
        coverage_of(fan, members, (), require_all=bool(request.id) or not request.allow_partial)
    if request.id and not found:
        raise NotFoundError(f'No document has the id "{request.id[:80]}".')
    return found


async def _page(
    request: ListDocumentsRequest, members: Sequence[Member], span: DateRange, fan: FanOut
) -> dict[str, list[DocumentInfo]]:
    """By period. The roster counts each period's documents, so only those that the page reaches are asked for."""
    ids, first = (request.id,) if request.id else (), request.offset
    end = min(first + (request.limit or _NO_LIMIT), _NO_LIMIT)

    async def matching(member: Member) -> list[DocumentInfo]:
        asked = DocumentsRequest(member.ref, ids, (), request.with_text, span, 0, end, request.with_blocks)
        return await member.api.list_documents(asked)

    async def part(member: Member) -> list[DocumentInfo]:
        rows = wanted[member.period.label]
        asked = DocumentsRequest(
            member.ref, (), (), request.with_text, None, rows.start, len(rows), request.with_blocks
        )
        return await member.api.list_documents(asked)

    uncounted = [m for m in members if ids or m.period.span.start < span.start or m.period.span.end > span.end]
    matched = await fan.gather(uncounted, matching)
    wanted, before = {}, 0
    for member in members:
        label = member.period.label
        count = len(matched[label]) if label in matched else 0 if fan.is_down(member) else member.info.documents
        if rows := range(max(0, first - before), min(count, end - before)):
            wanted[label] = rows
        before += count
    parts = await fan.gather((fan.roster.by_label[label] for label in wanted if label not in matched), part)
    return {
        label: matched[label][rows.start : rows.stop] if label in matched else parts.get(label, [])
        for label, rows in wanted.items()
    }


async def find_documents(fan: FanOut, ids: Collection[str], likely: Collection[str]) -> dict[str, IndexedDocument]:
    """Those of the documents that can be reached, with their text. The `likely` periods are asked first."""
    roster, found = fan.roster, dict[str, IndexedDocument]()
    for first in (True, False):
        if missing := tuple(key for key in ids if key not in found):
            members = [member for member in roster.members if (member.period.label in likely) == first]
            replies = await fan.gather(members, partial(_with_text, missing))
            for period, held in replies.items():
                found |= {one.id: IndexedDocument.of(one, period, roster.date_of(one.date)) for one in held}
    return found


async def find_names(fan: FanOut, names: Collection[str]) -> frozenset[str]:
    """Those of the names of which some period has every word."""
    asked = tuple({term for name in names for term in terms(name)})
    members = fan.roster.members if asked else ()
    replies = await fan.gather(members, lambda member: member.api.term_stats(TermStatsRequest(member.ref, asked)))
    vocabularies = [set(compress(asked, reply.frequencies)) for reply in replies.values()]
    return frozenset(name for name in names if any(map(set(terms(name)).issubset, vocabularies)))


async def _with_text(ids: tuple[str, ...], member: Member) -> list[DocumentInfo]:
    return await member.api.list_documents(DocumentsRequest(member.ref, ids, (), True))


def entities(request: ListEntitiesRequest, snapshot: Snapshot) -> list[AlignedEntity]:
    if request.limit is not None and not 0 < request.limit < 2**63:
        raise UsageError(f"The limit must be at least 1, not {request.limit}.")
    snapshot.require_entities()
    exact = snapshot.alignment.find(request.name) if request.name else []
    others = snapshot.alignment.entities(request.limit, request.name or "")
    return [*exact, *(entity for entity in others if entity not in exact)][: request.limit]


def settings(roster: Roster) -> str:
    for member in reversed(roster.members):
        if member.info.settings:
            return member.info.settings
    raise UnavailableError("No partition has been reached yet, so the federation's build settings are not known.")
