"""Count the words around uses, for the features by which senses are told apart.

Throughout, `windows` is int32 (uses, width): the word ids on both sides of each use. `closeness` is float32
(width,): how much a word counts at each of those places. A word's *presence* in a window is the sum of the
closeness of its places there.
"""

import numpy as np
from numba import njit

from .simd import Width, add_scaled, load, scale, store


@njit(cache=True, nogil=True)
def count_pairs(rows: np.ndarray, bounds: np.ndarray, reach: int, counts: np.ndarray) -> None:
    """Add to `counts` how often different words are near each other. The nearer, the more a pair counts.

    rows: int32, each token's row in `counts`, or -1 for one that is skipped as if it were not there.
    bounds: int64 (passages + 1,), where each passage starts.
    counts: float32 (words, columns). Only the words of the first rows have a column.
    """
    kept, last = np.empty(len(rows), np.int32), counts.shape[1] - 1
    nearness = (1 - np.arange(reach + 1) / (reach + 1)).astype(np.float32)
    for passage in range(len(bounds) - 1):
        length = 0
        for row in rows[bounds[passage] : bounds[passage + 1]]:
            kept[length] = row
            length += row >= 0
        for at, row in enumerate(kept[:length]):
            for near in range(max(0, at - reach), min(length, at + reach + 1)):
                # To add nothing is quicker than to decide whether to add.
                column = kept[np.uint64(near)]
                weight = nearness[np.uint64(abs(at - near))] * ((column <= last) & (column != row))
                counts[np.uint64(row), np.uint64(min(column, last))] += weight


@njit(cache=True, nogil=True)
def count_neighbours(rows: np.ndarray, counts: np.ndarray) -> None:
    """Add to `counts` how often each word has each other on its left, and on its right.

    rows: int32, each token's row in `counts`, or -1.
    counts: float32 (words, 2, columns). Only the words of the first rows have a column.
    """
    for at in range(1, len(rows)):
        left, right = rows[at - 1], rows[at]
        if min(left, right) >= 0:
            if left < counts.shape[2]:
                counts[right, 0, left] += 1
            if right < counts.shape[2]:
                counts[left, 1, right] += 1


@njit(cache=True, nogil=True)
def words_around(
    tokens: np.ndarray,
    word_ids: np.ndarray,
    positions: np.ndarray,
    distances: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    blank: int,
) -> np.ndarray:
    """Make the windows of some uses. They have `blank` for the use's own word, and beyond its text.

    word_ids: int32, the id of each value in `tokens`. distances: int64 (width,), of the places from a use.
    positions, starts, ends: int64 (uses,), indexes in `tokens` of each use and of the ends of its text.
    """
    windows = np.full((len(positions), len(distances)), blank, np.int32)
    for use, position in enumerate(positions):
        start, end, own_token = starts[use], ends[use], tokens[position]
        for place in range(len(distances)):
            at = position + distances[place]
            if start <= at < end and tokens[np.uint64(at)] != own_token:
                windows[use, place] = word_ids[tokens[np.uint64(at)]]
    return windows


@njit(cache=True, nogil=True)
def presence_sums(windows: np.ndarray, closeness: np.ndarray, weights: np.ndarray, words: int) -> np.ndarray:
    """Sum each word's presence over the uses, and its square: float64 (2, words). weights: (uses,)."""
    sums, presence = np.zeros((2, words)), np.zeros(words, np.float32)
    for use in range(len(windows)):
        for place, word in enumerate(windows[use]):
            presence[word] += closeness[place]
        for word in windows[use]:
            sums[0, word] += weights[use] * presence[word]
            sums[1, word] += weights[use] * presence[word] ** 2
            presence[word] = 0
    return sums


@njit(cache=True, nogil=True)
def sum_vectors(
    windows: np.ndarray, closeness: np.ndarray, weights: np.ndarray, vectors: np.ndarray, width: Width
) -> np.ndarray:
    """Sum the vectors of each window's words, by their presence times their weight.

    weights: float32 (words,). vectors: aligned float32 (words, `width`).
    """
    sums = np.empty((len(windows), vectors.shape[1]), np.float32)
    for use in range(len(windows)):
        total = scale(np.float32(0), load(vectors, 0, width))
        for place, word in enumerate(windows[use]):
            total = add_scaled(total, closeness[place] * weights[word], load(vectors, word, width))
        store(sums, use, total)
    return sums


@njit(cache=True, nogil=True)
def bags_of_words(
    windows: np.ndarray, closeness: np.ndarray, weights: np.ndarray, columns: np.ndarray, size: int
) -> np.ndarray:
    """Give each word the root of its presence times its weight: float32 (uses, size).

    weights: float32 (words,). columns: int32 (words,), with -1 for a word that has no column.
    A row would have length 1 if every word had a column.
    """
    bags, presence = np.zeros((len(windows), size), np.float32), np.zeros(len(weights), np.float32)
    for use in range(len(windows)):
        squared_length = 1e-20
        for place, word in enumerate(windows[use]):
            presence[word] += closeness[place]
            squared_length += closeness[place] * weights[word] ** 2
        for word in windows[use]:
            if columns[word] >= 0 and presence[word]:
                bags[use, columns[word]] = weights[word] * np.sqrt(presence[word] / squared_length)
            presence[word] = 0
    return bags
