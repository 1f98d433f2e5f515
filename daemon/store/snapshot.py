"""A slice's words, vectors and counts."""

import copy
import functools
from collections.abc import Iterator
from itertools import repeat

import numpy as np

from ...actors.drift.heartbeat import Heartbeat, stored_heartbeat
from ...actors.drift.statistics import StoredUsage
from ...actors.shared.messages import NamedArrays
from .arrayfile import ArrayFile
from .late_counts import LateCounts
from .stored_vectors import StoredVectors, norms_of

# `neighbours` looks among this many words, for this many rows at a time.
_MOST_USED_WORDS = 10_000
_ROWS_AT_ONCE = 500
_SHORT_WORD = 4  # characters


class Snapshot:
    """One slice's file. A row here is a word's place in this snapshot, not its row in the model.

    Words are looked up in their stored form, since building a dict would take longer than a query. In that
    form a newline comes before and after each word.
    """

    def __init__(self, name: str, file: ArrayFile) -> None:
        self.name = name
        self.file = file
        self.base: Snapshot | None = None  # for a difference, the whole snapshot that it builds on
        self.late: LateCounts | None = None

    @functools.cached_property
    def stored_vectors(self) -> StoredVectors:
        """Those of a whole snapshot."""
        return StoredVectors.of_file(self.file)

    @property
    def dim(self) -> int:
        return (self.base or self).stored_vectors.numbers.shape[1]

    @property
    def vectors(self) -> np.ndarray:
        """float32 (words, dim), the most frequent word first. Each call makes the table anew."""
        return self.stored_vectors.all()

    @property
    def stored_counts(self) -> np.ndarray:
        """int64 (words,): occurrences in the text that came while the slice was open."""
        return self.file["counts"]

    @functools.cached_property
    def counts(self) -> np.ndarray:
        """int64 (words,): occurrences in this slice."""
        return (
            self.stored_counts + self.late.of_each(self.spaced_words()) if self.late else self.stored_counts
        )

    def with_late_counts(self, late: LateCounts) -> "Snapshot":
        """The same words and vectors, with counts that include the slice's late text."""
        snapshot = copy.copy(self)
        snapshot.late = late
        for from_counts in ("counts", "_most_used"):
            vars(snapshot).pop(from_counts, None)
        return snapshot

    def vectors_of(self, rows: np.ndarray) -> np.ndarray:
        """float32 (rows, dim)."""
        return self.stored_vectors.take(rows)

    def stored_in_parts(self, rows: np.ndarray) -> Iterator[tuple[np.ndarray, StoredVectors]]:
        """Those rows' vectors as they are stored. Each part comes with its indexes in `rows`."""
        yield np.arange(len(rows)), self.stored_vectors.of_rows(rows)

    def vector(self, row: int) -> np.ndarray:
        """float32 (dim,)."""
        return self.vectors_of(np.array([row]))[0]

    def count(self, row: int) -> int:
        return int(self.stored_counts[row]) + (self.late.of(self.word(row)) if self.late else 0)

    @property
    def statistics(self) -> NamedArrays:
        """Has the arrays of the context sums and of the heartbeat graph, if the store keeps them."""
        return self.file

    @property
    def usage(self) -> StoredUsage:
        """The statistics of the drift test, for the words that this slice used."""
        return StoredUsage(self.statistics)

    @property
    def heartbeat(self) -> Heartbeat:
        """The pairs of words that came together more often than in the slice before. It needs the graphs."""
        return stored_heartbeat(self.statistics)

    @functools.cached_property
    def _spellings(self) -> bytes:
        return self.file["words"].tobytes()

    @functools.cached_property
    def _newlines(self) -> np.ndarray:
        return np.flatnonzero(self.file["words"] == ord("\n"))

    @property
    def slot_count(self) -> int:
        return len(self._newlines) - 1

    @functools.cached_property
    def slots(self) -> np.ndarray:
        """int64 (words,): each row's slot, as `difference.py` defines that."""
        return np.arange(self.slot_count)

    def words(self) -> list[str]:
        return self._spellings.decode().split("\n")[1:-1]

    def spaced_words(self) -> bytes:
        """The words in UTF-8, each followed by a space."""
        return self.spaced_words_of_slots()

    def spaced_words_of_slots(self) -> bytes:
        """The same, with those that a chain has dropped."""
        return self._spellings[1:].replace(b"\n", b" ")

    def word(self, row: int) -> str:
        return self._spellings[self._newlines[row] + 1 : self._newlines[row + 1]].decode()

    def row(self, word: str) -> int | None:
        """The row of a word that is spelled as the store spells it, or None if it is not here."""
        spelled = f"\n{word}\n".encode(errors="surrogatepass")
        # A chain has a word twice if it was dropped and came back. Elsewhere, common words are at the start.
        offset = self._spellings.rfind(spelled) if self.base else self._spellings.find(spelled)
        if offset < 0 or "\n" in word:
            return None
        return int(self._newlines.searchsorted(offset))

    def near_spellings(self, word: str) -> list[str]:
        """Up to three words that a slip or two would turn into this one, the nearest first."""
        from rapidfuzz import distance, process

        slips = 1 if len(word) <= _SHORT_WORD else 2
        found = process.extract(word, self.words(), scorer=distance.OSA.distance, score_cutoff=slips, limit=3)
        return [near for near, _, _ in found]

    def rows_of(self, words: list[str]) -> np.ndarray:
        """int64 (words,), with -1 for a word that is not here."""
        if len(words) == 1:  # Searching for it is quicker than reading all the words.
            row = self.row(words[0])
            return np.array([-1 if row is None else row])
        row_of = {word: row for row, word in enumerate(self.words())}
        return np.fromiter(map(row_of.get, words, repeat(-1)), np.int64, len(words))

    def units(self, rows: np.ndarray) -> np.ndarray:
        """float32 (rows, dim): those rows' vectors, scaled to length 1."""
        vectors = self.vectors_of(rows)
        vectors /= norms_of(vectors)[:, None]
        return vectors

    def unit(self, row: int) -> np.ndarray:
        """float32 (dim,): the row's vector, scaled to length 1."""
        return self.units(np.array([row]))[0]

    def cosines(self, unit: np.ndarray) -> np.ndarray:
        """float32 (words,): every word's cosine with a vector of length 1."""
        return np.clip(self.stored_vectors.cosines(unit), -1, 1)

    @functools.cached_property
    def _most_used(self) -> tuple[np.ndarray, np.ndarray]:
        """The rows of the words that this slice used most, and their unit vectors."""
        rows = np.argsort(-self.counts, kind="stable")[:_MOST_USED_WORDS]
        return rows, self.units(rows)

    def neighbours(self, rows: np.ndarray, k: int) -> np.ndarray:
        """int64 (rows, k or fewer): for each row, the nearest among the slice's most used words."""
        candidates, candidate_units = self._most_used
        k = min(k, len(candidates) - 1)
        if k < 1:
            return np.zeros((len(rows), 0), np.int64)
        found = [np.zeros((0, k), np.int64)]
        for batch in np.array_split(rows, len(rows) // _ROWS_AT_ONCE + 1):
            distances = -self.units(batch) @ candidate_units.T
            distances[batch[:, None] == candidates] = np.inf  # a word is not its own neighbour
            nearest = np.argpartition(distances, k, axis=1)[:, :k]
            order = np.take_along_axis(distances, nearest, axis=1).argsort(axis=1)
            found.append(candidates[np.take_along_axis(nearest, order, axis=1)])
        return np.concatenate(found)
