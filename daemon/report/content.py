"""What the report shows, as JSON. A word is its place in a list of names, the covered words first."""

import base64
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np

from ..analysis.course import Course
from ..analysis.drift import Comparison, Listing, between_spans
from ..analysis.examples import excerpt
from ..analysis.history import courses
from ..analysis.sums.context_sums import is_warm_up
from ..analysis.trending import trending
from ..store.reader import Reader
from ..store.snapshot import Snapshot

_DRIFTING, _TRENDING, _NEIGHBOURS, _EXAMPLES = 12, 25, 8, 2
_QUOTED_CHARACTERS = 160
_LISTING = Listing(k=_DRIFTING, min_effect=0.2)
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
        "warmUp": not entry.concordance and is_warm_up(snapshot),
        "drifting": [],
        "trending": [],
    }
    if entry != reader.manifest.slices[0]:
        before, after = between_spans(reader, None, entry.name)
        result = Comparison(reader, [before, after], _LISTING)
        lists |= {
            "against": [before.entries[0].name, before.entries[-1].name],
            "tested": len(result.q_value),
            "significant": int((result.q_value <= _LISTING.max_q).sum()),
            "drifting": [row | {"examples": None} for row in result.answer().rows],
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


def _examples(course: Course, word: str, index_of: dict[str, int]) -> list[list[tuple[int, str]]]:
    """Before and after the surest change point, each with the place of its slice."""
    if not course.points:
        return []
    return [
        [(index_of[example["slice"]], excerpt(example["text"], word, _QUOTED_CHARACTERS)) for example in side]
        for side in course.examples(course.points[0], _EXAMPLES, set()).values()
    ]


def content(reader: Reader, snapshots: list[Snapshot], wanted: Iterable[str]) -> dict[str, Any]:
    slices = [_lists(reader, snapshot) for snapshot in snapshots]
    listed = [row["word"] for lists in slices[::-1] for row in (*lists["drifting"], *lists["trending"])]
    words = _covered(snapshots, [*wanted, *reader.manifest.watch, *listed])
    names = {word: place for place, word in enumerate(words)}
    rows = np.array([snapshot.rows_of(words) for snapshot in snapshots])

    last = snapshots[-1].vectors[:_MOST_WORDS]
    axes = np.linalg.eigh(last.T @ last)[1][:, -_MOST_DIMENSIONS:]
    vectors, counts = np.zeros((*rows.shape, axes.shape[1])), np.full(rows.shape, -1)
    neighbours = np.full((*rows.shape, _NEIGHBOURS), -1)
    for index, snapshot in enumerate(snapshots):
        known = np.flatnonzero(rows[index] >= 0)
        own = rows[index, known]
        vectors[index, known], counts[index, known] = snapshot.units(own) @ axes, snapshot.counts[own]
        near, places = np.unique(found := snapshot.neighbours(own, _NEIGHBOURS), return_inverse=True)
        numbers = np.array([names.setdefault(snapshot.word(row), len(names)) for row in near.tolist()], int)
        neighbours[index, known, : found.shape[1]] = numbers[places].reshape(found.shape)

    entries = [reader.entries[snapshot.name] for snapshot in snapshots]
    index_of = {entry.name: index for index, entry in enumerate(entries)}
    scores, effects = np.full((2, *rows.shape), np.nan)
    points, examples = [], []
    for place, course in enumerate(courses(reader, entries, words, rows)[0]):
        shown = np.flatnonzero(rows[:, place] >= 0)
        scores[shown, place], effects[shown, place] = course.scores, course.effects
        points.append([int(shown[split.point]) for split in course.points])
        examples.append(_examples(course, words[place], index_of))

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
        "examples": examples,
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
