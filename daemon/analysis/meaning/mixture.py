"""A word's uses as a mixture of senses, whose shares change from slice to slice.

A sense is a direction among contexts, as in a mixture of von Mises-Fisher distributions (Banerjee, Dhillon,
Ghosh and Sra 2005). A use's sense is judged by its context, and by the senses' shares around its time.
"""

from dataclasses import dataclass

import numpy as np

from ....kernels.moments import TOPIC
from .clusters import spherical_k_means, unit_rows

_STEPS = 6
# A use's odds for a sense grow by a factor of e when its cosine to that sense is higher by 1 over this.
_SHARPNESS = 8
# How much each slice, and those on either side of it, say about its shares.
_NEARBY_SLICES = np.exp(-np.abs(np.arange(-5, 6)))
# Two clusters are one sense if their topics, seen from the word's mean topic, have a cosine above this.
_SAME_TOPIC = 0.3


@dataclass(frozen=True)
class Mixture:
    centres: np.ndarray  # (senses, 64), of length 1
    memberships: np.ndarray  # (uses, senses): the chance that each use has each sense


def fit_mixture(contexts: np.ndarray, weights: np.ndarray, slices: np.ndarray, most: int) -> Mixture:
    """Start with `most` clusters, and merge those that have one topic.

    contexts: (uses, 64), of length 1. weights: (uses,). slices: integers (uses,), counted from 0.
    """
    nearest = (contexts @ spherical_k_means(contexts, weights, most).T).argmax(axis=1)
    memberships = np.eye(most)[nearest][:, np.unique(nearest)]
    mean_topic = np.average(contexts[:, :TOPIC], axis=0, weights=weights)
    while True:
        mixture = _improved(memberships, contexts, weights, slices)
        topics = unit_rows(mixture.centres[:, :TOPIC] - mean_topic)
        likeness = np.triu(topics @ topics.T, 1)
        if likeness.max() <= _SAME_TOPIC:
            return mixture
        kept, merged = np.unravel_index(likeness.argmax(), likeness.shape)
        memberships = np.delete(mixture.memberships, merged, axis=1)
        memberships[:, kept] += mixture.memberships[:, merged]


def _improved(
    memberships: np.ndarray, contexts: np.ndarray, weights: np.ndarray, slices: np.ndarray
) -> Mixture:
    """A few steps of expectation and maximisation."""
    centres = np.zeros((0, contexts.shape[1]))
    for _ in range(_STEPS):
        weighted = memberships * weights[:, None]
        centres = unit_rows(weighted.T.astype(np.float32) @ contexts)
        odds = np.exp(_SHARPNESS * contexts @ centres.T) * _shares_nearby(weighted, slices)[slices]
        memberships = odds / odds.sum(axis=1, keepdims=True)
    return Mixture(centres, memberships)


def _shares_nearby(weighted: np.ndarray, slices: np.ndarray) -> np.ndarray:
    """(slices, senses): each sense's uses near each slice, with one more use that is divided as all are."""
    reach = len(_NEARBY_SLICES) // 2
    nearby = [np.convolve(np.bincount(slices, own), _NEARBY_SLICES)[reach:-reach] for own in weighted.T]
    return np.column_stack(nearby) + weighted.sum(axis=0) / weighted.sum()
