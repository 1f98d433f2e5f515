"""The usage actor: how each word has been used in the open slice. The drift test is made from this."""

from collections.abc import Iterable

import numpy as np

from ..kernels import repeats
from ..kernels.contexts import CONTEXT, GRAMMAR, TOPIC, add_contexts
from ..kernels.simd import width_marker
from ..kernels.tables import aligned_zeros
from ..kernels.words import STORED, word_keys
from .drift.basis import Basis
from .drift.statistics import UsageSummary, packed_means
from .shared.messages import Chunk, Lexicon, Round, State
from .shared.settings import Settings
from .shared.vectors import interleaved

# The basis of no words, and the two newest learned ones. Spans on both sides of a renewal share the older.
LANES = 3
_EXAMPLES, _EXAMPLE_BYTES = 2, 100
_REMEMBERED_PASSAGES = 1 << 20
_OF_SLICE = ("counts", "sums", "ranks", "passages")
_WIDTHS = width_marker(LANES * TOPIC), width_marker(LANES * GRAMMAR), width_marker(LANES * CONTEXT)


class Usage:
    """Some groups of rows, divided as among the shards. Their rows are interleaved in its tables."""

    def __init__(self, settings: Settings, groups: Iterable[int]) -> None:
        self._settings, self._groups = settings, list(groups)
        self._bases = [Basis.empty()] * LANES
        size = -(-settings.max_vocab // settings.groups) * len(self._groups)
        examples = _EXAMPLES * settings.examples
        self._table = {
            "keys": np.zeros(size, np.uint64),
            "previous": np.zeros((size, LANES * CONTEXT), np.int8),
            "scalars": np.zeros((size, LANES, 4), np.float32),
            "counts": np.zeros((size, 2), np.int64),
            "sums": aligned_zeros(size, LANES * CONTEXT),
            "ranks": np.zeros((size, examples), np.uint16),
            "passages": np.zeros((size, examples, _EXAMPLE_BYTES), np.uint8),
        }
        slots = _REMEMBERED_PASSAGES >> (settings.groups - 1).bit_length()
        self._seen = np.zeros((len(self._groups), slots + slots // repeats.NEWEST_ONE_IN), np.uint32)

    def _own(self, rows: np.ndarray) -> np.ndarray:
        """int32: where the model's rows are here, or -1."""
        turn = np.full(self._settings.groups, -1)
        turn[self._groups] = range(len(self._groups))
        within, groups = np.divmod(rows, self._settings.groups)
        is_own = (rows >= 0) & (turn[groups] >= 0)
        return np.where(is_own, within * len(self._groups) + turn[groups], -1).astype(np.int32)

    def count(self, chunk: Chunk, round_: Round) -> None:
        table, bounds, fresh = self._table, chunk.bounds, self._own(round_.fresh)
        for array in table.values():
            array[fresh[fresh >= 0]] = 0
        spellings = np.frombuffer(chunk.words.encode(), np.uint8)
        keys, starts = word_keys(spellings, len(chunk.counts), STORED)
        rows = np.empty(len(keys), np.int32)
        rows[chunk.tokens] = round_.ids
        rows = self._own(rows)
        table["keys"][rows[rows >= 0]] = keys[rows >= 0]
        uses, hashes, following = repeats.first_uses(
            chunk.tokens, bounds, rows, keys, self._seen, table["counts"]
        )
        if self._settings.examples:
            kept = table["counts"], table["passages"], table["ranks"]
            repeats.keep_examples(chunk.tokens, bounds, uses, hashes, spellings, starts, *kept)

        # Sorted keys are found several times faster. The greatest of all stands for the edge of a document.
        order = np.argsort(keys)
        places = np.empty(len(keys), np.int32)
        places[order] = np.arange(len(keys))
        keys, sizes = np.append(keys[order], ~np.uint64(0)), np.append(np.diff(starts)[order] - 1, 0)
        topics, grammars = (
            aligned_zeros(len(keys), LANES * size).reshape(-1, LANES, size) for size in (TOPIC, GRAMMAR)
        )
        for lane, basis in enumerate(self._bases):
            basis.fill(topics, grammars, lane, keys, sizes)
        statistics = table["sums"], table["previous"], table["scalars"]
        add_contexts(
            places.take(chunk.tokens), bounds, uses, following, topics, grammars, *statistics, *_WIDTHS
        )

    def _part(self, group: int) -> tuple[State, np.ndarray]:
        """Views of a group's rows, and which of them the slice has."""
        table = {
            name: array[self._groups.index(group) :: len(self._groups)] for name, array in self._table.items()
        }
        return table, np.flatnonzero(table["counts"][:, 0])

    def summary(self, group: int) -> UsageSummary:
        """The statistics of the group's words that the open slice has used."""
        table, rows = self._part(group)
        documents, contexts = table["counts"][rows].T
        quoted = rows[contexts > 1]
        return UsageSummary(
            keys=table["keys"][rows],
            rows=rows * self._settings.groups + group,
            documents=documents.copy(),
            contexts=contexts.copy(),
            bases=np.array([basis.number for basis in self._bases]),
            means=packed_means(table["sums"][rows], contexts).reshape(-1, LANES, CONTEXT),
            changes=table["scalars"][rows, :, 2:],
            quoted_rows=quoted * self._settings.groups + group,
            passages=table["passages"][quoted],
        )

    def close_slice(self) -> None:
        rows = np.flatnonzero(self._table["counts"][:, 0])
        self._table["scalars"][rows, :, 2:] = 0
        for name in _OF_SLICE:
            self._table[name][rows] = 0

    def renew(self, number: int, lexicon: Lexicon, *groups: np.ndarray) -> None:
        """Between slices, replace the older learned basis. None measures the text that it learned from."""
        lane = 1 + (number - 1) % (LANES - 1)
        self._bases[lane] = Basis.learned(number, lexicon, interleaved(lexicon.rows, groups, self._settings))
        self._table["scalars"][np.flatnonzero(self._table["keys"]), lane] = 0

    def state(self, group: int) -> State:
        table, rows = self._part(group)
        used = int(np.flatnonzero(table["keys"]).max(initial=-1)) + 1
        state = {
            name: array[rows] if name in _OF_SLICE else array[:used].copy() for name, array in table.items()
        }
        return state | {"rows": rows, "seen": self._seen[self._groups.index(group)].copy()}

    def restore(self, group: int, state: State) -> None:
        for name, array in self._part(group)[0].items():
            array[state["rows"] if name in _OF_SLICE else slice(len(state[name]))] = state[name]
        self._seen[self._groups.index(group)] = state["seen"]

    def bases(self) -> State:
        """Every usage actor has the same."""
        return {
            f"{name}{lane}": np.atleast_1d(value)
            for lane, basis in enumerate(self._bases)
            for name, value in vars(basis).items()
        }

    def restore_bases(self, state: State) -> None:
        self._bases = [
            Basis(int(state[f"number{lane}"][0]), state[f"keys{lane}"].copy(), state[f"vectors{lane}"].copy())
            for lane in range(LANES)
        ]
