"""The learner actor: it learns blocks of samples on the rows that the shards have lent it."""

from collections import ChainMap
from typing import Any

from ..kernels.tables import writable
from .objectives.protocol import Lesson, objective_of
from .shared.messages import Bundle, Rows, Statistics
from .shared.settings import Settings


class Learner:
    """Runs the SGD kernel on blocks. It keeps nothing from one round to the next.

    In a round, an output group stays with one learner while the input groups pass from learner to learner.
    The output rows are the ones to keep still, because the negatives touch far more of them.
    Rows that are given to a learner are its own: it may change them in place.
    """

    def __init__(self, settings: Settings) -> None:
        self._objective = objective_of(settings)
        self._groups = settings.groups
        self._lessons: dict[int, Lesson] = {}
        self._blocks = 0
        self._loss = self._weight = 0.0

    def hold(self, columns: dict[int, Any], outputs: Bundle, rate: float, *inputs: Bundle) -> None:
        """Start a round by taking some output groups, which stay here until `release`.

        columns, outputs: the samples and the lent rows of each of those groups.
        inputs: the bundles of all input groups if the samples are bags, and otherwise none.
        """
        inputs_by_group = ChainMap(*inputs)
        in_order = [inputs_by_group[group] for group in sorted(inputs_by_group)]
        for group, rows in outputs.items():
            own = Rows(writable(rows.vectors), rows.squares.copy())
            self._lessons[group] = self._objective.begin(columns[group], own, rate, in_order)

    def train(self, step: int, inputs: Bundle) -> Bundle:
        """Learn the blocks where input group g meets the held output group g - step. Returns the new rows."""
        learned = {}
        for group, rows in inputs.items():
            lesson = self._lessons[(group - step) % self._groups]
            learned[group], loss, weight = lesson.train(group, rows)
            self._loss += loss
            self._weight += weight
            if weight:
                self._blocks += 1
        return learned

    def release(self, groups: range) -> Bundle:
        """End the round of some output groups, and return their new rows."""
        return {group: self._lessons.pop(group).outputs for group in groups}

    def statistics(self) -> Statistics:
        return {"loss_total": self._loss, "loss_samples_total": self._weight}

    def blocks_learned(self) -> int:
        """How many blocks this learner has learned, leaving out the empty ones."""
        return self._blocks
