"""The operations, as typed queries with one shared scope. Field names are those of the JSON output.

The command line, HTTP and the tools for models are all made from the `Argument` on each field.
"""

import math
import re
import shlex
from collections.abc import Collection, Iterator, Mapping
from dataclasses import MISSING, dataclass, field, fields, replace
from typing import Annotated, Any, Literal, Self, TypeVar, get_args, get_origin, get_type_hints

from eragraph.shared.errors import UsageError

MODES = ("auto", "local", "global", "naive", "relations", "hybrid")
BASES = ("reported", "adjusted", "constant-currency", "forecast")
RESULTS = ("value", "highest", "lowest", "change", "total", "average", "ratio", "first", "last")
DEFAULT_EVIDENCE_WORDS, MAX_EVIDENCE_WORDS = 1_500, 50_000
MAX_QUESTION_CHARACTERS, MAX_NAME_CHARACTERS = 8_000, 1_000
MAX_FILTERS, MAX_CHOSEN, MAX_DEPTH, MAX_LIMIT = 100, 2_000, 20, 500
MAX_READ_CHARACTERS = 1_000_000
_MAX_POSITION = 2**31 - 1


@dataclass(frozen=True, slots=True)
class Argument:
    """How a field is offered to users."""

    description: str
    flag: str = ""
    """Empty for a positional argument."""
    metavar: str = ""
    least: float = 0
    most: float = MAX_NAME_CHARACTERS
    """Of a number; or the most characters of a text."""
    most_items: int = MAX_FILTERS
    choices: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Scope:
    """Which text an operation may see. Every part that is given must be met."""

    period: Annotated[
        str | None,
        Argument("Only these dates: 2024, 2024-Q1, 2024-03-15, A..B, or several with commas.", "--period", "P|A..B"),
    ] = None
    as_of: Annotated[
        str | None, Argument("The state at this date: nothing later, and the versions in force.", "--as-of", "DATE")
    ] = None
    subjects: Annotated[tuple[str, ...], Argument("Only documents about this subject.", "--subject", "NAME")] = ()
    metadata: Annotated[Mapping[str, str], Argument("Only documents with this metadata.", "--where", "KEY=VALUE")] = (
        field(default_factory=dict)
    )
    title: Annotated[
        str | None, Argument("Only documents with this in their title, and their other versions.", "--title", "TEXT")
    ] = None
    documents: Annotated[
        tuple[str, ...], Argument("Only the document with this id.", "--document", "ID", most_items=MAX_CHOSEN)
    ] = ()
    speaker: Annotated[str | None, Argument("Only what this person says or writes.", "--speaker", "NAME")] = None
    version: Annotated[
        str | None,
        Argument(
            'Only documents with this version number: 2.1, 2, latest, 1.4..2.0 or "PRODUCT 2.1".', "--version", "V"
        ),
    ] = None
    require_all: Annotated[
        bool, Argument("Fail, rather than reply in part, if a period cannot be asked.", "--require-all")
    ] = False

    def within(self, scope: "Scope") -> Self:
        """The same, with the scope of another query or of a question in place of its own."""
        return replace(self, **{part.name: getattr(scope, part.name) for part in fields(Scope)})


@dataclass(frozen=True, kw_only=True)
class _Operation(Scope):
    operation: str
    command: str = field(default="", init=False, compare=False, repr=False)
    """The shell command that runs it, without a store."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "command", " ".join(["eragraph", self.operation, *map(_quoted, _words(self))]))


Mode = Annotated[str, Argument('How to search: "local" finds facts, "global" broad themes.', "--mode", choices=MODES)]
EvidenceWords = Annotated[int, Argument("How many words of evidence.", "--evidence-words", "N", 1, MAX_EVIDENCE_WORDS)]
MinScore = Annotated[
    float | None, Argument("Drop evidence that scores below this, from 0 to 1.", "--min-score", "S", -1e6, 1e6)
]
Level = Annotated[
    int | None, Argument("The deepest community level of a global search; 0 is broadest.", "--level", "N", 0, 100)
]
Depth = Annotated[int, Argument("Read N times as much in a global search.", "--depth", "N", 1, MAX_DEPTH)]
Only = Annotated[
    tuple[str, ...], Argument("Use only the quote with this id.", "--only", "ID", most=100, most_items=MAX_CHOSEN)
]
Limit = Annotated[int, Argument("How many in a list.", "--limit", "N", 1, MAX_LIMIT)]


@dataclass(frozen=True, kw_only=True)
class SearchQuery(_Operation):
    """Rank passages by meaning and words. No date and no operation is read out of the text."""

    operation: Literal["search"] = "search"
    text: Annotated[str, Argument("What to look for, in any words.", most=MAX_QUESTION_CHARACTERS)]
    mode: Mode = "auto"
    current: Annotated[bool, Argument("Only the versions in force, and the newest statement first.", "--current")] = (
        False
    )
    near: Annotated[str | None, Argument("Prefer documents of these dates.", "--near", "P|A..B")] = None
    latest: Annotated[
        int, Argument("Only the N newest periods in scope; each subject has its own.", "--latest", "N", 0, 10_000)
    ] = 0
    each_period: Annotated[bool, Argument("Give each period its own best quote.", "--each-period")] = False
    forecast: Annotated[bool, Argument("Prefer plans and expectations to facts.", "--forecast")] = False
    evidence_words: EvidenceWords = DEFAULT_EVIDENCE_WORDS
    min_score: MinScore = None
    level: Level = None
    depth: Depth = 1
    only: Only = ()


@dataclass(frozen=True, kw_only=True)
class GrepQuery(_Operation):
    """Find every place where a phrase stands: whole words, any case, any white space, punctuation as typed."""

    operation: Literal["grep"] = "grep"
    phrases: Annotated[
        tuple[str, ...], Argument("Any of these. With none, every document in scope matches.", metavar="PHRASE")
    ] = ()
    case_sensitive: Annotated[bool, Argument("Match capitals as typed.", "--case-sensitive")] = False
    forms: Annotated[bool, Argument("Also match inflections, and a name's other spellings.", "--forms")] = False
    all_phrases: Annotated[bool, Argument("Only passages that have every phrase.", "--all")] = False
    with_headings: Annotated[
        bool, Argument("With --all, a passage's heading, speaker or title may have all but one.", "--with-headings")
    ] = False
    without: Annotated[tuple[str, ...], Argument("Leave out passages that have this.", "--not", "PHRASE")] = ()
    newest_first: Annotated[bool, Argument("Quote the newest documents first.", "--newest-first")] = False
    each_document: Annotated[bool, Argument("Quote each document once, at its best place.", "--each-document")] = False
    missing: Annotated[bool, Argument("Also list the documents in scope that do not match.", "--missing")] = False
    limit: Annotated[int, Argument("How many quotes.", "--limit", "N", 0, MAX_LIMIT)] = 20
    offset: Annotated[int, Argument("Pass over this many quotes.", "--offset", "N", 0, _MAX_POSITION)] = 0


@dataclass(frozen=True, kw_only=True)
class ReadQuery(_Operation):
    """Read the text around a quote; or a document, or its page, section or outline. A table keeps its headings."""

    operation: Literal["read"] = "read"
    id: Annotated[str, Argument("The id of a quote or of a document.", most=100)]
    page: Annotated[int | None, Argument("This page of the document.", "--page", "N", 1, _MAX_POSITION)] = None
    section: Annotated[str | None, Argument("The section with this in its heading.", "--section", "TEXT")] = None
    outline: Annotated[bool, Argument("The document's headings, in place of its text.", "--outline")] = False
    start: Annotated[
        int | None, Argument("Go on from this character of the document.", "--start", "N", 0, _MAX_POSITION)
    ] = None
    characters: Annotated[
        int, Argument("About how much text to give.", "--characters", "N", 100, MAX_READ_CHARACTERS)
    ] = 4_000
    quotes: Annotated[bool, Argument("Give each sentence or row its id and page, to cite it by.", "--quotes")] = False


@dataclass(frozen=True, kw_only=True)
class FiguresQuery(_Operation):
    """Give the values of a measure over time, each with its unit and its source."""

    operation: Literal["figures"] = "figures"
    measures: Annotated[
        tuple[str, ...], Argument('Such as "net sales" or "revenue growth".', metavar="MEASURE", most=200, most_items=8)
    ]
    time: Annotated[
        str | None,
        Argument("The time that the figures cover, in each subject's own fiscal years.", "--time", "P|A..B"),
    ] = None
    by: Annotated[
        str | None, Argument("One value for each of these.", "--by", choices=("year", "quarter", "month", "document"))
    ] = None
    basis: Annotated[str | None, Argument("Only values reckoned in this way.", "--basis", choices=BASES)] = None
    compute: Annotated[str | None, Argument("What to work out from the values.", "--compute", choices=RESULTS)] = None
    above: Annotated[float | None, Argument("For first or last: a value over N.", "--above", "N", -1e18, 1e18)] = None
    below: Annotated[float | None, Argument("For first or last: a value under N.", "--below", "N", -1e18, 1e18)] = None
    step: Annotated[
        str | None, Argument("For first or last: a move in this direction.", "--step", choices=("rise", "fall"))
    ] = None
    candidates: Annotated[bool, Argument("Also give the values that lost.", "--candidates")] = False


@dataclass(frozen=True, kw_only=True)
class TimelineQuery(_Operation):
    """Count a name or a phrase in every period, with its best quote there."""

    operation: Literal["timeline"] = "timeline"
    name: Annotated[str, Argument("Any phrase, or an entity's name or id.")]


@dataclass(frozen=True, kw_only=True)
class DiffQuery(_Operation):
    """Compare two times or two documents: what was reworded, what is new or gone, and which values changed."""

    operation: Literal["diff"] = "diff"
    before: Annotated[str, Argument("A period, a range, a day, a version number or a document's id.")]
    after: Annotated[str, Argument("The same, for the later side.")]
    limit: Limit = 20
    subject: str | None = None
    """Taken as one more of `subjects`."""

    def __post_init__(self) -> None:
        if self.subject is not None:
            object.__setattr__(self, "subjects", (*self.subjects, self.subject))
            object.__setattr__(self, "subject", None)
        super().__post_init__()


@dataclass(frozen=True, kw_only=True)
class ThemesQuery(_Operation):
    """Show the main themes, as threads that begin, continue, merge, split and end."""

    operation: Literal["themes"] = "themes"
    limit: Limit = 20


Query = SearchQuery | GrepQuery | ReadQuery | FiguresQuery | TimelineQuery | DiffQuery | ThemesQuery
Asked = TypeVar("Asked", bound=Scope)


@dataclass(frozen=True, slots=True)
class Parameter:
    """A field that users may set."""

    name: str
    hint: Any
    default: Any
    """`MISSING` if it is required."""
    argument: Argument

    @property
    def public_name(self) -> str:
        """In an address or a tool's arguments: as its flag, and so in the singular."""
        return (self.argument.flag.lstrip("-") or self.argument.metavar.lower() or self.name).replace("-", "_")

    @property
    def required(self) -> bool:
        return self.default is MISSING

    @property
    def is_list(self) -> bool:
        return get_origin(self.hint) is tuple

    @property
    def is_mapping(self) -> bool:
        return get_origin(self.hint) is Mapping

    @property
    def value_type(self) -> type:
        """`str`, `int`, `float` or `bool`: of the value, or of each item."""
        kind: type = (get_args(self.hint) or [self.hint])[0]
        return kind


def parameters(kind: type[Scope]) -> tuple[Parameter, ...]:
    """The operation's own first, and then the scope's."""
    if kind not in _known:
        _known[kind] = tuple(_parameters(kind))
    return _known[kind]


_known: dict[type[Scope], tuple[Parameter, ...]] = {}


def _parameters(kind: type[Scope]) -> Iterator[Parameter]:
    hints, shared = get_type_hints(kind, include_extras=True), len(fields(Scope))
    for part in (*fields(kind)[shared:], *fields(Scope)):
        if get_origin(hints[part.name]) is Annotated:
            hint, argument = get_args(hints[part.name])
            default = part.default if part.default_factory is MISSING else part.default_factory()
            yield Parameter(part.name, hint, default, argument)


def make(kind: type[Asked], **values: Any) -> Asked:
    """From values as a program gives them, by field or by public name.

    None means the default. One text will do for a list of them, and a list of `KEY=VALUE` for a mapping.
    """
    for parameter in parameters(kind):
        for name in [name for name in values if name in (parameter.name, parameter.public_name)]:
            if (value := values.pop(name)) is None:
                continue
            if (parameter.is_list or parameter.is_mapping) and not isinstance(value, Mapping):
                value = (value,) if isinstance(value, str) else tuple(value)
                value = pairs(value) if parameter.is_mapping else value
            values[parameter.name] = value
    return kind(**values)


def pairs(texts: Collection[str]) -> dict[str, str]:
    for text in texts:
        if "=" not in text:
            raise UsageError(f'"{text[:80]}" is not KEY=VALUE.')
    return dict(text.split("=", 1) for text in texts)


def check(query: Scope) -> None:
    """Refuses a value that is empty or beyond its limits."""
    for parameter in parameters(type(query)):
        value, limits = getattr(query, parameter.name), parameter.argument
        if parameter.is_list or parameter.is_mapping:
            if not parameter.required <= len(value) <= limits.most_items:
                raise UsageError(
                    f"`{parameter.name}` takes from {parameter.required:d} to {limits.most_items:,} values, "
                    f"not {len(value):,}."
                )
            for item in value:
                _check_value(item, parameter)
        elif not (parameter.default is None and value in (None, "")):
            _check_value(value, parameter)


def _check_value(value: Any, parameter: Parameter) -> None:
    name, limits = parameter.name, parameter.argument
    if limits.choices and value not in limits.choices:
        raise UsageError(f'"{str(value)[:40]}" is no choice for `{name}`. Use one of: {", ".join(limits.choices)}.')
    if isinstance(value, str):
        if not value.strip():
            raise UsageError(f"`{name}` is empty.")
        if len(value) > limits.most:
            raise UsageError(f"`{name}` may have at most {limits.most:,.0f} characters, not {len(value):,}.")
    elif not (limits.least <= value <= limits.most and math.isfinite(value)):
        raise UsageError(f"`{name}` must be from {limits.least:,.0f} to {limits.most:,.0f}, not {value:,}.")


def _words(query: Scope) -> Iterator[str]:
    for parameter in parameters(type(query)):
        value, flag = getattr(query, parameter.name), parameter.argument.flag
        if value == parameter.default:
            continue
        if parameter.is_mapping:
            value = tuple(f"{key}={item}" for key, item in value.items())
        for item in value if isinstance(value, tuple | list) else [value]:
            if item is True:
                yield flag
            elif flag:
                yield from (flag, str(item))
            else:
                # A space keeps a leading hyphen from being read as a flag, and is no part of what is looked for.
                yield re.sub("^-", " -", " ".join(str(item).split()))


def _quoted(word: str) -> str:
    """Double quotes read best, but a shell still expands some characters inside them."""
    if re.fullmatch(r"[\w@%+:,./-][\w@%+=:,./-]*", word):
        return word
    return shlex.quote(word) if re.search(r'["$`\\!]', word) else f'"{word}"'
