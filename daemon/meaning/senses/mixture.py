"""A classifier that gives any use of a word its chance of having each sense.

It is a mixture of Gaussians that share one covariance. A sense has several *components*, since it may be used
in several ways. Their shares are estimated for each period, so a sense that has not yet begun draws no uses.
"""

from dataclasses import dataclass

import numpy as np

from ..mixes import MOST_PERIODS
from .clustering import Run, Sample, members, renumbered

UNLABELLED = -1
_AXES, _STEPS = 32, 5
_RIDGE = 0.3  # times the mean variance
_TEMPER = 0.5  # Points are not quite Gaussian, so their evidence is taken at this share.
# How much a period's uses say about another's shares, and how many uses the word's overall shares are worth.
_NEARBY = np.exp(-np.abs(np.subtract.outer(*[np.arange(MOST_PERIODS)] * 2)))
_PRIOR_USES = 0.5


@dataclass(frozen=True)
class Mixture:
    slopes: np.ndarray  # float32 (components, axes): a component's log odds are linear in a point
    offsets: np.ndarray  # float32 (components, periods)
    senses: np.ndarray  # float32 (components, senses): `members`

    def chances(self, points: np.ndarray, periods: np.ndarray | int) -> np.ndarray:
        """float32 (uses, senses)."""
        return _normalised(self.odds(points, periods)).T @ self.senses

    def odds(self, points: np.ndarray, periods: np.ndarray | int) -> np.ndarray:
        """float32 (components, uses). The uses come last, since numpy is slow along a short last axis."""
        logarithms = self.slopes @ points[:, :_AXES].T
        logarithms += self.offsets.take(np.atleast_1d(periods), axis=1)
        logarithms -= logarithms.max(axis=0)
        return np.exp(np.maximum(logarithms, -50))


def fit_mixture(sample: Sample, run: Run, weights: np.ndarray, labels: np.ndarray, count: int) -> Mixture:
    """Start from a run's clusters, and take a few steps of expectation and maximisation.

    weights: (uses,). labels: integers (uses,), the sense that a use must keep, or `UNLABELLED`.
    count: the number of senses.
    """
    components = renumbered(run.clusters * count + run.senses)
    sense_of = np.zeros(components.max() + 1, int)
    sense_of[components] = run.senses
    is_allowed = (labels == UNLABELLED) | (labels == sense_of[:, None])

    points, weights = sample.points[:, :_AXES], weights.astype(np.float32)
    moments, in_period = (points.T * weights) @ points, members(sample.periods, MOST_PERIODS)

    def maximised(memberships: np.ndarray) -> Mixture:
        """memberships: float32 (components, uses)."""
        weighted = memberships * weights
        sizes = weighted.sum(axis=1) + 1e-9
        means = weighted @ points / sizes[:, None]
        covariance = (moments - (means.T * sizes) @ means) / sizes.sum()
        covariance += np.eye(len(covariance)) * max(_RIDGE * covariance.diagonal().mean(), 1e-4)
        slopes = _TEMPER * np.linalg.solve(covariance, means.T).T
        priors = weighted @ in_period @ _NEARBY + _PRIOR_USES * sizes[:, None] / sizes.sum()
        offsets = np.log(priors) - (means * slopes).sum(axis=1, keepdims=True) / 2
        return Mixture(slopes.astype(np.float32), offsets.astype(np.float32), members(sense_of, count))

    mixture = maximised(members(components).T)
    for _ in range(_STEPS):
        mixture = maximised(_normalised(mixture.odds(points, sample.periods) * is_allowed))
    return mixture


def _normalised(odds: np.ndarray) -> np.ndarray:
    return odds / odds.sum(axis=0)
