"""`export`: one period's graph, or the aligned graph of several, as GraphML and Parquet."""

import re
import tempfile
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import networkx as nx
import pyarrow as pa
import pyarrow.parquet as pq

from eragraph.client import open_store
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


MOST_KEYWORDS = 12
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def period_rows(partition: Partition, nodes: Sequence[str]) -> dict[str, list[Row]]:
    """By table, for every table but the entities. `nodes` has the id under which each entity is exported."""
    label = partition.manifest.period.label
    documents = partition.documents.rows("id", "title", "source")

    def cited(row: Row) -> Row:
        return {**row, "period": label, "passages": [f"{label}:{n}" for n in row["passages"]]}

    return {
        "mentions": [{**cited(row), "entity": nodes[n]} for n, row in enumerate(partition.entities.rows())],
        "relations": [
            {**cited(row), "source": nodes[row["source"]], "target": nodes[row["target"]]}
            for row in partition.relations.rows()
        ],
        "communities": [
            {
                **cited(row),
                "id": partition.community_id(n),
                "parent": None if row["parent"] is None else partition.community_id(row["parent"]),
                "entities": list(dict.fromkeys(nodes[member] for member in row["entities"])),
                "findings": list(map(cited, row["findings"])),
            }
            for n, row in enumerate(partition.communities.rows())
        ],
        "passages": [
            {**row, **document, "id": f"{label}:{n}", "period": label, "document": document["id"]}
            for n, row in enumerate(partition.passages.rows("document", "page", "start", "end", "context", "text"))
            for document in [documents[row["document"]]]
        ],
    }


class WholeGraph:
    """One node for each exported id, and one edge for each related pair, whatever the number of their periods."""

    def __init__(self, aligned: Iterable[AlignedEntity]) -> None:
        self._aligned = {entity.id: {"name": entity.name, "type": entity.type} for entity in aligned}
        self._most: Counter[str] = Counter()
        self._edges: dict[tuple[str, ...], Row] = {}
        self.nodes: dict[str, Row] = {}

    def add(self, rows: Mapping[str, Sequence[Row]]) -> None:
        """Take the tables of the next period in time."""
        for mention in rows["mentions"]:
            key, count = mention["entity"], len(mention["passages"])
            new = {"name": mention["name"], "type": mention["type"], "names": [], "periods": [], "mentions": 0}
            node = self.nodes.setdefault(key, {**new, "theme": "", **self._aligned.get(key, {})})
            node["names"] = list(dict.fromkeys([*node["names"], mention["name"], *mention["forms"]]))
            node["periods"] = list(dict.fromkeys([*node["periods"], mention["period"]]))
            node["mentions"] += count
            if count >= self._most[key]:
                node["description"], self._most[key] = mention["description"], count
        for community in rows["communities"]:
            for key in community["entities"] if community["level"] == 0 else ():
                self.nodes[key]["theme"] = community["title"]
        # Two names that alignment has made one are not a relation.
        for relation in (row for row in rows["relations"] if row["source"] != row["target"]):
            ends = tuple(sorted((relation["source"], relation["target"])))
            edge = self._edges.setdefault(ends, {"weight": 0.0, "periods": [], "keywords": []})
            edge["weight"] += relation["weight"]
            edge["periods"] = list(dict.fromkeys([*edge["periods"], relation["period"]]))
            edge["keywords"] = list(dict.fromkeys([*edge["keywords"], *relation["keywords"]]))[:MOST_KEYWORDS]
            edge["description"] = relation["description"]

    def write(self, path: Path) -> None:
        graph: nx.Graph[str] = nx.Graph()
        graph.add_nodes_from((key, _flat({**node, "label": node["name"]})) for key, node in self.nodes.items())
        graph.add_edges_from((source, target, _flat(edge)) for (source, target), edge in self._edges.items())
        nx.write_graphml(graph, path)


def _flat(attributes: Row) -> Row:
    """GraphML has no lists, and XML cannot hold every character."""
    joined = {key: "; ".join(value) if isinstance(value, list) else value for key, value in attributes.items()}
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
        rows = _write(source, labels, aligned, Path(staging))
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


def _write(store: Store, labels: Sequence[str], aligned: Sequence[AlignedEntity], folder: Path) -> dict[str, int]:
    """One period's text at a time is in memory."""
    groups = {mention.id: entity.id for entity in aligned for mention in entity.mentions}
    graph, counts = WholeGraph(aligned), dict.fromkeys(SCHEMAS, 0)
    with ExitStack() as stack:
        files = {name: stack.enter_context((folder / f"{name}.parquet").open("wb")) for name in SCHEMAS}
        writers = {name: stack.enter_context(pq.ParquetWriter(files[name], SCHEMAS[name])) for name in SCHEMAS}

        def append(name: str, rows: Sequence[Row]) -> None:
            writers[name].write_table(pa.Table.from_pylist(rows, SCHEMAS[name]))
            counts[name] += len(rows)

        for label in labels:
            if (partition := read_current(store, label, Partition)) is None:
                raise overtaken(label)
            tables = period_rows(partition, [groups.get(own, own) for own in partition.entities.values("id")])
            graph.add(tables)
            for name, rows in tables.items():
                append(name, rows)
        append("entities", [{"id": key, **node} for key, node in graph.nodes.items()])
    graph.write(folder / GRAPH_FILE)
    return counts
