"""What `publish` copies besides periods: the things in a store that a user made, and no build can make again."""

import json
from collections.abc import Collection
from contextlib import suppress

from eragraph.building.amendments import read_entries, write_entries
from eragraph.building.uploads import kept_uploads
from eragraph.partition_server.store import Store, current_ids
from eragraph.partition_server.store.layout import GLOSSARY, OVERRIDES
from eragraph.purging import saved_files


def copy_own_files(origin: Store, target: Store, labels: Collection[str]) -> None:
    """Nothing of the target's is deleted. What may speak of any period goes only with all of them."""
    is_whole = set(labels) == set(origin.periods())
    uploads, entries = kept_uploads(origin), read_entries(origin)
    ids = {key for label in labels for key in current_ids(target, label)} if uploads or entries else set()
    present = kept_uploads(target) if uploads else {}
    for name, documents in uploads.items():
        if ids.issuperset(documents) and (name not in present or target.read_own(name) is None):
            # The record comes first, since a removal finds the file by it.
            for part in (f"{name}.json", name):
                target.write_own(part, origin.read_own(part))
    held = read_entries(target) if entries else []
    if new := [entry for entry in entries if (is_whole or entry.document in ids) and entry not in held]:
        write_entries(target, [*held, *new])
    if not is_whole:
        return
    for name in (OVERRIDES, GLOSSARY):
        theirs, ours = ((store.read_own(name) or b"").decode("utf-8-sig", "replace") for store in (origin, target))
        # Of two lines that disagree, the later holds.
        lines = [*(line for line in ours.splitlines() if line not in theirs.splitlines()), *theirs.splitlines()]
        if theirs and lines != ours.splitlines():
            target.write_own(name, "".join(f"{line}\n" for line in lines).encode())
    copied = set(saved_files(target))
    for name in saved_files(origin):
        content = origin.read_own(name)
        if content and (name not in copied or _changed_at(content) > _changed_at(target.read_own(name))):
            target.write_own(name, content)


def _changed_at(content: bytes | None) -> float:
    """A saved answer has no such time, since its user never changes it."""
    with suppress(ValueError, TypeError, KeyError):
        return float(json.loads(content or b"")["changed_at"])
    return 0.0
