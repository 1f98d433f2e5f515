"""Sums of contexts, and a quick measure of how far they have moved."""

import numpy as np
from numba import njit

from .moments import CONTEXT

# A word's sums have these columns after the sum of its contexts.
USES, SQUARED_LENGTHS = CONTEXT, CONTEXT + 1
_LEAST_VARIANCE = 1e-4


@njit(cache=True, nogil=True, fastmath=True)
def sum_by_word(contexts: np.ndarray, words: np.ndarray, count: int) -> np.ndarray:
    """float32 (count, 66). contexts: float32 (uses, 64). words: int32 (uses,), each below `count`."""
    sums = np.zeros((count, CONTEXT + 2), np.float32)
    for use in range(len(words)):
        own, squared_length = sums[words[use]], np.float32(0)
        for column in range(CONTEXT):
            own[column] += contexts[use, column]
            squared_length += contexts[use, column] * contexts[use, column]
        own[USES] += 1
        own[SQUARED_LENGTHS] += squared_length
    return sums


@njit(cache=True, nogil=True)
def add_rows(totals: np.ndarray, table: np.ndarray, rows: np.ndarray, out: np.ndarray) -> None:
    """`out = totals + table[rows]`, where row -1 adds nothing. rows: int64 (words,). The others are 2-D."""
    for word, row in enumerate(rows):
        for column in range(out.shape[1]):
            out[word, column] = totals[word, column] + (table[row, column] if row >= 0 else 0)


@njit(cache=True, nogil=True, fastmath=True)
def distance_ratios(totals: np.ndarray, starts: np.ndarray, onset: int, least_uses: int) -> np.ndarray:
    """For each word, the squared distance between its two mean contexts, over what chance alone would give.

    totals: float32 (slices + 1, words, 66), running totals of `sum_by_word`.
    starts: int64 (words,). The two sides are the slices from a word's start to `onset`, and all after those.

    Returns float64 (words,), with 0 for a word that has fewer than `least_uses` on a side.
    """
    ratios = np.zeros(len(starts))
    for word in range(len(starts)):
        first, middle, last = totals[starts[word], word], totals[onset, word], totals[-1, word]
        before, after = middle[USES] - first[USES], last[USES] - middle[USES]
        if min(before, after) < least_uses:
            continue
        distance = squared_sum = np.float32(0)
        for column in range(CONTEXT):
            move = (last[column] - middle[column]) / after - (middle[column] - first[column]) / before
            distance += move * move
            squared_sum += (last[column] - first[column]) * (last[column] - first[column])
        scatter = last[SQUARED_LENGTHS] - first[SQUARED_LENGTHS] - squared_sum / (before + after)
        variance = max(scatter / (before + after - 1), _LEAST_VARIANCE)
        ratios[word] = distance / (variance * (1 / before + 1 / after))
    return ratios
