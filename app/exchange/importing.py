"""`import-graphrag`: the output of Microsoft GraphRAG becomes one period of a store."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from eragraph.building.build import BUILT, IndexSummary, OnProgress, Progress, drafting, recover, silent
from eragraph.exchange.graphrag_tables import Index, output_folder, read_index
from eragraph.exchange.grounding import Reporter, ground_graph, in_order, make_communities, place_units
from eragraph.ingest.documents import identity_of, series_of
from eragraph.partition_server.contents import Contents
from eragraph.partition_server.format.manifest import BuildSettings
from eragraph.partition_server.format.partition import Partition
from eragraph.partition_server.format.writer import write_generation
from eragraph.partition_server.indexing.analysis import analyse
from eragraph.partition_server.indexing.graph import distinctive, merge_graph
from eragraph.partition_server.indexing.leiden import find_communities
from eragraph.partition_server.indexing.passages import passage_texts
from eragraph.partition_server.indexing.rules.reports import write_reports
from eragraph.partition_server.indexing.vectors import VectorBank, embed_contents, embedding_texts
from eragraph.partition_server.store import Location, Store, current_documents, find_store, read_current
from eragraph.partition_server.store.choices import apply_choices, named_choices, require_agreement
from eragraph.partition_server.store.plan import Order, PeriodChange, PeriodSummary
from eragraph.settings_file import read_yaml, translate
from eragraph.shared.documents import Document, short_hash
from eragraph.shared.embedding import MULTILINGUAL_EMBEDDER, choose_embedder, load_embedder, pin_embedder, suits
from eragraph.shared.errors import InputError, StoreError, UsageError
from eragraph.shared.periods import UNITS, Calendar, Period

IMPORTED = "graphrag"
"""The extractor and reporter that an imported period's manifest names."""
_SETTINGS_FILES = ("settings.yaml", "settings.yml", "settings.json")


def import_graphrag(
    folder: Location,
    store: Location,
    period: str,
    *,
    settings: Location | None = None,
    fiscal_year_start: int | None = None,
    embedder: str | None = None,
    embedder_url: str | None = None,
    keep_permissions: bool = False,
    progress: OnProgress = silent,
) -> IndexSummary:
    """Make a period of a GraphRAG index, as `eragraph import-graphrag` does. If this fails, nothing is changed.

    `settings` is GraphRAG's settings file, which is otherwise looked for beside the output folder.
    """
    tables, target = output_folder(Path(folder).expanduser()), find_store(store)
    theirs = _their_settings(tables, settings)
    chunking = named_choices({key: value for key, value in theirs.items() if key.startswith("chunk_")})
    warnings = recover(target)
    named = named_choices({"fiscal_year_start": fiscal_year_start, "embedder": embedder})
    ours = _store_settings(target, period, named, chunking)
    placed = _whole_period(ours.calendar, period, target)
    label = placed.label

    index = read_index(tables)
    if not index.sources:
        raise InputError(f"{tables / 'documents.parquet'} holds no document. Name the output of a finished index.")
    documents = make_documents(index, tables, placed, theirs.get("metadata"))
    texts = [document.text for document in documents.values()]
    if not target.periods():
        ours = replace(ours, embedder=pin_embedder(ours.embedder or choose_embedder(texts)))
    own = replace(apply_choices(ours, chunking, None), extractor=IMPORTED, reporter=IMPORTED, llm="", chunk_hints=False)
    if not suits(ours.embedder, texts):
        warnings.append(
            f"These documents are mostly not in English. Import them with --embedder {MULTILINGUAL_EMBEDDER}."
        )

    sources = [] if keep_permissions else [str(tables / "documents.parquet")]
    with drafting(target, ours, [label], progress, sources) as draft:
        before, held = target.generation(label), current_documents(target, label)
        _require_same_index(target, label, held, list(documents.values()))
        model = load_embedder(ours.embedder, embedder_url)
        bank = VectorBank(model, _previous(target, label), lambda *step: progress(Progress(label, *step)))
        manifest = write_generation(
            draft.staging / label, placed, own, convert(index, documents, bank, warnings.append)
        )
        new, old = {document.id: document for document in documents.values()}, {document.id for document in held}
        action = "added" if before is None else "unchanged" if before == manifest.generation else "replaced"
        summary = PeriodSummary(label, action, len(new), len(new.keys() - old), removed=len(old - new.keys()))
        outdated = [document for document in held if new.get(document.id) != document]
        draft.add(
            PeriodChange(summary, Order(placed, own, list(new.values())), outdated),
            manifest,
            bank.embedded,
            bank.reused,
        )
        draft.publish(new.values())
    progress(Progress(label, BUILT, 1, 1))
    return draft.clear_up(IndexSummary(target.name, ours.embedder, (draft.summaries[label],), warnings=tuple(warnings)))


def _their_settings(tables: Path, named: Location | None) -> dict[str, Any]:
    beside = (folder / name for folder in (tables, tables.resolve().parent) for name in _SETTINGS_FILES)
    path = Path(named).expanduser() if named else next(filter(Path.is_file, beside), None)
    return translate(read_yaml(path), path) if path else {}


def _store_settings(store: Store, period: str, named: Mapping[str, Any], chunking: Mapping[str, Any]) -> BuildSettings:
    """A new store takes the length of its periods from this one, and chunks later documents as GraphRAG did."""
    remembered = store.settings()
    if remembered and store.periods():
        require_agreement(store.name, remembered, named)
        return remembered
    settings = apply_choices(remembered, {**chunking, **named}, None)
    span = settings.calendar.parse(period).span
    units = [unit for unit in UNITS if settings.calendar.period_of(span.start, unit).span == span]
    return apply_choices(settings, {"by": units[0]}, None) if units else settings


def _whole_period(calendar: Calendar, label: str, store: Store) -> Period:
    span = calendar.parse(label).span
    period = calendar.period_of(span.start)
    if period.span != span:
        raise UsageError(f"The periods of {store.name} are {calendar.by}s, and {label} is not one. Try {period.label}.")
    return period


def _require_same_index(store: Store, label: str, held: Sequence[Document], new: Sequence[Document]) -> None:
    """An import replaces its period, so what is there must be an earlier state of the same index."""
    ids = {document.id for document in new}
    places = {new[0].location, *(document.location for document in held if document.id in ids)}
    if any(document.location not in places for document in held):
        raise UsageError(
            f"{label} already holds other documents, and an import is a whole period. Choose another --period, "
            f"or first run `eragraph remove --store {store.name} --period {label}`."
        )


def _previous(store: Store, label: str) -> Partition | None:
    # A damaged generation lends no vectors, and is mended by this import.
    with suppress(StoreError):
        return read_current(store, label, Partition)
    return None


_ROW_TITLE = re.compile(r".*\.(?:csv|jsonl?|parquet)(?: \(\d+\))?", re.IGNORECASE)


def make_documents(index: Index, folder: Path, period: Period, kept: Collection[str] | None) -> dict[str, Document]:
    """By GraphRAG's id. Its `creation_date` is when a file was saved, so the period is the only date.

    `kept` names the metadata to keep, or is None for all.
    """
    location = str(folder.resolve() / "documents.parquet")
    titles = Counter(source.title for source in index.sources)
    documents = {}
    for source in index.sources:
        identity = identity_of(location, source.id)
        # A title that several share, or that only names their file, does not make them versions of one document.
        is_own = titles[source.title] == 1 and not _ROW_TITLE.fullmatch(source.title)
        documents[source.id] = Document(
            id=short_hash(identity, period.label),
            identity=identity,
            source=source.title or source.id[:12],
            title=source.title or source.id[:12],
            text=source.text,
            date=period.span,
            date_origin="--period",
            series=series_of(identity, False, source.title if is_own else "", ""),
            metadata={key: value for key, value in source.metadata.items() if kept is None or key in kept},
            location=location,
        )
    return documents


def convert(index: Index, by_id: dict[str, Document], bank: VectorBank, warn: Callable[[str], None]) -> Contents:
    documents: Sequence[Document] = list(by_id.values())
    analyses = analyse(documents, by_rules=False)
    passages = analyses.passages
    placed = place_units(index.units, documents, {key: n for n, key in enumerate(by_id)}, passages)
    if lost := sum(not placed[unit.id] for unit in index.units if unit.text.strip()):
        warn(f"{lost:,} of {len(placed):,} text units are not in their documents. What rests on them has no quotes.")
    chunks = sorted({chunk for own in placed.values() for chunk in own}, key=lambda chunk: (chunk.start, chunk.end))
    graph = ground_graph(index, documents, passages, placed)
    rows = bank.embed(embedding_texts(documents, passages))
    meanings = distinctive(passages, rows)

    clusters = in_order(index)
    communities = make_communities(clusters, graph)
    if graph.entities and not clusters:
        warn("The index has no communities, so they were found afresh, with reports made of quotes.")
        communities = find_communities(merge_graph(graph.entities, graph.relations, meanings))
    communities = write_reports(documents, passages, analyses.worth, graph.entities, communities, meanings)
    reports, reporter = {r.cluster: r for r in index.reports}, Reporter(graph, passage_texts(documents, passages))
    for n, cluster in enumerate(clusters):
        if cluster.number in reports:
            communities[n] = reporter.report(communities[n], reports[cluster.number])
    if missing := sum(cluster.number not in reports for cluster in clusters):
        warn(f"{missing:,} of {len(clusters):,} communities have no report, and were given one made of quotes.")
    return embed_contents(documents, passages, chunks, graph.entities, graph.relations, communities, [], bank, rows)
