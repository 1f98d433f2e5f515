"""A slice's vectors, estimated again from its words' contexts, in the manner of à la carte embedding.

A snapshot lags behind its slice, is noisy for rare words, and knows no later text. Khodak et al. (2018) show
that one linear map takes the mean of a word's contexts to its vector. Here the contexts come from the
concordances of the slice and of those beside it. They are measured in the *frame*: each word's mean vector
over the store's whole life. Every slice has the same frame, so their estimates can be compared.
"""

import contextlib
import statistics
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import cachetools
import numpy as np
from threadpoolctl import threadpool_limits
from zlib_ng.zlib_ng import crc32

from ...actors.evidence.stored import StoredConcordance
from ...actors.text.words import Words
from ...kernels.hindsight import add_units, add_windows
from ...kernels.simd import width_marker
from ...kernels.tables import aligned_zeros
from ..errors import DriftvecError
from ..store.reader import DeletedError, Reader
from ..store.schema import FileEntry, SliceEntry
from ..store.snapshot import Snapshot
from .answer import missing_concordance

# The frame is the mean of at most so many snapshots, or of fewer if they would hold more numbers than this.
_FRAME_SNAPSHOTS, _FRAME_NUMBERS = 16, 200_000_000
_WINDOW = 5  # tokens on each side
# The contexts of so many slices on each side count too, each by this share of the nearer one's weight.
_REACH, _SIDE_WEIGHT = 2, 0.5
# Beside a word's contexts, the vector that it has already counts as so many uses.
_PRIOR_USES = 20
# The map is fitted to the most used words. One with so many uses has half of the greatest weight.
_FITTED_WORDS, _HALF_WEIGHT_USES = 20_000, 100
_RIDGE = 1e-4  # as a share of the contexts' variance
_REMEMBERED_BYTES = 128 << 20


@dataclass(frozen=True)
class Inputs:
    """All that an estimate depends on. An entry has its files' checksums."""

    entry: SliceEntry
    frame: tuple[SliceEntry, ...]
    near: tuple[tuple[SliceEntry, float], ...]  # the slices whose contexts count, each with its weight

    @classmethod
    def of(cls, reader: Reader, entry: SliceEntry) -> "Inputs":
        return cls(entry, _frame_slices(reader), _near_slices(reader, entry))


def in_hindsight(reader: Reader, entry: SliceEntry) -> tuple[Snapshot, int]:
    """The slice's words and counts with new vectors of length 1, and a checksum of their inputs."""
    if cause := missing_concordance(reader, [entry]):
        raise DriftvecError(
            f"hindsight is estimated from the concordance, and {cause}. Leave out --hindsight"
        )
    return _remembered_estimate(reader, Inputs.of(reader, entry))


def _frame_slices(reader: Reader) -> tuple[SliceEntry, ...]:
    """Slices at even steps. The step is a power of two, so the choice seldom changes as a store grows."""
    slices = reader.manifest.slices
    numbers = max(slices[-1].words, 1) * reader.manifest.settings.dim
    most = min(max(_FRAME_NUMBERS // numbers, 2), _FRAME_SNAPSHOTS)
    if len(slices) <= most:
        return tuple(slices)
    closed, step = [entry for entry in slices if entry.closed], 1
    while len(closed) // step > most:
        step *= 2
    return tuple(closed[step - 1 :: step])


def _near_slices(reader: Reader, entry: SliceEntry) -> tuple[tuple[SliceEntry, float], ...]:
    """A slice with far more text than its fellows is scaled down to their size, or it would drown them."""
    slices = reader.manifest.slices
    place = slices.index(entry)
    sizes = {
        other: max(concordance.tokens, 1)
        for other in range(max(place - _REACH, 0), min(place + _REACH + 1, len(slices)))
        if (concordance := slices[other].concordance)
    }
    usual = max(sizes[place], statistics.median(sizes.values()))
    return tuple(
        (slices[other], _SIDE_WEIGHT ** abs(other - place) * min(usual / size, 1))
        for other, size in sizes.items()
    )


def _remembered_size(estimated: tuple[Snapshot, int]) -> int:
    """However large they are, there is room for the two that `align` needs."""
    return min(estimated[0].vectors.nbytes + (1 << 20), _REMEMBERED_BYTES // 2)


@cachetools.cached(
    cachetools.LRUCache(_REMEMBERED_BYTES, _remembered_size),
    key=lambda reader, inputs: (reader.path, inputs),
    condition=threading.Condition(),
)
def _remembered_estimate(reader: Reader, inputs: Inputs) -> tuple[Snapshot, int]:
    return estimate(reader, inputs)


def estimate(reader: Reader, inputs: Inputs) -> tuple[Snapshot, int]:
    """What `in_hindsight` returns. Slices that have been deleted since the store was opened are left out."""
    snapshot = reader.load(inputs.entry)
    words, files = Words.spelled(snapshot.spaced_words()), list[FileEntry]()
    own = snapshot.units(np.arange(len(words)))

    # While a run keeps the cores busy, the threads of BLAS mostly wait for each other.
    with threadpool_limits(1):
        # 1. The frame, for this slice's words. A word that its snapshots lack keeps its own vector.
        frame = np.zeros_like(own)
        for entry, other in reader.snapshots(list(inputs.frame)):
            rows = words.find(Words.spelled(other.spaced_words()))
            add_units(frame, rows, other.vectors)
            files.append(entry)
        frame = _units(np.where(frame.any(axis=1, keepdims=True), frame, own))

        # 2. Each word's contexts, in this slice and those beside it.
        contexts = _Contexts(words, frame, snapshot.counts)
        for file, concordance, weight in _concordances(reader, inputs):
            contexts.add(concordance, weight)
            files.append(file)
        sums, uses = contexts.centred_sums()

        # 3. Map them back to vectors, and add what was known of the word before.
        mapped = sums @ _fitted_map(sums, uses, frame)
        vectors = _units(mapped + np.float32(_PRIOR_USES / 2) * (own + frame))

    spellings = np.frombuffer(b"\n" + snapshot.spaced_words().replace(b" ", b"\n"), np.uint8)
    arrays: Any = {"words": spellings, "vectors": vectors, "counts": snapshot.counts.copy()}
    return Snapshot(snapshot.name, arrays), crc32(repr([file.checksum for file in files]).encode())


def _concordances(reader: Reader, inputs: Inputs) -> Iterator[tuple[FileEntry, StoredConcordance, float]]:
    for entry, weight in inputs.near:
        assert entry.concordance
        with contextlib.suppress(DeletedError):
            yield entry.concordance, reader.concordance(entry), weight


class _Contexts:
    """A use's context is the sum of the frame's vectors around it. Each word has the sum of its uses'.

    The tables have a last row for all the words that the slice lacks, whose vector is zero.
    """

    def __init__(self, words: Words, frame: np.ndarray, counts: np.ndarray) -> None:
        self._words, self._dim = words, frame.shape[1]
        self._vectors, self._sums = (aligned_zeros(len(words) + 1, self._dim) for _ in range(2))
        self._uses = np.zeros(len(words) + 1, np.float32)
        # Centred, so that a window that the passage's end cuts short is not told by that.
        shares = (counts / max(counts.sum(), 1)).astype(np.float32)
        np.subtract(frame, shares @ frame, out=self._vectors[:-1, : self._dim])

    def add(self, concordance: StoredConcordance, weight: float) -> None:
        """Passages that repeat another are left out."""
        rows = self._words.find(Words.spelled(concordance.spaced_words())).astype(np.int32)
        rows[rows < 0] = len(self._words)
        tokens, width = rows.take(concordance.tokens), width_marker(self._sums.shape[1])
        weights = np.where(concordance.is_repeat, 0, weight).astype(np.float32)
        add_windows(
            tokens, concordance.bounds, weights, self._vectors, _WINDOW, self._sums, self._uses, width
        )

    def centred_sums(self) -> tuple[np.ndarray, np.ndarray]:
        """float32 (words, dim): the sums, less the mean context for each use. And (words,): the uses."""
        sums, uses = self._sums[:-1, : self._dim], self._uses[:-1]
        return sums - np.outer(uses, sums.sum(axis=0) / max(uses.sum(), np.float32(1e-30))), uses


def _fitted_map(sums: np.ndarray, uses: np.ndarray, frame: np.ndarray) -> np.ndarray:
    """float32 (dim, dim): the ridge regression from a word's mean context to its vector in the frame."""
    rows = np.argsort(-uses, kind="stable")[: min(_FITTED_WORDS, np.count_nonzero(uses))]
    means = sums[rows] / uses[rows, None].astype(float)
    weighted = means * (uses[rows] / (uses[rows] + _HALF_WEIGHT_USES))[:, None]
    covariance = weighted.T @ means
    ridge = _RIDGE * covariance.diagonal().mean() + 1e-6
    return np.linalg.solve(covariance + ridge * np.eye(len(covariance)), weighted.T @ frame[rows]).astype(
        np.float32
    )


def _units(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.sqrt(np.einsum("wd,wd->w", vectors, vectors)), 1e-30)[:, None]
