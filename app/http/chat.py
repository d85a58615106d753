"""eragraph as a chat model, for front ends that speak OpenAI's protocol."""

import json
import re
import secrets
import time
from collections.abc import AsyncGenerator, Sequence
from typing import Any

from fastapi import APIRouter, Response
from pydantic import BaseModel, ConfigDict

from eragraph.federator.service import MAX_TURNS
from eragraph.http.guard import EventStream, documented_events, event
from eragraph.http.questions import Name, Periods
from eragraph.shared.api.answers import Answer, Evidence, Question, Turn
from eragraph.shared.api.federator import FederatorApi, updates_of, whole_answer
from eragraph.shared.api.queries import MAX_QUESTION_CHARACTERS
from eragraph.shared.errors import NotFoundError, UsageError
from eragraph.shared.model.settings import Usage

_RULE = "\n\n---\n\n"
_CITATION = re.compile(r"\[(\d{1,6}(?:, ?\d{1,6})*)\]")
# Chat front ends render Markdown. These would open a tag, a link or an image, and a backslash could undo their escape.
_MARKUP = re.compile(r"[<\\]|(?<=\])[(:]")

# Open WebUI's and LibreChat's own requests: for a chat's title or tags, follow-ups, web queries or a completion.
_CHORE = re.compile(
    r"</chat_history>|\A### Task:.{0,200}autocompletion|5-word-or-less title|concise title in the detected language",
    re.DOTALL,
)
_WANTED_KEY = re.compile(r'\{\s*"(title|tags|follow_ups|queries|text|prompt)"\s*:\s*(\[)?')
_FIRST_QUESTION = re.compile(r'^(?:\|\|>)?user:\s*"?(.+)', re.IGNORECASE | re.MULTILINE)
_TITLE_WORDS, _TITLE_CHARACTERS = 8, 60


class MessagePart(BaseModel):
    type: str
    text: str = ""


class Message(BaseModel):
    role: str
    content: str | list[MessagePart] | None = None

    @property
    def text(self) -> str:
        if isinstance(self.content, list):
            text = "\n".join(part.text for part in self.content if part.type == "text")
        else:
            text = self.content or ""
        return text.encode("utf-8", "replace").decode().strip()


def chore_reply(messages: Sequence[Message]) -> str | None:
    """The reply to a front end's own request, which is no question for the documents. None for any other."""
    text = messages[-1].text if messages else ""
    if not _CHORE.search(text):
        return None
    question = _FIRST_QUESTION.search(text)
    words = re.findall(r"\w+(?:[-.'’]\w+)*", question[1] if question else "")
    title = " ".join(words[:_TITLE_WORDS])[:_TITLE_CHARACTERS] or "New chat"
    if not (wanted := _WANTED_KEY.search(text, 0, question.start() if question else len(text))):
        return title
    return json.dumps({wanted[1]: title if wanted[1] == "title" else [] if wanted[2] else ""}, ensure_ascii=False)


def conversation(messages: Sequence[Message]) -> tuple[str, tuple[Turn, ...]]:
    """The user's last message, and the turns before it. System prompts and tools have no part in a search."""
    turns: list[Turn] = []
    for message in messages:
        if message.role == "user":
            turns.append(Turn(message.text))
        elif message.role == "assistant" and turns:
            turns[-1] = Turn(turns[-1].question, message.text.rpartition(_RULE)[0] or message.text)
    if not (turns and turns[-1].question):
        raise UsageError('There is no question. End `messages` with a "user" message that holds text.')
    if len(turns[-1].question) > MAX_QUESTION_CHARACTERS:
        raise UsageError(f"A question may have at most {MAX_QUESTION_CHARACTERS:,} characters.")
    earlier = [turn for turn in turns[:-1] if 0 < len(turn.question) <= MAX_QUESTION_CHARACTERS]
    return turns[-1].question, tuple(earlier[-MAX_TURNS:])


def inert(text: str, after: str = "") -> str:
    """`text` as Markdown with its line breaks, and no tags or images. `after` is the text that has gone before it."""
    lead = "]" if after.endswith("]") else ""
    return _MARKUP.sub(r"\\\g<0>", lead + text)[len(lead) :].replace("\n", "  \n")


def footnotes(answer: Answer) -> str:
    """What a chat has no field for: the sources, and the periods that the answer does not cover."""
    cited = {int(n) for group in _CITATION.findall(answer.answer) for n in group.split(",")}
    sources = [_source(quote) for quote in answer.evidence if quote.n in cited]
    coverage = answer.coverage
    notes = ["Sources:\n" + "\n".join(sources)] if sources else []
    if coverage.failed:
        failures = "; ".join(f"{failure.period} ({failure.reason})" for failure in coverage.failed)
        notes.append(f"This answer is partial. These periods could not be searched: {failures}")
    if coverage.not_indexed:
        notes.append(f"Not indexed: {', '.join(coverage.not_indexed)}.")
    if answer.suggestions:
        notes.append(f"Did you mean: {', '.join(answer.suggestions)}?")
    notes += (f"Note: {warning}" for warning in answer.warnings)
    if answer.query:
        notes.append(f"Understood as: {answer.query.command}")
    return _RULE + inert("\n\n".join(notes)) if notes else ""


def _source(quote: Evidence) -> str:
    page = f"page {quote.page}" if quote.page else ""
    parts = (quote.title, quote.period, quote.source, page, "superseded" if quote.superseded else "")
    return f"- [{quote.n}] " + " ".join(", ".join(dict.fromkeys(filter(None, parts))).split())


MODELS = {"eragraph": "auto", "eragraph-local": "local", "eragraph-global": "global"}
_CHUNK, _DONE = "chat.completion.chunk", "data: [DONE]\n\n"


class StreamOptions(BaseModel):
    include_usage: bool | None = None


class Chat(BaseModel):
    """Other fields, such as `temperature` and `tools`, are accepted and ignored."""

    model_config = ConfigDict(
        use_attribute_docstrings=True,
        json_schema_extra={
            "examples": [{"model": "eragraph", "messages": [{"role": "user", "content": "What are the main themes?"}]}]
        },
    )

    model: Name = "eragraph"
    messages: list[Message]
    stream: bool | None = None
    stream_options: StreamOptions | None = None
    period: Periods | None = None
    """eragraph's own: search only `P` or `A..B`."""


def openai_routes(federator: FederatorApi) -> APIRouter:
    router = APIRouter(prefix="/v1", tags=["OpenAI-compatible"])
    started = int(time.time())

    def describe(model: str) -> dict[str, Any]:
        if model not in MODELS:
            raise NotFoundError(f'There is no model "{model[:80]}". Use one of: {", ".join(MODELS)}.')
        return {"id": model, "object": "model", "created": started, "owned_by": "eragraph"}

    @router.get("/models")
    async def list_models() -> dict[str, Any]:
        """One model that chooses the mode of search, and one for each of local and global search."""
        return {"object": "list", "data": [describe(model) for model in MODELS]}

    @router.get("/models/{model}")
    async def get_model(model: str) -> dict[str, Any]:
        """One of those models."""
        return describe(model)

    @router.post(
        "/chat/completions",
        response_model=dict[str, Any],
        responses=documented_events("A chat completion, or with `stream` its chunks."),
    )
    async def complete_chat(chat: Chat) -> dict[str, Any] | Response:
        """Answer the user's last message. Sources and missing periods are written into the reply's text."""
        model = describe(chat.model)["id"]
        head = {"id": f"chatcmpl-{secrets.token_hex(12)}", "created": int(time.time()), "model": model}
        with_usage = bool(chat.stream_options and chat.stream_options.include_usage)
        if (content := chore_reply(chat.messages)) is not None:
            if chat.stream:
                return EventStream(_whole_chunks(content, head, with_usage))
            return _completion(content, head, Usage())
        text, history = conversation(chat.messages)
        question = Question(text, period=chat.period, mode=MODELS[model], history=history)
        if chat.stream:
            return EventStream(_chunks(federator, question, head, with_usage))
        answer = await whole_answer(federator, question)
        return _completion(inert(answer.answer) + footnotes(answer), head, answer.usage)

    return router


def _completion(content: str, head: dict[str, Any], usage: Usage) -> dict[str, Any]:
    choices = [{"index": 0, "message": {"role": "assistant", "content": content}, "finish_reason": "stop"}]
    return {**head, "object": "chat.completion", "choices": choices, "usage": _usage(usage)}


async def _chunks(
    federator: FederatorApi, question: Question, head: dict[str, Any], with_usage: bool
) -> AsyncGenerator[str, None]:
    sent = ""
    async with updates_of(federator, question) as updates:
        async for update in updates:
            answer = update.answer
            if step := update.step:
                yield _delta(head, {"reasoning_content": inert(f"{step.command}\n{step.summary}\n\n")})
            if text := _unsent(answer.answer, sent) if answer else update.text:
                yield _chunk(head, inert(text, sent), is_first=not sent)
                sent += text
            if answer:
                yield _chunk(head, footnotes(answer), is_first=not sent)
                yield _ending(head, answer.usage if with_usage else None)
    yield _DONE


async def _whole_chunks(content: str, head: dict[str, Any], with_usage: bool) -> AsyncGenerator[str, None]:
    yield _chunk(head, content, is_first=True) + _ending(head, Usage() if with_usage else None) + _DONE


def _chunk(head: dict[str, Any], content: str, is_first: bool = False, finish_reason: str | None = None) -> str:
    delta = {"role": "assistant", "content": content} if is_first else {"content": content}
    return _delta(head, delta, finish_reason)


def _delta(head: dict[str, Any], delta: dict[str, str], finish_reason: str | None = None) -> str:
    choices = [{"index": 0, "delta": delta, "finish_reason": finish_reason}]
    return event({**head, "object": _CHUNK, "choices": choices})


def _ending(head: dict[str, Any], usage: Usage | None) -> str:
    counts = event({**head, "object": _CHUNK, "choices": [], "usage": _usage(usage)}) if usage else ""
    return _chunk(head, "", finish_reason="stop") + counts


def _unsent(whole: str, sent: str) -> str:
    """The checked answer may differ from what was streamed, and a chat cannot take words back."""
    if whole.split() == sent.split():
        return ""
    return whole[len(sent) :] if whole.startswith(sent) else f"\n\nCorrected answer:\n\n{whole}"


def _usage(usage: Usage) -> dict[str, int]:
    prompt, completion = usage.prompt_tokens, usage.completion_tokens
    return {"prompt_tokens": prompt, "completion_tokens": completion, "total_tokens": prompt + completion}
