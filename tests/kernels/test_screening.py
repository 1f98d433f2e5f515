import numpy as np

from driftvec.kernels.screening import add_rows, distance_ratios, sum_by_word


def test_the_ratio_is_that_of_the_uses_themselves():
    random = np.random.default_rng(0)
    contexts = random.normal(size=(4, 90, 64)).astype(np.float32)
    words = random.choice(3, (4, 90), p=[0.5, 0.47, 0.03]).astype(np.int32)
    sums = [np.zeros((3, 66), np.float32), *map(sum_by_word, contexts, words, [3] * 4)]
    starts = np.array([0, 1, 0])

    def expected(word):
        before, after = (
            contexts[side][words[side] == word] for side in (slice(starts[word], 3), slice(3, 4))
        )
        variance = np.concatenate([before, after]).var(axis=0, ddof=1).sum()
        return ((after.mean(0) - before.mean(0)) ** 2).sum() / variance / (1 / len(before) + 1 / len(after))

    ratios = distance_ratios(np.cumsum(sums, axis=0), starts, 3, 10)
    np.testing.assert_allclose(ratios, [expected(0), expected(1), 0], rtol=1e-4)


def test_rows_are_added_to_totals():
    totals, table, out = np.ones((3, 2)), np.arange(8, dtype=np.float32).reshape(4, 2), np.empty((3, 2))
    add_rows(totals, table, np.array([3, -1, 0]), out)
    assert out.tolist() == [[7, 8], [1, 1], [1, 2]]
