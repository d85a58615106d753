"""Planning the commands that keep a store: what `remove`, `rebuild` and `publish` change, and what `verify` finds."""

import shutil
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from eragraph.partition_server.format.manifest import BuildSettings, Manifest, NewerFormatError
from eragraph.partition_server.store import (
    Store,
    current_documents,
    current_ids,
    named_periods,
    overtaken,
    periods_with_sources,
    verified,
)
from eragraph.partition_server.store.choices import misfit, period_settings
from eragraph.partition_server.store.plan import Order, PeriodChange, PeriodSummary, in_order
from eragraph.shared.documents import Document
from eragraph.shared.errors import NotFoundError, StoreError, UsageError
from eragraph.shared.periods import Calendar


@dataclass(frozen=True, slots=True)
class PeriodCheck:
    period: str
    generation: str | None
    problem: str | None = None
    """What is wrong and what mends it, or None if the period is sound."""


def whole_period(store: Store, label: str) -> PeriodSummary:
    """What removing a period takes. A damaged one can be removed too, though not counted."""
    with suppress(StoreError):
        return PeriodSummary(label, "removed", removed=len(current_ids(store, label)))
    return PeriodSummary(label, "removed")


def periods_holding(store: Store, ids: frozenset[str]) -> list[PeriodSummary]:
    """What removing these documents takes from each period."""
    found, missing, damage = [], set(ids), ""
    for label in reversed(store.periods()):
        try:
            held = current_ids(store, label)
        except StoreError as error:
            damage = f" {error}"
            continue
        if leaving := missing.intersection(held):
            found.append(_lessened(label, len(held) - len(leaving), len(leaving)))
            missing -= leaving
        if not missing:
            return found[::-1]
    raise NotFoundError(
        f'{store.name} has no document with the id "{min(missing)[:80]}". '
        f"`eragraph documents --store {store.name}` lists the ids.{damage}"
    )


def without_periods(store: Store, planned: Sequence[PeriodSummary]) -> Iterator[PeriodChange]:
    for summary in planned:
        held = None
        with suppress(StoreError):
            held = current_documents(store, summary.period)
        yield PeriodChange(summary, None, held)


def without_documents(
    store: Store, settings: BuildSettings, labels: Sequence[str], ids: frozenset[str]
) -> Iterator[PeriodChange]:
    for label in labels:
        held = current_documents(store, label)
        kept = [document for document in held if document.id not in ids]
        removed = [document for document in held if document.id in ids]
        if not removed:
            raise overtaken(f"period {label}")
        order = Order(settings.calendar.parse(label), period_settings(store, label, settings), kept) if kept else None
        yield PeriodChange(_lessened(label, len(kept), len(removed)), order, removed)


def with_amended(
    store: Store, settings: BuildSettings, before: Sequence[Document], after: Sequence[Document]
) -> Iterator[PeriodChange]:
    """Each of `after` takes the place of the document with its id, in whichever period its date now gives."""
    calendar, ids = settings.calendar, {document.id for document in before}
    for label in sorted({calendar.place(document.date).label for document in (*before, *after)}):
        is_new = label not in store.periods()
        held = [] if is_new else current_documents(store, label)
        leaving = [document for document in held if document.id in ids]
        if in_order(leaving) != in_order(d for d in before if calendar.place(d.date).label == label):
            raise overtaken(f"period {label}")
        arriving = [document for document in after if calendar.place(document.date).label == label]
        kept = in_order([*(document for document in held if document.id not in ids), *arriving])
        action = "added" if is_new else "rebuilt" if kept else "removed"
        own = settings if is_new else period_settings(store, label, settings)
        order = Order(calendar.parse(label), own, kept) if kept else None
        yield PeriodChange(PeriodSummary(label, action, len(kept), corrected=len(arriving)), order, leaving)


def other_versions(store: Store, removed: Sequence[Document]) -> Iterator[str]:
    """They are likely to hold much of the same text."""
    series = {key for document in removed for key in document.series}
    for label in periods_with_sources(store, store.periods(), (d.identity for d in removed)) if series else ():
        with suppress(StoreError):
            if ids := [d.id for d in current_documents(store, label) if series.intersection(d.series)]:
                yield f"{label} holds another version of what was removed: {', '.join(ids)}."


class Rebuilding:
    """The periods within `period`, made again from the documents that they hold, perhaps in another calendar."""

    def __init__(self, store: Store, period: str | None, before: BuildSettings, after: BuildSettings) -> None:
        self._store, self._period, self._before, self._after = store, period, before, after
        self._regrouped = after.calendar != before.calendar
        self.labels = named_periods(store, before.calendar, period)
        self._generations = [store.generation(label) for label in self.labels]
        unmoved = {label: [label] for label in self.labels}
        self.origins = _regroup(store, self.labels, after.calendar) if self._regrouped else unmoved

    def changes(self, choose: Callable[[BuildSettings], BuildSettings]) -> Iterator[PeriodChange]:
        """`choose` applies the command's choices to a period's own settings."""
        store, calendar, regrouped = self._store, self._after.calendar, self._regrouped
        now = named_periods(store, self._before.calendar, self._period)
        if now != self.labels or (regrouped and [store.generation(label) for label in now] != self._generations):
            raise overtaken("the store")
        for label, sources in sorted(self.origins.items()):
            held = [document for source in sources for document in current_documents(store, source)]
            documents = in_order(d for d in held if not regrouped or calendar.place(d.date).label == label)
            summary = PeriodSummary(label, "rebuilt" if label in self.labels else "added", len(documents))
            settings = self._after if regrouped else choose(period_settings(store, label, self._before))
            leaving = set(current_ids(store, label)).difference(d.id for d in documents) if regrouped else ()
            order = Order(calendar.parse(label), settings, documents)
            yield PeriodChange(summary, order, None if leaving else (), tuple(leaving))
        yield from (
            PeriodChange(PeriodSummary(label, "removed"), None, None)
            for label in self.labels
            if label not in self.origins
        )


def is_there(origin: Store, target: Store, label: str) -> bool:
    """Whether the target has this very generation, undamaged."""
    with suppress(StoreError):
        return target.generation(label) == origin.generation(label) and verified(target, label) is not None
    return False


def require_fit(manifest: Manifest, settings: BuildSettings, origin: Store, target: Store) -> None:
    if difference := misfit(manifest, settings):
        raise StoreError(
            f"{difference} Give {origin.name} those settings with `eragraph rebuild`, "
            f"or index its files into a new store with --like {target.name}."
        )
    if settings.calendar.period_of(manifest.period.span.start) != manifest.period:
        raise StoreError(f"{manifest.period.label} in {origin.name} is not a period of its own calendar. Rebuild it.")


def replacement(target: Store, manifest: Manifest, documents: Sequence[Document], replace: bool) -> PeriodChange:
    """What it does to a store to take in this generation. Documents are given up only with `replace`."""
    label, new = manifest.period.label, {document.id: document for document in documents}
    try:
        held: Sequence[Document] | None = current_documents(target, label)
    except NewerFormatError:
        raise
    except StoreError:
        held = documents if _restores(target, manifest) else None
    lost = 0 if held is None else sum(document.id not in new for document in held)
    if not replace and (held is None or lost):
        loss = f"holds documents that this one lacks ({lost})" if lost else "is damaged, and may hold others"
        raise UsageError(
            f"{label} in {target.name} {loss}. "
            "Pass --replace to give them up, or index the new files into the store itself."
        )
    added = 0 if held is None else len(new.keys() - {document.id for document in held})
    summary = PeriodSummary(label, "replaced" if label in target.periods() else "added", len(new), added, removed=lost)
    outdated = None if held is None else [document for document in held if new.get(document.id) != document]
    return PeriodChange(summary, Order(manifest.period, manifest.settings, documents), outdated)


def stage_cache(origin: Store, target: Store, change: PeriodChange, folder: Path) -> None:
    """Paid model replies go with their generation. The target's own stay too, unless they may quote what it loses."""
    folder.mkdir()
    for store in (origin,) if change.outdated is None or change.outdated else (target, origin):
        with store.cache(change.period) as cache:
            for path in cache.glob("*"):
                if path.is_file() and not path.is_symlink():
                    shutil.copyfile(path, folder / path.name)


def check_period(store: Store, label: str, settings: BuildSettings) -> PeriodCheck | None:
    """None for a period that was removed meanwhile."""
    try:
        generation = store.generation(label)
    except StoreError as error:
        return PeriodCheck(label, None, str(error))
    try:
        manifest = verified(store, label)
    except NewerFormatError as error:
        return PeriodCheck(label, generation, str(error))
    except StoreError as error:
        return PeriodCheck(label, generation, f"{error} {_remedy(store, label)}")
    if manifest is None:
        return None
    if difference := misfit(manifest, settings):
        same_calendar = manifest.settings.calendar == settings.calendar
        remedy = _remedy(store, label) if same_calendar else _start_again(store, label)
        return PeriodCheck(label, manifest.generation, f"{difference} {remedy}")
    return PeriodCheck(label, manifest.generation)


def _remedy(store: Store, label: str) -> str:
    with suppress(StoreError):
        current_ids(store, label)
        return f"Its documents are whole: run `eragraph rebuild --store {store.name} --period {label}`."
    return _start_again(store, label)


def _start_again(store: Store, label: str) -> str:
    return (
        f"Restore it with `eragraph publish COPY --store {store.name} --period {label}`, "
        f"or run `eragraph remove --store {store.name} --period {label}` and index its files again."
    )


def _restores(target: Store, manifest: Manifest) -> bool:
    """Whether a generation holds all that a damaged or lost period did, so far as that is known."""
    label = manifest.period.label
    with suppress(StoreError):
        return target.generation(label) == manifest.generation
    return label in (lost := target.lost()) and manifest.documents >= lost[label]


def _lessened(label: str, kept: int, removed: int) -> PeriodSummary:
    return PeriodSummary(label, "rebuilt" if kept else "removed", kept, removed=removed)


def _regroup(store: Store, labels: list[str], calendar: Calendar) -> dict[str, list[str]]:
    """For each period of another calendar, the present ones that hold its documents."""
    origins = defaultdict(list)
    for label in labels:
        for new in {calendar.place(document.date).label for document in current_documents(store, label)}:
            origins[new].append(label)
    return dict(origins)
