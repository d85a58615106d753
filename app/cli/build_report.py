"""Showing a build: its progress, its summary, and that a failure changed nothing."""

import gc
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import click

from eragraph.building.build import BUILT, COPIED, READING, WAITING, IndexSummary, OnProgress, Progress
from eragraph.building.generation import OBJECTS_BETWEEN_COLLECTIONS
from eragraph.cli.output import say, say_json, say_table, warn
from eragraph.partition_server.store import UnfinishedError
from eragraph.partition_server.store.plan import PeriodSummary
from eragraph.shared.errors import EragraphError, counted
from eragraph.shared.model.settings import Usage

# More lines than this would scroll the rest of the summary away; --json has them all.
_SKIPPED_SHOWN = 10
_ASKING = "asking"


@contextmanager
def changing_a_store(bar: bool = True) -> Iterator[OnProgress]:
    """Show progress on standard error, and say of any failure what it means for the store."""
    # For good, since the command ends with its build: a collection after that would be for nothing.
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    try:
        if bar and sys.stderr.isatty():
            with _bar() as report:
                yield report
        else:
            yield _print_milestone
    except UnfinishedError:
        raise
    except EragraphError as error:
        raise type(error)(f"{error}\nNothing was changed.") from error
    except KeyboardInterrupt:
        click.echo("Interrupted. The store is sound; run the command again to do what is left.", err=True)
        sys.exit(1)


def asking(report: OnProgress) -> Callable[[str], None] | None:
    """Asks whether to go on despite a warning. A script cannot be asked."""

    def ask(warning: str) -> None:
        report(Progress("", _ASKING))
        warn(warning)
        click.confirm("Go on?", abort=True, err=True)

    return ask if sys.stdin and sys.stdin.isatty() else None


def _milestone(progress: Progress) -> str | None:
    if progress.stage == WAITING:
        return f"Waiting for another command that is changing {progress.period}"
    if progress.stage in (BUILT, COPIED):
        return f"{progress.stage.capitalize()} {progress.period} ({progress.done} of {progress.total})"
    return None


def _print_milestone(progress: Progress) -> None:
    if line := _milestone(progress):
        click.echo(line, err=True)


@contextmanager
def _bar() -> Iterator[OnProgress]:
    from rich import progress as bars
    from rich.console import Console

    columns = (bars.SpinnerColumn(), bars.TextColumn("{task.description}"), bars.BarColumn(), bars.MofNCompleteColumn())
    with bars.Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Starting", total=None)

        def report(progress: Progress) -> None:
            if progress.stage == _ASKING:
                bar.stop()  # It would overwrite the question.
                return
            bar.start()
            if line := _milestone(progress):
                bar.console.print(line, highlight=False)
            else:
                doing = "Reading" if progress.stage == READING else f"{progress.period}: {progress.stage}"
                # A new stage is drawn at once; the rest waits for the bar's own clock.
                fresh = doing != bar.tasks[0].description
                bar.update(
                    task, description=doing, completed=progress.done, total=max(progress.total, 1), refresh=fresh
                )

        yield report


def show_summary(summary: IndexSummary, as_json: bool, planned: bool = False) -> None:
    for warning in summary.warnings:
        warn(warning)
    for omission in summary.failed:
        warn(f"{omission.source} could not be read: {omission.reason}")
    if as_json:
        say_json(summary)
        return
    if summary.documents:
        _show_placements(summary)
    changed = [period for period in summary.periods if period.action != "unchanged"]
    if changed:
        _show_periods(changed, planned)
    for line in _notes(summary, changed, planned):
        say(line)


def _show_placements(summary: IndexSummary) -> None:
    """A line for each file, or for each period and subject of a file with many rows."""
    rows = Counter(
        (found.source, found.period, found.subject or "-", found.date_origin, found.stated_date or "-")
        for found in summary.documents
    )
    headings = ("source", "period", "subject", "date from", "states", "documents")
    guessed = {found.source: found.encoding for found in summary.documents if found.encoding}
    if guessed:
        say_table((*headings, "encoding"), ((*row, n, guessed.get(row[0], "-")) for row, n in rows.items()))
    else:
        say_table(headings, ((*row, n) for row, n in rows.items()))
    say()


def _show_periods(periods: list[PeriodSummary], planned: bool) -> None:
    if planned:
        say_table(("period", "documents", "would be"), ((p.period, p.documents, _change(p)) for p in periods))
    else:
        headings = ("period", "documents", "passages", "entities", "communities", "change")
        rows = ((p.period, p.documents, p.passages, p.entities, p.communities, _change(p)) for p in periods)
        say_table(headings, rows)
    say()


def _change(period: PeriodSummary) -> str:
    counts = {"new": period.added, "corrected": period.corrected, "moved": period.moved, "removed": period.removed}
    details = ", ".join(f"{number:,} {kind}" for kind, number in counts.items() if number)
    return f"{period.action}: {details}" if details and period.action in ("rebuilt", "replaced") else period.action


def _notes(summary: IndexSummary, changed: list[PeriodSummary], planned: bool) -> Iterator[str]:
    for omission in summary.skipped[:_SKIPPED_SHOWN]:
        yield f"Skipped {omission.source}: {omission.reason}"
    if len(summary.skipped) > _SKIPPED_SHOWN:
        yield f"Skipped {len(summary.skipped) - _SKIPPED_SHOWN:,} more; --json lists them."
    if summary.failed:
        yield f"{counted(len(summary.failed), 'source')} could not be read."
    if summary.struck_answers:
        yield f"Removed text was struck from {summary.struck_answers:,} of the saved answers and briefs."
    if summary.earlier_versions:
        yield (
            f"Kept {counted(summary.earlier_versions, 'earlier version')}, which these sources once gave for other "
            "dates. --sync removes earlier versions."
        )
    if reused := sum(period.reused for period in changed):
        total = reused + sum(period.embedded for period in changed)
        yield f"Reused {reused:,} of {counted(total, 'vector')} ({reused * 100 // total}%)."
    if summary.usage:
        yield f"Language model: {_usage(summary.usage)}."
    if summary.estimate:
        yield f"Estimate: {_usage(summary.estimate)}." if summary.estimate != Usage() else "Estimate: no model calls."
    same = len(summary.periods) - len(changed)
    if planned:
        yield f"Nothing was written. The embedder would be {summary.embedder}."
    elif changed:
        yield f"Changed {counted(len(changed), 'period')} in {summary.store}{f'; {same:,} unchanged' if same else ''}."
    elif summary.failed:
        yield f"No period of {summary.store} was changed."
    else:
        yield f"Nothing to do: {summary.store} is up to date."


def _usage(usage: Usage) -> str:
    cached = f", and {counted(usage.cached_calls, 'call')} answered from the cache" if usage.cached_calls else ""
    tokens = f"{usage.prompt_tokens:,} prompt and {usage.completion_tokens:,} completion tokens"
    return f"{counted(usage.calls, 'call')}, {tokens}{cached}"
