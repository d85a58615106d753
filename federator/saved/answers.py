"""Answers that are kept to be read again, one JSON file each."""

import asyncio
import json
import logging
import os
import re
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import chain
from pathlib import Path
from typing import Any

from filelock import FileLock
from pydantic import TypeAdapter

from eragraph.federator.listing import find_documents, find_names
from eragraph.federator.members import Membership
from eragraph.federator.members.fanout import FanOut
from eragraph.federator.members.roster import Roster
from eragraph.federator.saved.holding import Holds
from eragraph.federator.saved.striking import CUT, Found, Kept, Removals, Striker, Wanted
from eragraph.shared.api.answers import Answer, Evidence
from eragraph.shared.api.partition import Removal, RemovalsRequest
from eragraph.shared.errors import EragraphError
from eragraph.shared.logs import log

Fields = dict[str, Any]
"""A saved answer as JSON: its `id`, `asked_at`, `answer` and `error`, and whatever else its saver keeps with it.
`struck` is true once removed text has been struck from it."""

# Of those that could not be written. Beyond this, the oldest go.
MAX_IN_MEMORY = 1_000
ID_PATTERN = r"^[0-9a-f]{24}$"
UNDO_SECONDS = 600
STRUCK_NOTICE = "Some of what this answer drew on has since been removed or edited, and is struck from it."
_REFRESH_SECONDS = 2
BATCH = 500
FOLDER, PURGED = "answers", "purged.json"
_ANSWER: TypeAdapter[Answer | None] = TypeAdapter(Answer | None)
_EVIDENCE = TypeAdapter(tuple[Evidence, ...])
# The fields of an answer, at any depth, that may repeat a document's words.
_PROSE = {"answer", "text", "title", "subject", "measure", "label", "basis", "items", "summary", "command"}
_PROSE |= {"path", "suggestions", "warnings", "entities", "asked"}


@dataclass(frozen=True, slots=True)
class Saved:
    fields: Fields
    kept: Kept

    @classmethod
    def of(cls, fields: Fields) -> "Saved":
        since = datetime.fromisoformat(fields["asked_at"]).timestamp() if "asked_at" in fields else 0.0
        answer = _ANSWER.validate_python(fields.get("answer"))
        if answer is None:
            return cls(fields, Kept(since, ()))
        names = [*answer.suggestions, *answer.path, *(answer.explanation.entities if answer.explanation else ())]
        names += (name for point in answer.points for name in re.split(r"[,;:] | and ", point.title))
        return cls(fields, Kept(since, answer.evidence, names, answer.question))

    def heading(self) -> Fields:
        status = (self.fields.get("answer") or {}).get("status")
        return {**self.fields, "answer": None, "error": None, "status": status}

    def revised(self, record: Removals, found: Found) -> "Saved":
        """Without what the record says has left the store."""
        if (error := self.fields.get("error")) and self.kept.since <= record.last_loss:
            message = error["message"].partition(" Near names:")[0]
            return replace(self, fields={**self.fields, "error": {**error, "message": message}})
        if not (before := self.fields.get("answer")):
            return self
        striker = record.striker(self.kept, found)
        answer = _struck(before, striker)
        is_struck = bool(striker.struck) or json.dumps(answer) != json.dumps(before)
        if not is_struck and striker.quotes == self.kept.quotes:
            return self
        answer["evidence"] = _EVIDENCE.dump_python(striker.quotes, mode="json")
        fields = {**self.fields, "answer": answer}
        if ticked := fields.get("request", {}).get("only"):
            ids = {old.id: new.id for old in self.kept.quotes for new in striker.quotes if old.n == new.n}
            fields["request"] = {**fields["request"], "only": [ids.get(key, key) for key in ticked]}
        if not is_struck:
            return Saved.of(fields)
        answer["suggestions"] = [name for name in answer.get("suggestions", ()) if CUT not in name]
        answer["warnings"] = list(dict.fromkeys([STRUCK_NOTICE, *answer.get("warnings", ())]))
        return Saved.of({**fields, "struck": True})


def _struck(value: Any, striker: Striker, key: str = "") -> Any:
    """A part of an answer's JSON. A result, figure or theme that rests on a struck quote goes whole."""
    if isinstance(value, str):
        return striker.text(value) if key in _PROSE and value != STRUCK_NOTICE else value
    if key in ("evidence", "query"):
        return value
    if isinstance(value, list | tuple):
        return [part for item in value if (part := _struck(item, striker, key)) is not None or item is None]
    if not isinstance(value, dict):
        return value
    if key and isinstance(cited := value.get("evidence"), list | tuple) and not striker.struck.isdisjoint(cited):
        return None
    return {name: _struck(part, striker, name) for name, part in value.items()}


class SavedAnswers:
    """Kept in a state folder, or in memory where there is none or it cannot be written."""

    def __init__(self, state: Path | None, membership: Membership, why_not_kept: Callable[[], str] = str) -> None:
        """`why_not_kept` says how to have things kept, for as long as they would not outlast the server."""
        self.state, self._membership, self.why_not_kept = state, membership, why_not_kept
        self._folder = state / FOLDER if state else None
        self._unwritten: dict[str, Saved] = {}
        self.running, self._deleted = self._holds("running"), self._holds("deleted")
        self._undoing: set[asyncio.Task[None]] = set()
        self._records: dict[str, list[Removal]] = {}
        self._record = Removals(())
        self._roster: Roster | None = None
        self._headings: dict[str, Fields] = {}
        self._settled: set[str] = set()
        """The answers that agree with the record, while the roster stays as it is."""
        self._turn = asyncio.Lock()

    async def put(self, fields: Fields) -> Fields:
        """Gives the answer as it is kept: without any text that was removed while it was being written."""
        # A frozen server must not hold up the answer. What only it knows of is struck by the next sweep.
        await asyncio.wait([asyncio.create_task(self._membership.refresh())], timeout=_REFRESH_SECONDS)
        async with self._turn:
            saved, roster = Saved.of(fields), await self._follow()
            record, is_overtaken = self._record, max(purged_times(self.state), default=-1.0) >= saved.kept.since
            # The record may be out of reach: its servers see only their periods, or the last period has gone.
            if must_be_found := is_overtaken or not (roster.members or roster.unplaced):
                periods = [Removal("", quote.period, (), time.time()) for quote in saved.kept.quotes]
                record = Removals(chain(periods, *self._records.values()))
            found = await find(roster, record.wanted([saved.kept]))
            saved = saved.revised(record, replace(found, is_complete=found.is_complete or must_be_found))
            await asyncio.to_thread(self._write, fields["id"], saved)
        return saved.fields

    async def get(self, answer_id: str) -> Fields | None:
        async with self._turn:
            found = await self._check([answer_id], await self._follow())
        return found[0].fields if found else None

    async def headings(self, limit: int | None = None) -> list[Fields]:
        """The newest, each with its answer's `status` in place of the answer. Only these are read."""
        async with self._turn:
            roster, ids = await self._follow(), await asyncio.to_thread(self._ids)
            listed: list[str] = []
            while ids and (room := min(BATCH, limit - len(listed)) if limit else BATCH):
                batch, ids = ids[:room], ids[room:]
                await self._check([key for key in batch if key not in self._settled], roster)
                listed += (key for key in batch if key in self._headings)
            return [self._headings[key] for key in listed]

    async def delete(self, answer_id: str) -> None:
        """It leaves the disk at once, and stays in this federator's memory for `restore`."""
        async with self._turn:
            if saved := await asyncio.to_thread(self._read, answer_id):
                self._undoing.add(task := asyncio.create_task(self._keep_for_undoing(saved.fields)))
                task.add_done_callback(self._undoing.discard)
            await asyncio.to_thread(self._write, answer_id, None)

    async def restore(self, answer_id: str) -> None:
        await self._deleted.ask_for(answer_id)

    async def revise(self, others: Mapping[str, Saved]) -> dict[str, Saved]:
        """Of things that are kept elsewhere, by their ids: those that the record changes, as it changes them."""
        async with self._turn:
            return await self._revised(others, await self._follow())

    async def are_held(self, quotes: Sequence[Evidence]) -> bool:
        """Whether each is in its document, so far as the periods can be asked."""
        wanted = Wanted({quote.document for quote in quotes}, {quote.period for quote in quotes})
        found = await find(await self._membership.roster(), wanted)
        return all(
            quote.text in found.documents[quote.document].text
            if quote.document in found.documents
            else not found.is_complete
            for quote in quotes
        )

    async def sweep(self) -> None:
        for key in self._deleted.notes():
            if not self._deleted.is_held(key):
                self._deleted.forget(key)
        await self.headings()

    def _holds(self, name: str) -> Holds:
        return Holds(lambda: self.state / name if self.state and not self.why_not_kept() else None)

    async def _keep_for_undoing(self, fields: Fields) -> None:
        wanted = asyncio.Event()
        with self._deleted.holding(fields["id"], b"", wanted.set), suppress(TimeoutError):
            await asyncio.wait_for(wanted.wait(), UNDO_SECONDS)
            await self.put(fields)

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
            self._settled.clear()
        self._roster, self._records = roster, records
        return roster

    async def _check(self, ids: Sequence[str], roster: Roster) -> list[Saved]:
        """Read answers, and bring those that have not been checked into line with the record."""
        read = await asyncio.to_thread(lambda: {key: saved for key in ids if (saved := self._read(key))})
        for key, revised in (await self._revised(read, roster)).items():
            await asyncio.to_thread(self._write, key, revised, read[key])
            read[key] = revised
        self._headings |= {key: saved.heading() for key, saved in read.items()}
        return list(read.values())

    async def _revised(self, things: Mapping[str, Saved], roster: Roster) -> dict[str, Saved]:
        """Those that change. Each is settled only when it is next read, since another process may write it too."""
        unchecked = {key: saved for key, saved in things.items() if key not in self._settled}
        found = await find(roster, self._record.wanted(saved.kept for saved in unchecked.values()))
        revised = {key: saved.revised(self._record, found) for key, saved in unchecked.items()}
        changed = {key: saved for key, saved in revised.items() if saved != unchecked[key]}
        self._settled.update(revised.keys() - changed.keys() if found.is_complete else ())
        return changed

    def _ids(self) -> list[str]:
        """Newest first. Read afresh each time, since another process may share the folder."""
        stems = [path.stem for path in self._folder.glob("*.json")] if self._folder else []
        return sorted({*self._unwritten, *(stem for stem in stems if re.match(ID_PATTERN, stem))}, reverse=True)

    def _path(self, answer_id: str) -> Path | None:
        return self._folder / f"{answer_id}.json" if self._folder and re.fullmatch(ID_PATTERN, answer_id) else None

    def _read(self, answer_id: str) -> Saved | None:
        if answer_id not in self._unwritten and (path := self._path(answer_id)):
            with suppress(OSError):
                if saved := load(path):
                    return replace(saved, fields={**saved.fields, "id": answer_id})
        return self._unwritten.get(answer_id)

    def _write(self, answer_id: str, saved: Saved | None, in_place_of: Saved | None = None) -> None:
        """With `in_place_of`, not if another process has since deleted it, or struck more from it."""
        in_place_of = None if answer_id in self._unwritten else in_place_of
        self._unwritten.pop(answer_id, None)
        self._headings.pop(answer_id, None)
        self._settled.discard(answer_id)
        # Before a store is made, its state folder must not be.
        if (path := self._path(answer_id)) and (path.exists() or not self.why_not_kept()):
            try:
                path.parent.mkdir(parents=True, exist_ok=True)
                with locked(path.parent):
                    if in_place_of is None or self._read(answer_id) == in_place_of:
                        save(path, saved)
                return
            except OSError as error:
                log(logging.WARNING, "saved answer not changed on disk", path=path, cause=error.strerror)
        if saved:
            self._unwritten[answer_id] = saved
            for old in sorted(self._unwritten)[:-MAX_IN_MEMORY]:
                del self._unwritten[old]


async def find(roster: Roster, wanted: Wanted) -> Found:
    if not (wanted.documents or wanted.names):
        return Found()
    fan = FanOut(roster)
    documents, names = await find_documents(fan, wanted.documents, wanted.periods), await find_names(fan, wanted.names)
    return Found(documents, names, is_complete=not fan.failures(()))


def purged_times(state: Path | None) -> set[float]:
    """The times of the removals that were taken out of this folder."""
    try:
        return set(map(float, json.loads((state / PURGED).read_bytes()))) if state else set()
    except (OSError, ValueError, TypeError):
        return set()


def locked(folder: Path) -> FileLock:
    """Held for each change to a folder of answers or briefs, which federators and a removal all write."""
    return FileLock(folder / ".lock")


def load(path: Path) -> Saved | None:
    try:
        return Saved.of(json.loads(path.read_bytes()))
    except (FileNotFoundError, ValueError, TypeError, AttributeError, RecursionError):
        return None


def save(path: Path, saved: Saved | None) -> None:
    if saved is None:
        path.unlink(missing_ok=True)
    else:
        write_whole(path, json.dumps(saved.fields, ensure_ascii=False).encode(errors="replace"))


def write_whole(path: Path, content: bytes) -> None:
    draft = path.with_suffix(".new")
    try:
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        with suppress(OSError):
            draft.unlink()
