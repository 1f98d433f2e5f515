"""The vectors of a snapshot, from the shard's tables."""

import numpy as np
import pytest

from driftvec.actors.shard import Shard
from driftvec.actors.shared import vectors
from driftvec.actors.shared.messages import INPUT, OUTPUT, Lexicon, NonFiniteError
from driftvec.actors.shared.settings import Settings
from driftvec.daemon.training.snapshot import vector_stretches

TABLES = np.random.default_rng(0).normal(1, 1, (2, 3000, 16)).astype(np.float32)


def shown(tables, rows, recent, objective="ns"):
    settings = Settings(dim=5, groups=2, max_vocab=3000, objective=objective)
    shard, lexicon = Shard(settings, [0, 1]), Lexicon(np.zeros(0, np.uint8), rows, rows, recent)
    for group in (0, 1):
        for name, table in zip((INPUT, OUTPUT), tables, strict=True):
            shard.restore(group, name, {"vectors": table[group::2], "squares": np.ones(1500)})
    offsets = [shard.offset(group, lexicon) for group in (0, 1)]
    answers = {
        f"vectors/{stretch.start}/{group}": shard.vectors(group, lexicon, stretch, *offsets)
        for stretch in vectors.stretches(settings)
        for group in (0, 1)
    }
    return np.concatenate([*vector_stretches(lexicon, answers, settings)])


@pytest.mark.parametrize("objective", ["ns", "hs"])
@pytest.mark.parametrize(("words", "centres"), [(0, 0), (2, 0), (30, 1), (2500, 2)])
def test_they_are_centred_by_group_if_words_are_many_whatever_the_stretches(
    monkeypatch, objective, words, centres
):
    rows, recent = np.random.default_rng(1).permutation(3000)[:words], np.arange(words) + 1.0
    expected = TABLES[: 1 + (objective == "ns"), rows, :5].sum(axis=0)
    for own in (rows % centres == group for group in range(centres)):
        expected[own] -= np.average(expected[own], axis=0, weights=np.sqrt(recent[own]))
    whole = shown(TABLES, rows, recent, objective)
    np.testing.assert_allclose(whole, expected, atol=1e-4)
    monkeypatch.setattr(vectors, "_STRETCH_NUMBERS", 5 * 700)
    np.testing.assert_equal(shown(TABLES, rows, recent, objective), whole)


def test_a_few_words_share_one_centre_and_keep_the_lexicons_order():
    tables = np.zeros_like(TABLES)
    tables[0, :3, 0] = 1, 2, 6
    assert shown(tables, np.array([2, 0, 1]), np.ones(3))[:, :1].tolist() == [[3], [-2], [-1]]


@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_they_are_never_other_than_finite(value):
    tables = TABLES.copy()
    tables[1, 7, 0] = value
    with pytest.raises(NonFiniteError):
        shown(tables, np.arange(10), np.ones(10))
