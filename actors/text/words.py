"""A list of words, held as bytes. With Python's strings and dicts, the ingest actor takes thrice as long."""

import functools
import secrets
import string
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from ...kernels.words import find_words, hash_table, take_words, word_keys

# Unpredictable, so that no text can be written to collide in the hash table. It has no effect on a result.
_SEED = np.uint64(secrets.randbits(64))
_IS_LETTER = np.isin(np.arange(256), list(f" _{string.ascii_letters}".encode()))


@dataclass(frozen=True)
class Words:
    """It never changes, and never leaves its process.

    >>> words = Words.of(["red", "grün", "b2"])
    >>> words.find(Words.of(["b2", "blue"])).tolist(), list(words.take(np.array([1, 0])))
    ([2, -1], ['grün', 'red'])
    """

    spellings: np.ndarray  # uint8: the words in UTF-8, each followed by a space
    starts: np.ndarray  # int64 (words + 1,)
    keys: np.ndarray  # uint64 (words,)

    @classmethod
    def of(cls, words: Iterable[str]) -> "Words":
        return cls.spelled(" ".join([*words, ""]).encode())

    @classmethod
    def spelled(cls, text: bytes) -> "Words":
        """From words that are each followed by a space."""
        spellings = np.frombuffer(text, np.uint8)
        keys, starts = word_keys(spellings, int(np.count_nonzero(spellings == ord(" "))), _SEED)
        return cls(spellings.copy(), starts, keys)

    def __len__(self) -> int:
        return len(self.keys)

    def __iter__(self) -> Iterator[str]:
        return iter(self.spellings.tobytes().decode().split(" ")[:-1])

    def __add__(self, other: "Words") -> "Words":
        starts = np.concatenate([self.starts[:-1], other.starts + len(self.spellings)])
        spellings = np.concatenate([self.spellings, other.spellings])
        return Words(spellings, starts, np.concatenate([self.keys, other.keys]))

    def take(self, places: np.ndarray) -> "Words":
        return Words(*take_words(self.spellings, self.starts, places), self.keys[places])

    @functools.cached_property
    def _slots(self) -> np.ndarray:
        return hash_table(self.keys, 4 << len(self).bit_length())

    def find(self, wanted: "Words") -> np.ndarray:
        """int64: each wanted word's place here, or -1."""
        own = self.spellings, self.starts, self.keys
        return find_words(self._slots, *own, wanted.spellings, wanted.starts, wanted.keys)

    def among(self, others: "Words") -> np.ndarray:
        """int64: the places of those words that `others` has."""
        places = self.find(others) if len(others) else np.zeros(0, np.int64)
        return places[places >= 0]

    def are_alphabetic(self) -> np.ndarray:
        """bool (words,). An underscore, which joins a phrase, counts as a letter."""
        verdicts = np.logical_and.reduceat(_IS_LETTER[self.spellings], self.starts[:-1])
        beyond_ascii = np.flatnonzero(np.maximum.reduceat(self.spellings, self.starts[:-1]) > 127)
        verdicts[beyond_ascii] = list(map(_is_alphabetic, self.take(beyond_ascii)))
        return verdicts


def _is_alphabetic(word: str) -> bool:
    # `str.isalpha` alone would turn away every script that writes its vowels as combining marks.
    return word.isalpha() or all(letter == "_" or unicodedata.category(letter)[0] in "LM" for letter in word)
