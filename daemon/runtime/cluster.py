"""Joining a Ray cluster that is already running."""

import contextlib
import logging
import socket
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from ..config.options import Options
from ..errors import DriftvecError, TransientError
from .deadline import deadline
from .embedded import leave_ray, quiet_ray
from .listening import is_loopback, listen, split_address
from .patience import Patience


def check_addresses(options: Options) -> None:
    """Refuse at once a cluster that does not answer, or a --client-port that is taken.

    Left to itself, Ray would retry the first for minutes, and not notice the second.
    """
    if options.client_port:
        listen(options.client_host, options.client_port, f"--client-port {options.client_port}").close()
    if options.address not in ("", "auto"):
        complaint = "--address must be the head's HOST:PORT, as `ray start --head` prints it, or auto"
        try:
            socket.create_connection(split_address(options.address, complaint), timeout=10).close()
        except OSError as error:
            raise TransientError(f"no Ray cluster answers at {options.address}: {error}") from None


@contextlib.contextmanager
def joined_ray(address: str, namespace: str) -> Iterator[None]:
    """Be a driver on the cluster at `address`, until the block is left."""
    import ray

    if ray.is_initialized():
        raise DriftvecError(
            "this process is connected to a Ray already. Leave out the address to use that one"
        )
    patience = Patience.from_environment()
    host = address.rpartition(":")[0].strip("[]")
    with quiet_ray(on_loopback=is_loopback(host)), ThreadPoolExecutor(1, "ray") as thread:
        try:
            # Off the main thread, Ray leaves the signal handlers alone.
            with deadline(patience.start_or_stop, f"joining the Ray cluster at {address}"):
                thread.submit(
                    ray.init, address, namespace=namespace, log_to_driver=False, logging_level=logging.ERROR
                ).result()
        except Exception as error:
            kind = TransientError if isinstance(error, OSError) else DriftvecError
            raise kind(f"cannot join the Ray cluster at {address}: {' '.join(str(error).split())}") from None
        try:
            yield
        finally:
            leave_ray(thread)


def cluster_nodes() -> tuple[list[str], int]:
    """The ids of the nodes to spread actors over, and the cluster's number of processors.

    The driver's own node comes first, and then every other live node that has a processor.
    """
    import ray

    here = ray.get_runtime_context().get_node_id()
    cores = {node["NodeID"]: node["Resources"].get("CPU", 0) for node in ray.nodes() if node["Alive"]}
    others = sorted(node for node in cores if cores[node] and node != here)
    return [here, *others], int(sum(cores.values()))
