"""Words swapped in shuffled text, a flood of copies, and the other lists on the news, at the defaults.

Usage: python benchmarks/drift.py DATA
"""

import json
import sys
import tempfile
from pathlib import Path
from statistics import mean, median

import controls
import numpy as np
from measuring import Report, measure, nyt_years

from driftvec.daemon import Timeline, learn
from driftvec.daemon.runtime.embedded import embedded_ray
from harness import DRIFTVEC

SEEDS = range(3)
BEFORE = "2003..2007"
WORDS = 100_000


def learned(corpus: controls.Corpus, store: Path, **settings: int) -> Timeline:
    pairs = ((year, text.decode()) for year, texts in corpus.items() for text in texts)
    return learn(pairs, store, overwrite=True, progress=False, **settings)


def planted(corpus: controls.Corpus, store: Path, report: Report) -> None:
    results = []
    for seed in SEEDS:
        case = controls.planted(corpus, seed)
        timeline = learned(case.corpus, store, seed=seed)
        lists = [
            timeline.drift(BEFORE, after, 50, all=True, score=score)
            for score in ("meaning", "context", "cosine")
            for after in ("2008..2016", "2008")
        ]
        points = [
            [int(row["slice"]) for row in timeline.history(word, 1) if row["change_point"]]
            for word in case.words
        ]
        timely = mean(any(abs(year - controls.CHANGE_YEAR) <= 1 for year in own) for own in points)
        results.append([*(len({row["word"] for row in rows} & case.words) / 50 for rows in lists), timely])
    targets = {
        f"precision at 50, {BEFORE} against 2008..2016": 0.9,
        "against 2008 alone": 0.65,
        "`--score context`, against 2008..2016": 0.9,
        "`--score context`, against 2008 alone": 0,
        "`--score cosine`, against 2008..2016": 0,
        "`--score cosine`, against 2008 alone": 0,
        "planted words with a change point within one slice": 0.7,
    }
    report.means(targets, results, digits=2)


def flood(corpus: controls.Corpus, store: Path, report: Report) -> None:
    timeline = learned(
        controls.flooded(controls.shuffled(corpus, 0), 0, controls.CHANGE_YEAR), store, passes=1
    )
    lists = (timeline.drift(BEFORE, after, all=True) for after in ("2008..2016", "2008"))
    sure = max(mean(row["q_value"] < 0.05 for row in rows) for rows in lists)
    report.row(
        "no change, but 1,000 copies of an article in 2008", f"q < 0.05: {sure:.2%}", "0.2%", sure <= 0.002
    )


def real(data: Path, store: Path, report: Report) -> None:
    timeline = learn(data / "nyt", store, overwrite=True, progress=False)
    report.row("`trending --at 2001`", " ".join(row["word"] for row in timeline.trending(2001, 25)))
    page = timeline.report(store.with_suffix(".html"))
    shown = f"{page['bytes'] / 1e6:.1f} MB, {page['words']:,} words"
    report.row("the report", shown, "15 MB", page["bytes"] < 15e6)
    for row in timeline.eval("classification", data / "nyt"):
        shown = f"accuracy {row['accuracy']:.3f}, macro-F1 {row['macro_f1']:.3f}"
        report.row(f"classification, {row['words']} words, {row['documents']} documents", shown)


def speed(store: Path, report: Report) -> None:
    """Six slices, in each of which every word is in 12 documents."""
    random, words = np.random.default_rng(0), np.array([b"w%d" % number for number in range(WORDS)], object)
    corpus = {
        year: [b" ".join(text) for _ in range(12) for text in random.permutation(words).reshape(-1, 200)]
        for year in range(2000, 2006)
    }
    learned(corpus, store, passes=1)
    command = [*DRIFTVEC, "drift", "--store", store, "--json"]
    seconds = median(measure(command).seconds for _ in range(3))
    whole = measure([*command, "--all"])
    shown = f"{seconds:.2f} s; {whole.seconds:.2f} s with `--all`"
    report.row(
        f"`drift` over {len(json.loads(whole.output)):,} words, from the shell", shown, "2 s", seconds <= 2
    )


def main(data: Path) -> int:
    report, corpus = Report(), nyt_years(data)
    with tempfile.TemporaryDirectory() as folder, embedded_ray(7, 2 << 30):
        store = Path(folder) / "nyt"
        planted(corpus, store, report)
        flood(corpus, store, report)
        real(data, store, report)
        speed(store, report)
    return report.missed


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])) if len(sys.argv) == 2 else __doc__)
