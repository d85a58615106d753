"""The file that holds an alignment. It is never changed in place: a copy is changed, and then takes its name."""

import json
import logging
import os
import sqlite3
import threading
import time
import uuid
import weakref
import zlib
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing, suppress
from dataclasses import astuple
from pathlib import Path
from typing import Any, BinaryIO

from eragraph.federator.alignment.decisions import Doubt, Doubted, Rule, Selector
from eragraph.federator.alignment.members import Group, PeriodEntity
from eragraph.shared.api.federator import AlignedEntity, Join, Mention
from eragraph.shared.api.partition import Alias
from eragraph.shared.errors import StoreError

FILE = "alignment.sqlite"
VERSION = 6
"""Raise it with any change to the tables or to how names are joined: a file of another version is made again."""

# No update takes this long, so a draft as old as this was left by a process that died.
_ABANDONED_SECONDS = 3600

# SQLite has no checksums. These bytes of its header are the application's own, and hold one of all the rest.
_CHECKSUM = slice(68, 72)
_BLOCK = 1 << 20

_SCHEMA = f"""
PRAGMA user_version = {VERSION};
CREATE TABLE periods (period TEXT PRIMARY KEY, generation TEXT) WITHOUT ROWID;
CREATE TABLE rules (rule TEXT);
CREATE TABLE members (
    period TEXT, id TEXT UNIQUE, name TEXT, form TEXT, type TEXT, mentions INTEGER, is_subject INTEGER,
    more TEXT, vector BLOB, entity TEXT
);
CREATE INDEX members_by_entity ON members (entity);
CREATE TABLE entities (
    id TEXT PRIMARY KEY, family TEXT, name TEXT, type TEXT, mentions INTEGER, is_subject INTEGER, joins TEXT
) WITHOUT ROWID;
CREATE INDEX entities_by_family ON entities (family);
CREATE INDEX subjects ON entities (id) WHERE is_subject;
CREATE TABLE blocks (block TEXT PRIMARY KEY, family TEXT) WITHOUT ROWID;
CREATE TABLE spellings (
    key TEXT, entity TEXT, text TEXT, form TEXT, kind INTEGER, PRIMARY KEY (key, entity)
) WITHOUT ROWID;
CREATE INDEX spellings_by_entity ON spellings (entity);
CREATE TABLE common_words (word TEXT, in_phrase INTEGER, entity TEXT, PRIMARY KEY (word, entity)) WITHOUT ROWID;
CREATE INDEX common_words_by_entity ON common_words (entity);
CREATE TABLE doubts (family TEXT, mentions INTEGER, doubt TEXT);
"""

_log = logging.getLogger(__name__)

Row = Sequence[Any]

MENTION_COLUMNS = "entity, period, id, name, mentions, is_subject, more"
ENTITY_COLUMNS = "id, name, type, joins"

_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


class Database:
    """One state of the alignment. It stays readable after its file has been replaced or deleted."""

    def __init__(self, connection: sqlite3.Connection, path: Path | None) -> None:
        self._connection = connection
        self._path = path
        self._lock = threading.Lock()
        weakref.finalize(self, connection.close)
        self.generations: dict[str, str] = dict(connection.execute("SELECT period, generation FROM periods"))

    @classmethod
    def empty(cls) -> "Database":
        connection = _connect(":memory:")
        connection.executescript(_SCHEMA)
        return cls(connection, None)

    @classmethod
    def saved(cls, state: Path) -> "Database | None":
        """None if there is no file that this version can use."""
        path = state / FILE
        try:
            with path.open("rb") as file:
                written, found = _checksums(file)
            if written != found:
                # Earlier versions wrote none.
                if any(written):
                    _log.warning("%s is damaged, and is made again.", path)
                return None
            connection = _open(path)
        except (OSError, sqlite3.Error):
            return None
        with suppress(sqlite3.Error):
            if connection.execute("PRAGMA user_version").fetchone()[0] == VERSION:
                return cls(connection, path)
        connection.close()
        return None

    def rows(self, query: str, values: Sequence[object] = ()) -> list[Any]:
        try:
            with self._lock:
                return self._connection.execute(query, values).fetchall()
        except UnicodeEncodeError:
            # Half of a surrogate pair, from a command line that was not UTF-8, is in no name.
            return []
        except sqlite3.DatabaseError as error:
            raise self._damaged(error) from error

    def changed(self, change: Callable[[sqlite3.Connection], None], state: Path | None) -> "Database":
        """A copy with `change` made to it: saved if `state` can be written to, and else in memory."""
        if state:
            try:
                return self._changed_on_disk(change, state)
            except (OSError, sqlite3.OperationalError) as error:
                _log.info("The alignment is kept in memory, since it cannot be saved in %s: %s", state, error)
            except sqlite3.DatabaseError as error:
                raise self._damaged(error) from error
        connection = _connect(":memory:")
        self._copy_and_change(connection, change)
        return Database(connection, None)

    def _damaged(self, error: sqlite3.DatabaseError) -> StoreError:
        return StoreError(f"{self._path} is damaged ({error}). Delete it: it is made again.")

    def _changed_on_disk(self, change: Callable[[sqlite3.Connection], None], state: Path) -> "Database":
        state.mkdir(exist_ok=True)
        _clear_abandoned(state)
        draft = state / f"alignment-{uuid.uuid4().hex}.draft"
        try:
            with closing(_connect(draft.absolute().as_uri())) as connection:
                connection.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")
                self._copy_and_change(connection, change)
            with draft.open("r+b") as written:
                checksum = _checksums(written)[1]
                written.seek(_CHECKSUM.start)
                written.write(checksum)
                written.flush()
                os.fsync(written.fileno())
            # Opened before it is renamed, since another process may replace it at once.
            result = Database(_open(draft), state / FILE)
            draft.replace(state / FILE)
            return result
        finally:
            draft.unlink(missing_ok=True)

    def _copy_and_change(self, copy: sqlite3.Connection, change: Callable[[sqlite3.Connection], None]) -> None:
        with self._lock:
            self._connection.backup(copy)
        copy.execute("PRAGMA cache_size = -65536")
        change(copy)
        copy.commit()


def _checksums(file: BinaryIO) -> tuple[bytes, bytes]:
    """The one that the file holds, and the one that it should."""
    header = file.read(_CHECKSUM.stop)
    checksum = zlib.crc32(header[: _CHECKSUM.start])
    while block := file.read(_BLOCK):
        checksum = zlib.crc32(block, checksum)
    return header[_CHECKSUM], checksum.to_bytes(4)


def _connect(address: str) -> sqlite3.Connection:
    return sqlite3.connect(address, uri=True, check_same_thread=False)


def _open(path: Path) -> sqlite3.Connection:
    connection = _connect(f"{path.absolute().as_uri()}?mode=ro&immutable=1")
    if os.name == "posix":
        return connection
    # Windows cannot replace or delete a file that is open.
    with closing(connection):
        connection.backup(copy := _connect(":memory:"))
    return copy


def _clear_abandoned(state: Path) -> None:
    for draft in state.glob(f"alignment-{'[0-9a-f]' * 32}.draft"):
        with suppress(FileNotFoundError):
            if draft.stat().st_mtime < time.time() - _ABANDONED_SECONDS:
                draft.unlink()


def member_row(member: PeriodEntity, entity: str) -> Row:
    more = [member.forms, [(alias.name, alias.kind) for alias in member.aliases], member.neighbours, member.description]
    return (*member[:7], _json(more) if any(more) else "", member.vector, entity)


def member_from(row: Row) -> PeriodEntity:
    period, id_, name, form, type_, mentions, is_subject, more, vector, _ = row
    forms, aliases, neighbours, description = json.loads(more) if more else ((), (), (), "")
    stated = tuple(Alias(*alias) for alias in aliases)
    more = tuple(forms), stated, tuple(neighbours), description
    return PeriodEntity(period, id_, name, form, type_, mentions, bool(is_subject), *more, vector)


def entity_row(group: Group, family: str) -> Row:
    mentions = sum(member.mentions for member in group.members)
    is_subject = any(member.is_subject for member in group.members)
    joins = _json([(join.first, join.second, join.reason) for join in group.joins]) if group.joins else ""
    return group.id, family, group.name, group.type, mentions, is_subject, joins


def entity_from(row: Row, members: Iterable[Row]) -> AlignedEntity:
    """A member's count goes with its main name, so that counts can be summed."""
    mentions = []
    for _, period, id_, name, count, is_subject, more in sorted(members, key=tuple):
        mentions.append(Mention(period, name, id_, count, bool(is_subject)))
        if more and not more.startswith("[[],"):
            mentions += (Mention(period, form, id_, 0, bool(is_subject)) for form in json.loads(more)[0])
    id_, name, type_, joins = row
    return AlignedEntity(id_, name, type_, tuple(mentions), tuple(Join(*join) for join in json.loads(joins or "[]")))


def rule_from(text: str) -> Rule:
    same, first, second, judgement = json.loads(text)
    return Rule(same, Selector(*first), Selector(*second), judgement)


def doubt_text(doubt: Doubt) -> str:
    return _json(astuple(doubt))


def doubt_from(text: str) -> Doubt:
    *pair, mentions = json.loads(text)
    first, second = (Doubted(name, type_, about, tuple(near), period) for name, type_, about, near, period in pair)
    return Doubt(first, second, mentions)
