"""Every figure that a period states for its own time, in a form that can be matched with another period's."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import chain, islice

import numpy as np

from eragraph.partition_server.figures.amounts import Figure, tidy
from eragraph.partition_server.figures.labels import name_of, read_words
from eragraph.partition_server.figures.passages import Dated, figures_of
from eragraph.partition_server.figures.times import read_times
from eragraph.partition_server.format.partition import Partition
from eragraph.partition_server.search.selection import document_subjects, selected_passages
from eragraph.shared.api.figures import FORECAST, REPORTED, is_currency
from eragraph.shared.api.history import Statement, StatementsReply, StatementsRequest
from eragraph.shared.api.partition import Trait

_LONGEST, _MOST_DOUBT = 80, 0.2
_DURATIONS = {"second": 1 / 86_400, "minute": 1 / 1440, "hour": 1 / 24, "day": 1, "week": 7, "month": 30, "year": 360}


def statements(partition: Partition, request: StatementsRequest) -> StatementsReply:
    table, subjects = partition.passages, document_subjects(partition)
    allowed = selected_passages(partition, request.selection) & figures_of(partition).may_have_figures
    rows = np.flatnonzero(allowed & (table.numbers("words") <= _LONGEST))
    rows = rows[np.argsort(-partition.document_days[0][table.numbers("document")[rows]], kind="stable")]
    limit = min(max(0, request.limit), 1 << 30)
    found = tuple(
        islice(chain.from_iterable(_statements(partition, row, subjects) for row in rows.tolist()), limit + 1)
    )
    return StatementsReply(found[:limit], more=len(found) > limit)


def _statements(partition: Partition, row: int, subjects: list[str]) -> Iterator[Statement]:
    """One for each thing that is measured: in "Sales were $5 million, up 3%", only the first figure."""
    reader, table = figures_of(partition), partition.passages
    if not (passage := reader.passage(row)):
        return
    position, figures, setting = reader.owners.item(row), passage.figures, passage.setting
    text = read_times(tidy(table.cell("text", row)))[0]
    for dated in figures:
        text = text.replace(dated.figure.written, " ")
    around = _terms(read_times(" ".join((setting.title, *setting.headings)))[0])
    named = set()
    for dated in figures:
        figure, (name, stems) = dated.figure, name_of(dated.figure)
        when = _when(dated, bool(table.numbers("traits")[row] & Trait.FORECAST))
        key = (figure.lead, figure.label, *((figure.counted, when) if figure.is_cell else ()))
        if not stems or when is None or key in named or figure.doubt > _MOST_DOUBT:
            continue
        named.add(key)
        if figure.is_cell:
            # A row's label means something only in its table, and a change beside it is no figure of its own.
            if figure.moved and figure.counted:
                continue
            place = "".join(setting.headings[-2:][:1]).rstrip(":")
            name = f"{place}: {name}" if place and len(stems) == 1 else name
        else:
            names = (partition.entities.cell("name", entity) for entity in table.lists("names")[row].tolist())
            has_name = any(w.is_name for w in read_words(figure.label, True)) or figure.label.startswith(tuple(names))
            place = "" if has_name else figure.part
            name = f"{place}: {name}" if place else name
        kind = "duration" if figure.unit in _DURATIONS else figure.unit
        basis = "" if figure.basis in (REPORTED, FORECAST) else figure.basis
        topic = f"{' '.join(sorted(stems))}/{_terms(read_times(place)[0])}/{kind}/{figure.moved:d}/{basis}/{when}"
        yield Statement(
            passage=row,
            subject=subjects[position],
            date=partition.document_infos[position].date.start,
            topic=topic,
            wording=" ".join(sorted(stems)) if figure.is_cell else _terms(text),
            setting=around,
            values=(_shown(figure),),
            measure=f"{name} ({basis})" if basis and basis not in name.lower() else name,
            amounts=tuple(end * _DURATIONS.get(figure.unit, 1) for end in (figure.low, figure.high)),
        )


def _when(dated: Dated, looks_ahead: bool) -> str | None:
    """A result is compared with one for as long a time, and a forecast with one for the same time."""
    figure, time = dated.figure, dated.time
    # "Will" and "if" also state rules, whose values hold at any time.
    is_foretold = looks_ahead or figure.moved or figure.unit == "%" or figure.is_cell
    if figure.basis == FORECAST and is_foretold and figure.unit not in _DURATIONS:
        return f"ahead {time}" if figure.time and figure.time.year else None
    if not dated.is_own_time:
        return None
    is_a_flow = figure.is_cell or figure.unit == "%" or is_currency(figure.unit) or figure.time == time
    return str(time.months) if is_a_flow and time.months in (6, 9, 12) else ""


@lru_cache(maxsize=1 << 12)
def _terms(text: str) -> str:
    """Without the numbers and the words of movement by which two statements of one thing differ."""
    found = read_words(text, True)
    return " ".join(dict.fromkeys(word.stem for word in found if word.names and not word.stem[0].isdigit()))


def _shown(figure: Figure) -> str:
    if not figure.moved:
        return f"-{figure.written}" if figure.value < 0 and figure.written[0].isdigit() else figure.written
    return f"{'down' if figure.value < 0 else 'up'} {figure.written.removeprefix('-')}"
