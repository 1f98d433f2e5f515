"""glibc's allocator, tuned for the processes that driftvec owns."""

import contextlib
import ctypes

# The numbers of two of mallopt's options, from malloc.h.
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def keep_freed_memory() -> None:
    """Have glibc keep large blocks that are freed. Under another C library, this does nothing.

    Every round allocates the same large arrays. By default each would go back to the system when it is
    freed, and cost page faults again in the next round.
    """
    with contextlib.suppress(AttributeError):
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_THRESHOLD, 32 << 20)
        mallopt(_M_TRIM_THRESHOLD, 128 << 20)


def release_freed_memory() -> None:
    """Give the free pages in the middle of glibc's heaps back to the system. It would keep them for ever."""
    with contextlib.suppress(AttributeError):
        ctypes.CDLL(None).malloc_trim(0)
