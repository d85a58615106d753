"""The build of one period, from its documents to all that its partition holds.

What is found in one document alone is stored with it, so a growing period repeats none of that.
"""

import gc
import hashlib
import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, fields, replace
from functools import cache
from importlib.metadata import version
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING

from threadpoolctl import ThreadpoolController

from eragraph import shared
from eragraph.partition_server.contents import Contents, Passage
from eragraph.partition_server.format.manifest import BuildSettings
from eragraph.partition_server.format.partition import Partition
from eragraph.partition_server.indexing.graph import add_subjects, distinctive, merge_graph
from eragraph.partition_server.indexing.leiden import find_communities
from eragraph.partition_server.indexing.passages import make_chunks, split_passages, with_traits
from eragraph.partition_server.indexing.rules.entities import DocumentFinds
from eragraph.partition_server.indexing.rules.extract import extract, read_document
from eragraph.partition_server.indexing.rules.reports import write_reports
from eragraph.partition_server.indexing.vectors import Progress, VectorBank, embed_contents, embedding_texts
from eragraph.shared.documents import Document
from eragraph.shared.embedding import Embedder
from eragraph.shared.errors import InputError

_OBJECTS_BETWEEN_COLLECTIONS = 200_000

_DICTIONARIES = ("lemminflect", "nicknames", "pycountry", "rjieba", "stop-words")
_all_but_the_document = attrgetter(*(field.name for field in fields(Passage)[1:]))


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
    chunks = make_chunks(documents, passages, settings)

    bank = VectorBank(embedder, previous, progress)
    rows = bank.embed(embedding_texts(documents, passages))

    tell("extracting", 0, len(chunks))
    if settings.extractor == "llm":
        entities, relations = _model(steps).extract(documents, passages, chunks)
        entities = add_subjects(documents, passages, entities)
    else:
        entities, relations = extract(documents, passages, analyses.readings)
    tell("extracting", len(chunks), len(chunks))

    # The products here are small, and further threads would only spin between them.
    with _thread_pools().limit(limits=1, user_api="blas"):
        meanings = distinctive(passages, rows)
        communities = find_communities(merge_graph(entities, relations, meanings))
        tell("reporting", 0, len(communities))
        communities = write_reports(documents, passages, entities, communities, meanings)
    if settings.reporter == "llm":
        communities = _model(steps).report(documents, passages, entities, relations, communities)
    tell("reporting", len(communities), len(communities))

    hints = _model(steps).hints(documents, passages, chunks) if settings.chunk_hints else []

    contents = embed_contents(documents, passages, chunks, entities, relations, communities, hints, bank, rows)
    return Built(replace(contents, analyses=analyses.stored), bank.embedded, bank.reused)


@contextmanager
def frugal() -> Iterator[None]:
    """A build makes millions of objects and few cycles, so it is slowed by a collector that looks often."""
    thresholds = gc.get_threshold()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS, *thresholds[1:])
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)


@cache
def _thread_pools() -> ThreadpoolController:
    """Finding them takes longer than building a small period does."""
    return ThreadpoolController()


def _model(steps: "ModelSteps | None") -> "ModelSteps":
    if steps is None:
        raise InputError("These build settings need a language model, and none is named.\nName one with --llm.")
    return steps


@dataclass(frozen=True, slots=True)
class Analyses:
    """Of all the documents of a period."""

    passages: list[Passage]
    readings: list[DocumentFinds]
    """What the rules found in each. Empty where a model extracts."""
    stored: list[bytes]
    """What to keep with each document."""


def analyse(documents: Sequence[Document], previous: Partition | None, by_rules: bool) -> Analyses:
    """Takes from `previous` what the same rules found in the same document."""
    earlier = {} if previous is None else {d.id: (d, stored) for d, stored in previous.analysed_documents()}
    found = Analyses([], [], [])
    for n, document in enumerate(documents):
        twin, stored = earlier.get(document.id, (None, b""))
        if twin != document or not stored.startswith(_rules()):
            stored = _rules() + _split(document)
        split, _, reading = stored.partition(b"\n")
        passages = [Passage(n, *rest) for rest in json.loads(split.removeprefix(_rules()))]
        if by_rules:
            found.readings.append(DocumentFinds.decode(reading) if reading else read_document(document, passages))
            split += b"\n" + (reading or found.readings[-1].encode())
        found.passages.extend(passages)
        found.stored.append(split)
    return found


def _split(document: Document) -> bytes:
    passages = with_traits([document], split_passages([document]))
    return json.dumps(list(map(_all_but_the_document, passages)), separators=(",", ":")).encode()


@cache
def _rules() -> bytes:
    """A hash of the code, word lists and dictionaries that an analysis may depend on."""
    digest = hashlib.sha256(" ".join(map(version, _DICTIONARIES)).encode())
    common = Path(shared.__file__).parent
    files = [*Path(__file__).parent.rglob("*"), *common.glob("*"), *common.glob("language/*")]
    for file in sorted(files, key=lambda file: file.parts[-2:]):
        if file.suffix in (".py", ".txt"):
            digest.update(file.read_bytes())
    return digest.hexdigest()[:16].encode()
