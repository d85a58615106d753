"""The routes that only look: the operations, what is indexed, and whether it can be asked."""

from dataclasses import dataclass, replace
from typing import Annotated, Any, get_args
from urllib.parse import quote

from fastapi import APIRouter, Path, Query, Response
from pydantic import BaseModel

from eragraph.http.questions import address_model
from eragraph.shared.api import federator as api
from eragraph.shared.api import queries
from eragraph.shared.api.federator import (
    AlignedEntity,
    FederatorApi,
    IndexedDocument,
    ListPartitionsRequest,
    PartitionStatus,
)
from eragraph.shared.api.queries import MAX_LIMIT, MAX_NAME_CHARACTERS, make
from eragraph.shared.errors import NotFoundError, UnavailableError
from eragraph.shared.rpc.services import FEDERATOR

MAX_LISTED = 100_000
_MOST_REASONS = 1_000

_PERIODS = Query(min_length=1, max_length=100, description="`P` or `A..B`.")
_NAME = Query(min_length=1, max_length=MAX_NAME_CHARACTERS, description="An entity's name or id.")

AnyPeriods = Annotated[str | None, _PERIODS]
Name = Annotated[str, _NAME]
DocumentId = Annotated[str, Path(max_length=100)]
Listed = Annotated[int, Query(ge=1, le=MAX_LISTED)]
Ranked = Annotated[int, Query(ge=1, le=MAX_LIMIT)]


async def one_document(federator: FederatorApi, id_: str, period: str | None, with_blocks: bool) -> IndexedDocument:
    for document in await federator.list_documents(api.ListDocumentsRequest(period, id_, with_blocks=with_blocks)):
        return document
    raise NotFoundError(f'There is no document "{id_}". It may have been removed.')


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
    async def get_document(id: DocumentId, period: AnyPeriods = None, blocks: bool = False) -> IndexedDocument:
        """One document with its text, in which evidence's offsets count code points. `period` narrows the search."""
        return await one_document(federator, id, period, blocks)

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


def operation_routes(federator: FederatorApi) -> APIRouter:
    router = APIRouter(prefix="/api", tags=["Operations"])

    def add(method: str, kind: Any, reply: type) -> None:
        async def route(given: BaseModel) -> Any:
            return await getattr(federator, method)(make(kind, **given.model_dump()))

        route.__annotations__ = {"given": Annotated[address_model(kind), Query()], "return": reply}
        router.get(f"/{kind.operation}", name=method, description=kind.__doc__)(route)

    for method in FEDERATOR.methods.values():
        if method.request.kind in get_args(queries.Query):
            add(method.name, method.request.kind, method.reply.kind)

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
