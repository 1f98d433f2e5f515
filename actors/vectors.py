"""The vectors that users see."""

from collections.abc import Iterator

import numpy as np

from .messages import Lexicon, NonFiniteError

_CENTRE_POWER = 0.5
_WORDS_PER_CENTRE = 500
_BLOCK = 1000  # rows that stay in the cache


def centred(lexicon: Lexicon, groups: int, parts: Iterator[np.ndarray]) -> np.ndarray:
    """The lexicon's vectors, from the next `groups` parts, which are what `Shard.vectors` returns.

    Negative sampling gives all vectors a common offset, which says nothing about meaning. Each group draws
    its own negatives and so has an offset of its own. It is estimated with more weight on the words in
    current use, because the others lag behind it.
    """
    weights, group_of = np.maximum(lexicon.recent, 1e-30) ** _CENTRE_POWER, lexicon.rows % groups
    vectors, sums, masses = np.zeros(0), [], np.bincount(group_of, weights, groups)
    for group in range(groups):
        part = next(parts)
        vectors = vectors if group else np.empty((len(weights), part.shape[1]), np.float32)
        vectors[group_of == group] = part
        # einsum, unlike BLAS, adds in the same order whatever the number of threads.
        sums.append(np.einsum("w,wd->d", weights[group_of == group].astype(np.float32), part))
        del part
    sums = np.array(sums, float)
    if not np.isfinite(sums).all():
        raise NonFiniteError("a snapshot would hold a vector that is not finite")
    # A handful of words have no offset to tell from their meaning, and a word alone would be left at zero.
    if np.bincount(group_of, minlength=groups).min() < _WORDS_PER_CENTRE:
        sums[:], masses = sums.sum(axis=0) * (len(weights) > 2), np.full(groups, masses.sum() or 1)
    centres = (sums / masses[:, None]).astype(np.float32)
    for start in range(0, len(vectors), _BLOCK):
        vectors[start : start + _BLOCK] -= centres.take(group_of[start : start + _BLOCK], axis=0)
    return vectors
