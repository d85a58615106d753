"""Files that were sent to a store. Each waits until it is built, and then stays while all its documents do.

A file is kept under a hash. Its name is only a label, by which it is dated and cited.
"""

import hashlib
import json
import os
import posixpath
import re
import shutil
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from threading import Lock
from typing import IO

from eragraph.ingest.sources import HIDDEN, Source
from eragraph.ingest.text import clean
from eragraph.partition_server.format.manifest import BuildSettings
from eragraph.partition_server.store import Store, current_ids, current_places, find_store, is_remote, layout
from eragraph.partition_server.store.layout import UPLOAD, UPLOADS, replace_durably
from eragraph.shared.errors import InputError, StoreError, UsageError

FORMAT = 1
KEY_PATTERN = r"^[0-9a-f]{32}$"
MOST_FILE_BYTES = 256 << 20
MOST_WAITING_BYTES, MOST_WAITING = 2 << 30, 5_000
MOST_NAME_CHARACTERS = 1_000
_WAITING = "waiting"
_RECORD = re.compile(r"[0-9a-f]{32}\.json")
_adding = Lock()


@dataclass(frozen=True, slots=True)
class ReadDocument:
    id: str
    title: str
    date: str | None
    date_origin: str
    version: str
    subject: str


@dataclass(frozen=True, slots=True)
class Upload:
    key: str
    name: str
    size: int
    is_read: bool = False
    count: int = 0
    """How many documents it gives."""
    documents: Sequence[ReadDocument] = ()
    """The first of them."""
    notes: Sequence[str] = ()
    """Why it gives none, or what was doubtful."""
    date_order: str | None = None


def label_of(name: str) -> str:
    """The name with the folders that it was dropped in. Refuses a file that no folder's build would read."""
    from eragraph.ingest.formats import check_known

    steps = [step for step in " ".join(clean(name).split()).replace("\\", "/").split("/") if step.strip(". ")]
    if not steps or len(name) > MOST_NAME_CHARACTERS:
        raise UsageError(f"A file needs a name, of at most {MOST_NAME_CHARACTERS:,} characters.")
    if any(step.startswith(HIDDEN) for step in steps):
        raise UsageError("It is a hidden file.")
    try:
        check_known(steps[-1])
    except InputError as error:
        raise UsageError(sentence(str(error))) from error
    return "/".join(steps)


def sentence(reason: str) -> str:
    return f"{reason[:1].upper()}{reason[1:].removesuffix('.')}."


def require_place(store: Path) -> None:
    """Uploads go into a store, an empty folder or a new one."""
    if layout.find_store_settings(store) is None and store.exists() and any(store.iterdir()):
        raise StoreError(
            f"{store} is not a store, and is not empty. Name a new folder to add documents on the web page, "
            "or make a store with `eragraph index PATH --store DIR`."
        )


class Waiting:
    """The uploads that are not built yet."""

    def __init__(self, store: Path) -> None:
        self._store, self._folder = store, store / UPLOADS / _WAITING

    def uploads(self) -> list[Upload]:
        found = []
        for path in (path for path in self._folder.glob("*.json") if _RECORD.fullmatch(path.name)):
            with suppress(FileNotFoundError):
                saved = json.loads(path.read_bytes())["upload"]
                found.append(Upload(**saved | {"documents": [ReadDocument(**one) for one in saved["documents"]]}))
        return sorted(found, key=lambda upload: (upload.name, upload.key))

    def require_room(self, size: int) -> None:
        if size > MOST_FILE_BYTES:
            raise UsageError(f"A file may have at most {MOST_FILE_BYTES >> 20} MB. Split it, or use `eragraph index`.")
        sizes = []
        with suppress(FileNotFoundError):
            sizes = [entry.stat().st_size for entry in os.scandir(self._folder) if "." not in entry.name]
        if len(sizes) >= MOST_WAITING or sum(sizes) + size > MOST_WAITING_BYTES:
            raise UsageError(
                f"At most {MOST_WAITING:,} files and {MOST_WAITING_BYTES >> 30} GB may wait. Build those first."
            )

    def add(self, name: str, content: IO[bytes]) -> Upload:
        """The first upload makes the store, for its owner alone: a browser does not say who may read a file."""
        name, size = label_of(name), content.seek(0, os.SEEK_END)
        content.seek(0)
        digest = hashlib.sha256(name.encode() + b"\0")
        while piece := content.read(1 << 20):
            digest.update(piece)
        upload = Upload(digest.hexdigest()[:32], name, size)
        if (self._folder.parent / upload.key).exists():
            raise UsageError("The store has this file already.")
        with _adding, self._explained():
            self.require_room(size)
            require_place(self._store)
            if layout.find_store_settings(self._store) is None:
                self._store.mkdir(0o700, parents=True, exist_ok=True)
                self._store.chmod(0o700)
                replace_durably(self._store / layout.SETTINGS, layout.format_store_settings(BuildSettings("")))
            layout.make_own_folder(self._store, self._folder)
            # The record comes first, so that no file is ever kept out of sight.
            self.save(upload)
            try:
                with (self._folder / upload.key).open("wb") as file:
                    content.seek(0)
                    shutil.copyfileobj(content, file)
                    file.flush()
                    os.fsync(file.fileno())
            except OSError:
                self.discard(upload.key)
                raise
        return upload

    def save(self, upload: Upload) -> None:
        content = json.dumps({"format": FORMAT, "upload": asdict(upload)})
        replace_durably(self._folder / f"{upload.key}.json", content.encode())

    def discard(self, key: str) -> None:
        for name in (key, f"{key}.json"):
            (self._folder / name).unlink(missing_ok=True)

    def content(self, upload: Upload) -> bytes:
        path = self._folder / upload.key
        if not path.exists() or path.stat().st_size != upload.size:
            raise InputError("it did not arrive whole. Add it again.")
        return path.read_bytes()

    def sources(self, uploads: Sequence[Upload]) -> list[Source]:
        by_name = {upload.name: upload for upload in self.uploads()}

        def source(upload: Upload) -> Source:
            def neighbour(path: str) -> bytes:
                other = by_name.get(posixpath.normpath(posixpath.join(posixpath.dirname(upload.name), path)))
                return self.content(other) if other else b""

            *folders, name = upload.name.split("/")
            location, dating = f"{UPLOAD}{upload.key}/{name}", tuple(one.removesuffix(".zip") for one in folders)
            return Source(upload.name, location, name, dating, self._folder / upload.key, neighbour=neighbour)

        return list(map(source, uploads))

    def keep(self, uploads: Sequence[Upload], periods: Collection[str]) -> None:
        """After they were built into these periods. One that only repeats other documents is not kept."""
        store, own = find_store(self._store), defaultdict[Path | None, list[str]](list)
        for label in periods:
            for document, place in zip(current_ids(store, label), current_places(store, label), strict=True):
                own[layout.upload_file(self._store, place)].append(document)
        repeated = {layout.upload_file(self._store, place): ids for place, ids in store.copies().items()}
        for upload in uploads:
            if ids := own.get(path := self._folder.parent / upload.key):
                record = {"format": FORMAT, "documents": [*ids, *repeated.get(path, ())]}
                replace_durably(path.with_suffix(".json"), json.dumps(record).encode())
                (self._folder / upload.key).replace(path)
            self.discard(upload.key)

    def purge(self, lost_at: Mapping[str, float]) -> None:
        """A build that is stopped just after it has published leaves its uploads waiting."""
        for upload in self.uploads():
            with suppress(FileNotFoundError):
                arrived = (self._folder / upload.key).stat().st_mtime
                if any(lost_at.get(document.id, 0.0) > arrived for document in upload.documents):
                    self.discard(upload.key)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise StoreError(f"{self._store} could not be written: {error.strerror}.") from error


def kept_uploads(store: Store) -> dict[str, list[str]]:
    """The name of each upload that was built, with the ids of the documents whose text it has."""
    records = {name: store.read_own(f"{UPLOADS}/{name}") for name in store.list_own(UPLOADS) if _RECORD.fullmatch(name)}
    try:
        return {
            f"{UPLOADS}/{name.removesuffix('.json')}": list(json.loads(content)["documents"])
            for name, content in records.items()
            if content
        }
    except (ValueError, KeyError, TypeError) as error:
        raise StoreError(f"A record in {store.name}/{UPLOADS} is damaged. Restore it, or delete the folder.") from error


def purge_uploads(store: Store) -> None:
    """A file goes as soon as one of its documents has. The store itself has the text of the others."""
    uploads = kept_uploads(store)
    lost_at = {one.document: one.lost_at for one in store.removals() if one.document not in one.heirs}
    gone = set(lost_at)
    if not is_remote(store.name):
        Waiting(Path(store.name)).purge(lost_at)
    if uploads and "" in gone:
        # The record does not list all that has left.
        with suppress(StoreError):
            held = {key for label in store.periods() for key in current_ids(store, label)}
            gone.update(() if store.lost() else (key for ids in uploads.values() for key in ids if key not in held))
    for name, ids in uploads.items():
        if not gone.isdisjoint(ids):
            store.write_own(name, None)
            store.write_own(f"{name}.json", None)
