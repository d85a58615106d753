"""`eragraph serve`, the supervisor."""

import os
import signal
import socket
import urllib.request

import pytest

from eragraph.client import connect, open_store
from eragraph.shared.errors import UnavailableError
from support.commands import run
from support.quarters import (
    CORRECTED_MARGIN,
    MARGINS,
    QUARTERS,
    QUESTION,
    failures,
    is_whole,
    make_store,
    margins,
    put,
    take_out,
)
from support.servers import ANY_PORT, eventually, is_running

VERBOSE = "--log-level", "info"


def recovers(client):
    try:
        return is_whole(client)
    except UnavailableError:
        return False


def test_a_store_is_followed_and_kept_running(servers, tmp_path):
    store = make_store(tmp_path / "store", QUARTERS[:2])
    server = servers.store(store, "--processes", 3, *VERBOSE)
    with connect(server.address) as client:
        with open_store(store) as embedded:
            assert client.ask(QUESTION) == embedded.ask(QUESTION)
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(server.http) as page:
            assert page.headers.get_content_type() == "text/html"
        first = server.children()

        for period in QUARTERS[2:]:
            put(store, period)
        at_once = client.ask(QUESTION)
        assert {*margins(at_once), *failures(at_once)} == set(QUARTERS)
        eventually(lambda: is_whole(client))
        assert first.items() < server.children().items() and len(server.logged("started")) == 4

        for name in ("2024-Q2", "federator"):
            os.kill(first[name], signal.SIGKILL)
        eventually(lambda: len(server.logged("started")) == 6)
        eventually(lambda: recovers(client))
        assert server.children()["2024-Q1"] == first["2024-Q1"]

        put(store, "2024-Q2", corrected=True)
        take_out(store, "2024-Q3")
        assert is_whole(client, {p: m for p, m in MARGINS.items() if p != "2024-Q3"} | {"2024-Q2": CORRECTED_MARGIN})
        eventually(lambda: not is_running(server.children()["2024-Q3"]))

    assert server.stop(signal.SIGINT) == 0
    assert not any(is_running(line["child"]) for line in server.logged("started"))


@pytest.mark.parametrize("loaded", [pytest.param(True, marks=pytest.mark.slow), False])
@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_nothing_outlives_it(servers, store, how, loaded):
    server = servers.store(store, "--processes", 1, *VERBOSE)
    eventually(lambda: len(server.logged("started")) == 2)
    if loaded:
        server.ready()
        os.kill(server.children()["2024-Q1"], signal.SIGSTOP)
    assert server.stop(how) == (0 if how == signal.SIGTERM else -how)
    eventually(lambda: not any(map(is_running, server.children().values())))


@pytest.mark.slow
def test_a_frozen_child_is_replaced(servers, store):
    server = servers.store(store, "--processes", 2, *VERBOSE)
    with connect(server.address) as client:
        os.kill(server.children()["2024-Q1"], signal.SIGSTOP)
        assert list(failures(client.ask(QUESTION))) == ["2024-Q1", "2024-Q3"]
        eventually(lambda: is_whole(client))
    assert "froze" in server.logged("restarting")[0]["reason"]


@pytest.mark.slow
def test_an_empty_store_is_served_until_it_fills(servers, tmp_path):
    store = make_store(tmp_path / "store", ())
    with connect(servers.store(store, "--processes", 1).address) as client:
        assert client.partitions() == []
        for period in QUARTERS:
            put(store, period)
        eventually(lambda: recovers(client))


@pytest.mark.parametrize(
    ("command", "status", "remedy"),
    [
        ("serve --store {missing} --read-only --listen {free} --http {free}", 1, "eragraph index"),
        ("serve --store {store} --listen {free} --http {busy}", 1, "another --http"),
        ("serve --store {store} --listen 0.0.0.0:0 --http {free}", 2, "--insecure"),
        ("partition serve {missing}", 1, "STORE/partitions/2024-Q1"),
        ("partition serve {store} --listen {busy}", 1, "another --listen"),
        ("partition serve {store} --listen 8641", 2, "HOST:PORT"),
        ("partition serve {store} --tls-cert {store}/store.json --tls-key {store}/store.json", 2, "PEM"),
        ("federator serve --listen {free}", 2, "--members FILE"),
        ("federator serve --members {missing} --listen {free}", 2, "cannot be read"),
    ],
)
def test_a_bad_start_names_its_remedy(store, tmp_path, command, status, remedy):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        busy = f"127.0.0.1:{taken.getsockname()[1]}"
        words = [w.format(store=store, missing=tmp_path / "no", free=ANY_PORT, busy=busy) for w in command.split()]
        assert remedy in run(*words, status=status).stderr
