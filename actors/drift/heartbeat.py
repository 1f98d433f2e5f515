"""The heartbeat graph, and how a snapshot keeps it.

The heartbeat graph of GDWE (Lu, Cheng, Liang and Rao 2022) is a slice's graph of co-occurrences less that of
the slice before. Readers of a store use this file too, so it must import neither numba nor Ray.
"""

from dataclasses import dataclass

import numpy as np

from ..shared.messages import Lexicon, NamedArrays, State

# The arrays' names in a snapshot. They are part of the store's format.
HEARTBEAT_ENDS, HEARTBEAT_RISES = "pulse_ends", "pulse_rises"


@dataclass(frozen=True)
class Heartbeat:
    """The graph's positive edges: the pairs of words that came together more often than in the slice before.

    The graph actor gives the ends as rows of the model. In a snapshot they are rows of that snapshot.
    """

    ends: np.ndarray  # integers (edges, 2): the rows of each edge's two words
    rises: np.ndarray  # float32 (edges,): co-occurrences in a million tokens, less those of the slice before


def heartbeat_arrays(lexicon: Lexicon, heartbeat: Heartbeat) -> list[tuple[str, np.ndarray]]:
    """The graph actor's heartbeat as a snapshot's arrays. An edge is kept if both of its words are shown."""
    ends = lexicon.places_of(heartbeat.ends)
    is_shown = (ends >= 0).all(axis=1)
    return [(HEARTBEAT_ENDS, ends[is_shown]), (HEARTBEAT_RISES, heartbeat.rises[is_shown])]


def no_heartbeat() -> State:
    """The arrays of a graph without edges."""
    return {HEARTBEAT_ENDS: np.zeros((0, 2), np.int32), HEARTBEAT_RISES: np.zeros(0, np.float32)}


def stored_heartbeat(arrays: NamedArrays) -> Heartbeat:
    """Read what `heartbeat_arrays` wrote. A store that was made without graphs has no such arrays."""
    return Heartbeat(arrays[HEARTBEAT_ENDS], arrays[HEARTBEAT_RISES])
