"""Slices as a reader knows them: the slice 1920 of a store with 20-year slices runs from 1920 to 1939."""

from datetime import datetime

from ..slices import SliceLength, moment, seconds
from ..spans import Period


def ends_in_words(name: str, length: SliceLength) -> tuple[str, str]:
    """What to call a slice's start and its end. They are the same if one name covers it.

    >>> ends_in_words("1920", SliceLength.parse("20y"))
    ('1920', '1939')
    >>> ends_in_words("2016-04", SliceLength.parse("3mo"))
    ('Apr 2016', 'Jun 2016')
    >>> ends_in_words("2016-02-29", SliceLength.parse("1w"))
    ('29 Feb 2016', '6 Mar 2016')
    >>> ends_in_words("2016-03-01T14:00", SliceLength.parse("1h"))
    ('1 Mar 2016 14:00', '1 Mar 2016 14:59')
    """
    start = datetime.fromisoformat(Period.named(name).first)
    after = length.after(seconds(start))
    end = moment(after - 1) if after > seconds(start) else datetime.max
    patterns = {"y": "%Y", "mo": "%b %Y", "w": "%-d %b %Y", "d": "%-d %b %Y"}
    pattern = patterns.get(length.unit, "%-d %b %Y %H:%M")
    return start.strftime(pattern), end.strftime(pattern)
