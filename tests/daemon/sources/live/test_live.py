"""The rules of time on a live stream, with a feed whose lanes and clock the test sets."""

import json
import time
import tracemalloc
from datetime import UTC, datetime

import msgpack
import pytest
from hypothesis import given
from hypothesis import strategies as st
from live_stream import Stream

from driftvec.daemon.errors import DriftvecError
from driftvec.daemon.slices import SliceLength
from driftvec.daemon.sources.live import open_slice
from driftvec.daemon.sources.live import source as live_source
from driftvec.daemon.sources.live.feed import Lane

YEAR, HOUR = SliceLength.parse("1y"), SliceLength.parse("1h")


@pytest.fixture(autouse=True, scope="module")
def short_tick():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(live_source, "TICK_SECONDS", 0.02)
        yield


@pytest.fixture
def stream(tmp_path):
    return Stream(tmp_path)


def test_a_backlog_keeps_its_own_dates_and_the_clock_leaves_it_open(stream):
    stream.years(*[2000] * 300, *[2001] * 300, *[2003] * 20)
    assert stream.read() == "2003"
    assert len(stream.learned) == 620
    assert all(name == text for name, text in stream.learned)
    assert stream.step().reading.lag_seconds > 20 * 365 * 86400


def test_a_stray_timestamp_closes_nothing_and_waits_for_its_slice(stream):
    stream.years(*[2000] * 200, 2015, *[2000] * 20, 2015)
    assert stream.read() == "2000"
    stream.years(*[2015] * 18)
    assert stream.read() == "2015"
    assert (stream.learned.count(("2015", "2015")), stream.late) == (20, 0)


def test_a_late_document_goes_in_its_own_slice(stream):
    stream.years(*[2001] * 200, 1999, 2001)
    stream.read()
    assert (("1999", "1999") in stream.learned, stream.late) == (True, 1)


def test_partitions_are_merged_by_time(stream):
    stream.years(*[2000] * 150, *[2001] * 150, *[2002] * 150, lane=0)
    stream.years(*[2000] * 2000, *[2001] * 2000, *[2002] * 200, lane=1)
    assert stream.read() == "2002"
    assert (len(stream.learned), stream.late) == (4650, 0)


def test_a_fast_partition_closes_nothing_until_the_slow_one_is_idle(stream):
    stream.years(*[2000] * 200, lane=0)
    stream.lanes[0].is_active = True
    stream.years(*[2000] * 200, *[2001] * 500, lane=1)
    assert stream.read() == "2000"
    stream.lanes[0].is_active = False
    assert stream.read() == "2001"


def test_the_clock_closes_a_slice_only_when_the_source_is_reachable(tmp_path):
    stream = Stream(tmp_path, SliceLength.parse("1min"))
    then = time.time() // 60 * 60 - 590
    stream.put(b"bare text", at=then)
    stream.is_reachable = False
    first = stream.read()
    assert first == datetime.fromtimestamp(then, UTC).isoformat()[:16]
    stream.is_reachable = True
    assert stream.read() > first


def test_a_lane_that_is_cut_off_holds_back_every_slice_but_the_first(stream):
    stream.lanes[1] = Lane("lane 1", is_cut_off=True)
    stream.years(*[2000] * 200, *[2001] * 200)
    assert (stream.read(), len(stream.learned)) == ("2000", 200)
    del stream.lanes[1]
    lanes, stream.lanes = stream.lanes, {}  # After a restart, the partitions are not known at once.
    stream.restart()
    assert stream.read() == "2000"
    stream.lanes = lanes
    stream.years(*[2000] * 200, *[2001] * 200, lane=1)
    assert (stream.read(), len(stream.learned), stream.late) == ("2001", 800, 0)


@pytest.fixture
def hourly(tmp_path, monkeypatch):
    """A stream of hourly slices, with the clock stopped at 12:30 on 1 January 2020."""
    monkeypatch.setattr(time, "time", lambda: 1_577_881_800.0)
    return Stream(tmp_path, HOUR)


def advance(stream, monkeypatch, seconds):
    stream.fetched_until = now = time.time() + seconds
    monkeypatch.setattr(time, "time", lambda: now)


@pytest.mark.parametrize("posts_before", [0, 3, 200])
@pytest.mark.parametrize("fast_posts", [1, 5, 200])
def test_posts_from_a_fast_clock_go_into_the_present_slice(hourly, caplog, posts_before, fast_posts):
    hourly.post(*[0] * posts_before, *[6 * 3600] * fast_posts)
    assert hourly.read() == "2020-01-01T12:00"
    hourly.restart()
    hourly.post(0, 0)
    assert hourly.read() == "2020-01-01T12:00"
    assert (len(hourly.learned), hourly.late) == (posts_before + fast_posts + 2, 0)
    assert caplog.text.count("360 minutes ahead of the clock") == 1


def test_allow_future_goes_by_the_dates_and_a_run_without_it_says_so(hourly, caplog):
    hourly.restart(allow_future=True)
    hourly.post(0, 0, *[6 * 3600] * 9)
    assert hourly.read() == "2020-01-01T18:00"
    hourly.restart()
    assert "2020-01-01T18:00, is ahead of the clock" in caplog.text


def test_posts_that_are_a_little_early_wait_for_the_clock(hourly, monkeypatch):
    advance(hourly, monkeypatch, 1790)
    hourly.post(0, 0, *[30] * 200)
    assert (hourly.read(), len(hourly.learned)) == ("2020-01-01T12:00", 2)
    advance(hourly, monkeypatch, 20)
    assert (hourly.read(), len(hourly.learned), hourly.late) == ("2020-01-01T13:00", 202, 0)


def test_the_end_of_the_input_opens_no_slice_ahead_of_the_clock(hourly, monkeypatch):
    advance(hourly, monkeypatch, 1790)
    hourly.post(30, 30)
    hourly.has_ended = True
    hourly.read()
    assert hourly.learned == [("2020-01-01T12:00", "30")] * 2


def test_a_position_whose_watermark_is_ahead_opens_no_slice_ahead(hourly):
    hourly.post(0, 0)
    hourly.read()
    ahead = HOUR.start(int(time.time()) + 6 * 3600)
    votes = {"recent": [(ahead, time.time())] * 9, "lanes": [(0, [ahead] * 9)]}
    position = {"offsets": [(0, 2)], "waiting": [(ahead, [b"x"])], "watermark": votes, "reached": ahead}
    hourly.source.seek(position | {"last_fed": hourly.open}, hourly.open)
    assert hourly.read() == "2020-01-01T12:00"


@pytest.mark.parametrize("has_ended", [False, True])
@pytest.mark.parametrize(
    "offsets",
    [
        [-3 * 86400, 0],
        [0, -3600, 0, 0],
        [0, -86400, -400 * 86400, 0, 0],
        [-3 * 86400, *[0] * 300],
        [*[0] * 50, -3 * 86400, *[0] * 300],
    ],
)
def test_a_backdated_post_early_in_a_stream_opens_no_slice(hourly, offsets, has_ended):
    hourly.post(*offsets)
    hourly.has_ended = has_ended
    hourly.read()
    assert len(hourly.learned) == len(offsets)
    assert hourly.late == sum(offset < 0 for offset in offsets)


def test_a_backdated_post_that_comes_first_waits_a_little_for_others(hourly, monkeypatch):
    hourly.put(b'{"time": 2015, "text": "old"}', at=time.time())
    advance(hourly, monkeypatch, 3)
    hourly.read()
    hourly.put(b"new", at=time.time())
    advance(hourly, monkeypatch, 3)
    hourly.read()
    assert (hourly.learned, hourly.late) == ([("2015-01-01T00:00", "old"), ("2020-01-01T12:00", "new")], 1)


def test_nor_does_a_backdated_post_in_a_backlog(stream):
    stream.years(2000, 1970, *[2000] * 200, *[2001] * 200)
    stream.read()
    assert ({name for name, _ in stream.learned}, stream.late) == ({"1970", "2000", "2001"}, 1)


@pytest.mark.parametrize("years", [range(1790, 2000), [1800, 1809, 1811, 1815, 1820, 1821], [1900, 2000]])
def test_a_thin_stream_keeps_a_slice_for_each_document(stream, years):
    stream.years(*years)
    stream.has_ended = True
    stream.read()
    assert stream.learned == [(str(year), str(year)) for year in years]


def test_documents_that_fill_the_room_before_any_slice_is_open_open_their_own(stream, monkeypatch):
    monkeypatch.setattr(open_slice, "MAX_WAITING_BYTES", 3000)
    stream.years(*[2000] * 200)
    stream.read()
    assert (stream.learned, stream.late) == ([("2000", "2000")] * 200, 0)


def test_the_room_for_waiting_documents_is_bounded_and_none_is_misdated(stream, monkeypatch):
    monkeypatch.setattr(open_slice, "MAX_WAITING_BYTES", 3000)
    stream.years(*[2000] * 200, *[2000, 2000, 2000, 2010] * 100)
    stream.read()
    assert len(stream.learned) == 600
    assert all(name == text for name, text in stream.learned)


def test_bad_messages_are_set_aside_by_kind_and_the_stream_goes_on(stream):
    bad = {
        b"{not json": "malformed",
        b"caf\xe9": "undecodable",
        b'{"time": 2000}': "no_text",
        b'{"time": "soon", "text": "x"}': "bad_time",
        b'{"time": 2999, "text": "x"}': "future",
        b'{"a":' * 100_000: "malformed",
    }
    for content in (*bad, b"", b" \r"):
        stream.put(content)
    stream.years(2000)
    stream.read()
    assert [reject.kind for reject in stream.source.mark()[1]] == list(bad.values())
    assert stream.learned == [("2000", "2000")]


def test_msgpack_records_may_hold_a_timestamp(tmp_path):
    stream = Stream(tmp_path, format="msgpack")
    stream.put(msgpack.packb({"time": datetime(2001, 2, 3, tzinfo=UTC), "text": "x"}, datetime=True))
    stream.put(b"\xc1")
    stream.read()
    assert (stream.learned, len(list(stream.source.mark()[1]))) == ([("2001", "x")], 1)


def test_a_message_of_millions_of_values_is_not_held_in_memory(tmp_path):
    stream = Stream(tmp_path, format="msgpack")
    stream.put(msgpack.packb({"text": "x", "a": [[[]] * 1000] * 8000}))
    tracemalloc.start()
    stream.read()
    _, most_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert ([reject.kind for reject in stream.source.mark()[1]], most_bytes < 100e6) == (["oversized"], True)


@given(st.lists(st.tuples(st.integers(2000, 2003), st.integers(0, 2)), max_size=300), st.integers(0, 5))
def test_each_document_is_learned_once_from_any_checkpoint(tmp_path_factory, messages, steps):
    stream = Stream(tmp_path_factory.getbasetemp())
    for number, (year, lane) in enumerate(messages):
        stream.put(json.dumps({"time": year, "text": str(number)}).encode(), lane)
    stream.has_ended = True
    for _ in range(steps):
        stream.step(size=7)
    position, open_slice, kept = msgpack.packb(stream.source.mark()[0]), stream.open, list(stream.learned)
    stream.step()
    stream.source.seek(msgpack.unpackb(position), open_slice)
    stream.learned = kept
    while stream.step():
        pass
    waiting = [text for _, texts in stream.source.mark()[0]["waiting"] for text in texts]
    assert len(waiting) < 20
    assert sorted(map(int, [text for _, text in stream.learned] + waiting)) == list(range(len(messages)))
    assert all(int(name) == messages[int(text)][0] for name, text in stream.learned)


def test_a_message_may_hold_a_list_of_records(stream):
    stream.put(json.dumps({"data": [{"time": 2000, "text": "a"}, {"time": 2000, "text": "b"}]}).encode())
    stream.read()
    assert stream.learned == [("2000", "a"), ("2000", "b")]


def test_the_waiting_messages_settle_the_form_of_the_dates(stream):
    stream.years(*[-18489600000] * 10, *[44582400000] * 10, 76204800000)
    stream.has_ended = True
    stream.read()
    assert {name for name, _ in stream.learned} == {"1969", "1971", "1972"}


def test_a_named_time_field_that_no_record_has_dates_nothing_and_ends_the_run(tmp_path):
    stream = Stream(tmp_path, time_field="created")
    stream.years(2000, 2000)
    stream.step()
    assert (stream.learned, [reject.kind for reject in stream.source.mark()[1]]) == ([], ["bad_time"] * 2)
    stream.years(*[2000] * 50)
    with pytest.raises(DriftvecError, match=r"no value for 'created'.*time, text.*--time-field"):
        stream.read()


def test_a_record_that_lacks_the_time_field_that_others_have_takes_its_arrival(tmp_path):
    stream = Stream(tmp_path, time_field="created")
    stream.put(b'{"text": "a"}', at=950_000_000)
    stream.put(b'{"text": "b", "created": 2000}')
    stream.read()
    assert stream.learned == [("2000", "a"), ("2000", "b")]
