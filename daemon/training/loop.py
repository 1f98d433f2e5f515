"""The round loop: it cuts the stream into rounds, closes slices and takes checkpoints."""

import copy
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import Any

import ray

from ...actors.drift.heartbeat import heartbeat_arrays
from ...actors.drift.statistics import example_arrays, usage_arrays
from ...actors.shared.messages import State
from ..monitoring.run_status import RunStatus
from ..records.rejects import Reject
from ..slices import SliceLength
from ..sources.protocol import Batch, Source
from ..store.arrayfile import Arrays
from ..store.snapshot import snapshot_arrays
from ..store.writer import Progress, StoreWriter
from .pipeline import BASES, Pipeline, Ref
from .schedule import Schedule, is_basis_due

# While text is waiting, checkpoints are spaced out so that writing them takes at most this share of the time.
_CHECKPOINT_SHARE = 0.03
_OBSERVE_SECONDS = 1.0


@dataclass(frozen=True)
class Pace:
    rounds_in_flight: int
    checkpoint_seconds: float
    # Up to this round, each is learned and committed before the next is read. That isolates one that fails.
    careful_until: int
    schedule: Schedule


@dataclass(frozen=True)
class _Step:
    """Calls that have been made, and what the driver does with their results."""

    refs: list[Ref]
    then: Callable[[list[Any]], object] = len
    is_round: bool = False


class RoundLoop:
    """Makes calls ahead of the actors, and deals with their results in the same order.

    So a failed round is seen before anything after it can be written, and the number of rounds in flight,
    which is the backpressure, stays bounded.
    """

    def __init__(
        self, store: StoreWriter, pipeline: Pipeline, progress: Progress, pace: Pace, status: RunStatus
    ) -> None:
        self._store, self._pipeline, self._progress = store, pipeline, progress
        self._pace, self._status = pace, status
        self._settings = store.manifest.settings
        self._length = SliceLength.parse(self._settings.slice)
        self._steps: deque[_Step] = deque()
        self._checkpoint_cost = 0.0
        self._checkpoint_time = self._observed_time = time.monotonic()
        self._is_dirty = False
        self.committed_rounds = progress.rounds
        self.has_caught_up = False  # at some moment, all the input so far was in the store
        self.committed_place = self.place = "the start"

    def run(self, sources: list[Source], should_stop: Callable[[], bool]) -> None:
        """Learn each source in turn, until the last one ends or `should_stop`, and commit."""
        self._observe()
        for source in sources:
            self._source = source
            source.seek(self._progress.positions.get(source.name), self._progress.slice)
            self.committed_place = self.place = source.place()
            while batch := self._next_batch(should_stop):
                self._learn(batch)
                self._keep_house(batch)
            self._checkpoint(is_end=source is sources[-1] and not should_stop())
            self._drain(0)
            if should_stop():
                break

    def _next_batch(self, should_stop: Callable[[], bool]) -> Batch | None:
        if should_stop():
            self._source.stop()
        batch = self._source.next_batch(self._settings.round_tokens)
        self.place = self._source.place()
        return batch

    def _learn(self, batch: Batch) -> None:
        progress, counters = self._progress, self._progress.counters
        if progress.slice_documents and batch.slice != progress.slice:
            self._close_slice()
        if batch.texts or progress.slice is not None:
            progress.slice = batch.slice
        counters.documents += batch.accepted
        counters.waiting += batch.accepted - batch.documents
        counters.late += batch.late
        counters.skipped += batch.skipped
        counters.lost += batch.lost
        progress.lag_seconds = batch.reading.lag_seconds if batch.reading else None
        self._status.reading = batch.reading
        self._is_dirty |= bool(batch.texts or batch.messages or batch.lost)
        if batch.texts:
            progress.slice_documents += batch.documents
            progress.batch_size += batch.size
            ends_batch = batch.ends_slice or progress.batch_size >= self._settings.round_tokens
            self._first_pass(batch.texts, ends_batch, batch.documents)
            progress.size += batch.size

    def _first_pass(self, texts: list[bytes], ends_batch: bool, documents: int) -> None:
        if ends_batch:
            self._progress.batch_size = 0
        self._round(self._pipeline.learn(self._progress.rounds, texts, ends_batch, self._factor()), documents)

    def _factor(self) -> float:
        return self._pace.schedule.factor(self._progress.size)

    def _keep_house(self, batch: Batch) -> None:
        is_careful = self.committed_rounds <= self._pace.careful_until
        wait = self._pace.checkpoint_seconds
        if not batch.is_partial:
            wait = wait and max(wait, self._checkpoint_cost / _CHECKPOINT_SHARE)
        if self._is_dirty and (is_careful or time.monotonic() - self._checkpoint_time >= wait):
            self._checkpoint()
        self._observe_if_due()
        if batch.is_partial or is_careful:
            self._drain(0)
            self.has_caught_up |= batch.is_partial and not self._is_dirty

    def _round(self, refs: list[Ref], documents: int = 0) -> None:
        self._progress.rounds += 1
        self._steps.append(_Step(refs, lambda _: self._status.learned(documents), is_round=True))
        self._drain(self._pace.rounds_in_flight)

    def _observe_if_due(self) -> None:
        if time.monotonic() - self._observed_time >= _OBSERVE_SECONDS:
            self._observe()

    def _observe(self) -> None:
        self._observed_time = time.monotonic()
        stages, refs = zip(*self._pipeline.observe(), strict=True)
        self._steps.append(_Step(list(refs), lambda results: self._status.observed(stages, results)))

    def _drain(self, rounds_left: int) -> None:
        while self._steps and sum(step.is_round for step in self._steps) >= rounds_left:
            step = self._steps.popleft()
            step.then(ray.get(step.refs))

    def _further_passes(self) -> None:
        if self._settings.passes > 1:
            rounds: Any = ray.get(self._pipeline.buffered_rounds())
            for index in list(range(rounds)) * (self._settings.passes - 1):
                self._round(self._pipeline.revisit(self._progress.rounds, index, self._factor()))
                self._observe_if_due()

    def _close_slice(self) -> None:
        if self._progress.batch_size:
            self._first_pass([], ends_batch=True, documents=0)
        self._further_passes()
        self._snapshot(closed=True)
        self._steps.append(_Step(self._pipeline.close_slice()))
        progress = self._progress
        progress.slice_documents, self._is_dirty = 0, True
        progress.basis_slices += 1
        if is_basis_due(progress, self._settings.warm_up_tokens):
            progress.bases, progress.basis_size, progress.basis_slices = progress.bases + 1, progress.size, 0
            self._steps.append(_Step(self._pipeline.renew_basis(progress.bases)))

    def _snapshot(self, closed: bool) -> None:
        start, documents = self._progress.slice, self._progress.slice_documents
        if start is None or not documents:
            return

        def write(results: Iterator[Any]) -> None:
            (_, tokens), lexicon, summaries = next(results), next(results), []
            name, settings = self._length.name(start), self._settings

            def arrays() -> Arrays:
                yield from snapshot_arrays(lexicon, settings, results)
                summaries.extend(islice(results, settings.groups))
                yield from usage_arrays(lexicon, summaries)
                yield from heartbeat_arrays(lexicon, next(results)) if settings.graph else ()

            entry = self._store.write_snapshot(
                name, start, closed, documents, tokens, len(lexicon.rows), arrays()
            )
            if entry and settings.examples:
                self._store.write_examples(entry, example_arrays(lexicon, summaries))

        self._fetch(chain([self._pipeline.tokens()], self._pipeline.vectors(), self._pipeline.usage()), write)

    def _fetch(self, calls: Iterator[Ref], then: Callable[[Iterator[Any]], object]) -> None:
        """Take copies of the actors' state. Large ones come one at a time, while learning waits."""
        if self._pipeline.is_large:
            self._drain(0)
            then(map(ray.get, calls))
        else:
            self._steps.append(_Step(list(calls), lambda results: then(iter(results))))

    def restore(self, states: dict[str, State]) -> None:
        self._fetch(self._pipeline.restore(states), list)
        self._drain(0)

    def _checkpoint(self, is_end: bool = False) -> None:
        """At the end of the input, the open slice gets its further passes.

        They come after the actors' state has been taken, so a later run can go on as if they had not.
        """
        source = self._source
        position, rejects = source.mark()
        self._progress.positions[source.name] = position
        staged = self._store.stage_rejects(self._counted(rejects))
        # A position is never changed in place, and it may hold megabytes of waiting text.
        progress = replace(
            self._progress,
            counters=copy.deepcopy(self._progress.counters),
            positions=dict(self._progress.positions),
            finished=is_end,
        )
        place = self.place

        def write(results: Iterator[Any]) -> None:
            started = time.monotonic()
            progress.counters.tokens, _ = next(results)
            self._store.write_checkpoint(
                progress, ((part, next(results)) for part in (*self._pipeline.parts(), BASES))
            )
            self._checkpoint_cost = time.monotonic() - started

        def commit(_: object) -> None:
            started = time.monotonic()
            self._store.commit(staged)
            source.release(position, self._store.oldest_positions().get(source.name))
            self.committed_rounds, self.committed_place = progress.rounds, place
            self._checkpoint_cost += time.monotonic() - started
            self._status.totals["checkpoint_seconds_total"] += self._checkpoint_cost

        self._fetch(chain([self._pipeline.tokens()], self._pipeline.states()), write)
        if is_end:
            self._further_passes()
        self._snapshot(closed=False)
        self._steps.append(_Step([], commit))
        self._is_dirty, self._checkpoint_time = False, time.monotonic()

    def _counted(self, rejects: Iterable[Reject]) -> Iterator[bytes]:
        counters = self._progress.counters
        for reject in rejects:
            counters.rejected += 1
            counters.rejected_by_reason[reject.kind] = counters.rejected_by_reason.get(reject.kind, 0) + 1
            self._status.first_reject = self._status.first_reject or reject
            yield reject.as_line()
