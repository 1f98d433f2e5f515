"""The text of a run of slices, for the questions that follow words through it."""

import contextlib
import functools
import threading
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace

import numpy as np
from cachetools import LRUCache, cached

from ...actors.evidence.stored import StoredConcordance
from ...actors.text.words import Words
from ...kernels.uses import count_uses
from ..errors import DamagedError
from ..store.reader import OPEN_FILES, Reader
from ..store.schema import SliceEntry
from .background import Background
from .cohorts import Cohort
from .contexts import Encoder, WordVectorEncoder
from .dictionary import Dictionary
from .mixes import DocumentChoice, SliceWeights, periods_of
from .sampling import UseSample, UseSampler
from .slice_text import FEW_UNITS_NOTE, SliceText, are_units_too_few, empty_tally
from .yardstick import reference_ids

# A word's uses are sampled down to about so many in all, but never below the least in a slice. So a slice in
# which a word was rare keeps every use. In more than so many tokens the sample shrinks, to bound the time.
_MOST_USES, _LEAST_IN_SLICE, _TOKENS_FOR_MOST_USES = 4000, 20, 10_000_000
_SMALL_TOKENS, _MOST_HELD_TOKENS = 5000, 2_000_000
_REFERENCE_USES = 500  # of each of the words on which the background is measured


class Series:
    """Samples the uses of words in consecutive slices. Each slice is one part of the text.

    words: those that will be asked about and that the newest snapshot may lack, as the store spells them.
    """

    def __init__(
        self,
        reader: Reader,
        entries: list[SliceEntry],
        words: Sequence[str],
        choice: DocumentChoice,
        encoder: Encoder | None = None,
    ) -> None:
        self._reader, self.entries, self._choice = reader, entries, choice
        self.periods = periods_of(len(entries))
        self._weights = _slice_weights(reader, entries, choice)
        newest = reader.snapshot("latest")
        self.dictionary = Dictionary.of(newest).including(Words.of(words))
        self.encoder = encoder or WordVectorEncoder.of(newest)
        self._held = _small_concordances(reader, entries) if len(entries) > OPEN_FILES else {}
        self._passages_with: dict[tuple[int, str], np.ndarray] = {}  # by a slice's index and a word
        self._cuts_units = are_units_too_few(map(self._concordance, entries), sides=2)
        self.notes = [FEW_UNITS_NOTE] * self._cuts_units + self._weights.notes

    @functools.cached_property
    def tokens(self) -> np.ndarray:
        """(slices,): the size of each slice's text, weighted as `tally` counts it."""
        return np.array([text.size for text in self._texts()])

    def tally(self, word_ids: np.ndarray) -> np.ndarray:
        """Count the evidence for some words: (words, slices, 2), in the columns `GROUPS` and `COUNT`."""
        index_by_id = self._index_by_id(word_ids)
        tallies = np.zeros((len(word_ids), len(self.entries), 2), np.float32)
        for text in self._texts_with(word_ids):
            totals = empty_tally(len(word_ids) + 1)
            text.tally(text.is_evidence, text.concordance.fact("document"), totals, index_by_id)
            tallies[:, text.part] = totals[:-1, :2]
        return tallies

    def counts(self, word_ids: np.ndarray) -> np.ndarray:
        """Count all the uses of some words in the chosen documents, repeats too: int64 (words, slices)."""
        index_by_id, cohort = self._index_by_id(word_ids), Cohort(self._choice.where)
        counts = np.zeros((len(word_ids), len(self.entries)), np.int64)
        for index, concordance in enumerate(map(self._concordance, self.entries)):
            ids = self.dictionary.ids_in(concordance)
            stands_for = cohort.passages(concordance) / concordance.chances
            if len(word_ids) == 1:
                stands_for *= self._has_word(index, word_ids)
            by_token = count_uses(concordance.tokens, concordance.bounds, stands_for, len(ids))
            counts[:, index] = np.rint(np.bincount(index_by_id[ids], by_token, len(word_ids) + 1)[:-1])
        return counts

    def _index_by_id(self, word_ids: np.ndarray) -> np.ndarray:
        """Every word that is not among these gets the index after the last."""
        index_by_id = np.full(len(self.dictionary), len(word_ids), np.int32)
        index_by_id[word_ids] = np.arange(len(word_ids))
        return index_by_id

    def sample(self, word_ids: np.ndarray) -> UseSample:
        """Draw these words' uses. A word's sample does not depend on which other words are asked for."""
        kept_tokens = sum(entry.concordance.tokens for entry in self.entries if entry.concordance)
        most = _MOST_USES * min(_TOKENS_FOR_MOST_USES / max(kept_tokens, 1), 1) ** 0.5
        sampler = UseSampler(self._reader, self.dictionary, word_ids)
        return sampler.at_most(
            self._texts_with(word_ids), max(int(most) // len(self.entries), _LEAST_IN_SLICE)
        )

    def _background_key(self) -> Hashable:
        """All that the background depends on. An entry has the checksums of its files."""
        dictionary, newest = self.dictionary, self._reader.entry("latest")
        added_words = dictionary.spell(np.arange(dictionary.in_snapshot, dictionary.other))
        return newest, tuple(self.entries), self._choice, tuple(added_words), self.encoder.name

    @cached(LRUCache(8), key=_background_key, lock=threading.Lock())
    def background(self) -> Background:
        """Measure the background. It is most of the work of one word's history, so it is kept."""
        dictionary = self.dictionary
        word_ids = reference_ids(dictionary.common, dictionary.in_snapshot)
        texts = (replace(text, part=int(self.periods[text.part]), evening=None) for text in self._texts())
        sampler = UseSampler(self._reader, dictionary, word_ids)
        sample = sampler.at_most(texts, _REFERENCE_USES / len(self.entries))
        return Background(sample, self.encoder, int(self.periods[-1]) + 1)

    def _texts_with(self, word_ids: np.ndarray) -> Iterator[SliceText]:
        """Read the slices in turn. For one word, leaving out the passages that lack it saves time."""
        if len(word_ids) != 1:
            yield from self._texts()
            return
        for text in self._texts():
            has_word = self._has_word(text.part, word_ids)
            if text.part == 0 or has_word.any():  # The sampler needs one slice, even if it has no use.
                yield replace(text, weights=self._weights.of_passages(text.part, text.concordance) * has_word)

    def _has_word(self, index: int, word_ids: np.ndarray) -> np.ndarray:
        """Flag the passages of a slice that have the one word whose id is given."""
        concordance, [word] = self._concordance(self.entries[index]), self.dictionary.spell(word_ids)
        if (index, word) not in self._passages_with:
            self._passages_with[index, word] = concordance.passages_with(word)
        return np.bincount(self._passages_with[index, word], minlength=len(concordance)) > 0

    def _texts(self) -> Iterator[SliceText]:
        for part, entry in enumerate(self.entries):
            concordance = self._concordance(entry)
            weights = self._weights.of_passages(part, concordance)
            evening = self._weights.evening(part, concordance)
            yield SliceText(entry, concordance, self.dictionary, part, self._cuts_units, weights, evening)

    def _concordance(self, entry: SliceEntry) -> StoredConcordance:
        return self._held[entry] if entry in self._held else self._reader.concordance(entry)


@cached(LRUCache(8), key=lambda reader, entries, choice: (tuple(entries), choice), lock=threading.Lock())
def _slice_weights(reader: Reader, entries: list[SliceEntry], choice: DocumentChoice) -> SliceWeights:
    """Finding them reads every document's fields, so they are kept for the next question."""
    return SliceWeights(reader, entries, choice.where, choice.adjust, checks_others=True)


def _small_concordances(reader: Reader, entries: list[SliceEntry]) -> dict[SliceEntry, StoredConcordance]:
    """Read small concordances into memory. A question passes through its slices several times."""
    held, room = {}, _MOST_HELD_TOKENS
    for entry in entries:
        file = entry.concordance
        if file and file.tokens <= min(_SMALL_TOKENS, room):
            room -= file.tokens
            with contextlib.suppress(DamagedError):  # The reader will say whether it is damaged or deleted.
                held[entry] = reader.concordance_in_memory(entry)
    return held
