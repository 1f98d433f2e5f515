"""The ledger's entries in a store of format 1.

They know a record by the count of characters up to its end, in an encoding that they do not name. Only the
file itself can turn those counts into line numbers, so `conversion.py` does that when the file is next read.
"""

import json
from typing import NamedTuple

from ...records.selection import Selection
from .entry import Content


class Mark(NamedTuple):
    """How far one run came. Files are learned by slice, so in an unsorted file that is not a prefix.

    Among the selected records that end in the first `within` characters, the run learned or set aside all
    up to this slice, this record's end and this part of the record.
    """

    within: int
    slice: int  # LATEST if the run learned all of the file
    end: int
    part: int
    selection_json: str  # the fields of the run's `Selection`, or "" if it selected everything

    def selection(self) -> Selection:
        if not self.selection_json:
            return Selection()
        where, since, until, sample = json.loads(self.selection_json)
        return Selection(tuple((name, value) for name, value in where), since, until, sample)


class OldEntry(Content, frozen=True):
    checked: int  # where the last record ends. The store's rejects have the bad records up to there
    marks: list[Mark]

    @property
    def is_used(self) -> bool:
        return bool(self.marks)
