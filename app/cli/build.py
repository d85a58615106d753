"""The commands that change or check a store, and `export`."""

import sys
from calendar import month_name
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import click

from eragraph.cli.options import (
    client_security_options,
    embedder_url_option,
    json_option,
    model_options,
    setting,
    stacked,
    store_option,
)
from eragraph.cli.output import say, say_json
from eragraph.ingest.options import DATE_ORDERS
from eragraph.shared.errors import StoreError, UsageError, counted
from eragraph.shared.periods import UNITS

if TYPE_CHECKING:
    from eragraph.building.build import IndexSummary
    from eragraph.partition_server.store.plan import PeriodSummary

_METHOD = click.Choice(["fast", "llm"])


def _month(value: str) -> int:
    names = [n for n in range(1, 13) if len(value) >= 3 and month_name[n].lower().startswith(value.lower())]
    if names or value.lstrip("0") in map(str, range(1, 13)):
        return names[0] if names else int(value)
    raise ValueError(f'"{value}" is not a month. Use 1 to 12, or a name such as July.')


fiscal_year_option = setting("--fiscal-year-start", type=_month, metavar="MONTH", help="The fiscal year's first month.")
embedder_option = setting(
    "--embedder",
    metavar="MODEL",
    help="A sentence-transformers model or folder, or openai:MODEL.  [new store: chosen by language]",
)
_permissions_option = setting(
    "--keep-permissions", is_flag=True, help="Leave the store open to users who may not read these sources."
)
ray_option = setting("--ray", metavar="ADDRESS|local", help="Build the periods on a Ray cluster.")

build_options = stacked(
    setting("--by", type=click.Choice(UNITS), help="The length of a period.  [new store: quarter]"),
    fiscal_year_option,
    embedder_option,
    setting("--chunk-size", type=click.IntRange(min=1), metavar="TOKENS", help="[new store: 1200]"),
    setting("--chunk-overlap", type=click.IntRange(min=0), metavar="TOKENS", help="[new store: 100]"),
    setting("--chunk-metadata", metavar="FIELD,...", help="Put before each chunk: title, subject, date or metadata."),
    setting(
        "--chunk-size-includes-metadata/--no-chunk-size-includes-metadata",
        default=None,
        help="Whether that counts toward a chunk's size.",
    ),
    setting("--extractor", type=_METHOD, help="What finds entities and relations.  [new store: fast]"),
    setting("--reporter", type=_METHOD, help="What writes community reports.  [new store: as --extractor]"),
    setting("--entity-types", metavar="TYPE,...", help="The types that a language model looks for."),
    setting(
        "--gleanings", type=click.IntRange(min=0), metavar="N", help="Further rounds of extraction.  [new store: 1]"
    ),
    setting("--field-delimiter", metavar="TEXT", help="Between the fields of a model's record."),
    setting("--record-delimiter", metavar="TEXT", help="Between its records."),
    setting("--completion-delimiter", metavar="TEXT", help="After its last record."),
    setting(
        "--merge-descriptions",
        type=click.Choice(["join", "fullest"]),
        help="Join an entity's descriptions, or keep the fullest.",
    ),
    setting(
        "--chunk-hints/--no-chunk-hints",
        default=None,
        help="Have a language model write a summary and likely questions for each chunk.",
    ),
)


_read_options = stacked(
    click.option("--period", metavar="P", help="The period of these documents, such as 2024-Q1."),
    setting("--text-column", metavar="C", help="The column that holds a row's text."),
    setting("--title-column", metavar="C", help="Its title."),
    setting("--date-column", metavar="C[,C]", help="Its date. Several columns are joined."),
    setting("--subject-column", metavar="C", help='The entity that it is about: its "we".'),
    setting("--id-column", metavar="C", help="Its id, by which a later file can correct it."),
    setting("--metadata", metavar="C,...", help="Columns to keep as metadata."),
    setting("--date-order", type=click.Choice(DATE_ORDERS), help="How to read 03/04/2024."),
    setting("--skip-undated", is_flag=True, help="Pass over what has no date."),
    setting("--file-time", is_flag=True, help="Date an undated file by when it was last modified."),
    setting("--stated-dates", is_flag=True, help="Place a document by the date in its text, not its label."),
    setting("--encoding", metavar="NAME", help="The encoding of text that is not Unicode.  [detected]"),
    setting("--no-split", is_flag=True, help="Keep a file with many dated parts as one document."),
)


@click.command(short_help="Add documents to a store, building the periods that they change.")
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@store_option
@click.option("--sync", is_flag=True, help="Also remove what PATH once gave and no longer holds.")
@click.option("--yes", is_flag=True, help="With --sync, also remove all that an empty folder gave.")
@click.option(
    "--corrects",
    metavar="PATH",
    multiple=True,
    help="With --id-column, a file or folder whose rows other files may correct. May be repeated.",
)
@_permissions_option
@click.option("--dry-run", is_flag=True, help="Show each file's period, subject and origin of date; build nothing.")
@click.option("--estimate", is_flag=True, help="Show the likely model calls and tokens; call and write nothing.")
@json_option
@_read_options
@build_options
@setting("--like", metavar="STORE|HOST:PORT", help="Give a new store the settings of this store or federation.")
@embedder_url_option
@ray_option
@model_options
@client_security_options
def index(paths: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Add files, folders and web addresses to a store, and build the periods that they change.

    A changed file replaces what it gave before for the same dates; what PATH does not mention stays.
    A source that cannot be read is named, the others are indexed, and the exit status is 1.
    The store remembers its build settings, and `eragraph rebuild` changes them.
    """
    from eragraph.building import indexing
    from eragraph.cli.build_report import asking, changing_a_store, show_summary

    with changing_a_store() as report:
        try:
            summary = indexing.index(paths, progress=report, confirm=asking(report), **options)
        except indexing.UnreadError as error:
            summary = error.summary
    show_summary(summary, as_json, planned=options["dry_run"] or options["estimate"])
    if summary.failed:
        sys.exit(1)


_period_option = click.option("--period", metavar="P|A..B", help="Only the periods within this.")


@click.command(short_help="Take documents or periods out of a store, leaving their text nowhere.")
@store_option
@click.option("--period", metavar="P|A..B", help="The periods to remove.")
@click.option("--document", "documents", metavar="ID", multiple=True, help="A document to remove. May be repeated.")
@click.option("--yes", is_flag=True, help="Do not ask first.")
@setting("--state", metavar="DIR", multiple=True, help="Also purge the state that a federator keeps here.")
@json_option
@embedder_url_option
@model_options
def remove(yes: bool, **options: Any) -> None:
    """Take documents or periods out of a store, its old generations, cached replies and saved answers.

    `eragraph documents` lists the ids. The source files stay, and indexing them again brings them back.
    """
    from eragraph.building import upkeep

    # A live progress bar would overwrite the question.
    _change(upkeep.remove, bar=yes, confirm=None if yes else _confirm, **options)


def _change(work: Callable[..., "IndexSummary"], as_json: bool, bar: bool = True, **options: Any) -> None:
    from eragraph.cli.build_report import changing_a_store, show_summary

    with changing_a_store(bar) as report:
        summary = work(progress=report, **options)
    show_summary(summary, as_json)


def _confirm(periods: Sequence["PeriodSummary"]) -> None:
    first, last = periods[0].period, periods[-1].period
    where = first if len(periods) == 1 else f"{len(periods)} periods, {first} to {last}"
    lost = sum(period.removed for period in periods)
    question = f"Remove {counted(lost, 'document') if lost else 'all that is kept'} of {where}, for good?"
    if not sys.stdin.isatty():
        raise UsageError(f"{question} There is no terminal to ask: pass --yes.")
    click.confirm(question, abort=True, err=True)


@click.command(short_help="Build periods again from the documents that they hold, with new settings.")
@store_option
@_period_option
@json_option
@build_options
@embedder_url_option
@ray_option
@model_options
def rebuild(**options: Any) -> None:
    """Build periods again from the documents that they hold: to change settings, or to mend a damaged index.

    Without --period, the store takes the new settings as its own. Only then can the embedder or calendar change.
    """
    from eragraph.building import upkeep

    _change(upkeep.rebuild, **options)


@click.command(short_help="Check every file of a store against its checksum.")
@store_option
@_period_option
@json_option
def verify(store: str, period: str | None, as_json: bool) -> None:
    """Check every file against its checksum. Fails, naming each damaged period and what mends it."""
    from eragraph.building import upkeep

    checks = upkeep.verify(store, period=period)
    periods = counted(len(checks), "period")
    if as_json:
        say_json(checks)
    if problems := [check.problem for check in checks if check.problem]:
        raise StoreError("\n".join([f"{len(problems)} of {periods} failed the check.", *problems]))
    if not as_json:
        say(f"{store} is sound: {periods} checked.")


@click.command(short_help="Verify periods that were built elsewhere, and add them to a store.")
@click.argument("source")
@store_option
@_period_option
@click.option("--replace", is_flag=True, help="Replace a period even if it then loses documents.")
@_permissions_option
@json_option
def publish(**options: Any) -> None:
    """Verify the periods of the store SOURCE and publish them, all at once, in another. Either may be in a bucket.

    Build SOURCE with `eragraph index --like`, so that it fits. Running servers take up the new periods.
    """
    from eragraph.building import upkeep

    _change(upkeep.publish, **options)


@click.command("import-graphrag", short_help="Make a period of an index that Microsoft GraphRAG built.")
@click.argument("folder", metavar="OUTPUT_DIR")
@store_option
@click.option("--period", required=True, metavar="P", help="The period that its documents belong to, such as 2024-Q1.")
@click.option("--settings", metavar="FILE", help="GraphRAG's settings.yaml.  [looked for beside OUTPUT_DIR]")
@fiscal_year_option
@embedder_option
@embedder_url_option
@_permissions_option
@json_option
def import_graphrag(**options: Any) -> None:
    """Make one period of the Parquet tables that GraphRAG 2 or 3 wrote.

    Its entities, relations, communities and reports are kept, and no language model is called.
    """
    from eragraph.exchange import importing

    _change(importing.import_graphrag, **options)


@click.command(short_help="Write the graph as GraphML and Parquet.")
@click.argument("folder")
@store_option
@click.option("--period", metavar="P|A..B", help="Only these periods.  [all]")
@json_option
def export(folder: str, store: str, period: str | None, as_json: bool) -> None:
    """Write graph.graphml and Parquet tables into FOLDER.

    One period is written as it was built. Several are written as one graph, with their entities aligned.
    For evidence as CSV, see `eragraph ask --csv`.
    """
    from eragraph.exchange import exporting

    summary = exporting.export(store, folder, period=period)
    if as_json:
        say_json(summary)
        return
    periods = "..".join(dict.fromkeys((*summary.periods[:1], *summary.periods[-1:]))) or "an empty store"
    say(f"Exported {periods} to {summary.folder}: " + ", ".join(f"{name} {n:,}" for name, n in summary.rows.items()))
