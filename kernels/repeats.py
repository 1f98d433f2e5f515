"""Passages by their hashes: which uses of a word are news, and which to keep as examples."""

import numpy as np
from numba import njit

from .randomness import bits

_REACH = 4  # of a passage, on each side of its word
_MOST_TOKENS = 5  # of one word in one document
NEWEST_ONE_IN = 16


@njit(cache=True, nogil=True)
def first_uses(
    tokens: np.ndarray,
    bounds: np.ndarray,
    rows: np.ndarray,
    keys: np.ndarray,
    seen: np.ndarray,
    counts: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Find each word's first use in each document, unless it has been seen in that passage before.

    tokens: int32 (tokens,), places in `keys` and in `rows`, which is -1 for a word that is not ours.
    seen: uint32 (parts, a power of two and a sixteenth more), in which row r uses part r mod parts. An entry
        is 24 bits of a passage's hash and 8 bits of credit, which a repeat raises and a collision lowers. So
        a flood is remembered for as long as it goes on. The sixteenth has the newest passages, without
        credit, so that a new flood is noticed though an old one holds its entry.
    counts: int64 (rows, 2): the documents that have each word, and those of them that are returned.

    Returns int32 (uses, 3), each use's token, document and row; the passages' hashes; and int32 (tokens,),
    the next token of the same word in the document, or -1.
    """
    uses, hashes = np.empty((len(tokens) + 1, 3), np.int32), np.empty(len(tokens) + 1, np.uint64)
    following, running = np.empty(len(tokens), np.int32), np.zeros(len(tokens) + 1, np.uint64)
    last, times = np.full(len(keys), -1, np.int32), np.zeros(len(keys), np.uint8)
    for token in range(len(tokens)):
        running[token + 1] = running[token] + keys[np.uint32(tokens[token])]
    found = 0
    for document in range(len(bounds) - 1):
        start, end = bounds[document], bounds[document + 1]
        for token in range(start, end):
            word = np.uint32(tokens[token])
            following[token] = -1
            if last[word] < start:
                passage = running[min(end, token + _REACH + 1)] - running[max(start, token - _REACH)]
                hashes[found] = bits(passage ^ keys[word] >> np.uint64(1), 0)
                uses[found, 0], uses[found, 1], uses[found, 2] = token, document, rows[word]
                found += rows[word] >= 0
                last[word], times[word] = token, 1
            elif times[word] < _MOST_TOKENS:
                following[last[word]], last[word], times[word] = token, token, times[word] + 1

    kept, parts, slots = 0, np.uint32(len(seen)), seen.shape[1] // (NEWEST_ONE_IN + 1) * NEWEST_ONE_IN
    for use in range(found):
        token, document, row, passage = uses[use, 0], uses[use, 1], uses[use, 2], hashes[use]
        part, slot = np.uint32(row) % parts, passage & np.uint64(slots - 1)
        entry, mark = np.int64(seen[part, slot]), np.int64(passage >> np.uint64(40))
        is_held, credit = entry >> 8 == mark, entry & 255
        newest = slots + (np.int64(passage >> np.uint64(20)) & (slots // NEWEST_ONE_IN - 1))
        is_repeat, seen[part, newest] = is_held or seen[part, newest] == mark, mark
        seen[part, slot] = (
            mark << 8 | min(credit * is_held + 16, 255) if is_repeat else entry - 1 if credit else mark << 8
        )
        is_news = not is_repeat and bounds[document + 1] - bounds[document] > 1
        counts[row, 0] += 1
        counts[row, 1] += is_news
        uses[kept, 0], uses[kept, 1], uses[kept, 2], hashes[kept] = token, document, row, passage
        kept += is_news
    return uses[:kept], hashes[:kept], following


@njit(cache=True, nogil=True)
def keep_examples(
    tokens: np.ndarray,
    bounds: np.ndarray,
    uses: np.ndarray,
    hashes: np.ndarray,
    spellings: np.ndarray,
    starts: np.ndarray,
    counts: np.ndarray,
    passages: np.ndarray,
    ranks: np.ndarray,
) -> None:
    """Keep the passages whose hashes rank highest: a random sample of `first_uses`, for words with several.

    passages: uint8 (rows, examples, bytes), padded with zeros. ranks: uint16 (rows, examples), 0 where empty.
    """
    examples, room = passages.shape[1], passages.shape[2]
    chosen = np.full(ranks.shape, -1, np.int32)
    for use in range(len(uses)):
        row, slot = uses[use, 2], np.int64(hashes[use] >> np.uint64(56)) * examples >> 8
        rank = np.int64(hashes[use] >> np.uint64(24)) & 65535
        if rank > ranks[row, slot] and counts[row, 1] > 1:
            ranks[row, slot], chosen[row, slot] = rank, use
    for cell in range(chosen.size):
        best = chosen[cell // examples, cell % examples]
        if best < 0:
            continue
        token, start, end = np.int64(uses[best, 0]), bounds[uses[best, 1]], bounds[uses[best, 1] + 1]
        low, high, size = token, token + 1, starts[tokens[token] + 1] - starts[tokens[token]]
        while low > start or high < end:
            goes_left = low > start and (high == end or token - low < high - token)
            word = tokens[low - 1 if goes_left else high]
            if size + starts[word + 1] - starts[word] > room:
                break
            size += starts[word + 1] - starts[word]
            if goes_left:
                low -= 1
            else:
                high += 1
        passage, at = passages[cell // examples, cell % examples], 0
        for other in range(low, high if size <= room else low):
            for byte in range(starts[tokens[other]], starts[tokens[other] + 1]):
                passage[np.uint64(at)] = spellings[np.uint64(byte)]
                at += 1
        for byte in range(max(at - 1, 0), room):
            passage[byte] = 0
