"""Briefs: named lists of quotes, tables, answers and notes, one JSON file each.

Whatever is pinned is kept in the shape of a saved answer, and so is struck in the same way.
"""

import asyncio
import json
import logging
import re
import secrets
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from pydantic import TypeAdapter

from eragraph.federator.saved.answers import ID_PATTERN, Saved, SavedAnswers, locked, write_whole
from eragraph.shared.api.answers import Answer
from eragraph.shared.errors import EragraphError, NotFoundError, StoreError, UsageError
from eragraph.shared.logs import log

FORMAT = 1
FOLDER = "briefs"
SWEEP_SECONDS = 30
MOST_BRIEFS, MOST_PINS, MOST_BYTES = 1_000, 500, 32 << 20

Kind = Literal["quote", "table", "answer", "note"]


@dataclass(frozen=True, slots=True)
class Pin:
    id: str
    kind: Kind
    asked_at: datetime
    """When it was pinned."""
    answer: Answer | None = None
    """Of a quote, only its `evidence`; of a table, also its `series`."""
    note: str = ""
    struck: bool = False
    """Text that has since left the store was struck from it."""


@dataclass(frozen=True, slots=True)
class Brief:
    id: str
    name: str
    changed_at: float
    """By its user, in seconds since 1970."""
    pins: tuple[Pin, ...] = ()
    format: int = FORMAT

    def saved(self) -> dict[str, Saved]:
        return {pin.id: Saved.of(_PIN.dump_python(pin, mode="json")) for pin in self.pins if pin.answer}

    def revised(self, saved: Mapping[str, Saved]) -> "Brief":
        """With these pins' quotes and prose. Their notes and order may have been changed meanwhile, and stay."""
        pins = (
            replace(_PIN.validate_python(saved[pin.id].fields), note=pin.note) if pin.id in saved else pin
            for pin in self.pins
        )
        return replace(self, pins=tuple(pins))


_PIN, _BRIEF = TypeAdapter(Pin), TypeAdapter(Brief)
_MISSING = "There is no such brief. It may have been deleted."


def brief_files(state: Path) -> list[Path]:
    return sorted(path for path in state.glob(f"{FOLDER}/*.json") if re.match(ID_PATTERN, path.stem))


def load(path: Path) -> Brief:
    try:
        fields = json.loads(path.read_bytes())
        if fields["format"] > FORMAT:
            raise StoreError(f"The brief {path} is in format {fields['format']}. Upgrade eragraph to open it.")
        return replace(_BRIEF.validate_python(fields), id=path.stem)
    except FileNotFoundError:
        raise NotFoundError(_MISSING) from None
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise StoreError(f"The brief {path} is damaged. Restore it from a copy, or delete it.") from error


def update(path: Path, change: Callable[[Brief], Brief | None]) -> Brief:
    """Under a lock, since a removal changes briefs from another process. A change to None deletes it."""
    if not path.exists():
        raise NotFoundError(_MISSING)
    with locked(path.parent):
        path.with_suffix(".new").unlink(missing_ok=True)
        if (after := change(before := load(path))) is None:
            path.unlink()
        elif after != before:
            write_whole(path, _BRIEF.dump_json(after))
    return after or before


class Briefs:
    def __init__(self, answers: SavedAnswers) -> None:
        self._answers = answers

    async def all(self) -> tuple[list[Brief], list[str]]:
        """The one that was changed last comes first. Also gives why any cannot be opened."""
        briefs, problems, state = [], [], self._answers.state
        for path in await asyncio.to_thread(brief_files, state) if state else ():
            try:
                briefs.append(await self.get(path.stem))
            except EragraphError as error:
                problems.append(str(error))
        return sorted(briefs, key=lambda brief: -brief.changed_at), problems

    async def get(self, key: str) -> Brief:
        brief = await asyncio.to_thread(load, path := self._path(key))
        if revised := await self._answers.revise(await asyncio.to_thread(brief.saved)):
            # If it has changed meanwhile, another process may have struck more. The next reading tries again.
            with suppress(OSError):
                await asyncio.to_thread(update, path, lambda now: now.revised(revised) if now == brief else now)
        return brief.revised(revised)

    async def create(self, name: str) -> Brief:
        self._require_keeping()
        brief = Brief(secrets.token_hex(12), name, time.time())
        path = self._path(brief.id)
        if len(brief_files(path.parent.parent)) >= MOST_BRIEFS:
            raise UsageError(f"A server keeps at most {MOST_BRIEFS:,} briefs. Download and delete an old one.")
        path.parent.mkdir(parents=True, exist_ok=True)
        await asyncio.to_thread(write_whole, path, _BRIEF.dump_json(brief))
        return brief

    async def rename(self, key: str, name: str) -> Brief:
        return await self._edit(key, lambda brief: replace(brief, name=name))

    async def delete(self, key: str) -> None:
        await asyncio.to_thread(update, self._path(key), lambda brief: None)

    async def pin(self, key: str, kind: Kind, answer: Answer | None, note: str, position: int | None) -> Brief:
        """A page may have been open since before a removal, so each quote is looked for in its document."""
        pin = Pin(secrets.token_hex(12), kind, datetime.now(UTC), None, note)
        if answer:
            pin = replace(pin, answer=replace(answer, query=None, steps=(), explanation=None))
            alone = Brief(key, "", 0, (pin,))
            (pin,) = alone.revised(await self._answers.revise(alone.saved())).pins
            quotes = pin.answer.evidence if pin.answer else ()
            if len(quotes) < len(answer.evidence) or not await self._answers.are_held(quotes):
                raise UsageError("Some of this text is no longer in the documents. Ask again, and pin that.")

        def add(brief: Brief) -> Brief:
            brief = replace(brief, pins=_placed(brief.pins, pin, position))
            if len(brief.pins) > MOST_PINS or len(_BRIEF.dump_json(brief)) > MOST_BYTES:
                raise UsageError(f"A brief holds at most {MOST_PINS} items and {MOST_BYTES >> 20} MB. Begin another.")
            return brief

        return await self._edit(key, add)

    async def change_pin(self, key: str, pin_id: str, note: str | None, position: int | None) -> Brief:
        def change(brief: Brief) -> Brief:
            at = next((at for at, pin in enumerate(brief.pins) if pin.id == pin_id), None)
            if at is None:
                raise NotFoundError("That item is no longer in the brief.")
            pin = brief.pins[at] if note is None else replace(brief.pins[at], note=note)
            return replace(brief, pins=_placed(brief.pins, pin, at if position is None else position))

        return await self._edit(key, change)

    async def unpin(self, key: str, pin_id: str) -> Brief:
        return await self._edit(key, lambda brief: replace(brief, pins=tuple(p for p in brief.pins if p.id != pin_id)))

    async def keep_sweeping(self) -> None:
        """Removed text must leave the disk even if nobody looks, and `remove` cannot reach every state folder."""
        while True:
            try:
                await self._answers.sweep()
                await self.all()
            except OSError as error:
                log(logging.WARNING, "saved answers or briefs not read", cause=error.strerror)
            await asyncio.sleep(SWEEP_SECONDS)

    async def _edit(self, key: str, change: Callable[[Brief], Brief]) -> Brief:
        self._require_keeping()
        await asyncio.to_thread(update, self._path(key), lambda brief: replace(change(brief), changed_at=time.time()))
        return await self.get(key)

    def _require_keeping(self) -> None:
        if reason := self._answers.why_not_kept():
            raise UsageError(reason)

    def _path(self, key: str) -> Path:
        if not (self._answers.state and re.fullmatch(ID_PATTERN, key)):
            raise NotFoundError(_MISSING)
        return self._answers.state / FOLDER / f"{key}.json"


def _placed(pins: Sequence[Pin], pin: Pin, position: int | None) -> tuple[Pin, ...]:
    others = [other for other in pins if other.id != pin.id]
    others.insert(len(others) if position is None else position, pin)
    return tuple(others)
