"""The spool: documents sorted by slice on disk, so that unsorted input never has to fit in memory."""

import sqlite3
from collections.abc import Container, Iterator
from pathlib import Path
from typing import NamedTuple

import msgspec

from ...records.details import NO_DETAILS, Details
from ...records.rejects import Reject

_DETAILS = msgspec.msgpack.Decoder(Details)


class Part(NamedTuple):
    """A document, or a part of a very long one. The first four fields are the order of learning."""

    slice: int
    file: int  # the file's place in the scan
    line: int
    number: int  # of this part in its document, from 0
    is_last: bool  # of its document's parts
    time: int
    packed_details: bytes | None
    text: bytes

    def details(self) -> Details:
        return _DETAILS.decode(self.packed_details) if self.packed_details else NO_DETAILS


def pack_details(details: Details) -> bytes | None:
    return None if details is NO_DETAILS else msgspec.msgpack.encode(details)


class Spool:
    def __init__(self, path: Path | str) -> None:
        self._database = sqlite3.connect(path)
        self._database.executescript(
            """
            PRAGMA page_size = 32768;
            PRAGMA journal_mode = OFF;
            PRAGMA synchronous = OFF;
            PRAGMA cache_size = -32768;
            CREATE TABLE parts (slice, file, line, number, is_last, time, details, text);
            CREATE INDEX in_order ON parts (slice, file, line, number);
            CREATE TABLE rejects (file, reject);
            """
        )

    def add(self, part: Part) -> None:
        self._database.execute("INSERT INTO parts VALUES (?, ?, ?, ?, ?, ?, ?, ?)", part)

    def add_reject(self, file: int, reject: Reject) -> None:
        self._database.execute("INSERT INTO rejects VALUES (?, ?)", (file, reject.as_line()))

    def parts(self) -> Iterator[Part]:
        rows = self._database.execute("SELECT * FROM parts ORDER BY slice, file, line, number")
        return map(Part._make, rows)

    def rejects(self, files: Container[int]) -> Iterator[Reject]:
        for file, reject in self._database.execute("SELECT * FROM rejects"):
            if file in files:
                yield Reject.from_line(reject)

    def close(self) -> None:
        self._database.close()
