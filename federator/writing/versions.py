"""The versions themselves as an answer: which there are, the first or the last, or what their notes say."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from eragraph.federator.versions.products import LATEST, OLDEST, Product
from eragraph.federator.writing.draft import Finding
from eragraph.federator.writing.lines import INCOMPLETE, flat
from eragraph.federator.writing.mentions import COUNT, FIRST, LAST, LIST
from eragraph.shared.api.answers import Result
from eragraph.shared.api.federator import Matches
from eragraph.shared.api.queries import GrepQuery
from eragraph.shared.errors import counted
from eragraph.shared.terms import count_words

NOTES = "notes"
_LISTED, _NOTES_SHOWN, _FEWEST_WORDS = 40, 12, 3


def tell_versions(kind: str, unknown: str, query: GrepQuery, matches: Matches, products: Sequence[Product]) -> Finding:
    """`matches` are all the documents in scope. `unknown` is a version that was asked about, and is not among them."""
    dates = {document.id: document.date for document in matches.documents}
    held = [part for product in products if (part := product.part(dates)).documents]
    if unknown:
        known = "; ".join(flat(product.describe()) for product in held[:_NOTES_SHOWN])
        text = f"Version {unknown} is not indexed. These are: {known}."
        return Finding(query, text + (INCOMPLETE if matches.coverage.failed else ""), (), matches.coverage)
    if not held:
        return Finding(query, "No version is indexed for that time.", (), matches.coverage)
    quotes, lines, cited = {item.document: item for item in matches.evidence}, [], []
    for product in held:
        numbers = product.numbers
        if kind in (FIRST, LAST):
            numbers = product.matching(OLDEST if kind == FIRST else LATEST)
        own = [document for document in product.documents if document.number in numbers]
        date = next(filter(None, (dates[document.id] for document in own)), "") if len(numbers) == 1 else ""
        shown = numbers if len(numbers) <= _LISTED else [numbers[0], "…", *numbers[-_LISTED // 2 :]]
        line = f"{flat(product.name)} {', '.join(shown)}{f' ({date})' if date else ''}".strip()
        if quote := next((quotes[document.id] for document in own if document.id in quotes), None):
            cited.append(quote)
        lines.append(f"{line}." + (f" [{quote.n}]" if quote else ""))
    count = sum(len(product.numbers) for product in held)
    lead = {FIRST: "Oldest indexed:", LAST: "Latest indexed:"}.get(kind, f"{counted(count, 'version')} indexed:")
    text = f"{'Count: ' if kind == COUNT else ''}{lead} {' '.join(lines)}"
    if kind == LIST and count == 1:
        text = f"Indexed: {lines[0]}"
    if matches.coverage.failed:
        text += INCOMPLETE
    is_end = kind in (FIRST, LAST)
    result = Result(
        kind, text, None if is_end else count, None if is_end else "versions", evidence=tuple(q.n for q in cited)
    )
    if is_end and len(cited) == 1:
        result = replace(result, period=cited[0].period, date=cited[0].date)
    return Finding(query, text, matches.evidence, matches.coverage, result)


def tell_notes(query: GrepQuery, matches: Matches, kind: str, products: Sequence[Product]) -> Finding | None:
    """The opening of each release's notes, or what they call "added" or "removed". None if there is no such thing."""
    said = [
        item
        for item in matches.evidence
        if count_words(item.text) > _FEWEST_WORDS
        and item.text not in item.title
        and kind[:-2] in f"{item.context} {item.text}".lower()
    ]
    if not said:
        return None
    releases = [list(items) for _, items in groupby(said, key=lambda item: item.document)]
    names = {document.id: flat(product.name) for product in products for document in product.documents}
    lines, shown = [], 0
    for items in releases[:_NOTES_SHOWN]:
        own = items[: max(2, _NOTES_SHOWN // len(releases))]
        lines += [
            f"{names.get(items[0].document, '')} {items[0].when}:".lstrip(),
            *(f"  {flat(item.text)} [{item.n}]" for item in own),
        ]
        shown += len(own)
    if len(said) > shown or matches.next_offset:
        lines.append("There is more, which the command below gives.")
    return Finding(query, "\n".join(lines), matches.evidence, matches.coverage)
