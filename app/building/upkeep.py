"""Keeping a store over the years: `remove`, `amend`, `rebuild`, `publish` and `verify`."""

import dataclasses
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Unpack

from eragraph.building.amendments import Amendment, checked, read_entries, write_entries
from eragraph.building.backup import copy_own_files
from eragraph.building.build import COPIED, IndexSummary, Means, OnProgress, Progress, build, drafting, recover, silent
from eragraph.partition_server.format.manifest import BuildSettings
from eragraph.partition_server.store import (
    FullDiskError,
    Location,
    Store,
    UnfinishedError,
    copy_current,
    current_documents,
    find_store,
    named_periods,
    overtaken,
    required_settings,
    split_period,
    upkeep,
)
from eragraph.partition_server.store.choices import (
    MUST_FIT,
    BuildChoices,
    apply_choices,
    as_flags,
    differences,
    named_choices,
)
from eragraph.partition_server.store.layout import PARTITIONS
from eragraph.partition_server.store.plan import PeriodSummary
from eragraph.partition_server.store.upkeep import PeriodCheck
from eragraph.purging import purge_states
from eragraph.shared.embedding import pin_embedder
from eragraph.shared.errors import EragraphError, StoreError, UsageError
from eragraph.shared.model.settings import Model


def remove(
    store: Location,
    *,
    period: str | None = None,
    documents: str | Sequence[str] = (),
    state: Sequence[Location] = (),
    model: Model | None = None,
    embedder_url: str | None = None,
    confirm: Callable[[Sequence[PeriodSummary]], None] | None = None,
    progress: OnProgress = silent,
) -> IndexSummary:
    """Remove the periods within `period`, or the documents with these ids, as `eragraph remove` does.

    `state` names the folders of federators that keep their state outside the store. `confirm` is shown what will go,
    and may raise. The summary's warnings name any copy that could not be cleared.
    """
    ids = frozenset([documents] if isinstance(documents, str) else documents)
    if (period is None) == (not ids):
        raise UsageError("Say what to remove, with either --period or --document.")
    if missing := [folder for folder in state if not Path(folder).is_dir()]:
        raise UsageError(f"{os.fspath(missing[0])} is not a folder. Give --state as the federator has it.")
    target = find_store(store)
    warnings = recover(target)
    unbuilt = sorted(set(target.cached()).difference(target.periods()))
    # A bucket has no settings until its first build succeeds.
    settings = (target.settings() or BuildSettings("")) if unbuilt else required_settings(target)
    if ids:
        planned = upkeep.periods_holding(target, ids)
    else:
        named = named_periods(target, settings.calendar, period, unbuilt)
        planned = [upkeep.whole_period(target, label) for label in named]
    if confirm:
        confirm(planned)

    means = Means(model, embedder_url, None, progress, replaces_imports=True)
    labels = [summary.period for summary in planned]
    if ids:
        leaving = [d for label in labels for d in current_documents(target, label) if d.id in ids]
        changes = upkeep.without_documents(target, settings, labels, ids)
        done = build(target, settings, labels, changes, sum(one.action == "rebuilt" for one in planned), means)
        warnings += upkeep.other_versions(target, leaving)
    else:
        done = _remove_periods(target, settings, planned, means)
    warnings += (
        f"{label} has a model's replies from a build that failed. `eragraph remove --period {label}` deletes them."
        for label in unbuilt
        if label not in labels
    )
    purged = purge_states(target, [Path(folder) for folder in state])
    done = dataclasses.replace(done, struck_answers=done.struck_answers + purged.answers)
    return _warned(done, [*warnings, *purged.warnings])


def amend(
    store: Location,
    amendments: Sequence[Amendment],
    *,
    model: Model | None = None,
    embedder_url: str | None = None,
    progress: OnProgress = silent,
) -> IndexSummary:
    """Correct stored documents' dates, versions and subjects. No source file is read."""
    target = find_store(store)
    warnings, settings = recover(target), required_settings(target)
    entries = {amendment.document: checked(amendment, settings.calendar) for amendment in amendments}
    holding = upkeep.periods_holding(target, frozenset(entries))
    before = [d for summary in holding for d in current_documents(target, summary.period) if d.id in entries]
    after = [entries[document.id].apply(document) for document in before]
    labels = {settings.calendar.place(document.date).label for document in (*before, *after)}
    changes, means = upkeep.with_amended(target, settings, before, after), Means(model, embedder_url, None, progress)
    # Recorded first: if this is killed once it has published, the next build must not undo it.
    recorded = read_entries(target)
    write_entries(target, [*recorded, *(entries[document.id].of(document) for document in before)])
    try:
        return _warned(build(target, settings, labels, changes, len(labels), means, successors=after), warnings)
    except EragraphError as error:
        if not isinstance(error, UnfinishedError):
            write_entries(target, recorded)
        raise


def rebuild(
    store: Location,
    *,
    period: str | None = None,
    model: Model | None = None,
    embedder_url: str | None = None,
    ray: str | None = None,
    progress: OnProgress = silent,
    **choices: Unpack[BuildChoices],
) -> IndexSummary:
    """Rebuild a store, which takes the new settings as its own, or only the periods within `period`.

    No source file is read. If this fails, nothing is changed.
    """
    target, named = find_store(store), named_choices(choices)
    warnings = recover(target)
    before = required_settings(target)
    if period is not None and (shared := differences(before, {key: named[key] for key in MUST_FIT if key in named})):
        raise UsageError(f"All periods must share {as_flags(shared)}. Leave out --period to rebuild the whole store.")
    if named.get("embedder"):
        named["embedder"] = pin_embedder(named["embedder"]) if period is None else before.embedder
    after = apply_choices(before, named, model)

    plan = upkeep.Rebuilding(target, period, before, after)
    means = Means(model, embedder_url, ray, progress, replaces_imports="extractor" in named)
    changes = plan.changes(lambda own: apply_choices(own, named, model))
    claim, new_settings = (None, after) if period is None else (plan.labels, None)
    done = build(target, before, claim, changes, len(plan.origins), means, new_settings=new_settings)
    periods = sorted(done.periods, key=lambda summary: (summary.action == "removed", summary.period))
    return _warned(dataclasses.replace(done, periods=tuple(periods)), warnings)


def publish(
    source: Location,
    store: Location,
    *,
    period: str | None = None,
    replace: bool = False,
    keep_permissions: bool = False,
    progress: OnProgress = silent,
) -> IndexSummary:
    """Verify the periods of the store `source`, or those within `period`, and publish them together in `store`.

    A period that would lose documents is refused, unless `replace` is set. If this fails, nothing is changed.
    Corrections, uploads, saved answers and briefs are copied after the periods.
    """
    from eragraph.partition_server.format.partition import read_documents

    location, named = split_period(source)
    origin, target = find_store(location), find_store(store)
    theirs = required_settings(origin)
    labels = named_periods(origin, theirs.calendar, period or named)
    if not labels:
        raise StoreError(f"{origin.name} has no period to publish. Build one with `eragraph index`.")
    warnings = recover(target)
    settings = required_settings(target) if target.periods() else theirs

    caches: dict[str, Path] = {}
    sources = [] if keep_permissions else [f"{origin.name}/{PARTITIONS}"]
    with drafting(target, settings, labels, progress, sources) as changeset:
        for done, label in enumerate(labels, 1):
            if upkeep.is_there(origin, target, label):
                continue
            manifest = copy_current(origin, label, changeset.staging / label)
            if manifest is None:
                raise overtaken(origin.name)
            upkeep.require_fit(manifest, settings, origin, target)
            change = upkeep.replacement(target, manifest, read_documents(changeset.staging / label), replace)
            changeset.add(change, manifest)
            caches[label] = changeset.staging / f"{label}.replies"
            upkeep.stage_cache(origin, target, change, caches[label])
            progress(Progress(label, COPIED, done, len(labels)))
        changeset.publish((d for label in caches for d in read_documents(changeset.staging / label)), caches=caches)
    periods = tuple(changeset.summaries.get(label, PeriodSummary(label, "unchanged")) for label in labels)
    summary = changeset.clear_up(IndexSummary(target.name, settings.embedder, periods, warnings=tuple(warnings)))
    try:
        copy_own_files(origin, target, labels)
    except (EragraphError, OSError) as error:
        raise UnfinishedError(
            f"The periods are published, but not all corrections, uploads and briefs: {error}\nRun the command again."
        ) from error
    return summary


def verify(store: Location, *, period: str | None = None) -> list[PeriodCheck]:
    """Check every period, or those within `period`. Nothing is written, and builds and servers may be running."""
    target = find_store(store)
    settings = required_settings(target)
    checks = (
        upkeep.check_period(target, label, settings) for label in named_periods(target, settings.calendar, period)
    )
    return [check for check in checks if check]


def _remove_periods(
    store: Store, settings: BuildSettings, planned: Sequence[PeriodSummary], means: Means
) -> IndexSummary:
    """Even a removal has a little to write. On a full disk, the periods' own indexes make room for it."""
    labels = [summary.period for summary in planned]
    try:
        return build(store, settings, labels, upkeep.without_periods(store, planned), 0, means)
    except FullDiskError:
        store.make_room(labels)
    try:
        return build(store, settings, labels, upkeep.without_periods(store, planned), 0, means)
    except FullDiskError as error:
        raise UnfinishedError(
            f"{error}\nDeleting the indexes of {', '.join(labels)} did not make room enough. Their documents are "
            "whole. Free some space, then run this again, or `eragraph rebuild` to keep them."
        ) from error


def _warned(summary: IndexSummary, warnings: Sequence[str]) -> IndexSummary:
    return dataclasses.replace(summary, warnings=tuple(dict.fromkeys((*summary.warnings, *warnings))))
