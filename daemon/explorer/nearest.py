"""The nearest words that the page shows. They are found in hindsight, where they depend less on the seed."""

import threading
from dataclasses import dataclass
from typing import Any

import cachetools
import numpy as np

from ..analysis import hindsight
from ..store.reader import Reader
from ..store.schema import SliceEntry
from ..store.snapshot import Snapshot

NEIGHBOURS = 8
_REMEMBERED_BYTES = 128 << 20


@dataclass(frozen=True)
class _UsedWords:
    """A slice's estimate for just the words that it used, which is small enough to remember many."""

    rows: np.ndarray  # int64 (words,), rising: their rows in the snapshot
    units: np.ndarray  # float16 (words, dim)


def nearest_rows(reader: Reader, entry: SliceEntry, rows: np.ndarray) -> np.ndarray:
    """int64 (rows, `NEIGHBOURS` or fewer): the rows of each word's nearest words, the nearest first.

    rows: int64, the snapshot's rows of words that the slice used.
    A slice without a concordance has no hindsight, and answers from its snapshot.
    """
    snapshot = reader.load(entry)
    if not entry.concordance:
        return snapshot.neighbours(rows, NEIGHBOURS)
    used = _used_words(reader, hindsight.Inputs.of(reader, entry))
    arrays: Any = {"vectors": used.units.astype(np.float32), "counts": snapshot.counts[used.rows]}
    return used.rows[Snapshot(entry.name, arrays).neighbours(used.rows.searchsorted(rows), NEIGHBOURS)]


def _remembered_size(used: _UsedWords) -> int:
    return min(used.rows.nbytes + used.units.nbytes + (1 << 16), _REMEMBERED_BYTES)


@cachetools.cached(
    cachetools.LRUCache(_REMEMBERED_BYTES, _remembered_size),
    key=lambda reader, inputs: (reader.path, inputs),
    condition=threading.Condition(),
)
def _used_words(reader: Reader, inputs: hindsight.Inputs) -> _UsedWords:
    estimate, _ = hindsight.estimate(reader, inputs)
    rows = np.flatnonzero(estimate.counts)
    return _UsedWords(rows, estimate.vectors_of(rows).astype(np.float16))
