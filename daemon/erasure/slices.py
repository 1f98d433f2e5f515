"""Writing the slices' files again, without what is erased."""

from collections.abc import Collection

import numpy as np
from msgspec.structs import replace

from ...actors.drift.renumbering import RenumberedRows
from ...actors.drift.statistics import examples_without
from ...actors.evidence.merging import arrays_without
from ...actors.evidence.stored import StoredConcordance
from ...actors.text.words import Words
from ..errors import DamagedError
from ..store.arrayfile import ArrayFile
from ..store.schema import SliceEntry
from ..store.snapshot_writing import Content, write_snapshot
from ..store.writer import StoreWriter
from .requests import Answer
from .target import Target


class SliceEraser:
    def __init__(self, store: StoreWriter, target: Target, cited_ids: Collection[str]) -> None:
        """cited_ids: those that the alerts' examples have."""
        self._store, self._target = store, target
        self._cited_ids = {id_.encode() for id_ in cited_ids}
        self.answer = Answer()
        self.cited_ids_left: set[str] = set()  # of those, the ones whose documents are known not to be erased

    def erase(self) -> None:
        """The next manifest is to list the new files."""
        previous = None
        for old in self._store.slices.entries:
            entry, has_lost_documents = self._without_passages(old)
            entry, new_rows = self._without_words(entry, previous)
            # A difference has other rows, and examples do not say which document they are from.
            if has_lost_documents or entry.base:
                (self._store.path / old.examples_path).unlink(missing_ok=True)
            else:
                self._write_examples(old, entry, new_rows)
            self._store.slices.add(entry)
            previous = entry

    def _without_passages(self, entry: SliceEntry) -> tuple[SliceEntry, bool]:
        """Also returns whether the slice may have had an erased document."""
        if entry.concordance is None:
            return entry, False
        concordance = StoredConcordance(entry.concordance.open(self._store.path))
        of_documents = self._target.passages_of_documents(concordance)
        is_erased = of_documents | self._target.passages_with_words(concordance)
        if self._cited_ids:
            left = (id_ for id_, is_gone in zip(concordance.ids(), of_documents, strict=True) if not is_gone)
            self.cited_ids_left.update(id_.decode() for id_ in self._cited_ids.intersection(left))
        if is_erased.any():
            self.answer.passages += int(is_erased.sum())
            self.answer.documents += len(np.unique(concordance.fact("document")[is_erased]))
            written = self._store.write_concordance(entry.name, arrays_without(concordance, is_erased))
            entry = replace(entry, concordance=written)
        is_sample = bool((concordance.chances < 1).any())
        return entry, bool(of_documents.any() or (is_sample and self._target.documents))

    def _without_words(self, entry: SliceEntry, previous: SliceEntry | None) -> tuple[SliceEntry, np.ndarray]:
        """Also returns each old row's new number, or -1. The other words keep their vectors."""
        snapshot = self._store.snapshot(entry)
        # A chain's files may have a word that this snapshot no longer shows.
        if not len(self._target.words_among(snapshot.spaced_words_of_slots())):
            return entry, np.arange(entry.words)
        is_kept = np.ones(entry.words, bool)
        is_kept[self._target.words_among(snapshot.spaced_words())] = False
        rows, new_rows = np.flatnonzero(is_kept), np.where(is_kept, is_kept.cumsum() - 1, -1)
        statistics = RenumberedRows(snapshot.statistics, new_rows)
        content = Content(
            spaced_words=Words.spelled(snapshot.spaced_words()).take(rows).spellings.tobytes(),
            counts=snapshot.counts[rows],
            vectors=lambda: [snapshot.vectors_of(rows)],
            statistics=lambda: {name: statistics[name] for name in statistics},
        )
        file = write_snapshot(self._store, entry.name, content, previous if entry.base else None)
        return replace(
            entry, path=file.path, checksum=file.checksum, base=file.base, words=len(rows)
        ), new_rows

    def _write_examples(self, old: SliceEntry, new: SliceEntry, new_rows: np.ndarray) -> None:
        path = self._store.path / old.examples_path
        try:
            arrays = examples_without(ArrayFile(path), new_rows, self._target.has_word_in)
        except DamagedError:
            path.unlink(missing_ok=True)  # A user may have deleted it, and one that is damaged is of no use.
            return
        self._store.write_examples(new, arrays)
