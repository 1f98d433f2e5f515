"""The kernels of the test of meaning, each against a plain reference."""

from collections import Counter

import numpy as np
import pytest

from driftvec.actors.shared.runs import bounds_of
from driftvec.kernels import encoder, moments
from driftvec.kernels.constructions import DISCOUNT_POWER, UNKNOWN, weigh_constructions
from driftvec.kernels.simd import width_marker
from driftvec.kernels.uses import choose_uses, count_uses, sort_by_word, take_passages, tally

WORDS, COMMON = 12, 3


class Text:
    def __init__(self, seed):
        self.random = np.random.default_rng(seed)
        lengths = self.random.integers(1, 60, 80)
        self.bounds = bounds_of(lengths)
        self.tokens = self.random.integers(WORDS, size=lengths.sum()).astype(np.int32)
        self.owners = np.repeat(np.arange(80, dtype=np.int32), lengths)
        # Every use, in the order of the words.
        self.positions = np.argsort(self.tokens, kind="stable").astype(np.int32)
        self.passages = self.owners[self.positions]
        self.starts = bounds_of(np.bincount(self.tokens))

    def sides(self, position):
        """The words on the left and on the right of a use, the nearest first."""
        start, end = self.bounds[self.owners[position] : self.owners[position] + 2]
        return self.tokens[start:position][::-1].tolist(), self.tokens[position + 1 : end].tolist()


@pytest.fixture(params=range(3))
def text(request):
    return Text(request.param)


def test_words_are_tallied_by_cluster(text):
    passages, weights = np.arange(10, 70), text.random.uniform(1, 3, 60).astype(np.float32)
    counts = np.zeros((20, WORDS))
    for passage, weight in zip(passages, weights, strict=True):
        counts[(passage - 10) // 3] += weight * np.bincount(
            text.tokens[text.owners == passage], minlength=WORDS
        )
    totals, sizes = np.zeros((WORDS, 4)), counts.sum(axis=1)
    rows = text.random.permutation(WORDS).astype(np.int32)
    squared_sizes = tally(text.tokens, text.bounds, rows, passages, weights, np.arange(60) // 3, totals)
    expected = [(counts > 0).sum(axis=0), counts.sum(axis=0), (counts**2).sum(axis=0), sizes @ counts]
    np.testing.assert_allclose(totals[rows].T, expected, rtol=1e-5)
    assert squared_sizes == pytest.approx(sizes @ sizes, rel=1e-5)


def test_uses_are_chosen_by_lot_and_sorted_by_word(text):
    lots, rates = text.random.random(80, np.float32), text.random.random(WORDS, np.float32)
    positions, passages = choose_uses(text.tokens, text.bounds, lots, rates)
    assert positions.tolist() == np.flatnonzero(lots[text.owners] < rates[text.tokens]).tolist()
    assert passages.tolist() == text.owners[positions].tolist()
    starts, places = sort_by_word(text.tokens, WORDS)
    assert starts.tolist() == text.starts.tolist() and places.argsort().tolist() == text.positions.tolist()


def test_some_passages_are_counted_and_taken(text):
    weights = text.random.integers(3, size=80).astype(np.float32)
    expected = np.bincount(text.tokens, weights[text.owners])
    assert count_uses(text.tokens, text.bounds, weights, WORDS).tolist() == expected.tolist()

    numbers = text.random.permutation(WORDS).astype(np.int32)
    tokens, bounds = take_passages(text.tokens, text.bounds, np.flatnonzero(weights), numbers)
    assert tokens.tolist() == numbers[text.tokens[weights[text.owners] > 0]].tolist()
    assert np.diff(bounds).tolist() == np.diff(text.bounds)[weights > 0].tolist()


def test_uses_that_share_a_construction_count_less(text):
    classes = np.array([*range(WORDS - 3), 50, 50, UNKNOWN], np.int32)
    is_later = text.passages >= 30

    def construction(words):
        own = []
        for word in words[:3]:
            own.append(classes[word])
            if classes[word] == UNKNOWN:
                return None
            if classes[word] >= COMMON or len(own) == 3:
                return tuple(own)
        return None

    weights, shifts, leaders = weigh_constructions(
        text.tokens, text.bounds, is_later, text.starts, text.positions, text.passages, classes, COMMON
    )
    for word in range(WORDS):
        uses = range(text.starts[word], text.starts[word + 1])
        keys = {use: list(enumerate(map(construction, text.sides(text.positions[use])))) for use in uses}
        sides = [[use for use in uses if is_later[use] == side] for side in (False, True)]
        before, after = (Counter(key for use in own for key in keys[use] if key[1]) for own in sides)
        expected = [max(1, *((before + after)[key] for key in keys[use])) ** -DISCOUNT_POWER for use in uses]
        np.testing.assert_allclose(weights[uses], expected, rtol=1e-6)
        shares = {
            key: sorted([before[key] / len(sides[0]), after[key] / len(sides[1])])
            for key in before + after
            if max(before[key], after[key]) >= 5
        }
        gaps = {key: max(high - low, low / 2) for key, (low, high) in shares.items()}
        use, step = leaders[word]
        assert shifts[word] == pytest.approx(max(gaps.values())) == gaps[keys[use][int(step > 0)]]


def test_a_context_is_the_topic_and_the_two_neighbours(text):
    topics, neighbours = (text.random.normal(size=(WORDS, width)).astype(np.float32) for width in (32, 16))
    topics[-3:] = neighbours[-3:] = 0  # The tables that the kernel is given end with the first of these.
    found = encoder.encode_uses(
        text.tokens, text.bounds, text.positions, text.passages, topics[:-2], neighbours[:-2]
    )
    for position, context in zip(text.positions, found, strict=True):
        left, right = text.sides(position)
        near = [word for word in left[:20] + right[:20] if word != text.tokens[position]]
        topic = topics[near].sum(axis=0)
        expected = [
            topic / max(np.linalg.norm(topic), 1e-10) * encoder.TOPIC_SHARE**0.5,
            *(
                neighbours[own[0] if own else -1] * ((1 - encoder.TOPIC_SHARE) / 2) ** 0.5
                for own in (left, right)
            ),
        ]
        np.testing.assert_allclose(context, np.concatenate(expected), atol=1e-5)


@pytest.mark.parametrize(("size", "topic_size"), [(64, 32), (48, 48)])
def test_moments_are_sums_over_units(text, size, topic_size):
    random, count = text.random, 60
    contexts = random.normal(size=(count, size)).astype(np.float32)
    authors, parts = (random.integers(most, size=count).astype(np.int32) for most in (7, 3))
    parts.sort()
    units = 3 * authors + parts  # An author counts anew in each part.
    shares, weights = random.uniform(0.1, 1, (2, count)).astype(np.float32)
    sums, centres, concentrations = moments.word_moments(
        contexts,
        np.array([0, 0, count]),
        authors,
        parts,
        shares,
        weights,
        3,
        width_marker(size),
        width_marker(topic_size),
    )

    distinct = np.array(list(dict.fromkeys(units)))
    is_member = distinct[:, None] == units
    unit_weights = is_member @ (shares * weights)
    means = is_member * shares * weights @ contexts / unit_weights[:, None]
    unit_weights /= 1 + 0.5 * np.maximum(is_member @ shares - 1, 0)
    centre = np.average(means, axis=0, weights=unit_weights)
    means -= centre
    squares, v = (means**2).sum(axis=1), unit_weights
    columns = [v[:, None] * means, v[:, None] ** 2 * means, v**0, v, v**2, v * squares, v**2 * squares]
    columns += [v**2 * (means[:, :topic_size] ** 2).sum(axis=1), (v**2 * squares) ** 2]
    expected = (np.arange(3)[:, None] == distinct % 3) @ np.column_stack(columns)

    plain_means = moments.word_means(contexts, np.array([0, 0, count]), weights)
    np.testing.assert_allclose(plain_means, [np.zeros(size), np.average(contexts, 0, weights)], atol=1e-5)
    assert not sums[0].any()
    np.testing.assert_allclose(centres[1], centre, atol=1e-5)
    np.testing.assert_allclose(sums[1], expected, rtol=1e-4, atol=1e-4)
    pairs = np.triu(np.outer(v**2, v**2), 1)
    of_all_pairs = (pairs * (means @ means.T) ** 2).sum() / (pairs * np.outer(squares, squares)).sum()
    assert concentrations[1] == pytest.approx(of_all_pairs, rel=0.1)
