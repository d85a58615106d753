"""The merged graph of a period: each document's subject as an entity, and weights for clustering."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain

import networkx as nx
import numpy as np

from eragraph.partition_server.contents import Entity, Passage, Relation
from eragraph.partition_server.indexing.passages import passage_texts
from eragraph.partition_server.indexing.vectors import Rows, pool
from eragraph.shared.documents import Document
from eragraph.shared.language import word_list
from eragraph.shared.names import normal_form

SELF_REFERENCE = re.compile(rf"(?<![A-Za-z])(?:{'|'.join(word_list('self_references', __file__))})(?![A-Za-z])")


SUBJECT_DAMPING = 0.2
"""A subject meets everything in its documents. At full weight each community would be one company, not a theme."""
UNLIKE_FACTOR = 0.1
"""What a relation keeps of its weight when its two entities are otherwise spoken of in unrelated ways."""
KIN = 6
"""A recurring entity is tied to this many whose contexts are most like its own. That lets "dividend" in one
document and "buyback" in another make one theme, although no sentence holds both. A rare one is tied to one."""
FEWEST_PASSAGES = 3
LEAST_LIKENESS = 0.2
MOST_ANCHORS = 3000
"""Ties lead only to the most mentioned entities, so that the cost grows with the period and not with its square."""
LEAST_STRENGTH, MANY_EDGES = 0.1, 10_000
"""A large graph loses the edges under this share of the strongest at each end. They mostly slow the clustering."""
_BATCH = 256


def documents_by_subject(documents: Sequence[Document]) -> dict[str, tuple[int, ...]]:
    found: dict[str, list[int]] = {}
    for n, document in enumerate(documents):
        if document.subject:
            found.setdefault(document.subject, []).append(n)
    return {subject: tuple(own) for subject, own in found.items()}


def add_subjects(
    documents: Sequence[Document], passages: Sequence[Passage], entities: Sequence[Entity]
) -> list[Entity]:
    """Mark the entity that stands for each subject, or add one at the end, so that relations keep their positions."""
    subjects = documents_by_subject(documents)
    mentions: dict[str, list[int]] = {subject: [] for subject in subjects}
    for n, text in enumerate(passage_texts(documents, passages)):
        subject = documents[passages[n].document].subject
        if subject and subject in text:
            mentions[subject].append(n)

    result = list(entities)
    exact: dict[str, int] = {}
    similar: dict[str, int] = {}
    for n, entity in sorted(enumerate(entities), key=lambda item: -len(item[1].passages)):
        if entity.name in subjects:
            exact.setdefault(entity.name, n)
        else:
            similar.setdefault(normal_form(entity.name), n)
    for subject, own in subjects.items():
        position = exact[subject] if subject in exact else similar.pop(normal_form(subject), len(result))
        if position == len(result):
            result.append(Entity(subject, "organization", ()))
        entity = result[position]
        result[position] = replace(
            entity,
            name=subject,
            passages=tuple(sorted({*entity.passages, *mentions[subject]})),
            forms=tuple(form for form in dict.fromkeys((entity.name, *entity.forms)) if form != subject),
            subject_of=own,
        )
    return result


def merge_graph(entities: Sequence[Entity], relations: Sequence[Relation], meanings: Rows) -> "nx.Graph[int]":
    """One node for each entity and an edge for each closely related pair, with hubs damped."""
    weights = defaultdict[tuple[int, int], float](float)
    for relation in relations:
        if relation.source != relation.target and relation.weight > 0:
            weights[_pair(relation.source, relation.target)] += relation.weight
    degrees = Counter(chain.from_iterable(weights))
    damping = [
        (SUBJECT_DAMPING if entity.subject_of else 1.0) / math.log(math.e + degrees[n])
        for n, entity in enumerate(entities)
    ]
    contexts = np.zeros((len(entities), meanings.shape[1]), np.float32)
    for n, entity in enumerate(entities):
        contexts[n] = pool(meanings, entity.passages)
    for source, target in weights:
        likeness = max(UNLIKE_FACTOR, _rounded(contexts[source].dot(contexts[target])))
        weights[source, target] *= likeness * math.sqrt(damping[source] * damping[target])
    for node, anchor, likeness in _kin(entities, contexts):
        weights[_pair(node, anchor)] += _rounded(likeness) ** 2
    graph: nx.Graph[int] = nx.empty_graph(len(entities))
    graph.add_weighted_edges_from(_strong(weights, len(entities)))
    return graph


def _strong(weights: Mapping[tuple[int, int], float], nodes: int) -> Iterator[tuple[int, int, float]]:
    pairs, values = np.array(list(weights), int).reshape(-1, 2), np.array(list(weights.values()))
    strongest = np.zeros(nodes)
    np.maximum.at(strongest, pairs.ravel(), values.repeat(2))
    kept = (values >= LEAST_STRENGTH * strongest[pairs].min(axis=1)) | (len(values) < MANY_EDGES)
    return zip(pairs[kept, 0].tolist(), pairs[kept, 1].tolist(), values[kept].tolist(), strict=True)


def _kin(entities: Sequence[Entity], contexts: Rows) -> Iterator[tuple[int, int, float]]:
    recurring = np.array(list(map(_is_topic, entities)), bool)
    mentions = np.array([len(entity.passages) for entity in entities])
    anchors = np.flatnonzero(recurring)[np.argsort(-mentions[recurring], kind="stable")][:MOST_ANCHORS]
    columns = contexts[anchors].T
    for first in range(0, len(entities) if len(anchors) else 0, _BATCH):
        nodes = np.arange(first, min(first + _BATCH, len(entities)))
        likeness = contexts[nodes] @ columns
        likeness[nodes[:, None] == anchors] = 0
        for _ in range(KIN):
            best = np.arange(len(nodes)), likeness.argmax(axis=1)
            ties = zip(nodes.tolist(), anchors[best[1]].tolist(), likeness[best].tolist(), strict=True)
            yield from (tie for tie in ties if tie[2] > LEAST_LIKENESS)
            likeness[best] = 0
            nodes, likeness = nodes[recurring[nodes]], likeness[recurring[nodes]]


def _is_topic(entity: Entity) -> bool:
    """Sentences about people resemble one another, but "those who were introduced" is no theme."""
    return len(entity.passages) >= FEWEST_PASSAGES and not entity.subject_of and entity.type != "person"


def _pair(first: int, second: int) -> tuple[int, int]:
    return (first, second) if first < second else (second, first)


def _rounded(likeness: float) -> float:
    """The last digits of a product differ from processor to processor, and Leiden would follow them."""
    return round(100 * float(likeness)) / 100


def distinctive(passages: Sequence[Passage], rows: Rows) -> Rows:
    """The passages' vectors without what they all share, which would make every topic of one collection look alike."""
    telling = np.array([not passage.filler for passage in passages], bool)
    if telling.sum() < 2:
        return rows
    centred = rows - telling.astype(np.float32) @ rows / np.float32(telling.sum())
    centred /= np.maximum(np.sqrt(np.einsum("ij,ij->i", centred, centred)), 1e-6)[:, None]
    centred[~telling] = 0
    return np.asarray(centred, np.float32)
