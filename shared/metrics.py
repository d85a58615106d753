"""Prometheus metrics, and the small server that shows them."""

import socketserver
import ssl
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from typing import Any

from prometheus_client import Counter, Gauge, Histogram, MetricsHandler

from eragraph.shared.rpc.security import Address, Security, cannot_listen

# No label holds a period or an address: there may be thousands of them.
CALLS = Counter("eragraph_calls", "Calls that have ended.", ["service", "method", "outcome"])
CALL_SECONDS = Histogram(
    "eragraph_call_seconds",
    "How long calls took.",
    ["service", "method"],
    buckets=(0.001, 0.005, 0.025, 0.1, 0.25, 1, 2.5, 10, 60),
)
IN_FLIGHT = Gauge("eragraph_calls_in_flight", "Calls in hand.", ["service"])
ANSWERS = Counter("eragraph_answers", "Answers, by status.", ["status"])
PERIODS = Gauge("eragraph_periods", "Known periods, by whether they can be asked.", ["state"])
FAILOVERS = Counter("eragraph_failovers", "Calls that were repeated on another replica.")

SCRAPE_SECONDS = 10


@contextmanager
def serving_metrics(address: Address, security: Security) -> Iterator[Address]:
    """Serve `/metrics`, under the same TLS and token as the process's other ports."""
    security.check_listening(address)
    try:
        server = _MetricsServer(address, security)
    except OSError as error:
        raise cannot_listen(address, "--metrics", error.strerror or str(error)) from error
    with server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield Address(address.host, server.server_address[1])
        finally:
            server.shutdown()


class _MetricsServer(socketserver.ThreadingTCPServer):
    allow_reuse_address = daemon_threads = True

    def __init__(self, address: Address, security: Security) -> None:
        self.address_family, self.security = address.family, security
        self._tls: ssl.SSLContext | None = security.server_context()
        super().__init__((address.host, address.port), _Handler)

    def finish_request(self, request: Any, client_address: Any) -> None:
        request.settimeout(SCRAPE_SECONDS)
        try:
            with self._tls.wrap_socket(request, server_side=True) if self._tls else request as connection:
                super().finish_request(connection, client_address)
        except OSError:
            # A client that fails the handshake or hangs up is its own affair.
            return


class _Handler(MetricsHandler):
    server: _MetricsServer

    def do_GET(self) -> None:
        if self.server.security.accepts(self.headers.get("Authorization")):
            super().do_GET()
        else:
            self.send_error(HTTPStatus.UNAUTHORIZED)
