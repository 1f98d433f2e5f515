"""Words' courses through slices that have only sums of contexts."""

import functools
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ...store.reader import Reader
from ...store.schema import SliceEntry
from ..answer import Row
from ..course import SLICES_BEFORE, Course, Split, change_points
from ..examples import undated_example
from ..tested import LEAST_EVIDENCE
from .context_sums import SliceSums, keys_by_row
from .f_test import Sample, compare


@dataclass(frozen=True)
class _Series:
    """One word's sums in the slices that were measured in one basis. Those slices follow each other."""

    slices: np.ndarray  # int64, their places in the word's course
    samples: Sample  # one for each


def courses(reader: Reader, entries: list[SliceEntry], rows: np.ndarray) -> Iterator[Course]:
    """rows: int64 (slices, words), each word's row in each snapshot, or -1."""
    keys = np.zeros(rows.shape[1], np.uint64)
    for entry, own in zip(entries, rows, strict=True):
        keys |= keys_by_row(reader.load(entry))[own]

    documents = np.zeros(rows.shape, np.int64)
    samples: dict[int, dict[int, Sample]] = defaultdict(dict)  # by basis and slice
    for index, entry in enumerate(entries):
        snapshot = reader.load(entry)
        sums = SliceSums(snapshot, keys)
        documents[index] = sums.documents()
        for basis in snapshot.usage.bases:
            samples[basis][index] = sums.sample(basis)
    by_basis = [
        (np.array(list(own)), Sample.stacked(list(own.values()))) for _, own in sorted(samples.items())
    ]

    for word in range(len(keys)):
        shown = np.flatnonzero(rows[:, word] >= 0)
        series = []
        for indexes, stacked in by_basis:
            is_shown = rows[indexes, word] >= 0
            series.append(_Series(shown.searchsorted(indexes[is_shown]), stacked[is_shown, word]))
        own_entries = [entries[index] for index in shown]
        scores, effects = _against_those_before(series, documents[shown, word])
        points = change_points(functools.partial(_best_split, series), len(shown))
        examples = functools.partial(_examples, reader, own_entries, rows[shown, word].tolist())
        yield Course(own_entries, scores, effects, points, examples)


def _against_those_before(series: list[_Series], documents: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each slice's score and effect, in the newest basis that it shares with the five before."""
    scores, effects = np.full((2, len(documents)), np.nan)
    documents_before = np.concatenate([[0], documents.cumsum()])
    for own in series:
        if len(own.slices) < 2:
            continue
        starts = np.maximum(own.slices - SLICES_BEFORE, 0)
        has_evidence = np.minimum(
            documents[own.slices], documents_before[own.slices] - documents_before[starts]
        )
        tested = np.flatnonzero((starts >= own.slices[0]) & (has_evidence >= LEAST_EVIDENCE))
        totals = own.samples.running_totals()
        outcome = compare(totals[tested] - totals[starts[tested] - own.slices[0]], own.samples[tested])
        scores[own.slices[tested]], effects[own.slices[tested]] = outcome.score, outcome.effect
    return scores, effects


def _best_split(series: list[_Series], start: int, end: int) -> Split | None:
    best, tries = None, 0
    for own in series:
        is_inside = (start <= own.slices) & (own.slices < end) & (own.samples.contexts > 0)
        if is_inside.sum() < 2:
            continue
        totals = own.samples[is_inside].running_totals()
        before = totals[1:-1]
        after = totals[-1:] - before
        outcome = compare(before, after)
        scores = np.where(
            np.minimum(before.contexts, after.contexts) >= LEAST_EVIDENCE, outcome.score, -np.inf
        )
        place = int(scores.argmax())
        tries += len(scores)
        if best is None or scores[place] > best.score:
            point = int(own.slices[is_inside][place + 1])
            effect, change = float(outcome.effect[place]), float(outcome.change[place])
            best = Split(start, point, end, float(scores[place]), effect, change, tries=0)
    return best and replace(best, tries=tries)


def _examples(
    reader: Reader, entries: list[SliceEntry], rows: list[int], split: Split, count: int, _shown: set[str]
) -> dict[str, list[Row]]:
    """From the slices nearest to the point. They were chosen at random, so they may not show the change.

    There are too few to choose from, so two change points that are close may share some.
    """
    examples: dict[str, list[Row]] = {"before": [], "after": []}
    for side, indexes in (("before", range(split.point)[::-1]), ("after", range(split.point, len(entries)))):
        for index in indexes:
            if len(examples[side]) >= count:
                break
            texts = reader.examples(entries[index], rows[index])
            examples[side] += [undated_example(entries[index], text) for text in texts]
        del examples[side][count:]
    return examples
