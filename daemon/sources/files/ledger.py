"""Which files a store has seen, known by their content, and how much of each it has learned."""

import hashlib
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any, NamedTuple

_HEAD = 1024
_BLOCK = 1 << 20


class Mark(NamedTuple):
    """Of the file's first `within` characters, all up to this slice, record and part has been learned.

    Files are learned by slice, so what has been learned of an unsorted file is not a prefix of it. A mark
    speaks only of the records in its selection, so a run with a wider one learns the others.
    """

    within: int
    slice: int
    end: int
    part: int
    selection: str

    def covers(self, slice_: int, end: int, part: int) -> bool:
        return end <= self.within and (slice_, end, part) <= self[1:4]

    def includes(self, other: "Mark") -> bool:
        return (
            self.selection in ("", other.selection)
            and self.within >= other.within
            and self[1:4] >= other[1:4]
        )


@dataclass
class Entry:
    """One content of a file. A file that has grown has an entry for each size at which it was read."""

    path: str
    size: int
    head: bytes
    digest: bytes
    checked: int = 0  # the rejects up to this character are in the store
    marks: list[Mark] = field(default_factory=list)

    def has_learned(self, slice_: int, end: int, part: int, selections: Collection[str]) -> bool:
        """selections: the keys of those that have this record."""
        return any(mark.selection in selections and mark.covers(slice_, end, part) for mark in self.marks)

    def add_mark(self, new: Mark) -> None:
        if not any(old.includes(new) for old in self.marks):
            self.marks = [old for old in self.marks if not new.includes(old)] + [new]


class Ledger:
    def __init__(self, position: list[dict[str, Any]] | None) -> None:
        self.entries: dict[bytes, Entry] = {}
        # Only entries that start like a file can be a prefix of it. Those shorter than a head share a list.
        self._sizes_by_head: dict[bytes, set[int]] = defaultdict(set)
        self.by_path: dict[str, Entry] = {}
        for stored in position or []:
            entry = Entry(**stored)
            entry.marks = [Mark(*mark) for mark in stored["marks"]]
            self.entries[entry.digest] = self.by_path[entry.path] = entry
            self._sizes_by_head[entry.head if entry.size >= _HEAD else b""].add(entry.size)

    def identify(self, path: str, stream: IO[bytes], salt: str) -> tuple[Entry, list[Entry]]:
        """A blank entry for this content, and the known entries that it starts with, shortest first."""
        block = stream.read(_HEAD)
        digest = hashlib.sha256(salt.encode())
        head = hashlib.sha256(salt.encode() + block).digest()[:16]
        sizes = sorted(self._sizes_by_head[b""] | self._sizes_by_head.get(head, set()), reverse=True)
        size, prefixes = 0, []
        while block:
            if not sizes or sizes[-1] > size + len(block):
                digest.update(block)
                size, block = size + len(block), stream.read(_BLOCK)
                continue
            cut = sizes.pop() - size
            digest.update(block[:cut])
            size, block = size + cut, block[cut:] or stream.read(_BLOCK)
            if known := self.entries.get(digest.digest()):
                prefixes.append(known)
        return Entry(path, size, head, digest.digest()), prefixes

    def position(self) -> list[dict[str, Any]]:
        return [vars(entry).copy() for entry in self.entries.values()]


def path_key(path: Path) -> str:
    return str(path.resolve())
