"""Noticing that the driver has lost Ray itself, which only a new process can mend."""

import logging
import os
import socket
import threading
from typing import Any, Self

from ray._private import worker

from ..errors import TransientError

log = logging.getLogger(__name__)

_INTERVAL_SECONDS = 1.0


class HeadWatch:
    """Ends the process if its raylet or Ray's head is gone.

    Calls into Ray would then hang, its shutdown included, until Ray ended the process with an exit code that
    tells a supervisor nothing. The store is safe at any moment.
    """

    def __enter__(self) -> Self:
        node: Any = worker._global_node
        host, _, port = node.gcs_address.rpartition(":")
        self._addresses = {
            "this machine's raylet": (node.node_ip_address, node.node_manager_port),
            "Ray's head": (host.strip("[]"), int(port)),
        }
        self._is_done = threading.Event()
        self._thread = threading.Thread(target=self._watch, daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._is_done.set()
        self._thread.join()

    def check(self) -> None:
        for name, address in self._addresses.items():
            try:
                socket.create_connection(address, timeout=2).close()
            except ConnectionRefusedError:
                log.error(
                    "Error: %s has died. Run the same command to carry on from the last checkpoint", name
                )
                os._exit(TransientError.exit_code)
            except OSError:
                pass  # A slow network is for Ray to judge.

    def _watch(self) -> None:
        while not self._is_done.wait(_INTERVAL_SECONDS):
            self.check()
