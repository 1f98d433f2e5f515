import math
from collections import Counter

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from driftvec.actors.graph import Graph
from driftvec.actors.sampler import Sampler
from driftvec.actors.shared.messages import Edges
from driftvec.actors.shared.settings import Settings
from support import make_round

ROWS = 100


def as_edges(graph):
    ordered = sorted(graph)
    return Edges(
        np.array([a << 32 | b for a, b in ordered], np.int64), np.array([graph[e] for e in ordered], np.int64)
    )


def as_dict(edges):
    return {
        (key >> 32, key & 0xFFFFFFFF): weight for key, weight in zip(edges.keys, edges.weights, strict=True)
    }


def advance(graph, edges, ends_batch=True, fresh=()):
    replay = graph.advance(make_round([], ROWS, fresh=fresh), [as_edges(edges)], ends_batch)
    return list(zip(replay.targets.tolist(), replay.neighbours.tolist(), strict=True))


def star(first, last, weight=5):
    """Word 0 and its neighbours."""
    return {(0, other): weight for other in range(first, last + 1)}


def update_wkg(first, second, edge_threshold, degree_threshold):
    """Algorithm 2, as the paper writes it."""
    union = Counter(first) + Counter(second)
    greatest = max(union.values(), default=1)
    kept = {e: w for e, w in union.items() if w > 1 and math.log(w) / math.log(greatest) > edge_threshold}
    degree = Counter(end for edge in kept for end in edge)
    return {
        edge: weight for edge, weight in kept.items() if max(degree[end] for end in edge) >= degree_threshold
    }


EDGES = st.dictionaries(st.tuples(st.integers(0, 3), st.integers(4, 8)), st.integers(1, 60))


@given(st.lists(st.lists(EDGES, min_size=1, max_size=3), max_size=6), st.integers(1, 3))
def test_the_graphs_follow_algorithms_1_to_3(slices, length):
    graph, queue = Graph(Settings(edge_threshold=0.23, degree_threshold=3, long_term_graphs=length)), []
    for batches in slices:
        short_term = {}
        for batch in batches:
            advance(graph, batch)
            short_term = update_wkg(batch, short_term, 0.23, 3)
            assert as_dict(graph.short_term) == short_term
        graph.close_slice()
        queue.append(short_term)
        if len(queue) > length:
            queue[:2] = [update_wkg(queue[0], queue[1], 0.46, 3)]
        assert list(map(as_dict, graph.long_term)) == queue


def replayed_after(old, new, **settings):
    graph = Graph(Settings(replay_neighbors=100, **settings))
    advance(graph, old)
    graph.close_slice()
    return {context for target, context in advance(graph, new) if target == 0}


def test_old_neighbours_are_replayed_while_a_word_keeps_its_meaning():
    assert replayed_after(star(1, 5), star(5, 9)) == set(range(1, 10))


def test_the_gate_closes_on_a_word_that_changed_unless_it_is_switched_off():
    assert replayed_after(star(1, 5), star(6, 10)) == set(range(6, 11))
    assert replayed_after(star(1, 5), star(5, 21), short_term=False) == set()  # 1/21 is just under 0.05
    assert replayed_after(star(1, 5), star(5, 20), short_term=False) == set(range(1, 6))
    assert replayed_after(star(1, 5), star(6, 10), jaccard_gate=False) == set(range(1, 11))


def test_either_kind_of_graph_can_be_left_out():
    assert replayed_after(star(1, 5), star(5, 9), short_term=False) == set(range(1, 6))
    assert replayed_after(star(1, 5), star(5, 9), long_term=False) == set(range(5, 10))


def test_a_word_with_few_neighbours_now_replays_nothing():
    assert replayed_after(star(1, 5), star(1, 3)) == set()


def test_tiny_rounds_build_the_same_graph_as_one_batch():
    graph = Graph(Settings())
    for _ in range(4):
        assert advance(graph, star(1, 5, weight=1), ends_batch=False) == []
        restored = Graph(Settings())
        restored.restore(graph.state())
        graph = restored
    assert advance(graph, star(1, 5, weight=1))
    assert as_dict(graph.short_term) == star(1, 5)


def test_a_round_of_several_mini_batches_builds_the_graph_of_as_many_rounds():
    settings = Settings(max_vocab=ROWS, graph_batch_tokens=500)
    ids, sampler = np.random.default_rng(0).zipf(1.3, 1500) % ROWS, Sampler(settings)
    whole = make_round(ids, ROWS, bounds=range(0, 1501, 50))
    together, apart = Graph(settings), Graph(settings)
    replay = together.advance(whole, sampler.count_edges(whole), ends_batch=True)
    rounds = [make_round(own, ROWS, bounds=range(0, 501, 50)) for own in np.split(ids, 3)]
    replays = [apart.advance(own, sampler.count_edges(own), ends_batch=True) for own in rounds]
    assert len(sampler.count_edges(whole)) == 3
    assert as_dict(together.short_term) == as_dict(apart.short_term) != {}
    assert replay.targets.tolist() == [row for own in replays for row in own.targets.tolist()] != []


def test_an_evicted_word_leaves_every_graph():
    graph = Graph(Settings())
    advance(graph, star(1, 6))
    graph.close_slice()
    advance(graph, star(1, 6))
    advance(graph, star(1, 6), ends_batch=False)
    advance(graph, {}, ends_batch=False, fresh=[1])
    assert [as_dict(each) for each in (graph.current, graph.short_term, *graph.long_term)] == [star(2, 6)] * 3


def test_the_cap_keeps_the_heaviest_edges():
    graph = Graph(Settings(max_edges=4))
    advance(graph, star(1, 4, weight=5) | star(5, 8, weight=9))
    assert as_dict(graph.short_term) == star(5, 8, weight=9)
