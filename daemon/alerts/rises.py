"""How surely each word's rate has risen at each onset."""

import numpy as np

from .look import Look
from .recent import Totals


class Rises:
    """Its arrays are (onsets, words)."""

    def __init__(self, look: Look, totals: Totals, counts: np.ndarray, starts: np.ndarray) -> None:
        """counts: `totals.originals` or `totals.repeats`. starts: from `Look.baseline_starts`."""
        onsets, rows, tokens = np.array(look.onsets)[:, None], np.arange(len(totals.words)), totals.tokens
        both, squares = np.moveaxis(counts[-1] - counts[starts, rows], 2, 0)
        self.after = counts[-1, :, 0] - counts[onsets, rows, 0]
        self.before = np.maximum(both - self.after, 0)
        # Uses that come together in one unit are worth fewer independent ones.
        self.dispersions = np.maximum(squares / np.maximum(both, 1), 1)
        # The share of the text that comes from the onset on.
        self.share = (tokens[-1] - tokens[onsets]) / np.maximum(tokens[-1] - tokens[starts], 1)

        # The root of the binomial deviance is about standard normal if the rate has not changed.
        expected = both * self.share
        deviance = 2 * (_log_ratio(self.after, expected) + _log_ratio(self.before, both - expected))
        self.scores = np.sign(self.after - expected) * np.sqrt(np.maximum(deviance, 0) / self.dispersions)

    def are_at_least(self, factor: float) -> np.ndarray:
        """bool: the rate is so many times the baseline's."""
        return self.after * (1 - self.share) >= factor * self.before * self.share


def _log_ratio(counts: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """Each weighted by its count."""
    return counts * np.log(np.maximum(counts, 1e-12) / np.maximum(expected, 1e-12))
