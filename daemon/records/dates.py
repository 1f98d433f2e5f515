"""Dates as people and exports write them."""

import contextlib
import functools
import re
from datetime import date, datetime
from typing import Any

import numpy as np
from dateutil import parser

from ..slices import EARLIEST, LATEST, seconds

_LONGEST = 100  # characters
_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]*)?([eE]\+?[0-9]{1,2})?")
_YEAR_FIRST = re.compile(r"([0-9]{4})([-/._])([0-9]{1,2})(?:\2([0-9]{1,2})\.?)?(?:[T ,]+(.*))?")
_YEAR_LAST = re.compile(r"([0-9]{1,2})([-/.]) ?([0-9]{1,2})\2 ?([0-9]{4}|[0-9]{2})(?:[T ,]+(.*))?")
_CLOCK = re.compile(r"(?<=[T ,])([01]?[0-9]|2[0-3]):([0-5][0-9])(?::([0-5][0-9])(?:\.[0-9]+)?)?(?![0-9:.])")
_IN_NAME = re.compile(
    r"(?<![0-9])([12][0-9]{3})(?:([-_.]?)(0[1-9]|1[0-2])(?:\2(0[1-9]|[12][0-9]|3[01]))?)?(?![0-9])"
)
_FORMATS_BY_DIGITS = {4: "%Y", 6: "%Y%m", 8: "%Y%m%d", 14: "%Y%m%d%H%M%S"}
# The zone names of RFC 5322, in hours. Other abbreviations mean different things in different countries.
_ZONES = {"UT": 0, "EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}


def readings(value: Any, order: str = "auto") -> tuple[int, ...]:
    """The times that a value can mean: one, or two if it does not say which of day and month comes first.

    Raises ValueError if it means none.
    """
    if isinstance(value, np.datetime64):
        value = str(value)
    if isinstance(value, date):
        value = value.isoformat()
    text = str(value).strip()
    if len(text) > _LONGEST:
        raise ValueError("it is too long")
    try:
        times = _readings(text, order)
    except (OverflowError, ArithmeticError):
        raise ValueError("it is out of range") from None
    if min(times) < EARLIEST or max(times) > LATEST:
        raise ValueError("it is out of range")
    return times


def date_in_name(name: str) -> int | None:
    """The first date in a file's name, as in `1990.txt` or `2016-03-01-speech.txt`."""
    if found := _IN_NAME.search(name):
        with contextlib.suppress(ValueError):
            return seconds(datetime(int(found[1]), int(found[3] or 1), int(found[4] or 1)))
    return None


def _readings(text: str, order: str) -> tuple[int, ...]:
    if _NUMBER.fullmatch(text):
        return (_from_number(float(text)),)
    try:
        return (seconds(datetime.fromisoformat(text)),)
    except ValueError:
        clock = _CLOCK.search(text)
    if not clock:
        return _written(text, order)
    # Parsing takes ten times as long as learning a short post, so a day's posts share one cached parse. The
    # clock is replaced with a whole hour, and the difference is added back. That hour is 0, 1, 12 or 13:
    # the one that a following AM or PM shifts just as it would the real hour.
    hour, minute, second = map(int, clock.groups("0"))
    shared = min(hour, 1) if hour < 12 else min(hour, 13)
    starts = _written(f"{text[: clock.start()]}{shared:02}:00:00{text[clock.end() :]}", order)
    return tuple(start + (hour - shared) * 3600 + minute * 60 + second for start in starts)


@functools.lru_cache(1 << 15)
def _written(text: str, order: str) -> tuple[int, ...]:
    """As `readings`, for a date that is neither a bare number nor in ISO 8601."""
    # dateutil would swap a day and a month that do not fit, so all-numeric dates are taken apart here.
    if found := _YEAR_FIRST.fullmatch(text):
        return (_on_day(int(found[1]), int(found[3]), int(found[4] or 1), found[5]),)
    if found := _YEAR_LAST.fullmatch(text):
        first, second, year = int(found[1]), int(found[3]), int(found[4])
        if len(found[4]) == 2:
            year = datetime.strptime(found[4], "%y").year
        month_and_day = {"dmy": (second, first), "mdy": (first, second)}
        if order in month_and_day:
            possible = [month_and_day[order]]
        else:
            possible = [(month, day) for month, day in month_and_day.values() if month <= 12]
        if not possible:
            raise ValueError("it has no month")
        return tuple({_on_day(year, month, day, found[5]) for month, day in possible})
    has_name = re.search(r"[A-Za-z]{3}", text)
    is_month_and_year = re.fullmatch(r"[0-9]{1,2}[-/.][0-9]{4}", text)
    if not has_name and not is_month_and_year:
        raise ValueError("its form is unknown")
    # dateutil fills in a missing year from its default, so two defaults show whether the text has one.
    first, second = (_parse(text, datetime(year, 1, 1)) for year in (2000, 2004))
    if first != second:
        raise ValueError("it has no year")
    has_full_year = re.search(r"(?<![-+0-9])[0-9]{4}|[-/][0-9]{4}$", text)
    starts_with_day_and_month = re.match(r"[0-9]{1,2}[- ]\w+[- ]", text)
    if not has_full_year and not starts_with_day_and_month:
        raise ValueError("its year cannot be told from its day")
    return (first,)


@functools.lru_cache(4096)
def _from_number(number: float) -> int:
    digits = str(int(number))
    if number == int(number) and number > 0 and len(digits) in _FORMATS_BY_DIGITS:
        return seconds(datetime.strptime(digits, _FORMATS_BY_DIGITS[len(digits)]))
    if not 1e8 <= abs(number) < 1e20:
        raise ValueError("the number is neither a year nor a time since 1970; write it as YYYY-MM-DD")
    # Seconds, milliseconds, microseconds or nanoseconds: only one of them gives a date from 1973 to 5138.
    while abs(number) >= 1e11:
        number /= 1000
    return int(number // 1)


def _on_day(year: int, month: int, day: int, clock: str | None) -> int:
    midnight = datetime(year, month, day)
    return _parse(f"{midnight.date()} {clock}", midnight) if clock else seconds(midnight)


def _parse(text: str, default: datetime) -> int:
    # In "GMT+0200" people mean two hours east, and dateutil, following POSIX, two hours west.
    text = re.sub(r"(?:GMT|UTC)(?=[-+][0-9])| \([^()]*\)$", "", text)
    is_day_first = text[0].isdigit() and not text[:4].isdigit()
    try:
        return seconds(parser.parse(text, default=default, tzinfos=_offset, dayfirst=is_day_first))
    except parser.ParserError:
        raise ValueError("its form is unknown") from None


def _offset(name: str | None, offset: int | None) -> int:
    if offset is None and name and name not in _ZONES:
        raise ValueError(f"the time zone {name} is ambiguous; write an offset such as +01:00")
    return _ZONES.get(name or "", 0) * 3600 if offset is None else offset
