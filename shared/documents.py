"""A dated document: what ingest makes and a partition holds."""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date as Date

from eragraph.shared.language import patterns
from eragraph.shared.periods import DateRange

PROSE, ROW, HEADING = "prose", "row", "heading"
# In a row's context, this is followed by one heading for each of its cells, with "; " between them.
ROW_COLUMNS = "columns: "
CORRECTED = "corrected"
"""The origin of a date that a user put in place of the one that was read."""
REPORT_NAME = re.compile(rf"(?<![a-z\d])(?:{patterns('report_words')['report']})(?![a-z])".replace(" ", "[ _-]"), re.I)
"""Finds, in a title or a file's name, that it is a report on a year or a quarter."""


@dataclass(frozen=True, slots=True)
class Block:
    """A paragraph, table row or heading, as offsets into the document's text."""

    start: int
    end: int
    kind: str = PROSE
    context: str = ""
    """What a quote from here needs to be read rightly: its section or speaker, or a row's headings and units."""
    page: int | None = None


@dataclass(frozen=True, slots=True)
class Document:
    id: str
    identity: str
    """What makes two versions the same source: a file's absolute path, a web address, or `id:` and a given id."""
    source: str
    """The file or address, as the user would recognise it."""
    title: str
    text: str
    date: DateRange
    """`NO_DATE` if none is known."""
    date_origin: str = ""
    stated_date: Date | None = None
    """The day that the text gives for itself, perhaps outside `date`. A report gives the last that it covers."""
    subject: str = ""
    series: tuple[str, ...] = ()
    """Keys shared with the other versions of this document."""
    metadata: Mapping[str, str] = field(default_factory=dict)
    blocks: tuple[Block, ...] = ()
    """In order and without overlap. Text outside them is not searched; with none, all of it is prose."""
    location: str = ""
    """The absolute path or address that it was read from."""
    version: str = ""
    """The version number of what it describes, such as "1.10.0"."""
    links: Mapping[str, str] = field(default_factory=dict)
    """The address of each link, by its words."""


def short_hash(*parts: object) -> str:
    """A stable id for the given values: 64 bits, so that ids made in different partitions do not collide."""
    joined = "\x1f".join(map(str, parts))
    return hashlib.blake2b(joined.encode("utf-8", "surrogatepass"), digest_size=8).hexdigest()
