"""Cutting documents into passages, and finding the passages that repeat earlier ones."""

import numpy as np
from numba import njit

from .randomness import bits

# In pieces, which are runs of text between white space. A passage ends with the first sentence that takes it
# past the least length. Without one it is cut at the usual length, unless little would be left over.
LEAST_PIECES, USUAL_PIECES, MOST_PIECES = 28, 52, 70
# A full stop after fewer bytes than this more often ends an abbreviation, such as Mr., than a sentence.
_LEAST_LAST_WORD = 4
SHINGLE = 5  # words

_IS_SPACE = np.isin(np.arange(256), list(b" \t\n\v\f\r"))
_IS_STOP = np.isin(np.arange(256), list(b".!?"))
# What may follow the stop: brackets, plain quotation marks, and the bytes of curly ones and of guillemets.
_IS_CLOSING = np.isin(np.arange(256), list(")]\"'\u2019\u201d\u00bb".encode()))


@njit(cache=True, nogil=True)
def _find_pieces(text: np.ndarray, start: int, end: int, starts: np.ndarray, first: int) -> int:
    """Write where each piece of `text[start:end]` starts to `starts[first:]`. Returns the next free place."""
    count, was_space = first, True
    for at in range(start, end):
        is_space = _IS_SPACE[text[np.uint64(at)]]
        starts[np.uint64(count)] = at
        count += int(was_space & (not is_space))
        was_space = is_space
    return count


@njit(cache=True, inline="always")
def _ends_sentence(text: np.ndarray, start: int, following: int) -> bool:
    """Whether the piece at `start` ends a sentence. following: where the next piece starts."""
    last = following - 1
    while last > start and (_IS_SPACE[text[last]] or _IS_CLOSING[text[last]]):
        last -= 1
    return bool(_IS_STOP[text[last]]) and last - start >= _LEAST_LAST_WORD


@njit(cache=True, nogil=True)
def cut_passages(
    text: np.ndarray, bounds: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Cut each document into passages. They leave out nothing, and an empty document is one passage.

    text: uint8 (bytes,). bounds: int64 (documents + 1,), of `text`.

    Returns the passages' bounds in bytes and in pieces, both int64 (passages + 1,); each passage's document,
    int64 (passages,); and whether each piece opens a sentence, bool (pieces,).
    """
    most_pieces = (len(text) + len(bounds)) // 2 + 1
    starts, opens_sentence = np.empty(most_pieces + 1, np.int64), np.empty(most_pieces, np.bool_)
    most_passages = most_pieces // LEAST_PIECES + len(bounds)
    byte_bounds, piece_bounds = np.empty(most_passages + 1, np.int64), np.empty(most_passages + 1, np.int64)
    documents = np.empty(most_passages, np.int64)
    passages = end = 0

    for document in range(len(bounds) - 1):
        first, end = end, _find_pieces(text, bounds[document], bounds[document + 1], starts, end)
        byte_bounds[passages], piece_bounds[passages], documents[passages] = bounds[document], first, document
        passages += 1
        opens_sentence[first] = True
        for piece in range(first + 1, end):
            opens_sentence[piece] = _ends_sentence(text, starts[piece - 1], starts[piece])
            length, left_over = piece - piece_bounds[passages - 1], end - piece
            is_cut = length >= USUAL_PIECES or (opens_sentence[piece] and length >= LEAST_PIECES)
            if is_cut and left_over > MOST_PIECES - USUAL_PIECES:
                byte_bounds[passages], piece_bounds[passages] = starts[piece], piece
                documents[passages] = document
                passages += 1

    byte_bounds[passages], piece_bounds[passages] = len(text), end
    return (
        byte_bounds[: passages + 1],
        piece_bounds[: passages + 1],
        documents[:passages],
        opens_sentence[:end],
    )


@njit(cache=True, nogil=True)
def mark_repeats(tokens: np.ndarray, bounds: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """bool (passages,): whether earlier passages have at least half of a passage's shingles.

    A *shingle* is `SHINGLE` words in a row (Broder 1997), or the whole of a shorter passage. They are
    remembered in a Bloom filter, which takes about one new shingle in fifty for an old one.

    tokens: int32, places in `keys`. bounds: int64 (passages + 1,), of `tokens`.
    keys: uint64 (words,), a hash of each word. Words with the same key count as the same word.
    """
    cells = np.zeros(len(tokens) // 4 + 64, np.uint64)
    shingles = np.empty(len(tokens), np.uint64)
    is_repeat = np.zeros(len(bounds) - 1, np.bool_)
    # A word's key moves up with each later word, and has left the hash after `SHINGLE` of them.
    shift = np.uint64(-(-64 // SHINGLE))
    for passage in range(len(bounds) - 1):
        start, end = bounds[passage], bounds[passage + 1]
        running, count = np.uint64(0), 0
        for token in range(start, end):
            running = (running << shift) + keys[tokens[token]]
            if token - start >= SHINGLE - 1 or token == end - 1:
                shingles[count] = bits(np.uint64(running), 0)
                count += 1
        # All are looked up before any is added, so that a passage is no repeat of itself.
        seen = 0
        for shingle in shingles[:count]:
            cell, mask = _cell_and_mask(shingle, len(cells))
            seen += (cells[cell] & mask) == mask
        for shingle in shingles[:count]:
            cell, mask = _cell_and_mask(shingle, len(cells))
            cells[cell] |= mask
        is_repeat[passage] = 2 * seen >= count
    return is_repeat


@njit(cache=True, inline="always")
def _cell_and_mask(shingle: np.uint64, cells: int) -> tuple[np.uint64, np.uint64]:
    """Which cell of the filter stands for a shingle, and which three bits of it."""
    mask = np.uint64(0)
    for part in (0, 6, 12):
        mask |= np.uint64(1) << ((shingle >> np.uint64(part)) & np.uint64(63))
    return ((shingle >> np.uint64(32)) * np.uint64(cells)) >> np.uint64(32), mask


@njit(cache=True, nogil=True)
def renumber(tokens: np.ndarray, words: int) -> tuple[np.ndarray, np.ndarray]:
    """Number the words that occur in the order in which they first do.

    tokens: int32, each below `words`. Returns the new tokens, and each word's old number, int64.
    """
    new_numbers, old_numbers = np.full(words, -1, np.int32), np.empty(words, np.int64)
    renumbered, count = np.empty(len(tokens), np.int32), 0
    for at in range(len(tokens)):
        word = tokens[at]
        if new_numbers[word] < 0:
            new_numbers[word], old_numbers[count] = count, word
            count += 1
        renumbered[at] = new_numbers[word]
    return renumbered, old_numbers[:count]
