"""Joining runs of words."""

import numpy as np
from numba import njit


@njit(cache=True, nogil=True)
def join_phrases(
    tokens: np.ndarray, bounds: np.ndarray, parts: np.ndarray, branches: np.ndarray, is_end: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """From left to right, replace the longest phrase that starts at each token.

    The phrases are a trie. A *part* is the number of a word that is in some phrase. Node p stands for the
    word with part p at the start of a phrase. The further nodes are numbered on from those, one for each
    branch, in the order of `branches`.

    tokens: int32 (tokens,), places in `parts`. bounds: int64 (documents + 1,), of `tokens`.
    parts: int64 (words,), each word's part, or -1 for a word of no phrase.
    branches: int64, sorted. `node << 32 | part` says that the word with that part may follow that node.
    is_end: bool (nodes,), the nodes at which a whole phrase ends.
    Returns the new tokens, with `len(parts) + node` for a phrase, and their bounds.
    """
    joined, joined_bounds = np.empty_like(tokens), np.zeros(len(bounds), np.int64)
    first_branch, count = len(is_end) - len(branches), 0
    for document in range(len(bounds) - 1):
        start, end = bounds[document], bounds[document + 1]
        while start < end:
            node, length = parts[tokens[start]], 1
            joined[count] = tokens[start]
            for token in range(start + 1, end):
                if node < 0 or parts[tokens[token]] < 0:
                    break
                branch = node << 32 | parts[tokens[token]]
                place = np.searchsorted(branches, branch)
                node = first_branch + place if place < len(branches) and branches[place] == branch else -1
                if node >= 0 and is_end[node]:
                    joined[count], length = len(parts) + node, token + 1 - start
            start, count = start + length, count + 1
        joined_bounds[document + 1] = count
    return joined[:count], joined_bounds
