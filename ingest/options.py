"""What the user may say about how files are read, and the limits on one source, which are far above real needs."""

import codecs
from collections.abc import Collection
from dataclasses import dataclass

from eragraph.shared.errors import InputError, UsageError

DAY_FIRST, MONTH_FIRST = DATE_ORDERS = ("day-first", "month-first")

MOST_BYTES = 1 << 30
"""Of a file, and of what it unpacks to."""
MOST_WEB_BYTES = 100 << 20
WEB_SECONDS = 60.0
MOST_DEPTH = 100
"""Of JSON and front matter."""
MOST_PAGES = 10_000
MOST_CELLS = 50_000_000
"""Of a Parquet file or a sheet, which a few kilobytes can declare."""
MOST_MEMBERS = 100_000
"""Of an archive."""
MOST_WRAPPINGS = 8
"""Of archives and messages within one another."""


@dataclass(frozen=True, slots=True)
class ReadOptions:
    """Each field is the flag of the same name."""

    period: str | None = None
    """The period of every document, except those with a date of their own that lies within it."""
    text_column: str | None = None
    title_column: str | None = None
    date_column: tuple[str, ...] = ()
    """Several columns are joined: `("year", "quarter")`."""
    subject_column: str | None = None
    id_column: str | None = None
    metadata: tuple[str, ...] = ()
    """The columns to keep as metadata."""
    date_order: str | None = None
    """How to read 03/04/2024."""
    skip_undated: bool = False
    file_time: bool = False
    """Date an otherwise undated file by when it was last modified."""
    stated_dates: bool = False
    """Place a document by the date that its text states, rather than by its label."""
    encoding: str | None = None
    """The encoding of text files that are not Unicode; detected if left out."""
    no_split: bool = False
    """Keep a file with many dated parts as one document."""

    def __post_init__(self) -> None:
        if self.date_order not in (None, *DATE_ORDERS):
            raise UsageError(f'"{self.date_order}" is not a date order. Use {DAY_FIRST} or {MONTH_FIRST}.')
        if self.encoding is not None:
            try:
                "".encode(codecs.lookup(self.encoding).name)
            except LookupError as error:
                raise UsageError(
                    f'"{self.encoding}" is not a text encoding. Use a name such as utf-8, cp1252 or gb18030.'
                ) from error


def too_large(limit: int) -> InputError:
    return InputError(f"it holds more than {limit >> 20:,} MB. Split it into smaller files.")


def too_deep() -> InputError:
    return InputError(f"it is nested more than {MOST_DEPTH} levels deep. Flatten it.")


def check_depth(values: Collection[object]) -> None:
    for _ in range(MOST_DEPTH):
        nested = (one.values() if isinstance(one, dict) else one for one in values if isinstance(one, dict | list))
        values = [inner for outer in nested for inner in outer]
    if any(isinstance(one, dict | list) for one in values):
        raise too_deep()


def too_many_cells() -> InputError:
    return InputError(f"it spans more than {MOST_CELLS:,} cells. Split it, or delete stray cells far from the rest.")
