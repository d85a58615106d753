"""Where things lie in a store, and how its small files are read and written.

Every name that becomes part of a path is checked here.
"""

import json
import os
import re
import shutil
import stat
from collections import Counter
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path

from eragraph.partition_server.format.manifest import (
    METHODS,
    BuildSettings,
    NewerFormatError,
    read_manifest,
    saved_settings,
    write_durably,
)
from eragraph.shared.errors import StoreError, UsageError

SETTINGS, PARTITIONS, CURRENT, CACHE = "store.json", "partitions", "CURRENT", "cache"
STAGING, LOCK, MIRROR, OVERRIDES = ".staging", ".lock", ".mirror", "overrides.txt"
PERIODS, REMOVALS, COPIES, COMMITTED = "periods.json", "removals.json", "copies.json", "committed"
STATE, GLOSSARY = "state", "glossary.txt"
AMENDMENTS, UPLOADS = f"{STATE}/corrections.json", f"{STATE}/uploads"
UPLOAD = "upload://"
"""Begins the location of a document that was uploaded, which so stays true wherever the store is copied to."""
OWN_NAMES = frozenset(
    [SETTINGS, PARTITIONS, STAGING, LOCK, MIRROR, OVERRIDES, PERIODS, REMOVALS, COPIES, STATE, GLOSSARY]
)

# That of `store.json` itself. Each generation has a format of its own, so a store may hold several.
STORE_FORMAT = 1

Stamp = tuple[int, int, int] | None

_PERIOD = re.compile(r"(FY)?\d{4}(-Q\d|-W\d\d|-\d\d(-\d\d)?)?|undated", re.ASCII)
_GENERATION = re.compile(r"[0-9a-f]{8,64}")


def is_period(name: str) -> bool:
    return _PERIOD.fullmatch(name) is not None


def is_generation(name: str) -> bool:
    return _GENERATION.fullmatch(name) is not None


def state_folder(store: Path) -> Path:
    return store / STATE


def overrides_file(store: Path) -> Path:
    return store / OVERRIDES


def upload_file(store: Path, location: str) -> Path | None:
    found = re.match(rf"{UPLOAD}([0-9a-f]{{32}})/", location)
    return store / UPLOADS / found[1] if found else None


def make_own_folder(store: Path, folder: Path) -> None:
    """One in the store, and no more open than its periods, even where the store shares a folder with other things."""
    model = store / PARTITIONS
    mode = stat.S_IMODE(model.stat().st_mode) if model.exists() else 0o700
    for path in reversed((folder, *folder.parents)):
        if path.is_relative_to(store) and path != store:
            path.mkdir(mode, exist_ok=True)


def period_folder(store: Path, label: str) -> Path:
    if not is_period(label):
        raise StoreError(f'"{label[:80]}" is not the name of a period, such as 2024-Q1.')
    return store / PARTITIONS / label


def period_folders(store: Path) -> list[Path]:
    """The published periods, oldest first: the labels of one calendar sort by time."""
    return [folder for folder in all_period_folders(store) if (folder / CURRENT).exists()]


def all_period_folders(store: Path) -> list[Path]:
    """Also those whose first build has not finished."""
    try:
        return sorted(folder for folder in (store / PARTITIONS).iterdir() if is_period(folder.name))
    except (FileNotFoundError, NotADirectoryError):
        return []


def generation_folders(folder: Path) -> list[Path]:
    try:
        return sorted(path for path in folder.iterdir() if is_generation(path.name))
    except (FileNotFoundError, NotADirectoryError):
        return []


def read_pointer(folder: Path) -> str | None:
    """The id of a period's current generation, or None if it has none."""
    try:
        return parse_pointer((folder / CURRENT).read_bytes(), folder.name)
    except (FileNotFoundError, NotADirectoryError):
        return None


def parse_pointer(content: bytes, label: str) -> str:
    generation = content.decode("ascii", "replace").strip()
    if not is_generation(generation):
        raise bad_pointer(label, "does not name a generation")
    return generation


def bad_pointer(label: str, fault: str) -> StoreError:
    return StoreError(
        f"{label} is damaged: its {CURRENT} file {fault}. Write into it the name of the generation folder beside it, "
        f"or run `eragraph remove --period {label}` and index its files again."
    )


def committed_folders(store: Path) -> list[Path]:
    """Publications that have taken effect, though not all their files are in place yet."""
    return list(store.glob(f"{STAGING}/*/{COMMITTED}"))


def read_latest(store: Path, name: str) -> bytes | None:
    """One of the store's own files, as the last publication left it or is about to."""
    for folder in (*committed_folders(store), store):
        with suppress(FileNotFoundError, NotADirectoryError):
            return (folder / name).read_bytes()
    return None


def find_store_settings(store: Path) -> BuildSettings | None:
    """None if there is no store here. If only `store.json` is gone, the settings that most of the periods have."""
    if (content := read_latest(store, SETTINGS)) is not None:
        return parse_store_settings(content, str(store))
    found: Counter[BuildSettings] = Counter()
    for folder in reversed(period_folders(store)):
        with suppress(StoreError):
            found[read_manifest(folder / str(read_pointer(folder))).settings] += 1
    if not found:
        return None
    ((settings, _),) = found.most_common(1)
    return settings if settings.extractor in METHODS else replace(settings, extractor="fast", reporter="fast")


def read_store_settings(store: Path) -> BuildSettings:
    settings = find_store_settings(store)
    if settings is None:
        raise not_a_store(str(store))
    return settings


def not_a_store(name: str) -> StoreError:
    return StoreError(f"{name} is not a store: it has no {SETTINGS}. Make one with `eragraph index PATH --store DIR`.")


def parse_store_settings(content: bytes, store: str) -> BuildSettings:
    try:
        saved = json.loads(content)
        if saved["format"] > STORE_FORMAT:
            raise NewerFormatError(
                f"{store} is in format {saved['format']}, and this version of eragraph reads up to "
                f"format {STORE_FORMAT}. Upgrade eragraph to open it."
            )
        return saved_settings(saved["settings"])
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError, UsageError) as error:
        raise StoreError(
            f"{SETTINGS} in {store} is damaged. Restore it from a copy. In a folder you may delete it instead: "
            "the periods' manifests have the settings too."
        ) from error


def format_store_settings(settings: BuildSettings) -> bytes:
    return (json.dumps({"format": STORE_FORMAT, "settings": asdict(settings)}, indent=2) + "\n").encode()


def stamp(path: str | Path) -> Stamp:
    """Differs whenever a file has been written, replaced or removed."""
    try:
        status = os.stat(path)  # noqa: PTH116 - a scan calls this for every period
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_ctime_ns


def copy_durably(source: Path, target: Path) -> None:
    shutil.copyfile(source, target)
    with target.open("r+b") as file:
        os.fsync(file.fileno())


def replace_durably(path: Path, content: bytes) -> None:
    """A reader finds the old content or the new, never part of either."""
    draft = path.with_name(f".{path.name}")
    try:
        write_durably(draft, content)
        draft.replace(path)
    finally:
        delete(draft)
    sync_folder(path.parent)


def sync_folder(folder: Path) -> None:
    """Make the renames within a folder durable. Windows cannot open a folder, and journals renames itself."""
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def delete(path: Path) -> None:
    """Delete a file or a folder if it is there. Of a link, only the link goes."""
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def delete_period(folder: Path) -> None:
    """Whatever else somebody has put in its folder stays."""
    for path in (folder / CURRENT, *generation_folders(folder), folder / CACHE):
        delete(path)
    delete_if_empty(folder)


def delete_if_empty(*folders: Path) -> None:
    for folder in folders:
        with suppress(OSError):
            folder.rmdir()
