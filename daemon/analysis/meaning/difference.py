"""The test: do a word's mean contexts on two sides differ by more than its units' scatter explains?

docs/method.md gives the method. Everything here works on many words at once, or on many splits of one.
"""

from typing import NamedTuple

import numpy as np

from ....kernels import moments as columns
from ....kernels.moments import TOPIC
from ..tested import LEAST_EVIDENCE

_TINY = 1e-12
# Contexts have length 1. Units that scatter less than this about their mean differ only by rounding.
_LEAST_VARIANCE = 1e-4
# Each side's noise is as if it had one more unit of this weight. Otherwise a side on which chance put nothing
# but a fixed phrase would seem to have no noise.
_UNSEEN_WEIGHT = 0.5
# Units vary more in some directions than in others, so the ratio is this many times as skewed, in the square,
# as a chi-square of its variance. At this value shuffled text has the right share of tiny p-values.
_SKEW = 2.2


class Changes(NamedTuple):
    """How much words changed, from 0 to 1.

    With a and b the two mean topics, each seen from its side's background, it is |a - b|² / (|a|² + |b|²).
    That is 1 less their cosine if they are equally long, and more if the topic also widened or narrowed.
    """

    measured: np.ndarray
    beyond_noise: np.ndarray  # without what the chance of sampling adds to the distance


class Difference:
    def __init__(self, before: np.ndarray, after: np.ndarray) -> None:
        """before, after: floats (n, columns), sums of the moments in `kernels.moments`."""
        self._sides = before, after
        both = before + after
        self.units = np.array([side[:, columns.UNITS] for side in self._sides], np.int64)
        self.is_testable = self.units.min(axis=0) >= LEAST_EVIDENCE
        self.weights = [np.maximum(side[:, columns.WEIGHT], _TINY, dtype=float) for side in self._sides]
        weight = self.weights[0] + self.weights[1]

        # These vectors, (n, 64), are seen from each word's centre.
        self.means = [
            side[:, columns.SUM] / own[:, None] for side, own in zip(self._sides, self.weights, strict=True)
        ]
        self.pooled_mean = both[:, columns.SUM] / weight[:, None]
        self.move = self.means[1] - self.means[0]

        # Scatter about a sample's own mean is too small by this factor. It is 1 - 1/n for n equal weights.
        self._shortfall = np.maximum(1 - both[:, columns.SQUARED_WEIGHT] / weight**2, _TINY)
        scatter = both[:, columns.SCATTER] / weight - _squares(self.pooled_mean)
        self.variance = np.maximum(scatter / self._shortfall, _LEAST_VARIANCE)
        unseen = _UNSEEN_WEIGHT**2 * self.variance * (1 / self.weights[0] ** 2 + 1 / self.weights[1] ** 2)
        self.noise = self._noise(columns.NOISE, columns.CONTEXT) + unseen

    def _noise(self, column: int, width: int) -> np.ndarray:
        """The squared length that the first `width` numbers of the move would have if nothing had changed."""
        mean, noise = self.pooled_mean[:, :width], np.zeros(len(self.move))
        for side, weight in zip(self._sides, self.weights, strict=True):
            products = _dots(mean, side[:, columns.SQUARED_WEIGHTS_SUM][:, :width])
            scatter = side[:, column] - 2 * products + side[:, columns.SQUARED_WEIGHT] * _squares(mean)
            noise += np.maximum(scatter, _LEAST_VARIANCE * side[:, columns.SQUARED_WEIGHT]) / weight**2
        return np.maximum(noise / self._shortfall, _TINY)

    def scores(self, moves: np.ndarray, concentrations: np.ndarray) -> np.ndarray:
        """How far the moves, (n, 64), exceed the noise. This is standard normal if nothing has changed.

        The ratio of the two is taken as a shifted and scaled chi-square, which the cube root of Wilson and
        Hilferty (1931) makes normal. Unlike a p-value, the result never runs out of digits.
        """
        # Each unit's product with itself is part of the noise, and does not vary. The other products do.
        noises = [
            side[:, columns.NOISE] / own**2 for side, own in zip(self._sides, self.weights, strict=True)
        ]
        fixed = [
            side[:, columns.SQUARED_NOISE] / own**4
            for side, own in zip(self._sides, self.weights, strict=True)
        ]
        varying_share = np.clip(1 - sum(fixed) / np.maximum(sum(noises) ** 2, _TINY**2), 0.1, 1)

        ratio = 1 + (_squares(moves) / self.noise - 1) * np.sqrt(_SKEW / varying_share)
        spread = 2 / 9 * _SKEW * np.maximum(concentrations, 1 / columns.CONTEXT)
        return (np.cbrt(ratio) - 1 + spread) / np.sqrt(spread)

    def effects(self, moves: np.ndarray) -> np.ndarray:
        """The moves' lengths beyond the noise, in standard deviations of a unit's context."""
        return np.sqrt(np.maximum(_squares(moves) - self.noise, 0) / self.variance)

    def changes(self, centres: np.ndarray, backgrounds: tuple[np.ndarray, np.ndarray]) -> Changes:
        """centres: (n, 64), the words' own. backgrounds: (64,), all words' mean context on each side."""
        before = (centres + self.means[0] - backgrounds[0])[:, :TOPIC]
        after = (centres + self.means[1] - backgrounds[1])[:, :TOPIC]
        distance, lengths = _squares(after - before), np.maximum(_squares(before) + _squares(after), _TINY)
        beyond_noise = distance - self._noise(columns.TOPIC_NOISE, TOPIC)
        return Changes(np.clip(distance / lengths, 0, 1), np.clip(beyond_noise / lengths, 0, 1))


def _dots(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return np.einsum("nd,nd->n", left, right).astype(float)


def _squares(vectors: np.ndarray) -> np.ndarray:
    return _dots(vectors, vectors)
