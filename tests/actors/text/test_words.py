from dataclasses import replace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from driftvec.actors.text.words import Words

LISTS = st.lists(st.text("ab_1é\u093f😀", min_size=1, max_size=3), unique=True, max_size=30)


def colliding(words):
    return replace(words, keys=words.keys % np.uint64(2) - np.uint64(1))


@given(LISTS, LISTS)
def test_words_are_found_as_in_a_list_even_if_their_hashes_collide(held, wanted):
    expected = [held.index(word) if word in held else -1 for word in wanted]
    assert Words.of(held).find(Words.of(wanted)).tolist() == expected
    assert colliding(Words.of(held)).find(colliding(Words.of(wanted))).tolist() == expected


@given(LISTS.filter(len), LISTS, st.data())
def test_joining_and_taking_are_those_of_a_list(first, second, data):
    both = first + second
    places = data.draw(st.lists(st.integers(0, len(both) - 1)))
    taken = (Words.of(first) + Words.of(second)).take(np.array(places, np.int64))
    np.testing.assert_equal(vars(taken), vars(Words.of(both[place] for place in places)))


@given(LISTS)
def test_letters_marks_and_underscores_are_alphabetic(words):
    assert Words.of(words).are_alphabetic().tolist() == [not {"1", "😀"} & set(word) for word in words]
