"""The `eragraph` command: finds a subcommand, and turns expected failures into short messages."""

import gc
import os
import sys
from importlib import import_module

import click

from eragraph.cli.options import read_settings_file
from eragraph.cli.output import prepare_streams
from eragraph.printable import printable
from eragraph.shared.errors import EragraphError, UsageError

_OBJECTS_BETWEEN_COLLECTIONS = 200_000

# A command's module is imported only when it is needed, and imports its libraries only when it runs.
COMMANDS = {
    "index": "build:index",
    "ask": "ask:ask",
    "search": "text:search",
    "grep": "text:grep",
    "read": "text:read",
    "figures": "figures:figures",
    "timeline": "change:timeline",
    "diff": "change:diff",
    "versions": "change:versions",
    "themes": "change:themes",
    "partitions": "look:partitions",
    "documents": "look:documents",
    "entities": "look:entities",
    "merge": "look:merge",
    "split": "look:split",
    "serve": "serve:serve",
    "partition": "serve:partition",
    "federator": "serve:federator",
    "mcp": "serve:mcp",
    "remove": "build:remove",
    "rebuild": "build:rebuild",
    "verify": "build:verify",
    "publish": "build:publish",
    "compose": "serve:compose",
    "import-graphrag": "build:import_graphrag",
    "export": "build:export",
    "demo": "serve:demo",
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module, name = COMMANDS[cmd_name].split(":")
        command: click.Command = getattr(import_module(f"eragraph.cli.{module}"), name)
        return command

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except click.UsageError as error:
            # It may repeat an argument, and the shell may have put a file's name there.
            if (message := printable(error.format_message())) != error.format_message():
                raise click.UsageError(message, error.ctx) from error
            raise


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="eragraph")
@click.pass_context
def eragraph(ctx: click.Context) -> None:
    """Cited answers from documents that pile up over time.

    Settings come from flags, then ERAGRAPH_* variables, then ./eragraph.yaml.
    """
    ctx.obj = read_settings_file()


def main() -> None:
    prepare_streams()
    # A command makes many objects and few cycles. Looking for those, as it runs and at its exit, mostly wastes time.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    # NumPy starts a thread for each core, and each would spin for a while whenever it has nothing to do.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
    try:
        eragraph(prog_name="eragraph")
    except EragraphError as error:
        click.echo(printable(f"error: {error}"), err=True)
        sys.exit(2 if isinstance(error, UsageError) else 1)
    except OSError as error:
        cause = f"{error.filename}: {error.strerror}" if error.filename else os.strerror(error.errno or 0)
        click.echo(printable(f"error: {cause if error.errno else error}"), err=True)
        sys.exit(1)
    finally:
        gc.freeze()
