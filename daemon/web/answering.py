"""Working out one reply, in a thread of the server or in a worker process."""

import contextvars
import functools
import json
import logging
from dataclasses import dataclass, field
from http import HTTPStatus
from pathlib import Path
from typing import Any, Self

from .. import timeline
from ..errors import DamagedError, DriftvecError, UnknownWordError
from ..explorer.overview import MOST_SLICES
from ..serving.following import Commit, Follower
from ..store import reader
from ..store.layout import MANIFEST
from .routes import ROUTES


@dataclass(frozen=True)
class Reply:
    status: HTTPStatus
    body: bytes  # JSON
    commit: str | None = None
    notes: list[str] = field(default_factory=list)

    @classmethod
    def refusal(cls, status: HTTPStatus, message: object, commit: str | None = None) -> Self:
        return cls(status, json.dumps({"error": str(message)}).encode(), commit)


def as_json(value: object) -> bytes:
    return json.dumps(value, separators=(",", ":")).encode()


_notes: contextvars.ContextVar[list[str]] = contextvars.ContextVar("notes")


def _take_note(record: logging.LogRecord) -> bool:
    """What a command would say beside its answer goes to whoever asked, and not to the server's log."""
    notes = _notes.get(None)
    if notes is not None:
        notes.append(record.getMessage().removeprefix("Note: "))
    return notes is None


timeline.log.addFilter(_take_note)
reader.log.addFilter(_take_note)


@functools.cache
def _follower(store: Path) -> Follower:
    return Follower(store)


def newest_commit(store: Path) -> Commit:
    return _follower(store).newest()


def newest_commit_name(store: Path) -> str | None:
    """None if the store cannot be read. `answer` says why."""
    try:
        return newest_commit(store).name
    except (DriftvecError, OSError):
        return None


def answer(store: Path, path: str, arguments: dict[str, Any]) -> Reply:
    if not (store / MANIFEST).exists():
        return Reply.refusal(HTTPStatus.SERVICE_UNAVAILABLE, "the store has no commit yet. Try again soon")
    name, notes = None, []
    outer_notes = _notes.set(notes)
    try:
        commit = newest_commit(store)
        name = commit.name
        return Reply(HTTPStatus.OK, as_json(ROUTES[path].answer(commit, **arguments)), name, notes)
    except UnknownWordError as error:
        return Reply.refusal(HTTPStatus.NOT_FOUND, error, name)
    except reader.DeletedError as error:
        return Reply.refusal(HTTPStatus.SERVICE_UNAVAILABLE, f"{error}. Try again", name)
    except (DamagedError, OSError) as error:
        return Reply.refusal(HTTPStatus.INTERNAL_SERVER_ERROR, error, name)
    except DriftvecError as error:
        return Reply.refusal(HTTPStatus.BAD_REQUEST, error, name)
    finally:
        _notes.reset(outer_notes)


def warm_up(store: Path) -> None:
    """Ask as a word's page does, so that the first reader waits for no import, kernel or checksum."""
    from ...actors.text.words import Words

    Words.of(["warm"])  # Loading any kernel has numba import all that it needs, which a new store allows too.
    if newest_commit_name(store) is None:
        return
    current = newest_commit(store).reader
    entries = current.manifest.slices[-MOST_SLICES:]
    if entries and entries[-1].words:
        arguments = {"word": current.load(entries[-1]).word(0), "span": reader.span_name(entries)}
        answer(store, "/api/history", arguments)
        answer(store, "/api/senses", arguments)
