"""`frequency`: the words that arrived, rose, fell or vanished between two spans."""

from collections import Counter

import numpy as np

from ..store.reader import Reader, Slice
from ..store.schema import SliceEntry
from .answer import CONCORDANCE, SUMS, Answer, missing_concordance
from .drift import spans
from .kinds import kind_of_spelling
from .significance import p_values, q_values
from .tested import LEAST_EVIDENCE

# A word has arrived, or vanished, if its rate on one side is this many times that on the other.
_ARRIVAL_RATIO = 50
_ONE_SIDED_95 = 1.645


def frequency(
    reader: Reader, from_: Slice | None, to: Slice, k: int | None, falling: bool, every: bool, max_q: float
) -> Answer:
    """Ranked by the lower 95% bound of the binary logarithm of the ratio of the two rates."""
    sides = spans(reader, from_, to)
    counters = [_counts(reader, entries) for entries in sides]
    words = [word for word, count in (counters[0] + counters[1]).items() if count >= LEAST_EVIDENCE]
    counts = np.array([[counter[word] for word in words] for counter in counters], np.int64)
    tokens = np.array([max(sum(entry.tokens for entry in entries), 1) for entries in sides], float)

    # 1. Turn the counts into numbers of independent uses.
    burstiness = None
    if cause := missing_concordance(reader, sides[0] + sides[1]):
        contexts = sum((_independent_contexts(reader, entries) for entries in sides), Counter[str]())
        independent = counts * np.array([contexts[word] for word in words]) / counts.sum(axis=0)
        sizes, notes = tokens, [f"Templates and threads may inflate these counts: {cause}."]
    else:
        from .meaning.burstiness import Burstiness

        burstiness = Burstiness(reader, sides, words)
        independent = counts * burstiness.original_shares / burstiness.dispersions
        sizes, notes = tokens * burstiness.original_text, burstiness.notes

    # 2. Test those. A word that falls is one that rises when the sides are swapped.
    order = [1, 0] if falling else [0, 1]
    shares = (sizes / sizes.sum())[order, None]
    p_value = p_values(_signed_root_deviance(independent[order], shares))
    q_value = q_values(p_value)
    smoothed = independent[order] + 2 * shares  # as if there were two more uses, spread evenly
    rates = smoothed / shares
    scores = (
        np.log(rates[1] / rates[0]) - _ONE_SIDED_95 * np.sqrt((1 / (smoothed + 0.5)).sum(axis=0))
    ) / np.log(2)

    # 3. List the words.
    places = np.argsort(-scores, kind="stable").tolist()
    if not every:
        places = [place for place in places if q_value[place] <= max_q and not kind_of_spelling(words[place])]
        if burstiness:
            fragments = burstiness.fragments([words[place] for place in places])
            places = [place for place in places if words[place] not in fragments]
    per_million = counts * 1e6 / tokens[:, None]
    rows = [
        {
            "word": words[place],
            "kind": _kind(*per_million[:, place].tolist()),
            "counts": counts[:, place].tolist(),
            "per_million": per_million[:, place].tolist(),
            "score": float(scores[place]),
            "p_value": float(p_value[place]),
            "q_value": float(q_value[place]),
            "test": SUMS if cause else CONCORDANCE,
        }
        for place in places[:k]
    ]
    if not rows:
        verb = "fell" if falling else "rose"
        notes = [
            *notes,
            f"No word {verb} beyond chance, among the {len(words):,} with {LEAST_EVIDENCE} uses or more.",
        ]
    return Answer(rows, notes)


def _counts(reader: Reader, entries: list[SliceEntry]) -> Counter[str]:
    total: Counter[str] = Counter()
    for entry in entries:
        snapshot = reader.load(entry)
        total.update(
            {
                word: count
                for word, count in zip(snapshot.words(), snapshot.counts.tolist(), strict=True)
                if count
            }
        )
    return total


def _independent_contexts(reader: Reader, entries: list[SliceEntry]) -> Counter[str]:
    """From the context sums: the documents in which each word's use was no copy."""
    total: Counter[str] = Counter()
    for entry in entries:
        snapshot = reader.load(entry)
        words, usage = snapshot.words(), snapshot.usage
        pairs = zip(usage.rows.tolist(), usage.contexts.tolist(), strict=True)
        total.update({words[row]: contexts for row, contexts in pairs if row >= 0})
    return total


def _signed_root_deviance(counts: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Standard normal if the counts, (2, words), are divided as the text is. It is positive for a rise."""
    expected = np.maximum(counts.sum(axis=0), 1e-12) * shares
    deviance = 2 * (counts * np.log(np.maximum(counts, 1e-12) / expected)).sum(axis=0)
    return np.sign(counts[1] - expected[1]) * np.sqrt(np.maximum(deviance, 0))


def _kind(before: float, after: float) -> str:
    if after >= before:
        return "arrived" if after >= _ARRIVAL_RATIO * before else "rose"
    return "vanished" if before >= _ARRIVAL_RATIO * after else "fell"
