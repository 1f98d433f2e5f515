"""A bounded sample of old text, which stands in for the old corpus in the tree's repair pass."""

import math

import numpy as np

from ..shared.messages import Round, State, Stream, stream_key

_PASSAGE = 50  # tokens


class Reservoir:
    """Passages of row ids. The odds that one is here halve with its age, as the counts of its words do."""

    def __init__(self, tokens: int, half_life: int, seed: int) -> None:
        self._capacity, self._half_life, self._seed = tokens // _PASSAGE, half_life, seed
        self._ids = np.zeros((0, _PASSAGE), np.int32)
        self._opens_document = np.zeros((0, _PASSAGE), bool)
        self._priority = np.zeros(0)

    def forget(self, rows: np.ndarray, vocabulary: int) -> None:
        """Blank out the tokens of rows that have been given to new words. vocabulary: the number of rows."""
        if len(rows):
            # The new id for each old one. The last entry is the one that the id -1 picks.
            kept = np.append(np.arange(vocabulary, dtype=np.int32), np.int32(-1))
            kept[rows] = -1
            self._ids = kept[self._ids]

    def add(self, round_: Round) -> None:
        """Cut a round's text into passages, and let them compete with those that are here."""
        padding = -len(round_.ids) % _PASSAGE
        ids = np.pad(round_.ids, (0, padding), constant_values=-1).reshape(-1, _PASSAGE)
        opens = np.zeros(ids.size + 1, bool)
        opens[round_.bounds] = True
        # Keeping the greatest of log weights plus Gumbel noise is weighted sampling without replacement.
        random = np.random.default_rng(stream_key(self._seed, round_.number, Stream.RESERVOIR))
        aged = self._priority - math.log(2) * round_.new_tokens / self._half_life
        priority = np.concatenate([aged, random.gumbel(size=len(ids))])
        kept = np.sort(np.argsort(-priority, kind="stable")[: self._capacity])
        self._priority = priority[kept]
        self._ids = np.concatenate([self._ids, ids]).take(kept, axis=0)
        all_opens = np.concatenate([self._opens_document, opens[:-1].reshape(ids.shape)])
        self._opens_document = all_opens.take(kept, axis=0)

    def text(self) -> tuple[np.ndarray, np.ndarray]:
        """All the text, as the ids and bounds of a round. Each passage starts a document."""
        opens = np.append(self._opens_document, True)
        opens[::_PASSAGE] = True
        return self._ids.ravel(), np.flatnonzero(opens)

    def state(self) -> State:
        return {"ids": self._ids, "opens": self._opens_document, "priority": self._priority}

    def restore(self, state: State) -> None:
        self._ids = state["ids"].copy()
        self._opens_document = state["opens"].copy()
        self._priority = state["priority"].copy()
