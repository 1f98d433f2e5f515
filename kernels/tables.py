"""The memory layout of tables of vectors: rows padded to 16 floats, starting on a cache line."""

import math
from collections.abc import Callable

import numpy as np

_CACHE_LINE = 64
_FLOATS_PER_LINE = 16


def _aligned(allocate: Callable[..., np.ndarray], rows: int, width: int) -> np.ndarray:
    """float32 (rows, width) that starts on a cache line. allocate: `np.zeros` or `np.empty`."""
    memory = allocate(rows * width + _FLOATS_PER_LINE, np.float32)
    skip = -memory.ctypes.data % _CACHE_LINE // memory.itemsize
    return memory[skip : skip + rows * width].reshape(rows, width)


def aligned_zeros(rows: int, dim: int) -> np.ndarray:
    """float32 (rows, dim rounded up to a multiple of 16)."""
    return _aligned(np.zeros, rows, math.ceil(dim / _FLOATS_PER_LINE) * _FLOATS_PER_LINE)


def aligned_copy(table: np.ndarray) -> np.ndarray:
    """A writable copy of a table whose rows are padded already."""
    copy = _aligned(np.empty, *table.shape)
    copy[:] = table
    return copy


def writable(table: np.ndarray) -> np.ndarray:
    """The table itself, if a kernel can work on it in place. Otherwise an `aligned_copy`."""
    is_aligned = table.ctypes.data % _CACHE_LINE == 0
    return table if table.flags.writeable and is_aligned else aligned_copy(table)


def take_rows(table: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """`table[rows]`, starting on a cache line. The rows must exist: checking them would cost a copy."""
    return table.take(rows, axis=0, out=_aligned(np.empty, len(rows), table.shape[1]), mode="clip")


def put_rows(table: np.ndarray, rows: np.ndarray, values: np.ndarray) -> None:
    """`table[rows] = values`, which numpy does faster when it sees each row as one item."""
    item = np.dtype((np.void, table.shape[1] * table.itemsize))
    table.view(item).put(rows, values.view(item))
