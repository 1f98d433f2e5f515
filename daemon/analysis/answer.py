"""What every question gives back."""

from dataclasses import dataclass, field
from typing import Any

from ..store.reader import Reader
from ..store.schema import SliceEntry

Row = dict[str, Any]

# The values of a row's "test".
CONCORDANCE, SUMS = "concordance", "sums"


@dataclass(frozen=True)
class Answer:
    rows: list[Row]
    notes: list[str] = field(default_factory=list)  # what a reader must know to read them rightly


def missing_concordance(reader: Reader, entries: list[SliceEntry]) -> str:
    """Why some of these slices have no concordance, or "" if they all have one."""
    lacking = [entry.name for entry in entries if not entry.concordance]
    if not lacking:
        return ""
    if not reader.manifest.settings.examples:
        return "the store was made with --no-examples, so it has no concordance"
    return f"the slices up to {lacking[-1]} were learned by an older driftvec, so they have no concordance"


def weaker_test_note(cause: str) -> str:
    return f"This is the weaker test, which cannot tell a sense from a phrase: {cause}."
