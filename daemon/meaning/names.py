"""Tell names from other words: by their capitals or, where a text has lost those, by titles such as "mr"."""

from dataclasses import dataclass

import numpy as np

from ...kernels.uses import count_uses
from .sampling import UseSample

_CAPITALISED_WORD = 0.5  # of its uses have a capital
# A name has a capital in so many of its uses where it is commoner, or in so many more on one side.
_NAME_SHARE, _NAME_SHIFT = 0.75, 0.4
# Where more of the words than this have a capital, as German nouns do, one marks a name only if it is new.
_CAPITALISED_LANGUAGE = 0.33

# Only here are any language's words known.
_TITLES = ("mr", "mrs", "ms", "dr", "herr", "herrn", "mme", "mlle", "sr", "sra", "señor", "signor", "dhr")
# This share of a surname's uses follow a title or a first name, and this of a first name's precede a surname.
_SURNAME_SHARE, _FIRST_NAME_SHARE = 0.12, 0.25
_LEAST_USES = 10  # of a word that marks others as names


@dataclass(frozen=True)
class NameMarks:
    """How a text marks its names. The arrays are by word id, and all false if it has capitals."""

    capitalised_share: float  # of its common words
    precedes_surname: np.ndarray
    is_surname: np.ndarray

    @staticmethod
    def of(sample: UseSample, common_words: np.ndarray) -> "NameMarks":
        """common_words: indexes of some of the sample's words."""
        dictionary, tokens = sample.dictionary, sample.tokens
        is_capitalised = sample.shares(sample.capitals)[common_words] >= _CAPITALISED_WORD
        is_title = np.zeros(len(dictionary), bool)
        if is_capitalised.any():
            return NameMarks(float(is_capitalised.mean()), is_title, is_title)

        is_title[dictionary.ids(_TITLES)] = True
        is_title[dictionary.other] = False
        counts = count_uses(tokens, sample.bounds, np.ones(len(sample.parts), np.float32), len(dictionary))

        def are_often(some_tokens: np.ndarray, share: float) -> np.ndarray:
            is_often = np.bincount(some_tokens, minlength=len(dictionary)) >= share * counts
            return is_often & (counts >= _LEAST_USES) & (np.arange(len(counts)) != dictionary.other)

        is_surname = are_often(tokens[1:].compress(is_title.take(tokens[:-1])), _SURNAME_SHARE)
        is_first_name = are_often(tokens[:-1].compress(is_surname.take(tokens[1:])), _FIRST_NAME_SHARE)
        return NameMarks(0.0, is_title | is_first_name, is_surname)


def are_names(sample: UseSample, is_later: np.ndarray, rises: np.ndarray, marks: NameMarks) -> np.ndarray:
    """Tell which of a sample's words are names on one of two sides: bool (words,).

    is_later: bool (uses,). rises: (words,), positive for a word that is commoner on the second side.
    """
    capitals = sample.shares_by_side(sample.capitals, is_later)
    if marks.capitalised_share > _CAPITALISED_LANGUAGE:
        return np.ptp(capitals, axis=1) >= _CAPITALISED_WORD
    is_name = np.where(rises > 0, capitals[:, 1], capitals[:, 0]) >= _NAME_SHARE
    is_name |= (np.ptp(capitals, axis=1) >= _NAME_SHIFT) & (capitals.max(axis=1) >= _CAPITALISED_WORD)
    if not marks.capitalised_share:
        left, right = (sample.tokens.take(sample.positions + step, mode="clip") for step in (-1, 1))
        is_name |= sample.shares_by_side(marks.precedes_surname[left], is_later).max(axis=1) >= _SURNAME_SHARE
        is_name |= sample.shares_by_side(marks.is_surname[right], is_later).max(axis=1) >= _FIRST_NAME_SHARE
    return is_name
