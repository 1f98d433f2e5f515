"""What is remembered of the last slices, so that a look need only read the newest one."""

from dataclasses import dataclass

import numpy as np

from ...actors.text.words import Words
from ...kernels.moments import CONTEXT, contexts_of
from ...kernels.screening import add_rows, sum_by_word
from ...kernels.uses import COUNT, SQUARES, choose_uses, tally
from ..analysis.meaning.slice_text import SliceText
from ..analysis.meaning.space import Space
from ..store.schema import SliceEntry
from .look import Look

_MOST_USES = 100  # of a word in a slice, whose contexts are summed
_LEAST_USES = 3  # in the newest slice, for a word to be looked at


@dataclass(frozen=True)
class SliceSums:
    """Each array has a row for each of the slice's words."""

    text: SliceText
    words: Words
    # float32 (words, 2): the count, and the sum of its squares over independent pieces of text.
    originals: np.ndarray  # in the passages that are no repeat, by unit
    repeats: np.ndarray  # in the others, by document
    contexts: np.ndarray  # float32 (words, 66), from `sum_by_word`, of a sample of the original uses

    @classmethod
    def of(cls, text: SliceText) -> "SliceSums":
        concordance, space = text.concordance, text.space
        words, tokens = Words.spelled(concordance.spaced_words()), concordance.tokens.astype(np.int32)

        def counts(is_counted: np.ndarray, clusters: np.ndarray) -> np.ndarray:
            passages, totals = np.flatnonzero(is_counted), np.zeros((len(words), 4))
            passages = passages[np.argsort(clusters[passages], kind="stable")]
            weights = 1 / concordance.chances[passages]
            tally(tokens, concordance.bounds, passages, weights, clusters[passages], totals)
            return totals[:, [COUNT, SQUARES]].astype(np.float32)

        originals = counts(text.is_evidence, text.units())
        repeats = counts(concordance.is_repeat, concordance.fact("document").astype(np.int64))

        lots = np.where(text.is_evidence, text.lots(), np.float32(np.inf))
        rates = _MOST_USES / np.maximum(originals[:, 0], _MOST_USES)
        positions, passages = map(np.ascontiguousarray, choose_uses(tokens, concordance.bounds, lots, rates))
        contexts = contexts_of(
            text.tokens, concordance.bounds, positions, passages, space.topics, space.neighbours
        )
        return cls(text, words, originals, repeats, sum_by_word(contexts, tokens.take(positions), len(words)))


@dataclass(frozen=True)
class Totals:
    """The arrays of `SliceSums` for some words, as running totals: item n sums the first n slices."""

    texts: list[SliceText]  # the slices, in the space in which the contexts are measured
    words: Words
    tokens: np.ndarray  # float64 (slices + 1,)
    originals: np.ndarray  # (slices + 1, words, 2)
    repeats: np.ndarray
    contexts: np.ndarray  # (slices + 1, words, 66)


class Recent:
    """Sums of contexts can be compared only within one space, so that is kept for as long as it can be."""

    def __init__(self, measured_in: int | None) -> None:
        """measured_in: the start of the slice whose vectors an earlier run was using."""
        self.measured_in = measured_in
        self._space: Space | None = None
        self._space_from: SliceEntry | None = None
        self._sums: dict[SliceEntry, SliceSums] = {}

    def totals(self, look: Look) -> Totals:
        """Of the words that are in use in the look's newest slice."""
        space, known = self._space_for(look), self._sums
        self._sums = {
            entry: known.get(entry)
            or SliceSums.of(SliceText.whole(entry, look.reader.concordance(entry), space))
            for entry in look.entries
        }
        newest = self._sums[look.entries[-1]]
        words = newest.words.take(
            np.flatnonzero(newest.originals[:, 0] + newest.repeats[:, 0] >= _LEAST_USES)
        )
        shape = (len(look.entries) + 1, len(words))
        originals, repeats = np.zeros((2, *shape, 2))
        contexts = np.zeros((*shape, CONTEXT + 2), np.float32)
        for place, sums in enumerate(self._sums.values()):
            rows = sums.words.find(words)
            add_rows(originals[place], sums.originals, rows, originals[place + 1])
            add_rows(repeats[place], sums.repeats, rows, repeats[place + 1])
            add_rows(contexts[place], sums.contexts, rows, contexts[place + 1])
        tokens = np.cumsum([0.0, *(entry.tokens for entry in look.entries)])
        texts = [sums.text for sums in self._sums.values()]
        return Totals(texts, words, tokens, originals, repeats, contexts)

    def _space_for(self, look: Look) -> Space:
        """A young store's vectors improve quickly, so they are also renewed when its slices have doubled."""
        slices = look.reader.manifest.slices
        entry = next((own for own in look.entries if own.start == self.measured_in), None)
        if entry is None or len(slices) >= 2 * (slices.index(entry) + 1):
            entry = look.entries[-1]
        # An entry also differs from the last if its files have been rewritten.
        if self._space is None or entry != self._space_from:
            self._space, self._space_from, self._sums = Space.of(look.reader.load(entry)), entry, {}
        self.measured_in = entry.start
        return self._space
