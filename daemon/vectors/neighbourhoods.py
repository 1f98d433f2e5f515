"""A word's count and nearest words in slice after slice.

Snapshots that are differences share most of their table. Those of one chain are searched together, by walking
along its links once, which is many times as fast as asking each. `store/difference.py` has the terms.
"""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from ..meaning.evidence import evidence_in
from ..meaning.targets import is_target
from ..store.difference import ChainedSnapshot, Link
from ..store.reader import Reader
from ..store.schema import SliceEntry
from ..store.snapshot import Snapshot
from ..store.stored_vectors import norms_of
from .searching import greatest, nearest

MOST_SLICES_IN_HINDSIGHT = 60  # in one question, since each takes its own estimate
_MOST_COSINES = 7_000_000  # that are held at once


class Neighbourhood(NamedTuple):
    uses: int
    neighbours: list[str]
    is_in_hindsight: bool = False


class NeighboursOverTime(NamedTuple):
    entries: list[SliceEntry]  # those that were asked for, less any that retention has deleted since
    by_slice: dict[str, Neighbourhood]  # by name, for the slices that give the word a vector
    notes: list[str]


def neighbours_over_time(
    reader: Reader, entries: list[SliceEntry], word: str, k: int, hindsight: bool
) -> NeighboursOverTime:
    """Find a word's `k` nearest in each slice. The reader and the word are as `find_target` gives them.

    hindsight: use it for the slices that used the word, where they allow it.
    """
    found = neighbourhoods(reader, entries, word, k)
    shown = {entry.name: neighbourhood for entry, neighbourhood in found.items() if neighbourhood}
    used_in = [entry for entry, neighbourhood in found.items() if neighbourhood and neighbourhood.uses]
    if is_target(reader):
        searched = (entry for entry in found if entry.concordance)
        used_in = [entry for entry in searched if len(reader.concordance(entry).passages_with(word))]
    better, notes = _in_hindsight(reader, used_in, word, k) if hindsight else ({}, [])
    return NeighboursOverTime(list(found), shown | better, notes + reader.hindsight_notes(used_in))


def neighbourhoods(
    reader: Reader, entries: list[SliceEntry], word: str, k: int
) -> dict[SliceEntry, Neighbourhood | None]:
    """By slice, with None where its snapshot lacks the word. Slices that have been deleted are left out.

    word: as the store spells it.
    """
    from threadpoolctl import threadpool_limits  # Quick commands import this file too, and need none.

    found: dict[SliceEntry, Neighbourhood | None] = {}
    with threadpool_limits(1):  # While a run keeps the cores busy, more threads only wait for each other.
        for base, group in groupby(reader.snapshots(entries), key=lambda pair: pair[1].base):
            if base is None:
                for entry, snapshot in group:
                    found[entry] = _in_one(
                        snapshot, word, k, bool(entry.concordance and not entry.has_snapshot)
                    )
            else:
                chained = {entry: each for entry, each in group if isinstance(each, ChainedSnapshot)}
                found |= zip(chained, _in_differences(base, list(chained.values()), word, k), strict=True)
    return found


def _in_hindsight(
    reader: Reader, entries: list[SliceEntry], word: str, k: int
) -> tuple[dict[str, Neighbourhood], list[str]]:
    """By name, its neighbourhood in those slices that allow hindsight, and notes on the others.

    entries: slices that used the word.
    """
    notes = []
    if cause := evidence_in(reader, entries).missing:
        notes.append(f"Neighbours come from the snapshots, and not from hindsight, where {cause}.")
    entries = [entry for entry in entries if entry.concordance]
    if len(entries) > MOST_SLICES_IN_HINDSIGHT:
        entries = entries[-MOST_SLICES_IN_HINDSIGHT:]
        notes.append(
            f"Neighbours before {entries[0].name} come from the snapshots, since hindsight is estimated for "
            f"at most {MOST_SLICES_IN_HINDSIGHT} slices at once. An earlier --span has theirs."
        )
    if not entries:
        return {}, notes
    from .hindsight import used_words_of_each  # It loads numba.

    found, target = {}, word if is_target(reader) else ""
    for entry, used in used_words_of_each(reader, entries, target):
        rows = used.rows_of([word])
        [nearest_rows] = used.neighbours(rows, k).tolist()
        neighbours = list(map(used.word, nearest_rows))
        uses = 0 if target else used.count(rows[0])  # A target's are counted in the concordance.
        found[entry.name] = Neighbourhood(uses, neighbours, is_in_hindsight=True)
    return found, notes


def _in_one(snapshot: Snapshot, word: str, k: int, is_in_hindsight: bool = False) -> Neighbourhood | None:
    row = snapshot.row(word)
    if row is None:
        return None
    found = nearest(snapshot, snapshot.unit(row), k, skip=[row])
    return Neighbourhood(snapshot.count(row), [snapshot.word(near) for near, _ in found], is_in_hindsight)


def _in_differences(
    base: Snapshot, snapshots: list[ChainedSnapshot], word: str, k: int
) -> list[Neighbourhood | None]:
    links = snapshots[-1].links
    has_branches = any(snapshot.links != links[: len(snapshot.links)] for snapshot in snapshots)
    if has_branches:
        return [_in_one(snapshot, word, k) for snapshot in snapshots]
    chain = _Chain(base, links)
    states = list(chain.states_of(word))
    shown = [state for snapshot in snapshots if (state := states[len(snapshot.links) - 1])]
    at_once = max(_MOST_COSINES // chain.slot_count, 1)
    found = {}
    for first in range(0, len(shown), at_once):
        some = shown[first : first + at_once]
        for state, neighbours in zip(some, chain.neighbours(some, k), strict=True):
            found[state.links] = Neighbourhood(state.uses, neighbours)
    return [_with_late_uses(found.get(len(snapshot.links)), snapshot, word) for snapshot in snapshots]


def _with_late_uses(found: Neighbourhood | None, snapshot: Snapshot, word: str) -> Neighbourhood | None:
    return found._replace(uses=found.uses + snapshot.late.of(word)) if found and snapshot.late else found


class _State(NamedTuple):
    """Of a word, in the snapshot that has the first so many links."""

    links: int
    slot: int
    uses: int
    vector: np.ndarray


class _Chain:
    def __init__(self, base: Snapshot, links: Sequence[Link]) -> None:
        self._base, self._links = base, links
        self._added = [link.added_words.decode().split("\n")[:-1] for link in links]
        self._all_added = [word for added in self._added for word in added]
        self.slot_count = base.slot_count + len(self._all_added)

    def states_of(self, word: str) -> Iterator[_State | None]:
        """One after each link, with None where the word is not shown."""
        slot, next_slot, name = self._base.row(word), self._base.slot_count, self._base.name
        count, vector = (0, None) if slot is None else (self._base.count(slot), self._base.vector(slot))
        for number, (link, added) in enumerate(zip(self._links, self._added, strict=True), 1):
            difference = link.difference
            if link.slice_name != name:
                count, name = 0, link.slice_name
            if word in added:
                slot, count = next_slot + added.index(word), 0
            elif slot is not None and slot in difference.dropped_slots:
                slot = None
            next_slot += len(added)
            if slot is None:
                yield None
                continue
            for index in np.flatnonzero(difference.moved_slots == slot):
                vector = difference.moved.vector(int(index))
            for index in np.flatnonzero(difference.counted_slots == slot):
                count = int(difference.slot_counts[index])
            assert vector is not None  # A word that is added has moved.
            yield _State(number, slot, count, vector)

    def neighbours(self, states: list[_State], k: int) -> Iterator[list[str]]:
        """states: in the order of the chain."""
        vectors = np.array([state.vector for state in states])
        units, base = vectors / norms_of(vectors)[:, None], self._base
        # Each state has a row of cosines. They start as in the base, and are corrected link by link.
        cosines = np.full((len(states), self.slot_count), -np.inf, np.float32)
        cosines[:, : base.slot_count] = base.stored_vectors.cosines(units)
        walked = 0
        for turn, state in enumerate(states):
            for link in self._links[walked : state.links]:
                difference = link.difference
                cosines[turn:, difference.moved_slots] = difference.moved.cosines(units[turn:])
                cosines[turn:, difference.dropped_slots] = -np.inf
            walked = state.links
            cosines[turn, state.slot] = -np.inf
            slots = greatest(cosines[turn], k)
            yield [self._word(slot) for slot in slots[np.isfinite(cosines[turn, slots])].tolist()]

    def _word(self, slot: int) -> str:
        in_base = self._base.slot_count
        return self._base.word(slot) if slot < in_base else self._all_added[slot - in_base]
