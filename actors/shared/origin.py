"""Where a document came from."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .messages import Texts

# The name of one of a record's fields, and a hash of its value.
HashedField = tuple[str, int]
NOT_NAMED: HashedField = ("", 0)
ON_TIME = np.iinfo(np.int64).max


class Origin(NamedTuple):
    """What is known of a document besides its text. Every string can be encoded as UTF-8.

    time: the document's own date, in seconds since 1970.
    id: the value of --id-field, or else the document's source and line, such as "speeches/1990.txt:12".
    unit: the value of --unit-field, or "" if the record has none.
    file: for a line of a plain-text file, the name under which the store first read that file; else "".
    fields: a name and a value for each --keep-field that the record has, and for each item of a list.
    is_continuation: whether the text is the second or a later part of a very long document.
    author, thread: where the record plainly names them.
    late_slice: if the document came after its slice had closed, or had been passed, the start of that slice.
    has_id, is_dated: for a live source, whether its record has an id, and whether it has a date of its own.
    """

    time: int
    id: str
    unit: str
    file: str
    fields: tuple[tuple[str, str], ...]
    is_continuation: bool
    author: HashedField = NOT_NAMED
    thread: HashedField = NOT_NAMED
    late_slice: int | None = None
    has_id: bool = False
    is_dated: bool = True


@dataclass(frozen=True)
class Origins:
    """A round's origins, field by field. They travel to an actor several times faster than a list would."""

    times: np.ndarray  # int64 (texts,)
    ids: Texts
    units: Sequence[str]
    files: Sequence[str]
    fields: Sequence[tuple[tuple[str, str], ...]]
    is_continuation: np.ndarray  # bool (texts,)
    authors: np.ndarray  # uint64 (texts,): the hashes
    threads: np.ndarray
    late_slices: np.ndarray  # int64 (texts,), with `ON_TIME` for a text of the open slice

    @classmethod
    def of(cls, origins: Sequence[Origin]) -> "Origins":
        return cls(
            times=np.array([origin.time for origin in origins], np.int64),
            ids=Texts.of([origin.id.encode() for origin in origins]),
            units=[origin.unit for origin in origins],
            files=[origin.file for origin in origins],
            fields=[origin.fields for origin in origins],
            is_continuation=np.array([origin.is_continuation for origin in origins], bool),
            authors=np.array([origin.author[1] for origin in origins], np.uint64),
            threads=np.array([origin.thread[1] for origin in origins], np.uint64),
            late_slices=np.array(
                [ON_TIME if origin.late_slice is None else origin.late_slice for origin in origins], np.int64
            ),
        )

    @property
    def is_late(self) -> np.ndarray:
        """bool (texts,)."""
        return self.late_slices != ON_TIME

    @property
    def opens_document_on_time(self) -> np.ndarray:
        """bool (texts,): it starts one of the open slice's documents."""
        return ~self.is_continuation & ~self.is_late
