"""What the live page asks beyond the reading commands."""

from itertools import islice

import numpy as np

from ..analysis.answer import Row
from ..errors import UnknownWordError
from ..store.reader import Reader

_COMPLETIONS = 10
# The map has so many neighbours, from each of so many slices.
_NEIGHBOURS, _SLICES = 6, 6


def find(reader: Reader, word: str) -> Row:
    """How the store spells what a reader typed, or else what they may have meant."""
    try:
        return {"word": reader.spelling(word)}
    except UnknownWordError:
        near = reader.snapshot("latest").near_spellings(reader.tokenizer.term(word))
        reason = f"“\u2068{word}\u2069” was not used in this text, or too rarely to be learned."
        return {"word": None, "reason": reason, "near": near}


def completions(reader: Reader, start: str) -> list[str]:
    """The commonest words that start so."""
    term = reader.tokenizer.term(start)
    words = (word for word in reader.snapshot("latest").words() if word.startswith(term))
    return list(islice(words, _COMPLETIONS))


def word_map(reader: Reader, word: str, span: str) -> Row:
    """A word's vector in each slice that used it, and those of some words that were near it."""
    path, used = [], []
    for entry, snapshot, (row,) in reader.slices_with(reader.span(span), word):
        if snapshot.count(row):
            path.append({"slice": entry.name, "vector": snapshot.unit(row).tolist()})
            used.append((entry, row))
    others = {}
    for place in np.linspace(0, len(used) - 1, min(_SLICES, len(used))).round().astype(int):
        entry, row = used[place]
        snapshot = reader.load(entry)
        for near in snapshot.neighbours(np.array([row]), _NEIGHBOURS)[0].tolist():
            others[snapshot.word(near)] = snapshot.unit(near).tolist()
    return {
        "path": path,
        "others": [{"word": name, "vector": vector} for name, vector in others.items()],
    }
