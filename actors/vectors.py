"""The vectors that users see."""

import numpy as np

from .messages import Lexicon, NonFiniteError

_CENTRE_POWER = 0.5
_WORDS_PER_CENTRE = 500


def centred(lexicon: Lexicon, groups: list[np.ndarray]) -> np.ndarray:
    """The lexicon's vectors, from each group's float32 (rows, dim) vectors.

    Negative sampling gives all vectors a common offset, which says nothing about meaning. Each group draws
    its own negatives and so has an offset of its own. It is estimated with more weight on the words in
    current use, because the others lag behind it.
    """
    weights = np.maximum(lexicon.recent, 1e-30) ** _CENTRE_POWER
    within, group_of = np.divmod(lexicon.rows, len(groups))
    sums, masses = np.zeros((len(groups), groups[0].shape[1])), np.bincount(group_of, weights, len(groups))
    for group, table in enumerate(groups):
        by_row = np.bincount(within[group_of == group], weights[group_of == group], len(table))
        # einsum, unlike BLAS, adds in the same order whatever the number of threads.
        sums[group] = np.einsum("w,wd->d", by_row.astype(np.float32), table)
    if not np.isfinite(sums).all():
        raise NonFiniteError("a snapshot would hold a vector that is not finite")
    # A handful of words have no offset to tell from their meaning, and a word alone would be left at zero.
    if np.bincount(group_of, minlength=len(groups)).min() < _WORDS_PER_CENTRE:
        sums[:], masses = sums.sum(axis=0) * (len(within) > 2), np.full(len(groups), masses.sum() or 1)
    vectors = np.empty((len(within), sums.shape[1]), np.float32)
    for group, centre in enumerate((sums / masses[:, None]).astype(np.float32)):
        own = np.flatnonzero(group_of == group)
        # A few rows at a time stay in the cache, and need no second table.
        for places in np.array_split(own, len(own) // 1000 + 1):
            vectors[places] = groups[group].take(within[places], axis=0) - centre
    return vectors
