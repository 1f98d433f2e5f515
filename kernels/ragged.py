"""Lists of different lengths, held in two arrays so that a kernel can read them."""

from typing import NamedTuple

import numpy as np


class Ragged(NamedTuple):
    """List i is `items[starts[i] : starts[i + 1]]`."""

    starts: np.ndarray  # int64 (lists + 1,): where each list starts and the last one ends
    items: np.ndarray  # int32
