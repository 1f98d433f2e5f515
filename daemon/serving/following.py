"""A store that a run may be writing to, seen one commit at a time."""

import copy
import functools
import hashlib
import threading
from dataclasses import dataclass
from pathlib import Path

from ..store.layout import MANIFEST
from ..store.reader import Reader
from ..timeline import Timeline


@dataclass(frozen=True)
class Commit:
    timeline: Timeline

    @property
    def reader(self) -> Reader:
        return self.timeline._reader

    @functools.cached_property
    def name(self) -> str:
        """A hash of the manifest, and so the same in every process that reads this commit."""
        return hashlib.sha256(ascii(self.reader.manifest).encode()).hexdigest()[:16]


class Follower:
    def __init__(self, store: Path) -> None:
        self._store = store
        self._lock = threading.Lock()
        self._manifest_identity: tuple[int, int] | None = None
        self._commit: Commit | None = None

    def newest(self) -> Commit:
        """Each commit replaces the manifest with a new file."""
        with self._lock:
            if self._commit is None:
                self._commit = Commit(Timeline(self._store))
            status = (self._store / MANIFEST).stat()
            identity = (status.st_ino, status.st_mtime_ns)
            if identity != self._manifest_identity:
                # Refresh a copy: other threads may be in the middle of an answer from the old one.
                timeline = copy.copy(self._commit.timeline)
                timeline.refresh()
                self._commit, self._manifest_identity = Commit(timeline), identity
            return self._commit
