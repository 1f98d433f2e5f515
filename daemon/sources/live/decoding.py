"""From the messages of a live source to dated documents."""

import contextlib
import logging
import re
from collections.abc import Iterable, Mapping
from itertools import islice
from typing import Any

import msgpack

from ...config.options import Options
from ...errors import DriftvecError
from ...records.date_survey import AmbiguousDateError
from ...records.fields import field, lack_of_field
from ...records.lists import RecordLists
from ...records.message import MAX_MESSAGE_BYTES, Message
from ...records.parsing import Record, RecordParser, parse_json
from ...records.rejects import RecordError
from ...slices import SliceLength
from .framing import unframed

log = logging.getLogger(__name__)

_SURVEYED_MESSAGES = 1000
_ENOUGH_DATES = 1000  # Until so many have been seen, each new batch of messages may change their form.
_MOST_UNDATED = 20  # records without the named time field that are set aside before the run is refused
_NAME_OF_A_DATE = re.compile(r"time|date|created|published|year|(^|_)ts$", re.IGNORECASE)


class MessageDecoder:
    """A record without a date takes its message's, unless that would hide a mistake in --time-field."""

    def __init__(self, options: Options, length: SliceLength, label: str) -> None:
        self._options, self._label = options, label
        self.parser = RecordParser(options, length)
        self._lists = RecordLists(options)
        self._survey = self.parser.dates.new_survey()
        self._dates_surveyed = 0
        self._ambiguity: RecordError | None = None  # of the unit of all the dates
        self._has_seen_date = self._has_warned = False
        self._undated = 0
        # Text in UTF-16 or UTF-32 may begin as Schema Registry's header does.
        self._may_start_with_zero = b"\0" in "a".encode(options.encoding or "utf-8")

    def survey(self, messages: Iterable[Message]) -> list[Mapping[str, Any]]:
        """Settle the form of the dates from messages that wait to be read. Returns their records."""
        if self._dates_surveyed >= _ENOUGH_DATES:
            return []
        found = (
            record for message in islice(messages, _SURVEYED_MESSAGES) for record in self.records(message)
        )
        records = [record for record in found if isinstance(record, Mapping)]
        for record in records:
            value = field(record, self._options.time_field)
            if value is not None:
                self._has_seen_date = True
                self._survey.add(value)
        self._dates_surveyed += _SURVEYED_MESSAGES if not records else len(records)
        try:
            self.parser.dates.settle(self._survey, self._label)
            self._ambiguity = None
        except AmbiguousDateError as error:
            self._ambiguity = RecordError("bad_time", str(error))
        return records

    def check_start(self, messages: Iterable[Message]) -> None:
        """Refuse a stream whose first records show that it cannot be dated as the options say."""
        records = [record for record in self.survey(messages) if self._has_text(record)]
        if records and self._misses_named_field():
            raise self._lack_of_dates(records[0])
        if self._ambiguity:
            raise DriftvecError(f"{self._label}: {self._ambiguity}")

    def records(self, message: Message) -> list[Record | RecordError]:
        """A blank message has none, and one that holds a list may have many."""
        try:
            value = self._decode(message)
        except RecordError as error:
            return [error]
        if isinstance(value, dict):
            return [value] if self._lists.keys == () else [*self._lists.records(value)]
        return [value] if value else []

    def document(self, record: Record, message: Message) -> tuple[int, bytes]:
        """As `RecordParser.document`, but an ambiguous date does not stop the run."""
        if field(record, self._options.time_field) is None:
            document = self.parser.document(record, int(message.time))
            if not isinstance(record, str):
                self._check_undated(record)
            return document
        self._has_seen_date = True
        try:
            return self.parser.document(record, self._ambiguity)
        except AmbiguousDateError as error:
            raise RecordError("bad_time", f"its date: {error}") from None

    def _check_undated(self, record: Mapping[str, Any]) -> None:
        if self._misses_named_field():
            self._undated += 1
            if self._undated >= _MOST_UNDATED:
                raise self._lack_of_dates(record)
            raise RecordError("bad_time", lack_of_field(record, [self._options.time_field], "--time-field"))
        if not self._has_warned:
            self._has_warned = True
            if names := [str(name) for name in record if _NAME_OF_A_DATE.search(str(name))]:
                log.warning(
                    "%s: a record has no %r, so it is dated by its arrival. "
                    "If %r is its date, name that with --time-field",
                    *(self._label, self._options.time_field, names[0][:100]),
                )

    def _misses_named_field(self) -> bool:
        return self._options.time_field != Options.time_field and not self._has_seen_date

    def _lack_of_dates(self, record: Mapping[str, Any]) -> DriftvecError:
        lack = lack_of_field(record, [self._options.time_field], "--time-field")
        return DriftvecError(f"no record of {self._label} has the field of dates. In one of them, {lack}")

    def _has_text(self, record: Mapping[str, Any]) -> bool:
        with contextlib.suppress(RecordError):
            return bool(self.parser.texts.text(record))
        return False

    def _decode(self, message: Message) -> dict[str, Any] | str:
        if message.is_oversized:
            raise RecordError("oversized", f"it is longer than {MAX_MESSAGE_BYTES:,} bytes")
        format, encoding = self._options.format, self._options.encoding or "utf-8"
        content = message.content if self._may_start_with_zero else unframed(message.content)
        if format == "msgpack" and content:
            return _as_object(_parse_msgpack(content))
        try:
            line = content.decode(encoding, "surrogateescape").lstrip("\ufeff").strip()
        except UnicodeError:
            raise self.parser.texts.undecodable() from None
        is_bare_text = not line or format == "text" or (format == "auto" and line[0] != "{")
        return line if is_bare_text else _as_object(parse_json(line))


def _parse_msgpack(content: bytes) -> Any:
    try:
        # With timestamp=3, msgpack's timestamps become datetimes.
        return msgpack.unpackb(content, timestamp=3, unicode_errors="surrogateescape")
    except (ValueError, OverflowError, msgpack.UnpackException) as error:
        raise RecordError("malformed", f"it is not a msgpack map: {error}") from None


def _as_object(value: Any) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise RecordError("malformed", "it is not an object with fields")
    return value
