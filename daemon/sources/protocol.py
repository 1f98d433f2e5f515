"""What the round loop asks of a source."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from ..errors import DriftvecError

_PART_BYTES = 1 << 20
_EXCERPT = 10_000
_WORTH_AN_ARRAY = 1500  # bytes. numpy is slow to start, and then ten times as fast
_SPACE = re.compile(rb"\s")


REJECT_KINDS = ("malformed", "undecodable", "oversized", "no_text", "bad_time", "future")


@dataclass(frozen=True)
class Reject:
    """A record that was set aside."""

    source: str
    line: int
    kind: str  # one of REJECT_KINDS
    reason: str
    record: str

    @classmethod
    def of(cls, source: str, line: int, error: "RecordError", record: str | bytes) -> "Reject":
        start = record[:_EXCERPT]
        text = start.decode(errors="backslashreplace") if isinstance(start, bytes) else start
        return cls(source, line, error.kind, str(error), text)

    def __str__(self) -> str:
        return f"{self.source}, line {self.line}: {self.reason}"

    def as_line(self) -> bytes:
        return json.dumps(vars(self)).encode() + b"\n"

    @classmethod
    def from_line(cls, line: bytes) -> "Reject":
        return cls(**json.loads(line))


def unusable_input(first: Reject | None) -> DriftvecError:
    return DriftvecError(f"the input has no usable record. {first or 'It is empty'}")


class RecordError(ValueError):
    """This record cannot be learned, but the next one may."""

    def __init__(self, kind: str, reason: str) -> None:
        super().__init__(reason)
        self.kind = kind


class UnwantedError(Exception):
    """The run's selection passes over this record."""


@dataclass(frozen=True)
class Reading:
    """How a live source stands."""

    lag_seconds: float  # how old the last documents were when they were read
    is_behind: bool  # more is there to be read
    is_reachable: bool


@dataclass
class Batch:
    """A round's text. It all belongs to one slice. A batch without text can still close the slice before."""

    slice: int
    texts: list[bytes] = field(default_factory=list)
    size: int = 0  # about the number of tokens
    documents: int = 0
    late: int = 0
    skipped: int = 0  # records that the selection passed over
    ends_slice: bool = False  # no more text is waiting for this slice
    is_partial: bool = False  # cut short by the timer
    messages: int = 0  # taken from the source, good or bad
    accepted: int = 0  # of them, the documents: some may wait for a later batch
    lost: int = 0  # messages that the source had deleted before they were read
    reading: Reading | None = None

    def add(self, text: bytes, starts_document: bool, is_late: bool) -> None:
        self.texts.append(text)
        self.size += size_of(text)
        self.documents += starts_document
        self.late += starts_document and is_late


def size_of(text: bytes) -> int:
    """About the number of tokens: the spaces, with a floor for text that has none."""
    if len(text) < _WORTH_AN_ARRAY:
        spaces = text.count(b" ")
    else:
        spaces = int(np.count_nonzero(np.frombuffer(text, np.uint8) == ord(" ")))
    return max(spaces + 1, len(text) // 12)


def parts(text: bytes) -> Iterator[bytes]:
    """Cut a very long document at white space, so that a round's memory stays bounded. No word is lost."""
    start = 0
    while start < len(text):
        space = _SPACE.search(text, start + _PART_BYTES)
        end = space.end() if space else len(text)
        yield text[start:end]
        start = end


class Source(Protocol):
    """A stream of batches that can be taken up again from any position that it gave."""

    name: str  # the key of its position in a checkpoint

    def seek(self, position: Any, open_slice: int | None) -> None:
        """Go to a position that `mark` gave, or to the start if it is None."""

    def next_batch(self, size: int) -> Batch | None:
        """About `size` tokens, from the open slice or a later one. None means that the input has ended."""

    def mark(self) -> tuple[Any, Iterable[Reject]]:
        """The position after the last batch, in msgpack's types, and the rejects since the last mark."""
        ...

    def release(self, newest: Any, oldest: Any) -> None:
        """The positions in the store's newest and oldest checkpoints. Nothing earlier will be sought."""

    def place(self) -> str:
        """Where in the input it is, in words."""
        ...

    def stop(self) -> None:
        """End the input as soon as that leaves nothing behind that was acknowledged."""
