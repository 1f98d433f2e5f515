"""The store's only writer."""

import contextlib
import logging
import math
import shutil
import tempfile
import time
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import filelock

from ...actors.shared.messages import State
from ...actors.shared.settings import Settings
from ..errors import DamagedError, DriftvecError, TransientError
from . import journal
from .arrayfile import Arrays, Encoded
from .durable import sync_folder, write_synced
from .manifest import FOLDERS, MANIFEST, Counters, FileEntry, Manifest, SliceEntry

log = logging.getLogger(__name__)

_LOCK, _SCRATCH = "lock", "scratch"
_SMALL_REJECTS_BYTES = 1 << 18
# In place of the actors' states, a first checkpoint may hold the words and vectors to start from.
GIVEN = "given"


@dataclass(frozen=True)
class Retention:
    snapshots: int = 0  # 0 keeps all
    checkpoints: int = 2
    reject_bytes: float = math.inf  # the newest file stays, whatever its size


@dataclass
class Progress:
    """The driver's own part of a checkpoint."""

    rounds: int = 0
    slice: int | None = None  # the start of the open slice
    slice_documents: int = 0
    size: int = 0  # of all the text so far, as the sources estimate it in tokens
    batch_size: int = 0  # text given to the graphs since they last advanced
    bases: int = 0  # how many have been learned
    basis_size: int = 0  # `size` when the last one was
    basis_slices: int = 0  # slices closed since
    finished: bool = False  # the input ended here, and the open slice's snapshot has had all its passes
    started_from: str = ""  # the name of the file that gave the first vectors
    lag_seconds: float | None = None
    counters: Counters = field(default_factory=Counters)
    positions: dict[str, Any] = field(default_factory=dict)  # of each source that the store has read


@dataclass(frozen=True)
class Checkpoint:
    progress: Progress
    states: dict[str, State]  # by actor; empty before the first round


class StoreWriter:
    """Holds the store's lock. Nothing that it writes is part of the store until `commit`."""

    def __init__(self, path: Path, retention: Retention | None = None) -> None:
        self.path, self._retention = path, retention or Retention()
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
        if stored is None:
            shutil.rmtree(self.path / journal.FOLDER, ignore_errors=True)
        self._publish(replace(stored, watch=watch) if stored else Manifest(settings, watch))
        for folder in FOLDERS:
            (self.path / folder).mkdir(exist_ok=True)
        sync_folder(self.path)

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
        self, name: str, start: int, closed: bool, documents: int, tokens: int, words: int, arrays: Arrays
    ) -> SliceEntry | None:
        # After a fall back to an older checkpoint, slices that readers have seen closed are learned again.
        if any(entry.closed and entry.start >= start for entry in self.manifest.slices[-2:]):
            return None
        file = self._write(
            f"snapshots/{name.replace(':', '')}-{{:08x}}.snapshot", Encoded({"slice": name}, arrays)
        )
        self._uncommitted.append(
            SliceEntry(file.path, file.checksum, name, start, closed, documents, tokens, words)
        )
        return self._uncommitted[-1]

    def write_examples(self, entry: SliceEntry, arrays: Arrays) -> None:
        with contextlib.suppress(FileNotFoundError):  # The folder has been deleted.
            self._write(entry.examples_path, Encoded({"slice": entry.name}, arrays))

    def write_checkpoint(self, progress: Progress, states: Iterable[tuple[str, State]]) -> None:
        def arrays() -> Arrays:
            for actor, state in states:
                yield from ((f"{actor}/{key}", array) for key, array in state.items())
                del state

        content = Encoded(vars(progress) | {"counters": asdict(progress.counters)}, arrays())
        self._checkpoint = (
            progress,
            self._write(f"checkpoints/{progress.rounds:012d}-{{:08x}}.checkpoint", content),
        )

    def stage_rejects(self, lines: Iterable[bytes]) -> Path | None:
        """Put lines of JSON aside for a commit. None if there are none."""
        with tempfile.NamedTemporaryFile(dir=self.scratch, delete=False) as file:
            file.writelines(lines)
            if file.tell():
                return Path(file.name)
        Path(file.name).unlink()
        return None

    def commit(self, rejects: Path | None = None) -> None:
        """Make the checkpoint just written, the snapshots and the rejects visible in one rename."""
        (progress, entry), manifest, retention = self._checkpoint, self.manifest, self._retention
        checkpoints = [*(old for old in manifest.checkpoints if old != entry), entry]
        reject_files = self._with_rejects(rejects) if rejects else manifest.rejects
        for folder in FOLDERS:
            (self.path / folder).mkdir(exist_ok=True)
            sync_folder(self.path / folder)
        slices = {entry.start: entry for entry in manifest.slices + self._uncommitted}
        self._publish(
            replace(
                manifest,
                counters=progress.counters,
                slices=sorted(slices.values(), key=lambda entry: entry.start)[-retention.snapshots :],
                checkpoints=checkpoints[-retention.checkpoints :],
                rejects=reject_files,
                lag_seconds=progress.lag_seconds,
                checkpoint_time=time.time(),
                snapshot_time=time.time() if self._uncommitted else manifest.snapshot_time,
            )
        )

    def oldest_positions(self) -> dict[str, Any]:
        """The sources' positions in the oldest checkpoint, which is as far back as a recovery can go."""
        try:
            return self.manifest.checkpoints[0].open(self.path).meta["positions"]
        except DamagedError:
            return {}

    def _with_rejects(self, staged: Path) -> list[FileEntry]:
        """A small last file is written again with the new lines, so that a trickle makes few files."""
        entries = [entry for entry in self.manifest.rejects if (self.path / entry.path).exists()]
        sizes = [(self.path / entry.path).stat().st_size for entry in entries]
        name, sources = f"rejects/{self.manifest.counters.rejected:012d}", [staged]
        if entries and sizes[-1] < min(_SMALL_REJECTS_BYTES, self._retention.reject_bytes / 4):
            last, _ = entries.pop(), sizes.pop()
            name, sources = last.path.partition("-")[0], [self.path / last.path, staged]
        checksum = 0

        def blocks() -> Iterator[bytes]:
            nonlocal checksum
            for source in sources:
                with source.open("rb") as file:
                    while block := file.read(1 << 20):
                        checksum = zlib.crc32(block, checksum)
                        yield block

        written = write_synced(self.scratch / "writing", blocks())
        staged.unlink()
        entries.append(FileEntry(f"{name}-{checksum:08x}.jsonl", checksum))
        sizes.append(written.stat().st_size)
        written.replace(self.path / entries[-1].path)
        while len(entries) > 1 and sum(sizes) > self._retention.reject_bytes:
            del entries[0], sizes[0]
        return entries

    def _publish(self, manifest: Manifest) -> None:
        self._write(MANIFEST, manifest.encode())
        sync_folder(self.path)
        self.manifest, self._uncommitted = manifest, []
        kept = {entry.path for entry in manifest.files()} | {entry.examples_path for entry in manifest.slices}
        for folder in FOLDERS:
            for file in (self.path / folder).glob("*-????????.*"):
                if f"{folder}/{file.name}" not in kept:
                    with contextlib.suppress(OSError):
                        file.unlink()

    def _write(self, template: str, content: Encoded) -> FileEntry:
        """template: its path, which may have a place for its checksum."""
        written, path = write_synced(self.scratch / "writing", content), template.format(content.checksum)
        written.replace(self.path / path)
        return FileEntry(path, content.checksum)
