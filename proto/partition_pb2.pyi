from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class BatchRequest(_message.Message):
    __slots__ = ("method", "calls")
    METHOD_FIELD_NUMBER: _ClassVar[int]
    CALLS_FIELD_NUMBER: _ClassVar[int]
    method: str
    calls: _containers.RepeatedCompositeFieldContainer[BatchCall]
    def __init__(self, method: _Optional[str] = ..., calls: _Optional[_Iterable[_Union[BatchCall, _Mapping]]] = ...) -> None: ...

class BatchCall(_message.Message):
    __slots__ = ("request", "partitions")
    REQUEST_FIELD_NUMBER: _ClassVar[int]
    PARTITIONS_FIELD_NUMBER: _ClassVar[int]
    request: bytes
    partitions: _containers.RepeatedCompositeFieldContainer[PartitionRef]
    def __init__(self, request: _Optional[bytes] = ..., partitions: _Optional[_Iterable[_Union[PartitionRef, _Mapping]]] = ...) -> None: ...

class BatchReply(_message.Message):
    __slots__ = ("outcomes",)
    OUTCOMES_FIELD_NUMBER: _ClassVar[int]
    outcomes: _containers.RepeatedCompositeFieldContainer[BatchOutcome]
    def __init__(self, outcomes: _Optional[_Iterable[_Union[BatchOutcome, _Mapping]]] = ...) -> None: ...

class BatchOutcome(_message.Message):
    __slots__ = ("number", "replies", "more", "error_kind", "error")
    NUMBER_FIELD_NUMBER: _ClassVar[int]
    REPLIES_FIELD_NUMBER: _ClassVar[int]
    MORE_FIELD_NUMBER: _ClassVar[int]
    ERROR_KIND_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    number: int
    replies: _containers.RepeatedScalarFieldContainer[bytes]
    more: bool
    error_kind: str
    error: str
    def __init__(self, number: _Optional[int] = ..., replies: _Optional[_Iterable[bytes]] = ..., more: _Optional[bool] = ..., error_kind: _Optional[str] = ..., error: _Optional[str] = ...) -> None: ...

class DescribeRequest(_message.Message):
    __slots__ = ("known",)
    KNOWN_FIELD_NUMBER: _ClassVar[int]
    known: str
    def __init__(self, known: _Optional[str] = ...) -> None: ...

class PartitionInfo(_message.Message):
    __slots__ = ("period", "generation", "calendar", "embedder", "dimensions", "settings", "documents", "passages", "entities", "communities", "problem", "removals", "protocol", "unchanged")
    PERIOD_FIELD_NUMBER: _ClassVar[int]
    GENERATION_FIELD_NUMBER: _ClassVar[int]
    CALENDAR_FIELD_NUMBER: _ClassVar[int]
    EMBEDDER_FIELD_NUMBER: _ClassVar[int]
    DIMENSIONS_FIELD_NUMBER: _ClassVar[int]
    SETTINGS_FIELD_NUMBER: _ClassVar[int]
    DOCUMENTS_FIELD_NUMBER: _ClassVar[int]
    PASSAGES_FIELD_NUMBER: _ClassVar[int]
    ENTITIES_FIELD_NUMBER: _ClassVar[int]
    COMMUNITIES_FIELD_NUMBER: _ClassVar[int]
    PROBLEM_FIELD_NUMBER: _ClassVar[int]
    REMOVALS_FIELD_NUMBER: _ClassVar[int]
    PROTOCOL_FIELD_NUMBER: _ClassVar[int]
    UNCHANGED_FIELD_NUMBER: _ClassVar[int]
    period: str
    generation: str
    calendar: Calendar
    embedder: str
    dimensions: int
    settings: str
    documents: int
    passages: int
    entities: int
    communities: int
    problem: str
    removals: str
    protocol: int
    unchanged: bool
    def __init__(self, period: _Optional[str] = ..., generation: _Optional[str] = ..., calendar: _Optional[_Union[Calendar, _Mapping]] = ..., embedder: _Optional[str] = ..., dimensions: _Optional[int] = ..., settings: _Optional[str] = ..., documents: _Optional[int] = ..., passages: _Optional[int] = ..., entities: _Optional[int] = ..., communities: _Optional[int] = ..., problem: _Optional[str] = ..., removals: _Optional[str] = ..., protocol: _Optional[int] = ..., unchanged: _Optional[bool] = ...) -> None: ...

class SurveyRequest(_message.Message):
    __slots__ = ("queries",)
    QUERIES_FIELD_NUMBER: _ClassVar[int]
    queries: _containers.RepeatedCompositeFieldContainer[Query]
    def __init__(self, queries: _Optional[_Iterable[_Union[Query, _Mapping]]] = ...) -> None: ...

class SurveyReply(_message.Message):
    __slots__ = ("generations", "scores")
    GENERATIONS_FIELD_NUMBER: _ClassVar[int]
    SCORES_FIELD_NUMBER: _ClassVar[int]
    generations: _containers.RepeatedScalarFieldContainer[str]
    scores: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, generations: _Optional[_Iterable[str]] = ..., scores: _Optional[_Iterable[float]] = ...) -> None: ...

class GrepManyReply(_message.Message):
    __slots__ = ("without", "generations", "replies")
    WITHOUT_FIELD_NUMBER: _ClassVar[int]
    GENERATIONS_FIELD_NUMBER: _ClassVar[int]
    REPLIES_FIELD_NUMBER: _ClassVar[int]
    without: _containers.RepeatedScalarFieldContainer[str]
    generations: _containers.RepeatedScalarFieldContainer[str]
    replies: _containers.RepeatedCompositeFieldContainer[GrepReply]
    def __init__(self, without: _Optional[_Iterable[str]] = ..., generations: _Optional[_Iterable[str]] = ..., replies: _Optional[_Iterable[_Union[GrepReply, _Mapping]]] = ...) -> None: ...

class RemovalsRequest(_message.Message):
    __slots__ = ("partition",)
    PARTITION_FIELD_NUMBER: _ClassVar[int]
    partition: PartitionRef
    def __init__(self, partition: _Optional[_Union[PartitionRef, _Mapping]] = ...) -> None: ...

class Removal(_message.Message):
    __slots__ = ("document", "period", "heirs", "lost_at")
    DOCUMENT_FIELD_NUMBER: _ClassVar[int]
    PERIOD_FIELD_NUMBER: _ClassVar[int]
    HEIRS_FIELD_NUMBER: _ClassVar[int]
    LOST_AT_FIELD_NUMBER: _ClassVar[int]
    document: str
    period: str
    heirs: _containers.RepeatedScalarFieldContainer[str]
    lost_at: float
    def __init__(self, document: _Optional[str] = ..., period: _Optional[str] = ..., heirs: _Optional[_Iterable[str]] = ..., lost_at: _Optional[float] = ...) -> None: ...

class EntitiesRequest(_message.Message):
    __slots__ = ("partition",)
    PARTITION_FIELD_NUMBER: _ClassVar[int]
    partition: PartitionRef
    def __init__(self, partition: _Optional[_Union[PartitionRef, _Mapping]] = ...) -> None: ...

class EntityInfo(_message.Message):
    __slots__ = ("id", "name", "type", "description", "mentions", "is_subject", "forms", "aliases", "neighbours", "vector")
    ID_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    TYPE_FIELD_NUMBER: _ClassVar[int]
    DESCRIPTION_FIELD_NUMBER: _ClassVar[int]
    MENTIONS_FIELD_NUMBER: _ClassVar[int]
    IS_SUBJECT_FIELD_NUMBER: _ClassVar[int]
    FORMS_FIELD_NUMBER: _ClassVar[int]
    ALIASES_FIELD_NUMBER: _ClassVar[int]
    NEIGHBOURS_FIELD_NUMBER: _ClassVar[int]
    VECTOR_FIELD_NUMBER: _ClassVar[int]
    id: str
    name: str
    type: str
    description: str
    mentions: int
    is_subject: bool
    forms: _containers.RepeatedScalarFieldContainer[str]
    aliases: _containers.RepeatedCompositeFieldContainer[Alias]
    neighbours: _containers.RepeatedScalarFieldContainer[str]
    vector: bytes
    def __init__(self, id: _Optional[str] = ..., name: _Optional[str] = ..., type: _Optional[str] = ..., description: _Optional[str] = ..., mentions: _Optional[int] = ..., is_subject: _Optional[bool] = ..., forms: _Optional[_Iterable[str]] = ..., aliases: _Optional[_Iterable[_Union[Alias, _Mapping]]] = ..., neighbours: _Optional[_Iterable[str]] = ..., vector: _Optional[bytes] = ...) -> None: ...

class DocumentsRequest(_message.Message):
    __slots__ = ("partition", "ids", "series", "with_text", "dates", "offset", "limit", "with_blocks")
    PARTITION_FIELD_NUMBER: _ClassVar[int]
    IDS_FIELD_NUMBER: _ClassVar[int]
    SERIES_FIELD_NUMBER: _ClassVar[int]
    WITH_TEXT_FIELD_NUMBER: _ClassVar[int]
    DATES_FIELD_NUMBER: _ClassVar[int]
    OFFSET_FIELD_NUMBER: _ClassVar[int]
    LIMIT_FIELD_NUMBER: _ClassVar[int]
    WITH_BLOCKS_FIELD_NUMBER: _ClassVar[int]
    partition: PartitionRef
    ids: _containers.RepeatedScalarFieldContainer[str]
    series: _containers.RepeatedScalarFieldContainer[str]
    with_text: bool
    dates: DateRange
    offset: int
    limit: int
    with_blocks: bool
    def __init__(self, partition: _Optional[_Union[PartitionRef, _Mapping]] = ..., ids: _Optional[_Iterable[str]] = ..., series: _Optional[_Iterable[str]] = ..., with_text: _Optional[bool] = ..., dates: _Optional[_Union[DateRange, _Mapping]] = ..., offset: _Optional[int] = ..., limit: _Optional[int] = ..., with_blocks: _Optional[bool] = ...) -> None: ...

class DocumentInfo(_message.Message):
    __slots__ = ("id", "title", "subject", "source", "date", "date_origin", "stated_date", "series", "metadata", "text", "version", "links", "blocks")
    class MetadataEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    class LinksEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    ID_FIELD_NUMBER: _ClassVar[int]
    TITLE_FIELD_NUMBER: _ClassVar[int]
    SUBJECT_FIELD_NUMBER: _ClassVar[int]
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    DATE_FIELD_NUMBER: _ClassVar[int]
    DATE_ORIGIN_FIELD_NUMBER: _ClassVar[int]
    STATED_DATE_FIELD_NUMBER: _ClassVar[int]
    SERIES_FIELD_NUMBER: _ClassVar[int]
    METADATA_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    LINKS_FIELD_NUMBER: _ClassVar[int]
    BLOCKS_FIELD_NUMBER: _ClassVar[int]
    id: str
    title: str
    subject: str
    source: str
    date: DateRange
    date_origin: str
    stated_date: str
    series: _containers.RepeatedScalarFieldContainer[str]
    metadata: _containers.ScalarMap[str, str]
    text: str
    version: str
    links: _containers.ScalarMap[str, str]
    blocks: _containers.RepeatedCompositeFieldContainer[Block]
    def __init__(self, id: _Optional[str] = ..., title: _Optional[str] = ..., subject: _Optional[str] = ..., source: _Optional[str] = ..., date: _Optional[_Union[DateRange, _Mapping]] = ..., date_origin: _Optional[str] = ..., stated_date: _Optional[str] = ..., series: _Optional[_Iterable[str]] = ..., metadata: _Optional[_Mapping[str, str]] = ..., text: _Optional[str] = ..., version: _Optional[str] = ..., links: _Optional[_Mapping[str, str]] = ..., blocks: _Optional[_Iterable[_Union[Block, _Mapping]]] = ...) -> None: ...

class Block(_message.Message):
    __slots__ = ("start", "end", "kind", "context", "page")
    START_FIELD_NUMBER: _ClassVar[int]
    END_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    CONTEXT_FIELD_NUMBER: _ClassVar[int]
    PAGE_FIELD_NUMBER: _ClassVar[int]
    start: int
    end: int
    kind: str
    context: str
    page: int
    def __init__(self, start: _Optional[int] = ..., end: _Optional[int] = ..., kind: _Optional[str] = ..., context: _Optional[str] = ..., page: _Optional[int] = ...) -> None: ...

class TermStatsRequest(_message.Message):
    __slots__ = ("partition", "terms", "whole")
    PARTITION_FIELD_NUMBER: _ClassVar[int]
    TERMS_FIELD_NUMBER: _ClassVar[int]
    WHOLE_FIELD_NUMBER: _ClassVar[int]
    partition: PartitionRef
    terms: _containers.RepeatedScalarFieldContainer[str]
    whole: bool
    def __init__(self, partition: _Optional[_Union[PartitionRef, _Mapping]] = ..., terms: _Optional[_Iterable[str]] = ..., whole: _Optional[bool] = ...) -> None: ...

class TermStatsReply(_message.Message):
    __slots__ = ("passages", "length", "frequencies", "all_hashes", "all_frequencies")
    PASSAGES_FIELD_NUMBER: _ClassVar[int]
    LENGTH_FIELD_NUMBER: _ClassVar[int]
    FREQUENCIES_FIELD_NUMBER: _ClassVar[int]
    ALL_HASHES_FIELD_NUMBER: _ClassVar[int]
    ALL_FREQUENCIES_FIELD_NUMBER: _ClassVar[int]
    passages: int
    length: int
    frequencies: _containers.RepeatedScalarFieldContainer[int]
    all_hashes: bytes
    all_frequencies: bytes
    def __init__(self, passages: _Optional[int] = ..., length: _Optional[int] = ..., frequencies: _Optional[_Iterable[int]] = ..., all_hashes: _Optional[bytes] = ..., all_frequencies: _Optional[bytes] = ...) -> None: ...

class SearchRequest(_message.Message):
    __slots__ = ("partition", "queries", "foci", "filter", "average_length", "limit", "with_text", "each_document", "glance", "enough")
    PARTITION_FIELD_NUMBER: _ClassVar[int]
    QUERIES_FIELD_NUMBER: _ClassVar[int]
    FOCI_FIELD_NUMBER: _ClassVar[int]
    FILTER_FIELD_NUMBER: _ClassVar[int]
    AVERAGE_LENGTH_FIELD_NUMBER: _ClassVar[int]
    LIMIT_FIELD_NUMBER: _ClassVar[int]
    WITH_TEXT_FIELD_NUMBER: _ClassVar[int]
    EACH_DOCUMENT_FIELD_NUMBER: _ClassVar[int]
    GLANCE_FIELD_NUMBER: _ClassVar[int]
    ENOUGH_FIELD_NUMBER: _ClassVar[int]
    partition: PartitionRef
    queries: _containers.RepeatedCompositeFieldContainer[Query]
    foci: _containers.RepeatedCompositeFieldContainer[Focus]
    filter: Filter
    average_length: float
    limit: int
    with_text: bool
    each_document: int
    glance: bool
    enough: int
    def __init__(self, partition: _Optional[_Union[PartitionRef, _Mapping]] = ..., queries: _Optional[_Iterable[_Union[Query, _Mapping]]] = ..., foci: _Optional[_Iterable[_Union[Focus, _Mapping]]] = ..., filter: _Optional[_Union[Filter, _Mapping]] = ..., average_length: _Optional[float] = ..., limit: _Optional[int] = ..., with_text: _Optional[bool] = ..., each_document: _Optional[int] = ..., glance: _Optional[bool] = ..., enough: _Optional[int] = ...) -> None: ...

class SearchReply(_message.Message):
    __slots__ = ("hits", "quotes")
    HITS_FIELD_NUMBER: _ClassVar[int]
    QUOTES_FIELD_NUMBER: _ClassVar[int]
    hits: _containers.RepeatedCompositeFieldContainer[Hit]
    quotes: _containers.RepeatedCompositeFieldContainer[Quote]
    def __init__(self, hits: _Optional[_Iterable[_Union[Hit, _Mapping]]] = ..., quotes: _Optional[_Iterable[_Union[Quote, _Mapping]]] = ...) -> None: ...

class FetchRequest(_message.Message):
    __slots__ = ("partition", "passages", "places", "keys")
    PARTITION_FIELD_NUMBER: _ClassVar[int]
    PASSAGES_FIELD_NUMBER: _ClassVar[int]
    PLACES_FIELD_NUMBER: _ClassVar[int]
    KEYS_FIELD_NUMBER: _ClassVar[int]
    partition: PartitionRef
    passages: _containers.RepeatedScalarFieldContainer[int]
    places: _containers.RepeatedCompositeFieldContainer[Place]
    keys: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, partition: _Optional[_Union[PartitionRef, _Mapping]] = ..., passages: _Optional[_Iterable[int]] = ..., places: _Optional[_Iterable[_Union[Place, _Mapping]]] = ..., keys: _Optional[_Iterable[str]] = ...) -> None: ...

class FetchReply(_message.Message):
    __slots__ = ("quotes",)
    QUOTES_FIELD_NUMBER: _ClassVar[int]
    quotes: _containers.RepeatedCompositeFieldContainer[Quote]
    def __init__(self, quotes: _Optional[_Iterable[_Union[Quote, _Mapping]]] = ...) -> None: ...

class Place(_message.Message):
    __slots__ = ("document", "start", "end")
    DOCUMENT_FIELD_NUMBER: _ClassVar[int]
    START_FIELD_NUMBER: _ClassVar[int]
    END_FIELD_NUMBER: _ClassVar[int]
    document: int
    start: int
    end: int
    def __init__(self, document: _Optional[int] = ..., start: _Optional[int] = ..., end: _Optional[int] = ...) -> None: ...

class Phrase(_message.Message):
    __slots__ = ("spellings", "case_sensitive", "forms")
    SPELLINGS_FIELD_NUMBER: _ClassVar[int]
    CASE_SENSITIVE_FIELD_NUMBER: _ClassVar[int]
    FORMS_FIELD_NUMBER: _ClassVar[int]
    spellings: _containers.RepeatedScalarFieldContainer[str]
    case_sensitive: bool
    forms: bool
    def __init__(self, spellings: _Optional[_Iterable[str]] = ..., case_sensitive: _Optional[bool] = ..., forms: _Optional[bool] = ...) -> None: ...

class GrepRequest(_message.Message):
    __slots__ = ("partition", "filter", "phrases", "all_phrases", "with_headings", "without", "missing", "newest_first", "each_document", "places", "quotes")
    PARTITION_FIELD_NUMBER: _ClassVar[int]
    FILTER_FIELD_NUMBER: _ClassVar[int]
    PHRASES_FIELD_NUMBER: _ClassVar[int]
    ALL_PHRASES_FIELD_NUMBER: _ClassVar[int]
    WITH_HEADINGS_FIELD_NUMBER: _ClassVar[int]
    WITHOUT_FIELD_NUMBER: _ClassVar[int]
    MISSING_FIELD_NUMBER: _ClassVar[int]
    NEWEST_FIRST_FIELD_NUMBER: _ClassVar[int]
    EACH_DOCUMENT_FIELD_NUMBER: _ClassVar[int]
    PLACES_FIELD_NUMBER: _ClassVar[int]
    QUOTES_FIELD_NUMBER: _ClassVar[int]
    partition: PartitionRef
    filter: Filter
    phrases: _containers.RepeatedCompositeFieldContainer[Phrase]
    all_phrases: bool
    with_headings: bool
    without: _containers.RepeatedCompositeFieldContainer[Phrase]
    missing: bool
    newest_first: bool
    each_document: bool
    places: int
    quotes: int
    def __init__(self, partition: _Optional[_Union[PartitionRef, _Mapping]] = ..., filter: _Optional[_Union[Filter, _Mapping]] = ..., phrases: _Optional[_Iterable[_Union[Phrase, _Mapping]]] = ..., all_phrases: _Optional[bool] = ..., with_headings: _Optional[bool] = ..., without: _Optional[_Iterable[_Union[Phrase, _Mapping]]] = ..., missing: _Optional[bool] = ..., newest_first: _Optional[bool] = ..., each_document: _Optional[bool] = ..., places: _Optional[int] = ..., quotes: _Optional[int] = ...) -> None: ...

class GrepReply(_message.Message):
    __slots__ = ("documents", "listed", "places", "total", "spellings", "quotes")
    DOCUMENTS_FIELD_NUMBER: _ClassVar[int]
    LISTED_FIELD_NUMBER: _ClassVar[int]
    PLACES_FIELD_NUMBER: _ClassVar[int]
    TOTAL_FIELD_NUMBER: _ClassVar[int]
    SPELLINGS_FIELD_NUMBER: _ClassVar[int]
    QUOTES_FIELD_NUMBER: _ClassVar[int]
    documents: int
    listed: _containers.RepeatedCompositeFieldContainer[GreppedDocument]
    places: _containers.RepeatedCompositeFieldContainer[Place]
    total: int
    spellings: _containers.RepeatedCompositeFieldContainer[Spelling]
    quotes: _containers.RepeatedCompositeFieldContainer[Quote]
    def __init__(self, documents: _Optional[int] = ..., listed: _Optional[_Iterable[_Union[GreppedDocument, _Mapping]]] = ..., places: _Optional[_Iterable[_Union[Place, _Mapping]]] = ..., total: _Optional[int] = ..., spellings: _Optional[_Iterable[_Union[Spelling, _Mapping]]] = ..., quotes: _Optional[_Iterable[_Union[Quote, _Mapping]]] = ...) -> None: ...

class GreppedDocument(_message.Message):
    __slots__ = ("document", "matches", "count", "passage")
    DOCUMENT_FIELD_NUMBER: _ClassVar[int]
    MATCHES_FIELD_NUMBER: _ClassVar[int]
    COUNT_FIELD_NUMBER: _ClassVar[int]
    PASSAGE_FIELD_NUMBER: _ClassVar[int]
    document: DocumentInfo
    matches: bool
    count: int
    passage: int
    def __init__(self, document: _Optional[_Union[DocumentInfo, _Mapping]] = ..., matches: _Optional[bool] = ..., count: _Optional[int] = ..., passage: _Optional[int] = ...) -> None: ...

class Spelling(_message.Message):
    __slots__ = ("text", "count")
    TEXT_FIELD_NUMBER: _ClassVar[int]
    COUNT_FIELD_NUMBER: _ClassVar[int]
    text: str
    count: int
    def __init__(self, text: _Optional[str] = ..., count: _Optional[int] = ...) -> None: ...

class ReadRequest(_message.Message):
    __slots__ = ("partition", "filter", "characters", "document", "key", "page", "section", "outline", "start", "with_places")
    PARTITION_FIELD_NUMBER: _ClassVar[int]
    FILTER_FIELD_NUMBER: _ClassVar[int]
    CHARACTERS_FIELD_NUMBER: _ClassVar[int]
    DOCUMENT_FIELD_NUMBER: _ClassVar[int]
    KEY_FIELD_NUMBER: _ClassVar[int]
    PAGE_FIELD_NUMBER: _ClassVar[int]
    SECTION_FIELD_NUMBER: _ClassVar[int]
    OUTLINE_FIELD_NUMBER: _ClassVar[int]
    START_FIELD_NUMBER: _ClassVar[int]
    WITH_PLACES_FIELD_NUMBER: _ClassVar[int]
    partition: PartitionRef
    filter: Filter
    characters: int
    document: str
    key: str
    page: int
    section: str
    outline: bool
    start: int
    with_places: bool
    def __init__(self, partition: _Optional[_Union[PartitionRef, _Mapping]] = ..., filter: _Optional[_Union[Filter, _Mapping]] = ..., characters: _Optional[int] = ..., document: _Optional[str] = ..., key: _Optional[str] = ..., page: _Optional[int] = ..., section: _Optional[str] = ..., outline: _Optional[bool] = ..., start: _Optional[int] = ..., with_places: _Optional[bool] = ...) -> None: ...

class ReadReply(_message.Message):
    __slots__ = ("document", "length", "pages", "found", "text", "start", "end", "page", "context", "next_start", "outline", "tables", "places")
    DOCUMENT_FIELD_NUMBER: _ClassVar[int]
    LENGTH_FIELD_NUMBER: _ClassVar[int]
    PAGES_FIELD_NUMBER: _ClassVar[int]
    FOUND_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    START_FIELD_NUMBER: _ClassVar[int]
    END_FIELD_NUMBER: _ClassVar[int]
    PAGE_FIELD_NUMBER: _ClassVar[int]
    CONTEXT_FIELD_NUMBER: _ClassVar[int]
    NEXT_START_FIELD_NUMBER: _ClassVar[int]
    OUTLINE_FIELD_NUMBER: _ClassVar[int]
    TABLES_FIELD_NUMBER: _ClassVar[int]
    PLACES_FIELD_NUMBER: _ClassVar[int]
    document: DocumentInfo
    length: int
    pages: int
    found: bool
    text: str
    start: int
    end: int
    page: int
    context: str
    next_start: int
    outline: _containers.RepeatedCompositeFieldContainer[Heading]
    tables: _containers.RepeatedCompositeFieldContainer[Heading]
    places: _containers.RepeatedCompositeFieldContainer[Place]
    def __init__(self, document: _Optional[_Union[DocumentInfo, _Mapping]] = ..., length: _Optional[int] = ..., pages: _Optional[int] = ..., found: _Optional[bool] = ..., text: _Optional[str] = ..., start: _Optional[int] = ..., end: _Optional[int] = ..., page: _Optional[int] = ..., context: _Optional[str] = ..., next_start: _Optional[int] = ..., outline: _Optional[_Iterable[_Union[Heading, _Mapping]]] = ..., tables: _Optional[_Iterable[_Union[Heading, _Mapping]]] = ..., places: _Optional[_Iterable[_Union[Place, _Mapping]]] = ...) -> None: ...

class Heading(_message.Message):
    __slots__ = ("text", "start", "page", "depth")
    TEXT_FIELD_NUMBER: _ClassVar[int]
    START_FIELD_NUMBER: _ClassVar[int]
    PAGE_FIELD_NUMBER: _ClassVar[int]
    DEPTH_FIELD_NUMBER: _ClassVar[int]
    text: str
    start: int
    page: int
    depth: int
    def __init__(self, text: _Optional[str] = ..., start: _Optional[int] = ..., page: _Optional[int] = ..., depth: _Optional[int] = ...) -> None: ...

class ExploreRequest(_message.Message):
    __slots__ = ("partition", "entities", "like", "theme", "filter", "limit")
    PARTITION_FIELD_NUMBER: _ClassVar[int]
    ENTITIES_FIELD_NUMBER: _ClassVar[int]
    LIKE_FIELD_NUMBER: _ClassVar[int]
    THEME_FIELD_NUMBER: _ClassVar[int]
    FILTER_FIELD_NUMBER: _ClassVar[int]
    LIMIT_FIELD_NUMBER: _ClassVar[int]
    partition: PartitionRef
    entities: _containers.RepeatedScalarFieldContainer[str]
    like: Query
    theme: Query
    filter: Filter
    limit: int
    def __init__(self, partition: _Optional[_Union[PartitionRef, _Mapping]] = ..., entities: _Optional[_Iterable[str]] = ..., like: _Optional[_Union[Query, _Mapping]] = ..., theme: _Optional[_Union[Query, _Mapping]] = ..., filter: _Optional[_Union[Filter, _Mapping]] = ..., limit: _Optional[int] = ...) -> None: ...

class ExploreReply(_message.Message):
    __slots__ = ("entities", "relations", "reports")
    ENTITIES_FIELD_NUMBER: _ClassVar[int]
    RELATIONS_FIELD_NUMBER: _ClassVar[int]
    REPORTS_FIELD_NUMBER: _ClassVar[int]
    entities: _containers.RepeatedCompositeFieldContainer[EntityInfo]
    relations: _containers.RepeatedCompositeFieldContainer[RelationInfo]
    reports: _containers.RepeatedCompositeFieldContainer[ReportInfo]
    def __init__(self, entities: _Optional[_Iterable[_Union[EntityInfo, _Mapping]]] = ..., relations: _Optional[_Iterable[_Union[RelationInfo, _Mapping]]] = ..., reports: _Optional[_Iterable[_Union[ReportInfo, _Mapping]]] = ...) -> None: ...

class MapRequest(_message.Message):
    __slots__ = ("partition", "query", "filter", "average_length", "communities", "level")
    PARTITION_FIELD_NUMBER: _ClassVar[int]
    QUERY_FIELD_NUMBER: _ClassVar[int]
    FILTER_FIELD_NUMBER: _ClassVar[int]
    AVERAGE_LENGTH_FIELD_NUMBER: _ClassVar[int]
    COMMUNITIES_FIELD_NUMBER: _ClassVar[int]
    LEVEL_FIELD_NUMBER: _ClassVar[int]
    partition: PartitionRef
    query: Query
    filter: Filter
    average_length: float
    communities: int
    level: int
    def __init__(self, partition: _Optional[_Union[PartitionRef, _Mapping]] = ..., query: _Optional[_Union[Query, _Mapping]] = ..., filter: _Optional[_Union[Filter, _Mapping]] = ..., average_length: _Optional[float] = ..., communities: _Optional[int] = ..., level: _Optional[int] = ...) -> None: ...

class MapReply(_message.Message):
    __slots__ = ("points",)
    POINTS_FIELD_NUMBER: _ClassVar[int]
    points: _containers.RepeatedCompositeFieldContainer[MapPoint]
    def __init__(self, points: _Optional[_Iterable[_Union[MapPoint, _Mapping]]] = ...) -> None: ...

class Selection(_message.Message):
    __slots__ = ("filter", "without")
    FILTER_FIELD_NUMBER: _ClassVar[int]
    WITHOUT_FIELD_NUMBER: _ClassVar[int]
    filter: Filter
    without: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, filter: _Optional[_Union[Filter, _Mapping]] = ..., without: _Optional[_Iterable[str]] = ...) -> None: ...

class Sought(_message.Message):
    __slots__ = ("entities", "names", "phrases", "namesakes")
    ENTITIES_FIELD_NUMBER: _ClassVar[int]
    NAMES_FIELD_NUMBER: _ClassVar[int]
    PHRASES_FIELD_NUMBER: _ClassVar[int]
    NAMESAKES_FIELD_NUMBER: _ClassVar[int]
    entities: _containers.RepeatedScalarFieldContainer[str]
    names: _containers.RepeatedScalarFieldContainer[str]
    phrases: _containers.RepeatedScalarFieldContainer[str]
    namesakes: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, entities: _Optional[_Iterable[str]] = ..., names: _Optional[_Iterable[str]] = ..., phrases: _Optional[_Iterable[str]] = ..., namesakes: _Optional[_Iterable[str]] = ...) -> None: ...

class Together(_message.Message):
    __slots__ = ("sought",)
    SOUGHT_FIELD_NUMBER: _ClassVar[int]
    sought: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, sought: _Optional[_Iterable[int]] = ...) -> None: ...

class MentionsRequest(_message.Message):
    __slots__ = ("partition", "sought", "counted", "selection", "companions", "whole_text")
    PARTITION_FIELD_NUMBER: _ClassVar[int]
    SOUGHT_FIELD_NUMBER: _ClassVar[int]
    COUNTED_FIELD_NUMBER: _ClassVar[int]
    SELECTION_FIELD_NUMBER: _ClassVar[int]
    COMPANIONS_FIELD_NUMBER: _ClassVar[int]
    WHOLE_TEXT_FIELD_NUMBER: _ClassVar[int]
    partition: PartitionRef
    sought: _containers.RepeatedCompositeFieldContainer[Sought]
    counted: _containers.RepeatedCompositeFieldContainer[Together]
    selection: Selection
    companions: int
    whole_text: bool
    def __init__(self, partition: _Optional[_Union[PartitionRef, _Mapping]] = ..., sought: _Optional[_Iterable[_Union[Sought, _Mapping]]] = ..., counted: _Optional[_Iterable[_Union[Together, _Mapping]]] = ..., selection: _Optional[_Union[Selection, _Mapping]] = ..., companions: _Optional[int] = ..., whole_text: _Optional[bool] = ...) -> None: ...

class MentionsReply(_message.Message):
    __slots__ = ("passages", "counts", "best", "companions")
    PASSAGES_FIELD_NUMBER: _ClassVar[int]
    COUNTS_FIELD_NUMBER: _ClassVar[int]
    BEST_FIELD_NUMBER: _ClassVar[int]
    COMPANIONS_FIELD_NUMBER: _ClassVar[int]
    passages: int
    counts: _containers.RepeatedScalarFieldContainer[int]
    best: _containers.RepeatedScalarFieldContainer[int]
    companions: _containers.RepeatedCompositeFieldContainer[Companion]
    def __init__(self, passages: _Optional[int] = ..., counts: _Optional[_Iterable[int]] = ..., best: _Optional[_Iterable[int]] = ..., companions: _Optional[_Iterable[_Union[Companion, _Mapping]]] = ...) -> None: ...

class Companion(_message.Message):
    __slots__ = ("entity", "shared", "passage")
    ENTITY_FIELD_NUMBER: _ClassVar[int]
    SHARED_FIELD_NUMBER: _ClassVar[int]
    PASSAGE_FIELD_NUMBER: _ClassVar[int]
    entity: str
    shared: int
    passage: int
    def __init__(self, entity: _Optional[str] = ..., shared: _Optional[int] = ..., passage: _Optional[int] = ...) -> None: ...

class EditionsRequest(_message.Message):
    __slots__ = ("partition", "selection", "offset", "with_sketches")
    PARTITION_FIELD_NUMBER: _ClassVar[int]
    SELECTION_FIELD_NUMBER: _ClassVar[int]
    OFFSET_FIELD_NUMBER: _ClassVar[int]
    WITH_SKETCHES_FIELD_NUMBER: _ClassVar[int]
    partition: PartitionRef
    selection: Selection
    offset: int
    with_sketches: bool
    def __init__(self, partition: _Optional[_Union[PartitionRef, _Mapping]] = ..., selection: _Optional[_Union[Selection, _Mapping]] = ..., offset: _Optional[int] = ..., with_sketches: _Optional[bool] = ...) -> None: ...

class Edition(_message.Message):
    __slots__ = ("id", "title", "subject", "source", "date", "identity", "titled", "first_passage", "passages", "sketch", "version")
    ID_FIELD_NUMBER: _ClassVar[int]
    TITLE_FIELD_NUMBER: _ClassVar[int]
    SUBJECT_FIELD_NUMBER: _ClassVar[int]
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    DATE_FIELD_NUMBER: _ClassVar[int]
    IDENTITY_FIELD_NUMBER: _ClassVar[int]
    TITLED_FIELD_NUMBER: _ClassVar[int]
    FIRST_PASSAGE_FIELD_NUMBER: _ClassVar[int]
    PASSAGES_FIELD_NUMBER: _ClassVar[int]
    SKETCH_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    id: str
    title: str
    subject: str
    source: str
    date: DateRange
    identity: str
    titled: bool
    first_passage: int
    passages: int
    sketch: bytes
    version: str
    def __init__(self, id: _Optional[str] = ..., title: _Optional[str] = ..., subject: _Optional[str] = ..., source: _Optional[str] = ..., date: _Optional[_Union[DateRange, _Mapping]] = ..., identity: _Optional[str] = ..., titled: _Optional[bool] = ..., first_passage: _Optional[int] = ..., passages: _Optional[int] = ..., sketch: _Optional[bytes] = ..., version: _Optional[str] = ...) -> None: ...

class EditionsReply(_message.Message):
    __slots__ = ("editions", "documents", "more")
    EDITIONS_FIELD_NUMBER: _ClassVar[int]
    DOCUMENTS_FIELD_NUMBER: _ClassVar[int]
    MORE_FIELD_NUMBER: _ClassVar[int]
    editions: _containers.RepeatedCompositeFieldContainer[Edition]
    documents: int
    more: bool
    def __init__(self, editions: _Optional[_Iterable[_Union[Edition, _Mapping]]] = ..., documents: _Optional[int] = ..., more: _Optional[bool] = ...) -> None: ...

class TallyRequest(_message.Message):
    __slots__ = ("partition", "selection")
    PARTITION_FIELD_NUMBER: _ClassVar[int]
    SELECTION_FIELD_NUMBER: _ClassVar[int]
    partition: PartitionRef
    selection: Selection
    def __init__(self, partition: _Optional[_Union[PartitionRef, _Mapping]] = ..., selection: _Optional[_Union[Selection, _Mapping]] = ...) -> None: ...

class TallyReply(_message.Message):
    __slots__ = ("passages", "subjects", "entities", "mentions", "sources", "targets", "meetings")
    PASSAGES_FIELD_NUMBER: _ClassVar[int]
    SUBJECTS_FIELD_NUMBER: _ClassVar[int]
    ENTITIES_FIELD_NUMBER: _ClassVar[int]
    MENTIONS_FIELD_NUMBER: _ClassVar[int]
    SOURCES_FIELD_NUMBER: _ClassVar[int]
    TARGETS_FIELD_NUMBER: _ClassVar[int]
    MEETINGS_FIELD_NUMBER: _ClassVar[int]
    passages: int
    subjects: _containers.RepeatedScalarFieldContainer[str]
    entities: _containers.RepeatedScalarFieldContainer[str]
    mentions: _containers.RepeatedScalarFieldContainer[int]
    sources: _containers.RepeatedScalarFieldContainer[int]
    targets: _containers.RepeatedScalarFieldContainer[int]
    meetings: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, passages: _Optional[int] = ..., subjects: _Optional[_Iterable[str]] = ..., entities: _Optional[_Iterable[str]] = ..., mentions: _Optional[_Iterable[int]] = ..., sources: _Optional[_Iterable[int]] = ..., targets: _Optional[_Iterable[int]] = ..., meetings: _Optional[_Iterable[int]] = ...) -> None: ...

class StatementsRequest(_message.Message):
    __slots__ = ("partition", "selection", "limit")
    PARTITION_FIELD_NUMBER: _ClassVar[int]
    SELECTION_FIELD_NUMBER: _ClassVar[int]
    LIMIT_FIELD_NUMBER: _ClassVar[int]
    partition: PartitionRef
    selection: Selection
    limit: int
    def __init__(self, partition: _Optional[_Union[PartitionRef, _Mapping]] = ..., selection: _Optional[_Union[Selection, _Mapping]] = ..., limit: _Optional[int] = ...) -> None: ...

class Statement(_message.Message):
    __slots__ = ("passage", "subject", "date", "topic", "wording", "setting", "values", "measure", "amounts")
    PASSAGE_FIELD_NUMBER: _ClassVar[int]
    SUBJECT_FIELD_NUMBER: _ClassVar[int]
    DATE_FIELD_NUMBER: _ClassVar[int]
    TOPIC_FIELD_NUMBER: _ClassVar[int]
    WORDING_FIELD_NUMBER: _ClassVar[int]
    SETTING_FIELD_NUMBER: _ClassVar[int]
    VALUES_FIELD_NUMBER: _ClassVar[int]
    MEASURE_FIELD_NUMBER: _ClassVar[int]
    AMOUNTS_FIELD_NUMBER: _ClassVar[int]
    passage: int
    subject: str
    date: str
    topic: str
    wording: str
    setting: str
    values: _containers.RepeatedScalarFieldContainer[str]
    measure: str
    amounts: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, passage: _Optional[int] = ..., subject: _Optional[str] = ..., date: _Optional[str] = ..., topic: _Optional[str] = ..., wording: _Optional[str] = ..., setting: _Optional[str] = ..., values: _Optional[_Iterable[str]] = ..., measure: _Optional[str] = ..., amounts: _Optional[_Iterable[float]] = ...) -> None: ...

class StatementsReply(_message.Message):
    __slots__ = ("statements", "more")
    STATEMENTS_FIELD_NUMBER: _ClassVar[int]
    MORE_FIELD_NUMBER: _ClassVar[int]
    statements: _containers.RepeatedCompositeFieldContainer[Statement]
    more: bool
    def __init__(self, statements: _Optional[_Iterable[_Union[Statement, _Mapping]]] = ..., more: _Optional[bool] = ...) -> None: ...

class CommunitiesRequest(_message.Message):
    __slots__ = ("partition",)
    PARTITION_FIELD_NUMBER: _ClassVar[int]
    partition: PartitionRef
    def __init__(self, partition: _Optional[_Union[PartitionRef, _Mapping]] = ...) -> None: ...

class CommunityMembers(_message.Message):
    __slots__ = ("community", "title", "size", "share", "entities", "mentions", "passages")
    COMMUNITY_FIELD_NUMBER: _ClassVar[int]
    TITLE_FIELD_NUMBER: _ClassVar[int]
    SIZE_FIELD_NUMBER: _ClassVar[int]
    SHARE_FIELD_NUMBER: _ClassVar[int]
    ENTITIES_FIELD_NUMBER: _ClassVar[int]
    MENTIONS_FIELD_NUMBER: _ClassVar[int]
    PASSAGES_FIELD_NUMBER: _ClassVar[int]
    community: str
    title: str
    size: int
    share: float
    entities: _containers.RepeatedScalarFieldContainer[str]
    mentions: _containers.RepeatedScalarFieldContainer[int]
    passages: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, community: _Optional[str] = ..., title: _Optional[str] = ..., size: _Optional[int] = ..., share: _Optional[float] = ..., entities: _Optional[_Iterable[str]] = ..., mentions: _Optional[_Iterable[int]] = ..., passages: _Optional[_Iterable[int]] = ...) -> None: ...

class CommunitiesReply(_message.Message):
    __slots__ = ("communities",)
    COMMUNITIES_FIELD_NUMBER: _ClassVar[int]
    communities: _containers.RepeatedCompositeFieldContainer[CommunityMembers]
    def __init__(self, communities: _Optional[_Iterable[_Union[CommunityMembers, _Mapping]]] = ...) -> None: ...

class Calendar(_message.Message):
    __slots__ = ("by", "fiscal_year_start")
    BY_FIELD_NUMBER: _ClassVar[int]
    FISCAL_YEAR_START_FIELD_NUMBER: _ClassVar[int]
    by: str
    fiscal_year_start: int
    def __init__(self, by: _Optional[str] = ..., fiscal_year_start: _Optional[int] = ...) -> None: ...

class PartitionRef(_message.Message):
    __slots__ = ("period", "generation")
    PERIOD_FIELD_NUMBER: _ClassVar[int]
    GENERATION_FIELD_NUMBER: _ClassVar[int]
    period: str
    generation: str
    def __init__(self, period: _Optional[str] = ..., generation: _Optional[str] = ...) -> None: ...

class Alias(_message.Message):
    __slots__ = ("name", "kind")
    NAME_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    name: str
    kind: str
    def __init__(self, name: _Optional[str] = ..., kind: _Optional[str] = ...) -> None: ...

class DateRange(_message.Message):
    __slots__ = ("start", "end")
    START_FIELD_NUMBER: _ClassVar[int]
    END_FIELD_NUMBER: _ClassVar[int]
    start: str
    end: str
    def __init__(self, start: _Optional[str] = ..., end: _Optional[str] = ...) -> None: ...

class Query(_message.Message):
    __slots__ = ("vector", "terms", "slot_weights", "trait_weights")
    VECTOR_FIELD_NUMBER: _ClassVar[int]
    TERMS_FIELD_NUMBER: _ClassVar[int]
    SLOT_WEIGHTS_FIELD_NUMBER: _ClassVar[int]
    TRAIT_WEIGHTS_FIELD_NUMBER: _ClassVar[int]
    vector: bytes
    terms: _containers.RepeatedCompositeFieldContainer[Term]
    slot_weights: _containers.RepeatedScalarFieldContainer[float]
    trait_weights: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, vector: _Optional[bytes] = ..., terms: _Optional[_Iterable[_Union[Term, _Mapping]]] = ..., slot_weights: _Optional[_Iterable[float]] = ..., trait_weights: _Optional[_Iterable[float]] = ...) -> None: ...

class Focus(_message.Message):
    __slots__ = ("entities", "passages", "titled_in", "lacking")
    ENTITIES_FIELD_NUMBER: _ClassVar[int]
    PASSAGES_FIELD_NUMBER: _ClassVar[int]
    TITLED_IN_FIELD_NUMBER: _ClassVar[int]
    LACKING_FIELD_NUMBER: _ClassVar[int]
    entities: _containers.RepeatedScalarFieldContainer[str]
    passages: _containers.RepeatedScalarFieldContainer[int]
    titled_in: str
    lacking: int
    def __init__(self, entities: _Optional[_Iterable[str]] = ..., passages: _Optional[_Iterable[int]] = ..., titled_in: _Optional[str] = ..., lacking: _Optional[int] = ...) -> None: ...

class Filter(_message.Message):
    __slots__ = ("dates", "subjects", "metadata", "title", "documents", "without", "ids", "speaker")
    class MetadataEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    DATES_FIELD_NUMBER: _ClassVar[int]
    SUBJECTS_FIELD_NUMBER: _ClassVar[int]
    METADATA_FIELD_NUMBER: _ClassVar[int]
    TITLE_FIELD_NUMBER: _ClassVar[int]
    DOCUMENTS_FIELD_NUMBER: _ClassVar[int]
    WITHOUT_FIELD_NUMBER: _ClassVar[int]
    IDS_FIELD_NUMBER: _ClassVar[int]
    SPEAKER_FIELD_NUMBER: _ClassVar[int]
    dates: _containers.RepeatedCompositeFieldContainer[DateRange]
    subjects: _containers.RepeatedScalarFieldContainer[str]
    metadata: _containers.ScalarMap[str, str]
    title: str
    documents: _containers.RepeatedScalarFieldContainer[str]
    without: _containers.RepeatedScalarFieldContainer[str]
    ids: _containers.RepeatedScalarFieldContainer[str]
    speaker: str
    def __init__(self, dates: _Optional[_Iterable[_Union[DateRange, _Mapping]]] = ..., subjects: _Optional[_Iterable[str]] = ..., metadata: _Optional[_Mapping[str, str]] = ..., title: _Optional[str] = ..., documents: _Optional[_Iterable[str]] = ..., without: _Optional[_Iterable[str]] = ..., ids: _Optional[_Iterable[str]] = ..., speaker: _Optional[str] = ...) -> None: ...

class Hit(_message.Message):
    __slots__ = ("passage", "query", "focus", "cosine", "bm25", "coverage", "document", "traits", "words", "fingerprint", "around")
    PASSAGE_FIELD_NUMBER: _ClassVar[int]
    QUERY_FIELD_NUMBER: _ClassVar[int]
    FOCUS_FIELD_NUMBER: _ClassVar[int]
    COSINE_FIELD_NUMBER: _ClassVar[int]
    BM25_FIELD_NUMBER: _ClassVar[int]
    COVERAGE_FIELD_NUMBER: _ClassVar[int]
    DOCUMENT_FIELD_NUMBER: _ClassVar[int]
    TRAITS_FIELD_NUMBER: _ClassVar[int]
    WORDS_FIELD_NUMBER: _ClassVar[int]
    FINGERPRINT_FIELD_NUMBER: _ClassVar[int]
    AROUND_FIELD_NUMBER: _ClassVar[int]
    passage: int
    query: int
    focus: int
    cosine: float
    bm25: float
    coverage: float
    document: int
    traits: int
    words: int
    fingerprint: int
    around: Surroundings
    def __init__(self, passage: _Optional[int] = ..., query: _Optional[int] = ..., focus: _Optional[int] = ..., cosine: _Optional[float] = ..., bm25: _Optional[float] = ..., coverage: _Optional[float] = ..., document: _Optional[int] = ..., traits: _Optional[int] = ..., words: _Optional[int] = ..., fingerprint: _Optional[int] = ..., around: _Optional[_Union[Surroundings, _Mapping]] = ...) -> None: ...

class Surroundings(_message.Message):
    __slots__ = ("lead", "cosine_after", "document_bm25", "near_slots", "document_slots")
    LEAD_FIELD_NUMBER: _ClassVar[int]
    COSINE_AFTER_FIELD_NUMBER: _ClassVar[int]
    DOCUMENT_BM25_FIELD_NUMBER: _ClassVar[int]
    NEAR_SLOTS_FIELD_NUMBER: _ClassVar[int]
    DOCUMENT_SLOTS_FIELD_NUMBER: _ClassVar[int]
    lead: float
    cosine_after: float
    document_bm25: float
    near_slots: int
    document_slots: int
    def __init__(self, lead: _Optional[float] = ..., cosine_after: _Optional[float] = ..., document_bm25: _Optional[float] = ..., near_slots: _Optional[int] = ..., document_slots: _Optional[int] = ...) -> None: ...

class Quote(_message.Message):
    __slots__ = ("passage", "document", "start", "end", "text", "context", "page", "traits", "names", "key")
    PASSAGE_FIELD_NUMBER: _ClassVar[int]
    DOCUMENT_FIELD_NUMBER: _ClassVar[int]
    START_FIELD_NUMBER: _ClassVar[int]
    END_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    CONTEXT_FIELD_NUMBER: _ClassVar[int]
    PAGE_FIELD_NUMBER: _ClassVar[int]
    TRAITS_FIELD_NUMBER: _ClassVar[int]
    NAMES_FIELD_NUMBER: _ClassVar[int]
    KEY_FIELD_NUMBER: _ClassVar[int]
    passage: int
    document: DocumentInfo
    start: int
    end: int
    text: str
    context: str
    page: int
    traits: int
    names: _containers.RepeatedScalarFieldContainer[str]
    key: str
    def __init__(self, passage: _Optional[int] = ..., document: _Optional[_Union[DocumentInfo, _Mapping]] = ..., start: _Optional[int] = ..., end: _Optional[int] = ..., text: _Optional[str] = ..., context: _Optional[str] = ..., page: _Optional[int] = ..., traits: _Optional[int] = ..., names: _Optional[_Iterable[str]] = ..., key: _Optional[str] = ...) -> None: ...

class RelationInfo(_message.Message):
    __slots__ = ("source", "target", "source_name", "target_name", "weight", "score", "description", "keywords", "passages")
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    TARGET_FIELD_NUMBER: _ClassVar[int]
    SOURCE_NAME_FIELD_NUMBER: _ClassVar[int]
    TARGET_NAME_FIELD_NUMBER: _ClassVar[int]
    WEIGHT_FIELD_NUMBER: _ClassVar[int]
    SCORE_FIELD_NUMBER: _ClassVar[int]
    DESCRIPTION_FIELD_NUMBER: _ClassVar[int]
    KEYWORDS_FIELD_NUMBER: _ClassVar[int]
    PASSAGES_FIELD_NUMBER: _ClassVar[int]
    source: str
    target: str
    source_name: str
    target_name: str
    weight: float
    score: float
    description: str
    keywords: _containers.RepeatedScalarFieldContainer[str]
    passages: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, source: _Optional[str] = ..., target: _Optional[str] = ..., source_name: _Optional[str] = ..., target_name: _Optional[str] = ..., weight: _Optional[float] = ..., score: _Optional[float] = ..., description: _Optional[str] = ..., keywords: _Optional[_Iterable[str]] = ..., passages: _Optional[_Iterable[int]] = ...) -> None: ...

class ReportInfo(_message.Message):
    __slots__ = ("community", "title", "summary", "rating")
    COMMUNITY_FIELD_NUMBER: _ClassVar[int]
    TITLE_FIELD_NUMBER: _ClassVar[int]
    SUMMARY_FIELD_NUMBER: _ClassVar[int]
    RATING_FIELD_NUMBER: _ClassVar[int]
    community: str
    title: str
    summary: str
    rating: float
    def __init__(self, community: _Optional[str] = ..., title: _Optional[str] = ..., summary: _Optional[str] = ..., rating: _Optional[float] = ...) -> None: ...

class MapPoint(_message.Message):
    __slots__ = ("community", "title", "score", "vector", "hits", "finding", "documents", "support", "entities", "weights")
    COMMUNITY_FIELD_NUMBER: _ClassVar[int]
    TITLE_FIELD_NUMBER: _ClassVar[int]
    SCORE_FIELD_NUMBER: _ClassVar[int]
    VECTOR_FIELD_NUMBER: _ClassVar[int]
    HITS_FIELD_NUMBER: _ClassVar[int]
    FINDING_FIELD_NUMBER: _ClassVar[int]
    DOCUMENTS_FIELD_NUMBER: _ClassVar[int]
    SUPPORT_FIELD_NUMBER: _ClassVar[int]
    ENTITIES_FIELD_NUMBER: _ClassVar[int]
    WEIGHTS_FIELD_NUMBER: _ClassVar[int]
    community: str
    title: str
    score: float
    vector: bytes
    hits: _containers.RepeatedCompositeFieldContainer[Hit]
    finding: str
    documents: _containers.RepeatedScalarFieldContainer[int]
    support: _containers.RepeatedScalarFieldContainer[float]
    entities: _containers.RepeatedScalarFieldContainer[str]
    weights: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, community: _Optional[str] = ..., title: _Optional[str] = ..., score: _Optional[float] = ..., vector: _Optional[bytes] = ..., hits: _Optional[_Iterable[_Union[Hit, _Mapping]]] = ..., finding: _Optional[str] = ..., documents: _Optional[_Iterable[int]] = ..., support: _Optional[_Iterable[float]] = ..., entities: _Optional[_Iterable[str]] = ..., weights: _Optional[_Iterable[float]] = ...) -> None: ...

class Term(_message.Message):
    __slots__ = ("text", "weight", "slots")
    TEXT_FIELD_NUMBER: _ClassVar[int]
    WEIGHT_FIELD_NUMBER: _ClassVar[int]
    SLOTS_FIELD_NUMBER: _ClassVar[int]
    text: str
    weight: float
    slots: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, text: _Optional[str] = ..., weight: _Optional[float] = ..., slots: _Optional[_Iterable[int]] = ...) -> None: ...

class MeasureName(_message.Message):
    __slots__ = ("text", "doubt")
    TEXT_FIELD_NUMBER: _ClassVar[int]
    DOUBT_FIELD_NUMBER: _ClassVar[int]
    text: str
    doubt: float
    def __init__(self, text: _Optional[str] = ..., doubt: _Optional[float] = ...) -> None: ...

class FactsRequest(_message.Message):
    __slots__ = ("partition", "filter", "names", "moved", "printed", "limit", "cells_only")
    PARTITION_FIELD_NUMBER: _ClassVar[int]
    FILTER_FIELD_NUMBER: _ClassVar[int]
    NAMES_FIELD_NUMBER: _ClassVar[int]
    MOVED_FIELD_NUMBER: _ClassVar[int]
    PRINTED_FIELD_NUMBER: _ClassVar[int]
    LIMIT_FIELD_NUMBER: _ClassVar[int]
    CELLS_ONLY_FIELD_NUMBER: _ClassVar[int]
    partition: PartitionRef
    filter: Filter
    names: _containers.RepeatedCompositeFieldContainer[MeasureName]
    moved: bool
    printed: _containers.RepeatedScalarFieldContainer[str]
    limit: int
    cells_only: bool
    def __init__(self, partition: _Optional[_Union[PartitionRef, _Mapping]] = ..., filter: _Optional[_Union[Filter, _Mapping]] = ..., names: _Optional[_Iterable[_Union[MeasureName, _Mapping]]] = ..., moved: _Optional[bool] = ..., printed: _Optional[_Iterable[str]] = ..., limit: _Optional[int] = ..., cells_only: _Optional[bool] = ...) -> None: ...

class StatedTime(_message.Message):
    __slots__ = ("months", "year", "quarter", "month", "day")
    MONTHS_FIELD_NUMBER: _ClassVar[int]
    YEAR_FIELD_NUMBER: _ClassVar[int]
    QUARTER_FIELD_NUMBER: _ClassVar[int]
    MONTH_FIELD_NUMBER: _ClassVar[int]
    DAY_FIELD_NUMBER: _ClassVar[int]
    months: int
    year: int
    quarter: int
    month: int
    day: int
    def __init__(self, months: _Optional[int] = ..., year: _Optional[int] = ..., quarter: _Optional[int] = ..., month: _Optional[int] = ..., day: _Optional[int] = ...) -> None: ...

class Fact(_message.Message):
    __slots__ = ("passage", "document", "page", "label", "value", "unit", "precision", "written", "time", "is_own_time", "is_cell", "basis", "variant", "doubt", "step")
    PASSAGE_FIELD_NUMBER: _ClassVar[int]
    DOCUMENT_FIELD_NUMBER: _ClassVar[int]
    PAGE_FIELD_NUMBER: _ClassVar[int]
    LABEL_FIELD_NUMBER: _ClassVar[int]
    VALUE_FIELD_NUMBER: _ClassVar[int]
    UNIT_FIELD_NUMBER: _ClassVar[int]
    PRECISION_FIELD_NUMBER: _ClassVar[int]
    WRITTEN_FIELD_NUMBER: _ClassVar[int]
    TIME_FIELD_NUMBER: _ClassVar[int]
    IS_OWN_TIME_FIELD_NUMBER: _ClassVar[int]
    IS_CELL_FIELD_NUMBER: _ClassVar[int]
    BASIS_FIELD_NUMBER: _ClassVar[int]
    VARIANT_FIELD_NUMBER: _ClassVar[int]
    DOUBT_FIELD_NUMBER: _ClassVar[int]
    STEP_FIELD_NUMBER: _ClassVar[int]
    passage: int
    document: int
    page: int
    label: str
    value: float
    unit: str
    precision: float
    written: str
    time: StatedTime
    is_own_time: bool
    is_cell: bool
    basis: str
    variant: str
    doubt: float
    step: int
    def __init__(self, passage: _Optional[int] = ..., document: _Optional[int] = ..., page: _Optional[int] = ..., label: _Optional[str] = ..., value: _Optional[float] = ..., unit: _Optional[str] = ..., precision: _Optional[float] = ..., written: _Optional[str] = ..., time: _Optional[_Union[StatedTime, _Mapping]] = ..., is_own_time: _Optional[bool] = ..., is_cell: _Optional[bool] = ..., basis: _Optional[str] = ..., variant: _Optional[str] = ..., doubt: _Optional[float] = ..., step: _Optional[int] = ...) -> None: ...

class FiscalYears(_message.Message):
    __slots__ = ("last_month", "lag")
    LAST_MONTH_FIELD_NUMBER: _ClassVar[int]
    LAG_FIELD_NUMBER: _ClassVar[int]
    last_month: int
    lag: int
    def __init__(self, last_month: _Optional[int] = ..., lag: _Optional[int] = ...) -> None: ...

class Report(_message.Message):
    __slots__ = ("document", "subject", "date", "time", "fiscal_years")
    DOCUMENT_FIELD_NUMBER: _ClassVar[int]
    SUBJECT_FIELD_NUMBER: _ClassVar[int]
    DATE_FIELD_NUMBER: _ClassVar[int]
    TIME_FIELD_NUMBER: _ClassVar[int]
    FISCAL_YEARS_FIELD_NUMBER: _ClassVar[int]
    document: int
    subject: str
    date: DateRange
    time: StatedTime
    fiscal_years: FiscalYears
    def __init__(self, document: _Optional[int] = ..., subject: _Optional[str] = ..., date: _Optional[_Union[DateRange, _Mapping]] = ..., time: _Optional[_Union[StatedTime, _Mapping]] = ..., fiscal_years: _Optional[_Union[FiscalYears, _Mapping]] = ...) -> None: ...

class FactsReply(_message.Message):
    __slots__ = ("facts", "reports", "more")
    FACTS_FIELD_NUMBER: _ClassVar[int]
    REPORTS_FIELD_NUMBER: _ClassVar[int]
    MORE_FIELD_NUMBER: _ClassVar[int]
    facts: _containers.RepeatedCompositeFieldContainer[Fact]
    reports: _containers.RepeatedCompositeFieldContainer[Report]
    more: bool
    def __init__(self, facts: _Optional[_Iterable[_Union[Fact, _Mapping]]] = ..., reports: _Optional[_Iterable[_Union[Report, _Mapping]]] = ..., more: _Optional[bool] = ...) -> None: ...
