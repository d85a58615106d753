"""The build of one period, from its documents to all that its partition holds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import TYPE_CHECKING

from threadpoolctl import ThreadpoolController

from eragraph.partition_server.contents import Contents
from eragraph.partition_server.format.manifest import BuildSettings
from eragraph.partition_server.format.partition import Partition
from eragraph.partition_server.indexing.analysis import analyse
from eragraph.partition_server.indexing.graph import add_subjects, distinctive, merge_graph
from eragraph.partition_server.indexing.leiden import find_communities
from eragraph.partition_server.indexing.passages import make_chunks
from eragraph.partition_server.indexing.rules.extract import extract
from eragraph.partition_server.indexing.rules.reports import write_reports
from eragraph.partition_server.indexing.vectors import Progress, VectorBank, embed_contents, embedding_texts
from eragraph.shared.documents import Document
from eragraph.shared.embedding import Embedder
from eragraph.shared.errors import InputError

if TYPE_CHECKING:
    from eragraph.partition_server.indexing.llm.steps import ModelSteps


@dataclass(frozen=True, slots=True)
class Built:
    contents: Contents
    embedded: int
    """How many distinct texts went to the embedder."""
    reused: int
    """How many took their vector from the previous generation."""


def build_contents(
    documents: Sequence[Document],
    settings: BuildSettings,
    embedder: Embedder,
    *,
    steps: "ModelSteps | None" = None,
    previous: Partition | None = None,
    progress: Progress | None = None,
) -> Built:
    """`previous`, which must have the same embedder, only saves work on what has not changed."""
    tell = progress or (lambda stage, done, total: None)
    analyses = analyse(documents, previous, by_rules=settings.extractor != "llm")
    passages = analyses.passages
    chunks = make_chunks(documents, analyses.tokens, settings)

    bank = VectorBank(embedder, previous, progress)
    rows = bank.embed(embedding_texts(documents, passages))

    tell("extracting", 0, len(chunks))
    if settings.extractor == "llm":
        entities, relations = _model(steps).extract(documents, passages, chunks)
        entities = add_subjects(documents, passages, entities)
    else:
        entities, relations = extract(documents, passages, analyses.worth, analyses.readings)
    tell("extracting", len(chunks), len(chunks))

    # The products here are small, and further threads would only spin between them.
    with _thread_pools().limit(limits=1, user_api="blas"):
        meanings = distinctive(passages, rows)
        communities = find_communities(merge_graph(entities, relations, meanings))
        tell("reporting", 0, len(communities))
        communities = write_reports(documents, passages, analyses.worth, entities, communities, meanings)
    if settings.reporter == "llm":
        communities = _model(steps).report(documents, passages, entities, relations, communities)
    tell("reporting", len(communities), len(communities))

    hints = _model(steps).hints(documents, passages, chunks) if settings.chunk_hints else []

    contents = embed_contents(documents, passages, chunks, entities, relations, communities, hints, bank, rows)
    return Built(replace(contents, analyses=analyses.stored), bank.embedded, bank.reused)


@cache
def _thread_pools() -> ThreadpoolController:
    """Finding them takes longer than building a small period does."""
    return ThreadpoolController()


def _model(steps: "ModelSteps | None") -> "ModelSteps":
    if steps is None:
        raise InputError("These build settings need a language model, and none is named.\nName one with --llm.")
    return steps
