"""Habits of real S3 servers that SeaweedFS lacks, imitated on loopback."""

import base64
import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from eragraph.partition_server.format.manifest import BuildSettings
from eragraph.partition_server.store.bucket import Bucket
from eragraph.partition_server.store.remote import RemoteStore
from eragraph.shared.errors import UnavailableError
from support.seaweed import environment


class Handler(BaseHTTPRequestHandler):
    """Denies every object, refuses a deletion that has no Content-MD5, and obeys only some conditions."""

    def do_PUT(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.server.written.add(self.path)
        if any(condition in self.headers for condition in self.server.obeys):
            self.reply(412, "<Error><Code>PreconditionFailed</Code></Error>")
        else:
            self.reply(200, "")

    def do_GET(self):
        if self.server.obeys is not None:
            self.reply(404, "<Error><Code>NoSuchKey</Code></Error>")
        elif "list-type" in self.path and self.server.may_list:
            self.reply(200, "<ListBucketResult/>")
        else:
            self.reply(403, "<Error><Code>AccessDenied</Code><Message>Access Denied</Message></Error>")

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if self.headers["Content-MD5"] == base64.b64encode(hashlib.md5(body).digest()).decode():
            self.server.deleted.append(body)
            self.reply(200, "<DeleteResult/>")
        else:
            self.reply(400, "<Error><Code>MissingContentMD5</Code></Error>")

    def reply(self, status, body):
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.may_list, server.deleted, server.obeys, server.written = False, [], None, set()
        threading.Thread(target=server.serve_forever, daemon=True).start()
        for name, value in environment(f"http://127.0.0.1:{server.server_port}").items():
            monkeypatch.setenv(name, value)
        yield server
        server.shutdown()


@pytest.fixture
def bucket(server):
    return Bucket("stores/notes")


def test_denied_means_missing_only_to_a_caller_who_may_not_list(server, bucket, tmp_path):
    bucket.download("partitions/2024-Q1/a/terms.parquet", tmp_path / "terms")
    assert bucket.get("partitions/2024-Q1/a/sources.bin") is None and not (tmp_path / "terms").exists()
    with pytest.raises(UnavailableError, match="Without s3:ListBucket, a store that does not exist"):
        bucket.get("store.json")
    server.may_list = True
    with pytest.raises(UnavailableError, match=r"sources\.bin may not be read"):
        bucket.get("partitions/2024-Q1/a/sources.bin")


def test_a_deletion_carries_content_md5(server, bucket):
    bucket.delete(["copies/a.json"])
    assert b"notes/copies/a.json" in server.deleted[0]


@pytest.mark.parametrize("obeys", [(), ("If-Match",), ("If-None-Match",)])
def test_a_server_that_ignores_a_condition_is_not_written_to(server, bucket, obeys):
    server.obeys = obeys
    with pytest.raises(UnavailableError, match="ignores conditional writes"):
        RemoteStore(bucket).writing(None, BuildSettings("any"), print).__enter__()
    [probe] = server.written
    assert probe.removeprefix("/stores/").encode() in server.deleted[0]


def test_a_server_that_obeys_both_conditions_is_written_to(server, bucket):
    server.obeys = "If-Match", "If-None-Match"
    with RemoteStore(bucket).writing(None, BuildSettings("any"), print) as writer:
        assert writer.staging.is_dir()
