"""The files and web addresses that a list of paths stands for. The links of a page are not followed."""

import os
import re
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date
from email.utils import parsedate_to_datetime
from pathlib import Path, PurePosixPath
from urllib.parse import SplitResult, unquote, urlsplit

from eragraph.ingest.options import MOST_WEB_BYTES, WEB_SECONDS, too_large
from eragraph.ingest.text import declared_encoding
from eragraph.shared.documents import short_hash
from eragraph.shared.errors import InputError

HIDDEN = (".", "~$", "__MACOSX")
_OF_A_STORE = ("store.json", "periods.json", "removals.json", "copies.json", "overrides.txt", "partitions", "state")
_STORE_SETTINGS = re.compile(rb'\{\s*"format": \d+,\s*"settings": \{\s*"embedder":')
# Any part of an address's query may be a secret, so only these, which say what page is meant, are kept as they are.
_PLAIN_PARAMETER = re.compile(
    r"(id|p|page|page_id|v|version|date|year|month|quarter|title|name|file|format|lang)=[^&;]{0,64}", re.IGNORECASE
)
# These change from one link to the next, and so cannot help to tell pages apart.
_CREDENTIAL = re.compile(r"[^=]*(token|key|secret|sig|auth|pass|cred|session|jwt|expires|x-amz-|x-goog-)|s[et]=", re.I)
_FINGERPRINT = "#eragraph-"
_FOLDERS_ABOVE = 2
"""How far above a named path a folder such as `2024` or `Q1` still helps to date it."""

Neighbour = Callable[[str], bytes]
"""Gives a file by its path from the one being read, or nothing if there is none."""

_SUFFIXES = {
    "text/html": ".html",
    "application/xhtml+xml": ".html",
    "text/markdown": ".md",
    "text/csv": ".csv",
    "text/tab-separated-values": ".tsv",
    "application/json": ".json",
    "application/x-ndjson": ".jsonl",
    "message/rfc822": ".eml",
}


@dataclass(frozen=True, slots=True)
class Source:
    name: str
    """As the user would write it."""
    location: str
    file_name: str
    folders: tuple[str, ...]
    """Those that may date it, outermost first."""
    path: Path | None = None
    """None for a web address, or a file within a file."""
    named: bool = False
    """The user named this very file, so it is read whatever its suffix."""
    address: str = field(default="", repr=False)
    """A web address in full. It may hold a secret, and is never stored or shown."""
    neighbour: Neighbour | None = field(default=None, compare=False)
    """For a file that does not lie among the others that came with it."""

    def within(self, path: str, is_attached: bool) -> "Source":
        """A file in this one, which is then like a folder. An attachment is dated by its message, not by folders."""
        *folders, name = path.split("/")
        dating = () if is_attached else (*self.folders, self.file_name.removesuffix(".zip"), *folders)
        return Source(f"{self.name}/{path}", f"{self.location}/{path}", name, dating)


@dataclass(frozen=True, slots=True)
class Omission:
    """A file, row or address that gave no document."""

    source: str
    reason: str


@dataclass(frozen=True, slots=True)
class Unlisted:
    """A folder or link whose contents are unknown."""

    omission: Omission
    location: str
    named: bool = False


def is_address(path: str) -> bool:
    return path.lower().startswith(("http://", "https://"))


def locate(path: str) -> str:
    """A link to a file is known by its own name, as it is when found in a folder."""
    if is_address(path):
        return _address(path).location
    place = Path(os.path.expanduser(path))  # noqa: PTH111 (Path.expanduser raises on a file named ~draft.txt)
    return _storable(place.resolve() if os.path.isdir(place) else place.parent.resolve() / place.name)  # noqa: PTH112


def find_sources(path: str) -> Iterator[Source | Omission | Unlisted]:
    if is_address(path):
        yield _address(path)
        return
    if "://" in path:
        scheme = path.partition("://")[0]
        raise InputError(f"{scheme}:// cannot be fetched. Use an http:// or https:// address, or download the file.")
    root = Path(os.path.expanduser(path))  # noqa: PTH111
    if not path:
        raise InputError("An empty path names nothing. Name a file, a folder or a web address.")
    if not os.path.exists(root):  # noqa: PTH110 (Path.exists raises on a name that is too long)
        missing = Omission(_storable(root), "it does not exist. Check the spelling, and the folder you are in.")
        yield Unlisted(missing, locate(path), named=True)
    elif root.is_dir():
        real = root.resolve()
        yield from _walk(root, real, _dating_folders(real), {real})
    else:
        yield Source(
            _storable(root), locate(path), _storable(root.name), _dating_folders(root.parent.resolve()), root, True
        )


def _storable(path: Path | str) -> str:
    """A file's name may hold bytes that are not text."""
    return os.fsencode(path).decode("utf-8", "backslashreplace")


def _address(address: str) -> Source:
    """Its location has a hash of what is left out, so that pages which differ only there stay apart."""
    try:
        parts = urlsplit(address)
    except ValueError as error:
        raise InputError(f"{address.partition('?')[0]} is not a web address: {error}.") from error
    if "@" in parts.netloc:
        raise InputError("A web address with a password in it would be kept in the store. Download the file instead.")
    parameters = [parameter for parameter in parts.query.split("&") if parameter]
    plain = list(filter(_PLAIN_PARAMETER.fullmatch, parameters))
    hidden = [parameter for parameter in parameters if parameter not in plain and not _CREDENTIAL.match(parameter)]
    name = SplitResult(parts.scheme, parts.netloc, parts.path.partition(";")[0], "&".join(plain), "").geturl()
    fingerprint = short_hash(*hidden) if hidden else address.partition(_FINGERPRINT)[2]
    location = f"{name}{_FINGERPRINT}{fingerprint}" if fingerprint else name
    path = PurePosixPath(unquote(urlsplit(name).path))
    return Source(name, location, path.name or parts.netloc, path.parent.parts[1:], address=address)


def _dating_folders(folder: Path) -> tuple[str, ...]:
    folders = [_storable(folder.name)]
    for parent in folder.parents[:_FOLDERS_ABOVE]:
        if not parent.name.upper().lstrip("FYQ").isdigit():
            break
        folders.insert(0, parent.name)
    return tuple(folders)


def _walk(
    folder: Path, real: Path, folders: tuple[str, ...], seen: set[Path]
) -> Iterator[Source | Omission | Unlisted]:
    """A linked file is known by where it was found, so that `--sync` sees it go."""
    try:
        entries = sorted(folder.iterdir())
    except OSError as error:
        yield Unlisted(Omission(_storable(folder), f"{error.strerror}."), _storable(real))
        return
    of_a_store = _OF_A_STORE if _is_store(folder) else ()
    for entry in (entry for entry in entries if entry.name not in of_a_store):
        name = _storable(entry)
        try:
            if entry.name.startswith(HIDDEN):
                yield from () if of_a_store else [Omission(name, "hidden")]
            elif entry.is_symlink() and not entry.exists():
                reason = "it is a link that leads nowhere. If it is to a share, mount that; otherwise delete the link."
                yield Unlisted(Omission(name, reason), _storable(real / entry.name))
            elif entry.is_file():
                yield Source(name, _storable(real / entry.name), _storable(entry.name), folders, entry)
            elif not entry.is_dir():
                yield Omission(name, "not a regular file")
            elif entry.resolve() not in seen:
                seen.add(entry.resolve())
                yield from _walk(entry, real / entry.name, (*folders, _storable(entry.name)), seen)
        except OSError as error:
            yield Unlisted(Omission(name, f"{error.strerror}."), _storable(real / entry.name))


def _is_store(folder: Path) -> bool:
    with suppress(OSError), (folder / "store.json").open("rb") as settings:
        if _STORE_SETTINGS.match(settings.read(100)):
            return True
    return any(folder.glob("partitions/*/CURRENT"))


@dataclass(frozen=True, slots=True)
class Download:
    data: bytes
    suffix: str
    """That of the type that the server declared, if it tells anything."""
    encoding: str | None
    modified: date | None


def fetch(address: str, seconds: float = WEB_SECONDS, most_bytes: int = MOST_WEB_BYTES) -> Download:
    import httpx2

    deadline, headers = time.monotonic() + seconds, {"User-Agent": "eragraph"}
    try:
        with httpx2.stream("GET", address, headers=headers, timeout=seconds, follow_redirects=True) as reply:
            if not reply.is_success:
                raise InputError(f"the server answered {reply.status_code}. Check the address in a browser.")
            kind = reply.headers.get("Content-Type", "").partition(";")[0].strip().lower()
            if kind.startswith(("image/", "audio/", "video/")):
                raise InputError(f"it is {kind}, which holds no text.")
            data = bytearray()
            for piece in reply.iter_bytes():
                data += piece
                if len(data) > most_bytes:
                    raise too_large(most_bytes)
                if time.monotonic() > deadline:
                    raise TimeoutError
    except (httpx2.TimeoutException, TimeoutError) as error:
        raise InputError(f"it did not arrive within {seconds:g} seconds. Download it, or try again.") from error
    except (httpx2.HTTPError, httpx2.InvalidURL, UnicodeError) as error:
        raise InputError(f"it could not be fetched ({error}). Check the address and the network.") from error
    try:
        modified = parsedate_to_datetime(reply.headers.get("Last-Modified", "")).date()
    except ValueError:
        modified = None
    return Download(bytes(data), _SUFFIXES.get(kind, ""), declared_encoding(reply.charset_encoding or ""), modified)
