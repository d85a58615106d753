"""The routes that keep briefs."""

import asyncio
from dataclasses import dataclass
from typing import Annotated, Literal

from fastapi import APIRouter, Path, Response
from pydantic import ConfigDict, Field, StringConstraints

from eragraph.exchange.briefs import as_markdown, as_word, cautions, table_of
from eragraph.federator.saved.answers import ID_PATTERN
from eragraph.federator.saved.briefs import MOST_PINS, Brief, Briefs, Kind
from eragraph.http.questions import Strict
from eragraph.shared.api.answers import Answer
from eragraph.shared.errors import UsageError

_MOST_FIGURES = 2_000
_WORD = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"

Key = Annotated[str, Path(pattern=ID_PATTERN)]
Note = Annotated[str, Field(max_length=20_000)]
Position = Annotated[int, Field(ge=0, le=MOST_PINS)]


class BriefName(Strict):
    name: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]


class NewPin(Strict):
    # An answer comes back as it was sent, with the fields that are only worked out for a reply.
    model_config = ConfigDict(extra="ignore")

    kind: Kind
    answer: Answer | None = None
    """For all but a note. A quote needs only its `evidence` filled in, and a table also its `series`."""
    note: Note = ""
    position: Position | None = None
    """Counted from 0. If left out, the end."""


class PinChange(Strict):
    note: Note | None = None
    position: Position | None = None


@dataclass(frozen=True, slots=True)
class ShownPin:
    id: str
    kind: Kind
    answer: Answer | None
    note: str
    table: list[list[str]]
    """Its figures as the files have them."""
    cautions: list[str]


@dataclass(frozen=True, slots=True)
class ShownBrief:
    id: str
    name: str
    pins: list[ShownPin]

    @classmethod
    def of(cls, brief: Brief) -> "ShownBrief":
        pins = [
            ShownPin(p.id, p.kind, p.answer, p.note, table_of(p.answer.series if p.answer else ()), list(cautions(p)))
            for p in brief.pins
        ]
        return cls(brief.id, brief.name, pins)


@dataclass(frozen=True, slots=True)
class BriefHeading:
    id: str
    name: str
    changed_at: float
    pins: int


@dataclass(frozen=True, slots=True)
class BriefList:
    briefs: list[BriefHeading]
    problems: list[str]
    """One for each that cannot be opened."""


def brief_routes(briefs: Briefs) -> APIRouter:
    router = APIRouter(prefix="/api/briefs", tags=["Briefs"])

    @router.get("")
    async def list_briefs() -> BriefList:
        """The one that was changed last comes first."""
        found, problems = await briefs.all()
        return BriefList([BriefHeading(one.id, one.name, one.changed_at, len(one.pins)) for one in found], problems)

    @router.post("", status_code=201)
    async def create_brief(given: BriefName) -> ShownBrief:
        """Begin an empty brief. It is refused where it could not be kept."""
        return ShownBrief.of(await briefs.create(given.name))

    @router.get("/{brief}")
    async def get_brief(brief: Key) -> ShownBrief:
        """Less any text that has left the store."""
        return ShownBrief.of(await briefs.get(brief))

    @router.patch("/{brief}")
    async def rename_brief(brief: Key, given: BriefName) -> ShownBrief:
        """Give it another name."""
        return ShownBrief.of(await briefs.rename(brief, given.name))

    @router.delete("/{brief}", status_code=204)
    async def delete_brief(brief: Key) -> None:
        """For good."""
        await briefs.delete(brief)

    @router.post("/{brief}/pins", status_code=201)
    async def pin(brief: Key, given: NewPin) -> ShownBrief:
        """Add a quote, a table, an answer or a note. A quote that is not in its document is refused."""
        if (given.kind == "note") != (given.answer is None):
            raise UsageError("A note has no `answer`, and everything else needs one.")
        if given.answer and len({quote.n for quote in given.answer.evidence}) < len(given.answer.evidence):
            raise UsageError("Each quote needs a number of its own.")
        if given.answer and len(given.answer.series) > _MOST_FIGURES:
            raise UsageError(f"A table may have at most {_MOST_FIGURES:,} figures. Ask for a shorter time.")
        return ShownBrief.of(await briefs.pin(brief, given.kind, given.answer, given.note, given.position))

    @router.patch("/{brief}/pins/{pin}")
    async def change_pin(brief: Key, pin: Key, given: PinChange) -> ShownBrief:
        """Change its note, or move it."""
        return ShownBrief.of(await briefs.change_pin(brief, pin, given.note, given.position))

    @router.delete("/{brief}/pins/{pin}")
    async def unpin(brief: Key, pin: Key) -> ShownBrief:
        """Take it out of the brief."""
        return ShownBrief.of(await briefs.unpin(brief, pin))

    @router.get(
        "/{brief}/file", response_class=Response, responses={200: {"content": {"text/markdown": {}, _WORD: {}}}}
    )
    async def download_brief(brief: Key, format: Literal["md", "docx"] = "md") -> Response:
        """As Markdown or Word, with a footnote for each citation."""
        write, kind = (as_word, _WORD) if format == "docx" else (as_markdown, "text/markdown")
        content = await asyncio.to_thread(write, await briefs.get(brief))
        return Response(content, 200, {"Content-Disposition": f'attachment; filename="brief.{format}"'}, kind)

    return router
