"""A `Timeline` that a running daemon answers, through Ray Client."""

import contextlib
import functools
import logging
import socket
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

from ..errors import DriftvecError, TransientError, UnknownWordError
from ..runtime.listening import split_address
from ..timeline import PathLike, Timeline
from .actor import ACTOR_NAME, QUESTIONS

_WRITING = ("export", "report")


def connect(address: str, name: str = "driftvec") -> "RemoteTimeline":
    """Ask the daemon that has this `--name`, at an address such as `ray://127.0.0.1:10001`."""
    return RemoteTimeline(address, name)


class RemoteTimeline(Timeline):
    """It follows the daemon without `refresh`, through its restarts too. Files are those of this machine."""

    def __init__(self, address: str, name: str) -> None:
        complaint = f"{address!r} must be ray://HOST:PORT"
        if not address.startswith("ray://"):
            raise DriftvecError(complaint)
        self._host_and_port = split_address(address.removeprefix("ray://").rstrip("/"), complaint)
        self._address, self._name = address.rstrip("/"), name
        self._context: Any = None
        self._connect()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if self._context is not None:
            context, self._context, self._actor = self._context, None, None
            with contextlib.suppress(Exception):
                context.disconnect()

    def refresh(self) -> None:
        pass

    @property
    def slices(self) -> list[str]:
        return self._ask("slices")

    def eval(self, measure: str, *files: PathLike, **keywords: Any) -> list[dict[str, Any]]:  # pyright: ignore[reportIncompatibleMethodOverride]
        sent = [(str(file), Path(file).read_bytes()) for file in files]
        rows = self._ask("_eval", measure, sent, keywords)
        for row in rows:
            if "file" in row:
                row["file"] = str(files[int(Path(row["file"]).parent.name)])
        return rows

    def _connect(self, tries: int = 3) -> None:
        import ray

        try:
            socket.create_connection(self._host_and_port, timeout=10).close()
            self._context = ray.init(
                self._address, allow_multiple=True, log_to_driver=False, logging_level=logging.ERROR
            )
            with self._context:
                self._actor: Any = ray.get_actor(ACTOR_NAME, namespace=self._name)
        except ValueError:
            self.close()
            raise TransientError(f"no daemon at {self._address} is named {self._name!r}") from None
        except Exception as error:
            self.close()
            # A head starts a server for each client, and now and then that dies as it starts.
            if isinstance(error, ConnectionAbortedError) and tries > 1:
                return self._connect(tries - 1)
            raise TransientError(f"cannot connect to {self._address}: {error}") from None

    def _ask(self, question: str, *arguments: Any, **keywords: Any) -> Any:
        import ray
        from ray.exceptions import RayTaskError

        for is_last_try in (self._context is None, True):
            if self._context is None:
                self._connect()
            context: Any = self._context
            try:
                with context:
                    return ray.get(getattr(self._actor, question).remote(*arguments, **keywords))
            except RayTaskError as error:
                kind = {LookupError: UnknownWordError, ValueError: DriftvecError}.get(type(error.cause))
                raise (kind(str(error.cause)) if kind else error.cause) from None
            except Exception as error:
                self.close()
                if is_last_try:
                    raise TransientError(f"the daemon at {self._address} does not answer: {error}") from None


def _method(question: str) -> Callable[..., Any]:
    def ask(self: RemoteTimeline, *arguments: Any, **keywords: Any) -> Any:
        return self._ask(question, *arguments, **keywords)

    def write(self: RemoteTimeline, out: PathLike, *arguments: Any, **keywords: Any) -> Any:
        answer, content = self._ask("_write", question, *arguments, **keywords)
        path = Path(out).expanduser()
        path.write_bytes(content)
        return answer | {"file": str(path)}

    return functools.wraps(getattr(Timeline, question))(write if question in _WRITING else ask)


for _question in set(QUESTIONS) - set(vars(RemoteTimeline)):
    setattr(RemoteTimeline, _question, _method(_question))
