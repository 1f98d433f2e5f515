"""What changes as the text goes by: the rate, and the basis of the drift test."""

from dataclasses import dataclass

from ..store.writer import Progress

_BASIS_GROWTH, _BASIS_LEAST_SLICES, _BASIS_MOST_SLICES = 3, 6, 200


@dataclass(frozen=True)
class Schedule:
    """The rate schedules of Peng et al., for input whose length is known."""

    name: str
    total: int  # tokens of the old corpus and the new together

    def factor(self, learned: int) -> float:
        """What multiplies the rate after so many of those tokens: equation 8 is decay, and 33 emphasis."""
        share = learned / (self.total + 1)
        return {"constant": 1.0, "decay": 1 - share, "emphasis": share}[self.name]


def is_basis_due(progress: Progress, warm_up_tokens: int) -> bool:
    """A new basis is worth having once the text has tripled, or the language has had long to move.

    Each lasts for two renewals, and spans that share none are compared with less power. So they are rare.
    """
    if not progress.bases:
        return progress.size >= warm_up_tokens
    has_grown = progress.size >= _BASIS_GROWTH * progress.basis_size
    return progress.basis_slices >= (_BASIS_LEAST_SLICES if has_grown else _BASIS_MOST_SLICES)
