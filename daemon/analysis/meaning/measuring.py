"""From a sample of uses to each word's moments in each part of the text."""

import itertools
import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from ....kernels.constructions import weigh_constructions
from ....kernels.moments import word_moments
from .uses import Uses

# The contexts of so many uses are made at a time. They then stay in the processor's cache.
_BATCH_USES = 20_000
_THREADS = min(len(os.sched_getaffinity(0)), 8)


@dataclass(frozen=True)
class Measures:
    """`kernels.moments` describes the first three fields, and `kernels.constructions` the others."""

    moments: np.ndarray  # float32 (words, parts, columns)
    centres: np.ndarray  # float32 (words, 64)
    concentrations: np.ndarray  # float64 (words,)
    shares: np.ndarray  # float32 (uses,): less than 1 for a use that shares its construction with others
    shifts: np.ndarray  # float64 (words,): the most that a construction's share moved, from part 0 on
    leaders: np.ndarray  # int64 (words, 2): a use of that construction, and the side on which it is


def measure(uses: Uses, offsets: np.ndarray, discounts_constructions: bool = True) -> Measures:
    """offsets: float32 (parts, 64), what is taken from every context in each part."""
    is_later = uses.parts > 0

    def measure_batch(ends: tuple[int, int]) -> tuple[np.ndarray, ...]:
        starts = uses.starts[ends[0] : ends[1] + 1]
        own = slice(starts[0], starts[-1])
        shares, shifts, leaders = _constructions(uses, is_later, starts)
        if not discounts_constructions:
            shares[:] = 1
        units, parts = uses.units.take(uses.passages[own]), uses.parts.take(uses.passages[own])
        moments, centres, concentrations = word_moments(
            uses.contexts(own), starts - starts[0], units, parts, shares, uses.weights[own], offsets
        )
        return moments, centres, concentrations, shares, shifts, leaders

    cuts = np.flatnonzero(np.diff(uses.starts[:-1] // _BATCH_USES)) + 1
    if not len(cuts):
        return Measures(*measure_batch((0, len(uses.words))))
    with ThreadPoolExecutor(_THREADS) as pool:
        batches = list(pool.map(measure_batch, itertools.pairwise([0, *cuts.tolist(), len(uses.words)])))
    return Measures(*map(np.concatenate, zip(*batches, strict=True)))


def construction_shares(uses: Uses) -> np.ndarray:
    """`Measures.shares` alone."""
    return _constructions(uses, uses.parts > 0, uses.starts)[0]


def _constructions(
    uses: Uses, is_later: np.ndarray, starts: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    space = uses.space
    return weigh_constructions(
        uses.tokens, uses.bounds, is_later, starts, uses.positions, uses.passages, space.classes, space.common
    )
