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
        route = self.path.partition("?")[0]
        if route == "/metrics":
            super().do_GET()
        elif route == "/readyz":
            state = "make no progress" if self.status.stalled_seconds else "are starting"
            self._answer(self.status.is_ready, complaint=f"the actors {state}")
        elif route == "/healthz":
            # A daemon that lags behind its source is healthy: a restart would only add to the lag.
            answered_at = self.status.answered_at
            is_alive = answered_at is None or time.monotonic() - answered_at < STUCK_SECONDS
            self._answer(is_alive, complaint="the actors have stopped answering")
        else:
            self.send_error(404)

    def _answer(self, is_ok: bool, complaint: str) -> None:
        code, text = (200, "ok") if is_ok else (503, complaint)
        self.send_response(code)
        self.send_header("Content-Type", "text/plain")
        self.end_headers()
        self.wfile.write(f"{text}\n".encode())


class _Server(ThreadingHTTPServer):
    """Serves on a socket that is listening already."""

    def __init__(self, listener: socket.socket, handler: type[_Handler]) -> None:
        # Binding here would look the host's name up in the DNS.
        super().__init__(listener.getsockname(), handler, bind_and_activate=False)
        self.socket.close()
        self.socket = listener

    def handle_error(self, request: object, client_address: object) -> None:
        """Log nothing. The base class would print a traceback for each scraper that hangs up."""


@contextlib.contextmanager
def monitoring(options: Options, store: Path, status: RunStatus) -> Iterator[None]:
    """Serve the routes from a thread, until the block is left."""
    registry = CollectorRegistry()
    ProcessCollector(registry=registry)
    registry.register(RunCollector(status))
    registry.register(StoreCollector(store))

    # The server makes a handler for each request, so what they share has to be on their class.
    handler = type("Handler", (_Handler,), {"registry": registry, "status": status})
    listener = listen(options.metrics_host, options.metrics_port, f"--metrics-port {options.metrics_port}")
    with _Server(listener, handler) as server:
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.1}, daemon=True).start()
        try:
            yield
        finally:
            server.shutdown()
