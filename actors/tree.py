"""The tree actor: incremental hierarchical softmax, after Peng, Liu, Ma, Zhao, Ma and Long."""

from collections.abc import Callable

import numpy as np

from ..kernels import trees
from ..kernels.contexts import window_means
from .shared.messages import Code, Codes, Repair, Round, State, Statistics
from .shared.settings import Settings
from .text.reservoir import Reservoir

_NO_KEYS = np.zeros(0, np.int64)
_WCFA_WINDOW = 10


class Tree:
    """A code tree for each group of rows. Node n of a group has row n of that group's output table.

    An inherited node keeps its row, so a rebuild moves no vector: it only names the rows to reset.
    """

    def __init__(self, settings: Settings, clock: Callable[[], float] = float) -> None:
        self._settings, self._clock = settings, clock
        self.codes = [Code(_NO_KEYS, _NO_KEYS)] * settings.groups
        self._reservoir = Reservoir(settings.reservoir_tokens, settings.count_half_life, settings.seed)
        self._contexts = np.zeros(settings.max_vocab if settings.tree == "wcfa" else 0)
        self._is_due = False
        self._least_excess = 0.0
        self._statistics: Statistics = dict.fromkeys(("tree_rebuilds_total", "tree_rebuild_seconds_total"), 0)

    def advance(self, round_: Round) -> Codes:
        """The trees for a round, in which all its words have a leaf."""
        settings, groups = self._settings, self._settings.groups
        if not round_.new_tokens:
            return Codes(self.codes, [_NO_KEYS] * groups, None)
        self._reservoir.forget(round_.fresh, len(round_.counts))
        weights, old, repair = self._weights(round_), self.codes, None
        own = [weights[group::groups] for group in range(groups)]
        fresh = [round_.fresh[round_.fresh % groups == group] // groups for group in range(groups)]
        self.codes, reset = map(list, zip(*map(_grown, old, own, fresh), strict=True))

        self._statistics["tree_staleness"] = staleness = self._excess(own) - self._least_excess
        is_due = not len(old[0].leaves) or (
            settings.rebuild and (self._is_due or staleness > settings.stale_bits)
        )
        if is_due or any(code.leaves.max(initial=0) >> trees.MAX_DEPTH - 1 for code in self.codes):
            started = self._clock()
            self.codes, reset = map(list, zip(*map(self._rebuilt, old, own, fresh), strict=True))
            self._is_due, self._least_excess = False, self._excess(own)
            self._note_rebuild(old, reset, round_.counts, self._clock() - started)
            repair = Repair(old, *self._reservoir.text()) if settings.repair != "none" else None
        self._reservoir.add(round_)
        return Codes(self.codes, reset, repair)

    def close_slice(self) -> None:
        """The rebuild waits for the next slice's first round, so that it knows that round's words."""
        self._is_due = True

    def _weights(self, round_: Round) -> np.ndarray:
        """The paper does not define WCFA. Here a word's weight is the geometric mean of its own frequency and
        that of its contexts, which is an average over many words and so hardly moves.
        """
        counts = np.maximum(round_.counts, 1e-30)
        if self._settings.tree == "huffman":
            return counts
        logs, contexts = np.log(counts / counts.sum()), self._contexts[: len(counts)]
        sums, seen = window_means(round_.ids, round_.bounds, logs, _WCFA_WINDOW)
        contexts[round_.fresh] = 0
        contexts += (sums - seen * contexts) / np.maximum(counts, seen)
        return np.exp((logs + contexts) / 2)

    def _excess(self, weights: list[np.ndarray]) -> float:
        """By how many bits the mean code is longer than the entropy of the weights."""
        bits = sum(
            (own * (trees.depths(code.leaves) + np.log2(own / own.sum()))).sum()
            for code, own in zip(self.codes, weights, strict=True)
        )
        return bits / sum(own.sum() for own in weights)

    def _rebuilt(self, old: Code, weights: np.ndarray, fresh: np.ndarray) -> tuple[Code, np.ndarray]:
        """Equations 2 and 3: a node inherits from the old node with the same code, or starts at zero."""
        if not len(weights):
            return old, _NO_KEYS
        leaves, nodes = trees.huffman(weights)
        if self._settings.inherit == "stable" and len(old.leaves):
            places = np.pad(old.leaves, (0, len(weights) - len(old.leaves)))
            places[fresh] = 0
            leaves, nodes = trees.rearranged(trees.depths(leaves), places)
        rows = trees.places_of(nodes, _NO_KEYS if self._settings.inherit == "none" else old.nodes)
        is_free = np.ones(len(nodes), bool)
        is_free[rows[rows >= 0]] = False
        rows[rows < 0] = reset = np.flatnonzero(is_free)
        by_row = np.empty_like(nodes)
        by_row[rows] = nodes
        return Code(leaves, by_row), reset

    def _note_rebuild(
        self, old: list[Code], reset: list[np.ndarray], counts: np.ndarray, seconds: float
    ) -> None:
        kept = steps = 0.0
        for group, (before, after) in enumerate(zip(old, self.codes, strict=True)):
            leaves, own = after.leaves[: len(before.leaves)], counts[group :: len(old)][: len(before.leaves)]
            kept += (own * trees.shared_depths(before.leaves, leaves)).sum() * (
                self._settings.inherit != "none"
            )
            steps += (own * trees.depths(leaves)).sum()
        nodes = sum(len(code.nodes) for code in self.codes)
        self._statistics["tree_rebuilds_total"] += 1
        self._statistics["tree_rebuild_seconds_total"] += seconds
        self._statistics["tree_nodes_inherited_ratio"] = (nodes - sum(map(len, reset))) / max(nodes, 1)
        self._statistics["tree_path_kept_ratio"] = kept / steps if steps else 0

    def statistics(self) -> Statistics:
        return dict(self._statistics)

    def state(self) -> State:
        state = {"contexts": self._contexts.copy(), "upkeep": np.array([self._is_due, self._least_excess])}
        for group, code in enumerate(self.codes):
            state |= {f"leaves{group}": code.leaves, f"nodes{group}": code.nodes}
        return state | self._reservoir.state()

    def restore(self, state: State) -> None:
        groups = range(self._settings.groups)
        self.codes = [Code(state[f"leaves{group}"].copy(), state[f"nodes{group}"].copy()) for group in groups]
        self._contexts[:] = state["contexts"]
        self._is_due, self._least_excess = bool(state["upkeep"][0]), float(state["upkeep"][1])
        self._reservoir.restore(state)


def _grown(code: Code, weights: np.ndarray, fresh: np.ndarray) -> tuple[Code, np.ndarray]:
    """Give new words a leaf without a rebuild. Returns the tree, and the nodes that start at zero.

    A word in an evicted word's row takes its leaf, under a cleared node. Any other splits the leaf where that
    adds least to the mean code length.
    """
    leaves, nodes = code.leaves, code.nodes
    reused = trees.places_of(leaves[fresh[fresh < len(leaves)]] >> 1, nodes)
    if len(weights) and not len(leaves):
        leaves = np.ones(1, np.int64)
    while count := min(len(leaves), len(weights) - len(leaves)):
        costs = weights[: len(leaves)] + weights[len(leaves) :][:count].mean() * trees.depths(leaves)
        split = np.argsort(costs, kind="stable")[:count]
        nodes, leaves = (
            np.concatenate([nodes, leaves[split]]),
            np.concatenate([leaves, 2 * leaves[split] + 1]),
        )
        leaves[split] *= 2
    return Code(leaves, nodes), np.union1d(reused[reused >= 0], np.arange(len(code.nodes), len(nodes)))
