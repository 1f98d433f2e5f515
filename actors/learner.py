"""The learner actor."""

from collections import ChainMap
from typing import Any

from ..kernels.tables import aligned_copy
from .objectives.protocol import Lesson, objective_of
from .shared.messages import Bundle, Rows, Statistics
from .shared.settings import Settings


class Learner:
    """Runs the SGD kernel on blocks. It keeps nothing from one round to the next.

    In a round, an output group stays with one learner while the input groups pass from learner to learner.
    The output rows are the ones to keep still, because the negatives touch far more of them.
    """

    def __init__(self, settings: Settings) -> None:
        self._objective = objective_of(settings)
        self._groups = settings.groups
        self._lessons: dict[int, Lesson] = {}
        self._blocks = 0
        self._loss = self._weight = 0.0

    def hold(self, columns: dict[int, Any], outputs: Bundle, rate: float, *inputs: Bundle) -> None:
        """inputs: those of every group, if the samples are bags."""
        every = ChainMap(*inputs)
        in_order = [every[group] for group in sorted(every)]
        for group, rows in outputs.items():
            writable = Rows(aligned_copy(rows.vectors), rows.squares.copy())
            self._lessons[group] = self._objective.begin(columns[group], writable, rate, in_order)

    def train(self, step: int, inputs: Bundle) -> Bundle:
        """Learn the blocks where input group g meets the held output group g - step. Returns the new rows."""
        learned = {}
        for group, rows in inputs.items():
            learned[group], loss, weight = self._lessons[(group - step) % self._groups].train(group, rows)
            self._loss, self._weight = self._loss + loss, self._weight + weight
            self._blocks += bool(weight)
        return learned

    def release(self, groups: range) -> Bundle:
        return {group: self._lessons.pop(group).outputs for group in groups}

    def statistics(self) -> Statistics:
        return {"loss_total": self._loss, "loss_samples_total": self._weight}

    def blocks_learned(self) -> int:
        return self._blocks
