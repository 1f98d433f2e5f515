"""Several actors in the process of one Ray actor, which is their *host*.

A process costs a second of imports and a hundred megabytes. In a host each actor has a thread and a queue of
its own (a concurrency group, to Ray). So it runs its calls in order, and never waits behind another actor,
just as if it had the process to itself. The kernels release the GIL.

A result that is only for another actor of the same host need not be copied through Ray's object store. It
stays in the process, and Ray carries a *ticket* in its place.
"""

import contextlib
import gc
import itertools
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import ray
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from .allocator import keep_freed_memory

# An actor's class, and the arguments of its constructor.
Recipe = tuple[type, tuple[Any, ...]]


_PULSE_THREAD = "pulse"


@dataclass(frozen=True)
class Pulse:
    """What a host is doing."""

    finished: int  # calls, since it started
    running: dict[str, float]  # the processor seconds of each call under way, by "actor.method"


@dataclass(frozen=True)
class _Running:
    method: str
    clock: int  # the id of the clock of its thread's processor time
    started: float  # on that clock


@dataclass(frozen=True)
class _Ticket:
    """The call that is given this as an argument gets the result instead, once."""

    number: int


class Host:
    """This is the class that Ray sees. It runs in the actors' process."""

    def __init__(self, recipes: dict[str, Recipe]) -> None:
        gc.freeze()  # or the collector would keep searching all that Ray and numba imported
        keep_freed_memory()
        self._recipes = recipes
        self._actors: dict[str, Any] = {}
        self._running: dict[str, _Running] = {}
        self._finished = dict.fromkeys(recipes, 0)
        self._staying: dict[_Ticket, Any] = {}
        self._tickets = map(_Ticket, itertools.count())

    def call(self, name: str, method: str, *arguments: Any) -> Any:
        values = [self._staying.pop(own) if isinstance(own, _Ticket) else own for own in arguments]
        with self._working(name, method) as actor:
            return getattr(actor, method)(*values)

    def call_for_tickets(self, count: int, name: str, method: str, *arguments: Any) -> Any:
        """As `call`, with a ticket in place of each of the method's `count` results."""
        returned = self.call(name, method, *arguments)
        results = [returned] if count == 1 else returned
        tickets = [next(self._tickets) for _ in results]
        self._staying.update(zip(tickets, results, strict=True))
        return tickets[0] if count == 1 else tickets

    def apply(self, name: str, function: Callable[..., Any], *arguments: Any) -> Any:
        with self._working(name, function.__name__) as actor:
            return function(actor, *arguments)

    def pulse(self) -> Pulse:
        """This has a thread of its own, so it answers while the actors work."""
        running = {
            f"{name}.{call.method}": time.clock_gettime(call.clock) - call.started
            for name, call in self._running.copy().items()
        }
        return Pulse(sum(self._finished.values()), running)

    @contextlib.contextmanager
    def _working(self, name: str, method: str) -> Iterator[Any]:
        """Give the actor, and note the call for `pulse`."""
        clock = time.pthread_getcpuclockid(threading.get_ident())
        self._running[name] = _Running(method, clock, time.clock_gettime(clock))
        try:
            # An actor is made at its first call. Its constructor may compile, and that too needs a pulse.
            if name not in self._actors:
                kind, arguments = self._recipes[name]
                self._actors[name] = kind(*arguments)
            yield self._actors[name]
        finally:
            self._finished[name] += 1
            del self._running[name]


@dataclass
class HostProcess:
    """The driver's side of a host. Add its actors, start it, and then call them."""

    node: str | None  # the id of the node to run on, or None on an embedded Ray
    recipes: dict[str, Recipe] = field(default_factory=dict)
    handle: Any = None  # Ray's

    def add(self, kind: type, arguments: tuple[Any, ...]) -> "Hosted":
        number = sum(other is kind for other, _ in self.recipes.values())
        name = f"{kind.__name__}{number or ''}"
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
        options["concurrency_groups"] = dict.fromkeys([*self.recipes, _PULSE_THREAD], 1)
        self.handle = ray.remote(**options)(host_class).remote(self.recipes)

    @property
    def title(self) -> str:
        return "+".join(dict.fromkeys(kind.__name__ for kind, _ in self.recipes.values()))

    def pulse(self) -> Any:
        """The reference to its `Pulse`."""
        return self.handle.pulse.options(concurrency_group=_PULSE_THREAD).remote()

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
    stays: bool = False

    def options(self, num_returns: int = 1, only_for: Hosted | None = None) -> "_Method":
        """only_for: each result will be given to one call of this actor, and be used for nothing else."""
        stays = only_for is not None and only_for._host is self.host
        return _Method(self.host, self.actor, self.name, num_returns, stays)

    def remote(self, *arguments: Any) -> Any:
        handle, options = self.host.handle, {"concurrency_group": self.actor, "num_returns": self.num_returns}
        if self.stays:
            call = handle.call_for_tickets.options(**options)
            return call.remote(self.num_returns, self.actor, self.name, *arguments)
        return handle.call.options(**options).remote(self.actor, self.name, *arguments)
