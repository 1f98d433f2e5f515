"""Documents in columns: the form in which they go from a source to the round loop.

A post takes only some microseconds to learn, so no Python runs for each one on the way.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, repeat
from typing import Any, TypeVar

import numpy as np

from ...actors.shared.messages import Texts
from ...actors.shared.origin import ON_TIME, Origin, Origins
from .records.authors import AUTHOR_FIELDS, THREAD_FIELDS

Item = TypeVar("Item")

_PART_BYTES = 1 << 20
_MOST_BYTES_WITHOUT_SPACE = 4 << 20
# Where a part may end: after white space, or failing that after punctuation, or at least between characters.
_ENDS = [re.compile(end) for end in (rb"\s", rb"[,;|]", rb"(?=[^\x80-\xbf])")]
_MOST_BYTES_PER_TOKEN = 12
# numpy is slow to start counting, and then ten times as fast as `bytes.count`.
_LEAST_BYTES_FOR_NUMPY = 1500

# The numbers that are known of a text. `Origin` describes those that it has too.
FACTS = np.dtype(
    [
        ("time", "<i8"),
        ("late_slice", "<i8"),  # or `ON_TIME`
        ("author", "<u8"),  # a hash, or 0
        ("thread", "<u8"),
        ("bytes", "<i4"),
        ("size", "<i4"),  # about the number of its tokens
        ("author_field", "u1"),  # a place in `_AUTHORS`
        ("thread_field", "u1"),
        ("is_continuation", "?"),
        ("has_id", "?"),
        ("is_dated", "?"),
    ],
    align=True,
)
_AUTHORS, _THREADS = ("", *AUTHOR_FIELDS), ("", *THREAD_FIELDS)


@dataclass(slots=True)
class Documents:
    """Each column has an item for each text, which is a document or a part of a very long one."""

    facts: np.ndarray  # `FACTS`
    texts: list[bytes]
    ids: list[str]
    units: list[str]
    files: list[str]
    fields: list[tuple[tuple[str, str], ...]]

    @classmethod
    def bare(cls, texts: list[bytes], times: np.ndarray | Sequence[int]) -> "Documents":
        """With nothing known of them but their dates."""
        count = len(texts)
        facts = np.zeros(count, FACTS)
        facts["time"], facts["late_slice"], facts["is_dated"] = times, ON_TIME, True
        facts["bytes"], facts["size"] = _bytes_and_sizes(texts)
        return cls(facts, texts, [""] * count, [""] * count, [""] * count, [()] * count)

    @classmethod
    def of(cls, texts: list[bytes], origins: Sequence[Origin]) -> "Documents":
        """From the form in which a checkpoint holds them."""
        facts = cls.bare(texts, [origin.time for origin in origins]).facts
        facts["late_slice"] = [ON_TIME if own.late_slice is None else own.late_slice for own in origins]
        for name in ("is_continuation", "has_id", "is_dated"):
            facts[name] = [getattr(origin, name) for origin in origins]
        for name, field_names in (("author", _AUTHORS), ("thread", _THREADS)):
            named = [getattr(origin, name) for origin in origins]
            facts[f"{name}_field"] = [field_names.index(field) for field, _ in named]
            facts[name] = np.array([hash_ for _, hash_ in named], np.uint64)
        ids, units, files, fields = (
            [getattr(origin, name) for origin in origins] for name in ("id", "unit", "file", "fields")
        )
        return cls(facts, texts, ids, units, files, fields)

    @classmethod
    def joined(cls, parts: Sequence["Documents"]) -> "Documents":
        if len(parts) == 1:
            return parts[0]
        whole = cls(joined_records([part.facts for part in parts], FACTS), [], [], [], [], [])
        for part in parts:
            for column, more in zip(whole._lists(), part._lists(), strict=True):
                column += more
        return whole

    def __len__(self) -> int:
        return len(self.texts)

    def _lists(self) -> tuple[list[Any], ...]:
        return self.texts, self.ids, self.units, self.files, self.fields

    def take(self, rows: np.ndarray | slice) -> "Documents":
        """rows: their indexes."""
        facts = self.facts[rows] if isinstance(rows, slice) else self.facts.take(rows)
        return Documents(facts, *(picked(column, rows) for column in self._lists()))

    def origins(self) -> list[Origin]:
        """A record for each, as a checkpoint holds them and an erasure judges them."""
        column = {name: self.facts[name].tolist() for name in FACTS.names or ()}
        return list(
            map(
                Origin,
                *(column["time"], self.ids, self.units, self.files, self.fields, column["is_continuation"]),
                zip(map(_AUTHORS.__getitem__, column["author_field"]), column["author"], strict=True),
                zip(map(_THREADS.__getitem__, column["thread_field"]), column["thread"], strict=True),
                [None if start == ON_TIME else start for start in column["late_slice"]],
                *(column["has_id"], column["is_dated"]),
            )
        )

    def for_actors(self) -> Origins:
        names = ("time", "is_continuation", "author", "thread", "late_slice")
        times, *others = (self.facts[name].copy() for name in names)
        ids = Texts.of(list(map(str.encode, self.ids)))
        return Origins(times, ids, self.units, self.files, self.fields, *others)

    def author_and_thread_fields(self) -> tuple[set[str], set[str]]:
        """The names of the fields in which any of them names its author, and its thread."""
        authors, threads = (
            np.flatnonzero(np.bincount(self.facts[f])) for f in ("author_field", "thread_field")
        )
        return {_AUTHORS[place] for place in authors if place}, {
            _THREADS[place] for place in threads if place
        }

    def in_parts(self) -> tuple["Documents", np.ndarray]:
        """With each very long one in `parts`, and int64 (texts,): the document that each text is from."""
        if self.facts["bytes"].max(initial=0) <= _PART_BYTES:
            return self, np.arange(len(self))
        own_parts = list(map(parts, self.texts))
        rows = np.repeat(np.arange(len(self)), list(map(len, own_parts)))
        cut = self.take(rows)
        cut.texts = list(chain.from_iterable(own_parts))
        cut.facts["bytes"], cut.facts["size"] = _bytes_and_sizes(cut.texts)
        cut.facts["is_continuation"] = np.diff(rows, prepend=-1) == 0
        return cut, rows

    def count_to_reach(self, size: int) -> int:
        """How many texts from the start it takes to have this size, or all."""
        return min(int(self.facts["size"].cumsum().searchsorted(size)) + 1, len(self))


def picked(items: list[Item], rows: np.ndarray | slice) -> list[Item]:
    if isinstance(rows, slice):
        return items[rows]
    if items and not any(items):  # Most columns of most inputs are empty.
        return items[:1] * len(rows)
    return list(map(items.__getitem__, rows.tolist()))


def joined_records(arrays: Sequence[np.ndarray], dtype: np.dtype) -> np.ndarray:
    """As `np.concatenate`, which is slow for arrays that have named fields."""
    return np.frombuffer(bytearray().join(array.view(np.uint8).data for array in arrays), dtype)


def groups(numbers: np.ndarray) -> Iterator[tuple[int, np.ndarray | slice]]:
    """Each distinct number, in order, with its rows. If the numbers are sorted, those are a slice."""
    if not len(numbers):
        return
    order = None if (numbers[1:] >= numbers[:-1]).all() else numbers.argsort(kind="stable")
    in_order = numbers if order is None else numbers[order]
    starts = [0, *((in_order[1:] != in_order[:-1]).nonzero()[0] + 1).tolist()]
    for start, end in zip(starts, [*starts[1:], len(numbers)], strict=True):
        yield int(in_order[start]), slice(start, end) if order is None else order[start:end]


def _bytes_and_sizes(texts: list[bytes]) -> tuple[np.ndarray, np.ndarray]:
    """A size is about the number of tokens: the spaces, with a floor for text that has none."""
    lengths = np.fromiter(map(len, texts), np.int64, len(texts))
    if lengths.sum() < _LEAST_BYTES_FOR_NUMPY * len(texts):
        spaces = map(bytes.count, texts, repeat(ord(" ")))
    else:
        spaces = (np.count_nonzero(np.frombuffer(text, np.uint8) == ord(" ")) for text in texts)
    return lengths, np.maximum(
        np.fromiter(spaces, np.int64, len(texts)) + 1, lengths // _MOST_BYTES_PER_TOKEN
    )


def parts(text: bytes) -> list[bytes]:
    """Cut a very long document at white space, so that a round's memory stays bounded."""
    if len(text) <= _PART_BYTES:
        return [text]
    found, start = [], 0
    while start < len(text):
        end = _end_of_part(text, start + _PART_BYTES)
        found.append(text[start:end])
        start = end
    return found


def _end_of_part(text: bytes, earliest: int) -> int:
    latest = earliest + _MOST_BYTES_WITHOUT_SPACE
    for pattern in _ENDS if latest < len(text) else _ENDS[:1]:
        if found := pattern.search(text, earliest, latest):
            return found.end()
    return len(text)
