"""What the actors send each other. Arrays that came through Ray's object store are read-only.

The terms that these records use:

- A *row* is a word's number in the model, and so its row in each table of vectors.
- Rows fall into *groups*. With P groups, row r is in group r mod P, and is number r // P *within the group*.
- A *round* is a batch of documents that is learned in one go.
- A *place* is an index into some other array, which the field's comment names.
- *Bounds* cut a flat array into documents: document d is `array[bounds[d] : bounds[d + 1]]`.
- A *WKG* is a word-level knowledge graph: words are its nodes, and their co-occurrences weigh its edges.
"""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from typing import Protocol

import numpy as np

# An actor's checkpoint: named arrays.
State = dict[str, np.ndarray]

# What an actor tells the monitoring. A name that ends in _total counts up from the actor's start.
Statistics = dict[str, float]

# The two tables of vectors. The input table has each word as a target, and the output table has it as a
# context. With hierarchical softmax, the output table has the inner nodes of the trees instead.
INPUT, OUTPUT = "input", "output"


class NamedArrays(Protocol):
    """Anything that gives an array for a name, such as a file of the store or a dict."""

    def __getitem__(self, name: str, /) -> np.ndarray: ...

    def __iter__(self) -> Iterator[str]: ...


class NonFiniteError(ArithmeticError):
    """Learning produced an infinity or a NaN."""


class Stream(IntEnum):
    """The uses of randomness in a round. Each has a stream of random numbers of its own."""

    INITIAL_VECTORS = 0
    WINDOWS = 1
    NEIGHBOURS = 2
    REPLAY_SUBSAMPLING = 3
    SHUFFLE = 4
    NEGATIVES = 5
    RESERVOIR = 6
    CONCORDANCE = 7


def stream_key(seed: int, round_number: int, stream: Stream, part: int = 0) -> np.uint64:
    """The key of a random stream. Nothing about timing or the number of actors goes into it.

    part: tells apart several streams of one use in one round, such as one for each group.
    """
    sequence = np.random.SeedSequence(seed, spawn_key=(round_number, stream, part))
    return sequence.generate_state(1, np.uint64)[0]


@dataclass(frozen=True)
class Texts:
    """A round's documents, before they are tokenised."""

    utf8: np.ndarray  # uint8 (bytes,): the documents, one after another
    bounds: np.ndarray  # int64 (documents + 1,): where each document starts and the last one ends

    @classmethod
    def of(cls, documents: list[bytes]) -> "Texts":
        bounds = np.zeros(len(documents) + 1, np.int64)
        np.fromiter(map(len, documents), np.int64, len(documents)).cumsum(out=bounds[1:])
        return cls(np.frombuffer(b"".join(documents), np.uint8), bounds)

    @classmethod
    def empty(cls, count: int) -> "Texts":
        return cls(np.zeros(0, np.uint8), np.zeros(count + 1, np.int64))

    def __iter__(self) -> Iterator[bytes]:
        utf8 = self.utf8.tobytes()
        return (utf8[start:end] for start, end in itertools.pairwise(self.bounds.tolist()))


@dataclass(frozen=True)
class Passages:
    """A chunk's documents, cut into stretches of a sentence or two for the concordance."""

    texts: Texts  # as they were written
    bounds: np.ndarray  # int64 (passages + 1,), of the chunk's tokens
    documents: np.ndarray  # int64 (passages,): the place of each one's document in the chunk
    capitals: np.ndarray  # bool (tokens,): it was written with a capital, although it opens no sentence


@dataclass(frozen=True)
class Chunk:
    """Tokenised documents. The chunk numbers its own words, without reference to the vocabulary."""

    words: str  # the distinct words, each followed by a space: far cheaper to send than a list
    counts: np.ndarray  # int64 (words,): how often each occurs
    tokens: np.ndarray  # int32 (tokens,), places in `words`
    bounds: np.ndarray  # int64 (documents + 1,), of `tokens`
    passages: Passages | None = None  # if the store keeps a concordance


@dataclass(frozen=True)
class Round:
    """Documents as rows, before subsampling, with the vocabulary as it stood after counting them."""

    number: int  # how many rounds came before it
    ids: np.ndarray  # int32 (tokens,): each token's row, or -1 for a word that has none
    bounds: np.ndarray  # int64 (documents + 1,), of `ids`
    new_tokens: int  # tokens read for the first time, by which half-lives are measured: 0 on a further pass
    fresh: np.ndarray  # int64: the rows just given to new words. Each actor forgets what it had in them
    counts: np.ndarray  # float64 (rows,): the words' counts, decayed by their half-life
    is_node: np.ndarray  # bool (rows,): the words that may be in a WKG
    # bool (documents,), or None if none is. Late text is learned, but is no evidence of the open slice.
    is_late: np.ndarray | None = None

    @property
    def ids_on_time(self) -> np.ndarray:
        """`ids`, with -1 for each token of a late document."""
        if self.is_late is None:
            return self.ids
        return np.where(np.repeat(self.is_late, np.diff(self.bounds)), np.int32(-1), self.ids)

    @property
    def tokens_on_time(self) -> int:
        """Of `new_tokens`."""
        return self.new_tokens - (0 if self.is_late is None else int(np.diff(self.bounds) @ self.is_late))


@dataclass(frozen=True)
class Edges:
    """An undirected graph on rows. A key packs an edge's two rows, as `kernels.edges` describes."""

    keys: np.ndarray  # int64 (edges,), sorted
    weights: np.ndarray  # int64 (edges,): co-occurrences

    def take(self, places: np.ndarray) -> "Edges":
        """The edges at some places in `keys`. The places must be in ascending order."""
        return Edges(self.keys[places], self.weights[places])

    def where(self, is_kept: np.ndarray) -> "Edges":
        """The edges for which `is_kept`, bool (edges,), is true."""
        return self.take(np.flatnonzero(is_kept))


@dataclass(frozen=True)
class Replay:
    """Pairs of a word and a neighbour drawn from a WKG, to be learned beside the pairs of the text."""

    targets: np.ndarray  # int32 (pairs,), rows
    neighbours: np.ndarray  # int32 (pairs,), rows


@dataclass(frozen=True)
class Code:
    """One group's tree for hierarchical softmax. A key is a path from the root: see `kernels.trees`."""

    leaves: np.ndarray  # int64: each word's key, by its row within the group
    nodes: np.ndarray  # int64: each inner node's key, by its row within the group in the output table


@dataclass(frozen=True)
class Repair:
    """The trees before a rebuild, and old text with which to fit the nodes to the new trees."""

    old: list[Code]  # by group
    ids: np.ndarray  # int32 (tokens,): the old text, as rows
    bounds: np.ndarray  # int64 (passages + 1,), of `ids`


@dataclass(frozen=True)
class Codes:
    """What the tree actor says about a round."""

    now: list[Code]  # by group: the trees with which to learn the round
    reset: list[np.ndarray]  # by group, int64: the nodes whose vectors start at zero
    repair: Repair | None  # present if the trees have just been rebuilt and are to be repaired


@dataclass(frozen=True)
class Plan:
    """What a round needs from the shards for one group. Rows are numbered within the group."""

    number: int  # the round's
    group: int
    new_tokens: int  # the round's
    fresh: dict[str, np.ndarray]  # for each table, int64: the rows to reset first
    touched: dict[str, np.ndarray]  # for each table, int64: the rows to lend to the learners


@dataclass(frozen=True)
class Block:
    """Skip-gram's samples for one input group and one output group.

    A *tile* is 16 pairs of a target and a context that share their negatives. Words are given as places in
    the rows that the two groups' plans lend.
    """

    targets: np.ndarray  # int32 (tiles, 16), in the input group
    contexts: np.ndarray  # int32 (tiles, 16), in the output group
    weights: np.ndarray  # float32 (tiles, 16): how much each pair counts. 0 pads the last tile
    negatives: np.ndarray  # int32 (tiles, negatives), in the output group


@dataclass(frozen=True)
class Rows:
    """Some rows of a table, with what the optimiser keeps for them."""

    vectors: np.ndarray  # float32 (rows, padded dimension)
    squares: np.ndarray  # float32 (rows,): AdaGrad's accumulators of squared gradients


# The rows of some groups, by group. Ray has a cost for each object, so several groups travel as one.
Bundle = dict[int, Rows]


@dataclass(frozen=True)
class Lexicon:
    """The words that a snapshot shows, the most frequent first."""

    spellings: np.ndarray  # uint8: the words in UTF-8, each followed by a space
    rows: np.ndarray  # int64 (words,): their rows in the model
    counts: np.ndarray  # int64 (words,): their occurrences in this slice
    recent: np.ndarray  # float64 (words,): their counts over the stream, decayed by the half-life

    def places_of(self, rows: np.ndarray) -> np.ndarray:
        """int32, in the shape of `rows`: where each row of the model is in this lexicon, or -1."""
        last_row = max(rows.max(initial=-1), self.rows.max(initial=-1))
        place_by_row = np.full(last_row + 1, -1, np.int32)
        place_by_row[self.rows] = np.arange(len(self.rows))
        return place_by_row[rows]
