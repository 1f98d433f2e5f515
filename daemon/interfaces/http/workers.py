"""Who works out which reply, and when a question is refused because too many are waiting."""

import asyncio
import contextlib
import multiprocessing
import os
import threading
import time
from collections import Counter
from concurrent.futures import BrokenExecutor, Executor, ProcessPoolExecutor, ThreadPoolExecutor
from http import HTTPStatus
from pathlib import Path
from typing import Any

from cachetools import LRUCache

from ...questions.declaring import Cost, Question
from ...runtime.allocator import keep_freed_memory
from ..catalogue import QUESTIONS
from .answering import Reply, answer, newest_commit_name, warm_up
from .limits import REMEMBERED_BYTES, TIERS, Tier

_Key = tuple[str | None, str, str]  # the names of a commit and of a question, and the arguments
_MOST_TRIES = 10
_FIRST_OF_A_WORDS_PAGE = [("history", {"hindsight": False}), ("senses", {}), ("neighbours", {})]


class Workers:
    """Costly questions go to processes of low priority. In threads they would hold the interpreter's lock
    against the look-ups, and take the processor from learning.

    Only the event loop's thread calls this class.
    """

    def __init__(self, store: Path) -> None:
        self._store = store
        self._executors = {tier: _executor(tier) for tier in TIERS.values()}
        self._waiting: Counter[Tier] = Counter()
        self._under_way: dict[_Key, asyncio.Task[Reply]] = {}
        self._remembered = LRUCache[_Key, Reply](REMEMBERED_BYTES, _size)
        for name, arguments in _FIRST_OF_A_WORDS_PAGE:
            tier = TIERS[QUESTIONS[name].cost(arguments)]
            self._executors[tier].submit(warm_up, store, name, arguments)

    async def reply(self, question: Question[...], arguments: dict[str, Any]) -> Reply:
        """Readers who ask the same costly question of the same commit share one answer."""
        if question.cost(arguments) is Cost.LOOKUP:
            return await self._work_out(question, arguments)
        commit = await asyncio.to_thread(newest_commit_name, self._store)
        key = (commit, question.name, repr(arguments))
        if key in self._remembered:
            return self._remembered[key]
        if key not in self._under_way:
            self._under_way[key] = asyncio.create_task(self._remember(key, question, arguments))
        return await asyncio.shield(self._under_way[key])

    async def _remember(self, key: _Key, question: Question[...], arguments: dict[str, Any]) -> Reply:
        try:
            reply = await self._work_out(question, arguments)
        finally:
            del self._under_way[key]
        if reply.status is HTTPStatus.OK and _size(reply) <= REMEMBERED_BYTES:
            self._remembered[reply.commit, *key[1:]] = reply
        return reply

    async def _work_out(self, question: Question[...], arguments: dict[str, Any]) -> Reply:
        tier = TIERS[question.cost(arguments)]
        executor = self._executors[tier]
        if self._waiting[tier] >= tier.most_waiting:
            message = f"{tier.most_waiting} {tier.name} are waiting already. Try again soon"
            return Reply.refusal(HTTPStatus.TOO_MANY_REQUESTS, message)
        self._waiting[tier] += 1
        try:
            return await asyncio.wrap_future(executor.submit(answer, self._store, question.name, arguments))
        except BrokenExecutor:
            if self._executors[tier] is executor:
                self._executors[tier] = _executor(tier)
            message = "a worker died, perhaps for lack of memory. Try again"
            return Reply.refusal(HTTPStatus.SERVICE_UNAVAILABLE, message)
        finally:
            self._waiting[tier] -= 1


def _size(reply: Reply) -> int:
    return len(reply.body) + 1000  # with a guess at the question and the objects


def _executor(tier: Tier) -> Executor:
    if tier.niceness is None:
        return ThreadPoolExecutor(tier.workers)
    context = multiprocessing.get_context("spawn")
    return ProcessPoolExecutor(tier.workers, context, _start_worker, (tier.niceness,))


def _start_worker(niceness: int) -> None:
    _lower_priority(niceness)
    keep_freed_memory()
    threading.Thread(target=_end_with_the_server, daemon=True).start()


def _lower_priority(niceness: int) -> None:
    """Linux may share the processor among sessions first, each by a niceness of its own. See sched(7)."""
    os.setsid()
    new_niceness = os.nice(niceness)
    with contextlib.suppress(OSError):  # This kernel does not.
        for _ in range(_MOST_TRIES):
            try:
                Path("/proc/self/autogroup").write_text(str(new_niceness))
                return
            except BlockingIOError:  # It takes ten such changes a second, from all processes together.
                time.sleep(0.1)


def _end_with_the_server() -> None:
    if server := multiprocessing.parent_process():
        server.join()
        os._exit(0)
