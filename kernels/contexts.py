"""Sums over the words around each token."""

import math

import numpy as np
from numba import njit

from .simd import (
    LANES,
    NARROW,
    Width,
    add_scaled,
    load,
    load_bytes,
    partial_dot,
    prefetch,
    scale,
    store,
    store_bytes,
    total,
    width_marker,
)

# A word's vector in a basis has a part for its topic, and a part for its grammar. A context has the topic of
# a window, the grammar of the word on the left, and that of the word on the right.
TOPIC, GRAMMAR = 32, 16
BASIS, CONTEXT = TOPIC + GRAMMAR, TOPIC + 2 * GRAMMAR
WINDOW = 10
TOPIC_LENGTH, GRAMMAR_LENGTH = math.sqrt(2 / 3), math.sqrt(1 / 6)

# A use may reach any word of its document, so words are fetched about a document ahead.
_DOCUMENT_USES = 400
_TOPIC_WIDTH, _CONTEXT_WIDTH = width_marker(TOPIC), width_marker(CONTEXT)


@njit(cache=True, nogil=True)
def window_means(
    ids: np.ndarray, bounds: np.ndarray, values: np.ndarray, window: int
) -> tuple[np.ndarray, np.ndarray]:
    """For each row, the sum over its tokens of their neighbours' mean value, and how many tokens it has.

    A neighbour at distance d has the weight 1 / d.

    ids: int32 (tokens,), -1 for a word without a row. bounds: int64 (documents + 1,). values: float64
        (rows,).
    A token without neighbours has its own value.
    """
    sums, seen = np.zeros(len(values)), np.zeros(len(values))
    nearness = np.zeros(2 * window + 1)
    for distance in range(1, window + 1):
        nearness[window - distance] = nearness[window + distance] = 1 / distance
    for document in range(len(bounds) - 1):
        start, end = bounds[document], bounds[document + 1]
        for token in range(start, end):
            if ids[token] >= 0:
                total = weight = 0.0
                for other in range(max(start, token - window), min(end, token + window + 1)):
                    row = ids[np.uint64(other)]
                    if row >= 0:
                        near = nearness[np.uint64(other - token + window)]
                        total, weight = total + near * values[np.uint32(row)], weight + near
                sums[ids[token]] += total / weight if weight else values[ids[token]]
                seen[ids[token]] += 1
    return sums, seen


@njit(cache=True, nogil=True)
def fill_basis(
    topics: np.ndarray,
    grammars: np.ndarray,
    lane: int,
    keys: np.ndarray,
    lengths: np.ndarray,
    places: np.ndarray,
    known: np.ndarray,
) -> None:
    """Fill a lane of `topics`, float32 (words, lanes, TOPIC), and of `grammars`, (words, lanes, GRAMMAR).

    A word with a place in `known`, int8 (n, BASIS), gets that row over 127. Any other gets the bits of its
    key as signs, in a topic of its length, float32 (words,), and a grammar of length 1.
    """
    for word in range(len(keys)):
        topic, grammar = topics[word, lane], grammars[word, lane]
        if places[word] >= 0:
            source = known[places[word]]
            for column in range(TOPIC):
                topic[column] = source[column] * np.float32(1 / 127)
            for column in range(GRAMMAR):
                grammar[column] = source[TOPIC + column] * np.float32(1 / 127)
        else:
            size, key = lengths[word] * np.float32(TOPIC**-0.5), np.int64(keys[word])
            for column in range(TOPIC):
                topic[column] = size * np.float32(2 * (key >> column & 1) - 1)
            for column in range(GRAMMAR):
                grammar[column] = np.float32(GRAMMAR**-0.5) * np.float32(2 * (key >> TOPIC + column & 1) - 1)


@njit(cache=True, nogil=True, error_model="numpy")
def add_contexts(
    tokens: np.ndarray,
    bounds: np.ndarray,
    uses: np.ndarray,
    following: np.ndarray,
    topics: np.ndarray,
    grammars: np.ndarray,
    sums: np.ndarray,
    previous: np.ndarray,
    scalars: np.ndarray,
    topics_width: Width,
    grammars_width: Width,
    sums_width: Width,
) -> None:
    """Add each of `repeats.first_uses` to its word's statistics, in each lane's basis.

    A word's context in a document is summed over its tokens there. A neighbour at distance d adds its topic
    over the root of d. Each of the three parts is then scaled to a fixed length, and the whole has length 1.

    topics, grammars: as `fill_basis` leaves them, with a last row that stands for a document's edge.
    sums: float32 (rows, lanes * CONTEXT), of the contexts. previous: int8, the last context times 127.
    scalars: float32 (rows, lanes, 4): the contexts so far, up to 2; the product of the last two contexts; the
        sum of the squared changes in that product; and how many changes that sum has.
    """
    lanes, edge = scalars.shape[1], len(grammars) - 1
    topic, sides = np.empty((lanes, TOPIC), np.float32), np.empty((2 * lanes, GRAMMAR), np.float32)
    context = np.empty(CONTEXT, np.float32)
    nearness = np.zeros(2 * WINDOW + 1, np.float32)
    for distance in range(1, WINDOW + 1):
        nearness[WINDOW - distance] = nearness[WINDOW + distance] = distance**-0.5
    for use in range(len(uses)):
        soon, later = uses[min(use + 6, len(uses) - 1), 2], uses[min(use + _DOCUMENT_USES, len(uses) - 1), 0]
        prefetch(sums, soon, sums_width)
        prefetch(previous, soon, sums_width)
        prefetch(scalars, soon * lanes * 4 // LANES, NARROW)
        prefetch(scalars, soon * lanes * 4 // LANES + 1, NARROW)
        prefetch(topics, tokens[later], topics_width)
        prefetch(grammars, tokens[later], grammars_width)
        token, row = np.int64(uses[use, 0]), uses[use, 2]
        start, end = bounds[uses[use, 1]], bounds[uses[use, 1] + 1]
        window = scale(0.0, load(topics, edge, topics_width))
        left = right = scale(0.0, load(grammars, edge, grammars_width))
        while token >= 0:
            if start + WINDOW <= token < end - WINDOW:  # a loop of fixed length is unrolled
                for offset in range(2 * WINDOW + 1):
                    word = tokens[np.uint64(token - WINDOW + offset)]
                    window = add_scaled(window, nearness[offset], load(topics, word, topics_width))
            else:
                for other in range(max(start, token - WINDOW), min(end, token + WINDOW + 1)):
                    near = nearness[np.uint64(other - token + WINDOW)]
                    window = add_scaled(window, near, load(topics, tokens[np.uint64(other)], topics_width))
            left = add_scaled(
                left, 1.0, load(grammars, tokens[token - 1] if token > start else edge, grammars_width)
            )
            right = add_scaled(
                right, 1.0, load(grammars, tokens[token + 1] if token + 1 < end else edge, grammars_width)
            )
            token = np.int64(following[token])
        store(topic, 0, window)
        store(sides, 0, left)
        store(sides, 1, right)
        for lane in range(lanes):
            part = load(topic, lane, _TOPIC_WIDTH)
            size = np.sqrt(total(partial_dot(part, part)) + np.float32(1e-20))
            store(context, 0, scale(np.float32(TOPIC_LENGTH) / size, part))
            for side in range(2):
                beside = load(sides, side * lanes + lane, NARROW)
                size = np.sqrt(total(partial_dot(beside, beside)) + np.float32(1e-20))
                store(context, TOPIC // LANES + side, scale(np.float32(GRAMMAR_LENGTH) / size, beside))
            whole, place = load(context, 0, _CONTEXT_WIDTH), row * lanes + lane
            store(sums, place, add_scaled(load(sums, place, _CONTEXT_WIDTH), 1.0, whole))
            product = total(partial_dot(whole, load_bytes(previous, place, _CONTEXT_WIDTH))) * np.float32(
                1 / 127
            )
            store_bytes(previous, place, scale(127.0, whole))
            seen = scalars[row, lane, 0]
            is_third = np.float32(seen == 2)
            scalars[row, lane, 2] += is_third * (product - scalars[row, lane, 1]) ** 2
            scalars[row, lane, 3] += is_third
            scalars[row, lane, 0], scalars[row, lane, 1] = min(seen + np.float32(1), np.float32(2)), product
