"""The ingest actor: the one owner of the map from words to rows."""

import math
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from ..kernels.words import STORED, word_keys
from .evidence.stored import StoredConcordance
from .shared.messages import Chunk, Lexicon, Round, State, Statistics
from .shared.runs import take_runs
from .shared.settings import Settings
from .shared.tokenizer import Tokenizer
from .text.buffer import SliceBuffer
from .text.vocabulary import Vocabulary
from .text.words import Words

# Searching the buffer for more erased passages than this would take long, so it is emptied instead.
_MOST_EXCERPTS = 500


def rounds_for(tokens: int, settings: Settings) -> int:
    """How many rounds a further pass over so many tokens takes."""
    return math.ceil(tokens / settings.round_tokens)


class Ingest:
    """Turns tokenised chunks into rounds of row ids, and keeps them for further passes.

    With --no-examples it keeps only the last round, and leaves that out of its checkpoint.
    """

    def __init__(self, settings: Settings, watch: Collection[str] = ()) -> None:
        """watch: words that are never evicted from the vocabulary."""
        self._settings = settings
        self._stop_words = Words.of(Tokenizer.of(settings).words(" ".join(settings.stop_words)))
        self._vocabulary = Vocabulary(settings.max_vocab, settings.count_half_life, frozenset(watch))
        self._alphabetic = np.zeros(settings.max_vocab, bool)
        self._buffer = SliceBuffer(settings.buffer_tokens, settings.max_vocab)
        self._tokens_in_all = self._tokens_in_slice = 0
        self._tokens_read = 0  # since this actor started, for the monitoring

    def start_from(self, spellings: np.ndarray) -> None:
        """Give the first rows to words whose vectors are known already.

        spellings: uint8, the words in UTF-8 with spaces between them.
        """
        self._vocabulary.start_from(Words.spelled(spellings.tobytes() + b" "), self._settings.min_count)
        self._note_alphabetic(np.arange(len(self._vocabulary.words)))

    def admit(self, number: int, chunk: Chunk, is_late: np.ndarray | None = None) -> Round:
        """Count a chunk's words, give rows to the new ones, and return its text as round `number`.

        is_late: as in `Round`.
        """
        words = Words.spelled(chunk.words.encode())
        if self._settings.examples:
            rows, fresh = self._vocabulary.admit(words, chunk.counts)
        else:
            # Rows in the order of the text would spell out its new words.
            order = np.argsort(word_keys(words.spellings, len(words), STORED)[0])
            rows = np.empty(len(words), np.int32)
            rows[order], fresh = self._vocabulary.admit(words.take(order), chunk.counts[order])
            self._buffer.clear()
        self._note_alphabetic(fresh)
        ids = rows.take(chunk.tokens)
        round_ = replace(self._round(number, ids, chunk.bounds, len(ids), fresh), is_late=is_late)
        if is_late is not None:
            self._vocabulary.count_as_late(take_runs(ids, chunk.bounds, is_late)[0])
        self._tokens_in_all += len(ids)
        self._tokens_in_slice += round_.tokens_on_time
        self._tokens_read += len(ids)
        if self._settings.passes > 1:
            self._buffer.add(ids, chunk.bounds, fresh)
        return round_

    def erase_words(self, rows: np.ndarray) -> None:
        """Their rows get names that no text has, and no counts. So they are hidden, and the first evicted."""
        state, words = self._vocabulary.state(), list(self._vocabulary.words)
        for row in rows.tolist():
            words[row] = f"\t{row}"
        for name in state.keys() - {"words"}:
            state[name][rows] = 0
        self._vocabulary.restore(state | {"words": Words.of(words).spellings})
        self._buffer.forget_rows(rows)

    def erase_documents(self, concordance: StoredConcordance, passages: np.ndarray) -> None:
        """Keep the documents of some of the open slice's passages from its further passes.

        Unless the concordance has all the text that waits, they cannot be told apart, and all documents go.
        """
        excerpts = None
        is_whole = len(concordance.tokens) == self._tokens_in_slice and not self._vocabulary.has_late_text
        if is_whole and len(passages) <= _MOST_EXCERPTS:
            rows = self._vocabulary.words.find(Words.spelled(concordance.spaced_words()))
            tokens, bounds = concordance.tokens, concordance.bounds
            excerpts = [rows[tokens[bounds[passage] : bounds[passage + 1]]] for passage in passages]
        self._buffer.forget_documents(excerpts)

    def buffered_tokens(self) -> int:
        """How many tokens one further pass over the open slice takes."""
        return len(self._buffer)

    def revisit(self, number: int, index: int) -> Round:
        """One round of a further pass, which counts no word again. index: below `rounds_for` the buffer."""
        ids, bounds = self._buffer.part(index, rounds_for(len(self._buffer), self._settings))
        return self._round(number, ids, bounds, 0, np.zeros(0, np.int64))

    def tokens(self) -> list[int]:
        """Two counts of tokens: those of the whole stream, and those of the open slice."""
        return [self._tokens_in_all, self._tokens_in_slice]

    def lexicon(self, most: int | None = None) -> Lexicon:
        """The words that have reached `min_count`, or only the `most` frequent of them."""
        return self._vocabulary.lexicon(self._settings.min_count, most)

    def close_slice(self) -> None:
        self._vocabulary.start_slice()
        self._buffer.clear()
        self._tokens_in_slice = 0

    def statistics(self) -> Statistics:
        return {
            "tokens_total": self._tokens_read,
            "words_admitted_total": self._vocabulary.admissions,
            "words_evicted_total": self._vocabulary.evictions,
            "vocabulary_words": len(self._vocabulary.words),
        }

    def state(self) -> State:
        buffer = self._buffer if self._settings.examples else SliceBuffer(capacity=1, rows=1)
        return self._vocabulary.state() | buffer.state() | {"tokens": np.array(self.tokens(), np.int64)}

    def restore(self, state: State) -> None:
        self._vocabulary.restore(state)
        self._buffer.restore(state)
        self._tokens_in_all, self._tokens_in_slice = state["tokens"].tolist()
        self._note_alphabetic(np.arange(len(self._vocabulary.words)))

    def _note_alphabetic(self, rows: np.ndarray) -> None:
        self._alphabetic[rows] = self._vocabulary.words.take(rows).are_alphabetic()

    def _round(
        self, number: int, ids: np.ndarray, bounds: np.ndarray, new_tokens: int, fresh: np.ndarray
    ) -> Round:
        vocabulary = self._vocabulary
        # The graphs take only words of letters, and no stop word, whether found by frequency or given.
        is_node = self._alphabetic[: len(vocabulary.words)].copy()
        is_node[vocabulary.frequent_rows()] = False
        is_node[vocabulary.words.among(self._stop_words)] = False
        return Round(number, ids, bounds, new_tokens, fresh, vocabulary.decayed.copy(), is_node)
