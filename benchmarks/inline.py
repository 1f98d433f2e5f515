"""The actors in this process and without Ray, for timing them apart from start-up and transport."""

import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from types import SimpleNamespace
from typing import Any

import numpy as np

from driftvec.actors.ingest import rounds_for
from driftvec.actors.shared.origin import Origin, Origins
from driftvec.actors.shared.settings import Settings
from driftvec.daemon.runtime.allocator import keep_freed_memory
from driftvec.daemon.store.snapshot import Snapshot
from driftvec.daemon.store.snapshot_writing import Content
from driftvec.daemon.training.layout import Layout
from driftvec.daemon.training.pipeline import Pipeline
from driftvec.daemon.training.snapshot import vector_calls, vector_stretches

keep_freed_memory()  # as the actors' processes do


class _Handle:
    """Looks like an actor's handle, but a call runs at once and returns its value."""

    def __init__(self, actor: Any, seconds: Counter[str]) -> None:
        self.actor, self._seconds = actor, seconds

    def __getattr__(self, name: str) -> Any:
        stage = type(self.actor).__name__

        def call(*arguments: Any) -> Any:
            started = time.process_time()
            result = getattr(self.actor, name)(*arguments)
            self._seconds[f"{stage}.{name}"] += time.process_time() - started
            return result

        return SimpleNamespace(remote=call, options=lambda **_: SimpleNamespace(remote=call))


class InlinePipeline(Pipeline):
    """The concordance and the context sums have no part in the vectors, so by default they are left out."""

    def __init__(
        self,
        settings: Settings,
        has_evidence: bool = False,
        learners: int = 1,
    ) -> None:
        self.rounds = 0
        self.seconds: Counter[str] = Counter()  # by actor and method
        if not has_evidence:
            settings = replace(settings, examples=False)
        layout = Layout.of(settings, learners)
        super().__init__(settings, layout if has_evidence else replace(layout, usages=0), watch=[])

    def _start(self, stage: str, kind: type, node_number: int, *arguments: Any) -> Any:
        handle = _Handle(kind(*arguments), self.seconds)
        self._actors.append((stage, handle))
        return handle

    def actor(self, stage: str) -> Any:
        return dict(self._actors)[stage].actor

    def copy_state_of(self, other: Pipeline) -> None:
        theirs = other.parts()
        for name, part in self.parts().items():
            part.restore(theirs[name].state())

    def learn_all(self, documents: list[bytes]) -> None:
        for batch in rounds_of(documents, self.settings.round_tokens):
            origins = [
                Origin(0, str(place), "", "", (), is_continuation=False) for place in range(len(batch))
            ]
            self.learn(self.rounds, batch, Origins.of(origins), ends_mini_batch=True)
            self.rounds += 1

    def learn_slice(self, name: str, documents: list[bytes]) -> Snapshot:
        self.learn_all(documents)
        for index in list(range(rounds_for(self.buffered_tokens(), self.settings))) * (
            self.settings.passes - 1
        ):
            self.revisit(self.rounds, index)
            self.rounds += 1
        snapshot = self.snapshot(name)
        self.close_slice()
        return snapshot

    def snapshot(self, name: str) -> Snapshot:
        answers = {name: call() for name, call in vector_calls(self).items()}
        lexicon = answers["lexicon"]
        vectors = np.concatenate([*vector_stretches(lexicon, answers, self.settings)])
        content = Content(lexicon.spellings.tobytes(), lexicon.counts, lambda: [vectors], dict)
        return Snapshot(name, dict(content.arrays()))


def snapshot_of(name: str, words: list[str], vectors: np.ndarray) -> Snapshot:
    spellings = np.frombuffer("\n".join(["", *words, ""]).encode(), np.uint8)
    return Snapshot(name, {"words": spellings, "vectors": vectors})


def procrustes(vectors: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """The rotation that takes the vectors nearest to the targets."""
    left, _, right = np.linalg.svd(vectors.T @ targets)
    return left @ right


def rounds_of(documents: list[bytes], size: int) -> Iterator[list[bytes]]:
    batch, tokens = [], 0
    for document in documents:
        batch.append(document)
        tokens += document.count(b" ") + 1
        if tokens >= size:
            yield batch
            batch, tokens = [], 0
    if batch:
        yield batch
