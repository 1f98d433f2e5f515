from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from driftvec.actors.text.buffer import SliceBuffer
from driftvec.actors.text.vocabulary import Vocabulary
from driftvec.actors.text.words import Words

FOREVER = 10**30
BATCHES = st.lists(st.dictionaries(st.sampled_from("abcdefghijkl"), st.integers(1, 20)), max_size=12)


def words_of(lexicon):
    return lexicon.spellings.tobytes().decode().split()


def admit(vocabulary, counts):
    return vocabulary.admit(Words.of(counts), np.array(list(counts.values()), np.int64))


@given(BATCHES, st.integers(1, 6))
def test_it_keeps_the_misra_gries_guarantee_and_reports_every_change(batches, capacity):
    vocabulary, totals = Vocabulary(capacity, FOREVER), Counter()
    for batch in batches:
        before = list(vocabulary.words)
        rows, fresh = admit(vocabulary, batch)
        totals.update(batch)
        words = list(vocabulary.words)
        assert len(words) == len(set(words)) == min(capacity, len(totals))
        assert rows.tolist() == [words.index(word) if word in words else -1 for word in batch]
        assert sorted(fresh) == [row for row, word in enumerate(words) if before[row : row + 1] != [word]]
        assert all(word in words for word, count in totals.items() if count > totals.total() / (capacity + 1))


@given(BATCHES, BATCHES)
def test_a_restored_vocabulary_goes_on_the_same(first, second):
    original, restored = Vocabulary(4, 50), Vocabulary(4, 50)
    for batch in first:
        admit(original, batch)
    restored.restore(original.state())
    for batch in second:
        np.testing.assert_equal(admit(original, batch), admit(restored, batch))
    np.testing.assert_equal(original.state(), restored.state())


def test_a_word_rare_in_every_batch_gets_in_and_passes_min_count():
    vocabulary = Vocabulary(50, FOREVER)
    for batch in range(30):
        admit(vocabulary, {f"once{batch}x{n}": 1 for n in range(20)} | {"steady": 1})
    assert words_of(vocabulary.lexicon(min_count=5)) == ["steady"]


def test_a_watched_word_is_never_evicted():
    vocabulary = Vocabulary(2, FOREVER, never_evict={"rare"})
    for batch in ({"a": 9, "b": 9}, {"rare": 1}, {"c": 99, "d": 99}):
        admit(vocabulary, batch)
    assert "rare" in vocabulary.words


def test_old_words_fade_and_a_reused_row_starts_from_nothing():
    vocabulary = Vocabulary(2, half_life=100)
    admit(vocabulary, {"old": 10_000})
    admit(vocabulary, {"filler": 100})
    assert vocabulary.decayed[0] == pytest.approx(5000)
    admit(vocabulary, {"filler": 2000})
    vocabulary.start_slice()
    admit(vocabulary, {"new": 3})
    lexicon = vocabulary.lexicon(min_count=1)
    assert (words_of(lexicon), lexicon.rows.tolist(), lexicon.counts.tolist()) == (
        ["filler", "new"],
        [1, 0],
        [0, 3],
    )
    assert words_of(vocabulary.lexicon(min_count=4)) == ["filler"]


LASTING = {f"word{n}": 5 + 2000 // (n + 1) for n in range(4000)}
IDS = [f"id{n}" for n in range(20_000)]
FLOODS = {
    "at once": [dict.fromkeys(IDS, 5)],
    "in small batches": [dict.fromkeys(IDS[start : start + 500], 5) for start in range(0, len(IDS), 500)],
    "five times over": [dict.fromkeys(IDS, 1)] * 5,
}


@pytest.mark.parametrize("flood", FLOODS.values(), ids=list(FLOODS))
def test_words_that_have_lasted_outlast_a_flood_which_stays_out_of_the_snapshots(flood):
    vocabulary = Vocabulary(12_000, FOREVER, never_evict={"id7"})
    admit(vocabulary, LASTING)
    vocabulary.start_slice()
    for batch in flood:
        admit(vocabulary, batch | {"news": 9})
    expected = {*LASTING, "news", "id7"}
    assert set(words_of(vocabulary.lexicon(min_count=5))) == expected

    # In the next slice the ids give up their rows first.
    vocabulary.start_slice()
    later = {f"later{n}": 1 for n in range(3000)}
    admit(vocabulary, later)
    assert set(words_of(vocabulary.lexicon(min_count=5))) == expected
    assert set(vocabulary.words) >= later.keys()


def test_a_large_slice_after_a_small_one_is_no_flood():
    vocabulary = Vocabulary(30_000, FOREVER)
    admit(vocabulary, {"first": 5})
    vocabulary.start_slice()
    by_zipf = {f"word{n}": 50_000 // (n + 1) for n in range(25_000)}
    admit(vocabulary, by_zipf)
    assert len(vocabulary.lexicon(min_count=1).rows) == 1 + len(by_zipf)


def test_stop_words_are_found_by_frequency():
    vocabulary = Vocabulary(5000, FOREVER)
    admit(vocabulary, {"der": 900, "und": 500} | {f"wort{n}": 2 for n in range(4000)})
    assert vocabulary.frequent_rows().tolist() == [0, 1]


def test_the_buffer_keeps_the_newest_tokens_and_forgets_evicted_words():
    buffer = SliceBuffer(capacity=6, rows=5)
    buffer.add(np.array([0, 1, 2, 1, -1], np.int32), np.array([0, 3, 5]), np.array([0, 1, 2]))
    buffer.add(np.array([1, 2, 4], np.int32), np.array([0, 3]), fresh=np.array([1, 4]))
    restored = SliceBuffer(capacity=6, rows=5)
    restored.restore(buffer.state())
    for each in (buffer, restored):
        assert [array.tolist() for array in each.part(0, 1)] == [[2, -1, -1, 1, 2, 4], [0, 1, 3, 6]]
        assert [array.tolist() for array in each.part(1, 2)] == [[1, 2, 4], [0, 3]]
