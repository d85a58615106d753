"""Part of one document: the text around a quote, a page, a section or its outline."""

from eragraph.federator.members.coverage import coverage_of
from eragraph.federator.members.evidence import key_of, shown_date, to_evidence
from eragraph.federator.members.fanout import FanOut
from eragraph.federator.members.snapshot import Snapshot
from eragraph.federator.operations.requests import bind_scope
from eragraph.shared.api.answers import Evidence
from eragraph.shared.api.federator import Reading
from eragraph.shared.api.partition import FetchRequest, ReadReply
from eragraph.shared.api.queries import ReadQuery
from eragraph.shared.api.text import ReadRequest
from eragraph.shared.errors import NotFoundError, UnavailableError


async def read(query: ReadQuery, snapshot: Snapshot, fan: FanOut) -> Reading:
    scope, id_ = await bind_scope(query, snapshot, fan), query.id.strip()
    period, key = await key_of(id_, fan)
    members = [member for member in scope.asked if period in ("", member.period.label)]
    replies = await fan.gather(
        members,
        lambda member: member.api.read(
            ReadRequest(
                member.ref,
                scope.filters[member.period.label],
                query.characters,
                document=id_,
                key=key,
                page=query.page,
                section=query.section or "",
                outline=query.outline,
                start=query.start,
                with_places=query.quotes,
            )
        ),
    )
    for period, reply in replies.items():
        if document := reply.document:
            if not reply.found:
                raise NotFoundError(_lacking(query, reply))
            outline = "\n".join("  " * heading.depth + heading.text for heading in reply.outline)
            evidence = await _quotes(period, reply, fan) if reply.places else ()
            return Reading(
                text=reply.text or outline,
                document=document.id,
                start=reply.start,
                end=reply.end,
                page=reply.page,
                title=document.title,
                subject=document.subject,
                version=document.version or None,
                date=shown_date(document, fan.roster),
                period=period,
                source=document.source,
                context=reply.context,
                length=reply.length,
                pages=reply.pages,
                next_start=reply.next_start,
                outline=reply.outline,
                tables=reply.tables,
                coverage=coverage_of(fan, [fan.roster.by_label[period]], (), query.require_all),
                evidence=evidence,
            )
    if failed := fan.failures(members):
        raise UnavailableError(f'"{id_}" may be in {failed[0].period}, which cannot be asked: {failed[0].reason}')
    raise NotFoundError(
        f'No quote or document in scope has the id "{id_}". Its text may have been changed or removed. '
        "`search`, `grep` and `documents` give ids."
    )


async def _quotes(period: str, reply: ReadReply, fan: FanOut) -> tuple[Evidence, ...]:
    members = [fan.roster.by_label[period]]
    fetched = await fan.gather(members, lambda member: member.api.fetch(FetchRequest(member.ref, places=reply.places)))
    quotes = (quote for own in fetched.values() for quote in own.quotes)
    return tuple(to_evidence(fan.roster, period, quote, n) for n, quote in enumerate(quotes, 1))


def _lacking(query: ReadQuery, reply: ReadReply) -> str:
    if query.page is not None and not reply.pages:
        return "This document has no pages. Read it from its start, or by section."
    if query.section:
        where = f" on page {query.page}" if query.page else ""
        return f'This document has no section "{query.section}"{where}. Its outline lists those that it has.'
    if query.page is not None:
        return f"This document has no text on page {query.page}. Its last page is {reply.pages}."
    if query.speaker:
        return f"{query.speaker} says nothing here."
    return f"There is no text here: the document has {reply.length:,} characters."
