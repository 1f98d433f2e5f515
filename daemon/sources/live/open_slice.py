"""Which slice of a live stream is open, and when the stream has left it."""

import logging
import time

import numpy as np

from ...slices import EARLIEST, SliceLength
from .clock import CURRENT_SECONDS, Clock
from .feed import Feed
from .position import LivePosition
from .strays import documents_needed, first_slice_after_strays
from .waiting import Waiting
from .watermark import Watermark

log = logging.getLogger(__name__)

MAX_WAITING_BYTES = 64 << 20
_SPRINKLING = 0.05  # of the documents


class OpenSlice:
    """A slice stays open until the watermark, which is how far in time the stream has come, has passed it.

    Documents from after it wait. It closes early if they outgrow their room.
    """

    def __init__(self, feed: Feed, length: SliceLength, allows_future: bool) -> None:
        self._feed, self._length, self._allows_future = feed, length, allows_future
        self.clock = Clock(length, allows_future, feed.label)
        self._started = time.time()
        self._slice_of_strays: int | None = None  # the last that the log has named

    def seek(self, position: LivePosition, start: int | None) -> None:
        """start: that of the store's open slice, if it has one."""
        self.waiting = Waiting(position, self._feed.name)
        self.watermark = Watermark(self._length, position.watermark)
        self.start = EARLIEST if start is None else start
        self.clock.check_open_slice(self.start)
        self.last_fed = position.last_fed  # the start of the last slice that got text of its own
        self.accepted = 0  # documents, since this position
        self.has_read_all = False
        self._reached_slice = EARLIEST  # the slice that the watermark is in

    def note(self, lane: int, dates: np.ndarray, arrivals: np.ndarray) -> np.ndarray:
        """Count a lane's next documents. Returns the start of each one's slice."""
        self.accepted += len(dates)
        times = self.clock.times_of(dates, arrivals)
        self.watermark.note(lane, times, arrivals)
        return self._length.starts(times)

    def note_end(self) -> None:
        """Nothing more will come, so no document need wait."""
        self.has_read_all = True
        if self.waiting.by_slice:
            self.waiting.bring_forward(self.clock.last_slice())
            self._reached_slice = max(self.waiting.by_slice)

    def next_start(self) -> int | None:
        """The start of the slice to open next. None while this one has to stay open."""
        if self.waiting.bytes > MAX_WAITING_BYTES:
            return self._slice_to_make_room()
        reached = min(self._reached_slice, self.clock.last_slice())
        if reached <= self.start:
            return None
        first_waiting = min(self.waiting.by_slice, default=None)
        if first_waiting is not None and first_waiting <= reached:
            slice_ = self._first_slice() if self.last_fed is None else first_waiting
            return None if self._holds_strays(slice_) else slice_
        # With nothing waiting, go only one slice past the last text, so that a backlog can keep its dates.
        if self.last_fed == self.start:
            return self._length.after(self.start)
        return None

    def _slice_to_make_room(self) -> int:
        """The first for which documents wait. Whatever is still to come from before it will be late."""
        self.waiting.bring_forward(max(self.clock.last_slice(), self.start))
        return min(self.waiting.by_slice)

    def _holds_strays(self, slice_: int) -> bool:
        """Whether the documents that wait for this slice are too few to move the store so far."""
        if self.start == EARLIEST or self._allows_future or slice_ not in self.waiting.by_slice:
            return False
        # A stream that was keeping up with the clock has only been quiet.
        end = self._length.after(self.start)
        if self.watermark.was_current_before(end, since=self._started - CURRENT_SECONDS):
            return False
        dates, first = self.watermark.dates(), next(self.waiting.dates(slice_))
        witnesses = max(sum(date >= slice_ for date in dates), 1)
        # At the end, documents that came out of order count too, unless they are a mere sprinkling.
        if self.has_read_all and len(self.waiting) > _SPRINKLING * self.accepted:
            witnesses = len(self.waiting)
        needed = documents_needed(first, dates, self.start, self._length, time.time())
        if witnesses >= needed:
            return False
        if slice_ != self._slice_of_strays:
            self._slice_of_strays = slice_
            log.warning(
                "%s: a few documents are from %s, far after the open slice, %s. They wait in the store "
                "until %s have come from then, or --allow-future moves the store on to them",
                *(self._feed.label, self._length.name(slice_), self._length.name(self.start), needed),
            )
        return True

    def _first_slice(self) -> int:
        """The one in which the stream's first text is learned."""
        return min(first_slice_after_strays(self.waiting, time.time()), self.clock.last_slice())

    def move_watermark(self, is_quiet: bool) -> None:
        """is_quiet: whether every message that has come has been read."""
        feed = self._feed
        if not feed.lanes:
            return
        reached = self.watermark.by_documents(feed.lanes, time.time(), is_quiet)
        if is_quiet and feed.is_reachable:
            reached = max(reached, self.watermark.by_clock(feed.fetched_until))
        limit = self.watermark.of_cut_off_lanes(feed.lanes)
        if self.start == EARLIEST:
            # Opening the first slice closes none, so that need not wait for a lane that is cut off.
            limit = max(limit, min(self.waiting.by_slice, default=EARLIEST))
        reached = min(reached, limit)
        # It may go back: a sender that was cut off returns with a backlog that the clock has passed.
        self._reached_slice = self._length.start(int(max(reached, EARLIEST)))

    def has_room_for(self, number: int) -> bool:
        """Whether to read on in this lane. That would be no use if it only filled the room for waiting."""
        return self.waiting.bytes <= MAX_WAITING_BYTES // 2 or not self._is_ahead_of_a_live_lane(number)

    @property
    def room_for_each_lane(self) -> int:
        """The bytes by which a lane may run ahead, so that all of them together leave room to wait."""
        return MAX_WAITING_BYTES // 4 // len(self._feed.lanes)

    def _is_ahead_of_a_live_lane(self, number: int) -> bool:
        """Whether this lane has left the open slice, while one that is active or cut off holds it open."""
        lanes, slice_end = self._feed.lanes, self._length.after(self.start)
        if self.watermark.of_lane(number) < slice_end:
            return False
        return self.watermark.of_cut_off_lanes(lanes) < slice_end or any(
            lane.is_active and self.watermark.of_lane(other, is_behind=False) < slice_end
            for other, lane in lanes.items()
            if not lane.is_behind
        )
