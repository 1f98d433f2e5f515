"""The test of meaning for every word that has enough evidence on both sides."""

from collections.abc import Sequence

import numpy as np
from threadpoolctl import threadpool_limits

from ....kernels.moments import CONTEXT
from ....kernels.uses import CLUSTERS, COUNT
from ...store.reader import Reader
from ..answer import CONCORDANCE, Row
from ..kinds import PHRASE
from ..tested import LEAST_EVIDENCE
from .difference import Difference
from .evidence import contrasting_examples, typical_words
from .labels import kinds_of, leading_phrase
from .measuring import measure
from .shared_drift import LEAST_WORDS, less_predicted, precisions
from .sides import Sides
from .slice_text import empty_tally
from .uses import Gatherer, Uses

# A word's uses are sampled down to so many on its smaller side, and at most 4 times that on the other.
# With more, the slight drift that all real language has would put the commonest words first.
_MOST_USES, _MOST_IMBALANCE = 1000, 4
# These two bound a question's time and memory.
_MOST_USES_IN_ALL = 7_000_000
_MOST_TOKENS = 80_000_000
# The score of a change that is smaller than this is damped, down to a half. It may be sure, but it is slight.
_SLIGHT_CHANGE, _MOST_DAMPING = 0.1, 0.5
_SHOWN_WORDS, _EXAMPLES = 5, 2


class MeaningComparison:
    """It is a `Tested`."""

    test, is_warm_up = CONCORDANCE, False

    def __init__(
        self, reader: Reader, sides: Sides, asked: Sequence[str], is_plain: bool, other_words: int = 0
    ) -> None:
        """is_plain: find any difference of contexts, also one that a phrase or a whole topic carries.

        other_words: test only about so many besides those asked for, spread over all frequencies. 0 is all.
        """
        self._reader, self._space, self.notes = reader, sides.space, sides.notes

        # 1. Count every word, and sample the uses of those that are common enough.
        self._tallies = np.array([empty_tally(self._space)] * 2)
        for side, text in sides.texts():
            text.count(text.weights > 0, text.concordance.fact("document"), self._tallies[side])
        self._uses = uses = self._sample(sides, self._space.numbers_of(asked), other_words)

        # 2. Measure their contexts, and keep the words that have enough units.
        offsets = np.zeros((2, CONTEXT), np.float32)
        self._measures = measures = measure(uses, offsets, discounts_constructions=not is_plain)
        everything = Difference(measures.moments[:, 0], measures.moments[:, 1])
        self._units_sampled = everything.units
        is_shown = self._tallies[:, uses.words, COUNT].sum(axis=0) >= reader.manifest.settings.min_count
        self._places = places = np.flatnonzero(everything.is_testable & is_shown)
        difference = Difference(measures.moments[places, 0], measures.moments[places, 1])
        centres = measures.centres[places]

        # 3. Take out what all words did together, and what whole topics did.
        backgrounds = np.zeros(CONTEXT), np.zeros(CONTEXT)
        self._moves = difference.move
        if len(places) >= LEAST_WORDS:
            weights = precisions(difference.noise)
            backgrounds = weights @ (centres + difference.means[0]), weights @ (centres + difference.means[1])
            self._moves = difference.move - (backgrounds[1] - backgrounds[0])
            if not is_plain:
                with threadpool_limits(1):  # as in `Space`
                    self._moves = less_predicted(self._moves, centres, weights)

        # 4. Judge what is left.
        self.significance = difference.scores(self._moves, measures.concentrations[places])
        self.change, beyond_noise = difference.changes(centres, backgrounds)
        damping = np.sqrt(np.clip(beyond_noise / _SLIGHT_CHANGE, _MOST_DAMPING**2, 1))
        self.score = self.significance if is_plain else self.significance * damping
        self.effect = difference.effects(self._moves)
        self.units = difference.units
        self.documents = self._tallies[:, uses.words[places], CLUSTERS].astype(np.int64)
        words = self._space.spelled(uses.words)
        kinds = kinds_of(uses, measures, words)
        self.words, self.kinds = [words[place] for place in places], [kinds[place] for place in places]

    def _sample(self, sides: Sides, asked: np.ndarray, other_words: int) -> Uses:
        is_candidate = self._tallies[:, :, CLUSTERS].min(axis=0) >= LEAST_EVIDENCE
        if other_words:
            is_candidate &= is_candidate.cumsum() % max(is_candidate.sum() // other_words, 1) == 0
        is_candidate[asked] = True
        words = np.flatnonzero(is_candidate[: self._space.other])
        counts = np.maximum(self._tallies[:, words, COUNT], 1)
        # Both sides have the same rate, or their constructions would be counted differently.
        sizes, most = np.maximum(counts.min(axis=0), counts.max(axis=0) / _MOST_IMBALANCE), _MOST_USES
        while (np.minimum(most / sizes, 1) * counts).sum() > _MOST_USES_IN_ALL and most > 2 * LEAST_EVIDENCE:
            most *= 0.9
        gatherer = Gatherer(self._space, words)
        for side, text in sides.texts():
            gatherer.add(
                text, side, np.minimum(most / sizes, 1), share=min(_MOST_TOKENS / max(sides.tokens, 1), 1)
            )
        return gatherer.finish()

    def evidence(self, place: int) -> Row:
        uses, sampled = self._uses, self._places[place]
        own = uses.of_word(sampled)
        is_later = uses.parts[uses.passages[own]] > 0
        before, after = own[~is_later], own[is_later]
        frequencies = [counts / counts.sum() for counts in self._tallies[:, :, COUNT]]
        return {
            "before": typical_words(uses, before, after, _SHOWN_WORDS, frequencies[0]),
            "after": typical_words(uses, after, before, _SHOWN_WORDS, frequencies[1]),
            "phrase": leading_phrase(uses, self._measures, sampled) if self.kinds[place] == PHRASE else None,
            "examples": contrasting_examples(
                self._reader, uses, (before, after), self._moves[place], _EXAMPLES, set()
            ),
        }

    def evidence_for(self, word: str) -> tuple[list[int], list[int]]:
        [number] = self._space.numbers_of([word])
        units = self._units_sampled[:, self._uses.words.searchsorted(number)]
        return self._tallies[:, number, CLUSTERS].astype(int).tolist(), units.tolist()
