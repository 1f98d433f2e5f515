"""The weaker test for every word that two spans both have in enough documents."""

import functools
import operator
from collections.abc import Iterator

import numpy as np

from ...store.reader import Reader
from ...store.schema import SliceEntry
from ..answer import SUMS, Row
from ..kinds import UNKNOWN, kind_of_spelling
from ..tested import LEAST_EVIDENCE
from .context_sums import SliceSums, keys_by_row
from .f_test import compare

_NEIGHBOURHOOD, _SHOWN_NEIGHBOURS = 30, 5
WARM_UP_NOTE = "This includes the model's warm-up, where tests are weaker still and neighbours rough."


class SumsComparison:
    """It is a `Tested`."""

    test = SUMS

    def __init__(self, reader: Reader, before: list[SliceEntry], after: list[SliceEntry]) -> None:
        self._reader, self._spans = reader, (before, after)
        bases = [reader.load(entry).usage.bases for entry in before + after]
        self.is_warm_up = {0} in bases
        self.notes = [WARM_UP_NOTE] if self.is_warm_up else []

        # 1. Count the documents of the shorter span's words, and find where each can be looked up.
        keys = np.zeros(0, np.uint64)
        for entry in min(before, after, key=len):
            keys = np.sort(np.concatenate([keys, reader.load(entry).usage.keys]))
            keys = keys[np.diff(keys, prepend=keys[:1] + np.uint64(1)) != 0]
        documents = np.zeros((2, len(keys)), np.int64)
        # For each span: the last of its slices that used and showed the word, and the word's row there.
        homes, rows = np.full((2, *documents.shape), -1)
        for side in range(2):
            for index, sums in enumerate(self._sums(side, keys)):
                documents[side] += sums.documents()
                found = sums.rows()
                homes[side, found >= 0], rows[side, found >= 0] = index, found[found >= 0]
        is_tested = (documents.min(axis=0) >= LEAST_EVIDENCE) & (homes.max(axis=0) >= 0)
        self.documents, self._homes, self._rows = (
            documents[:, is_tested],
            homes[:, is_tested],
            rows[:, is_tested],
        )

        # 2. Test them in the newest basis that all the slices were measured in.
        basis = max(set.intersection(*bases))
        samples = [
            functools.reduce(operator.add, (sums.sample(basis) for sums in self._sums(side, keys[is_tested])))
            for side in range(2)
        ]
        outcome = compare(*samples)
        self.significance = self.score = outcome.score
        self.effect, self.change = outcome.effect, outcome.change
        self.units = np.array([sample.contexts for sample in samples], np.int64)
        self.words = self._spelled()
        self.kinds = [kind_of_spelling(word) or UNKNOWN for word in self.words]

    def _sums(self, side: int, keys: np.ndarray) -> Iterator[SliceSums]:
        return (SliceSums(self._reader.load(entry), keys) for entry in self._spans[side])

    def _spelled(self) -> list[str]:
        words = np.empty(len(self.score), object)
        sides = (self._homes[1] >= 0).astype(int)
        for side, span in enumerate(self._spans):
            for home in np.unique(self._homes[side, sides == side]).tolist():
                is_here = (sides == side) & (self._homes[side] == home)
                words[is_here] = np.array(self._reader.load(span[home]).words(), object)[
                    self._rows[side, is_here]
                ]
        return words.tolist()

    def evidence(self, place: int) -> Row:
        old, new = (self._neighbours(side, place) for side in range(2))
        return {
            "before": [word for word in old if word not in new][:_SHOWN_NEIGHBOURS],
            "after": [word for word in new if word not in old][:_SHOWN_NEIGHBOURS],
            "phrase": None,
            "examples": {"before": [], "after": []},
        }

    def _neighbours(self, side: int, place: int) -> list[str]:
        """Among the words in use at the time: a rare word's vector is mostly noise."""
        if self._homes[side, place] < 0:
            return []
        snapshot, row = (
            self._reader.load(self._spans[side][self._homes[side, place]]),
            self._rows[side, place],
        )
        size = min(_NEIGHBOURHOOD, max(len(snapshot.counts) // 10, _SHOWN_NEIGHBOURS))
        return list(map(snapshot.word, snapshot.neighbours(np.array([row]), size)[0].tolist()))

    def evidence_for(self, word: str) -> tuple[list[int], list[int]]:
        documents = [0, 0]
        for side, span in enumerate(self._spans):
            for _, snapshot in self._reader.snapshots(span):
                row = snapshot.row(word)
                if row is not None:
                    documents[side] += int(SliceSums(snapshot, keys_by_row(snapshot)[[row]]).documents()[0])
        return documents, documents
