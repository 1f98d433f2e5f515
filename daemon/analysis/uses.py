"""`uses`: passages that have a word."""

import heapq
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..errors import DriftvecError
from ..store.reader import Reader, Slice
from ..store.schema import SliceEntry
from .answer import Answer, missing_concordance
from .cohorts import Cohort, check_fields
from .examples import example, undated_example


class _Candidate(NamedTuple):
    """They sort with the best first."""

    is_second_choice: bool  # it is a repeat, or not its document's first passage with the word
    lot: float
    slice: int
    place: int


def uses(reader: Reader, word: str, span: Slice | None, where: Sequence[str], k: int) -> Answer:
    """A random `k` of them, in order of time. They come from different documents if there are enough."""
    entries, cohort = reader.span(span), Cohort(where)
    cause = missing_concordance(reader, entries)
    if cause and (where or not reader.manifest.settings.examples):
        raise DriftvecError(f"there are no passages to choose from: {cause}")
    check_fields(reader, entries, cohort)
    spelling = reader.spelling(word)

    chosen: list[_Candidate] = []
    for index, entry in enumerate(entries):
        chosen = heapq.nsmallest(k, chosen + _candidates(reader, entry, index, spelling, cohort, k))
    rows = []
    for candidate in sorted(chosen, key=lambda candidate: (candidate.slice, candidate.place)):
        entry = entries[candidate.slice]
        if entry.concordance:
            rows.append(example(reader, entry, candidate.place, spelling))
        else:
            rows.append(undated_example(entry, _short_examples(reader, entry, spelling)[candidate.place]))

    notes = (
        [f"Some slices give only two short passages, tokenised and without an id: {cause}."] if cause else []
    )
    return Answer(rows, notes if rows else [*notes, f"The store keeps no use of {spelling!r} there."])


def _candidates(
    reader: Reader, entry: SliceEntry, index: int, word: str, cohort: Cohort, k: int
) -> list[_Candidate]:
    """The slice's best `k`."""
    if entry.concordance:
        concordance = reader.concordance(entry)
        places = concordance.passages_with(word)
        places = places[cohort.passages(concordance)[places]]
        is_second = concordance.is_repeat[places] | (
            np.diff(concordance.fact("document")[places], prepend=-1) == 0
        )
    else:
        places = np.arange(len(_short_examples(reader, entry, word)))
        is_second = places > 0
    lots = np.random.default_rng(entry.start % 2**63).random(len(places))
    best = np.lexsort((lots, is_second))[:k].tolist()
    return [_Candidate(bool(is_second[own]), float(lots[own]), index, int(places[own])) for own in best]


def _short_examples(reader: Reader, entry: SliceEntry, word: str) -> list[str]:
    row = reader.load(entry).row(word)
    return [] if row is None else reader.examples(entry, row)
