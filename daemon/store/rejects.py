"""The files of bad records. Each line is one record, in JSON."""

import zlib
from collections.abc import Callable, Iterator
from pathlib import Path

from .durable import blocks_of, write_synced
from .layout import REJECTS, SCRATCH
from .schema import FileEntry, Manifest

_SMALL_FILE_BYTES = 1 << 18


def add_rejects(store: Path, manifest: Manifest, staged: Path, most_bytes: float) -> list[FileEntry]:
    """Move the lines of `staged` into the store. Returns the files that the next manifest is to list.

    A small last file is written again with the new lines, so that a trickle makes few files. The oldest
    files are left out while all together have over `most_bytes`, but the newest always stays.
    """

    def size(entry: FileEntry) -> int:
        return (store / entry.path).stat().st_size

    entries = [entry for entry in manifest.rejects if (store / entry.path).exists()]
    if entries and size(entries[-1]) < min(_SMALL_FILE_BYTES, most_bytes / 4):
        last = store / entries.pop().path
        entries.append(_join(store, last.name.partition("-")[0], [last, staged]))
    else:
        # A file is named by the number of records that were set aside before its first.
        entries.append(_join(store, f"{manifest.counters.rejected:012d}", [staged]))
    staged.unlink()
    total = sum(map(size, entries))
    while len(entries) > 1 and total > most_bytes:
        total -= size(entries.pop(0))
    return entries


def rejects_without(store: Path, manifest: Manifest, is_unwanted: Callable[[bytes], bool]) -> list[FileEntry]:
    """Write the files again without some lines. Returns the files that the next manifest is to list."""
    entries = []
    for entry in manifest.rejects:
        path, staged = store / entry.path, store / SCRATCH / "wanted-rejects"
        if path.exists():
            with path.open("rb") as old, staged.open("wb") as new:
                new.writelines(line for line in old if not is_unwanted(line))
            entries.append(_join(store, path.name.partition("-")[0], [staged]))
            staged.unlink()
    return entries


def _join(store: Path, name: str, sources: list[Path]) -> FileEntry:
    checksum = 0

    def blocks() -> Iterator[bytes]:
        nonlocal checksum
        for source in sources:
            with source.open("rb") as file:
                for block in blocks_of(file):
                    checksum = zlib.crc32(block, checksum)
                    yield block

    written = write_synced(store / SCRATCH / "rejects", blocks())
    entry = FileEntry(REJECTS.path(name, checksum), checksum)
    written.replace(store / entry.path)
    return entry
