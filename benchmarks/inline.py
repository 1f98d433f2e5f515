"""The actors in this process and without Ray, for timing them apart from start-up and transport."""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from types import SimpleNamespace
from typing import Any

from driftvec.actors.settings import Settings
from driftvec.daemon.training.pipeline import Layout, Pipeline


class _Handle:
    """Looks like an actor's handle, but a call runs at once and returns its value."""

    def __init__(self, actor: Any, seconds: Counter[str]) -> None:
        self.actor, self._seconds = actor, seconds

    def __getattr__(self, name: str) -> Any:
        method: Callable[..., Any] = getattr(self.actor, name)

        def call(*arguments: Any) -> Any:
            started = time.process_time()
            result = method(*arguments)
            self._seconds[f"{type(self.actor).__name__}.{name}"] += time.process_time() - started
            return result

        return SimpleNamespace(remote=call, options=lambda **_: SimpleNamespace(remote=call))


class InlinePipeline(Pipeline):
    def __init__(self, settings: Settings) -> None:
        self.settings, self.rounds = settings, 0
        self.seconds: Counter[str] = Counter()  # by actor and method
        super().__init__(settings, Layout(1, 1, 1), [], [])

    def _start(self, kind: type, turn: int, *arguments: Any) -> Any:
        handle = _Handle(kind(*arguments), self.seconds)
        self._actors.append((kind.__name__.lower(), handle))
        return handle

    def actor(self, stage: str) -> Any:
        return dict(self._actors)[stage].actor

    def learn_all(self, documents: list[bytes]) -> None:
        for batch in rounds_of(documents, self.settings.round_tokens):
            self.learn(self.rounds, batch, ends_batch=True)
            self.rounds += 1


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
