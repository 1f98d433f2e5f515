"""The actors' part of a run: from a checkpoint until the input ends or a signal comes."""

import contextlib

import ray
import ray.exceptions
from tqdm import tqdm

from ...actors.messages import NonFiniteError
from ...actors.settings import Settings
from ..errors import DriftvecError, TransientError
from ..options import Options
from ..sources.protocol import Source
from ..store.writer import Checkpoint, StoreWriter
from .embedded import embedded_ray
from .loop import RoundLoop
from .pipeline import Layout, Pipeline
from .signals import StopRequest


def _object_store_bytes(settings: Settings, layout: Layout) -> int:
    """Room for a checkpoint, a snapshot and the rounds in flight. Ray's default is 30% of the memory."""
    tables = 2 * settings.max_vocab * (settings.dim + 16) * 4
    round_ = settings.round_tokens * (settings.window + 1) * (12 + settings.negatives // 4)
    return (256 << 20) + 3 * tables + 2 * layout.rounds_in_flight * round_ + 4 * settings.buffer_tokens


def train(
    store: StoreWriter,
    source: Source,
    checkpoint: Checkpoint,
    options: Options,
    documents: int,
    stop: StopRequest,
) -> list[int]:
    """Returns how many blocks each learner learned."""
    settings = store.manifest.settings
    layout = Layout.of(settings, options.learners)
    progress = checkpoint.progress
    source.seek(progress.positions.get(source.name), progress.slice)
    try:
        with (
            embedded_ray(layout.actors, _object_store_bytes(settings, layout)),
            contextlib.closing(Pipeline(settings, layout, store.manifest.watch)) as pipeline,
            tqdm(
                desc="Learning", total=documents, unit="doc", disable=not options.progress, mininterval=0.5
            ) as bar,
        ):
            if checkpoint.states:
                ray.get(pipeline.restore(checkpoint.states))
            RoundLoop(store, source, pipeline, layout, progress, bar.update).run(
                options.checkpoint_seconds, stop
            )
            return ray.get(pipeline.blocks_learned())
    except NonFiniteError as error:
        raise DriftvecError(
            f"learning stopped because {getattr(error, 'cause', error)}. The store is as it was at the last "
            "checkpoint. Start afresh with --overwrite and a lower --rate"
        ) from None
    except ray.exceptions.RayActorError as error:
        raise TransientError(
            "an actor died. Run the same command to carry on from the last checkpoint"
        ) from error
