"""Each operation's reply as a model reads it: short, with ids to go on from, and saying how to get more."""

import json
import re
from bisect import bisect
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate

from eragraph.shared.api.answers import LOW, Answer, Evidence, Question
from eragraph.shared.api.federator import (
    Change,
    Diff,
    Figures,
    Matches,
    PartitionStatus,
    Reading,
    SearchResults,
    Themes,
    Timeline,
)
from eragraph.shared.api.queries import GrepQuery, ReadQuery, SearchQuery
from eragraph.shared.footnotes import MARK
from eragraph.shared.tools.lines import (
    any_of,
    clipped,
    counted,
    coverage_lines,
    document_lines,
    named,
    place_of,
    quote_lines,
    reading_lines,
    rolled_up,
    some,
    tally_line,
    text_of,
)

_QUOTE, _SHORT_QUOTE, _RESULT = 280, 160, 500
_PERIODS, _MANY_PERIODS, _SOURCES = 14, 48, 6
# A short row takes as much room as a sentence, with its title and headings.
_WORDS_IN_A_RESULT = 30
_ANSWER_CHARACTERS_FOR_A_WORD = 3
_PATTERN = re.compile(r"[|*\\^]|\.[+?]")


def answer(question: Question, reply: Answer) -> Iterator[str]:
    lines = reply.answer.splitlines()
    room = _ANSWER_CHARACTERS_FOR_A_WORD * question.evidence_words
    # A model's answer is prose, which cannot be cut as a list of quotes can.
    kept = len(lines) if reply.usage.calls else 1 + bisect(list(accumulate(map(len, lines))), room)
    yield from _cited("\n".join(lines[:kept]), reply.evidence)
    if kept < len(lines):
        yield f"[{counted(len(lines) - kept, 'more line')}: raise evidence_words above {question.evidence_words}.]"
    if reply.confidence == LOW:
        yield "Confidence is low: check with grep or read before you rely on this."
    yield from (*reply.warnings, *coverage_lines(reply.coverage))
    if reply.query:
        yield f"Understood as: {reply.query.command}"


def figures(_: object, reply: Figures) -> Iterator[str]:
    yield from _cited(reply.text, reply.evidence)
    if not reply.series:
        yield "Try the words that the documents use, or grep for the row's label and read its table."
    yield from (*reply.warnings, *coverage_lines(reply.coverage))


def _cited(text: str, evidence: Sequence[Evidence]) -> Iterator[str]:
    """With each quote's id in place of its number, and then where the first few stand."""
    quotes = {str(quote.n): quote for quote in evidence}
    yield from MARK.sub(lambda n: f"[{quotes[n[1]].id}]" if n[1] in quotes else n[0], text).splitlines()
    cited = [quotes[n] for n in dict.fromkeys(MARK.findall(text)) if n in quotes]
    yield from (f"[{quote.id}] {named(quote)} {place_of(quote)}".rstrip() for quote in cited[:_SOURCES])


def search(query: SearchQuery, reply: SearchResults) -> Iterator[str]:
    results = [
        {
            "id": quote.id,
            "title": f"{named(quote)} {place_of(quote)}".rstrip(),
            "url": quote.source,
            "text": clipped(text_of(quote), _RESULT),
        }
        for quote in reply.evidence[: 1 + query.evidence_words // _WORDS_IN_A_RESULT]
    ]
    notes = [*reply.warnings, *coverage_lines(reply.coverage)]
    yield json.dumps({"results": results} | ({"notes": notes} if notes else {}), ensure_ascii=False)


def fetch(query: ReadQuery, reply: Reading) -> Iterator[str]:
    _, place, _, *text = reading_lines(reply)
    about = {"document": reply.document, "place": place, "next_start": reply.next_start}
    fetched = {"id": query.id, "title": named(reply), "text": "\n".join(text), "url": reply.source, "metadata": about}
    yield json.dumps(fetched, ensure_ascii=False)


def read(_: object, reply: Reading) -> Iterator[str]:
    yield from reading_lines(reply)
    if reply.outline:
        yield "[With section, outline gives that section's own headings.]"
    if reply.next_start is not None:
        yield f"[It goes on: repeat with start={reply.next_start}.]"


def grep(query: GrepQuery, reply: Matches) -> Iterator[str]:
    yield tally_line(reply)
    yield from coverage_lines(reply.coverage)
    if not reply.of:
        yield "Call documents to see what there is."
    elif not reply.count and any(map(_PATTERN.search, query.phrases)):
        yield "A phrase is literal, not a regular expression. For alternatives, give a list of phrases."
    elif not reply.count:
        yield f"Try fewer words, {'' if query.forms else 'forms=true, '}or search."
    places = Counter[str]()
    for document in reply.documents:
        places[document.period] += document.count
    if reply.next_offset and len(places) > 1 and not query.offset:
        yield f"Places by time: {rolled_up(places, _PERIODS)}."
    yield from quote_lines(reply.evidence, _QUOTE, any_of(spelling.text for spelling in reply.spellings))
    if reply.missing:
        yield f"Not in: {some(list(map(named, reply.missing)), _PERIODS)}."
    if reply.next_offset:
        yield (
            f"[Quotes {query.offset + 1}-{reply.next_offset} of {reply.total:,}. "
            f"More: offset={reply.next_offset}; or narrow the scope.]"
        )


def documents(query: GrepQuery, reply: Matches) -> Iterator[str]:
    listed, after = reply.documents[::-1] if query.newest_first else reply.documents, query.offset + query.limit
    yield f"{counted(reply.count, 'document')}, {'newest' if query.newest_first else 'oldest'} first."
    yield from coverage_lines(reply.coverage)
    if after < reply.count and not query.offset:
        yield f"By time: {rolled_up(Counter(document.period for document in reply.documents), _PERIODS)}."
    yield from document_lines(listed[query.offset : after])
    if after < reply.count:
        yield f"[More: offset={after}; or narrow by period, subject or title.]"


def timeline(_: object, reply: Timeline) -> Iterator[str]:
    counts = {step.period: step.mentions for step in reply.periods if step.state in ("mentioned", "not_mentioned")}
    mentioned = [step for step in reply.periods if step.mentions]
    total = counted(sum(step.mentions or 0 for step in mentioned), "passage")
    yield f"{reply.entity.name}: {total}, in {len(mentioned)} of {counted(len(counts), 'period')} with documents."
    yield from coverage_lines(reply.coverage)
    names = list(dict.fromkeys(name for step in mentioned for name in step.names if name != reply.entity.name))
    if names:
        yield f"Also called {some(names)}."
    yield rolled_up({period: count or 0 for period, count in counts.items()}, _MANY_PERIODS)
    showing = any_of([reply.entity.name, *names])
    if mentioned:
        ends = {"First": mentioned[0], "Most": max(mentioned, key=lambda s: s.mentions or 0), "Last": mentioned[-1]}
        for step in {step.period: step for step in ends.values()}.values():
            roles = ", ".join(role for role, own in ends.items() if own is step)
            yield f"{roles}: {step.period}, with {some([other.name for other in step.neighbours]) or 'no other name'}"
            yield from quote_lines(step.evidence, _QUOTE, showing)
    yield from (f"Another entity has this name: timeline of {other.id}." for other in reply.namesakes[:_SOURCES])


def diff(_: object, reply: Diff) -> Iterator[str]:
    def heading(title: str, name: str) -> str:
        shown = len(getattr(reply, name))
        return f"{title} ({shown} of {reply.totals.get(name, shown):,}):"

    yield f"{reply.before} ({reply.passages_before:,} passages) to {reply.after} ({reply.passages_after:,})."
    yield from (*reply.warnings, *coverage_lines(reply.coverage))
    if reply.not_covered:
        yield f"Left out, for want of documents on both sides: {some(reply.not_covered)}."
    for title, name in (("Passages, new or rising", "gained"), ("Passages, gone or falling", "lost")):
        if changes := getattr(reply, name):
            yield f"{heading(title, name)} {'; '.join(map(_change, changes))}"
    if reply.changed:
        yield heading("Changed values", "changed")
    for value in reply.changed:
        old, new = value.evidence_before.id, value.evidence_after.id
        measure = clipped(f"{value.subject} {value.measure}", _SHORT_QUOTE)
        yield f"  {measure}: {value.before} [{old}] to {value.after} [{new}]"
    if reply.wording:
        yield heading("Wording", "wording")
    for change in reply.wording:
        yield f"  {change.change}" + f" under {clipped(change.section, _SHORT_QUOTE)}" * bool(change.section)
        sides = (("-", change.before), ("+", change.after))
        yield from (f"    {sign} [{quote.id}] {clipped(quote.text, _QUOTE)}" for sign, quote in sides if quote)
    if reply.links:
        yield heading("Links", "links")
    for link in reply.links:
        yield f"  [{link.evidence.id}] {clipped(f'{link.text}: {link.before} to {link.after}', _QUOTE)}"
    if any(total > len(getattr(reply, name)) for name, total in reply.totals.items() if "relations" not in name):
        yield "[More: raise limit; or narrow by subject or title.]"


def _change(change: Change) -> str:
    return f"{change.name} {change.before} to {change.after}"


def themes(_: object, reply: Themes) -> Iterator[str]:
    yield "The strongest first:" if reply.threads else "There are no themes: the documents are too few or too short."
    yield from coverage_lines(reply.coverage)
    for thread in reply.threads:
        peak = max(thread.steps, key=lambda step: step.share)
        yield f"{thread.title}: {thread.steps[0].period} to {thread.steps[-1].period}, most in {peak.period}"
        yield from (f"  [{quote.id}] {clipped(quote.text, _SHORT_QUOTE)}" for quote in peak.evidence[:1])


def partitions(_: object, reply: Sequence[PartitionStatus]) -> Iterator[str]:
    yield f"{counted(len(reply), 'period')}. Documents in each:"
    yield rolled_up({partition.period: partition.documents for partition in reply}, _MANY_PERIODS)
    down = [
        f"{partition.period} ({clipped(partition.problem, _SHORT_QUOTE)})" for partition in reply if partition.problem
    ]
    if down:
        yield f"Cannot be asked: {some(down)}"
