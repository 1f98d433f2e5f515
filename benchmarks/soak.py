"""A billion tokens of posts in daily slices through a socket, with words that never stop being coined.

Usage: python benchmarks/soak.py [SLICES [POSTS_A_SLICE]]

The defaults are 1,000 and 50,000. Each post is on one of 50 topics. Forty probe words each belong to a topic.
Half of them move to another after slice 10, and the others after the last but 30.
"""

import contextlib
import string
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from measuring import Report, proportional_set_size

from driftvec.daemon import Timeline
from driftvec.daemon.store.layout import MEMORY
from harness import Daemon, free_port, ray_folder, send

SLICES = int(sys.argv[1]) if sys.argv[1:] else 1000
POSTS = int(sys.argv[2]) if sys.argv[2:] else 50_000
LENGTH, AUTHORS = 20, 5000
TOPICS, TOPIC_WORDS, COINED_PER_SLICE = 50, 600, 1000
PROBES, WATCHED_SLICES, PROBE_POSTS = 20, 30, 50
SWAPS = (10, SLICES - WATCHED_SLICES)
_LETTERS = str.maketrans(string.digits, "abcdefghij")


def spelled(prefix: str, numbers: range) -> list[bytes]:
    return [f"{prefix}{number}".translate(_LETTERS).encode() for number in numbers]


def probe_topic(probe: int, day: int) -> int:
    return (probe + TOPICS // 2 * (day >= SWAPS[probe // PROBES])) % TOPICS


def days(first: int, last: int) -> Iterator[bytes]:
    steady = spelled("w", range(TOPICS * TOPIC_WORDS)) + spelled("common", range(TOPIC_WORDS))
    odds = 1 / np.arange(1, TOPIC_WORDS + 1)
    for day in range(first, last):
        random = np.random.default_rng(day)
        # A coined word is used for five days.
        coined = spelled("new", range(day * COINED_PER_SLICE, (day + 5) * COINED_PER_SLICE))
        words = np.array(steady + coined + spelled("probe", range(2 * PROBES)), object)
        topics, kind = random.integers(TOPICS, size=(POSTS, 1)), random.random((POSTS, LENGTH))
        ids = np.where(kind < 0.4, TOPICS, topics) * TOPIC_WORDS
        ids += random.choice(TOPIC_WORDS, kind.shape, p=odds / odds.sum())
        ids[kind > 0.95] = len(steady) + random.integers(len(coined), size=np.count_nonzero(kind > 0.95))
        for probe in range(2 * PROBES):
            on_topic = np.flatnonzero(topics == probe_topic(probe, day))[:PROBE_POSTS]
            ids[on_topic, probe % LENGTH] = len(words) - 2 * PROBES + probe
        times = 999_993_600 + day * 86400 + np.arange(POSTS) * 86400 // POSTS
        posts = zip(
            times.tolist(), random.integers(AUTHORS, size=POSTS).tolist(), words[ids].tolist(), strict=True
        )
        yield b"\n".join(
            b'{"time": %d, "author": "u%d", "text": "%s"}' % (when, author, b" ".join(row))
            for when, author, row in posts
        )


def slices_to_follow(daemon: Daemon, swap: int) -> float:
    """The mean number of slices until a probe is nearer to its new topic's words than to its old one's."""
    timeline, needed = Timeline.open(daemon.store), []
    names = [name for name in timeline.slices if name >= str(np.datetime64("2001-09-09") + swap)]
    for probe in range(SWAPS.index(swap) * PROBES, (SWAPS.index(swap) + 1) * PROBES):
        word, topics = spelled("probe", range(probe, probe + 1))[0].decode(), (swap - 1, swap)
        starts = [probe_topic(probe, day) * TOPIC_WORDS for day in topics]
        old, new = (spelled("w", range(start, start + 10)) for start in starts)

        def nearness(others: list[bytes], name: str, word: str = word) -> float:
            vectors = np.array([timeline.vector(other.decode(), name) for other in others])
            return (vectors @ timeline.vector(word, name) / np.linalg.norm(vectors, axis=1)).mean()

        needed.append(
            next((n for n, name in enumerate(names, 1) if nearness(new, name) > nearness(old, name)), np.inf)
        )
    return float(np.mean(needed))


def disk_bytes(*folders: Path) -> int:
    while True:
        with contextlib.suppress(FileNotFoundError):
            return sum(path.lstat().st_size for folder in folders for path in folder.rglob("*"))


def peer_seconds() -> float:
    """The processor time of some fixed work. A shared machine's own speed may halve within the half hour."""
    started = time.thread_time()
    sorted(map(str, range(100_000)))
    return time.thread_time() - started


def main() -> int:
    report, port, samples = Report(), free_port(), []
    flags = ["--slice=1d", "--passes=1", f"--keep-snapshots={WATCHED_SLICES + 1}"]
    with (
        tempfile.TemporaryDirectory() as folder,
        Daemon(Path(folder), f"tcp://127.0.0.1:{port}", *flags).ready() as daemon,
    ):
        follows, first, of_ray = [], 0, ray_folder(daemon.family())
        for swap in SWAPS:
            last = swap + WATCHED_SLICES
            threading.Thread(target=send, args=[port, days(first, last)], daemon=True).start()
            while daemon.status("tokens") < last * POSTS * LENGTH:
                day = daemon.until(daemon.metrics)["documents_total"] / POSTS
                disk, of_memory = disk_bytes(daemon.store, of_ray), disk_bytes(daemon.store / MEMORY.folder)
                memory = proportional_set_size(daemon.process.pid)
                samples.append((day, time.monotonic(), peer_seconds(), memory, disk, disk - of_memory))
                time.sleep(2)
            follows.append(slices_to_follow(daemon, swap))
            first = last
        report.row("words evicted", f"{daemon.metrics()['words_evicted_total']:,.0f}")
    table, figures = np.array(samples), []
    for low, high in ((SLICES / 4, SLICES / 2), (3 * SLICES / 4, SLICES)):
        day, clock, peer, *sizes = table[(low <= table[:, 0]) & (table[:, 0] <= high)].T
        throughput = np.polyfit(clock, day, 1)[0] * POSTS * LENGTH / 1e6
        against_peer = throughput * 1e3 / (1 / peer).mean()
        figures.append([*(own.mean() / 1e9 for own in sizes), throughput, against_peer])
    names = (
        "memory of all processes (PSS), GB",
        "disk, Ray's logs included, GB",
        "the same without the memory of documents, which grows up to 100 million posts",
        "throughput, M tokens/s",
        "throughput, thousands of tokens in the time of some fixed work",
    )
    for name, early, late in zip(names, *figures, strict=True):
        shown = f"{early:.2f} in the second quarter, {late:.2f} in the last: {late / early - 1:+.1%}"
        report.row(name, shown, "within 5%", abs(late / early - 1) <= 0.05)
    shown = f"{follows[0]:.1f} after slice {SWAPS[0]}, {follows[1]:.1f} after {SWAPS[1]:,}"
    report.row(
        "slices that a word needs to follow a swap", shown, "at most twice", follows[1] <= 2 * follows[0]
    )
    return report.missed


if __name__ == "__main__":
    sys.exit(main())
