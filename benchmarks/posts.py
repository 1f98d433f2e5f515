"""Speed and disk on short posts in many slices, with gensim in the same run.

Usage: python benchmarks/posts.py DATA [weekly] [tenfold] [reading] [sizes]

DATA holds chat.jsonl.gz and nyt/. gensim gets the tokens ready in a file. Let nothing else run meanwhile.
"""

import functools
import gc
import json
import sys
import tempfile
import time
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import cycle, groupby, islice
from pathlib import Path
from statistics import median
from typing import Any

import pyarrow.csv
import pyarrow.parquet
from measuring import PEERS, Report, chat_records, measure

from driftvec.actors.shared.tokenizer import Tokenizer
from driftvec.daemon.config.options import Options
from driftvec.daemon.slices import SliceLength
from driftvec.daemon.sources.files.scan import scan_files
from harness import DRIFTVEC

REPEATS = 5


def run_seconds(source: Path, store: Path, *flags: str) -> float:
    return measure(
        [*DRIFTVEC, "run", source, "--store", store, "--overwrite", "--no-progress", *flags]
    ).seconds


def write_tokens(path: Path, records: Iterable[dict[str, Any]]) -> Path:
    words = functools.cache(Tokenizer().words)
    line = functools.cache(lambda text: " ".join(word for piece in text.split() for word in words(piece)))
    with path.open("w") as file:
        file.writelines(f"{line(record['text'])}\n" for record in records)
    return path


def compile_kernels(data: Path, work: Path) -> None:
    (work / "few.jsonl").write_text("\n".join(map(json.dumps, chat_records(data)[:30_000])))
    run_seconds(work / "few.jsonl", work / "store", "--slice=1w", "--passes=1")


def against_gensim(report: Report, name: str, ours: list[float], theirs: list[float], target: float) -> None:
    ratio = median(theirs) / median(ours)
    times = [", ".join(f"{seconds:.1f}" for seconds in own) for own in (ours, theirs)]
    report.row(name, f"{ratio:.2f}x: {times[0]} s against {times[1]} s", f"{target}x", ratio >= target)


def weekly(data: Path, work: Path, report: Report) -> None:
    tokens, ours, theirs = write_tokens(work / "tokens.txt", chat_records(data)), [], []
    for _ in range(REPEATS):
        theirs.append(measure([*PEERS, "gensim", tokens]).seconds)
        ours.append(run_seconds(data / "chat.jsonl.gz", work / "store", "--slice=1w", "--passes=1"))
    against_gensim(report, "the chat, weekly, one pass", ours, theirs, 1.2)


def tenfold_posts(records: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """Each month gets ten months' posts, so that no slice has a post twice."""
    months = {month: list(own) for month, own in groupby(records, lambda record: record["time"][:7])}
    dealt = cycle(months.values())
    for month in months:
        posts = [
            post
            | {
                "time": f"{month}-{min(post['time'][8:10], '28')}{post['time'][10:]}",
                "id": f"{month}/{post['id']}",
            }
            for own in islice(dealt, 10)
            for post in own
        ]
        yield from sorted(posts, key=lambda post: post["time"])


def tenfold(data: Path, work: Path, report: Report) -> None:
    records, source = chat_records(data), work / "tenfold.jsonl"
    with source.open("w") as file:
        file.writelines(f"{json.dumps(post, ensure_ascii=False)}\n" for post in tenfold_posts(records))
    theirs = measure([*PEERS, "gensim", write_tokens(work / "tokens.txt", tenfold_posts(records))]).seconds
    ours = run_seconds(source, work / "store", "--slice=1mo", "--passes=1")
    against_gensim(report, "ten times the chat, monthly, one pass", [ours], [theirs], 4)


def reading(data: Path, work: Path, report: Report) -> None:
    """The scan alone, in which a file is read, checked and sorted. The peer only parses the same posts."""
    records = chat_records(data)
    lines = [json.dumps(record, ensure_ascii=False) for record in records]
    (work / "chat.jsonl").write_text("\n".join(lines))
    table = pyarrow.Table.from_pylist(records)
    pyarrow.csv.write_csv(table, work / "chat.csv")
    pyarrow.parquet.write_table(table, work / "chat.parquet")
    gc.freeze()
    for kind in ("jsonl", "csv", "parquet"):
        ours, theirs = [], []
        for _ in range(3):
            started = time.process_time()
            deque(map(json.loads, lines), maxlen=0)
            theirs.append(time.process_time() - started)
            with tempfile.TemporaryDirectory() as scratch:
                started = time.process_time()
                scan_files(
                    {work / f"chat.{kind}": kind}, Options(), SliceLength.parse("1w"), Path(scratch)
                ).close()
                ours.append(time.process_time() - started)
        microseconds, ratio = median(ours) / len(lines) * 1e6, median(ours) / median(theirs)
        shown = f"{microseconds:.1f} µs, {ratio:.1f} times `json.loads`"
        report.row(f"processor time to read a post from {kind}", shown)


def sizes(data: Path, work: Path, report: Report) -> None:
    """At the default four passes, which move more vectors than one does."""
    for name, source, length, most in (("chat", "chat.jsonl.gz", "1w", 200), ("news", "nyt", "1y", 300)):
        store = work / name
        seconds = run_seconds(data / source, store, f"--slice={length}")
        parts = ", ".join(
            f"{own} {megabytes(store / own):.0f}" for own in ("snapshots", "concordances", "checkpoints")
        )
        shown = f"{megabytes(store):.0f} MB: {parts}. Learned in {seconds:.0f} s"
        report.row(
            f"the store of the {name}, `--slice {length}`", shown, f"{most} MB", megabytes(store) <= most
        )


def megabytes(folder: Path) -> float:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / 1e6


def main(data: Path, parts: list[str]) -> int:
    report = Report()
    with tempfile.TemporaryDirectory() as folder:
        compile_kernels(data, Path(folder))
        for part in (weekly, tenfold, reading, sizes):
            if part.__name__ in parts or not parts:
                part(data, Path(folder), report)
    return report.missed


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), sys.argv[2:]) if sys.argv[1:] else __doc__)
