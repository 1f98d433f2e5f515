"""What --hindsight does for alignment, for word similarity, and for the agreement of two seeds.

Usage: python benchmarks/hindsight.py DATA CACHE

CACHE is a folder for three stores, which are learned if they are not there.
"""

import random
import sys
import tempfile
import time
from pathlib import Path
from statistics import mean

from measuring import hardware, table
from stores import news_store

from driftvec.daemon import Timeline

WAYS = {"plain": False, "hindsight": True}
SETS = ("EN-WS-353-ALL.txt", "EN-MEN-TR-3k.txt")
SLICES = ("1995", "2005", "2016")
USES = {"5 to 19 uses": range(5, 20), "20 to 99": range(20, 100), "100 or more": range(100, 10**9)}
WORDS_IN_A_BAND = 150  # from each slice


def halves(pairs: list[str]) -> tuple[list[str], list[str]]:
    """The pairs on which hindsight's constants were chosen, and those that were held out.

    Words that pairs link, such as the holders of one office, are a family. The halves share no family.
    """

    def words_of(pair: str) -> set[str]:
        return {cell.rpartition("-")[0] for cell in pair.split(",")}

    families: list[set[str]] = []
    for words in map(words_of, pairs):
        linked = [family for family in families if family & words]
        families = [family for family in families if not family & words] + [words.union(*linked)]
    chosen_on = set().union(*sorted(families, key=min)[::2])
    return (
        [pair for pair in pairs if words_of(pair) & chosen_on],
        [pair for pair in pairs if not words_of(pair) & chosen_on],
    )


def scores(timeline: Timeline, data: Path, hindsight: bool) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, "chosen on"), Path(folder, "held out")]
        for file, pairs in zip(files, halves((data / "nyt-alignment.csv").read_text().split()), strict=True):
            file.write_text("\n".join(pairs))
        first, second = timeline.eval("alignment", *files, hindsight=hindsight)

    def pooled(measure: str, size: str) -> float:
        return (first[measure] * first[size] + second[measure] * second[size]) / (first[size] + second[size])

    both = {"mrr": pooled("mrr", "pairs"), "changed_mrr": pooled("changed_mrr", "changed_pairs")}
    similar = timeline.eval("similarity", *(data / "wordsim" / name for name in SETS), hindsight=hindsight)
    return [
        *("{mrr:.3f} ({changed_mrr:.3f})".format(**own) for own in (both, first, second)),
        *(f"{own['spearman']:.3f}" for own in similar),
    ]


def shared_neighbours(seeds: list[Timeline], uses: range, hindsight: bool) -> float:
    """How many of a word's ten nearest both seeds name, for random words with so many uses in a slice."""
    shared = []
    for at in SLICES:
        everything = seeds[0].similar("the", at, k=10**9)
        words = sorted(row["word"] for row in everything if row["count"] in uses)
        for word in random.Random(0).sample(words, WORDS_IN_A_BAND):
            first, second = (
                {row["word"] for row in own.similar(word, at, hindsight=hindsight)} for own in seeds
            )
            shared.append(len(first & second))
    return mean(shared)


def processor_seconds(timeline: Timeline, at: str) -> float:
    started = time.process_time()
    timeline.similar("apple", at, hindsight=True)
    return time.process_time() - started


def main(data: Path, cache: Path) -> None:
    seeds = [news_store(data, cache, seed=seed) for seed in (0, 1)]
    stores = {"defaults": seeds[0], "defaults, seed 1": seeds[1], "best": news_store(data, cache, "best")}
    print(hardware())
    questions = {"the first of a process": "2000", "the first in another slice": "2010", "the next": "2010"}
    table(
        ["`similar --hindsight`", "processor time"],
        [[name, f"{processor_seconds(seeds[0], at):.3f} s"] for name, at in questions.items()],
    )
    table(
        ["MRR (changed pairs)", "all pairs", "chosen on", "held out", "WS-353", "MEN"],
        [
            [f"{name}, {way}", *scores(timeline, data, hindsight)]
            for name, timeline in stores.items()
            for way, hindsight in WAYS.items()
        ],
    )
    table(
        ["of ten neighbours, shared by two seeds", *USES],
        [
            [way, *(f"{shared_neighbours(seeds, uses, hindsight):.1f}" for uses in USES.values())]
            for way, hindsight in WAYS.items()
        ],
    )


if __name__ == "__main__":
    sys.exit(main(*map(Path, sys.argv[1:])) if len(sys.argv) == 3 else __doc__)
