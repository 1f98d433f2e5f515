"""Snapshots that hold only their difference from an earlier one, which is their *base*.

A *chain* is one whole snapshot and the differences that build on it, each on the one before. Every word of a
chain has a *slot*: the whole snapshot's words have the first ones, and each word that a difference adds has
the next. A snapshot's rows are the slots that have not been dropped, in order.
"""

import functools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from weakref import WeakValueDictionary

import numpy as np

from ...actors.drift.renumbering import RenumberedRows, is_statistic
from ...actors.shared.messages import NamedArrays
from .arrayfile import ArrayFile
from .schema import SnapshotEntry
from .snapshot import Snapshot
from .stored_vectors import StoredVectors


@dataclass(frozen=True, eq=False)
class Difference:
    """What a difference's file holds. It may also have a snapshot's statistics."""

    dropped_slots: np.ndarray  # int32: the words that are no longer shown
    added_words: np.ndarray  # uint8: UTF-8, with a newline after each word
    moved_slots: np.ndarray  # int32: the words that have a new vector
    moved: StoredVectors  # those vectors
    counted_slots: np.ndarray  # int32: the words whose count differs from that so far in this slice
    slot_counts: np.ndarray  # int64 (counted,)

    @classmethod
    def of_file(cls, file: ArrayFile) -> "Difference":
        arrays = {name: file[name] for name in cls.__dataclass_fields__ if name != "moved"}
        return cls(moved=StoredVectors.of_file(file, "moved_"), **arrays)

    def arrays(self) -> dict[str, np.ndarray]:
        """By their names in the file."""
        return {name: array for name, array in vars(self).items() if name != "moved"} | self.moved.arrays(
            "moved_"
        )


class Link:
    """One difference of a chain. The snapshots that build on it share it."""

    def __init__(self, file: ArrayFile) -> None:
        self.file = file
        self.slice_name: str = file.meta["slice"]

    @functools.cached_property
    def difference(self) -> Difference:
        return Difference.of_file(self.file)

    @functools.cached_property
    def added_words(self) -> bytes:
        return self.file["added_words"].tobytes()

    @property
    def has_statistics(self) -> bool:
        return any(map(is_statistic, self.file))


class ChainedSnapshot(Snapshot):
    """A snapshot at the end of a chain. It answers most questions without putting its table together."""

    def __init__(self, name: str, base: Snapshot, links: Sequence[Link]) -> None:
        """base: the chain's whole snapshot."""
        super().__init__(name, links[-1].file)
        self.base, self.links = base, links
        self._whole = base

    # Words. The methods of `Snapshot` that search the stored spellings count in slots here.

    @functools.cached_property
    def _spellings(self) -> bytes:
        return b"".join([self._whole._spellings, *(link.added_words for link in self.links)])

    @functools.cached_property
    def _newlines(self) -> np.ndarray:
        start = len(self._whole._spellings)
        added = np.flatnonzero(np.frombuffer(self._spellings, np.uint8)[start:] == ord("\n"))
        return np.concatenate([self._whole._newlines, start + added])

    @functools.cached_property
    def slots(self) -> np.ndarray:
        is_shown = np.ones(self.slot_count, bool)
        for link in self.links:
            is_shown[link.difference.dropped_slots] = False
        return np.flatnonzero(is_shown)

    @functools.cached_property
    def _row_of_slot(self) -> np.ndarray:
        rows = np.full(self.slot_count, -1, np.int32)
        rows[self.slots] = np.arange(len(self.slots))
        return rows

    def words(self) -> list[str]:
        return self.spaced_words().decode().split(" ")[:-1]

    def spaced_words(self) -> bytes:
        of_all_slots = np.frombuffer(self.spaced_words_of_slots(), np.uint8)
        return of_all_slots[np.repeat(self._row_of_slot >= 0, np.diff(self._newlines))].tobytes()

    def word(self, row: int) -> str:
        return super().word(self.slots[row])

    def row(self, word: str) -> int | None:
        slot = super().row(word)
        if slot is None or self._row_of_slot[slot] < 0:
            return None
        return int(self._row_of_slot[slot])

    # Counts and statistics.

    @functools.cached_property
    def stored_counts(self) -> np.ndarray:  # pyright: ignore[reportIncompatibleMethodOverride]
        counts = np.zeros(self.slot_count, np.int64)
        if self._whole.name == self.name:
            counts[: len(self._whole.counts)] = self._whole.counts
        for link in self.links:
            if link.slice_name == self.name:
                counts[link.difference.counted_slots] = link.difference.slot_counts
        return counts[self.slots]

    @functools.cached_property
    def statistics(self) -> NamedArrays:  # pyright: ignore[reportIncompatibleMethodOverride]
        """Those of the newest file that has them. Only an open slice's snapshot leaves them to its base."""
        files = [self._whole.file, *(link.file for link in self.links if link.has_statistics)]
        return RenumberedRows(files[-1], self._row_of_slot)

    # Vectors. They lie in *pieces*: the whole snapshot's table, and then each link's moved vectors.

    @functools.cached_property
    def _piece_starts(self) -> np.ndarray:
        moved = [len(link.difference.moved_slots) for link in self.links]
        return np.cumsum([0, self._whole.slot_count, *moved])

    @functools.cached_property
    def _places(self) -> np.ndarray:
        """int64 (words,): where each row's newest vector would be if the pieces were joined."""
        places = np.arange(self.slot_count)
        for link, start in zip(self.links, self._piece_starts[1:-1], strict=True):
            moved = link.difference.moved_slots
            places[moved] = np.arange(start, start + len(moved))
        return places[self.slots]

    @property
    def vectors(self) -> np.ndarray:
        return self.vectors_of(np.arange(len(self.slots)))

    def vectors_of(self, rows: np.ndarray) -> np.ndarray:
        vectors = np.empty((len(rows), self.dim), np.float32)
        for indexes, stored in self.stored_in_parts(rows):
            vectors[indexes] = stored.all()
        return vectors

    def stored_in_parts(self, rows: np.ndarray) -> Iterator[tuple[np.ndarray, StoredVectors]]:
        places, starts = self._places[rows], self._piece_starts
        pieces = [self._whole.stored_vectors, *(link.difference.moved for link in self.links)]
        piece_of = starts.searchsorted(places, side="right").astype(np.int16) - 1
        order = np.argsort(piece_of, kind="stable")
        present, firsts = np.unique(piece_of[order], return_index=True)
        for piece, own in zip(present, np.split(order, firsts)[1:], strict=True):
            yield own, pieces[piece].of_rows(places[own] - starts[piece])

    @functools.cached_property
    def _moved(self) -> tuple[np.ndarray, StoredVectors]:
        """The rows whose vectors are not those of the whole snapshot, and their vectors."""
        rows = np.flatnonzero(self._places >= self._whole.slot_count)
        return rows, StoredVectors(self.vectors_of(rows))

    def cosines(self, unit: np.ndarray) -> np.ndarray:
        rows, moved = self._moved
        cosines = self._whole.stored_vectors.cosines(unit).take(self._places, mode="clip")
        cosines[rows] = moved.cosines(unit)
        return np.clip(cosines, -1, 1)

    @property
    def chain_size(self) -> int:
        """The bytes of the chain's differences."""
        return sum(link.file.size for link in self.links)


def chain_of(entry: SnapshotEntry, by_path: Mapping[str, SnapshotEntry]) -> list[SnapshotEntry]:
    """The files that a snapshot needs: the whole one first, and its own last."""
    chain = [entry]
    while chain[-1].base:
        chain.append(by_path[chain[-1].base])
    return chain[::-1]


class SnapshotFiles:
    """Opens snapshots, whether they are whole or the end of a chain.

    A file is opened once for all the snapshots that build on it, and closed with the last of them.
    """

    def __init__(self, store: Path) -> None:
        self._store = store
        self._wholes: WeakValueDictionary[str, Snapshot] = WeakValueDictionary()
        self._links: WeakValueDictionary[str, Link] = WeakValueDictionary()

    def open(self, entry: SnapshotEntry, by_path: Mapping[str, SnapshotEntry]) -> Snapshot:
        first, *later = chain_of(entry, by_path)
        whole, links = self._whole(first), list(map(self._link, later))
        return ChainedSnapshot(links[-1].slice_name, whole, links) if links else whole

    def _whole(self, entry: SnapshotEntry) -> Snapshot:
        if (snapshot := self._wholes.get(entry.path)) is None:
            file = entry.open(self._store)
            snapshot = self._wholes[entry.path] = Snapshot(file.meta["slice"], file)
        return snapshot

    def _link(self, entry: SnapshotEntry) -> Link:
        if (link := self._links.get(entry.path)) is None:
            # A chain has too many files for each to be mapped, which takes a descriptor.
            file = ArrayFile(self._store / entry.path, entry.checksum, is_mapped=False)
            link = self._links[entry.path] = Link(file)
        return link
