"""Writing results to a terminal or a pipe: text, JSON, tables, and charts made of characters."""

import io
import json
import math
import os
import shutil
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict
from typing import Concatenate, ParamSpec, TypeVar

import click

from eragraph.printable import printable, printable_json

T = TypeVar("T")
P = ParamSpec("P")


def prepare_streams() -> None:
    """A pipe or a file gets UTF-8 unless Python was told otherwise: Windows would give it cp1252, which lacks much."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            as_it_is = stream.isatty() or os.environ.get("PYTHONIOENCODING")
            stream.reconfigure(encoding=None if as_it_is else "utf-8", errors="backslashreplace")


def say(text: str = "") -> None:
    click.echo(printable(text))


def warn(text: str) -> None:
    click.echo(f"warning: {printable(text)}", err=True)


def warn_of(found: object) -> None:
    """Of the periods that a result lacks, and of whatever else it warns of."""
    for failure in found.coverage.failed if hasattr(found, "coverage") else ():
        warn(f"{failure.period} could not be asked, and is left out: {failure.reason}")
    for warning in getattr(found, "warnings", ()):
        warn(warning)


def show(found: T, as_json: bool, write: Callable[Concatenate[T, P], None], *args: P.args, **named: P.kwargs) -> None:
    """A command's result, as JSON or as `write` puts it, and then its warnings."""
    if as_json:
        say_json(found)
    else:
        write(found, *args, **named)
    warn_of(found)


def say_json(value: object) -> None:
    """Print dataclasses, lists and dictionaries as one line of UTF-8 JSON, whatever the locale."""
    click.echo(printable_json(json.dumps(value, default=asdict, ensure_ascii=False)).encode("utf-8", "replace"))


def say_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich.cells import cell_len

    listed = list(rows)
    numeric = [all(isinstance(row[n], int | float) for row in listed) for n in range(len(headings))]
    lines = [[" ".join(printable(str(cell)).split()) for cell in row] for row in (headings, *listed)]
    widths = [max(cell_len(line[n]) for line in lines) for n in range(len(headings))]
    for line in lines:
        gaps = (" " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True))
        cells = (gap + cell if right else cell + gap for cell, gap, right in zip(line, gaps, numeric, strict=True))
        click.echo("  ".join(cells).rstrip())


_HEIGHTS = "▁▂▃▄▅▆▇█"
_WIDEST_MARK = 4
ABSENT, UNKNOWN = "·", "?"


def terminal_width() -> int:
    return max(60, shutil.get_terminal_size((120, 24)).columns)


def bar(value: float, most: float, width: int) -> str:
    """Anything above zero shows."""
    return ("█" * math.ceil(width * value / most) if value else "").ljust(width)


def sparkline(values: Sequence[float | None], most: float, width: int) -> str:
    """None is a period that failed. Periods share a character if there are more than `width`."""
    size = max(1, math.ceil(len(values) / width))
    stretch = max(1, min(_WIDEST_MARK, width // max(1, 2 * len(values))))
    return "".join(stretch * _mark(values[start : start + size], most) for start in range(0, len(values), size))


def _mark(values: Sequence[float | None], most: float) -> str:
    if highest := max(value or 0 for value in values):
        return _HEIGHTS[min(len(_HEIGHTS), math.ceil(len(_HEIGHTS) * highest / most)) - 1]
    return UNKNOWN if None in values else ABSENT


def fitted(text: str, width: int, showing: str = "") -> str:
    """On one line of at most `width` columns, starting late enough to show `showing`."""
    from rich.cells import cell_len, set_cell_size

    line = printable(" ".join(text.split()))
    at = line.lower().find(showing.lower())
    if at > 0 and cell_len(line[: at + len(showing)]) >= width:
        start = max(0, min(at - width // 4, len(line) - width * len(line) // cell_len(line) + 1))
        line = "…" + line[line.find(" ", start, at) + 1 or start :]
    return line if cell_len(line) <= width else set_cell_size(line, width - 1).rstrip() + "…"


def padded(text: str, width: int) -> str:
    from rich.cells import set_cell_size

    return set_cell_size(fitted(text, width), width)
