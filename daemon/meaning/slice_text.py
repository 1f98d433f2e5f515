"""The passages that a question takes from one slice, and the units into which they fall.

A *unit* is what counts as one piece of independent evidence: all the documents with one value of
--unit-field, or else of one thread, author or plain-text file. Documents that have none of these are one
unit if they form a *conversation*, by following closely on each other. Any other is a unit by itself.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from ...actors.evidence.stored import NO_UNIT, StoredConcordance
from ...kernels.uses import tally
from ..slices import DAY
from ..store.schema import SliceEntry
from .dictionary import Dictionary
from .significance import LEAST_EVIDENCE

_STRETCH_TOKENS = 1000
# A few units of this size are taken for collections, such as a year of articles, and not for single texts.
_COLLECTION_TOKENS = 100_000
_FEW_UNITS = 3 * LEAST_EVIDENCE
_SILENCE_SECONDS = 600  # ends a conversation
# If most of a slice's documents share their time with more others than this, the times have been rounded.
_MOST_AT_ONE_TIME = 20
_UNITS: WeakKeyDictionary[StoredConcordance, dict[bool, np.ndarray]] = WeakKeyDictionary()  # by `cuts_units`

FEW_UNITS_NOTE = (
    "The files, authors or threads are too few to be the units, so each record, or stretch of "
    f"{_STRETCH_TOKENS:,} words, counts as independent. Where they are not, p-values are too small."
)


@dataclass(frozen=True)
class SliceText:
    """A slice's concordance, as one question sees it."""

    entry: SliceEntry
    concordance: StoredConcordance
    dictionary: Dictionary
    # The part of the question's text to which it belongs: a side of a comparison, or a slice of a series.
    part: int = 0
    # Whether files, threads and authors are cut into smaller units. See `are_units_too_few`.
    cuts_units: bool = False
    # float32 (passages,): how much each counts, with 0 for one that is left out. None is 1 for all.
    weights: np.ndarray | None = None
    # float32 (passages,): further weights that would even out the mix of kept fields, if that is uneven.
    evening: np.ndarray | None = None

    @property
    def word_ids(self) -> np.ndarray:
        """int32: the dictionary's id for each of the concordance's distinct words."""
        return self.dictionary.ids_in(self.concordance)

    @property
    def tokens(self) -> np.ndarray:
        """int32: the words of all the slice's passages, by the dictionary's ids."""
        return self.word_ids.take(self.concordance.tokens)

    @property
    def is_taken(self) -> np.ndarray:
        """bool (passages,): the question has not left it out."""
        return np.ones(len(self.concordance), bool) if self.weights is None else self.weights > 0

    @property
    def is_evidence(self) -> np.ndarray:
        """bool (passages,): it is taken, and repeats no earlier passage."""
        return self.is_taken & ~self.concordance.is_repeat

    @property
    def size(self) -> float:
        """The tokens that the evidence stands for."""
        lengths = self.is_evidence * np.diff(self.concordance.bounds) / self.concordance.chances
        return float(lengths.sum() if self.weights is None else lengths @ self.weights)

    def random_draws(self) -> np.ndarray:
        """Draw a number for each passage, float32, between 0 and the chance that it had of being kept.

        Taking the passages whose draw is below some rate therefore evens out those chances. The draws are the
        same for every question.
        """
        random = np.random.default_rng(self.entry.start % 2**63)
        return random.random(len(self.concordance), np.float32) * self.concordance.chances

    def documents(self) -> np.ndarray:
        """int64 (passages,): a hash of each one's document, which no document of another slice has."""
        return rehashed(self.concordance.fact("document"), self.entry.start)

    def units(self) -> np.ndarray:
        """int64 (passages,): a hash of each one's unit. An author, say, has the same in every slice.

        Every question needs them, so they are remembered for as long as the concordance is open.
        """
        known = _UNITS.setdefault(self.concordance, {})
        if self.cuts_units not in known:
            known[self.cuts_units] = self._units()
        return known[self.cuts_units]

    def _units(self) -> np.ndarray:
        concordance = self.concordance
        given, is_of_file = concordance.fact("unit").view(np.int64), concordance.fact("is_of_file")
        if self.cuts_units:
            stretches_of_files = rehashed(given + self.stretches(), self.entry.start)
            units = np.where(is_of_file, stretches_of_files, given)
        else:
            units = np.where(given == NO_UNIT, _units_by_default(concordance), given)
        return units if units.all() else np.where(units == NO_UNIT, self.conversations(), units)

    def have_clock_times(self) -> np.ndarray:
        """bool (passages,): it has a time of day, which has not been rounded to the hour, say."""
        times, documents = self.concordance.fact("time"), self.concordance.fact("document")
        _, at_one_time = np.unique(times[np.diff(documents, prepend=-1) != 0], return_counts=True)
        are_rounded = at_one_time[at_one_time > _MOST_AT_ONE_TIME].sum() > at_one_time.sum() / 2
        return (times % DAY != 0) & (not are_rounded)

    def conversations(self) -> np.ndarray:
        """int64 (passages,): a hash of each one's conversation, or of its document if it is in none."""
        times, documents = self.concordance.fact("time"), self.concordance.fact("document")
        goes_on = self.have_clock_times() & (np.abs(np.diff(times, prepend=times[:1])) < _SILENCE_SECONDS)
        # Talk that never pauses is cut too, or a busy stream would be one unit.
        goes_on &= np.diff(self.stretches(), prepend=-1) == 0
        first_documents = np.maximum.accumulate(np.where(goes_on, 0, documents))
        return rehashed(first_documents, self.entry.start)

    def stretches(self, tokens: float = _STRETCH_TOKENS) -> np.ndarray:
        """int64 (passages,): the stretch of so many tokens in which each one's document starts."""
        documents = self.concordance.fact("document")
        tokens_so_far = (np.diff(self.concordance.bounds) / self.concordance.chances).cumsum()
        return (tokens_so_far[documents.searchsorted(documents)] // tokens).astype(np.int64)

    def tally(
        self, is_counted: np.ndarray, groups: np.ndarray, totals: np.ndarray, rows: np.ndarray | None = None
    ) -> float:
        """Add some passages to `totals`, as `kernels.uses.tally` does. Each also stands for those not kept.

        is_counted: bool (passages,). groups: int64 (passages,), each one's document or unit.
        totals: from `empty_tally`. rows: int32, each word id's row there. By default, the id itself.
        """
        concordance, passages = self.concordance, np.flatnonzero(is_counted)
        passages = passages[np.argsort(groups[passages], kind="stable")]
        weights = (1 if self.weights is None else self.weights[passages]) / concordance.chances[passages]
        rows = self.word_ids if rows is None else rows.take(self.word_ids)
        return tally(
            concordance.tokens, concordance.bounds, rows, passages, weights, groups[passages], totals
        )


def empty_tally(words: int) -> np.ndarray:
    return np.zeros((words, 4))


def _units_by_default(concordance: StoredConcordance) -> np.ndarray:
    """int64 (passages,): each one's thread, author or file, if it has no value of --unit-field."""
    given, threads, authors = (concordance.fact(name) for name in ("unit", "thread", "author"))
    conditions = [concordance.fact("is_of_file"), given != NO_UNIT, threads != NO_UNIT]
    return np.select(conditions, [given, np.uint64(NO_UNIT), threads], default=authors).view(np.int64)


def are_units_too_few(concordances: Iterable[StoredConcordance], sides: int = 1) -> bool:
    """Whether these slices' files, threads and authors must be cut up to give units for so many sides."""
    distinct: set[int] = set()
    tokens = 0.0
    for concordance in concordances:
        units = _units_by_default(concordance)
        has_unit = units != NO_UNIT
        distinct.update(np.unique(units[has_unit]).tolist())
        tokens += (np.diff(concordance.bounds) / concordance.chances)[has_unit].sum()
        if len(distinct) >= sides * _FEW_UNITS:
            return False
    count = len(distinct)
    return count > 0 and (count < sides * LEAST_EVIDENCE or tokens / count > _COLLECTION_TOKENS)


def rehashed(keys: np.ndarray, salt: int) -> np.ndarray:
    """Turn int64 keys into others that differ with the salt. The products wrap around."""
    return (keys * 0x2545F4914F6CDD1D + salt) * 0x1E3779B97F4A7C15
