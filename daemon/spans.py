"""Spans as users write them: `2016`, `2016-03`, `1990s`, `2003..2007`."""

import re
from dataclasses import dataclass

from .errors import DriftvecError

_PERIOD = re.compile(r"[0-9]{4}(-[0-9]{2}(-[0-9]{2}(T[0-9]{2}(:[0-9]{2})?)?)?)?")
_DECADE = re.compile(r"([0-9]{3})0['\u2019]?S")
_OTHER_SEPARATOR = re.compile(r"([0-9]{4}[-0-9]*?S?) ?(?:[-\u2013\u2014:/,]+|TO) ?([0-9]{4}[-0-9]*S?|LATEST)")
_FIRST_MINUTE, _LAST_MINUTE = "0000-01-01T00:00", "9999-12-31T23:59"


@dataclass(frozen=True)
class Period:
    """Its first and last minute, spelled so that they sort by time.

    >>> Period.named("2016-03")
    Period(first='2016-03-01T00:00', last='2016-03-31T23:59')
    """

    first: str
    last: str

    @classmethod
    def named(cls, name: str) -> "Period":
        """name: that of a slice, or of any year, month, day or hour. Every month is given 31 days."""
        return cls(name + _FIRST_MINUTE[len(name) :], name + _LAST_MINUTE[len(name) :])

    def has_start_of(self, slice_name: str) -> bool:
        return self.first <= Period.named(slice_name).first <= self.last


def as_slice_name(text: str) -> str:
    """
    >>> as_slice_name("2016-03-01 14:00"), as_slice_name("397")
    ('2016-03-01T14:00', '0397')
    """
    spelled = text.strip().upper().replace(" ", "T")
    return spelled.zfill(4) if spelled.isdigit() else spelled


def readings(text: str) -> list[Period]:
    """What one end of a span may mean. That is nothing if it is no date, and two things for `1900s`."""
    spelled = as_slice_name(text)
    if _PERIOD.fullmatch(spelled):
        return [Period.named(spelled)]
    if decade := _DECADE.fullmatch(spelled):
        start = int(decade[1]) * 10
        lengths = (10, 100) if start % 100 == 0 and start < 2000 else (10,)
        return [
            Period(Period.named(f"{start:04}").first, Period.named(f"{start + n - 1:04}").last)
            for n in lengths
        ]
    if ends := _OTHER_SEPARATOR.fullmatch(text.strip().upper()):
        raise DriftvecError(f"{text!r} is not a span. Write it as {ends[1].lower()}..{ends[2].lower()}")
    return []
