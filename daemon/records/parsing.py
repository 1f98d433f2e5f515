"""From a record's fields to a dated document."""

import json
import time
from collections.abc import Mapping
from typing import Any

import msgpack

from ..config.options import Options
from ..errors import DriftvecError
from ..slices import SliceLength
from .dates import readings
from .fields import field
from .message import MAX_MESSAGE_BYTES, Message
from .rejects import RecordError, UnwantedError
from .selection import Selection
from .spacing import Spacing

Record = Mapping[str, Any] | str  # fields by name, or bare text

_FUTURE_ALLOWANCE_SECONDS = 86400  # more than any time zone is ahead of UTC
_JSON = json.JSONDecoder(strict=False)


class AmbiguousDateError(DriftvecError):
    """A date such as 01/02/2020, whose two readings fall in different slices."""

    def at(self, source: object, line: int) -> DriftvecError:
        return DriftvecError(f"{source}, line {line}: {self}")


def is_in_future(when: int) -> bool:
    return when > time.time() + _FUTURE_ALLOWANCE_SECONDS


def parse_json(line: str) -> dict[str, Any]:
    try:
        record = _JSON.decode(line)
    except ValueError as error:
        raise RecordError("malformed", f"it is not JSON: {error}") from None
    except RecursionError:
        raise RecordError("malformed", "its JSON is nested too deeply") from None
    return as_object(record)


def _parse_msgpack(content: bytes) -> dict[str, Any]:
    try:
        # With timestamp=3, msgpack's timestamps become datetimes.
        return as_object(msgpack.unpackb(content, timestamp=3, unicode_errors="surrogateescape"))
    except (ValueError, OverflowError, msgpack.UnpackException) as error:
        raise RecordError("malformed", f"it is not a msgpack map: {error}") from None


def as_object(record: Any) -> dict[str, Any]:
    if not isinstance(record, dict):
        raise RecordError("malformed", "it is not an object with fields")
    return record


class RecordParser:
    """Finds the date and the text of records.

    Its methods raise RecordError for a record that must be set aside, and UnwantedError for one that the
    run's selection passes over.
    """

    def __init__(self, options: Options, length: SliceLength) -> None:
        self._options = options
        self._length = length
        self._selection = Selection.of(options)
        self.spacing = Spacing()

    def decode(self, message: Message) -> Record | None:
        """The record in a live message, or None if the message is blank."""
        if message.is_oversized:
            raise RecordError("oversized", f"it is longer than {MAX_MESSAGE_BYTES:,} bytes")
        if not message.content:
            return None
        format = self._options.format
        if format == "msgpack":
            return _parse_msgpack(message.content)
        try:
            line = message.content.decode(self._options.encoding or "utf-8").lstrip("\ufeff").strip()
        except UnicodeError:
            raise self._undecodable() from None
        if not line:
            return None
        is_bare_text = format == "text" or (format == "auto" and line[0] != "{")
        return line if is_bare_text else parse_json(line)

    def live_document(self, record: Record, message: Message) -> tuple[int, bytes]:
        """As `document`. A record without a date takes its message's, and no date stops the run."""
        is_dated = field(record, self._options.time_field) is not None
        try:
            return self.document(record, None if is_dated else int(message.time))
        except AmbiguousDateError as error:
            raise RecordError("bad_time", f"its date: {error}") from None

    def document(self, record: Record, when: int | None) -> tuple[int, bytes]:
        """The record's date, and its text in UTF-8. Raises AmbiguousDateError too.

        when: its date if that is known already, or None to take it from its fields.
        """
        if not self._selection.matches(record):
            raise UnwantedError
        text = self._encoded(record if isinstance(record, str) else self._text(record))
        if when is None:
            when = self._time(record)
        if not self._selection.keeps(when, text):
            raise UnwantedError
        # One such record would close every slice up to its date.
        if is_in_future(when) and not self._options.allow_future:
            raise RecordError("future", "it is dated in the future; --allow-future accepts that")
        return when, text

    def _text(self, record: Mapping[str, Any]) -> str:
        name = self._options.text_field
        text = field(record, name)
        if isinstance(text, str):
            return text
        if isinstance(text, bytes):
            return text.decode(self._options.encoding or "utf-8", "surrogateescape")
        if text is None:
            raise RecordError("no_text", _lack_of_field(record, name, "--text-field"))
        raise RecordError("no_text", f"its field {name!r} is not text")

    def _encoded(self, text: str) -> bytes:
        if not text or text.isspace():
            raise RecordError("no_text", "its text is empty")
        self.spacing.note(text)
        if "\0" in text:  # as in UTF-16 that was read as UTF-8
            raise self._undecodable()
        try:
            return text.encode()
        except UnicodeEncodeError:
            raise self._undecodable() from None

    def _undecodable(self) -> RecordError:
        encoding = self._options.encoding or "UTF-8"
        return RecordError(
            "undecodable", f"its text is not valid {encoding}; --encoding names another, such as cp1252"
        )

    def _time(self, record: Record) -> int:
        if isinstance(record, str):
            raise RecordError("bad_time", "plain text takes its date from the file's name, such as 1990.txt")
        name = self._options.time_field
        value = field(record, name)
        if value is None:
            raise RecordError("bad_time", _lack_of_field(record, name, "--time-field"))
        if isinstance(value, list | dict):
            raise RecordError("bad_time", f"its field {name!r} is not a date")
        try:
            times = readings(value, self._options.date_order)
        except ValueError as error:
            raise RecordError("bad_time", f"{str(value)[:60]!r} is not a date: {error}") from None
        if len(times) > 1 and len(set(map(self._length.start, times))) > 1:
            raise AmbiguousDateError(
                f"{value!r} may have its day or its month first. Say which: --date-order dmy or mdy"
            )
        return min(times)


def _lack_of_field(record: Mapping[str, Any], name: str, flag: str) -> str:
    others = ", ".join(map(str, list(record)[:10]))[:200]
    return f"it has no value for {name!r} (its fields: {others}); {flag} names another"
