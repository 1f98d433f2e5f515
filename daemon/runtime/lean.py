"""Starting Ray without the processes that an embedded one has no use for.

Each of them is a Python that imports Ray, which costs half a second and tens of megabytes.
"""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .replacing import replaced

# The raylet dies if one of its agents does, and closes an agent's standard input to end it. `cat` does both
# of the things that this asks of an agent: it stays, and it ends with its input. The shell swallows the
# flags that the raylet adds.
_IDLE_AGENT = 'sh -c "exec cat"'
# What an agent says in place of a port when it does not serve.
_NO_PORT = -1


@contextlib.contextmanager
def lean_ray(has_clients: bool) -> Iterator[None]:
    """Call `ray.init` in this block. has_clients: keep what Ray needs for their runtime environments."""
    from ray._private import services
    from ray._private.node import Node

    start_process, start_raylet = services.start_ray_process, Node.start_raylet

    def do_not_start(*_: object, **__: object) -> None:
        pass

    def start_lean_process(command: list[str], process_type: str, **options: Any) -> Any:
        if process_type == "raylet":
            command = _lean_raylet(command, has_clients)
        return start_process(command, process_type, **options)

    def start_raylet_with_own_worker(node: Any, *arguments: Any) -> None:
        node._ray_params.setup_worker_path = str(Path(__file__).with_name("worker.py"))
        start_raylet(node, *arguments)

    with contextlib.ExitStack() as stack:
        # An autoscaler, a dashboard and a log forwarder.
        for name in ("start_monitor", "start_api_server", "start_log_monitor"):
            stack.enter_context(replaced(Node, name, do_not_start))
        stack.enter_context(replaced(services, "start_ray_process", start_lean_process))
        if not has_clients:
            stack.enter_context(replaced(Node, "start_raylet", start_raylet_with_own_worker))
        yield


def _lean_raylet(command: list[str], has_clients: bool) -> list[str]:
    """The raylet's command, with flags added that override earlier ones."""
    flags: dict[str, object] = {
        "dashboard_agent_command": _IDLE_AGENT,
        "metrics_agent_port": _NO_PORT,
        "metrics_export_port": _NO_PORT,
        "dashboard_agent_listen_port": _NO_PORT,
    }
    if not has_clients:
        flags |= {"runtime_env_agent_command": _IDLE_AGENT, "runtime_env_agent_port": _NO_PORT}
    return [*command, *(f"--{name}={value}" for name, value in flags.items())]
