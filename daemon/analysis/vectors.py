"""`vectors`, `embed` and `contains`: vectors for a program to use, such as a search system."""

import functools
from dataclasses import dataclass

import numpy as np

from ...actors.shared.tokenizer import Tokenizer
from ..errors import DriftvecError, UnknownWordError
from ..store.reader import Reader
from ..store.snapshot import Snapshot
from .answer import Row
from .guessing import Guess, Guesser
from .versions import Version

MOST_GUESSES = 10_000  # distinct spellings in one question
# A word's weight in a text is rank / (rank + this). By Zipf's law, that is the smooth inverse frequency of
# Arora, Liang and Ma (2017), with a = 0.001. Ranks stay meaningful in a slice that has little text.
_HALF_WEIGHT_RANK = 100
_FEW_WORDS = 20  # They are found sooner in a snapshot's own list than a dict of it is made.


@dataclass(frozen=True)
class Vectors:
    matrix: np.ndarray  # float32 (rows, dim)
    rows: list[Row]  # what is known of each vector
    notes: list[str]

    def detailed(self) -> list[Row]:
        return [row | {"vector": own} for row, own in zip(self.rows, self.matrix.tolist(), strict=True)]


def rows_of(reader: Reader, snapshot: Snapshot, words: list[str]) -> list[int | None]:
    """As `Reader.row` finds each."""
    if len(words) <= _FEW_WORDS:
        return [reader.row(snapshot, word) for word in words]
    row_of = _row_of(snapshot)
    return [row_of[word] if word in row_of else row_of.get(reader.tokenizer.term(word)) for word in words]


def of_words(reader: Reader, version: Version, words: list[str], guess: bool) -> Vectors:
    snapshot = version.snapshot
    rows = rows_of(reader, snapshot, words)
    lacking = list(dict.fromkeys(word for word, row in zip(words, rows, strict=True) if row is None))
    if lacking and not guess:
        others = f", and {len(lacking) - 1:,} more are lacking" if len(lacking) > 1 else ""
        cause = reader.unknown(lacking[0], f"slice {snapshot.name}", snapshot)
        raise UnknownWordError(f"{cause}{others}. --guess gives any word a vector")
    guesses = guesses_for(reader, snapshot, lacking)

    matrix, details = np.empty((len(words), snapshot.vectors.shape[1]), np.float32), []
    for place, (word, row) in enumerate(zip(words, rows, strict=True)):
        matrix[place] = guesses[word].vector if row is None else snapshot.vectors[row]
        details.append(
            {
                "word": word,
                "count": 0 if row is None else int(snapshot.counts[row]),
                "guess": row is None,
                "like": guesses[word].like if row is None else [],
                "version": version.name,
            }
        )
    return Vectors(matrix, details, guess_notes(snapshot, lacking))


def of_texts(reader: Reader, version: Version, texts: list[str], guess: bool) -> Vectors:
    """A text's vector is the weighted mean of its words' unit vectors, at length 1, or else all zeros."""
    snapshot, splitter = version.snapshot, _splitter(reader.tokenizer, reader.manifest.settings.phrases)
    row_of = _row_of(snapshot)
    matrix, details = np.zeros((len(texts), snapshot.vectors.shape[1]), np.float32), []

    # 1. Add up the words that the slice has.
    lacking_by_text = []
    for place, text in enumerate(texts):
        terms = splitter.terms(text, row_of)
        rows = np.array([row_of[term] for term in terms if term in row_of], np.int64)
        matrix[place] = _weights(rows) @ snapshot.units(rows)
        lacking_by_text.append([term for term in terms if term not in row_of])
        details.append({"words": len(rows), "guessed": [], "unknown": [], "version": version.name})

    # 2. Add the guesses. A guess weighs as much as the word that it takes most from.
    lacking = list(dict.fromkeys(term for terms in lacking_by_text for term in terms))
    guesses = {
        term: own for term, own in guesses_for(reader, snapshot, lacking if guess else []).items() if own.like
    }
    for place, terms in enumerate(lacking_by_text):
        for own in (guesses[term] for term in terms if term in guesses):
            matrix[place] += _weights(np.array(row_of[own.like[0]])) * own.unit
        for term in dict.fromkeys(terms):
            details[place]["guessed" if term in guesses else "unknown"].append(term)

    lengths = np.linalg.norm(matrix, axis=1, keepdims=True)
    notes = guess_notes(snapshot, list(guesses))
    if empty := np.count_nonzero(lengths == 0):
        notes.append(f"Texts with no known word have a vector of zeros: {empty:,} of {len(texts):,}.")
    return Vectors(matrix / np.maximum(lengths, 1e-30), details, notes)


def guesses_for(reader: Reader, snapshot: Snapshot, words: list[str]) -> dict[str, Guess]:
    """words: distinct ones that the snapshot lacks, as a user spelled them."""
    if len(words) > MOST_GUESSES:
        raise DriftvecError(
            f"one question may need at most {MOST_GUESSES:,} guesses, and this needs {len(words):,}. "
            "Ask for fewer at a time"
        )
    return {word: _guesser(snapshot).guess(reader.tokenizer.term(word)) for word in words}


def guess_notes(snapshot: Snapshot, guessed: list[str]) -> list[str]:
    if not guessed:
        return []
    listed = ", ".join(repr(word[:40]) for word in guessed[:5])
    more = f" and {len(guessed) - 5:,} more" if len(guessed) > 5 else ""
    return [f"Guessed from the spelling, since slice {snapshot.name} lacks it: {listed}{more}."]


def _weights(rows: np.ndarray) -> np.ndarray:
    """A snapshot's rows are in order of frequency."""
    return ((rows + 1) / (rows + 1 + _HALF_WEIGHT_RANK)).astype(np.float32)


class _Splitter:
    """Cuts a text into words and phrases as learning does, for a few texts and without numba."""

    def __init__(self, tokenizer: Tokenizer, phrases: tuple[str, ...]) -> None:
        self._tokenizer = tokenizer
        self._phrases = {tuple(phrase.split(" ")) for phrase in phrases}
        self._longest = max(map(len, self._phrases), default=0)

    def terms(self, text: str, known: dict[str, int]) -> list[str]:
        """Where several phrases start at one word, the longest that is `known` is taken."""
        pieces = self._tokenizer.clean(text.encode(errors="replace")).decode().split()
        words = [word for piece in pieces for word in self._tokenizer.words(piece)]
        if not self._phrases:
            return words
        terms, start = [], 0
        while start < len(words):
            runs = (tuple(words[start : start + length]) for length in range(self._longest, 1, -1))
            phrases = (run for run in runs if run in self._phrases and "_".join(run) in known)
            run = next(phrases, (words[start],))
            terms.append("_".join(run))
            start += len(run)
        return terms


# Each of these takes longer to make than a question takes to answer, so the last two are kept.
_splitter = functools.lru_cache(2)(_Splitter)
_guesser = functools.lru_cache(2)(Guesser)


@functools.lru_cache(2)
def _row_of(snapshot: Snapshot) -> dict[str, int]:
    return {word: row for row, word in enumerate(snapshot.words())}
