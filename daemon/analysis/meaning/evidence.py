"""What shows a reader how a word was used: the words in its company, and passages."""

import numpy as np

from ...store.reader import Reader
from ..answer import Row
from ..examples import example
from ..kinds import kind_of_spelling
from .uses import Uses

_NEAR = np.array([distance for distance in range(-8, 9) if distance])
_LEAST_UNITS_NEAR = 2
# By Zipf's law, a word's share of all tokens is about this divided by its rank.
_ZIPF = 0.1


def typical_words(
    uses: Uses, own: np.ndarray, others: np.ndarray, count: int, frequencies: np.ndarray | None = None
) -> list[str]:
    """The words that are near some uses of a word more often than near its others, and than in any text.

    own, others: int64, the uses.
    frequencies: by number, each word's share of the tokens where `own` are from.
    """
    if not len(own):
        return []
    near, observed = _units_near(uses, own)
    chance = _ZIPF / (near + 1.0) if frequencies is None else frequencies[near]
    expected = chance * len(_NEAR) * len(own)
    if len(others):
        near_others, counts = _units_near(uses, others)
        by_number = np.bincount(near_others, counts, uses.space.other + 1)
        expected = np.maximum(expected, by_number[near] * len(own) / len(others))
    expected += 0.5
    # The deviance of a Poisson count, where it is above its expectation.
    surprise = np.where(observed > expected, observed * np.log(observed / expected) - observed + expected, 0)
    is_candidate = (surprise > 0) & (observed >= _LEAST_UNITS_NEAR) & (near >= uses.space.common)
    is_candidate &= (near < uses.space.known) & (near != uses.tokens[uses.positions[own[0]]])
    best = near[is_candidate][np.argsort(-surprise[is_candidate], kind="stable")][: 3 * count]
    return [word for word in uses.space.spelled(best) if not kind_of_spelling(word)][:count]


def _units_near(uses: Uses, own: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The numbers of the words near some uses, and in how many units each is so."""
    units = uses.units[uses.passages[own]].astype(np.int64)
    pairs = np.sort((uses.around(own, _NEAR).astype(np.int64) << 32 | units[:, None]).ravel())
    return np.unique(pairs[np.diff(pairs, prepend=-1) != 0] >> 32, return_counts=True)


def best_examples(
    reader: Reader, uses: Uses, own: np.ndarray, fits: np.ndarray, count: int, shown: set[str]
) -> list[Row]:
    """The passages of the uses that fit best, no two from one document.

    own: int64, uses of one word. fits: a number for each.
    shown: texts not to give again, to which these are added.
    """
    examples: list[Row] = []
    documents: set[int] = set()
    for use in own[np.argsort(-fits, kind="stable")]:
        if len(examples) == count:
            break
        origin = uses.origins[uses.passages[use]]
        if origin["document"] in documents:
            continue
        [word] = uses.space.spelled(uses.tokens[uses.positions[[use]]])
        found = example(reader, uses.entries[origin["slice"]], int(origin["place"]), word)
        if found["text"] not in shown:
            examples.append(found)
            documents.add(int(origin["document"]))
            shown.add(found["text"])
    return examples


def contrasting_examples(
    reader: Reader,
    uses: Uses,
    sides: tuple[np.ndarray, np.ndarray],
    move: np.ndarray,
    count: int,
    shown: set[str],
) -> dict[str, list[Row]]:
    """From the uses before and after a change, those that lie farthest towards their own side.

    move: (64,), the direction of the change.
    """
    return {
        name: best_examples(reader, uses, own, sign * (uses.contexts(own) @ move), count, shown)
        for name, own, sign in zip(("before", "after"), sides, (-1, 1), strict=True)
    }
