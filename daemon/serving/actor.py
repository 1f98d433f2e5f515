"""The query actor: a `Timeline` that follows the daemon, for clients that may have only Ray."""

import copy
import tempfile
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..errors import DriftvecError, UnknownWordError
from ..store.manifest import MANIFEST
from ..timeline import Timeline

ACTOR_NAME = "query"
QUESTIONS = [name for name in vars(Timeline) if not name.startswith("_") and name not in ("open", "refresh")]


class Query:
    """Each answer comes from one commit of the store. Answers and errors are of builtin and numpy types."""

    def __init__(self, store: str) -> None:
        self._manifest = Path(store) / MANIFEST
        self._lock = threading.Lock()
        self._version: tuple[int, int] | None = None
        self._timeline = Timeline(store)

    def _current(self) -> Timeline:
        with self._lock:
            status = self._manifest.stat()
            if (version := (status.st_ino, status.st_mtime_ns)) != self._version:
                # Other threads may be in the middle of an answer from the old one.
                timeline = copy.copy(self._timeline)
                timeline.refresh()
                self._timeline, self._version = timeline, version
            return self._timeline

    def _ask(self, question: str, *arguments: Any, **keywords: Any) -> Any:
        try:
            answer = getattr(self._current(), question)
            return answer(*arguments, **keywords) if callable(answer) else answer
        except DriftvecError as error:
            failure = (LookupError if isinstance(error, UnknownWordError) else ValueError)(str(error))
        raise failure  # Out here it has no context that a client would need driftvec to unpickle.

    def _write(self, question: str, *arguments: Any, **keywords: Any) -> tuple[Any, bytes]:
        """Answer a question that writes a file, and return the file too."""
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder) / "out"
            return self._ask(question, file, *arguments, **keywords), file.read_bytes()

    def _eval(self, measure: str, files: list[tuple[str, bytes]], keywords: dict[str, Any]) -> Any:
        """Evaluate on files that the client has sent."""
        with tempfile.TemporaryDirectory() as folder:
            paths = [Path(folder, str(number), Path(name).name) for number, (name, _) in enumerate(files)]
            for path, (_, content) in zip(paths, files, strict=True):
                path.parent.mkdir()
                path.write_bytes(content)
            return self._ask("eval", measure, *paths, **keywords)


def _method(question: str) -> Callable[..., Any]:
    def ask(self: Query, *arguments: Any, **keywords: Any) -> Any:
        return self._ask(question, *arguments, **keywords)

    return ask


for _question in QUESTIONS:
    setattr(Query, _question, _method(_question))
