"""A slice's words, vectors and counts."""

import functools
from itertools import repeat

import numpy as np

from ...actors.messages import Lexicon, NonFiniteError, State
from .arrayfile import ArrayFile

_CENTRE_POWER = 0.5
_WORDS_PER_CENTRE = 500


def snapshot_arrays(lexicon: Lexicon, groups: list[np.ndarray]) -> State:
    """The arrays of a snapshot, from each group's float32 (rows, dim) vectors.

    Negative sampling gives all vectors a common offset, which says nothing about meaning. Each group draws
    its own negatives and so has an offset of its own. It is estimated with more weight on the words in
    current use, because the others lag behind it.
    """
    vectors = np.empty((len(lexicon.rows), groups[0].shape[1]), np.float32)
    weights = np.maximum(lexicon.recent, 1e-30) ** _CENTRE_POWER
    members = [np.flatnonzero(lexicon.rows % len(groups) == group) for group in range(len(groups))]
    for places, table in zip(members, groups, strict=True):
        vectors[places] = table[lexicon.rows[places] // len(groups)]
    if not np.isfinite(vectors).all():
        raise NonFiniteError("a snapshot would hold a vector that is not finite")
    # A handful of words have no offset to tell from their meaning, and a word alone would be left at zero.
    for places in members if min(map(len, members)) >= _WORDS_PER_CENTRE else [np.arange(len(vectors))]:
        if len(places) > 2:
            # einsum, unlike BLAS, adds in the same order whatever the number of threads.
            centre = np.einsum("w,wd->d", weights[places] / weights[places].sum(), vectors[places])
            vectors[places] -= centre.astype(np.float32)
    words = np.frombuffer("".join(["\n", *(word + "\n" for word in lexicon.words)]).encode(), np.uint8)
    return {"words": words, "vectors": vectors, "counts": lexicon.counts}


class Snapshot:
    """Words are looked up in their stored form, since building a dict would take longer than a query."""

    def __init__(self, name: str, file: ArrayFile) -> None:
        self.name = name
        self._file = file

    @property
    def vectors(self) -> np.ndarray:
        """float32 (words, dim), the most frequent word first."""
        return self._file["vectors"]

    @property
    def counts(self) -> np.ndarray:
        """int64 (words,): occurrences in this slice."""
        return self._file["counts"]

    @functools.cached_property
    def _spellings(self) -> bytes:
        return self._file["words"].tobytes()

    @functools.cached_property
    def _breaks(self) -> np.ndarray:
        return np.flatnonzero(self._file["words"] == ord("\n"))

    @functools.cached_property
    def _norms(self) -> np.ndarray:
        return np.maximum(np.sqrt(np.einsum("wd,wd->w", self.vectors, self.vectors)), 1e-30)

    def words(self) -> list[str]:
        return self._spellings.decode().split("\n")[1:-1]

    def word(self, row: int) -> str:
        return self._spellings[self._breaks[row] + 1 : self._breaks[row + 1]].decode()

    def row(self, word: str) -> int | None:
        at = self._spellings.find(f"\n{word}\n".encode(errors="surrogatepass"))
        return int(self._breaks.searchsorted(at)) if at >= 0 and "\n" not in word else None

    def rows_of(self, words: list[str]) -> np.ndarray:
        """int64 (words,), with -1 for a word that is not here."""
        row_of = {word: row for row, word in enumerate(self.words())}
        return np.fromiter(map(row_of.get, words, repeat(-1)), np.int64, len(words))

    def units(self, rows: np.ndarray) -> np.ndarray:
        return self.vectors[rows] / self._norms[rows, None]

    def unit(self, row: int) -> np.ndarray:
        return self.vectors[row] / self._norms[row]

    def cosines(self, unit: np.ndarray) -> np.ndarray:
        return np.clip(self.vectors @ unit / self._norms, -1, 1)

    def nearest(self, unit: np.ndarray, k: int, skip: int | None = None) -> list[tuple[int, float]]:
        """The rows with the greatest cosine to a unit vector, best first, with those cosines."""
        scores = self.cosines(unit)
        best = np.argpartition(-scores, k)[: k + 1] if k + 1 < len(scores) else np.arange(len(scores))
        best = best[np.lexsort((best, -scores[best]))]
        return [(row, float(scores[row])) for row in best.tolist() if row != skip][:k]
