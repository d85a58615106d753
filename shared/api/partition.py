"""What a partition server offers to a federator."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date as Date
from enum import IntEnum
from typing import Protocol

from eragraph.shared.api.figures import FactsReply, FactsRequest
from eragraph.shared.api.history import (
    CommunitiesReply,
    CommunitiesRequest,
    EditionsReply,
    EditionsRequest,
    MentionsReply,
    MentionsRequest,
    StatementsReply,
    StatementsRequest,
    TallyReply,
    TallyRequest,
)
from eragraph.shared.api.scope import Filter, PartitionRef
from eragraph.shared.api.text import NO_PASSAGE, GrepRequest, Heading, Place, ReadRequest, Spelling
from eragraph.shared.documents import Block, short_hash
from eragraph.shared.periods import Calendar, DateRange

PROTOCOL = 1
"""Raise this when a federator can no longer do without something that earlier servers lack."""


class Trait(IntEnum):
    """What kind of statement a passage is."""

    FIGURE = 1
    FORECAST = 2
    QUESTION = 4
    FILLER = 8
    ROW = 16
    HEADING = 32
    SLIGHT = 64
    """Too short or too loose to tell a reader much: "Now, on to exports."."""


@dataclass(frozen=True, slots=True)
class DescribeRequest:
    """Asks a process which partitions it hosts."""

    known: str = ""
    """The `digest_of` an earlier reply. If that still holds, the reply is only `UNCHANGED`."""


@dataclass(frozen=True, slots=True)
class PartitionInfo:
    """The current generation of one hosted partition."""

    period: str
    generation: str
    calendar: Calendar
    embedder: str
    dimensions: int
    settings: str = ""
    """The store's settings as JSON, from which `index --like` makes a store that fits."""
    documents: int = 0
    passages: int = 0
    entities: int = 0
    communities: int = 0
    problem: str = ""
    """Why the partition cannot be served. If set, only `period` can be relied on."""
    removals: str = ""
    """Differs whenever its store's record of removals does. Empty if there is none."""
    protocol: int = PROTOCOL
    """The version of this contract that its server speaks. A server that does not say reads as 0."""
    unchanged: bool = False


UNCHANGED = PartitionInfo("", "", Calendar(), "", 0, unchanged=True)


def digest_of(infos: Iterable[PartitionInfo]) -> str:
    """The rest of a description follows from its generation."""
    return short_hash(str([(info.period, info.generation, info.problem, info.removals) for info in infos]))


@dataclass(frozen=True, slots=True)
class RemovalsRequest:
    partition: PartitionRef


@dataclass(frozen=True, slots=True)
class Removal:
    """What became of a document that was removed, edited or moved."""

    document: str
    """Empty for all that a damaged period held."""
    period: str
    heirs: tuple[str, ...] = ()
    """The documents that have what is left of its text: itself among them, if the store still holds it."""
    lost_at: float = 0.0
    """When some of its text last left the store, in seconds since 1970; 0 if none ever did."""


@dataclass(frozen=True, slots=True)
class Alias:
    """Another name that the text itself gives to an entity."""

    name: str
    kind: str
    """"acronym", "alias", "former" (the entity used to be called this) or "later" (it is renamed to this)."""


@dataclass(frozen=True, slots=True)
class EntitiesRequest:
    partition: PartitionRef


@dataclass(frozen=True, slots=True)
class EntityInfo:
    """An entity as one partition knows it."""

    id: str
    """Unique across partitions, and the same in every generation that has the entity."""
    name: str
    type: str
    """"concept" for a key phrase, "name" for a proper name of unknown kind, or a kind such as "organization"."""
    description: str = ""
    mentions: int = 0
    is_subject: bool = False
    forms: tuple[str, ...] = ()
    """Its other spellings in this period."""
    aliases: tuple[Alias, ...] = ()
    neighbours: tuple[str, ...] = ()
    """The names most strongly related to it."""
    vector: bytes = b""
    """Its context as a unit vector of little-endian float16. Empty for concepts."""


@dataclass(frozen=True, slots=True)
class DocumentsRequest:
    partition: PartitionRef
    ids: tuple[str, ...] = ()
    series: tuple[str, ...] = ()
    """With `ids` or `series`, only the documents that match one of them."""
    with_text: bool = False
    dates: DateRange | None = None
    offset: int = 0
    limit: int | None = None
    with_blocks: bool = False


@dataclass(frozen=True, slots=True)
class DocumentInfo:
    id: str
    title: str
    subject: str
    source: str
    date: DateRange
    date_origin: str = ""
    stated_date: Date | None = None
    series: tuple[str, ...] = ()
    metadata: Mapping[str, str] = field(default_factory=dict)
    text: str = ""
    version: str = ""
    links: Mapping[str, str] = field(default_factory=dict)
    """The address of each link, by its words. They come with the text."""
    blocks: tuple[Block, ...] = ()


@dataclass(frozen=True, slots=True)
class TermStatsRequest:
    partition: PartitionRef
    terms: tuple[str, ...]
    whole: bool = False
    """Also send every term, so that no other need be asked about."""


@dataclass(frozen=True, slots=True)
class TermStatsReply:
    """Counts that add up across partitions, so that BM25 scores can be compared."""

    passages: int
    length: int
    """Terms in all passages together."""
    frequencies: tuple[int, ...]
    """For each term asked about, the passages that hold it."""
    all_hashes: bytes = b""
    all_frequencies: bytes = b""
    """With `whole`: the 8-byte BLAKE2b hash of each term, and its frequency as a little-endian int32."""


@dataclass(frozen=True, slots=True)
class Term:
    text: str
    weight: float
    """Its share of the query, from statistics summed over the periods in scope."""
    slots: tuple[int, ...] = ()
    """Which of the query's words it stands for. An abbreviation stands for several, a word pair for none."""


@dataclass(frozen=True, slots=True)
class Query:
    """One asked thing."""

    vector: bytes
    """A unit vector of little-endian float32."""
    terms: tuple[Term, ...] = ()
    slot_weights: tuple[float, ...] = ()
    """The importance of each of the query's words; they sum to 1."""
    trait_weights: tuple[float, ...] = ()
    """A bonus for each trait, lowest bit first, which guides the choice of candidates."""


@dataclass(frozen=True, slots=True)
class SurveyRequest:
    """No filter applies."""

    queries: tuple[Query, ...]


@dataclass(frozen=True, slots=True)
class SurveyReply:
    generations: tuple[str, ...] = ()
    """Those that were scored. Any other must be asked by itself."""
    scores: tuple[float, ...] = ()
    """For each in turn and each query: its best passage's cosine plus weight of words."""


@dataclass(frozen=True, slots=True)
class Focus:
    """The passages about something: those that mention an entity, or whose document has it as subject."""

    entities: tuple[str, ...] = ()
    passages: tuple[int, ...] = ()
    """These too. If nothing at all is given, the focus is every passage."""
    titled_in: str = ""
    """Also the documents whose titles this text names."""
    lacking: int = 0
    """Words of the query, as one bit for each slot, whose holders are to be preferred."""


@dataclass(frozen=True, slots=True)
class SearchRequest:
    """Runs every query in every focus."""

    partition: PartitionRef
    queries: tuple[Query, ...]
    foci: tuple[Focus, ...]
    filter: Filter
    average_length: float
    limit: int
    """Hits for each query and focus."""
    with_text: bool = False
    """Saves a Fetch, where the hits are few."""
    each_document: int = 0
    """The most hits that one document may have for each query and focus; 0 for no limit."""
    glance: bool = False
    """One roughly scored hit for each query and focus will do: it only tells whether the period is worth a search."""
    enough: int = 0
    """Fewer than `limit` hits will do, once there are this many and they are as long as so many sentences."""


@dataclass(frozen=True, slots=True)
class Surroundings:
    """How well the text around a passage matches, inside its document."""

    lead: float
    """The best match among the five passages before it, the nearest counting most: what it may answer or explain."""
    cosine_after: float
    """The mean of the next two."""
    document_bm25: float
    near_slots: int
    """The query's words that it holds with two passages on each side, as one bit for each slot."""
    document_slots: int = 0
    """Those that its document holds anywhere."""


@dataclass(frozen=True, slots=True)
class Hit:
    """A candidate passage, with raw scores that mean the same in every partition."""

    passage: int
    query: int
    focus: int
    cosine: float
    bm25: float
    coverage: float
    """The share of the query's words, by weight, that the passage holds."""
    document: int
    """Its document's position in the partition."""
    traits: int
    words: int
    fingerprint: int
    """Equal for passages with the same words, in any partition."""
    around: Surroundings = Surroundings(0.0, 0.0, 0.0, 0)
    """Not scored at a glance."""


@dataclass(frozen=True, slots=True)
class FetchRequest:
    partition: PartitionRef
    passages: tuple[int, ...] = ()
    places: tuple[Place, ...] = ()
    keys: tuple[str, ...] = ()
    """Those that the partition does not have are passed over."""


# Never changed, but not frozen, which would make each take four times as long to make.
@dataclass(slots=True)
class Quote:
    """A passage's text: exactly its document's text from `start` to `end`, counted in code points."""

    passage: int
    document: DocumentInfo
    start: int
    end: int
    text: str
    context: str = ""
    page: int | None = None
    traits: int = 0
    names: tuple[str, ...] = ()
    """Ids of the entities, other than concepts, that it mentions."""
    key: str = ""
    """Names it within its period, in every generation that has its text."""


@dataclass(frozen=True, slots=True)
class SearchReply:
    hits: tuple[Hit, ...]
    quotes: tuple[Quote, ...] = ()
    """Of each passage among the hits, if text was asked for."""


@dataclass(frozen=True, slots=True)
class FetchReply:
    quotes: tuple[Quote, ...]
    """In the order asked for."""


@dataclass(frozen=True, slots=True)
class GreppedDocument:
    document: DocumentInfo
    matches: bool
    count: int = 0
    """How many times the phrases stand in it."""
    passage: int = NO_PASSAGE
    """The one most worth quoting; or the nearest, if the phrases stand only outside its passages."""


@dataclass(frozen=True, slots=True)
class GrepReply:
    documents: int
    """How many pass the filter."""
    listed: tuple[GreppedDocument, ...]
    """Oldest first."""
    places: tuple[Place, ...]
    """The first of the passages and other lines that match, in the order asked for."""
    total: int
    """How many places there are."""
    spellings: tuple[Spelling, ...]
    quotes: tuple[Quote, ...] = ()
    """Of the first places."""


@dataclass(frozen=True, slots=True)
class GrepManyReply:
    """A generation that is in neither list must be asked by itself."""

    without: tuple[str, ...] = ()
    """The generations that have none of the phrases."""
    generations: tuple[str, ...] = ()
    """Those that `replies` are of."""
    replies: tuple[GrepReply, ...] = ()


@dataclass(frozen=True, slots=True)
class ReadReply:
    document: DocumentInfo | None = None
    """Absent if the partition does not have it, or the filter rules it out."""
    length: int = 0
    pages: int | None = None
    found: bool = False
    """Whether the document has the part that was asked for."""
    text: str = ""
    start: int = 0
    end: int = 0
    page: int | None = None
    context: str = ""
    next_start: int | None = None
    outline: tuple[Heading, ...] = ()
    tables: tuple[Heading, ...] = ()
    places: tuple[Place, ...] = ()
    """If they were asked for, the quotable pieces of the text."""


@dataclass(frozen=True, slots=True)
class ExploreRequest:
    """Looks at the graph around some entities, and at the relations that match a theme."""

    partition: PartitionRef
    entities: tuple[str, ...] = ()
    like: Query | None = None
    """Also start from the entities that are most like this."""
    theme: Query | None = None
    filter: Filter = Filter()
    limit: int = 10


@dataclass(frozen=True, slots=True)
class RelationInfo:
    source: str
    target: str
    source_name: str
    target_name: str
    weight: float
    score: float
    """How well it suits the request; comparable across partitions."""
    description: str = ""
    """Written by a model. Empty where the relation is just its passages."""
    keywords: tuple[str, ...] = ()
    passages: tuple[int, ...] = ()


@dataclass(frozen=True, slots=True)
class ReportInfo:
    community: str
    title: str
    summary: str
    rating: float


@dataclass(frozen=True, slots=True)
class ExploreReply:
    entities: tuple[EntityInfo, ...]
    relations: tuple[RelationInfo, ...]
    """Best first, and only those with a passage that passes the filter."""
    reports: tuple[ReportInfo, ...]


@dataclass(frozen=True, slots=True)
class MapRequest:
    partition: PartitionRef
    query: Query
    filter: Filter
    average_length: float
    communities: int
    """The budget: the most points that may be returned."""
    level: int | None = None
    """The deepest level to descend to; 0 is the broadest."""


@dataclass(frozen=True, slots=True)
class MapPoint:
    """What one community has to say about a question."""

    community: str
    title: str
    score: float
    vector: bytes
    """Its meaning as a unit vector of float32, by which the federator merges like points."""
    hits: tuple[Hit, ...]
    """Its sources, best first."""
    finding: str = ""
    """The report's own words, if a model wrote it."""
    documents: tuple[int, ...] = ()
    """The positions in the partition of the documents that make the point."""
    support: tuple[float, ...] = ()
    """What each of those counts for. It adds up across partitions."""
    entities: tuple[str, ...] = ()
    """The ids of the entities that say most of what the point is about."""
    weights: tuple[float, ...] = ()
    """How much each of those says."""


@dataclass(frozen=True, slots=True)
class MapReply:
    points: tuple[MapPoint, ...]


class PartitionApi(Protocol):
    """The partitions hosted by one process. Every call reads only, and may be repeated.

    A call that names a generation is answered from it or fails as stale; it is never answered from another.
    """

    async def describe(self, request: DescribeRequest) -> list[PartitionInfo]:
        """Every hosted partition, oldest first."""

    async def survey(self, request: SurveyRequest) -> SurveyReply:
        """A rough score for each of the periods that can be scored together, which tells whether it is worth a call."""

    async def list_removals(self, request: RemovalsRequest) -> list[Removal]:
        """The present record of the whole store that the period is served from, whatever the generation."""

    async def list_entities(self, request: EntitiesRequest) -> list[EntityInfo]:
        """Every entity, for alignment."""

    async def list_documents(self, request: DocumentsRequest) -> list[DocumentInfo]:
        """Documents, in date order."""

    async def term_stats(self, request: TermStatsRequest) -> TermStatsReply:
        """How common some terms are."""

    async def search(self, request: SearchRequest) -> SearchReply:
        """Candidate passages."""

    async def fetch(self, request: FetchRequest) -> FetchReply:
        """The text of chosen passages."""

    async def grep(self, request: GrepRequest) -> GrepReply:
        """Every place in the whole text where some phrases stand."""

    async def grep_many(self, request: GrepRequest) -> GrepManyReply:
        """The same for as many periods as can be done together. They share its `quotes`; `partition` is not read."""

    async def read(self, request: ReadRequest) -> ReadReply:
        """Part of one document."""

    async def explore(self, request: ExploreRequest) -> ExploreReply:
        """Entities, relations and reports near a question."""

    async def map(self, request: MapRequest) -> MapReply:
        """The map step of global search. Calls no model."""

    async def mentions(self, request: MentionsRequest) -> MentionsReply:
        """How many passages mention some entities, alone or together."""

    async def editions(self, request: EditionsRequest) -> EditionsReply:
        """The documents that may be versions of others."""

    async def tally(self, request: TallyRequest) -> TallyReply:
        """How often each entity and relation occurs."""

    async def statements(self, request: StatementsRequest) -> StatementsReply:
        """Passages that state a value, to be compared with another period's."""

    async def communities(self, request: CommunitiesRequest) -> CommunitiesReply:
        """The communities that are the size of a theme, with their members."""

    async def facts(self, request: FactsRequest) -> FactsReply:
        """The values that each document gives to one measure, each with its own time."""
