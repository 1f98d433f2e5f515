"""The rate schedules of Peng et al., for input whose length is known."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Schedule:
    name: str
    total: int  # tokens of the old corpus and the new together

    def factor(self, learned: int) -> float:
        """What multiplies the rate after so many of those tokens: equation 8 is decay, and 33 emphasis."""
        share = learned / (self.total + 1)
        return {"constant": 1.0, "decay": 1 - share, "emphasis": share}[self.name]
