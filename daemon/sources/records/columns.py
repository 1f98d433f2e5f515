"""Some records at once, read field by field."""

import contextlib
import functools
from collections.abc import Callable, Iterable, Sequence
from itertools import repeat
from operator import itemgetter
from typing import Any, TypeVar

import numpy as np

from ..dates.date_survey import AmbiguousDateError
from ..fields import field, folded
from ..rejects import RecordError
from .table import Table

Item = TypeVar("Item")
Errors = dict[int, RecordError | AmbiguousDateError]  # by the index of a record


class Columns:
    def __init__(self, records: Sequence[Any]) -> None:
        """records: fields by name. Anything else, such as bare text, has no fields."""
        self.records = records
        self.kinds = {dict} if isinstance(records, Table) and records else types_of(records)

    def __len__(self) -> int:
        return len(self.records)

    def take(self, rows: np.ndarray) -> "Columns":
        """rows: distinct indexes, in order."""
        if len(rows) == len(self):
            return self
        if isinstance(self.records, Table):
            return Columns(self.records.take(rows.tolist()))
        return Columns([self.records[row] for row in rows.tolist()])

    @functools.cached_property
    def dicts(self) -> list[dict[Any, Any]]:
        """Each record's fields."""
        if self.kinds == {dict}:
            return list(self.records)
        return [record if isinstance(record, dict) else {} for record in self.records]

    @functools.cached_property
    def names(self) -> frozenset[Any]:
        """No record has any other field."""
        return self.records.names if isinstance(self.records, Table) else frozenset().union(*self.dicts)

    def __getitem__(self, name: str) -> list[Any]:
        """What `field` gives for each record.

        >>> Columns([{"a": {"b": 1}}, {"A": {"B": 2}}, "bare text"])["a.b"]
        [1, 2, None]
        """
        ready = self.records.columns if isinstance(self.records, Table) else {}
        if not ready:
            with contextlib.suppress(KeyError):
                return list(map(itemgetter(name), self.dicts))
        keys = [key for key in self.names if isinstance(key, str) and folded(key) == folded(name)]
        if len(keys) == 1 and keys[0] in ready and (_is_plain(name) or None not in ready[keys[0]]):
            return ready[keys[0]]
        outer, dot, inner = name.partition(".")
        if "|" not in name and "[" not in name:
            if len(keys) <= 1 and not dot:
                return list(map(dict.get, self.dicts, repeat(keys[0]))) if keys else [None] * len(self)
            if not keys and list not in (containers := Columns(self[outer])).kinds:
                return containers[inner]
        return [field(record, name) for record in self.dicts]


def _is_plain(name: str) -> bool:
    """Whether a name can only be that of a record's own field, and is no path and no list of names."""
    return not any(mark in name for mark in ".|[")


def types_of(values: Iterable[Any]) -> set[type]:
    return set(map(type, values))


def each(function: Callable[..., Item], in_place: Item, *columns: Sequence[Any]) -> tuple[list[Item], Errors]:
    """Call it with each row's items. in_place: stands for the result where it raises an error."""
    results, errors = [], {}
    for row, items in enumerate(zip(*columns, strict=True)):
        try:
            results.append(function(*items))
        except (RecordError, AmbiguousDateError) as error:
            results.append(in_place)
            errors[row] = error.with_traceback(None)
    return results, errors
