import numpy as np

from driftvec.kernels.rounding import have_moved, round_rows

RANDOM = np.random.default_rng(0)
VECTORS = RANDOM.normal(size=(500, 23)).astype(np.float32)
NEARBY = VECTORS + RANDOM.normal(scale=0.02, size=VECTORS.shape).astype(np.float32)


def test_numbers_are_the_nearest_multiples_of_a_scale_that_uses_the_whole_byte():
    numbers, scales = round_rows(VECTORS)
    np.testing.assert_allclose(scales, np.abs(VECTORS).max(axis=1) / 127, rtol=2**-8)
    np.testing.assert_array_equal(numbers, np.rint(VECTORS / scales[:, None]))


def test_moves_are_measured_against_the_length():
    shares = np.linalg.norm(NEARBY - VECTORS, axis=1) / np.linalg.norm(VECTORS, axis=1)
    rows, ones = RANDOM.permutation(len(VECTORS)), np.ones(len(VECTORS))
    np.testing.assert_array_equal(have_moved(VECTORS, rows, NEARBY[rows], ones, 0.02), shares[rows] > 0.02)
    assert 100 < (shares > 0.02).sum() < 400


def test_a_vector_that_equals_its_rounded_form_has_not_moved_at_all():
    (numbers, scales), rows = round_rows(VECTORS), np.arange(len(VECTORS))
    assert not have_moved(numbers * scales[:, None], rows, numbers, scales, 0).any()
    assert have_moved(VECTORS, rows, numbers, scales, 0).all()
