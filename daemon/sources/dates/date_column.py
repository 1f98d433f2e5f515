"""Reading all the dates of one file or stream in one form."""

import contextlib
import logging
import math
import re
from datetime import UTC, datetime
from itertools import repeat
from operator import attrgetter, itemgetter, sub
from typing import Any

import numpy as np

from ...config.options import Options
from ...slices import EARLIEST, LATEST, SliceLength, moment
from ..rejects import RecordError
from .date_form import TICKS_PER_SECOND, DateForm
from .date_survey import AmbiguousDateError, DateSurvey
from .dates import LONGEST_DATE, date_text, named_period, readings
from .numeric_dates import THREE_MILLENNIA, THREE_YEARS

log = logging.getLogger(__name__)

_DAY = 86400
_ALL_IN_UTC = re.compile(r"(?:....-..-..[T ]..:..:..(?:\.[0-9]++)?+(?:Z|\+00:00)?+(?:\n|$))++")


class DateColumn:
    """Until `settle` is called, each value is read by itself."""

    def __init__(self, options: Options, length: SliceLength) -> None:
        self._length = length
        self._given = self._form = self._in_any_order = DateForm.of(options)
        self._has_stated_century = bool(options.century)
        self._last_value: Any = None
        self._last_time = 0
        # A date whose slice depends on the order that was settled, and not given.
        self._read_by_order: Any = None
        self._last_day_tried: int | None = None
        self._finest_seconds = math.inf

    def new_survey(self) -> DateSurvey:
        return DateSurvey(self._given)

    def settle(self, survey: DateSurvey, source: object) -> None:
        """Take the form that these values show, for all that follow. Raises AmbiguousDateError."""
        self._form = survey.form()
        self._in_any_order = self._form._replace(orders=self._given.orders)
        self._last_value = self._read_by_order = self._last_day_tried = None
        self._finest_seconds = math.inf if self._form.given or self._form.unit else survey.finest_seconds
        if survey.with_short_year and not self._has_stated_century:
            self._state_century(survey.with_short_year, source)

    def plain_times(self, values: list[Any]) -> np.ndarray | None:
        """What `time` gives for each, int64, if they are all ISO 8601 or all times since 1970. Else None."""
        form, kinds = self._form, set(map(type, values))
        with contextlib.suppress(ValueError, TypeError, IndexError, OverflowError):
            if kinds == {datetime}:
                return _within_range(_seconds_of(values))
            if kinds == {str} and max(map(len, values)) > LONGEST_DATE:
                return None
            if kinds == {str} and not form.given and set(map(itemgetter(4), values)) == {"-"}:
                return _within_range(_seconds_of_iso(values))
            are_digits = kinds == {str} and (joined := "".join(values)).isascii() and joined.isdigit()
            if (unit := form.given or form.unit) in TICKS_PER_SECOND and (
                are_digits or kinds <= {int, float}
            ):
                times = np.fromiter(map(float, values), float, len(values)) / TICKS_PER_SECOND[unit]
                if ((times >= THREE_YEARS) & (times < THREE_MILLENNIA)).all():
                    return np.floor(times).astype(np.int64)
        return None

    def time(self, value: Any) -> int:
        """Raises RecordError for what is no date, and AmbiguousDateError."""
        if value != self._last_value:
            self._last_time, self._last_value = self._time(value), value
        return self._last_time

    def _time(self, value: Any) -> int:
        try:
            times = self._readings(value)
        except ValueError as error:
            raise RecordError("bad_time", f"{str(value)[:60]!r} is not a date: {error}") from None
        if len(times) > 1 and self._are_in_different_slices(times):
            if max(times) - min(times) < _DAY:
                reason = f"the slice of {value!r} depends on which zone is meant; write an offset"
                raise RecordError("bad_time", reason)
            if "ymd" in self._form.orders:
                raise AmbiguousDateError(
                    f"{value!r} may have its year first or last. Say which: --date-order ymd, dmy or mdy"
                )
            raise _day_or_month_first(value)
        when = min(times)
        if when == EARLIEST and ":" in str(value):
            raise RecordError("bad_time", f"{str(value)!r} is what Go and .NET write for no date")
        if when % _DAY == 0 and self._is_too_coarse(date_text(value)):
            raise RecordError("bad_time", f"{str(value)!r} spans several slices; give a longer --slice")
        return when

    def _is_too_coarse(self, text: str) -> bool:
        """A bare year among finer dates would be put in January, with the text that is really from then."""
        period = named_period(text)
        return period.usual_seconds > max(self._finest_seconds, self._length.usual_seconds)

    def _readings(self, value: Any) -> tuple[int, ...]:
        if self._form.orders == self._given.orders or self._form.orders == ("ymd",):
            return readings(value, self._form)
        in_any_order = self._in_any_order
        try:
            times = readings(value, self._form)
        except ValueError:
            # If it fits the other order, the column has both, and the settled one proves nothing.
            times, self._form = readings(value, in_any_order), in_any_order
            if self._read_by_order is not None:
                raise _day_or_month_first(self._read_by_order) from None
            return times
        # Each day is tried once, and only until one depends on the order.
        if self._read_by_order is None and (day := times[0] // _DAY) != self._last_day_tried:
            self._last_day_tried = day
            if self._are_in_different_slices(readings(value, in_any_order)):
                self._read_by_order = value
        return times

    def _are_in_different_slices(self, times: tuple[int, ...]) -> bool:
        return len(times) > 1 and len(set(map(self._length.start, times))) > 1

    def _state_century(self, example: str, source: object) -> None:
        try:
            day = moment(min(readings(example, self._form))).date()
        except ValueError:
            return
        first, self._has_stated_century = self._form.first_year(), True
        log.warning(
            "%s has years of two digits. They are taken to be from %s to %s, so %r is %s. "
            "--century names another first year, such as 1900",
            *(source, first, first + 99, example, day),
        )


def _seconds_of_iso(texts: list[str]) -> np.ndarray:
    """Raises ValueError unless all are ISO 8601. numpy is quicker, but is lax and knows no zones."""
    moments = list(map(datetime.fromisoformat, texts))
    if _ALL_IN_UTC.fullmatch("\n".join(texts)):
        return np.array(texts, "S19").astype("datetime64[s]").view(np.int64)
    return _seconds_of(moments)


def _seconds_of(moments: list[datetime]) -> np.ndarray:
    """As `slices.seconds`. Raises TypeError unless all have a zone, or none."""
    epoch = datetime(1970, 1, 1, tzinfo=moments[0].tzinfo and UTC)
    spans = list(map(sub, moments, repeat(epoch)))
    days, seconds = (
        np.fromiter(map(attrgetter(unit), spans), np.int64, len(spans)) for unit in ("days", "seconds")
    )
    return days * _DAY + seconds


def _within_range(times: np.ndarray) -> np.ndarray | None:
    return times if times.min() > EARLIEST and times.max() <= LATEST else None


def _day_or_month_first(value: Any) -> AmbiguousDateError:
    return AmbiguousDateError(
        f"{value!r} may have its day or its month first. Say which: --date-order dmy or mdy"
    )
