"""What every model promises. The real actors run in the real order of calls, but in this process."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from inline import InlinePipeline

from driftvec.actors.shared.messages import NonFiniteError
from driftvec.actors.shared.settings import Settings
from support import SMALL, TOPICS, documents

MODELS = [
    {"model": "skipgram", "objective": "ns"},
    {"model": "cbow", "objective": "ns"},
    {"model": "skipgram", "objective": "hs"},
    {"model": "cbow", "objective": "hs"},
    {"model": "cbow", "objective": "hs", "tree": "wcfa", "inherit": "prefix", "graph": False},
]
TEXTS = {year: [text.encode() for _, text in documents(year)] for year in range(2000, 2004)}


def as_ray_delivers(value):
    """A copy of the value in which the arrays are read-only."""
    buffers = []
    pickled = pickle.dumps(value, protocol=5, buffer_callback=buffers.append)
    return pickle.loads(pickled, buffers=[bytes(buffer) for buffer in buffers])


class Isolated:
    """An actor that shares no memory with the others, as if it had its own process."""

    def __init__(self, kind, *arguments):
        self._actor = kind(*arguments)

    def __getattr__(self, name):
        return lambda *arguments: as_ray_delivers(getattr(self._actor, name)(*as_ray_delivers(arguments)))


class Model(InlinePipeline):
    def _start(self, stage, kind, node_number, *arguments):
        return super()._start(stage, Isolated, node_number, kind, *arguments)

    def learn_years(self, years=TEXTS):
        return {year: self.learn_slice(str(year), TEXTS[year]) for year in years}


def contents(snapshot):
    return snapshot.words(), snapshot.vectors.tobytes()


def nearest(snapshot, word, count):
    words = snapshot.words()
    directions = snapshot.vectors / np.linalg.norm(snapshot.vectors, axis=1, keepdims=True)
    cosines = directions @ directions[words.index(word)]
    return {words[row] for row in np.argsort(-cosines)[1 : count + 1]}


@pytest.fixture(scope="module", params=MODELS, ids=lambda model: "-".join(map(str, model.values())))
def settings(request):
    return Settings.of(**SMALL, **request.param)


@pytest.fixture(scope="module")
def snapshots(settings):
    """By year, from one undisturbed run with one learner."""
    return Model(settings).learn_years()


def test_it_learns_which_words_go_together(snapshots):
    for words in TOPICS.values():
        for word in words:
            assert nearest(snapshots[2003], word, 5) <= {*words, "apple"}


def test_it_follows_a_change_of_meaning(snapshots):
    assert nearest(snapshots[2001], "apple", 3) <= set(TOPICS["fruit"])
    assert nearest(snapshots[2003], "apple", 3) <= set(TOPICS["tech"])


def test_the_same_seed_gives_the_same_bytes_and_another_seed_does_not(settings, snapshots):
    assert contents(Model(settings).learn_years([2000])[2000]) == contents(snapshots[2000])
    assert contents(Model(replace(settings, seed=1)).learn_years([2000])[2000]) != contents(snapshots[2000])


@pytest.mark.parametrize("learners", [2, 3, 4])
def test_any_number_of_learners_share_the_work_and_give_the_same_bytes(settings, snapshots, learners):
    model = Model(settings, learners=learners)
    assert contents(model.learn_years([2000, 2001])[2001]) == contents(snapshots[2001])
    blocks = model.blocks_learned()
    assert len(blocks) == learners and min(blocks) > 0


def test_new_actors_that_take_over_the_state_give_the_same_bytes(settings, snapshots):
    def successor(model, learners):
        new = Model(settings, learners=learners)
        new.copy_state_of(model)
        new.rounds = model.rounds
        return new

    model, one_round = Model(settings), SMALL["round_tokens"] // 40  # a document has 40 tokens
    for year, texts in TEXTS.items():
        model.learn_all(texts[:one_round])
        model = successor(model, learners=4)  # within a slice
        assert contents(model.learn_slice(str(year), texts[one_round:])) == contents(snapshots[year])
        model = successor(model, learners=1)  # between two slices


def test_vectors_stay_finite_at_the_highest_rate_and_on_degenerate_text(settings):
    model = Model(replace(settings, rate=10, min_count=1, max_vocab=50))
    for texts in ([b"..."], [b"alone"], [b"echo " * 3000], [b"tick tock " * 1500], TEXTS[2000], [b""]):
        vectors = model.learn_slice("slice", texts).vectors
        assert np.isfinite(vectors).all()
    assert len(vectors) == 50 and vectors.any(axis=1).all()


def test_a_round_that_overflows_is_refused_and_moves_no_vector(settings):
    model = Model(replace(settings, groups=1))
    model.learn_all(TEXTS[2000])
    inputs = model.parts()["input0"]
    huge = np.full_like(inputs.state()["vectors"], 3e38)
    inputs.restore(inputs.state() | {"vectors": huge})
    with pytest.raises(NonFiniteError):
        model.learn_all(TEXTS[2001])
    assert (inputs.state()["vectors"] == huge).all()
