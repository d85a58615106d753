import re
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from eragraph import index
from eragraph.ingest import sources
from eragraph.ingest.read import read_sources
from eragraph.ingest.sources import fetch, locate
from eragraph.shared.errors import InputError
from eragraph.shared.periods import Calendar
from support.stores import actions, documents, holding

PAGE = "<html><title>News</title><p>Sales rose in the café trade.</p></html>".encode("cp1252")


class Site(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        path, _, query = self.path.partition("?")
        is_refused = path.startswith("/private") and "token=hunter2" not in query
        self.send_response(403 if is_refused else {"/missing": 404, "/moved/2024-Q2": 302}.get(path, 200))
        self.send_header("Location", "/2024-Q1")
        self.send_header("Content-Type", "text/html; charset=windows-1252")
        if self.path == "/cut":
            self.send_header("Content-Length", "9999")
        self.end_headers()
        with suppress(ConnectionError):
            self.wfile.write(PAGE)
            if self.path == "/slow":
                self.rfile.read(1)
            while self.path == "/endless":
                self.wfile.write(PAGE * 100)


@pytest.fixture
def site(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Site) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_page_that_fails_is_reported_and_the_rest_go_on(site):
    reading = read_sources([f"{site}/{path}" for path in ("2024-Q1", "missing", "cut", "moved/2024-Q2")], Calendar())
    assert [(d.title, d.date.start.month) for d in reading.documents] == [("News", 1), ("News", 4)]
    assert "café" in reading.documents[0].text
    reasons = {item.source.removeprefix(site): item.reason for item in reading.failed}
    assert "404" in reasons["/missing"] and "could not be fetched" in reasons["/cut"]


def test_limits_of_time_and_size(site):
    with pytest.raises(InputError, match="did not arrive"):
        fetch(f"{site}/slow", seconds=0.2)
    with pytest.raises(InputError, match="more than 1 MB"):
        fetch(f"{site}/endless", most_bytes=1 << 20)


def test_a_password_in_an_address_is_not_kept(site):
    with pytest.raises(InputError, match="password") as refusal:
        read_sources([site.replace("//", "//ida:hunter2@")], Calendar())
    assert "hunter2" not in str(refusal.value)


def test_a_secret_in_an_address_is_sent_and_is_neither_stored_nor_shown(site, tmp_path):
    store, page = tmp_path / "store", f"{site}/private/2024-Q1"
    summary = index([f"{page}?id=7&token=hunter2#hunter2", f"{site}/missing?t=hunter2"], store)
    assert "hunter2" not in repr(summary) and not holding(store, "hunter2")
    assert [document.source for document in documents(store)["2024-Q1"]] == [f"{page}?id=7"]
    renewed = index(f"{page}?id=7&token=hunter2&X-Amz-Signature=1", store)
    assert actions(renewed) == {"2024-Q1": "unchanged"} and not renewed.skipped
    assert len({locate(f"{page}?doc={n}") for n in (1, 2)} | {locate(locate(f"{page}?doc=1"))}) == 2


def test_a_secret_that_an_earlier_release_stored_goes_when_the_address_is_read_again(site, tmp_path, monkeypatch):
    store, address = tmp_path / "store", f"{site}/private/2024-Q1?token=hunter2"
    with monkeypatch.context() as patch:
        patch.setattr(sources, "_PLAIN_PARAMETER", re.compile(".*"))
        index(address, store)
    assert holding(store, "hunter2")
    assert index(address, store).periods[0].moved == 1 and not holding(store, "hunter2")
