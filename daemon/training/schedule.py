"""What changes as the text goes by: the rate, and the basis of the drift test."""

from dataclasses import dataclass

from ..store.schema import Progress

# A basis is renewed after 6 slices if all the text so far has tripled meanwhile, and otherwise after 200.
_BASIS_GROWTH = 3
_BASIS_LEAST_SLICES, _BASIS_MOST_SLICES = 6, 200


@dataclass(frozen=True)
class Schedule:
    """The rate schedules of Peng et al., for input whose length is known."""

    name: str
    total: int  # tokens of the old corpus and the new together

    def factor(self, learned: int, new: int = 0) -> float:
        """What multiplies the rate in a round that adds `new` tokens to the `learned` ones before it.

        Decay (equation 8) is the share of the text that is left, and emphasis (equation 33) the share that
        has been read. Both count the round's own tokens in that share, so no round is learned at rate 0.
        """
        if self.name == "decay":
            return 1 - learned / (self.total + 1)
        if self.name == "emphasis":
            return (learned + new) / (self.total + 1)
        return 1.0


def is_basis_due(progress: Progress, warm_up_tokens: int) -> bool:
    """Whether to learn a new basis: the fixed vectors in which the drift test measures contexts.

    One is worth having once the text has tripled, or the language has had long to move. A basis is used
    until the second renewal after its own, and two spans of slices that share no learned basis are compared
    with less power. So renewals are rare.
    """
    if not progress.bases:
        return progress.size >= warm_up_tokens
    has_grown = progress.size >= _BASIS_GROWTH * progress.basis_size
    lifetime = _BASIS_LEAST_SLICES if has_grown else _BASIS_MOST_SLICES
    return progress.basis_slices >= lifetime
