"""The words and the vectors in which contexts are measured: those of the store's newest snapshot."""

import functools
from collections.abc import Iterable
from weakref import WeakKeyDictionary

import numpy as np
from threadpoolctl import threadpool_limits

from ....actors.evidence.stored import StoredConcordance
from ....actors.text.words import Words
from ....kernels.constructions import UNKNOWN
from ....kernels.moments import NEIGHBOUR, TOPIC
from ....kernels.tables import aligned_zeros
from ...store.snapshot import Snapshot, norms_of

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

    def __init__(self, words: Words, topics: np.ndarray, neighbours: np.ndarray) -> None:
        """topics, neighbours: float32 (known words, at most 32 and 16), the vectors of the first words."""
        self.words, self.known, self.other = words, len(topics), len(words)
        self.common = min(_COMMON_WORDS, self.known // 20)
        self.topics, self.neighbours = self._table(topics, TOPIC), self._table(neighbours, NEIGHBOUR)

        # In a construction, one numeral is as good as another.
        self.is_numeral = np.isin(self.words.spellings[self.words.starts[:-1]], list(b"0123456789"))
        self.classes = np.full(self.other + 1, UNKNOWN, np.int32)
        self.classes[: self.known] = np.arange(self.known)
        self.classes[np.flatnonzero(self.is_numeral)] = self.other
        self._numbers_in: WeakKeyDictionary[StoredConcordance, np.ndarray] = WeakKeyDictionary()

    @classmethod
    def of(cls, snapshot: Snapshot, more_words: Iterable[Words] = ()) -> "Space":
        return _space_of(snapshot).with_words(*more_words)

    def with_words(self, *more_words: Words) -> "Space":
        """One in which these have numbers too. It is this one if they have already."""
        words = self.words
        for own in more_words:
            if len(lacking := np.flatnonzero(words.find(own) < 0)):
                words += own.take(lacking)
        if words is self.words:
            return self
        return Space(words, self.topics[: self.known], self.neighbours[: self.known])

    def numbers(self, words: Words) -> np.ndarray:
        """int32 (words,)."""
        numbers = self.words.find(words).astype(np.int32)
        numbers[numbers < 0] = self.other
        return numbers

    def numbers_of(self, words: Iterable[str]) -> np.ndarray:
        return self.numbers(Words.of(words))

    def numbers_in(self, concordance: StoredConcordance) -> np.ndarray:
        """int32: those of its distinct words. They are remembered for as long as it is open."""
        if concordance not in self._numbers_in:
            self._numbers_in[concordance] = self.numbers(Words.spelled(concordance.spaced_words()))
        return self._numbers_in[concordance]

    def spelled(self, numbers: np.ndarray) -> list[str]:
        return list(self.words.take(numbers.astype(np.int64)))

    def _table(self, vectors: np.ndarray, width: int) -> np.ndarray:
        table = aligned_zeros(self.other + 1, width)
        table[: self.known, : vectors.shape[1]] = vectors
        return table


@functools.lru_cache(1)
def _space_of(snapshot: Snapshot) -> Space:
    """The next question is likely to need the same, so the last one is kept."""
    words = words_of(snapshot)
    ranks = np.arange(1, len(words) + 1, dtype=np.float32)
    weights = ranks / (ranks + _HALF_WEIGHT_RANK)
    units = snapshot.vectors_of(np.arange(len(words)))
    units /= norms_of(units)[:, None]
    # While a run keeps the cores busy, the threads of BLAS mostly wait for each other.
    with threadpool_limits(1):
        topics = _principal_units(units, weights / ranks, TOPIC)
        neighbours = _principal_units(units, 1 / (ranks + 1), NEIGHBOUR)
    del units
    topics *= weights[:, None]
    return Space(words, topics, neighbours)


def words_of(snapshot: Snapshot) -> Words:
    return Words.spelled(snapshot.spaced_words())


def _principal_units(units: np.ndarray, frequencies: np.ndarray, most: int) -> np.ndarray:
    """The vectors, centred and on their `most` principal axes, at length 1. Each counts by its frequency."""
    fitted, shares = units[:_FITTED_WORDS], frequencies[:_FITTED_WORDS] / frequencies[:_FITTED_WORDS].sum()
    mean = shares @ fitted
    _, axes = np.linalg.eigh(((fitted - mean) * shares[:, None]).T @ (fitted - mean))
    axes = np.ascontiguousarray(axes[:, ::-1][:, :most])
    projected = units @ axes
    projected -= mean @ axes
    projected /= np.maximum(np.linalg.norm(projected, axis=1, keepdims=True), 1e-20)
    return projected
