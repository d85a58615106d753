"""What goes to a model and what comes back: prompts that keep data apart and fit, and replies however wrapped."""

import json
import math
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cache, cached_property, lru_cache
from itertools import islice
from pathlib import Path
from string import Template
from typing import Any, TypeVar

from eragraph.shared.errors import ModelError, UsageError
from eragraph.shared.terms import count_tokens

BUILT_IN = Path(__file__).parent / "prompts"
MAX_PROMPT_BYTES = 200_000

_TAGS = (
    "subject|text|found|descriptions|entities|relations|reports|evidence|points|question|history|coverage|draft|thing|"
    "result|series|notes|faults"
)
# What could close one of our sections, or be read by the server as a chat template's control token.
_MARKUP = re.compile(
    rf"<(?=\s{{0,8}}/?\s{{0,8}}(?:{_TAGS}|think|tool_(?:call|response)|s|(?:start|end)_of_turn)\b|[|｜])", re.IGNORECASE
)
_CLOSING = re.compile(rf"</(?:{_TAGS})>")

Item = TypeVar("Item")
Message = dict[str, Any]
"""As the chat API has it."""

_REASONING = "think|thinking|reasoning"
_OPENS = rf"(?:<(?:{_REASONING})>|\[THINK\])"
_CLOSES = rf"(?:</(?:{_REASONING})>|\[/THINK\])"
_REASONING_START = re.compile(_OPENS, re.IGNORECASE)
_LEADING_REASONING = re.compile(rf"(?:\s*{_OPENS}.*?(?:{_CLOSES}|\Z))+", re.IGNORECASE | re.DOTALL)
# A tag that ends reasoning follows a line or sentence, or ends a paragraph. One that is spoken of is inside a sentence.
_REASONING_END = re.compile(
    rf"(?:^|(?<=[.!?。！？])){_CLOSES}(?! (?-i:[a-z]))|{_CLOSES}\n\n", re.IGNORECASE | re.MULTILINE
)

_TRAILING_COMMA = re.compile(r",(?=\s{0,40}[]}])")
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff]")
# Bounds the work on a reply that is all braces.
_MOST_OPENINGS = 500

CITATION = re.compile(
    r"[\[【]\^?(?:(?:source|evidence)s?:? ?)?(\d{1,9}(?: ?[,;，–-] ?\d{1,9}){0,30})[\]】]", re.IGNORECASE
)
"""In any of the ways that models write one."""


@dataclass(frozen=True)
class Prompt:
    instructions: str
    data: str
    reply_tokens: int
    """The room that a full reply needs."""
    tools: tuple[dict[str, Any], ...] = ()
    """Each one's `name`, `description` and `parameters`."""
    turns: tuple[Message, ...] = ()
    """What has been said since the data."""

    @cached_property
    def text(self) -> str:
        """All that takes room in the model's context."""
        said = (turn.get(key) for turn in self.turns for key in ("content", "reasoning_content"))
        calls = (call["function"] for turn in self.turns for call in turn.get("tool_calls", ()))
        parts = (part for part in (self.instructions, self.data, *said, *calls, *self.tools) if part)
        return "\n".join(part if isinstance(part, str) else json.dumps(part, ensure_ascii=False) for part in parts)

    @cached_property
    def tokens(self) -> int:
        return sum(map(line_tokens, filter(None, self.text.split("\n"))))


def instructions(name: str, folder: Path | None, **values: object) -> str:
    """The text of `NAME.txt`, from `folder` if it is there, with each `$name` filled in."""
    path = folder / f"{name}.txt" if folder else None
    return Template(_users_prompt(path) if path and path.is_file() else _built_in(name)).safe_substitute(values).strip()


def _users_prompt(path: Path) -> str:
    if path.stat().st_size > MAX_PROMPT_BYTES:
        raise UsageError(f"{path} is larger than a prompt may be (200 kB).")
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise UsageError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from error


@cache
def _built_in(name: str) -> str:
    return (BUILT_IN / f"{name}.txt").read_text(encoding="utf-8")


def echoes_prompt(reply: str) -> bool:
    return _CLOSING.search(reply) is not None


def sections(**texts: str) -> str:
    """Each text between tags of its name, which nothing in it can close. Empty ones are left out."""
    return "\n".join(f"<{tag}>\n{as_data(text)}\n</{tag}>" for tag, text in texts.items() if text)


def as_data(text: str) -> str:
    return _MARKUP.sub("‹", text)


def clip(text: str, tokens: int) -> str:
    """`text` on one line, cut short with an ellipsis if it is longer than `tokens`."""
    line = " ".join(text.split())
    if len(line) <= tokens or (size := count_tokens(line)) <= tokens:
        return line
    while line and size >= tokens:
        line = line[: len(line) * max(tokens - 1, 0) // size]
        size = count_tokens(line)
    # Half a word or half a figure would mislead.
    return f"{line.rpartition(' ')[0] if ' ' in line[-20:] else line}…"


@lru_cache(maxsize=2048)
def line_tokens(line: str) -> int:
    """Kept, since a line is counted to see whether it fits, and again as a part of its prompt."""
    return count_tokens(line) + 1


def first_lines(lines: Iterable[str], tokens: int) -> list[str]:
    """The leading lines that fit."""
    kept = []
    for line in lines:
        tokens -= line_tokens(line)
        if tokens < 0:
            break
        kept.append(line)
    return kept


def batches(items: Iterable[Item], size: Callable[[Item], int], tokens: int) -> list[list[Item]]:
    """Runs of items that each fit. An item too large for any gets a run to itself."""
    runs: list[list[Item]] = []
    left = 0
    for item in items:
        needed = size(item)
        if not runs or needed > left:
            runs.append([])
            left = tokens
        runs[-1].append(item)
        left -= needed
    return runs


class CallError(ModelError):
    """One call timed out, broke the server, or got a reply of no use."""


class RejectedError(CallError):
    """The server found fault with the request itself, and so charged nothing for it."""


class PromptTooLongError(CallError):
    """The model's context is smaller than was planned for. `Spending.prompt_room` has shrunk to suit."""


class NoToolsError(CallError):
    """The server, or this model on it, does not call tools."""


@dataclass(frozen=True, slots=True)
class ToolCall:
    id: str
    name: str
    arguments: dict[str, Any]
    problem: str = ""
    """Why it must not be run."""


@dataclass(frozen=True, slots=True)
class Reply:
    text: str
    """Without the model's reasoning."""
    truncated: bool = False
    starved: bool = False
    """Truncated because the budget left too little room."""
    calls: tuple[ToolCall, ...] = ()
    message: Message = field(default_factory=dict, compare=False)
    """If it calls tools, the whole of it, to be sent back."""


def without_reasoning(text: str) -> str:
    """Reasoning comes first or not at all. Some chat templates open it in the prompt, leaving only its closing tag."""
    end = _LEADING_REASONING.match(text)
    if not end and (found := _REASONING_END.search(text)) and not _REASONING_START.search(text, 0, found.start()):
        end = found
    return _UNPRINTABLE.sub("", text[end.end() if end else 0 :]).strip()


def json_objects(text: str, key: str) -> list[dict[str, Any]]:
    """The JSON objects that have `key`, wherever they stand: in a fence, in prose, or in a list that was cut off."""
    decoder = json.JSONDecoder(strict=False)
    text = _TRAILING_COMMA.sub("", text)
    found, end = [], 0
    for opening in islice(re.finditer(r'\{\s*"', text), _MOST_OPENINGS):
        if opening.start() < end:
            continue
        try:
            value, value_end = decoder.raw_decode(text, opening.start())
        except (ValueError, RecursionError):
            continue
        if key in value:
            found.append(value)
            end = value_end
    return found


def as_text(value: object) -> str:
    return " ".join(_UNPRINTABLE.sub("", value).split()) if isinstance(value, str) else ""


def as_list(value: object) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def as_texts(value: object) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, map(as_text, as_list(value)))))


def as_number(value: object) -> float | None:
    if isinstance(value, bool) or not isinstance(value, int | float | str):
        return None
    try:
        number = float(value.strip("[] ") if isinstance(value, str) else value)
    except (ValueError, OverflowError):
        return None
    return number if math.isfinite(number) else None


def as_whole_numbers(value: object) -> list[int]:
    numbers = map(as_number, as_list(value))
    return list(dict.fromkeys(int(number) for number in numbers if number is not None and number.is_integer()))
