"""What a removal takes out of a state folder."""

import json
import re
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from eragraph.federator.alignment import database, decisions
from eragraph.federator.saved import answers, briefs
from eragraph.federator.saved.answers import Saved, purged_times, write_whole
from eragraph.federator.saved.striking import Found, Removals, Wanted
from eragraph.shared.api.partition import Removal
from eragraph.shared.errors import NotFoundError, StoreError

_OWN_ANSWER = re.compile(r"[0-9a-f]{24}\.(json|new)")
_DERIVED = re.compile(rf"{re.escape(database.FILE)}|alignment-[0-9a-f]{{32}}\.draft|judgements\.(draft|new)")

LookFor = Callable[[Wanted], Found]


def purge(state: Path, removals: Sequence[Removal], look_for: LookFor, after_change: bool) -> int:
    """Take removed text out of a state folder, and say from how many answers and briefs. Only our files are touched.

    The alignment is derived, and simply goes. Except `after_change`, nothing is done that was done before.
    """
    done = purged_times(state)
    fresh = [removal for removal in removals if removal.lost_at and removal.lost_at not in done]
    if not (fresh or after_change):
        return 0
    if fresh:
        for path in [path for path in state.glob("*") if _DERIVED.fullmatch(path.name)]:
            path.unlink(missing_ok=True)
        _forget_judgements(state / decisions.FILE, {removal.period for removal in fresh})
    record = Removals(removals)
    count = _purge_answers(state, record, look_for) + _purge_briefs(state, record, look_for)
    # Without this note the purge is merely done again.
    with suppress(OSError):
        state.mkdir(exist_ok=True)
        write_whole(state / answers.PURGED, json.dumps(sorted({removal.lost_at for removal in removals})).encode())
    return count


def _purge_answers(state: Path, record: Removals, look_for: LookFor) -> int:
    files, count = [path for path in state.glob(f"{answers.FOLDER}/*") if _OWN_ANSWER.fullmatch(path.name)], 0
    for first in range(0, len(files), answers.BATCH):
        with answers.locked(state / answers.FOLDER):
            batch = files[first : first + answers.BATCH]
            loaded = {path: answers.load(path) if path.suffix == ".json" else None for path in batch}
            found = look_for(record.wanted(saved.kept for saved in loaded.values() if saved))
            for path, saved in loaded.items():
                if saved is None:
                    # A file that was half written cannot be opened, and may quote anything.
                    path.unlink(missing_ok=True)
                elif (revised := saved.revised(record, found)) != saved:
                    answers.save(path, revised)
                    count += _prose(revised) != _prose(saved)
    return count


def _purge_briefs(state: Path, record: Removals, look_for: LookFor) -> int:
    """One that cannot be opened is a user's work, so it is reported, once the others are done, and not deleted."""
    count, problems = 0, []
    for path in briefs.brief_files(state):
        try:
            pins = briefs.load(path).saved()
            found = look_for(record.wanted(saved.kept for saved in pins.values()))
            revised = {key: saved.revised(record, found) for key, saved in pins.items()}
            briefs.update(path, partial(briefs.Brief.revised, saved=revised))
            count += any(_prose(revised[key]) != _prose(saved) for key, saved in pins.items())
        except NotFoundError:
            continue
        except StoreError as error:
            problems.append(error)
    if problems:
        raise problems[0]
    return count


def _prose(saved: Saved) -> object:
    return {**(saved.fields.get("answer") or {}), "evidence": len(saved.kept.quotes)}


def _forget_judgements(path: Path, periods: Collection[str]) -> None:
    """They were paid for, so those about other periods stay."""
    labels = [json.dumps(label).encode() for label in periods]
    if path.exists():
        lines = path.read_bytes().splitlines(keepends=True)
        write_whole(path, b"".join(line for line in lines if not any(label in line for label in labels)))
