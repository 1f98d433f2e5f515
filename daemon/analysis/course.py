"""A word's course: each slice against those before it, and the points at which the word changed."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..store.schema import SliceEntry
from .answer import Row
from .significance import p_values

SLICES_BEFORE = 5
_MOST_CHANGE_POINTS = 3
_CHANGE_POINT_LEVEL = 0.01


@dataclass(frozen=True)
class Split:
    """The test of slices `start` to `point` against those from `point` to `end`, which is left out."""

    start: int
    point: int
    end: int
    score: float
    effect: float
    change: float
    tries: int  # how many splits this one is the best of

    @property
    def p_value(self) -> float:
        """With Bonferroni's correction for the tries."""
        return min(float(p_values(np.array([self.score]))[0]) * self.tries, 1)


@dataclass(frozen=True)
class Course:
    entries: list[SliceEntry]  # the slices whose snapshots show the word. Splits count in these
    # By slice, against the five before it. They are NaN where the evidence is too thin.
    scores: np.ndarray
    effects: np.ndarray
    points: list[Split]  # the surest first
    # For a change point, so many passages for "before" and for "after". The set has the texts that have been
    # shown, which are avoided where there is a choice.
    examples: Callable[[Split, int, set[str]], dict[str, list[Row]]]


def change_points(best_split: Callable[[int, int], Split | None], slices: int) -> list[Split]:
    """Binary segmentation: take the best split of any segment, for as long as it is significant.

    best_split: is given the start and the end of a segment.
    """
    points: list[Split] = []
    candidates = [best_split(0, slices)]
    while len(points) < _MOST_CHANGE_POINTS:
        significant = [split for split in candidates if split and split.p_value < _CHANGE_POINT_LEVEL]
        if not significant:
            break
        best = max(significant, key=lambda split: split.score)
        points.append(best)
        candidates.remove(best)
        candidates += [best_split(best.start, best.point), best_split(best.point, best.end)]
    return points
