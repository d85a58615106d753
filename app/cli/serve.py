"""The commands that run servers, or describe them."""

from pathlib import Path
from typing import Any

import click

from eragraph.cli.options import (
    Decorator,
    Destination,
    embedder_url_option,
    federator_security_options,
    model_options,
    option_group,
    server_security_options,
    setting,
    store_option,
    target_options,
)
from eragraph.cli.output import say, say_json
from eragraph.partition_server.store import find_store, is_remote
from eragraph.serving.process import FederatorSettings, Listening, ServerSettings, run_federator, run_partitions
from eragraph.shared.errors import UsageError
from eragraph.shared.logs import LEVELS
from eragraph.shared.model.settings import Model
from eragraph.shared.rpc.security import Address, Security

GRPC, HTTP = "127.0.0.1:8641", "127.0.0.1:8640"

_FOLDER = click.Path(file_okay=False, path_type=Path)
_FILE = click.Path(dir_okay=False, path_type=Path)


def _address(flag: str, help: str, default: str | None = None) -> Decorator:
    return setting(
        flag,
        metavar="HOST:PORT",
        default=default,
        show_default=True,
        callback=lambda _context, _option, text: Address.parse(text) if text else None,
        help=help,
    )


def _server_options(listen: str, log_level: str) -> Decorator:
    return option_group(
        "server",
        dict,
        listen=_address("--listen", "Where to serve gRPC. Port 0 picks a free one.", listen),
        metrics=_address("--metrics", "Where to serve Prometheus metrics."),
        max_calls=setting("--max-calls", type=click.IntRange(min=1), metavar="N", help="Refuse calls beyond these."),
        log_level=setting(
            "--log-level", type=click.Choice(LEVELS), default=log_level, show_default=True, help="What to log."
        ),
    )


_json_option = click.option("--json", "as_json", is_flag=True, help="Once ready, print the addresses as JSON.")
_allow_host_option = setting(
    "--allow-host", "allowed_hosts", multiple=True, metavar="NAME", help="Another name by which the page is reached."
)
_cache_option = setting(
    "--cache", type=_FOLDER, metavar="DIR", help="Keep the copy of an s3:// store here between runs."
)


@click.command(short_help="Run every period's server, the federator and the web page.")
@store_option
@_address("--http", "Where to serve the web page and the HTTP API.", HTTP)
@_allow_host_option
@_server_options(GRPC, "warning")
@setting(
    "--processes",
    type=click.IntRange(min=1),
    metavar="N",
    help="The most partition servers to run; further periods share them. "
    "Default: one for each of up to 16 periods, and for more periods one for each core, up to 16.",
)
@setting(
    "--writable/--read-only",
    default=None,
    help="Whether the page may add, correct and remove documents. --writable needs a token. "
    "Default: only on loopback, and with no --allow-host.",
)
@_cache_option
@_json_option
@embedder_url_option
@model_options
@server_security_options
def serve(
    store: str,
    server: dict[str, Any],
    security: Security,
    processes: int | None,
    cache: Path | None,
    as_json: bool,
    **federation: Any,
) -> None:
    """Serve a store: a process for each period, and a federator with the web page.

    Periods that are indexed or removed meanwhile are followed, and a process that dies is started again.
    If the store does not exist yet, the page opens on a place to drop documents.
    """
    from eragraph.serving.supervisor import run_store

    settings = FederatorSettings(ServerSettings(**server, security=security), **federation)

    def announce(listening: Listening) -> None:
        if not (as_json or is_remote(store) or find_store(store).settings()):
            say(f"{store} is not a store yet. It is made when you add documents on the web page.")
        _announce(listening, as_json)

    run_store(store, cache, processes, settings, announce)


@click.group(short_help="Run one period's server.")
def partition() -> None:
    """The servers that each hold one period, or a few."""


@partition.command("serve")
@click.argument("places", metavar="FOLDER...", nargs=-1, required=True)
@_server_options("127.0.0.1:0", "info")
@_cache_option
@_json_option
@server_security_options
def serve_partition(
    places: tuple[str, ...], server: dict[str, Any], security: Security, cache: Path | None, as_json: bool
) -> None:
    """Serve periods to federators.

    FOLDER is STORE/partitions/PERIOD, or STORE for all its periods, on a disk or at an s3:// address.
    A new generation is taken up without a restart.
    """
    settings = ServerSettings(**server, security=security)
    run_partitions(places, cache, settings, lambda listening: _announce(listening, as_json))


@click.group(short_help="Run the server that asks the periods' servers.")
def federator() -> None:
    """The server that puts one answer together from many periods."""


@federator.command("serve")
@setting(
    "--partition",
    "partitions",
    multiple=True,
    metavar="[PERIOD=]HOST:PORT",
    help="A partition server; dns:HOST:PORT is every address of that name. May be repeated.",
)
@setting("--members", type=_FILE, help="A file with one such member a line. Changes to it are followed.")
@setting("--state", type=_FOLDER, metavar="DIR", help="Where to keep members, alignment, answers and briefs.")
@setting("--overrides", type=_FILE, help="The corrections that `merge` and `split` write: STORE/overrides.txt.")
@_address("--http", "Where to serve the web page and the HTTP API.")
@_allow_host_option
@_server_options(GRPC, "info")
@_json_option
@embedder_url_option
@model_options
@federator_security_options
def serve_federator(
    partitions: tuple[str, ...],
    members: Path | None,
    server: dict[str, Any],
    security: Security,
    as_json: bool,
    **federation: Any,
) -> None:
    """Answer questions from partition servers, of which it needs only the addresses."""
    if bool(partitions) == bool(members):
        raise UsageError("Name the partition servers with either --partition HOST:PORT or --members FILE.")
    settings = FederatorSettings(ServerSettings(**server, security=security), **federation)
    run_federator(members or partitions, settings, lambda listening: _announce(listening, as_json))


def _announce(listening: Listening, as_json: bool) -> None:
    if as_json:
        say_json(listening)
        return
    for name, place in (("Web page", listening.http), ("gRPC", listening.grpc), ("Metrics", listening.metrics)):
        if place:
            say(f"{name:<9} {place}")
    say("Ready. Press Ctrl-C to stop.")


@click.command()
@target_options
@model_options
@click.option("--json", "as_json", is_flag=True, help="Reply with the commands' JSON, for programs.")
def mcp(target: Destination, model: Model | None, as_json: bool) -> None:
    """Offer the operations to an agent, by MCP.

    The agent's program starts this command, and speaks to it over standard input and output.
    """
    import asyncio

    from eragraph.mcp_server import AgentServer

    opening = target.federator(model)

    async def serve() -> None:
        async with opening as federator:
            await AgentServer(federator, as_json).serve_standard_streams()

    asyncio.run(serve())


@click.command(short_help="Print a Compose file with a container for each period.")
@setting(
    "--store", required=True, metavar="DIR", help="The store, as a folder on the machine that runs the containers."
)
@setting("--image", default="eragraph", show_default=True, help="An image built from deploy/Dockerfile.")
def compose(store: str, image: str) -> None:
    """Print a Compose file that serves a store: a container for each period, and one for the federator.

    After adding a period, print it again and run `docker compose up -d`. The other periods' containers stay up.
    """
    from eragraph.serving.compose import compose_file

    click.echo(compose_file(store, image).encode(), nl=False)


@click.command(short_help="See it work, on real servers and a small fictional corpus.")
@click.option(
    "--keep",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Leave the documents and the store in this new folder.",
)
def demo(keep: Path | None) -> None:
    """Index three quarters of fictional calls, serve them, ask, add a fourth quarter, and ask again."""
    from eragraph.demo import run_tour

    run_tour(keep)
