"""glibc's allocator, tuned for the processes that driftvec owns."""

import contextlib
import ctypes

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def keep_freed_memory() -> None:
    """Every round allocates the same large arrays. glibc would give each back, and fault it in again."""
    with contextlib.suppress(AttributeError):
        for option, value in ((_M_MMAP_THRESHOLD, 32 << 20), (_M_TRIM_THRESHOLD, 128 << 20)):
            ctypes.CDLL(None).mallopt(option, value)
