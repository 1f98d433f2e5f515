"""`--merge-slices`."""

from datetime import datetime, timedelta

import numpy as np
import pytest

from driftvec.daemon import DriftvecError, Timeline, learn
from driftvec.daemon.slices import SliceLength
from driftvec.daemon.store import snapshot_writing
from driftvec.daemon.store.reader import Reader
from support import SMALL, documents, snapshot_bytes

pytestmark = pytest.mark.usefixtures("no_ray")

RULES = ["1d:1d", "3d:1mo"]
FLAGS = SMALL | {"slice": "6h", "passes": 1}


def posts(days=10, each=30):
    """From 26 January. `apple` changes its meaning with February."""
    for quarter in range(4 * days):
        when = datetime(2020, 1, 26) + timedelta(hours=6 * quarter)
        year = 2000 - quarter if when.month == 1 else 2002 + quarter
        yield from ((when.isoformat(), text) for _, text in documents(year, each))


@pytest.mark.parametrize("examples", [True, False])
def test_merged_slices_answer_as_their_parts_did_together(tmp_path, examples):
    apart = learn(posts(), tmp_path / "apart", examples=examples, **FLAGS)
    merged = learn(posts(), tmp_path / "merged", examples=examples, merge_slices=RULES, **FLAGS)
    hours = [f"2020-02-0{day}T{hour:02}:00" for day in (3, 4) for hour in (0, 6, 12, 18)]
    assert merged.slices == ["2020-01", "2020-02-01", "2020-02-02", *hours] and merged.verify()["ok"]
    assert len(list((tmp_path / "merged/snapshots").iterdir())) == len(merged.slices)

    np.testing.assert_equal(merged.vector("apple", "2020-01"), apart.vector("apple", "2020-01-31T18:00"))
    in_january = sum(row["count"] for row in apart.history("apple", span="2020-01"))
    assert merged.history("apple")[0]["count"] == in_january
    [first], [second] = (own.drift("2020-01", "2020-02-01..2020-02-04", k=1) for own in (apart, merged))
    assert first["word"] == second["word"] == "apple" and second["q_value"] < 1e-6
    if examples:
        texts = [[use["text"] for use in own.uses("apple", "2020-01", k=1000)] for own in (apart, merged)]
        assert sorted(texts[0]) == sorted(texts[1])


def test_a_merged_concordance_keeps_to_the_budget_and_weighs_its_passages(tmp_path):
    learn(posts(), tmp_path, merge_slices=["1d:1mo"], concordance_tokens=5000, **FLAGS)
    reader = Reader(tmp_path)
    entry = reader.entry("2020-01")
    concordance = reader.concordance(entry)
    assert entry.documents == 720 and 3000 < entry.concordance.tokens <= 5000
    assert (np.diff(concordance.bounds) / concordance.chances).sum() == pytest.approx(entry.tokens, rel=0.1)
    assert (np.diff(concordance.fact("document")) > 0).all()


def test_the_result_does_not_depend_on_when_the_commits_were(tmp_path, monkeypatch):
    monkeypatch.setattr(snapshot_writing, "LEAST_TABLE_BYTES", 0)
    rare = [
        ("2020-01-25", " ".join(f"rare{n}" for n in range(start, start + 30))) for start in range(0, 3000, 30)
    ]
    flags = FLAGS | {"max_vocab": 4000, "min_count": 1, "merge_slices": RULES, "negatives": 1}
    for name, seconds in (("often", 0), ("once", 1000)):
        learn([*rare, *posts(each=1)], tmp_path / name, checkpoint_seconds=seconds, **flags)
    assert snapshot_bytes(tmp_path / "often") == snapshot_bytes(tmp_path / "once")
    assert sum(bool(entry.base) for entry in Reader(tmp_path / "once").manifest.slices) > 8


def test_a_period_that_has_been_merged_is_named(tmp_path, caplog):
    timeline = learn(posts(each=2), tmp_path, merge_slices=["1d:1mo"], **FLAGS)
    with pytest.raises(DriftvecError, match="2020-01-27T06:00 has been merged into slice 2020-01"):
        timeline.similar("apple", at="2020-01-27T06:00")
    with pytest.raises(DriftvecError, match="2020-01 was merged from shorter slices"):
        timeline.trending("2020-01")
    with pytest.raises(DriftvecError, match="merged into slice 2020-01"):
        timeline.uses("apple", "2020-01-27")
    assert timeline.uses("apple", "2020-01-01") and "takes in all of slice 2020-01" in caplog.text


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        (["1d"], "not AGE:LENGTH"),
        (["7d:1h"], "above the store's 6h"),
        (["1d:1w", "9w:1mo"], "both 1w and 1mo"),
    ],
)
def test_rules_that_cannot_work_are_refused_before_anything_is_learned(tmp_path, rules, message):
    with pytest.raises(DriftvecError, match=message):
        learn(posts(), tmp_path / "store", merge_slices=rules, **FLAGS)
    with pytest.raises(DriftvecError, match="no store"):
        Timeline.open(tmp_path / "store")


LENGTHS = [SliceLength.parse(text) for text in "10min 1h 5h 6h 1d 2d 7d 1w 2w 1mo 2mo 3mo 1y".split()]  # noqa: SIM905


def test_lengths_nest_only_if_every_boundary_of_the_longer_is_one_of_the_shorter():
    for place, short in enumerate(LENGTHS):
        for long in LENGTHS[place + 1 :]:
            starts = [long.start(day * 86400) for day in range(0, 3000, 3)]
            assert short.nests_in(long) == all(short.start(start) == start for start in starts), (short, long)
