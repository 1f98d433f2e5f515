"""Asking for an erasure, and waiting until whoever writes to the store has carried it out."""

import contextlib
import logging
import time
from pathlib import Path
from typing import Any

from ..store.claim import LockedError
from ..store.schema import Manifest
from ..store.writer import StoreWriter
from . import requests
from .carrying_out import carry_out_requests
from .target import Target

log = logging.getLogger(__name__)

_POLL_SECONDS = 0.2


def erase(store: Path, where: list[str], ids: list[str], words: list[str]) -> dict[str, Any]:
    """Returns how many documents lost passages, how many passages those were, and how many words went.

    The request is on disk before anything changes. If this process is killed, the next writer finishes it.
    """
    request = requests.Request(where, ids, words)
    Target(request, Manifest.read(store))  # refuses a request that cannot be meant
    file, has_said_so = requests.leave(store, request), False
    while file.exists():
        with contextlib.suppress(LockedError), StoreWriter(store) as writer:
            stored = Manifest.read(store)
            writer.begin(stored, stored.settings, stored.watch, stored.record_fields)
            carry_out_requests(writer)
            break
        if not has_said_so:
            has_said_so = True
            log.info("Waiting for the run that has the store. It will erase even if this is interrupted")
        time.sleep(_POLL_SECONDS)
    return requests.take_answer(file)
