"""Telling a user how to carry on after a run has been cut short."""

import contextlib
import errno
import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ..errors import CutShortError, TransientError
from ..runtime.limits import is_out_of_memory, out_of_memory


@dataclass
class Restart:
    """How to carry on. No other place says so, because the same command may erase what has been learned."""

    has_overwritten: bool = False  # --overwrite has done its work, and would do it again

    def advice(self) -> str:
        if self.has_overwritten:
            return "To carry on, run the command without --overwrite, which would erase the store again"
        return "To carry on, run the same command again"

    @contextlib.contextmanager
    def advising(self, store: Path) -> Iterator[None]:
        """Raise a failure that a new run may get past as a `TransientError` that has the advice."""
        try:
            with _naming_lack_of_memory():
                yield
        except TransientError as error:
            if isinstance(error, CutShortError) or self.has_overwritten:
                raise TransientError(f"{error}. {self.advice()}") from None
            raise
        except (OSError, sqlite3.OperationalError) as error:
            if _is_disk_full(error):
                raise TransientError(
                    f"the disk of {store} is full, so make room. The store is as it was at the last "
                    f"checkpoint. {self.advice()}"
                ) from None
            raise


@contextlib.contextmanager
def _naming_lack_of_memory() -> Iterator[None]:
    try:
        yield
    except (MemoryError, OSError) as error:
        if is_out_of_memory(error):
            raise out_of_memory() from None
        raise


def _is_disk_full(error: OSError | sqlite3.OperationalError) -> bool:
    if isinstance(error, OSError):
        return error.errno in (errno.ENOSPC, errno.EDQUOT)
    return getattr(error, "sqlite_errorname", None) == "SQLITE_FULL"
