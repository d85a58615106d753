"""Paths to dated documents: list, parse, draft, date, name."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property, partial
from itertools import pairwise
from pathlib import Path

from eragraph.ingest.columns import ColumnError
from eragraph.ingest.content import InnerFile
from eragraph.ingest.dating import order_of_names
from eragraph.ingest.documents import Documenter, File
from eragraph.ingest.drafts import make_drafts
from eragraph.ingest.formats import Parsed, UnknownFormatError, check_known, is_incidental, parse, stem_of
from eragraph.ingest.formats.chats import is_slack_list
from eragraph.ingest.options import MOST_BYTES, MOST_WRAPPINGS, ReadOptions, too_large
from eragraph.ingest.sources import Neighbour, Omission, Source, Unlisted, fetch, find_sources, is_address, locate
from eragraph.shared.documents import Document, short_hash
from eragraph.shared.errors import InputError
from eragraph.shared.periods import Calendar


@dataclass(frozen=True)
class Reading:
    documents: tuple[Document, ...] = ()
    """Each has an id of its own."""
    warnings: tuple[str, ...] = ()
    skipped: tuple[Omission, ...] = ()
    """Passed over by design: hidden, empty, of an unknown type, or undated under `--skip-undated`."""
    failed: tuple[Omission, ...] = ()
    """Addresses, and files found in a folder, that could not be read. The rest went on."""
    roots: tuple[str, ...] = ()
    """The absolute paths and the addresses that were asked for."""
    unread: tuple[str, ...] = ()
    """Absolute paths and addresses that failed, so that what they hold now is unknown."""
    encodings: Mapping[str, str] = field(default_factory=dict)
    """Of each source whose encoding was a guess."""
    _pairs: dict[str, set[tuple[str, str]]] = field(default_factory=dict, init=False, repr=False, compare=False)

    def covers(self, document: Document) -> bool:
        """Whether this reading looked at the place that a stored document came from.

        A covered document that is not among `documents` is gone from its source, and `--sync` removes it.
        """
        place = document.location or document.identity
        return _within(place, self.roots) and not _within(place, self.unread)

    @property
    def dated_within(self) -> list[Document]:
        """Those whose period depends on how their text is read, and not on a name, column or flag."""
        return [document for document in self.documents if document.date_origin == "heading"]

    def recuts(self, document: Document) -> bool:
        """Whether a stored document is what one of these files still holds, only cut or dated in another way.

        It then gives way whatever its date. If its words are gone from the file, it is an earlier version instead.
        """
        if not (own := self._by_file.get(document.identity)):
            return False
        if document.date.is_undated:
            return all(other.id != document.id for other in own)
        if _is_whole(document) == _is_whole(own[0]):
            is_redated = len(own) == 1 and own[0].date_origin == document.date_origin == "heading"
            return is_redated and own[0].text == document.text
        if document.identity not in self._pairs:
            self._pairs[document.identity] = _word_pairs(own)
        stored = _word_pairs([document])
        return 2 * len(stored & self._pairs[document.identity]) > len(stored)

    @cached_property
    def _by_file(self) -> Mapping[str, Sequence[Document]]:
        found = defaultdict(list)
        for document in self.documents:
            if document.identity == document.location:
                found[document.identity].append(document)
        return found


def read_sources(
    paths: Sequence[str],
    calendar: Calendar,
    options: ReadOptions = ReadOptions(),
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Reading:
    """Read files, folders and web addresses.

    Raises `InputError` for a named file that cannot be read, and for whatever a flag must settle: a missing column.
    An address, or a file in a folder, that cannot be read is only reported.
    """
    found = [entry for path in paths for entry in find_sources(path)]
    sources = {entry.location: entry for entry in found if isinstance(entry, Source)}
    order = options.date_order or order_of_names((source.file_name for source in sources.values()), calendar)
    reader = _Reader(calendar, replace(options, date_order=order))
    for done, (_, source) in enumerate(sorted(sources.items())):
        progress(done, len(sources))
        reader.read(source)
    progress(len(sources), len(sources))

    failed = {entry.location: entry.omission for entry in found if isinstance(entry, Unlisted)} | reader.failed
    return Reading(
        reader.documenter.finish(),
        (*reader.documenter.warnings(), *_guesses(reader.encodings)),
        (*(entry for entry in found if isinstance(entry, Omission)), *reader.documenter.skipped),
        tuple(failed.values()),
        tuple(map(locate, paths)),
        tuple(failed),
        reader.encodings,
    )


def _guesses(encodings: Mapping[str, str]) -> Iterator[str]:
    if encodings:
        name, encoding = next(iter(encodings.items()))
        more = f", and so was that of {len(encodings) - 1:,} more" if len(encodings) > 1 else ""
        yield f"The encoding of {name} was guessed ({encoding}){more}. If letters come out wrong, pass --encoding."


class _Reader:
    """Takes each source, and each file within it, to the documenter, and keeps account of those that fail."""

    def __init__(self, calendar: Calendar, options: ReadOptions) -> None:
        self._calendar, self._options = calendar, options
        self._room = MOST_BYTES
        """What the present source may yet unpack to."""
        self.documenter = Documenter(calendar, options)
        self.failed: dict[str, Omission] = {}
        self.encodings: dict[str, str] = {}

    def read(self, source: Source) -> None:
        self._room = MOST_BYTES
        if not source.named and source.path and is_incidental(source.file_name):
            source = replace(source, is_incidental=True)
        with self._accounting(source):
            if source.path is None:
                page = fetch(source.location)
                encoding = self._options.encoding or page.encoding
                parsed = parse(page.data, source.file_name + page.suffix, encoding, "", lambda path: b"")
                self._add(File(source, stem_of(source.file_name), page.modified), parsed, 0)
                return
            if not source.named:
                check_known(source.file_name)
            data, modified = _load(source.path)
            self._parse(File(source, stem_of(source.file_name), modified), data, partial(_beside, source.path), 0)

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
        own = [content for content in parsed.contents if not isinstance(content, InnerFile)]
        self._room -= sum(len(member.data) for member in members.values())
        if self._room < 0:
            raise too_large(MOST_BYTES)
        for warning in parsed.warnings:
            self.documenter.note(file.source.name, warning)
        if parsed.guessed:
            self.encodings[file.source.name] = parsed.guessed
        if own or not members:
            self.documenter.add(file, list(make_drafts(own, self._options, self._calendar)))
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
            yield
        except _Refusal:
            raise
        except InputError as error:
            if source.named or (isinstance(error, ColumnError) and not source.is_incidental):
                raise _Refusal(f"{source.name}: {error}") from error
            if isinstance(error, UnknownFormatError) and is_attached:
                self.documenter.note(source.name, "this attachment is not a kind of file that is read.")
            elif isinstance(error, UnknownFormatError) and not is_address(source.location):
                self.documenter.skipped.append(Omission(source.name, "not a kind of file that is read"))
            else:
                self.failed[source.location] = Omission(source.name, str(error))


class _Refusal(InputError):
    """It stops the whole reading, and already names its file."""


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


def _is_whole(document: Document) -> bool:
    return short_hash("source", document.identity) in document.series


def _word_pairs(documents: Iterable[Document]) -> set[tuple[str, str]]:
    return {pair for document in documents for pair in pairwise(re.findall(r"[^\W\d]+", document.text))}


def _within(place: str, roots: tuple[str, ...]) -> bool:
    return any(place == root or ("://" not in root and place.startswith(root.rstrip("/") + "/")) for root in roots)
