"""Joining kept passages, and taking some of them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...kernels.passages import renumber
from ...kernels.runs import gather_runs
from ..shared.messages import State, Texts
from ..shared.runs import joined_bounds
from ..text.words import Words
from .stored import FACTS, Kept, StoredConcordance, concordance_arrays

_WHOLE_FACTS = np.dtype((np.void, FACTS.itemsize))  # numpy copies these far faster than field by field


def joined(parts: Sequence[Kept]) -> Kept:
    """The passages of one or more parts, in turn."""
    words, tokens = Words.spelled(parts[0].words), [parts[0].tokens]
    for part in parts[1:]:
        own = Words.spelled(part.words)
        places = words.find(own)
        new = np.flatnonzero(places < 0)
        places[new] = len(words) + np.arange(len(new))
        words += own.take(new)
        tokens.append(places.astype(np.int32).take(part.tokens))
    return Kept(
        words=words.spellings.tobytes(),
        tokens=np.concatenate(tokens),
        capitals=np.concatenate([part.capitals for part in parts]),
        bounds=joined_bounds([part.bounds for part in parts]),
        facts=np.concatenate([part.facts.view(_WHOLE_FACTS) for part in parts]).view(FACTS),
        texts=_joined_texts([part.texts for part in parts]),
        ids=_joined_texts([part.ids for part in parts]),
        fields=_joined_texts([part.fields for part in parts]),
    )


def _joined_texts(parts: Sequence[Texts]) -> Texts:
    return Texts(
        np.concatenate([part.utf8 for part in parts]), joined_bounds([part.bounds for part in parts])
    )


def taken(kept: Kept, is_wanted: np.ndarray) -> Kept:
    """The passages for which `is_wanted`, bool (passages,), is true. Words that they lack stay listed."""
    if is_wanted.all():
        return kept
    tokens, bounds = _runs(kept.tokens, kept.bounds, is_wanted)
    capitals, _ = _runs(kept.capitals, kept.bounds, is_wanted)
    texts, ids, fields = (taken_texts(own, is_wanted) for own in (kept.texts, kept.ids, kept.fields))
    facts = kept.facts.view(_WHOLE_FACTS)[is_wanted].view(FACTS)
    return Kept(kept.words, tokens, capitals, bounds, facts, texts, ids, fields)


def taken_texts(texts: Texts, which: np.ndarray) -> Texts:
    """which: their numbers, or a bool for each."""
    return Texts(*_runs(texts.utf8, texts.bounds, which))


def _runs(values: np.ndarray, bounds: np.ndarray, which: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The values and bounds of some runs. which: their numbers, or a bool for each run."""
    return gather_runs(values, bounds[:-1][which], bounds[1:][which])


def renumbered(kept: Kept) -> Kept:
    """With only the words that occur, in the order in which they first do.

    The result depends on the passages alone, and not on the steps in which they were joined and taken.
    """
    words = Words.spelled(kept.words)
    tokens, old_places = renumber(kept.tokens, len(words))
    return replace(kept, words=words.take(old_places).spellings.tobytes(), tokens=tokens)


def in_order_of_time(kept: Kept) -> tuple[Kept, np.ndarray]:
    """The passages by their dates, with their documents and words numbered anew, and their old indexes."""
    order = np.argsort(kept.facts["time"], kind="stable")
    facts = kept.facts[order]
    facts["document"] = np.cumsum(np.diff(facts["document"], prepend=facts["document"][:1]) != 0)
    tokens, bounds = _runs(kept.tokens, kept.bounds, order)
    capitals, _ = _runs(kept.capitals, kept.bounds, order)
    texts, ids, fields = (taken_texts(own, order) for own in (kept.texts, kept.ids, kept.fields))
    return renumbered(Kept(kept.words, tokens, capitals, bounds, facts, texts, ids, fields)), order


def arrays_without(concordance: StoredConcordance, is_unwanted: np.ndarray) -> State:
    """The arrays of a concordance without some passages, and without the words that only those had."""
    kept = renumbered(taken(concordance.kept(), ~is_unwanted))
    return concordance_arrays(kept, concordance.chances[~is_unwanted], concordance.is_repeat[~is_unwanted])
