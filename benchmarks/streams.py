"""Throughput from a socket and Kafka against files, and how soon a daemon answers.

Usage: python benchmarks/streams.py DATA. It needs Kafka's broker, which `make build/kafka` fetches.
"""

import json
import os
import secrets
import sys
import tempfile
import threading
import time
from pathlib import Path

import numpy as np
from measuring import MEASURED_SETTINGS, Report, nyt_lines

from brokers import KafkaCluster
from driftvec.daemon import Timeline, connect
from harness import Daemon, Kafka, free_port, send

_DOCUMENTS_PER_SEND = 1000  # The producer's queue is bounded.
_TURNS = 5


class Meter:
    """Tokens a second between the first and the last tenth of the documents."""

    def __init__(self, daemon: Daemon, documents: int) -> None:
        self._daemon, self._documents = daemon, documents
        self.learned = 0.0

    def rate(self) -> float:
        points = []
        while self.learned < 0.9 * self._documents:
            time.sleep(0.25)
            try:
                self.learned = self._daemon.until(self._daemon.metrics)["documents_total"]
            except ChildProcessError:
                if self._daemon.process.returncode != 0:
                    raise
                break  # The files were finished between two looks.
            points += [(time.monotonic(), self.learned)] * (self.learned > 0.1 * self._documents)
        return np.polyfit(*np.transpose(points), 1)[0]


def throughput(data: Path, lines: list[bytes], work: Path, report: Report) -> None:
    """The sources take turns, so that a slow minute of the machine does not fall on one alone."""
    rates: dict[str, list[float]] = {"files": [], "a socket": [], "Kafka": []}
    with KafkaCluster() as cluster:
        kafka = Kafka(cluster.address)
        for first in range(0, len(lines), _DOCUMENTS_PER_SEND):
            kafka.send(lines[first : first + _DOCUMENTS_PER_SEND])
        for turn in range(_TURNS):
            with Daemon(work / f"files-{turn}", data / "nyt", *MEASURED_SETTINGS) as daemon:
                rates["files"].append(Meter(daemon, len(lines)).rate())
                daemon.process.wait()
                per_document = daemon.status("tokens") / len(lines) / 1e6

            port = free_port()
            with Daemon(work / f"tcp-{turn}", f"tcp://127.0.0.1:{port}", *MEASURED_SETTINGS) as daemon:
                daemon.ready()
                threading.Thread(target=send, args=[port, lines], daemon=True).start()
                rates["a socket"].append(Meter(daemon, len(lines)).rate())

            with Daemon(work / f"kafka-{turn}", kafka.url, *MEASURED_SETTINGS) as daemon:
                rates["Kafka"].append(Meter(daemon, len(lines)).rate())
                daemon.until(lambda: daemon.status() == len(lines))

    files = np.array(rates.pop("files"))
    report.row("throughput from files", f"{np.median(files) * per_document:.2f} M tokens/s")
    for name, own in rates.items():
        shares = own / files
        shown = f"{np.median(shares):.0%} ({shares.min():.0%} to {shares.max():.0%})"
        report.row(f"from {name}, against files", shown, "80%", np.median(shares) >= 0.8)


def answers(lines: list[bytes], work: Path, report: Report) -> None:
    """At the default sizes, but with every word shown, so that a snapshot has 100,000."""
    port, client_port = free_port(), free_port()
    token = {"RAY_AUTH_TOKEN": secrets.token_hex(16)}
    os.environ.update(token)
    arguments = [f"tcp://127.0.0.1:{port}", "--min-count=1", "--client-port", client_port]
    with Daemon(work / "asked", *arguments, environment=token).ready() as daemon:
        threading.Thread(target=send, args=[port, lines], daemon=True).start()
        daemon.until(lambda: daemon.status("vocabulary") == 100_000)
        words, seconds = Timeline.open(daemon.store)._reader.snapshot("latest").words()[:5000:100], []
        with connect(f"ray://127.0.0.1:{client_port}") as timeline:
            while timeline.status()["documents"] < len(lines):
                for word in words:
                    started = time.perf_counter()
                    timeline.similar(word)
                    seconds.append(time.perf_counter() - started)
        median, p99 = np.percentile(seconds, [50, 99]) * 1000
        shown = f"p99 {p99:.0f} ms, median {median:.0f} ms, of {len(seconds):,}"
        report.row("`similar` through Ray Client during learning, 100,000 words", shown, "100 ms", p99 <= 100)

        waits = []
        for number in range(5):
            started, before = time.monotonic(), daemon.status("tokens")
            send(port, [json.dumps({"time": "2016", "text": f"novel{number} " * 50}).encode()])
            daemon.until(lambda before=before: daemon.status("tokens") > before)
            Timeline.open(daemon.store).vector(f"novel{number}")
            waits.append(time.monotonic() - started)
        report.row(
            "from a line on a quiet socket to `latest`",
            f"at most {max(waits):.1f} s",
            "10 s",
            max(waits) <= 10,
        )


def main(data: Path) -> int:
    report, lines = Report(), nyt_lines(data)
    with tempfile.TemporaryDirectory() as folder:
        throughput(data, lines, Path(folder), report)
        answers(lines, Path(folder), report)
    return report.missed


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])) if len(sys.argv) == 2 else __doc__)
