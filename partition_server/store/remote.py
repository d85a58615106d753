"""A store in a bucket. Writers take no lock: of two that change one period, the later is told to run again."""

import json
import re
import secrets
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from eragraph.partition_server.format.manifest import FILES, MANIFEST, BuildSettings, checksum, read_manifest
from eragraph.partition_server.store import Publication, UnfinishedError, layout, overtaken
from eragraph.partition_server.store.bucket import Bucket, ObjectVersion, outdated_copies
from eragraph.partition_server.store.layout import CACHE, PARTITIONS, SETTINGS
from eragraph.partition_server.store.removals import from_rows, to_rows, updated, updated_copies
from eragraph.shared.api.partition import Removal
from eragraph.shared.errors import EragraphError, StoreError, UnavailableError

_UPLOAD = re.compile(r"[0-9a-f]{8,64}-[0-9a-f]{16}")
# Each lost race means that another writer has published, so only a faulty server refuses this often.
_MOST_ATTEMPTS = 200
_CACHED = re.compile(r"\w[\w.-]*", re.ASCII)


@dataclass(frozen=True, slots=True)
class Root:
    """A bucket's `store.json`, which holds every period's pointer: a bucket can swap only one object at a time."""

    settings: BuildSettings
    periods: Mapping[str, str]
    """Each period's folder, `GENERATION-UPLOAD`. No name is used twice, so clearing one away harms no other writer."""
    discarded: tuple[str, ...] = ()
    """Folders, as `PERIOD/NAME`, that are yet to be deleted."""
    removals: Sequence[Removal] = ()
    copies: Mapping[str, Sequence[str]] = field(default_factory=dict)


def generation_of(upload: str) -> str:
    return upload.partition("-")[0]


def _is_own_folder(path: str) -> bool:
    """Whether `PERIOD/NAME` is a folder that a writer makes."""
    label, _, name = path.partition("/")
    return layout.is_period(label) and (name == CACHE or _UPLOAD.fullmatch(name) is not None)


def parse_root(content: bytes, store: str) -> Root:
    settings, saved = layout.parse_store_settings(content, store), json.loads(content)
    if "periods" not in saved:
        raise StoreError(
            f"{store} is a plain copy of a folder. Download it, and put it into an empty prefix with "
            "`eragraph publish DIR --store s3://BUCKET/PREFIX`."
        )
    try:
        removals, copies = from_rows(saved.get("removals", ())), dict(saved.get("copies", {}))
        root = Root(settings, dict(sorted(saved["periods"].items())), tuple(saved["discarded"]), removals, copies)
        uploads = {f"{label}/{name}" for label, name in root.periods.items() if _UPLOAD.fullmatch(name)}
        if len(uploads) < len(root.periods) or not all(map(_is_own_folder, (*uploads, *root.discarded))):
            raise ValueError("it names a folder that no store has")
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise StoreError(f"{SETTINGS} in {store} is damaged: {error}. Restore it from a copy.") from error
    return root


def _format_root(root: Root) -> bytes:
    saved = json.loads(layout.format_store_settings(root.settings))
    saved |= {"periods": dict(sorted(root.periods.items())), "discarded": root.discarded}
    return json.dumps({**saved, "removals": to_rows(root.removals), "copies": root.copies}).encode()


class RemoteStore:
    def __init__(self, bucket: Bucket) -> None:
        self.bucket, self.name = bucket, bucket.name
        self._known: tuple[ObjectVersion | None, Root | None] = None, None

    def root(self) -> tuple[ObjectVersion | None, Root | None]:
        """As it is now."""
        version = self.bucket.get(SETTINGS, self._known[0])
        if version != self._known[0]:
            self._known = version, parse_root(version.content, self.name) if version else None
        return self._known

    def settings(self) -> BuildSettings | None:
        root = self.root()[1]
        return root.settings if root else None

    def periods(self) -> list[str]:
        return list(self._now().periods)

    def lost(self) -> Mapping[str, int]:
        """A period whose objects are gone still has its pointer, and so is damaged like any other."""
        return {}

    def removals(self) -> Sequence[Removal]:
        return self._now().removals

    def copies(self) -> Mapping[str, Sequence[str]]:
        return self._now().copies

    def cached(self) -> list[str]:
        paths = (key.split("/") for key in self.bucket.keys(PARTITIONS))
        return sorted({path[1] for path in paths if path[2:3] == [CACHE] and layout.is_period(path[1])})

    def list_own(self, folder: str) -> list[str]:
        return [key.removeprefix(f"{folder}/") for key in self.bucket.keys(folder)]

    def read_own(self, name: str) -> bytes | None:
        found = self.bucket.get(name)
        return found.content if found else None

    def write_own(self, name: str, content: bytes | None) -> None:
        if content is None:
            self.bucket.delete([name])
        else:
            self.bucket.put(name, content)

    def restrict(self, sources: Collection[str]) -> list[str]:
        """Who may read a bucket is for its policy to say."""
        return []

    def generation(self, label: str) -> str | None:
        return generation_of(self._upload(label)) or None

    @contextmanager
    def fetch(self, label: str, generation: str, names: Collection[str] = ()) -> Iterator[Path]:
        with TemporaryDirectory(prefix="eragraph-") as scratch:
            (folder := Path(scratch, generation)).mkdir()
            self.download(label, self._upload(label), folder, names)
            yield folder

    def download(self, label: str, upload: str, folder: Path, names: Collection[str] = ()) -> None:
        for name in names or (MANIFEST, *FILES):
            self.bucket.download(f"{PARTITIONS}/{label}/{upload}/{name}", folder / name)

    @contextmanager
    def cache(self, label: str) -> Iterator[Path]:
        prefix = f"{PARTITIONS}/{label}/{CACHE}"
        with TemporaryDirectory(prefix="eragraph-") as scratch:
            folder = Path(scratch)
            for key in self.bucket.keys(prefix):
                if _CACHED.fullmatch(name := key.removeprefix(f"{prefix}/")):
                    self.bucket.download(key, folder / name)
            before = _checksums(folder)
            try:
                yield folder
            finally:
                after = _checksums(folder)
                for name, _ in after.items() - before.items():
                    self.bucket.upload(folder / name, f"{prefix}/{name}")
                self.bucket.delete(f"{prefix}/{name}" for name in before.keys() - after.keys())

    @contextmanager
    def writing(
        self, labels: Collection[str] | None, settings: BuildSettings, waiting: Callable[[str], None]
    ) -> Iterator["_RemoteWriter"]:
        began = _expected(self.root()[1], settings)
        self.bucket.require_swaps()
        with TemporaryDirectory(prefix="eragraph-") as scratch:
            yield _RemoteWriter(self, Path(scratch), began, labels is None)

    def recover(self) -> list[str]:
        version, root = self.root()
        if root and root.discarded:
            self.bucket.require_swaps()
            self.discard(root.discarded)
            # Should another writer get in first, the list stays, and is merely gone through again.
            self.bucket.swap(SETTINGS, version, _format_root(replace(root, discarded=())))
        return []

    def make_room(self, labels: Collection[str]) -> None:
        """A bucket does not fill."""

    def leftovers(self, labels: Collection[str]) -> list[str]:
        periods = self._now().periods
        current = {label: periods.get(label, "") for label in labels}
        found = outdated_copies(self.bucket, {label: generation_of(upload) for label, upload in current.items()})
        for label, upload in current.items():
            found += [
                f"{self.name}/{PARTITIONS}/{folder} is the upload of a build that is running or was killed. "
                f"It goes with the next change to {label}; if no build is running, you may delete it."
                for folder in sorted(self.folders(label) - {f"{label}/{upload}", f"{label}/{CACHE}"})
            ]
        if self.bucket.keeps_versions():
            found.append(
                f"The bucket of {self.name} keeps versions of deleted objects. Expire them with a lifecycle rule."
            )
        return found

    def folders(self, label: str) -> set[str]:
        """A period's folders, each as `PERIOD/NAME`."""
        paths = {"/".join(key.split("/")[1:3]) for key in self.bucket.keys(f"{PARTITIONS}/{label}")}
        return set(filter(_is_own_folder, paths))

    def discard(self, folders: Collection[str]) -> None:
        self.bucket.delete([key for folder in folders for key in self.bucket.keys(f"{PARTITIONS}/{folder}")])

    def _upload(self, label: str) -> str:
        return self._now().periods.get(label, "")

    def _now(self) -> Root:
        return self.root()[1] or Root(BuildSettings(""), {})


class _RemoteWriter:
    def __init__(self, store: RemoteStore, staging: Path, began: Root, whole: bool) -> None:
        self.staging = staging
        self._store, self._began, self._whole = store, began, whole

    def publish(self, publication: Publication) -> None:
        # Listed before the swap: whoever is uploading these began too early, and will be overtaken.
        old = {folder for label in publication.generations for folder in self._store.folders(label)}
        old -= {f"{label}/{CACHE}" for label, staged in publication.generations.items() if staged}
        staged = {label: folder for label, folder in publication.generations.items() if folder}
        uploads = {label: f"{read_manifest(staged[label]).generation}-{secrets.token_hex(8)}" for label in staged}
        caches = {f"{PARTITIONS}/{label}/{CACHE}": folder for label, folder in publication.caches.items()}
        replies = {f"{prefix}/{path.name}": path for prefix, folder in caches.items() for path in folder.iterdir()}
        try:
            for label, folder in staged.items():
                for name in (*FILES, MANIFEST):
                    self._store.bucket.upload(folder / name, f"{PARTITIONS}/{label}/{uploads[label]}/{name}")
            for key, path in replies.items():
                self._store.bucket.upload(path, key)
            self._commit(publication, uploads, old)
        except UnfinishedError:
            raise
        except EragraphError:
            with suppress(UnavailableError):
                self._store.discard([f"{label}/{upload}" for label, upload in uploads.items()])
            raise
        with _unfinished("The change is published, but old generations remain"):
            bucket = self._store.bucket
            bucket.delete([key for prefix in caches for key in bucket.keys(prefix) if key not in replies])
            self._store.recover()

    def _commit(self, publication: Publication, uploads: dict[str, str], old: set[str]) -> None:
        for _ in range(_MOST_ATTEMPTS):
            version, found = self._store.root()
            now = _expected(found, self._began.settings)
            for label in {*now.periods, *self._began.periods} if self._whole else publication.generations:
                if now.periods.get(label) != self._began.periods.get(label):
                    raise overtaken(f"period {label}")
            others = {label: name for label, name in now.periods.items() if label not in publication.generations}
            discarded, removals = tuple(sorted({*now.discarded, *old})), updated(now.removals, publication)
            copies = updated_copies(now.copies, publication)
            root = Root(publication.settings or now.settings, others | uploads, discarded, removals, copies)
            with _unfinished("The change may or may not be published"):
                if self._store.bucket.swap(SETTINGS, version, _format_root(root)) or self._landed(root, publication):
                    return
        raise overtaken("the store")

    def _landed(self, wanted: Root, publication: Publication) -> bool:
        """A write whose reply was lost is sent again, and then refused on account of itself."""
        now = self._store.root()[1]
        return (
            now is not None
            and now.settings == wanted.settings
            and (bool(publication.generations) or now == wanted)
            and all(now.periods.get(label) == wanted.periods.get(label) for label in publication.generations)
        )


def _expected(root: Root | None, settings: BuildSettings) -> Root:
    if root and root.periods and root.settings != settings:
        raise overtaken("the store's settings")
    return replace(root, settings=settings) if root else Root(settings, {})


@contextmanager
def _unfinished(state: str) -> Iterator[None]:
    try:
        yield
    except UnavailableError as error:
        raise UnfinishedError(f"{error}\n{state}. Run the command again.") from error


def _checksums(folder: Path) -> dict[str, str]:
    return {path.name: checksum(path) for path in folder.glob("*")}
