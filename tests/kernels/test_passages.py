import itertools

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from driftvec.actors.shared.messages import Texts
from driftvec.actors.shared.runs import bounds_of
from driftvec.kernels import passages
from driftvec.kernels.passages import cut_passages, mark_repeats, renumber

PIECES = ["word", "Mr.", "ended.", "ended.”", "(why?)", "sure!", "日本", "3.50"]
pieces = st.lists(st.tuples(st.sampled_from(PIECES), st.sampled_from([" ", "\n", " \t"])), max_size=200)


def reference_lengths(words):
    lengths, length = [], 0
    for place, word in enumerate(words):
        length += 1
        is_due = length >= (passages.LEAST_PIECES if ends_sentence(word) else passages.USUAL_PIECES)
        if is_due and len(words) - place - 1 > passages.MOST_PIECES - passages.USUAL_PIECES:
            lengths.append(length)
            length = 0
    return [*lengths, length]


def ends_sentence(word):
    return word in ("ended.", "ended.”", "(why?)", "sure!")


@given(st.lists(pieces, max_size=4))
def test_documents_are_cut_at_sentences_and_nothing_is_lost(documents):
    texts = Texts.of(["".join(word + space for word, space in own).encode() for own in documents])
    byte_bounds, piece_bounds, owners, opens_sentence = cut_passages(texts.utf8, texts.bounds)
    words = [[word for word, _ in own] for own in documents]
    cut = list(Texts(texts.utf8, byte_bounds))

    expected = [length for own in words for length in reference_lengths(own)]
    assert [len(text.split()) for text in cut] == np.diff(piece_bounds).tolist() == expected
    assert max(expected, default=0) <= passages.MOST_PIECES
    for place, whole in enumerate(texts):
        assert b"".join(itertools.compress(cut, owners == place)) == whole
    assert opens_sentence.tolist() == [
        place == 0 or ends_sentence(own[place - 1]) for own in words for place in range(len(own))
    ]


def test_a_passage_is_a_repeat_if_half_of_its_shingles_came_before():
    random = np.random.default_rng(0)
    texts = [random.integers(1000, size=length) for length in random.integers(20, 60, 300)]
    # Copies in which the start has been rewritten: a little of it, or nearly all.
    texts += [np.r_[random.integers(1000, size=3), text[3:]] for text in texts[:50]]
    texts += [np.r_[random.integers(1000, size=len(text) - 6), text[-6:]] for text in texts[:50]]
    texts += [np.array([1, 2]), np.array([1, 2]), np.array([7] * 30)]

    seen, expected = set(), []
    for text in map(tuple, texts):
        shingles = [text[start : start + 5] for start in range(max(len(text) - 4, 1))]
        expected.append(2 * sum(shingle in seen for shingle in shingles) >= len(shingles))
        seen.update(shingles)
    keys = random.integers(2**63, size=1000).astype(np.uint64)
    found = mark_repeats(
        np.concatenate(texts).astype(np.int32), bounds_of(np.array([*map(len, texts)])), keys
    )
    assert found.tolist() == expected and sum(expected) == 51


@given(st.lists(st.integers(0, 9)))
def test_words_are_renumbered_in_the_order_in_which_they_occur(tokens):
    new_tokens, old_numbers = renumber(np.array(tokens, np.int32), 10)
    assert old_numbers.tolist() == list(dict.fromkeys(tokens))
    assert old_numbers[new_tokens].tolist() == tokens
