"""`index`: read sources, and build the periods that they change."""

import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import Any, Unpack

from eragraph.building.amendments import Amending, Amendment, checked, read_entries
from eragraph.building.build import (
    READING,
    IndexSummary,
    Means,
    OnProgress,
    Placement,
    Progress,
    build,
    recover,
    silent,
)
from eragraph.building.plan import IndexPlan
from eragraph.ingest.options import ReadOptions
from eragraph.ingest.read import Reading, read_sources
from eragraph.ingest.sources import Omission, Source, locate
from eragraph.partition_server.format.manifest import BuildSettings
from eragraph.partition_server.store import Location, Store, find_store, required_settings
from eragraph.partition_server.store.choices import (
    BuildChoices,
    as_names,
    named_choices,
    settings_for_index,
    uses_model,
)
from eragraph.partition_server.store.layout import parse_store_settings
from eragraph.partition_server.store.plan import PeriodChange
from eragraph.shared.documents import Document
from eragraph.shared.embedding import MULTILINGUAL_EMBEDDER, choose_embedder, pin_embedder, suits
from eragraph.shared.errors import InputError, UsageError, counted
from eragraph.shared.model.settings import Model, Usage
from eragraph.shared.periods import Calendar, Period
from eragraph.shared.rpc.security import Security

# Enough to show what went wrong in a folder without scrolling the error away.
_OMISSIONS_SHOWN = 10
_ADDRESS = re.compile(r"[^/\\]+:\d+")
# The language of an archive is judged from the openings of so many of its documents.
_SAMPLED, _OPENING = 200, 20_000


class UnreadError(InputError):
    """A file that was asked for by name could not be read. `summary` tells what was done with the others."""

    def __init__(self, message: str, summary: IndexSummary) -> None:
        super().__init__(message)
        self.summary = summary


class IndexOptions(BuildChoices, total=False):
    """The build settings, and how files are read. Each is the flag of the same name."""

    period: str | None
    text_column: str | None
    title_column: str | None
    date_column: Sequence[str] | None
    subject_column: str | None
    id_column: str | None
    metadata: Sequence[str] | None
    date_order: str | None
    skip_undated: bool
    file_time: bool
    stated_dates: bool
    encoding: str | None
    no_split: bool


def index(
    paths: Location | Sequence[Location | Source],
    store: Location,
    *,
    sync: bool = False,
    yes: bool = False,
    corrects: Location | Sequence[Location] = (),
    amendments: Sequence[Amendment] = (),
    keep_permissions: bool = False,
    dry_run: bool = False,
    estimate: bool = False,
    like: Location | None = None,
    security: Security | None = None,
    model: Model | None = None,
    embedder_url: str | None = None,
    ray: str | None = None,
    progress: OnProgress = silent,
    confirm: Callable[[str], None] | None = None,
    **options: Unpack[IndexOptions],
) -> IndexSummary:
    """Add files, folders and web addresses to a store, as `eragraph index` does.

    A source that cannot be read is listed in the summary's `failed`, and the others are indexed. If it was named, or
    lacks a named column, an `InputError` is raised after that. Any other failure changes nothing.

    `amendments` correct documents by the ids that a dry run gives, and are remembered.
    `dry_run` and `estimate` write nothing and call no model. `security` is for a federator named by `like`.
    `sync` removes all that an empty folder gave only with `yes`, or if `confirm` is told so and does not raise.
    """
    target = find_store(store)
    sources = _sources(paths, target)
    read_options, named = _split(options)
    writes = not (dry_run or estimate)
    warnings = recover(target) if writes else []
    pattern = _settings_like(like, security) if like else None
    settings = settings_for_index(target, named, pattern, model)

    calendar = settings.calendar
    amend = Amending([*read_entries(target), *(checked(amendment, calendar) for amendment in amendments)])
    reading = read_sources(sources, calendar, read_options, lambda *n: progress(Progress("", READING, *n)), amend)
    empty = None if reading.documents or (sync and target.periods()) else _empty_period(reading, read_options, calendar)
    rows = range(0, len(reading.documents), len(reading.documents) // _SAMPLED + 1)
    texts = [reading.documents[row].text[:_OPENING] for row in rows]
    settings = replace(settings, embedder=settings.embedder or choose_embedder(texts))
    if writes and not (pattern or target.periods()):
        settings = replace(settings, embedder=pin_embedder(settings.embedder))

    plan = IndexPlan(target, settings, reading, sync, [locate(path) for path in _listed(corrects)], amend)
    spared = {} if yes else _spared(plan.emptied, reading.roots if writes else (), confirm if writes else None)
    plan.survey(empty, spared)
    warnings += [*reading.warnings, *plan.warnings]
    if plan.changing and not suits(settings.embedder, texts):
        warnings.append(
            f"These documents are mostly not in English, which is all that the embedder {settings.embedder} reads. "
            f"For better answers run `eragraph rebuild --store {target.name} --embedder {MULTILINGUAL_EMBEDDER}`."
        )
    cost = _estimate(target, plan.changes(), model.prompts if model else None) if estimate else None

    built, private = IndexSummary(target.name, settings.embedder), () if keep_permissions else plan.places
    if writes and ((labels := plan.changing) or plan.copies):
        means = Means(model, embedder_url, ray, progress)
        changes, successors = plan.changes(), plan.successors()
        built = build(
            target,
            settings,
            labels,
            changes,
            len(labels),
            means,
            successors=successors,
            sources=private,
            copies=plan.copies,
        )
    elif writes:
        warnings += target.restrict(private)
    if writes:
        amend.record(target)
    summary = replace(
        built,
        periods=tuple({**plan.summaries, **{summary.period: summary for summary in built.periods}}.values()),
        earlier_versions=plan.earlier_versions,
        skipped=(*reading.skipped, *plan.skipped),
        failed=(*reading.failed, *spared.values()),
        warnings=(*warnings, *built.warnings),
        estimate=cost,
        documents=tuple(_placement(document, calendar, reading) for document in plan.documents()) if dry_run else (),
    )
    if reading.refusals:
        raise UnreadError("\n".join([*reading.refusals, "The other sources were read."]), summary)
    return summary


def _spared(
    emptied: Mapping[str, int], roots: Sequence[str], confirm: Callable[[str], None] | None
) -> dict[str, Omission]:
    """The empty places whose documents stay. If one of them is all that a path names, the command is refused."""
    gave = {place: f"the {counted(count, 'document')} that it gave" for place, count in emptied.items()}
    losses = {
        place: f"{place} is empty, or holds nothing that can be read, so --sync would remove {gave[place]}."
        for place in emptied
    }
    remedy = "If it is a share, mount it. To remove what it gave, pass --yes."
    if confirm and losses:
        confirm("\n".join(losses.values()))
        return {}
    if refused := [losses[root] for root in roots if root in losses]:
        raise UsageError("\n".join([*refused, remedy]))
    return {place: Omission(place, f"it is empty, and the store keeps {gave[place]}. {remedy}") for place in emptied}


def _listed(paths: Location | Sequence[Location]) -> list[str]:
    return [os.fspath(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]


def _sources(paths: Location | Sequence[Location | Source], store: Store) -> list[str | Source]:
    given = [paths] if isinstance(paths, str | os.PathLike) else paths
    sources = [path if isinstance(path, Source) else os.fspath(path) for path in given]
    if not sources:
        raise UsageError("There is nothing to index. Name a file, a folder or a web address.")
    if os.path.realpath(store.name) in (os.path.realpath(path) for path in sources if isinstance(path, str)):
        inside = Path(store.name) / "store"
        raise UsageError(f"{store.name} cannot be both the documents and the store. Try --store {inside}.")
    return sources


def _split(options: Mapping[str, Any]) -> tuple[ReadOptions, dict[str, Any]]:
    rest = dict(options)
    read = {field.name: value for field in fields(ReadOptions) if (value := rest.pop(field.name, None)) is not None}
    read |= {name: as_names(read[name]) for name in ("date_column", "metadata") if name in read}
    return ReadOptions(**read), named_choices(rest)


def _empty_period(reading: Reading, options: ReadOptions, calendar: Calendar) -> Period:
    """With no document to go by, only `--period` can say what to build."""
    period = calendar.place(calendar.parse_range(options.period)) if options.period and not reading.failed else None
    if period is None:
        omissions = (*reading.failed, *reading.skipped)[:_OMISSIONS_SHOWN]
        reasons = "".join(f"\n  {omission.source}: {omission.reason}" for omission in omissions)
        raise InputError(f"No document was found.{reasons}\nName files that hold text, or a folder of them.")
    return period


def _estimate(store: Store, changes: Iterable[PeriodChange], prompts: Path | None) -> Usage:
    total = Usage()
    for change in changes:
        if change.order and uses_model(change.order.settings):
            from eragraph.partition_server.indexing.llm.steps import estimate

            with store.cache(change.period) as cache:
                total += estimate(change.order.documents, change.order.settings, cache, prompts)
    return total


def _placement(document: Document, calendar: Calendar, reading: Reading) -> Placement:
    return Placement(
        document.id,
        document.source,
        document.title,
        calendar.place(document.date).label,
        calendar.label(document.date),
        document.date_origin,
        document.stated_date.isoformat() if document.stated_date else None,
        document.subject,
        reading.encodings.get(document.source),
    )


def _settings_like(other: Location, security: Security | None) -> BuildSettings:
    name = os.fspath(other)
    if not _ADDRESS.fullmatch(name) or Path(name).is_dir():
        return required_settings(find_store(other))
    import asyncio
    from concurrent.futures import ThreadPoolExecutor

    # In a thread of its own, because the caller's may already run an event loop, as a notebook's does.
    with ThreadPoolExecutor(1) as thread:
        saved = thread.submit(asyncio.run, _ask_settings(name, security or Security())).result()
    return parse_store_settings(saved.encode(), name)


async def _ask_settings(address: str, security: Security) -> str:
    from eragraph.shared.api.federator import SettingsRequest
    from eragraph.shared.rpc.client import RemoteFederator

    federator = RemoteFederator(address, security)
    try:
        return str((await federator.get_settings(SettingsRequest())).settings)
    finally:
        await federator.close()
