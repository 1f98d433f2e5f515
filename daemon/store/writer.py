"""The store's only writer."""

import contextlib
import logging
import math
import shutil
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from msgspec.structs import replace

from ...actors.shared.messages import State
from ...actors.shared.settings import Settings
from ..errors import DamagedError
from . import alert_log, journal, upgrade
from .arrayfile import Arrays, Encoded
from .claim import claimed
from .durable import sync_folder, write_synced
from .layout import CHECKPOINTS, KINDS, MANIFEST, SCRATCH, FileKind
from .rejects import add_rejects
from .schema import NO_FIELDS, FileEntry, Manifest, Progress, RecordFields, SliceEntry

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Retention:
    """How much a commit keeps. The oldest files go first."""

    snapshots: int = 0  # 0 keeps all
    checkpoints: int = 2
    reject_bytes: float = math.inf  # the newest file stays, whatever its size


@dataclass(frozen=True)
class Checkpoint:
    progress: Progress
    states: dict[str, State]  # by the name of the part; empty before the first round


class StoreWriter:
    """Holds the store's lock. Nothing that it writes is part of the store until `commit`."""

    manifest: Manifest  # from `begin` on, that of the last commit

    def __init__(self, path: Path, retention: Retention | None = None) -> None:
        self.path, self._retention = path, retention or Retention()
        self.scratch = path / SCRATCH
        self._uncommitted_slices: list[SliceEntry] = []
        self._claim = contextlib.ExitStack()
        self._claim.enter_context(claimed(path))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._claim.close()

    def stored(self) -> Manifest | None:
        """The manifest on disk, or None if there is no store yet."""
        return Manifest.read(self.path) if (self.path / MANIFEST).exists() else None

    def begin(
        self, stored: Manifest | None, settings: Settings, watch: list[str], fields: RecordFields = NO_FIELDS
    ) -> None:
        """Carry on from `stored`. If that is None, replace whatever store is here with an empty one.

        A manifest that would say the same is not written again. So a store of an older format version stays
        in that version until there is something to commit.
        """
        if stored is None:
            for folder in (journal.FOLDER, alert_log.FOLDER):
                shutil.rmtree(self.path / folder, ignore_errors=True)
            self._publish(Manifest(settings, watch, fields))
        else:
            self.manifest = replace(stored, watch=watch, record_fields=fields)
            if self.manifest != self.stored():
                self._publish(self.manifest)
        self._delete_unlisted_files()
        for kind in KINDS:
            (self.path / kind.folder).mkdir(exist_ok=True)
        sync_folder(self.path)

    def last_checkpoint(self, manifest: Manifest | None) -> Checkpoint:
        """The newest checkpoint that is whole. Damaged ones are taken off the list in `manifest`.

        Slices that have been added since the last commit are forgotten.
        """
        self._uncommitted_slices = []
        if manifest is None or not manifest.checkpoints:
            return Checkpoint(Progress(), {})
        for entry in manifest.checkpoints[::-1]:
            try:
                return self._read_checkpoint(entry)
            except DamagedError as error:
                log.warning("%s. Trying the checkpoint before it", error)
                manifest.checkpoints.remove(entry)
        raise DamagedError(
            f"no checkpoint in {self.path} is whole. Restore a backup, or start afresh with --overwrite"
        )

    def _read_checkpoint(self, entry: FileEntry) -> Checkpoint:
        file = entry.open(self.path)
        states: dict[str, State] = defaultdict(dict)
        for name, array in file.arrays().items():
            part, key = name.split("/", 1)
            states[part][key] = array
        return Checkpoint(Progress.of(file), upgrade.checkpoint_parts(dict(states), file.version))

    def oldest_positions(self) -> dict[str, Any]:
        """The sources' positions in the oldest checkpoint, which is as far back as a recovery can go."""
        try:
            return Progress.of(self.manifest.checkpoints[0].open(self.path)).positions
        except DamagedError:
            return {}

    def has_closed(self, start: int) -> bool:
        """Whether the slice that starts then, or a later one, has been committed as closed."""
        # Only the newest slice can be open, so the newest closed one is among the last two.
        return any(entry.closed and entry.start >= start for entry in self.manifest.slices[-2:])

    def write_slice_file(self, kind: FileKind, slice_name: str, arrays: Arrays) -> FileEntry:
        """Write one of a slice's files, such as its snapshot, for an entry that `add_slice` will be given."""
        return self._write_file(kind, slice_name, Encoded({"slice": slice_name}, arrays))

    def add_slice(self, entry: SliceEntry) -> None:
        """Have the next commit list this slice, in place of any entry that it had."""
        self._uncommitted_slices.append(entry)

    def write_examples(self, entry: SliceEntry, arrays: Arrays) -> None:
        written = self._write_to_scratch(Encoded({"slice": entry.name}, arrays))
        with contextlib.suppress(FileNotFoundError):  # A user has deleted the folder.
            written.replace(self.path / entry.examples_path)

    def write_checkpoint(self, progress: Progress, states: Iterable[tuple[str, State]]) -> None:
        """Write the checkpoint for the next commit. states: each part's name and state, taken in turn."""

        def arrays() -> Arrays:
            for part, state in states:
                yield from ((f"{part}/{key}", array) for key, array in state.items())
                del state  # or it would still be in memory while the next one is fetched

        entry = self._write_file(CHECKPOINTS, f"{progress.rounds:012d}", Encoded(progress, arrays()))
        self._uncommitted_checkpoint = progress, entry

    def stage_rejects(self, lines: Iterable[bytes]) -> Path | None:
        """Put lines of JSON in a file for `commit`. Returns None if there are no lines."""
        with tempfile.NamedTemporaryFile(dir=self.scratch, delete=False) as file:
            file.writelines(lines)
            if file.tell():
                return Path(file.name)
        Path(file.name).unlink()
        return None

    def commit(self, staged_rejects: Path | None = None) -> None:
        """Make the checkpoint just written, the added slices and the rejects visible in one rename."""
        progress, checkpoint = self._uncommitted_checkpoint
        old, retention = self.manifest, self._retention
        # A checkpoint after which nothing was learned has the bytes, and so the name, of the one before it.
        checkpoints = [entry for entry in old.checkpoints if entry != checkpoint] + [checkpoint]
        by_start = {entry.start: entry for entry in old.slices + self._uncommitted_slices}
        slices = [by_start[start] for start in sorted(by_start)]
        rejects = old.rejects
        if staged_rejects:
            rejects = add_rejects(self.path, old, staged_rejects, retention.reject_bytes)
        # The files' names must be on disk before the manifest that lists them.
        for kind in KINDS:
            (self.path / kind.folder).mkdir(exist_ok=True)
            sync_folder(self.path / kind.folder)
        self._publish(
            replace(
                old,
                counters=progress.counters,
                slices=slices[-retention.snapshots :] if retention.snapshots else slices,
                checkpoints=checkpoints[-retention.checkpoints :],
                rejects=rejects,
                lag_seconds=progress.lag_seconds,
                checkpoint_time=time.time(),
                snapshot_time=time.time() if self._uncommitted_slices else old.snapshot_time,
            )
        )
        self._delete_unlisted_files()

    def _publish(self, manifest: Manifest) -> None:
        self._write_to_scratch(Encoded(manifest)).replace(self.path / MANIFEST)
        sync_folder(self.path)
        self.manifest, self._uncommitted_slices = manifest, []

    def _delete_unlisted_files(self) -> None:
        """Delete what retention or a newer file has displaced, and what a crash left uncommitted."""
        kept = self.manifest.paths()
        for kind in KINDS:
            for file in (self.path / kind.folder).glob("*"):
                if f"{kind.folder}/{file.name}" not in kept and kind.matches(file.name):
                    with contextlib.suppress(OSError):
                        file.unlink()

    def _write_file(self, kind: FileKind, name: str, content: Encoded) -> FileEntry:
        written = self._write_to_scratch(content)
        entry = FileEntry(kind.path(name, content.checksum), content.checksum)
        written.replace(self.path / entry.path)
        return entry

    def _write_to_scratch(self, content: Encoded) -> Path:
        return write_synced(self.scratch / "writing", content)
