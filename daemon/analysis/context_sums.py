"""Some words' contexts through a run of slices, and the tests between parts of that run."""

import functools
from collections.abc import Sequence

import numpy as np

from ..store.snapshot import Snapshot
from .significance import Outcome, Sample, compare

LEAST_DOCUMENTS = 10
SLICES_BEFORE = 5
_MOST_CHANGE_POINTS = 3
_CHANGE_POINT_LEVEL = 0.01


def bases_of(snapshot: Snapshot) -> set[int]:
    return snapshot.usage.bases


def is_warm_up(snapshot: Snapshot) -> bool:
    return bases_of(snapshot) == {0}


def key_of(snapshot: Snapshot, row: int) -> list[np.uint64]:
    """The word's key, if the slice used it."""
    return list(snapshot.usage.keys[snapshot.usage.rows == row])


class ContextSums:
    def __init__(self, snapshots: list[Snapshot], keys: np.ndarray) -> None:
        self._usages, self.keys = [snapshot.usage for snapshot in snapshots], keys
        self._bases = list(map(bases_of, snapshots))
        self._found = []  # for each slice: which of the words it has, and where
        for usage in self._usages:
            own = usage.keys
            places = np.minimum(np.searchsorted(own, keys), len(own) - 1)
            words = np.flatnonzero(own[places] == keys) if len(own) else places[:0]
            self._found.append((words, places[words]))

    def column(self, name: str, index: int, missing: int = 0) -> np.ndarray:
        """For each word, its documents, contexts or rows in one slice."""
        words, places = self._found[index]
        values = np.full(len(self.keys), missing)
        values[words] = getattr(self._usages[index], name)[places]
        return values

    def documents(self, span: Sequence[int]) -> np.ndarray:
        return functools.reduce(np.add, (self.column("documents", index) for index in span))

    def test(self, before: Sequence[int], after: Sequence[int]) -> Outcome:
        """In the newest basis that all the slices were measured in."""
        basis = max(set.intersection(*(self._bases[index] for index in (*before, *after))))
        return compare(self._sample(before, basis), self._sample(after, basis))

    def curves(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Score, effect and p-value, (slices, words), of each slice against those before. NaN if untested."""
        curves = np.full((3, len(self._usages), len(self.keys)), np.nan)
        for index in range(1, len(self._usages)):
            before = range(max(index - SLICES_BEFORE, 0), index)
            outcome = self.test(before, [index])
            is_tested = np.minimum(self.documents(before), self.documents([index])) >= LEAST_DOCUMENTS
            curves[:, index] = np.where(is_tested, [outcome.score, outcome.effect, outcome.p_value], np.nan)
        return curves[0], curves[1], curves[2]

    def change_points(self) -> list[list[int]]:
        """For each word, the slices that start a new use of it, the surest first."""
        by_basis = []
        for basis in sorted(set().union(*self._bases)):
            span = np.array([index for index, bases in enumerate(self._bases) if basis in bases])
            samples = [vars(self._sample([index], basis)).values() for index in span]
            by_basis.append((span, [np.stack(arrays, axis=1) for arrays in zip(*samples, strict=True)]))
        return [
            _segmented(
                [(span, [array[word] for array in arrays]) for span, arrays in by_basis], len(self._usages)
            )
            for word in range(len(self.keys))
        ]

    def _sample(self, span: Sequence[int], basis: int) -> Sample:
        count, width = len(self.keys), self._usages[span[0]].context_size(basis)
        sample = Sample(np.zeros(count), np.zeros((count, width), np.float32), np.zeros((count, 2)))
        for index in span:
            usage, (words, places) = self._usages[index], self._found[index]
            contexts = usage.contexts[places]
            sample.contexts[words] += contexts
            sample.sums[words] += usage.sums(basis, places)
            sample.changes[words] += usage.changes(basis, places)
        return sample


Series = list[tuple[np.ndarray, list[np.ndarray]]]  # for each basis: its slices, and a word's sample in each


def _segmented(series: Series, slices: int) -> list[int]:
    """Binary segmentation: take the best split of any segment, for as long as it is significant."""
    points: list[int] = []
    splits = [_best_split(series, 0, slices)]
    while len(points) < _MOST_CHANGE_POINTS and (best := max(filter(None, splits), default=None)):
        _, point, start, end = best
        points.append(point)
        splits.remove(best)
        splits += [_best_split(series, start, point), _best_split(series, point, end)]
    return points


def _best_split(series: Series, start: int, end: int) -> tuple[float, int, int, int] | None:
    best, tests = None, 0
    for span, arrays in series:
        inside = (start <= span) & (span < end) & (arrays[0] > 0)
        if inside.sum() < 2:
            continue
        totals = [array[inside].cumsum(axis=0) for array in arrays]
        before = Sample(*(total[:-1] for total in totals))
        after = Sample(*(total[-1] - total[:-1] for total in totals))
        outcome = compare(before, after)
        scores = np.where(
            np.minimum(before.contexts, after.contexts) >= LEAST_DOCUMENTS, outcome.score, -np.inf
        )
        place, tests = int(scores.argmax()), tests + len(scores)
        if best is None or scores[place] > best[0]:
            best = float(scores[place]), int(span[inside][place + 1]), start, end
    # Bonferroni, for having looked at every split.
    is_sure = best and Outcome(np.array(best[:1]), np.zeros(1)).p_value[0] * tests < _CHANGE_POINT_LEVEL
    return best if is_sure else None
