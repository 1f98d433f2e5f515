"""The passages that a question takes from one slice."""

from dataclasses import dataclass

import numpy as np

from ....actors.evidence.stored import StoredConcordance
from ....kernels.uses import tally
from ...store.schema import SliceEntry
from .space import Space
from .units import unit_keys


@dataclass(frozen=True)
class SliceText:
    entry: SliceEntry
    concordance: StoredConcordance
    space: Space
    # float32 (passages,): 0 for one that is left out, and else 1 unless a mix is adjusted.
    weights: np.ndarray
    cuts_files: bool = False  # into stretches, for lack of other units

    @classmethod
    def whole(
        cls, entry: SliceEntry, concordance: StoredConcordance, space: Space, cuts_files: bool = False
    ) -> "SliceText":
        return cls(entry, concordance, space, np.ones(len(concordance), np.float32), cuts_files)

    @property
    def numbers(self) -> np.ndarray:
        """int32: for each of the concordance's distinct words, its number in the space."""
        return self.space.numbers_in(self.concordance)

    @property
    def tokens(self) -> np.ndarray:
        """int32: the words of all the slice's passages, by their numbers in the space."""
        return self.numbers.take(self.concordance.tokens)

    @property
    def is_evidence(self) -> np.ndarray:
        """bool (passages,): it is taken, and is no repeat."""
        return (self.weights > 0) & ~self.concordance.is_repeat

    def lots(self) -> np.ndarray:
        """float32 (passages,): a random number from 0 to each passage's chance, the same for every question.

        So to take the passages whose lot is below some rate evens out the chances that they had.
        """
        random = np.random.default_rng(self.entry.start % 2**63)
        return random.random(len(self.concordance), np.float32) * self.concordance.chances

    def units(self) -> np.ndarray:
        return unit_keys(self.concordance, self.entry.start, self.cuts_files)

    def count(self, is_counted: np.ndarray, clusters: np.ndarray, totals: np.ndarray) -> float:
        """Tally some passages, as `kernels.uses.tally` does. Each stands for those that were not kept.

        is_counted: bool (passages,). clusters: int64 (passages,). totals: from `empty_tally`.
        """
        passages = np.flatnonzero(is_counted)
        passages = passages[np.argsort(clusters[passages], kind="stable")]
        weights = 1 / self.concordance.chances[passages]
        return tally(self.tokens, self.concordance.bounds, passages, weights, clusters[passages], totals)


def empty_tally(space: Space) -> np.ndarray:
    return np.zeros((space.other + 1, 4))
