"""The operations as tools for a language model, whether it is an outside agent's or the federator's own."""

import json
from collections.abc import Awaitable, Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from inspect import getdoc
from typing import Any

from eragraph.shared.api.answers import Question
from eragraph.shared.api.federator import FederatorApi, ListPartitionsRequest, whole_answer
from eragraph.shared.api.queries import (
    DiffQuery,
    FiguresQuery,
    GrepQuery,
    Parameter,
    ReadQuery,
    Scope,
    SearchQuery,
    ThemesQuery,
    TimelineQuery,
    make,
    parameters,
)
from eragraph.shared.errors import UsageError
from eragraph.shared.tools import replies

# Some clients set aside a reply of more than 50,000 characters.
MOST_CHARACTERS, MOST_CHARACTERS_ON_REQUEST = 10_000, 45_000

_SIZES = ("limit", "characters", "evidence_words")
_SCOPE = tuple(parameter.name for parameter in parameters(Scope) if parameter.name != "require_all")
_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean"}
_SEVERAL = ("phrases", "measures", "subjects")
"""Any list may be given as one text. Only these are said to be lists too, which spares the model's context."""


@dataclass(frozen=True)
class Tool:
    name: str
    kind: type[Scope]
    run: Callable[[FederatorApi, Any], Awaitable[Any]]
    """Gives the command's own reply."""
    lines: Callable[[Any, Any], Iterable[str]]
    """From the query and that reply."""
    offered: tuple[str, ...]
    """The fields that its schema shows. The query's others are accepted too."""
    defaults: Mapping[str, Any] = field(default_factory=dict)
    """Replies fill a model's context, so they are shorter than a person's."""
    text_name: str = ""
    """What it calls the query's `text`."""
    summary: str = ""
    """In place of the query's own description."""
    advice: str = ""

    @property
    def description(self) -> str:
        return f"{self.summary or getdoc(self.kind)} {self.advice}".strip()

    @cached_property
    def _parameters(self) -> dict[str, Parameter]:
        return {self.text_name if own.name == "text" else own.public_name: own for own in parameters(self.kind)}

    @property
    def schema(self) -> dict[str, Any]:
        shown = {name: own for name, own in self._parameters.items() if own.name in self.offered}
        return {
            "type": "object",
            "properties": {name: _schema(own) for name, own in shown.items()},
            "required": self._required,
        }

    @property
    def _required(self) -> list[str]:
        return [name for name, own in self._parameters.items() if own.name in self.offered and not own.argument.flag]

    def query(self, arguments: Mapping[str, Any]) -> Any:
        """Models fill in what they do not need with empty values, and write numbers and lists as text."""
        known = {own.name: own for own in self._parameters.values()} | self._parameters
        values = dict(self.defaults)
        for name, value in arguments.items():
            if value in (None, [], {}) or (isinstance(value, str) and value.strip() in ("", "null", "[]", "{}")):
                continue
            if name not in known:
                offered = ", ".join(self.schema["properties"]) or "none"
                raise UsageError(f'{self.name} has no argument "{name[:40]}". It takes: {offered}.')
            if (typed := _typed(name, value, known[name])) != 0 or known[name].argument.least <= 0:
                values[known[name].name] = typed
        for name in self._required:
            if self._parameters[name].name not in values:
                raise UsageError(f"{self.name} needs `{name}`. {self._parameters[name].argument.description}")
        return make(self.kind, **values)

    def text(self, query: Any, reply: Any) -> str:
        """Of bounded length, however much there is, unless the query asks for more than is usual."""
        usual = self.defaults.items()
        asked_for_more = any(getattr(query, name) > size for name, size in usual if name in _SIZES)
        most = MOST_CHARACTERS_ON_REQUEST if asked_for_more else MOST_CHARACTERS
        text = "\n".join(self.lines(query, reply))
        if len(text) <= most or text.startswith("{"):
            return text
        # The last lines say what is missing, and how to go on.
        note, ending = "\n[Cut short here. Narrow the scope, or ask for less at a time.]", text[-most // 10 :]
        return text[: most - len(ending) - len(note)] + note + ending[max(0, ending.find("\n")) :]


def _schema(parameter: Parameter) -> dict[str, Any]:
    one: dict[str, Any] = {"type": "object" if parameter.is_mapping else _TYPES[parameter.value_type]}
    if parameter.argument.choices:
        one["enum"] = list(parameter.argument.choices)
    if parameter.name in _SEVERAL:
        one = {"anyOf": [one, {"type": "array", "items": one}]}
    return one | {"description": parameter.argument.description}


def _typed(name: str, value: Any, parameter: Parameter) -> Any:
    # Every command loads this package, and only a model's calls need pydantic, which is slow to import.
    from pydantic import ConfigDict, TypeAdapter, ValidationError

    if parameter.is_list or parameter.is_mapping:
        if isinstance(value, str) and value.startswith(('["', '{"')):
            with suppress(ValueError, RecursionError):
                value = json.loads(value)
        value = value if isinstance(value, list | dict) else [value]
    hint = tuple[str, ...] if isinstance(value, list) and parameter.is_mapping else parameter.hint
    try:
        return TypeAdapter(hint, config=ConfigDict(coerce_numbers_to_str=True)).validate_python(value)
    except ValidationError as error:
        raise UsageError(f"`{name}`: {error.errors()[0]['msg']}.") from error


TOOLS = {
    tool.name: tool
    for tool in (
        Tool(
            "ask",
            Question,
            whole_answer,
            replies.answer,
            ("text", "evidence_words", *_SCOPE),
            {"evidence_words": 600},
            text_name="question",
            summary="Answer a question with quotes. It works out firsts, counts, figures and changes, and says how it "
            "understood the question.",
        ),
        Tool(
            "search",
            SearchQuery,
            lambda federator, query: federator.search(query),
            replies.search,
            ("text", "evidence_words", *_SCOPE),
            {"evidence_words": 220, "mode": "local"},
            text_name="query",
            advice="Give dates in `period`, and a company in `subject`.",
        ),
        Tool(
            "fetch",
            ReadQuery,
            lambda federator, query: federator.read(query),
            replies.fetch,
            ("id", "start"),
            {"characters": 2_800},
            summary="Open a result of search, with the text around it.",
        ),
        Tool(
            "grep",
            GrepQuery,
            lambda federator, query: federator.grep(query),
            replies.grep,
            ("phrases", "forms", "all_phrases", "without", "newest_first", "each_document", "limit", "offset", *_SCOPE),
            {"limit": 7},
            advice="Literal, not a regular expression. It counts the documents, and gives a table's rows with their "
            "years and unit.",
        ),
        Tool(
            "read",
            ReadQuery,
            lambda federator, query: federator.read(query),
            replies.read,
            ("id", "page", "section", "outline", "start", "characters"),
            {"characters": 2_000},
        ),
        Tool(
            "figures",
            FiguresQuery,
            lambda federator, query: federator.figures(query),
            replies.figures,
            ("measures", "time", "by", "basis", "compute", *_SCOPE),
            advice="Ask for several measures at once. `time` chooses the figures, and `period` only the documents.",
        ),
        Tool(
            "timeline",
            TimelineQuery,
            lambda federator, query: federator.get_timeline(query),
            replies.timeline,
            ("name", *_SCOPE),
        ),
        Tool(
            "diff",
            DiffQuery,
            lambda federator, query: federator.get_diff(query),
            replies.diff,
            ("before", "after", "limit", "subjects", "metadata", "title", "speaker"),
            {"limit": 6},
        ),
        Tool(
            "themes",
            ThemesQuery,
            lambda federator, query: federator.get_themes(query),
            replies.themes,
            ("limit", *_SCOPE),
            {"limit": 8},
        ),
        Tool(
            "documents",
            GrepQuery,
            lambda federator, query: federator.grep(query),
            replies.documents,
            ("newest_first", "limit", "offset", *_SCOPE),
            {"limit": 30},
            summary="List the documents in scope, each with its id, date and title.",
        ),
        Tool(
            "partitions",
            Scope,
            lambda federator, _: federator.list_partitions(ListPartitionsRequest()),
            replies.partitions,
            (),
            summary="List the periods, with how many documents each has and any reason why it cannot be asked.",
        ),
    )
}


def tool_called(name: str) -> Tool:
    if name not in TOOLS:
        raise UsageError(f'There is no tool "{name[:40]}". Call one of: {", ".join(TOOLS)}.')
    return TOOLS[name]
