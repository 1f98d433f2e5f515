"""Binary code trees.

A place in a tree is an int64 key: a 1, followed by the bits of the way down from the root. So the root is 1,
and the children of k are 2k and 2k + 1. A tree is the keys of its leaves and the keys of its inner nodes.
"""

import numpy as np
from numba import njit

MAX_DEPTH = 50


def depths(keys: np.ndarray) -> np.ndarray:
    return np.frexp(keys)[1].astype(np.int64) - 1


def ancestors(keys: np.ndarray, depth: np.ndarray | int) -> np.ndarray:
    """The place at `depth` above each key or, for a key that is not so deep, leftmost below it."""
    return keys << (MAX_DEPTH - depths(keys)) >> (MAX_DEPTH - depth)


def shared_depths(keys: np.ndarray, others: np.ndarray) -> np.ndarray:
    """How many bits the codes of each pair of keys have in common from the root."""
    depth = np.minimum(depths(keys), depths(others))
    return depth - 1 - depths(ancestors(keys, depth) ^ ancestors(others, depth))


def places_of(wanted: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """Where each wanted key is among `keys`, or -1."""
    if not len(keys):
        return np.full(len(wanted), -1)
    order = np.argsort(keys)
    found = order[np.minimum(np.searchsorted(keys[order], wanted), len(keys) - 1)]
    return np.where(keys[found] == wanted, found, -1)


def huffman(weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The leaves and nodes of Huffman's tree, with the lighter child on the left.

    weights: float64 (n,), n > 0. A floor under them keeps the depth below `MAX_DEPTH`.
    """
    weights = np.maximum(weights, weights.sum() * 2.0**-30 + 1e-300)
    order = np.argsort(weights, kind="stable")
    keys = _merge(weights[order])
    leaves = np.empty(len(weights), np.int64)
    leaves[order] = keys[: len(weights)]
    return leaves, keys[len(weights) :]


@njit(cache=True, nogil=True)
def _merge(ascending: np.ndarray) -> np.ndarray:
    n = len(ascending)
    weights = np.zeros(2 * n - 1)
    links = np.empty(2 * n - 1, np.int64)  # twice the parent, plus the side
    for leaf in range(n):
        weights[leaf] = ascending[leaf]
    leaf, merged = 0, n
    for node in range(n, 2 * n - 1):
        for side in range(2):
            if leaf < n and (merged == node or weights[leaf] <= weights[merged]):
                child, leaf = leaf, leaf + 1
            else:
                child, merged = merged, merged + 1
            weights[node] += weights[child]
            links[child] = 2 * node + side
    keys = np.ones(2 * n - 1, np.int64)
    for child in range(2 * n - 3, -1, -1):
        keys[child] = 2 * keys[links[child] >> 1] + (links[child] & 1)
    return keys


def rearranged(lengths: np.ndarray, old: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The leaves and nodes of a tree with these code lengths, in which words stay near their old places.

    Only its lengths make a Huffman code optimal, so this tree is as good as Huffman's own. It is filled from
    the top. A word takes the place on its old way down if that is open. The others take the places that
    the fewest deeper words hope to be under, each the nearest that it can.

    lengths: int64 (n,), those of a full tree. old: int64 (n,), keys, with 0 for a word that had none.
    """
    leaves, nodes, open_ = np.empty(len(lengths), np.int64), [], np.ones(1, np.int64)
    hopes = np.where(old > 0, ancestors(old, MAX_DEPTH), 0)
    rest = np.argsort(hopes, kind="stable")
    for depth in range(int(lengths.max()) + 1):
        words, rest = rest[lengths[rest] == depth], rest[lengths[rest] > depth]
        if len(words):
            wishes = hopes[words] >> (MAX_DEPTH - depth)
            taken = _pair_up(wishes, open_, 0)
            if len(homeless := np.flatnonzero(taken < 0)):
                edges = np.searchsorted(hopes[rest] >> (MAX_DEPTH - depth), [open_, open_ + 1])
                claims = np.diff(np.concatenate([[0], np.cumsum(0.5 ** lengths[rest])])[edges], axis=0)[0]
                claims[taken[taken >= 0]] = np.inf
                spare = np.sort(np.argsort(claims, kind="stable")[: len(homeless)])
                taken[homeless] = spare[_pair_up(wishes[homeless], open_[spare], depth + 1)]
            leaves[words] = open_[taken]
            open_ = np.delete(open_, taken)
        nodes.append(open_)
        open_ = (2 * open_[:, None] + [0, 1]).ravel()
    return leaves, np.concatenate(nodes)


@njit(cache=True, nogil=True)
def _pair_up(wishes: np.ndarray, places: np.ndarray, reach: int) -> np.ndarray:
    """For each wish a place of its own, or -1. Pairs that meet fewer levels up, `reach` at most, go first.

    Both arrays are sorted.
    """
    taken = np.full(len(wishes), -1, np.int64)
    is_open = np.ones(len(places), np.bool_)
    for up in range(reach + 1):
        place = 0
        for wish in range(len(wishes)):
            if taken[wish] < 0:
                while place < len(places) and (
                    not is_open[place] or places[place] >> up < wishes[wish] >> up
                ):
                    place += 1
                if place < len(places) and places[place] >> up == wishes[wish] >> up:
                    taken[wish], is_open[place] = place, False
    return taken


@njit(cache=True, nogil=True)
def climb(
    leaves: np.ndarray,
    counts: np.ndarray,
    leaf_parents: np.ndarray,
    node_parents: np.ndarray,
    is_used: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """The lowest `counts[i]` steps on the way to each leaf, without those at nodes that are not used.

    leaves, counts, leaf_parents: int64 (n,). node_parents: int64 (nodes,). is_used: bool (nodes,).
    Returns int64 (n + 1,), where each path starts, and the int32 steps: twice the node, plus the side taken.
    """
    starts = np.zeros(len(leaves) + 1, np.int64)
    steps = np.empty(counts.sum(), np.int32)
    end = 0
    for leaf in range(len(leaves)):
        node = leaf_parents[leaf]
        for up in range(counts[leaf]):
            steps[end] = 2 * node + (leaves[leaf] >> up & 1)
            end += is_used[node]
            node = node_parents[node]
        starts[leaf + 1] = end
    return starts, steps[:end]
