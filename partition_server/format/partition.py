"""Reading a generation: open to be searched, or back into the records that it was written from."""

import hashlib
import os
from collections.abc import Iterable, Sequence
from dataclasses import fields, replace
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np
import pyarrow as pa

from eragraph.partition_server.contents import Finding
from eragraph.partition_server.format.columns import ParquetTable
from eragraph.partition_server.format.manifest import (
    DOCUMENTS,
    Manifest,
    read_manifest,
    require_checksum,
    unreadable,
)
from eragraph.partition_server.format.vectors import PooledIndex, Rows, VectorIndex
from eragraph.shared.api.partition import Alias, DocumentInfo
from eragraph.shared.documents import Block, Document
from eragraph.shared.periods import DateRange
from eragraph.shared.versions import version_in

Record = TypeVar("Record")

_DESCRIBED = (
    "id",
    "title",
    "subject",
    "source",
    "date_origin",
    "stated_date",
    "date_start",
    "date_end",
    "series",
    "metadata",
    "version",
)
# Reading one document by itself costs about as much as this many do when all are read.
_FEW = 4
_NESTED = {
    "blocks": lambda block: Block(**block),
    "aliases": lambda alias: Alias(**alias),
    "findings": lambda finding: Finding(tuple(finding["passages"]), finding["text"]),
}


class Partition:
    """Checked against its manifest when opened, and whole from then on even if its folder is cleared away."""

    def __init__(self, folder: Path) -> None:
        self.manifest = read_manifest(folder)
        self._files = {name: _checked_content(folder, self.manifest, name) for name in self.manifest.files}
        self.documents = self._table("documents")
        self.passages = self._table("passages")
        self.chunks = self._table("chunks")
        self.terms = self._table("terms")
        self.entities = self._table("entities")
        self.relations = self._table("relations")
        self.communities = self._table("communities")
        self.hints = self._table("hints")
        self.passage_vectors = self._index("passages")
        self.entity_vectors = self._index("entities")
        self.community_vectors = self._index("communities")
        self.hint_vectors = self._index("hints")

    @cached_property
    def relation_vectors(self) -> VectorIndex | PooledIndex:
        stored = self._index("relations")
        return stored if stored.size else PooledIndex(self.passage_vectors, self.relations.lists("passages"))

    @cached_property
    def document_infos(self) -> list[DocumentInfo]:
        """Without their text."""
        return list(map(_document_info, self.documents.rows(*_DESCRIBED)))

    def describe_documents(self, rows: Sequence[int], with_text: bool) -> list[DocumentInfo]:
        """A few documents of a large period cost little more than they would in a small one."""
        if len(rows) * _FEW > self.documents.size:
            infos = [self.document_infos[row] for row in rows]
        else:
            names = self.documents.columns.intersection(_DESCRIBED)
            infos = [_document_info({name: self.documents.cell(name, row) for name in names}) for row in rows]
        if not (with_text and rows):
            return infos
        texts = self.documents.array("text")
        return [
            replace(info, text=texts[row].as_py(), links=self._links(row))
            for row, info in zip(rows, infos, strict=True)
        ]

    def blocks_of(self, row: int) -> tuple[Block, ...]:
        return tuple(Block(**block) for block in self.documents.cell("blocks", row))

    def _links(self, row: int) -> dict[str, str]:
        """None were kept before format 3."""
        return dict(self.documents.cell("links", row)) if "links" in self.documents.columns else {}

    @cached_property
    def document_days(self) -> tuple[Rows, Rows]:
        """The start and the end of each document's date, as ordinals."""
        starts, ends = (self.documents.values(name) for name in ("date_start", "date_end"))
        return np.fromiter(map(date.toordinal, starts), np.int64), np.fromiter(map(date.toordinal, ends), np.int64)

    @cached_property
    def document_bounds(self) -> Rows:
        """Each document's first passage, and then the number of passages."""
        return self.passages.numbers("document").searchsorted(np.arange(self.documents.size + 1, dtype=np.int32))

    @cached_property
    def total_terms(self) -> int:
        return int(self.passages.numbers("terms").sum())

    def entity_rows(self, ids: Iterable[str]) -> list[int]:
        """Ids that this generation lacks are passed over."""
        return [self._entity_rows[entity] for entity in ids if entity in self._entity_rows]

    def community_id(self, row: int) -> str:
        return f"{self.manifest.period.label}/{row}"

    def analysed_documents(self) -> list[tuple[Document, bytes]]:
        """Format 1 kept no analyses."""
        analyses = [row.get("analysis", b"") for row in self.documents.rows("id", "analysis")]
        return list(zip(_documents(self.documents), analyses, strict=True))

    def _table(self, name: str) -> ParquetTable:
        return ParquetTable(self._files[f"{name}.parquet"])

    def _index(self, name: str) -> VectorIndex:
        return VectorIndex(self._files[f"{name}.faiss"])

    @cached_property
    def _entity_rows(self) -> dict[str, int]:
        return {entity: row for row, entity in enumerate(self.entities.values("id"))}


def read_documents(folder: Path) -> list[Document]:
    """Needs only the documents' own file to be sound, so that a period damaged elsewhere can be rebuilt."""
    return _documents(_documents_table(folder))


def read_document_column(folder: Path, name: str) -> list[str]:
    return _documents_table(folder).values(name)


def records(kind: type[Record], table: ParquetTable) -> list[Record]:
    names = [field.name for field in fields(cast(Any, kind))]
    return [kind(**_frozen(row)) for row in table.rows(*names)]


def _documents_table(folder: Path) -> ParquetTable:
    return ParquetTable(_checked_content(folder, read_manifest(folder), DOCUMENTS))


def _checked_content(folder: Path, manifest: Manifest, name: str) -> pa.Buffer:
    """A mapped file holds no descriptor, and stays usable once deleted. Windows would refuse to delete it."""
    try:
        with (pa.OSFile if os.name == "nt" else pa.memory_map)(str(folder / name)) as file:
            content = file.read_buffer()
    except OSError as error:
        raise unreadable(manifest, name, error) from error
    require_checksum(manifest, name, hashlib.sha256(content).hexdigest())
    return content


def _with_version(row: dict[str, Any]) -> dict[str, Any]:
    """Before format 3, a version number stood only in the title."""
    return row if "version" in row else {**row, "version": version_in(row["title"])}


def _document_info(row: dict[str, Any]) -> DocumentInfo:
    row = _with_version(row)
    span = DateRange(row.pop("date_start"), row.pop("date_end"))
    return DocumentInfo(**{**row, "date": span, "series": tuple(row["series"]), "metadata": dict(row["metadata"])})


def _documents(table: ParquetTable) -> list[Document]:
    documents = []
    for row in table.rows(
        *(field.name for field in fields(Document) if field.name != "date"), "date_start", "date_end"
    ):
        span, metadata = DateRange(row.pop("date_start"), row.pop("date_end")), dict(row.pop("metadata"))
        links = dict(row.pop("links", ()))
        documents.append(Document(**_frozen(_with_version(row)), date=span, metadata=metadata, links=links))
    return documents


def _frozen(row: dict[str, Any]) -> dict[str, Any]:
    for name, value in row.items():
        if isinstance(value, list):
            row[name] = tuple(map(_NESTED[name], value) if name in _NESTED else value)
    return row
