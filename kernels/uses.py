"""Count and sample the uses of words in passages. A *use* is one occurrence of a word.

Throughout, `tokens` has the word ids of all the passages in a row, and `bounds` is int64 (passages + 1,),
where each passage starts in it.
"""

import numpy as np
from numba import njit

# The columns of a tally. With c a word's weighted count in a group of passages, and n the group's length:
GROUPS, COUNT, SQUARES, PRODUCTS = range(4)  # the sums of 1, c, c² and c·n over the groups that have the word


@njit(cache=True, nogil=True)
def tally(
    tokens: np.ndarray,
    bounds: np.ndarray,
    rows: np.ndarray,
    passages: np.ndarray,
    weights: np.ndarray,
    groups: np.ndarray,
    totals: np.ndarray,
) -> float:
    """Count each word in groups of passages, such as documents. Returns the sum of n² over the groups.

    rows: int32, each word id's row in `totals`.
    passages: int64, the indexes of those to count, sorted by their group.
    weights: float32, and groups: int64, both in the order of `passages`.
    totals: float64 (words, 4), to which the columns above are added.
    """
    counts, seen = np.zeros(len(totals), np.float32), np.empty(len(totals) + 1, np.int32)
    distinct, length, squared_lengths = 0, 0.0, 0.0
    for index in range(len(passages)):
        start, end = bounds[passages[index]], bounds[passages[index] + 1]
        for at in range(start, end):
            word = rows[tokens[at]]
            seen[distinct] = word
            distinct += counts[word] == 0
            counts[word] += weights[index]
        length += weights[index] * (end - start)
        if index + 1 < len(passages) and groups[index + 1] == groups[index]:
            continue
        for entry in range(distinct):
            word = seen[entry]
            totals[word, GROUPS] += 1
            totals[word, COUNT] += counts[word]
            totals[word, SQUARES] += counts[word] * counts[word]
            totals[word, PRODUCTS] += counts[word] * length
            counts[word] = 0
        distinct, length, squared_lengths = 0, 0.0, squared_lengths + length * length
    return squared_lengths


@njit(cache=True, nogil=True)
def count_uses(tokens: np.ndarray, bounds: np.ndarray, weights: np.ndarray, words: int) -> np.ndarray:
    """Count each word, float32 (words,). weights: float32 (passages,), with 0 to leave one out."""
    counts = np.zeros(words, np.float32)
    for passage in range(len(weights)):
        if weights[passage]:
            for at in range(bounds[passage], bounds[passage + 1]):
                counts[tokens[at]] += weights[passage]
    return counts


@njit(cache=True, nogil=True)
def choose_uses(tokens: np.ndarray, bounds: np.ndarray, draws: np.ndarray, rates: np.ndarray) -> np.ndarray:
    """Choose the uses whose passage's random draw is below their word's sampling rate.

    draws: float32 (passages,), infinite for a passage that is left out. rates: float32 (words,).
    Returns int32 (2, uses): each use's index in `tokens`, and its passage.
    """
    chosen, count = np.empty((2, len(tokens) + 1), np.int32), 0
    for passage in range(len(draws)):
        if draws[passage] == np.inf:
            continue
        for at in range(bounds[passage], bounds[passage + 1]):
            chosen[0, count], chosen[1, count] = at, passage
            count += draws[passage] < rates[tokens[at]]
    return chosen[:, :count]


@njit(cache=True, nogil=True)
def take_passages(
    tokens: np.ndarray, bounds: np.ndarray, passages: np.ndarray, new_ids: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Copy some passages, and renumber their words. Returns their tokens, int32, and their bounds.

    passages: int64, their indexes. new_ids: int32 (words,), what each word id becomes.
    """
    taken_bounds = np.zeros(len(passages) + 1, np.int64)
    for index, passage in enumerate(passages):
        taken_bounds[index + 1] = taken_bounds[index] + bounds[passage + 1] - bounds[passage]
    taken = np.empty(taken_bounds[-1], np.int32)
    for index, passage in enumerate(passages):
        source, target = tokens[bounds[passage] : bounds[passage + 1]], taken[taken_bounds[index] :]
        for at in range(len(source)):
            target[at] = new_ids[source[at]]
    return taken, taken_bounds


@njit(cache=True, nogil=True)
def sort_by_word(words: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Sort uses by their words, with a stable counting sort. words: int32 (uses,), each below `count`.

    Returns where each word's uses start, int64 (count + 1,), and each use's new index, int32 (uses,).
    """
    starts = np.zeros(count + 1, np.int64)
    for word in words:
        starts[word + 1] += 1
    starts = starts.cumsum()
    new_indexes, next_free = np.empty(len(words), np.int32), starts.copy()
    for use in range(len(words)):
        new_indexes[use] = next_free[words[use]]
        next_free[words[use]] += 1
    return starts, new_indexes
