"""A table's rows as figures: one for each cell, with the time, the unit and the headings that hold for it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from eragraph.partition_server.figures.amounts import GAP, Amount, Figure, phrases, read_amounts, tidy, units_in
from eragraph.partition_server.figures.times import UNSAID, filled_in, heading_time
from eragraph.shared.api.figures import ADJUSTED, CONSTANT_CURRENCY, FORECAST, REPORTED, StatedTime, is_currency
from eragraph.shared.documents import ROW_COLUMNS
from eragraph.shared.terms import terms, words

_MOST_CELLS, _LONGEST_LABEL = 200, 40
_GUESSED_SCALE, _SCALED_COUNT = 0.08, 0.2
# The main accounts are long tables, and the notes on them short ones.
_LONG_TABLE, _IN_A_LONG_TABLE = 20, 0.02
_BRACKETED = re.compile(r"\([^()]*\)")
_NO_NAME = re.compile(rf"\([^()]*\)|{GAP}|^-$|[$€£] ?'?\w*$")
_MARK = re.compile(r" ?(?: ?\((?:[a-z\d]|[Nn]otes? [^()]*)\)|\*+)+$")
_ROUGHLY = re.compile(rf"^(?:{phrases('roughly')}|~) ?")
_CHANGE = re.compile(
    rf"\bchanges?\b|\b(?:in|de)crease\b|\bvariance|[∆Δ]|\byoy\b|同比|变[动化]|增减|{phrases('growth')}"
)
_CLOSES_A_GROUP = re.compile(r"(?:net|total)\b", re.IGNORECASE)
_OUTGOING = re.compile(phrases("outlay", "outgoing"))
_INCOMING = re.compile(r"\b(?:income|earnings|profit|gains?|benefit|proceeds|sales of)\b(?! tax)")
_LOSS = re.compile(
    r"(?:(?:basic|and|diluted|total|consolidated) )*"
    r"(?:(?:net|operating) loss|(?:net )?loss (?:per|attributable|applicable|available|from operations|before)\b.*)"
)
_COUNTS = re.compile(r"\b(?:shares|units|number|employees|members(?:hips)?|stores)\b")
_PER_CENT = re.compile(r"%|\bpercent|\bper cent")
_BASES = {
    FORECAST: re.compile(r"\b(?:outlook|guidance|forecast|budget(?:ed)?$|projected$|target$)\b"),
    CONSTANT_CURRENCY: re.compile(phrases(CONSTANT_CURRENCY)),
    ADJUSTED: re.compile(phrases(ADJUSTED)),
}
_SCALE_NAMES = {1e3: " thousand", 1e4: "万", 1e6: " million", 1e8: "亿", 1e9: " billion"}
_UNITS_NOTE = re.compile(
    r"\(([^()]*)\)|单位: ?(\S+)|((?:[$€£] )?\bin (?:thousands|millions|billions)[^|]*)", re.IGNORECASE
)


@dataclass(frozen=True, slots=True)
class Row:
    label: str
    cells: tuple[str, ...]
    headings: tuple[str, ...]
    """One for each cell."""
    corner: str
    """The heading of the labels' column."""
    groups: str
    """The headings inside the table that it stands under, with " > " between them."""
    about: tuple[str, ...]
    """The table's section, caption and units, as far as it has them."""


def read_row(text: str, context: str, section: str) -> Row:
    """`section` is the last heading before the table, by which its own headings are told from those in the text."""
    about, _, columns = tidy(context).partition(ROW_COLUMNS)
    label, _, listed = tidy(text).rpartition(": ")
    corner, _, named = columns.rpartition(": ") if label else ("", "", columns)
    cells, headings = tuple(listed.split("; ")), tuple(named.split("; "))
    if len(cells) != len(headings) or len(cells) > _MOST_CELLS:
        cells, headings = cells if len(cells) == 1 else (), ("",)
    # Words in the cells before the first figure are more of the label: "Europe: Germany; 12".
    while (
        len(cells) > 1
        and len(cells[0]) < _LONGEST_LABEL
        and re.search(r"[^\W\d]{2}", cells[0])
        and not _read_cell(cells[0])
    ):
        if re.match(r"(?i)nm$|no(?:t|ne)\b", cells[0]) or heading_time(headings[0])[1] != UNSAID:
            break
        label, cells, headings = ", ".join(filter(None, (label, cells[0]))), cells[1:], headings[1:]
    parts = [part.strip() for part in about.split("|") if part.strip()]
    place = next((n for n in (1, 0) if section and parts[n:] and parts[n].endswith(section)), None)
    has_groups = place == 1 or (place is None and len(parts) > 1 and not parts[1].startswith("(") and " > " in parts[1])
    return Row(label, cells, headings, corner, parts[0] if has_groups else "", tuple(parts[has_groups:]))


def read_cells(table: Sequence[Row], position: int, usual_scale: float) -> Iterator[Figure]:
    """The figures of one row. `usual_scale` is that of the document's other tables, for one that names none."""
    row = table[position]
    groups, group_time = heading_time(row.groups)
    columns = _columns(row.headings)
    label, label_time = heading_time(row.label)
    if any(time and time.year for _, time in columns) and label_time != UNSAID:
        # The time is then part of a name: "Notes due 2031".
        label, label_time = row.label, UNSAID
    outer = (label_time, group_time, heading_time(row.corner)[1])
    # "Effect of rate changes on cash" is no change in anything that it names.
    ends = _BRACKETED.sub("", label).lower().split()
    is_moved = _CHANGE.search(" ".join([*ends[:2], *ends[-1:]])) or (
        _CHANGE.search(groups.lower().rpartition(" > ")[2]) and not _CLOSES_A_GROUP.match(label)
    )
    rivals = {heading_time(other.groups)[0].strip(f"{GAP} ") for other in table if other.label == row.label}
    if all(time == UNSAID for time in (*outer, *(time for _, time in columns))) and _has_dated_rows(table):
        # Between "Balance at 2021" and "Balance at 2022", a row does not say which year it is of.
        return
    figures = []
    for n, (column, time) in enumerate(columns[: len(row.cells)]):
        figure, heading = _amount_in(table, position, n, usual_scale), row.headings[n]
        if figure and time is not None and None not in outer:
            figures.append(
                figure._replace(
                    label=_MARK.sub("", label).strip(f"{GAP} ,"),
                    counted=column,
                    lead=groups,
                    time=_time_of(time, outer, row, column),
                    basis=_basis(row, heading),
                    moved=bool(is_moved or _CHANGE.search(heading.lower())),
                    part=groups if len(rivals) > 1 else "",
                    doubt=figure.doubt - (_IN_A_LONG_TABLE if len(table) >= _LONG_TABLE else 0),
                )
            )
    yield from _signed(_unambiguous(figures), f"{groups} {row.label}" if not words(label) else row.label)


def _has_dated_rows(table: Sequence[Row]) -> bool:
    return sum(bool((time := heading_time(row.label)[1]) and time.month) for row in table) > 1


@lru_cache(maxsize=1 << 10)
def _columns(headings: tuple[str, ...]) -> list[tuple[str, StatedTime | None]]:
    """For each column, the words that set it apart, and its time: None if it has none while others do."""
    read = [heading_time(_MARK.sub("", heading)) for heading in headings]
    names = [_NO_NAME.sub(" ", name).split() for name, _ in read]
    times = [time for _, time in read]
    dated = [time for time in times if time and time.year]
    # Words over columns of different years and nothing else are a title, although it may not reach them all.
    is_title = len(dated) == len(set(dated)) == len(times) > 1 and len(max(names, key=len)) > 3
    found: list[tuple[str, StatedTime | None]] = []
    for n, (name, time) in enumerate(zip(names, times, strict=True)):
        if time and time.year and time.months is None:
            beside = (other for other in (*reversed(times[:n]), *times[n:]) if other and other.months is not None)
            time = filled_in(time, next((other for other in beside if not other.quarter), None))
        elif time and dated and not (time.year or time.quarter or time.month):
            is_the_change = len(dated) == n <= 2 and _CHANGE.search(headings[n].lower())
            time = max(dated, key=lambda time: (time.year, time.month, time.quarter)) if is_the_change else None
        found.append(("" if is_title else " ".join(name), time))
    return found


def _time_of(time: StatedTime, outer: Sequence[StatedTime | None], row: Row, column: str) -> StatedTime | None:
    for above in outer:
        time = filled_in(time, above)
    if not (time.year and time.months is not None):
        for part in reversed(row.about):
            time = filled_in(time, heading_time(part.rpartition(" > ")[2])[1])
    if time.months == 3 and time.year and not (time.quarter or time.month):
        return replace(time, months=12) if column.lower() == "total" else None
    # "September 30" under "Fiscal 2015" may lie in either calendar year.
    is_fiscal = "fiscal" in f"{row.groups} {row.corner}".lower() and not re.search(r"\d{4}", " ".join(row.headings))
    return None if is_fiscal and time.month else time


def _basis(row: Row, heading: str) -> str:
    own = f"{row.groups.rpartition(' > ')[2]} {row.label} {heading}".lower()
    if _BASES[FORECAST].search(f"{''.join(row.about[:1]).rpartition(' > ')[2]} {heading}".lower().strip()):
        return FORECAST
    return next((basis for basis in (CONSTANT_CURRENCY, ADJUSTED) if _BASES[basis].search(own)), REPORTED)


@lru_cache(maxsize=1 << 14)
def _read_cell(cell: str) -> tuple[Amount, str] | None:
    """Brackets make it negative."""
    plain = _ROUGHLY.sub("", _MARK.sub("", cell) or cell)
    if negative := re.fullmatch(r"(\D{0,4})\((\D?[\d,.]+%?)\)(%?)", cell) or re.fullmatch(
        r"(\D{0,4})\((.+)\)()", plain
    ):
        plain = "-" + "".join(negative.groups())
    amounts = read_amounts(re.sub(r"(?<!\d)\.(?=\d)", "0.", plain))
    is_all = len(amounts) == 1 and len(plain) <= amounts[0].end - amounts[0].start + 1
    return (amounts[0], plain) if is_all else None


def _amount_in(table: Sequence[Row], position: int, column: int, usual_scale: float) -> Figure | None:
    row = table[position]
    if not (read := _read_cell(row.cells[column])):
        return None
    (amount, written), heading = read, row.headings[column]
    # A long label says for itself what it is of, and may stand under a heading that has long ended.
    is_long = _CLOSES_A_GROUP.match(row.label) and words(_BRACKETED.sub("", row.label))[2:]
    group = "" if is_long else row.groups.rpartition(" > ")[2]
    described = f"{group} {row.label} {heading}".lower()
    own_note = " ".join(
        [*_BRACKETED.findall(f"{row.label} {heading}"), *re.findall(r"[$€£] ?(?:[a-z]+|'?000)$", heading)]
    )
    scale, unit = units_in(re.sub(r"\([^()]*[1-9][^()]*\)", "", own_note))
    unit = amount.unit or unit or _unit_above(table, position, column, described)
    doubt = 0.0
    if amount.scale != 1 or (unit and not is_currency(unit) and amount.unit):
        scale = 1
    elif scale == 1 and (not unit or is_currency(unit)):
        note = _units_note(row.corner, row.about)
        scale, noted = _noted_units(note, described)
        is_each = re.search(r"\bper\b|\beps\b|\bprice\b", described) and not _COUNTS.search(described.split(" per ")[0])
        if is_each and re.search(r"\.\d\d$", written):
            scale = 1
        elif not note and is_currency(unit) and not is_each and usual_scale != 1:
            scale, doubt = usual_scale, _GUESSED_SCALE
        elif not unit and scale != 1 and _counts_other_things(described, note):
            # "$ in millions" is not said of a number of stores. "In millions" may be.
            is_unscaled = is_currency(noted) and "number of" in described
            scale, doubt = (1, 0.0) if is_unscaled else (scale, _SCALED_COUNT)
        unit = unit or ("" if is_currency(noted) and _is_a_count(described) else noted)
    if not amount.unit:
        sign = {"USD": "$", "EUR": "€", "GBP": "£"}.get(unit)
        written = re.sub("^-?", rf"\g<0>{sign}", written) if sign else written
    written += _SCALE_NAMES.get(scale, "") if not unit or is_currency(unit) else ""
    written += "" if amount.unit or unit in ("", "USD", "EUR", "GBP") else f" {unit}".replace(" %", "%")
    low, high = (float(f"{end * scale:.12g}") for end in (amount.low, amount.high))
    return Figure(low, high, unit, amount.precision * scale, written, is_cell=True, doubt=doubt)


def _unit_above(table: Sequence[Row], position: int, column: int, described: str) -> str:
    """A table gives its currency or its per cent sign only in the first row of a run."""
    row = table[position]
    if _PER_CENT.search(described):
        return "%"
    for earlier in reversed(table[:position]):
        units = _units_of(earlier.cells)
        under = [unit for unit, above in zip(units, earlier.headings, strict=False) if above == row.headings[column]]
        unit = units[column] if earlier.headings == row.headings and units else under[0] if len(under) == 1 else ""
        # One row of rates among amounts says nothing of the next.
        is_run = earlier is table[0] or any(map(is_currency, units)) or (row.groups and earlier.groups == row.groups)
        if unit == "%" and is_run and "," not in row.cells[column]:
            return unit
        if is_currency(unit):
            return "" if _is_a_count(described) else unit
    return ""


@lru_cache(maxsize=1 << 10)
def _units_of(cells: tuple[str, ...]) -> list[str]:
    return [read[0].unit if (read := _read_cell(cell)) else units_in(cell[:1])[1] for cell in cells]


def _is_a_count(described: str) -> bool:
    """ "Repurchases of shares" are money, and their number is not."""
    return "number of" in described or bool(_COUNTS.search(described) and not _OUTGOING.search(described))


def _counts_other_things(described: str, note: str) -> bool:
    """Whether a row among amounts of money and shares counts something that the table's units do not mention."""
    is_of_accounts = is_currency(units_in(note)[1]) or "share" in note.lower()
    is_apart = not re.search(r"\b(?:share|unit|option|award)", described) and set(terms(note)).isdisjoint(
        terms(described)
    )
    return is_of_accounts and is_apart and _is_a_count(described)


@lru_cache(maxsize=1 << 10)
def _units_note(corner: str, about: tuple[str, ...]) -> str:
    notes = ["".join(note) for part in (corner, *reversed(about)) for note in _UNITS_NOTE.findall(part)]
    if "(" not in corner and units_in(corner)[0] != 1:
        # The labels' heading may be the units, with no brackets: "$ in thousands", "EUR million".
        notes.insert(0, corner)
    return next((note for note in notes if units_in(note) != (1, "") and not re.search(r"[1-9]", note)), "")


def _noted_units(note: str, described: str) -> tuple[float, str]:
    """ "(In millions, except per share data)" does not hold for a row that speaks of what it excepts."""
    general, *others = re.split(r",? except |,? and |; ", note.lower())
    held = set(words(described) if others else ())
    excepted = ((other, set(words(other)) - {"amount", "amounts", "data", "number", "in"}) for other in others)
    own = [other for other, named in excepted if (named <= held if "per" in named else named & held - {"share"})]
    # A row of shares "used in earnings per share" is named by both exceptions, and the first is the one meant.
    if own and "per " in own[0] and re.search(r"\bshares\b", described):
        return units_in(general)
    return units_in(re.sub(r"\bper \w+", "", own[0]) if own else general)


def _unambiguous(figures: Sequence[Figure]) -> list[Figure]:
    """Two cells that differ in nothing but their value have lost a heading."""
    values: dict[object, set[float]] = {}
    for figure in figures:
        values.setdefault((figure.counted, figure.time, figure.unit, figure.moved), set()).add(figure.value)
    return [f for f in figures if len(values[f.counted, f.time, f.unit, f.moved]) == 1]


def _signed(figures: Sequence[Figure], label: str) -> Iterator[Figure]:
    """A payment in brackets is no negative payment, and a loss without them is one."""
    lower, levels = _BRACKETED.sub("", label).lower(), [figure for figure in figures if not figure.moved]
    is_spent = _OUTGOING.search(lower) and all(figure.value <= 0 for figure in levels)
    is_lost = _LOSS.fullmatch(lower.strip()) and all(f.value >= 0 for f in levels)
    for figure in figures:
        if (is_spent or is_lost) and not (figure.moved or _INCOMING.search(lower)):
            written = figure.written[1:] if figure.written.startswith("-") else f"-{figure.written}"
            yield figure._replace(low=-figure.high, high=-figure.low, written=written)
        else:
            yield figure
