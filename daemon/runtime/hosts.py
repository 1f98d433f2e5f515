"""Several actors in the process of one Ray actor, which is their *host*.

A process costs a second of imports and a hundred megabytes. In a host each actor has a thread and a queue of
its own (a concurrency group, to Ray). So it runs its calls in order, and never waits behind another actor,
just as if it had the process to itself. The kernels release the GIL.
"""

import gc
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import ray
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from .allocator import keep_freed_memory

# An actor's class, and the arguments of its constructor.
Recipe = tuple[type, tuple[Any, ...]]


class Host:
    """This is the class that Ray sees. It runs in the actors' process."""

    def __init__(self, recipes: dict[str, Recipe]) -> None:
        gc.freeze()  # or the collector would keep searching all that Ray and numba imported
        keep_freed_memory()
        self._actors = {name: kind(*arguments) for name, (kind, arguments) in recipes.items()}

    def call(self, name: str, method: str, *arguments: Any) -> Any:
        return getattr(self._actors[name], method)(*arguments)

    def apply(self, name: str, function: Callable[..., Any], *arguments: Any) -> Any:
        return function(self._actors[name], *arguments)


@dataclass
class HostProcess:
    """The driver's side of a host. Add its actors, start it, and then call them."""

    node: str | None  # the id of the node to run on, or None on an embedded Ray
    recipes: dict[str, Recipe] = field(default_factory=dict)
    handle: Any = None  # Ray's

    def add(self, kind: type, arguments: tuple[Any, ...]) -> "Hosted":
        name = f"{kind.__name__}{len(self.recipes)}"
        self.recipes[name] = kind, arguments
        return Hosted(self, name)

    def start(self) -> None:
        # An actor that asked for a CPU might never be placed on a small machine.
        options: dict[str, Any] = {"num_cpus": 0, "enable_task_events": False}
        if self.node:
            # Ray ignores a soft affinity for an actor that asks for nothing, and places it at random.
            options["scheduling_strategy"] = NodeAffinitySchedulingStrategy(self.node, soft=False)
        # Ray names the process after the class, so `ps` shows `ray::Learner+Shard`.
        host_class = type(self.title, (Host,), {})
        threads = dict.fromkeys(self.recipes, 1)
        self.handle = ray.remote(concurrency_groups=threads, **options)(host_class).remote(self.recipes)

    @property
    def title(self) -> str:
        return "+".join(dict.fromkeys(kind.__name__ for kind, _ in self.recipes.values()))

    def kill(self) -> None:
        ray.kill(self.handle)


@dataclass(frozen=True)
class Hosted:
    """The handle of one actor in a host. It is used as Ray's are: `actor.method.remote(...)`."""

    _host: HostProcess
    _name: str

    def __getattr__(self, method: str) -> "_Method":
        return _Method(self._host, self._name, method)

    def apply(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """Run `function(actor, *arguments)` in the actor's thread, in its turn among the calls."""
        apply = self._host.handle.apply.options(concurrency_group=self._name)
        return apply.remote(self._name, function, *arguments)


@dataclass(frozen=True)
class _Method:
    host: HostProcess
    actor: str
    name: str
    num_returns: int = 1

    def options(self, num_returns: int) -> "_Method":
        return _Method(self.host, self.actor, self.name, num_returns)

    def remote(self, *arguments: Any) -> Any:
        call = self.host.handle.call.options(concurrency_group=self.actor, num_returns=self.num_returns)
        return call.remote(self.actor, self.name, *arguments)
