import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from driftvec.kernels.occurrences import first_of_each, places_of_bytes, positions_of


@given(st.lists(st.integers(0, 7)))
def test_the_positions_are_those_of_the_wanted_words_in_one_role(words):
    tokens, roles = np.array(words, np.int32), (np.arange(len(words)) % 3).astype(np.uint8)
    is_wanted = np.arange(8) % 2 == 0
    expected = np.flatnonzero(is_wanted[tokens] & (roles == 1))
    np.testing.assert_array_equal(positions_of(tokens, roles, is_wanted, 1), expected)


@given(st.lists(st.integers(-3, 3) | st.integers(-(2**63), 2**63 - 1)))
def test_each_key_is_found_where_it_comes_first(keys):
    assert first_of_each(np.array(keys, np.int64)).tolist() == [
        keys.index(key) for key in dict.fromkeys(keys)
    ]


def test_some_bytes_are_found():
    text, is_wanted = np.random.default_rng(0).integers(256, size=999, dtype=np.uint8), np.arange(256) > 250
    assert places_of_bytes(text, is_wanted).tolist() == np.flatnonzero(text > 250).tolist()
    assert not len(places_of_bytes(text[:0], is_wanted))
