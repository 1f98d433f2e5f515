"""The learner actor."""

from typing import Any

from ..kernels.tables import aligned_copy
from .messages import Rows, Statistics
from .objectives import Lesson, objective_of
from .settings import Settings


class Learner:
    """Runs the SGD kernel on blocks. It keeps nothing from one round to the next.

    In a round, an output group stays with one learner while the input groups pass from learner to learner.
    The output rows are the ones to keep still, because the negatives touch far more of them.
    """

    def __init__(self, settings: Settings) -> None:
        self._objective = objective_of(settings)
        self._lessons: dict[int, Lesson] = {}
        self._blocks = 0
        self._loss = self._weight = 0.0

    def hold(self, group: int, column: Any, outputs: Rows, rate: float, *inputs: Rows) -> None:
        writable = Rows(aligned_copy(outputs.vectors), outputs.squares.copy())
        self._lessons[group] = self._objective.begin(column, writable, rate, list(inputs))

    def train(self, group: int, input_group: int, inputs: Rows) -> Rows:
        """Learn the block where a held output group meets `input_group`. Returns the new input rows."""
        inputs, loss, weight = self._lessons[group].train(input_group, inputs)
        self._loss, self._weight = self._loss + loss, self._weight + weight
        self._blocks += bool(weight)
        return inputs

    def release(self, group: int) -> Rows:
        return self._lessons.pop(group).outputs

    def statistics(self) -> Statistics:
        return {"loss_total": self._loss, "loss_samples_total": self._weight}

    def blocks_learned(self) -> int:
        return self._blocks
