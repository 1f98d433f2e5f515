"""How far the words of the newest slice have moved. A label for every word would be unbounded."""

import numpy as np

from ..query.reader import Reader

_TOP = 20
_LEAST_COUNT = 10
_PERCENTILES = (50, 90, 99)


def movement(reader: Reader) -> dict[str, dict[str, float]]:
    """Only words that were used count: the others keep their vectors, which is no sign of stability."""
    if len(reader.manifest.slices) < 2:
        return {}
    old, new = map(reader.load, reader.manifest.slices[-2:])
    old_rows = old.rows_of(new.words())
    rows = np.flatnonzero((old_rows >= 0) & (new.counts > 0))
    distances = np.full(len(old_rows), np.nan)
    distances[rows] = 1 - np.einsum("wd,wd->w", old.units(old_rows[rows]), new.units(rows))
    watched = {word: row for word in reader.manifest.watch if (row := new.row(word)) is not None}
    metrics = {
        "drift_watched_distance": {
            word: distances[row] for word, row in watched.items() if distances[row] > -1
        }
    }
    rows = rows[np.minimum(new.counts[rows], old.counts[old_rows[rows]]) >= _LEAST_COUNT]
    if len(rows):
        metrics["drift_distance"] = {str(rank): np.percentile(distances[rows], rank) for rank in _PERCENTILES}
        top = rows[np.argsort(-distances[rows])[:_TOP]]
        metrics["drift_top_distance"] = {new.word(row): distances[row] for row in top}
    return metrics
