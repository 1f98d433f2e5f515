"""Undirected weighted graphs, as sorted arrays of edge keys.

An edge between rows a < b has the int64 key `a << 32 | b`. Weights are int64 counts.
"""

import numpy as np
from numba import njit

from .randomness import bits, uniform

_STRIDE = 16


def ends(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The lower and the higher row of each edge."""
    return keys >> 32, keys & 0xFFFFFFFF


@njit(cache=True, nogil=True)
def degrees(keys: np.ndarray, rows: int) -> np.ndarray:
    """int32 (rows,): how many neighbours each row has."""
    counts = np.zeros(rows, np.int32)
    for key in keys:
        counts[key >> 32] += 1
        counts[key & 0xFFFFFFFF] += 1
    return counts


@njit(cache=True, nogil=True)
def cooccurrences(ids: np.ndarray, bounds: np.ndarray, is_node: np.ndarray, window: int) -> np.ndarray:
    """One key, unsorted, for every two different nodes at most `window` tokens apart in a document.

    ids: int32 (tokens,), with -1 for a word outside the vocabulary. bounds: int64 (documents + 1,).
    is_node: bool (rows,). Other tokens make no edge, but count towards the distance.
    """
    places = np.empty(len(ids) + 1, np.int64)
    nodes = np.empty(len(ids) + 1, np.int64)
    count = 0
    for document in range(len(bounds) - 1):
        for token in range(bounds[document], bounds[document + 1]):
            # A gap of one window between documents keeps their tokens apart.
            places[count], nodes[count] = token + document * window, ids[token]
            count += ids[token] >= 0 and is_node[ids[token]]

    keys = np.empty(count * window + 1, np.int64)
    end = 0
    for left in range(count):
        for right in range(left + 1, min(left + window + 1, count)):
            a, b = nodes[left], nodes[right]
            keys[end] = min(a, b) << 32 | max(a, b)
            end += (a != b) & (places[right] - places[left] <= window)
    return keys[:end]


@njit(cache=True, nogil=True)
def counted(keys: np.ndarray, rows: int) -> tuple[np.ndarray, np.ndarray]:
    """The distinct keys, sorted, at the front of their array, and how often each was there.

    It is a counting sort by the higher row and then by the lower, several times faster than comparing.
    """
    by_low, by_high = np.zeros(rows + 1, np.uint32), np.zeros(rows + 1, np.uint32)
    for key in keys:
        by_low[np.uint64(key >> 32) + np.uint64(1)] += 1
        by_high[np.uint64(key & 0xFFFFFFFF) + np.uint64(1)] += 1
    for row in range(rows):
        by_low[row + 1] += by_low[row]
        by_high[row + 1] += by_high[row]
    weights = np.empty(len(keys), np.int64)
    for source, target, filled, shift in ((keys, weights, by_high, 0), (weights, keys, by_low, 32)):
        for key in source:
            row = np.uint32(key >> shift)
            target[filled[row]] = key
            filled[row] += 1
    end, last, run = 0, -1, 0
    for key in keys:
        end, run = end + (key != last), run * (key == last) + 1
        keys[np.uint64(end - 1)] = last = key
        weights[np.uint64(end - 1)] = run
    return keys[:end], weights[:end]


@njit(cache=True, nogil=True)
def weights_of(keys: np.ndarray, weights: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """int64: the graph's weight for each of the sorted keys that are wanted, or 0."""
    found, at = np.zeros(len(wanted), np.int64), 0
    for place in range(len(wanted)):
        while at + _STRIDE < len(keys) and keys[np.uint64(at + _STRIDE)] <= wanted[place]:
            at += _STRIDE
        for near in range(at, min(at + _STRIDE, len(keys))):
            found[place] += weights[np.uint64(near)] * (keys[np.uint64(near)] == wanted[place])
    return found


@njit(cache=True, nogil=True)
def union(
    keys: np.ndarray, weights: np.ndarray, other_keys: np.ndarray, other_weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The edges of both graphs, with the weights of shared edges added."""
    all_keys = np.empty(len(keys) + len(other_keys), np.int64)
    all_weights = np.zeros(len(all_keys), np.int64)
    left = right = end = 0
    while left < len(keys) or right < len(other_keys):
        from_left = right == len(other_keys) or (left < len(keys) and keys[left] <= other_keys[right])
        all_keys[end] = keys[left] if from_left else other_keys[right]
        if from_left:
            all_weights[end] = weights[left]
            left += 1
        if right < len(other_keys) and other_keys[right] == all_keys[end]:
            all_weights[end] += other_weights[right]
            right += 1
        end += 1
    return all_keys[:end], all_weights[:end]


@njit(cache=True, nogil=True)
def sample_neighbours(
    keys: np.ndarray, weights: np.ndarray, degree: np.ndarray, targets: np.ndarray, count: int, key: np.uint64
) -> np.ndarray:
    """Draw each target's neighbours in proportion to edge weight over neighbour degree (GDWE equation 2).

    degree: int32 (rows,), from `degrees`. targets: int64 (n,), rows that have a neighbour.
    Returns int32 (n, count).
    """
    starts = np.zeros(len(degree) + 1, np.int64)
    for row in range(len(degree)):
        starts[row + 1] = starts[row] + degree[row]
    filled = np.zeros(len(degree), np.int64)
    neighbours = np.empty(2 * len(keys), np.int32)
    running = np.empty(2 * len(keys), np.float64)
    for edge in range(len(keys)):
        row, other = keys[edge] >> 32, keys[edge] & 0xFFFFFFFF
        for _ in range(2):
            place = starts[row] + filled[row]
            neighbours[place] = other
            running[place] = weights[edge] / degree[other] + (running[place - 1] if filled[row] else 0.0)
            filled[row] += 1
            row, other = other, row

    drawn = np.empty((len(targets), count), np.int32)
    for index in range(len(targets)):
        first, last = starts[targets[index]], starts[targets[index] + 1] - 1
        for draw in range(count):
            goal = uniform(bits(key, index * count + draw)) * running[last]
            low, high = first, last
            while low < high:
                middle = (low + high) // 2
                if running[middle] > goal:
                    high = middle
                else:
                    low = middle + 1
            drawn[index, draw] = neighbours[low]
    return drawn
