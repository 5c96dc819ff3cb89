"""Rows to Parquet, a row group at a time."""

from collections.abc import Iterable
from itertools import islice
from typing import IO, Any

from sixgun.errors import MissingExtra
from sixgun.lab._learning.rows import Columns, Row

try:
    import pyarrow as pa
    import pyarrow.parquet as pq
except ImportError as error:
    raise MissingExtra("writing Parquet", "parquet") from error

GROUP_ROWS = 4096
"""One group is all that is held in memory."""

_TYPES = {
    "text": pa.string(),
    "json": pa.string(),
    "int": pa.int64(),
    "float": pa.float64(),
    "bool": pa.bool_(),
    "time": pa.timestamp("us", tz="UTC"),
}


def write_parquet(rows: Iterable[Row], columns: Columns, file: IO[bytes]) -> int:
    schema = pa.schema(_type_of(columns))
    # The least and greatest view are of no use, and the footer would hold them for every group.
    searchable = [
        name for name, kind in columns.items() if isinstance(kind, str) and kind != "json"
    ]
    rows = iter(rows)
    count = 0
    with pq.ParquetWriter(file, schema, compression="zstd", write_statistics=searchable) as writer:
        while group := list(islice(rows, GROUP_ROWS)):
            writer.write_table(pa.Table.from_pylist(group, schema))
            count += len(group)
            group.clear()
    return count


def _type_of(kind: Any) -> Any:
    if isinstance(kind, list):
        return pa.list_(_type_of(kind[0]))
    if isinstance(kind, dict):
        return pa.struct({name: _type_of(inner) for name, inner in kind.items()})
    return _TYPES[kind]
