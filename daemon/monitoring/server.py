"""The routes /metrics, /healthz and /readyz."""

import contextlib
import socket
import threading
import time
from collections.abc import Iterator
from http.server import ThreadingHTTPServer
from pathlib import Path

from prometheus_client import CollectorRegistry, MetricsHandler, ProcessCollector

from ..config.options import Options
from ..runtime.listening import listen
from .metrics import RunCollector, StoreCollector
from .run_status import RunStatus

# No round, checkpoint or recovery takes this long.
STUCK_SECONDS = 600


class _Handler(MetricsHandler):
    status: RunStatus
    timeout = 10

    def do_GET(self) -> None:
        route, answered_at = self.path.partition("?")[0], self.status.answered_at
        if route == "/metrics":
            super().do_GET()
        elif route == "/readyz":
            self._say(self.status.is_ready, "the actors are starting")
        elif route == "/healthz":
            # Lag is no ill health: a restart would only add to it.
            is_alive = answered_at is None or time.monotonic() - answered_at < STUCK_SECONDS
            self._say(is_alive, "the actors have stopped answering")
        else:
            self.send_error(404)

    def _say(self, is_well: bool, otherwise: str) -> None:
        self.send_response(200 if is_well else 503)
        self.send_header("Content-Type", "text/plain")
        self.end_headers()
        self.wfile.write(f"{'ok' if is_well else otherwise}\n".encode())


class _Server(ThreadingHTTPServer):
    def __init__(self, listener: socket.socket, handler: type[_Handler]) -> None:
        # Binding here would look the host's name up in the DNS.
        super().__init__(listener.getsockname(), handler, bind_and_activate=False)
        self.socket.close()
        self.socket = listener

    def handle_error(self, request: object, client_address: object) -> None:
        """A scraper that hangs up is nothing to log."""


@contextlib.contextmanager
def monitoring(options: Options, store: Path, status: RunStatus) -> Iterator[None]:
    registry = CollectorRegistry()
    ProcessCollector(registry=registry)
    registry.register(RunCollector(status))
    registry.register(StoreCollector(store))
    handler = type("Handler", (_Handler,), {"registry": registry, "status": status})
    listener = listen(options.metrics_host, options.metrics_port, f"--metrics-port {options.metrics_port}")
    with _Server(listener, handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.1], daemon=True).start()
        try:
            yield
        finally:
            server.shutdown()
