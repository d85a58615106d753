from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Question(_message.Message):
    __slots__ = ("text", "period", "mode", "as_of", "today", "subjects", "metadata", "evidence_words", "min_score", "only", "level", "depth", "history", "require_all", "explain", "token_budget", "title", "documents", "speaker", "version", "brief")
    class MetadataEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    TEXT_FIELD_NUMBER: _ClassVar[int]
    PERIOD_FIELD_NUMBER: _ClassVar[int]
    MODE_FIELD_NUMBER: _ClassVar[int]
    AS_OF_FIELD_NUMBER: _ClassVar[int]
    TODAY_FIELD_NUMBER: _ClassVar[int]
    SUBJECTS_FIELD_NUMBER: _ClassVar[int]
    METADATA_FIELD_NUMBER: _ClassVar[int]
    EVIDENCE_WORDS_FIELD_NUMBER: _ClassVar[int]
    MIN_SCORE_FIELD_NUMBER: _ClassVar[int]
    ONLY_FIELD_NUMBER: _ClassVar[int]
    LEVEL_FIELD_NUMBER: _ClassVar[int]
    DEPTH_FIELD_NUMBER: _ClassVar[int]
    HISTORY_FIELD_NUMBER: _ClassVar[int]
    REQUIRE_ALL_FIELD_NUMBER: _ClassVar[int]
    EXPLAIN_FIELD_NUMBER: _ClassVar[int]
    TOKEN_BUDGET_FIELD_NUMBER: _ClassVar[int]
    TITLE_FIELD_NUMBER: _ClassVar[int]
    DOCUMENTS_FIELD_NUMBER: _ClassVar[int]
    SPEAKER_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    BRIEF_FIELD_NUMBER: _ClassVar[int]
    text: str
    period: str
    mode: str
    as_of: str
    today: str
    subjects: _containers.RepeatedScalarFieldContainer[str]
    metadata: _containers.ScalarMap[str, str]
    evidence_words: int
    min_score: float
    only: _containers.RepeatedScalarFieldContainer[str]
    level: int
    depth: int
    history: _containers.RepeatedCompositeFieldContainer[Turn]
    require_all: bool
    explain: bool
    token_budget: int
    title: str
    documents: _containers.RepeatedScalarFieldContainer[str]
    speaker: str
    version: str
    brief: bool
    def __init__(self, text: _Optional[str] = ..., period: _Optional[str] = ..., mode: _Optional[str] = ..., as_of: _Optional[str] = ..., today: _Optional[str] = ..., subjects: _Optional[_Iterable[str]] = ..., metadata: _Optional[_Mapping[str, str]] = ..., evidence_words: _Optional[int] = ..., min_score: _Optional[float] = ..., only: _Optional[_Iterable[str]] = ..., level: _Optional[int] = ..., depth: _Optional[int] = ..., history: _Optional[_Iterable[_Union[Turn, _Mapping]]] = ..., require_all: _Optional[bool] = ..., explain: _Optional[bool] = ..., token_budget: _Optional[int] = ..., title: _Optional[str] = ..., documents: _Optional[_Iterable[str]] = ..., speaker: _Optional[str] = ..., version: _Optional[str] = ..., brief: _Optional[bool] = ...) -> None: ...

class Update(_message.Message):
    __slots__ = ("text", "answer", "step")
    TEXT_FIELD_NUMBER: _ClassVar[int]
    ANSWER_FIELD_NUMBER: _ClassVar[int]
    STEP_FIELD_NUMBER: _ClassVar[int]
    text: str
    answer: Answer
    step: Step
    def __init__(self, text: _Optional[str] = ..., answer: _Optional[_Union[Answer, _Mapping]] = ..., step: _Optional[_Union[Step, _Mapping]] = ...) -> None: ...

class ListPartitionsRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class PartitionStatus(_message.Message):
    __slots__ = ("period", "generation", "documents", "passages", "entities", "communities", "problem")
    PERIOD_FIELD_NUMBER: _ClassVar[int]
    GENERATION_FIELD_NUMBER: _ClassVar[int]
    DOCUMENTS_FIELD_NUMBER: _ClassVar[int]
    PASSAGES_FIELD_NUMBER: _ClassVar[int]
    ENTITIES_FIELD_NUMBER: _ClassVar[int]
    COMMUNITIES_FIELD_NUMBER: _ClassVar[int]
    PROBLEM_FIELD_NUMBER: _ClassVar[int]
    period: str
    generation: str
    documents: int
    passages: int
    entities: int
    communities: int
    problem: str
    def __init__(self, period: _Optional[str] = ..., generation: _Optional[str] = ..., documents: _Optional[int] = ..., passages: _Optional[int] = ..., entities: _Optional[int] = ..., communities: _Optional[int] = ..., problem: _Optional[str] = ...) -> None: ...

class ListDocumentsRequest(_message.Message):
    __slots__ = ("period", "id", "with_text", "offset", "limit", "allow_partial", "with_blocks")
    PERIOD_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    WITH_TEXT_FIELD_NUMBER: _ClassVar[int]
    OFFSET_FIELD_NUMBER: _ClassVar[int]
    LIMIT_FIELD_NUMBER: _ClassVar[int]
    ALLOW_PARTIAL_FIELD_NUMBER: _ClassVar[int]
    WITH_BLOCKS_FIELD_NUMBER: _ClassVar[int]
    period: str
    id: str
    with_text: bool
    offset: int
    limit: int
    allow_partial: bool
    with_blocks: bool
    def __init__(self, period: _Optional[str] = ..., id: _Optional[str] = ..., with_text: _Optional[bool] = ..., offset: _Optional[int] = ..., limit: _Optional[int] = ..., allow_partial: _Optional[bool] = ..., with_blocks: _Optional[bool] = ...) -> None: ...

class IndexedDocument(_message.Message):
    __slots__ = ("id", "period", "title", "subject", "date", "date_origin", "stated_date", "source", "metadata", "text", "version", "blocks")
    class MetadataEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    ID_FIELD_NUMBER: _ClassVar[int]
    PERIOD_FIELD_NUMBER: _ClassVar[int]
    TITLE_FIELD_NUMBER: _ClassVar[int]
    SUBJECT_FIELD_NUMBER: _ClassVar[int]
    DATE_FIELD_NUMBER: _ClassVar[int]
    DATE_ORIGIN_FIELD_NUMBER: _ClassVar[int]
    STATED_DATE_FIELD_NUMBER: _ClassVar[int]
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    METADATA_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    BLOCKS_FIELD_NUMBER: _ClassVar[int]
    id: str
    period: str
    title: str
    subject: str
    date: str
    date_origin: str
    stated_date: str
    source: str
    metadata: _containers.ScalarMap[str, str]
    text: str
    version: str
    blocks: _containers.RepeatedCompositeFieldContainer[Block]
    def __init__(self, id: _Optional[str] = ..., period: _Optional[str] = ..., title: _Optional[str] = ..., subject: _Optional[str] = ..., date: _Optional[str] = ..., date_origin: _Optional[str] = ..., stated_date: _Optional[str] = ..., source: _Optional[str] = ..., metadata: _Optional[_Mapping[str, str]] = ..., text: _Optional[str] = ..., version: _Optional[str] = ..., blocks: _Optional[_Iterable[_Union[Block, _Mapping]]] = ...) -> None: ...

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

class ListEntitiesRequest(_message.Message):
    __slots__ = ("name", "limit")
    NAME_FIELD_NUMBER: _ClassVar[int]
    LIMIT_FIELD_NUMBER: _ClassVar[int]
    name: str
    limit: int
    def __init__(self, name: _Optional[str] = ..., limit: _Optional[int] = ...) -> None: ...

class AlignedEntity(_message.Message):
    __slots__ = ("id", "name", "type", "mentions", "joins")
    ID_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    TYPE_FIELD_NUMBER: _ClassVar[int]
    MENTIONS_FIELD_NUMBER: _ClassVar[int]
    JOINS_FIELD_NUMBER: _ClassVar[int]
    id: str
    name: str
    type: str
    mentions: _containers.RepeatedCompositeFieldContainer[Mention]
    joins: _containers.RepeatedCompositeFieldContainer[Join]
    def __init__(self, id: _Optional[str] = ..., name: _Optional[str] = ..., type: _Optional[str] = ..., mentions: _Optional[_Iterable[_Union[Mention, _Mapping]]] = ..., joins: _Optional[_Iterable[_Union[Join, _Mapping]]] = ...) -> None: ...

class SettingsRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class SettingsReply(_message.Message):
    __slots__ = ("settings",)
    SETTINGS_FIELD_NUMBER: _ClassVar[int]
    settings: str
    def __init__(self, settings: _Optional[str] = ...) -> None: ...

class Query(_message.Message):
    __slots__ = ("search", "grep", "read", "figures", "timeline", "diff", "themes", "command")
    SEARCH_FIELD_NUMBER: _ClassVar[int]
    GREP_FIELD_NUMBER: _ClassVar[int]
    READ_FIELD_NUMBER: _ClassVar[int]
    FIGURES_FIELD_NUMBER: _ClassVar[int]
    TIMELINE_FIELD_NUMBER: _ClassVar[int]
    DIFF_FIELD_NUMBER: _ClassVar[int]
    THEMES_FIELD_NUMBER: _ClassVar[int]
    COMMAND_FIELD_NUMBER: _ClassVar[int]
    search: SearchQuery
    grep: GrepQuery
    read: ReadQuery
    figures: FiguresQuery
    timeline: TimelineRequest
    diff: DiffRequest
    themes: ThemesRequest
    command: str
    def __init__(self, search: _Optional[_Union[SearchQuery, _Mapping]] = ..., grep: _Optional[_Union[GrepQuery, _Mapping]] = ..., read: _Optional[_Union[ReadQuery, _Mapping]] = ..., figures: _Optional[_Union[FiguresQuery, _Mapping]] = ..., timeline: _Optional[_Union[TimelineRequest, _Mapping]] = ..., diff: _Optional[_Union[DiffRequest, _Mapping]] = ..., themes: _Optional[_Union[ThemesRequest, _Mapping]] = ..., command: _Optional[str] = ...) -> None: ...

class Step(_message.Message):
    __slots__ = ("command", "summary")
    COMMAND_FIELD_NUMBER: _ClassVar[int]
    SUMMARY_FIELD_NUMBER: _ClassVar[int]
    command: str
    summary: str
    def __init__(self, command: _Optional[str] = ..., summary: _Optional[str] = ...) -> None: ...

class SearchQuery(_message.Message):
    __slots__ = ("text", "mode", "current", "near", "latest", "each_period", "forecast", "evidence_words", "min_score", "level", "depth", "only", "period", "as_of", "subjects", "metadata", "title", "documents", "speaker", "require_all", "version")
    class MetadataEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    TEXT_FIELD_NUMBER: _ClassVar[int]
    MODE_FIELD_NUMBER: _ClassVar[int]
    CURRENT_FIELD_NUMBER: _ClassVar[int]
    NEAR_FIELD_NUMBER: _ClassVar[int]
    LATEST_FIELD_NUMBER: _ClassVar[int]
    EACH_PERIOD_FIELD_NUMBER: _ClassVar[int]
    FORECAST_FIELD_NUMBER: _ClassVar[int]
    EVIDENCE_WORDS_FIELD_NUMBER: _ClassVar[int]
    MIN_SCORE_FIELD_NUMBER: _ClassVar[int]
    LEVEL_FIELD_NUMBER: _ClassVar[int]
    DEPTH_FIELD_NUMBER: _ClassVar[int]
    ONLY_FIELD_NUMBER: _ClassVar[int]
    PERIOD_FIELD_NUMBER: _ClassVar[int]
    AS_OF_FIELD_NUMBER: _ClassVar[int]
    SUBJECTS_FIELD_NUMBER: _ClassVar[int]
    METADATA_FIELD_NUMBER: _ClassVar[int]
    TITLE_FIELD_NUMBER: _ClassVar[int]
    DOCUMENTS_FIELD_NUMBER: _ClassVar[int]
    SPEAKER_FIELD_NUMBER: _ClassVar[int]
    REQUIRE_ALL_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    text: str
    mode: str
    current: bool
    near: str
    latest: int
    each_period: bool
    forecast: bool
    evidence_words: int
    min_score: float
    level: int
    depth: int
    only: _containers.RepeatedScalarFieldContainer[str]
    period: str
    as_of: str
    subjects: _containers.RepeatedScalarFieldContainer[str]
    metadata: _containers.ScalarMap[str, str]
    title: str
    documents: _containers.RepeatedScalarFieldContainer[str]
    speaker: str
    require_all: bool
    version: str
    def __init__(self, text: _Optional[str] = ..., mode: _Optional[str] = ..., current: _Optional[bool] = ..., near: _Optional[str] = ..., latest: _Optional[int] = ..., each_period: _Optional[bool] = ..., forecast: _Optional[bool] = ..., evidence_words: _Optional[int] = ..., min_score: _Optional[float] = ..., level: _Optional[int] = ..., depth: _Optional[int] = ..., only: _Optional[_Iterable[str]] = ..., period: _Optional[str] = ..., as_of: _Optional[str] = ..., subjects: _Optional[_Iterable[str]] = ..., metadata: _Optional[_Mapping[str, str]] = ..., title: _Optional[str] = ..., documents: _Optional[_Iterable[str]] = ..., speaker: _Optional[str] = ..., require_all: _Optional[bool] = ..., version: _Optional[str] = ...) -> None: ...

class SearchResults(_message.Message):
    __slots__ = ("evidence", "coverage", "warnings")
    EVIDENCE_FIELD_NUMBER: _ClassVar[int]
    COVERAGE_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    evidence: _containers.RepeatedCompositeFieldContainer[Evidence]
    coverage: Coverage
    warnings: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, evidence: _Optional[_Iterable[_Union[Evidence, _Mapping]]] = ..., coverage: _Optional[_Union[Coverage, _Mapping]] = ..., warnings: _Optional[_Iterable[str]] = ...) -> None: ...

class GrepQuery(_message.Message):
    __slots__ = ("phrases", "case_sensitive", "forms", "all_phrases", "without", "newest_first", "each_document", "missing", "limit", "offset", "with_headings", "period", "as_of", "subjects", "metadata", "title", "documents", "speaker", "require_all", "version")
    class MetadataEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    PHRASES_FIELD_NUMBER: _ClassVar[int]
    CASE_SENSITIVE_FIELD_NUMBER: _ClassVar[int]
    FORMS_FIELD_NUMBER: _ClassVar[int]
    ALL_PHRASES_FIELD_NUMBER: _ClassVar[int]
    WITHOUT_FIELD_NUMBER: _ClassVar[int]
    NEWEST_FIRST_FIELD_NUMBER: _ClassVar[int]
    EACH_DOCUMENT_FIELD_NUMBER: _ClassVar[int]
    MISSING_FIELD_NUMBER: _ClassVar[int]
    LIMIT_FIELD_NUMBER: _ClassVar[int]
    OFFSET_FIELD_NUMBER: _ClassVar[int]
    WITH_HEADINGS_FIELD_NUMBER: _ClassVar[int]
    PERIOD_FIELD_NUMBER: _ClassVar[int]
    AS_OF_FIELD_NUMBER: _ClassVar[int]
    SUBJECTS_FIELD_NUMBER: _ClassVar[int]
    METADATA_FIELD_NUMBER: _ClassVar[int]
    TITLE_FIELD_NUMBER: _ClassVar[int]
    DOCUMENTS_FIELD_NUMBER: _ClassVar[int]
    SPEAKER_FIELD_NUMBER: _ClassVar[int]
    REQUIRE_ALL_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    phrases: _containers.RepeatedScalarFieldContainer[str]
    case_sensitive: bool
    forms: bool
    all_phrases: bool
    without: _containers.RepeatedScalarFieldContainer[str]
    newest_first: bool
    each_document: bool
    missing: bool
    limit: int
    offset: int
    with_headings: bool
    period: str
    as_of: str
    subjects: _containers.RepeatedScalarFieldContainer[str]
    metadata: _containers.ScalarMap[str, str]
    title: str
    documents: _containers.RepeatedScalarFieldContainer[str]
    speaker: str
    require_all: bool
    version: str
    def __init__(self, phrases: _Optional[_Iterable[str]] = ..., case_sensitive: _Optional[bool] = ..., forms: _Optional[bool] = ..., all_phrases: _Optional[bool] = ..., without: _Optional[_Iterable[str]] = ..., newest_first: _Optional[bool] = ..., each_document: _Optional[bool] = ..., missing: _Optional[bool] = ..., limit: _Optional[int] = ..., offset: _Optional[int] = ..., with_headings: _Optional[bool] = ..., period: _Optional[str] = ..., as_of: _Optional[str] = ..., subjects: _Optional[_Iterable[str]] = ..., metadata: _Optional[_Mapping[str, str]] = ..., title: _Optional[str] = ..., documents: _Optional[_Iterable[str]] = ..., speaker: _Optional[str] = ..., require_all: _Optional[bool] = ..., version: _Optional[str] = ...) -> None: ...

class Matches(_message.Message):
    __slots__ = ("count", "of", "documents", "evidence", "total", "next_offset", "spellings", "missing", "coverage")
    COUNT_FIELD_NUMBER: _ClassVar[int]
    OF_FIELD_NUMBER: _ClassVar[int]
    DOCUMENTS_FIELD_NUMBER: _ClassVar[int]
    EVIDENCE_FIELD_NUMBER: _ClassVar[int]
    TOTAL_FIELD_NUMBER: _ClassVar[int]
    NEXT_OFFSET_FIELD_NUMBER: _ClassVar[int]
    SPELLINGS_FIELD_NUMBER: _ClassVar[int]
    MISSING_FIELD_NUMBER: _ClassVar[int]
    COVERAGE_FIELD_NUMBER: _ClassVar[int]
    count: int
    of: int
    documents: _containers.RepeatedCompositeFieldContainer[MatchedDocument]
    evidence: _containers.RepeatedCompositeFieldContainer[Evidence]
    total: int
    next_offset: int
    spellings: _containers.RepeatedCompositeFieldContainer[Spelling]
    missing: _containers.RepeatedCompositeFieldContainer[MatchedDocument]
    coverage: Coverage
    def __init__(self, count: _Optional[int] = ..., of: _Optional[int] = ..., documents: _Optional[_Iterable[_Union[MatchedDocument, _Mapping]]] = ..., evidence: _Optional[_Iterable[_Union[Evidence, _Mapping]]] = ..., total: _Optional[int] = ..., next_offset: _Optional[int] = ..., spellings: _Optional[_Iterable[_Union[Spelling, _Mapping]]] = ..., missing: _Optional[_Iterable[_Union[MatchedDocument, _Mapping]]] = ..., coverage: _Optional[_Union[Coverage, _Mapping]] = ...) -> None: ...

class MatchedDocument(_message.Message):
    __slots__ = ("id", "title", "date", "period", "source", "count", "subject", "version")
    ID_FIELD_NUMBER: _ClassVar[int]
    TITLE_FIELD_NUMBER: _ClassVar[int]
    DATE_FIELD_NUMBER: _ClassVar[int]
    PERIOD_FIELD_NUMBER: _ClassVar[int]
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    COUNT_FIELD_NUMBER: _ClassVar[int]
    SUBJECT_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    id: str
    title: str
    date: str
    period: str
    source: str
    count: int
    subject: str
    version: str
    def __init__(self, id: _Optional[str] = ..., title: _Optional[str] = ..., date: _Optional[str] = ..., period: _Optional[str] = ..., source: _Optional[str] = ..., count: _Optional[int] = ..., subject: _Optional[str] = ..., version: _Optional[str] = ...) -> None: ...

class Spelling(_message.Message):
    __slots__ = ("text", "count")
    TEXT_FIELD_NUMBER: _ClassVar[int]
    COUNT_FIELD_NUMBER: _ClassVar[int]
    text: str
    count: int
    def __init__(self, text: _Optional[str] = ..., count: _Optional[int] = ...) -> None: ...

class ReadQuery(_message.Message):
    __slots__ = ("id", "page", "section", "outline", "start", "characters", "period", "as_of", "subjects", "metadata", "title", "documents", "speaker", "require_all", "version", "quotes")
    class MetadataEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    ID_FIELD_NUMBER: _ClassVar[int]
    PAGE_FIELD_NUMBER: _ClassVar[int]
    SECTION_FIELD_NUMBER: _ClassVar[int]
    OUTLINE_FIELD_NUMBER: _ClassVar[int]
    START_FIELD_NUMBER: _ClassVar[int]
    CHARACTERS_FIELD_NUMBER: _ClassVar[int]
    PERIOD_FIELD_NUMBER: _ClassVar[int]
    AS_OF_FIELD_NUMBER: _ClassVar[int]
    SUBJECTS_FIELD_NUMBER: _ClassVar[int]
    METADATA_FIELD_NUMBER: _ClassVar[int]
    TITLE_FIELD_NUMBER: _ClassVar[int]
    DOCUMENTS_FIELD_NUMBER: _ClassVar[int]
    SPEAKER_FIELD_NUMBER: _ClassVar[int]
    REQUIRE_ALL_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    QUOTES_FIELD_NUMBER: _ClassVar[int]
    id: str
    page: int
    section: str
    outline: bool
    start: int
    characters: int
    period: str
    as_of: str
    subjects: _containers.RepeatedScalarFieldContainer[str]
    metadata: _containers.ScalarMap[str, str]
    title: str
    documents: _containers.RepeatedScalarFieldContainer[str]
    speaker: str
    require_all: bool
    version: str
    quotes: bool
    def __init__(self, id: _Optional[str] = ..., page: _Optional[int] = ..., section: _Optional[str] = ..., outline: _Optional[bool] = ..., start: _Optional[int] = ..., characters: _Optional[int] = ..., period: _Optional[str] = ..., as_of: _Optional[str] = ..., subjects: _Optional[_Iterable[str]] = ..., metadata: _Optional[_Mapping[str, str]] = ..., title: _Optional[str] = ..., documents: _Optional[_Iterable[str]] = ..., speaker: _Optional[str] = ..., require_all: _Optional[bool] = ..., version: _Optional[str] = ..., quotes: _Optional[bool] = ...) -> None: ...

class Reading(_message.Message):
    __slots__ = ("text", "document", "start", "end", "page", "title", "date", "period", "source", "context", "length", "pages", "next_start", "outline", "coverage", "tables", "subject", "version", "evidence")
    TEXT_FIELD_NUMBER: _ClassVar[int]
    DOCUMENT_FIELD_NUMBER: _ClassVar[int]
    START_FIELD_NUMBER: _ClassVar[int]
    END_FIELD_NUMBER: _ClassVar[int]
    PAGE_FIELD_NUMBER: _ClassVar[int]
    TITLE_FIELD_NUMBER: _ClassVar[int]
    DATE_FIELD_NUMBER: _ClassVar[int]
    PERIOD_FIELD_NUMBER: _ClassVar[int]
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    CONTEXT_FIELD_NUMBER: _ClassVar[int]
    LENGTH_FIELD_NUMBER: _ClassVar[int]
    PAGES_FIELD_NUMBER: _ClassVar[int]
    NEXT_START_FIELD_NUMBER: _ClassVar[int]
    OUTLINE_FIELD_NUMBER: _ClassVar[int]
    COVERAGE_FIELD_NUMBER: _ClassVar[int]
    TABLES_FIELD_NUMBER: _ClassVar[int]
    SUBJECT_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    EVIDENCE_FIELD_NUMBER: _ClassVar[int]
    text: str
    document: str
    start: int
    end: int
    page: int
    title: str
    date: str
    period: str
    source: str
    context: str
    length: int
    pages: int
    next_start: int
    outline: _containers.RepeatedCompositeFieldContainer[Heading]
    coverage: Coverage
    tables: _containers.RepeatedCompositeFieldContainer[Heading]
    subject: str
    version: str
    evidence: _containers.RepeatedCompositeFieldContainer[Evidence]
    def __init__(self, text: _Optional[str] = ..., document: _Optional[str] = ..., start: _Optional[int] = ..., end: _Optional[int] = ..., page: _Optional[int] = ..., title: _Optional[str] = ..., date: _Optional[str] = ..., period: _Optional[str] = ..., source: _Optional[str] = ..., context: _Optional[str] = ..., length: _Optional[int] = ..., pages: _Optional[int] = ..., next_start: _Optional[int] = ..., outline: _Optional[_Iterable[_Union[Heading, _Mapping]]] = ..., coverage: _Optional[_Union[Coverage, _Mapping]] = ..., tables: _Optional[_Iterable[_Union[Heading, _Mapping]]] = ..., subject: _Optional[str] = ..., version: _Optional[str] = ..., evidence: _Optional[_Iterable[_Union[Evidence, _Mapping]]] = ...) -> None: ...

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

class FiguresQuery(_message.Message):
    __slots__ = ("measures", "by", "candidates", "time", "basis", "compute", "above", "below", "step", "period", "as_of", "subjects", "metadata", "title", "documents", "speaker", "require_all", "version")
    class MetadataEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    MEASURES_FIELD_NUMBER: _ClassVar[int]
    BY_FIELD_NUMBER: _ClassVar[int]
    CANDIDATES_FIELD_NUMBER: _ClassVar[int]
    TIME_FIELD_NUMBER: _ClassVar[int]
    BASIS_FIELD_NUMBER: _ClassVar[int]
    COMPUTE_FIELD_NUMBER: _ClassVar[int]
    ABOVE_FIELD_NUMBER: _ClassVar[int]
    BELOW_FIELD_NUMBER: _ClassVar[int]
    STEP_FIELD_NUMBER: _ClassVar[int]
    PERIOD_FIELD_NUMBER: _ClassVar[int]
    AS_OF_FIELD_NUMBER: _ClassVar[int]
    SUBJECTS_FIELD_NUMBER: _ClassVar[int]
    METADATA_FIELD_NUMBER: _ClassVar[int]
    TITLE_FIELD_NUMBER: _ClassVar[int]
    DOCUMENTS_FIELD_NUMBER: _ClassVar[int]
    SPEAKER_FIELD_NUMBER: _ClassVar[int]
    REQUIRE_ALL_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    measures: _containers.RepeatedScalarFieldContainer[str]
    by: str
    candidates: bool
    time: str
    basis: str
    compute: str
    above: float
    below: float
    step: str
    period: str
    as_of: str
    subjects: _containers.RepeatedScalarFieldContainer[str]
    metadata: _containers.ScalarMap[str, str]
    title: str
    documents: _containers.RepeatedScalarFieldContainer[str]
    speaker: str
    require_all: bool
    version: str
    def __init__(self, measures: _Optional[_Iterable[str]] = ..., by: _Optional[str] = ..., candidates: _Optional[bool] = ..., time: _Optional[str] = ..., basis: _Optional[str] = ..., compute: _Optional[str] = ..., above: _Optional[float] = ..., below: _Optional[float] = ..., step: _Optional[str] = ..., period: _Optional[str] = ..., as_of: _Optional[str] = ..., subjects: _Optional[_Iterable[str]] = ..., metadata: _Optional[_Mapping[str, str]] = ..., title: _Optional[str] = ..., documents: _Optional[_Iterable[str]] = ..., speaker: _Optional[str] = ..., require_all: _Optional[bool] = ..., version: _Optional[str] = ...) -> None: ...

class Figures(_message.Message):
    __slots__ = ("series", "evidence", "coverage", "warnings", "candidates", "text", "result", "confidence", "labels")
    SERIES_FIELD_NUMBER: _ClassVar[int]
    EVIDENCE_FIELD_NUMBER: _ClassVar[int]
    COVERAGE_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    CANDIDATES_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    RESULT_FIELD_NUMBER: _ClassVar[int]
    CONFIDENCE_FIELD_NUMBER: _ClassVar[int]
    LABELS_FIELD_NUMBER: _ClassVar[int]
    series: _containers.RepeatedCompositeFieldContainer[SeriesPoint]
    evidence: _containers.RepeatedCompositeFieldContainer[Evidence]
    coverage: Coverage
    warnings: _containers.RepeatedScalarFieldContainer[str]
    candidates: _containers.RepeatedCompositeFieldContainer[SeriesPoint]
    text: str
    result: Result
    confidence: str
    labels: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, series: _Optional[_Iterable[_Union[SeriesPoint, _Mapping]]] = ..., evidence: _Optional[_Iterable[_Union[Evidence, _Mapping]]] = ..., coverage: _Optional[_Union[Coverage, _Mapping]] = ..., warnings: _Optional[_Iterable[str]] = ..., candidates: _Optional[_Iterable[_Union[SeriesPoint, _Mapping]]] = ..., text: _Optional[str] = ..., result: _Optional[_Union[Result, _Mapping]] = ..., confidence: _Optional[str] = ..., labels: _Optional[_Iterable[str]] = ...) -> None: ...

class TimelineRequest(_message.Message):
    __slots__ = ("name", "period", "as_of", "subjects", "metadata", "title", "documents", "speaker", "require_all", "version")
    class MetadataEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    NAME_FIELD_NUMBER: _ClassVar[int]
    PERIOD_FIELD_NUMBER: _ClassVar[int]
    AS_OF_FIELD_NUMBER: _ClassVar[int]
    SUBJECTS_FIELD_NUMBER: _ClassVar[int]
    METADATA_FIELD_NUMBER: _ClassVar[int]
    TITLE_FIELD_NUMBER: _ClassVar[int]
    DOCUMENTS_FIELD_NUMBER: _ClassVar[int]
    SPEAKER_FIELD_NUMBER: _ClassVar[int]
    REQUIRE_ALL_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    name: str
    period: str
    as_of: str
    subjects: _containers.RepeatedScalarFieldContainer[str]
    metadata: _containers.ScalarMap[str, str]
    title: str
    documents: _containers.RepeatedScalarFieldContainer[str]
    speaker: str
    require_all: bool
    version: str
    def __init__(self, name: _Optional[str] = ..., period: _Optional[str] = ..., as_of: _Optional[str] = ..., subjects: _Optional[_Iterable[str]] = ..., metadata: _Optional[_Mapping[str, str]] = ..., title: _Optional[str] = ..., documents: _Optional[_Iterable[str]] = ..., speaker: _Optional[str] = ..., require_all: _Optional[bool] = ..., version: _Optional[str] = ...) -> None: ...

class Timeline(_message.Message):
    __slots__ = ("entity", "periods", "coverage", "namesakes")
    ENTITY_FIELD_NUMBER: _ClassVar[int]
    PERIODS_FIELD_NUMBER: _ClassVar[int]
    COVERAGE_FIELD_NUMBER: _ClassVar[int]
    NAMESAKES_FIELD_NUMBER: _ClassVar[int]
    entity: EntityRef
    periods: _containers.RepeatedCompositeFieldContainer[TimelinePeriod]
    coverage: Coverage
    namesakes: _containers.RepeatedCompositeFieldContainer[EntityRef]
    def __init__(self, entity: _Optional[_Union[EntityRef, _Mapping]] = ..., periods: _Optional[_Iterable[_Union[TimelinePeriod, _Mapping]]] = ..., coverage: _Optional[_Union[Coverage, _Mapping]] = ..., namesakes: _Optional[_Iterable[_Union[EntityRef, _Mapping]]] = ...) -> None: ...

class DiffRequest(_message.Message):
    __slots__ = ("before", "after", "subject", "limit", "title", "period", "as_of", "subjects", "metadata", "documents", "speaker", "require_all", "version")
    class MetadataEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    BEFORE_FIELD_NUMBER: _ClassVar[int]
    AFTER_FIELD_NUMBER: _ClassVar[int]
    SUBJECT_FIELD_NUMBER: _ClassVar[int]
    LIMIT_FIELD_NUMBER: _ClassVar[int]
    TITLE_FIELD_NUMBER: _ClassVar[int]
    PERIOD_FIELD_NUMBER: _ClassVar[int]
    AS_OF_FIELD_NUMBER: _ClassVar[int]
    SUBJECTS_FIELD_NUMBER: _ClassVar[int]
    METADATA_FIELD_NUMBER: _ClassVar[int]
    DOCUMENTS_FIELD_NUMBER: _ClassVar[int]
    SPEAKER_FIELD_NUMBER: _ClassVar[int]
    REQUIRE_ALL_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    before: str
    after: str
    subject: str
    limit: int
    title: str
    period: str
    as_of: str
    subjects: _containers.RepeatedScalarFieldContainer[str]
    metadata: _containers.ScalarMap[str, str]
    documents: _containers.RepeatedScalarFieldContainer[str]
    speaker: str
    require_all: bool
    version: str
    def __init__(self, before: _Optional[str] = ..., after: _Optional[str] = ..., subject: _Optional[str] = ..., limit: _Optional[int] = ..., title: _Optional[str] = ..., period: _Optional[str] = ..., as_of: _Optional[str] = ..., subjects: _Optional[_Iterable[str]] = ..., metadata: _Optional[_Mapping[str, str]] = ..., documents: _Optional[_Iterable[str]] = ..., speaker: _Optional[str] = ..., require_all: _Optional[bool] = ..., version: _Optional[str] = ...) -> None: ...

class Diff(_message.Message):
    __slots__ = ("before", "after", "gained", "lost", "relations_gained", "relations_lost", "changed", "not_covered", "coverage", "passages_before", "passages_after", "warnings", "wording", "totals", "links", "are_versions")
    class TotalsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: int
        def __init__(self, key: _Optional[str] = ..., value: _Optional[int] = ...) -> None: ...
    BEFORE_FIELD_NUMBER: _ClassVar[int]
    AFTER_FIELD_NUMBER: _ClassVar[int]
    GAINED_FIELD_NUMBER: _ClassVar[int]
    LOST_FIELD_NUMBER: _ClassVar[int]
    RELATIONS_GAINED_FIELD_NUMBER: _ClassVar[int]
    RELATIONS_LOST_FIELD_NUMBER: _ClassVar[int]
    CHANGED_FIELD_NUMBER: _ClassVar[int]
    NOT_COVERED_FIELD_NUMBER: _ClassVar[int]
    COVERAGE_FIELD_NUMBER: _ClassVar[int]
    PASSAGES_BEFORE_FIELD_NUMBER: _ClassVar[int]
    PASSAGES_AFTER_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    WORDING_FIELD_NUMBER: _ClassVar[int]
    TOTALS_FIELD_NUMBER: _ClassVar[int]
    LINKS_FIELD_NUMBER: _ClassVar[int]
    ARE_VERSIONS_FIELD_NUMBER: _ClassVar[int]
    before: str
    after: str
    gained: _containers.RepeatedCompositeFieldContainer[Change]
    lost: _containers.RepeatedCompositeFieldContainer[Change]
    relations_gained: _containers.RepeatedCompositeFieldContainer[Change]
    relations_lost: _containers.RepeatedCompositeFieldContainer[Change]
    changed: _containers.RepeatedCompositeFieldContainer[ValueChange]
    not_covered: _containers.RepeatedScalarFieldContainer[str]
    coverage: Coverage
    passages_before: int
    passages_after: int
    warnings: _containers.RepeatedScalarFieldContainer[str]
    wording: _containers.RepeatedCompositeFieldContainer[WordingChange]
    totals: _containers.ScalarMap[str, int]
    links: _containers.RepeatedCompositeFieldContainer[LinkChange]
    are_versions: bool
    def __init__(self, before: _Optional[str] = ..., after: _Optional[str] = ..., gained: _Optional[_Iterable[_Union[Change, _Mapping]]] = ..., lost: _Optional[_Iterable[_Union[Change, _Mapping]]] = ..., relations_gained: _Optional[_Iterable[_Union[Change, _Mapping]]] = ..., relations_lost: _Optional[_Iterable[_Union[Change, _Mapping]]] = ..., changed: _Optional[_Iterable[_Union[ValueChange, _Mapping]]] = ..., not_covered: _Optional[_Iterable[str]] = ..., coverage: _Optional[_Union[Coverage, _Mapping]] = ..., passages_before: _Optional[int] = ..., passages_after: _Optional[int] = ..., warnings: _Optional[_Iterable[str]] = ..., wording: _Optional[_Iterable[_Union[WordingChange, _Mapping]]] = ..., totals: _Optional[_Mapping[str, int]] = ..., links: _Optional[_Iterable[_Union[LinkChange, _Mapping]]] = ..., are_versions: _Optional[bool] = ...) -> None: ...

class LinkChange(_message.Message):
    __slots__ = ("text", "before", "after", "evidence")
    TEXT_FIELD_NUMBER: _ClassVar[int]
    BEFORE_FIELD_NUMBER: _ClassVar[int]
    AFTER_FIELD_NUMBER: _ClassVar[int]
    EVIDENCE_FIELD_NUMBER: _ClassVar[int]
    text: str
    before: str
    after: str
    evidence: Evidence
    def __init__(self, text: _Optional[str] = ..., before: _Optional[str] = ..., after: _Optional[str] = ..., evidence: _Optional[_Union[Evidence, _Mapping]] = ...) -> None: ...

class WordingChange(_message.Message):
    __slots__ = ("change", "before", "after", "section")
    CHANGE_FIELD_NUMBER: _ClassVar[int]
    BEFORE_FIELD_NUMBER: _ClassVar[int]
    AFTER_FIELD_NUMBER: _ClassVar[int]
    SECTION_FIELD_NUMBER: _ClassVar[int]
    change: str
    before: Evidence
    after: Evidence
    section: str
    def __init__(self, change: _Optional[str] = ..., before: _Optional[_Union[Evidence, _Mapping]] = ..., after: _Optional[_Union[Evidence, _Mapping]] = ..., section: _Optional[str] = ...) -> None: ...

class ThemesRequest(_message.Message):
    __slots__ = ("period", "limit", "as_of", "subjects", "metadata", "title", "documents", "speaker", "require_all", "version")
    class MetadataEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    PERIOD_FIELD_NUMBER: _ClassVar[int]
    LIMIT_FIELD_NUMBER: _ClassVar[int]
    AS_OF_FIELD_NUMBER: _ClassVar[int]
    SUBJECTS_FIELD_NUMBER: _ClassVar[int]
    METADATA_FIELD_NUMBER: _ClassVar[int]
    TITLE_FIELD_NUMBER: _ClassVar[int]
    DOCUMENTS_FIELD_NUMBER: _ClassVar[int]
    SPEAKER_FIELD_NUMBER: _ClassVar[int]
    REQUIRE_ALL_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    period: str
    limit: int
    as_of: str
    subjects: _containers.RepeatedScalarFieldContainer[str]
    metadata: _containers.ScalarMap[str, str]
    title: str
    documents: _containers.RepeatedScalarFieldContainer[str]
    speaker: str
    require_all: bool
    version: str
    def __init__(self, period: _Optional[str] = ..., limit: _Optional[int] = ..., as_of: _Optional[str] = ..., subjects: _Optional[_Iterable[str]] = ..., metadata: _Optional[_Mapping[str, str]] = ..., title: _Optional[str] = ..., documents: _Optional[_Iterable[str]] = ..., speaker: _Optional[str] = ..., require_all: _Optional[bool] = ..., version: _Optional[str] = ...) -> None: ...

class Themes(_message.Message):
    __slots__ = ("threads", "coverage")
    THREADS_FIELD_NUMBER: _ClassVar[int]
    COVERAGE_FIELD_NUMBER: _ClassVar[int]
    threads: _containers.RepeatedCompositeFieldContainer[Thread]
    coverage: Coverage
    def __init__(self, threads: _Optional[_Iterable[_Union[Thread, _Mapping]]] = ..., coverage: _Optional[_Union[Coverage, _Mapping]] = ...) -> None: ...

class NeighbourhoodRequest(_message.Message):
    __slots__ = ("name", "period", "limit")
    NAME_FIELD_NUMBER: _ClassVar[int]
    PERIOD_FIELD_NUMBER: _ClassVar[int]
    LIMIT_FIELD_NUMBER: _ClassVar[int]
    name: str
    period: str
    limit: int
    def __init__(self, name: _Optional[str] = ..., period: _Optional[str] = ..., limit: _Optional[int] = ...) -> None: ...

class Neighbourhood(_message.Message):
    __slots__ = ("entity", "edges", "coverage")
    ENTITY_FIELD_NUMBER: _ClassVar[int]
    EDGES_FIELD_NUMBER: _ClassVar[int]
    COVERAGE_FIELD_NUMBER: _ClassVar[int]
    entity: EntityRef
    edges: _containers.RepeatedCompositeFieldContainer[Edge]
    coverage: Coverage
    def __init__(self, entity: _Optional[_Union[EntityRef, _Mapping]] = ..., edges: _Optional[_Iterable[_Union[Edge, _Mapping]]] = ..., coverage: _Optional[_Union[Coverage, _Mapping]] = ...) -> None: ...

class Turn(_message.Message):
    __slots__ = ("question", "answer")
    QUESTION_FIELD_NUMBER: _ClassVar[int]
    ANSWER_FIELD_NUMBER: _ClassVar[int]
    question: str
    answer: str
    def __init__(self, question: _Optional[str] = ..., answer: _Optional[str] = ...) -> None: ...

class Answer(_message.Message):
    __slots__ = ("question", "status", "answer", "mode", "scope", "coverage", "evidence", "points", "path", "suggestions", "warnings", "usage", "explanation", "confidence", "result", "series", "query", "steps")
    QUESTION_FIELD_NUMBER: _ClassVar[int]
    STATUS_FIELD_NUMBER: _ClassVar[int]
    ANSWER_FIELD_NUMBER: _ClassVar[int]
    MODE_FIELD_NUMBER: _ClassVar[int]
    SCOPE_FIELD_NUMBER: _ClassVar[int]
    COVERAGE_FIELD_NUMBER: _ClassVar[int]
    EVIDENCE_FIELD_NUMBER: _ClassVar[int]
    POINTS_FIELD_NUMBER: _ClassVar[int]
    PATH_FIELD_NUMBER: _ClassVar[int]
    SUGGESTIONS_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    USAGE_FIELD_NUMBER: _ClassVar[int]
    EXPLANATION_FIELD_NUMBER: _ClassVar[int]
    CONFIDENCE_FIELD_NUMBER: _ClassVar[int]
    RESULT_FIELD_NUMBER: _ClassVar[int]
    SERIES_FIELD_NUMBER: _ClassVar[int]
    QUERY_FIELD_NUMBER: _ClassVar[int]
    STEPS_FIELD_NUMBER: _ClassVar[int]
    question: str
    status: str
    answer: str
    mode: str
    scope: str
    coverage: Coverage
    evidence: _containers.RepeatedCompositeFieldContainer[Evidence]
    points: _containers.RepeatedCompositeFieldContainer[Point]
    path: _containers.RepeatedScalarFieldContainer[str]
    suggestions: _containers.RepeatedScalarFieldContainer[str]
    warnings: _containers.RepeatedScalarFieldContainer[str]
    usage: Usage
    explanation: Explanation
    confidence: str
    result: Result
    series: _containers.RepeatedCompositeFieldContainer[SeriesPoint]
    query: Query
    steps: _containers.RepeatedCompositeFieldContainer[Step]
    def __init__(self, question: _Optional[str] = ..., status: _Optional[str] = ..., answer: _Optional[str] = ..., mode: _Optional[str] = ..., scope: _Optional[str] = ..., coverage: _Optional[_Union[Coverage, _Mapping]] = ..., evidence: _Optional[_Iterable[_Union[Evidence, _Mapping]]] = ..., points: _Optional[_Iterable[_Union[Point, _Mapping]]] = ..., path: _Optional[_Iterable[str]] = ..., suggestions: _Optional[_Iterable[str]] = ..., warnings: _Optional[_Iterable[str]] = ..., usage: _Optional[_Union[Usage, _Mapping]] = ..., explanation: _Optional[_Union[Explanation, _Mapping]] = ..., confidence: _Optional[str] = ..., result: _Optional[_Union[Result, _Mapping]] = ..., series: _Optional[_Iterable[_Union[SeriesPoint, _Mapping]]] = ..., query: _Optional[_Union[Query, _Mapping]] = ..., steps: _Optional[_Iterable[_Union[Step, _Mapping]]] = ...) -> None: ...

class Result(_message.Message):
    __slots__ = ("kind", "text", "value", "unit", "subject", "period", "date", "evidence")
    KIND_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    VALUE_FIELD_NUMBER: _ClassVar[int]
    UNIT_FIELD_NUMBER: _ClassVar[int]
    SUBJECT_FIELD_NUMBER: _ClassVar[int]
    PERIOD_FIELD_NUMBER: _ClassVar[int]
    DATE_FIELD_NUMBER: _ClassVar[int]
    EVIDENCE_FIELD_NUMBER: _ClassVar[int]
    kind: str
    text: str
    value: float
    unit: str
    subject: str
    period: str
    date: str
    evidence: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, kind: _Optional[str] = ..., text: _Optional[str] = ..., value: _Optional[float] = ..., unit: _Optional[str] = ..., subject: _Optional[str] = ..., period: _Optional[str] = ..., date: _Optional[str] = ..., evidence: _Optional[_Iterable[int]] = ...) -> None: ...

class SeriesPoint(_message.Message):
    __slots__ = ("subject", "measure", "period", "date", "value", "unit", "evidence", "label", "start", "end", "basis")
    SUBJECT_FIELD_NUMBER: _ClassVar[int]
    MEASURE_FIELD_NUMBER: _ClassVar[int]
    PERIOD_FIELD_NUMBER: _ClassVar[int]
    DATE_FIELD_NUMBER: _ClassVar[int]
    VALUE_FIELD_NUMBER: _ClassVar[int]
    UNIT_FIELD_NUMBER: _ClassVar[int]
    EVIDENCE_FIELD_NUMBER: _ClassVar[int]
    LABEL_FIELD_NUMBER: _ClassVar[int]
    START_FIELD_NUMBER: _ClassVar[int]
    END_FIELD_NUMBER: _ClassVar[int]
    BASIS_FIELD_NUMBER: _ClassVar[int]
    subject: str
    measure: str
    period: str
    date: str
    value: float
    unit: str
    evidence: _containers.RepeatedScalarFieldContainer[int]
    label: str
    start: str
    end: str
    basis: str
    def __init__(self, subject: _Optional[str] = ..., measure: _Optional[str] = ..., period: _Optional[str] = ..., date: _Optional[str] = ..., value: _Optional[float] = ..., unit: _Optional[str] = ..., evidence: _Optional[_Iterable[int]] = ..., label: _Optional[str] = ..., start: _Optional[str] = ..., end: _Optional[str] = ..., basis: _Optional[str] = ...) -> None: ...

class Mention(_message.Message):
    __slots__ = ("period", "name", "id", "count", "is_subject")
    PERIOD_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    COUNT_FIELD_NUMBER: _ClassVar[int]
    IS_SUBJECT_FIELD_NUMBER: _ClassVar[int]
    period: str
    name: str
    id: str
    count: int
    is_subject: bool
    def __init__(self, period: _Optional[str] = ..., name: _Optional[str] = ..., id: _Optional[str] = ..., count: _Optional[int] = ..., is_subject: _Optional[bool] = ...) -> None: ...

class Join(_message.Message):
    __slots__ = ("first", "second", "reason")
    FIRST_FIELD_NUMBER: _ClassVar[int]
    SECOND_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    first: str
    second: str
    reason: str
    def __init__(self, first: _Optional[str] = ..., second: _Optional[str] = ..., reason: _Optional[str] = ...) -> None: ...

class EntityRef(_message.Message):
    __slots__ = ("id", "name")
    ID_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    id: str
    name: str
    def __init__(self, id: _Optional[str] = ..., name: _Optional[str] = ...) -> None: ...

class TimelinePeriod(_message.Message):
    __slots__ = ("period", "state", "mentions", "names", "neighbours", "evidence")
    PERIOD_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    MENTIONS_FIELD_NUMBER: _ClassVar[int]
    NAMES_FIELD_NUMBER: _ClassVar[int]
    NEIGHBOURS_FIELD_NUMBER: _ClassVar[int]
    EVIDENCE_FIELD_NUMBER: _ClassVar[int]
    period: str
    state: str
    mentions: int
    names: _containers.RepeatedScalarFieldContainer[str]
    neighbours: _containers.RepeatedCompositeFieldContainer[EntityRef]
    evidence: _containers.RepeatedCompositeFieldContainer[Evidence]
    def __init__(self, period: _Optional[str] = ..., state: _Optional[str] = ..., mentions: _Optional[int] = ..., names: _Optional[_Iterable[str]] = ..., neighbours: _Optional[_Iterable[_Union[EntityRef, _Mapping]]] = ..., evidence: _Optional[_Iterable[_Union[Evidence, _Mapping]]] = ...) -> None: ...

class Coverage(_message.Message):
    __slots__ = ("searched", "not_indexed", "failed", "undated")
    SEARCHED_FIELD_NUMBER: _ClassVar[int]
    NOT_INDEXED_FIELD_NUMBER: _ClassVar[int]
    FAILED_FIELD_NUMBER: _ClassVar[int]
    UNDATED_FIELD_NUMBER: _ClassVar[int]
    searched: _containers.RepeatedScalarFieldContainer[str]
    not_indexed: _containers.RepeatedScalarFieldContainer[str]
    failed: _containers.RepeatedCompositeFieldContainer[Failure]
    undated: int
    def __init__(self, searched: _Optional[_Iterable[str]] = ..., not_indexed: _Optional[_Iterable[str]] = ..., failed: _Optional[_Iterable[_Union[Failure, _Mapping]]] = ..., undated: _Optional[int] = ...) -> None: ...

class Change(_message.Message):
    __slots__ = ("name", "before", "after", "significance", "entities", "evidence_before", "evidence_after")
    NAME_FIELD_NUMBER: _ClassVar[int]
    BEFORE_FIELD_NUMBER: _ClassVar[int]
    AFTER_FIELD_NUMBER: _ClassVar[int]
    SIGNIFICANCE_FIELD_NUMBER: _ClassVar[int]
    ENTITIES_FIELD_NUMBER: _ClassVar[int]
    EVIDENCE_BEFORE_FIELD_NUMBER: _ClassVar[int]
    EVIDENCE_AFTER_FIELD_NUMBER: _ClassVar[int]
    name: str
    before: int
    after: int
    significance: float
    entities: _containers.RepeatedCompositeFieldContainer[EntityRef]
    evidence_before: _containers.RepeatedCompositeFieldContainer[Evidence]
    evidence_after: _containers.RepeatedCompositeFieldContainer[Evidence]
    def __init__(self, name: _Optional[str] = ..., before: _Optional[int] = ..., after: _Optional[int] = ..., significance: _Optional[float] = ..., entities: _Optional[_Iterable[_Union[EntityRef, _Mapping]]] = ..., evidence_before: _Optional[_Iterable[_Union[Evidence, _Mapping]]] = ..., evidence_after: _Optional[_Iterable[_Union[Evidence, _Mapping]]] = ...) -> None: ...

class ValueChange(_message.Message):
    __slots__ = ("subject", "before", "after", "evidence_before", "evidence_after", "measure")
    SUBJECT_FIELD_NUMBER: _ClassVar[int]
    BEFORE_FIELD_NUMBER: _ClassVar[int]
    AFTER_FIELD_NUMBER: _ClassVar[int]
    EVIDENCE_BEFORE_FIELD_NUMBER: _ClassVar[int]
    EVIDENCE_AFTER_FIELD_NUMBER: _ClassVar[int]
    MEASURE_FIELD_NUMBER: _ClassVar[int]
    subject: str
    before: str
    after: str
    evidence_before: Evidence
    evidence_after: Evidence
    measure: str
    def __init__(self, subject: _Optional[str] = ..., before: _Optional[str] = ..., after: _Optional[str] = ..., evidence_before: _Optional[_Union[Evidence, _Mapping]] = ..., evidence_after: _Optional[_Union[Evidence, _Mapping]] = ..., measure: _Optional[str] = ...) -> None: ...

class Thread(_message.Message):
    __slots__ = ("id", "title", "entities", "steps")
    ID_FIELD_NUMBER: _ClassVar[int]
    TITLE_FIELD_NUMBER: _ClassVar[int]
    ENTITIES_FIELD_NUMBER: _ClassVar[int]
    STEPS_FIELD_NUMBER: _ClassVar[int]
    id: str
    title: str
    entities: _containers.RepeatedCompositeFieldContainer[EntityRef]
    steps: _containers.RepeatedCompositeFieldContainer[ThemeStep]
    def __init__(self, id: _Optional[str] = ..., title: _Optional[str] = ..., entities: _Optional[_Iterable[_Union[EntityRef, _Mapping]]] = ..., steps: _Optional[_Iterable[_Union[ThemeStep, _Mapping]]] = ...) -> None: ...

class Edge(_message.Message):
    __slots__ = ("source", "target", "weight", "evidence")
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    TARGET_FIELD_NUMBER: _ClassVar[int]
    WEIGHT_FIELD_NUMBER: _ClassVar[int]
    EVIDENCE_FIELD_NUMBER: _ClassVar[int]
    source: EntityRef
    target: EntityRef
    weight: float
    evidence: _containers.RepeatedCompositeFieldContainer[Evidence]
    def __init__(self, source: _Optional[_Union[EntityRef, _Mapping]] = ..., target: _Optional[_Union[EntityRef, _Mapping]] = ..., weight: _Optional[float] = ..., evidence: _Optional[_Iterable[_Union[Evidence, _Mapping]]] = ...) -> None: ...

class Evidence(_message.Message):
    __slots__ = ("n", "period", "document", "title", "subject", "date", "source", "page", "start", "end", "context", "superseded", "text", "id", "score", "forecast", "version")
    N_FIELD_NUMBER: _ClassVar[int]
    PERIOD_FIELD_NUMBER: _ClassVar[int]
    DOCUMENT_FIELD_NUMBER: _ClassVar[int]
    TITLE_FIELD_NUMBER: _ClassVar[int]
    SUBJECT_FIELD_NUMBER: _ClassVar[int]
    DATE_FIELD_NUMBER: _ClassVar[int]
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    PAGE_FIELD_NUMBER: _ClassVar[int]
    START_FIELD_NUMBER: _ClassVar[int]
    END_FIELD_NUMBER: _ClassVar[int]
    CONTEXT_FIELD_NUMBER: _ClassVar[int]
    SUPERSEDED_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    SCORE_FIELD_NUMBER: _ClassVar[int]
    FORECAST_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    n: int
    period: str
    document: str
    title: str
    subject: str
    date: str
    source: str
    page: int
    start: int
    end: int
    context: str
    superseded: bool
    text: str
    id: str
    score: float
    forecast: bool
    version: str
    def __init__(self, n: _Optional[int] = ..., period: _Optional[str] = ..., document: _Optional[str] = ..., title: _Optional[str] = ..., subject: _Optional[str] = ..., date: _Optional[str] = ..., source: _Optional[str] = ..., page: _Optional[int] = ..., start: _Optional[int] = ..., end: _Optional[int] = ..., context: _Optional[str] = ..., superseded: _Optional[bool] = ..., text: _Optional[str] = ..., id: _Optional[str] = ..., score: _Optional[float] = ..., forecast: _Optional[bool] = ..., version: _Optional[str] = ...) -> None: ...

class Point(_message.Message):
    __slots__ = ("text", "score", "periods", "communities", "evidence", "title", "documents")
    TEXT_FIELD_NUMBER: _ClassVar[int]
    SCORE_FIELD_NUMBER: _ClassVar[int]
    PERIODS_FIELD_NUMBER: _ClassVar[int]
    COMMUNITIES_FIELD_NUMBER: _ClassVar[int]
    EVIDENCE_FIELD_NUMBER: _ClassVar[int]
    TITLE_FIELD_NUMBER: _ClassVar[int]
    DOCUMENTS_FIELD_NUMBER: _ClassVar[int]
    text: str
    score: float
    periods: _containers.RepeatedScalarFieldContainer[str]
    communities: _containers.RepeatedScalarFieldContainer[str]
    evidence: _containers.RepeatedScalarFieldContainer[int]
    title: str
    documents: int
    def __init__(self, text: _Optional[str] = ..., score: _Optional[float] = ..., periods: _Optional[_Iterable[str]] = ..., communities: _Optional[_Iterable[str]] = ..., evidence: _Optional[_Iterable[int]] = ..., title: _Optional[str] = ..., documents: _Optional[int] = ...) -> None: ...

class Usage(_message.Message):
    __slots__ = ("calls", "cached_calls", "prompt_tokens", "completion_tokens")
    CALLS_FIELD_NUMBER: _ClassVar[int]
    CACHED_CALLS_FIELD_NUMBER: _ClassVar[int]
    PROMPT_TOKENS_FIELD_NUMBER: _ClassVar[int]
    COMPLETION_TOKENS_FIELD_NUMBER: _ClassVar[int]
    calls: int
    cached_calls: int
    prompt_tokens: int
    completion_tokens: int
    def __init__(self, calls: _Optional[int] = ..., cached_calls: _Optional[int] = ..., prompt_tokens: _Optional[int] = ..., completion_tokens: _Optional[int] = ...) -> None: ...

class Explanation(_message.Message):
    __slots__ = ("entities", "asked", "why_mode", "partitions", "embedding_milliseconds", "milliseconds", "scores")
    ENTITIES_FIELD_NUMBER: _ClassVar[int]
    ASKED_FIELD_NUMBER: _ClassVar[int]
    WHY_MODE_FIELD_NUMBER: _ClassVar[int]
    PARTITIONS_FIELD_NUMBER: _ClassVar[int]
    EMBEDDING_MILLISECONDS_FIELD_NUMBER: _ClassVar[int]
    MILLISECONDS_FIELD_NUMBER: _ClassVar[int]
    SCORES_FIELD_NUMBER: _ClassVar[int]
    entities: _containers.RepeatedScalarFieldContainer[str]
    asked: _containers.RepeatedScalarFieldContainer[str]
    why_mode: str
    partitions: _containers.RepeatedCompositeFieldContainer[PartitionWork]
    embedding_milliseconds: float
    milliseconds: float
    scores: _containers.RepeatedCompositeFieldContainer[ScoreParts]
    def __init__(self, entities: _Optional[_Iterable[str]] = ..., asked: _Optional[_Iterable[str]] = ..., why_mode: _Optional[str] = ..., partitions: _Optional[_Iterable[_Union[PartitionWork, _Mapping]]] = ..., embedding_milliseconds: _Optional[float] = ..., milliseconds: _Optional[float] = ..., scores: _Optional[_Iterable[_Union[ScoreParts, _Mapping]]] = ...) -> None: ...

class ScoreParts(_message.Message):
    __slots__ = ("evidence", "parts")
    class PartsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    EVIDENCE_FIELD_NUMBER: _ClassVar[int]
    PARTS_FIELD_NUMBER: _ClassVar[int]
    evidence: int
    parts: _containers.ScalarMap[str, float]
    def __init__(self, evidence: _Optional[int] = ..., parts: _Optional[_Mapping[str, float]] = ...) -> None: ...

class Failure(_message.Message):
    __slots__ = ("period", "reason")
    PERIOD_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    period: str
    reason: str
    def __init__(self, period: _Optional[str] = ..., reason: _Optional[str] = ...) -> None: ...

class ThemeStep(_message.Message):
    __slots__ = ("period", "community", "title", "size", "event", "related", "evidence", "share")
    PERIOD_FIELD_NUMBER: _ClassVar[int]
    COMMUNITY_FIELD_NUMBER: _ClassVar[int]
    TITLE_FIELD_NUMBER: _ClassVar[int]
    SIZE_FIELD_NUMBER: _ClassVar[int]
    EVENT_FIELD_NUMBER: _ClassVar[int]
    RELATED_FIELD_NUMBER: _ClassVar[int]
    EVIDENCE_FIELD_NUMBER: _ClassVar[int]
    SHARE_FIELD_NUMBER: _ClassVar[int]
    period: str
    community: str
    title: str
    size: int
    event: str
    related: _containers.RepeatedScalarFieldContainer[str]
    evidence: _containers.RepeatedCompositeFieldContainer[Evidence]
    share: float
    def __init__(self, period: _Optional[str] = ..., community: _Optional[str] = ..., title: _Optional[str] = ..., size: _Optional[int] = ..., event: _Optional[str] = ..., related: _Optional[_Iterable[str]] = ..., evidence: _Optional[_Iterable[_Union[Evidence, _Mapping]]] = ..., share: _Optional[float] = ...) -> None: ...

class PartitionWork(_message.Message):
    __slots__ = ("period", "calls", "milliseconds", "hits")
    PERIOD_FIELD_NUMBER: _ClassVar[int]
    CALLS_FIELD_NUMBER: _ClassVar[int]
    MILLISECONDS_FIELD_NUMBER: _ClassVar[int]
    HITS_FIELD_NUMBER: _ClassVar[int]
    period: str
    calls: int
    milliseconds: float
    hits: int
    def __init__(self, period: _Optional[str] = ..., calls: _Optional[int] = ..., milliseconds: _Optional[float] = ..., hits: _Optional[int] = ...) -> None: ...
