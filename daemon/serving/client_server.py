"""A Ray Client server for an embedded Ray, in a process that ends when its standard input does.

Ray's own server would outlive a daemon that was killed, and keep its port.
"""

import logging
import os
import sys
from typing import Any


def main(address: str, host: str, port: str) -> None:
    import ray
    from ray.util.client.server.server import serve

    ray.init(address, log_to_driver=False, logging_level=logging.ERROR)
    server: Any = serve(host, int(port))
    # The server leaves Ray when its last client does, and the next ones then race to join again.
    with server.data_servicer.clients_lock:
        server.data_servicer.num_clients += 1
    sys.stdin.buffer.read()
    os._exit(0)


if __name__ == "__main__":
    main(*sys.argv[1:])
