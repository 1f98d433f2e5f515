"""The passages of a round's documents, as the sampler finds them for the concordance."""

import operator

import numpy as np

from ...kernels.passages import cut_passages
from ..shared.messages import Passages, Texts
from ..shared.runs import bounds_of


def passages_of(texts: Texts, pieces: np.ndarray, spellings: np.ndarray, lengths: np.ndarray) -> Passages:
    """Cut documents into passages. A *piece* is a run of text between white space.

    pieces: int32, the text's pieces in order, as places among the distinct ones.
    spellings: uint8, the distinct pieces, each followed by a space.
    lengths: int64 (distinct pieces,), how many words each holds.
    """
    byte_bounds, piece_bounds, documents, opens_sentence = cut_passages(texts.utf8, texts.bounds)
    piece_lengths = lengths.take(pieces)
    token_starts = bounds_of(piece_lengths)

    has_capital = _have_capitals(spellings.tobytes().decode())
    if has_capital.any():
        capitals = np.repeat(has_capital.take(pieces) & ~opens_sentence, piece_lengths)
    else:
        capitals = np.zeros(token_starts[-1], bool)
    return Passages(Texts(texts.utf8, byte_bounds), token_starts[piece_bounds], documents, capitals)


def _have_capitals(pieces: str) -> np.ndarray:
    """bool (pieces,). Each piece is followed by a space."""
    lowered = pieces.lower()
    if lowered == pieces:
        return np.zeros(pieces.count(" "), bool)
    return np.fromiter(map(operator.ne, pieces.split(" "), lowered.split(" ")), bool)[:-1]
