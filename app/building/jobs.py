"""What the web page has done to a store, in a process of its own, so that the server goes on answering.

The job comes on standard input, and reports go to standard output, a line each. The end of the input stops it.
"""

import io
import json
import os
import pickle
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, replace
from pathlib import Path

from eragraph.building import upkeep
from eragraph.building.amendments import Amending, Amendment, read_entries
from eragraph.building.build import READING, IndexSummary, OnProgress, Progress
from eragraph.building.indexing import index
from eragraph.building.uploads import ReadDocument, Upload, Waiting, sentence
from eragraph.ingest.content import InnerFile
from eragraph.ingest.dating import order_of_names
from eragraph.ingest.documents import NO_DATE_FOUND, NOT_SHOWN
from eragraph.ingest.formats import parse
from eragraph.ingest.options import ReadOptions
from eragraph.ingest.read import read_sources
from eragraph.partition_server.store import find_store, required_settings
from eragraph.shared.errors import EragraphError, InputError, UsageError, counted
from eragraph.shared.model.settings import Model

MOST_SHOWN = 500
"""Of the documents of one file."""
_MOST_NOTES = 10
_UNFINISHED = "Its reading did not finish. Add it again to try once more."


def read(store: Path, date_order: str | None, progress: OnProgress) -> Iterator[str]:
    """Find the documents of the uploads that are not read yet, and with `date_order` of those that gave none."""
    waiting, target = Waiting(store), find_store(store)
    calendar, amend = required_settings(target).calendar, Amending(read_entries(target))
    while archives := [one for one in waiting.uploads() if not one.is_read and one.name.lower().endswith(".zip")]:
        yield from _unpack(waiting, archives[0])
    uploads = waiting.uploads()
    order = date_order or order_of_names((upload.name for upload in uploads), calendar)
    unread = [upload for upload in uploads if not upload.is_read or (date_order and not upload.count)]
    for done, (upload, source) in enumerate(zip(unread, waiting.sources(unread), strict=True)):
        progress(Progress(upload.name, READING, done, len(unread)))
        # If a file kills its reader, it is not tried again by itself.
        waiting.save(upload := replace(upload, is_read=True, notes=[_UNFINISHED], date_order=order))
        try:
            waiting.content(upload)
        except InputError as error:
            waiting.save(replace(upload, notes=[sentence(str(error))]))
            continue
        reading = read_sources([source], calendar, ReadOptions(date_order=order), amend=amend)
        notes = [f"{one.source}: {one.reason}" for one in (*reading.failed, *reading.skipped)[:_MOST_NOTES]]
        notes += (warning for warning in reading.warnings if not warning.startswith(NO_DATE_FOUND))
        notes = [sentence(note.removeprefix(upload.name).lstrip(":,/ ")) for note in notes]
        shown = [
            ReadDocument(
                d.id,
                d.title,
                None if d.date.is_undated else calendar.label(d.date),
                d.date_origin,
                d.version,
                d.subject,
            )
            for d in reading.documents[:MOST_SHOWN]
        ]
        waiting.save(replace(upload, count=len(reading.documents), documents=shown, notes=notes))


def _unpack(waiting: Waiting, archive: Upload) -> Iterator[str]:
    """Each file of a zip becomes an upload, so that it can be removed alone."""
    waiting.save(archive := replace(archive, is_read=True, notes=[_UNFINISHED]))
    try:
        contents = parse(waiting.content(archive), archive.name, None, "", lambda path: b"").contents
        members = [member for member in contents if isinstance(member, InnerFile)]
        if not members:
            raise InputError("it holds no files.")
    except InputError as error:
        waiting.save(replace(archive, notes=[sentence(str(error))]))
        return
    refused = []
    for member in members:
        try:
            if member.failure or member.path.lower().endswith(".zip"):
                raise UsageError(sentence(member.failure or "it is an archive within an archive. Add it by itself."))
            waiting.add(f"{archive.name}/{member.path}", io.BytesIO(member.data))
        except UsageError as error:
            refused.append(f"{archive.name}/{member.path} was left out. {error}")
    waiting.discard(archive.key)
    yield from _few(refused)


def build(
    store: Path,
    add: Sequence[str],
    correct: Sequence[Amendment],
    remove: Sequence[str],
    model: Model | None,
    url: str | None,
    progress: OnProgress,
) -> Iterator[str]:
    """Remove documents, correct others, and then add the uploads with these keys. Each step is whole or not done."""
    waiting = Waiting(store)
    uploads = [upload for upload in waiting.uploads() if upload.key in add and upload.count]
    new = {document.id for upload in uploads for document in upload.documents}
    if remove:
        done = upkeep.remove(store, documents=remove, model=model, embedder_url=url, progress=progress)
        yield from _told(f"Removed {counted(len(remove), 'document')}.", done)
    if stored := [one for one in correct if one.document not in new and one.document not in remove]:
        done = upkeep.amend(store, stored, model=model, embedder_url=url, progress=progress)
        yield from _told(f"Corrected {counted(len(stored), 'document')}.", done)
    for order in {upload.date_order for upload in uploads}:
        group = [upload for upload in uploads if upload.date_order == order]
        ids = {document.id for upload in group for document in upload.documents}
        sources, own = waiting.sources(group), [one for one in correct if one.document in ids]
        done = index(sources, store, amendments=own, date_order=order, model=model, embedder_url=url, progress=progress)
        failed = {omission.source for omission in done.failed}
        waiting.keep([upload for upload in group if upload.name not in failed], [one.period for one in done.periods])
        # What concerns the reading of one file was shown before the build.
        shown = NO_DATE_FOUND, *(upload.name for upload in group)
        news = [line for line in done.warnings if not (line.startswith(shown) or line.endswith(NOT_SHOWN))]
        added = sum(period.added for period in done.periods)
        yield from _told(f"Added {counted(added, 'document')}.", replace(done, warnings=tuple(news)))


def _told(outcome: str, summary: IndexSummary) -> Iterator[str]:
    yield outcome
    if summary.struck_answers:
        yield f"Removed text was struck from {summary.struck_answers:,} of the saved answers and briefs."
    yield from _few([f"{one.source} was left out: {one.reason}" for one in (*summary.failed, *summary.skipped)])
    yield from _few(summary.warnings)


def _few(lines: Sequence[str]) -> Iterator[str]:
    yield from lines[:_MOST_NOTES]
    if len(lines) > _MOST_NOTES:
        yield f"And {len(lines) - _MOST_NOTES:,} more."


def main() -> int:
    reports = os.fdopen(os.dup(1), "w", buffering=1)
    # Whatever a library prints must not be taken for a report.
    os.dup2(2, 1)
    kind, arguments = pickle.load(sys.stdin.buffer)
    work: Callable[..., Iterator[str]] = read if kind == "read" else build
    threading.Thread(target=lambda: (os.read(0, 1), os._exit(1)), daemon=True).start()

    def report(**fields: object) -> None:
        reports.write(json.dumps(fields) + "\n")

    try:
        for message in work(*arguments, lambda progress: report(progress=asdict(progress))):
            report(message=message[:2000])
    except (EragraphError, OSError) as error:
        report(error=str(error)[:2000])
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
