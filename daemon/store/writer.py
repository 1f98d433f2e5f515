"""The store's only writer."""

import contextlib
import json
import logging
import os
import shutil
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import filelock

from ...actors.messages import State
from ...actors.settings import Settings
from ..errors import DamagedError, DriftvecError, TransientError
from .arrayfile import encode
from .manifest import MANIFEST, Counters, FileEntry, Manifest, SliceEntry

log = logging.getLogger(__name__)

_FOLDERS = ("snapshots", "checkpoints", "rejects")
_LOCK, _SCRATCH = "lock", "scratch"
_KEPT_CHECKPOINTS = 2


@dataclass
class Progress:
    """The driver's own part of a checkpoint."""

    rounds: int = 0
    slice: int | None = None  # the start of the open slice
    slice_documents: int = 0
    batch_size: int = 0  # text given to the graphs since they last advanced
    finished: bool = False  # the input ended here, and the open slice's snapshot has had all its passes
    counters: Counters = field(default_factory=Counters)
    positions: dict[str, Any] = field(default_factory=dict)  # of each source that the store has read


@dataclass(frozen=True)
class Checkpoint:
    progress: Progress
    states: dict[str, State]  # by actor; empty before the first round


class StoreWriter:
    """Holds the store's lock. Nothing that it writes is part of the store until `commit`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.scratch = path / _SCRATCH
        self._is_new_folder = not path.exists()
        if not self._is_new_folder and not (path / MANIFEST).exists():
            self._refuse_foreign_folder()
        path.mkdir(parents=True, exist_ok=True)
        self._lock = filelock.FileLock(path / _LOCK, thread_local=False)
        try:
            self._lock.acquire(blocking=False)
        except filelock.Timeout:
            raise TransientError(
                f"another driftvec is writing to {path}. Stop it, or use another --store"
            ) from None
        shutil.rmtree(self.scratch, ignore_errors=True)
        self.scratch.mkdir()
        self._uncommitted: list[SliceEntry] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        shutil.rmtree(self.scratch, ignore_errors=True)
        if self._is_new_folder and not (self.path / MANIFEST).exists():
            shutil.rmtree(self.path, ignore_errors=True)
        self._lock.release()

    def _refuse_foreign_folder(self) -> None:
        if not self.path.is_dir():
            raise DriftvecError(f"--store {self.path} is a file; name a folder")
        names = {child.name for child in self.path.iterdir()} - {"lost+found"}
        # A run that was killed before its first manifest leaves its lock, and perhaps its scratch folder.
        if names and not (_LOCK in names and names <= {_LOCK, _SCRATCH}):
            raise DriftvecError(
                f"{self.path} holds other files and is not a store. Name a new or empty folder"
            )

    def stored(self) -> Manifest | None:
        return Manifest.read(self.path) if (self.path / MANIFEST).exists() else None

    def begin(self, stored: Manifest | None, settings: Settings, watch: list[str]) -> None:
        """Carry on from `stored`, or replace whatever is here with an empty store."""
        self._publish(replace(stored, watch=watch) if stored else Manifest(settings, watch))
        for folder in _FOLDERS:
            (self.path / folder).mkdir(exist_ok=True)
        _sync(self.path)

    def last_checkpoint(self, manifest: Manifest | None) -> Checkpoint:
        """The newest checkpoint that is whole. Snapshots written since then are forgotten."""
        self._uncommitted = []
        if manifest is None or not manifest.checkpoints:
            return Checkpoint(Progress(), {})
        for entry in manifest.checkpoints[::-1]:
            try:
                file = entry.open(self.path)
                states: dict[str, State] = defaultdict(dict)
                for name, array in file.arrays().items():
                    actor, key = name.split("/")
                    states[actor][key] = array
            except DamagedError as error:
                log.warning("%s. Trying the checkpoint before it", error)
                manifest.checkpoints.remove(entry)
                continue
            return Checkpoint(Progress(**file.meta | {"counters": Counters(**file.meta["counters"])}), states)
        raise DamagedError(
            f"no checkpoint in {self.path} is whole. Restore a backup, or start afresh with --overwrite"
        )

    def write_snapshot(
        self, name: str, start: int, closed: bool, documents: int, tokens: int, arrays: State
    ) -> None:
        # After a fall back to an older checkpoint, slices that readers have seen closed are learned again.
        if any(entry.closed and entry.start >= start for entry in self.manifest.slices[-2:]):
            return
        parts, checksum = encode({"slice": name}, arrays)
        entry = self._write(f"snapshots/{name.replace(':', '')}-{checksum:08x}.snapshot", parts, checksum)
        words = len(arrays["counts"])
        self._uncommitted.append(
            SliceEntry(entry.path, checksum, name, start, closed, documents, tokens, words)
        )

    def write_rejects(self, rejects: Iterable[Any]) -> list[FileEntry]:
        """Write dataclasses as JSON Lines. Returns the file, or none if there were no rejects."""
        checksum = count = 0

        def lines() -> Iterator[bytes]:
            nonlocal checksum, count
            for reject in rejects:
                line = json.dumps(asdict(reject)).encode() + b"\n"
                checksum, count = zlib.crc32(line, checksum), count + 1
                yield line

        temporary = self._write_temporary(lines())
        if not count:
            return []
        path = f"rejects/{self.manifest.counters.rejected:012d}-{checksum:08x}.jsonl"
        temporary.replace(self.path / path)
        return [FileEntry(path, checksum)]

    def commit(self, checkpoint: Checkpoint, rejects: list[FileEntry]) -> None:
        """Write the checkpoint, then make it, the snapshots and the rejects visible in one rename."""
        progress, manifest = checkpoint.progress, self.manifest
        arrays = {
            f"{actor}/{key}": array
            for actor, state in checkpoint.states.items()
            for key, array in state.items()
        }
        parts, checksum = encode(asdict(progress), arrays)
        entry = self._write(f"checkpoints/{progress.rounds:012d}-{checksum:08x}.checkpoint", parts, checksum)
        for folder in _FOLDERS:
            _sync(self.path / folder)
        slices = {entry.start: entry for entry in manifest.slices + self._uncommitted}
        self._publish(
            replace(
                manifest,
                counters=progress.counters,
                slices=sorted(slices.values(), key=lambda entry: entry.start),
                checkpoints=[*(old for old in manifest.checkpoints if old != entry), entry][
                    -_KEPT_CHECKPOINTS:
                ],
                rejects=manifest.rejects + rejects,
            )
        )

    def _publish(self, manifest: Manifest) -> None:
        self._write(MANIFEST, manifest.encode(), 0)
        _sync(self.path)
        self.manifest, self._uncommitted = manifest, []
        kept = {entry.path for entry in manifest.files()}
        for folder in _FOLDERS:
            for file in (self.path / folder).glob("*-????????.*"):
                if f"{folder}/{file.name}" not in kept:
                    with contextlib.suppress(OSError):
                        file.unlink()

    def _write(self, path: str, parts: Iterable[bytes | memoryview], checksum: int) -> FileEntry:
        self._write_temporary(parts).replace(self.path / path)
        return FileEntry(path, checksum)

    def _write_temporary(self, parts: Iterable[bytes | memoryview]) -> Path:
        temporary = self.scratch / "writing"
        with temporary.open("wb") as file:
            file.writelines(parts)
            file.flush()
            os.fsync(file.fileno())
        return temporary


def _sync(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
