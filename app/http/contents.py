"""The routes that only look: what is indexed, how it changed, and whether it can be asked."""

from dataclasses import dataclass, replace
from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, Path, Query, Response

from eragraph.federator.operations.requests import MAX_LIMIT
from eragraph.http.questions import MAX_NAME_CHARACTERS
from eragraph.shared.api import federator as api
from eragraph.shared.api.federator import (
    AlignedEntity,
    FederatorApi,
    IndexedDocument,
    ListPartitionsRequest,
    PartitionStatus,
)
from eragraph.shared.api.queries import DiffQuery, ThemesQuery, TimelineQuery
from eragraph.shared.errors import NotFoundError, UnavailableError

MAX_LISTED = 100_000
_MOST_REASONS = 1_000

_PERIODS = Query(min_length=1, max_length=100, description="`P` or `A..B`.")
_NAME = Query(min_length=1, max_length=MAX_NAME_CHARACTERS, description="An entity's name or id.")
_TITLE = Query(min_length=1, max_length=MAX_NAME_CHARACTERS, description="Part of the title of documents or a series.")

Periods = Annotated[str, _PERIODS]
AnyPeriods = Annotated[str | None, _PERIODS]
Name = Annotated[str, _NAME]
Listed = Annotated[int, Query(ge=1, le=MAX_LISTED)]
Ranked = Annotated[int, Query(ge=1, le=MAX_LIMIT)]


def looking_routes(federator: FederatorApi) -> APIRouter:
    router = APIRouter(prefix="/api", tags=["Contents"])

    @router.get("/partitions")
    async def list_partitions() -> list[PartitionStatus]:
        """Every known period and its health, oldest first."""
        return await federator.list_partitions(api.ListPartitionsRequest())

    @router.get("/documents")
    async def list_documents(
        response: Response,
        period: AnyPeriods = None,
        offset: Annotated[int, Query(ge=0, le=2**31)] = 0,
        limit: Listed = 1_000,
    ) -> list[IndexedDocument]:
        """Documents without their text, oldest period first. If some periods cannot be asked, the reply has the
        others', and `X-Partial` gives the reasons, percent-encoded."""
        request = api.ListDocumentsRequest(period, None, False, offset, limit)
        try:
            return await federator.list_documents(request)
        except UnavailableError as error:
            response.headers["X-Partial"] = quote(str(error).partition("\n")[2][:_MOST_REASONS])
            return await federator.list_documents(replace(request, allow_partial=True))

    @router.get("/documents/{id}")
    async def get_document(id: Annotated[str, Path(max_length=100)], period: AnyPeriods = None) -> IndexedDocument:
        """One document with its text, in which evidence's offsets count code points. `period` narrows the search."""
        for document in await federator.list_documents(api.ListDocumentsRequest(period, id)):
            return document
        raise NotFoundError(f'There is no document "{id}". It may have been removed.')

    @router.get("/entities")
    async def list_entities(
        name: Annotated[
            str | None, Query(max_length=MAX_NAME_CHARACTERS, description="An id, or part of a name.")
        ] = None,
        limit: Listed = 100,
    ) -> list[AlignedEntity]:
        """Entities with the names that they have in each period, most mentioned first."""
        return await federator.list_entities(api.ListEntitiesRequest(name or None, limit))

    return router


def change_routes(federator: FederatorApi) -> APIRouter:
    router = APIRouter(prefix="/api", tags=["Change"])

    @router.get("/timeline")
    async def get_timeline(name: Name, period: AnyPeriods = None) -> api.Timeline:
        """One entity in every period: its names, mentions, neighbours and best quote."""
        return await federator.get_timeline(TimelineQuery(name=name, period=period))

    @router.get("/diff")
    async def get_diff(
        before: Periods,
        after: Periods,
        subject: Annotated[str | None, _NAME] = None,
        limit: Ranked = 20,
        title: Annotated[str | None, _TITLE] = None,
    ) -> api.Diff:
        """What was gained, lost, changed and reworded between two periods or ranges."""
        return await federator.get_diff(
            DiffQuery(before=before, after=after, subject=subject, limit=limit, title=title)
        )

    @router.get("/themes")
    async def get_themes(period: AnyPeriods = None, limit: Ranked = 20) -> api.Themes:
        """Communities followed from period to period."""
        return await federator.get_themes(ThemesQuery(period=period, limit=limit))

    @router.get("/neighbourhood")
    async def get_neighbourhood(name: Name, period: AnyPeriods = None, limit: Ranked = 20) -> api.Neighbourhood:
        """The graph around one entity."""
        return await federator.get_neighbourhood(api.NeighbourhoodRequest(name, period, limit))

    return router


@dataclass(frozen=True, slots=True)
class Health:
    status: str
    """Either "ok", or "degraded" while some periods cannot be asked."""


def probe_routes(federator: FederatorApi) -> APIRouter:
    """What an orchestrator asks. These need no token, and so name no period."""
    router = APIRouter(tags=["Probes"])

    @router.get("/healthz")
    async def health() -> Health:
        """Whether the process is alive. The port opens only once the federator is loaded."""
        return Health("ok")

    @router.get("/readyz")
    async def readiness() -> Health:
        """Whether questions can be answered: 503 if every period is down."""
        down = [bool(partition.problem) for partition in await federator.list_partitions(ListPartitionsRequest())]
        if down and all(down):
            raise UnavailableError("No period can be asked. /api/partitions gives the reasons.")
        return Health("degraded" if any(down) else "ok")

    return router
