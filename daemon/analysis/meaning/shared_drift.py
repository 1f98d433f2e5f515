"""What words' contexts did together, which is no change in any one word's meaning.

All of a period's text shifts with its style and its subjects, and so do the words of a whole topic.
"""

import numpy as np

from .clusters import unit_rows

# With fewer words than this, a word's own move would be too large a part of what they did together.
LEAST_WORDS = 20
_LEAST_WORDS_FOR_MAP = 500
_MOST_LANDMARKS, _WORDS_FOR_EACH_LANDMARK = 256, 20
_LEAST_COSINE = 0.2  # a word is not near a landmark at all below this
# The penalties that are tried, as multiples of the mean eigenvalue.
_PENALTIES = (0.1, 1, 10)


def precisions(noise: np.ndarray) -> np.ndarray:
    """Weights that add up to 1. The noisier a word, the less it counts, but the commonest swamp no others."""
    weights = 1 / (noise + np.median(noise))
    return weights / weights.sum()


def less_predicted(moves: np.ndarray, means: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The moves, less what one ridge regression over all words predicts from their mean contexts.

    moves, means: (words, 64). The moves are centred. weights: (words,), from `precisions`.

    Each word's prediction leaves that word out. If no penalty then predicts anything, the moves are returned.
    """
    if len(moves) < _LEAST_WORDS_FOR_MAP:
        return moves
    moves, weights = moves.astype(np.float32), weights.astype(np.float32)
    centred = _features(means - weights @ means, weights)
    eigenvalues, axes = np.linalg.eigh((centred * weights[:, None]).T @ centred)
    rotated = centred @ axes
    products = (rotated * weights[:, None]).T @ moves

    candidates = [moves]
    for penalty in _PENALTIES:
        inverse = 1 / (eigenvalues + penalty * max(eigenvalues.mean(), 1e-12))
        leverages = weights * (rotated**2 @ inverse)
        candidates.append((moves - rotated @ (products * inverse[:, None])) / (1 - leverages)[:, None])
    return min(candidates, key=lambda left: weights @ np.einsum("wd,wd->w", left, left))


def _features(means: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """What the regression sees of a word: its centred mean context, and how near that is to some landmarks.

    The *landmarks* are the mean contexts of words spread over all frequencies. With them a narrow topic can
    move in its own way. The two kinds of feature are centred, and have the same variance in all.
    """
    count = min(_MOST_LANDMARKS, len(means) // _WORDS_FOR_EACH_LANDMARK)
    directions = unit_rows(means)
    landmarks = directions[weights.cumsum().searchsorted((np.arange(count) + 0.5) / count)]
    nearness = np.maximum(directions @ landmarks.T - _LEAST_COSINE, 0) ** 2
    nearness -= weights @ nearness
    nearness *= np.sqrt((weights @ means**2).sum() / max((weights @ nearness**2).sum(), 1e-12))
    return np.hstack([means, nearness])
