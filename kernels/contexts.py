"""Sums over the window around each token, in which a neighbour at distance d has the weight 1 / d."""

import numpy as np
from numba import njit


@njit(cache=True, nogil=True)
def window_means(
    ids: np.ndarray, bounds: np.ndarray, values: np.ndarray, window: int
) -> tuple[np.ndarray, np.ndarray]:
    """For each row, the sum over its tokens of their neighbours' mean value, and how many tokens it has.

    ids: int32 (tokens,), -1 for a word without a row. bounds: int64 (documents + 1,). values: float64
        (rows,).
    A token without neighbours has its own value.
    """
    sums, seen = np.zeros(len(values)), np.zeros(len(values))
    nearness = np.zeros(2 * window + 1)
    for distance in range(1, window + 1):
        nearness[window - distance] = nearness[window + distance] = 1 / distance
    for document in range(len(bounds) - 1):
        start, end = bounds[document], bounds[document + 1]
        for token in range(start, end):
            if ids[token] >= 0:
                total = weight = 0.0
                for other in range(max(start, token - window), min(end, token + window + 1)):
                    row = ids[np.uint64(other)]
                    if row >= 0:
                        near = nearness[np.uint64(other - token + window)]
                        total, weight = total + near * values[np.uint32(row)], weight + near
                sums[ids[token]] += total / weight if weight else values[ids[token]]
                seen[ids[token]] += 1
    return sums, seen
