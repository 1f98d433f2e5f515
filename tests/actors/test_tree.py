"""The tree actor, and the repair that follows a rebuild."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from driftvec.actors.ingest import Ingest
from driftvec.actors.learner import Learner
from driftvec.actors.sampler import Sampler
from driftvec.actors.shard import Shard
from driftvec.actors.shared.messages import INPUT, OUTPUT, Texts
from driftvec.actors.shared.settings import Settings
from driftvec.actors.text.reservoir import Reservoir
from driftvec.actors.tree import Tree
from driftvec.kernels import trees
from support import assert_is_tree, make_round

SETTINGS = Settings(objective="hs", dim=20, groups=1, subsample=0, max_vocab=300, window=1)


def zipf_round(number, rows=300, fresh=()):
    ids = np.random.default_rng(number).choice(
        rows, 20_000, p=(odds := 1 / np.arange(1, rows + 1)) / odds.sum()
    )
    return make_round(ids, rows, number, fresh)


def rebuilt(**changes):
    """A tree that has been built, and its codes before and after a rebuild on slightly other counts."""
    tree = Tree(replace(SETTINGS, **changes))
    first = tree.advance(zipf_round(0, fresh=range(300)))
    tree.close_slice()
    return tree, first, tree.advance(zipf_round(1))


@given(
    st.lists(st.tuples(st.lists(st.integers(0, 60), max_size=80), st.booleans()), max_size=8),
    st.sampled_from(["stable", "prefix", "none"]),
    st.sampled_from(["huffman", "wcfa"]),
)
def test_every_word_has_a_leaf_and_a_node_that_is_kept_has_not_moved(rounds, inherit, kind):
    settings = replace(SETTINGS, groups=3, max_vocab=40, inherit=inherit, tree=kind, reservoir_tokens=200)
    ingest, sampler, tree = Ingest(settings), Sampler(settings), Tree(settings)
    for number, (words, closes) in enumerate(rounds):
        round_ = ingest.admit(number, sampler.tokenize(Texts.of([" ".join(map(str, words)).encode()])))
        twin, before = Tree(settings), tree.codes
        twin.restore(tree.state())
        codes = tree.advance(round_)
        twin.advance(round_)
        np.testing.assert_equal(twin.state(), tree.state())
        assert list(map(len, sampler.sample(round_, None, codes, [range(3)]))) == [3, 3]
        for group, (old, new, reset) in enumerate(zip(before, codes.now, codes.reset, strict=True)):
            assert len(new.leaves) == len(round_.counts[group::3])
            if len(new.leaves):
                assert_is_tree(new.leaves, new.nodes)
            kept = np.setdiff1d(np.arange(len(new.nodes)), reset)
            assert new.nodes[kept].tolist() == old.nodes[kept].tolist()
        if closes:
            tree.close_slice()


def test_the_papers_rule_inherits_exactly_the_nodes_whose_code_the_old_tree_had():
    _, first, second = rebuilt(inherit="prefix")
    assert set(second.now[0].nodes[second.reset[0]]) == set(second.now[0].nodes) - set(first.now[0].nodes)
    assert second.now[0].leaves.tolist() == trees.huffman(zipf_round(1).counts)[0].tolist()


def test_a_stable_tree_and_wcfa_each_keep_more():
    def statistic(name, **changes):
        return rebuilt(**changes)[0].statistics()[name]

    kept = [statistic("tree_path_kept_ratio", inherit=inherit) for inherit in ("stable", "prefix", "none")]
    assert kept[0] > 0.9 > kept[1] > kept[2] == 0
    assert statistic("tree_path_kept_ratio", tree="wcfa") > kept[0]


def test_between_rebuilds_a_new_word_gets_a_leaf_and_an_evicted_one_leaves_no_trace():
    tree, _, before = rebuilt(max_vocab=310, stale_bits=64)
    codes = tree.advance(zipf_round(2, rows=302, fresh=[7, 300, 301]))
    [code], [reset] = codes.now, codes.reset
    assert (codes.repair, len(code.leaves)) == (None, 302)
    assert set(code.nodes[reset]) == {before.now[0].leaves[7] >> 1, *(code.leaves[300:] >> 1)}
    assert (tree.state()["ids"] == 7).sum() == (zipf_round(2, rows=302).ids == 7).sum()


@pytest.mark.parametrize(("rebuild", "rebuilds"), [(True, 3), (False, 1)])
def test_a_stale_code_is_rebuilt_within_a_slice(rebuild, rebuilds):
    tree, _, _ = rebuilt(rebuild=rebuild)
    tree.advance(zipf_round(2))
    tree.advance(make_round(299 - zipf_round(3).ids, 300, 3))
    assert tree.statistics()["tree_rebuilds_total"] == rebuilds


@pytest.mark.parametrize("repair", ["ascent", "undo"])
def test_the_repair_moves_only_the_changed_parts_of_paths_and_no_word(repair):
    settings = replace(SETTINGS, repair=repair)
    _, first, codes = rebuilt(repair=repair)
    shard, learner = Shard(settings, [0]), Learner(settings)
    [plan], columns = Sampler(settings).sample(
        make_round([], 300, 1, fresh=range(300)), None, codes, [range(1)]
    )
    inputs, outputs = shard.pull([plan])
    learner.hold(columns, outputs, 0.2, inputs)
    assert (learner.train(0, inputs)[0].vectors == inputs[0].vectors).all()
    has_moved = learner.release(range(1))[0].vectors.any(axis=1)
    moved = set(codes.now[0].nodes[plan.touched[OUTPUT][has_moved]].tolist())

    def steps(leaf):
        return {leaf >> up for up in range(leaf.bit_length() - 1)}

    expected = set()
    for old, new in zip(first.now[0].leaves.tolist(), codes.now[0].leaves.tolist(), strict=True):
        expected |= {step >> 1 for step in steps(new) - steps(old)}
        expected |= {step >> 1 for step in steps(old) - steps(new) if repair == "undo"}
    assert moved == expected & set(codes.now[0].nodes.tolist())
    assert len(moved) > 20 and len(plan.touched[INPUT]) > 20


def test_the_reservoir_is_bounded_and_forgets_by_its_half_life():
    reservoir = Reservoir(tokens=50_000, half_life=1_000_000, seed=0)
    for number in range(8):
        reservoir.add(make_round(np.full(1_000_000, number), 8, number))
    counts = np.bincount(reservoir.text()[0])
    assert counts.sum() == 50_000
    assert counts[-3:] / 50_000 == pytest.approx([0.125, 0.25, 0.5], abs=0.04)
