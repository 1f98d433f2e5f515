"""The *screen*: a quick measure of all words, which chooses the few that are then tested."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ...kernels.screening import distance_ratios
from ..analysis.tested import LEAST_EVIDENCE
from .look import FALSE_ALERT_CHANCE, LEAST_BASELINE_SLICES, Look, threshold
from .recent import Totals
from .rises import Rises

_RISEN_SCORE = 2.5
# A test's score grows by about 1 when the ratio of the distance to chance grows by this.
_RATIO_PER_SCORE = 0.38
_MOST_CANDIDATES = 300


@dataclass(frozen=True)
class Candidates:
    """Words whose likeliest change has the same baseline and onset."""

    start: int  # the place of the baseline's first slice
    onset: int
    rows: np.ndarray  # int64, in the totals
    thresholds: np.ndarray  # float64: the score that each must reach


def screen(look: Look, totals: Totals, alerted: Mapping[str, int]) -> list[Candidates]:
    """The strongest word's group comes first. alerted: as for `Look.baseline_starts`."""
    starts = look.baseline_starts(totals.words, alerted)
    ratios = np.zeros(starts.shape)
    for turn, onset in enumerate(look.onsets):
        ratios[turn] = distance_ratios(totals.contexts, starts[turn], onset, LEAST_EVIDENCE)
        ratios[turn, onset - starts[turn] < LEAST_BASELINE_SLICES] = 0

    thresholds = _thresholds(ratios > 0, Rises(look, totals, totals.originals, starts))
    margins = ratios / (1 + _RATIO_PER_SCORE * thresholds)
    best_margins, best_turns = margins.max(axis=0), margins.argmax(axis=0)
    passed = np.flatnonzero(best_margins >= 1)
    groups: dict[tuple[int, int], list[int]] = defaultdict(list)
    for row in passed[np.argsort(-best_margins[passed], kind="stable")][:_MOST_CANDIDATES]:
        groups[int(starts[best_turns[row], row]), int(best_turns[row])].append(row)
    return [
        Candidates(start, look.onsets[turn], np.array(rows), thresholds[turn, rows])
        for (start, turn), rows in groups.items()
    ]


def _thresholds(is_tried: np.ndarray, rises: Rises) -> np.ndarray:
    """float64 (onsets, words), by a weighted Bonferroni bound (Genovese, Roeder and Wasserman 2006).

    A new meaning adds uses. So half of the chance of a false alert goes to the few words that have risen,
    and half to the others. The test compares contexts whatever their number, so a rise alone cannot pass it.
    """
    has_risen = is_tried & (rises.scores >= _RISEN_SCORE)
    of_risen, of_all = (threshold(FALSE_ALERT_CHANCE / 2, int(own.sum())) for own in (has_risen, is_tried))
    return np.where(has_risen, of_risen, of_all)
