"""Random kills, a failure at each step of a write, and the loss of a node.

Usage: python benchmarks/kills.py DATA [files] [tcp] [kafka] [node] [steps]
"""

import contextlib
import errno
import itertools
import json
import os
import random
import shutil
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import Any
from unittest import mock

from measuring import MEASURED_SETTINGS, Report, measure, nyt_lines, snapshot_digests

from driftvec.daemon import Timeline, learn
from driftvec.daemon.errors import TransientError
from driftvec.daemon.runtime.embedded import embedded_ray
from harness import DRIFTVEC, Cluster, Daemon, Kafka, free_port, kill_all, send

VICTIMS = (
    "driver",
    "raylet",
    "ray::Ingest",
    "ray::Graph",
    "ray::Sampler",
    "ray::Learner",
    "ray::Shard",
    "ray::Concordance",
)
FLAGS = ["--passes=2", "--checkpoint-seconds=1"]
LIVE_FLAGS = [*FLAGS, "--min-count=1", "--slice=1d", "--round-tokens=20000", "--partition-idle-seconds=1"]


class Killer:
    def __init__(self) -> None:
        self.kills: Counter[str] = Counter()
        self.recovery_seconds: list[float] = []

    def harass(self, store: Path, arguments: list[Any], until_kills: int) -> bool:
        """Start the daemon, and again whenever it dies. True if it ended by itself."""
        while self.kills.total() < until_kills:
            with Daemon(store, *arguments) as daemon:
                with contextlib.suppress(ChildProcessError):
                    daemon.ready()
                    while self.kills.total() < until_kills and self._kill_one(daemon):
                        pass
                    continue
                if daemon.process.returncode:
                    raise ChildProcessError(daemon.log)
                return True
        return False

    def _kill_one(self, daemon: Daemon) -> bool:
        """False if the daemon has to be started again."""
        time.sleep(random.uniform(0, 3))
        victim, recoveries = random.choice(VICTIMS), daemon.until(daemon.metrics)["recoveries_total"]
        processes = daemon.until(lambda: daemon.family()[:1] if victim == "driver" else daemon.named(victim))
        kill_all([random.choice(processes)])
        started = time.monotonic()
        self.kills[victim] += 1
        if not victim.startswith("ray::"):
            daemon.process.wait(60)
            return False
        daemon.until(lambda: daemon.metrics().get("recoveries_total", 0) > recoveries)
        learned = daemon.until(daemon.metrics)["documents_total"]
        daemon.until(lambda: daemon.metrics().get("documents_total", 0) > learned)
        self.recovery_seconds.append(time.monotonic() - started)
        return True


def kill_over_files(killer: Killer, files: list[Path], work: Path, kills: int, report: Report) -> None:
    expected, same = snapshot_digests(work / "calm"), []
    while killer.kills.total() < kills:
        store = work / f"files{len(same)}"
        if not killer.harass(store, [*files, *FLAGS], kills):
            measure([*DRIFTVEC, "run", *files, "--store", store, "--no-progress"])
        same.append(snapshot_digests(store) == expected)
        shutil.rmtree(store)
    report.row(
        f"{kills} kills over files", f"the same bytes in {sum(same)} of {len(same)} runs", "in all", all(same)
    )


def kill_over_stream(
    killer: Killer,
    source: str,
    deliver: Callable[[list[bytes]], int],
    texts: list[str],
    store: Path,
    kills: int,
    report: Report,
) -> None:
    """Each document has a word of its own, whose count says how often it was learned."""
    acknowledged: list[int] = []
    is_done = threading.Event()

    def feed() -> None:
        for first in itertools.count(0, 10):
            numbers = range(first, first + 10)
            records = [{"time": 1e9 + n * 100, "text": f"id{n}x {texts[n % len(texts)]}"} for n in numbers]
            acknowledged.extend(numbers[: deliver([json.dumps(record).encode() for record in records])])
            if is_done.wait(0.1):
                return

    feeder = threading.Thread(target=feed, daemon=True)
    feeder.start()
    killer.harass(store, [source, *LIVE_FLAGS], killer.kills.total() + kills)
    is_done.set()
    feeder.join()
    with Daemon(store, source, *LIVE_FLAGS).ready() as daemon:
        # A much later day closes the last one, so that no document is left waiting.
        deliver([json.dumps({"time": 1.5e9, "text": "end"}).encode()] * 1000)
        daemon.until(lambda: daemon.status("open_slice") == "2017-07-14")
        daemon.stop()
    timeline, times = Timeline.open(store), Counter[str]()
    for name in timeline.slices:
        snapshot = timeline._reader.snapshot(name)
        times.update(dict(zip(snapshot.words(), snapshot.counts.tolist(), strict=True)))
    lost = sum(times[f"id{number}x"] == 0 for number in acknowledged)
    twice = sum(times[f"id{number}x"] > 1 for number in range(max(acknowledged) + 1000))
    shown = f"of {len(acknowledged):,} acknowledged documents, {lost} lost and {twice} learned twice"
    report.row(f"{kills} kills over {source.partition(':')[0]}", shown, "none", lost == twice == 0)


def fail_each_step(files: list[Path], work: Path, report: Report) -> None:
    """A run that closes one slice and opens another fails at its n-th sync or rename, for every n."""
    settings, good = {"passes": 1, "learners": 1, "progress": False, "checkpoint_seconds": 1000}, []

    def failing(function: Callable[..., Any]) -> Callable[..., Any]:
        def step(*arguments: Any) -> Any:
            if next(steps) == len(good):
                raise OSError(errno.ENOSPC, "No space left on device")
            return function(*arguments)

        return step

    with embedded_ray(5, 1 << 30):
        learn(files[0], work / "start", **settings)
        learn(files, shutil.copytree(work / "start", work / "end"), **settings)
        while True:
            store, steps = shutil.copytree(work / "start", work / f"step{len(good)}"), itertools.count()
            failures = mock.patch.multiple(os, fsync=failing(os.fsync), replace=failing(os.replace))
            with failures, contextlib.suppress(TransientError):
                learn(files, store, **settings)
                break
            is_whole = Timeline.open(store).verify()["ok"]
            learn(files, store, **settings)
            good.append(is_whole and snapshot_digests(store) == snapshot_digests(work / "end"))
    shown = f"opens, and resumes to the same bytes, after {sum(good)} of {len(good)} steps"
    report.row("a failure at each step of a write", shown, "after all", all(good))


def lose_a_node(files: list[Path], work: Path, report: Report) -> None:
    with Cluster() as cluster:
        node = cluster.add_node()
        arguments = [*files, *MEASURED_SETTINGS, *FLAGS, "--address", cluster.address]
        with Daemon(work / "nodes", *arguments, environment=cluster.environment) as daemon:
            documents, learners = daemon.until(daemon.status), len(node.named("ray::Learner"))
            node.kill()
            daemon.process.wait()
    is_same = snapshot_digests(work / "nodes") == snapshot_digests(work / "calm")
    shown = (
        f"{'the same' if is_same else 'other'} bytes; it had {learners} learners, {documents:,} documents in"
    )
    report.row("two nodes, the worker killed", shown, "the same bytes", is_same and learners > 0)


def main(data: Path, parts: list[str]) -> int:
    report, killer, files = Report(), Killer(), sorted((data / "nyt").iterdir())[:12]
    texts = [" ".join(json.loads(line)["text"].split()[:20]) for line in nyt_lines(data)[:2000]]
    kafka, port = Kafka(), free_port()
    streams = {
        "tcp": (f"tcp://127.0.0.1:{port}", lambda lines: send(port, lines)),
        "kafka": (kafka.url, lambda lines: kafka.send(lines) or len(lines)),
    }
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        measure([*DRIFTVEC, "run", *files, "--store", work / "calm", "--no-progress", *FLAGS])
        for part in parts or ("files", *streams, "node", "steps"):
            if part == "files":
                kill_over_files(killer, files, work, 34, report)
            elif part in streams:
                kill_over_stream(killer, *streams[part], texts, work / part, 33, report)
            elif part == "node":
                lose_a_node(files, work, report)
            else:
                fail_each_step(files[:2], work, report)
    if seconds := killer.recovery_seconds:
        victims = (f"{name.removeprefix('ray::').lower()} {n}" for name, n in killer.kills.items())
        report.row("the victims", ", ".join(victims))
        shown = f"{median(seconds):.1f} s, at most {max(seconds):.1f} s"
        report.row("from an actor's death to learning again", shown, "15 s", max(seconds) <= 15)
    return report.missed


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), sys.argv[2:]) if sys.argv[1:] else __doc__)
