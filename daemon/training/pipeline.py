"""The actors, and the order of calls among them.

Nothing here waits. Each call is handed the references that earlier calls returned, so arrays go from actor
to actor without passing through the driver. An actor runs one caller's calls in the order they were made.
That alone makes each round see the rows that the round before gave back. It also means that states asked
for between two rounds fit together, although the actors reach that point at different times.
"""

import functools
import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from ...actors.concordance import Concordance
from ...actors.drift import basis
from ...actors.graph import Graph
from ...actors.ingest import Ingest
from ...actors.learner import Learner
from ...actors.sampler import Sampler
from ...actors.shard import Shard
from ...actors.shared.messages import INPUT, OUTPUT, State, Texts
from ...actors.shared.origin import Origins
from ...actors.shared.settings import Settings
from ...actors.tree import Tree
from ...actors.usage import Usage
from ..run_status import Observation
from ..runtime.batches import Outbox
from ..runtime.hosts import HostProcess, Recipe
from .layout import Layout

Ref = Any  # Ray's reference to a call's result, or a promise: see `runtime.batches`
Actor = Any  # the handle of an actor: see `runtime.hosts`

_LARGE_TABLE = 32_000_000  # numbers
_SMALL_ROUND = 250_000  # tokens. Below that, Ray's cost for sending a round alone would show
_LEAST_LOAD = 1 / 6  # of a round, however small it is


def _singles(settings: Settings, watch: list[str]) -> dict[str, Recipe]:
    """The class and the arguments of each actor of which this model has just one.

    Each has `state`, `restore` and `close_slice`. Its name here is that of its part of a checkpoint, and of
    its stage in the metrics, so it must not change.
    """
    singles: dict[str, Recipe] = {"ingest": (Ingest, (settings, watch))}
    if settings.graph:
        singles["graph"] = Graph, (settings,)
    if settings.objective == "hs":
        singles["tree"] = Tree, (settings, time.thread_time)
    return singles


@dataclass(frozen=True)
class Part:
    """A piece of the actors' state that a checkpoint holds under one name."""

    state: Callable[[], Ref]  # asks for it
    restore: Callable[[State], list[Ref]]  # puts it back

    @classmethod
    def of(cls, actor: Actor, *which: Any) -> "Part":
        """which: the first arguments of the actor's `state` and `restore`, if it has several parts."""
        return cls(
            functools.partial(actor.state.options(is_view=True).remote, *which),
            lambda state: [actor.restore.remote(*which, state)],
        )


def _observe(actor: Any, stage: str, number: int) -> Observation:
    """Runs in the actor's thread."""
    statistics = actor.statistics() if hasattr(actor, "statistics") else {}
    return Observation(stage, number, time.thread_time(), statistics)


class Pipeline:
    def __init__(self, settings: Settings, layout: Layout, watch: list[str]) -> None:
        self.settings, self._groups = settings, range(settings.groups)
        self._layout = layout
        # With large tables memory matters more than time, and as little as possible is in transit at once.
        self.is_large = settings.max_vocab * settings.dim > _LARGE_TABLE
        # A bundle is some groups that always go to the same shard and learner, and so travel as one object.
        bundles = math.lcm(layout.learners, layout.shards)
        if self.is_large or settings.groups % bundles:
            bundles = settings.groups
        self._bundles = [self._groups[bundle::bundles] for bundle in range(bundles)]
        # The groups whose usage is measured: all, or none if there is no usage actor.
        self.usage_groups = self._groups if layout.usages else range(0)

        self._actors: list[tuple[str, Actor]] = []  # each with its stage
        self.outbox = Outbox()
        self._hosts: dict[str, HostProcess] = {}
        self._singles = {
            name: self._start(name, kind, 0, *arguments)
            for name, (kind, arguments) in _singles(settings, watch).items()
        }
        self._ingest = self._singles["ingest"]
        self._graph = self._singles.get("graph")
        self._tree = self._singles.get("tree")
        self._samplers = [self._start("sampler", Sampler, n, settings) for n in range(layout.samplers)]
        self._concordances = [
            self._start("concordance", Concordance, n, settings, watch)
            for n in range(layout.samplers if settings.examples else 0)
        ]
        self._slices_closed = 0
        self._learners = [self._start("learner", Learner, n, settings) for n in range(layout.learners)]
        self._shards = [
            self._start("shard", Shard, n, settings, self._groups[n :: layout.shards])
            for n in range(layout.shards)
        ]
        self._usages = [
            self._start("usage", Usage, n, settings, self._groups[n :: layout.usages])
            for n in range(layout.usages)
        ]
        self.hosts = list(self._hosts.values())
        for host in self.hosts:
            host.start()

    def _start(self, stage: str, kind: type, number: int, *arguments: Any) -> Actor:
        """number: which of the stage's actors this is."""
        layout = self._layout
        host = layout.host_of(stage, number)
        if host not in self._hosts:
            self._hosts[host] = HostProcess(host, self.outbox, layout.placement_of(stage, number))
        actor = self._hosts[host].add(layout.name_of(stage, number), kind, arguments)
        self._actors.append((stage, actor))
        return actor

    def close(self) -> None:
        for host in self.hosts:
            host.kill()

    def _shard(self, group: int) -> Actor:
        return self._shards[group % len(self._shards)]

    def _usage(self, group: int) -> Actor:
        return self._usages[group % len(self._usages)]

    def _learner(self, group: int) -> Actor:
        return self._learners[group % len(self._learners)]

    def _sampler(self, round_number: int) -> Actor:
        return self._samplers[round_number % len(self._samplers)]

    # Learning. A round has ended when the references that it returned are ready.

    def learn(
        self, number: int, texts: list[bytes], origins: Origins, ends_mini_batch: bool, factor: float = 1
    ) -> tuple[list[Ref], Ref | None]:
        """The first pass over the text of round `number`, at `factor` times the rate.

        If any of the text is late, the second result is the `LateText` of each slice.
        """
        sampler = self._sampler(number)
        chunk = sampler.tokenize.remote(Texts.of(texts))
        is_late = origins.is_late if origins.is_late.any() else None
        round_ = self._ingest.admit.remote(number, chunk, is_late)
        late_text = None if is_late is None else sampler.late_text.remote(chunk, origins)
        counted = [usage.count.remote(chunk, round_) for usage in self._usages]
        if self._concordances:
            concordance = self._concordances[number % len(self._concordances)]  # beside the sampler
            counted.append(concordance.add.remote(chunk, round_, origins))
        replay = None
        if self._graph is not None:
            replay = self._graph.advance.remote(round_, sampler.count_edges.remote(round_), ends_mini_batch)
        return counted + self._train(sampler, round_, replay, factor), late_text

    def load_of(self, tokens: float) -> float:
        """For `Agenda.add_round`. A round may bring a snapshot, so the size of the table counts too."""
        settings = self.settings
        of_text = tokens / min(_SMALL_ROUND, settings.round_tokens)
        of_table = settings.max_vocab * settings.dim / _LARGE_TABLE
        return min(1, max(of_text, of_table, _LEAST_LOAD))

    def buffered_tokens(self) -> Ref:
        """How many tokens a further pass over the open slice takes."""
        return self._ingest.buffered_tokens.remote()

    def revisit(self, number: int, index: int, factor: float = 1) -> list[Ref]:
        """A round of a further pass. `number` is its place among all rounds, and `index` in the pass."""
        return self._train(self._sampler(number), self._ingest.revisit.remote(number, index), None, factor)

    def _train(self, sampler: Actor, round_: Ref, replay: Ref | None, factor: float) -> list[Ref]:
        """The block schedule. In step s, output group g meets input group g + s, so no row is shared.

        Of B bundles, bundle b has every group g with g mod B = b. B divides the number of groups, so in step
        s the outputs of bundle b meet the inputs of bundle b + s.
        """
        count = len(self._bundles)
        bundles = range(count)

        # Draw the samples. A plan names the rows that they touch, and a column has those of an output group.
        codes = self._tree.advance.remote(round_) if self._tree is not None else None
        sampled = sampler.sample.options(num_returns=2 * count).remote(round_, replay, codes, self._bundles)
        plans, columns = sampled[:count], sampled[count:]

        # Borrow those rows from the shards. The output rows stay with one learner for the round.
        # A bag averages input rows of every group, so then each learner needs a copy of them all.
        has_bags, pulled = self.settings.has_bags, []
        for bundle in bundles:
            pull = self._shard(bundle).pull.options(num_returns=2, is_lent=not has_bags)
            pulled.append(pull.remote(plans[bundle]))
        inputs = [input_rows for input_rows, _ in pulled]
        bag_inputs = inputs if has_bags else []
        rate = self.settings.rate * factor
        for bundle, (_, output_rows) in enumerate(pulled):
            self._learner(bundle).hold.remote(columns[bundle], output_rows, rate, *bag_inputs)

        # Pass the input rows from learner to learner.
        for step in range(self.settings.steps):
            for bundle in bundles:
                other = (bundle + step) % count
                train = self._learner(bundle).train.options(is_lent=True)
                inputs[other] = train.remote(step, inputs[other])

        # Give the rows back.
        outputs = [
            self._learner(bundle).release.options(is_lent=True).remote(self._bundles[bundle])
            for bundle in bundles
        ]
        return [
            self._shard(bundle).push.remote(plans[bundle], inputs[bundle], outputs[bundle])
            for bundle in bundles
        ]

    def close_slice(self) -> list[Ref]:
        self._slices_closed += 1
        actors = (*self._singles.values(), *self._concordances, *self._usages)
        return [actor.close_slice.remote() for actor in actors]

    def _joining_concordance(self) -> Actor:
        """The concordance actor that joins the open slice's passages. Each slice, another has this work."""
        return self._concordances[self._slices_closed % len(self._concordances)]

    def _concordance_shares(self) -> list[Ref]:
        """What the others have for that one."""
        joining = self._joining_concordance()
        return [actor.hand_over.remote() for actor in self._concordances if actor is not joining]

    def _restore_concordance(self, state: State) -> list[Ref]:
        joining = self._joining_concordance()
        return [actor.restore.remote(state if actor is joining else {}) for actor in self._concordances]

    def renew_basis(self, number: int) -> list[Ref]:
        """Make basis `number` of the drift test from the commonest words' vectors as they are now."""
        lexicon = self.lexicon(basis.MOST_WORDS)
        offsets = self.offsets(lexicon)
        vectors = [self.vectors(group, lexicon, slice(None), offsets) for group in self._groups]
        return [usage.renew.remote(number, lexicon, *vectors) for usage in self._usages]

    # What a snapshot is made from.

    def lexicon(self, most: int | None = None) -> Ref:
        """The words that a snapshot shows, or the `most` commonest of them."""
        return self._ingest.lexicon.remote(most)

    def offsets(self, lexicon: Ref) -> list[Ref]:
        """For each group, what its vectors have in common. Centring takes that away."""
        return [self._shard(group).offset.remote(group, lexicon) for group in self._groups]

    def vectors(self, group: int, lexicon: Ref, stretch: slice, offsets: list[Ref]) -> Ref:
        """The centred vectors of a group's words in a stretch of the lexicon."""
        return self._shard(group).vectors.remote(group, lexicon, stretch, *offsets)

    def evidence_calls(self, with_concordance: bool) -> dict[str, Callable[[], Ref]]:
        """The calls for the open slice's context sums, heartbeat graph and concordance, if it has them."""
        calls: dict[str, Callable[[], Ref]] = {}
        for group in self.usage_groups:
            calls[f"usage/{group}"] = functools.partial(self._usage(group).summary.remote, group)
        if self._graph is not None:
            calls["heartbeat"] = self._graph.heartbeat.remote
        if self._concordances and with_concordance:
            joining = self._joining_concordance()
            calls["concordance"] = lambda: joining.arrays.remote(*self._concordance_shares())
            calls["tokens_seen"] = joining.tokens_seen.remote
        return calls

    def tokens(self) -> Ref:
        """A pair: the tokens counted in all, and those in the open slice."""
        return self._ingest.tokens.remote()

    # What a checkpoint is made from.

    def parts(self) -> dict[str, Part]:
        """By the names that they have in a checkpoint's file, which must not change.

        Shards and usage actors have parts for each group, so that any number of them can load a checkpoint.
        """
        parts = {name: Part.of(actor) for name, actor in self._singles.items()}
        if self._concordances:
            parts["concordance"] = Part(
                lambda: self._joining_concordance().state.remote(*self._concordance_shares()),
                self._restore_concordance,
            )
        for group in self._groups:
            parts[f"input{group}"] = Part.of(self._shard(group), group, INPUT)
            parts[f"output{group}"] = Part.of(self._shard(group), group, OUTPUT)
        for group in self.usage_groups:
            parts[f"usage{group}"] = Part.of(self._usage(group), group)
        if self._usages:
            # Every usage actor has the same bases.
            parts["bases"] = Part(
                self._usages[0].bases.remote,
                lambda state: [usage.restore_bases.remote(state) for usage in self._usages],
            )
        return parts

    def start_from(self, given: State) -> Iterator[Ref]:
        """Load the part `GIVEN`. Each call is made as its reference is taken."""
        for group in self._groups:
            yield self._shard(group).start_from.remote(group, given["vectors"][group :: len(self._groups)])
        yield self._ingest.start_from.remote(given["words"])

    # What the monitoring and the run's summary are told.

    def observe(self) -> list[Ref]:
        """An `Observation` of each actor."""
        return [actor.apply(_observe, stage, number) for number, (stage, actor) in enumerate(self._actors)]

    def blocks_learned(self) -> list[Ref]:
        """For each learner, how many blocks of samples it has learned."""
        return [learner.blocks_learned.remote() for learner in self._learners]
