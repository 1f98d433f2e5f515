"""Snapshots that hold only what changed, against the tables that they stand for."""

import numpy as np
import pytest
from hypothesis import given, settings, strategies

from driftvec.actors.shared.settings import Settings
from driftvec.daemon import Timeline
from driftvec.daemon.store import snapshot_writing
from driftvec.daemon.store.backup import back_up
from driftvec.daemon.store.reader import Reader
from driftvec.daemon.store.schema import Progress, SliceEntry
from driftvec.daemon.store.snapshot_writing import Content, write_snapshot
from driftvec.daemon.store.writer import Retention, StoreWriter

WORDS, DIM, TOLERANCE = 400, 20, 0.02


@pytest.fixture(scope="module", autouse=True)
def small_tables_have_differences():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(snapshot_writing, "LEAST_TABLE_BYTES", 0)
        yield


class Model:
    """Words that come, go and return, and whose vectors move by a little or by much."""

    def __init__(self, seed):
        self.random = np.random.default_rng(seed)
        self.vectors = {f"wörd{n}": self.random.normal(size=DIM) for n in range(WORDS)}
        self.counts, self.edge = {}, ("wörd0", "wörd1")

    def step(self):
        for number in self.random.integers(2, WORDS + 20, 6):
            if self.vectors.pop(f"wörd{number}", None) is None:
                self.vectors[f"wörd{number}"] = self.random.normal(size=DIM)
                self.counts.pop(f"wörd{number}", None)
        for word in map(str, self.random.choice(list(self.vectors), 30)):
            self.vectors[word] = self.vectors[word] + self.random.normal(
                size=DIM
            ) * 10 ** self.random.uniform(-3, 0)
            self.counts[word] = self.counts.get(word, 0) + 1

    def commit(self, store, year, base, keeps_statistics=False):
        words = sorted(self.vectors, key=lambda word: -self.counts.get(word, 0))
        table = np.array([self.vectors[word] for word in words], np.float32)
        ends = np.array([[words.index(word) for word in self.edge]], np.int32)
        content = Content(
            " ".join([*words, ""]).encode(),
            np.array([self.counts.get(word, 0) for word in words]),
            lambda: np.array_split(table, 3),
            lambda: {"pulse_ends": ends, "pulse_rises": np.ones(1, np.float32)},
        )
        file = write_snapshot(store, str(year), content, base, TOLERANCE, keeps_statistics)
        entry = SliceEntry(
            file.path, file.checksum, str(year), year, "1y", True, 1, 1, len(words), base=file.base
        )
        store.slices.add(entry)
        store.write_checkpoint(Progress(), [])
        store.commit()
        return entry

    def check(self, snapshot):
        words = snapshot.words()
        assert sorted(words) == sorted(self.vectors)
        assert [snapshot.row(word) for word in words] == list(range(len(words)))
        assert [snapshot.word(row) for row in range(len(words))] == words
        assert all(snapshot.row(f"wörd{n}") is None for n in range(WORDS) if f"wörd{n}" not in self.vectors)
        assert snapshot.counts.tolist() == [self.counts.get(word, 0) for word in words]
        true = np.array([self.vectors[word] for word in words])
        errors = np.linalg.norm(snapshot.vectors - true, axis=1) / np.linalg.norm(true, axis=1)
        assert errors.max() <= TOLERANCE * 1.001
        units = snapshot.vectors / np.linalg.norm(snapshot.vectors, axis=1, keepdims=True)
        np.testing.assert_allclose(snapshot.cosines(snapshot.unit(7)), units @ units[7], atol=1e-5)
        assert [words[row] for row in snapshot.heartbeat.ends[0]] == list(self.edge)


@settings(max_examples=8)
@given(
    seed=strategies.integers(0, 1000), turns=strategies.lists(strategies.booleans(), min_size=5, max_size=30)
)
def test_a_chain_shows_what_the_model_has_within_the_tolerance(tmp_path_factory, seed, turns):
    path, model, year = tmp_path_factory.mktemp("chain"), Model(seed), 2000
    with StoreWriter(path) as store:
        store.begin(None, Settings(dim=DIM), [])
        entry, differences = model.commit(store, year, None), 0
        for opens_slice in turns:
            if opens_slice:
                year, model.counts, model.edge = year + 1, {}, model.edge[::-1]
            model.step()
            entry = model.commit(store, year, entry, keeps_statistics=not opens_slice)
            differences += bool(entry.base)
            model.check(Reader(path).snapshot("latest"))
    assert differences >= len(turns) * 0.8


def chain(path, slices, retention=None):
    model, entry = Model(0), None
    with StoreWriter(path, retention) as store:
        store.begin(None, Settings(dim=DIM), [])
        for year in range(2000, 2000 + slices):
            model.counts = {}
            model.step()
            entry = model.commit(store, year, entry)
    return model


def test_retention_keeps_the_bases_that_are_needed_and_no_others(tmp_path):
    model = chain(tmp_path / "store", 70, Retention(snapshots=2))
    reader = Reader(tmp_path / "store")
    assert list(reader.entries) == ["2068", "2069"]
    files = list((tmp_path / "store/snapshots").iterdir())
    assert 2 < len(files) == len(reader.manifest.snapshots()) < 35
    back_up(tmp_path / "store", tmp_path / "copy")
    model.check(Reader(tmp_path / "copy").snapshot("latest"))


def test_damage_to_a_base_is_found(tmp_path):
    chain(tmp_path, 4, Retention(snapshots=1))
    base = tmp_path / Reader(tmp_path).manifest.bases[0].path
    base.write_bytes(base.read_bytes()[:-30])
    assert base.name in Timeline.open(tmp_path).verify()["problems"][0]


def test_a_model_that_has_all_moved_is_written_whole(tmp_path):
    with StoreWriter(tmp_path) as store:
        store.begin(None, Settings(dim=DIM), [])
        assert not Model(1).commit(store, 2001, Model(0).commit(store, 2000, None)).base
