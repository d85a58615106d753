"""`eragraph partitions`, `documents` and `entities`, and `merge` and `split`, which correct the entities."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from eragraph.cli.options import Destination, json_option, setting, target_options
from eragraph.cli.output import say, say_json, say_table, show, warn
from eragraph.partition_server.store import is_remote
from eragraph.shared.errors import UnavailableError

if TYPE_CHECKING:
    from eragraph.shared.api.federator import AlignedEntity

_ENTITIES_SHOWN = 50


@click.command()
@target_options
@json_option
def partitions(target: Destination, as_json: bool) -> None:
    """List the periods, oldest first."""
    if target.store and not is_remote(target.store):
        from eragraph.client import stored_periods

        found = stored_periods(Path(target.store).expanduser())
    else:
        with target.open() as client:
            found = client.partitions()
    if as_json:
        say_json(found)
    else:
        rows = ((p.period, p.generation, p.documents, p.passages, p.entities, p.communities) for p in found)
        say_table(("period", "generation", "documents", "passages", "entities", "communities"), rows)
    for partition in (partition for partition in found if partition.problem):
        warn(f"{partition.period} cannot be asked: {partition.problem}")


@click.command()
@target_options
@click.option("--period", metavar="P|A..B", help="Only those of these periods.")
@click.option("--id", "id_", metavar="ID", help="Only this one, with its text.")
@click.option("--require-all", is_flag=True, help="Fail, rather than list the others, if a period cannot be asked.")
@json_option
def documents(target: Destination, period: str | None, id_: str | None, require_all: bool, as_json: bool) -> None:
    """List the documents, with their dates and subjects."""
    with target.open() as client:
        listing = partial(client.documents, period=period, id=id_, with_text=as_json or bool(id_))
        try:
            found = listing()
        except UnavailableError as error:
            if require_all:
                raise
            found = listing(allow_partial=True)
            warn("This list lacks the periods that could not be asked:\n" + str(error).partition("\n")[2])
    if as_json:
        say_json(found)
        return
    rows = (
        (d.id, d.period, ", ".join(filter(None, (d.version, d.date))), d.subject[:40], d.title[:60], d.source)
        for d in found
    )
    say_table(("id", "period", "date", "subject", "title", "source"), rows)
    for document in found if id_ else ():
        say(f"\n{document.text}")


@click.command()
@click.argument("name", required=False)
@target_options
@click.option("--why", is_flag=True, help="Show each entity's names by period, and why they were joined.")
@click.option("--limit", type=int, metavar="N", help=f"How many.  [default: {_ENTITIES_SHOWN}; with --json, all]")
@json_option
def entities(name: str | None, target: Destination, why: bool, limit: int | None, as_json: bool) -> None:
    """List the entities, aligned across periods. NAME keeps those with that id, or that text in a name."""
    shown = _ENTITIES_SHOWN if limit is None and not as_json else limit
    with target.open() as client:
        found = client.entities(name, limit=shown)
    if as_json:
        say_json(found)
    elif not found:
        say(f'No entity has "{name}" in its name.' if name else "There are no entities.")
    elif why:
        for entity in found:
            _say_joins(entity)
    else:
        say_table(("id", "name", "type", "mentions", "periods", "also called"), map(_row, found))
    if limit is None and len(found) == shown:
        warn(f"These are the {shown} most mentioned. Pass --limit for more.")


def _row(entity: "AlignedEntity") -> tuple[object, ...]:
    others = list(dict.fromkeys(mention.name for mention in entity.mentions if mention.name != entity.name))
    count, periods = sum(m.count for m in entity.mentions), len({m.period for m in entity.mentions})
    return entity.id, entity.name, entity.type, count, periods, "; ".join(others[:3]) + "; …" * (len(others) > 3)


def _say_joins(entity: "AlignedEntity") -> None:
    say(f"{entity.name} ({entity.type}, {entity.id})")
    periods: dict[str, list[str]] = {}
    for mention in entity.mentions:
        periods.setdefault(mention.name, []).append(mention.period)
    for name, found in periods.items():
        say(f"  {name}: {', '.join(found) if len(found) < 7 else f'{len(found)} periods, {found[0]} to {found[-1]}'}")
    for join in entity.joins:
        say(f'  "{join.first}" = "{join.second}": {join.reason}')


_overrides_option = setting("--store", required=True, metavar="DIR", help="The store whose overrides.txt is written.")


@click.command(short_help="Take two names for one entity.")
@click.argument("first")
@click.argument("second")
@_overrides_option
@json_option
def merge(first: str, second: str, store: str, as_json: bool) -> None:
    """Take two names for one entity, in every answer from now on. No partition is rebuilt.

    FIRST and SECOND are each a name, NAME@PERIOD, or an id from `eragraph entities`.
    """
    from eragraph import corrections

    show(corrections.merge(store, first, second), as_json, lambda entity: say(f"One entity:\n{_line(entity)}"))


@click.command(short_help="Keep two names apart that were taken for one entity.")
@click.argument("first")
@click.argument("second")
@_overrides_option
@json_option
def split(first: str, second: str, store: str, as_json: bool) -> None:
    """Keep two names apart, in every answer from now on. No partition is rebuilt.

    FIRST and SECOND are each a name, NAME@PERIOD, or an id from `eragraph entities --json`. To part two namesakes,
    give one of them a period: eragraph split "Ann Lee" "Ann Lee@2023-Q1".
    """
    from eragraph import corrections

    entities = corrections.split(store, first, second)
    show(entities, as_json, lambda found: say("\n".join(["Two entities:", *map(_line, found)])))


def _line(entity: "AlignedEntity") -> str:
    names = "; ".join(dict.fromkeys([entity.name, *(mention.name for mention in entity.mentions)]))
    first, last = entity.mentions[0].period, entity.mentions[-1].period
    return f"  {entity.id}  {names} ({first if first == last else f'{first} to {last}'})"
