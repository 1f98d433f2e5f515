"""Stopping between rounds."""

import contextlib
import os
import signal
import socket
import threading
from collections.abc import Iterator
from dataclasses import dataclass

from ..runtime.deadline import end_process_unless
from ..runtime.patience import Patience


@dataclass
class StopRequest:
    """Call it to ask whether the run should stop."""

    signal: int | None = None  # the one that asked for it

    def __call__(self) -> bool:
        return self.signal is not None


@contextlib.contextmanager
def stop_on_signals() -> Iterator[StopRequest]:
    """SIGINT and SIGTERM only ask the run to stop: a round cut short would change the result.

    A second SIGINT raises KeyboardInterrupt at once. After SIGTERM, the process is ended if the block has not
    been left in time.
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
            stack.enter_context(_deadline_after_sigterm(Patience.from_environment().start_or_stop))
        yield request


@contextlib.contextmanager
def _deadline_after_sigterm(seconds: float) -> Iterator[None]:
    """Python runs a handler only when the main thread is free, but writes to the wake-up socket at once."""
    reader, writer = socket.socketpair()
    writer.setblocking(False)
    previous_socket = signal.set_wakeup_fd(writer.fileno(), warn_on_full_buffer=False)
    is_done = threading.Event()

    def listen() -> None:
        with reader:
            while numbers := reader.recv(64):
                if previous_socket >= 0:  # An event loop, as in a notebook, wants to hear of signals too.
                    with contextlib.suppress(OSError):
                        os.write(previous_socket, numbers)
                if signal.SIGTERM in numbers:
                    end_process_unless(is_done, seconds, f"stopping took over {seconds:.0f} s")

    threading.Thread(target=listen, name="sigterm", daemon=True).start()
    try:
        yield
    finally:
        signal.set_wakeup_fd(previous_socket)
        is_done.set()
        writer.close()
