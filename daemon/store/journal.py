"""The journal: lines from a socket or standard input, kept until no checkpoint needs them.

It is one long run of bytes, cut into segments that are named by the offset at which they start.
"""

import logging
import os
import struct
import threading
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, NamedTuple

from ..errors import DamagedError, DriftvecError
from .durable import sync_folder

log = logging.getLogger(__name__)

FOLDER = "journal"
SEGMENT_BYTES = 4 << 20
# Senders wait while this much is unread. It is a few seconds of learning.
MAX_UNREAD_BYTES = 16 << 20

_MAGIC, _VERSION = b"DRIFTLOG", 1
_START = _MAGIC + struct.pack("<I", _VERSION)
_CHECKSUM = struct.Struct("<I")
_HEADER = struct.Struct("<IQd?")


class Line(NamedTuple):
    number: int  # in its connection
    arrival: float
    is_oversized: bool  # then `content` is only its start
    content: bytes


def segments(store: Path) -> list[Path]:
    return sorted((store / FOLDER).glob("[0-9]*.journal"))


def has_unread(store: Path, offset: int) -> bool:
    """Whether any line lies beyond `offset`."""
    sizes = ((int(path.stem), path.stat().st_size) for path in segments(store))
    return any(size > len(_START) and start + size > offset for start, size in sizes)


def _encoded(line: Line) -> bytes:
    body = _HEADER.pack(len(line.content), line.number, line.arrival, line.is_oversized) + line.content
    return _CHECKSUM.pack(zlib.crc32(body)) + body


def _records(file: IO[bytes], at: int, end: int) -> Iterator[tuple[int, Line]]:
    """Each line and the offset after it, up to `end` or the first record that is not whole."""
    start = file.read(len(_START))
    if start.startswith(_MAGIC) and len(start) == len(_START) and start != _START:
        raise DriftvecError(f"{file.name} has a format version above {_VERSION}. Upgrade driftvec")
    at = file.seek(max(at, len(_START)))
    while (at := at + _CHECKSUM.size + _HEADER.size) <= end:
        checksum, header = file.read(_CHECKSUM.size), file.read(_HEADER.size)
        if len(header) < _HEADER.size:
            return
        length, *fields = _HEADER.unpack(header)
        if (at := at + length) > end:
            return
        content = file.read(length)
        if _CHECKSUM.pack(zlib.crc32(content, zlib.crc32(header))) != checksum:
            return
        yield at, Line(fields[0], fields[1], fields[2], content)


class Journal:
    """Any number of threads append, and one reads. The reader sees only what is safe on disk."""

    def __init__(self, store: Path, learned: int) -> None:
        """learned: the offset that the newest checkpoint has reached."""
        self._store = store
        (store / FOLDER).mkdir(exist_ok=True)
        sync_folder(store)
        self._changed, self._syncing = threading.Condition(), threading.Lock()
        self._is_closed, self._error = False, None
        self._starts = [int(path.stem) for path in segments(store)]
        self._written = max(self._repair(), learned)
        self._durable, self._read = self._written, learned
        self._file = self._start_segment()

    @property
    def unread_bytes(self) -> int:
        return self._durable - self._read

    def append(self, lines: list[Line]) -> bool:
        """Wait for room, then make the lines durable. False if the journal takes no more."""
        content = b"".join(map(_encoded, lines))
        try:
            with self._changed:
                self._changed.wait_for(
                    lambda: self._is_closed or self._written - self._read < MAX_UNREAD_BYTES
                )
                if self._is_closed:
                    return False
                self._file.write(content)
                self._written = end = self._written + len(content)
            # Senders that queue up here find that one sync has covered them all.
            with self._syncing:
                if self._durable < end and not self._error:
                    self._sync()
                return self._durable >= end
        except OSError as error:
            with self._changed:
                self._is_closed, self._error = True, self._error or error
                self._changed.notify_all()
            return False

    def seek(self, offset: int) -> None:
        with self._changed:
            self._read = offset
            self._changed.notify_all()

    def read(self, most_bytes: int, timeout: float) -> list[tuple[int, Line]]:
        """The next lines, each with the offset after it. A sender's failure to write is raised here."""
        with self._changed:
            self._changed.wait_for(lambda: self.unread_bytes or self._error, timeout)
            if self._error:
                raise self._error
            if not self.unread_bytes:
                return []
            start = max((start for start in self._starts if start <= self._read), default=None)
            end = min([self._durable, *(start for start in self._starts if start > self._read)])
        if start is None:
            raise DamagedError(f"{self._path(self._read).parent} lacks lines that the checkpoint needs")
        lines, reached = [], max(self._read, start + len(_START))
        with self._path(start).open("rb") as file:
            for after, line in _records(file, self._read - start, end - start):
                reached = start + after
                lines.append((reached, line))
                if reached - self._read >= most_bytes:
                    break
        if not lines and reached < end:
            log.error("%s is damaged: %s bytes of it cannot be learned", self._path(start), end - reached)
            reached = end
        self.seek(reached)
        return lines

    def trim(self, offset: int) -> None:
        """Delete the segments that end at or before `offset`."""
        with self._changed:
            while len(self._starts) > 1 and self._starts[1] <= offset:
                self._path(self._starts.pop(0)).unlink(missing_ok=True)

    def stop_appends(self) -> None:
        """Afterwards, all that was or will be acknowledged is readable."""
        with self._changed:
            self._is_closed = True
            self._changed.notify_all()
        with self._syncing:
            if self._durable < self._written and not self._error:
                self._sync()

    def close(self) -> None:
        try:
            self.stop_appends()
            self._file.close()
        except OSError as error:
            log.debug("The journal's last, unacknowledged lines were not written: %s", error)

    def _path(self, start: int) -> Path:
        return self._store / FOLDER / f"{start:020d}.journal"

    def _repair(self) -> int:
        """Cut off a write that a crash tore. Returns the journal's end."""
        if not self._starts:
            return 0
        path = self._path(self._starts[-1])
        size = path.stat().st_size
        with path.open("r+b") as file:
            whole = max((after for after, _ in _records(file, 0, size)), default=0)
            if max(whole, len(_START)) < size:
                log.warning("Dropping the last %s bytes of %s, which are not whole", size - whole, path)
            file.truncate(whole)
            os.fsync(file.fileno())
        return self._starts[-1] + whole

    def _start_segment(self) -> IO[bytes]:
        file = self._path(self._written).open("wb")
        if self._written not in self._starts[-1:]:
            self._starts.append(self._written)
        self._written += file.write(_START)
        sync_folder(self._store / FOLDER)
        return file

    def _sync(self) -> None:
        with self._changed:
            self._file.flush()
            end = self._written
            # Only the last segment may ever be torn, so a full one is synced before the next exists.
            if is_full := end - self._starts[-1] >= SEGMENT_BYTES:
                os.fsync(self._file.fileno())
                self._file.close()
                self._file = self._start_segment()
        if not is_full:
            os.fsync(self._file.fileno())
        with self._changed:
            self._durable = end
            self._changed.notify_all()
