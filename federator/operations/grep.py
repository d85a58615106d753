"""Every place where some phrases stand, in every period in scope."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from eragraph.federator.members.evidence import shown_date, to_evidence
from eragraph.federator.members.fanout import FanOut
from eragraph.federator.members.roster import Member, Roster
from eragraph.federator.members.snapshot import Snapshot
from eragraph.federator.operations.requests import bind_scope, entities_called
from eragraph.federator.search.seekers import spellings_of
from eragraph.shared.api.answers import Coverage
from eragraph.shared.api.federator import MatchedDocument, Matches
from eragraph.shared.api.partition import FetchRequest, GreppedDocument, GrepReply, Quote
from eragraph.shared.api.queries import GrepQuery
from eragraph.shared.api.scope import NO_FILTER, Filter, PartitionRef
from eragraph.shared.api.text import GrepRequest, Phrase, Spelling
from eragraph.shared.errors import UsageError
from eragraph.shared.periods import UNDATED
from eragraph.shared.versions import version_key

_MOST_SPELLINGS = 50


@dataclass(frozen=True, slots=True)
class Places:
    """What `grep` finds, as the partitions give it. Each document and quote comes with its period."""

    documents: tuple[tuple[str, GreppedDocument], ...]
    """Oldest first: those that match, and among them, if they were asked for, those that do not."""
    of: int
    quotes: tuple[tuple[str, Quote], ...]
    total: int
    spellings: tuple[Spelling, ...]
    coverage: Coverage


async def grep(query: GrepQuery, snapshot: Snapshot, fan: FanOut) -> Matches:
    return as_matches(query, await find_places(query, snapshot, fan), fan.roster)


async def find_places(query: GrepQuery, snapshot: Snapshot, fan: FanOut) -> Places:
    if query.without and not query.phrases:
        raise UsageError("--not needs a phrase to look for. To list the documents that lack one, use --missing.")
    scope = await bind_scope(query, snapshot, fan)
    phrases, without = (tuple(_phrase(text, query, snapshot) for text in own) for own in (query.phrases, query.without))

    def request(partition: PartitionRef, wanted: Filter, quotes: int = 0) -> GrepRequest:
        return GrepRequest(
            partition,
            wanted,
            phrases,
            all_phrases=query.all_phrases,
            with_headings=query.with_headings,
            without=without,
            missing=query.missing,
            newest_first=query.newest_first,
            each_document=query.each_document,
            places=query.offset + query.limit,
            quotes=0 if query.offset else quotes,
        )

    done: dict[str, GrepReply | None] = {}
    if phrases and not query.missing:
        unfiltered = [member for member in scope.members if scope.filters.get(member.period.label) is NO_FILTER]
        done = await fan.grep_many(unfiltered, request(PartitionRef("", ""), NO_FILTER, query.limit))
    left = [member for member in scope.asked if member.period.label not in done]
    # Where they are few, each sends its share of the first page, which saves a second call.
    share = query.limit // max(1, len(left))
    done |= await fan.gather(left, lambda m: m.api.grep(request(m.ref, scope.filters[m.period.label], share)))
    replies = {period: reply for period in scope.filters if (reply := done.get(period))}
    passed_over = sum(fan.roster.by_label[period].info.documents for period, reply in done.items() if not reply)
    replies = {period: replies[period] for period in _in_order(replies, newest_first=False)}
    quotes = await _quotes(replies, dict(_page(replies, query)), fan)
    # A period that fails half way is reported as failed, and so must not be counted.
    replies = {period: reply for period, reply in replies.items() if not fan.is_down(fan.roster.by_label[period])}
    spellings = Counter[str]()
    for reply in replies.values():
        spellings.update({spelling.text: spelling.count for spelling in reply.spellings})
    return Places(
        documents=tuple((period, document) for period, reply in replies.items() for document in reply.listed),
        of=passed_over + sum(reply.documents for reply in replies.values()),
        quotes=quotes,
        total=sum(reply.total for reply in replies.values()),
        spellings=tuple(Spelling(*entry) for entry in spellings.most_common(_MOST_SPELLINGS)),
        coverage=scope.coverage(fan),
    )


async def _quotes(replies: dict[str, GrepReply], page: dict[str, slice], fan: FanOut) -> tuple[tuple[str, Quote], ...]:
    async def quoted(member: Member) -> tuple[Quote, ...]:
        reply, part = replies[member.period.label], page[member.period.label]
        if len(reply.quotes[part]) == len(reply.places[part]):
            return reply.quotes[part]
        return (await member.api.fetch(FetchRequest(member.ref, places=reply.places[part]))).quotes

    found = await fan.gather((fan.roster.by_label[period] for period in page), quoted)
    return tuple((period, quote) for period, quotes in found.items() for quote in quotes)


def as_matches(query: GrepQuery, found: Places, roster: Roster) -> Matches:
    def listed(matches: bool) -> tuple[MatchedDocument, ...]:
        return tuple(
            MatchedDocument(
                info.id,
                info.title,
                shown_date(info, roster),
                period,
                info.source,
                own.count,
                info.subject,
                info.version or None,
            )
            for period, own in found.documents
            if own.matches == matches
            for info in [own.document]
        )

    documents, following = listed(True), query.offset + query.limit
    return Matches(
        count=len(documents),
        of=found.of,
        documents=documents,
        evidence=tuple(to_evidence(roster, *quoted, n) for n, quoted in enumerate(found.quotes, query.offset + 1)),
        total=found.total,
        next_offset=following if following < found.total else None,
        spellings=found.spellings,
        missing=listed(False),
        coverage=found.coverage,
    )


def _phrase(text: str, query: GrepQuery, snapshot: Snapshot) -> Phrase:
    named = entities_called(text, snapshot)[:1] if query.forms else ()
    spellings = dict.fromkeys([text.strip(), *(name for entity in named for name in spellings_of(entity))])
    return Phrase(tuple(spellings), query.case_sensitive, query.forms)


def _in_order(replies: dict[str, GrepReply], newest_first: bool) -> list[str]:
    """What has no date comes last in either order, unless version numbers show that it comes first."""
    numbers = {period: [own.document.version for own in r.listed if own.matches] for period, r in replies.items()}
    every = sorted((number for own in numbers.values() for number in own), key=version_key, reverse=newest_first)
    leads = bool(every) and all(every) and every[0] in numbers.get(UNDATED, ())
    return sorted(reversed(replies) if newest_first else replies, key=lambda period: (period == UNDATED) != leads)


def _page(replies: dict[str, GrepReply], query: GrepQuery) -> Iterator[tuple[str, slice]]:
    """Which of each period's places are on it."""
    first, after = query.offset, query.offset + query.limit
    for period in _in_order(replies, query.newest_first):
        if replies[period].places[part := slice(max(0, first), max(0, after))]:
            yield period, part
        first, after = first - replies[period].total, after - replies[period].total
