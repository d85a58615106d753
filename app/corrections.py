"""Correcting names and series of versions by hand. Only the overrides file changes: no partition is rebuilt."""

import asyncio
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import TypeVar

from filelock import FileLock

from eragraph.federator.alignment.aligner import Aligner
from eragraph.federator.alignment.alignment import Alignment, rule_for
from eragraph.federator.alignment.decisions import HEADING, read_lines, with_rule
from eragraph.federator.members import Membership
from eragraph.federator.members.coverage import coverage_of
from eragraph.federator.members.fanout import FanOut
from eragraph.federator.members.snapshot import Snapshots
from eragraph.federator.versions.register import Register, correction_line
from eragraph.federator.versions.series import Correction, is_called
from eragraph.partition_server.service import PartitionHost, PartitionService
from eragraph.partition_server.store import Location, is_remote
from eragraph.partition_server.store.layout import overrides_file, read_store_settings, replace_durably, state_folder
from eragraph.shared.api.federator import AlignedEntity, DocumentSeries, DocumentVersion
from eragraph.shared.errors import NotFoundError, UsageError

Result = TypeVar("Result")


def merge(store: Location, first: str, second: str) -> AlignedEntity:
    """Take two names for one thing from now on. Each is a name, `NAME@PERIOD` or an id. Gives the merged entity."""
    return _correct(store, True, first, second)[0]


def split(store: Location, first: str, second: str) -> list[AlignedEntity]:
    """Keep two names apart from now on. Each is a name, `NAME@PERIOD` or an id. Gives the two entities."""
    return _correct(store, False, first, second)


def _correct(store: Location, same: bool, first: str, second: str) -> list[AlignedEntity]:
    folder = _folder(store)
    path = overrides_file(folder)
    with _lock(folder):
        rule, member_ids = rule_for(_with_members(folder, _aligned), same, first, second)
        replace_durably(path, with_rule(read_lines(path), rule, path).encode())
        corrected = _with_members(folder, _aligned)
    return [entity for id_ in member_ids if (entity := corrected.get(id_))]


async def _aligned(folder: Path, membership: Membership) -> Alignment:
    snapshot = await Snapshots(membership, Aligner(state_folder(folder), overrides_file(folder))).snapshot()
    snapshot.require_entities()
    return snapshot.alignment


def versions(
    store: Location, *, join: tuple[str, str] | None = None, part: tuple[str, str] | None = None
) -> list[DocumentSeries]:
    """The store's series, after joining or parting two sets of documents, each given by a title, file name or id."""
    if join and part:
        raise UsageError("Either join or part documents, not both at once.")
    correction = Correction(bool(join), *names) if (names := join or part) else None
    return _with_members(_folder(store), partial(_series, correction))


async def _series(correction: Correction | None, folder: Path, membership: Membership) -> list[DocumentSeries]:
    fan, register = FanOut(await membership.roster()), Register(overrides_file(folder))
    documents = await register.documents(fan.roster.members, fan)
    coverage_of(fan, fan.roster.members, (), require_all=True)
    if correction:
        for name in (correction.first, correction.second):
            if not any(is_called(document.edition, name) for document in documents):
                raise NotFoundError(
                    f'No file, and no row with a title or an id, is called "{name[:80]}". '
                    "Give a whole title, a file's name or an id from `eragraph documents`."
                )
        _record(correction, folder)
    found = await register.versions(fan)
    return [
        DocumentSeries(
            series.title,
            tuple(
                DocumentVersion(
                    edition.id, edition.title, fan.roster.date_of(edition.date), edition.source, edition.version or None
                )
                for edition in (version.edition for version in series.versions)
            ),
        )
        for series in found.series
    ]


def _record(correction: Correction, folder: Path) -> None:
    """Saying the opposite of an earlier line replaces it."""
    path = overrides_file(folder)
    pairs = (correction.first, correction.second), (correction.second, correction.first)
    replaced = {correction_line(Correction(joins, *pair)) for joins in (True, False) for pair in pairs}
    with _lock(folder):
        kept = [line for line in read_lines(path) or HEADING.splitlines() if line.strip() not in replaced]
        replace_durably(path, "".join(f"{line}\n" for line in (*kept, correction_line(correction))).encode())


def _folder(store: Location) -> Path:
    if is_remote(store):
        raise UsageError(
            "A store in a bucket keeps no corrections. Make them in a local copy of the store, or by hand, "
            "and pass the file to `eragraph federator serve --overrides FILE`."
        )
    folder = Path(store).expanduser()
    read_store_settings(folder)
    return folder


def _lock(folder: Path) -> FileLock:
    state_folder(folder).mkdir(exist_ok=True)
    return FileLock(state_folder(folder) / "overrides.lock")


def _with_members(folder: Path, work: Callable[[Path, Membership], Awaitable[Result]]) -> Result:
    async def opened() -> Result:
        with closing(PartitionHost.for_store(folder)) as host:
            return await work(folder, Membership.local(PartitionService(host)))

    # In a thread of its own, since the caller's may be running an event loop, as a notebook's is.
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, opened()).result()
