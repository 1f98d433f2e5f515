"""Telling Kafka how far the store has read. That is for the tools that watch lag, and is never read back."""

import time
from typing import Any

from confluent_kafka import Consumer, TopicPartition

from .clients import Clients, close_consumer
from .settings import KafkaSettings

_LAST_ANSWER_SECONDS = 3.0


class Committer:
    """It has a consumer of its own, because one takes on no partition while a commit is unanswered.

    The admin client must not be used for this. librdkafka's can abort the whole process if the group's
    coordinator restarts during a request.
    """

    def __init__(self, settings: KafkaSettings, clients: Clients) -> None:
        self._topic, self._group, self._clients = settings.topic, settings.values["group.id"], clients
        self._consumer = clients.make(Consumer, on_commit=self._note_answer)
        self._unsent: dict[int, int] = {}
        self._is_waiting = self._has_warned = False

    def commit(self, offsets: dict[int, int]) -> None:
        """Does not wait for the answer."""
        self._unsent = offsets
        self.poll(0)

    def poll(self, seconds: float) -> None:
        """Take any answer, and send the newest offsets. Only one commit is under way, so none pile up."""
        self._consumer.poll(seconds)
        if self._unsent and not self._is_waiting:
            partitions = [TopicPartition(self._topic, *own) for own in self._unsent.items()]
            self._unsent, self._is_waiting = {}, True
            self._consumer.commit(offsets=partitions, asynchronous=True)

    def close(self) -> None:
        deadline = time.monotonic() + _LAST_ANSWER_SECONDS
        while self._is_waiting and time.monotonic() < deadline:
            self.poll(0.02)
        close_consumer(self._consumer)

    def _note_answer(self, error: Any, partitions: list[TopicPartition]) -> None:
        """Warns once for each run of failures."""
        error = error or next((own.error for own in partitions if own.error), None)
        if error and not self._has_warned:
            self._clients.warn(
                f"the group {self._group} did not take the offsets: {error.str()}. "
                "Learning goes on, but tools that watch lag will not see it"
            )
        self._is_waiting, self._has_warned = False, bool(error)
