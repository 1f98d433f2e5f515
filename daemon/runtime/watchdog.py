"""Noticing that the driver has lost Ray itself, which new actors cannot mend."""

import socket
import time
from typing import Any

import ray
import ray.exceptions
from ray._private import worker

from ..errors import CutShortError

_CHECK_SECONDS = 0.5


class Watchdog:
    """Waits for actors, and raises `CutShortError` if Ray's head or this machine's raylet has died.

    The raylet is the process that runs Ray on one machine. Without it or the head, a plain `ray.get` waits
    until Ray ends the whole process, be it a notebook, with an exit code that tells a supervisor nothing.
    """

    def __init__(self) -> None:
        node: Any = worker._global_node
        host, _, port = node.gcs_address.rpartition(":")
        self._addresses = {
            "this machine's raylet": (node.node_ip_address, node.node_manager_port),
            "Ray's head": (host.strip("[]"), int(port)),
        }
        self._checked_at = time.monotonic()

    def get(self, refs: list[Any]) -> list[Any]:
        """Like `ray.get`."""
        while True:
            # Actors go on answering for a while without the head, so a quick answer proves nothing.
            if time.monotonic() - self._checked_at >= _CHECK_SECONDS:
                self.check()
            try:
                return ray.get(refs, timeout=_CHECK_SECONDS)
            except ray.exceptions.GetTimeoutError:
                continue

    def check(self) -> None:
        for name, address in self._addresses.items():
            try:
                socket.create_connection(address, timeout=2).close()
            except ConnectionRefusedError:
                raise CutShortError(
                    f"{name} has died. The store is as it was at the last checkpoint"
                ) from None
            except OSError:
                pass  # A slow network is for Ray to judge.
        self._checked_at = time.monotonic()
