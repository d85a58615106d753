"""Answers that are kept to be read again, one JSON file each, and what a removal takes out of a state folder."""

import asyncio
import json
import logging
import re
import time
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from eragraph.federator.listing import find_documents
from eragraph.federator.members import Membership
from eragraph.federator.members.roster import Roster
from eragraph.federator.saved.removed import Documents, Fields, Removals, Saved
from eragraph.shared.api.partition import Removal, RemovalsRequest
from eragraph.shared.errors import EragraphError
from eragraph.shared.logs import log

# Beyond this, the oldest go.
MAX_SAVED = 1_000
ID_PATTERN = r"^[0-9a-f]{24}$"
UNDO_SECONDS = 600
_SWEEP_SECONDS = 30
_FOLDER, _PURGED = "answers", "purged.json"


class SavedAnswers:
    """Kept in a state folder, or in memory where there is none or it cannot be written."""

    def __init__(self, state: Path | None, membership: Membership) -> None:
        self._folder, self._membership = state / _FOLDER if state else None, membership
        self._unwritten: dict[str, Saved] = {}
        self._deleted: dict[str, tuple[Saved, float]] = {}
        self._records: dict[str, list[Removal]] = {}
        self._record = Removals(())
        self._roster: Roster | None = None
        self._checked: dict[str, Fields] = {}
        """The headings of the answers that agree with the record, while the roster stays as it is."""
        self._turn = asyncio.Lock()

    async def put(self, fields: Fields) -> None:
        async with self._turn:
            await asyncio.to_thread(self._add, Saved.of(fields))

    async def get(self, answer_id: str) -> Fields | None:
        async with self._turn:
            found = await self._check([answer_id], await self._follow())
        return found[0].fields if found else None

    async def headings(self, limit: int = MAX_SAVED) -> list[Fields]:
        """The newest, each with its answer's `status` in place of the answer. Only these are read."""
        async with self._turn:
            roster, ids = await self._follow(), await asyncio.to_thread(self._ids)
            listed: list[str] = []
            while ids and (room := limit - len(listed)):
                batch, ids = ids[:room], ids[room:]
                await self._check([key for key in batch if key not in self._checked], roster)
                listed += (key for key in batch if key in self._checked)
            return [self._checked[key] for key in listed]

    async def delete(self, answer_id: str) -> None:
        """It leaves the disk at once, and stays in memory for `restore`."""
        async with self._turn:
            if saved := await asyncio.to_thread(self._read, answer_id):
                self._deleted[answer_id] = saved, time.monotonic() + UNDO_SECONDS
            await asyncio.to_thread(self._write, answer_id, None)

    async def restore(self, answer_id: str) -> None:
        self._expire()
        if deleted := self._deleted.pop(answer_id, None):
            await self.put(deleted[0].fields)

    async def keep_sweeping(self) -> None:
        """Removed text must leave the disk even if nobody looks, and `remove` cannot reach every state folder."""
        while True:
            self._expire()
            await self.headings()
            await asyncio.sleep(_SWEEP_SECONDS)

    async def _follow(self) -> Roster:
        """Fetch each store's record once, from any period that has it, and again when it has changed."""
        roster = await self._membership.roster()
        marks = {member.info.removals: member for member in roster.members if not member.info.problem}
        marks.pop("", None)
        if roster is self._roster and marks.keys() == self._records.keys():
            return roster
        records = {mark: self._records[mark] for mark in marks if mark in self._records}
        for mark in marks.keys() - records.keys():
            with suppress(EragraphError):
                records[mark] = await marks[mark].api.list_removals(RemovalsRequest(marks[mark].ref))
        if records.keys() != self._records.keys():
            self._record = Removals(removal for record in records.values() for removal in record)
        if records:
            self._checked.clear()
        self._roster, self._records = roster, records
        return roster

    async def _check(self, ids: Sequence[str], roster: Roster) -> list[Saved]:
        """Read answers, and bring those that have not been checked into line with the record."""
        read = await asyncio.to_thread(lambda: {key: saved for key in ids if (saved := self._read(key))})
        unchecked = {key: saved for key, saved in read.items() if key not in self._checked}
        # The quoted document itself is looked for too: another store may have taken it over.
        quotes = [pair for saved in unchecked.values() for pair in self._record.affected(saved)]
        wanted = {key for quote, heirs in quotes for key in (quote.document, *heirs)}
        found = await find_documents(roster, wanted, {quote.period for quote, _ in quotes}) if wanted else {}
        for key, saved in unchecked.items():
            if (revised := self._record.revise(saved, found)) != saved:
                await asyncio.to_thread(self._write, key, revised)
            if revised:
                read[key], self._checked[key] = revised, revised.heading()
            else:
                del read[key]
        return list(read.values())

    def _expire(self) -> None:
        self._deleted = {key: entry for key, entry in self._deleted.items() if entry[1] > time.monotonic()}

    def _add(self, saved: Saved) -> None:
        self._write(saved.fields["id"], saved)
        for old in self._ids()[MAX_SAVED:]:
            self._write(old, None)

    def _ids(self) -> list[str]:
        """Newest first. Read afresh each time, since another process may have purged some."""
        stems = [path.stem for path in self._folder.glob("*.json")] if self._folder else []
        return sorted({*self._unwritten, *(stem for stem in stems if re.match(ID_PATTERN, stem))}, reverse=True)

    def _path(self, answer_id: str) -> Path | None:
        return self._folder / f"{answer_id}.json" if self._folder and re.fullmatch(ID_PATTERN, answer_id) else None

    def _read(self, answer_id: str) -> Saved | None:
        if answer_id not in self._unwritten and (path := self._path(answer_id)):
            with suppress(OSError):
                if saved := _load(path):
                    return replace(saved, fields={**saved.fields, "id": answer_id})
        return self._unwritten.get(answer_id)

    def _write(self, answer_id: str, saved: Saved | None) -> None:
        self._unwritten.pop(answer_id, None)
        self._checked.pop(answer_id, None)
        if path := self._path(answer_id):
            try:
                _save(path, saved)
                return
            except OSError as error:
                log(logging.WARNING, "saved answer not changed on disk", path=path, cause=error.strerror)
        if saved:
            self._unwritten[answer_id] = saved


def purge(state: Path, removals: Sequence[Removal], find: Callable[[Collection[str]], Documents]) -> None:
    """Take out of a state folder all that may hold removed text, unless that was done before.

    The alignment is derived, and simply goes. `find` gives those of some documents that the store holds.
    """
    done: set[float] = set()
    with suppress(FileNotFoundError, ValueError, TypeError):
        done = set(json.loads((state / _PURGED).read_bytes()))
    fresh = [removal for removal in removals if removal.lost_at and removal.lost_at not in done]
    if not fresh:
        return
    for path in list(state.glob("alignment*")):
        path.unlink(missing_ok=True)
    _forget_judgements(state, {removal.period for removal in fresh})

    record, files = Removals(removals), [path for path in state.glob(f"{_FOLDER}/*") if path.is_file()]
    # A file that was half written cannot be opened, and may quote anything.
    answers = {path: _load(path) for path in files}
    wanted = {key for saved in answers.values() if saved for _, heirs in record.affected(saved) for key in heirs}
    found = find(wanted) if wanted else {}
    for path, saved in answers.items():
        if (revised := saved and record.revise(saved, found)) is None or revised != saved:
            _save(path, revised)
    # Without this note the purge is merely done again.
    with suppress(OSError):
        state.mkdir(exist_ok=True)
        _replace(state / _PURGED, json.dumps(sorted(done | {removal.lost_at for removal in fresh})).encode())


def _forget_judgements(state: Path, periods: Collection[str]) -> None:
    """They were paid for, so those about other periods stay."""
    labels = [json.dumps(label).encode() for label in periods]
    for path in list(state.glob("judgements*")):
        if path.suffix == ".jsonl":
            lines = path.read_bytes().splitlines(keepends=True)
            _replace(path, b"".join(line for line in lines if not any(label in line for label in labels)))
        else:
            path.unlink(missing_ok=True)


def _load(path: Path) -> Saved | None:
    try:
        return Saved.of(json.loads(path.read_bytes()))
    except (FileNotFoundError, ValueError, TypeError, AttributeError, RecursionError):
        return None


def _save(path: Path, saved: Saved | None) -> None:
    if saved is None:
        path.unlink(missing_ok=True)
    else:
        path.parent.mkdir(parents=True, exist_ok=True)
        _replace(path, json.dumps(saved.fields, ensure_ascii=False).encode(errors="replace"))


def _replace(path: Path, content: bytes) -> None:
    draft = path.with_suffix(".new")
    try:
        draft.write_bytes(content)
        draft.replace(path)
    finally:
        with suppress(OSError):
            draft.unlink()
