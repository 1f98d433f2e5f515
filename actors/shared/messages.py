"""What the actors send each other. Arrays that came through Ray's object store are read-only."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

# An actor's checkpoint: named arrays.
State = dict[str, np.ndarray]

# What an actor tells the monitoring. A name that ends in _total counts up from the actor's start.
Statistics = dict[str, float]

# The tables: each word as a target, and as a context. With hierarchical softmax, the outputs are nodes.
INPUT, OUTPUT = "input", "output"


class NonFiniteError(ArithmeticError):
    """Learning produced an infinity or a NaN."""


class Stream(IntEnum):
    """The uses of randomness in a round, each with a stream of its own."""

    INITIAL_VECTORS = 0
    WINDOWS = 1
    NEIGHBOURS = 2
    REPLAY_SUBSAMPLING = 3
    SHUFFLE = 4
    NEGATIVES = 5
    RESERVOIR = 6


def stream_key(seed: int, round_number: int, stream: Stream, part: int = 0) -> np.uint64:
    """The key of a random stream. Nothing about timing or the number of actors goes into it."""
    return np.random.SeedSequence(seed, spawn_key=(round_number, stream, part)).generate_state(1, np.uint64)[
        0
    ]


@dataclass(frozen=True)
class Texts:
    """A round's documents."""

    utf8: np.ndarray  # uint8 (bytes,)
    bounds: np.ndarray  # int64 (documents + 1,): where each document starts and the last one ends

    @classmethod
    def of(cls, documents: list[bytes]) -> "Texts":
        bounds = np.cumsum([0, *map(len, documents)], dtype=np.int64)
        return cls(np.frombuffer(b"".join(documents), np.uint8), bounds)


@dataclass(frozen=True)
class Chunk:
    """Tokenised documents, numbered without reference to the vocabulary."""

    words: str  # the distinct words, each followed by a space: far cheaper to send than a list
    counts: np.ndarray  # int64 (words,)
    tokens: np.ndarray  # int32 (tokens,), places in `words`
    bounds: np.ndarray  # int64 (documents + 1,)


@dataclass(frozen=True)
class Round:
    """Documents as row ids, before subsampling, with the vocabulary as it stood after counting them."""

    number: int
    ids: np.ndarray  # int32 (tokens,), -1 for a word that has no row
    bounds: np.ndarray  # int64 (documents + 1,)
    new_tokens: int  # how far this round moves the clock of the half-lives: 0 on a further pass
    fresh: np.ndarray  # int64: the rows just given to new words. All that is known of them must go
    counts: np.ndarray  # float64 (rows,), decayed
    is_node: np.ndarray  # bool (rows,): the words that may be in a WKG


@dataclass(frozen=True)
class Edges:
    """A graph, in the form that `kernels.edges` describes."""

    keys: np.ndarray  # int64 (edges,), sorted
    weights: np.ndarray  # int64 (edges,)

    def take(self, places: np.ndarray) -> "Edges":
        return Edges(self.keys[places], self.weights[places])

    def where(self, is_kept: np.ndarray) -> "Edges":
        return self.take(np.flatnonzero(is_kept))


@dataclass(frozen=True)
class Heartbeat:
    """The positive edges of GDWE's heartbeat graph."""

    ends: np.ndarray  # int64 (edges, 2), rows
    rises: np.ndarray  # float32 (edges,): co-occurrences in a million tokens, less those of the slice before


@dataclass(frozen=True)
class Replay:
    """Pairs of a word and a neighbour drawn from a WKG."""

    targets: np.ndarray  # int32 (pairs,)
    neighbours: np.ndarray  # int32 (pairs,)


@dataclass(frozen=True)
class Code:
    """One group's tree, as the keys that `kernels.trees` describes."""

    leaves: np.ndarray  # int64, by the word's row within the group
    nodes: np.ndarray  # int64, by the node's row


@dataclass(frozen=True)
class Repair:
    """The trees before a rebuild, and old text with which to fit the nodes to the new ones."""

    old: list[Code]
    ids: np.ndarray
    bounds: np.ndarray


@dataclass(frozen=True)
class Codes:
    now: list[Code]  # by group
    reset: list[np.ndarray]  # by group, int64: the nodes that start at zero
    repair: Repair | None


@dataclass(frozen=True)
class Plan:
    """What a round needs from the shards for one group. Rows are numbered within the group."""

    number: int
    group: int
    new_tokens: int
    fresh: dict[str, np.ndarray]  # for each table, int64: the rows to reset first
    touched: dict[str, np.ndarray]  # for each table, int64: the rows to lend to the learners


@dataclass(frozen=True)
class Block:
    """Samples for one input group and one output group, as places in the rows that their plans lend."""

    targets: np.ndarray  # int32 (tiles, 16)
    contexts: np.ndarray  # int32 (tiles, 16)
    weights: np.ndarray  # float32 (tiles, 16)
    negatives: np.ndarray  # int32 (tiles, k)


@dataclass(frozen=True)
class Rows:
    """Rows of a table."""

    vectors: np.ndarray  # float32 (rows, padded dimension)
    squares: np.ndarray  # float32 (rows,): AdaGrad's accumulators


# The rows of some groups, by group. Ray's bookkeeping goes by the object, so groups travel together.
Bundle = dict[int, Rows]


@dataclass(frozen=True)
class Lexicon:
    """The words of a snapshot, the most frequent first."""

    spellings: np.ndarray  # uint8: the words in UTF-8, each followed by a space
    rows: np.ndarray  # int64 (words,)
    counts: np.ndarray  # int64 (words,), in this slice
    recent: np.ndarray  # float64 (words,): the decayed counts
