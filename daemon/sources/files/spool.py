"""Documents sorted by slice on disk, so that unsorted input never has to fit in memory."""

import sqlite3
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ..protocol import Reject


class Part(NamedTuple):
    """A document, or a part of a very long one. The first four fields are the order of learning."""

    slice: int
    file: int
    end: int
    part: int
    line: int
    text: bytes


class Spool:
    def __init__(self, path: Path) -> None:
        self._database = sqlite3.connect(path)
        self._database.executescript(
            """
            PRAGMA page_size = 32768;
            PRAGMA journal_mode = OFF;
            PRAGMA synchronous = OFF;
            PRAGMA cache_size = -32768;
            CREATE TABLE parts (slice, file, end, part, line, text);
            CREATE INDEX in_order ON parts (slice, file, end, part);
            CREATE TABLE rejects (file, end, reject);
            """
        )

    def add(self, part: Part) -> None:
        self._database.execute("INSERT INTO parts VALUES (?, ?, ?, ?, ?, ?)", part)

    def add_reject(self, file: int, end: int, reject: Reject) -> None:
        self._database.execute("INSERT INTO rejects VALUES (?, ?, ?)", (file, end, reject.as_line()))

    def parts(self) -> Iterator[Part]:
        return map(Part._make, self._database.execute("SELECT * FROM parts ORDER BY slice, file, end, part"))

    def rejects(self, checked: list[int]) -> Iterator[Reject]:
        """Those that lie past `checked[file]` in their file."""
        for file, end, reject in self._database.execute("SELECT * FROM rejects"):
            if end > checked[file]:
                yield Reject.from_line(reject)

    def close(self) -> None:
        self._database.close()
