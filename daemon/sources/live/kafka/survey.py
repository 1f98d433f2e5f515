"""Asking the brokers, again and again, what a topic holds.

A consumer cannot tell a quiet topic from a broker that has stopped answering, and does not see new
partitions, or that a topic was made anew. A survey tells all three.
"""

import contextlib
import logging
import threading
import time
from collections import defaultdict
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from confluent_kafka import OFFSET_INVALID, IsolationLevel, KafkaException, TopicCollection, TopicPartition
from confluent_kafka.admin import AdminClient, OffsetSpec  # pyright: ignore[reportPrivateImportUsage]

from ..position import TopicIdentity
from .clients import Clients
from .settings import KafkaSettings

log = logging.getLogger(__name__)

_INTERVAL_SECONDS = 1.0
_TIMEOUT_SECONDS = 5.0

Leaders = dict[int, int]  # the broker that leads each partition


class Extent(NamedTuple):
    """The offsets that a partition holds."""

    first: int
    end: int  # the one after its last, not counting open transactions
    wanted_from: int  # all before this one is older than --since


@dataclass(frozen=True)
class Survey:
    """The defaults are those of a topic that cannot be reached."""

    time: float  # when it began
    identity: TopicIdentity = field(default_factory=TopicIdentity)
    # For each partition. It is None if the partition has no leader, or one that did not answer.
    extents: dict[int, Extent | None] = field(default_factory=dict)

    @property
    def is_whole(self) -> bool:
        return bool(self.extents) and all(self.extents.values())


class Surveyor:
    """Takes a survey every second, in a thread of its own."""

    def __init__(self, settings: KafkaSettings, clients: Clients, since: int) -> None:
        self._settings, self._clients, self._since = settings, clients, since
        self.latest: Survey | None = None
        self._identity = TopicIdentity()
        self._wanted_from: dict[int, int] = {}  # in the topic of that identity
        self._stopped = threading.Event()
        self._admin = clients.make(AdminClient)
        self._thread = threading.Thread(target=self._repeat, daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self._stopped.set()
        self._thread.join(1)

    def _repeat(self) -> None:
        while not self._stopped.is_set():
            started = time.time()
            try:
                survey = self._survey(started)
            except KafkaException as error:
                survey = Survey(started)
                self._clients.complain(f"{error.args[0].str()}. Trying again until it answers", "survey")
            if survey.is_whole and self.latest and not self.latest.is_whole:
                log.info("%s can be reached again", self._settings.url)
            self.latest = survey
            self._admin.poll(0)
            self._stopped.wait(_INTERVAL_SECONDS)
        del self._admin

    def _survey(self, started: float) -> Survey:
        cluster = self._admin.list_topics(self._settings.topic, timeout=_TIMEOUT_SECONDS)
        topic = cluster.topics[self._settings.topic]
        if topic.error is not None:
            raise KafkaException(topic.error)
        identity = TopicIdentity(cluster.cluster_id or "", self._topic_id(cluster))
        if identity != self._identity:
            self._identity, self._wanted_from = identity, {}
        leaders = {number: own.leader for number, own in topic.partitions.items() if own.leader >= 0}
        extents = self._extents(leaders)
        if silent := sorted(topic.partitions.keys() - extents.keys()):
            self._clients.complain(
                f"no leader answers for partition {', '.join(map(str, silent))}. "
                "Any others are read on, but slices wait for these",
                subject="leaders",
            )
        return Survey(started, identity, {number: extents.get(number) for number in topic.partitions})

    def _topic_id(self, cluster: Any) -> str:
        """Empty if the brokers do not tell, as those before Kafka 2.8 do not."""
        if cluster.controller_id not in cluster.brokers:
            return ""  # librdkafka would wait for a controller to ask.
        name = self._settings.topic
        asked = self._admin.describe_topics(TopicCollection([name]), request_timeout=_TIMEOUT_SECONDS)
        id_ = asked[name].result().topic_id
        return str(id_) if id_.get_most_significant_bits() or id_.get_least_significant_bits() else ""

    def _extents(self, leaders: Leaders) -> dict[int, Extent]:
        """Those of the partitions whose leaders answer."""
        asked = self._ask(leaders, OffsetSpec.earliest()), self._ask(leaders, OffsetSpec.latest())
        firsts, ends = (_offsets(futures) for futures in asked)
        answering = firsts.keys() & ends.keys()
        new = {number: leaders[number] for number in answering - self._wanted_from.keys()}
        self._wanted_from |= self._search_for_since(new, ends) if self._since > 0 else dict.fromkeys(new, 0)
        return {
            number: Extent(firsts[number], ends[number], self._wanted_from[number])
            for number in answering & self._wanted_from.keys()
        }

    def _search_for_since(self, leaders: Leaders, ends: dict[int, int]) -> dict[int, int]:
        """The offset in each partition before which all is older than --since."""
        milliseconds = 1000 * self._since
        answers = _answers(self._ask(leaders, OffsetSpec.for_timestamp(milliseconds)))
        found = {number: max(answer.offset, 0) for number, answer in answers.items()}
        # No offset is the answer when all is older, and also from a broker that cannot search by time.
        in_doubt = {number: leaders[number] for number, answer in answers.items() if answer.offset < 0}
        for number, newest in _answers(self._ask(in_doubt, OffsetSpec.max_timestamp())).items():
            if 0 <= newest.timestamp < milliseconds:
                found[number] = ends[number]
        return found

    def _ask(self, leaders: Leaders, spec: Any) -> dict[int, Future[Any]]:
        """Each leader gets a request of its own, so that one's failure leaves the others' answers."""
        requests: dict[int, dict[TopicPartition, Any]] = defaultdict(dict)
        for number, leader in leaders.items():
            requests[leader][TopicPartition(self._settings.topic, number)] = spec
        futures = {}
        for request in requests.values():
            futures |= self._admin.list_offsets(
                request, isolation_level=IsolationLevel.READ_COMMITTED, request_timeout=_TIMEOUT_SECONDS
            )
        return {partition.partition: future for partition, future in futures.items()}


def _answers(futures: dict[int, Future[Any]]) -> dict[int, Any]:
    """Without the failures. A leader that times out may give OFFSET_INVALID and no error."""
    answers = {}
    for number, future in futures.items():
        with contextlib.suppress(KafkaException):
            if future.result().offset != OFFSET_INVALID:
                answers[number] = future.result()
    return answers


def _offsets(futures: dict[int, Future[Any]]) -> dict[int, int]:
    return {number: answer.offset for number, answer in _answers(futures).items() if answer.offset >= 0}
