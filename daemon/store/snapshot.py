"""A slice's words, vectors and counts."""

import functools
from collections.abc import Collection, Iterator
from itertools import islice, repeat

import numpy as np

from ...actors.drift.heartbeat import Heartbeat, stored_heartbeat
from ...actors.drift.statistics import StoredUsage
from ...actors.shared.messages import Lexicon
from ...actors.shared.settings import Settings
from ...actors.shared.vectors import interleaved, spans
from .arrayfile import ArrayFile, Arrays

_BUSIEST = 10_000


def snapshot_arrays(lexicon: Lexicon, settings: Settings, parts: Iterator[np.ndarray]) -> Arrays:
    yield "words", np.frombuffer(b"\n" + lexicon.spellings.tobytes().replace(b" ", b"\n"), np.uint8)
    for span in spans(settings):
        yield "vectors", interleaved(lexicon.rows[span], islice(parts, settings.groups), settings)
    yield "counts", lexicon.counts


class Snapshot:
    """Words are looked up in their stored form, since building a dict would take longer than a query."""

    def __init__(self, name: str, file: ArrayFile) -> None:
        self.name = name
        self.file = file

    @property
    def vectors(self) -> np.ndarray:
        """float32 (words, dim), the most frequent word first."""
        return self.file["vectors"]

    @property
    def counts(self) -> np.ndarray:
        """int64 (words,): occurrences in this slice."""
        return self.file["counts"]

    @property
    def usage(self) -> StoredUsage:
        """The statistics of the drift test, for the words that this slice used."""
        return StoredUsage(self.file)

    @property
    def heartbeat(self) -> Heartbeat:
        """The pairs of words that came together more often than in the slice before. It needs the graphs."""
        return stored_heartbeat(self.file)

    @functools.cached_property
    def _spellings(self) -> bytes:
        return self.file["words"].tobytes()

    @functools.cached_property
    def _breaks(self) -> np.ndarray:
        return np.flatnonzero(self.file["words"] == ord("\n"))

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

    @functools.cached_property
    def _busiest(self) -> tuple[np.ndarray, np.ndarray]:
        rows = np.argsort(-self.counts, kind="stable")[:_BUSIEST]
        return rows, self.units(rows)

    def neighbours(self, rows: np.ndarray, k: int) -> np.ndarray:
        """int64 (rows, k or fewer): for each row, the nearest among the slice's most used words."""
        pool, units = self._busiest
        k = min(k, len(pool) - 1)
        found = [np.zeros((0, k), np.int64)]
        for part in np.array_split(rows, len(rows) // 500 + 1):
            distances = -self.units(part) @ units.T
            distances[part[:, None] == pool] = np.inf
            best = np.argpartition(distances, k, axis=1)[:, :k]
            found.append(
                pool[np.take_along_axis(best, np.take_along_axis(distances, best, 1).argsort(axis=1), 1)]
            )
        return np.concatenate(found)

    def nearest(self, unit: np.ndarray, k: int, skip: Collection[int] = ()) -> list[tuple[int, float]]:
        """The rows with the greatest cosine to a unit vector, best first, with those cosines."""
        scores = self.cosines(unit)
        most = k + len(skip)
        best = np.argpartition(-scores, most)[:most] if most < len(scores) else np.arange(len(scores))
        best = best[np.lexsort((best, -scores[best]))]
        return [(row, float(scores[row])) for row in best.tolist() if row not in skip][:k]
