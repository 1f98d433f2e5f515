import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from driftvec.kernels.hindsight import add_units, add_windows
from driftvec.kernels.simd import width_marker
from driftvec.kernels.tables import aligned_copy, aligned_zeros


@given(st.lists(st.lists(st.integers(0, 5), max_size=15), max_size=5), st.integers(1, 6))
def test_window_sums_are_those_of_a_plain_loop(passages, window):
    random = np.random.default_rng(0)
    vectors = aligned_copy(random.normal(size=(6, 32)))
    weights = random.choice([0, 0.5, 1], len(passages)).astype(np.float32)
    expected_sums, expected_uses = np.zeros((6, 32)), np.zeros(6)
    for passage, weight in zip(passages, weights, strict=True):
        for at, word in enumerate(passage):
            around = passage[max(at - window, 0) : at] + passage[at + 1 : at + 1 + window]
            expected_sums[word] += weight * vectors[around].sum(axis=0)
            expected_uses[word] += weight

    tokens = np.array([word for passage in passages for word in passage], np.int32)
    sums, uses = aligned_zeros(6, 32), np.zeros(6, np.float32)
    add_windows(
        tokens, np.cumsum([0, *map(len, passages)]), weights, vectors, window, sums, uses, width_marker(32)
    )
    np.testing.assert_allclose(sums, expected_sums, atol=1e-3)
    np.testing.assert_allclose(uses, expected_uses)


def test_add_units_scales_each_vector_and_passes_over_zeros_and_unknown_words():
    sums = np.ones((3, 2), np.float32)
    add_units(sums, np.array([1, -1, 0]), np.array([[3, 4], [5, 5], [0, 0]], np.float32))
    np.testing.assert_allclose(sums, [[1, 1], [1.6, 1.8], [1, 1]], rtol=1e-6)
