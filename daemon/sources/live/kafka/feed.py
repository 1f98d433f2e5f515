"""A Kafka topic as a feed, with a lane for each partition."""

import contextlib
import logging
import math
import threading
import time
from dataclasses import dataclass
from typing import Any

from confluent_kafka import TIMESTAMP_NOT_AVAILABLE, Consumer, KafkaError, KafkaException, TopicPartition

from ....config.options import Options
from ....errors import DriftvecError, TransientError
from ....records.details import cited_name
from ....records.message import MAX_MESSAGE_BYTES, Message
from ....records.selection import Selection
from ..feed import Lane
from .settings import KafkaSettings
from .survey import Survey, Surveyor

log = logging.getLogger(__name__)

# A partition that runs ahead is paused at its share of this, and resumed when half of that has been read.
_QUEUED_BYTES = 64 << 20
_LEAST_SHARE = 1 << 20
_BYTES_PER_MESSAGE = 256
_OUT_OF_RANGE = (KafkaError._AUTO_OFFSET_RESET, KafkaError.OFFSET_OUT_OF_RANGE)


@dataclass
class _Partition:
    fetched: int  # the next offset to fetch
    end: int  # the offset after its last message, or -1 before a survey has told
    mean_bytes: float = 0.0  # of the messages in its queue
    is_paused: bool = False
    failed_at: float | None = None  # when the broker refused `fetched`


class KafkaFeed:
    def __init__(self, url: str, options: Options) -> None:
        self._settings, self._options = KafkaSettings(url, options), options
        self.name, self.label = f"kafka/{self._settings.topic}", url
        self.lanes: dict[int, Lane] = {}
        self.is_reachable = self.has_ended = False
        self.fetched_until = -math.inf
        self._offsets: dict[int, int] = {}
        self._partitions: dict[int, _Partition] = {}
        self._surveyor = Surveyor(self._settings, Selection.of(options).since)
        self._consumer: Any = self._surveyor.client(Consumer)
        self._survey: Survey | None = None
        self._surveyor.start()

    def seek(self, offsets: dict[int, int]) -> None:
        self._consumer.resume(
            [self._at(number) for number, part in self._partitions.items() if part.is_paused]
        )
        self._consumer.unassign()
        self._offsets, self._partitions, self._survey = dict(offsets), {}, None
        self.lanes.clear()

    def poll(self, timeout: float) -> int:
        if self.has_ended:
            return 0
        survey = self._surveyor.latest
        self.is_reachable = survey is not None
        lost = self._take_in(survey) if survey and survey is not self._survey else 0
        if (first := self._consumer.poll(timeout)) is not None:
            now = time.time()
            for message in (first, *self._consumer.consume(1000, 0)):
                self._receive(message, now)
        for number, partition in self._partitions.items():
            self.lanes[number].unfetched = max(partition.end - partition.fetched, 0)
            self._pace(number, partition)
        if self._survey and not any(lane.unfetched for lane in self.lanes.values()):
            self.fetched_until = self._survey.time
        return lost

    def _at(self, number: int, offset: int = 0) -> TopicPartition:
        return TopicPartition(self._settings.topic, number, offset)

    def _take_in(self, survey: Survey) -> int:
        """Assign the new partitions, and those whose offset the broker lacks. Returns the messages lost."""
        self._survey, lost = survey, 0
        for number, (first, end) in survey.ranges.items():
            partition = self._partitions.get(number)
            if partition is None:
                offset = max(self._offsets.get(number, first), survey.starts.get(number, 0))
                partition = self._partitions[number] = _Partition(offset, -1)
                self.lanes[number] = Lane(f"{self.label} partition {number}")
                self._consumer.incremental_assign([self._at(number, partition.fetched)])
            elif partition.failed_at is not None and survey.time > partition.failed_at:
                lost += self._reposition(number, partition, first, end)
            if end != partition.end:
                partition.end = end
                self.lanes[number].active_until = survey.time + self._options.partition_idle_seconds
        return lost

    def _reposition(self, number: int, partition: _Partition, first: int, end: int) -> int:
        """Move to an offset that the broker has. Returns how many messages that passes over."""
        lane, offset = self.lanes[number], partition.fetched
        lost = max(first - offset, 0)
        if lost:
            log.error(
                "%s: offsets %s to %s were deleted before they were read", lane.label, offset, first - 1
            )
            offset = first
        elif offset > end:
            if self._options.kafka_reset == "refuse":
                raise DriftvecError(
                    f"{lane.label} ends at offset {end}, and the store has read up to {offset}. If the topic "
                    "was made anew, use --kafka-reset earliest; if it lost its tail, --kafka-reset latest"
                )
            offset = first if self._options.kafka_reset == "earliest" else end
            log.warning("%s is shorter than it was. Reading on from offset %s", lane.label, offset)
        # An empty message carries the jump into the position, so that it is reported once.
        lane.queue.append(Message(offset, resume=offset, time=0, arrival=0, is_oversized=False, content=b""))
        partition.fetched, partition.failed_at = offset, None
        self._consumer.incremental_unassign([self._at(number)])
        self._consumer.incremental_assign([self._at(number, offset)])
        return lost

    def _receive(self, message: Any, now: float) -> None:
        """message: what the consumer gave, which may also be an error or the end of a partition."""
        error, partition = message.error(), self._partitions.get(message.partition())
        if error is None:
            if partition is not None and message.offset() >= partition.fetched:
                self._enqueue(message, partition, now)
        elif error.fatal():
            raise TransientError(f"{self.label} failed: {self._settings.redacted(error.str())}")
        elif partition is not None and error.code() == KafkaError._PARTITION_EOF:
            # Transactions leave offsets that no message has.
            partition.fetched = max(partition.fetched, message.offset())
        elif partition is not None and error.code() in _OUT_OF_RANGE:
            partition.failed_at = now
        else:
            self._surveyor.complain(error.str())

    def _enqueue(self, message: Any, partition: _Partition, now: float) -> None:
        offset, content = message.offset(), message.value() or b""
        queue = self.lanes[message.partition()].queue
        partition.fetched = offset + 1
        partition.mean_bytes += (len(content) - partition.mean_bytes) / (len(queue) + 1)
        timestamp_kind, milliseconds = message.timestamp()
        has_timestamp = timestamp_kind != TIMESTAMP_NOT_AVAILABLE and milliseconds != -1
        when = milliseconds / 1000 if has_timestamp else now
        queue.append(Message(offset, offset + 1, when, now, len(content) > MAX_MESSAGE_BYTES, content))

    def _pace(self, number: int, partition: _Partition) -> None:
        share = max(_QUEUED_BYTES // len(self._partitions), _LEAST_SHARE)
        queued = len(self.lanes[number].queue) * (partition.mean_bytes + _BYTES_PER_MESSAGE)
        if not partition.is_paused and queued > share:
            partition.is_paused = True
            self._consumer.pause([self._at(number)])
        elif partition.is_paused and queued <= share / 2:
            partition.is_paused = False
            self._consumer.resume([self._at(number)])

    def cite(self, lane: int, message: Message) -> str:
        return f"{cited_name(f'{self._settings.topic}/{lane}')}:{message.number}"

    def release(self, newest: dict[int, int], oldest: dict[int, int]) -> None:
        """The offsets that Kafka is told are never read back. They are there for the tools that watch lag."""
        if newest and self.is_reachable:
            with contextlib.suppress(KafkaException):
                self._consumer.commit(offsets=[self._at(*item) for item in newest.items()], asynchronous=True)

    def stop(self) -> None:
        self.has_ended = True
        for lane in self.lanes.values():
            lane.queue.clear()
            lane.unfetched, lane.active_until = 0, 0
        self.fetched_until = -math.inf

    def close(self) -> None:
        self._surveyor.stop()
        # Closing waits for the last commit, which in an outage would be for a long time.
        closing = threading.Thread(target=self._consumer.close, daemon=True)
        closing.start()
        closing.join(3)
