"""Parquet."""

from itertools import accumulate

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from eragraph.ingest.content import Content, Records, Row
from eragraph.ingest.options import MOST_BYTES, MOST_CELLS, too_large, too_many_cells
from eragraph.ingest.text import flatten

_BATCH_ROWS = 256
_MEASURED_ROWS = 4096


def read(data: bytes, encoding: str | None) -> list[Content]:
    rows: list[Row] = []
    file = pq.ParquetFile(pa.BufferReader(data))
    names = [field.name for field in file.schema_arrow if not _is_machine_data(field)]
    _check_size(data, file, names)
    for batch in file.iter_batches(_BATCH_ROWS, columns=names):
        columns = [_plain(column) for column in batch.columns]
        records = pa.RecordBatch.from_arrays(columns, names=batch.schema.names).to_pylist()
        rows += [Row(f"row {n}", flatten(record)) for n, record in enumerate(records, len(rows) + 1)]
    return [Records(tuple({name: None for row in rows for name in row.cells}), rows)]


def _check_size(data: bytes, file: pq.ParquetFile, names: list[str]) -> None:
    """A value that repeats is stored once, so the file is measured in that form before any of it is spelled out."""
    groups = [file.metadata.row_group(n) for n in range(file.metadata.num_row_groups)]
    chunks = [group.column(n) for group in groups for n in range(group.num_columns)]
    chunks = [chunk for chunk in chunks if any(f"{chunk.path_in_schema}.".startswith(f"{name}.") for name in names)]
    if max(sum(chunk.num_values for chunk in chunks), file.metadata.num_rows * len(names)) > MOST_CELLS:
        raise too_many_cells()
    texts = list({chunk.path_in_schema for chunk in chunks if chunk.physical_type == "BYTE_ARRAY"})
    batches = pq.ParquetFile(pa.BufferReader(data), read_dictionary=texts).iter_batches(_MEASURED_ROWS, columns=names)
    sizes = accumulate(sum(map(_spelled_size, batch.columns)) for batch in batches)
    if sum(chunk.total_uncompressed_size for chunk in chunks) > MOST_BYTES or any(size > MOST_BYTES for size in sizes):
        raise too_large(MOST_BYTES)


def _spelled_size(column: pa.Array) -> int:
    if pa.types.is_dictionary(column.type) and not pa.types.is_primitive(column.type.value_type):
        return int(pc.sum(pc.binary_length(column.dictionary).take(column.indices)).as_py() or 0)
    if pa.types.is_struct(column.type):
        return sum(map(_spelled_size, column.flatten()))
    return _spelled_size(column.values) if pa.types.is_nested(column.type) else int(column.nbytes)


def _is_machine_data(field: pa.Field) -> bool:
    """An embedding, or the row numbers that pandas adds."""
    inner = getattr(field.type, "value_type", None)
    is_vector = inner is not None and not pa.types.is_dictionary(field.type) and pa.types.is_floating(inner)
    return bool(is_vector or (field.name.startswith("__index_level_") and pa.types.is_integer(field.type)))


def _plain(column: pa.Array) -> pa.Array:
    """Python has no nanoseconds, and would print a 32-bit 0.1 with seven more digits."""
    if pa.types.is_timestamp(column.type):
        return column.cast(pa.timestamp("us", column.type.tz), safe=False)
    return column.cast(pa.string()) if pa.types.is_float32(column.type) else column
