import numpy as np
import pytest

from driftvec.daemon.analysis.searching import Search


@pytest.mark.parametrize(("rows", "k"), [(1, 3), (7, 7), (300, 1), (300, 100), (20_001, 11)])
def test_it_finds_what_a_sort_of_all_rows_does_whatever_is_searched_beside(rows, k):
    random = np.random.default_rng(rows)
    vectors = random.standard_normal((rows, 20), np.float32) * random.random((rows, 1), np.float32)
    vectors[rows // 2] = vectors[0]  # a tie goes to the first row
    directions = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    units, search = directions[:9], Search(vectors)
    for unit, found in zip(units, search.nearest(units, k), strict=True):
        cosines = directions.astype(float) @ unit
        expected = np.argsort(-cosines.round(12), kind="stable")[:k]
        assert found == [(row, pytest.approx(cosines[row], abs=1e-6)) for row in expected]
        assert [found] == search.nearest(unit[None], k)
