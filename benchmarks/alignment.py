"""GDWE's Tables 2 and 3, Figure 2 and sweep of m, beside what gensim's users do, over three seeds.

Usage: python benchmarks/alignment.py DATA [WAY...]
"""

import functools
import multiprocessing
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from gensim.models import Word2Vec
from inline import InlinePipeline, procrustes, snapshot_of
from measuring import hardware, nyt_years, table
from peers import SETTINGS

from driftvec.actors.shared.settings import Settings
from driftvec.daemon.evaluation import word_pairs
from driftvec.daemon.store.snapshot import Snapshot

SEEDS = (0, 1, 2)
ONE_PASS: dict[str, dict[str, Any]] = {
    "GDWE": {},
    "no WKG": {"graph": False},
    "no Jaccard gate": {"jaccard_gate": False},
    "no long-term WKGs": {"long_term": False},
    "no short-term WKG": {"short_term": False},
    "δe 0.05, δd 1": {"edge_threshold": 0.05, "degree_threshold": 1},
    "δe 0.1, δd 2": {"edge_threshold": 0.1, "degree_threshold": 2},
    "m 1": {"long_term_graphs": 1},
    "m 3": {"long_term_graphs": 3},
    "m 10": {"long_term_graphs": 10},
    "20 neighbours": {"replay_neighbors": 20},
    "groups 1": {"groups": 1},
    "groups 8": {"groups": 8},
}
WAYS = {way: settings | {"passes": 1} for way, settings in ONE_PASS.items()} | {
    "defaults": {},
    "best": {"dim": 100, "passes": 5, "window": 8, "rate": 0.17},
    "gensim per year, rotated": {},
    "gensim updated yearly": {},
}
MEASURES = ("mrr", "changed_mrr", "mp@1", "mp@3", "mp@5", "mp@10")
SETS = ("EN-WS-353-ALL.txt", "EN-MEN-TR-3k.txt")
PERIODS = [range(first, first + 3) for first in range(1990, 2017, 3)]


def by_gensim(years: dict[int, list[bytes]], seed: int, is_updated: bool) -> dict[str, Snapshot]:
    """One pass, as driftvec makes. A model of its own is rotated onto that of the year before."""
    snapshots, model, before = {}, None, None
    for year, documents in years.items():
        texts = [document.decode().split() for document in documents]
        if model is None or not is_updated:
            model = Word2Vec(texts, **SETTINGS, seed=seed, workers=1)
        else:
            model.build_vocab(texts, update=True)
            model.train(texts, total_examples=len(texts), epochs=1)
        words, vectors = model.wv.index_to_key, model.wv.vectors.copy()
        if before and not is_updated:
            rows = before.rows_of(words)
            vectors @= procrustes(model.wv.get_normed_vectors()[rows >= 0], before.units(rows[rows >= 0]))
        snapshots[str(year)] = before = snapshot_of(str(year), words, vectors)
    return snapshots


def scores(data: Path, way: str, seed: int) -> list[float]:
    years = nyt_years(data)
    if way.startswith("gensim"):
        snapshots = by_gensim(years, seed, "updated" in way)
    else:
        pipeline = InlinePipeline(Settings(**WAYS[way], seed=seed))
        snapshots = {str(year): pipeline.learn_slice(str(year), texts) for year, texts in years.items()}

    def find_row(snapshot: Snapshot, word: str) -> int | None:
        return snapshot.row(word.lower())

    totals, by_period = np.zeros((2, len(MEASURES))), []
    for period in PERIODS:
        pairs = [
            pair for pair in (data / "nyt-alignment.csv").read_text().split() if int(pair[-4:]) in period
        ]
        with tempfile.NamedTemporaryFile() as file:
            Path(file.name).write_text("\n".join(pairs))
            result = word_pairs.alignment(Path(file.name), list(snapshots), snapshots.__getitem__, find_row)
        counts = np.array([result["changed_pairs" if "changed" in name else "pairs"] for name in MEASURES])
        totals += [counts * [result[name] or 0 for name in MEASURES], counts]
        by_period.append(result["mrr"])
    similar = [word_pairs.similarity(data / "wordsim" / name, snapshots["2016"], find_row) for name in SETS]
    return [*(totals[0] / totals[1]), *(result["spearman"] for result in similar), *by_period]


def main(data: Path, ways: list[str]) -> None:
    with multiprocessing.Pool() as pool:
        found = pool.starmap(
            functools.partial(scores, data), [(way, seed) for way in ways for seed in SEEDS], 1
        )
    results, overall = np.reshape(found, (len(ways), len(SEEDS), -1)), len(MEASURES) + len(SETS)
    print(hardware())
    table(
        ["mean ± standard deviation", "MRR", "changed", "MP@1", "MP@3", "MP@5", "MP@10", "WS-353", "MEN"],
        [
            [way, *(f"{values.mean():.3f} ± {values.std(ddof=1):.3f}" for values in own.T[:overall])]
            for way, own in zip(ways, results, strict=True)
        ],
    )
    table(
        ["MRR, by the answer's year", *(f"{period[0]} to {period[-1]}" for period in PERIODS)],
        [
            [way, *(f"{values.mean():.3f}" for values in own.T[overall:])]
            for way, own in zip(ways, results, strict=True)
        ],
    )


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), sys.argv[2:] or list(WAYS)) if sys.argv[1:] else __doc__)
