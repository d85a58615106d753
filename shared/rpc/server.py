"""Offers an object with one of the interfaces of `shared.api` as a gRPC service, behind a gate that bounds and
counts the work in hand."""

import asyncio
import logging
import secrets
import time
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import aclosing, asynccontextmanager, contextmanager
from functools import cache
from typing import Any

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from eragraph.shared import metrics
from eragraph.shared.api.answers import Update
from eragraph.shared.errors import EragraphError, OverloadedError
from eragraph.shared.logs import VALID_REQUEST_ID, log, request_id
from eragraph.shared.rpc.batch import BATCH, BatchServicer
from eragraph.shared.rpc.security import Address, Security, cannot_listen
from eragraph.shared.rpc.services import PARTITION, REQUEST_ID_KEY, Method, Service, to_status

MAX_REQUEST_BYTES = 16 << 20
# Calls in hand get this long to finish; Kubernetes allows 30 seconds before it kills.
STOP_SECONDS = 20.0
HEALTH_SECONDS = 1.0

_OPTIONS = (
    # Otherwise two servers share a port in silence.
    ("grpc.so_reuseport", 0),
    ("grpc.max_receive_message_length", MAX_REQUEST_BYTES),
    # Clients ping to learn whether the server is frozen.
    ("grpc.http2.max_ping_strikes", 0),
    ("grpc.keepalive_permit_without_calls", 1),
    # A client that vanishes must not hold its place among the calls in hand.
    ("grpc.keepalive_time_ms", 60_000),
)


@asynccontextmanager
async def serving(
    service: Service, servicer: object, listen: Address, security: Security, sound: Callable[[], bool] = lambda: True
) -> AsyncIterator[Address]:
    """Gives the real address. Enter it once `servicer` is loaded, so that an open port means loaded.

    The health service says SERVING of "" until the stop begins, and of the service's own name while it is `sound`.
    """
    security.check_listening(listen)
    server, name = grpc.aio.server(options=_OPTIONS), service.descriptor.full_name
    handlers = {m.rpc: _handler(m, getattr(servicer, m.name), security) for m in service.methods.values()}
    if batch := getattr(servicer, BATCH.name, None):
        handlers[BATCH.rpc] = _handler(BATCH, batch, security)
    server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler(name, handlers)])
    checks = health.aio.HealthServicer()
    health_pb2_grpc.add_HealthServicer_to_server(checks, server)
    reflection.enable_server_reflection((name, health.SERVICE_NAME, reflection.SERVICE_NAME), server)
    port = _bind(server, listen, security)
    reporter = asyncio.create_task(_report_health(checks, name, sound))
    await server.start()
    try:
        yield Address(listen.host, port)
    finally:
        reporter.cancel()
        await checks.enter_graceful_shutdown()
        await server.stop(STOP_SECONDS)


async def _report_health(checks: Any, name: str, sound: Callable[[], bool]) -> None:
    states, last = health_pb2.HealthCheckResponse, None
    while True:
        if (state := states.SERVING if sound() else states.NOT_SERVING) != last:
            await checks.set(name, last := state)
        await asyncio.sleep(HEALTH_SECONDS)


def _bind(server: grpc.aio.Server, listen: Address, security: Security) -> int:
    try:
        if not (security.certificate and security.key):
            return server.add_insecure_port(str(listen))
        credentials = grpc.ssl_server_credentials(
            [(security.key.read_bytes(), security.certificate.read_bytes())],
            security.client_ca.read_bytes() if security.client_ca else None,
            require_client_auth=security.client_ca is not None,
        )
        return server.add_secure_port(str(listen), credentials)
    except RuntimeError as error:
        raise cannot_listen(listen, "--listen", "the port could not be opened") from error


def _handler(
    method: Method, function: Callable[[Any], Any], security: Security
) -> "grpc.RpcMethodHandler[bytes, bytes]":
    """Messages are converted here and not by gRPC, which would report a bad one as the server's own fault."""

    async def reply(request: object, context: Any) -> bytes | None:
        if method.iterates:
            async with aclosing(function(request)) as items:
                async for item in items:
                    await context.write(method.reply.write(item))
        elif method.gathers:
            for item in await function(request):
                await context.write(method.reply.write(item))
        else:
            return method.reply.write(await function(request))
        return None

    async def handle(data: bytes, context: Any) -> bytes | None:
        metadata = dict(context.invocation_metadata())
        given = metadata.get(REQUEST_ID_KEY, "")
        request_id.set(given if VALID_REQUEST_ID.fullmatch(given) else "")
        if not security.accepts(metadata.get("authorization")):
            log(logging.WARNING, "token refused", method=method.name, peer=context.peer())
            await context.abort(grpc.StatusCode.UNAUTHENTICATED, "Send the header `authorization: Bearer TOKEN`.")
        try:
            return await reply(method.request.read(data), context)
        except EragraphError as error:
            await context.abort(*to_status(error))
            raise

    streams = method.iterates or method.gathers
    make: Any = grpc.unary_stream_rpc_method_handler if streams else grpc.unary_unary_rpc_method_handler
    handler: grpc.RpcMethodHandler[bytes, bytes] = make(handle)
    return handler


# Federators and probes poll with these. Refusing them would make a busy server look dead, and logging them would
# drown the rest.
_POLLS = ("describe", "list_partitions")


def gated(service: Service, servicer: object, max_calls: int, level: int) -> Any:
    """`servicer`, refusing at once any call beyond `max_calls`. Calls that succeed are logged at `level`."""
    gate = _Gate(service.descriptor.name, servicer, max_calls, level)
    metrics.IN_FLIGHT.labels(service.descriptor.name).set_function(lambda: gate.in_hand)
    guarded = service.implement(gate.guard)
    if service is PARTITION:
        # Batches are counted apart from the calls in them, which pass the gate one by one.
        guarded.batch = _Gate(service.descriptor.name, BatchServicer(guarded), max_calls, level).guard(BATCH)
    return guarded


@cache
def _labelled(metric: Any, *labels: str) -> Any:
    return metric.labels(*labels)


class _Gate:
    def __init__(self, name: str, servicer: object, max_calls: int, level: int) -> None:
        self._name, self._servicer, self._max_calls, self._level = name, servicer, max_calls, level
        self.in_hand = 0

    def guard(self, method: Method) -> Callable[[Any], Any]:
        async def call(request: object) -> Any:
            if method.name in _POLLS:
                return await getattr(self._servicer, method.name)(request)
            with self._admitted(method.name):
                return await getattr(self._servicer, method.name)(request)

        async def iterate(request: object) -> AsyncIterator[Any]:
            with self._admitted(method.name) as noted:
                async with aclosing(getattr(self._servicer, method.name)(request)) as replies:
                    async for reply in replies:
                        if isinstance(reply, Update) and reply.answer:
                            metrics.ANSWERS.labels(reply.answer.status).inc()
                            noted["status"] = reply.answer.status
                        yield reply

        return iterate if method.iterates else call

    @contextmanager
    def _admitted(self, method: str) -> Iterator[dict[str, object]]:
        if not request_id.get():
            request_id.set(secrets.token_hex(8))
        began, outcome, level = time.perf_counter(), "crashed", logging.ERROR
        noted: dict[str, object] = {}
        self.in_hand += 1
        try:
            if self.in_hand > self._max_calls:
                raise OverloadedError(
                    f"The server already has {self._max_calls} calls in hand. Try again shortly, or raise --max-calls."
                )
            yield noted
            outcome, level = "ok", self._level
        except EragraphError as error:
            # Only the class: a message may repeat the user's words.
            outcome, level = type(error).__name__, logging.WARNING
            raise
        except (asyncio.CancelledError, GeneratorExit):
            # A reader may well stop as soon as it has the whole answer.
            outcome, level = "ok" if noted else "cancelled", self._level
            raise
        finally:
            self.in_hand -= 1
            seconds = time.perf_counter() - began
            _labelled(metrics.CALLS, self._name, method, outcome).inc()
            _labelled(metrics.CALL_SECONDS, self._name, method).observe(seconds)
            log(level, "call", method=method, outcome=outcome, milliseconds=round(seconds * 1000, 1), **noted)
