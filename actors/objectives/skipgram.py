"""Skip-gram with negative sampling: what a sample is, and how a block is learned."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ...kernels.sampling import deal_blocks, unpack
from ...kernels.skipgram import TILE, train_pairs
from ...kernels.tables import writable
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

        # 1. Draw the pairs, and sort them into blocks.
        pairs, starts, is_used = deal_blocks(
            choices.pairs(replay), choices.group_of, groups, TILE, choices.key(Stream.SHUFFLE)
        )
        first_tiles = starts // TILE  # by block
        tiles_by_output_group = np.diff(first_tiles[::groups]).tolist()

        # 2. Draw the negatives. A group lends only the rows that the round touches, so number those rows.
        plans, negatives = [], []
        places = np.zeros((2, rows), np.int32)
        for group, tile_count in enumerate(tiles_by_output_group):
            drawn = choices.negatives(group, tile_count * settings.negatives)
            is_used[1, group::groups][drawn] = True
            touched = {}
            for side, table in enumerate((INPUT, OUTPUT)):
                touched[table] = np.flatnonzero(is_used[side, group::groups])
                places[side, group::groups][touched[table]] = np.arange(len(touched[table]))
            negatives.append(places[1, group::groups].take(drawn))
            fresh = dict.fromkeys(touched, choices.fresh(group))
            plans.append(Plan(round_.number, group, round_.new_tokens, fresh, touched))

        # 3. Write the blocks, with those numbers in place of the rows.
        unpacked = unpack(pairs, places, choices.weight_of)
        targets, contexts, weights = (array.reshape(-1, TILE) for array in unpacked)
        noise = np.concatenate(negatives).reshape(-1, settings.negatives)
        blocks = [
            Block(targets[start:end], contexts[start:end], weights[start:end], noise[start:end])
            for start, end in pairwise(first_tiles)
        ]
        return plans, [blocks[group * groups : (group + 1) * groups] for group in range(groups)]

    def begin(self, column: list[Block], outputs: Rows, rate: float, inputs: list[Rows]) -> "PairLesson":
        return PairLesson(column, outputs, rate, self._settings.dim)


@dataclass
class PairLesson:
    """The learning of one output group in one round."""

    blocks: list[Block]  # by input group
    outputs: Rows
    rate: float
    dim: int

    def train(self, input_group: int, inputs: Rows) -> tuple[Rows, float, float]:
        block = self.blocks[input_group]
        learned = Rows(writable(inputs.vectors), inputs.squares.copy())
        loss, weight = train_pairs(
            inputs=learned.vectors,
            input_squares=learned.squares,
            outputs=self.outputs.vectors,
            output_squares=self.outputs.squares,
            targets=block.targets,
            contexts=block.contexts,
            weights=block.weights,
            negatives=block.negatives,
            rate=self.rate,
            dim=self.dim,
        )
        return learned, loss, weight
