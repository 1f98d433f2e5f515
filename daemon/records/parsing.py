"""From a record's fields to a dated document."""

import json
import logging
import time
from collections.abc import Mapping
from typing import Any

import msgpack

from ...actors.shared.tokenizer import UNSPACED
from ..config.options import Options
from ..errors import DriftvecError
from ..slices import SliceLength
from ..sources.live.feed import MAX_MESSAGE_BYTES, Message
from ..sources.protocol import RecordError, UnwantedError
from .dates import readings
from .fields import field
from .selection import Selection

log = logging.getLogger(__name__)

_FUTURE_ALLOWANCE = 86400  # more than any time zone is ahead of UTC
_CHECKED_FOR_SPACES = 300  # characters of each text
_JSON = json.JSONDecoder(strict=False)

_UNSPACED_ADVICE = (
    "written without spaces between words, as Chinese, Japanese and Thai are, so whole clauses would count "
    "as words. Put spaces between the words first, or use --tokenizer characters"
)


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
        return as_object(msgpack.unpackb(content, timestamp=3, unicode_errors="surrogateescape"))
    except (ValueError, OverflowError, msgpack.UnpackException) as error:
        raise RecordError("malformed", f"it is not a msgpack map: {error}") from None


def as_object(record: Any) -> dict[str, Any]:
    if not isinstance(record, dict):
        raise RecordError("malformed", "it is not an object with fields")
    return record


class RecordParser:
    """Reads the text and the date of records. Both raise RecordError for a record that must be set aside."""

    def __init__(self, options: Options, length: SliceLength) -> None:
        self._options = options
        self._length = length
        self.selection = Selection.of(options)
        self._texts = self._unspaced = 0
        self._has_warned = False

    def check_spacing(self, tokenizer: str, may_refuse: bool = False) -> None:
        """Warn, once, of text that the tokenizer cannot split, or refuse it if it is most of the text."""
        if not self._unspaced or tokenizer == "characters" or self._has_warned:
            return
        if may_refuse and 2 * self._unspaced > self._texts:
            raise DriftvecError(f"the text is {_UNSPACED_ADVICE}")
        self._has_warned = True
        log.warning("%s of %s texts are %s", f"{self._unspaced:,}", f"{self._texts:,}", _UNSPACED_ADVICE)

    def message(self, message: Message) -> tuple[int, bytes] | None:
        """The date and text of a live message, or None if it is blank. Raises UnwantedError too."""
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
            is_bare = format == "text" or (format == "auto" and line[0] != "{")
            record = line if is_bare else parse_json(line)
        is_dated = field(record, self._options.time_field) is not None
        try:
            return self.document(record, None if is_dated else int(message.time), "its date")
        except DriftvecError as error:
            raise RecordError("bad_time", str(error)) from None

    def document(self, record: Mapping[str, Any] | str, when: int | None, place: str) -> tuple[int, bytes]:
        """when: its date, unless its fields give that. Raises UnwantedError if it is not selected."""
        if not self.selection.matches(record):
            raise UnwantedError
        text = self.encoded(record) if isinstance(record, str) else self.text(record)
        if when is None:
            if isinstance(record, str):
                raise RecordError(
                    "bad_time", "plain text takes its date from the file's name, such as 1990.txt"
                )
            when = self.time(record, place)
        if not self.selection.keeps(when, text):
            raise UnwantedError
        return self.not_future(when), text

    def text(self, record: Mapping[str, Any]) -> bytes:
        text = field(record, self._options.text_field)
        if text is None:
            raise _missing(record, self._options.text_field, "--text-field")
        if isinstance(text, bytes):
            text = text.decode(self._options.encoding or "utf-8", "surrogateescape")
        if not isinstance(text, str):
            raise RecordError("no_text", f"its field {self._options.text_field!r} is not text")
        return self.encoded(text)

    def encoded(self, text: str) -> bytes:
        if not text or text.isspace():
            raise RecordError("no_text", "its text is empty")
        self._texts += 1
        self._unspaced += not text.isascii() and bool(UNSPACED.search(text, 0, _CHECKED_FOR_SPACES))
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
        return min(times)

    def not_future(self, when: int) -> int:
        # One such record would close every slice up to its date.
        if when > time.time() + _FUTURE_ALLOWANCE and not self._options.allow_future:
            raise RecordError("future", "it is dated in the future; --allow-future accepts that")
        return when


def _missing(record: Mapping[str, Any], name: str, option: str) -> RecordError:
    others = ", ".join(map(str, list(record)[:10]))[:200]
    kind = "no_text" if option == "--text-field" else "bad_time"
    return RecordError(kind, f"it has no value for {name!r} (its fields: {others}); {option} names another")
