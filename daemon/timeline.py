"""The reader of a store."""

import copy
import os
from collections.abc import Collection, Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Any, Self

import numpy as np

from ..actors.shared.settings import WORD_LISTS
from .analysis.drift import Comparison, spans
from .analysis.history import history
from .analysis.trending import trending
from .errors import DriftvecError
from .evaluation import word_pairs
from .exchange import export
from .slices import SliceLength
from .store.arrayfile import fields_of
from .store.reader import Reader, Slice
from .store.snapshot import Snapshot
from .store.verify import verify

PathLike = str | os.PathLike[str]


class Timeline:
    """A store's snapshots, as they stood when it was opened or last refreshed.

    It needs no Ray, and works while a run writes to the store. A slice is given by its name or as "latest".
    Words go through the store's tokenizer. Answers are plain lists and dicts, as the commands' JSON has them.
    """

    def __init__(self, store: PathLike) -> None:
        self._path = Path(store).expanduser().absolute()
        self._reader = Reader(self._path)

    @classmethod
    def open(cls, store: PathLike) -> Self:
        """Open a store's folder."""
        return cls(store)

    def refresh(self) -> None:
        """Take in what has been committed since."""
        self._reader = Reader(self._path, self._reader)

    @property
    def slices(self) -> list[str]:
        """The names of the slices that have a snapshot, oldest first."""
        return list(self._reader.entries)

    def status(self) -> dict[str, Any]:
        """The slices, the counters and the settings."""
        manifest = self._reader.manifest
        last = manifest.slices[-1] if manifest.slices else None
        return {
            "slices": self.slices,
            "open_slice": last.name if last and not last.closed else None,
            **copy.deepcopy(fields_of(manifest.counters)),
            "lag_seconds": manifest.lag_seconds,
            "vocabulary": last.words if last else 0,
            "watch": list(manifest.watch),
            "settings": asdict(manifest.settings)
            | {name: list(getattr(manifest.settings, name)) for name in WORD_LISTS},
        }

    def vector(self, word: str, at: Slice = "latest") -> np.ndarray:
        """float32 (dim,), not normalised."""
        snapshot = self._reader.snapshot(at)
        return snapshot.vectors[self._reader.require(snapshot, word)].copy()

    def similar(
        self,
        word: str | None = None,
        at: Slice = "latest",
        k: int = 10,
        *,
        positive: Iterable[str] = (),
        negative: Iterable[str] = (),
    ) -> list[dict[str, Any]]:
        """The nearest other words by cosine, each with its count in that slice.

        For an analogy, the unit vectors of `positive` are added, and those of `negative` taken away.
        """
        snapshot = self._reader.snapshot(at)
        added, taken = (
            [self._reader.require(snapshot, own) for own in words]
            for words in ([*([] if word is None else [word]), *_listed(positive)], _listed(negative))
        )
        if sorted(added) == sorted(taken):
            raise DriftvecError("similar needs a word, or positive and negative words that do not cancel out")
        total = sum(map(snapshot.unit, added)) - sum(map(snapshot.unit, taken))
        return _ranking(snapshot, total / np.maximum(np.linalg.norm(total), 1e-30), k, skip=added + taken)

    def align(
        self, word: str, from_: Slice = "latest", to: Slice = "latest", k: int = 10
    ) -> list[dict[str, Any]]:
        """The words of slice `to` nearest to what `word` was in slice `from_`, itself included."""
        source = self._reader.snapshot(from_)
        return _ranking(self._reader.snapshot(to), source.unit(self._reader.require(source, word)), k)

    def history(self, word: str, k: int = 10) -> list[dict[str, Any]]:
        """In each slice that has the word: its count, its neighbours, and its drift from the five before.

        A change point has example passages from before and after.
        """
        return history(self._reader, word, _checked(k))

    def drift(
        self,
        from_: Slice | None = None,
        to: Slice = "latest",
        k: int | None = None,
        *,
        all: bool = False,
        score: str = "context",
        min_effect: float = 0.0,
        max_q: float = 0.05,
    ) -> list[dict[str, Any]]:
        """The `k` (10) words whose use changed most surely between two spans, such as "2003..2007".

        `from_` is by default the five slices before `to`. `all` lists every tested word, without neighbours.
        """
        most = (None if all else 10) if k is None else _checked(k)
        return Comparison(*spans(self._reader, from_, to)).ranking(most, all, score, min_effect, max_q)

    def trending(self, at: Slice = "latest", k: int = 10) -> list[dict[str, Any]]:
        """GDWE's trending words, each with its edges to the others."""
        return trending(self._reader, at, _checked(k))

    def similarity(self, word: str, other: str) -> list[dict[str, Any]]:
        """The two words' cosine and counts in each slice that has both."""
        return [
            {
                "slice": snapshot.name,
                "score": float(np.clip(snapshot.unit(rows[0]) @ snapshot.unit(rows[1]), -1, 1)),
                "counts": snapshot.counts[rows].tolist(),
            }
            for snapshot, rows in self._reader.slices_with(word, other)
        ]

    def export(self, out: PathLike, at: Slice = "latest", format: str = "word2vec") -> dict[str, Any]:
        """Write a snapshot's vectors as word2vec, word2vec-bin, npz or tsv."""
        snapshot, path = self._reader.snapshot(at), self._outside(out)
        export.write(snapshot, path, format)
        words, dim = snapshot.vectors.shape
        return {"file": str(path), "slice": snapshot.name, "format": format, "words": words, "dim": dim}

    def verify(self) -> dict[str, Any]:
        """Check every checksum of the store as it is now."""
        return verify(self._path)

    def report(self, out: PathLike, span: Slice | None = None, words: Iterable[str] = ()) -> dict[str, Any]:
        """Write one HTML page that needs no network. It covers `words`, and as many others as fit."""
        from .report.page import write_report

        return write_report(self._reader, self._outside(out), span, _listed(words))

    def eval(
        self,
        measure: str,
        *files: PathLike,
        at: Slice = "latest",
        label_field: str = "section",
        **options: Any,
    ) -> list[dict[str, Any]]:
        """Score the store: "alignment" across slices, word "similarity" in slice `at`, or "classification".

        options: for classification, how to read the files, as `learn` takes them.
        """
        if measure == "classification":
            from .config import checking
            from .evaluation.classification import Task, read_labelled

            length = SliceLength.parse(self._reader.manifest.settings.slice)
            documents = read_labelled(map(Path, files), checking.split(options)[1], label_field, length)
            return Task(documents, self._reader.tokenizer).score(self.slices, self._reader.snapshot)
        if measure == "alignment":
            return [
                word_pairs.alignment(Path(file), self.slices, self._reader.snapshot, self._reader.row)
                for file in files
            ]
        if measure == "similarity":
            return [
                word_pairs.similarity(Path(file), self._reader.snapshot(at), self._reader.row)
                for file in files
            ]
        raise DriftvecError(f"there is no measure {measure!r}; use alignment, similarity or classification")

    def _outside(self, out: PathLike) -> Path:
        path = Path(out).expanduser()
        if path.resolve().is_relative_to(self._path.resolve()):
            raise DriftvecError(f"{path} is inside the store. Write to another folder")
        return path


def _listed(words: Iterable[str]) -> list[str]:
    return [words] if isinstance(words, str) else list(words)


def _checked(k: int) -> int:
    if k < 1:
        raise DriftvecError(f"k must be at least 1, not {k}")
    return k


def _ranking(
    snapshot: Snapshot, unit: np.ndarray, k: int, skip: Collection[int] = ()
) -> list[dict[str, Any]]:
    return [
        {"word": snapshot.word(row), "score": score, "count": int(snapshot.counts[row])}
        for row, score in snapshot.nearest(unit, _checked(k), skip)
    ]
