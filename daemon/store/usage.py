"""The part of a snapshot that says how its words were used, and the examples that go with it."""

import numpy as np

from ...actors.shared.messages import Heartbeat, Lexicon, State
from .arrayfile import Arrays

_FULL_SCALE = 32767


def places_in(lexicon: Lexicon, rows: np.ndarray) -> np.ndarray:
    """int32: each model row's row in the snapshot, or -1."""
    places = np.full(max(rows.max(initial=-1), lexicon.rows.max(initial=-1)) + 1, -1, np.int32)
    places[lexicon.rows] = np.arange(len(lexicon.rows))
    return places[rows]


def usage_arrays(lexicon: Lexicon, summaries: list[State]) -> Arrays:
    """Sorted by key, from each group's summary."""

    def joined(name: str, *lane: int) -> np.ndarray:
        return np.concatenate([summary[name][:, *lane] for summary in summaries]).take(order, axis=0)

    order = np.argsort(np.concatenate([summary["keys"] for summary in summaries]))
    yield from ((f"usage_{name}", joined(name)) for name in ("keys", "documents", "contexts"))
    yield "usage_rows", places_in(lexicon, joined("rows"))
    numbers, lanes = np.unique(summaries[0]["bases"], return_index=True)
    for number, lane in zip(numbers.tolist(), lanes.tolist(), strict=True):
        yield from ((f"usage_{name}{number}", joined(name, lane)) for name in ("means", "changes"))
    yield "usage_bases", numbers


def example_arrays(lexicon: Lexicon, summaries: list[State]) -> Arrays:
    rows = places_in(lexicon, np.concatenate([summary["quoted_rows"] for summary in summaries]))
    yield "rows", rows[rows >= 0]
    yield (
        "passages",
        np.concatenate([summary["passages"] for summary in summaries]).compress(rows >= 0, axis=0),
    )


def heartbeat_arrays(lexicon: Lexicon, heartbeat: Heartbeat) -> Arrays:
    ends = places_in(lexicon, heartbeat.ends)
    shown = (ends >= 0).all(axis=1)
    return [("pulse_ends", ends[shown]), ("pulse_rises", heartbeat.rises[shown])]


def summed(means: np.ndarray, contexts: np.ndarray) -> np.ndarray:
    """float32 sums, from the int16 means that a snapshot keeps."""
    return means * (contexts / _FULL_SCALE).astype(np.float32)[:, None]
