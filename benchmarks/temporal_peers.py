"""Three ways to get a set of vectors for each year out of gensim, at driftvec's dimension and window."""

from collections.abc import Iterator

from gensim.models import Word2Vec
from inline import procrustes, snapshot_of
from peers import SETTINGS

from driftvec.daemon.store.snapshot import Snapshot

# The step is twice gensim's default, as a year is little text. Five negatives are its default.
SKIP_GRAM = SETTINGS | {"alpha": 0.05, "negative": 5, "workers": 1}
CBOW = SETTINGS | {"alpha": 0.05, "sg": 0, "workers": 1}

Years = dict[str, list[list[str]]]  # each year's documents, as words


def rotated(years: Years, seed: int, epochs: int) -> Iterator[Snapshot]:
    """A model for each year, rotated onto the first year's (Hamilton, Leskovec and Jurafsky 2016).

    On the news, this did better than skip-gram, than rotating onto the year before or onto another one, and
    than fitting the rotation to common words only.
    """
    first = None
    for year, texts in years.items():
        model = Word2Vec(texts, **CBOW | {"epochs": epochs, "sample": 1e-3, "negative": 5}, seed=seed)
        words, units = model.wv.index_to_key, model.wv.get_normed_vectors()
        own = snapshot_of(year, words, units - units.mean(axis=0))
        first = first or own
        rows = first.rows_of(words)
        shared = (rows >= 0).nonzero()[0]
        yield snapshot_of(year, words, own.vectors @ procrustes(own.units(shared), first.units(rows[shared])))


def updated(years: Years, seed: int, epochs: int) -> Iterator[Snapshot]:
    """One model, which takes in each year with `build_vocab(update=True)`."""
    model = Word2Vec(**SKIP_GRAM, seed=seed)
    for place, (year, texts) in enumerate(years.items()):
        model.build_vocab(texts, update=place > 0)
        model.train(texts, total_examples=len(texts), epochs=epochs)
        yield snapshot_of(year, model.wv.index_to_key, model.wv.vectors.copy())


def compass(years: Years, seed: int, epochs: int) -> Iterator[Snapshot]:
    """In the manner of TWEC (Di Carlo, Bianchi and Palmonari 2019): CBOW on all the text, then on each year.

    One table is frozen as the compass, and each year moves the other from where all the text left it. TWEC
    freezes the output table. gensim can only freeze the input table, so here the two change places.
    """
    everything = [text for texts in years.values() for text in texts]
    model = Word2Vec(everything, **CBOW | {"epochs": epochs}, seed=seed)
    timeless = model.syn1neg.copy()
    model.wv.vectors_lockf[:] = 0
    for year, texts in years.items():
        model.syn1neg[:] = timeless
        model.train(texts, total_examples=len(texts), epochs=epochs)
        yield snapshot_of(year, model.wv.index_to_key, model.syn1neg - model.syn1neg.mean(axis=0))
