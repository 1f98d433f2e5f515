"""Refusing files that would lose much of their text. Text that is missing from a slice looks like drift."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from statistics import median_high

import numpy as np

from ...slices import SliceLength
from ..records.selection import Selection
from ..records.texts import EMPTY
from ..rejects import Reject

MOST_LOST = 0.04  # of the records of a slice, or of the whole input
# A loss below both of these is no pattern, however small its slice is.
_LEAST_RECORDS, _LEAST_CHARACTERS = 5, 10_000
_ABOUT_THE_CORPUS = re.compile(r"(^|/)(readme|licen[cs]e|copying|citation)[^/]*$", re.IGNORECASE)


@dataclass(slots=True)
class _Group:
    """The records of a slice, of a file, or of the whole input."""

    good: int = 0
    empty: int = 0  # Pictures without a caption and the like. They lose no text, unless they are the rule.
    lost_characters: int = 0
    lost_by_kind: Counter[str] = field(default_factory=Counter)
    first_by_kind: dict[str, Reject] = field(default_factory=dict)

    @property
    def lost(self) -> int:
        return self.lost_by_kind.total()

    def add(self, reject: Reject) -> None:
        kind = EMPTY if reject.reason == EMPTY else reject.kind
        self.first_by_kind.setdefault(kind, reject)
        if kind == EMPTY:
            self.empty += 1
        else:
            self.lost_by_kind[kind] += 1
            self.lost_characters += len(reject.record)

    def take_in(self, other: "_Group") -> None:
        self.good += other.good
        self.empty += other.empty
        self.lost_characters += other.lost_characters
        self.lost_by_kind += other.lost_by_kind
        self.first_by_kind = other.first_by_kind | self.first_by_kind

    def is_a_pattern(self) -> bool:
        return self.lost >= _LEAST_RECORDS or self.lost_characters >= _LEAST_CHARACTERS

    def loses_too_much(self) -> bool:
        if self.empty >= _LEAST_RECORDS and not self.good:
            return True
        return self.is_a_pattern() and self.lost > MOST_LOST * (self.lost + self.good)

    def account(self, name: str) -> str:
        kind = self.lost_by_kind.most_common(1)[0][0] if self.is_a_pattern() or not self.empty else EMPTY
        bad = self.lost + self.empty
        return (
            f"{bad:,} of the {bad + self.good:,} records of {name} would be set aside. "
            f"For example {self.first_by_kind[kind]}"
        )


class Losses:
    """Counts the good and the newly bad records of each slice, as the files are read one after another.

    A bad record whose date cannot be read is taken to be from the slice of its neighbour in the file.
    """

    def __init__(self, length: SliceLength, selection: Selection) -> None:
        self._length, self._selection = length, selection
        self._by_slice: dict[int, _Group] = defaultdict(_Group)
        self._undated_files: dict[str, _Group] = {}
        self._wrong_encoding = ""  # an account of the first file that is in another encoding
        self._start_file()

    def _start_file(self) -> None:
        self._leading = _Group()  # the bad records before the file's first date
        self._neighbour = self._leading  # the group of the last record that had a date
        self._undecodable = _Group()
        self._beyond_ascii = 0  # good texts, which show that the encoding is right

    def count_good(self, counts: Mapping[int, int], beyond_ascii: int) -> None:
        """counts: of some good records, by slice. beyond_ascii: how many of them have such text."""
        for slice_, count in counts.items():
            self._by_slice[slice_].good += count
            self._undecodable.good += count
        self._beyond_ascii += beyond_ascii

    def pass_good(self, slices: np.ndarray) -> None:
        """Move on over the next good records of the file. slices: that of each."""
        if len(slices):
            self._enter(self._by_slice[int(slices[0])])
            self._enter(self._by_slice[int(slices[-1])])

    def note_bad(self, slice_: int | None, reject: Reject) -> None:
        """slice_: None if its date cannot be read."""
        if slice_ is not None:
            self._enter(self._by_slice[slice_])
        self._neighbour.add(reject)
        if reject.kind == "undecodable" and (slice_ is None or self._is_selected(slice_)):
            self._undecodable.add(reject)

    def _enter(self, group: _Group) -> None:
        if self._neighbour is self._leading and self._leading.first_by_kind:
            group.take_in(self._leading)
        self._neighbour = group

    def end_file(self, name: str) -> None:
        if self._neighbour is self._leading and not _ABOUT_THE_CORPUS.search(name):
            self._undated_files[name] = self._leading
        failed = self._undecodable
        is_common = failed.is_a_pattern() or failed.lost > MOST_LOST * failed.good
        if is_common and failed.lost > self._beyond_ascii and not self._wrong_encoding:
            self._wrong_encoding = (
                f"{failed.account(name)}. The option holds for all the files, so if the others are in "
                "UTF-8, save this one as UTF-8 instead"
            )
        self._start_file()

    def complaint(self) -> str:
        """What would be lost and why, or "" if that is little."""
        if self._wrong_encoding:
            return self._wrong_encoding
        slices = {start: group for start, group in sorted(self._by_slice.items()) if self._is_selected(start)}
        whole = _Group()
        for group in [*slices.values(), *self._undated_files.values()]:
            whole.take_in(group)
        if whole.loses_too_much():
            return whole.account("the input")
        for start, group in slices.items():
            if group.loses_too_much():
                return group.account(self._length.name(start))
        usual_slice = median_high([group.good for group in slices.values()] or [0])
        for name, group in self._undated_files.items():
            if group.is_a_pattern() and group.lost > MOST_LOST * usual_slice:
                return group.account(name)
        return ""

    def _is_selected(self, slice_: int) -> bool:
        return self._length.start(self._selection.since) <= slice_ <= self._selection.until
