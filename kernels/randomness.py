"""Counter-based random numbers: draw number i of a stream depends on the stream's key and on i alone."""

import numpy as np
from numba import njit


@njit(cache=True, inline="always")
def bits(key: np.uint64, index: int) -> np.uint64:
    """64 random bits, by SplitMix64 (Steele, Lea and Flood 2014)."""
    z = key + np.uint64(index + 1) * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))


@njit(cache=True, inline="always")
def below(random: np.uint64, bound: int) -> np.int64:
    """A whole number in [0, bound), from the high half of `random`."""
    return np.int64(((random >> np.uint64(32)) * np.uint64(bound)) >> np.uint64(32))


@njit(cache=True, inline="always")
def uniform(random: np.uint64) -> float:
    """A number in [0, 1), from the low half of `random`."""
    return float(np.int64(random & np.uint64(0xFFFFFFFF))) * 2.0**-32
