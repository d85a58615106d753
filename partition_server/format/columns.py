"""The Parquet files of a generation. Rows refer to rows of other files by position."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

_INT, _TEXT = pa.int32(), pa.string()
_INTS, _TEXTS = pa.list_(_INT), pa.list_(_TEXT)


def _schema(**columns: pa.DataType) -> pa.Schema:
    return pa.schema(columns.items())


def _records(**fields: pa.DataType) -> pa.DataType:
    return pa.list_(pa.struct(fields.items()))


SCHEMAS = {
    "documents": _schema(
        id=_TEXT,
        identity=_TEXT,
        location=_TEXT,
        source=_TEXT,
        title=_TEXT,
        text=pa.large_string(),
        date_start=pa.date32(),
        date_end=pa.date32(),
        date_origin=_TEXT,
        stated_date=pa.date32(),
        subject=_TEXT,
        series=_TEXTS,
        metadata=pa.map_(_TEXT, _TEXT),
        blocks=_records(start=_INT, end=_INT, kind=_TEXT, context=_TEXT, page=_INT),
        analysis=pa.large_binary(),
        words=_INTS,
        version=_TEXT,
        links=pa.map_(_TEXT, _TEXT),
    ),
    "passages": _schema(
        document=_INT,
        start=_INT,
        end=_INT,
        kind=_TEXT,
        context=_TEXT,
        page=_INT,
        filler=pa.bool_(),
        text=pa.large_string(),
        traits=_INT,
        words=_INT,
        terms=_INT,
        fingerprint=pa.int64(),
        names=_INTS,
    ),
    "chunks": _schema(start=_INT, end=_INT),
    "terms": _schema(hash=pa.int64(), frequency=_INT, passages=_INTS, counts=pa.list_(pa.float32())),
    "entities": _schema(
        id=_TEXT,
        name=_TEXT,
        type=_TEXT,
        description=_TEXT,
        forms=_TEXTS,
        aliases=_records(name=_TEXT, kind=_TEXT),
        passages=_INTS,
        subject_of=_INTS,
        relations=_INTS,
    ),
    "relations": _schema(
        source=_INT, target=_INT, weight=pa.float64(), passages=_INTS, description=_TEXT, keywords=_TEXTS
    ),
    "communities": _schema(
        level=_INT,
        parent=_INT,
        entities=_INTS,
        title=_TEXT,
        summary=_TEXT,
        rating=pa.float64(),
        findings=_records(passages=_INTS, text=_TEXT),
        passages=_INTS,
    ),
    "hints": _schema(chunk=_INT, text=_TEXT),
}
_RISING = {"terms": ("hash",), "passages": ("document", "start", "end"), "relations": ("source",)}

Column = TypeVar("Column")


@dataclass(frozen=True, slots=True)
class Lists:
    """A column in which each row is a list of numbers."""

    offsets: NDArray[np.int32]
    values: NDArray[Any]

    def __getitem__(self, row: int) -> NDArray[Any]:
        return self.values[self.offsets[row] : self.offsets[row + 1]]

    def lengths(self) -> NDArray[np.int32]:
        return np.diff(self.offsets)


class ParquetTable:
    """A Parquet file in memory, each of whose columns is read when it is first needed."""

    def __init__(self, content: pa.Buffer) -> None:
        self._kept: dict[tuple[str, object], Any] = {}
        self._content = content
        self._metadata = pq.read_metadata(pa.BufferReader(content))
        self.size: int = self._metadata.num_rows
        self.columns = frozenset(self._metadata.schema.to_arrow_schema().names)

    def values(self, name: str) -> list[Any]:
        return self._column(name, _as_list)

    def numbers(self, name: str) -> NDArray[Any]:
        return self._column(name, _as_numpy)

    def lists(self, name: str) -> Lists:
        return self._column(name, _as_lists)

    def cell(self, name: str, row: int) -> Any:
        """One value of a column that is too large to keep as Python objects."""
        return self._column(name, _as_read)[row].as_py()

    def array(self, name: str) -> pa.Array:
        """A column that is too large to keep at all, and so is read again each time."""
        return self._read([name]).column(0).combine_chunks()

    def cells(self, name: str, start: int, end: int) -> list[Any]:
        """A run of such values."""
        return _as_list(self._column(name, _as_read)[start:end])

    def rows(self, *names: str) -> list[dict[str, Any]]:
        """Whole rows, which are read again each time."""
        return list(self._read(list(names) or None).to_pylist())

    def _column(self, name: str, convert: Callable[[pa.Array], Column]) -> Column:
        key = name, convert
        if key not in self._kept:
            self._kept[key] = convert(self.array(name))
        kept: Column = self._kept[key]
        return kept

    def _read(self, names: list[str] | None) -> pa.Table:
        file = pq.ParquetFile(pa.BufferReader(self._content), metadata=self._metadata)
        return file.read(names, use_threads=False)


def serialise_table(name: str, columns: Mapping[str, Any]) -> bytes:
    schema = SCHEMAS[name]
    table = pa.Table.from_arrays([_as_array(columns[field.name], field.type) for field in schema], schema=schema)
    sink = pa.BufferOutputStream()
    # Numbers that rise, as hashes and positions do, are smallest as differences.
    rising = dict.fromkeys(_RISING.get(name, ()), "DELTA_BINARY_PACKED")
    pq.write_table(
        table, sink, compression="zstd", write_statistics=False, use_dictionary=False, column_encoding=rising
    )
    return bytes(sink.getvalue())


def _as_array(column: Any, kind: pa.DataType) -> pa.Array:
    if isinstance(column, Lists):
        return pa.ListArray.from_arrays(column.offsets, column.values, kind)
    return pa.array(column, kind)


def _as_numpy(array: pa.Array) -> NDArray[Any]:
    # Not `to_numpy`, which imports pandas if it is installed, and so doubles a small server's memory.
    return np.from_dlpack(array) if len(array) else np.empty(0, np.int32)


def _as_lists(array: pa.Array) -> Lists:
    return Lists(_as_numpy(array.offsets) if len(array) else np.zeros(1, np.int32), _as_numpy(array.values))


def _as_list(array: pa.Array) -> list[Any]:
    return list(array.to_pylist())


def _as_read(array: pa.Array) -> pa.Array:
    return array
