"""The HTTP server: `similar` from 16 clients during learning, and a word's page in a browser.

Usage: python benchmarks/serving.py DATA [similar] [page]

`page` needs Chromium. With DRIFTVEC_BENCHMARK_STORE it uses that store of the news, and does not learn one.
"""

import os
import shutil
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import quote

import numpy as np
from measuring import MEASURED_SETTINGS, Report, measure, nyt_lines
from playwright.sync_api import sync_playwright

from driftvec.daemon.interfaces.http import process
from driftvec.daemon.store.reader import Reader
from harness import DRIFTVEC, Daemon, Program, fetch, free_port, send, wait_for

CLIENTS, WORDS, PAGES = 16, 100_000, 20
MOST_SECONDS = 60
# No card is waiting for its answer, and every figure is drawn.
_SUMMARY = "#word-summary:not([aria-busy])"
_WHOLE_PAGE = "body:has(#path svg):not(:has([aria-busy], .frame:empty))"


def ask_until(is_done: threading.Event, port: int, words: list[str], seed: int) -> list[float]:
    """One client, which asks again as soon as it has an answer. Returns each answer's seconds."""
    random, connection, seconds = np.random.default_rng(seed), HTTPConnection("127.0.0.1", port), []
    while not is_done.is_set():
        started = time.perf_counter()
        connection.request("GET", f"/api/similar?word={quote(words[random.integers(len(words))])}")
        response = connection.getresponse()
        body = response.read()
        seconds.append(time.perf_counter() - started)
        assert response.status == 200, body
    return seconds


def similar(data: Path, work: Path, report: Report) -> None:
    """With every word shown, so that a snapshot has 100,000. It ends early if the learning does."""
    lines, port, http_port, is_done = nyt_lines(data), free_port(), free_port(), threading.Event()
    arguments = [f"tcp://127.0.0.1:{port}", "--min-count=1", "--http-port", http_port, "--no-token"]
    with Daemon(work / "asked", *arguments).ready() as daemon, ThreadPoolExecutor(CLIENTS) as pool:
        threading.Thread(target=send, args=[port, lines], daemon=True).start()
        wait_for(lambda: daemon.status("vocabulary") == WORDS, 1800)
        words = Reader(daemon.store).snapshot("latest").words()[:20_000]  # These are never evicted.
        [server] = [own for own in daemon.family() if process.__name__ in own.cmdline()]
        spent_before = sum(server.cpu_times()[:2])
        clients = [pool.submit(ask_until, is_done, http_port, words, seed) for seed in range(CLIENTS)]
        try:
            deadline = time.monotonic() + MOST_SECONDS
            while daemon.status("documents") < len(lines) and time.monotonic() < deadline:
                time.sleep(0.5)
        finally:
            is_done.set()
        seconds = np.concatenate([client.result() for client in clients])
        spent = sum(server.cpu_times()[:2]) - spent_before
    median, p99 = np.percentile(seconds, [50, 99]) * 1000
    shown = f"p99 {p99:.0f} ms, median {median:.0f} ms, of {len(seconds):,}"
    report.row("`similar` over HTTP, 100,000 words, 16 clients, while learning", shown, "150 ms", p99 <= 150)
    report.row("the server's processor time for each", f"{1000 * spent / len(seconds):.1f} ms")


def page(data: Path, work: Path, report: Report) -> None:
    """From opening its address in a new tab until every figure is drawn. The last word is asked twice."""
    store, port = Path(os.environ.get("DRIFTVEC_BENCHMARK_STORE", work / "news")), free_port()
    if not store.exists():
        measure([*DRIFTVEC, "run", data / "nyt", "--store", store, *MEASURED_SETTINGS])
    vocabulary = Reader(store).snapshot("latest").words()
    words = [vocabulary[rank] for rank in np.geomspace(50, 20_000, PAGES + 1).astype(int)]
    seconds, to_summary = [], []
    command = [*DRIFTVEC, "serve", "--store", store, "--port", port, "--no-token"]
    with Program(command), sync_playwright() as playwright:
        wait_for(lambda: fetch(f"http://127.0.0.1:{port}/api/status"))
        offline = [
            "--disable-background-networking",
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        ]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=offline)
        for word in [*words, words[-1]]:
            with browser.new_page() as tab:
                started = time.perf_counter()
                tab.goto(f"http://127.0.0.1:{port}/#word={quote(word)}")
                tab.locator(_SUMMARY).wait_for(timeout=300_000)
                to_summary.append(time.perf_counter() - started)
                tab.locator(_WHOLE_PAGE).wait_for(timeout=300_000)
                seconds.append(time.perf_counter() - started)
                assert not tab.locator(".problem").count(), word
    first, *later, again = seconds
    report.row(
        "the first word's page, just after the server has started", f"{first:.1f} s", "1.5 s", first <= 1.5
    )
    report.row("its count and its dates of change", f"{to_summary[0]:.1f} s")
    shown = f"at most {max(later):.2f} s, median {np.median(later):.2f} s, of {len(later)}"
    report.row("a word's page, live", shown, "1.5 s", max(later) <= 1.5)
    report.row("its count and its dates of change", f"median {np.median(to_summary[1:-1]):.2f} s")
    report.row("the browser's part: a page whose answers the server remembers", f"{again:.2f} s")


def main(data: Path, parts: list[str]) -> int:
    report = Report()
    for part in (similar, page):
        if part.__name__ in parts or not parts:
            with tempfile.TemporaryDirectory() as folder:
                part(data, Path(folder), report)
    return report.missed


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), sys.argv[2:]) if sys.argv[1:] else __doc__)
