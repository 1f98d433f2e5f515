from collections import Counter

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from driftvec.kernels import edges

GRAPHS = st.dictionaries(
    st.tuples(st.integers(0, 3), st.integers(4, 7)).map(lambda ends: ends[0] << 32 | ends[1]),
    st.integers(1, 9),
)


def as_arrays(graph):
    return np.array(sorted(graph), np.int64), np.array([graph[key] for key in sorted(graph)], np.int64)


@given(st.lists(st.lists(st.integers(-1, 6), max_size=15), max_size=4), st.integers(1, 5))
def test_cooccurrences_match_a_double_loop(documents, window):
    is_node = np.arange(7) != 2
    expected = Counter(
        (min(a, b), max(a, b))
        for document in documents
        for place, a in enumerate(document)
        for b in document[place + 1 : place + 1 + window]
        if a != b and not {a, b} & {-1, 2}
    )
    ids = np.array([row for document in documents for row in document], np.int32)
    keys = edges.cooccurrences(ids, np.cumsum([0, *map(len, documents)]), is_node, window)
    assert Counter(zip(*edges.ends(keys), strict=True)) == expected
    np.testing.assert_equal(edges.counted(keys.copy(), 7), np.unique(keys, return_counts=True))


@given(*[st.dictionaries(st.integers(0, 90), st.integers(1, 9), min_size=size) for size in (40, 0)])
def test_weights_are_found_as_in_a_dict(large, small):
    for graph, wanted in ((large, small), (small, large)):
        found = edges.weights_of(*as_arrays(graph), as_arrays(wanted)[0])
        assert found.tolist() == [graph.get(key, 0) for key in sorted(wanted)]


@given(GRAPHS, GRAPHS)
def test_a_union_adds_the_weights_of_shared_edges(first, second):
    keys, weights = edges.union(*as_arrays(first), *as_arrays(second))
    assert list(zip(keys, weights, strict=True)) == sorted((Counter(first) + Counter(second)).items())
    assert edges.degrees(keys, 8).tolist() == np.bincount(np.r_[edges.ends(keys)], minlength=8).tolist()


@given(GRAPHS.filter(len))
def test_neighbours_are_drawn_by_weight_over_degree(graph):
    keys, weights = as_arrays(graph)
    matrix = np.zeros((8, 8))
    matrix[edges.ends(keys)] = weights
    matrix += matrix.T
    degree = edges.degrees(keys, 8)
    targets = np.flatnonzero(degree)
    drawn = edges.sample_neighbours(keys, weights, degree, targets, 20_000, np.uint64(1))
    for target, neighbours in zip(targets, drawn, strict=True):
        odds = matrix[target] / np.maximum(degree, 1)
        np.testing.assert_allclose(
            np.bincount(neighbours, minlength=8) / 20_000, odds / odds.sum(), atol=0.02
        )
