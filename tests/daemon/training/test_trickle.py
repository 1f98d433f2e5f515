"""On a trickle of text, a commit costs little, and a recovery still loses nothing."""

import json
import shutil

import numpy as np
import pytest

from driftvec.daemon import Timeline
from driftvec.daemon.store.reader import Reader
from driftvec.daemon.store.schema import Manifest
from trickle import TrickleDaemon, large_store

pytestmark = pytest.mark.usefixtures("no_ray")


def post(number, hour=1):
    text = f"post{number} " + " ".join(f"w{(number * 7 + n * n) % 8000}" for n in range(20))
    return json.dumps({"time": f"2020-01-01T{hour:02}:30", "text": text}).encode()


def final_vectors(store):
    """The actors' own, after a run that reads nothing new."""
    with TrickleDaemon(store):
        pass
    file = Manifest.read(store).checkpoints[-1].open(store)
    return [file[f"{table}0/vectors"].copy() for table in ("input", "output")]


def test_commits_write_what_changed_and_a_recovery_repeats_the_steps(tmp_path):
    store = large_store(tmp_path / "store", passes=2)
    whole = sum(file.stat().st_size for file in store.glob("*/*"))
    with TrickleDaemon(store) as daemon:
        for number in range(3):
            daemon.learn([post(number)])
        daemon.learn([post(number, hour=2) for number in range(3, 40)])
        known = set(store.glob("*/*"))
        daemon.learn([post(40, hour=2)])
        assert sum(file.stat().st_size for file in set(store.glob("*/*")) - known) < whole / 50
        assert Timeline.open(store).slices == ["2020-01-01T00:00", "2020-01-01T01:00", "2020-01-01T02:00"]
        assert Timeline.open(store).uses("post2") and Timeline.open(store).similar("post40")

        before = Manifest.read(store)
        daemon.learn([b"{bad"], rejected=1)
        after = Manifest.read(store)
        assert (after.slices, after.checkpoints) == (before.slices, before.checkpoints)
        crashed = shutil.copytree(store, tmp_path / "crashed", ignore=shutil.ignore_patterns("scratch"))
    assert Manifest.read(crashed).recent and not Manifest.read(store).recent

    damaged = shutil.copytree(crashed, tmp_path / "damaged")
    np.testing.assert_equal(final_vectors(crashed), final_vectors(store))
    assert Manifest.read(crashed).counters == Manifest.read(store).counters

    (damaged / Manifest.read(damaged).recent.path).write_bytes(b"")
    with TrickleDaemon(damaged):
        pass
    snapshot = Reader(damaged).snapshot("latest")
    assert snapshot.count(snapshot.row("post40")) == 1
    assert Manifest.read(damaged).counters.documents == after.counters.documents
