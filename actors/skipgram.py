"""The objective: what a sample is, which group a row is in, and how a block is learned."""

from itertools import pairwise

import numpy as np

from ..kernels.sampling import REPLAY, deal_blocks, draw_weighted, pack, unpack, window_pairs
from ..kernels.skipgram import TILE, train_pairs
from .messages import INPUT, OUTPUT, Block, Plan, Replay, Round, Rows, Stream, stream_key
from .settings import Settings

_NOISE_POWER = 0.75


class SkipGram:
    """Incremental skip-gram with negative sampling (Kaji and Kobayashi 2017), with GDWE's replay.

    Text and replay both become weighted pairs (equation 6). Row r of either table is in group r mod P, and
    a block draws its negatives from its own output group.
    """

    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    def sample(self, round_: Round, replay: Replay | None) -> tuple[list[Plan], list[list[Block]]]:
        """Each group's plan, and the blocks by [output group][input group]."""
        settings = self._settings
        groups, rows = settings.groups, len(round_.counts)
        group_of = (np.arange(rows, dtype=np.uint32) % np.uint32(groups)).astype(np.uint8)
        key = self._key(round_, Stream.SHUFFLE)
        pairs, starts, used = deal_blocks(self._pairs(round_, replay), group_of, groups, TILE, key)
        tiles = starts // TILE

        # Each group lends only the rows that the round touches, so samples name places in those lists.
        plans, negatives = [], []
        places = np.zeros((2, rows), np.int32)
        for group, count in enumerate(np.diff(tiles[::groups]).tolist()):
            drawn = self._negatives(round_, group, count * settings.negatives)
            used[1, group::groups][drawn] = True
            touched = {}
            for side, table in enumerate((INPUT, OUTPUT)):
                touched[table] = np.flatnonzero(used[side, group::groups])
                places[side, group::groups][touched[table]] = np.arange(len(touched[table]))
            negatives.append(places[1, group::groups].take(drawn))
            fresh = round_.fresh[round_.fresh % groups == group] // groups
            plans.append(Plan(round_.number, group, round_.new_tokens, fresh, touched))

        weight_of = np.array([1, settings.replay_weight, 0], np.float32)
        arrays = [array.reshape(-1, TILE) for array in unpack(pairs, places, weight_of)]
        arrays.append(np.concatenate(negatives).reshape(-1, settings.negatives))
        blocks = [Block(*(array[start:end] for array in arrays)) for start, end in pairwise(tiles)]
        return plans, [blocks[group * groups : (group + 1) * groups] for group in range(groups)]

    def train(self, block: Block, inputs: Rows, outputs: Rows) -> tuple[float, float]:
        """Learn a block, in place. Returns a sample of the loss, and that sample's weight."""
        tables = inputs.vectors, inputs.squares, outputs.vectors, outputs.squares
        samples = block.targets, block.contexts, block.weights, block.negatives
        return train_pairs(*tables, *samples, self._settings.rate, self._settings.dim)

    def _key(self, round_: Round, stream: Stream, part: int = 0) -> np.uint64:
        return stream_key(self._settings.seed, round_.number, stream, part)

    def _pairs(self, round_: Round, replay: Replay | None) -> np.ndarray:
        keep = self._survival(round_.counts)
        window, key = self._settings.window, self._key(round_, Stream.WINDOWS)
        pairs = window_pairs(round_.ids, round_.bounds, keep, window, key)
        if replay is None:
            return pairs
        random = np.random.default_rng(self._key(round_, Stream.REPLAY_SUBSAMPLING))
        kept = random.random(len(replay.neighbours)) < keep[replay.neighbours]
        return np.concatenate([pairs, pack(REPLAY, replay.targets[kept], replay.neighbours[kept])])

    def _survival(self, counts: np.ndarray) -> np.ndarray:
        """The chance that a token survives subsampling, by word2vec's formula over the stream's counts."""
        threshold = self._settings.subsample * counts.sum()
        if not threshold:
            return np.ones(len(counts), np.float32)
        rarity = threshold / np.maximum(counts, threshold)
        return np.minimum(np.sqrt(rarity) + rarity, 1).astype(np.float32)

    def _negatives(self, round_: Round, group: int, count: int) -> np.ndarray:
        """int64 (count,): rows of the group, numbered within it."""
        if not count:
            return np.zeros(0, np.int64)
        # The floor keeps a group drawable on a further pass, should all its counts have decayed to nothing.
        odds = np.maximum(round_.counts[group :: self._settings.groups], 1e-30) ** _NOISE_POWER
        return draw_weighted(odds / odds.mean(), count, self._key(round_, Stream.NEGATIVES, group))
