"""What all words' contexts are like in each slice, for questions that measure only a few words."""

import threading
from collections.abc import Hashable, Iterable

import numpy as np
from cachetools import LRUCache, cached

from ....kernels import moments as columns
from ....kernels.moments import CONTEXT
from .measuring import measure
from .series import Series
from .slice_text import SliceText
from .space import Space
from .uses import Gatherer

_REFERENCE_WORDS, _AMONG_COMMONEST, _USES = 200, 2000, 20
# A slice's shift is shrunk as if it had this many more uses that showed none.
_PRIOR_WEIGHT = 50


def backgrounds(space: Space, texts: Iterable[SliceText]) -> tuple[np.ndarray, np.ndarray]:
    """The mean context of some reference words, (64,), and how each slice shifts it, float32 (slices, 64).

    Each reference word is compared with itself in the other slices, so a slice that merely has more of some
    of them is not shifted.
    """
    last = min(space.known, _AMONG_COMMONEST) - 1
    words = (
        np.unique(np.linspace(space.common, last, _REFERENCE_WORDS).astype(int))
        if last >= 0
        else np.zeros(0, int)
    )
    weights, slice_sums, word_sums = [], [], np.zeros((len(words), CONTEXT))
    for text in texts:
        gatherer = Gatherer(space, words)
        gatherer.add_at_most(text, 0, _USES)
        measures = measure(gatherer.finish(), np.zeros((1, CONTEXT), np.float32))
        weights.append(measures.moments[:, 0, columns.WEIGHT].copy())
        slice_sums.append(weights[-1] @ measures.centres)
        word_sums += weights[-1][:, None] * measures.centres

    by_slice = np.array(weights)
    word_means = word_sums / np.maximum(by_slice.sum(axis=0), 1e-12)[:, None]
    shifts = (np.array(slice_sums) - by_slice @ word_means) / (by_slice.sum(axis=1) + _PRIOR_WEIGHT)[:, None]
    return word_sums.sum(axis=0) / (by_slice.sum() + _PRIOR_WEIGHT), shifts.astype(np.float32)


def _all_that_backgrounds_depend_on(series: Series) -> Hashable:
    """An entry has the checksums of its files."""
    space, newest = series.space, series.reader.entry("latest")
    added_words = space.spelled(np.arange(space.known, space.other))
    return newest, tuple(series.entries), series.conditions, tuple(added_words)


@cached(LRUCache(8), key=_all_that_backgrounds_depend_on, lock=threading.Lock())
def series_backgrounds(series: Series) -> tuple[np.ndarray, np.ndarray]:
    """They are half the work of one word's history, and the same for the next word, so they are kept."""
    return backgrounds(series.space, series.texts())
