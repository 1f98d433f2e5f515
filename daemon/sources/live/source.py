"""A live stream as a source: its messages are decoded, merged by time and dealt into slices."""

import logging
import math
import tempfile
import time
from collections import deque
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, Any

from ...config.options import Options
from ...records.parsing import RecordParser
from ...slices import EARLIEST, SliceLength
from ..protocol import Batch, Reading, RecordError, Reject, UnwantedError, parts
from .feed import Feed, Lane
from .watermark import Watermark

log = logging.getLogger(__name__)

TICK_SECONDS = 1.0  # the longest that text waits for its round to fill
MAX_WAITING_BYTES = 64 << 20
_BYTES_PER_WAITING_DOCUMENT = 256
_MESSAGES_PER_TURN = 16
_POLL_SECONDS = 0.05


class _Waiting:
    """Documents that came ahead of their slice."""

    def __init__(self, state: Iterable[tuple[int, list[bytes]]]) -> None:
        self.by_slice: dict[int, deque[bytes]] = {}
        self.bytes = 0
        for slice_, texts in state:
            for text in texts:
                self.add(slice_, text)

    def state(self) -> list[tuple[int, list[bytes]]]:
        return [(slice_, list(texts)) for slice_, texts in self.by_slice.items()]

    def add(self, slice_: int, text: bytes) -> None:
        self.by_slice.setdefault(slice_, deque()).append(text)
        self.bytes += len(text) + _BYTES_PER_WAITING_DOCUMENT

    def take(self, slice_: int) -> bytes:
        text = self.by_slice[slice_].popleft()
        if not self.by_slice[slice_]:
            del self.by_slice[slice_]
        self.bytes -= len(text) + _BYTES_PER_WAITING_DOCUMENT
        return text


class LiveSource:
    """A slice stays open until the watermark has passed it. Earlier text is late, and later text waits.

    Its position is the feed's offsets, together with the waiting documents and the watermark's votes.
    """

    def __init__(
        self, feed: Feed, options: Options, length: SliceLength, scratch: Path, tokenizer: str = "unicode"
    ) -> None:
        self.name = feed.name
        self._feed, self._length, self._scratch = feed, length, scratch
        self._parser = RecordParser(options, length)
        self._rejects: IO[bytes] | None = None
        self._is_stopping = False
        self._lag = 0.0
        self._tokenizer = tokenizer

    def seek(self, position: Any, open_slice: int | None) -> None:
        position = position or {}
        self._offsets: dict[int, int] = dict(position.get("offsets", []))
        self._waiting = _Waiting(position.get("waiting", []))
        self._watermark = Watermark(self._length, position.get("watermark"))
        self._open = EARLIEST if open_slice is None else open_slice
        self._reached: int = position.get("reached", EARLIEST)  # the slice that the watermark is in
        self._last_fed: int | None = position.get("last_fed")  # the slice that last got text
        self._place = ""
        self._rejects = None
        self._feed.seek(self._offsets)

    def next_batch(self, size: int) -> Batch | None:
        batch, feed = Batch(self._open), self._feed
        deadline = time.monotonic() + TICK_SECONDS
        while batch.size < size:
            first = min(self._waiting.by_slice, default=math.inf)
            if first <= self._open:
                self._add(batch, self._waiting.take(int(first)), first < self._open)
            elif self._waiting.bytes > MAX_WAITING_BYTES:
                self._add(batch, self._waiting.take(max(self._waiting.by_slice)), True)
            elif self._reached > self._open and (first <= self._reached or self._last_fed == self._open):
                if batch.texts:
                    batch.ends_slice = True
                    break
                # With nothing waiting, only one step: a backlog that is yet to come can keep its dates.
                batch.slice = self._open = (
                    int(first) if first <= self._reached else self._length.after(self._open)
                )
            elif batch.is_partial:
                break
            elif time.monotonic() > deadline:
                batch.is_partial = True
                batch.lost += feed.poll(0)
                self._move_watermark(is_quiet=not any(lane.is_behind for lane in feed.lanes.values()))
            elif (number := self._next_lane()) is not None:
                self._read(number, feed.lanes[number], batch, size)
            elif not feed.has_ended:
                batch.lost += feed.poll(_POLL_SECONDS)
            elif self._waiting.by_slice and not self._is_stopping:
                self._reached = max(self._waiting.by_slice)
            elif batch.texts or batch.messages or batch.lost:
                batch.ends_slice = not self._is_stopping
                break
            else:
                return None
        self._parser.check_spacing(self._tokenizer)
        if batch.accepted:
            self._lag = max(time.time() - self._watermark.time(), 0)
        is_behind = any(lane.is_behind for lane in feed.lanes.values())
        batch.reading = Reading(self._lag, is_behind, feed.is_reachable)
        return batch

    def _add(self, batch: Batch, text: bytes, is_late: bool) -> None:
        self._last_fed = self._open
        for index, part in enumerate(parts(text)):
            batch.add(part, index == 0, is_late)

    def _next_lane(self) -> int | None:
        """The lane that is furthest back in time, if its next message is here."""
        lanes = self._feed.lanes
        behind = [number for number, lane in lanes.items() if lane.is_behind]
        if not behind:
            return None
        number = min(behind, key=self._watermark.of_lane)
        # It is past the open slice, so a slower lane holds that open. Reading on would only fill the room.
        if self._waiting.bytes > MAX_WAITING_BYTES // 2 and any(
            lane.active_until > time.time()
            and self._watermark.of_lane(other, False)
            < self._length.after(self._open)
            <= self._watermark.of_lane(number)
            for other, lane in lanes.items()
            if not lane.is_behind
        ):
            return None
        return number if lanes[number].queue else None

    def _read(self, number: int, lane: Lane, batch: Batch, size: int) -> None:
        is_ahead = bool(self._waiting.by_slice)
        for _ in range(min(len(lane.queue), _MESSAGES_PER_TURN)):
            message = lane.queue.popleft()
            self._offsets[number] = message.resume
            batch.messages += 1
            self._place = f"{lane.label}, message {message.number}"
            try:
                document = self._parser.message(message)
            except UnwantedError:
                batch.skipped += 1
                continue
            except RecordError as error:
                self._reject(Reject.of(lane.label, message.number, error, message.content))
                continue
            if document is None:
                continue
            when, text = document
            batch.accepted += 1
            self._watermark.note(number, when, message.arrival)
            if (slice_ := self._length.start(when)) > self._open:
                self._waiting.add(slice_, text)
                is_ahead = True
            else:
                self._add(batch, text, slice_ < self._open)
            if batch.size >= size:
                break
        if is_ahead:
            self._move_watermark(is_quiet=False)

    def _move_watermark(self, is_quiet: bool) -> None:
        feed = self._feed
        if self._is_stopping and is_quiet:
            return
        reached = self._watermark.by_documents(feed.lanes, time.time(), is_quiet)
        if is_quiet and feed.is_reachable:
            reached = max(reached, self._watermark.by_clock(feed.fetched_until))
        # It may go back: a sender that was cut off returns with a backlog that the clock has passed.
        self._reached = self._length.start(int(max(reached, EARLIEST)))

    def _reject(self, reject: Reject) -> None:
        """A flood of bad messages waits on disk for the next checkpoint. One of them is logged."""
        if self._rejects is None:
            log.warning("Set aside %s, message %s: %s", reject.source, reject.line, reject.reason)
            self._rejects = tempfile.TemporaryFile(dir=self._scratch)  # noqa: SIM115
        self._rejects.write(reject.as_line())

    def mark(self) -> tuple[Any, Iterable[Reject]]:
        position = {
            "offsets": sorted(self._offsets.items()),
            "waiting": self._waiting.state(),
            "watermark": self._watermark.state(),
            "reached": self._reached,
            "last_fed": self._last_fed,
        }
        rejects, self._rejects = self._rejects, None
        return position, _read_back(rejects) if rejects else ()

    def release(self, newest: Any, oldest: Any) -> None:
        self._feed.release(*(dict(position["offsets"]) if position else {} for position in (newest, oldest)))

    def place(self) -> str:
        offsets = ", ".join(f"{lane}:{offset}" for lane, offset in sorted(self._offsets.items()))
        return self._place or f"{self._feed.label}, " + (f"offsets {offsets}" if offsets else "the start")

    def stop(self) -> None:
        self._is_stopping = True
        self._feed.stop()


def _read_back(file: IO[bytes]) -> Iterator[Reject]:
    with file:
        file.seek(0)
        yield from map(Reject.from_line, file)
