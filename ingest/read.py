"""Paths to dated documents: list, parse, draft, date, name."""

import posixpath
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from datetime import date
from functools import partial
from pathlib import Path

from eragraph.ingest.columns import ColumnError
from eragraph.ingest.content import InnerFile, Notice
from eragraph.ingest.dating import order_of_names
from eragraph.ingest.documents import Documenter, File
from eragraph.ingest.drafts import make_drafts
from eragraph.ingest.formats import (
    Parsed,
    UnconvertedError,
    UnknownFormatError,
    as_input_error,
    check_known,
    parse,
    stem_of,
)
from eragraph.ingest.formats.chats import is_slack_list
from eragraph.ingest.options import MOST_BYTES, MOST_WRAPPINGS, ReadOptions, too_large
from eragraph.ingest.sources import Neighbour, Omission, Source, Unlisted, fetch, find_sources, is_address, locate
from eragraph.shared.documents import Document
from eragraph.shared.errors import InputError
from eragraph.shared.periods import Calendar


@dataclass(frozen=True)
class Reading:
    documents: Sequence[Document] = ()
    """Each has an id of its own. They lie on disk, and are read as they are asked for."""
    warnings: tuple[str, ...] = ()
    skipped: tuple[Omission, ...] = ()
    """Passed over by design: hidden, empty, of an unknown type, or undated under `--skip-undated`."""
    failed: tuple[Omission, ...] = ()
    """The sources that could not be read. The rest went on."""
    roots: tuple[str, ...] = ()
    """The absolute paths and the addresses that were asked for."""
    unread: tuple[str, ...] = ()
    """Absolute paths and addresses that failed, so that what they hold now is unknown."""
    encodings: Mapping[str, str] = field(default_factory=dict)
    """Of each source whose encoding was a guess."""
    refusals: tuple[str, ...] = ()
    """The failures of files that were asked for by name, or that lack a column which was."""


def read_sources(
    paths: Sequence[str | Source],
    calendar: Calendar,
    options: ReadOptions = ReadOptions(),
    progress: Callable[[int, int], None] = lambda done, total: None,
    amend: Callable[[Document], Document] = lambda document: document,
) -> Reading:
    """Read files, folders and web addresses.

    A source that cannot be read is reported. If it was named, and there is no document at all, `InputError` is raised.
    """
    found = [entry for path in paths for entry in ([path] if isinstance(path, Source) else find_sources(path))]
    sources = {entry.location: entry for entry in found if isinstance(entry, Source)}
    order = options.date_order or order_of_names((source.file_name for source in sources.values()), calendar)
    reader = _Reader(calendar, replace(options, date_order=order), amend)
    for done, (_, source) in enumerate(sorted(sources.items())):
        progress(done, len(sources))
        reader.read(source)
    progress(len(sources), len(sources))

    unlisted = [entry for entry in found if isinstance(entry, Unlisted)]
    failed = {entry.location: entry.omission for entry in unlisted} | reader.failed
    refused = (*(entry.omission for entry in unlisted if entry.named), *reader.refused)
    refusals, documents = tuple(f"{one.source}: {one.reason}" for one in refused), reader.documenter.documents
    if refusals and not documents:
        raise InputError("\n".join(refusals))
    return Reading(
        documents,
        (*reader.documenter.warnings(), *_guesses(reader.encodings)),
        (*(entry for entry in found if isinstance(entry, Omission)), *reader.documenter.skipped),
        tuple(failed.values()),
        tuple(locate(path) for path in paths if isinstance(path, str)),
        tuple(failed),
        reader.encodings,
        refusals,
    )


def load_original(location: str) -> bytes:
    """The file at a document's location, which may lie within archives or messages. An address is not fetched."""
    place = Path(location)
    with as_input_error():
        holder = next((path for path in (place, *place.parents) if path.is_absolute() and path.is_file()), None)
        if holder is None:
            raise InputError("it is not on this machine.")
        data, name, rest = _load(holder)[0], holder.name, place.relative_to(holder)
        while rest.parts:
            members = (
                one for one in parse(data, name, None, "", lambda path: b"").contents if isinstance(one, InnerFile)
            )
            if not (member := next((one for one in members if one.path and rest.is_relative_to(one.path)), None)):
                raise InputError(f"{name} no longer holds it.")
            data, name, rest = member.data, Path(member.path).name, rest.relative_to(member.path)
    return data


def _guesses(encodings: Mapping[str, str]) -> Iterator[str]:
    if encodings:
        name, encoding = next(iter(encodings.items()))
        more = f", and so was that of {len(encodings) - 1:,} more" if len(encodings) > 1 else ""
        yield f"The encoding of {name} was guessed ({encoding}){more}. If letters come out wrong, pass --encoding."


class _Reader:
    """Takes each source, and each file within it, to the documenter, and keeps account of those that fail."""

    def __init__(self, calendar: Calendar, options: ReadOptions, amend: Callable[[Document], Document]) -> None:
        self._calendar, self._options = calendar, options
        self._room = MOST_BYTES
        """What the present source may yet unpack to."""
        self.documenter = Documenter(calendar, options, amend)
        self.failed: dict[str, Omission] = {}
        self.refused: list[Omission] = []
        self.encodings: dict[str, str] = {}

    def read(self, source: Source) -> None:
        self._room = MOST_BYTES
        with self._accounting(source):
            if source.path is None:
                page = fetch(source.address)
                encoding = self._options.encoding or page.encoding
                parsed = parse(page.data, source.file_name + page.suffix, encoding, "", lambda path: b"")
                self._add(File(source, stem_of(source.file_name), page.modified), parsed, 0)
                return
            if not source.named:
                check_known(source.file_name)
            data, modified = _load(source.path)
            neighbour = source.neighbour or partial(_beside, source.path)
            self._parse(File(source, stem_of(source.file_name), modified), data, neighbour, 0)

    def _parse(self, file: File, data: bytes, neighbour: Neighbour, depth: int) -> None:
        source = file.source
        if not source.named and is_slack_list(source.file_name, neighbour):
            self.documenter.skipped.append(Omission(source.name, "one of Slack's lists, not messages"))
            return
        folder = source.folders[-1] if source.folders else ""
        # An iPhone calls every chat so, and names the archive for it.
        file = replace(file, stem=folder) if file.stem == "_chat" and folder else file
        self._add(file, parse(data, source.file_name, self._options.encoding, folder, neighbour), depth)

    def _add(self, file: File, parsed: Parsed, depth: int) -> None:
        members = {content.path: content for content in parsed.contents if isinstance(content, InnerFile)}
        own = [content for content in parsed.contents if not isinstance(content, InnerFile | Notice)]
        self._room -= sum(len(member.data) for member in members.values())
        if self._room < 0:
            raise too_large(MOST_BYTES)
        for notice in (content for content in parsed.contents if isinstance(content, Notice)):
            self.documenter.note(file.source.name, notice.text)
        if parsed.guessed:
            self.encodings[file.source.name] = parsed.guessed
        if own or not members:
            self.documenter.add(file, make_drafts(own, self._options, self._calendar))
        for member in members.values():
            inner = file.source.within(member.path, is_attached=bool(own))
            with self._accounting(inner, is_attached=bool(own)):
                check_known(inner.file_name)
                if member.failure:
                    raise InputError(member.failure)
                if depth == MOST_WRAPPINGS:
                    raise InputError(
                        f"it lies within more than {MOST_WRAPPINGS} archives or messages. Unpack it first."
                    )
                inner_file = File(inner, stem_of(inner.file_name), file.modified, member.sent or file.sent)
                self._parse(inner_file, member.data, partial(_fellow, members, member.path), depth + 1)
            if self._room < 0:
                raise too_large(MOST_BYTES)

    @contextmanager
    def _accounting(self, source: Source, is_attached: bool = False) -> Iterator[None]:
        try:
            with as_input_error():
                yield
        except InputError as error:
            if source.named or (isinstance(error, ColumnError) and source.path):
                self.failed[source.location] = Omission(source.name, str(error))
                self.refused.append(self.failed[source.location])
            elif isinstance(error, UnconvertedError):
                self.documenter.note(source.name, str(error))
                self.documenter.skipped.append(Omission(source.name, "not a kind of file that is read"))
            elif isinstance(error, UnknownFormatError) and is_attached:
                self.documenter.note(source.name, "this attachment is not a kind of file that is read.")
            elif isinstance(error, UnknownFormatError) and not is_address(source.location):
                self.documenter.skipped.append(Omission(source.name, "not a kind of file that is read"))
            else:
                self.failed[source.location] = Omission(source.name, str(error))


def _beside(file: Path, path: str) -> bytes:
    with suppress(InputError):
        return _load(file.parent / path)[0]
    return b""


def _fellow(members: Mapping[str, InnerFile], own: str, path: str) -> bytes:
    found = members.get(posixpath.normpath(posixpath.join(posixpath.dirname(own), path)))
    return found.data if found else b""


def _load(path: Path) -> tuple[bytes, date]:
    try:
        status = path.stat()
        if not path.is_file():
            raise InputError("it is not a regular file. Save its contents to one first.")
        if status.st_size > MOST_BYTES:
            raise too_large(MOST_BYTES)
        return path.read_bytes(), date.fromtimestamp(status.st_mtime)
    except OSError as error:
        raise InputError(f"{error.strerror}. Check that you may read it.") from error
