"""`similar` and `align`: the words nearest to a vector."""

from collections.abc import Collection

import numpy as np

from ..errors import DriftvecError
from ..store.reader import Reader, Slice
from ..store.snapshot import Snapshot
from .answer import Row


def similar(reader: Reader, added: list[str], taken: list[str], at: Slice, k: int) -> list[Row]:
    """To the sum of the unit vectors of `added`, less those of `taken`."""
    snapshot = reader.snapshot(at)
    added_rows, taken_rows = ([reader.require(snapshot, word) for word in words] for words in (added, taken))
    if sorted(added_rows) == sorted(taken_rows):
        raise DriftvecError("similar needs a word, or positive and negative words that do not cancel out")
    total = sum(map(snapshot.unit, added_rows)) - sum(map(snapshot.unit, taken_rows))
    return _ranking(
        snapshot, total / np.maximum(np.linalg.norm(total), 1e-30), k, skip=added_rows + taken_rows
    )


def align(reader: Reader, word: str, from_: Slice, to: Slice, k: int) -> list[Row]:
    source = reader.snapshot(from_)
    return _ranking(reader.snapshot(to), source.unit(reader.require(source, word)), k)


def _ranking(snapshot: Snapshot, unit: np.ndarray, k: int, skip: Collection[int] = ()) -> list[Row]:
    return [
        {"word": snapshot.word(row), "score": score, "count": int(snapshot.counts[row])}
        for row, score in snapshot.nearest(unit, k, skip)
    ]
