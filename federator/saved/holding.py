"""What a federator has only in its memory, noted in its state folder for the others that share the folder.

A note is kept fresh for as long as its federator lives. Another asks for the thing by putting an empty file beside it.
"""

import asyncio
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

LOOK_SECONDS = 0.1
# A note that has not been touched for this long is of a federator that has stopped.
LOST_SECONDS = 15.0
_TOUCH_SECONDS = 2.0


class Holds:
    def __init__(self, folder: Callable[[], Path | None]) -> None:
        """While `folder` gives None, or cannot be written, only this federator knows what it holds."""
        self._folder = folder
        self._own: dict[str, tuple[Callable[[], object], asyncio.Event]] = {}
        self._watcher: asyncio.Task[None] | None = None

    @contextmanager
    def holding(self, key: str, note: bytes, give_up: Callable[[], object]) -> Iterator[None]:
        """`give_up` is called when any federator asks, and must lead to the end of this context."""
        self._own[key] = give_up, (released := asyncio.Event())
        if folder := self._folder():
            with suppress(OSError):
                folder.mkdir(parents=True, exist_ok=True)
                (folder / f"{key}.wanted").unlink(missing_ok=True)
                (folder / f"{key}.json").write_bytes(note)
            if self._watcher is None or self._watcher.done():
                self._watcher = asyncio.create_task(self._watch(folder))
        try:
            yield
        finally:
            self.forget(key)
            self._own.pop(key, None)
            released.set()

    async def ask_for(self, key: str) -> None:
        """Returns once it has been given up, or its federator is lost; at once if nobody holds it."""
        if own := self._own.get(key):
            own[0]()
            await own[1].wait()
        elif (folder := self._folder()) and self.is_held(key):
            (folder / f"{key}.wanted").touch()
            while self.is_held(key):
                await asyncio.sleep(LOOK_SECONDS)

    def is_held(self, key: str) -> bool:
        with suppress(OSError):
            if folder := self._folder():
                return key in self._own or time.time() - (folder / f"{key}.json").stat().st_mtime < LOST_SECONDS
        return key in self._own

    def notes(self, key: str = "*") -> dict[str, bytes]:
        """Those of other federators, living or lost."""
        found, folder = {}, self._folder()
        for path in folder.glob(f"{key}.json") if folder else ():
            with suppress(OSError):
                found[path.stem] = path.read_bytes()
        return {key: note for key, note in found.items() if key not in self._own}

    def forget(self, key: str) -> None:
        with suppress(OSError):
            if folder := self._folder():
                for suffix in ("json", "wanted"):
                    (folder / f"{key}.{suffix}").unlink(missing_ok=True)

    async def _watch(self, folder: Path) -> None:
        touched = time.monotonic()
        while self._own:
            with suppress(OSError):
                for key in self._own.keys() & {path.stem for path in folder.glob("*.wanted")}:
                    self._own[key][0]()
                    (folder / f"{key}.wanted").unlink()
            if time.monotonic() - touched > _TOUCH_SECONDS:
                touched = time.monotonic()
                for key in self._own:
                    with suppress(OSError):
                        os.utime(folder / f"{key}.json")
            await asyncio.sleep(LOOK_SECONDS)
