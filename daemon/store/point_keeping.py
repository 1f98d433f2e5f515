"""When a run makes a point, and which points a store keeps. docs/operations.md states the rules."""

import contextlib
import shutil
import sys
import time
from collections.abc import Iterable
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from ..errors import DriftvecError
from ..slices import DAY, SliceLength
from . import points
from .points import FilesRead, Notes, Saved, is_given_up
from .schema import Manifest, Point, RecordFields

_STARTS = 5
# Of the timely closes: the newest so many, and the last one of each of so many days.
_NEWEST_CLOSES, _DAYS = 6, 7
# Other closes are kept while they take at most this share of the store's own size, or else so many bytes.
MOST_OTHER_CLOSES = 24
_SHARE_OF_STORE, _LEAST_ROOM = 0.2, 32_000_000
# A point delays the deletion of a slice by --keep-snapshots for no longer than this.
_MOST_DELAY_SECONDS = 7 * DAY


class RunStart(Struct, frozen=True):
    """What a run changes or finds before it has learned anything."""

    watch: list[str]  # as the store had them before the run
    record_fields: RecordFields  # the same
    journal_end: int
    files: FilesRead | None
    may_hold_text: bool  # the checkpoint or the recent steps


def is_timely(start: int, length: str) -> bool:
    """Whether a slice that closes now does so within a day of its end, unlike one of a backlog."""
    return time.time() - SliceLength.parse(length).after(start) < DAY


class PointKeeper:
    """Adds points to the manifests that a run commits, and takes out those for which there is no room."""

    def __init__(self, store: Path, share: float) -> None:
        """share: of the disk's free room, the most that the points may take."""
        self._store, self._share = store, share
        self._paths: dict[str, tuple[str, ...]] = {}  # by the path of a point: that, and those that it lists
        # From the start of a run until it commits something new. So a run that reads none has no point.
        self.run_start: RunStart | None = None

    def paths_of(self, some: Iterable[Point]) -> set[str]:
        """The paths of these points' files, and of all that they list."""
        return {path for point in some for path in self._paths_of(point)}

    def _paths_of(self, point: Point) -> tuple[str, ...]:
        """There are none if it is damaged."""
        if point.path not in self._paths:
            try:
                listed = Manifest.of(point.open(self._store)).paths()
            except DriftvecError:
                return ()
            self._paths[point.path] = (point.path, *map(sys.intern, listed))  # Points have most in common.
        return self._paths[point.path]

    def has_room_for_close(self, manifest: Manifest) -> bool:
        """Whether a close that is not timely is likely to be kept."""
        needed = self._size_of(file.path for file in manifest.checkpoints[-1:])
        return self._share > 0 and needed <= self._room_for_other_closes(manifest)

    def committed(self, old: Manifest, new: Manifest, is_close: bool) -> Manifest:
        """The new manifest with its points. is_close: no text has been learned since a slice closed."""
        runs, added = old.past.runs, []
        if (start := self.run_start) and _records_read(new) != _records_read(old):
            runs, self.run_start = runs + 1, None
            if self._share and (old.settings.examples or not start.may_hold_text):
                before = replace(old, watch=start.watch, record_fields=start.record_fields)
                notes = Notes(points.alerts_memory(self._store, old), start.journal_end, start.files)
                added.append(points.write_point(self._store, Saved(before, notes), runs, is_start=True))
        if is_close and self._share and new.slices:
            saved, closed = Saved(new, Notes(points.alerts_memory(self._store, old))), new.slices[-1]
            added.append(
                points.write_point(self._store, saved, runs, False, is_timely(closed.start, closed.length))
            )
        kept = self._kept([*old.past.points, *added], new) if self._share else ()
        self._paths = {point.path: self._paths[point.path] for point in kept}
        return replace(new, past=replace(old.past, runs=runs, points=kept))

    def _kept(self, all_points: list[Point], manifest: Manifest) -> tuple[Point, ...]:
        """Take them in order of worth, each if it still fits."""
        usable = [
            point for point in all_points[::-1] if self._paths_of(point) and not self._is_due(point, manifest)
        ]
        wanted, others = _by_worth(usable)
        listed = manifest.paths()
        room = self._share * (
            shutil.disk_usage(self._store).free + self._size_of(self.paths_of(usable) - listed)
        )
        kept, room = self._fitting(wanted, listed, room)
        if others:
            room = min(room, self._room_for_other_closes(manifest))
            kept += self._fitting(others, listed | self.paths_of(kept), room)[0]
        return tuple(point for point in all_points if point in kept)

    def _fitting(self, some: list[Point], present: set[str], room: float) -> tuple[list[Point], float]:
        """Those that fit beside the files that stay anyway, and the bytes that are left."""
        fitting, present = [], set(present)
        for point in some:
            needed = set(self._paths_of(point)) - present
            if (size := self._size_of(needed)) <= room and not is_given_up(self._store, needed):
                fitting.append(point)
                present |= needed
                room -= size
        return fitting, room

    def _is_due(self, point: Point, manifest: Manifest) -> bool:
        """Whether it has kept deleted slices for long enough."""
        if time.time() - point.time < _MOST_DELAY_SECONDS or not (point.newest and manifest.slices):
            return False
        return point.oldest_start < manifest.slices[0].start

    def _room_for_other_closes(self, manifest: Manifest) -> float:
        """The memory of documents does not count, or the room would grow though the slices do not."""
        paths = {file.path for file in manifest.files()} - {file.path for file in manifest.memory}
        return max(_SHARE_OF_STORE * self._size_of(paths), _LEAST_ROOM)

    def _size_of(self, paths: Iterable[str]) -> int:
        size = 0
        for path in paths:
            for place in (path, points.held_path(path)):
                with contextlib.suppress(FileNotFoundError):
                    size += (self._store / place).stat().st_size
                    break
        return size


def _records_read(manifest: Manifest) -> int:
    """Repeats do not count, since nothing is lost with them."""
    counters = manifest.counters
    return counters.documents + counters.rejected + counters.skipped


def _by_worth(newest_first: list[Point]) -> tuple[list[Point], list[Point]]:
    """The points that an operator would want, and the other closes. Each list has the most useful first."""
    starts = [point for point in newest_first if point.is_start]
    timely = [point for point in newest_first if point.is_timely]
    last_of_day = {point.newest.start // DAY: point for point in reversed(timely) if point.newest}
    recent = {*starts[:_STARTS], *timely[:_NEWEST_CLOSES], *list(last_of_day.values())[-_DAYS:]}
    # The first run's start needs no file, and from there any slice of its files can be learned again.
    first = [*starts[:1], *(point for point in starts[1:] if not point.newest)]
    wanted = first + [point for point in newest_first if point in recent and point not in first]
    others = [point for point in newest_first if not point.is_start and point not in recent]
    return wanted, others[:MOST_OTHER_CLOSES]
