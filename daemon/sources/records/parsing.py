"""From records' fields to dated documents."""

import functools
import json
import re
import time
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any

import msgspec
import numpy as np
import regex

from ...config.options import Options
from ...slices import SliceLength, moment
from ..dates.calendars import HIJRI_ADVICE, HIJRI_YEARS
from ..dates.date_column import DateColumn
from ..dates.date_survey import AmbiguousDateError
from ..fields import field, lack_of_field
from ..rejects import RecordError
from .columns import Columns, Errors, each
from .selection import Selection
from .texts import Spacing, TextReader

Record = Mapping[str, Any] | str  # fields by name, or bare text

MOST_VALUES = 1_000_000  # in the JSON of a live message. Once parsed, a value takes some 60 bytes
LENIENT_JSON = json.JSONDecoder(strict=False)
# The second half of an emoji without the first. Once parsed, it would look like a byte that did not decode.
LONE_HALF = re.compile(r"\\udc[89a-f][0-9a-f](?<!\\ud[89ab]..\\u....)(?<!\\\\u....)", re.IGNORECASE)
_FUTURE_ALLOWANCE_SECONDS = 86400  # more than any time zone is ahead of UTC
_YEAR_SECONDS = 366 * 86400
_ARABIC_SCRIPT = regex.compile(r"\p{Arabic}{3}")


def is_in_future(when: int) -> bool:
    return when > time.time() + _FUTURE_ALLOWANCE_SECONDS


def _future_error(when: int) -> RecordError:
    if when < time.time() + _YEAR_SECONDS:
        return RecordError("future", "it is dated in the future; --allow-future accepts that")
    return RecordError(
        "future",
        f"it is dated far in the future, in {moment(when).year}. If dates are in another calendar or count "
        "from another day, --time-format says so, as buddhist or 'milliseconds since 1960-01-01' do",
    )


def count_values(text: str) -> int:
    """About how many values JSON has. An object counts as three, for the memory that it takes."""
    return text.count(",") + text.count("[") + 2 * text.count("{")


def parse_json(text: str, most_values: int = MOST_VALUES) -> Any:
    """Raises RecordError. The lenient parser takes some of what the quick one refuses, such as NaN."""
    if 2 * len(text) > most_values and count_values(text) > most_values:
        raise RecordError("oversized", f"its JSON has over {most_values:,} values")
    try:
        try:
            return msgspec.json.decode(text)
        except ValueError:
            return LENIENT_JSON.decode(LONE_HALF.sub("\ufffd", text))
    except ValueError as error:
        raise RecordError("malformed", f"it is not JSON: {error}") from None
    except RecursionError:
        raise RecordError("malformed", "its JSON is nested too deeply") from None


@dataclass
class Parsed:
    """What became of some records. A *row* is the index of one. The rows that are nowhere fail --where."""

    rows: np.ndarray  # int64, in order: those that are documents. The next four have an item for each
    records: Columns
    times: np.ndarray  # int64
    texts: list[bytes]  # in UTF-8
    is_dated: np.ndarray  # bool: its date is not merely that of its arrival
    errors: Errors  # A `RecordError` sets its record aside.
    passed_over: dict[int, int]  # the date of each good one that --since, --until or --sample leaves out

    def leave_out(self, errors: Errors, unwanted: Collection[int] = ()) -> None:
        """Both go by a document's index among those that are left."""
        if not errors and not len(unwanted):
            return
        is_left = np.ones(len(self.rows), bool)
        is_left[[*errors, *unwanted]] = False
        self.errors |= {int(self.rows[index]): error for index, error in errors.items()}
        left = np.flatnonzero(is_left)
        self.rows, self.times, self.is_dated = self.rows[left], self.times[left], self.is_dated[left]
        self.records, self.texts = self.records.take(left), list(compress(self.texts, is_left.tolist()))


class RecordParser:
    """Finds the date and the text of records."""

    def __init__(self, options: Options, length: SliceLength) -> None:
        self._options = options
        self._selection = Selection.of(options)
        self.texts = TextReader(options)
        self.dates = DateColumn(options, length)
        self.spacing = Spacing()

    def parse(
        self,
        records: Sequence[Record | RecordError],
        when: int | RecordError | None,
        arrivals: np.ndarray | None = None,
    ) -> Parsed:
        """when: the date of them all or why they have none, if known. None takes it from their fields.

        arrivals: int64, the date that each gets if it has no such field.
        """
        columns, errors = Columns(records), {}
        rows = self._selection.matching_rows(columns)
        if not columns.kinds <= {dict, str}:
            errors = {row: record for row, record in enumerate(records) if isinstance(record, RecordError)}
            rows = rows[~np.isin(rows, list(errors))]
        columns = columns.take(rows)
        written, texts, bad_texts = self.texts.of_all(columns)
        if bad_texts:
            written = [text for index, text in enumerate(written) if index not in bad_texts]
        self.spacing.note(written)
        times = np.zeros(len(rows), np.int64) if arrivals is None else arrivals[rows]
        parsed = Parsed(rows, columns, times, texts, np.ones(len(rows), bool), dict(errors), {})
        parsed.leave_out(bad_texts)

        bad_dates = self._date(parsed, when, has_arrivals=arrivals is not None)
        parsed.leave_out(self._in_hijri_years(parsed.times, written) | bad_dates)
        if not (is_kept := self._selection.keeps_each(parsed.times, parsed.texts)).all():
            parsed.passed_over = dict(
                zip(parsed.rows[~is_kept].tolist(), parsed.times[~is_kept].tolist(), strict=True)
            )
            parsed.leave_out({}, np.flatnonzero(~is_kept))
        # One such record would close every slice up to its date.
        if not self._options.allow_future and is_in_future(int(parsed.times.max(initial=0))):
            dates = enumerate(parsed.times.tolist())
            parsed.leave_out({index: _future_error(date) for index, date in dates if is_in_future(date)})
        return parsed

    def _date(self, parsed: Parsed, when: int | RecordError | None, has_arrivals: bool) -> Errors:
        """Fill in the times, and return the errors of those that have none."""
        if isinstance(when, int):
            parsed.times[:] = when
            return {}
        records, values = parsed.records, parsed.records[self._options.time_field]
        dated = np.arange(len(values))
        if has_arrivals and None in values:
            parsed.is_dated = np.array([value is not None for value in values], bool)
            dated = np.flatnonzero(parsed.is_dated)
            records, values = records.take(dated), [value for value in values if value is not None]
        if when is not None:
            return dict.fromkeys(dated.tolist(), when)
        times, errors = self.dates.plain_times(values), {}
        if times is None:
            times, errors = each(functools.partial(self._time_in_row, records), 0, values, range(len(values)))
        parsed.times[dated] = times
        return {int(dated[index]): error for index, error in errors.items()}

    def _time_in_row(self, records: Columns, value: Any, row: int) -> int:
        """As `time`. The record is only fetched for a message."""
        is_odd = value is None or isinstance(value, list | dict)
        return self.time(records.records[row]) if is_odd else self.dates.time(value)

    def _in_hijri_years(self, times: np.ndarray, written: list[str]) -> Errors:
        if self._options.time_format or times.min(initial=0) >= HIJRI_YEARS.stop:
            return {}
        return {
            index: AmbiguousDateError(
                f"the year {moment(when).year} is a Hijri one, it seems. {HIJRI_ADVICE}"
            )
            for index, when in enumerate(times.tolist())
            if when in HIJRI_YEARS and _ARABIC_SCRIPT.search(written[index])
        }

    def time(self, record: Record) -> int:
        """The date in the record's field. Raises RecordError and AmbiguousDateError."""
        name = self._options.time_field
        value = field(record, name)
        if value is None:
            lack = lack_of_field(record, [name], "--time-field")
            raise RecordError("bad_time", f"{lack}, and --date-from path takes the date from the file's path")
        if isinstance(value, list | dict):
            raise RecordError("bad_time", f"its field {name!r} is not a date")
        return self.dates.time(value)
