"""`--merge-slices AGE:LENGTH`: which old slices are due to be merged into a longer one."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import groupby

from ..errors import DriftvecError
from ..slices import SliceLength
from .schema import SliceEntry

_EXAMPLE = "such as 7d:1d, which merges the slices that are seven days old into days"


@dataclass(frozen=True)
class MergeRule:
    age: SliceLength  # counted from a period's end to the start of the newest closed slice
    length: SliceLength

    @classmethod
    def parse(cls, text: str) -> "MergeRule":
        age, _, length = text.partition(":")
        try:
            return cls(SliceLength.parse(age), SliceLength.parse(length))
        except DriftvecError:
            raise DriftvecError(f"--merge-slices {text!r} is not AGE:LENGTH, {_EXAMPLE}") from None

    def due(self, entries: Sequence[SliceEntry], newest: int) -> list[list[SliceEntry]]:
        """The slices of each period that is old enough. newest: the start of the newest closed slice."""
        names = {name for name in {entry.length for entry in entries} if self._is_longer_than(name)}
        shorter = (entry for entry in entries if entry.length in names)
        periods = []
        for start, own in groupby(shorter, lambda entry: self.length.start(entry.start)):
            if self.length.after(start) + self.age.usual_seconds > newest:
                break
            periods.append(list(own))
        return periods

    def _is_longer_than(self, length: str) -> bool:
        return SliceLength.parse(length).usual_seconds < self.length.usual_seconds


def merge_rules(given: Collection[str], slice_length: str, lengths_held: Collection[str]) -> list[MergeRule]:
    """The rules, the shortest length first. lengths_held: those of the slices that the store has."""
    rules = sorted(map(MergeRule.parse, given), key=lambda rule: rule.length.usual_seconds)
    shortest = SliceLength.parse(slice_length)
    others = [shortest, *map(SliceLength.parse, lengths_held), *(rule.length for rule in rules)]
    for rule in rules:
        if rule.length.usual_seconds <= shortest.usual_seconds:
            raise DriftvecError(
                f"--merge-slices needs a length above the store's {shortest}, not {rule.length}. "
                f"Give AGE:LENGTH, {_EXAMPLE}"
            )
        for other in others:
            short, long = sorted((other, rule.length), key=lambda length: length.usual_seconds)
            if not short.nests_in(long):
                raise DriftvecError(
                    f"--merge-slices cannot be used with slices of both {short} and {long}, because a slice "
                    f"of {short} may lie partly in two of {long}. Choose lengths such as 1h, 1d, 1mo and 1y"
                )
    return rules
