"""What a partition counts and reads for timelines, differences, themes and worked-out results."""

from dataclasses import dataclass
from datetime import date as Date

from eragraph.shared.api.scope import Filter, PartitionRef
from eragraph.shared.api.text import Phrase, spelled_phrase
from eragraph.shared.periods import DateRange


@dataclass(frozen=True, slots=True)
class Selection:
    """The documents that pass a filter, less those about some subjects."""

    filter: Filter = Filter()
    without: tuple[str, ...] = ()
    """Entity ids."""


@dataclass(frozen=True, slots=True)
class Sought:
    """An entity, which is looked for in the text too: extraction passes over what a period mentions only once."""

    entities: tuple[str, ...] = ()
    names: tuple[str, ...] = ()
    """Matched as they are spelled."""
    phrases: tuple[str, ...] = ()
    """Matched in any case and inflection."""
    namesakes: tuple[str, ...] = ()
    """Ids of other entities, whose passages are no match for a name."""

    def as_phrases(self) -> tuple[Phrase, ...]:
        spelled = (spelled_phrase(name, any_case=False) for name in self.names)
        return (*spelled, *(spelled_phrase(phrase, any_case=True) for phrase in self.phrases))


@dataclass(frozen=True, slots=True)
class Together:
    sought: tuple[int, ...]
    """Positions in the request. A passage counts if it mentions them all."""


@dataclass(frozen=True, slots=True)
class MentionsRequest:
    partition: PartitionRef
    sought: tuple[Sought, ...]
    counted: tuple[Together, ...]
    selection: Selection = Selection()
    companions: int = 0
    """How many companions to give."""
    whole_text: bool = False
    """Match as `grep` does. That is complete, and too slow for hundreds of names."""


@dataclass(frozen=True, slots=True)
class Companion:
    entity: str
    shared: int
    passage: int
    """The shared passage that is most worth quoting."""


@dataclass(frozen=True, slots=True)
class MentionsReply:
    """The lists are in the order of `counted`."""

    passages: int
    """In all the selected documents."""
    counts: tuple[int, ...]
    best: tuple[int, ...]
    """The passage that is most worth quoting, or -1."""
    companions: tuple[Companion, ...] = ()
    """The entities that share the most passages with the first thing counted."""


@dataclass(frozen=True, slots=True)
class EditionsRequest:
    partition: PartitionRef
    selection: Selection = Selection()
    offset: int = 0
    """How many editions earlier replies gave."""
    with_sketches: bool = False


SKETCH_SIZE = 256


@dataclass(frozen=True, slots=True)
class Edition:
    """A document, as far as is needed to tell which others it is a version of."""

    id: str
    title: str
    subject: str
    source: str
    date: DateRange
    identity: str = ""
    """Equal for documents that were read from the same file, or given the same id. Empty for a part of a file."""
    titled: bool = False
    """Its title is its own, and was not made up from its file's name."""
    first_passage: int = 0
    passages: int = 0
    sketch: bytes = b""
    """The lowest `SKETCH_SIZE` hashes of its terms and pairs of terms, in order, as little-endian int32."""
    version: str = ""


@dataclass(frozen=True, slots=True)
class EditionsReply:
    editions: tuple[Edition, ...]
    """Of the selected documents, those with an identity or a title; the only one; or all, if chosen by title."""
    documents: int
    """How many are selected."""
    more: bool = False


@dataclass(frozen=True, slots=True)
class TallyRequest:
    partition: PartitionRef
    selection: Selection = Selection()


@dataclass(frozen=True, slots=True)
class TallyReply:
    """The most mentioned entities, and the relations among them, as parallel lists."""

    passages: int
    subjects: tuple[str, ...]
    """The entity ids of the documents' subjects, and "" if some document has none."""
    entities: tuple[str, ...]
    mentions: tuple[int, ...]
    sources: tuple[int, ...]
    """Positions in `entities`, as are `targets`."""
    targets: tuple[int, ...]
    meetings: tuple[int, ...]


@dataclass(frozen=True, slots=True)
class StatementsRequest:
    partition: PartitionRef
    selection: Selection
    limit: int


@dataclass(frozen=True, slots=True)
class Statement:
    """A passage that gives a value to something."""

    passage: int
    subject: str
    """The entity id of its document's subject, or ""."""
    date: Date
    topic: str
    """What is given a value, and of what kind. Equal for statements that can be compared."""
    wording: str
    """Its terms other than values and dates, with spaces between."""
    setting: str
    """Likewise, those of its title and section."""
    values: tuple[str, ...]
    measure: str = ""
    """What the first value is of, in the passage's words."""
    amounts: tuple[float, ...] = ()
    """The two ends of the first value in base units, equal but for a range."""


@dataclass(frozen=True, slots=True)
class StatementsReply:
    statements: tuple[Statement, ...]
    """Newest first."""
    more: bool = False


@dataclass(frozen=True, slots=True)
class CommunitiesRequest:
    partition: PartitionRef


@dataclass(frozen=True, slots=True)
class CommunityMembers:
    community: str
    title: str
    size: int
    """How many entities it has."""
    share: float
    """Of the period's passages."""
    entities: tuple[str, ...]
    """The most mentioned ones, other than subjects."""
    mentions: tuple[int, ...]
    passages: tuple[int, ...]
    """Its report's sources, best first."""


@dataclass(frozen=True, slots=True)
class CommunitiesReply:
    communities: tuple[CommunityMembers, ...]
