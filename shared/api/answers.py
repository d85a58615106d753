"""A question, and the cited answer to it. Field names are those of the JSON output."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Annotated

from eragraph.shared.api.queries import (
    DEFAULT_EVIDENCE_WORDS,
    MAX_QUESTION_CHARACTERS,
    Argument,
    Depth,
    EvidenceWords,
    Level,
    MinScore,
    Mode,
    Only,
    Query,
    Scope,
)
from eragraph.shared.model.settings import Usage

ANSWERED, PARTIAL, NO_EVIDENCE = "answered", "partial", "no_evidence"
HIGH, LOW = "high", "low"


@dataclass(frozen=True, slots=True)
class Turn:
    """An earlier question and its answer, against which a follow-up is read."""

    question: str
    answer: str = ""


@dataclass(frozen=True)
class Question(Scope):
    """Nothing outside its scope is searched, whatever the text says."""

    text: Annotated[str, Argument('May name its own dates, such as "since 2023".', most=MAX_QUESTION_CHARACTERS)]
    _: KW_ONLY
    mode: Mode = "auto"
    today: Annotated[str | None, Argument('The day from which "last quarter" is counted.', "--today", "DATE")] = None
    evidence_words: EvidenceWords = DEFAULT_EVIDENCE_WORDS
    min_score: MinScore = None
    only: Only = ()
    level: Level = None
    depth: Depth = 1
    explain: Annotated[bool, Argument("Show the plan, and each partition's time and hits.", "--explain")] = False
    brief: Annotated[bool, Argument("Write a page or two of Markdown on a topic, with footnotes.", "--brief")] = False
    history: tuple[Turn, ...] = ()
    token_budget: int | None = None
    """Can lower the federator's own budget for a question, never raise it."""


@dataclass(frozen=True, slots=True)
class Evidence:
    """Source text: exactly the document's text from `start` to `end`, counted in code points."""

    n: int
    period: str
    document: str
    title: str
    subject: str
    date: str | None
    """The day or month that the document is dated to; else a day that it states for itself; else its period."""
    source: str
    page: int | None
    start: int
    end: int
    context: str
    superseded: bool
    text: str
    id: str = ""
    score: float = 0.0
    forecast: bool = False
    version: str | None = None

    @property
    def when(self) -> str:
        """Its version number and its date, so far as it has them."""
        return ", ".join(filter(None, (self.version, self.date))) or self.period


@dataclass(frozen=True, slots=True)
class Failure:
    period: str
    """The period, or the member's address if it has never said which period it holds."""
    reason: str


@dataclass(frozen=True, slots=True)
class Coverage:
    """What became of each period in scope."""

    searched: tuple[str, ...] = ()
    not_indexed: tuple[str, ...] = ()
    """A run of more than 60 periods is given as one range, `A..B`."""
    failed: tuple[Failure, ...] = ()
    undated: int = 0
    """How many undated documents were left out because a time was named."""


@dataclass(frozen=True, slots=True)
class Point:
    """One theme of a global answer, merged from the periods that support it."""

    text: str
    score: float
    """From 0 to 100."""
    periods: tuple[str, ...]
    communities: tuple[str, ...]
    evidence: tuple[int, ...]
    title: str = ""
    documents: int = 0
    """How many documents were found to make it."""


@dataclass(frozen=True, slots=True)
class Result:
    """What was worked out from everything that matches. Fields that do not apply are absent."""

    kind: str
    """"first", "last", "count", "highest", "lowest", "change", "total" or "average"."""
    text: str
    """The first line of the answer, in at most 30 words."""
    value: float | None = None
    unit: str | None = None
    subject: str | None = None
    period: str | None = None
    date: str | None = None
    evidence: tuple[int, ...] = ()


@dataclass(frozen=True, slots=True)
class SeriesPoint:
    """One subject's value of one measure at one time."""

    subject: str
    measure: str
    period: str
    date: str
    value: float
    """In base units: $19 billion is 19000000000 with the unit "USD", and 29% is 29 with "%"."""
    unit: str
    evidence: tuple[int, ...] = ()
    label: str = ""
    """As it is printed."""
    start: str | None = None
    end: str | None = None
    """The first and the last day of the time that it covers."""
    basis: str = "reported"
    """"reported", "adjusted", "constant-currency" or "forecast"."""


@dataclass(frozen=True, slots=True)
class PartitionWork:
    period: str
    calls: int
    milliseconds: float
    hits: int


@dataclass(frozen=True, slots=True)
class ScoreParts:
    """What each signal added to the score of the evidence with this number."""

    evidence: int
    parts: Mapping[str, float]


@dataclass(frozen=True, slots=True)
class Explanation:
    """The plan behind an answer, what each partition did for it, and why each quote ranks where it does."""

    entities: tuple[str, ...] = ()
    asked: tuple[str, ...] = ()
    why_mode: str = ""
    partitions: tuple[PartitionWork, ...] = ()
    embedding_milliseconds: float = 0.0
    milliseconds: float = 0.0
    scores: tuple[ScoreParts, ...] = ()


@dataclass(frozen=True, slots=True)
class Step:
    """One call that a model made to a tool."""

    command: str
    """The shell command that does the same, without a store."""
    summary: str = ""
    """What came of it, in a line."""


@dataclass(frozen=True, slots=True)
class Answer:
    question: str
    status: str
    """"answered", "partial" (a period in scope failed) or "no_evidence"."""
    answer: str
    """Plain text, in which `[n]` cites the evidence with that number. A brief is Markdown, and cites `[^n]`."""
    mode: str
    scope: str = ""
    """The time scope as it was understood."""
    coverage: Coverage = Coverage()
    evidence: tuple[Evidence, ...] = ()
    """Best first: any prefix is the best use of that much space."""
    points: tuple[Point, ...] = ()
    path: tuple[str, ...] = ()
    """The entities through which a question of several steps was followed."""
    suggestions: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    usage: Usage = Usage()
    explanation: Explanation | None = None
    confidence: str = HIGH
    """"high", or "low" where the evidence is only the nearest passages."""
    result: Result | None = None
    series: tuple[SeriesPoint, ...] = ()
    """Whole, even where the words of the answer are cut short. Empty unless figures were asked for."""
    query: Query | None = None
    """How the question was understood. Its `command` finds the same evidence."""
    steps: tuple[Step, ...] = ()
    """Empty without a model."""


@dataclass(frozen=True, slots=True)
class Update:
    """One part of a streamed answer: a step, more text, or, last of all, the whole answer, which replaces both."""

    text: str = ""
    answer: Answer | None = None
    step: Step | None = None
