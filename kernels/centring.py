"""The two passes over a shard's tables from which a snapshot's vectors are made.

Throughout, `tables` is a tuple of aligned float32 (rows, width), and a word's vector is the sum of its rows
in them. `rows` is int64 (words,).
"""

import numpy as np
from numba import njit

from .simd import Width, add_scaled, load, prefetch, scale, store

_AHEAD = 8  # words by which rows are fetched before they are needed
_SUMMED_AS_FLOAT32 = 256  # words. Those partial sums are then added as float64


@njit(cache=True, nogil=True)
def weighted_sum(
    tables: tuple[np.ndarray, ...], rows: np.ndarray, weights: np.ndarray, width: Width
) -> np.ndarray:
    """float64 (width,): the sum of the words' vectors, each times its weight, float32 (words,)."""
    total, partial = np.zeros(tables[0].shape[1]), np.empty((1, tables[0].shape[1]), np.float32)
    for first in range(0, len(rows), _SUMMED_AS_FLOAT32):
        for table in tables:
            so_far = scale(weights[first], load(table, rows[first], width))
            for word in range(first + 1, min(first + _SUMMED_AS_FLOAT32, len(rows))):
                prefetch(table, rows[min(word + _AHEAD, len(rows) - 1)], width)
                so_far = add_scaled(so_far, weights[word], load(table, rows[word], width))
            store(partial, 0, so_far)
            for axis in range(len(total)):
                total[axis] += partial[0, axis]
    return total


@njit(cache=True, nogil=True)
def centred(tables: tuple[np.ndarray, ...], rows: np.ndarray, centre: np.ndarray, width: Width) -> np.ndarray:
    """float32 (words, dim): the words' vectors, less the centre, float32 (dim,)."""
    vectors, summed = (
        np.empty((len(rows), len(centre)), np.float32),
        np.empty((1, tables[0].shape[1]), np.float32),
    )
    for word, row in enumerate(rows):
        for table in tables:
            prefetch(table, rows[min(word + _AHEAD, len(rows) - 1)], width)
        vector = load(tables[0], row, width)
        for other in range(1, len(tables)):
            vector = add_scaled(vector, np.float32(1), load(tables[other], row, width))
        store(summed, 0, vector)
        for axis in range(len(centre)):
            vectors[word, axis] = summed[0, axis] - centre[axis]
    return vectors
