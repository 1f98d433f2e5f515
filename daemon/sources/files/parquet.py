"""The rows of a Parquet file, and of other data in Arrow's form."""

from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyarrow.parquet import ParquetFile

from ...errors import DriftvecError
from ..fields import folded
from ..records.authors import AUTHOR_FIELDS, THREAD_FIELDS
from ..records.table import Table
from ..rejects import RecordError
from . import lines
from .lines import RawBlock

_BATCH_BYTES, _MOST_BATCH_ROWS = 16 << 20, 256
_BYTES_PER_VALUE = 8
_MAX_EXPANSION = 20  # of a column that is larger than a record may be. Prose is packed to a fifth at best
_UNREADABLE = (pa.ArrowException, ValueError, OverflowError, KeyError)


def parquet_blocks(path: Path, names: Collection[str], in_path: Collection[str]) -> Iterator[RawBlock]:
    """Holds a few rows at a time, and of those only the fields with these names. They are numbered from 1.

    in_path: the fields that the file's folders supply, and that it may therefore lack.
    """
    first = 1
    for records in _records(path, names, in_path):
        numbers, blanks = range(first, first + len(records)), [""] * len(records)
        yield RawBlock(numbers, numbers, blanks, records, blanks)
        first += len(records)


def _records(
    path: Path, names: Collection[str], in_path: Collection[str]
) -> Iterator[Table | list[RecordError]]:
    try:
        with ParquetFile(
            path,
            buffer_size=1 << 20,
            pre_buffer=False,
            coerce_int96_timestamp_unit="us",  # Spark's would overflow as nanoseconds, before 1677.
            page_checksum_verification=True,
        ) as file:
            found = {name: _column_for(name, file.schema_arrow) for name in names}
            if_present = (_column_for(name, file.schema_arrow) for name in (*AUTHOR_FIELDS, *THREAD_FIELDS))
            columns = sorted(set(filter(None, [*found.values(), *if_present])))
            has_all = all(column or folded(name) in in_path for name, column in found.items())
            # A message about a missing field lists those that there are.
            unread = [] if has_all else file.schema_arrow.names
            for number in range(file.num_row_groups):
                size = _rows_at_once(file.metadata.row_group(number), columns, path)
                for rows in _gathered(file.iter_batches(size, [number], columns, use_threads=False)):
                    yield from _checked_rows(rows, unread)
    except (OSError, *_UNREADABLE) as error:
        raise DriftvecError(f"{path} cannot be read as Parquet: {error}") from None


def batch_rows(batch: Any) -> list[dict[str, Any]]:
    """A value that Python cannot hold is None. Text that is not UTF-8 is left as bytes."""
    return list(_table_of(batch))


def _table_of(batch: Any, unread: Collection[str] = ()) -> Table:
    """unread: the names of columns that are to be there, though empty, if the batch lacks them."""
    columns: dict[str, list[Any]] = {name: [""] * batch.num_rows for name in unread}
    columns.update(zip(batch.schema.names, map(_values, batch.columns), strict=True))
    return Table.of_columns(columns, batch.num_rows)


def _gathered(batches: Iterable[Any]) -> Iterator[Any]:
    """Join small batches. They are read small, since the size of the next rows is not known."""
    held, size = [], 0
    for batch in batches:
        own_size = batch.get_total_buffer_size() + lines.CHARACTERS_PER_RECORD * batch.num_rows
        if held and size + own_size > lines.BLOCK:
            yield _joined(held)
            held, size = [], 0
        held.append(batch)
        size += own_size
    if held:
        yield _joined(held)


def _joined(batches: list[Any]) -> Any:
    return batches[0] if len(batches) == 1 else pa.concat_batches(batches)


def _checked_rows(batch: Any, unread: Collection[str]) -> Iterator[Table | list[RecordError]]:
    """Only as much becomes Python's objects at once as one record may hold."""
    has_too_many_values = sum(map(_count_values, batch.columns)) > lines.MAX_VALUES
    if lines.fits(batch.nbytes) and not has_too_many_values:
        yield _table_of(batch, unread)
    elif batch.num_rows > 1:
        for start in range(batch.num_rows):
            yield from _checked_rows(batch.slice(start, 1), unread)
    elif has_too_many_values:
        yield [RecordError("oversized", f"it has over {lines.MAX_VALUES:,} values")]
    else:
        yield [lines.oversized()]


def _count_values(column: Any) -> int:
    """As `records.parsing.count_values` counts those of JSON."""
    if pa.types.is_struct(column.type):
        return 2 * len(column) + sum(map(_count_values, column.flatten()))
    if pa.types.is_list(column.type) or pa.types.is_large_list(column.type):
        return len(column) + _count_values(column.flatten())
    return len(column)


def _column_for(name: str, fields: Any) -> str | None:
    """The path of the column that holds a field. fields: a schema, or the type of a struct."""
    by_name = {folded(column.name): column for column in fields}
    if folded(name) in by_name:
        return name if name in [column.name for column in fields] else by_name[folded(name)].name
    outer, _, inner = name.partition(".")
    if (column := by_name.get(folded(outer))) is None:
        return None
    below = _column_for(inner, column.type) if pa.types.is_struct(column.type) else None
    return f"{column.name}.{below}" if below else column.name


def _rows_at_once(row_group: Any, columns: list[str], path: Path) -> int:
    """How many rows to read at once. Rows that are on average too long are refused unread."""
    chunks = (row_group.column(number) for number in range(row_group.num_columns))
    prefixes = tuple(f"{column}." for column in columns)
    read = [chunk for chunk in chunks if f"{chunk.path_in_schema}.".startswith(prefixes)]
    # Values that repeat take next to no room in the file.
    total = sum(max(chunk.total_uncompressed_size, _BYTES_PER_VALUE * chunk.num_values) for chunk in read)
    row_bytes = total // max(row_group.num_rows, 1) + 1
    if not lines.fits(row_bytes):
        raise DriftvecError(f"{path} has rows of over {lines.MAX_RECORD:,} bytes. Split their text")
    # One huge value among many short ones passes that test, and Arrow would hold several copies of it.
    for chunk in read:
        size = chunk.total_uncompressed_size
        if not lines.fits(size) and size > _MAX_EXPANSION * chunk.total_compressed_size:
            raise DriftvecError(
                f"{path} has a column that unpacks to {size:,} bytes, over {_MAX_EXPANSION} times its size. "
                "Split its longest text, or write it in smaller row groups"
            )
    return min(_BATCH_BYTES // row_bytes + 1, _MOST_BATCH_ROWS)


def _values(column: Any) -> list[Any]:
    if pa.types.is_dictionary(column.type):
        column = column.dictionary_decode()
    column = column.cast(_readable(column.type, text_as_bytes=False), safe=False)
    try:
        return column.to_pylist()
    except _UNREADABLE:
        as_bytes = column.cast(_readable(column.type, text_as_bytes=True))
        return [_value(one, one_as_bytes) for one, one_as_bytes in zip(column, as_bytes, strict=True)]


def _value(*attempts: Any) -> Any:
    for scalar in attempts:
        try:
            return scalar.as_py()
        except _UNREADABLE:
            continue
    return None


def _readable(kind: Any, text_as_bytes: bool) -> Any:
    """Python has no nanoseconds, and a time needs no zone once it is in UTC."""
    if pa.types.is_timestamp(kind):
        return pa.timestamp("us" if kind.unit == "ns" else kind.unit)
    if pa.types.is_struct(kind):
        return pa.struct([inner.with_type(_readable(inner.type, text_as_bytes)) for inner in kind])
    is_text = pa.types.is_string(kind) or pa.types.is_large_string(kind)
    return pa.large_binary() if is_text and text_as_bytes else kind
