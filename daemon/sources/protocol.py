"""What the round loop asks of a source."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, Protocol

_PART_BYTES = 1 << 20
_EXCERPT = 10_000
_SPACE = re.compile(rb"\s")


@dataclass(frozen=True)
class Reject:
    """A record that was set aside."""

    source: str
    line: int
    kind: str  # one of a few words, for counting
    reason: str
    record: str

    @classmethod
    def of(cls, source: str, line: int, error: "RecordError", record: str) -> "Reject":
        return cls(source, line, error.kind, str(error), record[:_EXCERPT])


class RecordError(ValueError):
    """This record cannot be learned, but the next one may."""

    def __init__(self, kind: str, reason: str) -> None:
        super().__init__(reason)
        self.kind = kind


@dataclass
class Batch:
    """A round's text. It all belongs to one slice."""

    slice: int
    texts: list[bytes] = field(default_factory=list)
    size: int = 0  # about the number of tokens
    documents: int = 0
    late: int = 0
    ends_slice: bool = False  # no more text is waiting for this slice

    def add(self, text: bytes, starts_document: bool, is_late: bool) -> None:
        self.texts.append(text)
        # Counting spaces runs at the speed of C. The floor is for scripts that have none.
        self.size += max(text.count(b" ") + 1, len(text) // 12)
        self.documents += starts_document
        self.late += starts_document and is_late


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

    def close(self) -> None: ...
