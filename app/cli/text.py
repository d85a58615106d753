"""`eragraph search`, `grep` and `read`, which find and show the documents' own text."""

from collections.abc import Iterable
from typing import Any

import click

from eragraph.cli.options import Destination, json_option, query_options, target_options
from eragraph.cli.output import say, show
from eragraph.printable import printable
from eragraph.shared.api.answers import Coverage
from eragraph.shared.api.federator import Matches, Reading, SearchResults
from eragraph.shared.api.queries import GrepQuery, ReadQuery, SearchQuery
from eragraph.shared.tools.lines import any_of, coverage_lines, document_lines, quote_lines, reading_lines, tally_line

_QUOTE = 600
# These stand for colour codes until the text's own control characters have been taken out.
_OPEN, _CLOSE = "\ufdd0", "\ufdd1"


@click.command(short_help="Rank passages by meaning and words.", help=SearchQuery.__doc__)
@query_options(SearchQuery)
@target_options
@json_option
def search(target: Destination, as_json: bool, **options: Any) -> None:
    with target.open() as client:
        show(client.search(**options), as_json, _say_results)


def _say_results(found: SearchResults) -> None:
    _say_lines(quote_lines(found.evidence, _QUOTE) if found.evidence else ["Nothing was found."], found.coverage)


@click.command(short_help="Find every place where a phrase stands.")
@query_options(GrepQuery)
@target_options
@json_option
def grep(target: Destination, as_json: bool, **options: Any) -> None:
    """Find every place where any PHRASE stands: whole words, any case, any white space, punctuation as typed.

    It covers all the text, boilerplate and quoted mail too. With --limit 0 it lists the documents that match. With no
    PHRASE, every document in scope matches.
    """
    quoted = bool(options["phrases"]) and options["limit"] != 0
    with target.open() as client:
        show(client.grep(**options), as_json, lambda found: _say_lines(_matches(found, quoted), found.coverage))


def _matches(found: Matches, quoted: bool) -> Iterable[str]:
    yield tally_line(found)
    if found.count:
        yield ""
    if quoted:
        showing = any_of(spelling.text for spelling in found.spellings)
        yield from quote_lines(found.evidence, _QUOTE, showing, lambda words: _OPEN + words + _CLOSE)
    else:
        yield from document_lines(found.documents)
    if quoted and found.evidence and found.next_offset:
        first = found.evidence[0].n
        yield f"\nQuotes {first:,} to {found.next_offset:,} of {found.total:,}. Next: --offset {found.next_offset}"
    elif quoted and found.total and not found.evidence:
        yield f"There are only {found.total:,} quotes. Give a lower --offset."
    if found.missing:
        yield from ("\nNot in:", *document_lines(found.missing))


@click.command(short_help="Read around a quote, or part of a document.")
@query_options(ReadQuery)
@target_options
@json_option
def read(target: Destination, as_json: bool, **options: Any) -> None:
    """Read the text around a quote; or a document, or its page, section or outline. A table keeps its headings.

    ID is a quote's, as `search`, `grep` and `ask --json` give it, or a document's.
    """
    with target.open() as client:
        show(client.read(**options), as_json, _say_reading)


def _say_reading(found: Reading) -> None:
    _say_lines(reading_lines(found), found.coverage)
    if found.next_start is not None:
        say(f"\nIt goes on: --start {found.next_start}")


def _say_lines(lines: Iterable[str], coverage: Coverage) -> None:
    """Outside a terminal, `click` leaves the colour out."""
    on, off = click.style("", fg="red", bold=True, reset=False), click.style("")
    for line in (*lines, *coverage_lines(coverage)):
        click.echo(printable(line).replace(_OPEN, on).replace(_CLOSE, off))
