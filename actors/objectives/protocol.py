"""What the samplers and learners ask of an objective, and the choice among them."""

from typing import Any, Protocol

from ..shared.messages import Codes, Plan, Replay, Round, Rows
from ..shared.settings import Settings
from .bags import BagObjective
from .skipgram import SkipGram


class Lesson(Protocol):
    """One output group's round."""

    outputs: Rows

    def train(self, input_group: int, inputs: Rows) -> tuple[Rows, float, float]:
        """Returns the new input rows, a sample of the loss, and that sample's weight."""
        ...


class Objective(Protocol):
    def sample(
        self, round_: Round, replay: Replay | None, codes: Codes | None
    ) -> tuple[list[Plan], list[Any]]:
        """Each group's plan, and each output group's column of samples."""
        ...

    def begin(self, column: Any, outputs: Rows, rate: float, inputs: list[Rows]) -> Lesson:
        """inputs: every group's rows as the round starts, if `Settings.has_bags`."""
        ...


def objective_of(settings: Settings) -> Objective:
    return BagObjective(settings) if settings.has_bags else SkipGram(settings)
