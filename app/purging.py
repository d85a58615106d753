"""Hands a store's record of removals to the federator's code, which owns the files in a state folder."""

import logging
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

from eragraph.partition_server.store import (
    Store,
    current_documents,
    current_ids,
    find_store,
    is_remote,
    required_settings,
)
from eragraph.partition_server.store.layout import state_folder
from eragraph.shared.api.federator import IndexedDocument
from eragraph.shared.errors import StoreError
from eragraph.shared.logs import log


def purge_states(store: Store, others: Iterable[Path] = ()) -> list[str]:
    """Purge the store's own state folder, and `others`. Gives a warning for each that could not be purged."""
    removals, warnings = store.removals(), []
    if not any(removal.lost_at for removal in removals):
        return []
    from eragraph.federator.saved.answers import purge

    own = [] if is_remote(store.name) else [state_folder(Path(store.name))]
    for state in (*own, *others):
        try:
            purge(state, removals, lambda ids: _documents(store, ids))
        except OSError as error:
            warnings.append(
                f"{state} may still hold removed text: {error.strerror}. "
                "Mend that; the next command that writes to the store, or the federator itself, then clears it."
            )
    return warnings


def purge_copy(copy: Path) -> None:
    """For a server's copy of a bucket. Only a federator keeps state in it."""
    for warning in purge_states(find_store(copy)) if state_folder(copy).exists() else ():
        log(logging.ERROR, "state not purged", reason=warning)


def _documents(store: Store, ids: Collection[str]) -> dict[str, IndexedDocument]:
    found: dict[str, IndexedDocument] = {}
    calendar, wanted = required_settings(store).calendar, set(ids)
    for label in reversed(store.periods()):
        with suppress(StoreError):
            if wanted - found.keys() and wanted.intersection(current_ids(store, label)):
                for d in (d for d in current_documents(store, label) if d.id in wanted):
                    stated = d.stated_date.isoformat() if d.stated_date else None
                    dates = None if d.date.is_undated else calendar.label(d.date), d.date_origin, stated
                    found[d.id] = IndexedDocument(d.id, label, d.title, d.subject, *dates, d.source, d.metadata, d.text)
    return found
