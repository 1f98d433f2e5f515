"""Telling from a word's uses what kind of change it had. No rule here knows any language's words."""

import numpy as np

from ....kernels.constructions import LONGEST
from ..kinds import FRAGMENT, NAME, PHRASE, SENSE, kind_of_spelling
from .measuring import Measures
from .uses import Uses

# One construction carries a change if its share of the word's uses moved by this much.
_PHRASE_SHIFT = 0.3
_NAME_SHARE = 0.5  # of the uses, with a capital
# Where more of the words than this have a capital, as German nouns do, one marks a name only if it is new.
_CAPITALISED_LANGUAGE = 0.33
# A word that is nearly always followed by a lone letter is half of one, like the "isn" of "isn t".
_FRAGMENT_SHARE = 0.8
_LETTERS_AMONG = 2000  # of the commonest words


def kinds_of(uses: Uses, measures: Measures, words: list[str]) -> list[str]:
    """For each word, the kind of its change from part 0 to part 1."""
    if not words:
        return []
    capitals = _shares_by_side(uses, uses.capitals)
    if np.mean(capitals.min(axis=1) >= _NAME_SHARE) > _CAPITALISED_LANGUAGE:
        is_name = np.ptp(capitals, axis=1) >= _NAME_SHARE
    else:
        is_name = capitals.max(axis=1) >= _NAME_SHARE
    is_fragment = are_fragments(uses)
    by_use = np.select(
        [is_fragment, is_name, measures.shifts >= _PHRASE_SHIFT], [FRAGMENT, NAME, PHRASE], SENSE
    )
    return [kind_of_spelling(word) or kind for word, kind in zip(words, by_use.tolist(), strict=True)]


def leading_phrase(uses: Uses, measures: Measures, place: int) -> str:
    """The construction whose share of a word's uses moved most, with the word in it."""
    use, step = measures.leaders[place].tolist()
    [numbers] = uses.around(np.array([use]), step * np.arange(LONGEST + 1)).tolist()
    length = 2
    while length <= LONGEST and uses.space.classes[numbers[length - 1]] < uses.space.common:
        length += 1
    return " ".join(uses.space.spelled(np.array(numbers[:length][::step])))


def are_fragments(uses: Uses) -> np.ndarray:
    """bool (words,): whether each is half of a word, on either side."""
    return _shares_by_side(uses, _precedes_letter(uses)).max(axis=1) >= _FRAGMENT_SHARE


def _precedes_letter(uses: Uses) -> np.ndarray:
    """bool (uses,)."""
    is_letter = np.zeros(uses.space.other + 1, bool)
    commonest = uses.space.spelled(np.arange(min(_LETTERS_AMONG, uses.space.known)))
    is_letter[: len(commonest)] = [
        word.isalpha() and kind_of_spelling(word) == FRAGMENT for word in commonest
    ]
    return is_letter.take(uses.tokens.take(uses.positions + 1, mode="clip"))


def _shares_by_side(uses: Uses, is_so: np.ndarray) -> np.ndarray:
    """(words, 2): on each side, the share of a word's uses for which `is_so`, bool (uses,), is true."""
    is_later = uses.is_later

    def count(flags: np.ndarray) -> np.ndarray:
        # `reduceat` gives a word without uses the flag of the next use, so the end needs one too.
        return np.add.reduceat(np.append(flags, False), uses.starts[:-1], dtype=np.int32) * (sizes > 0)

    sizes = np.diff(uses.starts)
    later, later_so, all_so = count(is_later), count(is_so & is_later), count(is_so)
    return np.column_stack([all_so - later_so, later_so]) / np.maximum(
        np.column_stack([sizes - later, later]), 1
    )
