"""What the samplers and learners ask of an objective, and the choice among them."""

from typing import Any, Protocol

from ..shared.messages import Codes, Plan, Replay, Round, Rows
from ..shared.settings import Settings
from .bags import BagObjective
from .skipgram import SkipGram


class Lesson(Protocol):
    """The learning of one output group in one round. It holds the group's rows and its samples."""

    outputs: Rows

    def train(self, input_group: int, inputs: Rows) -> tuple[Rows, float, float]:
        """Learn the block of samples that this output group has with one input group.

        Returns that group's new input rows, the weighted loss of some of the samples, and their total weight.
        """
        ...


class Objective(Protocol):
    """A way to make samples from text, and to learn them. It keeps nothing between rounds."""

    def sample(
        self, round_: Round, replay: Replay | None, codes: Codes | None
    ) -> tuple[list[Plan], list[Any]]:
        """Draw a round's samples. Returns each group's plan, and each output group's column.

        A *column* is all the samples whose outputs are in one group. Only the objective knows its form.
        """
        ...

    def begin(self, column: Any, outputs: Rows, rate: float, inputs: list[Rows]) -> Lesson:
        """Start to learn one output group's column. The lesson changes `outputs` in place.

        inputs: every group's rows as the round starts if `Settings.has_bags`, and otherwise an empty list.
        """
        ...


def objective_of(settings: Settings) -> Objective:
    return BagObjective(settings) if settings.has_bags else SkipGram(settings)
