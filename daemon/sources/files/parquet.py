"""The rows of a Parquet file."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyarrow.parquet import ParquetFile

from ...errors import DriftvecError

_BATCH_BYTES, _MOST_BATCH_ROWS = 16 << 20, 256


def parquet_rows(path: Path, most_bytes: int) -> Iterator[dict[str, Any]]:
    """Holds a few rows at a time. A file whose rows average over `most_bytes` is refused unread."""
    try:
        with ParquetFile(path, buffer_size=1 << 20, pre_buffer=False) as file:
            schema = pa.schema([column.with_type(_readable(column.type)) for column in file.schema_arrow])
            for number in range(file.num_row_groups):
                row_group = file.metadata.row_group(number)
                row_bytes = row_group.total_byte_size // max(row_group.num_rows, 1) + 1
                if row_bytes > most_bytes:
                    raise DriftvecError(f"{path} has rows of over {most_bytes:,} bytes. Split their text")
                rows = min(_BATCH_BYTES // row_bytes + 1, _MOST_BATCH_ROWS)
                for batch in file.iter_batches(rows, [number], use_threads=False):
                    yield from batch.cast(schema, safe=False).to_pylist()
    except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
        raise DriftvecError(f"{path} cannot be read as Parquet: {error}") from None


def _readable(kind: Any) -> Any:
    """Python has no nanoseconds, and a time needs no zone once it is in UTC."""
    return pa.timestamp("us") if pa.types.is_timestamp(kind) else kind
