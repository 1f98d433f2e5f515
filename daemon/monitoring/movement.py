"""The drift of the newest slice. A label for every word would be unbounded, so few words are named."""

import numpy as np

from ..analysis.drift import Comparison, spans
from ..store.reader import Reader

_TOP = 20
_LEAST_COUNT = 10
_PERCENTILES = (50, 90, 99)
_SIGNIFICANT = 0.05

Gauges = dict[str, float | dict[str, float]]


def movement(reader: Reader) -> Gauges:
    return _distances(reader) | _tests(reader) if len(reader.manifest.slices) > 1 else {}


def _tests(reader: Reader) -> Gauges:
    result = Comparison(*spans(reader, None, "latest"))
    significant = np.flatnonzero(result.q_value <= _SIGNIFICANT)
    top = significant[np.argsort(-result.score[significant])[:_TOP]]
    words, watch = result.words(np.arange(len(result.score))), set(reader.manifest.watch)
    watched = {word: place for place, word in enumerate(words) if word in watch}
    return {
        "drift_tested_words": len(words),
        "drift_significant_words": len(significant),
        "drift_warm_up": result.is_warm_up,
        "drift_top_score": {words[place]: float(result.score[place]) for place in top},
        "drift_watched_q_value": {word: float(result.q_value[place]) for word, place in watched.items()},
        "drift_watched_effect": {word: float(result.effect[place]) for word, place in watched.items()},
    }


def _distances(reader: Reader) -> Gauges:
    """Only words that were used count: the others keep their vectors, which is no sign of stability."""
    old, new = map(reader.load, reader.manifest.slices[-2:])
    old_rows = old.rows_of(new.words())
    rows = np.flatnonzero((old_rows >= 0) & (new.counts > 0))
    distances = np.full(len(old_rows), np.nan)
    distances[rows] = 1 - np.einsum("wd,wd->w", old.units(old_rows[rows]), new.units(rows))
    watched = {word: row for word in reader.manifest.watch if (row := new.row(word)) is not None}
    metrics: Gauges = {
        "drift_watched_distance": {
            word: distances[row] for word, row in watched.items() if distances[row] > -1
        }
    }
    rows = rows[np.minimum(new.counts[rows], old.counts[old_rows[rows]]) >= _LEAST_COUNT]
    if len(rows):
        metrics["drift_distance"] = {str(rank): np.percentile(distances[rows], rank) for rank in _PERCENTILES}
        top = rows[np.argsort(-distances[rows])[:_TOP]]
        metrics["drift_top_distance"] = {new.word(row): float(distances[row]) for row in top}
    return metrics
