"""Joining runs of words."""

import numpy as np
from numba import njit


@njit(cache=True, nogil=True)
def join_phrases(
    tokens: np.ndarray, bounds: np.ndarray, parts: np.ndarray, branches: np.ndarray, is_end: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """From left to right, replace the longest phrase that starts at each token.

    The phrases are a trie. Node p is the start of a phrase with part p. The next nodes, numbered on from
    those, are the places in `branches`, int64 and sorted, which holds `node << 32 | part` for each step.

    tokens: int32 (tokens,), places in `parts`, int64 (words,), which is -1 for a word of no phrase.
    is_end: bool (nodes,). Returns the tokens, with `len(parts) + node` for a phrase, and their bounds.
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
