"""The vectors that users see: centred by the shards, and put in the lexicon's order by whoever asked.

Negative sampling gives all vectors a common offset, which says nothing about meaning. Each group draws its
own negatives and so has an offset of its own. It is estimated with more weight on the words in current use,
because the others lag behind it.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from ...kernels.centring import weighted_sum
from ...kernels.simd import width_marker
from ...kernels.tables import put_rows
from .messages import NonFiniteError
from .settings import Settings

_CENTRE_POWER = 0.5  # a word's weight is its decayed count to this power
_WORDS_PER_CENTRE = 500  # what every group needs, or else all groups share one centre
_STRETCH_NUMBERS = 16_000_000  # the most floats in the vectors of one stretch


@dataclass(frozen=True)
class Offset:
    """The sums from which the common offset of one group's words in a lexicon is found."""

    total: np.ndarray  # float64 (dim,): the weighted sum of their vectors
    weight: float  # the sum of the weights
    words: int  # how many there are

    @classmethod
    def of(cls, tables: tuple[np.ndarray, ...], rows: np.ndarray, recent: np.ndarray, dim: int) -> "Offset":
        """A word's vector is the sum of its rows in the tables. recent: the words' decayed counts."""
        weights = (np.maximum(recent, 1e-30) ** _CENTRE_POWER).astype(np.float32)
        total = weighted_sum(tables, rows, weights, width_marker(tables[0].shape[1]))
        return cls(total[:dim], float(weights.sum(dtype=float)), len(rows))


def centre(group: int, offsets: Sequence[Offset]) -> np.ndarray:
    """float32 (dim,): what to subtract from a group's vectors. offsets: those of all groups."""
    if not all(np.isfinite(offset.total).all() for offset in offsets):
        raise NonFiniteError("a snapshot would hold a vector that is not finite")
    # In a small group, the offset cannot be told from what the words mean. All groups are then pooled.
    if min(offset.words for offset in offsets) >= _WORDS_PER_CENTRE:
        offsets = [offsets[group]]
    total = np.sum([offset.total for offset in offsets], axis=0)
    # Centring would leave one word at zero, and make two words opposites.
    if sum(offset.words for offset in offsets) <= 2:
        total *= 0
    weight = sum(offset.weight for offset in offsets) or 1
    return (total / weight).astype(np.float32)


def stretches(settings: Settings) -> list[slice]:
    """Cut a lexicon into *stretches*: runs of words whose vectors are few enough to copy at once."""
    words = _STRETCH_NUMBERS // settings.dim
    return [slice(start, start + words) for start in range(0, settings.max_vocab, words)]


def interleaved(rows: np.ndarray, parts: Iterable[np.ndarray], settings: Settings) -> np.ndarray:
    """The vectors of a stretch's rows, from what `Shard.vectors` returns for each group."""
    vectors, group_of = np.empty((len(rows), settings.dim), np.float32), rows % settings.groups
    for group, part in enumerate(parts):
        put_rows(vectors, np.flatnonzero(group_of == group), part)
    return vectors
