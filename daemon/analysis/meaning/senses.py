"""`senses`: a word's senses, with their shares of its uses in each slice."""

import numpy as np

from ....kernels.moments import TOPIC, TOPIC_SHARE
from ..answer import Answer, Row
from .clusters import unit_rows
from .evidence import best_examples, typical_words
from .measuring import construction_shares
from .mixture import fit_mixture
from .series import Series

_USES_FOR_EACH_SENSE = 10
# A text tends to keep to one sense of a word (Gale, Church and Yarowsky 1992). So the mean topic of a
# document's other uses is added to that of each, with this weight.
_DOCUMENT_WEIGHT = 0.7
_SHOWN_WORDS, _EXAMPLES = 8, 3


def senses(series: Series, word: str, most: int) -> Answer:
    """The senses are numbered from the commonest. In a share, the uses in one document count as one."""
    uses = series.uses([word])
    every_use = uses.of_word(0)
    if not len(every_use):
        return Answer([], [f"The store keeps no use of {word!r} there."])
    slices, contexts = uses.parts[uses.passages], uses.contexts(every_use)
    _, documents, sizes = np.unique(
        uses.origins["document"][uses.passages], return_inverse=True, return_counts=True
    )

    # A fixed phrase or one long text is not to get a sense of its own.
    weights = construction_shares(uses) / np.sqrt(sizes[documents])
    count = max(min(most, len(every_use) // _USES_FOR_EACH_SENSE), 1)
    mixture = fit_mixture(_with_documents(contexts, documents, sizes), weights, slices, count)
    labels, fits = mixture.memberships.argmax(axis=1), unit_rows(contexts) @ mixture.centres.T

    # A cluster that is the likeliest for no use is no sense.
    found = np.unique(labels)
    totals = np.array(
        [np.bincount(slices, own * uses.weights / sizes[documents]) for own in mixture.memberships.T[found]]
    )
    used = np.flatnonzero(totals.sum(axis=0))
    names = [series.entries[index].name for index in used]
    shares = totals[:, used] / totals[:, used].sum(axis=0)

    rows: list[Row] = []
    shown: set[str] = set()
    for place in np.argsort(-totals.sum(axis=1), kind="stable"):
        label = found[place]
        members = every_use[labels == label]
        # The best passage is near its own sense, and far from the next.
        margins = fits[members, label] - np.delete(fits[members], label, axis=1).max(axis=1, initial=0) / 2
        rows.append(
            {
                "sense": len(rows) + 1,
                "words": typical_words(uses, members, every_use[labels != label], _SHOWN_WORDS),
                "uses": len(members),
                "shares": dict(zip(names, shares[place].tolist(), strict=True)),
                "examples": best_examples(series.reader, uses, members, margins, _EXAMPLES, shown),
            }
        )
    return Answer(
        rows, [f"{len(every_use)} uses are too few to tell more senses apart."] if count < most else []
    )


def _with_documents(contexts: np.ndarray, documents: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The contexts at length 1, each with some of the topic of the other uses in its document.

    documents: integers (uses,), places in `sizes`, which has each document's number of uses.
    """
    topics = contexts[:, :TOPIC]
    sums = np.zeros((len(sizes), TOPIC), np.float32)
    np.add.at(sums, documents, topics)
    others = (sums[documents] - topics) / np.maximum(sizes[documents] - 1, 1)[:, None]
    blended = unit_rows(topics + _DOCUMENT_WEIGHT * others) * TOPIC_SHARE**0.5
    return unit_rows(np.hstack([blended, contexts[:, TOPIC:]], dtype=np.float32))
