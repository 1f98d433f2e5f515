"""Taking a snapshot of the open slice: from the actors' state to the slice's files."""

import functools
from dataclasses import dataclass

from ...actors.drift.heartbeat import heartbeat_arrays
from ...actors.drift.statistics import example_arrays, usage_arrays
from ...actors.evidence.stored import StoredConcordance
from ...actors.shared.messages import Lexicon, State
from ...actors.shared.settings import Settings
from ...actors.shared.vectors import stretches
from ..slices import SliceLength
from ..store.arrayfile import Arrays
from ..store.layout import CONCORDANCES, SNAPSHOTS
from ..store.schema import ConcordanceEntry, Progress, SliceEntry
from ..store.snapshot import snapshot_arrays
from ..store.writer import StoreWriter
from .agenda import Agenda, Answers, Call
from .pipeline import Pipeline


@dataclass(frozen=True)
class Snapshots:
    store: StoreWriter
    pipeline: Pipeline
    agenda: Agenda

    def take(self, progress: Progress, closed: bool) -> None:
        """Snapshot the open slice, if it has text. Readers see the snapshot after the next commit."""
        store, pipeline, settings = self.store, self.pipeline, self.pipeline.settings
        start, documents = progress.slice, progress.slice_documents
        if start is None or not documents:
            return
        name = SliceLength.parse(settings.slice).name(start)

        # 1. Name what is wanted of the actors.
        calls = {"tokens": pipeline.tokens, **vector_calls(pipeline)}
        for group in pipeline.usage_groups:
            calls[f"usage/{group}"] = functools.partial(pipeline.usage_summary, group)
        if settings.graph:
            calls["heartbeat"] = pipeline.heartbeat
        if settings.examples:
            calls |= {"concordance": pipeline.concordance, "tokens_seen": pipeline.concordance_tokens_seen}

        def write(answers: Answers) -> None:
            # 2. Leave a closed slice as readers have seen it. It is learned again only after a fall back to
            # an older checkpoint.
            if store.has_closed(start):
                return

            # 3. Write the snapshot. The vectors go first, so that the rest is not in memory beside them.
            lexicon, summaries = answers["lexicon"], []

            def arrays() -> Arrays:
                yield from vector_arrays(lexicon, answers, settings)
                summaries.extend(answers[f"usage/{group}"] for group in pipeline.usage_groups)
                if summaries:
                    yield from usage_arrays(lexicon, summaries)
                if settings.graph:
                    yield from heartbeat_arrays(lexicon, answers["heartbeat"])

            snapshot = store.write_slice_file(SNAPSHOTS, name, arrays())

            # 4. Write the concordance, unless it lacks the start of the slice, which an older format learned.
            _, tokens = answers["tokens"]
            concordance = None
            if settings.examples and answers["tokens_seen"] == tokens:
                concordance = _write_concordance(store, name, answers["concordance"])

            # 5. Describe the slice for the next manifest.
            entry = SliceEntry(
                path=snapshot.path,
                checksum=snapshot.checksum,
                name=name,
                start=start,
                closed=closed,
                documents=documents,
                tokens=tokens,
                words=len(lexicon.rows),
                concordance=concordance,
            )
            store.add_slice(entry)

            # 6. Write the examples that go with context sums. Their file is named after the snapshot.
            if summaries and settings.examples:
                store.write_examples(entry, example_arrays(lexicon, summaries))

        self.agenda.fetch(calls, write)


def _write_concordance(store: StoreWriter, slice_name: str, arrays: State) -> ConcordanceEntry:
    file, concordance = (
        store.write_slice_file(CONCORDANCES, slice_name, arrays.items()),
        StoredConcordance(arrays),
    )
    return ConcordanceEntry(file.path, file.checksum, len(concordance), len(concordance.tokens))


def vector_calls(pipeline: Pipeline) -> dict[str, Call]:
    """The lexicon, and each group's vectors in each stretch of it."""
    lexicon = pipeline.lexicon()
    offsets = pipeline.offsets(lexicon)
    calls: dict[str, Call] = {"lexicon": lambda: lexicon}
    for stretch in stretches(pipeline.settings):
        for group in range(pipeline.settings.groups):
            call = functools.partial(pipeline.vectors, group, lexicon, stretch, offsets)
            calls[f"vectors/{stretch.start}/{group}"] = call
    return calls


def vector_arrays(lexicon: Lexicon, answers: Answers, settings: Settings) -> Arrays:
    """A snapshot's words, vectors and counts, from the answers to `vector_calls`."""
    return snapshot_arrays(
        lexicon, settings, lambda stretch, group: answers[f"vectors/{stretch.start}/{group}"]
    )
