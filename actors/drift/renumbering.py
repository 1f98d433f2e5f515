"""A snapshot's statistics, for other rows than those with which they were stored."""

from collections.abc import Iterator

import numpy as np

from ..shared.messages import NamedArrays
from .heartbeat import HEARTBEAT_ENDS, HEARTBEAT_RISES
from .statistics import USAGE_ROWS


def is_statistic(name: str) -> bool:
    """Whether a snapshot's array of this name belongs to its context sums or its heartbeat graph."""
    return name.startswith(("usage_", "pulse_"))


class RenumberedRows:
    """The same arrays, but with a new number for each row. An edge goes if one of its words does."""

    def __init__(self, arrays: NamedArrays, new_rows: np.ndarray) -> None:
        """new_rows: integers, by old row. A word that is no longer shown has -1."""
        self._arrays = arrays
        self._new_rows = np.append(new_rows, -1).astype(np.int32)  # The last item is for row -1.

    def __iter__(self) -> Iterator[str]:
        return filter(is_statistic, self._arrays)

    def __getitem__(self, name: str) -> np.ndarray:
        array = self._arrays[name]
        if name == USAGE_ROWS:
            return self._new_rows[array]
        if name in (HEARTBEAT_ENDS, HEARTBEAT_RISES):
            ends = self._new_rows[self._arrays[HEARTBEAT_ENDS]]
            return (ends if name == HEARTBEAT_ENDS else array)[(ends >= 0).all(axis=1)]
        return array
