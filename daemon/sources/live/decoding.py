"""From the messages of a live source to dated documents."""

import contextlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from operator import attrgetter
from typing import Any

import msgpack
import msgspec
import numpy as np

from ...config.options import Options
from ...errors import DriftvecError
from ...slices import SliceLength
from ..dates.date_survey import AmbiguousDateError
from ..fields import field, lack_of_field
from ..records.columns import Errors
from ..records.json_tables import JsonTables
from ..records.lists import RecordLists
from ..records.message import MAX_MESSAGE_BYTES, Message
from ..records.parsing import MOST_VALUES, Parsed, Record, RecordParser, parse_json
from ..records.selection import Selection
from ..records.texts import EMPTY
from ..rejects import RecordError
from .clock import CURRENT_SECONDS
from .other_dates import other_dates

_JSON = msgspec.json.Decoder()
_SURVEYED_MESSAGES = 1000
_ENOUGH_DATES = 1000  # Until so many have been seen, each new batch of messages may change their form.

# Schema Registry's header is a zero byte, and then the schema's id in four bytes.
_SCHEMA_HEADER_BYTES = 5
_AVRO_MARKS = (b"Obj\x01", b"\xc3\x01")  # of a container file, and of a single object
_AVRO_ADVICE = "which driftvec does not read. Convert it to JSON"


class HopelessError(RecordError):
    """No option would make this record readable, so a flood of such records is no reason to stop a run."""


class MessageDecoder:
    """A record without a date takes its message's, unless that would hide a mistake in --time-field."""

    def __init__(self, options: Options, length: SliceLength, label: str) -> None:
        self._options, self._length, self._label = options, length, label
        self.parser = RecordParser(options, length)
        self._lists, self._tables = RecordLists(options), JsonTables(options)
        self._survey = self.parser.dates.new_survey()
        self._dates_surveyed = 0
        self._ambiguity: RecordError | None = None  # of the unit of all the dates
        self._has_seen_date = False
        # The fields of --where that no skipped record has had.
        self._unseen = {name for name, _ in Selection.of(options).where}
        # Text in UTF-16 or UTF-32 may begin as Schema Registry's header does.
        self._may_start_with_zero = b"\0" in "a".encode(options.encoding or "utf-8")

    def survey(self, messages: Iterable[Message]) -> None:
        """Settle the form of the dates from messages that wait to be read."""
        if self._dates_surveyed >= _ENOUGH_DATES:
            return
        count = 0
        for record, _ in self._first_records(messages):
            count += 1
            if (value := field(record, self._options.time_field)) is not None:
                self._has_seen_date = True
                self._survey.add(value)
        self._dates_surveyed += count or _SURVEYED_MESSAGES
        try:
            self.parser.dates.settle(self._survey, self._label)
            self._ambiguity = None
        except AmbiguousDateError as error:
            self._ambiguity = RecordError("bad_time", str(error))

    def check_start(self, messages: Sequence[Message]) -> None:
        """Refuse a stream whose first records show that it cannot be dated as the options say."""
        self.survey(messages)
        if self._ambiguity:
            raise DriftvecError(f"{self._label}: {self._ambiguity}")
        for record, message in () if self._has_seen_date else self._first_records(messages):
            if self._has_text(record):
                try:
                    return self._check_undated(record, message, has_seen_date=False)
                except RecordError as error:
                    raise DriftvecError(f"{self._label}, line {message.number}: {error}") from None

    def complaint(self) -> str:
        """Which fields of --where no skipped record has had, or "" if there is none."""
        names = " or ".join(map(repr, sorted(self._unseen)))
        return names and f"no record has a value for {names}, which --where names"

    def _first_records(self, messages: Iterable[Message]) -> Iterator[tuple[Mapping[str, Any], Message]]:
        for message in islice(messages, _SURVEYED_MESSAGES):
            yield from ((record, message) for record in self.records(message) if isinstance(record, Mapping))

    def records(self, message: Message) -> list[Record | RecordError]:
        """A blank message has none, and one that holds a list may have many."""
        try:
            value = self._decode(message)
        except RecordError as error:
            return [error]
        if isinstance(value, dict):
            return [value] if self._lists.keys == () else [*self._lists.records(value)]
        return [value] if value else []

    def parse(self, messages: Sequence[Message]) -> tuple[Sequence[Record | RecordError], np.ndarray, Parsed]:
        """Their records; int64, the index of each one's message; and what became of them.

        An ambiguous date does not stop the run, so each of the errors is a `RecordError`.
        """
        records, owners = self._records_of_all(messages)
        message_times = np.fromiter(map(attrgetter("time"), messages), float, len(messages)).astype(np.int64)
        parsed = self.parser.parse(records, self._ambiguity, message_times[owners])
        for row, error in parsed.errors.items():
            if isinstance(error, AmbiguousDateError):
                parsed.errors[row] = RecordError("bad_time", f"its date: {error}")
            elif str(error) == EMPTY:
                parsed.errors[row] = HopelessError(error.kind, EMPTY)
        if self._unseen:
            skipped = set(range(len(records))).difference(parsed.rows.tolist(), parsed.errors)
            self._unseen = {n for n in self._unseen if all(field(records[row], n) is None for row in skipped)}

        first_dated = 0  # of the rows
        if not self._has_seen_date:
            dates = (field(record, self._options.time_field) for record in records)
            first_dated = next((row for row, date in enumerate(dates) if date is not None), len(records))
        errors: Errors = {}
        for index in np.flatnonzero(~parsed.is_dated).tolist():
            row = int(parsed.rows[index])
            if isinstance(record := records[row], dict):
                try:
                    self._check_undated(record, messages[int(owners[row])], has_seen_date=row >= first_dated)
                except RecordError as error:
                    errors[index] = error.with_traceback(None)
        parsed.leave_out(errors)
        self._has_seen_date |= first_dated < len(records)
        return records, owners, parsed

    def _records_of_all(
        self, messages: Sequence[Message]
    ) -> tuple[Sequence[Record | RecordError], np.ndarray]:
        """As `records`, which is spared the usual message: a short object of JSON that is one record."""
        options, contents = self._options, list(map(attrgetter("content"), messages))
        is_json = (
            options.format not in ("text", "msgpack") and not options.encoding and self._lists.keys == ()
        )
        longest = MOST_VALUES // 2 if is_json else -1
        are_short = max(map(len, contents), default=0) <= longest
        are_whole = not any(map(attrgetter("is_oversized"), messages))
        if are_short and are_whole and (table := self._tables.decode(contents)):
            return table, np.arange(len(messages))

        decode, records, counts = _JSON.decode, [], np.ones(len(messages), np.int64)
        for index, (message, content) in enumerate(zip(messages, contents, strict=True)):
            if len(content) <= longest and content[:1] == b"{" and not message.is_oversized:
                try:
                    records.append(decode(content))
                    continue
                except (ValueError, RecursionError):
                    pass  # `records` may mend it, or say what is wrong with it.
            records += (own := self.records(message))
            counts[index] = len(own)
        if is_json:
            self._tables.note_names(records)
        return records, np.repeat(np.arange(len(messages)), counts)

    def _check_undated(self, record: Mapping[str, Any], message: Message, has_seen_date: bool) -> None:
        """Raises RecordError unless the message's time may stand for the record's date."""
        name = self._options.time_field
        if not name:
            return
        if name != Options.time_field and not has_seen_date:
            raise RecordError("bad_time", lack_of_field(record, [name], "--time-field"))
        slice_ = self._length.start(int(message.time))
        for other, date in other_dates(record, self._options.text_fields):
            if abs(date - message.time) > CURRENT_SECONDS and self._length.start(date) != slice_:
                raise RecordError(
                    "bad_time",
                    f"it has no value for {name!r}, but {other!r} looks like its date. "
                    "--time-field names that, and --time-field '' dates records by their arrival",
                )

    def _has_text(self, record: Mapping[str, Any]) -> bool:
        with contextlib.suppress(RecordError):
            return bool(self.parser.texts.text(record))
        return False

    def _decode(self, message: Message) -> dict[str, Any] | str:
        if message.is_oversized:
            raise HopelessError("oversized", f"it is longer than {MAX_MESSAGE_BYTES:,} bytes")
        format, encoding = self._options.format, self._options.encoding or "utf-8"
        content = message.content if self._may_start_with_zero else _unframed(message.content)
        if format == "msgpack" and content:
            return _as_object(_parse_msgpack(content))
        try:
            line = content.decode(encoding, "surrogateescape").lstrip("\ufeff").strip()
        except UnicodeError:
            raise self.parser.texts.undecodable() from None
        if not line or format == "text" or (format == "auto" and line[0] != "{"):
            return line
        try:
            return _as_object(parse_json(line))
        except RecordError as error:
            # Unless it is in another format, or in UTF-16, it is JSON that was broken when it was sent.
            if line[0] == "{" and "\0" not in line:
                raise HopelessError(error.kind, str(error)) from None
            raise


def _parse_msgpack(content: bytes) -> Any:
    values = 0

    def counted(container: list[Any] | dict[Any, Any]) -> Any:
        nonlocal values
        values += 1 + len(container)
        if values > MOST_VALUES:
            raise HopelessError("oversized", f"it has over {MOST_VALUES:,} values")
        return container

    try:
        # With timestamp=3, msgpack's timestamps become datetimes.
        return msgpack.unpackb(
            content,
            timestamp=3,
            unicode_errors="surrogateescape",
            list_hook=counted,
            object_hook=counted,
            max_array_len=MOST_VALUES,
        )
    except HopelessError:
        raise
    except (ValueError, OverflowError, msgpack.UnpackException) as error:
        raise RecordError("malformed", f"it is not a msgpack map: {error}") from None


def _as_object(value: Any) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise RecordError("malformed", "it is not an object with fields")
    return value


def _unframed(content: bytes) -> bytes:
    """The content without any header of Schema Registry's. Raises RecordError for Avro or Protobuf."""
    if content.startswith(_AVRO_MARKS):
        raise RecordError("undecodable", f"it is Avro, {_AVRO_ADVICE}")
    if not content.startswith(b"\0") or len(content) <= _SCHEMA_HEADER_BYTES:
        return content
    payload = content[_SCHEMA_HEADER_BYTES:]
    if payload.lstrip().startswith(b"{") and payload.rstrip().endswith(b"}"):
        return payload
    # Only the registry knows which of the two it is.
    schema = int.from_bytes(content[1:_SCHEMA_HEADER_BYTES], "big")
    raise RecordError(
        "undecodable", f"it is Avro or Protobuf (Schema Registry's schema {schema}), {_AVRO_ADVICE}"
    )
