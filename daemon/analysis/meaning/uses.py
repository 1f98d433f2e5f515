"""A sample of some words' uses, gathered from several slices.

The text is in *parts*, such as the two sides of a comparison, or the slices of a history.
"""

import functools
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ....actors.shared.runs import joined_bounds
from ....kernels.moments import contexts_of
from ....kernels.uses import choose_uses, count_uses, sorted_places, take_passages
from ...store.schema import SliceEntry
from .slice_text import SliceText
from .space import Space
from .units import mixed

# What is known of each passage that has a use.
_PASSAGE = np.dtype([("slice", "i4"), ("place", "i4"), ("part", "i4"), ("document", "i8"), ("unit", "i8")])


class _Chosen(NamedTuple):
    """Some uses, in the order of the text. `Uses` describes the last four fields."""

    places: np.ndarray  # int32: those of their words
    positions: np.ndarray
    passages: np.ndarray
    weights: np.ndarray
    capitals: np.ndarray


@dataclass(frozen=True)
class Uses:
    """The uses are in the order of their words. A word's *place* is its index in `words`."""

    space: Space
    words: np.ndarray  # integers (words,): their numbers in the space
    starts: np.ndarray  # int64 (words + 1,): the bounds of each word's uses

    positions: np.ndarray  # int32 (uses,), in `tokens`
    passages: np.ndarray  # int32 (uses,)
    weights: np.ndarray  # float32 (uses,): how many uses each stands for, relative to the word's others
    capitals: np.ndarray  # bool (uses,): it was written with a capital, although it opens no sentence

    tokens: np.ndarray  # int32: the words of the passages that have the uses
    bounds: np.ndarray  # int64 (passages + 1,), of `tokens`
    parts: np.ndarray  # int32 (passages,)
    units: np.ndarray  # int32 (passages,), counted from 0. No unit is in two parts
    origins: np.ndarray  # `_PASSAGE` (passages,): "slice" is a place in `entries`, "place" in its concordance
    entries: list[SliceEntry]

    @functools.cached_property
    def is_later(self) -> np.ndarray:
        """bool (uses,): it is not in the first part."""
        return (self.parts > 0)[self.passages]

    def of_word(self, place: int) -> np.ndarray:
        """int64: a word's uses."""
        return np.arange(self.starts[place], self.starts[place + 1])

    def contexts(self, uses: np.ndarray | slice) -> np.ndarray:
        """float32 (uses, 64)."""
        topics, neighbours = self.space.topics, self.space.neighbours
        return contexts_of(
            self.tokens, self.bounds, self.positions[uses], self.passages[uses], topics, neighbours
        )

    def around(self, uses: np.ndarray, distances: np.ndarray) -> np.ndarray:
        """int32 (uses, distances): the words at these distances, with `space.other` beyond the passage."""
        positions, passages = self.positions[uses, None] + distances, self.passages[uses, None]
        is_inside = (self.bounds[passages] <= positions) & (positions < self.bounds[passages + 1])
        return np.where(is_inside, self.tokens.take(positions, mode="clip"), self.space.other)


class Gatherer:
    """Takes slices one at a time, and holds only the passages in which it chose a use."""

    def __init__(self, space: Space, words: np.ndarray) -> None:
        """words: integers, the numbers of those whose uses are wanted."""
        self._space, self._words = space, words
        # By number, each word's place among those. All the others have the place after the last.
        self._places = np.full(space.other + 1, len(words), np.int32)
        self._places[words] = np.arange(len(words))
        self._entries: list[SliceEntry] = []
        self._tokens: list[np.ndarray] = []
        self._bounds: list[np.ndarray] = []
        self._passages: list[np.ndarray] = []
        self._uses: list[_Chosen] = []
        self._token_count = self._passage_count = 0

    def add_at_most(self, text: SliceText, part: int, most: int) -> None:
        """Choose about `most` uses of each word, or all of them."""
        concordance = text.concordance
        stands_for = text.is_evidence / concordance.chances
        counts = count_uses(concordance.tokens, concordance.bounds, stands_for, len(text.numbers))
        wanted_counts = np.bincount(self._places.take(text.numbers), counts, len(self._words) + 1)[:-1]
        self.add(text, part, most / np.maximum(wanted_counts, most))

    def add(self, text: SliceText, part: int, rates: np.ndarray, share: float = 1) -> None:
        """rates: for each word, the share of its uses to choose. share: that of the passages to look at."""
        concordance, tokens = text.concordance, text.concordance.tokens

        # 1. Choose the uses. Tokens are the concordance's own here, so the work does not grow with the space.
        place_by_token = self._places.take(text.numbers)
        rate_by_token = np.append(rates, 0).astype(np.float32).take(place_by_token)
        lots, chances = text.lots(), concordance.chances * np.float32(share)
        lots[~text.is_evidence | (lots > chances)] = np.inf
        positions, passages = choose_uses(tokens, concordance.bounds, lots, rate_by_token)

        # 2. Keep their passages.
        is_needed = np.zeros(len(concordance), bool)
        is_needed[passages] = True
        needed = np.flatnonzero(is_needed)
        kept_tokens, kept_bounds = take_passages(tokens, concordance.bounds, needed, text.numbers)
        known = np.empty(len(needed), _PASSAGE)
        known["slice"], known["place"], known["part"] = len(self._entries), needed, part
        known["document"] = mixed(concordance.fact("document")[needed], text.entry.start)
        known["unit"] = mixed(text.units()[needed], part)

        # 3. Describe the uses by where they are among all the passages that are kept.
        new_places, moves = np.zeros((2, len(concordance)), np.int32)
        new_places[needed] = self._passage_count + np.arange(len(needed))
        moves[needed] = self._token_count + kept_bounds[:-1] - concordance.bounds[needed]
        chosen_tokens = tokens.take(positions).astype(np.int64)
        stands_for = np.maximum(rate_by_token.take(chosen_tokens) / chances.take(passages), 1)
        uses = _Chosen(
            places=place_by_token.take(chosen_tokens),
            positions=positions + moves.take(passages),
            passages=new_places.take(passages),
            weights=stands_for * text.weights.take(passages),
            capitals=concordance.capitals().take(positions),
        )

        self._entries.append(text.entry)
        self._tokens.append(kept_tokens)
        self._bounds.append(kept_bounds)
        self._passages.append(known)
        self._uses.append(uses)
        self._token_count += len(kept_tokens)
        self._passage_count += len(needed)

    def finish(self) -> Uses:
        """At least one slice must have been added."""
        places, *fields = zip(*self._uses, strict=True)
        self._uses.clear()
        places, passages = np.concatenate(places), np.concatenate(self._passages)
        starts, targets = sorted_places(places, len(self._words))
        positions, passage_of_use, weights, capitals = (_placed(own, targets) for own in fields)
        return Uses(
            space=self._space,
            words=self._words,
            starts=starts,
            positions=positions,
            passages=passage_of_use,
            weights=weights,
            capitals=capitals,
            tokens=np.concatenate(self._tokens),
            bounds=joined_bounds(self._bounds),
            parts=np.ascontiguousarray(passages["part"]),
            units=np.unique(passages["unit"], return_inverse=True)[1].astype(np.int32),
            origins=passages,
            entries=self._entries,
        )


def _placed(parts: tuple[np.ndarray, ...], targets: np.ndarray) -> np.ndarray:
    """The parts joined, with each item moved to its target."""
    placed, start = np.empty(len(targets), parts[0].dtype), 0
    for part in parts:
        placed[targets[start : start + len(part)]] = part
        start += len(part)
    return placed
