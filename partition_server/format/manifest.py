"""The manifest: written last, it says what a generation holds, how it was built, and vouches for every file in it."""

import errno
import hashlib
import json
import os
import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from datetime import date
from pathlib import Path
from typing import Any

from eragraph.shared.documents import short_hash
from eragraph.shared.errors import StoreError, UsageError
from eragraph.shared.periods import Calendar, DateRange, Period

FORMAT = 3
MANIFEST, DOCUMENTS, SOURCES = "manifest.json", "documents.parquet", "sources.bin"
TABLES = ("documents", "passages", "chunks", "terms", "entities", "relations", "communities", "hints")
INDEXES = ("passages", "entities", "relations", "communities", "hints")
FILES = frozenset([SOURCES, *(f"{name}.parquet" for name in TABLES), *(f"{name}.faiss" for name in INDEXES)])
_KEY_BYTES = 8

METHODS = ("fast", "llm")
"""The ways to extract and to report. An imported period names another."""


@dataclass(frozen=True, slots=True)
class BuildSettings:
    """With its documents, these decide all that a partition holds."""

    embedder: str
    """A sentence-transformers model or folder, or `openai:MODEL` for one on an OpenAI-compatible server."""
    calendar: Calendar = Calendar()
    chunk_size: int = 1200
    chunk_overlap: int = 100
    chunk_metadata: tuple[str, ...] = ()
    """Fields put before each chunk: title, subject, date or any metadata key."""
    chunk_size_includes_metadata: bool = False
    extractor: str = "fast"
    """"fast" or "llm"."""
    reporter: str = "fast"
    """"fast" or "llm"."""
    llm: str = ""
    """The name of the model that extracts or reports. Its address and key are never stored."""
    entity_types: tuple[str, ...] = ("organization", "person", "geo", "event")
    gleanings: int = 1
    field_delimiter: str = "<|>"
    record_delimiter: str = "##"
    completion_delimiter: str = "<|COMPLETE|>"
    merge_descriptions: str = "join"
    """"join" or "fullest"."""
    chunk_hints: bool = False


class NewerFormatError(StoreError):
    """Not damage: nothing may be rebuilt or removed to mend it."""


@dataclass(frozen=True, slots=True)
class Manifest:
    format: int
    period: Period
    generation: str
    settings: BuildSettings
    dimensions: int
    documents: int
    passages: int
    entities: int
    communities: int
    files: Mapping[str, str]
    """The SHA-256 of each file."""


def manifest_to_json(manifest: Manifest) -> str:
    period = manifest.period
    dates = {"label": period.label, "start": period.span.start.isoformat(), "end": period.span.end.isoformat()}
    return json.dumps({**asdict(manifest), "period": dates}, indent=1, ensure_ascii=False) + "\n"


def generation_id(manifest: Manifest) -> str:
    """A hash of all else in the manifest: equal builds get equal ids, and an altered manifest is noticed."""
    return _content_hash(json.loads(manifest_to_json(manifest)))


def read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST
    try:
        fields = json.loads(path.read_bytes())
        if fields["format"] > FORMAT:
            raise NewerFormatError(
                f"{folder} has format {fields['format']}, and this eragraph reads up to {FORMAT}. Upgrade eragraph."
            )
        if set(fields["files"]) != FILES or not re.fullmatch(r"[\w-]+", fields["period"]["label"]):
            raise ValueError("it names unexpected files")
        if _content_hash(fields) != fields["generation"]:
            raise ValueError("it has been altered")
        dates = fields["period"]
        span = DateRange(date.fromisoformat(dates["start"]), date.fromisoformat(dates["end"]))
        settings = saved_settings(fields["settings"])
        return Manifest(**{**fields, "period": Period(span, dates["label"]), "settings": settings})
    except OSError as error:
        raise StoreError(f"{path} cannot be read: {error.strerror}.") from error
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError, UsageError) as error:
        raise StoreError(f"{path} is damaged: {error}.") from error


def identify(folder: Path, label: str, generation: str) -> Manifest:
    """Read a manifest, and check that it is that of the generation that the folder was taken for."""
    try:
        manifest = read_manifest(folder)
    except NewerFormatError:
        raise
    except StoreError as error:
        raise StoreError(f"{label}: {error}") from error
    if (manifest.period.label, manifest.generation) != (label, generation):
        raise StoreError(
            f"{label} is damaged: in place of generation {generation} "
            f"it holds {manifest.generation} of {manifest.period.label}."
        )
    return manifest


def verify_generation(folder: Path, label: str, generation: str) -> Manifest:
    manifest = identify(folder, label, generation)
    for name in manifest.files:
        try:
            require_checksum(manifest, name, checksum(folder / name))
        except OSError as error:
            raise unreadable(manifest, name, error) from error
    return manifest


def is_whole(folder: Path) -> bool:
    """Whether `PERIOD/GENERATION` holds all that it should."""
    try:
        verify_generation(folder, folder.parent.name, folder.name)
    except StoreError:
        return False
    return True


def unreadable(manifest: Manifest, name: str, error: OSError) -> StoreError:
    return StoreError(f"{manifest.period.label} is damaged: {name}: {os.strerror(error.errno or errno.EIO)}.")


def require_checksum(manifest: Manifest, name: str, found: str) -> None:
    if found != manifest.files[name]:
        raise StoreError(f"{manifest.period.label} is damaged: {name} does not match its checksum.")


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def identity_key(identity: str) -> bytes:
    """Sorted and joined, these are a generation's list of sources, which is so small that a build can look through
    every period's for other versions of a source."""
    return bytes.fromhex(short_hash(identity))


def read_source_keys(folder: Path) -> list[bytes]:
    content = (folder / SOURCES).read_bytes()
    return [content[first : first + _KEY_BYTES] for first in range(0, len(content), _KEY_BYTES)]


def saved_settings(saved: dict[str, Any]) -> BuildSettings:
    fields: dict[str, Any] = {key: tuple(value) if isinstance(value, list) else value for key, value in saved.items()}
    return BuildSettings(**{**fields, "calendar": Calendar(**saved["calendar"])})


def _content_hash(fields: dict[str, Any]) -> str:
    content = json.dumps({**fields, "generation": ""}, sort_keys=True)
    return hashlib.sha256(content.encode()).hexdigest()[:16]


def write_durably(path: Path, content: bytes) -> None:
    with path.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
