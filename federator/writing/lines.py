"""The small parts that every answer is written with: a quote as a line, citations, counts and runs of periods."""

import re
from collections.abc import Iterable, Sequence

from eragraph.shared.api.answers import Evidence
from eragraph.shared.api.partition import Quote, Trait
from eragraph.shared.documents import ROW_COLUMNS

INCOMPLETE = " It may be incomplete."
ONLY_NEAREST = "Only the nearest passages."

_LOOKS_LIKE_A_CITATION = re.compile(r"\[(\d+)\]")
# A row of a table or a file may run on for pages; the evidence has all of it.
_LONGEST_QUOTE = 700
_HEADING_WORDS, _NAME_WORDS, _GAPS_NAMED = 10, 4, 6


def flat(text: str) -> str:
    """On one line, and with no footnote mark that could pass for a citation."""
    return _LOOKS_LIKE_A_CITATION.sub(r"(\1)", " ".join(text.split()))


def first_words(text: str, most: int) -> str:
    """Its first words, on one line."""
    words = flat(text).split()
    return " ".join(words[:most]) + ("…" if len(words) > most else "")


def marks(numbers: Iterable[int]) -> str:
    return "".join(f"[{n}]" for n in numbers)


def first_few(listed: Sequence[str], most: int, between: str = "; ") -> str:
    more = [f"and {len(listed) - most} more"] if len(listed) > most else []
    return between.join([*listed[:most], *more])


def from_to(first: str, last: str, between: str = " to ") -> str:
    return first if first == last else f"{first}{between}{last}"


def label_of(evidence: Evidence) -> str:
    return ", ".join(filter(None, (evidence.when, flat(evidence.subject))))


def heading_of(quote: Quote) -> str:
    """The nearest heading, lead-in or speaker. A row's headings stand beside its figures instead."""
    heading = "" if quote.traits & Trait.ROW else quote.context.rpartition(" > ")[2].rstrip(":：")
    # Of "Ida Berg, Treasurer", the name is enough.
    name = heading.partition(", ")[0]
    is_name = 1 < len(name.split()) <= _NAME_WORDS and all(word[0].isupper() for word in name.split())
    return first_words(name if is_name else heading, _HEADING_WORDS)


def quoted(evidence: Evidence, quote: Quote) -> str:
    text = flat(evidence.text)
    if len(text) > _LONGEST_QUOTE:
        text = text[:_LONGEST_QUOTE].rsplit(" ", 1)[0] + " …"
    if quote.traits & Trait.ROW and evidence.context:
        text = with_headings(text, flat(evidence.context))
    return f"{text}{' (forecast)' if evidence.forecast else ''} [{evidence.n}]"


def with_headings(row: str, context: str) -> str:
    """Each figure beside its column's heading, where they pair up; then what the table is, and its units."""
    about, _, columns = context.partition(ROW_COLUMNS)
    label, colon, cells = row.rpartition(": ")
    values, headings = cells.split("; "), columns.split("; ")
    if not columns or len(values) != len(headings):
        return f"{row} ({context})"
    paired = "; ".join(
        f"{value} ({heading})" if heading else value for value, heading in zip(values, headings, strict=True)
    )
    parts = [part.strip() for part in about.split("|") if part.strip()]
    units = [part.strip("()") for part in parts if part.startswith("(")]
    table = [part.rpartition(" > ")[2] for part in parts if not part.startswith("(")][:1]
    return " — ".join(filter(None, [f"{label}{colon}{paired}", ", ".join([*table, *units])]))


def not_indexed_line(periods: Sequence[str]) -> str:
    if len(periods) > _GAPS_NAMED:
        return f"Not indexed: {len(periods)} periods between {periods[0]} and {periods[-1]}."
    return f"Not indexed: {', '.join(periods)}."


def runs(periods: Iterable[str], among: Sequence[str]) -> str:
    """The periods, with three or more neighbours in `among` written as a range."""
    positions = {period: position for position, period in enumerate(among)}
    found: list[list[str]] = []
    for period in sorted(set(periods)):
        if found and period in positions and positions.get(found[-1][-1]) == positions[period] - 1:
            found[-1].append(period)
        else:
            found.append([period])
    return ", ".join(f"{run[0]}..{run[-1]}" if len(run) > 2 else ", ".join(run) for run in found)
