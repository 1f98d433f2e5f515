"""The reader of a store."""

import functools
import os
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any, Self

import numpy as np

from ...actors.tokenizer import Tokenizer
from ..errors import DamagedError, DriftvecError, UnknownWordError
from ..store.manifest import Manifest, SliceEntry
from ..store.snapshot import Snapshot
from . import evaluate, export

PathLike = str | os.PathLike[str]
Slice = str | int

_OPEN_SNAPSHOTS = 64


class Timeline:
    """A store's snapshots, as they stood when it was opened or last refreshed.

    It needs no Ray, and works while a run writes to the store. A slice is given by its name or as "latest".
    Words go through the store's tokenizer. Answers are plain lists and dicts, as the commands' JSON has them.
    """

    def __init__(self, store: PathLike) -> None:
        self._path = Path(store).expanduser().absolute()
        self.refresh()

    @classmethod
    def open(cls, store: PathLike) -> Self:
        return cls(store)

    def refresh(self) -> None:
        """Take in what has been committed since."""
        manifest = Manifest.read(self._path)
        # The open slice's file is deleted when a newer one is committed, so it is held from the start.
        self._held: dict[SliceEntry, Snapshot] = {}
        for entry in manifest.slices[-1:]:
            try:
                self._held[entry] = self._load(entry)
            except DamagedError:
                if Manifest.read(self._path) != manifest:
                    return self.refresh()
        self._manifest = manifest
        self._entries = {entry.name: entry for entry in manifest.slices}
        self._tokenizer = Tokenizer.of(manifest.settings)
        self._cached = functools.lru_cache(_OPEN_SNAPSHOTS)(self._load)

    @property
    def slices(self) -> list[str]:
        """The names of the slices that have a snapshot, oldest first."""
        return list(self._entries)

    def status(self) -> dict[str, Any]:
        manifest = self._manifest
        last = manifest.slices[-1] if manifest.slices else None
        return {
            "slices": self.slices,
            "open_slice": last.name if last and not last.closed else None,
            **asdict(manifest.counters),
            "vocabulary": last.words if last else 0,
            "watch": list(manifest.watch),
            "settings": asdict(manifest.settings) | {"stop_words": list(manifest.settings.stop_words)},
        }

    def vector(self, word: str, at: Slice = "latest") -> np.ndarray:
        """float32 (dim,), not normalised."""
        snapshot = self._snapshot(at)
        return snapshot.vectors[self._require(snapshot, word)].copy()

    def similar(self, word: str, at: Slice = "latest", k: int = 10) -> list[dict[str, Any]]:
        """The nearest other words by cosine, each with its count in that slice."""
        snapshot = self._snapshot(at)
        row = self._require(snapshot, word)
        return _ranking(snapshot, snapshot.unit(row), k, skip=row)

    def align(
        self, word: str, from_: Slice = "latest", to: Slice = "latest", k: int = 10
    ) -> list[dict[str, Any]]:
        """The words of slice `to` nearest to what `word` was in slice `from_`, itself included."""
        source = self._snapshot(from_)
        return _ranking(self._snapshot(to), source.unit(self._require(source, word)), k)

    def history(self, word: str, k: int = 10) -> list[dict[str, Any]]:
        """The word's count and neighbours in each slice that has it."""
        return [
            {
                "slice": snapshot.name,
                "count": int(snapshot.counts[row]),
                "neighbors": [near["word"] for near in _ranking(snapshot, snapshot.unit(row), k, skip=row)],
            }
            for snapshot, (row,) in self._slices_with(word)
        ]

    def similarity(self, word: str, other: str) -> list[dict[str, Any]]:
        """The two words' cosine and counts in each slice that has both."""
        return [
            {
                "slice": snapshot.name,
                "score": float(np.clip(snapshot.unit(rows[0]) @ snapshot.unit(rows[1]), -1, 1)),
                "counts": snapshot.counts[rows].tolist(),
            }
            for snapshot, rows in self._slices_with(word, other)
        ]

    def export(self, out: PathLike, at: Slice = "latest", format: str = "word2vec") -> dict[str, Any]:
        """Write a snapshot's vectors as word2vec, word2vec-bin, npz or tsv."""
        snapshot, path = self._snapshot(at), Path(out).expanduser()
        if path.resolve().is_relative_to(self._path.resolve()):
            raise DriftvecError(f"{path} is inside the store. Export to another folder")
        export.write(snapshot, path, format)
        words, dim = snapshot.vectors.shape
        return {"file": str(path), "slice": snapshot.name, "format": format, "words": words, "dim": dim}

    def verify(self) -> dict[str, Any]:
        """Check every checksum of the store as it is now."""
        manifest = Manifest.read(self._path)
        problems = manifest.problems(self._path)
        # A file that a run replaced meanwhile is gone, and that is no damage.
        current = {entry.path for entry in Manifest.read(self._path).files()}
        found = [problem for path, problem in problems.items() if path in current]
        return {"ok": not found, "files": len(manifest.files()) + 1, "problems": found}

    def eval(self, measure: str, *files: PathLike, at: Slice = "latest") -> list[dict[str, Any]]:
        """Score the store on each file: "alignment" across slices, or word "similarity" in slice `at`."""
        if measure == "alignment":
            return [evaluate.alignment(Path(file), self.slices, self._snapshot, self._row) for file in files]
        if measure == "similarity":
            return [evaluate.similarity(Path(file), self._snapshot(at), self._row) for file in files]
        raise DriftvecError(f"there is no measure {measure!r}; use alignment or similarity")

    def _load(self, entry: SliceEntry) -> Snapshot:
        return Snapshot(entry.name, entry.open(self._path))

    def _snapshot(self, at: Slice) -> Snapshot:
        names, name = self.slices, str(at).strip().upper().replace(" ", "T")
        if not names:
            raise DriftvecError(
                f"{self._path} has no snapshot yet. Let `driftvec run` finish, or run it again"
            )
        entry = self._entries.get(names[-1] if name == "LATEST" else name)
        if entry is None:
            listed = names if len(names) <= 8 else [*names[:3], "...", *names[-3:]]
            raise DriftvecError(f"there is no slice {str(at)!r}. The store has {', '.join(listed)}")
        return self._held.get(entry) or self._cached(entry)

    def _row(self, snapshot: Snapshot, word: str) -> int | None:
        row = snapshot.row(word)
        if row is None and len(words := self._tokenizer.words(word)) == 1:
            return snapshot.row(words[0])
        return row

    def _require(self, snapshot: Snapshot, word: str) -> int:
        row = self._row(snapshot, word)
        if row is None:
            raise self._unknown(word, f"slice {snapshot.name}")
        return row

    def _unknown(self, word: str, where: str) -> UnknownWordError:
        words = self._tokenizer.words(word)
        if len(words) != 1:
            return UnknownWordError(
                f"{word!r} is not one word: the store's tokenizer finds {words[:10]} in it"
            )
        least = self._manifest.settings.min_count
        return UnknownWordError(
            f"{word!r} is not in {where}. A word appears once it has been seen {least} times (--min-count)"
        )

    def _slices_with(self, *words: str) -> Iterator[tuple[Snapshot, list[int]]]:
        never_seen, found_all = list(words), False
        for entry in self._manifest.slices:
            snapshot = self._held.get(entry) or self._cached(entry)
            rows = {word: row for word in words if (row := self._row(snapshot, word)) is not None}
            never_seen = [word for word in never_seen if word not in rows]
            if rows.keys() == set(words):
                found_all = True
                yield snapshot, [rows[word] for word in words]
        if never_seen:
            raise self._unknown(never_seen[0], "any slice")
        if not found_all:
            raise UnknownWordError(f"no slice has both {words[0]!r} and {words[-1]!r}")


def _ranking(snapshot: Snapshot, unit: np.ndarray, k: int, skip: int | None = None) -> list[dict[str, Any]]:
    if k < 1:
        raise DriftvecError(f"k must be at least 1, not {k}")
    return [
        {"word": snapshot.word(row), "score": score, "count": int(snapshot.counts[row])}
        for row, score in snapshot.nearest(unit, k, skip)
    ]
