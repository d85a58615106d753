"""The routes that change a store: upload files, see how they are read, and build."""

import asyncio
import json
import pickle
import sys
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from subprocess import PIPE
from tempfile import TemporaryFile
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Query, Request
from fastapi import Path as PathPart
from pydantic import Field
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from eragraph.building import uploads
from eragraph.building.uploads import Upload, Waiting
from eragraph.http.guard import BODY_SECONDS, UPLOAD_PATH
from eragraph.http.questions import Strict
from eragraph.partition_server.store.layout import find_store_settings
from eragraph.shared.errors import OverloadedError, UsageError
from eragraph.shared.model.settings import Model

MOST_ARRIVING = 8
_BYTES = "application/octet-stream"
_PROXY_HEADERS = ("forwarded", "x-forwarded-for")

Id = Annotated[str, Field(pattern=r"^[0-9a-f]{8,64}$")]
Short = Annotated[str, Field(max_length=200)]


@dataclass(frozen=True, slots=True)
class Writing:
    """Whether a server may change its store, and with what."""

    refusal: str
    """Empty if it may."""
    is_local_only: bool = True
    model: Model | None = None
    embedder_url: str | None = None

    def refusal_of(self, request: Request) -> str:
        if not self.refusal and self.is_local_only and any(name in request.headers for name in _PROXY_HEADERS):
            return "Through a proxy, documents can be changed only if the server has a token and --writable."
        return self.refusal


@dataclass(slots=True)
class Job:
    kind: Literal["read", "build"]
    state: Literal["running", "done", "failed"] = "running"
    stage: str = "starting"
    about: str = ""
    """The file or period in hand."""
    done: int = 0
    total: int = 0
    """Of files that are read, or of periods that are built. 0 until it is known."""
    messages: list[str] = field(default_factory=list)
    error: str | None = None


@dataclass(frozen=True, slots=True)
class Uploads:
    waiting: list[Upload]
    job: Job | None
    most_bytes: int = uploads.MOST_FILE_BYTES


class Reread(Strict):
    date_order: Literal["day-first", "month-first"] | None = None
    """Also read again the files that gave nothing, taking 03/04/2024 in this way."""


class Correction(Strict):
    document: Id
    date: Short | None = None
    """A day or a period. Empty for none."""
    version: Short | None = None
    subject: Short | None = None


class Build(Strict):
    add: tuple[Id, ...] = ()
    """The keys of uploads that have been read."""
    correct: tuple[Correction, ...] = ()
    """Of those uploads' documents, or of the store's."""
    remove: tuple[Id, ...] = ()
    """The ids of documents, which go for good."""


class Jobs:
    """One at a time. A job that is stopped, or whose server ends, leaves the store as any killed build does."""

    def __init__(self) -> None:
        self.last: Job | None = None
        self._task: asyncio.Task[None] | None = None

    def require_idle(self) -> None:
        if self.last and self.last.state == "running":
            raise HTTPException(409, "Documents are being read or built. Wait for that, or stop it.")

    def start(self, job: Job, *arguments: object) -> Job:
        """The arguments are those of the function in `building/jobs.py` that the job's kind names."""
        self.require_idle()
        self.last, self._task = job, asyncio.create_task(self._run(job, arguments))
        return job

    async def stop(self) -> None:
        if self._task and self.last and self._task.cancel():
            await asyncio.wait([self._task])
            self.last.state, self.last.error = "failed", "It was stopped."

    async def _run(self, job: Job, arguments: object) -> None:
        command, status = (sys.executable, "-P", "-m", "eragraph.building.jobs"), None
        try:
            process = await asyncio.create_subprocess_exec(*command, stdin=PIPE, stdout=PIPE)
            assert process.stdin and process.stdout
            try:
                process.stdin.write(pickle.dumps((job.kind, arguments)))
                async for line in process.stdout:
                    _note(job, line)
                status = await process.wait()
            finally:
                process.stdin.close()
                with suppress(ProcessLookupError):
                    process.kill()
                await process.wait()
        finally:
            job.state = "done" if status == 0 else "failed"
            job.error = job.error or (None if status == 0 else "It broke off. The server's log may say why.")


def _note(job: Job, line: bytes) -> None:
    report = json.loads(line)
    if progress := report.get("progress"):
        job.stage, job.about = progress["stage"], progress["period"]
        if job.stage in ("reading", "built"):
            job.done, job.total = progress["done"], progress["total"]
        if job.stage == "reading" and job.done == job.total:
            job.stage, job.done, job.total = "planning", 0, 0
    job.messages += [report["message"]] if "message" in report else []
    job.error = report.get("error")


def upload_routes(store: Path, writing: Writing, jobs: Jobs) -> APIRouter:
    async def permitted(request: Request) -> None:
        if refusal := writing.refusal_of(request):
            raise HTTPException(403, refusal)

    router = APIRouter(tags=["Adding documents"], dependencies=[Depends(permitted)])
    waiting, arriving = Waiting(store), asyncio.Semaphore(MOST_ARRIVING)
    body = {"requestBody": {"content": {_BYTES: {"schema": {"type": "string", "format": "binary"}}}}}

    @router.post(UPLOAD_PATH, status_code=201, openapi_extra=body)
    async def upload(request: Request, name: Annotated[str, Query(description="With its folders, if any.")]) -> Upload:
        """Send one file, or a zip of them. It waits until it is read and built."""
        # No form can send this type, and no other site's script without leave.
        if request.headers.get("content-type") != _BYTES:
            raise HTTPException(415, f"Send the file itself, with the header `Content-Type: {_BYTES}`.")
        uploads.label_of(name)
        if arriving.locked():
            raise OverloadedError(f"{MOST_ARRIVING} files are already arriving. Try again shortly.")
        async with arriving:
            await _require_room(waiting, int(request.headers.get("content-length", 0)))
            with TemporaryFile() as file:
                try:
                    async with asyncio.timeout(BODY_SECONDS) as deadline:
                        async for piece in request.stream():
                            if file.tell() + len(piece) > uploads.MOST_FILE_BYTES:
                                await _require_room(waiting, file.tell() + len(piece))
                            file.write(piece)
                            deadline.reschedule(asyncio.get_running_loop().time() + BODY_SECONDS)
                except (TimeoutError, ClientDisconnect):
                    raise HTTPException(408, "The file did not arrive whole.") from None
                return await asyncio.to_thread(waiting.add, name, file)

    @router.get(UPLOAD_PATH)
    async def list_uploads() -> Uploads:
        """The files that wait, each with its first 500 documents once it is read; and the last job."""
        return Uploads(await asyncio.to_thread(waiting.uploads), jobs.last)

    @router.delete(UPLOAD_PATH + "/{key}", status_code=204)
    async def discard_upload(key: Annotated[str, PathPart(pattern=uploads.KEY_PATTERN)]) -> None:
        """Delete a file that waits."""
        jobs.require_idle()
        waiting.discard(key)

    @router.post(UPLOAD_PATH + "/read", status_code=202)
    async def read_uploads(given: Reread) -> Job:
        """Find the documents of the files that wait, with their dates, versions and subjects."""
        return jobs.start(Job("read"), store, given.date_order)

    @router.post("/api/build", status_code=202)
    async def build(given: Build) -> Job:
        """Remove, correct and add documents. Questions are answered meanwhile."""
        from eragraph.building.amendments import Amendment, checked

        settings = find_store_settings(store)
        if settings is None or not (given.add or given.correct or given.remove):
            raise UsageError("There is nothing to build. Add, correct or remove a document first.")
        corrections = [Amendment(**one.model_dump()) for one in given.correct]
        for correction in corrections:
            checked(correction, settings.calendar)
        return jobs.start(
            Job("build"), store, given.add, corrections, given.remove, writing.model, writing.embedder_url
        )

    @router.get("/api/build")
    async def get_job() -> Job | None:
        """The reading or build that runs, or else the last."""
        return jobs.last

    @router.delete("/api/build", status_code=204)
    async def stop_job() -> None:
        """Stop it. A step that was not finished changes nothing."""
        await jobs.stop()

    return router


async def _require_room(waiting: Waiting, size: int) -> None:
    try:
        await asyncio.to_thread(waiting.require_room, size)
    except UsageError as error:
        raise HTTPException(413, str(error)) from None
