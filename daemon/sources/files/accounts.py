"""Keeping count of a scan's records: the usable, the skipped, and the bad ones, which are set aside."""

import contextlib
from typing import Any

import numpy as np

from ...errors import DriftvecError
from ...slices import SliceLength
from ..dates.date_survey import AmbiguousDateError
from ..documents import groups
from ..records.parsing import Parsed, RecordParser, is_in_future
from ..rejects import RecordError, Reject
from .checks import FileScan
from .history import History
from .identity import InputFile
from .lines import RawBlock

_MOST_BAD_IN_A_ROW = 50_000  # records. The rest of the input is then not worth reading


class Accounts:
    def __init__(self, scan: FileScan, parser: RecordParser, length: SliceLength, keeps_going: bool) -> None:
        self._scan, self._parser, self._length, self._keeps_going = scan, parser, length, keeps_going
        self._bad_in_a_row = self._good_at_last_bad = 0

    def start_file(self, file: InputFile, history: History) -> None:
        self._file, self._history = file, history
        self._is_among_matches = True  # whether the last record that could be read passed --where

    def count(self, block: RawBlock, parsed: Parsed, slices: np.ndarray) -> np.ndarray:
        """Count a block's records, and set its bad ones aside. Returns the rows that the selection skips.

        slices: that of each document.
        """
        scan, errors = self._scan, parsed.errors
        dated_rows, dated_slices = parsed.rows, slices
        if parsed.passed_over:
            other_rows, other_times = np.array(list(parsed.passed_over.items())).T
            dated_rows = np.append(dated_rows, other_rows)
            dated_slices = np.append(slices, self._length.starts(other_times))[dated_rows.argsort()]
            dated_rows.sort()
        counts = {slice_: len(dated_rows[rows]) for slice_, rows in groups(dated_slices)}
        scan.losses.count_good(counts, len(slices) - sum(map(bytes.isascii, parsed.texts)))

        # A bad record is judged by the records before it, so go from one to the next.
        passed, after_error = 0, 0  # how many of the dated rows, and of all rows, have been dealt with
        for count, row in enumerate([*sorted(errors), len(block.lines)]):
            reached = int(dated_rows.searchsorted(row))
            scan.losses.pass_good(dated_slices[passed:reached])
            if row > after_error:
                self._is_among_matches = reached > 0 and int(dated_rows[reached - 1]) == row - 1
            passed, after_error = reached, row + 1
            if row in errors:
                self._reject(block, row, errors[row], good=scan.usable + scan.skipped + row - count)

        is_skipped = np.ones(len(block.lines), bool)
        is_skipped[parsed.rows] = is_skipped[list(errors)] = False
        scan.usable += len(parsed.rows)
        scan.skipped += len(block.lines) - len(parsed.rows) - len(errors)
        return is_skipped.nonzero()[0]

    def _reject(self, block: RawBlock, row: int, error: RecordError | AmbiguousDateError, good: int) -> None:
        """good: how many records of the input before it were usable or skipped."""
        file = self._file
        if isinstance(error, AmbiguousDateError):
            raise error.at(file.name, block.lines[row])
        reject = Reject.of(file.name, block.lines[row], error, block.excerpt(row))
        is_wanted = self._is_among_matches or not isinstance(block.values[row], RecordError)
        if self.set_aside(reject, len(self._scan.files), self._history) and is_wanted:
            self._count_loss(reject, block.values[row], file.source.time, good)

    def set_aside(self, reject: Reject, file: int, history: History) -> bool:
        """Returns whether no earlier run has set it aside."""
        self._scan.count_reject(reject)
        if is_news := history.note_reject(reject.line):
            self._scan.spool.add_reject(file, reject)
            self._scan.has_new_rejects = True
        return is_news

    def _count_loss(
        self, reject: Reject, record: Any, path_time: int | RecordError | None, good: int
    ) -> None:
        scan, when = self._scan, path_time
        if when is None and isinstance(record, dict):
            with contextlib.suppress(RecordError, AmbiguousDateError):
                when = self._parser.time(record)
        slice_ = self._length.start(when) if isinstance(when, int) and not is_in_future(when) else None
        scan.losses.note_bad(slice_, reject)
        self._bad_in_a_row = self._bad_in_a_row + 1 if good == self._good_at_last_bad else 1
        self._good_at_last_bad = good
        if self._bad_in_a_row == _MOST_BAD_IN_A_ROW and not self._keeps_going:
            raise DriftvecError(
                f"{_MOST_BAD_IN_A_ROW:,} records in a row would be set aside, up to {reject}. "
                "Nothing was learned. --keep-going learns the other records"
            )
