"""A rewind, and then the corrected input, gives the store that would have been there without the mistake."""

import json
import shutil
import time
from types import SimpleNamespace

import pytest
from click.testing import CliRunner

import alert_stream
from driftvec.daemon import DriftvecError, Timeline, learn
from driftvec.daemon.interfaces.cli import driftvec
from driftvec.daemon.store import alert_log, point_keeping
from driftvec.daemon.store.backup import back_up
from driftvec.daemon.store.journal import Journal
from driftvec.daemon.store.journal_format import Line
from driftvec.daemon.store.schema import Manifest, Point, SliceEntry
from driftvec.daemon.store.writer import StoreWriter
from harness import Kafka
from killing import killed_at
from searching import files_with
from support import SMALL, Lines, contents, documents, write_corpus, write_jsonl
from trickle import TrickleDaemon

pytestmark = pytest.mark.usefixtures("no_ray")

QUICK = SMALL | {"passes": 2, "groups": 2, "progress": False}
POSTS = 60


def junk(year):
    return [(f"{year}-06-01", "zzjunk spam " * 20)] * POSTS


def write_junk(path, year):
    """With a bad record, too."""
    return write_jsonl(path, [*junk(year), ("never", "zzjunk")])


def held(store):
    """All that a store shows: its files apart from the checkpoints, and its counters."""
    files = contents(store)
    shown = {path: files[path] for path in files if path.startswith(("snapshots", "concordances", "rejects"))}
    return shown, Timeline.open(store).status() | {"lag_seconds": None}


def assert_no_junk(store):
    assert files_with(store, "zzjunk") == set()
    assert Timeline.open(store).verify()["problems"] == []


@pytest.fixture
def store(tmp_path):
    return tmp_path / "store"


@pytest.fixture
def files(tmp_path):
    return write_corpus(tmp_path / "input", count=POSTS)


def test_taking_back_a_run_and_correcting_its_file(store, files, tmp_path):
    for path in (store, tmp_path / "right"):
        learn(files[:2], path, **QUICK)
    write_junk(files[2], 2002)
    learn(files[:3], store, watch=["spam"], keep_going=True)
    learn(files[:3], store, keep_going=True)  # It learns nothing, so it does not count.

    timeline, before = Timeline.open(store), contents(store)
    preview = timeline.rewind(runs=1)
    assert (preview["slices"], preview["documents"], preview["done"]) == (["2002"], POSTS, False)
    assert contents(store) == before
    assert timeline.rewind(runs=1, yes=True) == preview | {"done": True}
    assert timeline.slices == ["2000", "2001"]
    assert held(store) == held(tmp_path / "right")
    assert_no_junk(store)

    write_jsonl(files[2], documents(2002, POSTS))
    for path in (store, tmp_path / "right"):
        learn(files, path)
    assert held(store) == held(tmp_path / "right")


def test_any_slice_of_one_run_over_files_can_be_gone_back_to(store, files, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    learn("input", "right", **QUICK)
    write_junk(files[2], 2002)
    learn("input", store, keep_going=True, **QUICK)
    assert sum(map(len, contents(store / "points").values())) < 5000

    write_jsonl(files[2], documents(2002, POSTS))
    monkeypatch.chdir("/")
    gone = Timeline.open(store).rewind(to=2001, yes=True)
    assert (gone["slices"], gone["documents"]) == (["2002", "2003"], 2 * POSTS)
    assert_no_junk(store)
    monkeypatch.chdir(tmp_path)
    learn("input", store)
    assert held(store) == held(tmp_path / "right")


def test_one_file_of_many_years_is_read_on_from_the_slice(store, tmp_path):
    file = write_jsonl(
        tmp_path / "all.jsonl", [one for year in (2002, 2000, 2001) for one in documents(year, 30)]
    )
    whole = learn(file, store, **QUICK) and held(store)
    Timeline.open(store).rewind(to=2000, yes=True)
    assert Timeline.open(store).status()["documents"] == 30
    learn(file, store)
    assert held(store) == whole


@pytest.mark.parametrize("change", ["deleted", "edited"])
def test_files_that_have_changed_are_not_learned_again(store, files, change):
    learn(files, store, **QUICK)
    before = contents(store)
    files[0].unlink() if change == "deleted" else write_jsonl(files[0], junk(2000))
    with pytest.raises(DriftvecError, match=r"no longer .* --runs"):
        Timeline.open(store).rewind(to=2001, yes=True)
    assert contents(store) == before


def test_the_first_run_is_taken_back_with_its_settings(store, files):
    learn(files, store, slice="10y", **QUICK).rewind(runs=1, yes=True)
    assert learn(files, store, **QUICK).slices == ["2000", "2001", "2002", "2003"]


def test_a_run_that_was_cut_short_and_repeated_counts_once(store, files):
    learn(files[:1], store, **QUICK)
    with killed_at(8):
        learn(files, store, checkpoint_seconds=0)
    assert POSTS < Timeline.open(store).status()["documents"] < 4 * POSTS
    assert learn(files, store).rewind(runs=1)["slices"] == ["2001", "2002", "2003"]


@pytest.mark.parametrize("kind", [list, Lines])
def test_text_that_is_in_no_file_has_points_at_closes(store, tmp_path, kind, caplog):
    good = [sorted(documents(year, POSTS)) for year in range(2000, 2004)]
    options = QUICK | {"alerts": False, "merge_slices": "2y:2y"}
    learn(kind([*good[0], *good[1], *junk(2002), *junk(2005), *junk(2006)]), store, **options)
    assert Timeline.open(store).slices[:2] == ["2000", "2002"]

    gone = Timeline.open(store).rewind(to="2001", yes=True)
    assert (gone["documents"], gone["lines_lost"]) == (3 * POSTS, 3 * POSTS * (kind is Lines))
    assert ("They cannot be had again" in caplog.text) == (kind is Lines)
    assert Timeline.open(store).slices == ["2000", "2001"]
    assert files_with(store, "zzjunk") <= {"points"}  # It may have been waiting at an earlier close.
    learn(kind([*good[2], *good[3]]), store, **options)
    learn(kind([one for own in good for one in own]), tmp_path / "right", **options)
    assert contents(store / "snapshots") == contents(tmp_path / "right" / "snapshots")


def test_lines_that_an_earlier_run_acknowledged_stay_in_the_journal(store, files):
    learn(files[:1], store, **QUICK)
    journal = Journal(store, 0)
    journal.append([Line(1, time.time(), False, b'{"time": "2001", "text": "acknowledged"}')])
    journal.close()
    assert learn(Lines(junk(2001)), store).rewind(runs=1, yes=True)["lines_lost"] == POSTS
    assert_no_junk(store)
    assert learn(Lines([]), store).status()["documents"] == POSTS + 1


def test_kafka_is_read_again_from_the_close_with_the_messages_that_brought_it_about(store, caplog):
    def read_until(last_slice, **options):
        def has_come():
            return (store / "manifest").exists() and Timeline.open(store).slices[-1:] == [last_slice]

        with TrickleDaemon(store, kafka.url, partition_idle_seconds=0, **options) as daemon:
            daemon.until(has_come)
        return Timeline.open(store)

    kafka = Kafka()
    good = [pair for year in (2000, 2001, 2002) for pair in documents(year, POSTS)]
    mixed = [*good[:50], *junk(2001)[:20], *good[50:120], *junk(2001), *good[120:]]
    for when, text in mixed:
        kafka.send([json.dumps({"time": when, "text": f"{text} marker", "spam": "zz" in text}).encode()], 0)
    assert read_until("2002", **QUICK).rewind(to=2000, yes=True)["slices"] == ["2001", "2002"]
    assert f"reads the topic {kafka.topic} again" in caplog.text
    assert_no_junk(store)
    uses = read_until("2002", where="spam=false").uses("marker", "2000..2001", k=1000)
    assert sorted(row["text"] for row in uses) == sorted(f"{text} marker" for _, text in good[:120])


def test_a_daemon_keeps_its_last_closes_and_one_for_each_recent_day():
    def close(hour):
        newest = SliceEntry("", 0, str(hour), hour * 3600, "1h", True, documents=1, tokens=1, words=1)
        return Point(
            str(hour), 0, run=1, is_start=False, is_timely=True, time=0, newest=newest, oldest_start=0
        )

    wanted = []
    for hour in range(30 * 24 + 12):
        wanted, others = point_keeping._by_worth([close(hour), *wanted])
    hours = [int(point.path) for point in wanted]
    assert hours == [*range(731, 725, -1), *(24 * day - 1 for day in range(30, 24, -1))] and len(others) == 1


def test_the_room_for_points_does_not_grow_with_the_memory_of_documents(store, monkeypatch):
    monkeypatch.setattr(point_keeping, "_LEAST_ROOM", 0)
    learn(documents(2000, POSTS), store, passes=1, **SMALL)
    manifest, keeper = Manifest.read(store), point_keeping.PointKeeper(store, share=1)
    room = keeper._room_for_other_closes(manifest)
    (store / manifest.memory[0].path).write_bytes(bytes(1 << 20))
    assert 0 < room == keeper._room_for_other_closes(manifest)


def test_alerts_go_and_come_again_under_new_ids(store):
    def raised():
        return [(row["word"], row["kind"], row["slice"], row["score"]) for row in timeline.alerts()]

    timeline = learn(Lines(alert_stream.lines(range(2000, 2010))), store, passes=1, **SMALL)
    first, log = raised(), alert_log.read_log(store)
    assert [alert[:3] for alert in first] == alert_stream.EXPECTED
    with StoreWriter(store):
        alert_log.write(store, alert_log.Delivery(1))

    assert timeline.rewind(to=2006, yes=True)["alerts"] == 2
    assert raised() == first[:1]
    assert alert_log.read_delivery(store).last_id == 3
    learn(Lines(alert_stream.lines(range(2007, 2010))), store)
    assert raised() == first
    assert [row["id"] for row in timeline.alerts()] == [1, 4, 5]
    again = alert_log.read_log(store)
    assert (again.peaks, again.alerted, again.measured_in) == (log.peaks, log.alerted, log.measured_in)


def test_an_erasure_keeps_the_points_and_holds_after_a_rewind(store, tmp_path):
    def posts(year):
        for number, (when, text) in enumerate(documents(year, POSTS)):
            author, secret = ("jane", "qqsecret") if number % 10 == 0 else ("joe", "")
            yield {"time": when, "text": f"{text} {secret} qqword", "author": author}

    for year in (2000, 2001, 2002):
        records = [*posts(year), {"time": "never", "text": "qqsecret", "author": "jane"}]
        learn(records, store, keep_field=["author"], watch=["qqword"], keep_going=True, **QUICK)
    timeline, count = Timeline.open(store), len(Manifest.read(store).past.points)
    timeline.erase(where="author=jane")
    assert len(Manifest.read(store).past.points) == count
    assert files_with(store, "qqsecret") == files_with(store, "jane") == set()

    timeline.rewind(runs=1, yes=True)
    assert len(timeline.uses("qqword", k=1000)) == 2 * POSTS * 9 // 10
    timeline.erase(word="qqword")
    timeline.rewind(runs=1, yes=True)
    learn(list(posts(2001)), store)
    assert files_with(store, "qqsecret") == files_with(store, "qqword") == set()
    assert timeline.verify()["problems"] == []


def test_a_document_that_was_erased_by_its_line_stays_out_when_its_file_is_read_again(store, files):
    secret = ("2000-03-03", "<p>It is a qqsecret. " + "And a long one, too. " * 30)
    write_jsonl(files[0], [secret, *documents(2000, POSTS)])
    timeline = learn(files[0], store, **QUICK)
    assert timeline.erase(id=timeline.uses("qqsecret")[0]["id"])["passages"] > 1
    timeline.rewind(runs=1, yes=True)
    write_jsonl(files[0], [("2000-03-03", "qqinnocent"), secret, *documents(2000, POSTS)])
    assert learn(files[0], store).uses("qqinnocent")
    assert files_with(store, "qqsecret") == set()


def test_a_kill_at_any_step_leaves_the_store_before_or_after(store, tmp_path):
    learn(Lines(documents(2000, POSTS)), store, **QUICK)
    after = held(store)
    learn(Lines(junk(2001)), store)
    before, outcomes = held(store), []
    for step in range(100):
        copy = shutil.copytree(store, tmp_path / str(step))
        with killed_at(step) as kill:
            Timeline.open(copy).rewind(runs=1, yes=True)
        if not kill.has_struck:
            break
        assert Timeline.open(copy).verify()["problems"] == []
        status, past = held(copy)[1], Manifest.read(copy).past
        outcomes.append([before[1], after[1]].index(status))
        if past.is_rewinding and step % 2:
            learn(Lines([]), copy)
        elif not past.rewinds:
            Timeline.open(copy).rewind(runs=1, yes=True)
        else:
            with StoreWriter(copy) as writer:
                writer.forget_uncommitted()
        assert held(copy)[1] == after[1]
        assert_no_junk(copy)
    assert set(outcomes) == {0, 1}


def test_it_refuses_while_a_run_has_the_store_and_says_where_it_can_go(store, files):
    learn(files[:2], store, **QUICK)
    timeline = learn(files, store)
    with StoreWriter(store), pytest.raises(DriftvecError, match="Stop it first"):
        timeline.rewind(runs=1, yes=True)
    choices = r"--runs can be 1 \(when it ended in 2001\), 2 \(when it was empty\). --to can be 2000 to 2002"
    for arguments in ({}, {"runs": 3}, {"to": 2003}, {"to": 2001, "runs": 1}):
        with pytest.raises(DriftvecError, match=choices):
            timeline.rewind(yes=True, **arguments)

    shown = CliRunner().invoke(driftvec, ["rewind", "--to", "2001", "--store", store]).stdout
    assert "2002, 2003" in shown and "Add --yes" in shown
    done = CliRunner().invoke(driftvec, ["rewind", "--to=2001", "--yes", "--json", "--store", store]).stdout
    assert json.loads(done)["done"] and Timeline.open(store).slices == ["2000", "2001"]


def test_a_backup_has_the_points_and_a_damaged_one_is_named(store, files, tmp_path):
    for count in (1, 2, 3):
        learn(files[:count], store, keep_checkpoints=1, **QUICK)
    back_up(store, tmp_path / "copy")
    assert contents(tmp_path / "copy" / "points") == contents(store / "points")

    damaged = min((store / "points").glob("*.checkpoint"))
    damaged.write_bytes(damaged.read_bytes()[:-1])
    [problem] = Timeline.open(store).verify()["problems"]
    assert damaged.name in problem
    with pytest.raises(DriftvecError, match="Go back to another"):
        Timeline.open(store).rewind(runs=2, yes=True)
    back_up(store, tmp_path / "second")
    assert Timeline.open(tmp_path / "second").verify()["problems"] == []
    assert Timeline.open(tmp_path / "second").rewind(runs=1, yes=True)["slices"] == ["2002"]
    assert Timeline.open(tmp_path / "copy").rewind(runs=2, yes=True)["slices"] == ["2001", "2002"]


def test_points_stay_within_their_share_and_free_deleted_slices_in_time(store, monkeypatch):
    def run(year):
        learn(list(documents(year, 20)), store, keep_snapshots=2, **QUICK)
        return [point.run for point in Manifest.read(store).past.points if point.is_start]

    assert [run(year) for year in range(2000, 2007)][-1] == [1, 3, 4, 5, 6, 7]
    assert len(list((store / "snapshots").iterdir())) == 2

    size = sum(map(len, contents(store / "points").values()))
    with monkeypatch.context() as patch:
        patch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=5 * size))
        patch.setattr("driftvec.daemon.store.writer._LITTLE_ROOM", 0)
        assert 8 in run(2007)
    assert sum(map(len, contents(store / "points").values())) < 0.1 * (5 + 2) * size

    monkeypatch.setattr(point_keeping, "_MOST_DELAY_SECONDS", 0)
    assert run(2008) == [1]
