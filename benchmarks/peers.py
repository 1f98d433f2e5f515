"""gensim and fastText at driftvec's settings. As a script, it is what driftvec's command is timed against.

Usage: python benchmarks/peers.py gensim|fasttext CORPUS_FILE
"""

import sys
import time
from typing import Any

SETTINGS = {
    "sg": 1,
    "vector_size": 50,
    "window": 5,
    "negative": 10,
    "sample": 1e-4,
    "min_count": 5,
    "epochs": 1,
}


def gensim_seconds(corpus_file: str, workers: int, **settings: Any) -> float:
    """Build the vocabulary and train for one pass. Returns the time of the training alone."""
    from gensim.models import Word2Vec

    model = Word2Vec(**SETTINGS | settings, workers=workers)
    model.build_vocab(corpus_file=corpus_file)
    started = time.perf_counter()
    model.train(
        corpus_file=corpus_file,
        total_examples=model.corpus_count,
        total_words=model.corpus_total_words,
        epochs=1,
    )
    return time.perf_counter() - started


def train_fasttext(corpus_file: str, workers: int) -> None:
    import fasttext

    sizes = {"dim": 50, "ws": 5, "neg": 10, "t": 1e-4, "minCount": 5, "epoch": 1}
    fasttext.train_unsupervised(corpus_file, "skipgram", maxn=0, bucket=0, thread=workers, verbose=0, **sizes)


if __name__ == "__main__":
    {"gensim": gensim_seconds, "fasttext": train_fasttext}[sys.argv[1]](sys.argv[2], 2)
