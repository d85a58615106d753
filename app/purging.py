"""Hands a store's record of removals to the federator's code, which owns the files in a state folder."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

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
from eragraph.shared.documents import Document
from eragraph.shared.errors import StoreError
from eragraph.shared.logs import log
from eragraph.shared.periods import Calendar

if TYPE_CHECKING:
    from eragraph.federator.saved.striking import Found, Wanted


@dataclass(slots=True)
class Purged:
    answers: int = 0
    """How many saved answers had text struck from them."""
    warnings: list[str] = field(default_factory=list)


def purge_states(store: Store, others: Iterable[Path] = (), after_change: bool = False) -> Purged:
    """Purge the store's own state folder, and `others`. `after_change`, saved quotes also follow moved documents."""
    removals, purged = store.removals(), Purged()
    if not (after_change or any(removal.lost_at for removal in removals)):
        return purged
    from eragraph.federator.saved.answers import purge

    own = [] if is_remote(store.name) else [state_folder(Path(store.name))]
    for state in (*own, *others):
        try:
            purged.answers += purge(state, removals, lambda wanted: _look_for(store, wanted), after_change)
        except OSError as error:
            purged.warnings.append(
                f"{state} may still hold removed text: {error.strerror}. "
                "Mend that; the next command that writes to the store, or the federator itself, then clears it."
            )
    return purged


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
                found |= {
                    document.id: _indexed(document, label, calendar) for document in held if document.id in missing
                }
                text = "\n".join(f"{d.title}\n{d.subject}\n{d.text}" for d in held).casefold() if unseen else ""
                unseen = {name: parts for name, parts in unseen.items() if not all(part in text for part in parts)}
        except StoreError:
            is_complete = False
    return Found(found, frozenset(wanted.names - unseen.keys()), is_complete)


def _indexed(document: Document, period: str, calendar: Calendar) -> IndexedDocument:
    return IndexedDocument(
        id=document.id,
        period=period,
        title=document.title,
        subject=document.subject,
        date=None if document.date.is_undated else calendar.label(document.date),
        date_origin=document.date_origin,
        stated_date=document.stated_date.isoformat() if document.stated_date else None,
        source=document.source,
        metadata=document.metadata,
        text=document.text,
        version=document.version or None,
    )
