"""Where a run's processor time goes, from its first snapshot on.

As a script, it is the driftvec command, and keeps the time spent on writing the store in a file.
Usage: python benchmarks/processor_times.py FILE ARGUMENT...
"""

import contextlib
import sys
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

import psutil

from driftvec.daemon import cli
from driftvec.daemon.store.writer import StoreWriter
from harness import family

WRITING = "writing"


class ProcessorTimes:
    def __init__(self, file: Path) -> None:
        self._file, self.command = file, [sys.executable, __file__, file]
        self._first: Counter[str] | None = None
        self._last: dict[int, tuple[str, float]] = {}

    def look(self, driver: int) -> None:
        if not self._file.exists():
            return
        for process in family(driver):
            with contextlib.suppress(psutil.Error):
                name = "driver" if process.pid == driver else process.name().removeprefix("ray::")
                self._last[process.pid] = name.partition(".")[0], sum(process.cpu_times()[:2])
        self._last[0] = WRITING, sum(map(float, self._file.read_text().split()))
        self._first = self._first or self._totals()

    def _totals(self) -> Counter[str]:
        return sum((Counter({name: seconds}) for name, seconds in self._last.values()), Counter[str]())

    def by_name(self) -> Counter[str]:
        """Of each kind of process, with the writing taken out of the driver's."""
        spent = self._totals() - (self._first or Counter())
        spent["driver"] -= spent[WRITING]
        return spent


def timed(method: Callable[..., Any], file: Path) -> Callable[..., Any]:
    def call(*arguments: Any) -> Any:
        started = time.thread_time()
        result = method(*arguments)
        if file.exists() or method.__name__ == "write_slice_file":
            with file.open("a") as lines:
                print(time.thread_time() - started, file=lines)
        return result

    return call


if __name__ == "__main__":
    times = Path(sys.argv.pop(1))
    for name in ("write_slice_file", "write_examples", "write_checkpoint", "commit"):
        setattr(StoreWriter, name, timed(getattr(StoreWriter, name), times))
    cli.main()
