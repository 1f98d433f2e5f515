"""Counting and choosing the uses of words in passages. A *use* is one occurrence of a word.

Throughout, `tokens` has integers, the passages' words in a row, and `bounds` is int64 (passages + 1,), where
each passage starts in it.
"""

import numpy as np
from numba import njit

# The columns of a tally. With c a word's weighted count in a cluster, and n that of all the cluster's words:
CLUSTERS, COUNT, SQUARES, PRODUCTS = range(4)  # the sums of 1, c, c² and c·n


@njit(cache=True, nogil=True)
def tally(
    tokens: np.ndarray,
    bounds: np.ndarray,
    passages: np.ndarray,
    weights: np.ndarray,
    clusters: np.ndarray,
    totals: np.ndarray,
) -> float:
    """Count each word in clusters of passages, such as documents. Returns the sum of the clusters' n².

    passages: int64, the places of those to count, with a cluster's together.
    weights: float32, and clusters: int64, both in the order of `passages`.
    totals: float64 (words, 4), to which the columns above are added.
    """
    counts, seen = np.zeros(len(totals), np.float32), np.empty(len(totals) + 1, np.int32)
    distinct, size, squared_sizes = 0, 0.0, 0.0
    for turn in range(len(passages)):
        start, end = bounds[passages[turn]], bounds[passages[turn] + 1]
        for at in range(start, end):
            word = tokens[at]
            seen[distinct] = word
            distinct += counts[word] == 0
            counts[word] += weights[turn]
        size += weights[turn] * (end - start)
        if turn + 1 < len(passages) and clusters[turn + 1] == clusters[turn]:
            continue
        for place in range(distinct):
            word = seen[place]
            totals[word, CLUSTERS] += 1
            totals[word, COUNT] += counts[word]
            totals[word, SQUARES] += counts[word] * counts[word]
            totals[word, PRODUCTS] += counts[word] * size
            counts[word] = 0
        distinct, size, squared_sizes = 0, 0.0, squared_sizes + size * size
    return squared_sizes


@njit(cache=True, nogil=True)
def count_uses(tokens: np.ndarray, bounds: np.ndarray, weights: np.ndarray, words: int) -> np.ndarray:
    """float32 (words,): each word's weighted count. weights: float32 (passages,), 0 to leave one out."""
    counts = np.zeros(words, np.float32)
    for passage in range(len(weights)):
        if weights[passage]:
            for at in range(bounds[passage], bounds[passage + 1]):
                counts[tokens[at]] += weights[passage]
    return counts


@njit(cache=True, nogil=True)
def choose_uses(tokens: np.ndarray, bounds: np.ndarray, lots: np.ndarray, rates: np.ndarray) -> np.ndarray:
    """The uses whose passage's lot is below their word's rate: int32 (2, uses), positions and passages.

    lots: float32 (passages,), infinite for a passage that is left out. rates: float32 (words,).
    """
    chosen, count = np.empty((2, len(tokens) + 1), np.int32), 0
    for passage in range(len(lots)):
        if lots[passage] == np.inf:
            continue
        for at in range(bounds[passage], bounds[passage + 1]):
            chosen[0, count], chosen[1, count] = at, passage
            count += lots[passage] < rates[tokens[at]]
    return chosen[:, :count]


@njit(cache=True, nogil=True)
def take_passages(
    tokens: np.ndarray, bounds: np.ndarray, passages: np.ndarray, numbers: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The tokens, int32, and the bounds of some passages.

    passages: int64, their places. numbers: int32 (words,), what each word is to be replaced by.
    """
    taken_bounds = np.zeros(len(passages) + 1, np.int64)
    for turn, passage in enumerate(passages):
        taken_bounds[turn + 1] = taken_bounds[turn] + bounds[passage + 1] - bounds[passage]
    taken = np.empty(taken_bounds[-1], np.int32)
    for turn, passage in enumerate(passages):
        source, target = tokens[bounds[passage] : bounds[passage + 1]], taken[taken_bounds[turn] :]
        for at in range(len(source)):
            target[at] = numbers[source[at]]
    return taken, taken_bounds


@njit(cache=True, nogil=True)
def sorted_places(words: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """A stable counting sort of uses by their words, int32 (uses,), each of which is below `count`.

    Returns the bounds of each word's uses, int64 (count + 1,), and each use's new place, int32 (uses,).
    """
    starts = np.zeros(count + 1, np.int64)
    for word in words:
        starts[word + 1] += 1
    starts = starts.cumsum()
    places, free = np.empty(len(words), np.int32), starts.copy()
    for use in range(len(words)):
        places[use] = free[words[use]]
        free[words[use]] += 1
    return starts, places
