"""Alerts on meaning: whether the contexts of the screen's candidates have changed, and in which way."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from ...kernels.moments import CONTEXT
from ...kernels.screening import USES
from ..analysis.cohorts import Cohort, Side
from ..analysis.kinds import PHRASE, SENSE, kind_of_spelling
from ..analysis.meaning.comparison import MeaningComparison
from ..analysis.meaning.courses import LEAST_CHANGE
from ..analysis.meaning.difference import Difference
from ..analysis.meaning.measuring import measure
from ..analysis.meaning.shared_drift import LEAST_WORDS, less_predicted, precisions
from ..analysis.meaning.sides import Sides
from ..analysis.meaning.slice_text import SliceText
from ..analysis.meaning.uses import Gatherer
from ..analysis.tested import LEAST_EVIDENCE
from ..store.alert_log import Alert
from ..store.reader import span_name
from .kinds import OF_MEANING
from .look import MOST_ALERTS, Look
from .recent import Totals
from .screen import Candidates, screen

# With more uses from the onset on, the slight drift that all real language has would be significant.
_MOST_USES = 400
# A change is spread over many contexts if it still has this score when each construction counts once.
_SPREAD_SCORE = 2.0
# These bound a look's time. What words did together is learned from a sample of them.
_MOST_GROUPS, _MOST_DESCRIBED_GROUPS = 6, 3
_WORDS_FOR_SHARED_DRIFT, _WORDS_BESIDE_DESCRIBED = 1500, 100


def meaning_alerts(look: Look, totals: Totals, alerted: Mapping[str, int]) -> list[Alert]:
    """alerted: as for `Look.baseline_starts`."""
    groups = screen(look, totals, alerted)[:_MOST_GROUPS]
    if not groups:
        return []
    texts, words = totals.texts, totals.words.take(np.concatenate([group.rows for group in groups]))
    space = texts[0].space.with_words(words)  # A candidate may be newer than the vectors.
    texts = [replace(text, space=space) for text in texts]
    changed = [(group, scores) for group in groups if (scores := _changed(totals, texts, group))]
    alerts = [
        alert
        for group, scores in changed[:_MOST_DESCRIBED_GROUPS]
        for alert in _described(look, group, scores)
    ]
    watch = look.reader.manifest.watch
    return sorted(alerts, key=lambda alert: (alert.word not in watch, -alert.score))[:MOST_ALERTS]


def _changed(totals: Totals, texts: list[SliceText], group: Candidates) -> dict[str, float]:
    """The scores of the words that reach their thresholds, both as they are and less the shared drift."""
    space, words = texts[0].space, totals.words.take(group.rows)
    recent_uses = totals.originals[-1, group.rows, 0] - totals.originals[group.onset, group.rows, 0]
    gatherer = Gatherer(space, space.numbers(words))
    for place in range(group.start, len(texts)):
        gatherer.add(texts[place], int(place >= group.onset), np.minimum(_MOST_USES / recent_uses, 1))
    measures = measure(gatherer.finish(), np.zeros((2, CONTEXT), np.float32), discounts_constructions=False)
    difference = Difference(measures.moments[:, 0], measures.moments[:, 1])

    scores = np.where(difference.is_testable, difference.scores(difference.move, measures.concentrations), 0)
    if (scores >= group.thresholds).any():
        own_moves = difference.move - _shared_drift(totals, group)
        scores = np.minimum(scores, difference.scores(own_moves, measures.concentrations))
    return {
        word: float(score)
        for word, score, least in zip(words, scores, group.thresholds, strict=True)
        if score >= least and not kind_of_spelling(word)
    }


def _shared_drift(totals: Totals, group: Candidates) -> np.ndarray:
    """(candidates, 64): the moves that all words' and their topics' moves predict for them."""
    first, middle, last = totals.contexts[[group.start, group.onset, -1]]
    before, after = middle - first, last - middle
    is_other = np.minimum(before[:, USES], after[:, USES]) >= LEAST_EVIDENCE
    is_other[group.rows] = False
    others = np.flatnonzero(is_other)
    if len(others) < LEAST_WORDS:
        return np.zeros((len(group.rows), CONTEXT))
    rows = np.concatenate([group.rows, others[:: max(len(others) // _WORDS_FOR_SHARED_DRIFT, 1)]])

    means_before, means_after = (side[rows, :CONTEXT] / side[rows, USES, None] for side in (before, after))
    moves, weights = means_after - means_before, precisions(1 / before[rows, USES] + 1 / after[rows, USES])
    with threadpool_limits(1):  # as in `Space`
        left = less_predicted(moves - weights @ moves, means_before, weights)
    return (moves - left)[: len(group.rows)]


def _described(look: Look, group: Candidates, scores: dict[str, float]) -> Iterator[Alert]:
    """The comparison of `drift` gives each word's kind and its evidence."""
    spans, words = (look.entries[group.start : group.onset], look.entries[group.onset :]), list(scores)
    sides = Sides(look.reader, [Side(span_name(span), span, Cohort()) for span in spans], asked=words)
    tested = MeaningComparison(look.reader, sides, words, is_plain=False, other_words=_WORDS_BESIDE_DESCRIBED)
    for place, (word, kind) in enumerate(zip(tested.words, tested.kinds, strict=True)):
        if word not in scores or kind not in OF_MEANING or tested.change[place] < LEAST_CHANGE:
            continue
        evidence = tested.evidence(place)
        yield Alert(
            **look.names(group.start, group.onset),
            word=word,
            kind=PHRASE if kind == SENSE and tested.significance[place] < _SPREAD_SCORE else kind,
            score=scores[word],
            change=float(tested.change[place]),
            counts=tested.documents[:, place].tolist(),
            words=evidence["after"],
            examples=evidence["examples"]["after"],
            baseline_examples=evidence["examples"]["before"],
        )
