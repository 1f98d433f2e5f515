"""Which records a run wants: --where, --since, --until and --sample."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...config.options import Options
from ...errors import DriftvecError
from ...slices import EARLIEST, LATEST
from ..dates.date_form import DateForm
from ..dates.dates import named_period, readings
from ..fields import alternatives, folded, items_of, spelled
from .columns import Columns, types_of


@dataclass(frozen=True)
class Selection:
    where: tuple[tuple[str, str], ...] = ()  # any of a field's values will do, and every field must match
    since: int = EARLIEST
    until: int = LATEST  # the last second that is wanted
    sample: float = 1.0
    unless: tuple[tuple[str, str], ...] = ()  # fields, and values that they must not have

    @classmethod
    def of(cls, options: Options) -> "Selection":
        conditions = sorted({_condition(text) for text in options.where})
        where = tuple((name, value) for name, value, is_wanted in conditions if is_wanted)
        unless = tuple((name, value) for name, value, is_wanted in conditions if not is_wanted)
        since = _time(options.since, "--since", options) if options.since else EARLIEST
        until = _end(options.until, _time(options.until, "--until", options)) if options.until else LATEST
        if since > until:
            raise DriftvecError(f"--since {options.since} is after --until {options.until}")
        return cls(where, since, until, options.sample, unless)

    def matches(self, record: Any) -> bool:
        return len(self.matching_rows(Columns([record]))) > 0 if self.where or self.unless else True

    def matching_rows(self, records: Columns) -> np.ndarray:
        """int64: those that pass --where, in any letter case. A list passes if one of its items does."""
        is_match = np.ones(len(records), bool)
        for conditions, must_have in ((self.where, True), (self.unless, False)):
            for name in {name for name, _ in conditions}:
                wanted = {value for own, value in conditions if own == name}
                is_match &= _have_any(records[name], wanted) == must_have
        return np.flatnonzero(is_match)

    def keeps_each(self, times: np.ndarray, texts: Sequence[bytes]) -> np.ndarray:
        if self.sample == 1:
            return (self.since <= times) & (times <= self.until)
        return np.fromiter(map(self.keeps, times.tolist(), texts), bool, len(texts))

    def keeps(self, time: int, text: bytes) -> bool:
        """Whether it passes --since, --until and --sample.

        The sample goes by a hash of the text, so it is the same in every run, and within any larger sample.
        """
        if not self.since <= time <= self.until:
            return False
        return self.sample == 1 or int.from_bytes(hashlib.sha256(text).digest()[:6]) < self.sample * 2**48


def named_fields(options: Options) -> list[str]:
    """All the fields of a record that a run looks at."""
    times = [options.time_field] if options.date_from == "auto" else []
    details = [options.id_field, options.unit_field, *options.keep_field, options.quote_field]
    conditions = [_condition(text)[0] for text in options.where]
    names = (*options.text_fields, *times, *details, *conditions)
    return [one for name in names if name for one in alternatives(name)]


def _condition(text: str) -> tuple[str, str, bool]:
    """A field, a value, and whether the field must have that value or must not."""
    left, equals, value = text.partition("=")
    name = left.removesuffix("!")
    if not equals or not name.strip():
        raise DriftvecError(f"--where {text!r} must be FIELD=VALUE or FIELD!=VALUE, such as lang=en")
    return folded(name), folded(value), name == left


def _have_any(values: list[Any], wanted: set[str]) -> np.ndarray:
    """bool (values,): it is spelled as one of the wanted, or is a list with an item that is."""

    def has_any(value: Any) -> bool:
        return any(folded(spelled(item)) in wanted for item in items_of(value))

    if types_of(values) <= {str, type(None)}:
        matching = set(filter(has_any, set(values)))
        return np.fromiter(map(matching.__contains__, values), bool, len(values))
    return np.fromiter(map(has_any, values), bool, len(values))


def _time(text: str, flag: str, options: Options) -> int:
    form = DateForm.of(options)._replace(given="", has_early_years=True)
    try:
        time, *others = readings(text, form)
    except ValueError as error:
        raise DriftvecError(f"{flag} {text!r} is not a date: {error}") from None
    if others:
        raise DriftvecError(f"{flag} {text!r} may have its day or its month first. Write it as YYYY-MM-DD")
    return time


def _end(text: str, start: int) -> int:
    """The last second of the year, month, day or second that `text` names, and that begins at `start`."""
    is_seconds_since_1970 = re.fullmatch(r"[0-9.]{9,}", text) and text.count(".") < 2
    if ":" in text or is_seconds_since_1970:
        return start
    after = named_period(text.strip()).after(start)
    return after - 1 if after > start else LATEST
