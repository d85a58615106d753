"""Calling a model for one command or one question, within one budget and within what its server allows."""

import asyncio
import math
import re
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import TYPE_CHECKING

from eragraph.shared.errors import BudgetError, ModelError
from eragraph.shared.model import calls
from eragraph.shared.model.settings import Model, Usage
from eragraph.shared.model.texts import (
    CallError,
    NoToolsError,
    Prompt,
    PromptTooLongError,
    RejectedError,
    Reply,
    without_reasoning,
)
from eragraph.shared.terms import count_tokens

if TYPE_CHECKING:
    from eragraph.shared.model.endpoint import Endpoint

# Only the server knows its vocabulary. The smallest in use need up to a fifth more tokens than our estimate for
# English, one for every digit, and one for every byte of a script that they lack.
_VOCABULARY_MARGIN = 1.2
_TEMPLATE_TOKENS, _TURN_TOKENS = 40, 12
# The largest still need a token for each plain word or number, and this share of our estimate for other scripts.
_LEAST_SHARE_OF_SCRIPTS = 0.4
# No prompt has more words than this share of our estimate, so a count that reaches it needs no closer look.
_MOST_WORDS = 0.9

_WORD = re.compile(r"[^\W_]+")
_COSTLY = re.compile(r"[0-9\x80-\U0010ffff]")

# A reasoning model thinks within the same limit as it answers, and writes nothing if that runs out first.
# The first figure suits small servers. The second, which OpenAI advises, is taken once a model has run out.
_REASONING_TOKENS, _LONG_REASONING_TOKENS = 4_000, 25_000
# A reply that is cut off with more than this share of it unseen has run out by reasoning.
_REASONING_SHARE = 0.6
# Most replies take well under half of the room allowed for them, so the last of a budget is worth trying.
_LEAST_REPLY_SHARE = 4
# The share of the context that is planned with, since our count of tokens is an estimate.
_CONTEXT_SHARE = 0.85
# A server may be restarted with other limits, so those that it has shown are found afresh after this long.
_LIMITS_SECONDS = 1_800
_USUAL_CONTEXT = Model("").context_tokens
_SMALLEST_CONTEXT = 500
_MORE_CONTEXT = (
    "Raise the server's context length (for Ollama, OLLAMA_CONTEXT_LENGTH), "
    "or lower --llm-context and, for a build, --chunk-size."
)


def _most_tokens(prompt: Prompt) -> int:
    """The most that a server is expected to count for a prompt."""
    most = sum(map(_most_in_line, filter(None, prompt.text.split("\n"))))
    return math.ceil(most) + _TEMPLATE_TOKENS + _TURN_TOKENS * len(prompt.turns)


@lru_cache(maxsize=2048)
def _most_in_line(line: str) -> float:
    cheap, count = _COSTLY.subn(" ", line)
    return (count_tokens(cheap) + 1) * _VOCABULARY_MARGIN + len(line.encode("utf-8", "replace")) - len(cheap) + count


def _least_tokens(text: str) -> float:
    """Punctuation is left out: a table's rule or a row of dots may be one token."""
    return sum(1 if word.isascii() else count_tokens(word) * _LEAST_SHARE_OF_SCRIPTS for word in _WORD.findall(text))


@dataclass(slots=True)
class _Limits:
    """What a server has shown of one model, by rejecting or cutting calls."""

    expires: float
    refused: frozenset[str] = frozenset()
    """Request options."""
    context: float = math.inf
    prompt: float = math.inf
    """The size at which a prompt was cut or rejected. It bounds no reply: Ollama may cut to half its context."""
    reply: float = math.inf
    reasoning: int = _REASONING_TOKENS
    longest_read: int = 0
    has_tools: bool = True

    def was_cut(self, prompt: Prompt, counted: int) -> bool:
        """Whether the server dropped a part of the prompt in silence, going by how many tokens it counted."""
        # Some servers leave out of their count what they had cached: the instructions, or all of a repeated prompt.
        results = (turn["content"] for turn in prompt.turns if turn["role"] == "tool")
        is_fewer = _SMALLEST_CONTEXT <= counted < _MOST_WORDS * prompt.tokens
        is_far_fewer = is_fewer and counted < sum(map(_least_tokens, (prompt.data, *results)))
        # A prompt that was only a little too long is known by filling a usual context to the last token.
        fills_context = counted >= 4_095 and 1 in (counted.bit_count(), (counted + 1).bit_count())
        if is_far_fewer or (fills_context and self.longest_read < counted < _most_tokens(prompt)):
            return True
        self.longest_read = max(self.longest_read, counted)
        return False


_known_limits: dict[tuple[str | None, str], _Limits] = {}


def _limits_of(model: Model) -> _Limits:
    key, now = (model.url, model.name), time.monotonic()
    if key not in _known_limits or _known_limits[key].expires < now:
        _known_limits[key] = _Limits(now + _LIMITS_SECONDS)
    return _known_limits[key]


@dataclass(slots=True)
class _Grant:
    """Tokens set aside for one call."""

    reply_tokens: int
    spent: int = 0
    """What the call is charged when it ends."""


class _Budget:
    """Each call sets aside the most that it could cost before it starts, and returns what it did not use."""

    def __init__(self, limit: int | None) -> None:
        self._limit = limit
        self._spent = 0
        self._set_aside = 0
        self._surprise = 1.0
        self._settled = asyncio.Event()

    @asynccontextmanager
    async def grant(self, prompt_tokens: int, least_reply: int, most_reply: int) -> AsyncIterator[_Grant]:
        """Room for a prompt and a reply. The reply's is cut, down to `least_reply`, only if nothing more is left."""
        while self._set_aside and self._room_after(prompt_tokens) < most_reply:
            self._settled.clear()
            await self._settled.wait()
        room = self._room_after(prompt_tokens)
        if room < least_reply:
            raise self.exhausted()
        grant = _Grant(int(min(room, most_reply)))
        size = math.ceil(prompt_tokens * self._surprise) + grant.reply_tokens
        self._set_aside += size
        try:
            yield grant
        finally:
            self._set_aside -= size
            self._spent += grant.spent
            self._settled.set()

    def learn(self, expected: int, counted: int) -> None:
        """Allow from now on for a server that counts more than was expected of any."""
        self._surprise = max(self._surprise, counted / expected)

    def exhausted(self) -> BudgetError:
        return BudgetError(
            f"The budget of {self._limit:,} tokens does not cover the next model call. Raise --token-budget."
        )

    def _room_after(self, prompt_tokens: int) -> float:
        if self._limit is None:
            return math.inf
        return self._limit - self._spent - self._set_aside - math.ceil(prompt_tokens * self._surprise)


class Spending:
    """May be shared by any threads and event loops of one process."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.usage = Usage()
        self.has_been_useful = False
        """Whether any reply so far could be used, which tells a hard text from a model that cannot do the work."""
        self._budget = _Budget(model.token_budget)
        self._limits = _limits_of(model)

    def prompt_room(self, reply_tokens: int) -> int:
        """The longest prompt that leaves room in the model's context for such a reply."""
        context = min(self.model.context_tokens, self._limits.context, self._limits.prompt)
        return int((context - min(reply_tokens, context // 3)) * _CONTEXT_SHARE)

    @property
    def has_tools(self) -> bool:
        """Until the server shows otherwise."""
        return self._limits.has_tools

    def count_cached(self) -> None:
        """To be called on the model loop only."""
        self.usage += Usage(cached_calls=1)

    async def ask(self, prompt: Prompt, on_text: Callable[[str], None] | None = None) -> Reply:
        """The model's reply. With `on_text` it is streamed, reasoning and all, to that function in another thread."""
        return await calls.run_async(self._ask(prompt, on_text))

    async def _ask(self, prompt: Prompt, on_text: Callable[[str], None] | None) -> Reply:
        """Each time that the server shows a limit, the call is made again within it."""
        from eragraph.shared.model.endpoint import address_of, endpoint_at

        endpoint, limits = endpoint_at(address_of(self.model)), self._limits
        if prompt.tokens >= self.model.context_tokens:
            raise CallError(
                f"A prompt of about {prompt.tokens:,} tokens does not fit the model's context of "
                f"{self.model.context_tokens:,}. Raise --llm-context, or lower --chunk-size."
            )
        refused, most, has_grown = limits.refused, self._reply_room(prompt), False
        while True:
            try:
                attempt = partial(self._attempt, prompt, most, refused, on_text)
                reply, ran_out = await endpoint.call(self.model, attempt)
            except ModelError as error:
                # Servers say so with 400, 404 or 500.
                if prompt.tools and not prompt.turns and calls.blames_tools(str(error)):
                    limits.has_tools = False
                    raise NoToolsError(f"The model's server offers no tools. {error}") from None
                if not isinstance(error, RejectedError):
                    raise
                body = calls.request_body(self.model, prompt, most, on_text is not None, refused)
                if shorter := self._shorter_reply(prompt, most, str(error)):
                    most = shorter
                elif option := calls.blamed_option(body, str(error)):
                    refused |= {option}
                else:
                    raise
                continue
            # Remembered only now: a complaint may name an option that was not the trouble.
            limits.refused |= refused
            if not ran_out or reply.calls or (reply.text and on_text):
                return reply
            limits.reasoning = _LONG_REASONING_TOKENS
            if not has_grown and (longer := self._reply_room(prompt)) > most:
                most, has_grown = longer, True
            elif reply.text:
                return reply
            else:
                raise CallError(
                    f"The model spent all {most:,} tokens of its reply on reasoning. "
                    "Lower --llm-effort, or raise --llm-max-tokens and --llm-context."
                )

    def _reply_room(self, prompt: Prompt) -> int:
        model, limits = self.model, self._limits
        # The default context is a guess, which must not starve a model that is known to need more.
        needs_more = model.max_tokens or limits.reasoning > _REASONING_TOKENS
        is_guess = needs_more and model.context_tokens == _USUAL_CONTEXT
        context = min(math.inf if is_guess else model.context_tokens, limits.context)
        room = max(context - _most_tokens(prompt), (context - prompt.tokens) / 2, 1)
        return int(min(model.max_tokens or prompt.reply_tokens + limits.reasoning, limits.reply, room))

    def _shorter_reply(self, prompt: Prompt, rejected: int, complaint: str) -> int | None:
        """A limit on the reply that may pass, if it was for its size that the request was rejected."""
        limits = self._limits
        if (context := calls.blamed_context(complaint)) is None:
            if cap := calls.blamed_cap(complaint, rejected):
                limits.reply = cap
            return cap
        limits.context = min(limits.context, context or math.inf)
        room = self._reply_room(prompt)
        shorter = room if room < rejected else rejected // 2
        if shorter <= prompt.reply_tokens // _LEAST_REPLY_SHARE:
            limits.prompt = min(limits.prompt, max(prompt.tokens, _SMALLEST_CONTEXT))
            size = f" of {context:,}" if context else ""
            raise PromptTooLongError(
                f"A prompt of about {prompt.tokens:,} tokens and its reply do not fit the server's context{size}. "
                f"{_MORE_CONTEXT}"
            ) from None
        return shorter

    async def _attempt(
        self,
        prompt: Prompt,
        most: int,
        refused: frozenset[str],
        on_text: Callable[[str], None] | None,
        endpoint: "Endpoint",
    ) -> tuple[Reply, bool]:
        """The reply, and whether reasoning took the room that it needed."""
        expected, received = _most_tokens(prompt), calls.Received()
        async with self._budget.grant(expected, min(prompt.reply_tokens // _LEAST_REPLY_SHARE, most), most) as grant:
            body = calls.request_body(self.model, prompt, grant.reply_tokens, on_text is not None, refused)
            try:
                await calls.send(endpoint, body, received, grant.reply_tokens, self.model.timeout, on_text)
            except (calls.ServerError, TimeoutError, CallError, asyncio.CancelledError) as error:
                if received.pieces or received.total_tokens or not isinstance(error, calls.ServerError | CallError):
                    # The server may have carried on, and may charge for all that it was allowed.
                    self._record(prompt, received, grant)
                    grant.spent = max(grant.spent, expected + grant.reply_tokens)
                if received.pieces and on_text and not isinstance(error, asyncio.CancelledError):
                    raise CallError(calls.BROKE_OFF) from None
                raise
            self._record(prompt, received, grant)
            self._budget.learn(expected, received.prompt_tokens)
        if self._limits.was_cut(prompt, received.prompt_tokens):
            self._limits.prompt = min(self._limits.prompt, received.prompt_tokens)
            raise PromptTooLongError(
                f"The server read only {received.prompt_tokens:,} tokens of a prompt of about {prompt.tokens:,}. "
                f"{_MORE_CONTEXT}"
            )
        if received.is_withheld:
            raise CallError("The model server's content filter withheld the reply.")
        text, truncated = without_reasoning("".join(received.pieces)), received.is_truncated
        made, message = received.tool_calls()
        reply = Reply(text, truncated, truncated and grant.reply_tokens < most, made, message)
        if not truncated or reply.starved:
            return reply, False
        return reply, received.usage(prompt).completion_tokens - count_tokens(text) > most * _REASONING_SHARE

    def _record(self, prompt: Prompt, received: calls.Received, grant: _Grant) -> None:
        usage = received.usage(prompt)
        self.usage += usage
        grant.spent = usage.prompt_tokens + usage.completion_tokens

    def exhausted(self) -> BudgetError:
        return self._budget.exhausted()
