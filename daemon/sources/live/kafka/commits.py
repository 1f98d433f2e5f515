"""Telling Kafka how far the store has read. That is for the tools that watch lag, and is never read back."""

from concurrent.futures import Future, wait
from typing import Any

from confluent_kafka import ConsumerGroupTopicPartitions, KafkaException, TopicPartition
from confluent_kafka.admin import AdminClient

from .clients import Clients
from .settings import KafkaSettings

_TIMEOUT_SECONDS = 3.0


class Committer:
    """It has a client of its own, because a consumer takes on no partition while a commit is unanswered."""

    def __init__(self, settings: KafkaSettings, clients: Clients) -> None:
        self._topic, self._group, self._clients = settings.topic, settings.values["group.id"], clients
        self._admin = clients.make(AdminClient)
        self._last: Future[Any] | None = None
        self._has_warned = False

    def commit(self, offsets: dict[int, int]) -> None:
        """Does not wait for the answer."""
        self._admin.poll(0)
        self._warn_of_failure()
        partitions = [TopicPartition(self._topic, number, offset) for number, offset in offsets.items()]
        request = ConsumerGroupTopicPartitions(self._group, partitions)
        futures = self._admin.alter_consumer_group_offsets([request], request_timeout=_TIMEOUT_SECONDS)
        self._last = futures[self._group]

    def close(self) -> None:
        if self._last:
            wait([self._last], _TIMEOUT_SECONDS)
        self._warn_of_failure()
        del self._admin

    def _warn_of_failure(self) -> None:
        """Once for each run of failures."""
        if not (self._last and self._last.done()):
            return
        try:
            error = next((own.error for own in self._last.result().topic_partitions if own.error), None)
        except KafkaException as failure:
            error = failure.args[0]
        if error and not self._has_warned:
            self._clients.warn(
                f"the group {self._group} did not take the offsets: {error.str()}. "
                "Learning goes on, but tools that watch lag will not see it"
            )
        self._has_warned = bool(error)
