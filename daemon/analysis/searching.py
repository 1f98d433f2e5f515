"""The nearest rows of a table to many vectors at once.

A search spends its time reading the table. One reading can serve many vectors for little more than one.
"""

import numpy as np

from ..store.snapshot import norms_of

# Far more than a cosine's rounding error, which depends on how many vectors are searched for together.
_ROUNDING = 1e-4
_BLOCK_ROWS = 256


class Search:
    def __init__(self, vectors: np.ndarray) -> None:
        """vectors: float32 (rows, dim), of any length."""
        self._vectors = vectors
        self._norms = norms_of(vectors)

    def nearest(self, units: np.ndarray, k: int) -> list[list[tuple[int, float]]]:
        """For each vector, the `k` rows with the greatest cosine, best first, with those cosines.

        units: float32 (vectors, dim), of length 1. A vector's answer does not depend on the others.
        """
        rough_cosines = units @ self._vectors.T
        rough_cosines /= self._norms
        return [
            self._best(unit, _candidates(rough, k), k)
            for unit, rough in zip(units, rough_cosines, strict=True)
        ]

    def _best(self, unit: np.ndarray, rows: np.ndarray, k: int) -> list[tuple[int, float]]:
        # einsum, unlike BLAS, adds in the same order whatever the other rows are.
        cosines = np.clip(np.einsum("wd,d->w", self._vectors[rows], unit) / self._norms[rows], -1, 1)
        best = np.argsort(-cosines, kind="stable")[:k]
        return list(zip(rows[best].tolist(), cosines[best].tolist(), strict=True))


def best_places(cosines: np.ndarray, k: int) -> np.ndarray:
    """int64: the places of the `k` greatest, best first."""
    places = _candidates(cosines, k)
    return places[np.argsort(-cosines[places], kind="stable")[:k]]


def _candidates(cosines: np.ndarray, k: int) -> np.ndarray:
    """int64: a few rows, among which are the `k` best.

    If `k` blocks of rows each reach some cosine, then so do the best `k` rows. That spares a sort of all.
    """
    block_rows = max(min(_BLOCK_ROWS, len(cosines) // (4 * k)), 1)
    highest = np.maximum.reduceat(cosines, np.arange(0, len(cosines), block_rows))
    reached = np.sort(highest)[-k:][0]
    return np.flatnonzero(cosines >= reached - _ROUNDING)
