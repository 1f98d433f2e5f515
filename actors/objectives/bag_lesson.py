"""What the bag objectives send to a learner, and how it learns that. `kernels.bags` defines the terms."""

from dataclasses import dataclass

import numpy as np

from ...kernels.bags import train_bags
from ...kernels.ragged import Ragged
from ...kernels.tables import aligned_zeros
from ..shared.messages import Rows


@dataclass(frozen=True)
class Samples:
    """A block of samples, each of which predicts a word from a bag."""

    # Each sample's input rows. They are drawn as rows of the model, and sent as places among the lent rows.
    bags: Ragged
    path_of: np.ndarray  # int32 (samples,): its path. With trees, that is the word's row within its group
    weights: np.ndarray  # float32 (samples,)


@dataclass(frozen=True)
class RepairPass:
    """Samples of old text, learned on a part of each word's path while the word vectors stay fixed."""

    blocks: list[Samples]
    paths: Ragged


@dataclass(frozen=True)
class Column:
    """All that one output group learns in a round."""

    repairs: list[RepairPass]  # to be learned first
    blocks: list[Samples]  # by input group. CBOW has one block, of which every input group learns its share
    paths: Ragged  # those of `blocks`


class BagLesson:
    """The learning of one output group in one round. It starts with the repairs.

    A bag may have rows of any input group, so the lesson keeps the newest copy that it has seen of every
    group's lent rows, one group after another in a single table.
    """

    def __init__(self, column: Column, outputs: Rows, rate: float, dim: int, inputs: list[Rows]) -> None:
        self.outputs = outputs
        self._column, self._rate, self._dim = column, rate, dim
        self._group_starts = np.cumsum([0, *(len(rows.squares) for rows in inputs)]).tolist()
        size = self._group_starts[-1]
        self._inputs = Rows(aligned_zeros(size, dim), np.zeros(size, np.float32))
        np.concatenate([rows.vectors for rows in inputs], out=self._inputs.vectors)
        for repair in column.repairs:
            for block in repair.blocks:
                self._learn(block, repair.paths, movable=range(0))

    def train(self, input_group: int, inputs: Rows) -> tuple[Rows, float, float]:
        start, end = self._group_starts[input_group : input_group + 2]
        rows = Rows(self._inputs.vectors[start:end], self._inputs.squares[start:end])
        if start == end:
            return rows, 0.0, 0.0
        rows.vectors[:] = inputs.vectors
        rows.squares[:] = inputs.squares
        blocks = self._column.blocks
        block = blocks[0] if len(blocks) == 1 else blocks[input_group]
        loss, weight = self._learn(block, self._column.paths, movable=range(start, end))
        return rows, loss, weight

    def _learn(self, samples: Samples, paths: Ragged, movable: range) -> tuple[float, float]:
        return train_bags(
            inputs=self._inputs.vectors,
            input_squares=self._inputs.squares,
            outputs=self.outputs.vectors,
            output_squares=self.outputs.squares,
            bags=samples.bags,
            paths=paths,
            path_of=samples.path_of,
            weights=samples.weights,
            movable=movable,
            rate=self._rate,
            dim=self._dim,
        )
