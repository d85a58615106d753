"""`export`: one period's graph, or the aligned graph of several, as GraphML and Parquet."""

import re
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import networkx as nx
import pyarrow as pa
import pyarrow.parquet as pq

from eragraph.client import open_store
from eragraph.partition_server.contents import Contents
from eragraph.partition_server.format.partition import Partition
from eragraph.partition_server.store import (
    Location,
    Store,
    find_store,
    named_periods,
    overtaken,
    read_current,
    required_settings,
)
from eragraph.partition_server.store.layout import PARTITIONS
from eragraph.partition_server.store.permissions import narrow
from eragraph.shared.api.federator import AlignedEntity
from eragraph.shared.errors import UsageError

Row = dict[str, Any]

_TEXT, _TEXTS, _WHOLE, _REAL = pa.string(), pa.list_(pa.string()), pa.int64(), pa.float64()
_FINDINGS = pa.list_(pa.struct({"text": _TEXT, "passages": _TEXTS}))
_COLUMNS = {
    "entities": {"id": _TEXT, "name": _TEXT, "type": _TEXT, "description": _TEXT}
    | {"names": _TEXTS, "periods": _TEXTS, "mentions": _WHOLE},
    "mentions": {"entity": _TEXT, "period": _TEXT, "name": _TEXT, "type": _TEXT, "passages": _TEXTS},
    "relations": {"source": _TEXT, "target": _TEXT, "period": _TEXT, "weight": _REAL, "description": _TEXT}
    | {"keywords": _TEXTS, "passages": _TEXTS},
    "communities": {"id": _TEXT, "period": _TEXT, "level": _WHOLE, "parent": _TEXT, "title": _TEXT, "summary": _TEXT}
    | {"rating": _REAL, "entities": _TEXTS, "findings": _FINDINGS},
    "passages": {"id": _TEXT, "period": _TEXT, "document": _TEXT, "title": _TEXT, "source": _TEXT, "page": _WHOLE}
    | {"start": _WHOLE, "end": _WHOLE, "context": _TEXT, "text": _TEXT},
}
SCHEMAS = {name: pa.schema(columns) for name, columns in _COLUMNS.items()}


@dataclass(frozen=True, slots=True)
class PeriodGraph:
    """One period."""

    label: str
    contents: Contents
    nodes: Sequence[str]
    """For each of its entities, the id that it is exported under."""

    def passage_ids(self, passages: Sequence[int]) -> list[str]:
        return [f"{self.label}:{n}" for n in passages]


class Nodes:
    """The entities of all the periods, gathered under their exported ids."""

    def __init__(self, aligned: Mapping[str, AlignedEntity]) -> None:
        self._aligned = aligned
        self._rows: dict[str, Row] = {}
        self._most: Counter[str] = Counter()

    def add(self, part: PeriodGraph) -> None:
        for node, entity in zip(part.nodes, part.contents.entities, strict=True):
            named = self._aligned.get(node, entity)
            new = {"id": node, "name": named.name, "type": named.type, "names": [], "periods": [], "mentions": 0}
            row = self._rows.setdefault(node, new)
            row["names"] = list(dict.fromkeys([*row["names"], entity.name, *entity.forms]))
            row["periods"] = list(dict.fromkeys([*row["periods"], part.label]))
            row["mentions"] += len(entity.passages)
            if len(entity.passages) >= self._most[node]:
                row["description"], self._most[node] = entity.description, len(entity.passages)

    def rows(self) -> list[Row]:
        return list(self._rows.values())


def period_rows(part: PeriodGraph) -> dict[str, list[Row]]:
    """By table, for every table but the entities."""
    tables = {"mentions": _mentions, "relations": _relations, "communities": _communities, "passages": _passages}
    return {name: [{**row, "period": part.label} for row in rows(part)] for name, rows in tables.items()}


def _mentions(part: PeriodGraph) -> Iterator[Row]:
    for node, entity in zip(part.nodes, part.contents.entities, strict=True):
        yield {"entity": node, "name": entity.name, "type": entity.type, "passages": part.passage_ids(entity.passages)}


def _relations(part: PeriodGraph) -> Iterator[Row]:
    for relation in part.contents.relations:
        yield {
            "source": part.nodes[relation.source],
            "target": part.nodes[relation.target],
            "weight": relation.weight,
            "description": relation.description,
            "keywords": relation.keywords,
            "passages": part.passage_ids(relation.passages),
        }


def _communities(part: PeriodGraph) -> Iterator[Row]:
    for n, community in enumerate(part.contents.communities):
        yield {
            "id": f"{part.label}/{n}",
            "level": community.level,
            "parent": None if community.parent is None else f"{part.label}/{community.parent}",
            "title": community.title,
            "summary": community.summary,
            "rating": community.rating,
            "entities": list(dict.fromkeys(part.nodes[member] for member in community.entities)),
            "findings": [{"text": f.text, "passages": part.passage_ids(f.passages)} for f in community.findings],
        }


def _passages(part: PeriodGraph) -> Iterator[Row]:
    passages = part.contents.passages
    for key, passage in zip(part.passage_ids(range(len(passages))), passages, strict=True):
        document = part.contents.documents[passage.document]
        yield {
            "id": key,
            "document": document.id,
            "title": document.title,
            "source": document.source,
            "page": passage.page,
            "start": passage.start,
            "end": passage.end,
            "context": passage.context,
            "text": document.text[passage.start : passage.end],
        }


MOST_KEYWORDS = 12

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class GraphFile:
    """One edge for each related pair, whatever the number of periods that relate it."""

    def __init__(self) -> None:
        self._graph: nx.Graph[str] = nx.Graph()
        self._themes: dict[str, str] = {}

    def add(self, rows: Mapping[str, Sequence[Row]]) -> None:
        """Take the tables of the next period in time."""
        for community in rows["communities"]:
            if community["level"] == 0:
                self._themes.update(dict.fromkeys(community["entities"], community["title"]))
        for relation in rows["relations"]:
            ends = relation["source"], relation["target"]
            # Two names that alignment has made one are not a relation.
            if ends[0] != ends[1]:
                edge = self._graph.get_edge_data(*ends, {"weight": 0.0, "periods": (), "keywords": ()})
                self._graph.add_edge(
                    *ends,
                    weight=edge["weight"] + relation["weight"],
                    periods=tuple(dict.fromkeys((*edge["periods"], relation["period"]))),
                    keywords=tuple(dict.fromkeys((*edge["keywords"], *relation["keywords"])))[:MOST_KEYWORDS],
                    description=relation["description"],
                )

    def write(self, entities: Iterable[Row], path: Path) -> None:
        graph: nx.Graph[str] = nx.Graph()
        for row in entities:
            named = {key: value for key, value in row.items() if key != "id"}
            graph.add_node(
                row["id"], **_flat({**named, "label": row["name"], "theme": self._themes.get(row["id"], "")})
            )
        graph.add_edges_from((source, target, _flat(edge)) for source, target, edge in self._graph.edges(data=True))
        nx.write_graphml(graph, path)


def _flat(attributes: Row) -> Row:
    """GraphML has no lists, and XML cannot hold every character."""
    joined = {key: "; ".join(value) if isinstance(value, list | tuple) else value for key, value in attributes.items()}
    return {key: _NOT_XML.sub(" ", value) if isinstance(value, str) else value for key, value in joined.items()}


GRAPH_FILE = "graph.graphml"
_FILES = (GRAPH_FILE, *(f"{name}.parquet" for name in SCHEMAS))


@dataclass(frozen=True, slots=True)
class ExportSummary:
    folder: str
    periods: tuple[str, ...]
    aligned: bool
    """Whether entities were joined across periods. One period is exported as it was built."""
    rows: Mapping[str, int]
    """Of each table."""


def export(store: Location, folder: Location, *, period: str | None = None) -> ExportSummary:
    """Write the graph of all periods, or of those within `period`, into a folder, as `eragraph export` does."""
    source, target = find_store(store), Path(folder).expanduser()
    labels = named_periods(source, required_settings(source).calendar, period)
    _require_free(target)
    aligned: list[AlignedEntity] = []
    if len(labels) > 1:
        with open_store(store) as client:
            aligned = client.entities()
    target.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".export-", dir=target) as staging:
        rows = _write(_parts(source, labels, aligned), Nodes({entity.id: entity for entity in aligned}), Path(staging))
        narrow([Path(staging, name) for name in _FILES], [f"{source.name}/{PARTITIONS}"])
        for name in _FILES:
            Path(staging, name).replace(target / name)
    return ExportSummary(str(target), tuple(labels), len(labels) > 1, rows)


def _require_free(folder: Path) -> None:
    """An earlier export is replaced. Another tool's entities.parquet is not."""
    if folder.exists() and not folder.is_dir():
        raise UsageError(f"{folder} is a file. Name a folder for the export.")
    present = [name for name in _FILES if (folder / name).exists()]
    if present and len(present) < len(_FILES):
        raise UsageError(f"{folder} already holds {present[0]}, and is not an earlier export. Name another folder.")


def _parts(store: Store, labels: Sequence[str], aligned: Sequence[AlignedEntity]) -> Iterator[PeriodGraph]:
    def read(generation: Path) -> tuple[Contents, list[str]]:
        partition = Partition(generation)
        return partition.contents(), partition.entities.values("id")

    groups = {mention.id: entity.id for entity in aligned for mention in entity.mentions}
    for label in labels:
        if (found := read_current(store, label, read)) is None:
            raise overtaken(label)
        contents, ids = found
        yield PeriodGraph(label, contents, [groups.get(own, own) for own in ids])


def _write(parts: Iterable[PeriodGraph], nodes: Nodes, folder: Path) -> dict[str, int]:
    """One period's text at a time is in memory."""
    graph, counts = GraphFile(), Counter(dict.fromkeys(SCHEMAS, 0))
    with ExitStack() as stack:
        files = {name: stack.enter_context((folder / f"{name}.parquet").open("wb")) for name in SCHEMAS}
        writers = {name: stack.enter_context(pq.ParquetWriter(files[name], SCHEMAS[name])) for name in SCHEMAS}
        for part in parts:
            tables = period_rows(part)
            nodes.add(part)
            graph.add(tables)
            for name, rows in tables.items():
                writers[name].write_table(pa.Table.from_pylist(rows, SCHEMAS[name]))
                counts[name] += len(rows)
        entities = nodes.rows()
        writers["entities"].write_table(pa.Table.from_pylist(entities, SCHEMAS["entities"]))
    graph.write(entities, folder / GRAPH_FILE)
    return {**counts, "entities": len(entities)}
