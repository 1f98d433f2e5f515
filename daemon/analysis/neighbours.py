"""`similar` and `align`: the words nearest to a vector."""

from collections.abc import Collection

import numpy as np

from ..errors import DriftvecError
from ..store.reader import Reader
from ..store.snapshot import Snapshot
from .answer import Answer, Row
from .vectors import guess_notes, guesses_for


def similar(
    reader: Reader,
    snapshot: Snapshot,
    added: list[str],
    taken: list[str],
    vector: np.ndarray | None,
    k: int,
    guess: bool,
) -> Answer:
    """To the sum of the unit vectors of `added` and of `vector`, less those of `taken`.

    guess: a word that the snapshot lacks gets a vector from its spelling, and each row says whether one did.
    """
    lacking = [word for word in dict.fromkeys(added + taken) if guess and reader.row(snapshot, word) is None]
    guesses = guesses_for(reader, snapshot, lacking)
    for word in lacking:
        if not guesses[word].like:
            raise reader.unknown(word, f"slice {snapshot.name}, and no word there is like it", snapshot)
    added_rows, taken_rows = (
        [reader.require(snapshot, word) for word in words if word not in guesses] for words in (added, taken)
    )
    added_guesses, taken_guesses = ([word for word in words if word in guesses] for words in (added, taken))
    if (
        vector is None
        and sorted(added_rows) == sorted(taken_rows)
        and sorted(added_guesses) == sorted(taken_guesses)
    ):
        raise DriftvecError(
            "similar needs a word, a vector, or positive and negative words that do not cancel out"
        )

    total = sum(map(snapshot.unit, added_rows)) - sum(map(snapshot.unit, taken_rows))
    total += sum(guesses[word].unit for word in added_guesses)
    total -= sum(guesses[word].unit for word in taken_guesses)
    if vector is not None:
        total += _unit(vector, snapshot)
    unit = total / np.maximum(np.linalg.norm(total), 1e-30)
    rows = _ranking(snapshot, unit, k, skip=added_rows + taken_rows)
    if guess:
        rows = [row | {"guess": bool(lacking)} for row in rows]
    return Answer(rows, guess_notes(snapshot, lacking))


def align(reader: Reader, word: str, source: Snapshot, target: Snapshot, k: int) -> list[Row]:
    return _ranking(target, source.unit(reader.require(source, word)), k)


def _unit(vector: np.ndarray, snapshot: Snapshot) -> np.ndarray:
    """vector: float64, and finite."""
    dim = snapshot.vectors.shape[1]
    if len(vector) != dim:
        raise DriftvecError(f"the vector has {len(vector):,} numbers, and the store's have {dim}")
    if not vector.any():
        raise DriftvecError("the vector is all zeros, so no word is nearer to it than another")
    scaled = vector / np.abs(vector).max()  # or its length might overflow
    return (scaled / np.linalg.norm(scaled)).astype(np.float32)


def _ranking(snapshot: Snapshot, unit: np.ndarray, k: int, skip: Collection[int] = ()) -> list[Row]:
    return [
        {"word": snapshot.word(row), "score": score, "count": int(snapshot.counts[row])}
        for row, score in snapshot.nearest(unit, k, skip)
    ]
