"""Corpora in which the truth about drift is known."""

import random
from collections import Counter
from dataclasses import dataclass

CHANGE_YEAR, PLANTED_PAIRS, OCCURRENCES = 2008, 25, range(540, 8001)

Corpus = dict[int, list[bytes]]  # tokenised articles, by year


@dataclass(frozen=True)
class Planted:
    corpus: Corpus
    words: set[str]


def shuffled(corpus: Corpus, seed: int) -> Corpus:
    """The articles dealt to years at random, so that nothing changes."""
    articles = [article for year in corpus.values() for article in year]
    random.Random(seed).shuffle(articles)
    dealt = iter(articles)
    return {year: [next(dealt) for _ in own] for year, own in corpus.items()}


def planted(corpus: Corpus, seed: int) -> Planted:
    """Pairs of words of like frequency swap places in half of the articles from `CHANGE_YEAR` on."""
    corpus, chance = shuffled(corpus, seed), random.Random(seed)
    counts = Counter(word for year in corpus.values() for article in year for word in article.split())
    ranked = [
        word
        for word, count in counts.most_common()
        if count in OCCURRENCES and word.isalpha() and len(word) > 3
    ]
    pairs = chance.sample(list(zip(ranked[::2], ranked[1::2], strict=False)), PLANTED_PAIRS)
    swaps = dict(pairs) | {second: first for first, second in pairs}

    def swapped(article: bytes) -> bytes:
        return b" ".join(swaps.get(word, word) for word in article.split())

    for year in (year for year in corpus if year >= CHANGE_YEAR):
        corpus[year] = [swapped(article) if chance.random() < 0.5 else article for article in corpus[year]]
    return Planted(corpus, {word.decode() for word in swaps})


def flooded(corpus: Corpus, seed: int, year: int, copies: int = 1000) -> Corpus:
    chance = random.Random(seed)
    articles = corpus[year] + [chance.choice(corpus[year])] * copies
    chance.shuffle(articles)
    return corpus | {year: articles}
