"""Where a word's contexts lie on an axis between two sets of words, slice by slice."""

from collections.abc import Sequence

import numpy as np

from ....kernels.moments import TOPIC, TOPIC_SHARE
from ...errors import DriftvecError
from ..answer import CONCORDANCE, Answer
from .backgrounds import backgrounds
from .clusters import unit_rows
from .series import Series

_LEAST_UNITS = 3  # for an interval


def positions(series: Series, word: str, positive: Sequence[str], negative: Sequence[str]) -> Answer:
    """A score is the mean cosine between the topics of a word's uses and the axis, less that of any word.

    Each unit counts once. The axis is in the newest vectors, so it is the same in every slice. The interval
    has 95% confidence.
    """
    space = series.space
    poles = [unit_rows(space.topics[space.numbers_of(words)]) for words in (positive, negative)]
    axis = poles[0].sum(axis=0) / max(len(positive), 1) - poles[1].sum(axis=0) / max(len(negative), 1)
    if np.linalg.norm(axis) < 1e-6:
        raise DriftvecError("the positive and the negative words cancel out, so they make no axis")
    axis /= np.linalg.norm(axis) * TOPIC_SHARE**0.5

    background, shifts = backgrounds(space, series.texts())
    uses = series.uses([word])
    cosines = uses.contexts(uses.of_word(0))[:, :TOPIC] @ axis
    parts, units = uses.parts[uses.passages], uses.units[uses.passages]
    rows = []
    for part in np.unique(parts).tolist():
        is_here = parts == part
        _, unit_of_use, counts = np.unique(units[is_here], return_inverse=True, return_counts=True)
        values = (
            np.bincount(unit_of_use, cosines[is_here]) / counts - (background + shifts[part])[:TOPIC] @ axis
        )
        weights = np.bincount(unit_of_use, uses.weights[is_here]) / counts
        score = float(np.average(values, weights=weights))
        margin = _margin(values - score, weights / weights.sum())
        rows.append(
            {
                "slice": series.entries[part].name,
                "score": score,
                "low": max(score - margin, -1.0),
                "high": min(score + margin, 1.0),
                "units": len(values),
                "test": CONCORDANCE,
            }
        )
    return Answer(rows, series.notes)


def _margin(deviations: np.ndarray, shares: np.ndarray) -> float:
    """Half the width of the interval of a weighted mean. With too few units it covers every cosine."""
    freedom = 1 / (shares @ shares) - 1
    if len(shares) < _LEAST_UNITS or freedom < 1:
        return 2.0
    variance = ((shares * deviations) ** 2).sum() * (freedom + 1) / freedom
    # The 97.5th percentile of Student's t, by the first terms of Fisher's expansion.
    percentile = 1.96 + 2.372 / freedom + 2.823 / freedom**2 + 2.556 / freedom**3
    return float(percentile * variance**0.5)
