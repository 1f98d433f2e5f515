"""Words' courses through slices that have concordances."""

from collections.abc import Iterator, Sequence

import numpy as np

from ....kernels import moments as columns
from ..answer import Row
from ..course import SLICES_BEFORE, Course, Split, change_points
from .backgrounds import series_backgrounds
from .difference import Difference
from .evidence import contrasting_examples
from .measuring import Measures, measure
from .series import Series
from .uses import Uses

_WORDS_AT_ONCE = 600
# All real language drifts a little, and with enough text that is significant. A change point must be larger.
LEAST_CHANGE = 0.03


def courses(series: Series, words: Sequence[str], is_shown: np.ndarray) -> Iterator[Course]:
    """is_shown: bool (slices, words), whether each snapshot has each word."""
    background, shifts = series_backgrounds(series)
    for first in range(0, len(words), _WORDS_AT_ONCE):
        uses = series.uses(words[first : first + _WORDS_AT_ONCE])
        measures = measure(uses, shifts)
        for place in range(len(uses.words)):
            shown = np.flatnonzero(is_shown[:, first + place])
            yield _WordMoments(series, uses, measures, place, shown, background).course()


class _WordMoments:
    """One word's moments in the slices that show it."""

    def __init__(
        self,
        series: Series,
        uses: Uses,
        measures: Measures,
        place: int,
        shown: np.ndarray,
        background: np.ndarray,
    ) -> None:
        self._series, self._uses, self._place, self._shown = series, uses, place, shown
        self._centre, self._concentration = measures.centres[place], measures.concentrations[[place]]
        self._backgrounds = background, background
        self._moments = measures.moments[place, shown].astype(float)
        self._totals = np.concatenate([np.zeros((1, columns.COLUMNS)), self._moments.cumsum(axis=0)])

    def course(self) -> Course:
        slices = np.arange(len(self._shown))
        difference = self._difference(np.maximum(slices - SLICES_BEFORE, 0), slices, slices + 1)
        scores = np.where(
            difference.is_testable, difference.scores(difference.move, self._concentration), np.nan
        )
        effects = np.where(difference.is_testable, difference.effects(difference.move), np.nan)
        entries = [self._series.entries[index] for index in self._shown]
        return Course(entries, scores, effects, change_points(self._best_split, len(slices)), self._examples)

    def _difference(self, start: np.ndarray | int, points: np.ndarray, end: np.ndarray | int) -> Difference:
        return Difference(
            self._totals[points] - self._totals[start], self._totals[end] - self._totals[points]
        )

    def _best_split(self, start: int, end: int) -> Split | None:
        points = start + np.flatnonzero(self._moments[start:end, columns.UNITS])[1:]
        difference = self._difference(start, points, end)
        tested = np.flatnonzero(difference.is_testable)
        if not len(tested):
            return None
        scores = difference.scores(difference.move, self._concentration)
        best = tested[scores[tested].argmax()]
        changes = difference.changes(self._centre, self._backgrounds)
        if changes.beyond_noise[best] < LEAST_CHANGE:
            return None
        effect, change = float(difference.effects(difference.move)[best]), float(changes.measured[best])
        return Split(start, int(points[best]), end, float(scores[best]), effect, change, len(tested))

    def _examples(self, split: Split, count: int, shown: set[str]) -> dict[str, list[Row]]:
        uses = self._uses
        own = uses.of_word(self._place)
        parts = uses.parts[uses.passages[own]]
        before = own[np.isin(parts, self._shown[split.start : split.point])]
        after = own[np.isin(parts, self._shown[split.point : split.end])]
        [move] = self._difference(split.start, np.array([split.point]), split.end).move
        return contrasting_examples(self._series.reader, uses, (before, after), move, count, shown)
