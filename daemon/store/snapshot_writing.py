"""Writing a snapshot: as its difference from an earlier one if that is much smaller, and otherwise whole."""

import contextlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import chain

import numpy as np

from ...actors.drift.renumbering import RenumberedRows
from ...actors.shared.messages import State
from ...actors.text.words import Words
from ...kernels.rounding import have_moved, round_rows
from ..errors import DamagedError
from .arrayfile import Arrays
from .difference import ChainedSnapshot, Difference
from .layout import SNAPSHOTS
from .schema import SnapshotEntry
from .snapshot import Snapshot
from .stored_vectors import StoredVectors
from .writer import StoreWriter

# In a difference, a vector stays as it was stored until it has moved by this share of its length. Its cosine
# with the model's is then still above 0.9997.
TOLERANCE = 0.02
# Sizes here count a byte for each number of a vector. A smaller table is written whole, and not rounded.
LEAST_TABLE_BYTES = 1 << 16
# A difference is at most this share of the table, and all those of a chain together at most so many tables.
_GREATEST_SHARE, _TABLES_IN_CHAIN = 0.8, 4
_MOST_LINKS = 128


def rounded_vectors(vectors: np.ndarray) -> StoredVectors:
    """vectors: float32 (rows, dim). Those that have been rounded before do not change again."""
    return StoredVectors(*round_rows(vectors))


def exact_vectors(vectors: np.ndarray) -> StoredVectors:
    """In bytes if that changes none of the vectors, and otherwise as they are."""
    rounded = rounded_vectors(vectors)
    return rounded if np.array_equal(rounded.all(), vectors) else StoredVectors(vectors)


@dataclass(frozen=True)
class Content:
    """What a snapshot is to show. The large parts are fetched only when they are wanted."""

    spaced_words: bytes  # in UTF-8, each followed by a space
    counts: np.ndarray  # int64 (words,)
    vectors: Callable[[], Iterable[np.ndarray]]  # float32, for successive stretches of the words
    statistics: Callable[[], State]  # the context sums and the heartbeat graph, if there are any

    def arrays(self, is_exact: bool = True) -> Arrays:
        """As a whole snapshot. The vectors go first, so that the statistics are not in memory beside them."""
        yield "words", np.frombuffer(b"\n" + self.spaced_words.replace(b" ", b"\n"), np.uint8)
        if is_exact:
            yield from exact_vectors(np.concatenate([*self.vectors()])).arrays().items()
        else:
            scales = []
            for stretch in map(rounded_vectors, self.vectors()):
                yield "vectors", stretch.numbers
                scales.append(stretch.scales)
            yield "scales", np.concatenate(scales)
        yield "counts", self.counts
        yield from self.statistics().items()


def write_snapshot(
    store: StoreWriter,
    name: str,
    content: Content,
    base: SnapshotEntry | None,
    tolerance: float = 0.0,
    keeps_statistics: bool = False,
) -> SnapshotEntry:
    """Write the snapshot of the slice of this name.

    tolerance: a vector that has moved by no more than this share of its length may stay as the base has it,
    and the others are rounded. With 0, every vector is kept exactly.
    keeps_statistics: the base is of the same slice, and a difference may go on showing its statistics.
    """
    found = None
    if len(content.counts) * store.manifest.settings.dim < LEAST_TABLE_BYTES:
        base, tolerance = None, 0
    with contextlib.suppress(DamagedError):  # Nothing is built on a damaged base.
        found = base and _difference(name, content, store.snapshot(base), tolerance)
    if not (base and found):
        file = store.write_slice_file(SNAPSHOTS, name, content.arrays(is_exact=not tolerance))
        return SnapshotEntry(file.path, file.checksum)
    difference, slots = found
    statistics = RenumberedRows({} if keeps_statistics else content.statistics(), slots)
    arrays = chain(difference.arrays().items(), ((own, statistics[own]) for own in statistics))
    file = store.write_slice_file(SNAPSHOTS, name, arrays, base)
    return SnapshotEntry(file.path, file.checksum, base=base.path)


def _difference(
    name: str, content: Content, base: Snapshot, tolerance: float
) -> tuple[Difference, np.ndarray] | None:
    """The difference, and the slot of each of the content's words. None if it would not be worth having."""
    table_bytes = len(content.counts) * base.dim
    room = _GREATEST_SHARE * table_bytes
    if isinstance(base, ChainedSnapshot):
        has_room = len(base.links) < _MOST_LINKS
        room = min(room, _TABLES_IN_CHAIN * table_bytes - base.chain_size) if has_room else 0
    if room <= 0 or not len(base.slots):
        return None

    # 1. Find each word in the base, and give the new ones the next slots.
    words = Words.spelled(content.spaced_words)
    old_rows = Words.spelled(base.spaced_words()).find(words)
    new = np.flatnonzero(old_rows < 0)
    slots = base.slots[old_rows]
    slots[new] = base.slot_count + np.arange(len(new))
    is_dropped = np.ones(len(base.slots), bool)
    is_dropped[old_rows[old_rows >= 0]] = False

    # 2. Find the vectors that have moved.
    found = _moved(content, base, old_rows, tolerance, room)
    if found is None:
        return None
    moved, vectors = found

    # 3. Find the counts that have changed. Those of a new slice start from zero.
    old_counts = np.where(old_rows >= 0, base.counts[old_rows], 0) if base.name == name else 0
    counted = np.flatnonzero(content.counts != old_counts)

    added_words = words.take(new).spellings.tobytes().replace(b" ", b"\n")
    difference = Difference(
        dropped_slots=base.slots[is_dropped].astype(np.int32),
        added_words=np.frombuffer(added_words, np.uint8),
        moved_slots=slots[moved].astype(np.int32),
        moved=rounded_vectors(vectors) if tolerance else exact_vectors(vectors),
        counted_slots=slots[counted].astype(np.int32),
        slot_counts=content.counts[counted],
    )
    return difference, slots


def _moved(
    content: Content, base: Snapshot, old_rows: np.ndarray, tolerance: float, room: float
) -> tuple[np.ndarray, np.ndarray] | None:
    """The content's rows whose vectors are new, and those vectors. None if they do not fit.

    old_rows: int64 (words,), each word's row in the base, or -1.
    """
    rows, kept, start = [], [], 0
    for stretch in content.vectors():
        own_rows = old_rows[start : start + len(stretch)]
        has_moved = own_rows < 0
        for indexes, old in base.stored_in_parts(own_rows):
            scales = np.ones(len(indexes)) if old.scales is None else old.scales
            has_moved[indexes] |= have_moved(stretch, indexes, old.numbers, scales, tolerance)
        vectors = stretch[has_moved]
        room -= vectors.size
        if room < 0:
            return None
        rows.append(start + np.flatnonzero(has_moved))
        kept.append(vectors)
        start += len(stretch)
    return np.concatenate(rows), np.concatenate(kept)
