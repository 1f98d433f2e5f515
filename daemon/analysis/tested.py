"""What the test of meaning and the weaker test have in common: the words that they tested."""

from typing import Protocol

import numpy as np

from .answer import Row

LEAST_EVIDENCE = 10  # independent units or documents, on each side


class Tested(Protocol):
    """The arrays have one item for each word that was tested, whose index is its *place*."""

    test: str  # `CONCORDANCE` or `SUMS`
    is_warm_up: bool
    notes: list[str]
    words: list[str]
    kinds: list[str]
    significance: np.ndarray  # standard normal if nothing has changed
    score: np.ndarray  # by which the words are ranked
    effect: np.ndarray
    change: np.ndarray
    documents: np.ndarray  # int64 (2, words), on each side
    units: np.ndarray  # int64 (2, words): the independent pieces of evidence that the test drew from them

    def evidence(self, place: int) -> Row:
        """A row's "before", "after", "phrase" and "examples"."""
        ...

    def evidence_for(self, word: str) -> tuple[list[int], list[int]]:
        """For a word that was asked about and not tested: its documents and its units, on each side."""
        ...
