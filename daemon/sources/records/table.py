"""Records that were read as columns. Making a dict of each would take longer than learning its text."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self, overload

Record = dict[str, Any]


@dataclass(frozen=True)
class Table(Sequence[Record]):
    """To `Columns` it gives its columns. To anything else it is a list of dicts, which it makes on demand.

    >>> table = Table.of_rows(["time", "text"], [["1990", "an apple"], ["2016", "an app"]])
    >>> table.columns["text"], table[-1]
    (['an apple', 'an app'], {'time': '2016', 'text': 'an app'})
    """

    names: frozenset[str]  # No record has any other field.
    columns: Mapping[str, list[Any]]  # of some or all of those, with None where a record lacks the field
    sources: Sequence[Any]  # for each record, what it is made from
    make_record: Callable[[Any], Record]

    @classmethod
    def of_rows(cls, header: Sequence[str], rows: Sequence[Sequence[Any]]) -> Self:
        """rows: at least one, each with a cell for every name in the header."""
        columns = dict(zip(header, map(list, zip(*rows, strict=True)), strict=True))
        return cls(frozenset(header), columns, rows, lambda cells: dict(zip(header, cells, strict=True)))

    @classmethod
    def of_columns(cls, columns: Mapping[str, list[Any]], length: int) -> Self:
        def record(row: int) -> Record:
            return {name: column[row] for name, column in columns.items()}

        return cls(frozenset(columns), columns, range(length), record)

    def __len__(self) -> int:
        return len(self.sources)

    def __iter__(self) -> Iterator[Record]:
        return map(self.make_record, self.sources)

    @overload
    def __getitem__(self, index: int) -> Record: ...
    @overload
    def __getitem__(self, index: slice) -> Self: ...
    def __getitem__(self, index: int | slice) -> Record | Self:
        if isinstance(index, slice):
            return self.take(range(len(self))[index])
        return self.make_record(self.sources[index])

    def take(self, rows: Sequence[int]) -> Self:
        columns = {name: list(map(column.__getitem__, rows)) for name, column in self.columns.items()}
        return type(self)(self.names, columns, list(map(self.sources.__getitem__, rows)), self.make_record)
