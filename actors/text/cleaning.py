"""Cleaning a round's documents. Most need none, and Python never sees those."""

import numpy as np

from ..shared.cleaning import SIGNS
from ..shared.messages import Texts
from ..shared.tokenizer import Tokenizer


def cleaned_texts(texts: Texts, tokenizer: Tokenizer) -> Texts:
    """The same as `Tokenizer.clean` on each document."""
    documents = _documents_with_signs(texts) if tokenizer.cleans else []
    if not len(documents):
        return texts
    utf8, lengths = texts.utf8.tobytes(), np.diff(texts.bounds)
    starts, ends = texts.bounds[:-1][documents].tolist(), texts.bounds[1:][documents].tolist()
    cleaned = [tokenizer.clean(utf8[start:end]) for start, end in zip(starts, ends, strict=True)]
    untouched = [utf8[end:start] for end, start in zip([0, *ends], [*starts, len(utf8)], strict=True)]
    joined = b"".join([text for pair in zip(untouched, [*cleaned, b""], strict=True) for text in pair])
    lengths[documents] = list(map(len, cleaned))
    bounds = np.concatenate([[0], lengths.cumsum()])
    # Numba would compile its kernels a second time for bounds that differ in this.
    bounds.flags.writeable = texts.bounds.flags.writeable
    return Texts(np.frombuffer(joined, np.uint8), bounds)


def _documents_with_signs(texts: Texts) -> np.ndarray:
    """int64, in order. A sign that two documents make between them only costs the second a needless look."""
    utf8, places = texts.utf8, []
    places_of_byte = {byte: np.flatnonzero(utf8 == byte) for byte in {sign[-1] for sign in SIGNS}}
    for sign in SIGNS:
        ends = places_of_byte[sign[-1]]
        for distance in range(1, len(sign)):
            ends = ends[utf8[np.maximum(ends - distance, 0)] == sign[-1 - distance]]
        places.append(ends)
    return np.unique(np.searchsorted(texts.bounds, np.concatenate(places), side="right") - 1)
