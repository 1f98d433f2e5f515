"""GDWE's text-stream classification, with a linear classifier on mean vectors."""

import functools
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ...actors.shared.tokenizer import Tokenizer
from ..config.options import Options
from ..errors import DriftvecError
from ..records.fields import field, folded
from ..records.parsing import AmbiguousDateError, RecordParser
from ..records.rejects import RecordError, UnwantedError
from ..slices import SliceLength
from ..sources.files.formats import read_records
from ..sources.files.paths import find_files
from ..store.snapshot import Snapshot

_TEST_ONE_IN = 5
_RARE_BELOW = 100
_MAX_LABELS = 1000
_STEPS, _RATE, _DECAY = 60, 1.0, 1e-3


@dataclass(frozen=True)
class Labelled:
    slice: str
    label: str
    text: str


def read_labelled(
    files: Iterable[Path], options: Options, label_field: str, length: SliceLength
) -> Iterator[Labelled]:
    """Records that a run would set aside, and those without a label, are passed over."""
    parser = RecordParser(options, length)
    for path, kind in find_files(map(str, files), options.format, None).items():
        for raw in read_records(path, kind, options):
            label = field(raw.value, label_field)
            if label is None or not folded(str(label)) or not isinstance(raw.value, dict):
                continue
            try:
                when, text = parser.document(raw.value, None)
            except AmbiguousDateError as error:
                raise error.at(path, raw.line) from None
            except (RecordError, UnwantedError):
                continue
            yield Labelled(length.name(length.start(when)), folded(str(label)), text.decode())


class Task:
    """Labelled documents as word numbers, ready to be scored against any vectors."""

    def __init__(self, documents: Iterable[Labelled], tokenizer: Tokenizer) -> None:
        numbers: dict[str, int] = defaultdict(lambda: len(numbers))
        labels: dict[str, int] = defaultdict(lambda: len(labels))
        of_piece = functools.lru_cache(1 << 18)(
            lambda piece: [numbers[word] for word in tokenizer.words(piece)]
        )
        self._by_slice: dict[str, list[tuple[np.ndarray, int, bool]]] = defaultdict(list)
        for document in documents:
            pieces = document.text.split()
            tokens = np.array([number for piece in pieces for number in of_piece(piece)], np.int32)
            # By its text, so that copies fall on one side, and the order of the files does not matter.
            is_test = zlib.crc32(" ".join(pieces).encode()) % _TEST_ONE_IN == 0
            self._by_slice[document.slice].append((tokens, labels[document.label], is_test))
        if not 2 <= len(labels) <= _MAX_LABELS:
            raise DriftvecError(
                f"classification needs 2 to {_MAX_LABELS} labels, and the records have {len(labels)}. "
                "Name their fields with --label-field, --text-field and --time-field"
            )
        self._words, self._labels = list(numbers), len(labels)
        self._counts = np.bincount(
            np.concatenate([own[0] for slice_ in self._by_slice.values() for own in slice_])
        )

    def score(self, slices: list[str], snapshot_at: Callable[[str], Snapshot]) -> list[dict[str, Any]]:
        """The classifier goes through the slices, and after each is tested on that one, the earlier and the
        later. A document is embedded with its own slice's vectors, so all but the first test their alignment.
        """
        names = [name for name in slices if name in self._by_slice]
        if not names:
            raise DriftvecError("no labelled record falls in a slice of this store")
        results = []
        for variant, is_used in (("all", self._counts > 0), ("rare", self._counts < _RARE_BELOW)):
            embedded = [self._embedded(name, snapshot_at(name), is_used) for name in names]
            weights = np.zeros((embedded[0][0].shape[1], self._labels))
            tables = {time: np.zeros((self._labels, self._labels)) for time in ("past", "current", "future")}
            for now, (vectors, labels, is_test) in enumerate(embedded):
                _fit(weights, vectors[~is_test], labels[~is_test])
                for then, (vectors, labels, is_test) in enumerate(embedded):
                    table = tables["current" if then == now else "past" if then < now else "future"]
                    np.add.at(table, (labels[is_test], (vectors[is_test] @ weights).argmax(axis=1)), 1)
            results += [
                {"words": variant, "documents": time, **_measures(table)} for time, table in tables.items()
            ]
        return results

    def _embedded(self, name: str, snapshot: Snapshot, is_used: np.ndarray) -> tuple[np.ndarray, ...]:
        rows = np.where(is_used, snapshot.rows_of(self._words), -1)
        kept = [
            (own[own >= 0], *rest)
            for tokens, *rest in self._by_slice[name]
            if (own := rows[tokens]).max(initial=-1) >= 0
        ]
        means = np.array([snapshot.vectors[own].mean(axis=0) for own, _, _ in kept]).reshape(
            len(kept), snapshot.vectors.shape[1]
        )
        means /= np.maximum(np.linalg.norm(means, axis=1, keepdims=True), 1e-30)
        labels, is_test = np.array([rest for _, *rest in kept], int).reshape(-1, 2).T
        return np.pad(means, [(0, 0), (0, 1)], constant_values=1), labels, is_test.astype(bool)


def _fit(weights: np.ndarray, vectors: np.ndarray, labels: np.ndarray) -> None:
    """Softmax regression by gradient descent with momentum, from the weights as they are."""
    velocity = np.zeros_like(weights)
    for _ in range(_STEPS * bool(len(labels))):
        scores = vectors @ weights
        errors = np.exp(scores - scores.max(axis=1, keepdims=True))
        errors /= errors.sum(axis=1, keepdims=True)
        errors[np.arange(len(labels)), labels] -= 1
        velocity = 0.9 * velocity - _RATE * (vectors.T @ errors / len(labels) + _DECAY * weights)
        weights += velocity


def _measures(table: np.ndarray) -> dict[str, Any]:
    """From a confusion table."""
    sizes, total = table.sum(axis=0) + table.sum(axis=1), int(table.sum())
    return {
        "predictions": total,
        "accuracy": float(table.trace() / total) if total else None,
        "macro_f1": float((2 * table.diagonal()[sizes > 0] / sizes[sizes > 0]).mean()) if total else None,
    }
