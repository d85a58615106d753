"""The routes that ask: at once, streamed, or in the background, where the answer is saved."""

import asyncio
import logging
import secrets
import time
from collections.abc import AsyncGenerator
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Annotated, Literal

from fastapi import APIRouter, Path, Query, Response
from pydantic import TypeAdapter, ValidationError

from eragraph.federator.saved.answers import ID_PATTERN, SavedAnswers
from eragraph.federator.saved.holding import LOOK_SECONDS
from eragraph.http.guard import HEARTBEAT, INTERNAL, EventStream, Problem, documented_events, event, problem_of
from eragraph.http.questions import Ask
from eragraph.shared.api.answers import Answer, Step
from eragraph.shared.api.federator import FederatorApi, ListPartitionsRequest, updates_of, whole_answer
from eragraph.shared.errors import EragraphError, NotFoundError, OverloadedError

MAX_RUNNING = 32
HEARTBEAT_SECONDS, _WORDS_SECONDS = 15, 0.05

_LOST = Problem("unavailable", "The server that was answering this has stopped. Ask again.")

State = Literal["running", "done", "failed", "cancelled"]


@dataclass(frozen=True, slots=True)
class SavedAnswer:
    id: str
    asked_at: datetime
    state: State
    request: Ask
    """Without its history."""
    text: str = ""
    """While it runs, the answer so far."""
    answer: Answer | None = None
    error: Problem | None = None
    struck: bool = False
    """Text that has since left the store was struck from it."""
    steps: tuple[Step, ...] = ()
    """While it runs, a model's calls to tools so far."""
    periods: tuple[str, ...] | None = None
    """Those that there were when it was answered."""

    @classmethod
    def begin(cls, request: Ask) -> "SavedAnswer":
        now = datetime.now(UTC)
        # Ids sort by time. A history quotes documents without naming them, so no removal could find it.
        name = f"{int(now.timestamp() * 1e6):014x}{secrets.token_hex(5)}"
        return cls(name, now, "running", request.model_copy(update={"history": ()}))

    def heading(self) -> "AnswerHeading":
        asked, status = self.request, self.answer.status if self.answer else None
        limits = asked.period, asked.title, len(asked.only)
        return AnswerHeading(self.id, self.asked_at, self.state, asked.question, status, *limits, self.struck)


@dataclass(frozen=True, slots=True)
class AnswerHeading:
    id: str
    asked_at: datetime
    state: State
    question: str
    status: str | None
    period: str | None
    title: str | None
    ticked: int
    """How many quotes the question chose with `only`."""
    struck: bool


SAVED_JSON = TypeAdapter(SavedAnswer)


class _Job:
    """It is noted in the state folder from its start until its answer is saved."""

    def __init__(self, federator: FederatorApi, request: Ask, kept: SavedAnswers) -> None:
        self.saved, noted = SavedAnswer.begin(request), ExitStack()
        self.asking = asyncio.create_task(self._ask(federator, request))
        noted.enter_context(kept.running.holding(self.saved.id, SAVED_JSON.dump_json(self.saved), self.asking.cancel))
        self.keeping = asyncio.create_task(self._keep(kept, noted))

    async def _ask(self, federator: FederatorApi, request: Ask) -> Answer:
        answer = await whole_answer(federator, request.to_question(), self._add, self._add_step)
        with suppress(EragraphError):
            partitions = await federator.list_partitions(ListPartitionsRequest())
            self.saved = replace(self.saved, periods=tuple(partition.period for partition in partitions))
        return answer

    async def _keep(self, kept: SavedAnswers, noted: ExitStack) -> None:
        with noted:
            await asyncio.wait([self.asking])
            ended = _ended(self.saved, self.asking)
            try:
                ended = await _put(kept, ended)
            finally:
                self.saved = ended

    def _add(self, text: str) -> None:
        self.saved = replace(self.saved, text=self.saved.text + text)

    def _add_step(self, step: Step) -> None:
        self.saved = replace(self.saved, steps=(*self.saved.steps, step))


class AnswerJobs:
    """Any federator with the same state folder can follow or cancel them. Only this one has their words so far."""

    def __init__(self, federator: FederatorApi, saved: SavedAnswers) -> None:
        self._federator, self._saved = federator, saved
        self._jobs: dict[str, _Job] = {}

    def start(self, request: Ask) -> SavedAnswer:
        if len(self._jobs) >= MAX_RUNNING:
            raise OverloadedError(f"{MAX_RUNNING} questions are already running. Try again shortly, or cancel one.")
        job = _Job(self._federator, request, self._saved)
        self._jobs[job.saved.id] = job
        job.keeping.add_done_callback(lambda _: self._jobs.pop(job.saved.id))
        return job.saved

    async def get(self, answer_id: str) -> SavedAnswer:
        if job := self._jobs.get(answer_id):
            return job.saved
        # In this order, since an answer is saved before its note goes.
        saved = (await self._elsewhere(answer_id)).get(answer_id) or _parsed(await self._saved.get(answer_id))
        if saved is None:
            raise NotFoundError("There is no such saved answer. It may have been deleted.")
        return saved

    async def headings(self, limit: int | None = None) -> list[AnswerHeading]:
        running = [*(job.saved for job in self._jobs.values()), *(await self._elsewhere()).values()]
        by_id = {saved.id: saved.heading() for saved in running}
        for fields in await self._saved.headings(limit):
            if saved := _parsed(fields):
                by_id[saved.id] = replace(saved.heading(), status=fields["status"])
        return [by_id[answer_id] for answer_id in sorted(by_id, reverse=True)[:limit]]

    async def follow(self, answer_id: str) -> AsyncGenerator[SavedAnswer, None]:
        """Its state now, then after each change or quiet spell, and last of all when it is over."""
        job, shown, due = self._jobs.get(answer_id), None, 0.0
        while (saved := job.saved if job else await self.get(answer_id)).state == "running":
            if saved != shown or time.monotonic() >= due:
                shown, due = saved, time.monotonic() + HEARTBEAT_SECONDS
                yield saved
            await (asyncio.wait([job.keeping], timeout=_WORDS_SECONDS) if job else asyncio.sleep(LOOK_SECONDS))
        yield saved

    async def cancel(self, answer_id: str) -> SavedAnswer:
        await self._saved.running.ask_for(answer_id)
        return await self.get(answer_id)

    async def delete(self, answer_id: str) -> None:
        await self.cancel(answer_id)
        await self._saved.delete(answer_id)

    async def restore(self, answer_id: str) -> SavedAnswer:
        await self._saved.restore(answer_id)
        return await self.get(answer_id)

    async def close(self) -> None:
        for job in self._jobs.values():
            job.asking.cancel()
        await asyncio.gather(*(job.keeping for job in self._jobs.values()))

    async def _elsewhere(self, answer_id: str = "*") -> dict[str, SavedAnswer]:
        """The questions that other federators are answering. One whose federator is lost is saved as failed."""
        running, found = self._saved.running, {}
        for key, note in running.notes(answer_id).items():
            with suppress(ValidationError):
                begun = SAVED_JSON.validate_json(note)
                if running.is_held(key):
                    found[key] = begun
                elif running.notes(key) and not await self._saved.get(key):
                    await _put(self._saved, replace(begun, state="failed", error=_LOST))
            if not running.is_held(key):
                running.forget(key)
        return found


async def _put(kept: SavedAnswers, ended: SavedAnswer) -> SavedAnswer:
    return SAVED_JSON.validate_python(await kept.put(SAVED_JSON.dump_python(ended, mode="json")))


def _parsed(fields: object) -> SavedAnswer | None:
    try:
        return SAVED_JSON.validate_python(fields)
    except ValidationError:
        return None


def _ended(saved: SavedAnswer, asking: asyncio.Task[Answer]) -> SavedAnswer:
    # Unfinished text cites evidence that never came, and no removal could trace it to its documents.
    saved = replace(saved, text="", steps=())
    if asking.cancelled():
        return replace(saved, state="cancelled")
    error = asking.exception()
    if error is None:
        return replace(saved, state="done", answer=asking.result())
    if isinstance(error, EragraphError):
        return replace(saved, state="failed", error=problem_of(error))
    logging.getLogger("eragraph").error("question crashed", exc_info=error)
    return replace(saved, state="failed", error=INTERNAL)


AnswerId = Annotated[str, Path(pattern=ID_PATTERN)]


def asking_routes(federator: FederatorApi) -> APIRouter:
    router = APIRouter(prefix="/api", tags=["Questions"])

    @router.post("/ask")
    async def ask(request: Ask) -> Answer:
        """Answer a question at once. Hanging up cancels it. Nothing is saved."""
        return await whole_answer(federator, request.to_question())

    @router.post(
        "/ask/stream",
        response_class=Response,
        responses=documented_events('Events `{"step"}` and `{"text"}`, then one `{"answer"}` or `{"error"}`.'),
    )
    async def ask_streamed(request: Ask) -> Response:
        """Answer a question as server-sent events. The whole answer comes last, and replaces the text before it."""

        async def stream() -> AsyncGenerator[str, None]:
            async with updates_of(federator, request.to_question()) as updates:
                async for update in updates:
                    kind = "answer" if update.answer else "step" if update.step else "text"
                    yield event({kind: getattr(update, kind)})

        return EventStream(stream())

    return router


def background_routes(background: AnswerJobs) -> APIRouter:
    router = APIRouter(prefix="/api/answers", tags=["Saved answers"])

    @router.post("", status_code=202)
    async def ask_in_background(request: Ask, response: Response) -> SavedAnswer:
        """Start a question in the background. Poll the address in `Location` until `state` is not "running"."""
        saved = background.start(request)
        response.headers["Location"] = f"/api/answers/{saved.id}"
        return saved

    @router.get("")
    async def list_answers(limit: Annotated[int | None, Query(ge=1)] = None) -> list[AnswerHeading]:
        """Running and saved answers, newest first."""
        return await background.headings(limit)

    @router.get("/{id}")
    async def get_answer(id: AnswerId) -> SavedAnswer:
        """Poll a question, or read its answer again."""
        return await background.get(id)

    @router.get(
        "/{id}/stream",
        response_class=Response,
        responses=documented_events('Events `{"step"}` and `{"text"}`, then one `{"saved"}` with the saved answer.'),
    )
    async def follow_answer(id: AnswerId) -> Response:
        """Follow a question from its first word, as server-sent events. Hanging up leaves it running."""

        async def stream() -> AsyncGenerator[str, None]:
            sent = steps = 0
            async for saved in background.follow(id):
                if saved.state != "running":
                    yield event({"saved": SAVED_JSON.dump_python(saved, mode="json")})
                else:
                    for step in saved.steps[steps:]:
                        yield event({"step": step})
                    yield event({"text": saved.text[sent:]}) if saved.text[sent:] else HEARTBEAT
                    sent, steps = len(saved.text), len(saved.steps)

        return EventStream(stream())

    @router.post("/{id}/cancel")
    async def cancel_answer(id: AnswerId) -> SavedAnswer:
        """Stop a question, and its calls to partitions and to the model. One that is over stays as it is."""
        return await background.cancel(id)

    @router.delete("/{id}", status_code=204)
    async def delete_answer(id: AnswerId) -> None:
        """Delete a saved answer, stopping it first if it runs."""
        await background.delete(id)

    @router.post("/{id}/restore")
    async def restore_answer(id: AnswerId) -> SavedAnswer:
        """Undo a deletion, for ten minutes or until the server that deleted it stops."""
        return await background.restore(id)

    return router
