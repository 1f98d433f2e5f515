"""Corpora in which the truth about drift is known."""

import random
from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any

CHANGE_YEAR, PLANTED_PAIRS, OCCURRENCES = 2008, 25, range(540, 8001)
SENSE_PAIRS, POST_WORDS = 20, 25

Corpus = dict[int, list[bytes]]  # tokenised articles, by year
Record = dict[str, Any]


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


@dataclass(frozen=True)
class Hosted:
    """Real years, in which some *hosts* have taken on the uses of other words, their *donors*."""

    records: list[Record]
    planted: dict[str, set[str]]  # for each host, the ids of the articles in which it stands for its donor


def pairs_of_like_frequency(records: list[Record], seed: int) -> dict[str, str]:
    """Hosts by their donors."""
    chance, ranked = random.Random(seed), _candidates(records)
    pairs = chance.sample(list(zip(ranked[::2], ranked[1::2], strict=False)), PLANTED_PAIRS)
    return dict(chance.sample(pair, 2) for pair in pairs)


def pairs_from_two_sections(records: list[Record], seed: int) -> dict[str, str]:
    """Hosts by their donors, of like frequency. Each word has 60% of its uses in a section of its own."""
    uses: dict[str, Counter[str]] = defaultdict(Counter)
    for record in records:
        uses[record["section"]].update(record["text"].split())
    homes = {
        word: section
        for word in _candidates(records)
        for section, own in uses.items()
        if own[word] >= 0.6 * sum(counts[word] for counts in uses.values())
    }
    chance, waiting, pairs = random.Random(seed), list(homes), []
    while waiting:
        word = waiting.pop(0)
        if others := [other for other in waiting if homes[other] != homes[word]][:5]:
            pairs.append((word, waiting.pop(waiting.index(chance.choice(others)))))
    return dict(chance.sample(pair, 2) for pair in chance.sample(pairs, SENSE_PAIRS))


def _candidates(records: list[Record]) -> list[str]:
    counts = Counter(word for record in records for word in record["text"].split())
    return [word for word, count in counts.most_common() if count in OCCURRENCES and word.isalpha()]


def hosted(records: list[Record], hosts: dict[str, str], seed: int) -> Hosted:
    """From `CHANGE_YEAR` on, half of the articles spell each donor as its host."""
    chance, result = random.Random(seed), Hosted([], {host: set() for host in hosts.values()})
    for record in records:
        if record["time"] >= CHANGE_YEAR and chance.random() < 0.5:
            words = record["text"].split()
            for donor in hosts.keys() & words:
                result.planted[hosts[donor]].add(record["id"])
            record = record | {"text": " ".join(hosts.get(word, word) for word in words)}
        result.records.append(record)
    return result


def dealt(records: list[Record], seed: int) -> list[Record]:
    """The articles dealt to years at random, each with the toss of a coin."""
    chance = random.Random(seed)
    years = chance.sample([record["time"] for record in records], len(records))
    return [
        record | {"time": year, "coin": chance.choice(["heads", "tails"])}
        for record, year in zip(records, years, strict=True)
    ]


def posts(records: list[Record]) -> list[Record]:
    """The articles cut into short posts, each with its article as its thread."""
    return [
        {"time": record["time"], "thread": record["id"], "text": " ".join(words[start : start + POST_WORDS])}
        for record in records
        for words in [record["text"].split()]
        for start in range(0, len(words), POST_WORDS)
    ]


def with_template(records: list[Record], seed: int) -> tuple[list[Record], set[str]]:
    """Six years of 15,000 posts dealt at random, with 300 from a template in the last. Also gives its words.

    The template is one of the posts, with a running number in its middle, and one word that varies.
    """
    chance = random.Random(seed)
    template, *chosen = chance.sample([post for post in posts(records) if len(post["text"]) > 140], 90_001)
    words = template["text"].split()
    result = [{"time": 2000 + place % 6, "text": post["text"]} for place, post in enumerate(chosen)]
    for number, post in enumerate(chance.sample(result[5::6], 300)):
        filler = chance.choice(post["text"].split())
        post["text"] = " ".join([*words[:8], str(number), *words[8:16], filler, *words[16:]])
    return result, set(words)
