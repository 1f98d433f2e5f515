"""The actors' part of a run: from a checkpoint until the input ends or a signal comes."""

import contextlib
import logging
from dataclasses import dataclass

import ray.exceptions
from tqdm import tqdm

from ...actors.shared.messages import NonFiniteError
from ...actors.shared.settings import Settings
from ..config.options import Options
from ..errors import CutShortError, DriftvecError, RepeatedFailureError
from ..monitoring.run_status import RunStatus
from ..runtime.cluster import cluster_nodes, joined_ray
from ..runtime.embedded import embedded_ray
from ..runtime.watchdog import Watchdog
from ..serving.starting import serving_queries
from ..sources.protocol import Source
from ..store.writer import StoreWriter
from .agenda import Agenda
from .loop import Pace, RoundLoop
from .pipeline import Layout, Pipeline
from .schedule import Schedule
from .signals import StopRequest

log = logging.getLogger(__name__)

MAX_FAILURES = 5


def ray_for(settings: Settings, options: Options) -> contextlib.AbstractContextManager[None]:
    """The Ray in which a `Session` runs."""
    if options.address:
        return joined_ray(options.address, options.name)
    layout = Layout.of(settings, options.learners)
    room = _object_store_bytes(settings, layout)
    return embedded_ray(layout.processes, room, options.name, has_clients=bool(options.client_port))


def _object_store_bytes(settings: Settings, layout: Layout) -> int:
    """Room for a checkpoint, a snapshot and the rounds in flight. Ray's default is 30% of the memory."""
    state_bytes = settings.max_vocab * (8 * settings.dim + 1500)
    round_bytes = settings.round_tokens * (settings.window + 1) * (12 + settings.negatives // 4)
    buffer_bytes = 4 * settings.buffer_tokens
    if settings.examples:
        state_bytes += 10 * settings.concordance_tokens
    return (256 << 20) + 3 * state_bytes + 2 * layout.rounds_in_flight * round_bytes + buffer_bytes


def _in_one_line(error: Exception) -> str:
    """What went wrong in an actor, without Ray's traceback and its general advice."""
    cause = getattr(error, "cause", None) or error
    message = str(cause).partition("Some common causes")[0]
    return f"{type(cause).__name__}: {' '.join(message.split())[:400]}"


@dataclass
class Failures:
    """Tells text that fails every time from failures that have nothing to do with the text."""

    in_a_row: int = 0  # from the same checkpoint
    careful_until: int = -1  # the round up to which each is to be committed on its own
    _committed_rounds: int = -1  # of that checkpoint
    _failed_round: int = -1

    def note(self, rounds: int, committed_rounds: int, had_caught_up: bool) -> None:
        """An attempt has failed with `rounds` begun.

        had_caught_up: at some moment, it had committed all the input so far, and so all that failed before.
        """
        if had_caught_up or committed_rounds > self._failed_round:
            self._failed_round = rounds
        else:
            # It did not get past the last failure, so look for the round that is to blame.
            self.careful_until = self._failed_round
        if had_caught_up or committed_rounds > self._committed_rounds:
            self.in_a_row, self._committed_rounds = 0, committed_rounds
        self.in_a_row += 1


class Session:
    """There is one way to recover from any failure: new actors, the last checkpoint, and its position."""

    def __init__(
        self,
        store: StoreWriter,
        sources: list[Source],
        options: Options,
        status: RunStatus,
        stop: StopRequest,
    ) -> None:
        self._store, self._sources, self._options = store, sources, options
        self._status, self._stop = status, stop
        self._settings = store.manifest.settings
        self._failures = Failures()
        self._watchdog = Watchdog()

    def train(self, documents: int | None, schedule: Schedule) -> list[int]:
        """documents: how many there are, if that is known. Returns each learner's count of blocks."""
        options = self._options
        with contextlib.ExitStack() as stack:
            if options.address or options.client_port:
                stack.enter_context(serving_queries(self._store.path, options))
            is_shown = options.progress and documents is not None
            bar = tqdm(desc="Learning", total=documents, unit="doc", disable=not is_shown, mininterval=0.5)
            stack.enter_context(bar)
            self._status.on_learned = bar.update
            documents_before = self._store.manifest.counters.documents
            while (blocks := self._attempt(schedule)) is None:
                # The next attempt starts from the last checkpoint, and so does the bar.
                bar.reset()
                bar.update(self._store.manifest.counters.documents - documents_before)
            return blocks

    def _attempt(self, schedule: Schedule) -> list[int] | None:
        """Learn with a new set of actors. Returns None if they failed, and another should be tried."""
        store, options = self._store, self._options
        checkpoints_before = len(store.manifest.checkpoints)
        checkpoint = store.last_checkpoint(store.manifest)
        if len(store.manifest.checkpoints) < checkpoints_before:
            # The sources were opened for the newer checkpoint, and may lack the text before it.
            raise CutShortError("a checkpoint was damaged during the run")
        nodes, cores = cluster_nodes() if options.address else ([], 0)
        layout = Layout.of(self._settings, options.learners, cores)
        pace = Pace(options.checkpoint_seconds, self._failures.careful_until, schedule)
        progress = checkpoint.progress
        with contextlib.closing(Pipeline(self._settings, layout, store.manifest.watch, nodes)) as pipeline:
            agenda = Agenda(self._watchdog.get, layout.rounds_in_flight, pipeline.is_large)
            loop = RoundLoop(store, pipeline, agenda, progress, pace, self._status)
            try:
                if checkpoint.states:
                    loop.checkpoints.restore(checkpoint.states)
                del checkpoint  # It maps a file that will soon be deleted.
                loop.run(self._sources, self._stop)
                return agenda.wait(pipeline.blocks_learned())
            except NonFiniteError as error:
                raise DriftvecError(
                    f"learning stopped because {getattr(error, 'cause', error)}. The store is as it was at "
                    "the last checkpoint. Start afresh with --overwrite and a lower --rate"
                ) from None
            except ray.exceptions.RayError as error:
                self._watchdog.check()
                self._status.failed()
                self._note_failure(loop, progress.rounds, _in_one_line(error))
                return None

    def _note_failure(self, loop: RoundLoop, rounds: int, cause: str) -> None:
        self._failures.note(rounds, loop.checkpoints.committed_rounds, loop.has_caught_up)
        if self._failures.in_a_row >= MAX_FAILURES:
            raise RepeatedFailureError(
                f"learning failed {MAX_FAILURES} times between {loop.checkpoints.committed_place} and "
                f"{loop.place}. The store holds all before that. The last failure was {cause}"
            )
        log.warning("Recovering from the last checkpoint after %s", cause)
