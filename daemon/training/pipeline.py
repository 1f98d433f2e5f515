"""The actors, and the order of calls among them.

Nothing here waits. Each call is handed the references that earlier calls returned, so arrays go from actor
to actor without passing through the driver. An actor runs one caller's calls in the order they were made.
That alone keeps a round's resets behind the last round's pushes, and makes `state` a consistent cut.
"""

import gc
import math
import os
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import ray
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from ...actors.drift import basis
from ...actors.graph import Graph
from ...actors.ingest import Ingest
from ...actors.learner import Learner
from ...actors.sampler import Sampler
from ...actors.shard import Shard
from ...actors.shared.messages import INPUT, OUTPUT, State, Statistics, Texts
from ...actors.shared.settings import Settings
from ...actors.shared.vectors import stretches
from ...actors.tree import Tree
from ...actors.usage import Usage
from ..runtime.allocator import keep_freed_memory
from ..store.writer import GIVEN

Ref = Any  # ray.ObjectRef
BASES = "bases"
_LARGE_TABLE = 32_000_000  # numbers


@dataclass(frozen=True)
class Layout:
    """How many actors of each kind there are. It changes the speed, never the result."""

    learners: int
    samplers: int
    shards: int

    @classmethod
    def of(cls, settings: Settings, learners: int, cluster_cores: int = 0) -> "Layout":
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        learners = min(learners or cluster_cores or cores, settings.groups)
        return cls(learners, samplers=max(1, learners // 2), shards=max(1, learners // 2))

    @property
    def actors(self) -> int:
        return self.learners + self.samplers + 2 * self.shards + 2

    @property
    def rounds_in_flight(self) -> int:
        """One being learned, one ready, and one with each sampler."""
        return self.samplers + 2


def _settle(_: object) -> None:
    """Runs in the actor's process."""
    gc.freeze()  # or the collector would keep searching all that Ray and numba imported
    keep_freed_memory()


def _observe(actor: Any) -> tuple[float, Statistics]:
    """Runs in the actor's process."""
    return time.process_time(), getattr(actor, "statistics", dict)()


class Pipeline:
    def __init__(self, settings: Settings, layout: Layout, watch: list[str], nodes: list[str]) -> None:
        """nodes: the ids of the nodes to spread over, the driver's first. Empty on an embedded Ray."""
        self._settings, self._groups, self._nodes = settings, range(settings.groups), nodes
        # If so, memory matters more than time, and as little as possible is in transit at once.
        self.is_large = settings.max_vocab * settings.dim > _LARGE_TABLE
        bundles = math.lcm(layout.learners, layout.shards)
        if self.is_large or settings.groups % bundles:
            bundles = settings.groups
        self._bundles = [self._groups[bundle::bundles] for bundle in range(bundles)]
        self._actors: list[tuple[str, Any]] = []
        self._ingest = self._start(Ingest, 0, settings, watch)
        self._samplers = [self._start(Sampler, n, settings) for n in range(layout.samplers)]
        self._graph = self._start(Graph, 0, settings) if settings.graph else None
        self._tree = self._start(Tree, 0, settings, time.process_time) if settings.objective == "hs" else None
        self._keepers = {name: actor for name, actor in self._actors if name != "sampler"}
        self._shards = [
            self._start(Shard, n + 1, settings, self._groups[n :: layout.shards])
            for n in range(layout.shards)
        ]
        self._usages = [
            self._start(Usage, n, settings, self._groups[n :: layout.shards]) for n in range(layout.shards)
        ]
        self._learners = [self._start(Learner, n + 1, settings) for n in range(layout.learners)]

    def _start(self, kind: type, turn: int, *arguments: Any) -> Any:
        # An actor that asked for a CPU might never be placed on a small machine.
        options: dict[str, Any] = {"num_cpus": 0, "enable_task_events": False}
        if self._nodes:
            node = self._nodes[turn % len(self._nodes)]
            # Ray ignores a soft affinity for an actor that asks for nothing, and places it at random.
            options["scheduling_strategy"] = NodeAffinitySchedulingStrategy(node, soft=False)
        # Decorating the class would pickle it by value, and its kernels would lose numba's cache.
        actor = ray.remote(kind).options(**options).remote(*arguments)
        actor.__ray_call__.remote(_settle)
        self._actors.append((kind.__name__.lower(), actor))
        return actor

    def close(self) -> None:
        for _, actor in self._actors:
            ray.kill(actor)

    def observe(self) -> list[tuple[str, Ref]]:
        """Each actor's stage, with its processor time and statistics. It also finds the dead."""
        return [(stage, actor.__ray_call__.remote(_observe)) for stage, actor in self._actors]

    def _shard(self, group: int) -> Any:
        return self._shards[group % len(self._shards)]

    def _usage(self, group: int) -> Any:
        return self._usages[group % len(self._usages)]

    def _learner(self, group: int) -> Any:
        return self._learners[group % len(self._learners)]

    def _sampler(self, number: int) -> Any:
        return self._samplers[number % len(self._samplers)]

    def learn(self, number: int, texts: list[bytes], ends_batch: bool, factor: float = 1) -> list[Ref]:
        """The first pass over a round's text, at `factor` times the rate. It ends when the refs are ready."""
        sampler = self._sampler(number)
        chunk = sampler.tokenize.remote(Texts.of(texts))
        round_ = self._ingest.admit.remote(number, chunk)
        counted = [usage.count.remote(chunk, round_) for usage in self._usages]
        replay = None
        if self._graph is not None:
            replay = self._graph.advance.remote(round_, sampler.count_edges.remote(round_), ends_batch)
        return counted + self._train(sampler, round_, replay, factor)

    def buffered_rounds(self) -> Ref:
        return self._ingest.buffered_rounds.remote()

    def revisit(self, number: int, index: int, factor: float = 1) -> list[Ref]:
        """A round of a further pass."""
        return self._train(self._sampler(number), self._ingest.revisit.remote(number, index), None, factor)

    def _train(self, sampler: Any, round_: Ref, replay: Ref | None, factor: float) -> list[Ref]:
        """The block schedule. In step s, output group g meets input group g + s, so no row is shared.

        Bundle b has every group g with g mod B = b. B divides the groups, so the same holds for bundles.
        """
        bundles, count = range(len(self._bundles)), len(self._bundles)
        codes = self._tree.advance.remote(round_) if self._tree else None
        sampled = sampler.sample.options(num_returns=2 * count).remote(round_, replay, codes, self._bundles)
        plans, columns = sampled[:count], sampled[count:]
        pulled = [self._shard(bundle).pull.options(num_returns=2).remote(plans[bundle]) for bundle in bundles]
        inputs, rate = [rows for rows, _ in pulled], self._settings.rate * factor
        for bundle, (_, outputs) in enumerate(pulled):
            self._learner(bundle).hold.remote(
                columns[bundle], outputs, rate, *inputs * self._settings.has_bags
            )
        for step in self._groups:
            for bundle in bundles:
                other = (bundle + step) % count
                inputs[other] = self._learner(bundle).train.remote(step, inputs[other])
        released = [self._learner(bundle).release.remote(self._bundles[bundle]) for bundle in bundles]
        return [
            self._shard(bundle).push.remote(plans[bundle], inputs[bundle], released[bundle])
            for bundle in bundles
        ]

    def vectors(self, most: int | None = None) -> Iterator[Ref]:
        """The lexicon, then each group's vectors in each stretch. The `most` commonest words are one stretch.

        Here and below, a call is made when its turn is taken.
        """
        lexicon = self._ingest.lexicon.remote(most)
        offsets = [self._shard(group).offset.remote(group, lexicon) for group in self._groups]
        yield lexicon
        for stretch in [slice(most)] if most else stretches(self._settings):
            for group in self._groups:
                yield self._shard(group).vectors.remote(group, lexicon, stretch, *offsets)

    def usage(self) -> Iterator[Ref]:
        """Each group's summary of the open slice, then the heartbeat graph if there are graphs."""
        yield from (self._usage(group).summary.remote(group) for group in self._groups)
        if self._graph:
            yield self._graph.heartbeat.remote()

    def close_slice(self) -> list[Ref]:
        return [actor.close_slice.remote() for actor in (*self._keepers.values(), *self._usages)]

    def renew_basis(self, number: int) -> list[Ref]:
        vectors = list(self.vectors(basis.MOST_WORDS))
        return [usage.renew.remote(number, *vectors) for usage in self._usages]

    def tokens(self) -> Ref:
        """The tokens counted in all, and in the open slice."""
        return self._ingest.tokens.remote()

    def blocks_learned(self) -> list[Ref]:
        return [learner.blocks_learned.remote() for learner in self._learners]

    def parts(self) -> dict[str, tuple[Any, tuple[Any, ...]]]:
        """The parts of a checkpoint but the bases, each with its actor and what that calls it."""
        parts: dict[str, Any] = {name: (actor, ()) for name, actor in self._keepers.items()}
        for group in self._groups:
            parts |= {f"{table}{group}": (self._shard(group), (group, table)) for table in (INPUT, OUTPUT)}
            parts[f"usage{group}"] = self._usage(group), (group,)
        return parts

    def states(self) -> Iterator[Ref]:
        """Those of `parts`, then the bases."""
        yield from (actor.state.remote(*name) for actor, name in self.parts().values())
        yield self._usages[0].bases.remote()

    def restore(self, states: dict[str, State]) -> Iterator[Ref]:
        if given := states.get(GIVEN):
            for group in self._groups:
                yield self._shard(group).start_from.remote(
                    group, given["vectors"][group :: len(self._groups)]
                )
            yield self._ingest.start_from.remote(given["words"])
            return
        yield from (actor.restore.remote(*name, states[part]) for part, (actor, name) in self.parts().items())
        yield from (usage.restore_bases.remote(states[BASES]) for usage in self._usages)
