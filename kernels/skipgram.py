"""Skip-gram with negative sampling (GDWE equations 4 to 6), learned by AdaGrad.

A *pair* is a target word and a context word, with a weight. A *tile* is 16 pairs that share their negatives,
which are the noise words that the targets learn to tell from their true contexts.
"""

import math

import numpy as np
from numba import njit

from .simd import (
    NARROW,
    PART_FLOATS,
    Width,
    add_scaled,
    load,
    multiply,
    partial_dot,
    prefetch,
    row_sums,
    scale,
    sigmoid,
    store,
    width_marker,
)
from .tables import aligned_zeros

TILE = PART_FLOATS
# The loss is only watched, and its logarithms would cost more than the step, so it is sampled.
LOSS_STRIDE = 256


def train_pairs(
    *,
    inputs: np.ndarray,
    input_squares: np.ndarray,
    outputs: np.ndarray,
    output_squares: np.ndarray,
    targets: np.ndarray,
    contexts: np.ndarray,
    weights: np.ndarray,
    negatives: np.ndarray,
    rate: float,
    dim: int,
) -> tuple[float, float]:
    """Update both tables in place, one tile after another.

    A tile's pairs share their negatives, and all its gradients are taken before any row moves.

    inputs, outputs: float32 (rows, width), with zeros past column `dim`; width is a multiple of 16.
    input_squares, output_squares: float32 (rows,), positive: each row's AdaGrad accumulator.
    targets, contexts: int32 (tiles, 16), rows of `inputs` and of `outputs`.
    weights: float32 (tiles, 16). A pair of weight 0 is padding.
    negatives: int32 (tiles, k), rows of `outputs`.
    rate: AdaGrad's learning rate. dim: the length of a vector without its padding.

    Returns the weighted loss of every `LOSS_STRIDE`-th tile, and the total weight of those tiles.
    """
    width, negative_count = inputs.shape[1], negatives.shape[1]
    return _train_tiles(
        inputs=inputs,
        input_squares=input_squares,
        outputs=outputs,
        output_squares=output_squares,
        targets=targets,
        contexts=contexts,
        weights=weights,
        negatives=negatives,
        rate=np.float32(rate),
        per_dim=np.float32(1 / dim),
        rows=aligned_zeros(2 * TILE + 2 * negative_count, width),
        partials=aligned_zeros(negative_count + 2 * TILE, PART_FLOATS),
        numbers=aligned_zeros(negative_count + 4 + negative_count // TILE, PART_FLOATS),
        width=width_marker(width),
    )


@njit(cache=True, nogil=True, error_model="numpy")
def _train_tiles(
    inputs: np.ndarray,
    input_squares: np.ndarray,
    outputs: np.ndarray,
    output_squares: np.ndarray,
    targets: np.ndarray,
    contexts: np.ndarray,
    weights: np.ndarray,
    negatives: np.ndarray,
    rate: np.float32,
    per_dim: np.float32,
    rows: np.ndarray,
    partials: np.ndarray,
    numbers: np.ndarray,
    width: Width,
) -> tuple[float, float]:
    """The loop of `train_pairs`, which describes the arguments up to `rate`.

    per_dim: 1 / dim. An accumulator grows by the mean square of its row's gradient.
    rows: scratch space for whole vectors: a tile's targets and negatives, and their gradients.
    partials: scratch space for the results of `partial_dot`, one in each row.
    numbers: scratch space in which a row has one number for each pair of the tile, or for each negative.
    width: that of `inputs` and `outputs`, as `simd` describes.
    """
    tiles, k = negatives.shape
    # Where things are in `rows`: the targets come first, then their gradients, the negatives and theirs.
    target_gradients, noise, noise_gradients = TILE, 2 * TILE, 2 * TILE + k
    # Where things are in `numbers`, after one row of errors for each negative.
    positive, context_norms, target_norms, noise_norms = k, k + 1, k + 2, k + 3
    loss = weight = 0.0

    for tile in range(tiles):
        ahead = min(tile + 1, tiles - 1)

        # 1. Take each target's dot products with its context, with itself, and with the negatives.
        # They are summed one negative at a time, so that the scratch space fits the fastest cache.
        for i in range(TILE):
            prefetch(inputs, targets[ahead, i], width)
            target = load(inputs, targets[tile, i], width)
            store(rows, i, target)
            store(partials, i, partial_dot(target, load(outputs, contexts[tile, i], width)))
            store(partials, TILE + i, partial_dot(target, target))
        store(numbers, positive, row_sums(partials, 0))
        store(numbers, context_norms, row_sums(partials, TILE))
        for n in range(k):
            negative = load(outputs, negatives[tile, n], width)
            store(rows, noise + n, negative)
            for i in range(TILE):
                store(partials, i, partial_dot(load(rows, i, width), negative))
            store(numbers, n, row_sums(partials, 0))

        if tile % LOSS_STRIDE == 0:
            for n in range(k + 1):
                for i in range(TILE):
                    score = -numbers[n, i] if n == positive else numbers[n, i]
                    loss += weights[tile, i] * (max(score, 0.0) + math.log1p(math.exp(-abs(score))))
            for i in range(TILE):
                weight += weights[tile, i]

        # 2. Turn the products into errors: the weight times the right answer less the predicted chance.
        # A context's gradient is its error times the target, so its squared norm is known already.
        tile_weights = load(weights, tile, NARROW)
        for n in range(k):
            store(numbers, n, multiply(scale(-1.0, tile_weights), sigmoid(load(numbers, n, NARROW))))
        errors = multiply(tile_weights, sigmoid(scale(-1.0, load(numbers, positive, NARROW))))
        store(numbers, positive, errors)
        squared_errors = multiply(errors, errors)
        store(numbers, context_norms, multiply(squared_errors, load(numbers, context_norms, NARROW)))

        # 3. Sum the gradients of the targets, and then those of the negatives. One is summed at a time,
        # because two wide ones would not fit in the registers.
        for i in range(TILE):
            prefetch(outputs, contexts[ahead, i], width)
            gradient = scale(numbers[positive, i], load(outputs, contexts[tile, i], width))
            for n in range(k):
                gradient = add_scaled(gradient, numbers[n, i], load(rows, noise + n, width))
            store(rows, target_gradients + i, gradient)
            store(partials, i, partial_dot(gradient, gradient))
        store(numbers, target_norms, row_sums(partials, 0))

        for n in range(k):
            prefetch(outputs, negatives[ahead, n], width)
            gradient = scale(numbers[n, 0], load(rows, 0, width))
            for i in range(1, TILE):
                gradient = add_scaled(gradient, numbers[n, i], load(rows, i, width))
            store(rows, noise_gradients + n, gradient)
            store(partials, n, partial_dot(gradient, gradient))
        for n in range(0, k, TILE):
            store(numbers, noise_norms + n // TILE, row_sums(partials, n))

        # 4. Move every row by AdaGrad.
        for i in range(TILE):
            row = np.uint32(targets[tile, i])
            input_squares[row] += numbers[target_norms, i] * per_dim
            step = rate / np.sqrt(input_squares[row])
            gradient = load(rows, target_gradients + i, width)
            store(inputs, row, add_scaled(load(inputs, row, width), step, gradient))

            row = np.uint32(contexts[tile, i])
            output_squares[row] += numbers[context_norms, i] * per_dim
            step = rate / np.sqrt(output_squares[row]) * numbers[positive, i]
            store(outputs, row, add_scaled(load(outputs, row, width), step, load(rows, i, width)))
        for n in range(k):
            row = np.uint32(negatives[tile, n])
            output_squares[row] += numbers[noise_norms + n // TILE, n % TILE] * per_dim
            step = rate / np.sqrt(output_squares[row])
            gradient = load(rows, noise_gradients + n, width)
            store(outputs, row, add_scaled(load(outputs, row, width), step, gradient))

    return loss, weight
