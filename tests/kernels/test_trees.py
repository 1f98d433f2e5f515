import heapq

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from driftvec.kernels import trees
from support import assert_is_tree

WEIGHTS = st.lists(st.integers(1, 1000), min_size=1, max_size=200).map(lambda values: np.array(values, float))


@given(WEIGHTS)
def test_the_code_is_as_short_as_huffmans(weights):
    heap, cost = sorted(weights), 0
    while len(heap) > 1:
        merged = heapq.heappop(heap) + heapq.heappop(heap)
        heapq.heappush(heap, merged)
        cost += merged
    leaves, nodes = trees.huffman(weights)
    assert_is_tree(leaves, nodes)
    assert weights @ trees.depths(leaves) == pytest.approx(cost)


def test_no_weights_make_a_tree_too_deep():
    assert trees.depths(trees.huffman(np.append(2.0 ** np.arange(-200, 0), 0))[0]).max() < trees.MAX_DEPTH - 1


@given(WEIGHTS, WEIGHTS)
def test_a_rearranged_tree_has_the_lengths_asked_for(weights, before):
    lengths, old = trees.depths(trees.huffman(weights)[0]), trees.huffman(before)[0][: len(weights)]
    leaves, nodes = trees.rearranged(lengths, np.pad(old, (0, len(weights) - len(old))))
    assert_is_tree(leaves, nodes)
    assert trees.depths(leaves).tolist() == lengths.tolist()
    assert trees.rearranged(lengths, leaves)[0].tolist() == leaves.tolist()


@given(st.integers(1, 2**50 - 1), st.integers(1, 2**50 - 1))
def test_shared_depth_is_the_common_prefix(first, second):
    pairs = list(zip(bin(first)[3:], bin(second)[3:], strict=False))
    expected = next((n for n, (a, b) in enumerate(pairs) if a != b), len(pairs))
    assert trees.shared_depths(np.array([first]), np.array([second])).tolist() == [expected]


@given(WEIGHTS)
def test_a_path_spells_its_leafs_code(weights):
    leaves, nodes = trees.huffman(weights)
    parents = [trees.places_of(keys >> 1, nodes) for keys in (leaves, nodes)]
    starts, steps = trees.climb(leaves, trees.depths(leaves), *parents, np.ones(len(nodes), bool))
    for leaf, path in zip(leaves.tolist(), np.split(steps, starts[1:-1]), strict=True):
        assert (2 * nodes[path // 2] + path % 2).tolist() == [
            leaf >> up for up in range(leaf.bit_length() - 1)
        ]
