"""How far words' counts are those of independent uses: repeats inflate them, and words come in bursts."""

import itertools
from collections.abc import Sequence

import numpy as np

from ....actors.shared.runs import take_runs
from ....actors.text.words import Words
from ....kernels.edges import cooccurrences
from ....kernels.uses import CLUSTERS, COUNT, PRODUCTS, SQUARES
from ...store.reader import Reader
from ...store.schema import SliceEntry
from .labels import are_fragments
from .slice_text import SliceText, empty_tally
from .space import Space
from .units import FEW_FILES_NOTE, are_files_too_few
from .uses import Gatherer

_USES_LOOKED_AT = 30  # in each slice


class Burstiness:
    """Of some words in two spans."""

    def __init__(self, reader: Reader, spans: Sequence[list[SliceEntry]], words: list[str]) -> None:
        self._reader, self._spans = reader, spans
        self._space = space = Space.of(reader.snapshot("latest"), [Words.of(words)])
        originals, everything = np.array([[empty_tally(space)] * 2] * 2)
        squared_sizes = 0.0
        self.notes = []
        for side, entries in enumerate(spans):
            cuts_files = are_files_too_few(map(reader.concordance, entries))
            self.notes = [FEW_FILES_NOTE] if cuts_files else self.notes
            for entry in entries:
                text = SliceText.whole(entry, reader.concordance(entry), space, cuts_files)
                squared_sizes += text.count(text.is_evidence, text.units(), originals[side])
                text.count(~text.is_evidence, text.units(), everything[side])
        everything += originals

        numbers, both = space.numbers_of(words), originals.sum(axis=0)
        # (2, words) and (2,): on each side, the share of each word's uses, and of all, that are no repeat.
        self.original_shares = _ratio(originals[:, numbers, COUNT], everything[:, numbers, COUNT])
        self.original_text = _ratio(originals[:, :, COUNT].sum(axis=1), everything[:, :, COUNT].sum(axis=1))
        # float64 (words,): the variance of a count over what it would be if each use were independent.
        rates = both[numbers, COUNT] / max(both[:, COUNT].sum(), 1)
        scatter = both[numbers, SQUARES] - 2 * rates * both[numbers, PRODUCTS] + rates**2 * squared_sizes
        self.dispersions = np.maximum(_ratio(scatter, both[numbers, COUNT]), 1)

    def fragments(self, words: list[str]) -> set[str]:
        """Those of some of the words that their uses show to be halves of words."""
        gatherer = Gatherer(self._space, self._space.numbers_of(words))
        for side, entries in enumerate(self._spans):
            for entry in entries:
                text = SliceText.whole(entry, self._reader.concordance(entry), self._space)
                gatherer.add_at_most(text, side, _USES_LOOKED_AT)
        return set(itertools.compress(words, are_fragments(gatherer.finish())))


class Repeats:
    """What repeated passages add to one slice. Words are known by their rows in its snapshot."""

    def __init__(self, reader: Reader, entry: SliceEntry) -> None:
        snapshot, concordance = reader.load(entry), reader.concordance(entry)
        self._entry, self._window = entry, reader.manifest.settings.window
        self._text = text = SliceText.whole(entry, concordance, Space.of(snapshot))
        originals, repeats = empty_tally(text.space), empty_tally(text.space)
        text.count(text.is_evidence, concordance.fact("document"), originals)
        text.count(~text.is_evidence, concordance.fact("document"), repeats)
        # float64 (rows,): the documents in which a word's use is no repeat, and those uses' share of all.
        self.original_documents = originals[:-1, CLUSTERS]
        self.original_shares = _ratio(originals[:-1, COUNT], originals[:-1, COUNT] + repeats[:-1, COUNT])

    def rates(self, ends: np.ndarray) -> np.ndarray:
        """For pairs of rows, (pairs, 2), how often the two come together in repeats, in a million tokens."""
        concordance, space = self._text.concordance, self._text.space
        if not concordance.is_repeat.any():
            return np.zeros(len(ends))
        tokens, bounds = take_runs(self._text.tokens, concordance.bounds, concordance.is_repeat)
        is_node = np.zeros(space.other + 1, bool)
        is_node[ends] = True
        found = np.sort(cooccurrences(tokens, bounds, is_node, self._window))
        keys = ends.min(axis=1).astype(np.int64) << 32 | ends.max(axis=1)
        counts = found.searchsorted(keys, side="right") - found.searchsorted(keys)
        return counts * (1 / concordance.chances[concordance.is_repeat]).mean() * 1e6 / self._entry.tokens


def _ratio(parts: np.ndarray, wholes: np.ndarray) -> np.ndarray:
    """1 where the whole is 0."""
    return np.divide(parts, wholes, out=np.ones(parts.shape), where=wholes > 0)
