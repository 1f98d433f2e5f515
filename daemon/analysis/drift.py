"""The words whose use differs between two spans of slices."""

from typing import Any

import numpy as np

from ..errors import DriftvecError
from ..store.reader import Reader, Slice
from ..store.snapshot import Snapshot
from .context_sums import LEAST_DOCUMENTS, SLICES_BEFORE, ContextSums, is_warm_up
from .significance import q_values

SCORES = ("context", "squared", "cosine")
_NEIGHBOURHOOD, _SHOWN_NEIGHBOURS = 30, 5


def spans(reader: Reader, from_: Slice | None, to: Slice) -> tuple[list[Snapshot], list[Snapshot]]:
    after, slices = reader.span(to), reader.manifest.slices
    before = slices[: slices.index(after[0])][-SLICES_BEFORE:] if from_ is None else reader.span(from_)
    if not before:
        raise DriftvecError(f"drift needs two slices, and none comes before {after[0].name}")
    if shared := [entry for entry in before if entry in after]:
        raise DriftvecError(
            f"both spans have {shared[0].name}. Choose a --from and a --to that do not overlap"
        )
    return list(map(reader.load, before)), list(map(reader.load, after))


class Comparison:
    """The test of every word that both spans have in enough documents."""

    def __init__(self, before: list[Snapshot], after: list[Snapshot]) -> None:
        self._snapshots = snapshots = before + after
        self._spans = spans = range(len(before)), range(len(before), len(snapshots))
        candidates = np.sort(
            np.concatenate([snapshot.usage.keys for snapshot in min(before, after, key=len)])
        )
        sums = ContextSums(
            snapshots, candidates[np.diff(candidates, prepend=candidates[:1] + np.uint64(1)) != 0]
        )
        documents = np.array([sums.documents(span) for span in spans])
        # For each span: the last slice that used and showed the word, and its row there.
        homes, rows = np.full((2, *documents.shape), -1)
        for side, span in enumerate(spans):
            for index in span:
                found = sums.column("rows", index, missing=-1)
                homes[side, found >= 0], rows[side, found >= 0] = index, found[found >= 0]
        is_tested = (documents.min(axis=0) >= LEAST_DOCUMENTS) & (homes.max(axis=0) >= 0)
        self.documents, self._homes, self._rows = (array[:, is_tested] for array in (documents, homes, rows))
        outcome = ContextSums(snapshots, sums.keys[is_tested]).test(*spans)
        self.score, self.effect, self.p_value = outcome.score, outcome.effect, outcome.p_value
        self.q_value = q_values(self.p_value)
        self.is_warm_up = any(map(is_warm_up, snapshots))

    def words(self, places: np.ndarray) -> list[str]:
        side = (self._homes[1, places] >= 0).astype(int)
        homes, rows = self._homes[side, places], self._rows[side, places]
        spelled = np.empty(len(places), object)
        for home in np.unique(homes).tolist():
            snapshot, own = self._snapshots[home], rows[homes == home].tolist()
            spelled[homes == home] = list(
                map(snapshot.word if len(own) < 5000 else snapshot.words().__getitem__, own)
            )
        return spelled.tolist()

    def distances(self, kind: str) -> np.ndarray:
        """Between the vectors at the spans' ends: GDWE's equation 7, or cosine. NaN if one is missing."""
        words = self.words(np.arange(len(self.score)))
        ends = [self._snapshots[span[-1]] for span in self._spans]
        rows = [snapshot.rows_of(words) for snapshot in ends]
        known, distances = np.minimum(*rows) >= 0, np.full(len(words), np.nan)
        old, new = (
            snapshot.units(own[known]) if kind == "cosine" else snapshot.vectors[own[known]]
            for snapshot, own in zip(ends, rows, strict=True)
        )
        distances[known] = ((old - new) ** 2).sum(axis=1) / (2 if kind == "cosine" else 1)
        return distances

    def ranking(
        self, k: int | None, every: bool, score: str, min_effect: float, max_q: float
    ) -> list[dict[str, Any]]:
        if score not in SCORES:
            raise DriftvecError(f"there is no score {score!r}; use one of {', '.join(SCORES)}")
        scores = self.score if score == "context" else self.distances(score)
        is_listed = (self.effect >= min_effect) & ~np.isnan(scores)
        if score == "context" and not every:
            is_listed &= self.q_value <= max_q
        places = np.flatnonzero(is_listed)
        places = places[np.argsort(-scores[places], kind="stable")][:k]
        numbers = (
            array[..., places].T.tolist()
            for array in (scores, self.effect, self.p_value, self.q_value, self.documents)
        )
        names = ("word", "score", "effect", "p_value", "q_value", "documents")
        rows = [
            dict(zip(names, values, strict=True), before=[], after=[], warm_up=self.is_warm_up)
            for values in zip(self.words(places), *numbers, strict=True)
        ]
        for row, place in zip([] if every else rows, places.tolist(), strict=False):
            old, new = (self._neighbours(side, place) for side in (0, 1))
            row["before"] = [word for word in old if word not in new][:_SHOWN_NEIGHBOURS]
            row["after"] = [word for word in new if word not in old][:_SHOWN_NEIGHBOURS]
        return rows

    def _neighbours(self, side: int, place: int) -> list[str]:
        """Among the words in use at the time: a rare word's vector is mostly noise."""
        if self._homes[side, place] < 0:
            return []
        snapshot, row = self._snapshots[self._homes[side, place]], self._rows[side, place]
        size = min(_NEIGHBOURHOOD, max(len(snapshot.counts) // 10, _SHOWN_NEIGHBOURS))
        return list(map(snapshot.word, snapshot.neighbours(np.array([row]), size)[0].tolist()))
