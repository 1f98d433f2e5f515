"""The ledger's entries in a store of format 1, and how they become today's.

They know a record by the count of characters up to its end, in an encoding that they do not name. Only the
file itself can turn those into line numbers, so an entry is converted when its file is next read.
"""

import contextlib
import json
from collections import deque
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import msgspec

from ...config.options import Options
from ...errors import DriftvecError
from ...records.parsing import AmbiguousDateError, RecordParser, is_in_future
from ...records.rejects import RecordError
from ...records.selection import Selection
from ...slices import EARLIEST, LATEST, SliceLength
from ..protocol import parts
from .entry import Content, Entry, Learned
from .formats import RawRecord, read_records, record_length
from .lineset import LineSet
from .paths import time_from_name


class Mark(NamedTuple):
    """Of the file's first `within` characters, all up to this slice, record and part has been learned."""

    within: int
    slice: int  # LATEST if the run read to the end
    end: int
    part: int
    selection: str  # the run's `Selection` as a JSON array, or "" if it selected everything


class OldEntry(Content, frozen=True):
    checked: int  # the rejects up to this character are in the store
    marks: list[Mark]

    @property
    def is_used(self) -> bool:
        return bool(self.marks)


@dataclass(frozen=True)
class Converter:
    """Reads one file as the runs that wrote its old entries did, to see which lines they learned."""

    path: Path
    kind: str
    options: Options
    length: SliceLength
    open_slice: int | None

    def convert(self, old_entries: list[OldEntry], entry: Entry) -> Entry:
        """`entry`, with all that is known from the old entries that its file starts with, shortest first."""
        longest = old_entries[-1]
        marks = {mark: _selection(mark.selection) for old in old_entries for mark in old.marks}
        options = self._options_of(longest)
        parser = RecordParser(options, self.length)
        named_time = time_from_name(self.path, self.kind)
        learned, set_aside = Learned([]), LineSet()
        finished_within = max((mark.within for mark in marks if mark.slice == LATEST), default=0)
        last, undecodable = None, 0
        for raw in read_records(self.path, self.kind, options, longest.size):
            last = raw
            if isinstance(raw.value, RecordError):
                set_aside.add(raw.line)
                continue
            try:
                when, text = parser.document(raw.value, named_time)
            except (RecordError, AmbiguousDateError) as error:
                if longest.is_used or longest.size == entry.size:
                    set_aside.add(raw.line)
                is_undecodable = isinstance(error, RecordError) and error.kind == "undecodable"
                undecodable += is_undecodable
                # A line that was cut short fails by itself. A wrong encoding fails others too.
                was_cut_short = raw.end == longest.checked and longest.size < entry.size
                if was_cut_short and (not is_undecodable or undecodable == 1):
                    continue
                # Other options may have read it, and learning it twice could not be undone.
                if raw.end <= finished_within:
                    learned.lines.add(raw.line)
                continue
            own_marks = [
                mark
                for mark, selection in marks.items()
                if raw.end <= mark.within and selection.matches(raw.value) and selection.keeps(when, text)
            ]
            if not self._was_refused_as_future(when):
                self._note_parts(raw, when, text, own_marks, learned)
            elif own_marks:
                set_aside.add(raw.line)
        return msgspec.structs.replace(
            learned.stored_in(entry),
            set_aside=set_aside.packed(),
            last_line=last.line if last else 0,
            last_length=record_length(last) if last else 0,
        )

    def _note_parts(self, raw: RawRecord, when: int, text: bytes, marks: list[Mark], into: Learned) -> None:
        slice_, count = self.length.start(when), len(parts(text))
        for part in range(count):
            if any((slice_, raw.end, part) <= (mark.slice, mark.end, mark.part) for mark in marks):
                into.add(raw.line, part, is_last_part=part == count - 1)

    def _was_refused_as_future(self, when: int) -> bool:
        """Learning a record opens its slice, so one beyond the open slice has not been learned."""
        open_slice = EARLIEST if self.open_slice is None else self.open_slice
        return is_in_future(when) and self.length.start(when) > open_slice

    def _options_of(self, old: OldEntry) -> Options:
        """Options that select every record, with an encoding in which the file ends where `old` says."""
        options = replace(self.options, where=(), since="", until="", sample=1.0, allow_future=True)
        # Latin-1 stands for every encoding that has a character for each byte.
        for encoding in dict.fromkeys([options.encoding, "", "latin-1"]):
            candidate = replace(options, encoding=encoding)
            with contextlib.suppress(DriftvecError):
                last = deque(read_records(self.path, self.kind, candidate, old.size), maxlen=1)
                if last and last[0].end == old.checked:
                    return candidate
        return options


def _selection(key: str) -> Selection:
    if not key:
        return Selection()
    where, since, until, sample = json.loads(key)
    return Selection(tuple((name, value) for name, value in where), since, until, sample)
