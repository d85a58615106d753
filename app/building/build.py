"""The middle of every command that changes a store: make each period's next generation, and publish them together."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from eragraph.building.generation import Made, build_on_ray, make_generation, previous_generation
from eragraph.ingest.sources import Omission
from eragraph.partition_server.format.manifest import METHODS, BuildSettings, Manifest
from eragraph.partition_server.store import Publication, Store, Writer, current_manifest
from eragraph.partition_server.store.choices import require_same_vectors, standard_manifest, uses_model
from eragraph.partition_server.store.plan import Order, PeriodChange, PeriodSummary
from eragraph.partition_server.store.removals import trace
from eragraph.purging import purge_states
from eragraph.shared.api.partition import Removal
from eragraph.shared.documents import Document
from eragraph.shared.errors import UsageError
from eragraph.shared.model.settings import EmbedderName, Model, Usage
from eragraph.shared.spool import Spool

if TYPE_CHECKING:
    from eragraph.shared.model.spending import Spending

READING, WAITING, BUILT, COPIED = "reading", "waiting", "built", "copied"


@dataclass(frozen=True, slots=True)
class Progress:
    """`done` of `total` in a stage of one period. "built" and "copied" end a period, and count periods."""

    period: str
    stage: str
    done: int = 0
    total: int = 0


OnProgress = Callable[[Progress], None]


def silent(progress: Progress) -> None:
    """For a caller that does not follow progress."""


@dataclass(frozen=True, slots=True)
class Placement:
    """What was understood of one document."""

    id: str
    source: str
    title: str
    period: str
    date: str
    date_origin: str
    stated_date: str | None
    subject: str
    encoding: str | None = None
    """That of its file, if it was a guess."""


@dataclass(frozen=True, slots=True)
class IndexSummary:
    store: str
    embedder: str
    periods: tuple[PeriodSummary, ...] = ()
    earlier_versions: int = 0
    """Stored documents that these sources once gave for other dates. They stay."""
    skipped: tuple[Omission, ...] = ()
    failed: tuple[Omission, ...] = ()
    warnings: tuple[str, ...] = ()
    usage: Usage | None = None
    """What was spent, if a language model was used."""
    estimate: Usage | None = None
    """What would be spent, if an estimate was asked for."""
    documents: tuple[Placement, ...] = ()
    """Filled by a dry run."""
    struck_answers: int = 0
    """How many saved answers and briefs had removed text struck from them."""

    def __post_init__(self) -> None:
        # Callers compare this with the name that they gave, not with the revision and prefixes that a store adds.
        object.__setattr__(self, "embedder", EmbedderName.parse(self.embedder).model)


@dataclass(frozen=True, slots=True)
class Means:
    """What a command gives a build to work with."""

    model: Model | None
    embedder_url: str | None
    ray: str | None
    progress: OnProgress
    replaces_imports: bool = False
    """Whether a graph that was imported may be given up for one made from its documents."""


def build(
    store: Store,
    settings: BuildSettings,
    claim: Collection[str] | None,
    changes: Iterable[PeriodChange],
    count: int,
    means: Means,
    *,
    successors: Iterable[Document] = (),
    new_settings: BuildSettings | None = None,
    sources: Collection[str] = (),
    copies: Mapping[str, Sequence[str]] | None = None,
) -> IndexSummary:
    """Lock the claimed periods, or the whole store; only then draw `changes`, of which `count` are builds."""
    spending = None
    if means.model:
        from eragraph.shared.model.spending import Spending

        spending = Spending(means.model)
    warnings: list[str] = []
    used_model = False

    def builds(changeset: Changeset) -> Iterator[tuple[PeriodChange, Order]]:
        for change in changes:
            if change.order is None:
                changeset.drop(change)
            else:
                warnings.extend(_prepare(store, change, change.order, means))
                yield change, change.order

    with drafting(store, settings, claim, means.progress, sources) as changeset:
        jobs, staging = builds(changeset), changeset.staging
        if means.ray:
            finished = build_on_ray(means.ray, jobs, store, staging, means.embedder_url)
        else:
            finished = ((change, _build_here(store, change, order, staging, means, spending)) for change, order in jobs)
        for done, (change, made) in enumerate(finished, 1):
            changeset.add(change, made.manifest, made.embedded, made.reused)
            warnings.extend(f"{change.period}: {warning}" for warning in made.warnings)
            used_model = used_model or uses_model(made.manifest.settings)
            means.progress(Progress(change.period, BUILT, done, count))
        changeset.publish(successors, new_settings, copies=copies)
    summary = IndexSummary(
        store.name,
        (new_settings or settings).embedder,
        tuple(changeset.summaries.values()),
        warnings=tuple(warnings),
        usage=spending.usage if spending and used_model else None,
    )
    return changeset.clear_up(summary)


def _prepare(store: Store, change: PeriodChange, order: Order, means: Means) -> list[str]:
    """Refuse a build that lacks its model, or clear outdated replies before one that needs none. Gives warnings."""
    label = change.period
    if uses_model(order.settings):
        _require_model(store, order, means)
    elif stale := {*change.regrouped, *(document.id for document in change.outdated or ())}:
        # A build with a model prunes the cache itself. This one may hold replies from an earlier such build.
        with store.cache(label) as cache:
            if cache.exists():
                from eragraph.partition_server.indexing.llm.asking import forget

                forget(cache, stale)
    before = None if change.summary.action == "added" else current_manifest(store, label)
    if before and before.settings.extractor not in METHODS:
        if not means.replaces_imports:
            raise UsageError(
                f"{label} was imported, and building it would lose its graph and reports. To give them up, first run "
                f"`eragraph rebuild --store {store.name} --period {label} --extractor fast`, or with --extractor llm."
            )
        return [f"{label} was imported. Its graph and reports are now made afresh from its documents."]
    return []


def _require_model(store: Store, order: Order, means: Means) -> None:
    label, name = order.period.label, order.settings.llm
    if means.ray:
        raise UsageError(
            "A build with a language model cannot run on Ray: its key, rate limit and budget stay in one process. "
            "Leave out --ray, and raise --llm-concurrency instead."
        )
    if means.model is None or means.model.name != name:
        other = f", or change its settings with `eragraph rebuild --store {store.name}`"
        raise UsageError(
            f"Building {label} needs a language model, and one is called only when you name it. "
            f"Pass --llm {name or 'MODEL'}{other if store.periods() else ''}."
        )


def _build_here(
    store: Store, change: PeriodChange, order: Order, staging: Path, means: Means, spending: "Spending | None"
) -> Made:
    label, url = change.period, means.embedder_url

    def progress(stage: str, done: int, total: int) -> None:
        means.progress(Progress(label, stage, done, total))

    with previous_generation(store, change) as previous:
        if not (spending and uses_model(order.settings)):
            return make_generation(staging / label, order, previous, url, None, progress)
        from eragraph.partition_server.indexing.llm.steps import ModelSteps

        with store.cache(label) as cache:
            steps = ModelSteps(order.settings, spending, cache, progress)
            made = make_generation(staging / label, order, previous, url, steps, progress)
            steps.prune()
    return replace(made, warnings=tuple(steps.warnings))


def recover(store: Store) -> list[str]:
    """What every command does before it writes: finish the work of any that was killed. Gives warnings."""
    return [*store.recover(), *purge_states(store).warnings]


@contextmanager
def drafting(
    store: Store, settings: BuildSettings, claim: Collection[str] | None, progress: OnProgress, sources: Collection[str]
) -> Iterator["Changeset"]:
    """The store is first made no more open than `sources`."""
    with store.writing(claim, settings, lambda held: progress(Progress(held, WAITING))) as writer:
        # Vectors must fit those of the periods that stay, unless the whole store is being rebuilt.
        standard = None if claim is None else standard_manifest(store, settings)
        yield Changeset(store, writer, standard, store.restrict(sources))


class Changeset:
    """The changes of one command, gathered until they are published. A period is staged in `staging / PERIOD`."""

    def __init__(self, store: Store, writer: Writer, standard: Manifest | None, warnings: Sequence[str]) -> None:
        self._store, self._writer, self._standard, self._warnings = store, writer, standard, warnings
        self.staging = writer.staging
        self.summaries: dict[str, PeriodSummary] = {}
        self._generations: dict[str, Path | None] = {}
        self._outdated = Spool[tuple[str, Document]]()
        self._hidden: list[str] = []
        self._arrivals: set[str] = set()
        self._removals: list[Removal] = []

    def add(self, change: PeriodChange, manifest: Manifest, embedded: int = 0, reused: int = 0) -> None:
        require_same_vectors(self._store, self._standard, manifest)
        self.summaries[change.period] = replace(change.summary.of(manifest), embedded=embedded, reused=reused)
        self._generations[change.period] = self.staging / change.period
        self._give_up(change)
        self._arrivals.update(document.id for document in (change.order.documents if change.order else ()))

    def drop(self, change: PeriodChange) -> None:
        self.summaries[change.period] = change.summary
        self._generations[change.period] = None
        self._give_up(change)

    def publish(
        self,
        successors: Iterable[Document],
        settings: BuildSettings | None = None,
        caches: Mapping[str, Path] | None = None,
        copies: Mapping[str, Sequence[str]] | None = None,
    ) -> None:
        """`successors` are the documents in which the text of the outdated ones may live on."""
        self._removals = removals = trace(self._outdated, self._hidden, successors)
        publication = Publication(self._generations, removals, self._arrivals, caches or {}, settings, copies or {})
        self._writer.publish(publication)

    def clear_up(self, summary: IndexSummary) -> IndexSummary:
        """Once the writer has ended: take what was removed out of the state, and name where it may still be."""
        purged = purge_states(self._store, after_change=bool(self._removals))
        losing = sorted({removal.period for removal in self._removals if removal.lost_at})
        leftovers = self._store.leftovers(losing) if losing else []
        warnings = (*summary.warnings, *self._warnings, *purged.warnings, *leftovers)
        return replace(summary, warnings=tuple(dict.fromkeys(warnings)), struck_answers=purged.answers)

    def _give_up(self, change: PeriodChange) -> None:
        if change.outdated is None:
            self._hidden.append(change.period)
        for document in change.outdated or ():
            self._outdated.append((change.period, document))
