"""What a checkpoint holds about a live source."""

from typing import Any

import msgspec

from ....actors.shared.origin import Origin
from ...slices import EARLIEST


class WatermarkState(msgspec.Struct, frozen=True):
    recent: list[tuple[int, float]]  # the date and the arrival of the last documents, of any lane
    lanes: list[tuple[int, list[int]]]  # each lane, and the dates of its last documents


class LivePosition(msgspec.Struct, frozen=True):
    """The defaults are the start of a stream."""

    offsets: list[tuple[int, int]] = []  # each lane, and the offset from which to read on
    waiting: list[tuple[int, list[bytes]]] = []  # each slice that is yet to open, and its documents' texts
    # The origins of those documents, in the same order. A store of format 1 has none.
    waiting_origins: list[Origin] = []
    watermark: WatermarkState | None = None
    reached: int = EARLIEST  # the slice that the watermark is in
    last_fed: int | None = None  # the slice that last got text

    @classmethod
    def from_stored(cls, position: Any) -> "LivePosition":
        return msgspec.convert(position or {}, cls)

    def stored(self) -> dict[str, Any]:
        return msgspec.to_builtins(self, builtin_types=[bytes])


def offsets_in(position: Any) -> dict[int, int]:
    """The offsets of a stored position by lane, without the cost of unpacking its waiting documents."""
    return dict(position["offsets"]) if position else {}
