"""Who may change a store over HTTP, and how much they may send."""

import asyncio
from pathlib import Path

import httpx
import pytest

from eragraph.building import uploads
from eragraph.http.server import build_application
from eragraph.http.uploads import Writing
from eragraph.serving.process import FederatorSettings, ServerSettings
from eragraph.shared.rpc.security import Address
from support.commands import TIMEOUT, run
from support.servers import Servers, eventually
from support.stores import write_files

FILE = {"params": {"name": "memo.txt"}, "content": b"Norvik met."}
BYTES = {"Content-Type": "application/octet-stream"}
ROUTES = [
    ("POST", "/api/uploads", {**FILE, "headers": BYTES}),
    ("GET", "/api/uploads", {}),
    ("DELETE", f"/api/uploads/{'0' * 32}", {}),
    ("POST", "/api/uploads/read", {"json": {}}),
    ("POST", "/api/build", {"json": {"remove": ["0" * 16]}}),
    ("DELETE", "/api/build", {}),
]


def client(server):
    return httpx.Client(base_url=server.http, timeout=TIMEOUT, trust_env=False)


def statuses(web, **headers):
    return {
        web.request(method, path, **given | {"headers": given.get("headers", {}) | headers}).status_code
        for method, path, given in ROUTES
    }


def test_a_new_store_is_made_only_by_an_upload_from_its_own_page(tmp_path):
    store = tmp_path / "mistyped/store"
    with Servers(tmp_path) as servers, client(servers.store(store)) as web:
        for headers in (
            {"Origin": "https://other.example"},
            {"Origin": "null"},
            {"Sec-Fetch-Site": "same-site"},
            {"Host": "rebound.example"},
            {"X-Forwarded-For": "192.0.2.1"},
        ):
            assert statuses(web, **headers) == {403}
        for kind in ("text/plain", "multipart/form-data", "application/x-www-form-urlencoded"):
            assert web.post("/api/uploads", **FILE, headers={"Content-Type": kind}).status_code == 415
        asked = web.post("/api/answers", json={"question": "Who met?"}).headers["location"]
        eventually(lambda: web.get(asked).json()["state"] != "running")
        assert "Add documents first" in web.post("/api/briefs", json={"name": "A"}).json()["error"]["message"]
        assert not store.parent.exists()

        assert web.post("/api/uploads", **FILE, headers=BYTES).status_code == 201
        assert web.get("/api/abilities").json() == {"why_not_keep": None, "why_not_write": None}
        refused = web.post("/api/build", json={"correct": [{"document": "0" * 16, "date": "soon"}]})
        assert refused.status_code == 400 and "not a period" in refused.text
        assert [web.post("/api/uploads/read", json={}).status_code for _ in range(2)] == [202, 409]
        web.delete("/api/build")
        assert web.get("/api/build").json()["error"] == "It was stopped."


def test_behind_a_proxy_writing_is_off_until_it_is_turned_on_with_a_token(web, tmp_path):
    assert statuses(web) == {403} and "--writable" in web.get("/api/abilities").json()["why_not_write"]
    with Servers(tmp_path) as servers:
        flags = "--allow-host", "docs.example.org", "--writable"
        server = servers.store(tmp_path / "store", *flags, env={"ERAGRAPH_TOKEN": "sesame"})
        with client(server) as own:
            assert statuses(own) == {401} and not (tmp_path / "store").exists()
            headers = BYTES | {"Authorization": "Bearer sesame", "X-Forwarded-For": "192.0.2.1"}
            assert own.post("/api/uploads", **FILE, headers=headers).status_code == 201


def test_a_federator_alone_neither_writes_nor_keeps_without_a_state_folder(troubled_web):
    assert statuses(troubled_web) == {403}
    assert "--state DIR" in troubled_web.get("/api/abilities").json()["why_not_keep"]
    assert "--state DIR" in troubled_web.post("/api/briefs", json={"name": "A"}).json()["error"]["message"]


@pytest.mark.parametrize(
    ("given", "refusal"),
    [
        ({"http": Address("0.0.0.0", 1)}, "--writable"),
        ({"writable": False}, "--read-only"),
        ({"is_copy": True, "writable": True}, "bucket"),
    ],
)
def test_other_servers_that_may_not_write(given, refusal):
    here = Address("127.0.0.1", 1)
    assert refusal in FederatorSettings(ServerSettings(here), **{"http": here, "store": Path()} | given).why_not_write()


@pytest.mark.parametrize(
    ("folder", "flags", "fault"),
    [("docs", [], "is not empty"), ("new", ["--read-only"], "is not a store"), ("new", ["--writable"], "--token-file")],
)
def test_serve_refuses_to_start(tmp_path, folder, flags, fault):
    write_files(tmp_path / "docs")
    ports = "--listen", "127.0.0.1:0", "--http", "127.0.0.1:0"
    assert fault in run("serve", "--store", tmp_path / folder, *ports, *flags, status=None).stderr
    assert not (tmp_path / "new").exists()


def test_a_file_of_no_stated_length_is_cut_off_at_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(uploads, "MOST_FILE_BYTES", 1000)
    sent = []

    async def endless():
        while True:
            sent.append(100)
            yield bytes(100)

    async def send():
        application = build_application(None, None, tmp_path / "store", Writing(""))
        async with httpx.AsyncClient(transport=httpx.ASGITransport(application), base_url="http://localhost") as web:
            return await web.post("/api/uploads?name=a.txt", content=endless(), headers=BYTES)

    assert asyncio.run(send()).status_code == 413
    assert sum(sent) == 1100 and not (tmp_path / "store").exists()
