"""`eragraph timeline`, `diff`, `versions` and `themes`, and their results as a person reads them in a terminal."""

import re
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from typing import Any

import click

from eragraph.cli.options import Destination, json_option, query_options, setting, target_options
from eragraph.cli.output import ABSENT, UNKNOWN, bar, fitted, padded, say, show, sparkline, terminal_width
from eragraph.printable import printable
from eragraph.shared.api.answers import Evidence
from eragraph.shared.api.federator import Change, Diff, DocumentSeries, Themes, Thread, Timeline, TimelinePeriod
from eragraph.shared.api.queries import DiffQuery, ThemesQuery, TimelineQuery
from eragraph.shared.sentences import changed_spans
from eragraph.shared.terms import is_unspaced

_SHOWN, _IN_JSON = 10, 20

_limit_option = click.option(
    "--limit", type=int, metavar="N", help=f"How many in a list.  [default: {_SHOWN}; with --json, {_IN_JSON}]"
)
_quotes_option = click.option("--quotes", is_flag=True, help="Show every quote in full, with its source.")


_BAR, _SMALL_BAR, _NAME, _SUBJECT, _EVENTS_SHOWN = 16, 8, 40, 20, 3
_FEW_PASSAGES = 100
_HEADINGS = {
    "gained": "New or rising",
    "lost": "Gone or falling",
    "relations_gained": "Relations gained",
    "relations_lost": "Relations lost",
}
_MARK = re.compile(r"\[-.*?-]|\{\+.*?\+}", re.DOTALL)


@click.command()
@query_options(TimelineQuery)
@target_options
@_quotes_option
@json_option
def timeline(target: Destination, quotes: bool, as_json: bool, **options: Any) -> None:
    """Count a name or a phrase in every period. NAME is any phrase, or an entity's name or id."""
    with target.open() as client:
        show(client.timeline(**options), as_json, say_timeline, quotes)


@click.command(short_help="Compare two times or two documents.")
@query_options(DiffQuery, skip=["limit"])
@target_options
@_limit_option
@_quotes_option
@json_option
def diff(target: Destination, limit: int | None, quotes: bool, as_json: bool, **options: Any) -> None:
    """Show what was reworded, gained and lost.

    BEFORE and AFTER are each a period, a range such as 2023-Q1..2023-Q3, a day, a version number or a document's id.
    """
    with target.open() as client:
        show(client.diff(limit=_limit(limit, as_json), **options), as_json, say_diff, quotes)


@click.command(short_help="List, join or part the versions of documents.")
@setting("--store", required=True, metavar="DIR", help="The store, whose overrides.txt keeps corrections.")
@click.option("--join", nargs=2, metavar="A B", help="Take these documents for versions of one another.")
@click.option("--part", nargs=2, metavar="A B", help="Take them for separate documents.")
@json_option
def versions(store: str, join: tuple[str, str] | None, part: tuple[str, str] | None, as_json: bool) -> None:
    """List the documents that are taken for versions of one another, or correct that. Nothing is rebuilt.

    A and B are each a title, a file's name or an id. Give one title twice to join, or part, all that bear it.
    """
    from eragraph import corrections

    show(corrections.versions(store, join=join, part=part), as_json, say_versions)


@click.command()
@query_options(ThemesQuery, skip=["limit"])
@target_options
@_limit_option
@_quotes_option
@json_option
def themes(target: Destination, limit: int | None, quotes: bool, as_json: bool, **options: Any) -> None:
    """Show the main themes as threads that begin, continue, merge, split and end."""
    with target.open() as client:
        show(client.themes(limit=_limit(limit, as_json), **options), as_json, say_themes, quotes)


def _limit(given: int | None, as_json: bool) -> int:
    return given if given is not None else _IN_JSON if as_json else _SHOWN


def say_timeline(timeline: Timeline, quotes: bool) -> None:
    counts, width = [period.mentions for period in timeline.periods], terminal_width()
    title = fitted(timeline.entity.name, width)
    most, total = max((count or 0 for count in counts), default=0), sum(count or 0 for count in counts)
    say(f"{title}: {total:,} passages in {sum(map(bool, counts))} of {len(counts)} periods")
    names = dict.fromkeys(name for period in timeline.periods for name in period.names if name != timeline.entity.name)
    if names:
        say(fitted(f"Also called {'; '.join(names)}", width))
    if len(counts) > 1:
        say(f"{timeline.periods[0].period} {sparkline(counts, most, width - 24)} {timeline.periods[-1].period}")
    say()
    for state, run in groupby(timeline.periods, key=lambda period: period.state):
        periods = list(run)
        if state != "mentioned":
            say(f"{_between(periods[0].period, periods[-1].period)}  {state.replace('_', ' ')}")
        for period in periods if state == "mentioned" else ():
            _say_period(period, most, timeline.entity.name, quotes)
    for other in timeline.namesakes:
        say(f"\nAnother entity is called {fitted(other.name, _NAME)}. See it with: eragraph timeline {other.id}")


def _say_period(period: TimelinePeriod, most: int, name: str, quotes: bool) -> None:
    lead = f"{period.period}  {bar(period.mentions or 0, most, _BAR)} {period.mentions:>{len(str(most))}}"
    neighbours = ", ".join(neighbour.name for neighbour in period.neighbours)
    say(f"{lead}  {fitted(f'with {neighbours}', terminal_width() - len(lead) - 2)}" if neighbours else lead)
    _say_quotes(period.evidence, quotes, next(iter(period.names), name), dated=False)


def say_diff(diff: Diff, quotes: bool) -> None:
    say(f"{diff.before} ({diff.passages_before:,} passages) → {diff.after} ({diff.passages_after:,} passages)")
    # Of two documents that have little in common, the sentences that differ say least.
    are_alike = 2 * diff.totals.get("wording", 0) <= max(_FEW_PASSAGES, diff.passages_before + diff.passages_after)
    if are_alike:
        _say_wording(diff, quotes)
    for name, heading in _HEADINGS.items():
        if changes := getattr(diff, name):
            _say_heading(heading, name, diff)
            _say_changes(changes, diff, quotes)
    _say_heading("Changed values", "changed", diff)
    for change in diff.changed:
        measure = f"{change.measure}: " if change.measure else ""
        _say_fitted(f"{measure}{change.before} → {change.after}", 2)
        _say_quotes([change.evidence_before], quotes, change.before.split()[-1])
        _say_quotes([change.evidence_after], quotes, change.after.split()[-1])
    if not are_alike:
        _say_wording(diff, quotes)
    _say_heading("Changed links", "links", diff)
    for link in diff.links:
        say(f"  {link.text}: {link.before} → {link.after}")
    has_changes = any(getattr(diff, name) for name in (*_HEADINGS, "changed", "wording", "links"))
    if diff.passages_before and diff.passages_after and not has_changes:
        say("\nNo change was found.")
    if diff.not_covered:
        say(f"\nNot covered, for want of documents on both sides: {'; '.join(diff.not_covered)}")
    if diff.coverage.not_indexed:
        say(f"\nNot indexed: {', '.join(diff.coverage.not_indexed)}")


def _say_heading(heading: str, name: str, diff: Diff) -> None:
    if shown := len(getattr(diff, name)):
        total = diff.totals.get(name, shown)
        say(f"\n{heading}" + (f" ({shown:,} of {total:,}; --limit shows more)" if total > shown else ""))


def _say_wording(diff: Diff, quotes: bool) -> None:
    _say_heading("Wording", "wording", diff)
    documents: dict[str, str] = {}
    section = ""
    for change in diff.wording:
        sides = {side: item for side, item in (("before", change.before), ("after", change.after)) if item}
        if not documents or any(documents.get(side, item.document) != item.document for side, item in sides.items()):
            documents, section = {}, ""
            _say_fitted([*sides.values()][-1].title, 2)
        if change.section not in ("", section):
            say(f"   § {fitted(section := change.section, terminal_width() - 5)}")
        documents |= {side: item.document for side, item in sides.items()}
        old, new = (printable(" ".join(item.text.split())) if item else "" for item in (change.before, change.after))
        sign, line = ("~", _marked(old, new)) if old and new else ("+", new) if new else ("-", old)
        if quotes:
            line += f" ({'; '.join(f'{item.source}, {item.when}' for item in sides.values())})"
        lines = textwrap.wrap(printable(line), terminal_width() - 6, break_on_hyphens=False)
        click.echo(_coloured(f"    {sign} " + "\n      ".join(lines), sign))


def _marked(before: str, after: str) -> str:
    """As `git diff --word-diff` marks them, which can be read in a file or without colour."""
    parts, done = [], 0
    for (old_start, old_end), (start, end) in changed_spans(before, after):
        removed, added = before[old_start:old_end], after[start:end]
        mark = (f"[-{removed}-]" if removed else "") + (f"{{+{added}+}}" if added else "")
        if not added and not is_unspaced(removed):
            mark = f"{mark} " if any(map(str.isalnum, after[start:])) else f" {mark}"
        parts += [after[done:start], mark]
        done = end
    return "".join([*parts, after[done:]])


def _coloured(text: str, sign: str) -> str:
    if sign != "~":
        return click.style(text, fg="green" if sign == "+" else "red")
    return _MARK.sub(lambda mark: click.style(mark[0], fg="green" if mark[0][0] == "{" else "red"), text)


def _say_changes(changes: Sequence[Change], diff: Diff, quotes: bool) -> None:
    """The bars are shares of each side's text, so they compare sides of any length."""
    rates = [(change.before / diff.passages_before, change.after / diff.passages_after) for change in changes]
    most, digits = max(map(max, rates)), len(str(max(max(change.before, change.after) for change in changes)))
    for change, (before, after) in zip(changes, rates, strict=True):
        counts = f"{change.before:>{digits}} → {change.after:<{digits}}"
        left, right = bar(before, most, _SMALL_BAR)[::-1], bar(after, most, _SMALL_BAR)
        say(f"  {padded(change.name, _NAME)} {left} {counts} {right}".rstrip())
        stronger = change.evidence_after if after > before else change.evidence_before
        both = (*change.evidence_before, *change.evidence_after)
        _say_quotes(both if quotes else stronger, quotes, change.entities[0].name)


def say_versions(found: Sequence[DocumentSeries]) -> None:
    if not found:
        say("No documents are taken for versions of one another.")
    for number, series in enumerate(found):
        if number:
            say()
        say(f"{fitted(series.title or 'Untitled', terminal_width())}: {len(series.versions)} versions")
        for version in series.versions:
            former = f"({version.title})" if series.title not in ("", version.title) else ""
            _say_fitted(" ".join(filter(None, (version.version, version.date, version.source, former))), 2)


def say_themes(themes: Themes, quotes: bool) -> None:
    if not themes.threads:
        say("There are no themes: the documents are too few or too short to have communities.")
        return
    failed = {failure.period for failure in themes.coverage.failed if ":" not in failure.period}
    periods, width = sorted({*themes.coverage.searched, *failed}), terminal_width()
    most = max(step.share for thread in themes.threads for step in thread.steps) or 1.0
    ranks = {thread.id: rank for rank, thread in enumerate(themes.threads, 1)}
    say(f"{'':{_NAME + 5}}{_between(periods[0], periods[-1])}")
    for thread in themes.threads:
        shares = {step.period: step.share for step in thread.steps}
        values = [None if period in failed else shares.get(period, 0) for period in periods]
        say(f"{ranks[thread.id]:>2}. {padded(thread.title, _NAME)} {sparkline(values, most, width - _NAME - 6)}")
        _say_fitted(_story(thread, ranks, periods), 4)
        _say_quotes([item for step in thread.steps for item in step.evidence] if quotes else (), quotes)
    say(f"\nHeight is the share of a period's text; {ABSENT} is absent{f'; {UNKNOWN} failed' if failed else ''}.")


def _story(thread: Thread, ranks: Mapping[str, int], periods: Sequence[str]) -> str:
    first, last = thread.steps[0], thread.steps[-1]
    events = [
        f"{step.period} {step.event} ({', '.join(f'#{ranks[id_]}' for id_ in step.related if id_ in ranks)})"
        for step in thread.steps
        if ranks.keys() & set(step.related)
    ]
    if len(thread.steps) == 1:
        opening = f"only in {first.period}"
    elif first.period != periods[0]:
        opening = f"begins {first.period}"
    else:
        opening = f"{'throughout, ' if last.period == periods[-1] else ''}from {first.period}"
    closing = [f"{last.event} {last.period}"] if last.event in ("ends", "fades") else []
    return "; ".join([opening, *events[-_EVENTS_SHOWN:], *closing])


def _say_quotes(evidence: Iterable[Evidence], in_full: bool, showing: str = "", dated: bool = True) -> None:
    for item in evidence:
        parts = filter(None, [item.period if dated else "", fitted(item.subject, _SUBJECT)])
        lead = f"    {', '.join(parts)}: ".replace("    : ", "    ")
        if in_full:
            place = filter(None, [item.title or item.subject, item.source, item.page and f"page {item.page}"])
            say(lead + " ".join(f"{item.text} ({', '.join(map(str, place))})".split()))
        else:
            say(lead + fitted(item.text, terminal_width() - len(lead), showing))


def _say_fitted(text: str, indent: int) -> None:
    say(" " * indent + fitted(text, terminal_width() - indent))


def _between(first: str, last: str) -> str:
    return first if first == last else f"{first.partition('..')[0]}..{last.rpartition('..')[2]}"
