"""Which documents and passages a request may see."""

import numpy as np
from numpy.typing import NDArray

from eragraph.partition_server.format.partition import Partition
from eragraph.partition_server.format.vectors import Rows
from eragraph.partition_server.search.kept import kept
from eragraph.shared.api.history import Selection
from eragraph.shared.api.partition import DocumentInfo, Focus
from eragraph.shared.api.scope import NO_FILTER, Filter
from eragraph.shared.ranking import spaced, title_name

Mask = NDArray[np.bool_]

_NAME_WORDS = 5
_WRITERS = ("from", "author", "speaker")


def allowed_passages(partition: Partition, wanted: Filter) -> Mask | None:
    """None where the filter allows everything."""
    if wanted == NO_FILTER:
        return None
    return selected_passages(partition, Selection(wanted))


def allowed_documents(partition: Partition, wanted: Filter) -> Mask:
    allowed = np.ones(partition.documents.size, np.bool_)
    if wanted.subjects:
        allowed = _documents_about(partition, partition.entity_rows(wanted.subjects))
    if wanted.dates or wanted.metadata:
        allowed &= np.fromiter((_passes(document, wanted) for document in partition.document_infos), np.bool_)
    if wanted.title or wanted.documents or wanted.without:
        allowed &= _chosen(partition, wanted)
    if wanted.ids:
        allowed &= np.fromiter(map(set(wanted.ids).__contains__, partition.documents.values("id")), np.bool_)
    if (spoken := spoken_passages(partition, wanted.speaker)) is not None:
        allowed &= np.bincount(partition.passages.numbers("document")[spoken], minlength=len(allowed)) > 0
    return allowed


def spoken_passages(partition: Partition, speaker: str) -> Mask | None:
    """Those under the person's label, and all of what they wrote. None if nobody is asked for."""
    if not speaker:
        return None
    wanted, contexts = set(spaced(speaker).split()), partition.passages.values("context")

    def names(label: str) -> bool:
        return bool(wanted) and wanted <= set(spaced(label).split())

    # A label is the end of a context, and a role may follow the name.
    labels = {context: context.rpartition(" > ")[2].partition(", ")[0] for context in set(contexts)}
    theirs = {context for context, label in labels.items() if len(label.split()) <= _NAME_WORDS and names(label)}
    written = (
        any(key.casefold() in _WRITERS and names(value) for key, value in document.metadata.items())
        for document in partition.document_infos
    )
    spoken: Mask = np.fromiter(written, np.bool_).take(partition.passages.numbers("document"))
    return spoken | np.fromiter(map(theirs.__contains__, contexts), np.bool_)


def _chosen(partition: Partition, wanted: Filter) -> Mask:
    title, named, without = wanted.title.casefold(), set(wanted.documents), set(wanted.without)
    chosen = (
        id_ not in without and (id_ in named or (title in own.casefold() if title else not named))
        for id_, own in zip(partition.documents.values("id"), partition.documents.values("title"), strict=True)
    )
    return np.fromiter(chosen, np.bool_)


def focused_rows(partition: Partition, focus: Focus, allowed: Mask | None) -> Rows:
    if not (focus.entities or focus.passages or focus.titled_in):
        return np.arange(partition.passages.size) if allowed is None else np.flatnonzero(allowed)
    entities = partition.entity_rows(focus.entities)
    documents = _documents_about(partition, entities)
    if focus.titled_in:
        documents[_documents_titled(partition, spaced(focus.titled_in))] = True
    chosen = documents[partition.passages.numbers("document")]
    for entity in entities:
        chosen[partition.entities.lists("passages")[entity]] = True
    chosen[[passage for passage in focus.passages if 0 <= passage < len(chosen)]] = True
    return np.flatnonzero(chosen if allowed is None else chosen & allowed)


def _documents_about(partition: Partition, entities: list[int]) -> Mask:
    about = np.zeros(partition.documents.size, np.bool_)
    for entity in entities:
        about[partition.entities.lists("subject_of")[entity]] = True
    return about


@kept
def _titles(partition: Partition) -> dict[str, dict[str, list[int]]]:
    """Its documents by the longest word of their title, and then by the whole of it."""
    index: dict[str, dict[str, list[int]]] = {}
    for row, title in enumerate(partition.documents.values("title")):
        if name := title_name(title):
            index.setdefault(max(name.split(), key=len), {}).setdefault(name, []).append(row)
    return index


def _documents_titled(partition: Partition, text: str) -> list[int]:
    titles = (entry for word in set(text.split()) for entry in _titles(partition).get(word, {}).items())
    return [row for name, rows in titles if name in text for row in rows]


def _passes(document: DocumentInfo, wanted: Filter) -> bool:
    if wanted.dates and not any(document.date.overlaps(span) for span in wanted.dates):
        return False
    held = {key.casefold(): value.casefold() for key, value in document.metadata.items()} if wanted.metadata else {}
    return all(held.get(key.casefold()) == value.casefold() for key, value in wanted.metadata.items())


def selected_documents(partition: Partition, selection: Selection) -> Mask:
    allowed = allowed_documents(partition, selection.filter)
    for entity in partition.entity_rows(selection.without):
        allowed[partition.entities.lists("subject_of")[entity]] = False
    return allowed


def selected_passages(partition: Partition, selection: Selection) -> Mask:
    selected = selected_documents(partition, selection).take(partition.passages.numbers("document"))
    spoken = spoken_passages(partition, selection.filter.speaker)
    return selected if spoken is None else selected & spoken


def document_subjects(partition: Partition) -> list[str]:
    """For each document, the entity id of its subject, or ""."""
    subjects, ids = [""] * partition.documents.size, partition.entities.values("id")
    documents = partition.entities.lists("subject_of")
    for entity in np.flatnonzero(documents.lengths()).tolist():
        for document in documents[entity].tolist():
            subjects[document] = ids[entity]
    return subjects
