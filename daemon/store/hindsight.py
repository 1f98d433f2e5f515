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
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import cachetools
import numpy as np
from threadpoolctl import threadpool_limits
from zlib_ng.zlib_ng import crc32

from ...actors.evidence.stored import StoredConcordance
from ...actors.text.words import Words
from ...kernels.hindsight import add_units, add_windows
from ...kernels.simd import width_marker
from ...kernels.tables import aligned_zeros
from ..errors import DeletedError
from .late_counts import LateCounts
from .schema import FileEntry, Manifest, SliceEntry
from .snapshot import Snapshot
from .stored_vectors import norms_of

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
_REMEMBERED_SLICES = 64


class Reader(Protocol):
    """What is needed here of `reader.Reader`, which itself uses this file for slices without a snapshot."""

    path: Path
    manifest: Manifest

    @property
    def newest(self) -> SliceEntry: ...

    def load(self, entry: SliceEntry) -> Snapshot: ...

    def snapshots(self, entries: list[SliceEntry]) -> Iterator[tuple[SliceEntry, Snapshot]]: ...

    def concordance(self, entry: SliceEntry) -> StoredConcordance: ...

    def late_counts(self, entry: SliceEntry) -> LateCounts: ...


@dataclass(frozen=True)
class Inputs:
    """All that an estimate depends on. An entry has its files' checksums."""

    entry: SliceEntry
    frame: tuple[SliceEntry, ...]
    near: tuple[tuple[SliceEntry, float], ...]  # the slices whose contexts count, each with its weight
    newest: SliceEntry | None  # if it has to supply words that only late text brought to the slice

    @classmethod
    def of(cls, reader: Reader, entry: SliceEntry) -> "Inputs":
        needs_newest = _is_mostly_late(entry) or (entry.late and _words_brought_late(reader, entry))
        newest = reader.newest if needs_newest else None
        return cls(entry, _frame_slices(reader), _near_slices(reader, entry), newest)


def _is_mostly_late(entry: SliceEntry) -> bool:
    """Whether its snapshot, if it has one, knew less than half of its text."""
    return not entry.has_snapshot or 2 * entry.late_tokens > entry.tokens


@cachetools.cached(
    cachetools.LRUCache(_REMEMBERED_SLICES), lambda reader, entry: (reader.path, entry), threading.Lock()
)
def _words_brought_late(reader: Reader, entry: SliceEntry) -> dict[str, int]:
    """Those that the slice's snapshot lacks, with their counts. A trickle's rare words are left out."""
    least = 1 if _is_mostly_late(entry) else reader.manifest.settings.min_count
    known = set(reader.load(entry).spaced_words().split(b" "))
    counts = reader.late_counts(entry).by_word()
    return {word.decode(): count for word, count in counts.items() if count >= least and word not in known}


def _frame_slices(reader: Reader) -> tuple[SliceEntry, ...]:
    """Snapshots that knew little of their slices' text give way to the newest, which has learned it."""
    informed = [entry for entry in reader.manifest.slices if not _is_mostly_late(entry)]
    chosen = _at_even_steps(informed, max(reader.newest.words, 1) * reader.manifest.settings.dim)
    if len(informed) < len(reader.manifest.slices) and reader.newest not in chosen:
        return (*chosen, reader.newest)
    return chosen


def _at_even_steps(slices: list[SliceEntry], numbers: int) -> tuple[SliceEntry, ...]:
    """The step is a power of two, so the choice seldom changes as a store grows. numbers: in a snapshot."""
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
    index = slices.index(entry)
    sizes = {
        other: max(concordance.tokens, 1)
        for other in range(max(index - _REACH, 0), min(index + _REACH + 1, len(slices)))
        if (concordance := slices[other].concordance)
    }
    usual = max(sizes[index], statistics.median(sizes.values()))
    return tuple(
        (slices[other], _SIDE_WEIGHT ** abs(other - index) * min(usual / size, 1))
        for other, size in sizes.items()
    )


def snapshot_arrays(spaced_words: bytes, vectors: np.ndarray, counts: np.ndarray) -> Any:
    """What a `Snapshot` finds in its file."""
    spellings = np.frombuffer(b"\n" + spaced_words.replace(b" ", b"\n"), np.uint8)
    return {"words": spellings, "vectors": vectors, "counts": counts}


class _FrameSums(NamedTuple):
    words: Words  # of all the frame's snapshots
    sums: np.ndarray  # float32 (words + 1, dim): of each word's unit vectors. The last row is all zeros
    entries: list[SliceEntry]  # those of the frame's slices that had not been deleted


@cachetools.cached(
    cachetools.LRUCache(1),
    key=lambda reader, entries: (reader.path, entries),
    condition=threading.Condition(),
)
def _frame_sums(reader: Reader, entries: tuple[SliceEntry, ...]) -> _FrameSums:
    """Every slice's estimate starts from these, so they are remembered."""
    words, found = Words.of([]), []
    sums = np.zeros((1, reader.manifest.settings.dim), np.float32)
    for entry, snapshot in reader.snapshots(list(entries)):
        its_words = Words.spelled(snapshot.spaced_words())
        new = its_words.take(np.flatnonzero(words.find(its_words) < 0))
        words, sums = words + new, np.pad(sums, [(0, len(new)), (0, 0)])
        add_units(sums, words.find(its_words), snapshot.vectors)
        found.append(entry)
    return _FrameSums(words, sums, found)


def estimate(reader: Reader, inputs: Inputs, target: str = "") -> tuple[Snapshot, int]:
    """The slice's words and counts with new vectors of length 1, and a checksum of their inputs.

    Slices that have been deleted since the store was opened are left out.
    target: a token of the reader's concordances that no snapshot has. It gets the last row, as if used once.
    """
    snapshot = _with_all_words(reader, inputs)
    if target:
        spaced, table = snapshot.spaced_words() + f"{target} ".encode(), snapshot.vectors
        with_row = np.pad(table, [(0, 1), (0, 0)]), np.append(snapshot.counts, 1)
        snapshot = Snapshot(snapshot.name, snapshot_arrays(spaced, *with_row))
    words = Words.spelled(snapshot.spaced_words())
    stored = snapshot.units(np.arange(len(words)))

    # While a run keeps the cores busy, the threads of BLAS mostly wait for each other.
    with threadpool_limits(1):
        # 1. The frame, for this slice's words. A word that its snapshots lack keeps its own vector.
        whole_frame = _frame_sums(reader, inputs.frame)
        files: list[FileEntry] = [*whole_frame.entries, *filter(None, [inputs.newest])]
        frame = whole_frame.sums.take(whole_frame.words.find(words), axis=0)
        is_lacking = ~frame.any(axis=1)
        frame[is_lacking] = stored[is_lacking]
        _scale_to_units(frame)

        # 2. Each word's contexts, in this slice and those beside it.
        contexts = _Contexts(words, frame, snapshot.counts)
        for entry, weight in inputs.near:
            assert entry.concordance
            with contextlib.suppress(DeletedError):
                contexts.add(reader.concordance(entry), weight)
                files += [entry.concordance, *entry.late]
        sums, uses = contexts.centred_sums()

        # 3. Map them back to vectors, and add what was known of the word before.
        vectors = sums @ _fitted_map(sums, uses, frame)
        prior = frame if _is_mostly_late(inputs.entry) else np.add(stored, frame, out=stored)
        prior *= _PRIOR_USES / 2
        vectors += prior
        _scale_to_units(vectors)

    arrays = snapshot_arrays(snapshot.spaced_words(), vectors, snapshot.counts.copy())
    return Snapshot(snapshot.name, arrays), crc32(repr([file.checksum for file in files]).encode())


def _with_all_words(reader: Reader, inputs: Inputs) -> Snapshot:
    """The slice's own words, and after them those that came late, with the newest snapshot's vectors."""
    entry, own = inputs.entry, reader.load(inputs.entry)
    if inputs.newest is None:
        return own
    newest, brought = reader.load(inputs.newest), dict(_words_brought_late(reader, entry))
    if _is_mostly_late(entry):
        # In order, it would also have known the words of the slices before it.
        known = set(own.words())
        for other in (other for other, _ in inputs.near if other.start < entry.start):
            words = reader.concordance(other).spaced_words().decode().split()
            brought = {word: 0 for word in words if word not in known} | brought
    rows = newest.rows_of(list(brought))
    rows = np.sort(rows[rows >= 0])
    added = Words.spelled(newest.spaced_words()).take(rows)
    own_vectors = own.vectors if entry.has_snapshot else newest.vectors_of(newest.rows_of(own.words()))
    arrays = snapshot_arrays(
        own.spaced_words() + added.spellings.tobytes(),
        vectors=np.concatenate([own_vectors, newest.vectors_of(rows)]),
        counts=np.concatenate([own.counts, np.array([brought[word] for word in added], np.int64)]),
    )
    return Snapshot(own.name, arrays)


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
    roots_of_weights = np.sqrt(uses[rows] / (uses[rows] + _HALF_WEIGHT_USES))[:, None]
    means = sums.take(rows, axis=0)
    means *= roots_of_weights / uses[rows, None]
    covariance = (means.T @ means).astype(float)
    ridge = _RIDGE * covariance.diagonal().mean() + 1e-6
    products = means.T @ (frame.take(rows, axis=0) * roots_of_weights)
    solution = np.linalg.solve(covariance + ridge * np.eye(len(covariance)), products)
    return solution.astype(np.float32)


def _scale_to_units(vectors: np.ndarray) -> None:
    vectors /= norms_of(vectors)[:, None]
