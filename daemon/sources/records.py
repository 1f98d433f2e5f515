"""From a record's fields to a dated document."""

import json
import time
from collections.abc import Mapping
from typing import Any

import msgpack

from ..errors import DriftvecError
from ..options import Options
from ..slices import SliceLength
from .dates import readings
from .feed import MAX_MESSAGE_BYTES, Message
from .protocol import RecordError

_FUTURE_ALLOWANCE = 86400  # more than any time zone is ahead of UTC


def folded(name: str) -> str:
    """A field's name, as it is compared."""
    return name.strip().casefold()


def parse_json(line: str) -> dict[str, Any]:
    try:
        record = json.loads(line, strict=False)
    except ValueError as error:
        raise RecordError("malformed", f"it is not JSON: {error}") from None
    except RecursionError:
        raise RecordError("malformed", "its JSON is nested too deeply") from None
    return as_object(record)


def _parse_msgpack(content: bytes) -> dict[str, Any]:
    try:
        return as_object(msgpack.unpackb(content, timestamp=3, unicode_errors="surrogateescape"))
    except (ValueError, OverflowError, msgpack.UnpackException) as error:
        raise RecordError("malformed", f"it is not a msgpack map: {error}") from None


def as_object(record: Any) -> dict[str, Any]:
    if not isinstance(record, dict):
        raise RecordError("malformed", "it is not an object with fields")
    return record


def field(record: Any, name: str) -> Any:
    """The value of a field, whatever its letter case, or None. `a.b` is field b of field a."""
    if not isinstance(record, Mapping):
        return None
    if name in record:
        return record[name]
    for key, value in record.items():
        if isinstance(key, str) and folded(key) == folded(name):
            return value
    outer, dot, inner = name.partition(".")
    return field(field(record, outer), inner) if dot else None


class RecordParser:
    """Reads the text and the date of records. Both raise RecordError for a record that must be set aside."""

    def __init__(self, options: Options, length: SliceLength) -> None:
        self._options = options
        self._length = length

    def message(self, message: Message) -> tuple[int, bytes] | None:
        """The date and text of a live message, or None if it is blank."""
        if message.is_oversized:
            raise RecordError("oversized", f"it is longer than {MAX_MESSAGE_BYTES:,} bytes")
        if not message.content:
            return None
        format = self._options.format
        if format == "msgpack":
            record = _parse_msgpack(message.content)
        else:
            try:
                line = message.content.decode(self._options.encoding or "utf-8").lstrip("\ufeff").strip()
            except UnicodeError:
                raise self._undecodable() from None
            if not line:
                return None
            if format == "text" or (format == "auto" and line[0] != "{"):
                return self.not_future(int(message.time)), self.encoded(line)
            record = parse_json(line)
        text = self.text(record)
        if field(record, self._options.time_field) is None:
            return self.not_future(int(message.time)), text
        try:
            return self.time(record, "its date"), text
        except DriftvecError as error:
            raise RecordError("bad_time", str(error)) from None

    def text(self, record: Mapping[str, Any]) -> bytes:
        text = field(record, self._options.text_field)
        if text is None:
            raise _missing(record, self._options.text_field, "--text-field")
        if not isinstance(text, str):
            raise RecordError("no_text", f"its field {self._options.text_field!r} is not text")
        return self.encoded(text)

    def encoded(self, text: str) -> bytes:
        if not text or text.isspace():
            raise RecordError("no_text", "its text is empty")
        try:
            if "\0" not in text:
                return text.encode()
        except UnicodeEncodeError:
            pass
        raise self._undecodable()

    def _undecodable(self) -> RecordError:
        encoding = self._options.encoding or "UTF-8"
        return RecordError(
            "undecodable", f"its text is not valid {encoding}; --encoding names another, such as cp1252"
        )

    def time(self, record: Mapping[str, Any], place: str) -> int:
        value = field(record, self._options.time_field)
        if value is None:
            raise _missing(record, self._options.time_field, "--time-field")
        if isinstance(value, list | dict):
            raise RecordError("bad_time", f"its field {self._options.time_field!r} is not a date")
        try:
            times = readings(value, self._options.date_order)
        except ValueError as error:
            raise RecordError("bad_time", f"{str(value)[:60]!r} is not a date: {error}") from None
        if len(times) > 1 and len(set(map(self._length.start, times))) > 1:
            raise DriftvecError(
                f"{place}: {value!r} may have its day or its month first. Say which: --date-order dmy or mdy"
            )
        return self.not_future(min(times))

    def not_future(self, when: int) -> int:
        # One such record would close every slice up to its date.
        if when > time.time() + _FUTURE_ALLOWANCE and not self._options.allow_future:
            raise RecordError("future", "it is dated in the future; --allow-future accepts that")
        return when


def _missing(record: Mapping[str, Any], name: str, option: str) -> RecordError:
    others = ", ".join(map(str, list(record)[:10]))[:200]
    kind = "no_text" if option == "--text-field" else "bad_time"
    return RecordError(kind, f"it has no value for {name!r} (its fields: {others}); {option} names another")
