"""What every request passes through: who may ask, how much they may send, and how failures and events go back.

Every failure has the shape that OpenAI's clients read: `{"error": {"type", "message"}}`.
"""

import asyncio
import ipaddress
import json
import logging
import re
import secrets
from collections.abc import AsyncGenerator, Mapping, Sequence
from contextlib import aclosing
from dataclasses import asdict, dataclass
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from eragraph.shared import errors
from eragraph.shared.errors import EragraphError
from eragraph.shared.logs import VALID_REQUEST_ID, log, request_id
from eragraph.shared.rpc.security import Address, Security

_AUTHORITY = re.compile(r"(?:\[(?P<ipv6>[0-9a-f:.]+)\]|(?P<name>[\w.-]{1,253}))(?::\d{1,5})?", re.ASCII)
# Nobody can register a name under these, so no stranger's page can be served from one.
_PRIVATE_ENDINGS = (".localhost", ".internal", ".local", ".svc")
# The last two are how a container calls the machine around it.
_THIS_MACHINE = ("localhost", "host.docker.internal", "host.containers.internal")


@dataclass(frozen=True, slots=True)
class Problem:
    type: str
    """Such as "invalid_request", "not_found", "overloaded", "unavailable" or "model_failed"."""
    message: str
    """The cause and the remedy."""


@dataclass(frozen=True, slots=True)
class ProblemReply:
    error: Problem


DOCUMENTED: dict[int | str, dict[str, Any]] = {
    "4XX": {
        "model": ProblemReply,
        "description": "The request is refused, and the reply says why: in plain text, if it is not valid HTTP.",
        "content": {"text/plain": {}},
    },
    "5XX": {"model": ProblemReply, "description": "The partitions or the model failed."},
}
INTERNAL = Problem("internal", "The server failed. Its log has the details.")

_KINDS: dict[type, tuple[int, str]] = {
    errors.UsageError: (400, "invalid_request"),
    errors.NotFoundError: (404, "not_found"),
    errors.BudgetError: (402, "over_budget"),
    errors.OverloadedError: (429, "overloaded"),
    errors.ModelError: (502, "model_failed"),
    errors.UnavailableError: (503, "unavailable"),
    errors.EragraphError: (500, "internal"),
}


def problem_of(error: errors.EragraphError) -> Problem:
    return Problem(_kind(error)[1], str(error))


def refusal(error: HTTPException) -> Response:
    kind = HTTPStatus(error.status_code).phrase.lower().replace(" ", "_")
    return _reply(error.status_code, Problem(kind, error.detail), error.headers)


def explain_failures(application: FastAPI) -> None:
    @application.exception_handler(errors.EragraphError)
    async def expected(request: Request, error: errors.EragraphError) -> Response:
        wait = {"Retry-After": "1"} if isinstance(error, errors.OverloadedError) else None
        return _reply(_kind(error)[0], problem_of(error), wait)

    @application.exception_handler(HTTPException)
    async def refused(request: Request, error: HTTPException) -> Response:
        return refusal(error)

    @application.exception_handler(RequestValidationError)
    async def invalid(request: Request, error: RequestValidationError) -> Response:
        return _reply(400, Problem("invalid_request", " ".join(map(_fault, error.errors()[:5]))))

    @application.exception_handler(500)
    async def crashed(request: Request, error: Exception) -> Response:
        return _reply(500, INTERNAL)


def _kind(error: errors.EragraphError) -> tuple[int, str]:
    return next(_KINDS[kind] for kind in type(error).__mro__ if kind in _KINDS)


def _fault(fault: Mapping[str, Any]) -> str:
    if fault["type"] == "json_invalid":
        return "The body is not valid JSON."
    if fault["type"] == "string_pattern_mismatch" and fault["loc"] == ("path", "id"):
        return "That is not the id of a saved answer. The link may have been cut off."
    if fault["type"] == "string_pattern_mismatch" and fault["loc"] == ("path", "brief"):
        return "That is not the id of a brief. The link may have been cut off."
    return f"{'.'.join(map(str, fault['loc'][1:] or fault['loc']))[:80]}: {fault['msg']}."


def _reply(status: int, problem: Problem, headers: Mapping[str, str] | None = None) -> Response:
    return Response(json.dumps(asdict(ProblemReply(problem))), status, headers, "application/json")


# A comment, which keeps a proxy from closing a quiet connection.
HEARTBEAT = ":\n\n"


def event(value: object) -> str:
    return f"data: {json.dumps(value, default=asdict)}\n\n"


def documented_events(description: str) -> dict[int | str, dict[str, Any]]:
    event = {"type": "object", "properties": {"data": {"type": "string"}}, "required": ["data"]}
    return {200: {"description": description, "content": {"text/event-stream": {"schema": event}}}}


class EventStream(Response):
    """Holds its headers back until the first event, so that a question that is refused gets its proper status."""

    def __init__(self, events: AsyncGenerator[str, None]) -> None:
        self._events, self.background = events, None
        self.raw_headers = [(b"content-type", b"text/event-stream; charset=utf-8"), (b"x-accel-buffering", b"no")]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def write(text: str, more: bool = True) -> None:
            await send({"type": "http.response.body", "body": text.encode(), "more_body": more})

        async with aclosing(self._events) as events:
            first = await anext(events)
            await send({"type": "http.response.start", "status": 200, "headers": self.raw_headers})
            await write(first)
            try:
                async for text in events:
                    await write(text)
            except EragraphError as error:
                await write(event(ProblemReply(problem_of(error))))
        await write("", more=False)


@dataclass(frozen=True, slots=True)
class Sites:
    """The names under which the server may be reached."""

    named: frozenset[str]
    """Given by the operator: a proxy's name, which may stand in Origin while Host has been rewritten."""
    listen: Address
    any_host: bool

    @classmethod
    def around(cls, listen: Address, allowed: Sequence[str], any_host: bool) -> "Sites":
        return cls(frozenset(filter(None, map(_name, allowed))), listen, any_host)

    def knows(self, host: str) -> bool:
        """Whether to answer to a Host header. A strange name is how a page that has rebound its DNS arrives."""
        name = _name(host)
        if name is None:
            return False
        if self.any_host or name in self.named or name in (*_THIS_MACHINE, self.listen.host.lower()) or _is_ip(name):
            return True
        return not self.listen.is_loopback and ("." not in name or name.endswith(_PRIVATE_ENDINGS))

    def is_own_page(self, host: str, origin: str | None, fetch_site: str | None) -> bool:
        """Whether a request comes from the server's own page, or from no page at all. Another port is another site."""
        if fetch_site not in (None, "same-origin", "none"):
            return False
        if origin is None:
            return True
        scheme, _, authority = origin.lower().partition("://")
        return scheme in ("http", "https") and (authority == host.lower() or _name(authority) in self.named)


def _name(authority: str) -> str | None:
    found = _AUTHORITY.fullmatch(authority.strip().partition("://")[2].rstrip("/").lower() or authority.strip().lower())
    return (found["ipv6"] or found["name"]).removesuffix(".") if found else None


def _is_ip(name: str) -> bool:
    try:
        ipaddress.ip_address(name)
    except ValueError:
        return False
    return True


# A chat front end sends the whole conversation with each question.
MAX_BODY_BYTES = 4 << 20
MAX_TARGET_BYTES = 16 << 10
BODY_SECONDS = 60
MCP_PATH = "/mcp"
UPLOAD_PATH = "/api/uploads"
"""Its route reads the body itself, within limits of its own."""

# Everything else is the page's own files, the API's description or a probe, and holds nothing of the user's.
_PRIVATE = ("/api/", "/v1/", MCP_PATH)
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"
)
_HEADERS = (
    (b"content-security-policy", _POLICY.encode()),
    (b"cross-origin-opener-policy", b"same-origin"),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"referrer-policy", b"same-origin"),
    (b"x-content-type-options", b"nosniff"),
)


class Guard:
    def __init__(self, application: ASGIApp, sites: Sites, security: Security) -> None:
        self._application, self._sites, self._security = application, sites, security

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._application(scope, receive, send)
            return
        headers, private = Headers(scope=scope), scope["path"].startswith(_PRIVATE)
        given = headers.get("x-request-id", "")
        request_id.set(given if VALID_REQUEST_ID.fullmatch(given) else secrets.token_hex(8))
        reply = _Reply(send, private)
        try:
            self._admit(scope, headers, private)
            is_upload = (scope["method"], scope["path"]) == ("POST", UPLOAD_PATH)
            body = None if is_upload else await _read_body(headers, receive)
        except HTTPException as refused:
            log(logging.WARNING, "request refused", status=refused.status_code)
            await refusal(refused)(scope, receive, reply.send)
            return
        if is_upload:
            await self._application(scope, receive, reply.send)
        elif body is not None:
            await self._run_while_wanted(scope, body, receive, reply)

    def _admit(self, scope: Scope, headers: Headers, private: bool) -> None:
        host = headers.get("host", "")
        # A balancer's health check often names no host. A browser always does.
        if (host or private) and not self._sites.knows(host):
            raise HTTPException(
                403, f'This server does not answer to the name "{host[:80]}". Start it with --allow-host NAME.'
            )
        if len(scope["path"]) + len(scope["query_string"]) > MAX_TARGET_BYTES:
            raise HTTPException(414, f"An address may have at most {MAX_TARGET_BYTES >> 10} kB.")
        if not private:
            return
        if not self._sites.is_own_page(host, headers.get("origin"), headers.get("sec-fetch-site")):
            raise HTTPException(
                403, "Pages of other sites may not call this server. Behind a proxy, pass --allow-host."
            )
        if not self._security.accepts(headers.get("authorization")):
            raise HTTPException(401, "Send the header `Authorization: Bearer TOKEN`.", {"WWW-Authenticate": "Bearer"})

    async def _run_while_wanted(self, scope: Scope, body: bytes, receive: Receive, reply: "_Reply") -> None:
        """A client that hangs up cancels its question, and with it the calls to partitions and to the model."""
        unread = [{"type": "http.request", "body": body}]
        left = asyncio.ensure_future(receive())

        async def replay() -> Message:
            return unread.pop() if unread else await asyncio.shield(left)

        work = asyncio.ensure_future(self._application(scope, replay, reply.send))
        left.add_done_callback(lambda _: reply.finished or work.cancel())
        try:
            await work
        except asyncio.CancelledError:
            if not left.done():
                raise
        finally:
            left.cancel()


class _Reply:
    def __init__(self, send: Send, private: bool) -> None:
        self._send, self._private = send, private
        self.finished = False

    async def send(self, message: Message) -> None:
        if message["type"] == "http.response.start":
            message["headers"] = [
                *message.get("headers", ()),
                *_HEADERS,
                # Text that has been removed from the store must not live on in a browser's cache.
                (b"cache-control", b"no-store" if self._private else b"no-cache"),
                (b"x-request-id", request_id.get().encode()),
            ]
        else:
            self.finished = not message.get("more_body")
        await self._send(message)


async def _read_body(headers: Headers, receive: Receive) -> bytes | None:
    """None if the client left first."""
    too_large = HTTPException(413, f"A request may have at most {MAX_BODY_BYTES >> 20} MB.")
    if int(headers.get("content-length", 0)) > MAX_BODY_BYTES:
        raise too_large
    body, more = bytearray(), True
    try:
        async with asyncio.timeout(BODY_SECONDS):
            while more:
                message = await receive()
                if message["type"] == "http.disconnect":
                    return None
                body += message.get("body", b"")
                if len(body) > MAX_BODY_BYTES:
                    raise too_large
                more = message.get("more_body", False)
    except TimeoutError:
        raise HTTPException(408, f"The request did not arrive within {BODY_SECONDS} seconds.") from None
    if body and headers.get("content-type", "").partition(";")[0].strip().lower() != "application/json":
        raise HTTPException(415, "Send JSON, with the header `Content-Type: application/json`.")
    return bytes(body)
