"""One OpenAI-compatible server: its address and key, the pacing of calls to it, and what is done when one fails."""

import asyncio
import atexit
import json
import math
import os
import re
import ssl
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime
from functools import cache, partial
from typing import Any, TypeVar
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import aiohttp
from aiohttp.http import HttpProcessingError

from eragraph.shared.errors import ModelError, UsageError
from eragraph.shared.model.calls import ServerError, run
from eragraph.shared.model.settings import Model
from eragraph.shared.model.texts import CallError, RejectedError

OPENAI_URL = "https://api.openai.com/v1"
_LOOPBACK = ("localhost", "127.0.0.1", "::1")

Outcome = TypeVar("Outcome")

# A rate limit is routine and clears within a minute or so; a fault that lasts four seconds is seldom about to clear.
RATE_LIMIT_ATTEMPTS = 9
FAULT_ATTEMPTS = 4
_TIMEOUT_ATTEMPTS = 2
FIRST_DELAY = 0.5
_LONGEST_DELAY = 60.0
LOADING_DELAY = 2.0
_CONNECT_SECONDS = 10.0
# Many servers close an idle connection after five seconds.
_IDLE_SECONDS = 4.0
_LONGEST_LINE = 1 << 22
_QUOTED_CHARACTERS = 300
# A call that hung by chance must not slow a long-running server for good.
_CEILING_SECONDS = 1_800

# llama.cpp and Ollama report an input that is too long as a fault of their own.
_TOO_LONG = re.compile(r"too (?:large|long)|exceeds the", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class ModelAddress:
    url: str
    key: str = field(default="", repr=False)
    is_local: bool = False
    """On this machine, and so not behind any proxy."""

    @property
    def is_openai(self) -> bool:
        parts = urlsplit(self.url)
        return (parts.scheme, parts.netloc.lower()) == ("https", urlsplit(OPENAI_URL).netloc)


def address_of(model: Model) -> ModelAddress:
    """OPENAI_API_KEY goes to OpenAI alone: it lies in many environments, and another server must not learn it."""
    url = _checked((model.url or os.environ.get("OPENAI_BASE_URL") or OPENAI_URL).strip().rstrip("/"))
    is_openai = ModelAddress(url).is_openai
    key = (model.api_key or (os.environ.get("OPENAI_API_KEY", "") if is_openai else "")).strip()
    if is_openai and not key:
        raise ModelError(
            f"There is no key with which to call {model.name} at OpenAI. "
            "Set ERAGRAPH_LLM_KEY or OPENAI_API_KEY, or name another server with --llm-url."
        )
    if not (key.isascii() and key.isprintable()):
        raise UsageError("The model's key holds a line break or a character outside ASCII. Copy it again.")
    parts = urlsplit(url)
    is_local = parts.hostname in _LOOPBACK
    # In a container, the user's "localhost" is the machine around it.
    if is_local and (host := os.environ.get("ERAGRAPH_LOOPBACK_HOST")):
        url = _checked(parts._replace(netloc=f"{host}:{parts.port}" if parts.port else host).geturl())
    return ModelAddress(url, key, is_local)


def _checked(url: str) -> str:
    # The address is not repeated in these messages, since a wrong one may hold a secret.
    try:
        parts = urlsplit(url)
        is_web = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        is_web = False
    if not is_web or not url.isprintable() or " " in url:
        raise UsageError("The model's address is not a web address. Write it like http://localhost:11434/v1.")
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise UsageError(
            "The model's address cannot hold a password or a query. Put the key in ERAGRAPH_LLM_KEY. "
            "For Azure, use https://RESOURCE.openai.azure.com/openai/v1."
        )
    return url


@dataclass(slots=True)
class _Turn:
    was_queued: bool = False
    """Whether the call timed out behind others, so that fewer are let through from now on."""


class _Limiter:
    """Bounds the calls in flight. When the server asks one call to wait, all wait, and then return one by one."""

    def __init__(self) -> None:
        self._in_flight = self._served = 0
        self._window = self._ceiling = math.inf
        self._resume_at = self._ceiling_until = 0.0
        self._freed = asyncio.Event()

    @asynccontextmanager
    async def slot(self, at_once: int, turn: _Turn) -> AsyncIterator[None]:
        while True:
            if time.monotonic() >= self._ceiling_until:
                self._ceiling = math.inf
            if (delay := self._resume_at - time.monotonic()) > 0:
                await asyncio.sleep(delay)
            elif self._in_flight >= (allowed := min(at_once, self._window, self._ceiling)):
                self._freed.clear()
                await self._freed.wait()
            else:
                break
        self._in_flight += 1
        served_before = self._served
        try:
            yield
            self._served += 1
            if time.monotonic() >= self._resume_at:
                self._window += 1
        except TimeoutError:
            # A server that queues calls has just shown how many it gets through in one time-out. Half of that is safe.
            if (served := self._served - served_before) or self._in_flight > 1:
                self._ceiling = min(self._ceiling, max(served // 2, 1))
                self._ceiling_until = time.monotonic() + _CEILING_SECONDS
                turn.was_queued = served > 0 and self._ceiling < allowed
            raise
        finally:
            self._in_flight -= 1
            self._freed.set()

    def pause(self, seconds: float) -> None:
        self._resume_at = max(self._resume_at, time.monotonic() + seconds)
        self._window = 1


class _UnreachableError(ServerError):
    pass


class _SlowError(ServerError):
    pass


class Endpoint:
    def __init__(self, address: ModelAddress) -> None:
        self._address = address
        self._limiter = _limiter(address.url)
        # Not the session's own headers, which aiohttp gives to a proxy too, outside the encrypted tunnel.
        self._post = partial(_session(address).post, headers=_headers(address), allow_redirects=False)

    @asynccontextmanager
    async def post(self, path: str, body: Mapping[str, Any]) -> AsyncIterator[aiohttp.ClientResponse]:
        """For use within `call`. Leaving before the reply's end hangs up."""
        # Half a surrogate pair cannot be sent.
        content = json.dumps(body, ensure_ascii=False).encode("utf-8", "replace")
        try:
            async with self._post(f"{self._address.url}/{path}", data=content) as reply:
                if reply.status >= 300:
                    raise ServerError(_error_in(await reply.read()), reply.status, seconds_to_wait(reply.headers))
                yield reply
        except TimeoutError:
            raise
        except aiohttp.ClientError:
            raise _UnreachableError("") from None
        except HttpProcessingError:
            raise ServerError("its reply cannot be read") from None

    async def call(self, model: Model, send: Callable[["Endpoint"], Awaitable[Outcome]]) -> Outcome:
        """Run `send` in its turn, and again after a failure that may pass."""
        attempt, patient_until = 0, time.monotonic() + model.timeout
        while True:
            turn = _Turn()
            try:
                async with self._limiter.slot(model.concurrency, turn):
                    return await send(self)
            except (ServerError, TimeoutError) as failure:
                error = failure if isinstance(failure, ServerError) else _SlowError("")
            if turn.was_queued:
                continue
            if _is_loading(error) and time.monotonic() < patient_until:
                self._limiter.pause(LOADING_DELAY)
                continue
            attempt += 1
            delay = error.wait or min(FIRST_DELAY * 2 ** (attempt - 1), _LONGEST_DELAY)
            if attempt >= _attempts(error) or delay > max(model.timeout, _LONGEST_DELAY):
                # The cause is left off because a server may echo the key in it.
                raise self._explain(model, error) from None
            if error.status == 429 or error.wait:
                self._limiter.pause(delay)
            else:
                await asyncio.sleep(delay)

    def _explain(self, model: Model, error: ServerError) -> ModelError:
        server, status = f"The model server at {self._address.url}", error.status
        said = str(error).replace(self._address.key, "[key]") if self._address.key else str(error)
        said = " ".join(said[:_QUOTED_CHARACTERS].split()).rstrip(".")
        if isinstance(error, _SlowError):
            return CallError(f"{server} did not reply within {model.timeout:g} s. Raise --llm-timeout if it is slow.")
        if isinstance(error, _UnreachableError):
            return ModelError(f"{server} cannot be reached. Check the address, and that the server is running.")
        if _is_loading(error):
            return ModelError(f"{server} is still loading its model after {model.timeout:g} s. Raise --llm-timeout.")
        if _is_rejection(error):
            return RejectedError(f"{server} rejected a request (HTTP {status}: {said}).")
        match status:
            case 401 | 403:
                cause = "refused the key" if self._address.key else "needs a key"
                return ModelError(f"{server} {cause} (HTTP {status}). Set ERAGRAPH_LLM_KEY to one that it accepts.")
            case 402 | 429:
                return ModelError(f"{server} is limiting calls (HTTP {status}: {said}). Check its quota, or try later.")
            case int() if status < 408:
                return ModelError(
                    f"{server} does not offer {model.name} (HTTP {status}: {said}). "
                    "Check the model's name, and the address, which usually ends in /v1."
                )
            case _:
                return CallError(f"{server} failed ({f'HTTP {status}: ' if status else ''}{said}).")


@cache
def endpoint_at(address: ModelAddress) -> Endpoint:
    """To be called on the model loop only."""
    return Endpoint(address)


@cache
def _limiter(url: str) -> _Limiter:
    return _Limiter()


def _headers(address: ModelAddress) -> dict[str, str]:
    headers = {"Content-Type": "application/json", "Authorization": f"Bearer {address.key or 'none'}"}
    if address.is_openai:
        account = {"OpenAI-Organization": "OPENAI_ORG_ID", "OpenAI-Project": "OPENAI_PROJECT_ID"}
        headers |= {header: os.environ[name] for header, name in account.items() if os.environ.get(name)}
    return headers


def _session(address: ModelAddress) -> aiohttp.ClientSession:
    """The `openai` package would take ten times the processor time for each call, and most of a second to load."""
    # aiohttp's own reading of the environment costs a thread for each call, and takes passwords from .netrc.
    parts = urlsplit(address.url)
    proxies = {} if address.is_local or proxy_bypass(parts.netloc) else getproxies()
    proxy = proxies.get(parts.scheme) or proxies.get("all")
    session = aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=_IDLE_SECONDS, ssl=_trust(parts.scheme)),
        proxy=f"http://{proxy}" if proxy and "://" not in proxy else proxy,
        timeout=aiohttp.ClientTimeout(sock_connect=_CONNECT_SECONDS),
        read_bufsize=_LONGEST_LINE,
    )
    # A forked process lacks the thread of the model loop, and would wait for it for ever.
    atexit.register(lambda owner: os.getpid() == owner and run(session.close()), os.getpid())
    return session


def _trust(scheme: str) -> ssl.SSLContext | bool:
    """The same certificates as are trusted for downloads. Some builds of Python have none of their own."""
    if scheme != "https":
        return True
    from httpx2 import create_ssl_context

    return create_ssl_context()


def _error_in(content: bytes) -> object:
    try:
        body = json.loads(content)
    except (ValueError, RecursionError):
        return content.decode(errors="replace")
    return body.get("error", body) if isinstance(body, dict) else body


def _is_loading(error: ServerError) -> bool:
    return error.status == 503 and "loading" in str(error).lower()


def _is_rejection(error: ServerError) -> bool:
    return error.status in (400, 413, 422) or (error.status == 500 and _TOO_LONG.search(str(error)) is not None)


def _attempts(error: ServerError) -> int:
    if _is_rejection(error):
        return 1
    if isinstance(error, _SlowError):
        return _TIMEOUT_ATTEMPTS
    if error.status == 429:
        return 1 if error.code == "insufficient_quota" else RATE_LIMIT_ATTEMPTS
    return 1 if error.status and error.status < 500 and error.status not in (408, 409) else FAULT_ATTEMPTS


def seconds_to_wait(headers: Mapping[str, str]) -> float:
    """What a reply's Retry-After headers ask for, or 0."""
    readings: tuple[Callable[[], float], ...] = (
        lambda: float(headers["retry-after-ms"]) / 1000,
        lambda: float(headers["retry-after"]),
        lambda: parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time(),
    )
    for read in readings:
        with suppress(KeyError, ValueError, OverflowError):
            if math.isfinite(seconds := read()):
                return max(seconds, 0.0)
    return 0.0
