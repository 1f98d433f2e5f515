"""The sums from which hindsight estimates a word's vector: of its contexts, and of its vectors over time."""

import numpy as np
from numba import njit

from .simd import Width, add_scaled, load, prefetch, scale, store

_AHEAD = 12  # tokens by which rows are fetched before they are needed


@njit(cache=True, nogil=True)
def add_windows(
    tokens: np.ndarray,
    bounds: np.ndarray,
    weights: np.ndarray,
    vectors: np.ndarray,
    window: int,
    sums: np.ndarray,
    uses: np.ndarray,
    width: Width,
) -> None:
    """For each use of a word, add to its sum the vectors of the tokens up to `window` away in the passage.

    tokens: int32 (tokens,), rows of the tables. bounds: int64 (passages + 1,), of `tokens`.
    weights: float32 (passages,), what a use in each counts for.
    vectors, sums: aligned float32 (words, width). uses: float32 (words,), to which the weights are added.
    """
    one, last = np.float32(1), len(tokens) - 1
    for passage in range(len(weights)):
        start, end, weight = bounds[passage], bounds[passage + 1], weights[passage]
        if weight == 0 or start == end:
            continue
        in_window = scale(np.float32(0), load(vectors, 0, width))
        # The window slides. Its middle starts before the passage, so that the first tokens can enter.
        for middle in range(start - window, end):
            prefetch(vectors, tokens[min(middle + window + _AHEAD, last)], width)
            if middle + window < end:
                in_window = add_scaled(in_window, one, load(vectors, tokens[middle + window], width))
            if middle - window > start:
                in_window = add_scaled(in_window, -one, load(vectors, tokens[middle - window - 1], width))
            if middle >= start:
                prefetch(sums, tokens[min(middle + _AHEAD, last)], width)
                word = tokens[middle]
                context = add_scaled(in_window, -one, load(vectors, word, width))
                store(sums, word, add_scaled(load(sums, word, width), weight, context))
                uses[word] += weight


@njit(cache=True, nogil=True, fastmath=True)
def add_units(sums: np.ndarray, rows: np.ndarray, vectors: np.ndarray) -> None:
    """Add each vector, scaled to length 1, to its row of `sums`.

    sums: float32 (words, dim). rows: int64 (vectors,), with -1 for one to leave out.
    vectors: float32 (vectors, dim).
    """
    for place in range(len(rows)):
        if rows[place] < 0:
            continue
        vector, total, squared_length = vectors[place], sums[rows[place]], np.float32(0)
        for axis in range(len(vector)):
            squared_length += vector[axis] * vector[axis]
        factor = np.float32(1) / np.sqrt(max(squared_length, np.float32(1e-30)))
        for axis in range(len(vector)):
            total[axis] += factor * vector[axis]
