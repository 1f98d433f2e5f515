"""The sampler actor: the stateless work of a round, which any number of them can share."""

import functools
import secrets
import string
from typing import Any

import numpy as np

from ..kernels.edges import cooccurrences, counted
from ..kernels.pieces import expand_pieces, number_pieces
from .objectives.protocol import objective_of
from .shared.messages import Chunk, Codes, Edges, Replay, Round, Texts
from .shared.settings import Settings
from .shared.tokenizer import MAX_WORD_LENGTH, Tokenizer
from .text.phrases import Phrases

_CACHED_PIECES = 1 << 16
# Every tokenizer leaves a short piece alone if it is made of these.
_IS_PLAIN = np.isin(np.arange(256), list(f" {string.ascii_lowercase}{string.digits}".encode()))


class Sampler:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._objective = objective_of(settings)
        self._tokenizer = Tokenizer.of(settings)
        self._phrases = Phrases(settings.phrases)
        self._cached_respell = functools.lru_cache(_CACHED_PIECES)(self._respell)
        # Unpredictable, so that no text can be written to collide in the hash table.
        self._hash_key = np.uint64(secrets.randbits(64))

    def tokenize(self, texts: Texts) -> Chunk:
        pieces, bounds, spellings, starts = number_pieces(texts.utf8, texts.bounds, self._hash_key)
        lengths = np.diff(starts)
        is_plain = np.logical_and.reduceat(_IS_PLAIN[spellings], starts[:-1]) & (lengths <= MAX_WORD_LENGTH)
        in_plain = np.repeat(is_plain, lengths)
        respelled = [
            self._cached_respell(piece) if len(piece) <= MAX_WORD_LENGTH else self._respell(piece)
            for piece in spellings[~in_plain].tobytes().split()
        ]
        # A second text, with one document for each distinct piece, gives the distinct words.
        sizes = np.concatenate([[0], lengths[is_plain], np.fromiter(map(len, respelled), np.int64)])
        second = Texts(
            np.frombuffer(spellings[in_plain].tobytes() + b"".join(respelled), np.uint8), sizes.cumsum()
        )
        second.bounds.flags.writeable = texts.bounds.flags.writeable  # or numba would compile it twice
        words, word_bounds, spellings, _ = number_pieces(second.utf8, second.bounds, self._hash_key)
        document_of = np.where(is_plain, is_plain.cumsum(), is_plain.sum() + (~is_plain).cumsum()) - 1
        tokens, bounds = expand_pieces(document_of[pieces], bounds, words, word_bounds)
        return self._phrases.join(Chunk(spellings.tobytes().decode(), np.bincount(tokens), tokens, bounds))

    def _respell(self, piece: bytes) -> bytes:
        return " ".join(self._tokenizer.words(piece.decode())).encode()

    def count_edges(self, round_: Round) -> Edges:
        keys = cooccurrences(round_.ids, round_.bounds, round_.is_node, self._settings.window)
        return Edges(*counted(keys, len(round_.counts)))

    def sample(
        self, round_: Round, replay: Replay | None, codes: Codes | None, bundles: list[range]
    ) -> list[Any]:
        """For each bundle of groups its plans, then for each its columns of samples, by output group."""
        plans, columns = self._objective.sample(round_, replay, codes)
        return [
            *([plans[group] for group in groups] for groups in bundles),
            *({group: columns[group] for group in groups} for groups in bundles),
        ]
