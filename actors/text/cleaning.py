"""Cleaning a round's documents. Most need none, and Python never sees those."""

import string

import numpy as np

from ...kernels.occurrences import places_of_bytes
from ..shared import cleaning, repairs
from ..shared.messages import Texts
from ..shared.tokenizer import Tokenizer

# Letters are common, so the search for a sign starts from its last byte that is none: its *anchor*.
_ANCHORS = {
    sign: len(sign.rstrip(string.ascii_letters.encode())) - 1 for sign in (*cleaning.SIGNS, *repairs.SIGNS)
}
_ACCENTED = 0xC3  # the first byte of most Latin letters with an accent
_IS_ANCHOR = np.isin(np.arange(256), [_ACCENTED, *(sign[anchor] for sign, anchor in _ANCHORS.items())])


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
    """int64, in order. A sign that two documents make between them only costs one a needless look."""
    utf8, found = texts.utf8, []
    anchors = places_of_bytes(utf8, _IS_ANCHOR)
    anchor_bytes = utf8[anchors]
    for sign, anchor in _ANCHORS.items():
        places = anchors[anchor_bytes == sign[anchor]]
        for offset, byte in enumerate(sign, -anchor):
            places = places[utf8.take(places + offset, mode="clip") == byte]
        found.append(places)
    accented = anchors[anchor_bytes == _ACCENTED]
    found.append(accented[np.isin(utf8.take(accented + 2, mode="clip"), repairs.STARTS_OF_CONTINUATIONS)])
    starts = texts.bounds[:-1][np.diff(texts.bounds) > 2]
    found.append(starts[(utf8[starts] == ord("b")) & np.isin(utf8[starts + 1], list(b"'\""))])
    return np.unique(np.searchsorted(texts.bounds, np.concatenate(found), side="right") - 1)
