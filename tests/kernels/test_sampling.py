from collections import Counter

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from driftvec.kernels import sampling

KEY = np.uint64(7)


def unpacked(pairs, rows):
    places = np.tile(np.arange(rows, dtype=np.int32), (2, 1))
    arrays = sampling.unpack(pairs, places, np.array([1, 2, 0], np.float32))
    return list(zip(*(array.tolist() for array in arrays), strict=True))


@given(st.lists(st.lists(st.integers(-1, 5), max_size=12), max_size=5))
def test_a_window_of_one_pairs_known_neighbours_within_documents(documents):
    ids = np.array([row for document in documents for row in document], np.int32)
    pairs = sampling.window_pairs(ids, np.cumsum([0, *map(len, documents)]), np.ones(6, np.float32), 1, KEY)
    expected = []
    for document in documents:
        known = [row for row in document if row >= 0]
        for place, row in enumerate(known):
            expected += [
                (row, known[other], 1) for other in (place - 1, place + 1) if 0 <= other < len(known)
            ]
    assert unpacked(pairs, 6) == expected


def test_near_contexts_are_drawn_more_often_as_in_word2vec():
    tokens = 20_000
    ids = np.arange(tokens, dtype=np.int32)
    pairs = sampling.window_pairs(ids, np.array([0, tokens]), np.ones(tokens, np.float32), 5, KEY)
    distances = Counter(context - target for target, context, _ in unpacked(pairs, tokens))
    assert set(distances) == set(range(-5, 6)) - {0}
    for distance, count in distances.items():
        assert abs(count / tokens - (6 - abs(distance)) / 5) < 0.02


def test_subsampling_keeps_each_word_at_its_rate():
    ids = np.tile(np.arange(3, dtype=np.int32), 10_000)
    pairs = sampling.window_pairs(ids, np.array([0, len(ids)]), np.array([1, 0.25, 0], np.float32), 1, KEY)
    targets = Counter(target for target, _, _ in unpacked(pairs, 3))
    assert abs(targets[1] / targets[0] - 0.25) < 0.02
    assert targets[2] == 0


@given(st.lists(st.tuples(st.integers(0, 9), st.integers(0, 9)), max_size=200), st.integers(1, 4))
def test_dealing_puts_every_pair_in_its_block_once(pairs, groups):
    targets, contexts = np.array(pairs, np.int32).reshape(-1, 2).T
    group_of = (np.arange(10) % groups).astype(np.uint8)
    packed = sampling.pack(sampling.REPLAY, targets, contexts)
    dealt, starts, used = sampling.deal_blocks(packed, group_of, groups, 16, KEY)
    assert not (starts % 16).any()
    for block in range(groups**2):
        found = unpacked(dealt[starts[block] : starts[block + 1]], 10)
        assert all(
            divmod(block, groups) == (context % groups, target % groups) for target, context, _ in found
        )
    assert Counter((t, c) for t, c, weight in unpacked(dealt, 10) if weight) == Counter(pairs)
    assert [set(np.flatnonzero(side)) for side in used] == [set(targets), set(contexts)]


def test_every_order_of_a_block_is_as_likely():
    pairs, group_of = np.arange(3), np.zeros(3, np.uint8)
    orders = Counter(
        tuple(sampling.deal_blocks(pairs, group_of, 1, 1, np.uint64(key))[0]) for key in range(3000)
    )
    assert len(orders) == 6
    assert all(420 < count < 580 for count in orders.values())


@given(st.lists(st.integers(0, 1000), min_size=1, max_size=30).filter(any))
def test_weighted_draws_follow_their_odds(weights):
    odds = np.array(weights, float)
    counts = np.bincount(sampling.draw_weighted(odds / odds.mean(), 50_000, KEY), minlength=len(odds))
    np.testing.assert_allclose(counts / 50_000, odds / odds.sum(), atol=0.012)
    assert not counts[odds == 0].any()
