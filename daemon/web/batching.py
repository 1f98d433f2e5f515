"""Answering together the requests for `similar` that wait at the same time.

Only the usual request is answered so: one word, in the latest slice. Any other, and any that ends in an
error, is left to `answering.py`.
"""

import asyncio
import contextlib
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from http import HTTPStatus
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..analysis.answer import Row
from ..analysis.searching import Search
from ..store.snapshot import Snapshot
from .answering import Reply, as_json, newest_commit

_MOST_AT_ONCE = 16  # Each takes 4 bytes for every word of the vocabulary.


class Question(NamedTuple):
    word: str
    k: int = 10


def usual_question(path: str, arguments: dict[str, Any]) -> Question | None:
    """None unless it is a request that `Batcher` takes."""
    given = {name: value for name, value in arguments.items() if (name, value) != ("at", "latest")}
    is_usual = path == "/api/similar" and given.keys() in ({"word"}, {"word", "k"})
    return Question(**given) if is_usual else None


class Batcher:
    """It never waits for a batch to fill. The requests that come during one search are the next batch."""

    def __init__(self, store: Path) -> None:
        self._store = store
        self._thread = ThreadPoolExecutor(1)
        self._waiting: list[tuple[Question, asyncio.Future[Reply | None]]] = []
        self._task: asyncio.Task[None] | None = None
        self._searched: tuple[Snapshot, Search] | None = None

    async def reply(self, question: Question) -> Reply | None:
        """None if it has no answer, as for an unknown word."""
        future = asyncio.get_running_loop().create_future()
        self._waiting.append((question, future))
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(self._answer_all())
        return await asyncio.shield(future)

    async def _answer_all(self) -> None:
        while self._waiting:
            questions, futures = zip(*self._waiting[:_MOST_AT_ONCE], strict=True)
            del self._waiting[:_MOST_AT_ONCE]
            replies: list[Reply | None] = [None] * len(questions)
            # Whatever goes wrong happens again when a question is asked alone, and is reported then.
            with contextlib.suppress(Exception):
                replies = await asyncio.wrap_future(self._thread.submit(self._replies, questions))
            for future, reply in zip(futures, replies, strict=True):
                future.set_result(reply)

    def _replies(self, questions: Sequence[Question]) -> list[Reply | None]:
        commit = newest_commit(self._store)
        snapshot = commit.reader.snapshot("latest")
        if self._searched is None or self._searched[0] is not snapshot:
            self._searched = snapshot, Search(snapshot.vectors)
        _, search = self._searched

        rows = {question: commit.reader.row(snapshot, question.word) for question in questions}
        known = {question: row for question, row in rows.items() if row is not None}
        replies = {}
        if known:
            units = np.array([snapshot.unit(row) for row in known.values()])
            most = max(question.k for question in known) + 1  # with the word itself
            for (question, row), found in zip(known.items(), search.nearest(units, most), strict=True):
                others = [_row(snapshot, near, score) for near, score in found if near != row]
                replies[question] = Reply(HTTPStatus.OK, as_json(others[: question.k]), commit.name)
        return [replies.get(question) for question in questions]


def _row(snapshot: Snapshot, row: int, score: float) -> Row:
    return {"word": snapshot.word(row), "score": score, "count": snapshot.count(row)}
