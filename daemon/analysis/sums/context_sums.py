"""Reading some words' sums of contexts from a snapshot. A word is known by its key."""

import numpy as np

from ...store.snapshot import Snapshot
from .f_test import Sample


def is_warm_up(snapshot: Snapshot) -> bool:
    """Whether its sums were taken before there was any learned basis."""
    return snapshot.usage.bases == {0}


def keys_by_row(snapshot: Snapshot) -> np.ndarray:
    """uint64 (rows + 1,): each word's key, or 0 if the slice did not use it. The last item is for row -1."""
    keys = np.zeros(len(snapshot.counts) + 1, np.uint64)
    keys[snapshot.usage.rows] = snapshot.usage.keys
    keys[-1] = 0
    return keys


class SliceSums:
    """What one slice knows of the words with some keys. A word that it did not use has zeros."""

    def __init__(self, snapshot: Snapshot, keys: np.ndarray) -> None:
        self._usage, self._count = snapshot.usage, len(keys)
        own = self._usage.keys
        places = np.minimum(np.searchsorted(own, keys), len(own) - 1)
        self._words = np.flatnonzero(own[places] == keys) if len(own) else places[:0]
        self._places = places[self._words]

    def documents(self) -> np.ndarray:
        return self._spread(self._usage.documents[self._places])

    def rows(self) -> np.ndarray:
        """In the snapshot, or -1."""
        return self._spread(self._usage.rows[self._places] + 1) - 1

    def sample(self, basis: int) -> Sample:
        usage, places = self._usage, self._places
        return Sample(
            contexts=self._spread(usage.contexts[places].astype(float)),
            sums=self._spread(usage.sums(basis, places)),
            changes=self._spread(usage.changes(basis, places).astype(float)),
        )

    def _spread(self, values: np.ndarray) -> np.ndarray:
        """From a value for each word that the slice used, to one for each key."""
        spread = np.zeros((self._count, *values.shape[1:]), values.dtype)
        spread[self._words] = values
        return spread
