"""From row ids to shuffled blocks of training pairs and their negatives.

A pair travels as one int64, which makes it three times cheaper to shuffle: its kind in the bits from 60
up, its target's row in the next 30, and its context's row in the low 30.
"""

import numpy as np
from numba import njit

from .randomness import below, bits, uniform

TEXT, REPLAY, PADDING = 0, 1, 2  # the kinds of pair
ROW = (1 << 30) - 1  # the mask of one row in a packed pair


def pack(kind: int, targets: np.ndarray, contexts: np.ndarray) -> np.ndarray:
    """int64: packed pairs of one kind, from the rows of their targets and of their contexts."""
    return kind << 60 | targets.astype(np.int64) << 30 | contexts


@njit(cache=True, nogil=True)
def windows(
    ids: np.ndarray, bounds: np.ndarray, keep: np.ndarray, window: int, key: np.uint64
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Subsample, then give each token a window of a random reach, 1 to `window`, within its document.

    ids: int32 (tokens,), with -1 for a word outside the vocabulary.
    bounds: int64 (documents + 1,), where each document starts and the last one ends.
    keep: float32 (rows,), the chance that a token of each row survives subsampling.
    key: that of the random stream.

    Returns three int64 arrays with an entry for each token that survives: its row, and the first and the last
    place of its window. Those places count only the survivors, and a window includes its own centre.
    """
    kept = np.empty(len(ids), np.int64)
    first = np.empty(len(ids), np.int64)
    last = np.empty(len(ids), np.int64)
    end = 0
    for document in range(len(bounds) - 1):
        start = end
        for token in range(bounds[document], bounds[document + 1]):
            random = bits(key, token)
            if ids[token] >= 0:
                kept[end] = ids[token]
                last[end] = 1 + below(random, window)  # the reach, until the next loop replaces it
                end += uniform(random) < keep[ids[token]]
        for centre in range(start, end):
            reach = last[centre]
            first[centre] = max(start, centre - reach)
            last[centre] = min(end - 1, centre + reach)
    return kept[:end], first[:end], last[:end]


def window_pairs(
    ids: np.ndarray, bounds: np.ndarray, keep: np.ndarray, window: int, key: np.uint64
) -> np.ndarray:
    """int64: each token of `windows`, paired with each other one in its window. The pairs are packed."""
    kept, first, last = windows(ids, bounds, keep, window, key)
    return _pairs(kept, first, last, np.empty(last.sum() - first.sum(), np.int64))


@njit(cache=True, nogil=True)
def _pairs(kept: np.ndarray, first: np.ndarray, last: np.ndarray, packed: np.ndarray) -> np.ndarray:
    """Fill `packed`, int64 (pairs,), from the three arrays that `windows` returns."""
    pair = 0
    for centre in range(len(kept)):
        for other in range(first[centre], last[centre]):
            # From the centre on, the place is one further, so that the centre is skipped.
            packed[np.uint64(pair)] = kept[centre] << 30 | kept[np.uint64(other + (other >= centre))]
            pair += 1
    return packed


@njit(cache=True, nogil=True)
def fill_bags(
    kept: np.ndarray, first: np.ndarray, last: np.ndarray, centres: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """CBOW's bags: for each of some tokens, the rows of the other tokens in its window.

    kept, first, last: as `windows` returns them. centres: int64 (bags,), places in those arrays.
    Returns the starts and the items of a `Ragged`.
    """
    starts = np.zeros(len(centres) + 1, np.int64)
    for bag, centre in enumerate(centres):
        starts[bag + 1] = starts[bag] + last[centre] - first[centre]
    members = np.empty(starts[-1], np.int32)
    for bag, centre in enumerate(centres):
        for other in range(first[centre], last[centre]):
            place = other + (other >= centre)  # which skips the centre
            members[np.uint64(starts[bag] + other - first[centre])] = kept[np.uint64(place)]
    return starts, members


@njit(cache=True, nogil=True)
def deal_blocks(
    pairs: np.ndarray, group_of: np.ndarray, groups: int, tile: int, key: np.uint64
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Sort pairs into blocks by (context's group, target's group), each shuffled and padded to whole tiles.

    pairs: int64 (pairs,), packed. group_of: uint8 (rows,), each row's group. groups: how many there are.
    tile: each block's length becomes a multiple of this. key: that of the random stream.

    Returns the pairs; int64 (groups * groups + 1,), where each block starts; and bool (2, rows), the rows
    that are a target and the rows that are a context.
    """
    # 1. Find each pair's block, and where each block starts.
    blocks = np.empty(len(pairs), np.uint16)
    sizes = np.zeros(groups * groups, np.int64)
    used = np.zeros((2, len(group_of)), np.bool_)
    for pair in range(len(pairs)):
        target, context = pairs[pair] >> 30 & ROW, pairs[pair] & ROW
        used[0, target] = used[1, context] = True
        blocks[pair] = group_of[context] * groups + group_of[target]
        sizes[blocks[pair]] += 1
    starts = np.zeros(groups * groups + 1, np.int64)
    filled = np.empty(groups * groups, np.int64)
    for block in range(groups * groups):
        filled[block] = starts[block]
        starts[block + 1] = starts[block] + (sizes[block] + tile - 1) // tile * tile

    # 2. Put the pairs in their blocks.
    dealt = np.empty(starts[-1], np.int64)
    for pair in range(len(pairs)):
        dealt[np.uint64(filled[blocks[pair]])] = pairs[pair]
        filled[blocks[pair]] += 1

    # 3. Shuffle each block, and pad it with its first pair's rows under the kind PADDING.
    for block in range(groups * groups):
        start = starts[block]
        for place in range(start + 1, filled[block]):
            here, other = np.uint64(place), np.uint64(start + below(bits(key, place), place - start + 1))
            dealt[here], dealt[other] = dealt[other], dealt[here]
        for place in range(filled[block], starts[block + 1]):
            dealt[place] = PADDING << 60 | dealt[start] & (1 << 60) - 1
    return dealt, starts, used


@njit(cache=True, nogil=True)
def unpack(
    pairs: np.ndarray, places: np.ndarray, weight_of: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The int32 targets, the int32 contexts and the float32 weights of packed pairs.

    places: int32 (2, rows), the new number of each row as a target and as a context.
    weight_of: float32, the weight of each kind of pair.
    """
    targets = np.empty(len(pairs), np.int32)
    contexts = np.empty(len(pairs), np.int32)
    weights = np.empty(len(pairs), np.float32)
    for pair in range(len(pairs)):
        targets[pair] = places[0, pairs[pair] >> 30 & ROW]
        contexts[pair] = places[1, pairs[pair] & ROW]
        weights[pair] = weight_of[pairs[pair] >> 60 & 3]
    return targets, contexts, weights


@njit(cache=True, nogil=True)
def draw_weighted(odds: np.ndarray, count: int, key: np.uint64) -> np.ndarray:
    """Draw `count` numbers below n, with replacement, by Walker's alias method.

    odds: float64 (n,), in proportion to the chances, with a mean of 1. key: that of the random stream.
    Returns int64 (count,).
    """
    # A draw picks a slot evenly. It gives the slot's own number with the chance `share`, or else its `alias`.
    n = len(odds)
    share = np.empty(n, np.float32)
    alias = np.empty(n, np.int32)
    left = np.empty(n, np.float64)
    # One array holds both stacks: the underfull slots grow from its start, the overfull from its end.
    stacks = np.empty(n, np.int64)
    under, over = 0, n
    for slot in range(n):
        share[slot], alias[slot], left[slot] = 1.0, slot, odds[slot]
        if odds[slot] < 1.0:
            stacks[under] = slot
            under += 1
        else:
            over -= 1
            stacks[over] = slot
    while under > 0 and over < n:
        small, large = stacks[under - 1], stacks[over]
        share[small], alias[small] = left[small], large
        left[large] -= 1.0 - left[small]
        if left[large] < 1.0:
            stacks[under - 1] = large
            over += 1
        else:
            under -= 1

    drawn = np.empty(count, np.int64)
    for draw in range(count):
        random = bits(key, draw)
        slot = below(random, n)
        # Arithmetic, because a branch here would be mispredicted half of the time.
        drawn[draw] = slot + (uniform(random) >= share[slot]) * (alias[slot] - slot)
    return drawn
