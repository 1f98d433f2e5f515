"""Working out one reply, in a thread of the server or in a worker process."""

import functools
import json
from dataclasses import dataclass, field
from http import HTTPStatus
from pathlib import Path
from typing import Any, Self

from ...errors import DamagedError, DriftvecError, TransientError, UnknownWordError
from ...runtime.numba_start import load_numba
from ...store import reader
from ...store.following import Follower
from ...store.layout import MANIFEST
from ..catalogue import QUESTIONS
from ..explorer.overview import MOST_SLICES


@dataclass(frozen=True)
class Reply:
    status: HTTPStatus
    body: bytes  # JSON
    commit: str | None = None
    notes: list[str] = field(default_factory=list)

    @classmethod
    def refusal(cls, status: HTTPStatus, message: object, commit: str | None = None) -> Self:
        return cls(status, json.dumps({"error": str(message)}).encode(), commit)


_follower = functools.cache(Follower)  # one for each store


def newest_commit_name(store: Path) -> str | None:
    """None if the store cannot be read. `answer` says why."""
    try:
        return _follower(store).newest().name
    except (DriftvecError, OSError):
        return None


def answer(store: Path, question: str, arguments: dict[str, Any]) -> Reply:
    if not (store / MANIFEST).exists():
        return Reply.refusal(HTTPStatus.SERVICE_UNAVAILABLE, "the store has no commit yet. Try again soon")
    name = None
    try:
        commit = _follower(store).newest()
        name = commit.name
        found = QUESTIONS[question].json_answer(commit.reader, arguments)
        return Reply(HTTPStatus.OK, json.dumps(found.rows, separators=(",", ":")).encode(), name, found.notes)
    except UnknownWordError as error:
        return Reply.refusal(HTTPStatus.NOT_FOUND, error, name)
    except reader.DeletedError as error:
        return Reply.refusal(HTTPStatus.SERVICE_UNAVAILABLE, f"{error}. Try again", name)
    except TransientError as error:
        return Reply.refusal(HTTPStatus.SERVICE_UNAVAILABLE, error, name)
    except (DamagedError, OSError) as error:
        return Reply.refusal(HTTPStatus.INTERNAL_SERVER_ERROR, error, name)
    except DriftvecError as error:
        return Reply.refusal(HTTPStatus.BAD_REQUEST, error, name)


def warm_up(store: Path, question: str, arguments: dict[str, Any]) -> None:
    """Ask about a word as its page does, so that the first reader waits for no import, kernel or checksum."""
    load_numba()
    if newest_commit_name(store) is None:
        return
    current = _follower(store).newest().reader
    entries = current.manifest.slices[-MOST_SLICES:]
    if entries and entries[-1].words:
        word = current.load(entries[-1]).word(entries[-1].words // 10)  # The commonest would take seconds.
        answer(store, question, arguments | {"word": word, "span": reader.span_name(entries)})
