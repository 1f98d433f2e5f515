import numpy as np
import pytest

from driftvec.kernels.centring import centred, weighted_sum
from driftvec.kernels.simd import width_marker


@pytest.mark.parametrize(("table_count", "words"), [(2, 0), (2, 700), (1, 256)])
def test_the_sums_agree_with_numpy(table_count, words):
    random = np.random.default_rng(0)
    tables = tuple(random.standard_normal((900, 64), np.float32) for _ in range(table_count))
    rows, weights = random.permutation(900)[:words], random.random(words, np.float32)
    vectors, centre = sum(tables)[rows], random.random(50, np.float32)
    total = weighted_sum(tables, rows, weights, width_marker(64))
    np.testing.assert_allclose(total, weights.astype(float) @ vectors, atol=1e-3)
    np.testing.assert_array_equal(centred(tables, rows, centre, width_marker(64)), vectors[:, :50] - centre)
