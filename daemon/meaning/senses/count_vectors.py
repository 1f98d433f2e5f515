"""Small word vectors from counts of the words that occur together in a store's passages.

They are a little worse than the learned ones. But no seed goes into them, and they remember the old slices as
well as the new. Counts against chance, reduced by an SVD, are as in Levy, Goldberg and Dagan (2015).
"""

import threading
from collections.abc import Hashable, Iterator
from dataclasses import dataclass

import numpy as np
from cachetools import LRUCache, cached

from ....actors.shared.runs import joined_bounds
from ....kernels.senses import count_neighbours, count_pairs
from ....kernels.tables import aligned_zeros
from ....kernels.uses import take_passages
from ...store.reader import Reader
from ...store.schema import SliceEntry
from ..contexts import unit_rows
from ..dictionary import Dictionary
from ..mixes import MOST_PERIODS, periods_of
from ..slice_text import SliceText
from ..targets import without_target

SIZE = 32
WEIGHT = SIZE  # the column of `CountVectors.topics` that follows the topic
_MOST_TOKENS = 3_000_000  # that are counted, as evenly from all slices as their sizes allow
# The commonest words are left out, the next get a vector, and the first of those are counted as company.
_LEFT_OUT, _ROWS, _COLUMNS = 20, 15_000, 1000
_FITTED_ROWS = 4000  # the axes are those of the commonest words
_REACH = 10
_HALF_WEIGHT_FREQUENCY = 1e-3  # the smooth inverse frequency of Arora, Liang and Ma (2017)
# So many words get a role of this size, by how often each of the very commonest is on their left and right.
_ROLE_ROWS, _ROLE_COLUMNS, _ROLE_SIZE = 10_000, 128, 16


@dataclass(frozen=True)
class CountVectors:
    dictionary: Dictionary
    frequencies: np.ndarray  # float64, by id: each word's share of the text
    # Aligned float32 (ids, width): what a word is about, and the `WEIGHT` by which that has been multiplied.
    # Common words weigh less, and rare ones nothing.
    topics: np.ndarray
    roles: np.ndarray  # float32 (ids, size): near each other for words that take the same place in a sentence
    usual_topics: np.ndarray  # float32 (periods, SIZE): the mean topic of each period's text


def _key(reader: Reader) -> Hashable:
    return tuple(reader.manifest.slices)  # An entry has the checksums of its files.


@cached(LRUCache(1), key=_key, lock=threading.Lock())
def count_vectors(reader: Reader) -> CountVectors:
    """Make the vectors of a store. The next question is likely to need the same, so the last are kept."""
    reader = without_target(reader)
    dictionary = Dictionary.of(reader.snapshot("latest"))
    entries = [entry for entry in reader.manifest.slices if entry.concordance]
    samples = list(_sample_of_text(reader, entries, dictionary))
    tokens, bounds = np.concatenate([own for own, _ in samples]), joined_bounds([own for _, own in samples])
    counts_by_period = np.zeros((MOST_PERIODS, len(dictionary)), np.float32)
    for period, (own, _) in zip(periods_of(len(entries)), samples, strict=True):
        counts_by_period[period] += np.bincount(own, minlength=len(dictionary))
    counts = counts_by_period.sum(axis=0, dtype=float)
    frequencies = counts / max(len(tokens), 1)
    by_count = np.argsort(-counts[: dictionary.other], kind="stable")
    by_count = by_count[counts[by_count] > 0]

    topics = _topics(tokens, bounds, by_count[min(_LEFT_OUT, dictionary.common) :][:_ROWS], frequencies)
    sums = counts_by_period @ topics
    usual_topics = sums[:, :SIZE] / np.maximum(sums[:, [WEIGHT]], 1)
    roles = _roles(tokens, by_count[:_ROLE_ROWS], frequencies)
    return CountVectors(dictionary, frequencies, topics, roles, usual_topics)


def _sample_of_text(
    reader: Reader, entries: list[SliceEntry], dictionary: Dictionary
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Draw passages from each slice. Gives their word ids, and where each passage starts."""
    sizes = [entry.concordance.tokens for entry in entries if entry.concordance]
    most = float(_MOST_TOKENS)  # from one slice
    while sum(min(size, most) for size in sizes) > _MOST_TOKENS:
        most *= 0.95
    for entry, size in zip(entries, sizes, strict=True):
        text = SliceText(entry, reader.concordance(entry), dictionary)
        draws = np.random.default_rng(entry.start % 2**63).random(len(text.concordance))
        taken = np.flatnonzero(text.is_evidence & (draws * size < most))
        yield take_passages(text.concordance.tokens, text.concordance.bounds, taken, text.word_ids)


def _topics(tokens: np.ndarray, bounds: np.ndarray, ids: np.ndarray, frequencies: np.ndarray) -> np.ndarray:
    """Describe the words with these ids, which start with the commonest, by the words in their passages."""
    topics = aligned_zeros(len(frequencies), SIZE + 1)
    if len(ids) < 2:
        return topics
    pairs = np.zeros((len(ids), min(len(ids), _COLUMNS)), np.float32)
    count_pairs(_rows(tokens, ids, len(frequencies)), bounds, _REACH, pairs)
    _turn_into_residuals(pairs)
    axes, lengths = leading_axes(pairs[:_FITTED_ROWS], SIZE)
    directions = unit_rows(pairs @ (axes / np.sqrt(np.maximum(lengths, 1e-6))))

    weights = _HALF_WEIGHT_FREQUENCY / (_HALF_WEIGHT_FREQUENCY + frequencies[ids])
    directions = unit_rows(directions - np.average(directions, axis=0, weights=weights * frequencies[ids]))
    topics[ids, : directions.shape[1]], topics[ids, WEIGHT] = directions * weights[:, None], weights
    return topics


def _roles(tokens: np.ndarray, ids: np.ndarray, frequencies: np.ndarray) -> np.ndarray:
    """Describe the words with these ids by the commonest words right beside them (Schütze 1995)."""
    roles = np.zeros((len(frequencies), _ROLE_SIZE), np.float32)
    if len(ids) < 2:
        return roles
    counts = np.zeros((len(ids), 2, _ROLE_COLUMNS), np.float32)
    count_neighbours(_rows(tokens, ids, len(frequencies)), counts)
    shares = (frequencies[ids] / frequencies[ids].sum()).astype(np.float32)
    profiles = unit_rows(np.sqrt(counts.reshape(len(ids), -1)))
    profiles -= shares @ profiles
    directions = unit_rows(profiles @ leading_axes(profiles[:_FITTED_ROWS], _ROLE_SIZE)[0])
    roles[ids] = directions - shares @ directions
    return roles


def _rows(tokens: np.ndarray, ids: np.ndarray, all_ids: int) -> np.ndarray:
    """Give each token its index among these ids, or -1."""
    row_by_id = np.full(all_ids, -1, np.int32)
    row_by_id[ids] = np.arange(len(ids))
    return row_by_id.take(tokens)


def _turn_into_residuals(pairs: np.ndarray) -> None:
    """Replace counts by their Freeman-Tukey residuals against chance, which are all about equally noisy."""
    shares = pairs.sum(axis=0) / max(pairs.sum(), 1)
    for block in np.array_split(pairs, len(pairs) // 100 + 1):  # A block stays in the processor's cache.
        expected = np.outer(block.sum(axis=1), shares)
        block[:] = np.sqrt(block) + np.sqrt(block + 1) - np.sqrt(4 * expected + 1)
        block -= block.mean(axis=1, keepdims=True)


def leading_axes(matrix: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Find up to `count` right singular vectors, as columns, and their singular values.

    This is the randomised SVD of Halko, Martinsson and Tropp (2011), with a fixed seed.
    """
    basis = np.random.default_rng(0).standard_normal((matrix.shape[1], count + 16), np.float32)
    for _ in range(3):
        basis = np.linalg.qr(matrix.T @ (matrix @ basis))[0]
    projected = matrix @ basis
    squares, rotation = np.linalg.eigh(projected.T @ projected)
    return basis @ rotation[:, ::-1][:, :count], np.sqrt(np.maximum(squares[::-1][:count], 0))
