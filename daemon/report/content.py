"""What the report shows, as JSON. A word is its place in a list of names, the covered words first."""

import base64
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np

from ..analysis.context_sums import ContextSums, is_warm_up
from ..analysis.drift import Comparison, spans
from ..analysis.trending import trending
from ..store.reader import Reader
from ..store.snapshot import Snapshot

_DRIFTING, _TRENDING, _NEIGHBOURS, _EXAMPLES = 12, 25, 8, 2
# Very frequent words are significantly different in any two spans. The lists are for changes worth reading.
_MIN_EFFECT, _MAX_Q = 0.2, 0.05
_MOST_DIMENSIONS = 64
_BUDGET_BYTES = 12_000_000
_MOST_WORDS = 5000


def _packed(array: np.ndarray, kind: str) -> str:
    return base64.b64encode(array.astype(kind).tobytes()).decode()


def _lists(reader: Reader, snapshot: Snapshot) -> dict[str, Any]:
    entry = reader.entries[snapshot.name]
    lists = {
        "name": entry.name,
        "documents": entry.documents,
        "warmUp": is_warm_up(snapshot),
        "drifting": [],
        "trending": [],
    }
    if entry != reader.manifest.slices[0]:
        before, after = spans(reader, None, entry.name)
        result = Comparison(before, after)
        lists |= {
            "against": [before[0].name, before[-1].name],
            "tested": len(result.q_value),
            "significant": int((result.q_value <= _MAX_Q).sum()),
            "drifting": result.ranking(_DRIFTING, False, "context", _MIN_EFFECT, _MAX_Q),
            "trending": trending(reader, entry.name, _TRENDING) if reader.manifest.settings.graph else [],
        }
    return lists


def _covered(snapshots: list[Snapshot], wanted: list[str]) -> list[str]:
    """The wanted words, then the most used, for as long as the page stays within its budget."""
    dim = min(snapshots[0].vectors.shape[1], _MOST_DIMENSIONS)
    room = min(_BUDGET_BYTES // (len(snapshots) * (dim + 2 * _NEIGHBOURS + 8) * 4 // 3 + 500), _MOST_WORDS)
    uses: dict[str, int] = defaultdict(int)
    for snapshot in snapshots:
        for row in np.argsort(-snapshot.counts, kind="stable")[: 2 * room].tolist():
            uses[snapshot.word(row)] += int(snapshot.counts[row])
    return list(dict.fromkeys([*wanted, *sorted(uses, key=uses.__getitem__, reverse=True)]))[:room]


def content(reader: Reader, snapshots: list[Snapshot], wanted: Iterable[str]) -> dict[str, Any]:
    slices = [_lists(reader, snapshot) for snapshot in snapshots]
    listed = [row["word"] for lists in slices[::-1] for row in (*lists["drifting"], *lists["trending"])]
    words = _covered(snapshots, [*wanted, *reader.manifest.watch, *listed])
    names = {word: place for place, word in enumerate(words)}
    rows = np.array([snapshot.rows_of(words) for snapshot in snapshots])

    last = snapshots[-1].vectors[:_MOST_WORDS]
    axes = np.linalg.eigh(last.T @ last)[1][:, -_MOST_DIMENSIONS:]
    vectors, counts = np.zeros((*rows.shape, axes.shape[1])), np.full(rows.shape, -1)
    neighbours, keys = np.full((*rows.shape, _NEIGHBOURS), -1), np.zeros(len(words), np.uint64)
    for index, snapshot in enumerate(snapshots):
        known = np.flatnonzero(rows[index] >= 0)
        own = rows[index, known]
        vectors[index, known], counts[index, known] = snapshot.units(own) @ axes, snapshot.counts[own]
        near, places = np.unique(found := snapshot.neighbours(own, _NEIGHBOURS), return_inverse=True)
        numbers = np.array([names.setdefault(snapshot.word(row), len(names)) for row in near.tolist()], int)
        neighbours[index, known, : found.shape[1]] = numbers[places].reshape(found.shape)
        key_by_row = np.zeros(len(snapshot.counts) + 1, np.uint64)
        key_by_row[snapshot.usage.rows] = snapshot.usage.keys
        keys[known] |= key_by_row[own]

    sums = ContextSums(snapshots, keys)
    scores, effects, _ = sums.curves()
    points = sums.change_points()

    def examples(word: int, span: range) -> list[list[Any]]:
        found: list[list[Any]] = []
        for index in span:
            if len(found) < _EXAMPLES and rows[index, word] >= 0:
                found += [[index, text] for text in reader.examples(snapshots[index].name, rows[index, word])]
        return found[:_EXAMPLES]

    return {
        "title": reader.path.name,
        "slices": slices,
        "tokens": [reader.entries[snapshot.name].tokens for snapshot in snapshots],
        "storeSlices": len(reader.entries),
        "vocabulary": len(snapshots[-1].counts),
        "hasGraph": reader.manifest.settings.graph,
        "names": list(names),
        "covered": len(words),
        "changePoints": points,
        "examples": [
            [examples(word, range(own[0] - 1, -1, -1)), examples(word, range(own[0], len(snapshots)))]
            if own
            else []
            for word, own in enumerate(points)
        ],
        # Arrays by slice and word, in base64. A missing count, neighbour or test is the type's least or
        # greatest.
        "vectors": _packed(
            np.rint(vectors * 127 / np.maximum(np.abs(vectors).max(axis=2, keepdims=True), 1e-30)), "i1"
        ),
        "counts": _packed(np.minimum(counts, 2**31 - 1), "<i4"),
        "neighbours": _packed(np.where(neighbours < 65535, neighbours, -1), "<u2"),
        "scores": _packed(np.nan_to_num(np.clip(scores, -300, 300) * 100, nan=-32768), "<i2"),
        "effects": _packed(np.nan_to_num(np.minimum(effects, 300) * 100), "<i2"),
    }
