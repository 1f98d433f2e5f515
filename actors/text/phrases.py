"""Phrases such as new_york: finding them, and joining them in tokenised text."""

from collections.abc import Iterable
from itertools import chain, repeat

import numpy as np

from ...kernels.edges import ends
from ...kernels.phrases import join_phrases
from ..shared.messages import Chunk


class Phrases:
    """A fixed list, each with spaces between its words."""

    def __init__(self, phrases: Iterable[str]) -> None:
        split = [tuple(phrase.split(" ")) for phrase in phrases]
        self._parts = {word: part for part, word in enumerate(sorted(set(chain(*split))))}
        nodes: dict[tuple[str, ...], int] = {(word,): part for word, part in self._parts.items()}
        branches: list[int] = []
        # Numbering the trie level by level keeps its branches sorted.
        for length in range(2, max(map(len, split), default=0) + 1):
            starts = {words[:length] for words in split if len(words) >= length}
            for branch, words in sorted(
                (nodes[own[:-1]] << 32 | self._parts[own[-1]], own) for own in starts
            ):
                nodes[words] = len(nodes)
                branches.append(branch)
        self._branches = np.array(branches, np.int64)
        self._spellings = {nodes[words]: "_".join(words) for words in split}
        self._is_end = np.isin(np.arange(len(nodes)), list(self._spellings))

    def join(self, chunk: Chunk) -> Chunk:
        if not self._spellings:
            return chunk
        words = chunk.words.split(" ")[:-1]
        parts = np.fromiter(map(self._parts.get, words, repeat(-1)), np.int64, len(words))
        tokens, bounds = join_phrases(chunk.tokens, chunk.bounds, parts, self._branches, self._is_end)
        # The text may hold new_york as such, and may no longer hold york.
        used, places = np.flatnonzero(np.bincount(tokens)), {}
        renumbered = np.zeros(len(words) + len(self._is_end), np.int32)
        renumbered[used] = [
            places.setdefault(
                words[old] if old < len(words) else self._spellings[old - len(words)], len(places)
            )
            for old in used.tolist()
        ]
        tokens = renumbered[tokens]
        return Chunk(" ".join([*places, ""]), np.bincount(tokens), tokens, bounds)


def collocations(chunk: Chunk, min_count: int, threshold: float) -> list[tuple[str, int, float]]:
    """The neighbours that go together, each with its count and its score.

    The score is normalised pointwise mutual information (Bouma 2009): 0 for words that meet by chance, and 1
    for words that are never apart. A pair must be in `min_count` documents.
    """
    words, tokens = chunk.words.split(" ")[:-1], chunk.tokens
    is_part = (chunk.counts >= min_count) & np.array([word[0].isalpha() for word in words], bool)
    documents = np.repeat(np.arange(len(chunk.bounds) - 1, dtype=np.int32), np.diff(chunk.bounds))
    at = np.flatnonzero(is_part[tokens[:-1]] & is_part[tokens[1:]] & (documents[:-1] == documents[1:]))
    keys = tokens[at].astype(np.int64) << 32 | tokens[at + 1]
    pairs, counts = np.unique(keys, return_counts=True)
    lefts, rights = ends(pairs)
    surprise = np.log(len(tokens) / counts)
    scores = np.log(len(tokens) ** 2.0 / chunk.counts[lefts] / chunk.counts[rights]) / surprise - 1
    best = np.flatnonzero((counts >= min_count) & (scores >= threshold) & (lefts != rights))

    is_best = np.isin(keys, pairs[best])
    uses = np.unique(np.searchsorted(pairs[best], keys[is_best]) << 32 | documents[at[is_best]])
    best = best[np.bincount(uses >> 32, minlength=len(best)) >= min_count]
    return [
        (f"{words[lefts[n]]} {words[rights[n]]}", int(counts[n]), float(scores[n])) for n in best.tolist()
    ]
