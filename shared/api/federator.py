"""What a federator offers to its clients. Field names are those of the JSON output."""

from collections.abc import AsyncGenerator, AsyncIterator, Callable, Mapping
from contextlib import aclosing
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Protocol, cast

from eragraph.shared.api.answers import HIGH, Answer, Coverage, Evidence, Question, Result, SeriesPoint, Step, Update
from eragraph.shared.api.queries import (
    DiffQuery,
    FiguresQuery,
    GrepQuery,
    ReadQuery,
    SearchQuery,
    ThemesQuery,
    TimelineQuery,
)
from eragraph.shared.api.text import Heading, Spelling
from eragraph.shared.documents import Block, Document
from eragraph.shared.errors import UnavailableError

if TYPE_CHECKING:
    from eragraph.shared.api.partition import DocumentInfo


@dataclass(frozen=True, slots=True)
class EntityRef:
    id: str
    name: str


@dataclass(frozen=True, slots=True)
class SearchResults:
    evidence: tuple[Evidence, ...]
    """Best first."""
    coverage: Coverage = Coverage()
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class MatchedDocument:
    id: str
    title: str
    date: str | None
    period: str
    source: str
    count: int
    """How many times the phrases stand in it."""
    subject: str = ""
    version: str | None = None


@dataclass(frozen=True, slots=True)
class Matches:
    count: int
    """The documents that match."""
    of: int
    """The documents in scope."""
    documents: tuple[MatchedDocument, ...] = ()
    """All that match, oldest first."""
    evidence: tuple[Evidence, ...] = ()
    """One page of the quotes."""
    total: int = 0
    """How many quotes there are on all pages."""
    next_offset: int | None = None
    """The `offset` of the next page, if there is one."""
    spellings: tuple[Spelling, ...] = ()
    """What matched, commonest first."""
    missing: tuple[MatchedDocument, ...] = ()
    """If they were asked for, the documents in scope that do not match, oldest first."""
    coverage: Coverage = Coverage()


@dataclass(frozen=True, slots=True)
class Reading:
    text: str
    """The document's text from `start` to `end`; or, for an outline, its headings."""
    document: str
    start: int
    end: int
    page: int | None = None
    title: str = ""
    subject: str = ""
    date: str | None = None
    version: str | None = None
    period: str = ""
    source: str = ""
    context: str = ""
    """The section, speaker or table in which the text begins."""
    length: int = 0
    """Of the whole document, in code points."""
    pages: int | None = None
    next_start: int | None = None
    """The `start` that gives the rest of what was asked for, if it was cut."""
    outline: tuple[Heading, ...] = ()
    tables: tuple[Heading, ...] = ()
    """The unit and the columns of the rows from each `start` on."""
    coverage: Coverage = Coverage()
    evidence: tuple[Evidence, ...] = ()
    """If they were asked for, the quotes that make up the text."""


@dataclass(frozen=True, slots=True)
class Figures:
    series: tuple[SeriesPoint, ...]
    evidence: tuple[Evidence, ...] = ()
    coverage: Coverage = Coverage()
    warnings: tuple[str, ...] = ()
    candidates: tuple[SeriesPoint, ...] = ()
    """If they were asked for, the values that lost."""
    text: str = ""
    """The first line is the result, or says why there is none. `[n]` cites the evidence with that number."""
    result: Result | None = None
    confidence: str = HIGH
    """"low" where what was asked for is withheld."""
    labels: tuple[str, ...] = ()
    """The printed labels that fit the measures, at any time or of any subject. Empty if it is no known figure."""


@dataclass(frozen=True, slots=True)
class TimelinePeriod:
    period: str
    state: str
    """"mentioned", "not_mentioned", "no_documents" or "failed"."""
    mentions: int | None
    """Absent where the period failed."""
    names: tuple[str, ...] = ()
    neighbours: tuple[EntityRef, ...] = ()
    evidence: tuple[Evidence, ...] = ()


@dataclass(frozen=True, slots=True)
class Timeline:
    entity: EntityRef
    periods: tuple[TimelinePeriod, ...]
    coverage: Coverage = Coverage()
    namesakes: tuple[EntityRef, ...] = ()
    """Other entities of that name, which their ids find."""


@dataclass(frozen=True, slots=True)
class Change:
    """An entity or a relation that is mentioned more, or less, than it was."""

    name: str
    before: int
    after: int
    significance: float
    entities: tuple[EntityRef, ...] = ()
    evidence_before: tuple[Evidence, ...] = ()
    evidence_after: tuple[Evidence, ...] = ()


@dataclass(frozen=True, slots=True)
class ValueChange:
    """The same statement on both sides, with another value."""

    subject: str
    before: str
    after: str
    evidence_before: Evidence
    evidence_after: Evidence
    measure: str = ""
    """What the values are of, in the later document's words."""


@dataclass(frozen=True, slots=True)
class WordingChange:
    """A sentence that two versions of a document do not share."""

    change: str
    """"added", "removed" or "reworded"."""
    before: Evidence | None = None
    after: Evidence | None = None
    section: str = ""
    """The heading that it stands under, or is."""


@dataclass(frozen=True, slots=True)
class LinkChange:
    """A link that has the same words in two versions of a document, and another address."""

    text: str
    before: str
    after: str
    evidence: Evidence
    """Where it stands in the later version."""


@dataclass(frozen=True, slots=True)
class Diff:
    before: str
    after: str
    gained: tuple[Change, ...] = ()
    lost: tuple[Change, ...] = ()
    relations_gained: tuple[Change, ...] = ()
    relations_lost: tuple[Change, ...] = ()
    changed: tuple[ValueChange, ...] = ()
    not_covered: tuple[str, ...] = ()
    """Subjects with documents on one side only, which are left out of the comparison."""
    coverage: Coverage = Coverage()
    passages_before: int = 0
    """How much text was compared. Mentions rise or fall as a share of it."""
    passages_after: int = 0
    warnings: tuple[str, ...] = ()
    wording: tuple[WordingChange, ...] = ()
    """In the documents' order."""
    totals: Mapping[str, int] = field(default_factory=dict)
    """By the name of each list, how long it was before the limit cut it."""
    links: tuple[LinkChange, ...] = ()
    are_versions: bool = False
    """Whether `wording` compares versions of one text, and not two texts that have little in common."""


@dataclass(frozen=True, slots=True)
class DocumentVersion:
    id: str
    title: str
    date: str | None
    source: str
    version: str | None = None


@dataclass(frozen=True, slots=True)
class DocumentSeries:
    """Documents that replace one another."""

    title: str
    """The newest one's, or "" where they are named only by their dates."""
    versions: tuple[DocumentVersion, ...]
    """Oldest first."""


@dataclass(frozen=True, slots=True)
class ThemeStep:
    period: str
    community: str
    title: str
    size: int
    event: str
    """"begins", "continues", "merges", "splits", "fades" or "ends"."""
    related: tuple[str, ...] = ()
    """The other threads of a merge or a split."""
    evidence: tuple[Evidence, ...] = ()
    share: float = 0.0
    """Of the period's passages."""


@dataclass(frozen=True, slots=True)
class Thread:
    """One story, through the periods that speak of its leading name."""

    id: str
    title: str
    entities: tuple[EntityRef, ...]
    steps: tuple[ThemeStep, ...]


@dataclass(frozen=True, slots=True)
class Themes:
    threads: tuple[Thread, ...]
    coverage: Coverage = Coverage()


@dataclass(frozen=True, slots=True)
class NeighbourhoodRequest:
    name: str
    period: str | None = None
    limit: int = 20


@dataclass(frozen=True, slots=True)
class Edge:
    source: EntityRef
    target: EntityRef
    weight: float
    evidence: tuple[Evidence, ...] = ()


@dataclass(frozen=True, slots=True)
class Neighbourhood:
    entity: EntityRef
    edges: tuple[Edge, ...]
    coverage: Coverage = Coverage()


@dataclass(frozen=True, slots=True)
class ListPartitionsRequest:
    """Asks for the state of every known period."""


@dataclass(frozen=True, slots=True)
class PartitionStatus:
    period: str
    generation: str = ""
    documents: int = 0
    passages: int = 0
    entities: int = 0
    communities: int = 0
    problem: str = ""
    """Why the period cannot be asked now; empty if it can."""


@dataclass(frozen=True, slots=True)
class ListDocumentsRequest:
    period: str | None = None
    id: str | None = None
    with_text: bool = True
    offset: int = 0
    limit: int | None = None
    allow_partial: bool = False
    """Leave out the periods that cannot be asked, rather than fail."""
    with_blocks: bool = False


@dataclass(frozen=True, slots=True)
class IndexedDocument:
    id: str
    period: str
    title: str
    subject: str
    date: str | None
    date_origin: str
    stated_date: str | None
    source: str
    metadata: Mapping[str, str] = field(default_factory=dict)
    text: str = ""
    version: str | None = None
    blocks: tuple[Block, ...] = ()
    """If they were asked for, its paragraphs, table rows and headings, in order."""

    @classmethod
    def of(cls, document: "Document | DocumentInfo", period: str, date: str | None) -> "IndexedDocument":
        return cls(
            id=document.id,
            period=period,
            title=document.title,
            subject=document.subject,
            date=date,
            date_origin=document.date_origin,
            stated_date=document.stated_date.isoformat() if document.stated_date else None,
            source=document.source,
            metadata=document.metadata,
            text=document.text,
            version=document.version or None,
            blocks=document.blocks,
        )


@dataclass(frozen=True, slots=True)
class ListEntitiesRequest:
    name: str | None = None
    """Only the entities with this id, or with a name that holds this text."""
    limit: int | None = None


@dataclass(frozen=True, slots=True)
class Mention:
    """One name that an entity has in one period."""

    period: str
    name: str
    id: str = ""
    """The entity's id in that period's partition."""
    count: int = 0
    is_subject: bool = False


@dataclass(frozen=True, slots=True)
class Join:
    """Why two names were taken for one entity."""

    first: str
    second: str
    reason: str


@dataclass(frozen=True, slots=True)
class AlignedEntity:
    """One thing in the world, across all periods."""

    id: str
    """That of its earliest member. The id of any member also finds it."""
    name: str
    type: str
    mentions: tuple[Mention, ...]
    joins: tuple[Join, ...] = ()


@dataclass(frozen=True, slots=True)
class SettingsRequest:
    """Asks how the federation's partitions are built."""


@dataclass(frozen=True, slots=True)
class SettingsReply:
    settings: str
    """A store's settings file, as JSON."""


class FederatorApi(Protocol):
    """Questions over many periods. A period that fails is named in the reply or fails the call; none is skipped."""

    def ask(self, request: Question) -> AsyncIterator[Update]:
        """Answer a question. Cancelling the call stops its work in every partition and its model calls."""

    async def list_partitions(self, request: ListPartitionsRequest) -> list[PartitionStatus]:
        """Every known period, oldest first."""

    async def list_documents(self, request: ListDocumentsRequest) -> list[IndexedDocument]:
        """Documents, oldest period first."""

    async def list_entities(self, request: ListEntitiesRequest) -> list[AlignedEntity]:
        """Aligned entities, most mentioned first."""

    async def get_settings(self, request: SettingsRequest) -> SettingsReply:
        """The build settings that a new period must have in order to join."""

    async def search(self, request: SearchQuery) -> SearchResults:
        """The best passages for a text, from which no date and no operation is read."""

    async def grep(self, request: GrepQuery) -> Matches:
        """Every place where some phrases stand."""

    async def figures(self, request: FiguresQuery) -> Figures:
        """The dated values of some measures, and what is worked out from them."""

    async def read(self, request: ReadQuery) -> Reading:
        """The text around a quote; or a document, or its page, section or outline."""

    async def get_timeline(self, request: TimelineQuery) -> Timeline:
        """A name or a phrase in every period."""

    async def get_diff(self, request: DiffQuery) -> Diff:
        """What was gained, lost and changed between two periods or ranges."""

    async def get_themes(self, request: ThemesQuery) -> Themes:
        """Communities followed from period to period."""

    async def get_neighbourhood(self, request: NeighbourhoodRequest) -> Neighbourhood:
        """The graph around one entity."""


def updates_of(federator: FederatorApi, question: Question) -> "aclosing[AsyncGenerator[Update, None]]":
    """Leaving the context ends the question's work."""
    return aclosing(cast("AsyncGenerator[Update, None]", federator.ask(question)))


async def whole_answer(
    federator: FederatorApi,
    question: Question,
    on_text: Callable[[str], object] | None = None,
    on_step: Callable[[Step], object] | None = None,
) -> Answer:
    async with updates_of(federator, question) as updates:
        async for update in updates:
            if update.answer:
                return update.answer
            if update.step and on_step:
                on_step(update.step)
            if update.text and on_text:
                on_text(update.text)
    raise UnavailableError("The answer broke off before its end. Ask again.")
