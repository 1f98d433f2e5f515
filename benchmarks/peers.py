"""gensim at driftvec's settings. Run as a script, it is the command that driftvec's is timed against."""

import sys
import time

from gensim.models import Word2Vec


def gensim_seconds(corpus_file: str, workers: int) -> float:
    """Build the vocabulary and train for one pass. Returns the time of the training alone."""
    model = Word2Vec(
        sg=1, vector_size=50, window=5, negative=10, sample=1e-4, min_count=5, epochs=1, workers=workers
    )
    model.build_vocab(corpus_file=corpus_file)
    started = time.perf_counter()
    model.train(
        corpus_file=corpus_file,
        total_examples=model.corpus_count,
        total_words=model.corpus_total_words,
        epochs=1,
    )
    return time.perf_counter() - started


if __name__ == "__main__":
    print(gensim_seconds(sys.argv[1], int(sys.argv[2])))
