"""Undirected weighted graphs, as sorted arrays of edge keys.

An edge between rows a < b has the int64 key `a << 32 | b`. Weights are int64 counts.
"""

import numpy as np
from numba import njit

from .randomness import bits, uniform
from .simd import NARROW, prefetch

_KEYS_IN_LINE = 8  # how many keys fit in one line of the cache


def ends(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The lower and the higher row of each edge."""
    return keys >> 32, keys & 0xFFFFFFFF


@njit(cache=True, nogil=True)
def degrees(keys: np.ndarray, rows: int) -> np.ndarray:
    """int32 (rows,): how many neighbours each row has in the graph with these keys."""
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
    """Count equal keys. Returns the distinct ones, sorted, and int64: how often each was there.

    It is a counting sort by the higher row and then by the lower, several times faster than comparing.

    keys: int64, in any order. It is overwritten, and the result is a view of its front.
    rows: a number greater than every row in the keys.
    """
    by_low, by_high = np.zeros(rows + 1, np.uint32), np.zeros(rows + 1, np.uint32)
    for key in keys:
        by_low[np.uint64(key >> 32) + np.uint64(1)] += 1
        by_high[np.uint64(key & 0xFFFFFFFF) + np.uint64(1)] += 1
    for row in range(rows):
        by_low[row + 1] += by_low[row]
        by_high[row + 1] += by_high[row]
    weights = np.empty(len(keys), np.int64)
    # The keys go into `weights` by their higher row, and back by their lower.
    for source, target, filled, shift in ((keys, weights, by_high, 0), (weights, keys, by_low, 32)):
        for key in source:
            row = np.uint32(key >> shift)
            target[filled[row]] = key
            filled[row] += 1
    end, last, run = 0, -1, 0
    for key in keys:
        # A new key takes the next place and starts a run. Arithmetic, because a branch would be mispredicted.
        end += key != last
        run = run * (key == last) + 1
        keys[np.uint64(end - 1)] = last = key
        weights[np.uint64(end - 1)] = run
    return keys[:end], weights[:end]


@njit(cache=True, nogil=True)
def weights_of(keys: np.ndarray, weights: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """int64 (wanted,): the weight that each wanted edge has in a graph, or 0 if it is not there.

    keys, weights: the graph. wanted: int64, sorted keys.
    """
    found, at, last = np.zeros(len(wanted), np.int64), 0, len(keys) - 1
    if last < 0:
        return found
    for place, key in enumerate(wanted):
        # Skip whole lines of the cache, and then count the keys in the last that are not past this one.
        while at + _KEYS_IN_LINE <= last and keys[np.uint64(at + _KEYS_IN_LINE)] <= key:
            at += _KEYS_IN_LINE
            prefetch(keys, at // _KEYS_IN_LINE + 64, NARROW)
        near = at
        for offset in range(1, _KEYS_IN_LINE):
            near += keys[np.uint64(min(at + offset, last))] <= key
        near = min(near, last)
        found[place] = near if keys[np.uint64(near)] == key else -1
    # In a loop of their own, the weights' loads do not wait for the search.
    for place in range(len(wanted)):
        found[place] = weights[max(found[place], 0)] * (found[place] >= 0)
    return found


@njit(cache=True, nogil=True)
def union(
    keys: np.ndarray, weights: np.ndarray, other_keys: np.ndarray, other_weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The keys and weights of the edges that are in either of two graphs. Shared edges add their weights."""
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

    keys, weights: the graph. degree: int32 (rows,), its `degrees`.
    targets: int64 (n,), distinct rows that have a neighbour.
    count: the draws for each target. key: that of the random stream.
    Returns int32 (n, count), rows.
    """
    # 1. List the neighbours of the targets. All other rows write to one spare place, the first.
    filled, is_target = np.zeros(len(degree), np.uint32), np.zeros(len(degree), np.uint8)
    size = 1
    for row in targets:
        filled[row], is_target[row], size = size, 1, size + degree[row]
    neighbours, running = np.empty(size, np.int32), np.empty(size, np.float64)
    for edge in range(len(keys)):
        low, high = np.uint32(keys[edge] >> 32), np.uint32(keys[edge])
        for row, other in ((low, high), (high, low)):
            neighbours[filled[row]], running[filled[row]] = other, weights[edge]
            filled[row] += is_target[row]

    # 2. Turn each list's weights into running sums of the odds, and draw from it by binary search.
    drawn = np.empty((len(targets), count), np.int32)
    for index in range(len(targets)):
        end = np.int64(filled[targets[index]])
        first, total = end - degree[targets[index]], 0.0
        for place in range(first, end):
            running[place] = total = running[place] / degree[neighbours[place]] + total
        for draw in range(count):
            goal = uniform(bits(key, index * count + draw)) * total
            at, left = first, end - first
            while left > 1:
                half = left // 2
                at, left = at + half * (running[np.uint64(at + half - 1)] <= goal), left - half
            drawn[index, draw] = neighbours[at]
    return drawn
