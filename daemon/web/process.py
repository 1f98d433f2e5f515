"""The server's own process. It is handed a listening socket, and ends when its standard input does.

The first line of that input is the token, which would be visible to other users on a command line.
"""

import os
import socket
import sys
import threading
from pathlib import Path

from .limits import MOST_ADDRESS_BYTES, MOST_CONNECTIONS, MOST_HEADER_BYTES


def main(store: str, descriptor: str) -> None:
    # Each worker process imports this module again, and needs neither of these.
    import uvicorn

    from ..runtime.allocator import keep_freed_memory
    from .app import application

    keep_freed_memory()
    token = sys.stdin.buffer.readline().decode().strip()
    threading.Thread(target=_end_with_input, daemon=True).start()
    config = uvicorn.Config(
        application(Path(store), token),
        http="h11",  # the parser that bounds what it buffers
        h11_max_incomplete_event_size=MOST_ADDRESS_BYTES + MOST_HEADER_BYTES,
        limit_concurrency=MOST_CONNECTIONS,
        ws="none",
        lifespan="off",
        proxy_headers=False,
        server_header=False,
        access_log=False,
        log_level="error",
        timeout_graceful_shutdown=1,
    )
    uvicorn.Server(config).run([socket.socket(fileno=int(descriptor))])


def _end_with_input() -> None:
    while os.read(sys.stdin.fileno(), 1):
        pass
    os._exit(0)


if __name__ == "__main__":
    main(*sys.argv[1:])
