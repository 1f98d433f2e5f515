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
    """Subsampling, windows and negatives. They depend only on the seed and on the round."""

    def __init__(self, settings: Settings, round_: Round, purpose: int = 0) -> None:
        """purpose: a second text in the same round gives another number here, to get other random streams."""
        self._settings, self._round, self._purpose = settings, round_, purpose
        rows = np.arange(len(round_.counts), dtype=np.uint32)
        self.group_of = (rows % np.uint32(settings.groups)).astype(np.uint8)  # by row
        # By the kind of a pair: text, replay and padding.
        self.weight_of = np.array([1, settings.replay_weight, 0], np.float32)
        # The chance that a token survives subsampling, by word2vec's formula over the stream's counts.
        self.keep = np.ones(len(round_.counts), np.float32)
        if threshold := settings.subsample * round_.counts.sum():
            rarity = threshold / np.maximum(round_.counts, threshold)
            self.keep = np.minimum(np.sqrt(rarity) + rarity, 1).astype(np.float32)

    def key(self, stream: Stream, part: int = 0) -> np.uint64:
        """The key of one of this round's random streams."""
        return stream_key(self._settings.seed, self._round.number, stream, part + self._purpose)

    def replayed(self, replay: Replay | None) -> Replay:
        """The replayed pairs that survive subsampling, which thins neighbours as it thins the text."""
        if replay is None:
            return Replay(np.zeros(0, np.int32), np.zeros(0, np.int32))
        random = np.random.default_rng(self.key(Stream.REPLAY_SUBSAMPLING))
        kept = random.random(len(replay.neighbours)) < self.keep[replay.neighbours]
        return Replay(replay.targets[kept], replay.neighbours[kept])

    def pairs(self, replay: Replay | None) -> np.ndarray:
        """int64: the pairs of the text and of the replay (GDWE equation 6), packed for `kernels.sampling`."""
        round_, key = self._round, self.key(Stream.WINDOWS)
        pairs = window_pairs(round_.ids, round_.bounds, self.keep, self._settings.window, key)
        if replay is None:
            return pairs
        kept = self.replayed(replay)
        return np.concatenate([pairs, pack(REPLAY, kept.targets, kept.neighbours)])

    def negatives(self, group: int, count: int) -> np.ndarray:
        """int64 (count,): noise words drawn from a group, as rows numbered within it."""
        if not count:
            return np.zeros(0, np.int64)
        # The floor keeps a group drawable on a further pass, should all its counts have decayed to nothing.
        odds = np.maximum(self._round.counts[group :: self._settings.groups], 1e-30) ** _NOISE_POWER
        key, pool_size = self.key(Stream.NEGATIVES, group), _NOISE_POOL // self._settings.groups
        if min(count, len(odds)) <= pool_size:
            return draw_weighted(odds / odds.mean(), count, key)
        pool = draw_weighted(odds / odds.mean(), pool_size, key)
        return np.random.default_rng(key).choice(pool, count)

    def fresh(self, group: int) -> np.ndarray:
        """The group's rows that have just been given to new words, numbered within it."""
        fresh, groups = self._round.fresh, self._settings.groups
        return fresh[fresh % groups == group] // groups
