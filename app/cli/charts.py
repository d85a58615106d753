"""Series as a terminal shows them: bars, lines of marks, or a table with a column for each."""

from collections.abc import Callable, Iterator, Sequence
from operator import attrgetter

from rich.cells import cell_len

from eragraph.cli.output import bar, padded, sparkline, terminal_width
from eragraph.shared.api.answers import SeriesPoint
from eragraph.shared.api.figures import REPORTED, VALUES_LINE, amount_text

_MOST_BARS, _BAR, _NAME = 16, 48, 20
Columns = dict[str, list[SeriesPoint]]


def with_drawing(text: str, series: Sequence[SeriesPoint], in_full: bool = False) -> str:
    """The drawing follows the first line. Unless `in_full`, a long series is one line of marks."""
    if len(series) < 2:
        return text
    columns = _columns(series)
    if len(series) > _MOST_BARS and not in_full and len({point.unit for point in series}) == 1:
        drawn, lines = list(_marks(columns, series)), text.split("\n")
    else:
        is_grid = 1 < len(columns) < len(series)
        drawn = list(_table(columns, series) if is_grid else _bars(columns, series))
        lines = [line for line in text.split("\n") if not line.startswith(VALUES_LINE)]
    return "\n".join([*lines[:1], "", *drawn, "", *lines[1:]]).rstrip()


def _times(series: Sequence[SeriesPoint]) -> Callable[[SeriesPoint], str]:
    """Points go by their periods, or by their dates where a period has several."""
    is_dated = len({(point.subject, point.measure, point.period) for point in series}) < len(series)
    return attrgetter("date" if is_dated else "period")


def _columns(series: Sequence[SeriesPoint]) -> Columns:
    """Each is named for what tells it from the others."""
    subjects, measures = {point.subject for point in series}, {point.measure for point in series}
    columns: Columns = {}
    for point in series:
        parts = point.subject * (len(subjects) > 1), point.measure * (len(measures) > 1)
        columns.setdefault(", ".join(filter(None, parts)), []).append(point)
    return columns


def _name_width(columns: Columns) -> int:
    return min(_NAME, max(map(cell_len, columns)) + 2) * (len(columns) > 1)


def _cited(point: SeriesPoint) -> str:
    return "".join(f"[{n}]" for n in point.evidence) + f" {point.basis}" * (point.basis != REPORTED)


def _bars(columns: Columns, series: Sequence[SeriesPoint]) -> Iterator[str]:
    named, time_of, values = _name_width(columns), _times(series), [point.value for point in series]
    low, high = min(0, *values), max(0, *values)
    # Values in different units are listed, and not drawn.
    width = min(_BAR, terminal_width() - named - 40) * (len({point.unit for point in series}) == 1)
    zero = len(bar(-low, high - low, width).strip())
    room = max(len(amount_text(point.value, point.unit)) for point in series)
    for name, points in columns.items():
        for point in points:
            length = len(bar(abs(point.value), high - low, width).strip())
            drawn = (" " * (zero - length * (point.value < 0)) + "█" * length).ljust(width + 1)
            label = f"{padded(name, named) if named else ''}{time_of(point)}"
            yield f"  {label}  {amount_text(point.value, point.unit).rjust(room)}  {drawn} {_cited(point)}"


def _marks(columns: Columns, series: Sequence[SeriesPoint]) -> Iterator[str]:
    named, time_of, values = _name_width(columns), _times(series), [point.value for point in series]
    low, high = min(0, *values), max(0, *values)
    width = min(_BAR, terminal_width() - named - 40)
    for name, points in columns.items():
        own = [point.value for point in points]
        marks = sparkline([value - low + (high - low or 1) / 1e6 for value in own], high - low or 1, width)
        least, most = (amount_text(value, points[0].unit) for value in (min(own), max(own)))
        first, last = time_of(points[0]), time_of(points[-1])
        yield f"  {padded(name, named) if named else ''}{first} {marks} {last}"
        yield f"  {' ' * named}{len(own)} values, from {least} to {most}"


def _table(columns: Columns, series: Sequence[SeriesPoint]) -> Iterator[str]:
    """Years that subjects count differently share a row by their number."""
    rows: dict[str, dict[str, str]] = {}
    time_of, is_mixed = _times(series), any(not point.period.startswith("FY") for point in series)
    for name, points in columns.items():
        for point in points:
            cell = f"{amount_text(point.value, point.unit)} {_cited(point)}"
            time = time_of(point)
            rows.setdefault(time.removeprefix("FY") if is_mixed else time, {})[name] = cell
    lines = [["", *columns], *([time, *(row.get(name, "") for name in columns)] for time, row in sorted(rows.items()))]
    widths = [max(cell_len(line[n]) for line in lines) for n in range(len(columns) + 1)]
    for line in lines:
        yield "".join(" " * (2 + width - cell_len(cell)) + cell for cell, width in zip(line, widths, strict=True))
