"""Skip-gram with negative sampling: what a sample is, and how a block is learned."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ...kernels.sampling import deal_blocks, unpack
from ...kernels.skipgram import TILE, train_pairs
from ...kernels.tables import aligned_copy
from ..shared.messages import INPUT, OUTPUT, Block, Codes, Plan, Replay, Round, Rows, Stream
from ..shared.settings import Settings
from .random_choices import RandomChoices


class SkipGram:
    """Incremental skip-gram with negative sampling (Kaji and Kobayashi 2017), with GDWE's replay.

    Text and replay both become weighted pairs (equation 6). Row r of either table is in group r mod P, and
    a block draws its negatives from its own output group.
    """

    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    def sample(
        self, round_: Round, replay: Replay | None, codes: Codes | None
    ) -> tuple[list[Plan], list[list[Block]]]:
        """Each group's plan, and the blocks by [output group][input group]."""
        settings = self._settings
        groups, rows = settings.groups, len(round_.counts)
        choices = RandomChoices(settings, round_)
        pairs, starts, used = deal_blocks(
            choices.pairs(replay), choices.group_of, groups, TILE, choices.key(Stream.SHUFFLE)
        )
        tiles = starts // TILE

        # Each group lends only the rows that the round touches, so samples name places in those lists.
        plans, negatives = [], []
        places = np.zeros((2, rows), np.int32)
        for group, count in enumerate(np.diff(tiles[::groups]).tolist()):
            drawn = choices.negatives(group, count * settings.negatives)
            used[1, group::groups][drawn] = True
            touched = {}
            for side, table in enumerate((INPUT, OUTPUT)):
                touched[table] = np.flatnonzero(used[side, group::groups])
                places[side, group::groups][touched[table]] = np.arange(len(touched[table]))
            negatives.append(places[1, group::groups].take(drawn))
            fresh = dict.fromkeys(touched, choices.fresh(group))
            plans.append(Plan(round_.number, group, round_.new_tokens, fresh, touched))

        arrays = [array.reshape(-1, TILE) for array in unpack(pairs, places, choices.weight_of)]
        arrays.append(np.concatenate(negatives).reshape(-1, settings.negatives))
        blocks = [Block(*(array[start:end] for array in arrays)) for start, end in pairwise(tiles)]
        return plans, [blocks[group * groups : (group + 1) * groups] for group in range(groups)]

    def begin(self, column: list[Block], outputs: Rows, rate: float, inputs: list[Rows]) -> "PairLesson":
        return PairLesson(column, outputs, rate, self._settings.dim)


@dataclass
class PairLesson:
    blocks: list[Block]
    outputs: Rows
    rate: float
    dim: int

    def train(self, input_group: int, inputs: Rows) -> tuple[Rows, float, float]:
        inputs, block = Rows(aligned_copy(inputs.vectors), inputs.squares.copy()), self.blocks[input_group]
        tables = inputs.vectors, inputs.squares, self.outputs.vectors, self.outputs.squares
        samples = block.targets, block.contexts, block.weights, block.negatives
        return inputs, *train_pairs(*tables, *samples, self.rate, self.dim)
