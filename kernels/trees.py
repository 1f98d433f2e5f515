"""Binary code trees.

A place in a tree is an int64 key: a 1, followed by the bits of the way down from the root. So the root is 1,
and the children of k are 2k and 2k + 1. A tree is the keys of its leaves and the keys of its inner nodes.
"""

import numpy as np
from numba import njit

MAX_DEPTH = 50


def depths(keys: np.ndarray) -> np.ndarray:
    """int64: how many steps below the root each key is."""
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
    """Huffman's algorithm, in linear time because the weights, float64 (n,), are sorted already.

    Returns int64 (2n - 1,): the keys of the leaves in the order of the weights, and then of the inner nodes.
    """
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
    the top, one depth at a time. A word wishes for the place at its new depth that is on the way to its old
    leaf, and gets it if that place is open. The others take the open places that the deeper words want
    least, each the nearest that it can.

    lengths: int64 (n,), each word's depth in a tree in which every inner node has two children.
    old: int64 (n,), each word's old key, or 0 for a word that had none.
    """
    leaves, nodes = np.empty(len(lengths), np.int64), []
    open_places = np.ones(1, np.int64)
    # Each old key is extended to the greatest depth, so that a shift gives the word's wish at any depth.
    old_ways = np.where(old > 0, ancestors(old, MAX_DEPTH), 0)
    deeper = np.argsort(old_ways, kind="stable")
    for depth in range(int(lengths.max()) + 1):
        words, deeper = deeper[lengths[deeper] == depth], deeper[lengths[deeper] > depth]
        if len(words):
            wishes = old_ways[words] >> (MAX_DEPTH - depth)
            taken = _pair_up(wishes, open_places, reach=0)
            homeless = np.flatnonzero(taken < 0)
            if len(homeless):
                # The claim on a place is the share of the tree that the deeper words who wish for it need.
                deeper_wishes = old_ways[deeper] >> (MAX_DEPTH - depth)
                running_shares = np.concatenate([[0], np.cumsum(0.5 ** lengths[deeper])])
                first, end = np.searchsorted(deeper_wishes, [open_places, open_places + 1])
                claims = running_shares[end] - running_shares[first]
                claims[taken[taken >= 0]] = np.inf
                spare = np.sort(np.argsort(claims, kind="stable")[: len(homeless)])
                taken[homeless] = spare[_pair_up(wishes[homeless], open_places[spare], reach=depth + 1)]
            leaves[words] = open_places[taken]
            open_places = np.delete(open_places, taken)
        # The places that are left become inner nodes, and their children are open at the next depth.
        nodes.append(open_places)
        open_places = (2 * open_places[:, None] + [0, 1]).ravel()
    return leaves, np.concatenate(nodes)


@njit(cache=True, nogil=True)
def _pair_up(wishes: np.ndarray, places: np.ndarray, reach: int) -> np.ndarray:
    """Give each wish a place of its own that is near it in the tree. The nearest pairs are made first.

    wishes, places: int64, sorted keys of one depth.
    reach: how many levels up the common ancestor of a wish and its place may be.
    Returns int64 (wishes,): an index into `places`, or -1 for a wish that got none.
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
    """List the steps between each leaf and the root, from the leaf upwards.

    leaves: int64 (n,), keys. counts: int64 (n,), how many steps to climb from each.
    leaf_parents: int64 (n,), and node_parents: int64 (nodes,): the number of the node above each.
    is_used: bool (nodes,). A step at a node that is not used is left out.
    Returns the starts and the items of a `Ragged`. A step is twice the node's number, plus the side taken.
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
