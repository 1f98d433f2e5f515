"""A word's uses in one slice, and what is around them."""

import functools
from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np

from ....actors.text.words import Words
from ....kernels.senses import words_around
from ...answer import Row
from ...store.reader import Reader
from ..contexts import Encoder, Uses, contexts_of
from ..examples import example_with_offsets
from ..patterns import WrittenWords
from ..slice_text import SliceText

REACH = 100  # so many words on each side of a use, within its document, say what it is about
WINDOW = np.array([distance for distance in range(-REACH, REACH + 1) if distance])
NEIGHBOURS = np.array([-2, -1, 1, 2])


@dataclass(frozen=True)
class Surroundings:
    """What the senses of some uses are judged by. The word itself is blanked out, as the id `other`."""

    windows: np.ndarray  # int32 (uses, len(WINDOW)): word ids, within the document
    neighbours: np.ndarray  # int32 (uses, len(NEIGHBOURS)): word ids, within the passage
    contexts: np.ndarray  # float32 (uses, size): from an encoder. Without one, the size is 0
    periods: np.ndarray  # int64 (uses,), as `periods_of` numbers them

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        return cls(*(np.concatenate([getattr(part, each.name) for part in parts]) for each in fields(cls)))


@dataclass(frozen=True)
class FoundUses:
    reader: Reader
    text: SliceText
    word: str  # as the reader's concordances spell it, or "" for uses of various words
    positions: np.ndarray  # int64 (uses,): each one's index in the concordance's tokens

    @classmethod
    def shuffled(cls, reader: Reader, text: SliceText, word: str) -> Self:
        """Find all the uses in the passages that the text takes. Their order is random, but always the same.

        So the first few are a random sample.
        """
        place = text.concordance.place_of(word)
        positions = (
            np.zeros(0, np.int64) if place is None else np.flatnonzero(text.concordance.tokens == place)
        )
        found = cls(
            reader, text, word, np.random.default_rng(text.entry.start % 2**63).permutation(positions)
        )
        return found[text.is_taken[found.passages]]

    @classmethod
    def of_any_words(cls, reader: Reader, text: SliceText) -> Self:
        """Find one use of some known word in each passage that the text takes, in a random order."""
        random, bounds = np.random.default_rng(text.entry.start % 2**63), text.concordance.bounds
        passages = random.permutation(np.flatnonzero(text.is_taken & (np.diff(bounds) > 0)))
        positions = random.integers(bounds[passages], bounds[passages + 1])
        is_known = text.word_ids[text.concordance.tokens[positions]] != text.dictionary.other
        return cls(reader, text, "", positions[is_known])

    def __len__(self) -> int:
        return len(self.positions)

    def __getitem__(self, chosen: np.ndarray | slice | list[int]) -> Self:
        return replace(self, positions=self.positions[chosen])

    @functools.cached_property
    def passages(self) -> np.ndarray:
        return self.text.concordance.bounds.searchsorted(self.positions, side="right") - 1

    @property
    def documents(self) -> np.ndarray:
        """int64 (uses,): the number of each one's document within the slice."""
        return self.text.concordance.fact("document")[self.passages]

    @property
    def is_repeat(self) -> np.ndarray:
        return self.text.concordance.is_repeat[self.passages]

    def document_shares(self) -> np.ndarray:
        """Weigh the uses so that those of one document count as one."""
        _, of_use, sizes = np.unique(self.documents, return_inverse=True, return_counts=True)
        return 1 / sizes[of_use]

    def surroundings(self, period: int, encoder: Encoder | None) -> Surroundings:
        concordance, passages = self.text.concordance, self.passages
        bounds, documents = concordance.bounds, concordance.fact("document")
        starts, ends = (bounds[documents.searchsorted(self.documents, side)] for side in ("left", "right"))
        return Surroundings(
            self._words_at(WINDOW, starts, ends),
            self._words_at(NEIGHBOURS, bounds[passages], bounds[passages + 1]),
            self.contexts(encoder) if encoder else np.zeros((len(self), 0), np.float32),
            np.full(len(self), period),
        )

    def _words_at(self, distances: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        text = self.text
        return words_around(
            text.concordance.tokens,
            text.word_ids,
            self.positions,
            distances,
            starts,
            ends,
            text.dictionary.other,
        )

    def contexts(self, encoder: Encoder) -> np.ndarray:
        """Encode the uses: float32 (uses, the encoder's size)."""
        concordance, settings = self.text.concordance, self.reader.manifest.settings
        dictionary = self.text.dictionary.including(Words.of([self.word]))
        positions, passages = self.positions.astype(np.int32), self.passages.astype(np.int32)
        tokens = dictionary.ids_in(concordance).take(concordance.tokens)
        uses = Uses(
            positions, passages, tokens, concordance.bounds, dictionary, settings, concordance.marked_text
        )
        return contexts_of(uses, encoder)

    def cited(self, written: WrittenWords) -> list[Row]:
        """Cite each use: its passage, and its start and end there."""
        concordance, rows = self.text.concordance, []
        for position, passage in zip(self.positions.tolist(), self.passages.tolist(), strict=True):
            tokens_before = concordance.tokens[concordance.bounds[passage] : position]
            earlier_uses = int(np.count_nonzero(tokens_before == concordance.tokens[position]))
            span = written.span(concordance.marked_text(passage), self.word, earlier_uses)
            rows.append(example_with_offsets(self.reader, self.text.entry, passage, span))
        return rows
