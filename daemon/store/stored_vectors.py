"""Vectors as a snapshot keeps them: a byte for each number, and a scale for each vector.

Rounding moves a vector by about 0.6% of its length, which is far less than another seed does. Older formats
have floats and no scales, and those stay as they are.
"""

import functools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from .arrayfile import ArrayFile

_NUMBERS_AT_ONCE = 1 << 17  # As floats, so many stay in the processor's cache.


def norms_of(vectors: np.ndarray) -> np.ndarray:
    """float32 (words,): the vectors' lengths, none of which is zero."""
    return np.maximum(np.sqrt(np.einsum("wd,wd->w", vectors, vectors)), 1e-30)


@dataclass(frozen=True, eq=False)
class StoredVectors:
    """A vector is its row of `numbers`, times its scale if there are scales.

    >>> StoredVectors(np.array([[127, -50]], np.int8), np.array([0.5], np.float32)).vector(0).tolist()
    [63.5, -25.0]
    """

    numbers: np.ndarray  # (rows, dim): int8 if there are scales, and otherwise floats
    scales: np.ndarray | None = None  # float32 (rows,)

    @classmethod
    def of_file(cls, file: ArrayFile, prefix: str = "") -> Self:
        """Read what `arrays` gave."""
        scales = f"{prefix}scales"
        return cls(file[f"{prefix}vectors"], file[scales] if scales in file else None)  # noqa: SIM401

    def arrays(self, prefix: str = "") -> dict[str, np.ndarray]:
        scales = {} if self.scales is None else {f"{prefix}scales": self.scales}
        return {f"{prefix}vectors": self.numbers} | scales

    def all(self) -> np.ndarray:
        """float32 (rows, dim)."""
        vectors = self.numbers.astype(np.float32, copy=False)
        if self.scales is not None:
            vectors *= self.scales[:, None]
        return vectors

    def of_rows(self, rows: np.ndarray) -> "StoredVectors":
        return StoredVectors(
            self.numbers.take(rows, axis=0), None if self.scales is None else self.scales[rows]
        )

    def take(self, rows: np.ndarray) -> np.ndarray:
        """float32 (rows, dim)."""
        return self.of_rows(rows).all()

    def vector(self, row: int) -> np.ndarray:
        """float32 (dim,)."""
        return self.take(np.array([row]))[0]

    def cosines(self, units: np.ndarray) -> np.ndarray:
        """float32 (..., rows): every vector's cosine with each of some of length 1, float32 (..., dim).

        A cosine does not depend on the scale, and the table is never in memory as floats.
        """
        products = np.empty((*units.shape[:-1], len(self.numbers)), np.float32)
        for rows in _blocks(self.numbers):
            products[..., rows] = units @ self.numbers[rows].astype(np.float32, copy=False).T
        products /= self._norms_of_numbers
        return products

    @functools.cached_property
    def _norms_of_numbers(self) -> np.ndarray:
        norms = np.empty(len(self.numbers), np.float32)
        for rows in _blocks(self.numbers):
            norms[rows] = norms_of(self.numbers[rows].astype(np.float32, copy=False))
        return norms


def _blocks(table: np.ndarray) -> Iterator[slice]:
    rows = _NUMBERS_AT_ONCE // max(table.shape[-1], 1)
    return (slice(start, start + rows) for start in range(0, len(table), rows))
