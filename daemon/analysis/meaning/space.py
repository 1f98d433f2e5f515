"""The words and the vectors in which contexts are measured: those of the store's newest snapshot."""

from collections.abc import Iterable

import numpy as np
from threadpoolctl import threadpool_limits

from ....actors.text.words import Words
from ....kernels.constructions import UNKNOWN
from ....kernels.moments import NEIGHBOUR, TOPIC
from ....kernels.tables import aligned_zeros
from ...store.snapshot import Snapshot

# The commonest words say little by themselves. They are so many, or a twentieth of a small vocabulary.
_COMMON_WORDS = 100
# A word's weight in a topic is rank / (rank + this). By Zipf's law that is the smooth inverse frequency of
# Arora, Liang and Ma (2017), with a = 0.0001. Ranks stay meaningful when the newest slice has little text.
_HALF_WEIGHT_RANK = 1000
_FITTED_WORDS = 30_000  # the principal axes are those of so many of the commonest words


class Space:
    """A word's *number* is its row in the snapshot, and so its rank by frequency.

    Words that a question needs and the snapshot lacks are numbered on from there, and have no vectors. The
    last number, `other`, stands for all the remaining words.
    """

    def __init__(self, snapshot: Snapshot, more_words: Iterable[Words] = ()) -> None:
        self.words = words_of(snapshot)
        self.known = len(self.words)  # how many have vectors
        for own in more_words:
            self.words += own.take(np.flatnonzero(self.words.find(own) < 0))
        self.other = len(self.words)
        self.common = min(_COMMON_WORDS, self.known // 20)

        ranks = np.arange(1, self.known + 1, dtype=np.float32)
        weights = ranks / (ranks + _HALF_WEIGHT_RANK)
        units = snapshot.units(np.arange(self.known))
        # While a run keeps the cores busy, the threads of BLAS mostly wait for each other.
        with threadpool_limits(1):
            self.topics = self._table(
                _principal_units(units, weights / ranks, TOPIC) * weights[:, None], TOPIC
            )
            self.neighbours = self._table(_principal_units(units, 1 / (ranks + 1), NEIGHBOUR), NEIGHBOUR)

        # In a construction, one numeral is as good as another.
        self.is_numeral = np.isin(self.words.spellings[self.words.starts[:-1]], list(b"0123456789"))
        self.classes = np.full(self.other + 1, UNKNOWN, np.int32)
        self.classes[: self.known] = np.arange(self.known)
        self.classes[np.flatnonzero(self.is_numeral)] = self.other

    def numbers(self, words: Words) -> np.ndarray:
        """int32 (words,)."""
        numbers = self.words.find(words).astype(np.int32)
        numbers[numbers < 0] = self.other
        return numbers

    def numbers_of(self, words: Iterable[str]) -> np.ndarray:
        return self.numbers(Words.of(words))

    def spelled(self, numbers: np.ndarray) -> list[str]:
        return list(self.words.take(numbers.astype(np.int64)))

    def _table(self, vectors: np.ndarray, width: int) -> np.ndarray:
        table = aligned_zeros(self.other + 1, width)
        table[: self.known, : vectors.shape[1]] = vectors
        return table


def words_of(snapshot: Snapshot) -> Words:
    return Words.spelled(snapshot.spaced_words())


def _principal_units(units: np.ndarray, frequencies: np.ndarray, most: int) -> np.ndarray:
    """The vectors, centred and on their `most` principal axes, at length 1. Each counts by its frequency."""
    fitted, shares = units[:_FITTED_WORDS], frequencies[:_FITTED_WORDS] / frequencies[:_FITTED_WORDS].sum()
    mean = shares @ fitted
    _, axes = np.linalg.eigh(((fitted - mean) * shares[:, None]).T @ (fitted - mean))
    axes = np.ascontiguousarray(axes[:, ::-1][:, :most])
    projected = units @ axes - mean @ axes
    return projected / np.maximum(np.linalg.norm(projected, axis=1, keepdims=True), 1e-20)
