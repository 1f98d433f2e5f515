"""Alerts on frequency alone: words that arrive in a burst, and posts from a template."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ...actors.evidence.stored import StoredConcordance
from ...actors.shared.runs import take_runs
from ..analysis.answer import Row
from ..analysis.examples import example
from ..analysis.kinds import kind_of_spelling
from ..analysis.tested import LEAST_EVIDENCE
from ..store.alert_log import Alert
from .kinds import BURST, TEMPLATE
from .look import FALSE_ALERT_CHANCE, LEAST_BASELINE_SLICES, MOST_ALERTS, Look, threshold
from .recent import Totals
from .rises import Rises

_LEAST_RISE = 10  # times the baseline's rate
_EXAMPLES = 3
# A template has at least so many repeats. Its words are those in most of them.
_LEAST_REPEATS, _TEMPLATE_SHARE = 20, 0.5
_MOST_TEMPLATE_WORDS = 200


@dataclass(frozen=True)
class _Rise:
    word: str
    score: float
    start: int  # the place of the baseline's first slice
    onset: int
    counts: list[int]  # in the baseline, and from the onset on

    def alert(self, look: Look, kind: str, words: list[str], passages: np.ndarray) -> Alert:
        """passages: places in the newest slice, of which a few are shown."""
        shown = np.unique(np.linspace(0, len(passages) - 1, _EXAMPLES).astype(int))
        examples: list[Row] = [
            example(look.reader, look.entries[-1], int(place), self.word) for place in passages[shown]
        ]
        return Alert(
            **look.names(self.start, self.onset),
            word=self.word,
            kind=kind,
            score=self.score,
            counts=self.counts,
            words=words,
            examples=examples,
        )


def burst_alerts(look: Look, totals: Totals, alerted: Mapping[str, int]) -> list[Alert]:
    """alerted: as for `Look.baseline_starts`."""
    concordance, alerts = look.reader.concordance(look.entries[-1]), []
    for rise in _rises(look, totals, totals.originals, alerted):
        if len(alerts) == MOST_ALERTS:
            break
        if not kind_of_spelling(rise.word):
            passages = concordance.passages_with(rise.word)
            if len(passages := passages[~concordance.is_repeat[passages]]):
                alerts.append(rise.alert(look, BURST, [], passages))
    return alerts


def template_alerts(look: Look, totals: Totals, alerted: Mapping[str, int]) -> list[Alert]:
    """One for each template, however many of its words rose among the repeats."""
    concordance, alerts = look.reader.concordance(look.entries[-1]), []
    is_unexplained, explained = concordance.is_repeat.copy(), set(alerted)
    for rise in _rises(look, totals, totals.repeats, alerted):
        if len(alerts) == MOST_ALERTS:
            break
        passages = concordance.passages_with(rise.word)
        passages = passages[is_unexplained[passages]]
        if (1 / concordance.chances[passages]).sum() < _LEAST_REPEATS:
            continue
        is_unexplained[passages] = False
        words = _shared_words(concordance, passages)
        # A word that fills a gap in a known template may rise later than the template did.
        if words and len(explained.intersection(words)) <= _TEMPLATE_SHARE * len(words):
            alerts.append(rise.alert(look, TEMPLATE, words, passages))
            explained.update(words)
    return alerts


def _shared_words(concordance: StoredConcordance, passages: np.ndarray) -> list[str]:
    """The words that most of the passages have, in the order in which they first come."""
    is_chosen = np.zeros(len(concordance), bool)
    is_chosen[passages] = True
    tokens, bounds = take_runs(concordance.tokens.astype(np.int32), concordance.bounds, is_chosen)
    owners = np.repeat(np.arange(len(passages)), np.diff(bounds))
    passages_with = np.bincount(np.unique(owners << 32 | tokens) & 0xFFFFFFFF)
    shared = dict.fromkeys(tokens[passages_with[tokens] > _TEMPLATE_SHARE * len(passages)].tolist())
    spellings = concordance.spaced_words().decode().split(" ")
    return [spellings[token] for token in shared][:_MOST_TEMPLATE_WORDS]


def _rises(look: Look, totals: Totals, counts: np.ndarray, alerted: Mapping[str, int]) -> list[_Rise]:
    """The words whose rate has risen far and beyond chance, the surest first, each with its likeliest onset.

    counts: `totals.originals` or `totals.repeats`.
    """
    starts = look.baseline_starts(totals.words, alerted)
    all_rises = Rises(look, totals, counts, starts)
    before, after = all_rises.before, all_rises.after
    is_far = all_rises.are_at_least(_LEAST_RISE) & (after >= LEAST_EVIDENCE * all_rises.dispersions)
    has_baseline = np.array(look.onsets)[:, None] - starts >= LEAST_BASELINE_SLICES
    scores = np.where(is_far & has_baseline, all_rises.scores, 0)

    risen = np.flatnonzero(scores.max(axis=0) >= threshold(FALSE_ALERT_CHANCE, scores.size))
    rises = [
        _Rise(
            word,
            float(scores[best, row]),
            int(starts[best, row]),
            look.onsets[best],
            [round(before[best, row]), round(after[best, row])],
        )
        for word, row, best in zip(totals.words.take(risen), risen, scores.argmax(axis=0)[risen], strict=True)
    ]
    return sorted(rises, key=lambda rise: -rise.score)
