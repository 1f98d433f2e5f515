"""The round loop: it cuts the stream into rounds, closes slices, and decides when to checkpoint."""

import logging
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass

from ...actors.ingest import rounds_for
from ..erasure import requests
from ..erasure.carrying_out import carry_out_requests
from ..run_status import RunStatus
from ..sources.documents import Documents
from ..sources.protocol import Batch, BatchSource
from ..store.recent_steps import CloseSlice, FirstPass, FurtherPasses, RenewBasis, Step, unpacked_steps
from ..store.schema import Progress
from ..store.writer import StoreWriter
from .agenda import Agenda
from .checkpoint import Checkpoints
from .keeping_out import KeepingOut
from .late_filing import LateFiling
from .pipeline import Pipeline
from .points import ClosePoints
from .record_fields import with_authors_and_threads
from .schedule import Schedule, is_basis_due
from .snapshot import Snapshots

log = logging.getLogger(__name__)

# While text is waiting, checkpoints are spaced out so that writing them takes at most this share of the time.
_CHECKPOINT_SHARE = 0.03
# The actors are observed every second, or less often if that would take more calls than this.
_OBSERVED_HOSTS_A_SECOND = 3
_ERASE_RETRY_SECONDS = 60

# Within the block that it opens, some work in the background has stopped.
Pause = Callable[[], AbstractContextManager[None]]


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
        alerts_paused: Pause,
    ) -> None:
        self._store, self._pipeline, self._agenda, self._progress = store, pipeline, agenda, progress
        self._pace, self._status, self._settings = pace, status, pipeline.settings
        self._alerts_paused = alerts_paused
        self._snapshots = Snapshots(store, pipeline, agenda)
        self._late = LateFiling(store, agenda, progress)
        self._keeping_out = KeepingOut(store)
        self.checkpoints = Checkpoints(
            store, pipeline, agenda, self._snapshots, status, self._keeping_out, progress.rounds
        )
        self._close_points = ClosePoints(store)
        self._may_erase_at = 0.0  # on the monotonic clock
        self._checkpoint_time = self._observed_time = time.monotonic()
        self._has_news = self._has_closed_slice = False  # since the last checkpoint
        self._is_live = False  # the source that is being read
        self.has_caught_up = False  # at some moment, all the input so far was in the store
        self.place = "the start"  # how far the input has been read, for messages

    def run(self, sources: list[BatchSource], should_stop: Callable[[], bool]) -> None:
        """Learn each source in turn, until the last one ends or `should_stop`, and commit."""
        self._observe()
        for step in unpacked_steps(self._store.recent_steps):
            self._take_step(step)
            self.checkpoints.recent.add(step)
        for source in sources:
            source.seek(self._progress.positions.get(source.name), self._progress.slice)
            self.checkpoints.committed_place = self.place = source.place()
            while batch := self._next_batch(source, should_stop):
                closed = self._progress.slice if self._closes_slice(batch) else None
                self._learn(batch)
                if closed is not None and not batch.size and self._is_point_wanted(closed):
                    self._checkpoint(source, is_close=True)
                self._after_batch(source, batch)
                if time.monotonic() >= self._may_erase_at and requests.are_due(self._store.path):
                    self._erase(source)
            self.checkpoints.recent.give_up()  # so that the next run starts at once
            self._checkpoint(source, has_input_ended=source is sources[-1] and not should_stop())
            self._clear_journal()
            self._agenda.finish()
            if should_stop():
                break

    def _next_batch(self, source: BatchSource, should_stop: Callable[[], bool]) -> Batch | None:
        if should_stop():
            source.stop()
        batch = source.next_batch(self._settings.round_tokens)
        self.place = source.place()
        return batch

    def _learn(self, batch: Batch) -> None:
        progress, self._is_live = self._progress, batch.reading is not None
        if self._closes_slice(batch):
            self._close_slice()
        if batch.size or progress.slice is not None:
            progress.slice = batch.slice
        self._count(batch)
        if batch.size:
            progress.slice_documents += batch.documents - batch.late
            progress.batch_size += batch.size
            ends_mini_batch = batch.ends_slice or progress.batch_size >= self._settings.mini_batch_tokens
            self._first_pass(batch, ends_mini_batch)

    def _closes_slice(self, batch: Batch) -> bool:
        return bool(self._progress.slice_documents) and batch.slice != self._progress.slice

    def _is_point_wanted(self, closed: int) -> bool:
        """closed: the start of the slice that has just closed."""
        interval = max(self._pace.checkpoint_seconds, self.checkpoints.seconds / _CHECKPOINT_SHARE)
        return self._close_points.takes(closed, self._is_live, interval)

    def _count(self, batch: Batch) -> None:
        counters = self._progress.counters
        counters.documents += batch.accepted
        counters.waiting += batch.accepted - batch.documents
        counters.late += batch.late
        counters.skipped += batch.skipped
        counters.repeats += batch.repeats
        counters.lost += batch.lost
        self._progress.lag_seconds = batch.reading.lag_seconds if batch.reading else None
        self._status.reading = batch.reading
        if batch.size or batch.messages or batch.lost or batch.repeats:
            self._has_news = True

    def _first_pass(self, batch: Batch, ends_mini_batch: bool) -> None:
        """ends_mini_batch: the graphs are to take in the text that they have pooled, this batch included."""
        progress = self._progress
        if ends_mini_batch:
            progress.batch_size = 0
        factor = self._pace.schedule.factor(progress.size, batch.size)
        self._keeping_out.sift(batch)
        documents, number, recent = batch.content, progress.rounds, self.checkpoints.recent
        self._store.record_fields = with_authors_and_threads(self._store.record_fields, documents)
        progress.size += batch.size
        progress.rounds += 1
        if self._is_live and recent.has_room(len(documents), int(documents.facts["bytes"].sum())):
            recent.add(FirstPass(number, documents.texts, documents.origins(), ends_mini_batch, factor))
        else:
            recent.give_up()
        self._learn_round(number, documents, ends_mini_batch, factor, is_repeated=False)
        if not self._settings.examples:  # No text is kept for later.
            self._further_passes()

    def _finish_passes(self) -> None:
        """Give the open slice's text the passes that it has not had yet."""
        if self._settings.examples:
            self._further_passes()

    def _further_passes(self) -> None:
        """Learn the text that the ingest actor holds again, until it has been learned `passes` times."""
        if self._settings.passes > 1:
            step = FurtherPasses(self._progress.rounds, self._pace.schedule.factor(self._progress.size))
            self._take_new_step(step)

    def _take_new_step(self, step: Step) -> None:
        if self._is_live:
            self.checkpoints.recent.add(step)
        else:
            self.checkpoints.recent.give_up()
        self._take_step(step)

    def _take_step(self, step: Step) -> None:
        """All that changes the actors' state is a step, which a recovery can repeat."""
        pipeline, agenda = self._pipeline, self._agenda
        match step:
            case FirstPass(number, texts, origins, ends_mini_batch, factor):
                self._learn_round(
                    number, Documents.of(texts, origins), ends_mini_batch, factor, is_repeated=True
                )
            case FurtherPasses(first_number, factor):
                [tokens] = agenda.wait([pipeline.buffered_tokens()])
                rounds = rounds_for(tokens, self._settings)
                indices = list(range(rounds)) * (self._settings.passes - 1)
                for number, index in enumerate(indices, first_number):
                    # A step that is repeated lies behind the progress, and leaves it alone.
                    self._progress.rounds = max(self._progress.rounds, number + 1)
                    refs = pipeline.revisit(number, index, factor)
                    load = pipeline.load_of(tokens / rounds)
                    agenda.add_round(refs, load, lambda _: self._status.learned(documents=0))
                    self._observe_if_due()
            case CloseSlice():
                agenda.add(pipeline.close_slice())
            case RenewBasis(number):
                agenda.add(pipeline.renew_basis(number))

    def _learn_round(
        self, number: int, documents: Documents, ends_mini_batch: bool, factor: float, is_repeated: bool
    ) -> None:
        origins = documents.for_actors()
        refs, late_text = self._pipeline.learn(number, documents.texts, origins, ends_mini_batch, factor)
        if late_text is not None and not is_repeated:  # It was committed together with the step.
            self._late.add(late_text, self._is_live)
        count = int((~origins.is_continuation).sum())
        load = self._pipeline.load_of(int(documents.facts["size"].sum()))
        self._agenda.add_round(refs, load, lambda _: self._status.learned(count))

    def _close_slice(self) -> None:
        progress = self._progress
        assert progress.slice is not None
        if progress.batch_size:
            # A round without text ends the graphs' unfinished mini-batch.
            self._first_pass(Batch(progress.slice), ends_mini_batch=True)
        self._finish_passes()
        self._snapshots.take(progress, closed=True, with_evidence=True, is_live=False)
        self._take_new_step(CloseSlice())
        self._has_news = self._has_closed_slice = True
        progress.slice_documents = 0
        progress.basis_slices += 1
        if self._pipeline.usage_groups and is_basis_due(progress, self._settings.warm_up_tokens):
            progress.bases += 1
            progress.basis_size, progress.basis_slices = progress.size, 0
            self._take_new_step(RenewBasis(progress.bases))

    def _after_batch(self, source: BatchSource, batch: Batch) -> None:
        is_careful = self.checkpoints.committed_rounds <= self._pace.careful_until
        # A batch that the timer cut short means that no more text is waiting.
        is_idle = batch.is_partial
        has_news = self._has_news or self._snapshots.is_evidence_overdue or self.checkpoints.is_state_overdue
        if has_news and (is_careful or self._is_checkpoint_due(is_idle)):
            self._checkpoint(source)
            if is_idle:  # Under load, the journal's segments are soon deleted.
                self._clear_journal()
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

    def _checkpoint(self, source: BatchSource, has_input_ended: bool = False, is_close: bool = False) -> None:
        further_passes = self._finish_passes if has_input_ended else None
        self._late.file_all()
        self.checkpoints.take(self._progress, source, self._is_live, further_passes, is_close)
        self._has_news = self._has_closed_slice = False
        self._checkpoint_time = time.monotonic()

    def _clear_journal(self) -> None:
        """Call this just after `_checkpoint`."""
        self._agenda.later(self._keeping_out.journal_clearing(self._progress.positions))

    def _erase(self, source: BatchSource) -> None:
        """Commit, erase in the store's files, and go on from those as a recovery would."""
        store = self._store
        self.checkpoints.recent.give_up()
        self._checkpoint(source)
        self._agenda.finish()
        with self._alerts_paused():
            failures = carry_out_requests(store)
        for file, failure in failures.items():
            log.error("Learning goes on, but %s", failure)
            if requests.failure(file) is None:  # Even that could not be written, so the request is still due.
                self._may_erase_at = time.monotonic() + _ERASE_RETRY_SECONDS
        checkpoint = store.last_checkpoint(store.manifest)
        self.checkpoints.restore(checkpoint.states)
        self._progress.positions = checkpoint.progress.positions
        source.seek(self._progress.positions[source.name], self._progress.slice)
        self._keeping_out.refresh()

    def _observe_if_due(self) -> None:
        seconds = max(len(self._pipeline.hosts) / _OBSERVED_HOSTS_A_SECOND, 1)
        if time.monotonic() - self._observed_time >= seconds:
            self._observe()

    def _observe(self) -> None:
        """Ask every actor how it is doing, for the metrics. This also finds the dead."""
        self._observed_time = time.monotonic()
        self._agenda.add(self._pipeline.observe(), self._status.observed)
