"""Stopping between rounds."""

import contextlib
import signal
import threading
from collections.abc import Iterator
from dataclasses import dataclass


@dataclass
class StopRequest:
    """Call it to ask whether the run should stop."""

    signal: int | None = None  # the one that asked for it

    def __call__(self) -> bool:
        return self.signal is not None


@contextlib.contextmanager
def stop_on_signals() -> Iterator[StopRequest]:
    """SIGINT and SIGTERM only ask the run to stop: a round cut short would change the result.

    A second SIGINT raises KeyboardInterrupt at once.
    """
    request = StopRequest()

    def handle(number: int, _: object) -> None:
        if request() and number == signal.SIGINT:
            raise KeyboardInterrupt
        request.signal = number

    with contextlib.ExitStack() as stack:
        # Python lets only the main thread handle signals.
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                previous_handler = signal.signal(number, handle)
                stack.callback(signal.signal, number, previous_handler)
        yield request
