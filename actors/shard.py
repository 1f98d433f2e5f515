"""The shard actor: the parameter server, which keeps the vectors and lends them to the learners."""

import math
from collections.abc import Iterable

import numpy as np

from ..kernels.centring import centred
from ..kernels.simd import width_marker
from ..kernels.tables import aligned_zeros, put_rows, take_rows
from .shared.messages import (
    INPUT,
    OUTPUT,
    Bundle,
    Lexicon,
    NonFiniteError,
    Plan,
    Rows,
    State,
    Stream,
    stream_key,
)
from .shared.settings import Settings
from .shared.vectors import Offset, centre

# Where an accumulator starts, and the floor of its decay.
_LEAST_SQUARE = 1e-3
# Half-lives of the accumulators, as multiples of `step_half_life`. The output vectors are the frame that
# keeps slices comparable, so they forget more slowly.
_MEMORY = {INPUT: 1, OUTPUT: 10}
# The accumulator of a vector from `--init-vectors`. It then moves as slowly as a common word does.
_GIVEN_SQUARE = 100.0


class Shard:
    """Holds some groups of the input table and of the output table.

    With P groups, row r is at place r // P of group r mod P. A checkpoint holds a state for each group, so
    any number of shards can load it.
    """

    def __init__(self, settings: Settings, groups: Iterable[int]) -> None:
        self._settings = settings
        size = math.ceil(settings.max_vocab / settings.groups)
        self._tables = {
            group: {
                name: Rows(aligned_zeros(size, settings.dim), np.zeros(size, np.float32))
                for name in (INPUT, OUTPUT)
            }
            for group in groups
        }
        self._used = dict.fromkeys(self._tables, 0)  # by group: how many of its rows have a word

    def start_from(self, group: int, vectors: np.ndarray) -> None:
        """Set the group's first input rows to vectors that are known already, float32 (words, dim)."""
        table, used = self._tables[group][INPUT], len(vectors)
        table.vectors[:used, : self._settings.dim] = vectors
        table.squares[:used] = _GIVEN_SQUARE
        self._used[group] = used

    def pull(self, plans: list[Plan]) -> tuple[Bundle, Bundle]:
        """Lend the input and the output rows that a round touches."""
        for plan in plans:
            self._prepare(plan)
        inputs = {plan.group: self._lent(plan, INPUT) for plan in plans}
        outputs = {plan.group: self._lent(plan, OUTPUT) for plan in plans}
        return inputs, outputs

    def _prepare(self, plan: Plan) -> None:
        """Reset the rows of new words, and age the accumulators."""
        settings, tables = self._settings, self._tables[plan.group]
        fresh = plan.fresh[INPUT]
        used = self._used[plan.group] = max(self._used[plan.group], int(fresh.max(initial=-1)) + 1)
        for name, table in tables.items():
            table.vectors[plan.fresh[name]] = table.squares[plan.fresh[name]] = 0
            squares = table.squares[:used]
            squares *= np.float32(0.5 ** (plan.new_tokens / (settings.step_half_life * _MEMORY[name])))
            np.maximum(squares, _LEAST_SQUARE, out=squares)
        key = stream_key(settings.seed, plan.number, Stream.INITIAL_VECTORS, plan.group)
        random = np.random.default_rng(key).random((len(fresh), settings.dim), np.float32)
        tables[INPUT].vectors[fresh, : settings.dim] = (random - 0.5) / settings.dim

    def _lent(self, plan: Plan, name: str) -> Rows:
        table, rows = self._tables[plan.group][name], plan.touched[name]
        return Rows(take_rows(table.vectors, rows), table.squares[rows])

    def push(self, plans: list[Plan], inputs: Bundle, outputs: Bundle) -> None:
        """Take back the rows that `pull` lent. If any is not finite, none is taken."""
        for rows in (*inputs.values(), *outputs.values()):
            if not (np.isfinite(rows.vectors).all() and np.isfinite(rows.squares).all()):
                raise NonFiniteError(f"round {plans[0].number} made a vector that is not finite")
        for plan in plans:
            for name, rows in ((INPUT, inputs[plan.group]), (OUTPUT, outputs[plan.group])):
                table = self._tables[plan.group][name]
                put_rows(table.vectors, plan.touched[name], rows.vectors)
                table.squares[plan.touched[name]] = rows.squares

    def _shown(self, group: int) -> tuple[np.ndarray, ...]:
        """The tables whose sum users see. With hierarchical softmax, the outputs are not words."""
        names = (INPUT,) if self._settings.objective == "hs" else (INPUT, OUTPUT)
        return tuple(self._tables[group][name].vectors for name in names)

    def offset(self, group: int, lexicon: Lexicon) -> Offset:
        """This group's part in the centring of a lexicon's vectors: see `shared.vectors`."""
        groups, dim = self._settings.groups, self._settings.dim
        own = np.flatnonzero(lexicon.rows % groups == group)
        return Offset.of(self._shown(group), lexicon.rows[own] // groups, lexicon.recent[own], dim)

    def vectors(self, group: int, lexicon: Lexicon, stretch: slice, *offsets: Offset) -> np.ndarray:
        """float32 (words, dim): the centred vectors of the group's words in a stretch of the lexicon.

        offsets: what `offset` returns for every group. They are separate arguments so that Ray fetches them.
        """
        groups, rows = self._settings.groups, lexicon.rows[stretch]
        rows = rows[rows % groups == group] // groups
        tables = self._shown(group)
        return centred(tables, rows, centre(group, offsets), width_marker(tables[0].shape[1]))

    def state(self, group: int, name: str) -> State:
        """One group of the named table. The arrays are views, which Ray copies before the next call runs."""
        table, used = self._tables[group][name], self._used[group]
        return {"vectors": table.vectors[:used], "squares": table.squares[:used]}

    def restore(self, group: int, name: str, state: State) -> None:
        table, used = self._tables[group][name], len(state["squares"])
        table.vectors[:used] = state["vectors"]
        table.squares[:used] = state["squares"]
        self._used[group] = used
