"""What a live source asks of standard input, a socket or Kafka: raw messages, in one or more lanes."""

from collections import deque
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

MAX_MESSAGE_BYTES = 8 << 20


class Message(NamedTuple):
    number: int  # a line of its connection, or a Kafka offset
    resume: int  # the lane's offset after it
    time: float  # its date, unless it holds one
    arrival: float
    is_oversized: bool
    content: bytes


@dataclass
class Lane:
    """Messages in a fixed order: the journal, or one partition of a topic."""

    label: str
    queue: deque[Message] = field(default_factory=deque)
    unfetched: int = 0  # what is known to exist beyond the queue: messages for Kafka, bytes for the journal
    active_until: float = 0.0  # while a lane has been written to of late, slices wait for it

    @property
    def is_behind(self) -> bool:
        return bool(self.queue or self.unfetched)


class Feed(Protocol):
    name: str  # the key of its position in a checkpoint
    label: str
    lanes: dict[int, Lane]
    is_reachable: bool
    fetched_until: float  # all that was sent before this time has been put in the queues
    has_ended: bool  # nothing will follow what is in the queues

    def seek(self, offsets: dict[int, int]) -> None:
        """Empty the queues and go to these offsets. A lane without one starts at its beginning."""

    def poll(self, timeout: float) -> int:
        """Fill the queues. Returns how many messages turned out to be gone for good."""
        ...

    def release(self, newest: dict[int, int], oldest: dict[int, int]) -> None:
        """The offsets of the newest and the oldest checkpoint in the store."""

    def stop(self) -> None:
        """End as soon as that loses nothing that was acknowledged."""

    def close(self) -> None: ...
