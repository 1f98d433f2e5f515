"""Preparing vectors for a snapshot: rounding them to bytes, and finding those that have moved."""

import numpy as np
from numba import njit

_GREATEST_BYTE = np.float32(127)
_LEAST_SCALE = np.float32(2**-100)


def round_rows(vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """int8 (rows, dim) and float32 (rows,): numbers and scales whose products are near the finite vectors."""
    vectors = _uniform(vectors)
    exact_scales = np.maximum(
        _greatest(vectors.view(np.int32)).view(np.float32) / _GREATEST_BYTE, _LEAST_SCALE
    )
    # A scale keeps only its first two bytes, so that its product with a number is exact.
    scales = ((exact_scales.view(np.uint32) + 0x8000) & 0xFFFF0000).view(np.float32)
    return _divided(vectors, scales), scales


def have_moved(
    vectors: np.ndarray, rows: np.ndarray, old_numbers: np.ndarray, old_scales: np.ndarray, tolerance: float
) -> np.ndarray:
    """bool (rows,): the distance from its old vector is more than this share of a vector's length.

    rows: int64, of the vectors that are meant. old_numbers: int8 or floats (rows, dim), and old_scales:
    (rows,). Their products are those rows' old vectors.
    """
    old_numbers = _uniform(old_numbers, np.int8 if old_numbers.dtype == np.int8 else np.float32)
    return _have_moved(_uniform(vectors), rows, old_numbers, _uniform(old_scales), float(tolerance))


def _uniform(numbers: np.ndarray, dtype: type = np.float32) -> np.ndarray:
    """Of one type and read-only, so that each kernel is compiled only once."""
    view = np.ascontiguousarray(numbers, dtype).view()
    view.flags.writeable = False
    return view


@njit(cache=True, nogil=True)
def _greatest(bits: np.ndarray) -> np.ndarray:
    """int32 (rows,): each row's greatest magnitude. Without their signs, floats' bits order as they do."""
    greatest = np.empty(len(bits), np.int32)
    for row in range(len(bits)):
        so_far = np.int32(0)
        for column in range(bits.shape[1]):
            so_far = max(so_far, np.int32(bits[row, column] & 0x7FFFFFFF))
        greatest[row] = so_far
    return greatest


@njit(cache=True, nogil=True, error_model="numpy")
def _divided(vectors: np.ndarray, scales: np.ndarray) -> np.ndarray:
    numbers = np.empty(vectors.shape, np.int8)
    for row in range(len(vectors)):
        scale = scales[row]
        for column in range(vectors.shape[1]):
            numbers[row, column] = np.int32(np.rint(vectors[row, column] / scale))
    return numbers


@njit(cache=True, nogil=True, fastmath={"reassoc"})
def _have_moved(
    vectors: np.ndarray, rows: np.ndarray, old_numbers: np.ndarray, old_scales: np.ndarray, tolerance: float
) -> np.ndarray:
    has_moved = np.empty(len(rows), np.bool_)
    for index, row in enumerate(rows):
        vector, old, old_scale = vectors[row], old_numbers[index], old_scales[index]
        squared_move = squared_length = 0.0
        for column in range(len(vector)):
            number = np.float64(vector[column])
            squared_move += (number - np.float32(old[column]) * old_scale) ** 2
            squared_length += number**2
        has_moved[index] = squared_move > tolerance**2 * squared_length
    return has_moved
