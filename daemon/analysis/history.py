"""One word through all the slices."""

from typing import Any

import numpy as np

from ..store.reader import Reader
from .context_sums import ContextSums, is_warm_up, key_of

_EXAMPLES = 3


def history(reader: Reader, word: str, k: int) -> list[dict[str, Any]]:
    found = {snapshot: row for snapshot, (row,) in reader.slices_with(word)}
    keys = [key for snapshot, row in found.items() for key in key_of(snapshot, row)]
    snapshots = list(found)
    sums = ContextSums(snapshots, np.array(keys[:1] or [0], np.uint64))
    curves, [points] = [curve[:, 0].tolist() for curve in sums.curves()], sums.change_points()

    def examples(span: range) -> list[str]:
        passages: list[str] = []
        for index in span:
            if len(passages) < _EXAMPLES:
                passages += reader.examples(snapshots[index].name, found[snapshots[index]])
        return passages[:_EXAMPLES]

    rows = []
    for index, (snapshot, row) in enumerate(found.items()):
        score, effect, p_value = (None if np.isnan(curve[index]) else curve[index] for curve in curves)
        sides = {"before": range(index - 1, -1, -1), "after": range(index, len(snapshots))}
        rows.append(
            {
                "slice": snapshot.name,
                "count": int(snapshot.counts[row]),
                "neighbors": [
                    snapshot.word(near) for near, _ in snapshot.nearest(snapshot.unit(row), k, skip=[row])
                ],
                "drift": score,
                "effect": effect,
                "p_value": p_value,
                "warm_up": is_warm_up(snapshot),
                "change_point": index in points,
                "examples": {side: examples(span) if index in points else [] for side, span in sides.items()},
            }
        )
    return rows
