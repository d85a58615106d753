"""Quotes as the evidence that users see."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping

from eragraph.federator.members.fanout import FanOut
from eragraph.federator.members.roster import Roster
from eragraph.shared.api.answers import Evidence
from eragraph.shared.api.partition import DocumentInfo, FetchRequest, Quote
from eragraph.shared.api.text import NO_PASSAGE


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
        id=quote_id(period, quote),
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


def quote_id(period: str, quote: Quote) -> str:
    return f"{period}:{quote.key}"


async def key_of(id_: str, fan: FanOut) -> tuple[str, str]:
    """The period and the key in a quote's id; both empty for any other id.

    Saved answers may hold ids of the form `PERIOD:GENERATION:PASSAGE`, which last as long as that generation.
    """
    period, _, key = id_.partition(":")
    if not (key and (member := fan.roster.by_label.get(period))):
        return "", ""
    if (numbered := re.fullmatch(r"(\w+):([0-9]{1,12})", key)) and numbered[1] == member.info.generation:
        passages = [(period, int(numbered[2]))] if int(numbered[2]) < member.info.passages else []
        return period, next((quote.key for quote in (await fan.fetch(passages)).values()), key)
    return period, key


async def locate(fan: FanOut, ids: Iterable[str]) -> dict[str, tuple[str, int]]:
    """The period and the passage of each id whose text is still there. A line outside all passages has none."""
    wanted, keys = {id_: await key_of(id_, fan) for id_ in ids}, defaultdict(list)
    for period, key in wanted.values():
        keys[period].append(key)
    replies = await fan.gather(
        (fan.roster.by_label[period] for period in keys if period),
        lambda member: member.api.fetch(FetchRequest(member.ref, keys=tuple(keys[member.period.label]))),
    )
    rows = {(period, quote.key): quote.passage for period, reply in replies.items() for quote in reply.quotes}
    return {id_: (own[0], rows[own]) for id_, own in wanted.items() if rows.get(own, NO_PASSAGE) != NO_PASSAGE}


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
