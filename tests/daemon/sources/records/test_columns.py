"""Reading many records at once gives what reading each by itself does."""

import io
import json
from datetime import UTC, datetime, timedelta, timezone
from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from driftvec.daemon.config.options import Options
from driftvec.daemon.slices import EARLIEST, LATEST, SliceLength
from driftvec.daemon.sources.dates.date_column import DateColumn
from driftvec.daemon.sources.fields import field
from driftvec.daemon.sources.files import lines
from driftvec.daemon.sources.files.csv_files import csv_records
from driftvec.daemon.sources.files.header import WantedColumns
from driftvec.daemon.sources.live.decoding import MessageDecoder
from driftvec.daemon.sources.records.columns import Columns, each
from driftvec.daemon.sources.records.json_tables import JsonTables
from driftvec.daemon.sources.records.message import Message
from driftvec.daemon.sources.records.texts import TextReader

YEAR = SliceLength.parse("1y")
KEYS = st.sampled_from(["a", "A", " a", "b", "a.b", "0"])
VALUES = st.recursive(
    st.none() | st.integers(0, 3),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=2),
    max_leaves=4,
)


@given(st.lists(st.dictionaries(KEYS, VALUES, max_size=3) | st.just("bare"), max_size=3))
def test_fields(records):
    for name in ("a", "B", "a.b", "a.0", "b|a", "a.b.a", "c"):
        assert Columns(records)[name] == [field(record, name) for record in records]


@given(st.lists(st.dictionaries(KEYS, VALUES, max_size=3), min_size=1, max_size=3), st.booleans())
def test_fields_of_json_that_was_read_as_a_table(records, as_bytes):
    names = ("a", "B", "a.b", "a.0", "b|a", "a.b.a", "c")
    texts = [json.dumps(record).encode() if as_bytes else json.dumps(record) for record in records]
    for wanted in names:
        tables = JsonTables(Options(text_field=wanted))
        tables.note_names([*records, {"other": 1}])
        table = tables.decode(texts)
        assert list(table) == records and list(table.take([0, 0])) == records[:1] * 2
        for name in names:
            assert Columns(table)[name] == [field(record, name) for record in records]


@pytest.mark.parametrize(
    "odd", ['{"new": 1}', "[]", "", '{"text": NaN}', '{"text": 1} {}', '{"text": "\\ud83d"}']
)
def test_json_that_is_in_any_way_odd_is_left_to_the_careful_reader(odd):
    tables = JsonTables(Options())
    tables.note_names([{"text": "a"}])
    assert tables.decode(['{"text": "b"}', "{}"]).columns == {"text": ["b", None]}
    assert tables.decode(['{"text": "b"}', odd]) is None


def test_a_field_that_nobody_asked_for_cannot_make_a_record_of_a_table_fail():
    tables = JsonTables(Options())
    tables.note_names([{"text": "a", "size": 1}])
    assert list(tables.decode([f'{{"text": "b", "size": {"9" * 5000}}}'])) == [{"text": "b"}]
    tables.note_names([{'a "quoted" name': 1}])
    assert tables.decode(['{"text": "b"}']) is None


@pytest.mark.parametrize(
    "names", [[f"field {number}" for number in range(501)], ["long" * 100], ["\udce9"], [""]]
)
def test_odd_names_are_no_reason_to_fail(names):
    decoder = MessageDecoder(Options(), YEAR, "a stream")
    content = json.dumps({"time": 2000, "text": "a"} | dict.fromkeys(names, 1)).encode()
    for _ in range(3):
        assert decoder.parse([Message(0, 0, 0, 0, False, content)] * 2)[2].texts == [b"a", b"a"]


CELLS = st.sampled_from(["a", "", '"b\nc"', '"d""e"', '"', 'f"', '"g\\"h"', "time", "text", "2001", " "])


@given(
    st.lists(st.lists(CELLS, min_size=1, max_size=3), max_size=8), st.sampled_from(",\t"), st.integers(1, 40)
)
def test_rows_of_csv(rows, separator, characters_at_once):
    content = "\n".join(map(separator.join, [["time", "text"], *rows]))

    def read():
        wanted = WantedColumns(Options(), ())
        found = csv_records(lambda: io.StringIO(content), "a file", "csv", wanted)
        return [repr(raw) for raw in lines.one_by_one(lines.in_blocks(found))]

    with mock.patch.object(lines.Lines, "next_block", lambda _: None):
        expected = read()
    with mock.patch.object(lines, "_LINES_AT_ONCE", characters_at_once):
        assert read() == expected


ZONES = st.sampled_from([UTC, timezone(timedelta(hours=-9, minutes=-30))])
DATES = [
    st.datetimes(),
    st.datetimes().map(datetime.isoformat),
    st.datetimes(timezones=ZONES).map(str),
    st.dates().map(str),
    st.datetimes().map(lambda date: f"{date.isoformat()}Z"),
    st.integers(10**8, 2 * 10**9),
    st.integers(10**11, 2 * 10**12).map(str),
    st.floats(1e8, 2e9),
    st.sampled_from([1999, "2020-13-01", "20200301", "", float("nan"), True, "2020-03-01"]),
]


@given(st.one_of(*(st.lists(kind, min_size=1, max_size=4) for kind in (*DATES, st.one_of(DATES)))))
def test_dates(values):
    for time_format in ("", "s", "ms"):
        dates = DateColumn(Options(time_format=time_format), YEAR)
        survey = dates.new_survey()
        survey.add(1_600_000_000)
        dates.settle(survey, "some records")
        if (times := dates.plain_times(values)) is not None:
            assert times.tolist() == list(map(dates.time, values))


@given(
    st.lists(st.integers(EARLIEST, LATEST), max_size=4), st.sampled_from(["10y", "3mo", "2w", "1d", "7min"])
)
def test_slices(times, length):
    length = SliceLength.parse(length)
    assert length.starts(np.array(times, np.int64)).tolist() == list(map(length.start, times))


@given(st.lists(st.text(st.sampled_from("a é\n\0\xa0\ufdd0\ud83d\udce9"), max_size=3), max_size=4))
def test_texts(written):
    reader = TextReader(Options())
    _, texts, errors = reader.of_all(Columns(written))
    expected, expected_errors = each(reader.encoded, None, written)
    assert [None if row in errors else text for row, text in enumerate(texts)] == expected
    assert {row: str(errors[row]) for row in errors} == {
        row: str(own) for row, own in expected_errors.items()
    }


def test_messages():
    record = json.dumps({"time": 2000, "text": "é"}, ensure_ascii=False)
    odd = [
        record.encode("cp1252"),
        f"\ufeff {record}".encode(),
        b"",
        b"{",
        b"7",
        b'{"text": "a", "time": NaN}',
    ]
    messages = [Message(0, 0, 0, 0, False, content) for content in (record.encode(), *odd)]
    decoder = MessageDecoder(Options(), YEAR, "a stream")
    expected = [(index, repr(own)) for index, one in enumerate(messages) for own in decoder.records(one)]
    records, owners, _ = decoder.parse(messages)
    assert list(zip(owners.tolist(), map(repr, records), strict=True)) == expected
