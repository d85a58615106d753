"""Making a call: the request, the reading of its reply or refusal, and the one event loop on which all calls run.

Builds call from threads and federators from their own loops. Bringing them all to one loop lets them share a limiter
and a pool of connections for each endpoint, and lets budgets be kept without locks.
"""

import asyncio
import json
import re
import secrets
import threading
from collections.abc import AsyncIterable, AsyncIterator, Awaitable, Callable, Coroutine, Iterable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar

from eragraph.shared.model.settings import Model, Usage
from eragraph.shared.model.texts import CallError, Message, Prompt, ToolCall, as_list, as_number
from eragraph.shared.terms import count_tokens

if TYPE_CHECKING:
    from eragraph.shared.model.endpoint import Endpoint

# The older name goes first. A server that knows only the newer one says so, while Ollama ignores it in silence.
_LIMIT_OPTIONS = ("max_tokens", "max_completion_tokens")
_SYSTEM_ROLE = "system"
# Left unsaid, Ollama takes 1, at which a model embroiders. At 0, a reply that failed would only fail again.
_TEMPERATURE = 0.2
BROKE_OFF = "The model's reply broke off."

# The finish reasons that servers give to a whole reply, and to one that reached its limit. Any other is a failure.
_COMPLETE = ("", "stop", "eos", "eos_token", "end_turn", "stop_sequence", "tool_calls", "tool_use", "function_call")
_AT_LIMIT = ("length", "max_tokens", "model_length")
_WITHHELD = re.compile(r"content_filter|safety|recitation|prohibited|blocklist|refusal")

_ABOUT_CONTEXT = re.compile(r"context (?:length|size|window|limit)|model length|max_model_len|prompt is too long")
_CONTEXT_SIZE = re.compile(
    r"(?:(?:context (?:length|size|window)|model length)(?: is| of)? \(?|max_model_len=(?:\w+=)?)(\d{3,9})\b"
)
_ABOUT_REPLY = re.compile(r"\bmax_(?:\w+_)?tokens\b.*(?:large|most|less|range|exceed|maximum|between|[<>])")
# Not the status, nor a part of a model's name.
_FIGURE = re.compile(r"(?<![\w.-])(?!400\b)\d{3,9}(?![\w-])")
_SMALLEST_CAP = 256
_ABOUT_TOOLS = re.compile(r"\b(?:tool|function)(?:s|_choice)?\b")
_LACKING = re.compile(r"support|requires? --|enable|unknown|unrecognized|not (?:permitted|allowed)|/responses")

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

_starting = threading.Lock()


class ServerError(Exception):
    """One attempt failed. Its words are the server's own, and may hold the key: `Endpoint.call` lets none out."""

    def __init__(self, error: object, status: int | None = None, wait: float = 0.0) -> None:
        super().__init__(str(_part(error, "message") or error or "no reason was given"))
        self.code, self.wait = str(_part(error, "code")), wait
        # A gateway that has already sent 200 gives the real status as the error's code.
        self.status = status or (int(self.code) if re.fullmatch(r"[45][0-9][0-9]", self.code) else None)


@dataclass(slots=True)
class Received:
    """What has arrived of a reply so far."""

    pieces: list[str] = field(default_factory=list)
    estimated_tokens: int = 0
    finish: str = ""
    prompt_tokens: int = 0
    completion_tokens: int = 0
    total_tokens: int = 0
    """These three are the server's counts, or 0 if it gave none. Gemini counts reasoning in the total alone."""
    message: Message = field(default_factory=dict)

    @property
    def is_truncated(self) -> bool:
        return self.finish in _AT_LIMIT

    @property
    def is_withheld(self) -> bool:
        return _WITHHELD.search(self.finish) is not None

    def usage(self, prompt: Prompt) -> Usage:
        sent = self.prompt_tokens or prompt.tokens
        written = max(self.completion_tokens or self.estimated_tokens, self.total_tokens - sent)
        return Usage(calls=1, prompt_tokens=sent, completion_tokens=written)

    def add(self, body: object) -> str:
        """Take in a whole completion or one streamed chunk, and return the text in it."""
        usage = _part(body, "usage")
        self.prompt_tokens = _count(usage, "prompt_tokens") or self.prompt_tokens
        self.completion_tokens = _count(usage, "completion_tokens") or self.completion_tokens
        self.total_tokens = _count(usage, "total_tokens") or self.total_tokens
        choice = next(iter(as_list(_part(body, "choices"))), None)
        self.finish = str(_part(choice, "finish_reason") or self.finish).lower()
        message = _part(choice, "delta") or _part(choice, "message")
        text = _text(_part(message, "content"))
        reasoning = _text(_part(message, "reasoning_content") or _part(message, "reasoning"))
        self.estimated_tokens += count_tokens(text) + count_tokens(reasoning)
        if calls := _part(message, "tool_calls"):
            self.message = message
            self.estimated_tokens += count_tokens(str([_part(call, "function") for call in as_list(calls)]))
        self.pieces += [text] if text else []
        return text

    def tool_calls(self) -> tuple[tuple[ToolCall, ...], Message]:
        """The calls, whatever the finish reason says, and the message as it must be sent back.

        That is whole, since some servers need their own reasoning or its signature again. But broken arguments are
        emptied: llama.cpp fails on every later request that holds them.
        """
        entries = [entry for entry in as_list(self.message.get("tool_calls")) if isinstance(entry, dict)]
        calls = [_tool_call(entry, is_cut=self.is_truncated and entry is entries[-1]) for entry in entries]
        replayed = [
            {**entry, "id": call.id, "type": "function"}
            | {"function": {"name": call.name, "arguments": json.dumps(call.arguments, ensure_ascii=False)}}
            for entry, call in zip(entries, calls, strict=True)
        ]
        return tuple(calls), {**self.message, "role": "assistant", "tool_calls": replayed}


def _tool_call(entry: Message, is_cut: bool) -> ToolCall:
    # Mistral takes only ids of nine letters and digits.
    id_, function = str(entry.get("id") or secrets.token_hex(5)[:9]), entry.get("function")
    name, arguments = str(_part(function, "name") or "unnamed"), _part(function, "arguments") or {}
    if is_cut:
        return ToolCall(id_, name, {}, "This call was cut off, and was not run. Make fewer calls at a time.")
    with suppress(ValueError, RecursionError):
        arguments = json.loads(arguments, parse_constant=str) if isinstance(arguments, str) else arguments
    if isinstance(arguments, dict | None):
        return ToolCall(id_, name, arguments or {})
    return ToolCall(id_, name, {}, "The arguments are not one JSON object. Make the call again.")


def request_body(model: Model, prompt: Prompt, limit: int, stream: bool, refused: frozenset[str]) -> dict[str, Any]:
    """Only what is needed, less what the server has turned down."""
    messages = [{"role": _SYSTEM_ROLE, "content": prompt.instructions}, {"role": "user", "content": prompt.data}]
    if _SYSTEM_ROLE in refused:
        messages = [{"role": "user", "content": f"{prompt.instructions}\n\n{prompt.data}"}]
    body: dict[str, Any] = {"model": model.name, "messages": [*messages, *prompt.turns]}
    if prompt.tools:
        body["tools"] = [{"type": "function", "function": tool} for tool in prompt.tools]
    if model.reasoning_effort:
        body["reasoning_effort"] = model.reasoning_effort
    if "temperature" not in refused:
        body["temperature"] = _TEMPERATURE
    limit_option = next((option for option in _LIMIT_OPTIONS if option not in refused), None)
    if limit_option:
        body[limit_option] = limit
    # Where the server takes no limit, hanging up on a stream is the only way left to end a reply.
    # But servers garble the calls in a stream, each in its own way.
    if (stream or not limit_option) and "stream" not in refused and not prompt.tools:
        body["stream"] = True
        if "stream_options" not in refused:
            body["stream_options"] = {"include_usage": True}
    return body


def blamed_context(complaint: str) -> int | None:
    """The context length that a server names in rejecting a request for it; 0 if it gives no figure."""
    said = _said(complaint)
    if not _ABOUT_CONTEXT.search(said):
        return None
    return int(size[1]) if (size := _CONTEXT_SIZE.search(said)) else 0


def blamed_cap(complaint: str, limit: int) -> int | None:
    """The longest reply that a server allows, if it names one below the `limit` that it rejected."""
    said = _said(complaint)
    figures = map(int, _FIGURE.findall(said) if _ABOUT_REPLY.search(said) else ())
    return max((figure for figure in figures if _SMALLEST_CAP <= figure < limit), default=None)


def blames_tools(complaint: str) -> bool:
    """Whether a server says that it has no tools, rather than that one call was wrong."""
    said = _said(complaint)
    return bool(_ABOUT_TOOLS.search(said) and _LACKING.search(said))


def blamed_option(body: dict[str, Any], complaint: str) -> str | None:
    """The part of a rejected request that the server names, if it can be done without."""
    sent = {*body, body["messages"][0]["role"]}
    said = _said(complaint)
    optional = (*_LIMIT_OPTIONS, "temperature", "stream_options", "stream", _SYSTEM_ROLE)
    return next((name for name in optional if name in sent and re.search(rf"\b{name}(?:ing)?\b", said)), None)


async def send(
    endpoint: "Endpoint",
    body: dict[str, Any],
    received: Received,
    limit: int,
    timeout: float,
    on_text: Callable[[str], None] | None,
) -> None:
    """Fill `received`. The time-out covers a whole reply, or each gap in a streamed one."""

    def take(part: object) -> None:
        if error := _part(part, "error"):
            raise ServerError(error)
        if (text := received.add(part)) and on_text:
            on_text(text)

    try:
        async with asyncio.timeout(timeout) as deadline, endpoint.post("chat/completions", body) as response:
            if not body.get("stream") or "json" in response.content_type:
                take(whole := json.loads(await response.read()))
                if not _part(whole, "choices"):
                    raise ValueError
            else:
                async for chunk in _events(response.content):
                    before = received.estimated_tokens
                    take(chunk)
                    if received.estimated_tokens > before:
                        deadline.reschedule(asyncio.get_running_loop().time() + timeout)
                    if received.estimated_tokens >= limit and not received.finish:
                        received.finish = "length"
                        break
                if not (received.finish or received.completion_tokens):
                    raise CallError(BROKE_OFF)
            if not (received.finish in _COMPLETE or received.is_truncated or received.is_withheld):
                raise ServerError(f'its reply ended with "{received.finish}"')
    except (ValueError, RecursionError):
        raise CallError(
            "The model server's reply is not that of a chat API. Check the address, which usually ends in /v1."
        ) from None


async def _events(lines: AsyncIterable[bytes]) -> AsyncIterator[object]:
    """The JSON of each server-sent event, up to the one that says that there are no more."""
    data = b""
    async for line in lines:
        if line.startswith(b"data:"):
            data += line.removeprefix(b"data:")
        elif line.isspace() and data.strip():
            if data.strip() == b"[DONE]":
                return
            yield json.loads(data)
            data = b""


def _said(complaint: str) -> str:
    """The server's own words, without its address and the status."""
    return re.split(r"HTTP \d+:", complaint, maxsplit=1)[-1].lower()


def _part(value: object, key: str) -> Any:
    return value.get(key) if isinstance(value, dict) else None


def _count(usage: object, key: str) -> int:
    return max(int(as_number(_part(usage, key)) or 0), 0)


def _text(content: object) -> str:
    """Content is a string, or on some servers a list of parts."""
    parts = (part if isinstance(part, str) else _part(part, "text") for part in as_list(content))
    return "".join(part for part in parts if isinstance(part, str))


def run(work: Coroutine[Any, Any, Outcome]) -> Outcome:
    """Wait in this thread for `work`. Ctrl-C cancels it."""
    future = _submit(work)
    try:
        return future.result()
    finally:
        future.cancel()


async def run_async(work: Coroutine[Any, Any, Outcome]) -> Outcome:
    """Wait in any event loop for `work`. Cancelling the caller cancels it."""
    return await asyncio.wrap_future(_submit(work))


async def each(items: Iterable[Item], work: Callable[[Item], Awaitable[Outcome]], at_once: int) -> list[Outcome]:
    """The results of `work` in the order of `items`. The first failure cancels the rest, and is raised."""
    waiting = enumerate(items)
    results: dict[int, Outcome] = {}

    async def worker() -> None:
        for position, item in waiting:
            results[position] = await work(item)

    workers = [asyncio.create_task(worker()) for _ in range(at_once)]
    try:
        await asyncio.gather(*workers)
    finally:
        for task in workers:
            task.cancel()
        await asyncio.gather(*workers, return_exceptions=True)
    return [results[position] for position in range(len(results))]


def _submit(work: Coroutine[Any, Any, Outcome]) -> Future[Outcome]:
    with _starting:
        return asyncio.run_coroutine_threadsafe(work, _loop())


@cache
def _loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="model-calls", daemon=True).start()
    return loop
