"""The mean of a bag of input rows answers a list of yes-or-no questions, one for each output row.

That is CBOW with either objective and, with bags of one word, skip-gram with hierarchical softmax.
"""

import math

import numpy as np
from numba import njit

from .simd import (
    LANES,
    Width,
    add_scaled,
    load,
    partial_dot,
    prefetch,
    row_sums,
    scale,
    sigmoid,
    store,
    total,
    width_marker,
)
from .skipgram import LOSS_STRIDE
from .tables import aligned_zeros


def train_bags(
    inputs: np.ndarray,
    input_squares: np.ndarray,
    outputs: np.ndarray,
    output_squares: np.ndarray,
    bags: tuple[np.ndarray, np.ndarray],
    paths: tuple[np.ndarray, np.ndarray],
    path_of: np.ndarray,
    weights: np.ndarray,
    own: range,
    rate: float,
    dim: int,
) -> tuple[float, float]:
    """Update both tables in place by AdaGrad, one sample after another. The tables are as in `train_pairs`.

    bags: int64 (samples + 1,), where each bag starts, and int32 rows of `inputs`. No bag is empty.
    paths: int64 (paths + 1,), where each path starts, and int32 steps: twice a row of `outputs`, plus 1 for
        yes.
    path_of: int32 (samples,). weights: float32 (samples,); a negative one takes a sample's gradient back.
    own: the input rows that may move. The outputs move by the share of the bag that is among them, so the
        calls for all input groups add up to one whole step. If it is empty, the outputs take a whole step.

    Returns the weighted loss of every `LOSS_STRIDE`-th sample, and the total weight of those samples.
    """
    tables = inputs, input_squares, outputs, output_squares
    rates = np.float32(rate), np.float32(1 / dim)
    scratch = aligned_zeros(LANES + 2, LANES), width_marker(inputs.shape[1])
    return _train(*tables, *bags, *paths, path_of, weights, own.start, own.stop, *rates, *scratch)


@njit(cache=True, nogil=True, error_model="numpy")
def _train(
    inputs: np.ndarray,
    input_squares: np.ndarray,
    outputs: np.ndarray,
    output_squares: np.ndarray,
    bag_starts: np.ndarray,
    members: np.ndarray,
    path_starts: np.ndarray,
    steps: np.ndarray,
    path_of: np.ndarray,
    weights: np.ndarray,
    first: int,
    end: int,
    rate: np.float32,
    per_dim: np.float32,
    lanes: np.ndarray,
    width: Width,
) -> tuple[float, float]:
    scores, chances = LANES, LANES + 1  # rows of `lanes`, after one partial dot product for each step
    loss = counted = 0.0
    for sample in range(len(weights)):
        ahead = min(sample + 1, len(weights) - 1)
        for member in range(bag_starts[ahead], bag_starts[ahead + 1]):
            prefetch(inputs, members[np.uint64(member)], width)

        low, high = bag_starts[sample], bag_starts[sample + 1]
        owned = 0
        for member in range(low, high):
            owned += (first <= members[np.uint64(member)]) & (members[np.uint64(member)] < end)
        if first < end and not owned:
            continue
        hidden = load(inputs, members[low], width)
        for member in range(low + 1, high):
            hidden = add_scaled(hidden, 1.0, load(inputs, members[np.uint64(member)], width))
        part = np.float32(1) / np.float32(high - low)
        hidden = scale(part, hidden)
        share = np.float32(owned) * part if owned else np.float32(1)
        square, weight = total(partial_dot(hidden, hidden)) * per_dim, weights[sample]
        is_watched = sample % LOSS_STRIDE == 0
        counted += is_watched * weight * share

        gradient = scale(0.0, hidden)
        next_start, next_stop = path_starts[path_of[ahead]], path_starts[path_of[ahead] + 1]
        stop = path_starts[path_of[sample] + 1]
        for start in range(path_starts[path_of[sample]], stop, LANES):
            count = min(LANES, stop - start)
            for n in range(count):
                store(lanes, n, partial_dot(hidden, load(outputs, steps[np.uint64(start + n)] >> 1, width)))
            dots = row_sums(lanes, 0)
            store(lanes, scores, dots)
            store(lanes, chances, sigmoid(dots))
            for n in range(count):
                if next_start + n < next_stop:
                    prefetch(outputs, steps[np.uint64(next_start + n)] >> 1, width)
                step = steps[np.uint64(start + n)]
                row = np.uint32(step >> 1)
                error = weight * (np.float32(step & 1) - lanes[chances, n])
                output = load(outputs, row, width)
                gradient = add_scaled(gradient, error, output)
                error *= share
                output_squares[row] += error * error * square
                store(outputs, row, add_scaled(output, rate * error / np.sqrt(output_squares[row]), hidden))
            if is_watched:
                for n in range(count):
                    score = lanes[scores, n] * (1 - 2 * (steps[start + n] & 1))
                    loss += weight * share * (max(score, 0.0) + math.log1p(math.exp(-abs(score))))

        square = total(partial_dot(gradient, gradient)) * per_dim
        for member in range(low, high):
            row = np.uint32(members[np.uint64(member)])
            if first <= row < end:
                input_squares[row] += square
                step_size = rate / np.sqrt(input_squares[row])
                store(inputs, row, add_scaled(load(inputs, row, width), step_size, gradient))
    return loss, counted
