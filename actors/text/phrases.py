"""Phrases such as new_york: finding them, and joining them in tokenised text."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import repeat

import numpy as np

from ...kernels.edges import ends
from ...kernels.phrases import join_phrases
from ..shared.messages import Chunk, Passages


class Phrases:
    """A fixed list of phrases, each given with spaces between its words.

    They are kept as the trie that `kernels.phrases.join_phrases` reads. A *part* is the number of a word that
    is in some phrase. A *node* is the number of a run of words with which a phrase starts, and a run of one
    word has its part as its node. A *branch*, `node << 32 | part`, leads from a node to the run that has one
    word more.
    """

    def __init__(self, phrases: Iterable[str]) -> None:
        runs = [tuple(phrase.split(" ")) for phrase in phrases]
        words = sorted({word for run in runs for word in run})
        self._part_of_word = {word: part for part, word in enumerate(words)}

        node_of_run: dict[tuple[str, ...], int] = {(word,): part for part, word in enumerate(words)}
        branches: list[int] = []
        # Numbering the trie level by level keeps its branches sorted.
        for length in range(2, max(map(len, runs), default=0) + 1):
            run_of_branch = {}
            for prefix in {run[:length] for run in runs if len(run) >= length}:
                parent, last_part = node_of_run[prefix[:-1]], self._part_of_word[prefix[-1]]
                run_of_branch[parent << 32 | last_part] = prefix
            for branch in sorted(run_of_branch):
                node_of_run[run_of_branch[branch]] = len(node_of_run)
                branches.append(branch)

        self._branches = np.array(branches, np.int64)
        self._lengths = np.array([len(run) for run in node_of_run], np.int64)  # in words, by node
        # The nodes at which a whole phrase ends.
        self._phrase_of_node = {node_of_run[run]: "_".join(run) for run in runs}
        self._is_end = np.isin(np.arange(len(node_of_run)), list(self._phrase_of_node))

    def join(self, chunk: Chunk) -> Chunk:
        """The chunk with each phrase as one token. Where several start at one word, the longest is taken."""
        if not self._phrase_of_node:
            return chunk
        words = chunk.words.split(" ")[:-1]
        # Each word's part, or -1. `map` does this faster than a comprehension would.
        parts = np.fromiter(map(self._part_of_word.get, words, repeat(-1)), np.int64, len(words))
        tokens, bounds = join_phrases(chunk.tokens, chunk.bounds, parts, self._branches, self._is_end)

        # A phrase now has the number `len(words) + node`. The words are numbered afresh, by spelling, because
        # the text may also hold new_york as such, and may no longer hold york.
        old_numbers = np.flatnonzero(np.bincount(tokens))
        spellings = [
            words[number] if number < len(words) else self._phrase_of_node[number - len(words)]
            for number in old_numbers.tolist()
        ]
        number_of_spelling: dict[str, int] = {}
        new_numbers = np.zeros(len(words) + len(self._is_end), np.int32)
        new_numbers[old_numbers] = [
            number_of_spelling.setdefault(spelling, len(number_of_spelling)) for spelling in spellings
        ]
        passages = chunk.passages and self._joined_passages(chunk.passages, tokens - len(words))
        tokens = new_numbers[tokens]
        # The empty string puts a space after the last word too.
        return Chunk(" ".join([*number_of_spelling, ""]), np.bincount(tokens), tokens, bounds, passages)

    def _joined_passages(self, passages: Passages, nodes: np.ndarray) -> Passages:
        """The passages, with a phrase in the one where it starts.

        nodes: for each token after the joining, the node of its phrase, or a negative number if it is a word.
        """
        lengths = np.where(nodes >= 0, self._lengths[np.maximum(nodes, 0)], 1)
        old_places = lengths.cumsum() - lengths
        bounds = old_places.searchsorted(passages.bounds)
        return replace(passages, bounds=bounds, capitals=passages.capitals[old_places])


def collocations(chunk: Chunk, min_count: int, threshold: float) -> list[tuple[str, int, float]]:
    """The pairs of adjacent words that go together, as ("new york", its count, its score).

    The score is normalised pointwise mutual information (Bouma 2009): 0 for words that meet by chance, and 1
    for words that are never apart. A pair must score at least `threshold`, and be in `min_count` documents.
    """
    words, tokens = chunk.words.split(" ")[:-1], chunk.tokens

    # 1. Count the pairs of adjacent words that are both common enough, and both start with a letter.
    is_eligible = (chunk.counts >= min_count) & np.array([word[0].isalpha() for word in words], bool)
    document_of_token = np.repeat(np.arange(len(chunk.bounds) - 1, dtype=np.int32), np.diff(chunk.bounds))
    is_within_document = document_of_token[:-1] == document_of_token[1:]
    left_tokens = np.flatnonzero(is_eligible[tokens[:-1]] & is_eligible[tokens[1:]] & is_within_document)
    occurrences = tokens[left_tokens].astype(np.int64) << 32 | tokens[left_tokens + 1]
    pairs, counts = np.unique(occurrences, return_counts=True)
    lefts, rights = ends(pairs)

    # 2. Score them. ln(p(a, b) / (p(a) p(b))) / -ln p(a, b) is the same as ln(p(a) p(b)) / ln p(a, b) - 1.
    surprise_together = np.log(len(tokens) / counts)
    surprise_apart = np.log(len(tokens) ** 2.0 / chunk.counts[lefts] / chunk.counts[rights])
    scores = surprise_apart / surprise_together - 1
    candidates = np.flatnonzero((counts >= min_count) & (scores >= threshold) & (lefts != rights))

    # 3. Keep those that are in enough documents, so that one repetitive text cannot make a phrase.
    is_of_candidate = np.isin(occurrences, pairs[candidates])
    candidate_of_occurrence = np.searchsorted(pairs[candidates], occurrences[is_of_candidate])
    document_of_occurrence = document_of_token[left_tokens[is_of_candidate]]
    once_per_document = np.unique(candidate_of_occurrence << 32 | document_of_occurrence)
    documents = np.bincount(once_per_document >> 32, minlength=len(candidates))
    return [
        (f"{words[lefts[pair]]} {words[rights[pair]]}", int(counts[pair]), float(scores[pair]))
        for pair in candidates[documents >= min_count].tolist()
    ]
