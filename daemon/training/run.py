"""One run: everything that `driftvec run` and `learn` do, in order."""

import contextlib
import errno
import functools
import logging
import os
import signal
import sqlite3
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

from ...actors.shared.messages import State
from ...actors.shared.settings import Settings
from ..config import checking
from ..config.options import Options
from ..errors import DriftvecError, TransientError
from ..exchange import word2vec
from ..monitoring.run_status import RunStatus
from ..records.rejects import unusable_input
from ..slices import SliceLength
from ..sources.files.pairs import write_pairs
from ..sources.files.paths import find_files
from ..sources.files.scan import scan_files
from ..sources.files.source import FileSource
from ..sources.live.lines import JOURNAL
from ..sources.live.opening import STANDARD_INPUT, LiveInput, journal_offset, split_live
from ..sources.live.source import LiveSource
from ..sources.protocol import Source
from ..store.journal import has_unread
from ..store.manifest import Manifest
from ..store.writer import GIVEN, Progress, Retention, StoreWriter
from ..timeline import Timeline
from .schedule import Schedule
from .signals import stop_on_signals

log = logging.getLogger(__name__)

_DISK_FULL = (errno.ENOSPC, errno.EDQUOT)

PathLike = str | os.PathLike[str]
Records = PathLike | Iterable[PathLike] | Iterable[tuple[Any, str]]


@dataclass(frozen=True)
class Summary:
    documents: int  # learned by this run
    tokens: int
    late: int
    skipped: int  # records that --where, --since, --until or --sample passed over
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
    try:
        with contextlib.ExitStack() as stack:
            return _run(records, path.expanduser(), given, stack)
    except (OSError, sqlite3.OperationalError) as error:
        if (
            getattr(error, "errno", None) in _DISK_FULL
            or getattr(error, "sqlite_errorname", "") == "SQLITE_FULL"
        ):
            raise TransientError(
                f"the disk of {path} is full. The store is as it was at the last checkpoint. "
                "Make room, then run the same command"
            ) from None
        raise


def _run(records: Records, path: Path, given: Mapping[str, Any], stack: contextlib.ExitStack) -> Summary:
    given_settings, options = checking.split(given)
    retention = Retention(options.keep_snapshots, options.keep_checkpoints, options.keep_rejects_mb * 1e6)
    store = stack.enter_context(StoreWriter(path, retention))
    stored = None if options.overwrite else store.stored()
    progress = store.last_checkpoint(stored).progress
    settings, given_state = _starting_point(given_settings, options, stored, progress)
    watch = (
        stored.watch if stored and "watch" not in given else checking.watched_words(options.watch, settings)
    )
    length = SliceLength.parse(settings.slice)
    before = progress.counters

    status = RunStatus()
    _open_ports(options, store.path, status, stack)
    paths, live_name, options = _inputs(records, options, store)
    live = LiveInput(live_name, options, stack) if live_name else None
    sources: list[Source] = []

    @functools.cache
    def start_ray() -> None:
        from .session import ray_for

        stack.enter_context(ray_for(settings, options))

    position = progress.positions.get(FileSource.name)
    files = scan_files(
        paths, options, length, store.scratch, position, progress.slice, start_ray, store.path / "rejects"
    )
    stack.callback(files.close)
    files.spacing.check(settings.tokenizer, may_refuse=not stored and "tokenizer" not in given)
    if paths:
        sources.append(FileSource(files))
    # Only now, with the input known to be good, may --overwrite discard anything.
    store.begin(stored, settings, watch)
    if given_state:
        started = replace(progress, started_from=Path(options.init_vectors).name)
        store.write_checkpoint(started, [(GIVEN, given_state)])
        store.commit()
        del given_state
    stop = stack.enter_context(stop_on_signals())
    if live:
        feed = live.open(store.path, progress.positions)
        sources.append(LiveSource(feed, options, length, store.scratch, settings.tokenizer))
    if JOURNAL not in (source.name for source in sources) and has_unread(
        path, journal_offset(progress.positions)
    ):
        log.warning("Lines from a socket or standard input wait in the journal, for a run that reads either")

    blocks = []
    if live or files.has_news or not progress.finished:
        from .session import Session

        start_ray()
        session = Session(store, sources, options, status, stop)
        blocks = session.train(
            None if live else files.new_documents, Schedule(options.schedule, progress.size + files.new_size)
        )
    after = store.manifest.counters if blocks else before
    summary = Summary(
        after.documents - before.documents,
        after.tokens - before.tokens,
        after.late - before.late,
        max(files.skipped, after.skipped - before.skipped),
        max(files.rejected, after.rejected - before.rejected),
        blocks,
        stop.signal,
    )
    reject = files.first_reject or status.first_reject
    if live_name == STANDARD_INPUT and not (paths or summary.documents or summary.skipped or stop()):
        # An empty input is how the lines that wait in an old store's journal are learned.
        if reject or not (after.documents or after.skipped):
            raise unusable_input(reject)
    elif reject:
        count = f"{summary.rejected:,} bad record{'s' * (summary.rejected != 1)}"
        log.warning("Set aside %s, listed in %s. The first: %s", count, path / "rejects", reject)
    return summary


def _starting_point(
    given: dict[str, Any], options: Options, stored: Manifest | None, progress: Progress
) -> tuple[Settings, State | None]:
    """The settings, and the vectors to start from. A store that has started from them just carries on."""
    path, old = Path(options.init_vectors).expanduser(), stored.settings if stored else None
    if not options.init_vectors or progress.started_from == path.name:
        return checking.settle(given, old), None
    if stored and stored.checkpoints:
        raise DriftvecError("--init-vectors is for a new store. Use another --store, or --overwrite")
    dim = checking.checked("dim", word2vec.dimension(path))
    if given.get("dim", dim) != dim:
        raise DriftvecError(f"{path} has dimension {dim}, not {given['dim']}. Leave --dim out")
    settings = checking.settle(given | {"dim": dim}, old)
    return settings, word2vec.read_vectors(path, settings)


def _open_ports(options: Options, store: Path, status: RunStatus, stack: contextlib.ExitStack) -> None:
    if options.metrics_port:
        from ..monitoring.server import monitoring

        stack.enter_context(monitoring(options, store, status))
    if options.address or options.client_port:
        from ..runtime.cluster import check_addresses

        check_addresses(options)


def _inputs(records: Any, options: Options, store: StoreWriter) -> tuple[dict[Path, str], str, Options]:
    """The files with their formats, the live source if any, and the options with which to read them."""
    if isinstance(records, str | os.PathLike):
        records = [records]
    if not isinstance(records, Iterable):
        raise DriftvecError(f"records must be paths or (time, text) pairs, not {type(records).__name__}")
    items = iter(records)
    head = list(islice(items, 1))
    if not head or not isinstance(head[0], str | os.PathLike):
        pairs = write_pairs(chain(head, items), store.scratch)
        return {pairs: "jsonl"}, "", replace(options, text_field="text", time_field="time")
    names, live = split_live(chain(head, items))
    if options.format == "msgpack" and not live:
        raise DriftvecError("--format msgpack is for Kafka")
    format = "auto" if options.format == "msgpack" else options.format
    return find_files(names, format, store.path) if names else {}, live, options
