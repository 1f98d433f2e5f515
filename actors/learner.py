"""The learner actor."""

from ..kernels.tables import aligned_copy
from .messages import Block, Rows, Statistics
from .settings import Settings
from .skipgram import SkipGram


def _writable(rows: Rows) -> Rows:
    return Rows(aligned_copy(rows.vectors), rows.squares.copy())


class Learner:
    """Runs the SGD kernel on blocks. It keeps nothing from one round to the next.

    In a round, an output group stays with one learner while the input groups pass from learner to learner.
    The output rows are the ones to keep still, because the negatives touch far more of them.
    """

    def __init__(self, settings: Settings) -> None:
        self._objective = SkipGram(settings)
        self._outputs: dict[int, Rows] = {}
        self._blocks = 0
        self._loss = self._weight = 0.0

    def hold(self, group: int, outputs: Rows) -> None:
        self._outputs[group] = _writable(outputs)

    def train(self, group: int, blocks: list[Block], input_group: int, inputs: Rows) -> Rows:
        """Learn the block where a held output group meets `input_group`. Returns the new input rows."""
        inputs = _writable(inputs)
        loss, weight = self._objective.train(blocks[input_group], inputs, self._outputs[group])
        self._loss, self._weight = self._loss + loss, self._weight + weight
        self._blocks += bool(len(blocks[input_group].targets))
        return inputs

    def release(self, group: int) -> Rows:
        return self._outputs.pop(group)

    def statistics(self) -> Statistics:
        return {"loss_total": self._loss, "loss_samples_total": self._weight}

    def blocks_learned(self) -> int:
        return self._blocks
