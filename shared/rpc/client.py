"""Calls a gRPC server with dataclasses, and raises eragraph's own errors."""

from collections.abc import AsyncGenerator, AsyncIterator, Iterator
from contextlib import aclosing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import grpc

from eragraph.shared.api.answers import Question, Update
from eragraph.shared.errors import UnavailableError
from eragraph.shared.logs import request_id
from eragraph.shared.rpc.security import Address, Security
from eragraph.shared.rpc.services import FEDERATOR, REQUEST_ID_KEY, Method, from_status

_OPTIONS = {
    # Proxy variables would capture even loopback.
    "grpc.enable_http_proxy": 0,
    # One document is one message, however long it is.
    "grpc.max_receive_message_length": -1,
    # A restarted server is back in use within a second. Despite its name, the minimum limits one attempt to connect.
    "grpc.initial_reconnect_backoff_ms": 100,
    "grpc.max_reconnect_backoff_ms": 1000,
    "grpc.min_reconnect_backoff_ms": 5000,
    "grpc.dns_min_time_between_resolutions_ms": 1000,
    "grpc.service_config_disable_resolution": 1,
    "grpc.use_local_subchannel_pool": 1,
    "grpc.http2.max_pings_without_data": 0,
}


class Connection:
    """To one server, whose `role` is "federator" or "partition". It opens on first use, in that call's event loop.

    A server is taken for frozen when a ping, sent after `patience` seconds of silence, gets no reply in as long again.
    Pings are answered outside Python, so a server that is merely busy is not.
    """

    def __init__(
        self,
        address: Address,
        role: str,
        security: Security,
        patience: float,
        name: str = "",
        is_supervised: bool = False,
    ) -> None:
        """`name` is what the server's certificate says, if that is not the host of `address`."""
        security.check_connecting(address)
        self._address, self._role, self._security = address, role, security
        self._is_supervised = is_supervised
        pings = ("grpc.keepalive_time_ms", "grpc.keepalive_timeout_ms", "grpc.http2.ping_timeout_ms")
        self._options: dict[str, int | str] = {**_OPTIONS, **dict.fromkeys(pings, int(patience * 1000))}
        if name:
            self._options["grpc.default_authority"] = name
        self._channel: grpc.aio.Channel | None = None

    async def call(self, method: Method, request: object, deadline: float) -> Any:
        """The reply, or the list of them. Cancelling this cancels the work on the server."""
        if method.gathers:
            async with aclosing(self.stream(method, request, deadline)) as replies:
                return [reply async for reply in replies]
        with self._own_errors():
            send: Any = self._open().unary_unary(method.path)
            data = await send(method.request.write(request), timeout=deadline, metadata=self._metadata())
        return method.reply.read(data)

    async def stream(self, method: Method, request: object, deadline: float) -> AsyncGenerator[Any, None]:
        with self._own_errors():
            send: Any = self._open().unary_stream(method.path)
            call = send(method.request.write(request), timeout=deadline, metadata=self._metadata())
            try:
                while (data := await call.read()) is not grpc.aio.EOF:
                    yield method.reply.read(data)
            finally:
                call.cancel()

    async def close(self) -> None:
        if self._channel is not None:
            await self._channel.close(None)

    def _open(self) -> grpc.aio.Channel:
        if self._channel is None:
            # With the scheme given, a host that happens to be called "unix" is still a host.
            target, options, security = f"dns:///{self._address}", list(self._options.items()), self._security
            if security.connects_with_tls:
                files = _read(security.ca), _read(security.key), _read(security.certificate)
                self._channel = grpc.aio.secure_channel(target, grpc.ssl_channel_credentials(*files), options)
            else:
                self._channel = grpc.aio.insecure_channel(target, options)
        return self._channel

    def _metadata(self) -> tuple[tuple[str, str], ...]:
        token = self._security.token
        pairs = (("authorization", token and f"Bearer {token}"), (REQUEST_ID_KEY, request_id.get()))
        return tuple((key, value) for key, value in pairs if value)

    @contextmanager
    def _own_errors(self) -> Iterator[None]:
        try:
            yield
        except grpc.aio.AioRpcError as failure:
            raise from_status(failure, str(self._address), self._role, self._is_supervised) from None
        except grpc.aio.UsageError as error:
            raise UnavailableError(f"The connection to {self._address} has been closed.") from error


def _read(path: Path | None) -> bytes | None:
    return Path(path).read_bytes() if path else None


# Long enough for a global answer from a slow model. A server that has died or frozen is noticed much sooner.
DEADLINE_SECONDS = 1800.0
# Proxies drop clients that ping more often than this.
PATIENCE_SECONDS = 10.0


class RemoteFederator:
    """Implements `FederatorApi` for a federator in another process."""

    def __init__(self, address: str, security: Security = Security()) -> None:
        self._connection = Connection(Address.parse(address), "federator", security, PATIENCE_SECONDS)

    async def ask(self, request: Question) -> AsyncIterator[Update]:
        last = None
        async with aclosing(self._connection.stream(FEDERATOR.methods["ask"], request, DEADLINE_SECONDS)) as updates:
            async for update in updates:
                if update.answer:
                    last = update
                else:
                    yield update
        # Only once the call has ended: a caller that has its answer may close its loop, on which gRPC then trips.
        if last:
            yield last

    async def close(self) -> None:
        await self._connection.close()

    def __getattr__(self, name: str) -> Any:
        if name not in FEDERATOR.methods:
            raise AttributeError(name)
        return partial(self._connection.call, FEDERATOR.methods[name], deadline=DEADLINE_SECONDS)
