"""Finding where words and keys occur, many times faster than numpy's indexing and sorting would."""

import numpy as np
from numba import njit

from .randomness import below, bits


@njit(cache=True, nogil=True)
def positions_of(tokens: np.ndarray, roles: np.ndarray, is_wanted: np.ndarray, role: int) -> np.ndarray:
    """int64: where the wanted words have this role. roles: uint8 (tokens,). is_wanted: bool, by word id."""
    found, count = np.empty(len(tokens), np.int64), 0
    for at in range(len(tokens)):
        if is_wanted[np.uint64(tokens[at])] and roles[at] == role:
            found[count] = at
            count += 1
    return found[:count].copy()


@njit(cache=True, nogil=True)
def places_of_bytes(text: np.ndarray, is_wanted: np.ndarray) -> np.ndarray:
    """int64: where a text, uint8, has one of some bytes that are rare. is_wanted: bool (256,)."""
    found, count = np.empty(len(text), np.int64), 0  # Only the pages that are written take memory.
    for at in range(len(text)):
        if is_wanted[text[at]]:
            found[count] = at
            count += 1
    return found[:count].copy()


@njit(cache=True, nogil=True)
def first_of_each(keys: np.ndarray) -> np.ndarray:
    """int64: where each distinct key comes first, in order. keys: int64."""
    slots = np.full(2 * len(keys) + 1, -1, np.int32)  # a hash table of indexes in `keys`
    firsts, count = np.empty(len(keys), np.int64), 0
    for at in range(len(keys)):
        slot = below(bits(np.uint64(keys[at]), 0), len(slots))
        while slots[slot] >= 0 and keys[slots[slot]] != keys[at]:
            slot = slot + 1 if slot + 1 < len(slots) else 0
        if slots[slot] < 0:
            slots[slot], firsts[count] = at, at
            count += 1
    return firsts[:count]
