"""The contexts of uses, and their moments over independent units.

A use's *context* has 64 numbers: the topic of the words around it (32), the word on its left (16), and the
word on its right (16). docs/method.md gives the reasons.
"""

import numpy as np
from numba import njit

from .simd import NARROW, add_scaled, load, partial_dot, prefetch, scale, store, total, width_marker

TOPIC, NEIGHBOUR = 32, 16
CONTEXT = TOPIC + 2 * NEIGHBOUR
WINDOW = 20  # words on each side, within the passage
TOPIC_SHARE = 0.5  # of a context's squared length

# The columns of the moments. With y a unit's mean context less its word's centre, and v the unit's weight:
SUM = slice(0, CONTEXT)  # Σ v y
SQUARED_WEIGHTS_SUM = slice(CONTEXT, 2 * CONTEXT)  # Σ v² y
(
    UNITS,  # Σ 1
    WEIGHT,  # Σ v
    SQUARED_WEIGHT,  # Σ v²
    SCATTER,  # Σ v |y|²
    NOISE,  # Σ v² |y|²
    TOPIC_NOISE,  # the same of the topic alone
    SQUARED_NOISE,  # Σ v⁴ |y|⁴
    COLUMNS,
) = range(2 * CONTEXT, 2 * CONTEXT + 8)

# Uses in one unit are taken to have this correlation, so that many of them weigh as much as 2.
_CORRELATION = 0.5
_MOST_PAIRS = 600  # of units, from which a word's concentration is estimated
_TOPIC, _CONTEXT = width_marker(TOPIC), width_marker(CONTEXT)


@njit(cache=True, inline="always")
def _fetch_ahead(
    tokens: np.ndarray,
    bounds: np.ndarray,
    positions: np.ndarray,
    passages: np.ndarray,
    topics: np.ndarray,
    use: int,
) -> None:
    """A word's uses are far apart in memory. Ask for a later use's words, and a sooner one's vectors."""
    later, soon = min(use + 8, len(positions) - 1), positions[min(use + 2, len(positions) - 1)]
    prefetch(bounds, passages[later] // 8, NARROW)
    for distance in (-WINDOW, -WINDOW // 3, WINDOW // 3, WINDOW):
        prefetch(tokens, (positions[later] + distance) // 16, NARROW)
    for at in range(max(soon - WINDOW, 0), min(soon + WINDOW + 1, len(tokens))):
        prefetch(topics, tokens[np.uint64(at)], _TOPIC)


@njit(cache=True, nogil=True)
def contexts_of(
    tokens: np.ndarray,
    bounds: np.ndarray,
    positions: np.ndarray,
    passages: np.ndarray,
    topics: np.ndarray,
    neighbours: np.ndarray,
) -> np.ndarray:
    """float32 (uses, 64).

    tokens: int32. bounds: int64 (passages + 1,), of `tokens`. positions, passages: int32 (uses,).
    topics: float32 (words, 32), and neighbours: float32 (words, 16), the words' vectors. Their last row is 0.
    """
    contexts, nothing = np.empty((len(positions), CONTEXT), np.float32), len(topics) - 1
    for use in range(len(positions)):
        _fetch_ahead(tokens, bounds, positions, passages, topics, use)
        position, start, end = positions[use], bounds[passages[use]], bounds[passages[use] + 1]

        topic, own_word = load(topics, nothing, _TOPIC), tokens[position]
        for at in range(max(start, position - WINDOW), min(end, position + WINDOW + 1)):
            # The word itself is left out, here and where it is repeated.
            word = tokens[np.uint64(at)]
            topic = add_scaled(topic, 1, load(topics, nothing if word == own_word else word, _TOPIC))
        length = np.sqrt(total(partial_dot(topic, topic)))
        store(contexts, 2 * use, scale(TOPIC_SHARE**0.5 / max(length, 1e-10), topic))

        left = tokens[position - 1] if position > start else nothing
        right = tokens[position + 1] if position + 1 < end else nothing
        factor = ((1 - TOPIC_SHARE) / 2) ** 0.5
        store(contexts, 4 * use + 2, scale(factor, load(neighbours, left, NARROW)))
        store(contexts, 4 * use + 3, scale(factor, load(neighbours, right, NARROW)))
    return contexts


@njit(cache=True, nogil=True)
def pool_units(
    contexts: np.ndarray, units: np.ndarray, shares: np.ndarray, weights: np.ndarray, slots: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """From one word's uses to its units: their mean contexts, their weights, and the first use of each.

    contexts: float32 (uses, 64). units: int32 (uses,), places in `slots`.
    shares: float32 (uses,), how much of an independent use each is, by its constructions.
    weights: float32 (uses,), how many uses each stands for, by the way in which it was sampled.
    slots: int32 (units,), scratch space. It must be -1 throughout, and is left so.
    """
    means, first_uses = np.zeros((len(units), CONTEXT), np.float32), np.empty(len(units), np.int64)
    unit_shares, unit_weights, count = np.zeros(len(units)), np.zeros(len(units)), 0
    for use in range(len(units)):
        if slots[units[use]] < 0:
            slots[units[use]], first_uses[count] = count, use
            count += 1
        slot, weight = slots[units[use]], shares[use] * weights[use]
        store(means, slot, add_scaled(load(means, slot, _CONTEXT), weight, load(contexts, use, _CONTEXT)))
        unit_shares[slot] += shares[use]
        unit_weights[slot] += weight
    for slot in range(count):
        store(means, slot, scale(1 / unit_weights[slot], load(means, slot, _CONTEXT)))
        unit_weights[slot] /= 1 + _CORRELATION * max(unit_shares[slot] - 1, 0)
        slots[units[first_uses[slot]]] = -1
    return means[:count], unit_weights[:count], first_uses[:count]


@njit(cache=True, nogil=True)
def add_moments(
    means: np.ndarray,
    weights: np.ndarray,
    parts: np.ndarray,
    offsets: np.ndarray,
    centre: np.ndarray,
    moments: np.ndarray,
) -> float:
    """Sum one word's units up in each part of the text. Returns the word's concentration.

    The *concentration* is the mean squared cosine between two units, seen from the centre. Its inverse is the
    number of directions in which they vary.

    means: float32 (units, 64), which are overwritten. weights: float64 (units,). parts: int32 (units,).
    offsets: float32 (parts, 64), which are taken from the means.
    centre: float32 (64,), zeros, is given the mean of all the units.
    moments: float32 (parts, `COLUMNS`), zeros, are given the sums.
    """
    units, all_weight = len(weights), weights.sum()
    middle = load(centre, 0, _CONTEXT)
    for unit in range(units):
        mean = add_scaled(load(means, unit, _CONTEXT), -1, load(offsets, parts[unit], _CONTEXT))
        store(means, unit, mean)
        middle = add_scaled(middle, weights[unit] / all_weight, mean)
    store(centre, 0, middle)

    squares = np.empty(units)
    for unit in range(units):
        mean, weight, own = (
            add_scaled(load(means, unit, _CONTEXT), -1, middle),
            weights[unit],
            moments[parts[unit]],
        )
        store(means, unit, mean)
        topic = load(means, 2 * unit, _TOPIC)
        squares[unit] = square = total(partial_dot(mean, mean))
        store(own, 0, add_scaled(load(own, 0, _CONTEXT), weight, mean))
        store(own, 1, add_scaled(load(own, 1, _CONTEXT), weight * weight, mean))
        own[UNITS] += 1
        own[WEIGHT] += weight
        own[SQUARED_WEIGHT] += weight * weight
        own[SCATTER] += weight * square
        own[NOISE] += weight * weight * square
        own[TOPIC_NOISE] += weight * weight * total(partial_dot(topic, topic))
        own[SQUARED_NOISE] += (weight * weight * square) ** 2

    # Each unit is paired with a few others. Where there are many, those are far from it in the text.
    partners = min(max(_MOST_PAIRS // max(units, 1), 1), units // 2)
    distance = units // 3 if partners < units // 8 else 0
    products = lengths = 0.0
    for unit in range(units):
        for turn in range(partners):
            other = unit + distance + turn + 1
            other -= units * (other >= units)
            product = total(partial_dot(load(means, unit, _CONTEXT), load(means, other, _CONTEXT)))
            weight = (weights[unit] * weights[other]) ** 2
            products += weight * product * product
            lengths += weight * squares[unit] * squares[other]
    return products / lengths if lengths > 0 else 1.0


@njit(cache=True, nogil=True)
def word_moments(
    contexts: np.ndarray,
    starts: np.ndarray,
    units: np.ndarray,
    parts: np.ndarray,
    shares: np.ndarray,
    weights: np.ndarray,
    offsets: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Some words' moments, float32 (words, parts, `COLUMNS`), their centres and their concentrations.

    starts: int64 (words + 1,), the bounds of each word's uses in the other arrays.
    parts: int32 (uses,), places in `offsets`. `pool_units` and `add_moments` describe the other arguments.
    """
    words = len(starts) - 1
    moments = np.zeros((words, len(offsets), COLUMNS), np.float32)
    centres, concentrations = np.zeros((words, CONTEXT), np.float32), np.zeros(words)
    slots = np.full(units.max() + 1 if len(units) else 0, -1, np.int32)
    for word in range(words):
        own = slice(starts[word], starts[word + 1])
        means, unit_weights, first_uses = pool_units(
            contexts[own], units[own], shares[own], weights[own], slots
        )
        concentrations[word] = add_moments(
            means, unit_weights, parts[own][first_uses], offsets, centres[word], moments[word]
        )
    return moments, centres, concentrations
