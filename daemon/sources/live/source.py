"""A live stream as a source: its messages are decoded, merged by time and dealt into slices."""

import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from ....actors.shared.settings import Settings
from ....actors.shared.tokenizer import Tokenizer
from ...config.options import Options
from ...errors import DriftvecError
from ...slices import SliceLength
from ...store.memory import Memory
from ..documents import Documents, groups
from ..protocol import Batch, Reading
from ..records.message import Message
from ..rejects import Reject
from ..repeats.in_streams import OverlapError, StreamRepeats
from .feed import Feed
from .intake import Intake, Turn
from .iterators import ITERATOR
from .open_slice import OpenSlice
from .position import LivePosition, offsets_in
from .remembered import PIPE

TICK_SECONDS = 1.0  # the longest that text waits for its round to fill
_BYTES_PER_TURN = 1 << 20  # taken from one lane before the lanes are compared again
_POLL_SECONDS = 0.05


class LiveSource:
    """Fills batches for the `OpenSlice`.

    A document from before that slice is late: it is learned at once, and filed under its own slice. One from
    after it waits. The position is a `LivePosition`. Input that would be lost wholesale ends the run.
    """

    def __init__(
        self,
        feed: Feed,
        options: Options,
        length: SliceLength,
        scratch: Path,
        settings: Settings | None = None,
        memory: Memory | None = None,
    ) -> None:
        """settings, memory: the store's. The memory must be that of the position which is sought."""
        settings = settings or Settings()
        self._memory, self._tokenizer = memory, Tokenizer.of(settings)
        self._scratch = scratch
        self.name = feed.name
        self._feed, self._options, self._length = feed, options, length
        self._intake = Intake(feed, options, length, scratch, settings.tokenizer)
        self._open = OpenSlice(feed, length, options.allow_future)
        self._is_stopping = self._has_marked = False
        self._lag_seconds = 0.0
        self._surveyed_until: dict[int, int] = {}  # the offset in each lane
        self.refusal: DriftvecError | None = None  # why the input ended early. Raise it after the commit

    def seek(self, position: Any, open_slice: int | None) -> None:
        start = LivePosition.from_stored(position)
        self._bookmark = start.bookmark()
        self._open.seek(start, open_slice)
        self._partly_read, self._identity = start.partly_read, start.identity
        self._place = ""
        self._has_retried = False
        is_piped, keeps_going = self._feed.label == PIPE or self.name == ITERATOR, self._options.keep_going
        memory = self._memory or Memory(self._scratch)
        self._repeats = StreamRepeats(memory, self._tokenizer, self._feed.label, is_piped, keeps_going)
        self._intake.seek(start)
        self._feed.seek(self._bookmark)

    def next_batch(self, size: int) -> Batch | None:
        """Fill a batch until it is full, its slice ends, the time is up or the input ends."""
        batch = Batch(self._open.start)
        if not self._has_retried:
            self._has_retried = True
            for turn in self._intake.retry(batch):
                self._deal(turn, batch)
        deadline = time.monotonic() + TICK_SECONDS
        while batch.size < size:
            # 1. Documents that have waited go first.
            if self._take_waiting(batch, size):
                continue
            # 2. If the stream has left the open slice, end the batch, or move on if it is still empty.
            if (next_slice := self._open.next_start()) is not None:
                if batch.size and next_slice != self._open.start:
                    batch.ends_slice = True
                    break
                closes_slice = self._open.last_fed == self._open.start != next_slice
                batch.slice = self._open.start = next_slice
                if closes_slice:  # With no text of the next one yet, this can be a point for `rewind`.
                    break
                continue
            # 3. When the time is up, the clock may move the watermark. Steps 1 and 2 then get a last turn.
            if batch.is_partial:
                break
            if time.monotonic() > deadline:
                self._tick(batch)
                continue
            # 4. Read messages, or wait for some.
            if self._read_or_wait(batch, size):
                continue
            # 5. The input has ended. Unless the run was told to stop, the waiting documents are learned.
            if not (self._is_stopping or self._open.has_read_all):
                self._note_end()
                continue
            if not (batch.size or batch.messages or batch.lost):
                return None
            batch.ends_slice = not self._is_stopping
            break
        if mistake := self._intake.wrong_field(batch):
            self._refuse(mistake)
        batch.reading = self._reading(batch)
        try:
            self._repeats.sift(batch)
        except OverlapError as error:
            self._refuse(str(error))
        return batch

    def _take_waiting(self, batch: Batch, size: int) -> bool:
        """Add some waiting documents, if their slice has come."""
        first = min(self._open.waiting.by_slice, default=None)
        if first is None or first > self._open.start:
            return False
        self._add(batch, self._open.waiting.take(first, size - batch.size), np.array([first]))
        return True

    def _tick(self, batch: Batch) -> None:
        batch.is_partial = True
        batch.lost += self._feed.poll(0)
        is_quiet = not self._is_behind()
        if not (self._is_stopping and is_quiet):
            self._open.move_watermark(is_quiet)

    def _read_or_wait(self, batch: Batch, size: int) -> bool:
        """False if the feed has ended, and there is nothing left to read."""
        if self.refusal:
            return False
        if (lane := self._next_lane()) is not None:
            self._read(lane, batch, size)
            return True
        if self._feed.has_ended:
            return False
        batch.lost += self._feed.poll(_POLL_SECONDS)
        return True

    def _next_lane(self) -> int | None:
        """The lane that is furthest back in time, if its next message is here."""
        lanes = self._feed.lanes
        behind = [number for number, lane in lanes.items() if lane.is_behind]
        if not behind:
            return None
        number = min(behind, key=self._open.watermark.of_lane)
        return number if lanes[number].queue and self._open.has_room_for(number) else None

    def _read(self, number: int, batch: Batch, size: int) -> None:
        """Deal some of a lane's messages into the batch, or among the waiting documents."""
        lane = self._feed.lanes[number]
        if lane.queue[0].resume > self._surveyed_until.get(number, -1):
            self._surveyed_until[number] = lane.queue[-1].resume
            self._intake.decoder.survey(lane.queue)
        room = min(self._open.room_for_each_lane, _BYTES_PER_TURN)
        turn = self._turn(number, lane.first_messages(size - batch.size, room))

        # Stop at the message that fills the batch.
        facts = turn.documents.facts
        times = self._open.clock.times_of(facts["time"], turn.arrivals())
        is_due = self._length.starts(times) <= self._open.start
        filling = (facts["size"] * is_due).cumsum().searchsorted(size - batch.size)
        wanted = int(turn.owners[filling]) + 1 if filling < len(facts) else len(turn.messages)
        count = self._intake.take(turn, wanted, batch)

        for _ in range(count):
            lane.queue.popleft()
        last = turn.messages[count - 1]
        self._bookmark.move_past(number, last)
        self._place = f"{lane.label}, message {last.number}"
        self._deal(turn.with_documents(slice(turn.owners.searchsorted(count))), batch)
        if self._intake.mistake:
            # The good documents before it are committed, since the corrected options may not read them.
            self._refuse(self._intake.mistake, commits_first=self._open.accepted > 0)
        elif self._open.waiting.by_slice:
            self._open.move_watermark(is_quiet=False)

    def _turn(self, lane: int, messages: list[Message]) -> Turn:
        """After a rewind, a lane's first messages may have been read in part. They get their own turns."""
        known = [own for own in self._partly_read if own.lane == lane and messages[0].resume <= own.until]
        if not known or self._bookmark.identity.differs_from(self._identity):
            return self._intake.decode(lane, messages)
        until = min(own.until for own in known)
        turn = self._intake.decode(lane, [message for message in messages if message.resume <= until])
        return turn.read_again(max(own.first_slice for own in known))

    def _deal(self, turn: Turn, batch: Batch) -> None:
        if not (documents := turn.documents):
            return
        batch.accepted += len(documents)
        slices = self._open.note(turn.lane, documents.facts["time"], turn.arrivals())
        # The open slice stands for those before it too, so that late documents keep their place.
        for slice_, rows in groups(np.maximum(slices, self._open.start)):
            if slice_ > self._open.start:
                self._open.waiting.add(slice_, documents.take(rows))
                first_message = turn.messages[int(turn.owners[rows][0])]
                self._open.waiting.note_offset(slice_, turn.lane, first_message.resume - 1)
            else:
                self._add(batch, documents.take(rows), slices[rows])

    def _add(self, batch: Batch, documents: Documents, own_slices: np.ndarray) -> None:
        """own_slices: int64, the start of the slice of each, or one for all."""
        if own_slices.max() == self._open.start:
            self._open.last_fed = self._open.start
        in_parts, rows = documents.in_parts()
        batch.add(in_parts, own_slices.take(rows, mode="clip"))

    def _is_behind(self) -> bool:
        return any(lane.is_behind for lane in self._feed.lanes.values())

    def _note_end(self) -> None:
        self._intake.note_end()
        if self._intake.mistake:
            self._refuse(self._intake.mistake)
        self._open.note_end()

    def _refuse(self, reason: str, commits_first: bool = False) -> None:
        """End the run. Unless it commits first, all that was read since the last checkpoint is read again."""
        label = self._feed.label
        if not self._has_marked and self._feed.take_back():
            raise DriftvecError(f"{label}: {reason}. None of it was learned or kept, so give all of it again")
        self.stop()
        self.refusal = DriftvecError(f"{label}: {reason}. {self._feed.after_refusal}")
        if not commits_first:
            raise self.refusal

    def _reading(self, batch: Batch) -> Reading:
        if batch.accepted:
            self._lag_seconds = max(time.time() - self._open.watermark.time(), 0)
        return Reading(self._lag_seconds, self._is_behind(), self._feed.is_reachable)

    def mark(self) -> tuple[Any, Iterable[Reject]]:
        self._has_marked = True
        offsets = self._bookmark.offsets
        is_same_topic = not self._bookmark.identity.differs_from(self._identity)
        position = LivePosition(
            offsets=sorted(offsets.items()),
            waiting=self._open.waiting.texts(),
            waiting_origins=self._open.waiting.origins(),
            watermark=self._open.watermark.state(),
            last_fed=self._open.last_fed,
            epochs=sorted(self._bookmark.epochs.items()),
            identity=self._bookmark.identity,
            options=self._intake.remembered,
            bad_messages=self._intake.bad.recent(),
            judged_messages=self._intake.bad.count,
            waiting_since=self._open.waiting.first_offsets(),
            partly_read=[own for own in self._partly_read if is_same_topic and offsets[own.lane] < own.until],
        )
        return position.stored(), self._intake.take_rejects()

    def release(self, newest: Any, oldest: Any) -> None:
        self._feed.release(offsets_in(newest), offsets_in(oldest))

    def place(self) -> str:
        if self._place:
            return self._place
        offsets = ", ".join(f"{lane}:{offset}" for lane, offset in sorted(self._bookmark.offsets.items()))
        return f"{self._feed.label}, offsets {offsets}" if offsets else f"{self._feed.label}, the start"

    def stop(self) -> None:
        self._is_stopping = True
        self._feed.stop()
