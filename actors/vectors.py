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
    vectors = np.empty((len(lexicon.rows), groups[0].shape[1]), np.float32)
    weights = np.maximum(lexicon.recent, 1e-30) ** _CENTRE_POWER
    members = [np.flatnonzero(lexicon.rows % len(groups) == group) for group in range(len(groups))]
    for places, table in zip(members, groups, strict=True):
        vectors[places] = table[lexicon.rows[places] // len(groups)]
    if not np.isfinite(vectors).all():
        raise NonFiniteError("a snapshot would hold a vector that is not finite")
    # A handful of words have no offset to tell from their meaning, and a word alone would be left at zero.
    for places in members if min(map(len, members)) >= _WORDS_PER_CENTRE else [np.arange(len(vectors))]:
        if len(places) > 2:
            # einsum, unlike BLAS, adds in the same order whatever the number of threads.
            centre = np.einsum("w,wd->d", weights[places] / weights[places].sum(), vectors[places])
            vectors[places] -= centre.astype(np.float32)
    return vectors
