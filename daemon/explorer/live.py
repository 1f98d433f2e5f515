"""What the live page asks beyond the reading commands."""

from itertools import islice
from typing import TypeVar

import numpy as np

from ..analysis.answer import Row
from ..errors import UnknownWordError
from ..store.reader import Reader

_COMPLETIONS = 10
# The map has so many neighbours, from each of so many slices.
_NEIGHBOURS, _SLICES = 6, 6
# Of nearest words. The widest page has room for the most.
_LEAST_COLUMNS, _MOST_COLUMNS = 6, 13

Item = TypeVar("Item")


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
    for entry, row in _spread(used, _SLICES):
        snapshot = reader.load(entry)
        for near in snapshot.neighbours(np.array([row]), _NEIGHBOURS)[0].tolist():
            others[snapshot.word(near)] = snapshot.unit(near).tolist()
    return {
        "path": path,
        "others": [{"word": name, "vector": vector} for name, vector in others.items()],
    }


def nearest_words(reader: Reader, word: str, span: str) -> list[Row]:
    """The word's nearest words in some of the slices that used it.

    A slice's first question is slow, so all words show the same slices if enough of those have used them.
    """
    from .nearest import nearest_rows  # It loads numba, which the server's own process does without.

    entries = reader.span(span)
    rows = {
        entry: row for entry, snapshot, (row,) in reader.slices_with(entries, word) if snapshot.count(row)
    }
    chosen = [entry for entry in _spread(entries, _MOST_COLUMNS) if entry in rows]
    if len(chosen) < _LEAST_COLUMNS:
        chosen = _spread(list(rows), _LEAST_COLUMNS)
    columns = []
    for entry in chosen:
        [nearest] = nearest_rows(reader, entry, np.array([rows[entry]])).tolist()
        columns.append({"slice": entry.name, "words": list(map(reader.load(entry).word, nearest))})
    return columns


def _spread(items: list[Item], most: int) -> list[Item]:
    """At even steps, from the first to the last."""
    places = np.linspace(0, len(items) - 1, min(most, len(items)))
    return [items[round(place)] for place in places.tolist()]
