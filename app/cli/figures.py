"""`eragraph figures`."""

from typing import Any

import click

from eragraph.cli.ask import say_sources
from eragraph.cli.charts import with_drawing
from eragraph.cli.options import Destination, json_option, query_options, target_options
from eragraph.cli.output import fitted, say, say_table, show, warn
from eragraph.printable import figures_csv
from eragraph.shared.api.federator import Figures
from eragraph.shared.api.figures import amount_text
from eragraph.shared.api.queries import FiguresQuery
from eragraph.shared.errors import UsageError

_LABEL = 60


@click.command(short_help="Follow a figure through time, or work one out.")
@query_options(FiguresQuery)
@target_options
@click.option("--csv", "as_csv", is_flag=True, help="Print the values alone, as CSV for a spreadsheet.")
@json_option
def figures(target: Destination, as_csv: bool, as_json: bool, **options: Any) -> None:
    """Give the values of each MEASURE, from tables and sentences, with a column for each measure and subject.

    --time is the time that the figures cover, which a later report may give. --period limits the documents.
    """
    if as_csv and as_json:
        raise UsageError("Give either --csv or --json, not both.")
    with target.open() as client:
        show(client.figures(**options), as_json, _say_csv if as_csv else _say_figures)


def _say_csv(found: Figures) -> None:
    click.echo(figures_csv(found).encode(), nl=False)
    if not found.series:
        warn(found.text.partition("\n")[0])


def _say_figures(found: Figures) -> None:
    say(with_drawing(found.text, found.series, in_full=True))
    if found.candidates:
        say("\nValues that lost")
        rows = (
            (p.period, amount_text(p.value, p.unit), p.basis, p.subject, fitted(p.label, _LABEL), f"[{p.evidence[0]}]")
            for p in found.candidates
        )
        say_table(("time", "value", "basis", "subject", "label", ""), rows)
    if found.evidence:
        say("\nSources")
        charted = {n for point in (*found.series, *found.candidates) for n in point.evidence}
        say_sources(list(found.evidence), found.text, False, charted)
