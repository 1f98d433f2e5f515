"""One run: everything that `driftvec run` and `learn` do, in order."""

import contextlib
import json
import logging
import os
import signal
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

from . import config
from .errors import DriftvecError
from .options import Options
from .query.timeline import Timeline
from .slices import SliceLength
from .sources.files import FileSource
from .sources.paths import find_files
from .store.writer import StoreWriter
from .training.signals import stop_on_signals

log = logging.getLogger(__name__)

PathLike = str | os.PathLike[str]
Records = PathLike | Iterable[PathLike] | Iterable[tuple[Any, str]]


@dataclass(frozen=True)
class Summary:
    documents: int  # learned by this run
    tokens: int
    late: int
    rejected: int  # bad records in this run's input, whichever run set them aside
    blocks_by_learner: list[int]
    stopped_by: int | None  # a signal


def learn(records: Records, store: PathLike, **settings: Any) -> Timeline:
    """Learn dated text into a store, new or old, and open it.

    records: a path, folder or glob; several of them; or (time, text) pairs.
    settings: the flags of `driftvec run`, with underscores, such as `slice="3mo"` or `graph=False`.

    If interrupted, it writes a checkpoint before it lets the signal through, and the same call carries on.
    """
    summary = run(records, Path(store), settings)
    if summary.stopped_by is not None:
        signal.raise_signal(summary.stopped_by)
    return Timeline.open(store)


def run(records: Records, path: Path, given: Mapping[str, Any]) -> Summary:
    given_settings, options = config.split(given)
    with StoreWriter(path.expanduser()) as store:
        stored = None if options.overwrite else store.stored()
        settings = config.settle(given_settings, stored.settings if stored else None)
        watch = (
            stored.watch if stored and "watch" not in given else config.watched_words(options.watch, settings)
        )
        checkpoint = store.last_checkpoint(stored)
        progress = checkpoint.progress
        before = replace(progress.counters)

        paths, options = _input_files(records, options, store)
        with contextlib.closing(
            FileSource(options, SliceLength.parse(settings.slice), store.scratch)
        ) as source:
            source.scan(paths, progress.positions.get(source.name), progress.slice)
            # Only now, with the input known to be good, may --overwrite discard anything.
            store.begin(stored, settings, watch)
            blocks = []
            with stop_on_signals() as stop:
                if source.has_news or not progress.finished:
                    from .training.session import train

                    blocks = train(store, source, checkpoint, options, source.new_documents, stop)
            if reject := source.first_reject:
                log.warning(
                    "Set aside %s bad %s, listed in %s. The first: %s, line %s: %s",
                    f"{source.rejected:,}",
                    "record" if source.rejected == 1 else "records",
                    store.path / "rejects",
                    reject.source,
                    reject.line,
                    reject.reason,
                )
            after = store.manifest.counters if blocks else before
            return Summary(
                after.documents - before.documents,
                after.tokens - before.tokens,
                after.late - before.late,
                source.rejected,
                blocks,
                stop.signal,
            )


def _input_files(records: Any, options: Options, store: StoreWriter) -> tuple[dict[Path, str], Options]:
    """Pairs are written to a file, to be sorted, checked and recognised as a file's records are."""
    if isinstance(records, str | os.PathLike):
        records = [records]
    if not isinstance(records, Iterable):
        raise DriftvecError(f"records must be paths or (time, text) pairs, not {type(records).__name__}")
    items = iter(records)
    head = list(islice(items, 1))
    if head and isinstance(head[0], str | os.PathLike):
        return find_files(map(os.fspath, chain(head, items)), options.format, store.path), options
    path = store.scratch / "pairs.jsonl"
    with path.open("w") as file:
        for item in chain(head, items):
            try:
                when, text = item
            except (TypeError, ValueError):
                print(json.dumps(repr(item)), file=file)
            else:
                text = text if isinstance(text, str) else [repr(text)]
                print(json.dumps({"time": when, "text": text}, default=str), file=file)
    return {path: "jsonl"}, replace(options, text_field="text", time_field="time")
