"""Which reader a file gets. Readers are imported when needed, since some load large libraries."""

import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib import import_module
from pathlib import PurePath

from eragraph.ingest.content import Content, InnerFile, Notice
from eragraph.ingest.options import MOST_BYTES, MOST_MEMBERS, too_large
from eragraph.ingest.sources import HIDDEN, Neighbour
from eragraph.ingest.text import clean, encoding_of
from eragraph.shared.errors import EragraphError, InputError

_SUFFIXES = {
    "plain": (".txt", ".text", ".rst", ".log"),
    "html:read_markdown": (".md", ".markdown", ".mdx"),
    "records:read_delimited": (".csv", ".tsv", ".tab", ".psv"),
    "records:read_json": (".json",),
    "records:read_json_lines": (".jsonl", ".ndjson"),
    "page": (".html", ".htm", ".xhtml"),
    "page:read_archive": (".mht", ".mhtml"),
    "mail": (".eml", ".mbox"),
    "pdf": (".pdf",),
    "word": (".docx", ".docm", ".dotx"),
    "slides": (".pptx", ".pptm", ".ppsx"),
    "excel": (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"),
    "parquet": (".parquet", ".pq"),
    "chats:read_subtitles": (".vtt", ".srt"),
    "zip": (".zip",),
}
_READERS = {suffix: reader for reader, suffixes in _SUFFIXES.items() for suffix in suffixes}
# What a reader's failure means. Its libraries raise whatever a damaged file leads them to.
_DAMAGED = {
    "word": "it is damaged, has a password or is not a Word document. Save it again as .docx.",
    "slides": "it is damaged, has a password or is not a presentation. Save it again as .pptx.",
    "excel": "it is damaged, has a password or is not a workbook. Save it again as .xlsx.",
    "parquet": "it is damaged or is not a Parquet file. Write it again.",
    "zip": "it is damaged or is not a zip archive. Download or compress it again.",
}
_OF_BYTES = ("mail", "pdf", "word", "slides", "excel", "parquet", "page:read_archive")
_OFFICE_FOLDERS = {"word/": "word", "xl/": "excel", "ppt/": "slides"}
_SAVE_AS = {".doc": ".docx", ".rtf": ".docx", ".odt": ".docx", ".ppt": ".pptx", ".odp": ".pptx", ".msg": ".eml"}
_CHANGELOGS = ("changelog", "changes", "news", "history")
"""Text files that by custom have no suffix."""
MARKDOWN = re.compile(r"^#{1,6} \S.*\n\n|\]\(https?://|^\|? ?:?-{3,}:? ?\|", re.MULTILINE)
"""What tells Markdown from plain text, where no suffix does."""
_GZIP = b"\x1f\x8b"
# zipfile raises RuntimeError for a password.
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, ValueError, EOFError, RuntimeError, OSError)


class UnknownFormatError(InputError):
    def __init__(self) -> None:
        super().__init__(f"it is not a kind of file that is read. Save it as one of: {' '.join(_READERS)}.")


class UnconvertedError(InputError):
    """A document of a kind that is read only once it has been saved as another."""


@dataclass(frozen=True, slots=True)
class Parsed:
    contents: Sequence[Content] = ()
    guessed: str = ""
    """The encoding, if it was a guess."""


def stem_of(name: str) -> str:
    """The name without its suffixes. A dot in "notes 15.03.2024" starts none."""
    unpacked = _unpacked_name(clean(name))
    return PurePath(unpacked).stem if _suffix(unpacked) in _READERS else unpacked


def check_known(name: str) -> None:
    """Lets a film in a folder be passed over without being loaded."""
    suffix = _suffix(_unpacked_name(name))
    if suffix in _SAVE_AS:
        raise UnconvertedError(f"{suffix} files are not read. Save it as {_SAVE_AS[suffix]}.")
    if suffix not in _READERS and _unpacked_name(name).lower() not in _CHANGELOGS:
        raise UnknownFormatError


def parse(data: bytes, name: str, encoding: str | None, folder: str, neighbour: Neighbour) -> Parsed:
    """A file whose name says nothing is read as what it looks like."""
    if data.startswith(_GZIP):
        data = _gunzip(data)
    if not data:
        return Parsed()
    suffix = _suffix(_unpacked_name(name))
    if suffix in _SAVE_AS:
        check_known(name)
    kind = _by_content(data, _READERS.get(suffix))
    with as_input_error(_DAMAGED.get(kind, "")):
        return Parsed(_members(data, encoding)) if kind == "zip" else _read(kind, data, encoding, folder, neighbour)


@contextmanager
def as_input_error(reason: str = "") -> Iterator[None]:
    try:
        yield
    except EragraphError:
        raise
    except Exception as error:
        unknown = f"its reader failed ({type(error).__name__}: {str(error)[:200]}). Save it again."
        raise InputError(reason or unknown) from error


def _read(kind: str, data: bytes, encoding: str | None, folder: str, neighbour: Neighbour) -> Parsed:
    reader, _, function = kind.partition(":")
    module = import_module(f"{__package__}.{reader}")
    read = getattr(module, function or "read")
    if kind in _OF_BYTES:
        return Parsed(read(data, encoding))
    given = encoding or (module.page_encoding(data) if reader == "page" else None)
    used = encoding_of(data, given)
    text = clean(data.decode(used, "replace"))
    contents = read(text, folder, neighbour) if kind == "records:read_json" else read(text)
    if strays := text.count("\ufffd") - data.count("\ufffd".encode()):
        contents.append(Notice(f"it is not valid {used} in {strays:,} places, which now show as \ufffd."))
    return Parsed(contents, "" if given or used.startswith("utf") else used)


def _by_content(data: bytes, named: str | None) -> str:
    """Exports often bear the wrong suffix: an .xls that is HTML or tab-separated text, a .csv that is a workbook."""
    if data.startswith(b"%PDF-"):
        return "pdf"
    if data.startswith(b"PAR1") and data.endswith(b"PAR1"):
        return "parquet"
    if data.startswith((b"PK\x03\x04", b"PK\x05\x06", b"\xd0\xcf\x11\xe0")):
        return _packed_kind(data, named)
    opening = data[:1000].replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n").lower()
    if named == "excel" and opening.startswith(b"<"):
        return "excel:read_xml" if re.search(rb"<(?:ss:)?workbook\b", opening) else "page:read_tables"
    if named in (None, "word") and opening.startswith((b"<!doctype html", b"<html", b"<table")):
        return "page"
    if named in ("word", "excel") and opening.startswith(b"mime-version:"):
        return "page:read_archive"
    if named is None:
        if b"\0\0\0" in data[:1000]:
            raise UnknownFormatError
        if opening.startswith(b"webvtt"):
            return "chats:read_subtitles"
        if opening.startswith((b'{"', b"[{", b"{\n", b"[\n")):
            return "records:read_json"
        return "html:read_markdown" if MARKDOWN.search(clean(data[:10_000].decode("latin-1"))) else "plain"
    return "records:read_delimited" if named == "excel" else named


def _packed_kind(data: bytes, named: str | None) -> str:
    office = named if named in _OFFICE_FOLDERS.values() else None
    if not data.startswith(b"PK") and not office:
        raise UnknownFormatError
    with suppress(*_ZIP_ERRORS):
        names = open_archive(data).namelist()
        if "[Content_Types].xml" in names or "mimetype" in names:
            kinds = (kind for folder, kind in _OFFICE_FOLDERS.items() if any(n.startswith(folder) for n in names))
            if kind := next(kinds, office):
                return kind
            raise UnknownFormatError
    return office or "zip"


def _members(data: bytes, encoding: str | None) -> list[InnerFile]:
    archive = open_archive(data)
    members = []
    for entry in sorted(archive.infolist(), key=lambda entry: entry.filename):
        name = clean(_member_name(entry, encoding))
        steps = [step for step in name.replace("\\", "/").split("/") if step.strip(".")]
        if entry.is_dir() or not steps or any(step.startswith(HIDDEN) for step in steps):
            continue
        try:
            members.append(InnerFile("/".join(steps), archive.read(entry)))
        except _ZIP_ERRORS:
            failure = "it has a password. Unpack it first." if entry.flag_bits & 1 else "it cannot be unpacked."
            members.append(InnerFile("/".join(steps), b"", failure=failure))
    return members


def _member_name(entry: zipfile.ZipInfo, encoding: str | None) -> str:
    """macOS writes names in UTF-8 without saying so, and Windows in the encoding of its language."""
    for name in () if entry.flag_bits & 0x800 else ("utf-8", encoding or "cp437"):
        with suppress(UnicodeError):
            return entry.filename.encode("cp437").decode(name)
    return entry.filename


def _suffix(name: str) -> str:
    return PurePath(name).suffix.lower()


def _unpacked_name(name: str) -> str:
    return name[:-3] if _suffix(name) == ".gz" else name


def _gunzip(data: bytes) -> bytes:
    """Measured before it is kept, so that a small file cannot fill the memory."""
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(data)) as packed:
            packed.seek(MOST_BYTES)
            if packed.read(1):
                raise too_large(MOST_BYTES)
        return gzip.decompress(data)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"it cannot be unpacked ({error}). Download or compress it again.") from error


def open_archive(data: bytes) -> zipfile.ZipFile:
    archive = zipfile.ZipFile(io.BytesIO(data))
    if sum(member.file_size for member in archive.infolist()) > MOST_BYTES:
        raise too_large(MOST_BYTES)
    if len(archive.infolist()) > MOST_MEMBERS:
        raise InputError(f"it holds more than {MOST_MEMBERS:,} files. Unpack it first.")
    return archive
