"""Asking the brokers, again and again, what a topic holds.

A consumer cannot tell a quiet topic from a broker that has stopped answering, and does not see new
partitions. A survey tells both.
"""

import contextlib
import logging
import math
import threading
import time
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from confluent_kafka import IsolationLevel, KafkaException, TopicPartition
from confluent_kafka.admin import AdminClient, OffsetSpec  # pyright: ignore[reportPrivateImportUsage]

from ....errors import DriftvecError
from .settings import KafkaSettings

log = logging.getLogger(__name__)

_INTERVAL_SECONDS = 1.0
_TIMEOUT_SECONDS = 5.0
_COMPLAINT_SECONDS = 60.0


@dataclass(frozen=True)
class Survey:
    time: float  # when it began
    ranges: dict[int, tuple[int, int]]  # each partition's first offset, and the one after its last
    starts: dict[int, int]  # all before these offsets is older than --since


class _Relay(logging.Handler):
    """Passes librdkafka's log to `Surveyor.complain`."""

    def __init__(self, surveyor: "Surveyor") -> None:
        super().__init__()
        self._surveyor = surveyor

    def emit(self, record: logging.LogRecord) -> None:
        if "CONFWARN" not in (text := record.getMessage()):
            self._surveyor.complain(text, is_debugging=record.levelno <= logging.DEBUG)


class Surveyor:
    """Takes a survey every second, in a thread of its own."""

    def __init__(self, settings: KafkaSettings, since: int) -> None:
        self._settings, self._since = settings, since
        self._starts: dict[int, int] = {}
        self.latest: Survey | None = None  # None while the topic cannot be reached
        self._complained_at: dict[str, float] = {}
        self._stopped = threading.Event()
        self._logger = logging.Logger("librdkafka")
        self._logger.addHandler(_Relay(self))
        self._admin = self.client(AdminClient)
        self._thread = threading.Thread(target=self._repeat, daemon=True)

    def client(self, kind: type) -> Any:
        """A client whose messages reach the log only through `complain`."""
        try:
            return kind(self._settings.values | {"logger": self._logger, "error_cb": self._on_error})
        except (KafkaException, TypeError, ValueError) as error:
            text = error.args[0].str() if isinstance(error, KafkaException) else error
            raise DriftvecError(f"Kafka refuses its settings: {self._settings.redacted(text)}") from None

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stopped.set()
        self._thread.join(1)

    def complain(self, text: str, is_debugging: bool = False, subject: str = "") -> None:
        """Warn at most once a minute on each subject: in an outage, librdkafka repeats itself endlessly."""
        now = time.monotonic()
        if is_debugging or now - self._complained_at.get(subject, -math.inf) > _COMPLAINT_SECONDS:
            self._complained_at[subject] = now
            log.warning("%s: %s", self._settings.url, self._settings.redacted(text))

    def _on_error(self, error: Any) -> None:
        self.complain(error.str())

    def _repeat(self) -> None:
        has_failed = False
        while not self._stopped.is_set():
            try:
                self.latest = self._survey()
                if has_failed:
                    log.info("%s can be reached again", self._settings.url)
                has_failed = False
            except KafkaException as error:
                self.latest, has_failed = None, True
                self.complain(f"{error.args[0].str()}. Trying again until it answers", subject="survey")
            self._admin.poll(0)
            self._stopped.wait(_INTERVAL_SECONDS)
        del self._admin  # It refers back to this object, and would go on connecting until a collection.

    def _survey(self) -> Survey:
        name, started = self._settings.topic, time.time()
        topic = self._admin.list_topics(name, timeout=_TIMEOUT_SECONDS).topics[name]
        if topic.error is not None:
            raise KafkaException(topic.error)
        firsts, ends = (
            self._ask(topic.partitions, spec) for spec in (OffsetSpec.earliest(), OffsetSpec.latest())
        )
        ranges = {number: (firsts[number].offset, ends[number].offset) for number in topic.partitions}
        if self._since > 0 and (new := ranges.keys() - self._starts.keys()):
            self._starts = self._starts | {number: self._start(number, ranges[number][1]) for number in new}
        return Survey(started, ranges, self._starts)

    def _start(self, number: int, end: int) -> int:
        """The offset in a partition before which all is older than --since."""
        found = self._ask([number], OffsetSpec.for_timestamp(1000 * self._since))[number].offset
        if found >= 0:
            return found
        # No offset is the answer when all is older, and also from a broker that cannot search by time.
        with contextlib.suppress(KafkaException):
            newest = self._ask([number], OffsetSpec.max_timestamp())[number].timestamp
            if 0 <= newest < 1000 * self._since:
                return end
        return 0

    def _ask(self, numbers: Iterable[int], spec: Any) -> dict[int, Any]:
        futures = self._admin.list_offsets(
            {TopicPartition(self._settings.topic, number): spec for number in numbers},
            isolation_level=IsolationLevel.READ_COMMITTED,
            request_timeout=_TIMEOUT_SECONDS,
        )
        return {partition.partition: future.result() for partition, future in futures.items()}
