"""What a run knows of itself. The round loop writes it, and the monitoring reads it from another thread."""

import time
from collections import defaultdict
from collections.abc import Callable, Sequence

from ...actors.shared.messages import Statistics
from ..records.rejects import Reject
from ..sources.protocol import Reading


class RunStatus:
    def __init__(self) -> None:
        self.totals: Statistics = defaultdict(float)  # since the process started
        self.levels: Statistics = {}
        self.stage_seconds: Statistics = defaultdict(float)
        self.reading: Reading | None = None
        self.first_reject: Reject | None = None
        self.is_ready = False  # the actors are up
        self.answered_at: float | None = None  # when they last answered, on the monotonic clock
        self.on_learned: Callable[[int], object] = int
        self._last_seen: dict[tuple[int, str], float] = {}

    def learned(self, documents: int) -> None:
        self.totals["documents_total"] += documents
        self.answered_at = time.monotonic()
        self.on_learned(documents)

    def observed(self, stages: Sequence[str], answers: Sequence[tuple[float, Statistics]]) -> None:
        for actor, (stage, (seconds, statistics)) in enumerate(zip(stages, answers, strict=True)):
            self.stage_seconds[stage] += self._increase(actor, "", seconds)
            for name, value in statistics.items():
                if name.endswith("_total"):
                    self.totals[name] += self._increase(actor, name, value)
                else:
                    self.levels[name] = value
        self.is_ready, self.answered_at = True, time.monotonic()

    def failed(self) -> None:
        self.totals["recoveries_total"] += 1
        self.is_ready, self.answered_at = False, time.monotonic()
        self._last_seen.clear()

    def _increase(self, actor: int, name: str, value: float) -> float:
        before, self._last_seen[actor, name] = self._last_seen.get((actor, name), 0), value
        return value - before
