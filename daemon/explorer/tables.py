"""A report's tables, by slice and word. front/tables.js reads them."""

import base64
from collections import Counter
from collections.abc import Iterable

import numpy as np

from ..store.reader import Reader
from ..store.schema import SliceEntry
from ..store.snapshot import Snapshot
from .nearest import NEIGHBOURS, nearest_rows

_MOST_DIMENSIONS = 64
_NO_NEIGHBOUR, _NO_SCORE = 2**16 - 1, -(2**15)
# What the words that a report covers may take, and a guess at what one takes beyond the tables.
_BUDGET_BYTES, _STORY_BYTES = 10_000_000, 700
_MOST_WORDS = 5000


def room_for_words(reader: Reader, entries: list[SliceEntry]) -> int:
    cell_bytes = min(reader.manifest.settings.dim, _MOST_DIMENSIONS) + 2 * NEIGHBOURS + 6
    return min(_BUDGET_BYTES // (len(entries) * cell_bytes * 4 // 3 + _STORY_BYTES), _MOST_WORDS)


def by_use(snapshots: Iterable[Snapshot]) -> list[str]:
    """All their words, the most used first."""
    uses: Counter[str] = Counter()
    for snapshot in snapshots:
        uses.update(dict(zip(snapshot.words(), snapshot.counts.tolist(), strict=True)))
    return [word for word, _ in uses.most_common()]


class Tables:
    def __init__(self, reader: Reader, entries: list[SliceEntry], words: list[str]) -> None:
        self.rows = np.full((len(entries), len(words)), -1)  # in each snapshot, or -1 where one is missing
        self.names = {word: place for place, word in enumerate(words)}  # the neighbours are added
        self.scores = np.full(self.rows.shape, np.nan)

        newest = reader.load(entries[-1]).vectors_of(np.arange(min(entries[-1].words, _MOST_WORDS)))
        self._axes = np.linalg.eigh(newest.T @ newest)[1][:, -_MOST_DIMENSIONS:]
        self._vectors = np.zeros((*self.rows.shape, self._axes.shape[1]), np.float32)
        self._counts = np.full(self.rows.shape, -1)
        self._neighbours = np.full((*self.rows.shape, NEIGHBOURS), _NO_NEIGHBOUR)
        for index, entry in enumerate(entries):
            snapshot = reader.load(entry)
            self.rows[index] = snapshot.rows_of(words)
            known = np.flatnonzero(self.rows[index] >= 0)
            self._vectors[index, known] = snapshot.units(self.rows[index, known]) @ self._axes
            self._counts[index, known] = snapshot.counts[self.rows[index, known]]
            if (self._counts[index] > 0).any():
                self._add_neighbours(index, reader, entry)

    def _add_neighbours(self, index: int, reader: Reader, entry: SliceEntry) -> None:
        """For the words that the slice used."""
        snapshot, used = reader.load(entry), np.flatnonzero(self._counts[index] > 0)
        found = nearest_rows(reader, entry, self.rows[index, used])
        distinct, which = np.unique(found, return_inverse=True)
        places = [self.names.setdefault(snapshot.word(row), len(self.names)) for row in distinct.tolist()]
        self._neighbours[index, used, : found.shape[1]] = np.array(places, int)[which].reshape(found.shape)

    def packed(self) -> dict[str, str]:
        """In base64. A vector keeps only its direction, and a score is in hundredths."""
        largest = np.maximum(np.abs(self._vectors).max(axis=2, keepdims=True), 1e-30)
        arrays = {
            "vectors": np.rint(self._vectors * 127 / largest).astype("i1"),
            "counts": np.minimum(self._counts, 2**31 - 1).astype("<i4"),
            "neighbours": np.minimum(self._neighbours, _NO_NEIGHBOUR).astype("<u2"),
            "scores": np.nan_to_num(np.clip(self.scores, -300, 300) * 100, nan=_NO_SCORE).astype("<i2"),
        }
        return {name: base64.b64encode(array.tobytes()).decode() for name, array in arrays.items()}
