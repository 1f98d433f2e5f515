"""Making librdkafka's clients, and passing on what they have to say."""

import logging
import math
import threading
import time
from typing import Any

from confluent_kafka import KafkaException

from ....errors import DriftvecError
from .settings import KafkaSettings

log = logging.getLogger(__name__)

_COMPLAINT_SECONDS = 60.0


class Clients:
    """Their messages reach the log only through `complain`, which hides the secrets."""

    def __init__(self, settings: KafkaSettings) -> None:
        self._settings = settings
        self._complained_at: dict[str, float] = {}
        self._logger = logging.Logger("librdkafka")
        self._logger.addHandler(_Relay(self))

    def make(self, kind: type, **callbacks: Any) -> Any:
        try:
            return kind(self._settings.values | {"logger": self._logger, "error_cb": self.report} | callbacks)
        except (KafkaException, TypeError, ValueError) as error:
            text = error.args[0].str() if isinstance(error, KafkaException) else error
            raise DriftvecError(f"Kafka refuses its settings: {self._settings.redacted(text)}") from None

    def report(self, error: Any) -> None:
        """Each kind of error is a subject of its own, so that a frequent one cannot hide a rare one."""
        self.complain(error.str(), subject=error.name())

    def complain(self, text: str, subject: str) -> None:
        """Warn at most once a minute on each subject: in an outage, librdkafka repeats itself endlessly."""
        now = time.monotonic()
        if now - self._complained_at.get(subject, -math.inf) > _COMPLAINT_SECONDS:
            self._complained_at[subject] = now
            self.warn(text)

    def warn(self, text: str) -> None:
        log.warning("%s: %s", self._settings.url, self._settings.redacted(text))


def close_consumer(consumer: Any) -> None:
    """In an outage, closing can take a long time. This waits for three seconds of it."""
    closing = threading.Thread(target=consumer.close, daemon=True)
    closing.start()
    closing.join(3)


class _Relay(logging.Handler):
    """Takes librdkafka's own log."""

    def __init__(self, clients: Clients) -> None:
        super().__init__()
        self._clients = clients

    def emit(self, record: logging.LogRecord) -> None:
        text = record.getMessage()
        if "CONFWARN" in text:
            return  # The clients share their settings, so each is given some that it does not use.
        if record.levelno <= logging.DEBUG:
            self._clients.warn(text)  # The user has asked for these, with the setting `debug`.
        else:
            self._clients.complain(text, subject="log")
