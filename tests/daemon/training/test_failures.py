"""Failures of the disk and of the actors in the middle of a run."""

import contextlib
import errno
import itertools
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from driftvec.daemon import Timeline, learn
from driftvec.daemon.errors import RepeatedFailureError, TransientError
from driftvec.daemon.training.pipeline import Pipeline
from harness import DRIFTVEC, USER_ENVIRONMENT
from support import SMALL, SMALL_FLAGS, cannot_run, require, snapshot_bytes, write_jsonl

pytestmark = pytest.mark.usefixtures("shared_ray")


def test_a_failure_at_each_step_of_a_write_leaves_a_store_that_resumes(
    learned, corpus, tmp_path, monkeypatch
):
    """Each run fails one step further on than the last, until one gets through."""
    learn(corpus[:3], tmp_path, **SMALL)
    bad = write_jsonl(tmp_path.with_suffix(".jsonl"), [("never", "x")])

    def failing(function):
        def step(*arguments):
            if next(steps) == failing_step:
                raise OSError(errno.ENOSPC, "No space left on device")
            return function(*arguments)

        return step

    monkeypatch.setattr(os, "fsync", failing(os.fsync))
    monkeypatch.setattr(Path, "replace", failing(Path.replace))
    for failing_step in itertools.count():
        steps = itertools.count()
        with contextlib.suppress(TransientError):
            learn([*corpus, bad], tmp_path, learners=1, checkpoint_seconds=1000)
            break
        assert Timeline.open(tmp_path).verify()["ok"], failing_step
        assert Timeline.open(tmp_path).status()["documents"] in (1200, 1600)
    assert failing_step > 15
    assert (snapshot_bytes(tmp_path), Timeline.open(tmp_path).status()["rejected"]) == (
        snapshot_bytes(learned),
        1,
    )


def test_a_full_disk_stops_the_run_with_the_store_whole(learned, corpus, tmp_path):
    require("unshare")
    if subprocess.run(["unshare", "-rm", "true"]).returncode:
        cannot_run("needs to make a mount namespace")
    (tmp_path / "disk").mkdir()
    script = 'mount -t tmpfs -o size=1100k none disk && { "$@"; code=$?; cp -r disk/store .; exit $code; }'
    run = [*DRIFTVEC, "run", *corpus, "--store=disk/store", "--checkpoint-seconds=0", *SMALL_FLAGS]
    result = subprocess.run(
        ["unshare", "-rm", "sh", "-c", script, "sh", *run],
        cwd=tmp_path,
        env=USER_ENVIRONMENT,
        capture_output=True,
    )
    assert (result.returncode, b"is full" in result.stderr) == (75, True), result.stderr
    timeline = Timeline.open(tmp_path / "store")
    assert timeline.verify()["ok"] and 0 < timeline.status()["documents"] < 1600
    learn(corpus, tmp_path / "store")
    assert snapshot_bytes(tmp_path / "store") == snapshot_bytes(learned)


def test_a_damaged_checkpoint_is_named_and_the_one_before_it_used(learned, corpus, tmp_path, caplog):
    learn(corpus[:3], tmp_path, checkpoint_seconds=0, **SMALL)
    newest = max((tmp_path / "checkpoints").iterdir(), key=lambda path: path.stat().st_mtime_ns)
    newest.write_bytes(newest.read_bytes()[:-100])
    assert learn(corpus, tmp_path).status()["documents"] == 1600
    assert f"{newest} is damaged" in caplog.text
    assert snapshot_bytes(tmp_path) == snapshot_bytes(learned)


def test_text_that_fails_every_time_ends_the_run_with_its_place(corpus, tmp_path, monkeypatch):
    poisoned = write_jsonl(shutil.copy(corpus[1], tmp_path / "poisoned.jsonl"), [(2001, "poison")], "a")
    original = Pipeline.learn

    def learn_or_fail(self, number, texts, ends_batch):
        # Bytes that no source lets through make the sampler raise.
        return original(self, number, [text.replace(b"poison", b"\xff") for text in texts], ends_batch)

    monkeypatch.setattr(Pipeline, "learn", learn_or_fail)
    place = "poisoned.jsonl, line"
    with pytest.raises(
        RepeatedFailureError, match=f"between .*{place} 375 and .*{place} 401.*UnicodeDecodeError"
    ):
        learn([corpus[0], poisoned], tmp_path / "store", learners=1, **SMALL)
    assert Timeline.open(tmp_path / "store").status()["documents"] == 775


def test_retention_bounds_snapshots_checkpoints_and_rejects(corpus, tmp_path):
    store, kept = tmp_path / "store", {"keep_snapshots": 2, "keep_checkpoints": 3, "keep_rejects_mb": 0.001}
    early = learn([*corpus[:2], write_jsonl(tmp_path / "a.jsonl", [("never", "a")] * 20)], store, **SMALL)
    bad = write_jsonl(tmp_path / "b.jsonl", [("never", "b")] * 20)
    timeline = learn([*corpus, bad], store, checkpoint_seconds=0, **kept)
    assert (timeline.slices, timeline.status()["rejected"]) == (["2002", "2003"], 40)
    assert [len(list((store / name).iterdir())) for name in ("snapshots", "checkpoints", "rejects")] == [
        2,
        3,
        1,
    ]
    assert [row["slice"] for row in early.history("apple")] == ["2001"]
