"""The round loop: it cuts the stream into rounds, closes slices, and decides when to checkpoint."""

import time
from collections.abc import Callable
from dataclasses import dataclass

from ..monitoring.run_status import RunStatus
from ..sources.protocol import Batch, Source
from ..store.schema import Progress
from ..store.writer import StoreWriter
from .agenda import Agenda
from .checkpoint import Checkpoints
from .pipeline import Pipeline
from .schedule import Schedule, is_basis_due
from .snapshot import Snapshots

# While text is waiting, checkpoints are spaced out so that writing them takes at most this share of the time.
_CHECKPOINT_SHARE = 0.03
_OBSERVE_SECONDS = 1.0


@dataclass(frozen=True)
class Pace:
    checkpoint_seconds: float  # the least time between checkpoints
    # Up to this round, each is learned and committed before the next is read. That isolates one that fails.
    careful_until: int
    schedule: Schedule


class RoundLoop:
    """Feeds one set of actors, from a checkpoint's progress until the input ends or an actor fails."""

    def __init__(
        self,
        store: StoreWriter,
        pipeline: Pipeline,
        agenda: Agenda,
        progress: Progress,
        pace: Pace,
        status: RunStatus,
    ) -> None:
        self._pipeline, self._agenda, self._progress = pipeline, agenda, progress
        self._pace, self._status, self._settings = pace, status, pipeline.settings
        self._snapshots = Snapshots(store, pipeline, agenda)
        self.checkpoints = Checkpoints(store, pipeline, agenda, self._snapshots, status, progress.rounds)
        self._checkpoint_time = self._observed_time = time.monotonic()
        self._has_news = self._has_closed_slice = False  # since the last checkpoint
        self.has_caught_up = False  # at some moment, all the input so far was in the store
        self.place = "the start"  # how far the input has been read, for messages

    def run(self, sources: list[Source], should_stop: Callable[[], bool]) -> None:
        """Learn each source in turn, until the last one ends or `should_stop`, and commit."""
        self._observe()
        for source in sources:
            source.seek(self._progress.positions.get(source.name), self._progress.slice)
            self.checkpoints.committed_place = self.place = source.place()
            while batch := self._next_batch(source, should_stop):
                self._learn(batch)
                self._after_batch(source, batch)
            self._checkpoint(source, has_input_ended=source is sources[-1] and not should_stop())
            self._agenda.finish()
            if should_stop():
                break

    def _next_batch(self, source: Source, should_stop: Callable[[], bool]) -> Batch | None:
        if should_stop():
            source.stop()
        batch = source.next_batch(self._settings.round_tokens)
        self.place = source.place()
        return batch

    def _learn(self, batch: Batch) -> None:
        progress = self._progress
        if progress.slice_documents and batch.slice != progress.slice:
            self._close_slice()
        if batch.texts or progress.slice is not None:
            progress.slice = batch.slice
        self._count(batch)
        if batch.texts:
            progress.slice_documents += batch.documents
            progress.batch_size += batch.size
            ends_mini_batch = batch.ends_slice or progress.batch_size >= self._settings.round_tokens
            self._first_pass(batch, ends_mini_batch)

    def _count(self, batch: Batch) -> None:
        counters = self._progress.counters
        counters.documents += batch.accepted
        counters.waiting += batch.accepted - batch.documents
        counters.late += batch.late
        counters.skipped += batch.skipped
        counters.lost += batch.lost
        self._progress.lag_seconds = batch.reading.lag_seconds if batch.reading else None
        self._status.reading = batch.reading
        if batch.texts or batch.messages or batch.lost:
            self._has_news = True

    def _first_pass(self, batch: Batch, ends_mini_batch: bool) -> None:
        """ends_mini_batch: the graphs are to take in the text that they have pooled, this batch included."""
        progress, documents = self._progress, batch.documents
        if ends_mini_batch:
            progress.batch_size = 0
        factor = self._pace.schedule.factor(progress.size, batch.size)
        refs = self._pipeline.learn(progress.rounds, batch.texts, batch.origins, ends_mini_batch, factor)
        progress.size += batch.size
        progress.rounds += 1
        self._agenda.add_round(refs, lambda _: self._status.learned(documents))

    def _further_passes(self) -> None:
        """Learn the open slice's text again, until it has been learned `passes` times."""
        if self._settings.passes == 1:
            return
        [rounds] = self._agenda.wait([self._pipeline.buffered_rounds()])
        factor = self._pace.schedule.factor(self._progress.size)
        for _ in range(self._settings.passes - 1):
            for index in range(rounds):
                refs = self._pipeline.revisit(self._progress.rounds, index, factor)
                self._progress.rounds += 1
                self._agenda.add_round(refs, lambda _: self._status.learned(documents=0))
                self._observe_if_due()

    def _close_slice(self) -> None:
        progress = self._progress
        assert progress.slice is not None
        if progress.batch_size:
            # A round without text ends the graphs' unfinished mini-batch.
            self._first_pass(Batch(progress.slice), ends_mini_batch=True)
        self._further_passes()
        self._snapshots.take(progress, closed=True)
        self._agenda.add(self._pipeline.close_slice())
        self._has_news = self._has_closed_slice = True
        progress.slice_documents = 0
        progress.basis_slices += 1
        if self._pipeline.usage_groups and is_basis_due(progress, self._settings.warm_up_tokens):
            progress.bases += 1
            progress.basis_size, progress.basis_slices = progress.size, 0
            self._agenda.add(self._pipeline.renew_basis(progress.bases))

    def _after_batch(self, source: Source, batch: Batch) -> None:
        is_careful = self.checkpoints.committed_rounds <= self._pace.careful_until
        # A batch that the timer cut short means that no more text is waiting.
        is_idle = batch.is_partial
        if self._has_news and (is_careful or self._is_checkpoint_due(is_idle)):
            self._checkpoint(source)
        self._observe_if_due()
        if is_idle or is_careful:
            self._agenda.finish()
        if is_idle and not self._has_news:
            self.has_caught_up = True

    def _is_checkpoint_due(self, is_idle: bool) -> bool:
        if is_idle and self._has_closed_slice:
            return True  # The slice's alerts wait for its commit.
        interval = self._pace.checkpoint_seconds
        # An interval of 0 asks for a checkpoint after every round, whatever that costs.
        if interval and not is_idle:
            interval = max(interval, self.checkpoints.seconds / _CHECKPOINT_SHARE)
        return time.monotonic() - self._checkpoint_time >= interval

    def _checkpoint(self, source: Source, has_input_ended: bool = False) -> None:
        self.checkpoints.take(self._progress, source, self._further_passes if has_input_ended else None)
        self._has_news = self._has_closed_slice = False
        self._checkpoint_time = time.monotonic()

    def _observe_if_due(self) -> None:
        if time.monotonic() - self._observed_time >= _OBSERVE_SECONDS:
            self._observe()

    def _observe(self) -> None:
        """Ask every actor how it is doing, for the metrics. This also finds the dead."""
        self._observed_time = time.monotonic()
        self._agenda.add(self._pipeline.observe(), self._status.observed)
