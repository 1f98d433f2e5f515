"""The random choices that every objective makes in a round."""

import numpy as np

from ...kernels.sampling import REPLAY, draw_weighted, pack, window_pairs
from ..shared.messages import Replay, Round, Stream, stream_key
from ..shared.settings import Settings

_NOISE_POWER = 0.75
# Every row that a round touches travels to a learner. With more words than this, a round first draws a pool
# of this size, and takes its negatives from there.
_NOISE_POOL = 1 << 17


class RandomChoices:
    def __init__(self, settings: Settings, round_: Round, purpose: int = 0) -> None:
        """purpose: tells apart several draws in one round."""
        self._settings, self._round, self._purpose = settings, round_, purpose
        self.group_of = (np.arange(len(round_.counts), dtype=np.uint32) % np.uint32(settings.groups)).astype(
            np.uint8
        )
        self.weight_of = np.array([1, settings.replay_weight, 0], np.float32)  # by the kind of a pair
        # The chance that a token survives subsampling, by word2vec's formula over the stream's counts.
        self.keep = np.ones(len(round_.counts), np.float32)
        if threshold := settings.subsample * round_.counts.sum():
            rarity = threshold / np.maximum(round_.counts, threshold)
            self.keep = np.minimum(np.sqrt(rarity) + rarity, 1).astype(np.float32)

    def key(self, stream: Stream, part: int = 0) -> np.uint64:
        return stream_key(self._settings.seed, self._round.number, stream, part + self._purpose)

    def replayed(self, replay: Replay | None) -> Replay:
        """Neighbours are subsampled as text is."""
        if replay is None:
            return Replay(np.zeros(0, np.int32), np.zeros(0, np.int32))
        random = np.random.default_rng(self.key(Stream.REPLAY_SUBSAMPLING))
        kept = random.random(len(replay.neighbours)) < self.keep[replay.neighbours]
        return Replay(replay.targets[kept], replay.neighbours[kept])

    def pairs(self, replay: Replay | None) -> np.ndarray:
        """Text and replay as weighted pairs (GDWE equation 6), packed."""
        round_, key = self._round, self.key(Stream.WINDOWS)
        pairs = window_pairs(round_.ids, round_.bounds, self.keep, self._settings.window, key)
        kept = self.replayed(replay)
        return np.concatenate([pairs, pack(REPLAY, kept.targets, kept.neighbours)]) if replay else pairs

    def negatives(self, group: int, count: int) -> np.ndarray:
        """int64 (count,): rows of the group, numbered within it."""
        if not count:
            return np.zeros(0, np.int64)
        # The floor keeps a group drawable on a further pass, should all its counts have decayed to nothing.
        odds = np.maximum(self._round.counts[group :: self._settings.groups], 1e-30) ** _NOISE_POWER
        key, most = self.key(Stream.NEGATIVES, group), _NOISE_POOL // self._settings.groups
        if min(count, len(odds)) <= most:
            return draw_weighted(odds / odds.mean(), count, key)
        return np.random.default_rng(key).choice(draw_weighted(odds / odds.mean(), most, key), count)

    def fresh(self, group: int) -> np.ndarray:
        """The group's rows that have just changed hands, numbered within it."""
        fresh, groups = self._round.fresh, self._settings.groups
        return fresh[fresh % groups == group] // groups
