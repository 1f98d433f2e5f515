"""Readying the process for a command that measures contexts, and so imports numba."""

import contextlib
import sys
from collections.abc import Iterator


@contextlib.contextmanager
def measures_contexts() -> Iterator[None]:
    """Where SciPy is installed, numba imports its linear algebra, which no kernel uses.

    That would be a fifth of the time of `senses`. Python refuses to import a module that is listed as None.
    """
    is_hidden = sys.modules.setdefault("scipy", None) is None  # pyright: ignore[reportArgumentType]
    try:
        yield
    finally:
        if is_hidden:
            del sys.modules["scipy"]
