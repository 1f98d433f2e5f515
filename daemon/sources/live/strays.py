"""Backdated documents at the start of a stream.

Later on, a backdated document is simply late. At the start no slice has been reached yet, so it would get one
of its own, with a snapshot that means nothing. A stray is alone in its slice, and lies far before the
documents that follow it. A thin stream, such as one speech a year, has gaps throughout and so no strays.
"""

from itertools import chain, islice
from statistics import median_low

from .clock import CURRENT_SECONDS
from .waiting import Waiting

_MOST_STRAYS = 4
_LEAST_WITNESSES, _MOST_WITNESSES = 4, 101  # the documents that strays are compared with
_GAP_TO_SPREAD = 10


def first_slice_after_strays(waiting: Waiting, now: float) -> int:
    """The first slice to open, of those for which documents wait. Any before it hold only strays."""
    slices = sorted(waiting.by_slice)
    first = slices[0]
    for place, slice_ in enumerate(slices[:-1][:_MOST_STRAYS], 1):
        documents = waiting.by_slice[slice_]
        if len(documents) > 1:
            break
        later = chain.from_iterable(waiting.by_slice[own] for own in slices[place:])
        witnesses = [document.origin.time for document in islice(later, _MOST_WITNESSES)]
        if _lies_far_before(documents[0].origin.time, witnesses, now):
            first = slices[place]
    return first


def _lies_far_before(date: int, witnesses: list[int], now: float) -> bool:
    earliest = min(witnesses)
    # One witness will do if the clock bears it out.
    if len(witnesses) < _LEAST_WITNESSES and earliest < now - CURRENT_SECONDS:
        return False
    spread = median_low(witnesses) - earliest
    return earliest - date > max(_GAP_TO_SPREAD * spread, CURRENT_SECONDS)
