"""The sampler's blocks, and the shard and learner that act on them."""

from dataclasses import replace

import numpy as np
import pytest

from driftvec.actors.ingest import Ingest, rounds_for
from driftvec.actors.learner import Learner
from driftvec.actors.objectives import random_choices
from driftvec.actors.sampler import Sampler
from driftvec.actors.shard import Shard
from driftvec.actors.shared.messages import INPUT, OUTPUT, NonFiniteError, Replay, Texts
from driftvec.actors.shared.settings import Settings
from support import make_round

SETTINGS = Settings(dim=8, groups=2, subsample=0, max_vocab=20, window=1, step_half_life=1000)


def samples(settings, round_, replay=None):
    """Every (target, context, weight) and every negative, as rows of the whole table."""
    groups = settings.groups
    plans, columns = Sampler(settings).sample(round_, replay, None, [range(groups)])
    pairs, negatives = [], []
    for output_group, blocks in columns.items():
        outputs = plans[output_group].touched[OUTPUT] * groups + output_group
        for input_group, block in enumerate(blocks):
            inputs = plans[input_group].touched[INPUT] * groups + input_group
            columns = inputs[block.targets], outputs[block.contexts], block.weights
            pairs += [pair for pair in zip(*(c.ravel().tolist() for c in columns), strict=True) if pair[2]]
            negatives += outputs[block.negatives].ravel().tolist()
    return pairs, negatives


def test_text_and_replay_become_weighted_pairs():
    replay = Replay(np.array([5], np.int32), np.array([8], np.int32))
    pairs, _ = samples(SETTINGS, make_round([1, 2, 7, 4], rows=10, bounds=[0, 2, 4]), replay)
    assert sorted(pairs) == [(1, 2, 1), (2, 1, 1), (4, 7, 1), (5, 8, 1.25), (7, 4, 1)]


def test_noise_follows_the_streams_counts_to_the_power_of_three_quarters():
    round_ = replace(make_round([0, 1] * 20_000, rows=4), counts=np.array([1.0, 1, 16, 81]))
    drawn = np.bincount(samples(SETTINGS, round_)[1])
    assert drawn[2:] / drawn[:2] == pytest.approx([8, 27], rel=0.1)


def test_subsampling_of_text_and_replay_follows_the_streams_counts():
    settings = replace(SETTINGS, subsample=0.01)
    round_ = replace(make_round([0, 1] * 5000, rows=2), counts=np.array([1.0, 9999]))
    pairs, _ = samples(settings, round_, Replay(np.zeros(5000, np.int32), np.ones(5000, np.int32)))
    assert sum(pair[0] == 1 for pair in pairs) / 10_000 == pytest.approx(0.11, abs=0.02)
    assert pairs.count((0, 1, 1.25)) / 5000 == pytest.approx(0.11, abs=0.02)


def state_of(shard):
    return {
        f"{table}_{name}": array.copy()
        for table in ("input", "output")
        for name, array in shard.state(0, table).items()
    }


def learn_round(shard, round_):
    plans, columns = Sampler(replace(SETTINGS, groups=1)).sample(round_, None, None, [range(1)])
    learner = Learner(SETTINGS)
    inputs, outputs = shard.pull(plans)
    learner.hold(columns, outputs, SETTINGS.rate)
    shard.push(plans, learner.train(0, inputs), learner.release(range(1)))
    return state_of(shard)


@pytest.fixture
def shard():
    shard = Shard(replace(SETTINGS, groups=1), [0])
    learn_round(shard, make_round([0, 1, 2] * 300, rows=3, fresh=[0, 1, 2]))
    return shard


def test_a_reused_row_is_reset_and_the_others_are_left(shard):
    before = state_of(shard)
    after = learn_round(shard, make_round([], rows=3, number=1, fresh=[1]))
    assert np.abs(after["input_vectors"][1]).max() <= 0.5 / 8 < np.abs(before["input_vectors"][1]).max()
    assert not after["output_vectors"][1].any()
    for name in before:
        assert (after[name][[0, 2]] == before[name][[0, 2]]).all()
        assert np.ravel(after[name][1] != before[name][1])[: SETTINGS.dim].all()


def test_step_sizes_recover_with_the_text_that_passes(shard):
    before = state_of(shard)
    after = learn_round(shard, make_round([-1] * 1000, rows=3, number=1))
    assert after["input_squares"] == pytest.approx(before["input_squares"] / 2)
    assert after["output_squares"] == pytest.approx(before["output_squares"] * 0.5**0.1)


@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_rows_that_are_not_finite_are_refused(shard, value):
    plans, _ = Sampler(replace(SETTINGS, groups=1)).sample(make_round([0, 1], rows=3), None, None, [range(1)])
    inputs, outputs = shard.pull(plans)
    before = state_of(shard)
    inputs[0].vectors[:, 0] += 1
    outputs[0].vectors[0, 0] = value
    with pytest.raises(NonFiniteError):
        shard.push(plans, inputs, outputs)
    np.testing.assert_equal(state_of(shard), before)


def test_stop_words_and_numbers_stay_out_of_the_graph_but_any_script_gets_in():
    settings = Settings(stop_words=("Said",))
    text = " ".join(["the"] * 4000 + ["said", "1990", "b2b", "word", "भाषा"] + list("012") * 2000)
    chunk = Sampler(settings).tokenize(Texts.of([text.encode()]))
    round_ = Ingest(settings).admit(0, chunk)
    assert [word for word, is_node in zip(chunk.words.split(), round_.is_node, strict=True) if is_node] == [
        "word",
        "भाषा",
    ]


def test_further_passes_leave_the_counts_alone():
    ingest = Ingest(Settings(round_tokens=100))
    first = ingest.admit(0, Sampler(SETTINGS).tokenize(Texts.of([b"a b c " * 50])))
    before = ingest.state()
    again = [ingest.revisit(1, index) for index in range(2)]
    assert rounds_for(ingest.buffered_tokens(), Settings(round_tokens=100)) == 2
    assert np.concatenate([round_.ids for round_ in again]).tolist() == first.ids.tolist()
    assert [round_.new_tokens for round_ in again] == [0, 0]
    np.testing.assert_equal(ingest.state(), before)


def test_a_huge_vocabulary_draws_its_negatives_from_a_bounded_pool_with_the_same_odds(monkeypatch):
    monkeypatch.setattr(random_choices, "_NOISE_POOL", 2000)
    round_ = make_round([0] * 10_000, rows=9001)
    drawn = random_choices.RandomChoices(Settings(groups=1), round_).negatives(0, 100_000)
    assert 1000 < len(set(drawn)) <= 2000
    assert (drawn == 0).mean() == pytest.approx(0.1, abs=0.025)
