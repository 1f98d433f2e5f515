"""The query actor: a `Timeline` that follows the daemon, for clients that may have only Ray."""

import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from ..arguments import texts
from ..errors import DriftvecError, UnknownWordError
from ..timeline import Timeline
from .following import Follower
from .questions import QUESTIONS, Kind

ACTOR_NAME = "query"
# Of the words or texts in one question. The actor shares its machine with learning.
MOST_ITEMS, MOST_CHARACTERS = 100_000, 10_000_000
_BATCHES = {"vectors": "words", "contains": "words", "embed": "texts"}  # each one's first parameter


class Query:
    """Has a method for each of `QUESTIONS`, which the end of this file adds.

    Each answer comes from one commit of the store. Answers and errors are of builtin and numpy types, so that
    a client without driftvec can unpickle them. `connect` also calls `_write` and `_eval`, and may be of an
    older release than the daemon, so those two keep their names and arguments.
    """

    def __init__(self, store: str) -> None:
        self._follower = Follower(Path(store))

    def _current(self) -> Timeline:
        return self._follower.newest().timeline

    def _ask(self, question: str, *arguments: Any, **keywords: Any) -> Any:
        try:
            if QUESTIONS[question] is Kind.PROPERTY:
                return getattr(self._current(), question)
            if question in _BATCHES:
                _check_size(
                    _BATCHES[question], arguments[0] if arguments else keywords.get(_BATCHES[question])
                )
            return getattr(self._current(), question)(*arguments, **keywords)
        except UnknownWordError as error:
            failure = LookupError(str(error))
        except DriftvecError as error:
            failure = ValueError(str(error))
        # Raised inside `except`, it would carry the first error, which only driftvec can unpickle.
        raise failure

    def _write(self, question: str, *arguments: Any, **keywords: Any) -> tuple[Any, bytes]:
        """Answer a question that writes a file. Returns the answer and the file's content."""
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder) / "out"
            answer = self._ask(question, file, *arguments, **keywords)
            return answer, file.read_bytes()

    def _eval(self, measure: str, files: list[tuple[str, bytes]], keywords: dict[str, Any]) -> Any:
        """Evaluate on files that the client has sent, each as its name and its content.

        A file keeps its name, which tells its format. Two may have the same name, so each goes in a folder
        that is named after its place in `files`.
        """
        with tempfile.TemporaryDirectory() as folder:
            paths = []
            for place, (name, content) in enumerate(files):
                path = Path(folder, str(place), Path(name).name)
                path.parent.mkdir()
                path.write_bytes(content)
                paths.append(path)
            return self._ask("eval", measure, *paths, **keywords)


def _check_size(name: str, batch: Any) -> None:
    if isinstance(batch, Iterator):
        raise DriftvecError(f"{name} must be a string or a list of strings, not an iterator")
    items = texts(name, batch)
    if len(items) > MOST_ITEMS or sum(map(len, items)) > MOST_CHARACTERS:
        raise DriftvecError(
            f"the daemon takes at most {MOST_ITEMS:,} {name} in one question, with {MOST_CHARACTERS:,} "
            "characters in all. Ask for fewer at a time"
        )


def _method_for(question: str) -> Callable[..., Any]:
    def ask(self: Query, *arguments: Any, **keywords: Any) -> Any:
        return self._ask(question, *arguments, **keywords)

    return ask


for _question in QUESTIONS:
    setattr(Query, _question, _method_for(_question))
