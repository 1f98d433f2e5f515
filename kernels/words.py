"""Lists of words as bytes: hashing them, finding them and choosing among them.

A list is uint8 spellings, each word followed by a space, and int64 (words + 1,), where each word starts.
"""

import numpy as np
from numba import njit

from .randomness import bits
from .simd import NARROW, prefetch

_SPACE = 32
# The seed of the keys that a store keeps.
STORED = np.uint64(0)


@njit(cache=True, nogil=True)
def word_keys(spellings: np.ndarray, count: int, seed: np.uint64) -> tuple[np.ndarray, np.ndarray]:
    """A 64-bit hash of each of `count` words, and where each starts."""
    keys, starts = np.empty(count, np.uint64), np.zeros(count + 1, np.int64)
    word, key = 0, seed
    for at in range(len(spellings)):
        if spellings[at] == _SPACE:
            keys[word], starts[word + 1] = key, at + 1
            word, key = word + 1, seed
        else:
            key = bits(key, spellings[at])
    return keys, starts


@njit(cache=True, nogil=True)
def hash_table(keys: np.ndarray, size: int) -> np.ndarray:
    """int32 (size,), with each key's place at or after the slot that its low bits name, and -1 elsewhere.

    size: a power of two, greater than the number of keys.
    """
    slots = np.full(size, -1, np.int32)
    for place in range(len(keys)):
        slot = np.int64(keys[place]) & (size - 1)
        while slots[slot] >= 0:
            slot = (slot + 1) & (size - 1)
        slots[slot] = place
    return slots


@njit(cache=True, nogil=True)
def find_words(
    slots: np.ndarray,
    spellings: np.ndarray,
    starts: np.ndarray,
    keys: np.ndarray,
    wanted: np.ndarray,
    wanted_starts: np.ndarray,
    wanted_keys: np.ndarray,
) -> np.ndarray:
    """int64: each wanted word's place in a list that has this `hash_table`, or -1."""
    places, mask, last = np.full(len(wanted_keys), -1, np.int64), len(slots) - 1, len(wanted_keys) - 1
    for word in range(len(wanted_keys)):
        later = np.int64(wanted_keys[min(word + 24, last)]) & mask
        soon = max(slots[np.int64(wanted_keys[min(word + 12, last)]) & mask], 0)
        prefetch(slots, later // 16, NARROW)
        prefetch(keys, soon // 8, NARROW)
        prefetch(starts, soon // 8, NARROW)
        slot = np.int64(wanted_keys[word]) & mask
        while slots[slot] >= 0:
            place = slots[slot]
            if keys[place] == wanted_keys[word]:
                at, wanted_at = starts[place], wanted_starts[word]
                while spellings[at] == wanted[wanted_at] != _SPACE:
                    at, wanted_at = at + 1, wanted_at + 1
                if spellings[at] == wanted[wanted_at]:
                    places[word] = place
                    break
            slot = (slot + 1) & mask
    return places


@njit(cache=True, nogil=True)
def take_words(
    spellings: np.ndarray, starts: np.ndarray, places: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The list of the words at these places, int64."""
    taken_starts = np.zeros(len(places) + 1, np.int64)
    for word, place in enumerate(places):
        taken_starts[word + 1] = taken_starts[word] + starts[place + 1] - starts[place]
    taken, word = np.empty(taken_starts[-1], np.uint8), 0
    while word < len(places):
        # Words that follow each other are copied as one. When a vocabulary turns over, most do.
        end = word + 1
        while end < len(places) and places[end] == places[end - 1] + 1:
            end += 1
        source, target = np.uint64(starts[places[word]]), np.uint64(taken_starts[word])
        for byte in range(np.uint64(taken_starts[end] - taken_starts[word])):
            taken[target + byte] = spellings[source + byte]
        word = end
    return taken, taken_starts
