"""Opening snapshots, whether they are whole or the end of a chain of differences."""

from collections.abc import Mapping
from pathlib import Path
from weakref import WeakValueDictionary

from .arrayfile import ArrayFile
from .difference import ChainedSnapshot, Link
from .schema import SnapshotEntry
from .snapshot import Snapshot


def chain_of(entry: SnapshotEntry, by_path: Mapping[str, SnapshotEntry]) -> list[SnapshotEntry]:
    """The files that a snapshot needs: the whole one first, and its own last."""
    chain = [entry]
    while chain[-1].base:
        chain.append(by_path[chain[-1].base])
    return chain[::-1]


class SnapshotFiles:
    """A file is opened once for all the snapshots that build on it, and closed with the last of them."""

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
