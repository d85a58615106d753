"""What a partition finds in its documents' whole text, and reads out of it."""

from dataclasses import dataclass

from eragraph.shared.api.scope import Filter, PartitionRef
from eragraph.shared.documents import short_hash

NO_PASSAGE = -1
KEY_OPENING = 4
"""So many characters of a quote's key are those of its document's id."""


def quote_key(document: str, text: str, repeat: object = 0) -> str:
    """It outlives a rebuild, and an edit elsewhere in the document. `repeat` tells equal passages of one apart."""
    return document[:KEY_OPENING] + short_hash(document, text, repeat)[:8]


@dataclass(frozen=True, slots=True)
class Phrase:
    spellings: tuple[str, ...]
    """Any of these, as whole words with any white space between them."""
    case_sensitive: bool = False
    forms: bool = False
    """Also with its words in lower case inflected, an abbreviation in the plural, and hyphens for spaces."""


def spelled_phrase(name: str, any_case: bool) -> Phrase:
    """A name of one word keeps its capitals. One of several is the same however it is cased or hyphenated."""
    return Phrase((name,), case_sensitive=not (any_case or " " in name or "-" in name), forms=True)


@dataclass(frozen=True, slots=True)
class Place:
    """A stretch of a document, which is given by its position in the partition."""

    document: int
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class GrepRequest:
    partition: PartitionRef
    filter: Filter
    phrases: tuple[Phrase, ...]
    """With none, every document matches."""
    all_phrases: bool = False
    with_headings: bool = False
    without: tuple[Phrase, ...] = ()
    missing: bool = False
    """Also list the documents that do not match."""
    newest_first: bool = False
    each_document: bool = False
    places: int = 0
    """How many places to give."""
    quotes: int = 0
    """How many of those to give with their text, which saves a Fetch."""


@dataclass(frozen=True, slots=True)
class Spelling:
    text: str
    """As it stands in the documents, with single spaces."""
    count: int


@dataclass(frozen=True, slots=True)
class ReadRequest:
    partition: PartitionRef
    filter: Filter
    characters: int
    document: str = ""
    key: str = ""
    """A quote's, in place of a document's id."""
    page: int | None = None
    section: str = ""
    outline: bool = False
    start: int | None = None
    with_places: bool = False


@dataclass(frozen=True, slots=True)
class Heading:
    text: str
    start: int
    page: int | None = None
    depth: int = 0
    """0 is the outermost."""
