"""What a run knows of itself. The round loop writes it, and the monitoring reads it from another thread."""

import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ...actors.shared.messages import Statistics
from ..records.rejects import Reject
from ..sources.protocol import Reading


@dataclass(frozen=True)
class Observation:
    """What one actor says of itself."""

    stage: str  # its kind, as the metrics name it
    actor: int  # its number among all the actors
    processor_seconds: float  # since it started
    statistics: Statistics


class RunStatus:
    def __init__(self) -> None:
        self.totals: Statistics = defaultdict(float)  # counts since the process started, by metric
        self.levels: Statistics = {}  # the latest values of the other metrics
        self.stage_seconds: Statistics = defaultdict(float)  # processor time, by kind of actor
        self.reading: Reading | None = None
        self.first_reject: Reject | None = None
        self.is_ready = False  # the actors are up
        self.answered_at: float | None = None  # when they last answered, on the monotonic clock
        self.on_learned: Callable[[int], object] | None = None  # is told each round's number of documents
        self._last_seen: dict[tuple[int, str], float] = {}

    def learned(self, documents: int) -> None:
        self.totals["documents_total"] += documents
        self.answered_at = time.monotonic()
        if self.on_learned:
            self.on_learned(documents)

    def observed(self, observations: Sequence[Observation]) -> None:
        for seen in observations:
            self.stage_seconds[seen.stage] += self._increase(seen.actor, "seconds", seen.processor_seconds)
            for name, value in seen.statistics.items():
                if name.endswith("_total"):
                    self.totals[name] += self._increase(seen.actor, name, value)
                else:
                    self.levels[name] = value
        self.is_ready, self.answered_at = True, time.monotonic()

    def failed(self) -> None:
        """The actors are about to be replaced by new ones, which count from zero."""
        self.totals["recoveries_total"] += 1
        self.is_ready, self.answered_at = False, time.monotonic()
        self._last_seen.clear()

    def _increase(self, actor: int, name: str, value: float) -> float:
        """How much one of an actor's counts has grown since it was last seen."""
        before = self._last_seen.get((actor, name), 0)
        self._last_seen[actor, name] = value
        return value - before
