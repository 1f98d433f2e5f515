"""Finding a date in the name of a file, or in a run of folders."""

import re
from collections.abc import Sequence
from typing import NamedTuple

MODERN = 1500  # A number below this is likelier to be an id than a year.
_MONTH_NAMES = "january february march april may june july august september october november december"
_MONTHS = {
    spelling: number for number, name in enumerate(_MONTH_NAMES.split(), 1) for spelling in (name, name[:3])
} | {"sept": 9}
_PARTS = {
    "YEAR": r"(?P<year>[12][0-9]{3})",
    "MM": r"(?P<month>0[1-9]|1[0-2])",
    "DD": r"(?P<day>0[1-9]|[12][0-9]|3[01])",
    "MONTH": r"(?P<month>0?[1-9]|1[0-2])",
    "DAY": r"(?P<day>0?[1-9]|[12][0-9]|3[01])",
    "NAME": rf"(?<![a-z])(?P<month>{'|'.join(_MONTHS)})(?![a-z])",
    "GAP": r"[-_., ]{0,2}",
    "CLOCK": r"(?:(?:[t_ -](?=[0-9]{4}|[0-9]{2}[-:.h][0-9]{2})|t|(?=[0-9]{4}))"
    r"(?P<hour>[01][0-9]|2[0-3])(?:[-:.h]?(?P<minute>[0-5][0-9])(?:[-:.]?[0-5][0-9])?)?)?",
}


def _pattern(template: str) -> re.Pattern[str]:
    body = re.sub("|".join(_PARTS), lambda part: _PARTS[part[0]], template)
    return re.compile(rf"(?<![0-9]){body}(?![0-9])")


_EITHER_ORDER = _pattern(r"(?P<first>[0-3]?[0-9])(?P<mark>[-_.])(?P<second>[0-3]?[0-9])(?P=mark)YEAR")
_FORMS = [
    _pattern(r"YEAR(?P<mark>[-_. ])MONTH(?P=mark)DAYCLOCK"),
    _EITHER_ORDER,
    _pattern(r"YEARGAPNAMEGAPDAY"),
    _pattern(r"DAY(?:st|nd|rd|th)?GAPNAMEGAPYEAR"),
    _pattern(r"NAMEGAPDAY(?:st|nd|rd|th)?[-_., ]{1,2}YEAR"),
    _pattern(r"YEARMMDDCLOCK"),
    _pattern(r"^(?=1[7-9]|20)YEARMMDD0[1-9]$"),  # with the number of a newspaper's edition
    _pattern(r"YEAR[-_ ]?q(?P<quarter>[1-4])"),
    _pattern(r"YEARGAPNAME"),
    _pattern(r"NAMEGAPYEAR"),
    _pattern(r"YEAR[-_.]MM"),
    _pattern(r"^YEAR-MONTH$"),
    _pattern(r"^MM[-.]YEAR$"),
    _pattern(r"YEARMM"),
    _pattern(r"YEAR"),
]
_DECADE = re.compile(r"[12][0-9]{2}0s")
# A hash, or a part of a UUID. It has a letter, and is no month with its year.
_HEX_ID = re.compile(
    r"(?<![a-z0-9])(?:[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
    r"|(?![0-9]{0,2}(?:feb|dec)|[0-9]{4}(?:feb|dec)|[0-9]{4,}[a-f]\b|[a-f][0-9]{4,}\b)(?=[0-9]*[a-f])[0-9a-f]{6,})"
    r"(?![a-z0-9])"
)
_FINER_PARTS = ("month", "day", "hour")
_LIMITS = {"month": (1, 12), "day": (1, 31), "hour": (0, 23)}


class NamedDate(NamedTuple):
    parts: tuple[int, ...]  # year, month, day, hour and minute, as far as the name goes
    is_alone: bool  # the name holds nothing else
    is_bare_digits: bool = False  # such as 1851 or 18510304, which could as well be an id
    may_swap: bool = False  # its day and month were two numbers before the year, taken in that order


def date_in_name(name: str) -> NamedDate | None:
    """name: a folder's, or a file's without its extensions.

    >>> date_in_name("story_1204_2016-05-02").parts, date_in_name("gazette_a1042f")
    ((2016, 5, 2), None)
    """
    name = _HEX_ID.sub(lambda found: "x" * len(found[0]), name.lower())
    if not re.search(r"[12][0-9]{3}", name):
        return None
    ranked = []
    for found in (found for form in _FORMS for found in form.finditer(name)):
        if date := _date_of(found):
            is_modern, is_whole = date.parts[0] >= MODERN, len(date.parts) >= 3
            if is_modern and is_whole:
                return date
            # Six digits are as often an id as a month, so they rank with a bare year.
            has_month = len(date.parts) > 1 and not date.is_bare_digits
            ranked.append(((is_whole and has_month, is_modern, has_month, -found.start()), date))
    return max(ranked, key=lambda one: one[0])[1] if ranked else None


def _date_of(found: re.Match[str]) -> NamedDate | None:
    name, written = found.string, found.groupdict()
    is_alone = found[0] == name.rpartition("=")[2] or bool(_DECADE.fullmatch(name))
    if "quarter" in written:
        return NamedDate((int(found["year"]), 3 * int(found["quarter"]) - 2), is_alone)
    if found.re is not _EITHER_ORDER:
        parts = [written[part] for part in ("year", *_FINER_PARTS, "minute") if written.get(part)]
        return NamedDate(
            tuple(_MONTHS.get(part) or int(part) for part in parts), is_alone, found[0].isdigit()
        )
    first, second = int(found["first"]), int(found["second"])
    if 1 <= min(first, second) <= 12 and max(first, second) <= 31:
        return NamedDate((int(found["year"]), second, first), is_alone, may_swap=True)
    return None


def continued(date: NamedDate, names: Sequence[str]) -> tuple[NamedDate, int]:
    """A folder's date with what the names below it add, as in 2016/03/01, and how many of them add to it."""
    parts, used = list(date.parts), 0
    for name in names:
        key, _, value = name.lower().rpartition("=")
        pieces = re.split(r"[-_. ]+", value)
        if len(pieces) == 2 and pieces[1] in _MONTHS:
            is_numbered_month = _MONTHS[pieces[1]] == _number(pieces[0])  # "03 March", unlike "16 March"
            pieces = pieces[1:] if is_numbered_month else pieces[::-1]
        wanted = _FINER_PARTS[len(parts) - 1 :][: len(pieces)]
        numbers = [_number(piece) for piece in pieces]
        # A number below a day's folder is likelier to be a page than an hour.
        if len(wanted) < len(pieces) or (wanted[0] == "hour" and key != "hour"):
            break
        if not all(
            _LIMITS[part][0] <= n <= _LIMITS[part][1] for part, n in zip(wanted, numbers, strict=True)
        ):
            break
        if key not in ("", wanted[0], wanted[0][0]):
            break
        parts += numbers
        used += 1
    return date._replace(parts=tuple(parts)), used


def _number(piece: str) -> int:
    """A month's name or a number of one or two digits, or else -1."""
    return int(piece) if re.fullmatch(r"[0-9]{1,2}", piece) else _MONTHS.get(piece, -1)
