"""Quotes as the evidence that users see."""

from collections.abc import Iterable, Mapping

from eragraph.federator.members.fanout import FanOut
from eragraph.federator.members.roster import Roster
from eragraph.shared.api.answers import Evidence
from eragraph.shared.api.partition import DocumentInfo, Quote
from eragraph.shared.errors import NotFoundError


def to_evidence(
    roster: Roster,
    period: str,
    quote: Quote,
    n: int = 1,
    score: float = 0.0,
    superseded: bool = False,
    forecast: bool = False,
) -> Evidence:
    document = quote.document
    return Evidence(
        n=n,
        period=period,
        document=document.id,
        title=document.title,
        subject=document.subject,
        date=shown_date(document, roster),
        source=document.source,
        page=quote.page,
        start=quote.start,
        end=quote.end,
        context=quote.context,
        superseded=superseded,
        text=quote.text,
        id=f"{period}:{roster.by_label[period].info.generation}:{quote.passage}",
        score=round(score, 3),
        forecast=forecast,
        version=document.version or None,
    )


def shown_date(document: DocumentInfo, roster: Roster) -> str | None:
    """A day in the text only sharpens a date longer than a month. An earlier day may be a former version's."""
    stated, filed = document.stated_date, document.date
    if stated and stated >= filed.start and (filed.end - filed.start).days > 31:
        return stated.isoformat()
    return roster.date_of(filed)


def locate(roster: Roster, evidence_id: str) -> tuple[str, int]:
    """The period and passage that an evidence id stands for."""
    period, generation, passage = [*evidence_id.split(":"), "", ""][:3]
    member = roster.by_label.get(period)
    if not (member and member.info.generation == generation and passage.isascii() and passage.isdigit()):
        raise NotFoundError(f'There is no evidence "{evidence_id[:80]}": its period may have been rebuilt. Ask again.')
    if len(passage) > 12 or int(passage) >= member.info.passages:
        raise NotFoundError(f'There is no evidence "{evidence_id[:80]}" in {period}.')
    return period, int(passage)


Source = tuple[str, int]
"""A period, and a passage of it."""


async def fetch_evidence(fan: FanOut, sources: Iterable[Source | None]) -> dict[Source, Evidence]:
    """Numbered in the order given. Those of a period that fails are left out."""
    wanted = list(dict.fromkeys(filter(None, sources)))
    quotes = await fan.fetch(wanted)
    fetched = (source for source in wanted if source in quotes)
    return {source: to_evidence(fan.roster, source[0], quotes[source], n) for n, source in enumerate(fetched, 1)}


def cited(source: Source | None, evidence: Mapping[Source, Evidence]) -> tuple[Evidence, ...]:
    return (evidence[source],) if source and source in evidence else ()
