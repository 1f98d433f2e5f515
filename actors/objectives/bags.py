"""The objectives whose sample is a bag of inputs and a path of outputs: CBOW, and hierarchical softmax."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from ...kernels import trees
from ...kernels.bags import train_bags
from ...kernels.sampling import ROW, deal_blocks, fill_bags, unpack, windows
from ...kernels.tables import aligned_zeros
from ..shared.messages import INPUT, OUTPUT, Code, Codes, Plan, Replay, Round, Rows, Stream
from ..shared.settings import Settings
from .random_choices import RandomChoices

Spans = tuple[np.ndarray, np.ndarray]  # int64 (n + 1,), where each list starts, and the int32 lists


@dataclass(frozen=True)
class Samples:
    bags: Spans  # rows, and once lent, places among all the input rows that are lent
    words: np.ndarray  # int32 (samples,): the word to predict, numbered within its group; later its path
    weights: np.ndarray  # float32 (samples,)


@dataclass(frozen=True)
class Column:
    """All that one output group learns in a round. A path's steps are as in `kernels.bags`."""

    repairs: list[tuple[Samples, Spans]]  # to learn first, with the word vectors fixed
    blocks: list[Samples]  # by input group. CBOW has one, which every input group takes its share of
    paths: Spans


class BagObjective:
    """Each output group predicts only among its own words: by negatives from it, or by a tree of its own.

    A CBOW bag has rows of every input group. It is averaged whole, from the newest copy of each group that
    the learner has seen, and only the rows of the group in hand move. So no row is ever merged.
    """

    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    def sample(
        self, round_: Round, replay: Replay | None, codes: Codes | None
    ) -> tuple[list[Plan], list[Column]]:
        groups, choices = self._settings.groups, RandomChoices(self._settings, round_)
        by_group = self._samples(round_, choices, replay, np.ones(len(round_.counts), bool))
        if codes is None:
            columns = [self._with_negatives(block, choices, group) for group, [block] in enumerate(by_group)]
        else:
            repairs = self._repairs(round_, codes)
            columns = list(map(_with_paths, repairs, by_group, codes.now))

        # Each group lends only the rows that the round touches, so samples name places in those lists.
        is_used = np.zeros(len(round_.counts), bool)
        for column in columns:
            for samples in (*column.blocks, *(samples for samples, _ in column.repairs)):
                is_used[samples.bags[1]] = True
        inputs = [np.flatnonzero(is_used[group::groups]) for group in range(groups)]
        places = np.zeros(len(is_used), np.int32)
        lent = np.concatenate([rows * groups + group for group, rows in enumerate(inputs)])
        places[lent] = np.arange(len(lent))
        plans = []
        for group in range(groups):
            outputs, columns[group] = _lend(columns[group], places)
            fresh = {
                INPUT: choices.fresh(group),
                OUTPUT: codes.reset[group] if codes else choices.fresh(group),
            }
            plans.append(
                Plan(round_.number, group, round_.new_tokens, fresh, {INPUT: inputs[group], OUTPUT: outputs})
            )
        return plans, columns

    def begin(self, column: Column, outputs: Rows, rate: float, inputs: list[Rows]) -> "BagLesson":
        return BagLesson(column, outputs, rate, self._settings.dim, inputs)

    def _samples(
        self, round_: Round, choices: RandomChoices, replay: Replay | None, is_wanted: np.ndarray
    ) -> list[list[Samples]]:
        """Shuffled blocks, by output group, that predict the wanted words."""
        groups, key = self._settings.groups, choices.key(Stream.SHUFFLE)
        if self._settings.model == "skipgram":
            pairs = choices.pairs(replay)
            pairs = pairs if is_wanted.all() else pairs[is_wanted[pairs & ROW]]
            pairs, starts, _ = deal_blocks(pairs, choices.group_of, groups, 1, key)
            rows = np.arange(len(is_wanted), dtype=np.int32)
            members, words, weights = unpack(pairs, np.stack([rows, rows // groups]), choices.weight_of)
            ones = np.arange(np.diff(starts).max() + 1)
            blocks = [
                Samples((ones[: b - a + 1], members[a:b]), words[a:b], weights[a:b])
                for a, b in pairwise(starts)
            ]
            return [blocks[group * groups : (group + 1) * groups] for group in range(groups)]

        tokens, first, last = windows(
            round_.ids, round_.bounds, choices.keep, self._settings.window, choices.key(Stream.WINDOWS)
        )
        # A replayed pair is a text of two words, of which only the second is predicted.
        kept, length = choices.replayed(replay), len(tokens)
        tokens = np.concatenate([tokens, np.column_stack([kept.targets, kept.neighbours]).ravel()])
        extra = np.arange(length, len(tokens))
        first, last = np.concatenate([first, extra - (extra - length) % 2]), np.concatenate([last, extra])
        centres = np.random.default_rng(key).permutation(np.flatnonzero((last > first) & is_wanted[tokens]))
        group_of, by_group = choices.group_of[tokens[centres]], []
        for group in range(groups):
            own = centres[group_of == group]
            words, weights = (
                (tokens[own] // groups).astype(np.int32),
                choices.weight_of[(own >= length).astype(int)],
            )
            by_group.append([Samples(fill_bags(tokens, first, last, own), words, weights)])
        return by_group

    def _with_negatives(self, samples: Samples, choices: RandomChoices, group: int) -> Column:
        count, negatives = len(samples.words), self._settings.negatives
        noise = choices.negatives(group, count * negatives).reshape(count, negatives)
        steps = np.column_stack([2 * samples.words + 1, 2 * noise.astype(np.int32)]).ravel()
        paths = np.arange(count + 1) * (negatives + 1), steps
        return Column([], [replace(samples, words=np.arange(count, dtype=np.int32))], paths)

    def _repairs(self, round_: Round, codes: Codes) -> list[list[tuple[Samples, Spans]]]:
        """Equations 9 to 14 of Peng et al.: old text again, for the part of each path that has changed."""
        groups, repair = self._settings.groups, codes.repair
        if repair is None:
            return [[] for _ in range(groups)]
        is_changed, ascents, descents = np.zeros(len(round_.counts), bool), [], []
        for group, (old, new) in enumerate(zip(repair.old, codes.now, strict=True)):
            is_inherited = np.ones(len(new.nodes), bool)
            is_inherited[codes.reset[group]] = False
            leaves = new.leaves[: len(old.leaves)]
            shared = trees.shared_depths(old.leaves, leaves) * is_inherited.any()
            counts = trees.depths(leaves) - shared
            is_changed[group::groups][: len(leaves)] = counts > 0
            ascents.append(_paths(Code(leaves, new.nodes), counts))
            if self._settings.repair == "undo":
                descents.append(_paths(old, trees.depths(old.leaves) - shared, is_inherited))
        text = replace(round_, ids=repair.ids, bounds=repair.bounds)
        by_group = self._samples(text, RandomChoices(self._settings, text, purpose=groups), None, is_changed)
        return [
            [(replace(block, weights=-block.weights), descents[group]) for block in blocks if descents]
            + [(block, ascents[group]) for block in blocks]
            for group, blocks in enumerate(by_group)
        ]


def _paths(code: Code, counts: np.ndarray, is_used: np.ndarray | None = None) -> Spans:
    parents = trees.places_of(np.concatenate([code.leaves, code.nodes]) >> 1, code.nodes)
    is_used = np.ones(len(code.nodes), bool) if is_used is None else is_used
    of_leaves, of_nodes = np.split(parents, [len(code.leaves)])
    return trees.climb(code.leaves.copy(), counts, of_leaves, of_nodes, is_used)


def _with_paths(repairs: list[tuple[Samples, Spans]], blocks: list[Samples], code: Code) -> Column:
    is_predicted = np.zeros(len(code.leaves), bool)
    for block in blocks:
        is_predicted[block.words] = True
    return Column(repairs, blocks, _paths(code, trees.depths(code.leaves) * is_predicted))


def _lend(column: Column, input_places: np.ndarray) -> tuple[np.ndarray, Column]:
    """The output rows that a column touches, and the column with places in place of rows."""
    all_paths = {id(paths): paths for paths in (column.paths, *(paths for _, paths in column.repairs))}
    is_used = np.zeros(max(steps.max(initial=0) for _, steps in all_paths.values()) // 2 + 1, bool)
    for _, steps in all_paths.values():
        is_used[steps >> 1] = True
    step_of = (2 * is_used.cumsum()[:, None] + [-2, -1]).ravel().astype(np.int32)
    lent = {name: (starts, step_of.take(steps)) for name, (starts, steps) in all_paths.items()}

    def placed(samples: Samples) -> Samples:
        return replace(samples, bags=(samples.bags[0], input_places.take(samples.bags[1])))

    repairs = [(placed(samples), lent[id(paths)]) for samples, paths in column.repairs]
    return np.flatnonzero(is_used), Column(repairs, list(map(placed, column.blocks)), lent[id(column.paths)])


class BagLesson:
    """One output group's round."""

    def __init__(self, column: Column, outputs: Rows, rate: float, dim: int, inputs: list[Rows]) -> None:
        self._column, self.outputs, self._rate, self._dim = column, outputs, rate, dim
        self._starts = np.cumsum([0, *(len(rows.squares) for rows in inputs)]).tolist()
        self._inputs = Rows(aligned_zeros(self._starts[-1], dim), np.zeros(self._starts[-1], np.float32))
        np.concatenate([rows.vectors for rows in inputs], out=self._inputs.vectors)
        for samples, paths in column.repairs:
            self._learn(samples, paths, range(0))

    def train(self, input_group: int, inputs: Rows) -> tuple[Rows, float, float]:
        own, column = range(*self._starts[input_group : input_group + 2]), self._column
        rows = Rows(self._inputs.vectors[own.start : own.stop], self._inputs.squares[own.start : own.stop])
        rows.vectors[:], rows.squares[:] = inputs.vectors, inputs.squares
        samples = column.blocks[input_group % len(column.blocks)]
        return rows, *(self._learn(samples, column.paths, own) if own else (0.0, 0.0))

    def _learn(self, samples: Samples, paths: Spans, own: range) -> tuple[float, float]:
        tables = self._inputs.vectors, self._inputs.squares, self.outputs.vectors, self.outputs.squares
        return train_bags(
            *tables, samples.bags, paths, samples.words, samples.weights, own, self._rate, self._dim
        )
