"""Puts the routes and the page together, and listens for HTTP inside the caller's event loop."""

import asyncio
import socket
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from importlib.metadata import version
from importlib.resources import files
from importlib.resources.abc import Traversable
from pathlib import Path
from typing import TYPE_CHECKING, Any, Union

import uvicorn
from fastapi import APIRouter, Depends, FastAPI, Request, Response
from fastapi.responses import RedirectResponse
from fastapi.security import HTTPBearer
from pydantic import ConfigDict, TypeAdapter
from starlette.exceptions import HTTPException
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from eragraph.federator.saved.answers import SavedAnswers
from eragraph.federator.saved.briefs import Briefs
from eragraph.http.answers import AnswerJobs, asking_routes, background_routes
from eragraph.http.briefs import brief_routes
from eragraph.http.chat import openai_routes
from eragraph.http.contents import looking_routes, operation_routes, probe_routes
from eragraph.http.guard import DOCUMENTED, MCP_PATH, Guard, ProblemReply, Sites, explain_failures
from eragraph.http.originals import original_routes
from eragraph.http.uploads import Jobs, Writing, upload_routes
from eragraph.shared.api.federator import FederatorApi
from eragraph.shared.rpc.security import Address, Security, cannot_listen

if TYPE_CHECKING:
    from eragraph.mcp_server import AgentServer

# Requests in hand get this long to finish.
STOP_SECONDS = 10


@asynccontextmanager
async def serving_http(
    federator: FederatorApi,
    listen: Address,
    saved: SavedAnswers,
    security: Security,
    allowed_hosts: Sequence[str],
    store: Path | None,
    writing: Writing,
) -> AsyncIterator[Address]:
    """Gives the real address. Enter it once `federator` is loaded: an open port then means ready."""
    security.check_listening(listen)
    # A site that points its own name at this machine has neither the token nor a certificate for that name.
    sites = Sites.around(listen, allowed_hosts, any_host=bool(security.token or security.certificate))
    config = uvicorn.Config(
        Guard(build_application(federator, saved, store, writing), sites, security),
        interface="asgi3",
        lifespan="on",
        ws="none",
        log_config=None,
        access_log=False,
        server_header=False,
        proxy_headers=False,
        timeout_graceful_shutdown=STOP_SECONDS,
    )
    config.load()
    config.ssl = security.server_context()
    server = _Server(config)
    with _listening(listen) as listener:
        running = asyncio.create_task(server.serve([listener]))
        try:
            yield Address(listen.host, listener.getsockname()[1])
        finally:
            server.should_exit = True
            await running


def _listening(address: Address) -> socket.socket:
    try:
        listener = socket.create_server((address.host, address.port), family=address.family)
    except (OSError, UnicodeError) as error:
        raise cannot_listen(address, "--http", getattr(error, "strerror", None) or "not a host name") from error
    # Connections inherit this. Without it, each reply's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Signals belong to the command, which has other servers to stop too."""
        yield


# Only describes the token. The guard checks it, before a request's body is read.
_TOKEN = HTTPBearer(auto_error=False, description="Needed if the server was started with a token.")


@dataclass(frozen=True, slots=True)
class Abilities:
    why_not_keep: str | None
    """How to have answers saved and briefs kept, if they are not."""
    why_not_write: str | None
    """Why documents cannot be added, corrected or removed here, if they cannot."""


def build_application(federator: FederatorApi, saved: SavedAnswers, store: Path | None, writing: Writing) -> FastAPI:
    background, briefs, jobs = AnswerJobs(federator, saved), Briefs(saved), Jobs()
    about = APIRouter(tags=["Contents"])

    @about.get("/api/abilities")
    async def get_abilities(request: Request) -> Abilities:
        """What this server can do besides answering."""
        return Abilities(saved.why_not_kept() or None, writing.refusal_of(request) or None)

    @asynccontextmanager
    async def lifespan(application: FastAPI) -> AsyncIterator[None]:
        sweeping = asyncio.create_task(briefs.keep_sweeping())
        yield
        sweeping.cancel()
        await jobs.stop()
        await background.close()

    application = _Described(
        title="eragraph",
        summary="Cited answers from documents that pile up over time.",
        version=version("eragraph"),
        # FastAPI's own pages load their scripts from a CDN.
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        separate_input_output_schemas=False,
        responses=DOCUMENTED,
        generate_unique_id_function=lambda route: route.name,
        lifespan=lifespan,
    )
    explain_failures(application)
    routers = (
        asking_routes(federator),
        background_routes(background),
        operation_routes(federator),
        looking_routes(federator),
        original_routes(federator, store),
        about,
        brief_routes(briefs),
        upload_routes(store or Path(), writing, jobs),
        openai_routes(federator),
    )
    for router in routers:
        application.include_router(router, dependencies=[Depends(_TOKEN)])
    application.router.routes.append(Route(MCP_PATH, _Agents(federator)))
    application.include_router(probes := probe_routes(federator))
    application.replies = [getattr(route, "response_model", None) for r in (*routers, probes) for route in r.routes]
    application.include_router(page_routes())
    return application


class _Agents:
    """Loads the MCP library when an agent first calls, since that would slow every start."""

    def __init__(self, federator: FederatorApi) -> None:
        self._federator = federator

    @cached_property
    def _server(self) -> "AgentServer":
        from eragraph.mcp_server import AgentServer

        return AgentServer(self._federator)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self._server.serve_request(scope, receive, send)


class _Described(FastAPI):
    replies: Sequence[Any] = ()

    def openapi(self) -> dict[str, Any]:
        """Adds the docstrings of the replies' fields, which FastAPI does not read from plain dataclasses."""
        document = super().openapi()
        for name, schema in document["components"]["schemas"].items():
            for field, described in self._documented.get(name, {}).get("properties", {}).items():
                if "description" in described:
                    schema["properties"][field]["description"] = described["description"]
        return document

    @cached_property
    def _documented(self) -> dict[str, Any]:
        every: Any = Union[ProblemReply, *self.replies]
        return dict(TypeAdapter(every, config=ConfigDict(use_attribute_docstrings=True)).json_schema()["$defs"])


# Not from `mimetypes`, which on Windows believes a registry that may call scripts plain text.
_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}


def page_routes() -> APIRouter:
    """The page's files are read once from the package. No part of a request ever becomes a path."""
    router = APIRouter(include_in_schema=False)
    contents = dict(_read(files("eragraph.http") / "static"))

    @router.api_route("/", methods=["GET", "HEAD"])
    async def page(request: Request) -> Response:
        return await file("index.html", request)

    @router.get("/docs")
    async def docs() -> Response:
        return RedirectResponse("./#/api")

    @router.get("/static/{name:path}")
    async def file(name: str, request: Request) -> Response:
        if name not in contents:
            raise HTTPException(404)
        tag = {"ETag": f'"{sha256(contents[name]).hexdigest()[:16]}"'}
        if request.headers.get("if-none-match") == tag["ETag"]:
            return Response(status_code=304, headers=tag)
        return Response(contents[name], headers=tag, media_type=_TYPES[name.rpartition(".")[2]])

    return router


def _read(folder: Traversable, prefix: str = "") -> Iterator[tuple[str, bytes]]:
    for item in folder.iterdir():
        if item.is_dir():
            yield from _read(item, f"{prefix}{item.name}/")
        elif item.name.rpartition(".")[2] in _TYPES:
            yield prefix + item.name, item.read_bytes()
