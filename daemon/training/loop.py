"""The round loop: it cuts the stream into rounds, closes slices and takes checkpoints."""

import copy
import logging
import time
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

import ray

from ...actors.messages import State
from ..slices import SliceLength
from ..sources.protocol import Batch, Reject, Source
from ..store.snapshot import snapshot_arrays
from ..store.writer import Checkpoint, Progress, StoreWriter
from .pipeline import Layout, Pipeline, Ref

log = logging.getLogger(__name__)

# Checkpoints of a large model are spaced out so that they take no more than this share of the time.
_CHECKPOINT_SHARE = 0.1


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
        self,
        store: StoreWriter,
        source: Source,
        pipeline: Pipeline,
        layout: Layout,
        progress: Progress,
        on_learned: Callable[[int], object],
    ) -> None:
        self._store, self._source, self._pipeline, self._layout = store, source, pipeline, layout
        self._progress, self._on_learned = progress, on_learned
        self._settings = store.manifest.settings
        self._length = SliceLength.parse(self._settings.slice)
        self._steps: deque[_Step] = deque()
        self._checkpoint_cost = 0.0

    def run(self, checkpoint_seconds: float, should_stop: Callable[[], bool]) -> None:
        """Learn until the input ends or `should_stop`, and commit."""
        checkpoint_time = time.monotonic()
        while not should_stop():
            batch = self._source.next_batch(self._settings.round_tokens)
            if batch is None:
                break
            self._learn(batch)
            if time.monotonic() - checkpoint_time > max(
                checkpoint_seconds, self._checkpoint_cost / _CHECKPOINT_SHARE
            ):
                self._checkpoint()
                checkpoint_time = time.monotonic()
        self._checkpoint(is_end=not should_stop())
        self._drain(0)

    def _learn(self, batch: Batch) -> None:
        progress = self._progress
        if progress.slice_documents and batch.slice != progress.slice:
            self._close_slice()
        progress.slice = batch.slice
        progress.slice_documents += batch.documents
        progress.counters.documents += batch.documents
        progress.counters.late += batch.late
        progress.batch_size += batch.size
        ends_batch = batch.ends_slice or progress.batch_size >= self._settings.round_tokens
        if ends_batch:
            progress.batch_size = 0
        self._round(self._pipeline.learn(progress.rounds, batch.texts, ends_batch), batch.documents)

    def _round(self, refs: list[Ref], documents: int = 0) -> None:
        self._progress.rounds += 1
        self._steps.append(_Step(refs, lambda _: self._on_learned(documents), is_round=True))
        self._drain(self._layout.rounds_in_flight)

    def _drain(self, rounds_left: int) -> None:
        while self._steps and sum(step.is_round for step in self._steps) >= rounds_left:
            step = self._steps.popleft()
            step.then(ray.get(step.refs))

    def _further_passes(self) -> None:
        if self._settings.passes > 1:
            rounds: Any = ray.get(self._pipeline.buffered_rounds())
            for index in list(range(rounds)) * (self._settings.passes - 1):
                self._round(self._pipeline.revisit(self._progress.rounds, index))

    def _close_slice(self) -> None:
        self._further_passes()
        self._snapshot(closed=True)
        self._steps.append(_Step(self._pipeline.close_slice()))
        self._progress.slice_documents = 0

    def _snapshot(self, closed: bool) -> None:
        start, documents = self._progress.slice, self._progress.slice_documents
        if start is None or not documents:
            return

        def write(results: list[Any]) -> None:
            (_, tokens), lexicon, *groups = results
            name = self._length.name(start)
            self._store.write_snapshot(
                name, start, closed, documents, tokens, snapshot_arrays(lexicon, groups)
            )
            if closed:
                log.debug(
                    "Closed %s: %s documents, %s words", name, f"{documents:,}", f"{len(lexicon.words):,}"
                )

        self._steps.append(_Step([self._pipeline.tokens(), *self._pipeline.snapshot()], write))

    def _checkpoint(self, is_end: bool = False) -> None:
        """At the end of the input, the open slice gets its further passes.

        They come after the actors' state has been taken, so a later run can go on as if they had not.
        """
        position, rejects = self._source.mark()
        self._progress.positions[self._source.name] = position
        files = self._store.write_rejects(self._counted(rejects))
        progress = replace(copy.deepcopy(self._progress), finished=is_end)
        states = self._pipeline.state()
        tokens = self._pipeline.tokens()
        if is_end:
            self._further_passes()
        self._snapshot(closed=False)

        def commit(results: list[Any]) -> None:
            started = time.monotonic()
            (progress.counters.tokens, _), *arrays = results
            by_actor: dict[str, State] = dict(zip(states, arrays, strict=True))
            self._store.commit(Checkpoint(progress, by_actor), files)
            self._checkpoint_cost = time.monotonic() - started

        self._steps.append(_Step([tokens, *states.values()], commit))

    def _counted(self, rejects: Iterable[Reject]) -> Iterable[Reject]:
        for reject in rejects:
            self._progress.counters.rejected += 1
            yield reject
