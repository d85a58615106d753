"""Hands a store's record of removals to the federator's code, which owns the files in a state folder."""

import logging
import re
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from eragraph.partition_server.store import (
    Store,
    current_documents,
    current_ids,
    find_store,
    is_remote,
    required_settings,
)
from eragraph.partition_server.store.layout import STATE, state_folder
from eragraph.shared.api.federator import IndexedDocument
from eragraph.shared.errors import StoreError, UnavailableError
from eragraph.shared.logs import log

if TYPE_CHECKING:
    from eragraph.federator.saved.striking import Found, Wanted

_SAVED = re.compile(r"[0-9a-f]{24}\.json")


@dataclass(slots=True)
class Purged:
    answers: int = 0
    """How many saved answers and briefs had text struck from them."""
    warnings: list[str] = field(default_factory=list)


def purge_states(store: Store, others: Iterable[Path] = (), after_change: bool = False) -> Purged:
    """Purge the store's own state folder, and `others`. `after_change`, saved quotes also follow moved documents."""
    removals, purged = store.removals(), Purged()
    if not (after_change or any(removal.lost_at for removal in removals)):
        return purged
    from eragraph.building.amendments import purge_entries
    from eragraph.building.uploads import purge_uploads
    from eragraph.federator.saved.purging import purge

    @contextmanager
    def reported(place: object) -> Iterator[None]:
        try:
            yield
        except (OSError, StoreError, UnavailableError) as error:
            purged.warnings.append(
                f"{place} may still hold removed text: {getattr(error, 'strerror', None) or str(error).rstrip('.')}. "
                "Mend that; the next command that writes to the store, or the federator itself, then clears it."
            )

    own = f"{store.name}/{STATE}"
    for clear in (purge_uploads, purge_entries):
        with reported(own):
            clear(store)
    states: list[tuple[object, AbstractContextManager[Path]]] = [(own, _own_state(store))]
    for place, opening in states + [(state, nullcontext(state)) for state in others]:
        with reported(place), opening as state:
            purged.answers += purge(state, removals, lambda wanted: _look_for(store, wanted), after_change)
    return purged


def saved_files(store: Store) -> list[str]:
    """The store's saved answers and briefs, as paths from its top."""
    from eragraph.federator.saved import answers, briefs

    folders = (f"{STATE}/{module.FOLDER}" for module in (answers, briefs))
    return [f"{folder}/{name}" for folder in folders for name in store.list_own(folder) if _SAVED.fullmatch(name)]


@contextmanager
def _own_state(store: Store) -> Iterator[Path]:
    """A bucket has only what `publish` copied into it, which is purged here and put back."""
    if not is_remote(store.name):
        yield state_folder(Path(store.name))
        return
    with TemporaryDirectory(prefix="eragraph-") as scratch:
        before = {name: store.read_own(name) or b"" for name in saved_files(store)}
        for name, content in before.items():
            Path(scratch, name).parent.mkdir(parents=True, exist_ok=True)
            Path(scratch, name).write_bytes(content)
        try:
            yield state_folder(Path(scratch))
        finally:
            for name, content in before.items():
                if (after := path.read_bytes() if (path := Path(scratch, name)).exists() else None) != content:
                    store.write_own(name, after)


def purge_copy(copy: Path) -> None:
    """For a server's copy of a bucket. Only a federator keeps state in it."""
    for warning in purge_states(find_store(copy)).warnings if state_folder(copy).exists() else ():
        log(logging.ERROR, "state not purged", reason=warning)


def _look_for(store: Store, wanted: "Wanted") -> "Found":
    from eragraph.federator.saved.striking import Found
    from eragraph.shared.terms import words

    found: dict[str, IndexedDocument] = {}
    calendar, is_complete = required_settings(store).calendar, True
    unseen = {name: words(name) for name in wanted.names}
    for label in sorted(store.periods(), key=lambda label: (label in wanted.periods, label), reverse=True):
        try:
            missing = wanted.documents - found.keys()
            if unseen or (missing and missing.intersection(current_ids(store, label))):
                held = current_documents(store, label)
                for document in (document for document in held if document.id in missing):
                    date = None if document.date.is_undated else calendar.label(document.date)
                    found[document.id] = IndexedDocument.of(document, label, date)
                text = "\n".join(f"{d.title}\n{d.subject}\n{d.text}" for d in held).casefold() if unseen else ""
                unseen = {name: parts for name, parts in unseen.items() if not all(part in text for part in parts)}
        except StoreError:
            is_complete = False
    return Found(found, frozenset(wanted.names - unseen.keys()), is_complete)
