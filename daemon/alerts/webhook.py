"""Delivering the log to a webhook: each alert at least once, and in order."""

import logging
import threading
from pathlib import Path

from ..monitoring.run_status import RunStatus
from ..store import alert_log
from ..store.alert_log import Alert, AlertLog, Delivery
from .message import body
from .receiver import DeliveryError, Receiver

log = logging.getLogger(__name__)

# The wait before a retry doubles from the first to the longest.
_FIRST_WAIT_SECONDS, _LONGEST_WAIT_SECONDS = 0.5, 60.0


class Webhook:
    """It has a thread of its own, so the receiver holds up nothing else."""

    def __init__(
        self, store: Path, receiver: Receiver, explorer: str, status: RunStatus, so_far: AlertLog
    ) -> None:
        """A store's first webhook is not sent the alerts from before it."""
        self._store, self._receiver, self._explorer, self._status = store, receiver, explorer, status
        delivery = alert_log.read_delivery(store)
        self._last_id = min(delivery.last_id, so_far.last_id) if delivery else so_far.last_id
        alert_log.write(store, Delivery(self._last_id))
        for name in ("webhook_delivered_total", "webhook_failures_total", "webhook_dropped_total"):
            status.totals[name] = 0
        self._changed = threading.Condition()
        self._is_closed = False
        self.offer(so_far)
        threading.Thread(target=self._deliver_all, name="webhook", daemon=True).start()

    def offer(self, committed: AlertLog) -> None:
        with self._changed:
            self._log = committed
            self._note_change()

    def close(self, seconds: float) -> None:
        """Wait so long for the alerts that are left. From then on the store is not touched."""
        with self._changed:
            if not self._changed.wait_for(lambda: not self._owed(), seconds):
                log.warning("Alerts that wait for the next run with a webhook: %s", len(self._owed()))
            self._is_closed = True
            self._changed.notify_all()

    def _owed(self) -> list[Alert]:
        return self._log.after(self._last_id)

    def _note_change(self) -> None:
        self._status.levels["webhook_waiting_alerts"] = len(self._owed())
        self._changed.notify_all()

    def _deliver_all(self) -> None:
        wait = _FIRST_WAIT_SECONDS
        while alert := self._next():
            try:
                self._receiver.post(body(alert, self._explorer))
                self._note_delivery(alert)
                wait = _FIRST_WAIT_SECONDS
            except (DeliveryError, OSError) as error:
                self._status.totals["webhook_failures_total"] += 1
                if wait == _FIRST_WAIT_SECONDS:
                    log.warning(
                        "Alert %s did not reach the webhook (%s). It will be retried", alert.id, error
                    )
                with self._changed:
                    self._changed.wait_for(lambda: self._is_closed, wait)
                wait = min(2 * wait, _LONGEST_WAIT_SECONDS)

    def _next(self) -> Alert | None:
        """Wait for an alert to deliver. Returns None once the webhook is closed."""
        with self._changed:
            self._changed.wait_for(lambda: self._is_closed or self._owed())
            if self._is_closed:
                return None
            alert = self._owed()[0]
            if dropped := alert.id - self._last_id - 1:
                log.warning("Alerts that left the log before the webhook took them: %s", dropped)
                self._status.totals["webhook_dropped_total"] += dropped
                self._last_id += dropped
            return alert

    def _note_delivery(self, alert: Alert) -> None:
        with self._changed:
            if not self._is_closed:
                alert_log.write(self._store, Delivery(alert.id))
                self._last_id = alert.id
                self._status.totals["webhook_delivered_total"] += 1
                self._note_change()
