"""How long questions take from the shell, and how large the store is, on the news and on ten times the text.

Usage: python benchmarks/questions.py DATA

Let nothing else run meanwhile.
"""

import compileall
import sys
import tempfile
from pathlib import Path
from statistics import median

from measuring import Report, measure
from scale import tenfold_years, write_jsonl

import driftvec.actors
import driftvec.daemon
import driftvec.kernels
from driftvec.daemon import Timeline
from harness import DRIFTVEC

# Each with its most seconds, or None.
QUESTIONS = {
    "drift --from 1999..2007 --to 2008..2016": 5,
    "senses apple": 1.5,
    "uses apple": 0.5,
    "history apple": None,
    "frequency --from 1990s --to 2010s": None,
}
MOST_MEMORY, MOST_SLOWDOWN, MOST_STORE = 1.5e9, 3, 650e6


def learned(source: Path, store: Path, *flags: str) -> Path:
    measure([*DRIFTVEC, "run", source, "--store", store, "--no-progress", *flags])
    return store


def size(folder: Path) -> int:
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())


def timed(question: str, store: Path) -> tuple[float, int]:
    """The median seconds, and the peak memory of a first run, which also compiles what it needs."""
    command = [*DRIFTVEC, *question.split(), "--store", store]
    peak = measure(command, watch_memory=True).peak_bytes
    return median(measure(command).seconds for _ in range(3)), peak


def main(data: Path, work: Path) -> int:
    report = Report()
    # As pip does when it installs. Under PYTHONDONTWRITEBYTECODE, each question would compile a checkout.
    for package in (driftvec.daemon, driftvec.actors, driftvec.kernels):
        compileall.compile_dir(package.__path__[0], quiet=1)
    usual = learned(data / "nyt", work / "usual")
    large = learned(write_jsonl(work / "ten.jsonl", tenfold_years(data)), work / "large", "--passes=1")

    shown = f"{size(usual) / 1e6:.0f} MB, of which concordances {size(usual / 'concordances') / 1e6:.0f} MB"
    report.row("the store", shown, "650 MB", size(usual) <= MOST_STORE)
    status = Timeline.open(large).status()
    kept, budget = (
        status["concordance"]["tokens"],
        status["settings"]["concordance_tokens"] * len(status["slices"]),
    )
    megabytes = size(large / "concordances") / 1e6
    shown = f"{kept / 1e6:.0f} of {status['tokens'] / 1e6:.0f} million tokens, in {megabytes:.0f} MB"
    report.row("the concordances of ten times the text", shown, f"{budget / 1e6:.0f} million", kept <= budget)

    for question, most in QUESTIONS.items():
        (seconds, peak), (large_seconds, large_peak) = timed(question, usual), timed(question, large)
        is_met = most is None or (seconds <= most and peak <= MOST_MEMORY)
        report.row(
            f"`{question}`", f"{seconds:.2f} s, {peak / 1e9:.2f} GB", f"{most} s" if most else "", is_met
        )
        shown = f"{large_seconds / seconds:.1f}x, {large_peak / 1e9:.2f} GB"
        report.row(
            "on ten times the text", shown, f"{MOST_SLOWDOWN}x", large_seconds <= MOST_SLOWDOWN * seconds
        )
    return report.missed


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(main(Path(sys.argv[1]), Path(folder)))
