"""The objects under one prefix of an S3-compatible bucket, and the notes that servers leave there of their copies."""

import base64
import hashlib
import json
import re
import secrets
import socket
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from shutil import copyfileobj
from typing import Any

from eragraph.partition_server.store.layout import SETTINGS
from eragraph.shared.documents import short_hash
from eragraph.shared.errors import EragraphError, UnavailableError, UsageError

try:
    import boto3
    from boto3.exceptions import Boto3Error
    from boto3.s3.transfer import TransferConfig
    from botocore.config import Config
    from botocore.exceptions import BotoCoreError, ClientError
except ModuleNotFoundError as error:
    raise EragraphError('A store in a bucket needs the extra "s3". Run `pip install ".[s3]"` in a clone.') from error

_CONFIG = Config(
    connect_timeout=5,
    read_timeout=60,
    retries={"total_max_attempts": 3, "mode": "standard"},
    # Many compatible servers do not know the newer checksums, and every manifest has its own.
    request_checksum_calculation="when_required",
    response_checksum_validation="when_required",
)
_MISSING, _UNCHANGED = ("NoSuchKey",), ("304", "NotModified")
_CONFLICT = ("PreconditionFailed", "ConditionalRequestConflict", "NoSuchKey")
_DENIED = "AccessDenied"
_MOST_DELETED = 1000

POLL_SECONDS = 2.0
"""How often a running server looks at the bucket."""

_COPIES, _PROBES = "copies", "probes"
# A running server has dropped its copy by then, unless it is still downloading a large replacement.
_PATIENCE_SECONDS = 5 * POLL_SECONDS


@dataclass(frozen=True, slots=True)
class ObjectVersion:
    content: bytes
    tag: str


class Bucket:
    """Every failure is an `UnavailableError`, so that an outage is never taken for damage or absence."""

    def __init__(self, address: str) -> None:
        """`address` is `BUCKET/PREFIX`."""
        bucket, *parts = [part for part in address.split("/") if part] or [""]
        if not re.fullmatch(r"[\w.-]+", bucket, re.ASCII) or {".", ".."} & {bucket, *parts}:
            raise UsageError(f'"s3://{address}" does not name a bucket. Write s3://BUCKET/PREFIX.')
        self.name = f"s3://{'/'.join([bucket, *parts])}"
        self._bucket, self._prefix = bucket, "".join(f"{part}/" for part in parts)
        with self._calling():
            try:
                self._client = boto3.Session().client("s3", config=_CONFIG)
            except ValueError as error:
                raise UsageError(f"{error}. Set AWS_ENDPOINT_URL to an address such as https://HOST:PORT.") from error
        self._client.meta.events.register("before-sign.s3.DeleteObjects", _add_md5)

    def get(self, key: str, known: ObjectVersion | None = None) -> ObjectVersion | None:
        """None if there is no such object. One that is still `known` is not sent again."""
        condition: dict[str, Any] = {"IfNoneMatch": known.tag} if known else {}
        with self._getting(key, *_UNCHANGED) as refusal:
            reply = self._client.get_object(**self._at(key), **condition)
            return ObjectVersion(reply["Body"].read(), reply["ETag"])
        return known if refusal[0] in _UNCHANGED else None

    def put(self, key: str, content: bytes) -> None:
        with self._calling():
            self._client.put_object(**self._at(key), Body=content)

    def swap(self, key: str, before: ObjectVersion | None, content: bytes) -> bool:
        """Write an object only if it is still as it was read."""
        condition: dict[str, Any] = {"IfMatch": before.tag} if before else {"IfNoneMatch": "*"}
        with self._calling(*_CONFLICT) as refusal:
            self._client.put_object(**self._at(key), Body=content, **condition)
        return not refusal

    def require_swaps(self) -> None:
        """Some servers take a conditional write and ignore its condition. There, two writers would undo each other."""
        key = f"{_PROBES}/{secrets.token_hex(8)}"
        self.put(key, b"")
        try:
            ignored = any(self.swap(key, before, b"") for before in (None, ObjectVersion(b"", f'"{"0" * 32}"')))
        finally:
            self.delete([key])
        if ignored:
            raise UnavailableError(
                f"The server of {self.name} ignores conditional writes (If-Match and If-None-Match), so two writers "
                "could lose each other's periods. Upgrade it, or keep the store in a folder. Nothing was changed."
            )

    def download(self, key: str, path: Path) -> None:
        """Writes nothing if there is no such object."""
        with self._getting(key):
            body = self._client.get_object(**self._at(key))["Body"]
            with path.open("wb") as file:
                copyfileobj(body, file, 1 << 20)

    def upload(self, path: Path, key: str) -> None:
        with self._calling(), path.open("rb") as file:
            self._client.upload_fileobj(file, **self._at(key), Config=TransferConfig(use_threads=False))

    def keys(self, folder: str) -> list[str]:
        """Of all objects below a folder."""
        with self._calling():
            listing = self._client.get_paginator("list_objects_v2")
            pages = listing.paginate(Bucket=self._bucket, Prefix=f"{self._prefix}{folder}/")
            return [found["Key"].removeprefix(self._prefix) for page in pages for found in page.get("Contents", ())]

    def delete(self, keys: Iterable[str]) -> None:
        objects = [{"Key": self._prefix + key} for key in keys]
        for start in range(0, len(objects), _MOST_DELETED):
            with self._calling():
                batch: Any = {"Objects": objects[start : start + _MOST_DELETED], "Quiet": True}
                if refused := self._client.delete_objects(Bucket=self._bucket, Delete=batch).get("Errors"):
                    raise self._unavailable(f"{refused[0]['Key']} was not deleted: {refused[0].get('Message')}")

    def keeps_versions(self) -> bool:
        """False too if the server will not say."""
        with self._calling(_DENIED, "NotImplemented", "MethodNotAllowed"):
            return "Status" in self._client.get_bucket_versioning(Bucket=self._bucket)
        return False

    def _at(self, key: str) -> dict[str, Any]:
        return {"Bucket": self._bucket, "Key": self._prefix + key}

    @contextmanager
    def _getting(self, key: str, *expected: str) -> Iterator[list[str]]:
        """To a caller who may not list the bucket, S3 says "denied" of an object that is only missing.

        That reading is taken for any object but `store.json`, which is read first and so shows that the keys are good.
        """
        with self._calling(*_MISSING, *expected, *(() if key == SETTINGS else (_DENIED,))) as refusal:
            yield refusal
        if refusal == [_DENIED]:
            with self._calling(_DENIED) as unlisted:
                self._client.list_objects_v2(Bucket=self._bucket, Prefix=self._prefix + key, MaxKeys=1)
            if not unlisted:
                raise self._denied(f"{key} may not be read")

    @contextmanager
    def _calling(self, *expected: str) -> Iterator[list[str]]:
        """A refusal with an expected code ends the block, and is left in the list."""
        refusal: list[str] = []
        try:
            yield refusal
        except ClientError as error:
            fault = error.response.get("Error", {})
            code = fault.get("Code", "")
            if code not in expected:
                raise (self._denied if code == _DENIED else self._unavailable)(fault.get("Message") or code) from error
            refusal.append(code)
        except (BotoCoreError, Boto3Error) as error:
            raise self._unavailable(str(error)) from error

    def _denied(self, cause: str) -> UnavailableError:
        return UnavailableError(
            f"{self.name} cannot be used: {cause.rstrip('.')}. Reading needs s3:GetObject, and writing also needs "
            "s3:PutObject, s3:DeleteObject and s3:ListBucket. Without s3:ListBucket, a store that does not exist "
            "is refused in this way too."
        )

    def _unavailable(self, cause: str) -> UnavailableError:
        return UnavailableError(
            f"{self.name} cannot be used: {cause.rstrip('.')}. "
            "Check that the bucket exists, and AWS_ENDPOINT_URL, AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY."
        )


def report_copy(bucket: Bucket, folder: Path, generations: Mapping[str, list[str]]) -> None:
    """Note what a server has downloaded, so that a removal can follow it up."""
    note = {"host": socket.gethostname(), "folder": str(folder), "generations": generations}
    bucket.put(_key(folder), json.dumps(note).encode())


def withdraw_copy(bucket: Bucket, folder: Path) -> None:
    bucket.delete([_key(folder)])


def outdated_copies(bucket: Bucket, current: Mapping[str, str]) -> list[str]:
    """Wait for servers to drop all but these generations of these periods, and name those that do not."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    keys = bucket.keys(_COPIES)
    while True:
        late = {key: sentence for key in keys if (sentence := _describe(bucket, key, current))}
        if not late or time.monotonic() > deadline:
            return list(late.values())
        keys = list(late)
        time.sleep(POLL_SECONDS / 4)


def _add_md5(request: Any, **_: object) -> None:
    """boto3 sends a CRC instead, and older servers, such as MinIO, refuse to delete without this header."""
    digest = hashlib.md5(request.body, usedforsecurity=False).digest()
    request.headers["Content-MD5"] = base64.b64encode(digest).decode()


def _describe(bucket: Bucket, key: str, current: Mapping[str, str]) -> str | None:
    found = bucket.get(key)
    if found is None:
        return None
    try:
        note = json.loads(found.content)
        labels = [label for label in current if set(note["generations"].get(label, ())) - {current[label]}]
        place = f"{note['folder']} on {note['host']}"
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        return f"{bucket.name}/{key}, a server's note of its copy, cannot be read. Delete it."
    if not labels:
        return None
    return (
        f"{place} still holds an earlier copy of {', '.join(labels)}. A server that runs there drops it; "
        f"otherwise delete that folder, and then {bucket.name}/{key}."
    )


def _key(folder: Path) -> str:
    return f"{_COPIES}/{short_hash(socket.gethostname(), folder)}.json"
