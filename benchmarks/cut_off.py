"""Runs on a cluster of two nodes, whose link is cut in the middle of each.

Usage: unshare -rn python benchmarks/cut_off.py FOLDER RUNS ARGUMENT...

The head and the driver are in this network namespace, and the other node in a second. Neither has a route to
anywhere else. It leaves the stores FOLDER/cut0, cut1 and so on, and prints the seconds from each cut to the
next commit.
"""

import os
import secrets
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import psutil
from faults import wait_for_a_commit

from driftvec.daemon.runtime.embedded import private_home
from harness import Daemon, Program, wait_for

HEAD, NODE = "10.77.0.1", "10.77.0.2"
ADDRESS = f"{HEAD}:6379"
ENVIRONMENT = {
    "RAY_AUTH_TOKEN": secrets.token_hex(32),
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "http://127.0.0.1:9/",
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
}


def ip(command: str, within: list[str]) -> None:
    subprocess.run([*within, "ip", *command.split()], check=True)


def link_to(holder: Program) -> list[str]:
    """Join this namespace to the holder's. Returns the words that run a command in that one."""
    pid, own = holder.process.pid, Path("/proc/self/ns/net").readlink()
    wait_for(lambda: Path(f"/proc/{pid}/ns/net").readlink() != own)
    there = ["nsenter", f"--net=/proc/{pid}/ns/net"]
    ip(f"link add near type veth peer name far netns {pid}", [])
    for within, end, address in (([], "near", HEAD), (there, "far", NODE)):
        ip(f"address add {address}/24 dev {end}", within)
        ip(f"link set {end} up", within)
        ip("link set lo up", within)
    return there


def start_node(within: list[str], home: Path, *flags: Any) -> Program:
    start = [sys.executable, "-u", "-m", "ray.scripts.scripts", "start", "--block"]
    sizes = ["--num-cpus=1", f"--object-store-memory={500 << 20}"]
    return Program([*within, *start, *sizes, *flags], ENVIRONMENT | private_home(home))


def wait_until_it_is_up(node: Program) -> None:
    if wait_for(lambda: "--block" in node.log or node.process.poll()) is not True:
        raise ChildProcessError(node.log)
    node.family()


def run_with_a_cut(store: Path, arguments: list[str], there: list[str], home: Path) -> float:
    with start_node(there, home, f"--address={ADDRESS}", f"--node-ip-address={NODE}") as node:
        wait_until_it_is_up(node)
        with Daemon(store, *arguments, "--address", ADDRESS, environment=ENVIRONMENT) as daemon:
            wait_for_a_commit(daemon)
            if not node.named("ray::Learner"):
                raise ChildProcessError("the other node has no learner")
            # With the far end down, packets vanish, and nobody is told.
            ip("link set far down", there)
            started = time.monotonic()
            daemon.until(lambda: "Recovering" in daemon.log, 300)
            wait_for_a_commit(daemon, 300)
            seconds = time.monotonic() - started
            if daemon.process.wait(300):
                raise ChildProcessError(daemon.log)
    ip("link set far up", there)
    return seconds


def main(folder: Path, runs: int, arguments: list[str]) -> None:
    if any(interface.isup for interface in psutil.net_if_stats().values()) or os.getuid():
        sys.exit(__doc__)
    with (
        tempfile.TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True) as name,
        Program(["unshare", "-n", "sleep", "infinity"]) as holder,
    ):
        home, there = Path(name), link_to(holder)
        flags = ["--head", f"--node-ip-address={HEAD}", "--include-dashboard=false", f"--temp-dir={home}"]
        with start_node([], home, *flags) as head:
            wait_until_it_is_up(head)
            for run in range(runs):
                print(run_with_a_cut(folder / f"cut{run}", arguments, there, home), flush=True)


if __name__ == "__main__":
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), int(sys.argv[2]), sys.argv[3:])
