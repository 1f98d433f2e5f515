"""What a report tells of each word beyond its tables: its changes, and for some, senses and passages."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from ..analysis.answer import Row, missing_concordance
from ..analysis.course import Course
from ..analysis.history import courses
from ..analysis.meaning.senses import senses
from ..analysis.meaning.series import Series
from ..analysis.meaning.uses import Uses
from ..analysis.uses import uses
from ..store.reader import Reader, span_name
from ..store.schema import SliceEntry
from .passages import Passages
from .tables import Tables

_SENSES, _PASSAGES = 4, 2


class Stories:
    def __init__(self, reader: Reader, entries: list[SliceEntry], words: list[str]) -> None:
        self._reader, self._entries = reader, entries
        self.by_word: dict[str, Row] = {word: {} for word in words}
        self.passages = Passages()
        self.history_notes: list[str] = []

    def add_changes(self, tables: Tables, featured: set[str]) -> None:
        """The change points are those of `history`. Each slice's score goes into the tables."""
        words = list(self.by_word)
        found, self.history_notes = courses(self._reader, self._entries, words, tables.rows >= 0)
        for place, (word, course) in enumerate(zip(words, found, strict=True)):
            tables.scores[tables.rows[:, place] >= 0, place] = course.scores
            if course.points:
                self.by_word[word]["changes"] = self._changes(
                    word, course, _PASSAGES if word in featured else 1
                )

    def _changes(self, word: str, course: Course, passages: int) -> Row:
        changes, shown = {}, set()
        for split in course.points:
            sides = course.entries[split.start : split.point], course.entries[split.point : split.end]
            examples = course.examples(split, passages, shown)
            changes[course.entries[split.point].name] = {
                "change": round(split.change, 3),
                "change_spans": list(map(span_name, sides)),
                "passages": {side: self.passages.cite(own, word) for side, own in examples.items()},
            }
        return changes

    def add_senses(self, words: list[str]) -> None:
        if not words or missing_concordance(self._reader, self._entries):
            return
        series = _GatheredSeries(self._reader, self._entries, words)
        for word in words:
            answer = senses(series, word, _SENSES)
            for row in answer.rows:
                row["shares"] = {name: round(share, 3) for name, share in row["shares"].items()}
                row["examples"] = self.passages.cite(row["examples"][:_PASSAGES], word)
            self.by_word[word]["senses"] = {"rows": answer.rows, "notes": answer.notes}

    def add_uses(self, word: str, slices: Iterable[str]) -> None:
        if self._reader.manifest.settings.examples and word in self.by_word:
            for name in slices:
                rows = uses(self._reader, word, name, (), _PASSAGES).rows
                self.by_word[word].setdefault("uses", {})[name] = self.passages.cite(rows, word)


class _GatheredSeries(Series):
    """Reads the slices once for all its words, and is then asked for one word's uses at a time."""

    def __init__(self, reader: Reader, entries: list[SliceEntry], words: list[str]) -> None:
        super().__init__(reader, entries, words)
        self._words, self._uses = words, super().uses(words)

    def uses(self, words: Sequence[str]) -> Uses:
        [place], every = map(self._words.index, words), self._uses
        own = every.of_word(place)
        return replace(
            every,
            words=every.words[[place]],
            starts=np.array([0, len(own)], every.starts.dtype),
            positions=every.positions[own],
            passages=every.passages[own],
            weights=every.weights[own],
            capitals=every.capitals[own],
        )
