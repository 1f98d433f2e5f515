"""Turn the uses of one word into points, among which those of one sense lie together.

A sense shows in the topic of its document, and in the words right beside it (Yarowsky 1995). Of the words
further away, those count most that are the word's *collocates*: it has them near it more often than other
words do. The rest only say what the text at large is about.

All of a corpus's topics drift with time. So a use's topic is what sets it apart from its own period's text.
Otherwise any word would have an old sense and a new one.
"""

import numpy as np

from ....kernels.senses import bags_of_words, presence_sums, sum_vectors
from ....kernels.simd import width_marker
from ..contexts import unit_rows
from .count_vectors import WEIGHT, CountVectors, leading_axes
from .found_uses import NEIGHBOURS, WINDOW, Surroundings

SIZE = 48
_CLOSENESS = (np.abs(WINDOW) ** -0.5).astype(np.float32)
_NEIGHBOUR_CLOSENESS = (1 / np.abs(NEIGHBOURS)).astype(np.float32)
_IS_NEAR = np.abs(WINDOW) <= 5
# The parts of a use's features, each with its share of their squared length.
_SHARES = {"topic": 0.4, "near topic": 0.1, "collocates": 0.2, "neighbours": 0.15, "their roles": 0.15}
_COLLOCATES, _NEIGHBOUR_WORDS = 256, 192  # so many have a column each
_PRIOR_PRESENCE = 0.3  # added to a word's presence and to its expectation, so that rare words say little
_LEAST_TOPIC_WEIGHT = 0.3  # of a word that is no collocate


class Features:
    """Is fitted to a sample of a word's uses, and then describes any of them.

    counted: (uses,), how much each counts as evidence. weights: (uses,), how much the axes heed it.
    """

    def __init__(
        self, vectors: CountVectors, sample: Surroundings, counted: np.ndarray, weights: np.ndarray
    ) -> None:
        self._vectors, self._ids, other = vectors, len(vectors.dictionary), vectors.dictionary.other
        presence, squares = presence_sums(sample.windows, _CLOSENESS, counted, self._ids)
        presence[other] = squares[other] = 0
        # One document's worth is taken off, or a word would be a collocate for being there at all.
        elsewhere = np.maximum(presence - squares / np.maximum(presence, 1e-9), 0)
        expected = presence.sum() * vectors.frequencies
        lifts = np.log((elsewhere + _PRIOR_PRESENCE) / (expected + _PRIOR_PRESENCE))
        self._lifts = np.maximum(lifts, 0).astype(np.float32)  # pointwise mutual information, by id
        self._topic_weights = self._lifts + np.float32(_LEAST_TOPIC_WEIGHT)
        self._collocate_columns = _columns_of_greatest(presence * self._lifts**2, _COLLOCATES)

        counts = np.bincount(self._placed(sample.neighbours).ravel(), minlength=len(NEIGHBOURS) * self._ids)
        counts = counts.reshape(len(NEIGHBOURS), -1) * (np.arange(self._ids) != other)
        sizes = (counts * (counts > 1) / NEIGHBOURS[:, None] ** 2).ravel()
        self._neighbour_columns = _columns_of_greatest(sizes, _NEIGHBOUR_WORDS)

        plain, roots = self._plain_features(sample), np.sqrt(weights, dtype=np.float32)[:, None]
        self._axes, _ = leading_axes(plain * roots, SIZE)
        self.plain_points = plain @ self._axes
        self._mean_context = sample.contexts.mean(axis=0)
        if sample.contexts.shape[1]:
            self._joint_axes, _ = leading_axes(self._with_contexts(self.plain_points, sample) * roots, SIZE)
        self.of_sample = self._with_encoder(self.plain_points, sample)

    def points(self, uses: Surroundings) -> np.ndarray:
        """float32 (uses, SIZE), along the sample's principal axes. They are not centred."""
        return self._with_encoder(self._plain_features(uses) @ self._axes, uses)

    def _with_encoder(self, plain_points: np.ndarray, uses: Surroundings) -> np.ndarray:
        if not uses.contexts.shape[1]:
            return plain_points
        return self._with_contexts(plain_points, uses) @ self._joint_axes

    def _with_contexts(self, plain_points: np.ndarray, uses: Surroundings) -> np.ndarray:
        """Append what sets each use's context apart from the word's others. Both halves count alike."""
        return np.hstack([plain_points, unit_rows(uses.contexts - self._mean_context)])

    def _plain_features(self, uses: Surroundings) -> np.ndarray:
        near, evenly = uses.windows.compress(_IS_NEAR, axis=1), np.ones(self._ids, np.float32)
        collocates = bags_of_words(
            uses.windows, _CLOSENESS, self._lifts, self._collocate_columns, _COLLOCATES
        )
        # The last column takes the neighbours that have none.
        neighbours = np.zeros((len(near), _NEIGHBOUR_WORDS + 1), np.float32)
        columns = self._neighbour_columns[self._placed(uses.neighbours)]
        np.put_along_axis(neighbours, columns, unit_rows(_NEIGHBOUR_CLOSENESS[None]), axis=1)
        roles = self._vectors.roles[uses.neighbours] * _NEIGHBOUR_CLOSENESS[:, None]

        parts = {
            "topic": self._topics(uses.windows, _CLOSENESS, self._topic_weights, uses.periods),
            "near topic": self._topics(near, _CLOSENESS[_IS_NEAR], evenly, uses.periods),
            "collocates": collocates,
            "neighbours": neighbours[:, :-1],
            "their roles": unit_rows(roles.reshape(len(near), -1)),
        }
        return np.hstack([parts[name] * share**0.5 for name, share in _SHARES.items()])

    def _topics(
        self, windows: np.ndarray, closeness: np.ndarray, weights: np.ndarray, periods: np.ndarray
    ) -> np.ndarray:
        """Sum the topics of the words in each window, each less the usual topic of its period."""
        topics = self._vectors.topics
        sums = sum_vectors(windows, closeness, weights, topics, width_marker(topics.shape[1]))
        return unit_rows(sums[:, :WEIGHT] - sums[:, [WEIGHT]] * self._vectors.usual_topics[periods])

    def _placed(self, neighbours: np.ndarray) -> np.ndarray:
        """Give a word another number at each distance from the use."""
        return neighbours + self._ids * np.arange(len(NEIGHBOURS))


def _columns_of_greatest(sizes: np.ndarray, count: int) -> np.ndarray:
    """Give a column to up to `count` items, those of the greatest positive sizes, and -1 to the others."""
    candidates = np.flatnonzero(sizes > 0)
    chosen = candidates[np.argsort(-sizes[candidates], kind="stable")[:count]]
    columns = np.full(len(sizes), -1, np.int32)
    columns[chosen] = np.arange(len(chosen))
    return columns
