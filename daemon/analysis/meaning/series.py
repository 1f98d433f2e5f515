"""A run of slices, for the questions that follow some words through it."""

import contextlib
from collections.abc import Iterator, Sequence

import numpy as np

from ....actors.evidence.stored import StoredConcordance
from ....actors.text.words import Words
from ...errors import DamagedError
from ...store.arrayfile import ArrayFile
from ...store.reader import OPEN_FILES, Reader
from ...store.schema import SliceEntry
from ..cohorts import Cohort, check_fields
from .slice_text import SliceText
from .space import Space
from .units import FEW_FILES_NOTE, are_files_too_few
from .uses import Gatherer, Uses

# A word's uses are sampled down to about so many in all, but never below the least in a slice.
_MOST_USES, _LEAST_IN_SLICE = 8000, 30
# A question goes through its slices several times, and the reader keeps only a few files open. So a series of
# more slices holds the concordances that are small, up to so many tokens in all, and opens the rest in turn.
_SMALL_TOKENS, _MOST_HELD_TOKENS = 5000, 2_000_000


class Series:
    def __init__(
        self, reader: Reader, entries: list[SliceEntry], words: Sequence[str], where: Sequence[str] = ()
    ) -> None:
        """words: all that will be asked about, each once, as the store spells them."""
        self.reader, self.entries, self._cohort = reader, entries, Cohort(where)
        self.conditions = self._cohort.conditions
        check_fields(reader, entries, self._cohort)
        self.space = Space.of(reader.snapshot("latest"), [Words.of(words)])
        self._held = _small_concordances(reader, entries) if len(entries) > OPEN_FILES else {}
        self._cuts_files = are_files_too_few(map(self._concordance, entries), sides=2)
        self.notes = [FEW_FILES_NOTE] if self._cuts_files else []

    def _concordance(self, entry: SliceEntry) -> StoredConcordance:
        if entry in self._held:
            return self._held[entry]
        if len(self.entries) > OPEN_FILES:
            self.reader.close_files()
        return self.reader.concordance(entry)

    def texts(self, word: str | None = None) -> Iterator[SliceText]:
        """word: leave out the passages that lack it, which saves time."""
        for entry in self.entries:
            concordance = self._concordance(entry)
            weights = self._cohort.passages(concordance).astype(np.float32)
            if word is not None:
                weights[np.bincount(concordance.passages_with(word), minlength=len(weights)) == 0] = 0
            yield SliceText(entry, concordance, self.space, weights, self._cuts_files)

    def uses(self, words: Sequence[str]) -> Uses:
        """Each slice is a part. A word's sample does not depend on which other words are asked for."""
        gatherer = Gatherer(self.space, self.space.numbers_of(words))
        for part, text in enumerate(self.texts(words[0] if len(words) == 1 else None)):
            if part == 0 or text.weights.any():  # The gatherer needs one slice, even if it has no use.
                gatherer.add_at_most(text, part, max(_MOST_USES // len(self.entries), _LEAST_IN_SLICE))
        return gatherer.finish()


def _small_concordances(reader: Reader, entries: list[SliceEntry]) -> dict[SliceEntry, StoredConcordance]:
    held, room = {}, _MOST_HELD_TOKENS
    for entry in entries:
        file = entry.concordance
        if file and file.tokens <= min(_SMALL_TOKENS, room):
            room -= file.tokens
            with contextlib.suppress(DamagedError):  # The reader will say whether it is damaged or deleted.
                held[entry] = StoredConcordance(
                    ArrayFile(reader.path / file.path, file.checksum, is_mapped=False)
                )
    return held
