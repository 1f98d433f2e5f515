from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from driftvec.actors.sampler import Sampler
from driftvec.actors.shared.messages import Texts
from driftvec.actors.shared.settings import Settings
from driftvec.actors.text.phrases import collocations


def tokenized(documents, **settings):
    return Sampler(Settings(**settings)).tokenize(Texts.of([text.encode() for text in documents]))


def plainly_joined(words, phrases):
    if not words:
        return []
    length = max(n for n in range(1, len(words) + 1) if n == 1 or words[:n] in phrases)
    return ["_".join(words[:length]), *plainly_joined(words[length:], phrases)]


@given(
    st.lists(st.lists(st.sampled_from(["a", "b", "c", "d", "a_b"]), max_size=12)),
    st.lists(st.lists(st.sampled_from("abc"), min_size=2, max_size=4), max_size=6),
)
def test_the_longest_phrase_is_joined_from_the_left_within_a_document(documents, phrases):
    chunk = tokenized(map(" ".join, documents), phrases=tuple(map(" ".join, phrases)))
    words = chunk.words.split()
    found = [[words[token] for token in chunk.tokens[start:end]] for start, end in pairwise(chunk.bounds)]
    assert found == [plainly_joined(own, phrases) for own in documents]
    assert len(set(words)) == len(words) == len(chunk.counts) and chunk.counts.all()


def test_a_collocation_must_go_together_in_many_documents():
    documents = [f"the w{n} in New York and the v{n % 7} the" for n in range(30)] + ["spam eggs " * 50]
    found = {phrase: (count, score) for phrase, count, score in collocations(tokenized(documents), 10, 0.8)}
    assert found["new york"][0] == 30 and found["new york"][1] > 0.999
    assert not {"spam eggs", "and the"} & found.keys()
