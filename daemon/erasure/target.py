"""What one request erases: which documents, and which spellings."""

import json
import re
from collections.abc import Iterable

import numpy as np
import regex

from ...actors.evidence.stored import StoredConcordance
from ...actors.shared.origin import Origin
from ...actors.shared.tokenizer import Tokenizer
from ..config.options import Options
from ..errors import DriftvecError
from ..records.details import DetailReader, encodable
from ..records.fields import folded
from ..store.schema import Erased, Manifest
from .hashes import ErasedDocuments, hashed
from .requests import Request

MOST_ITEMS = 10_000
# A word counts wherever no letter or digit touches it: in @jane, jane's, jane_doe or a URL, but not in janet.
# The `don` of `don't` is no word of its own.
_BEFORE = r"(?<![\p{L}\p{M}\p{N}])(?<![\p{L}]['\u2019])"
_AFTER = r"(?![\p{L}\p{M}\p{N}])(?!['\u2019](?!s\b)\p{L})"
_BETWEEN_CELLS = re.compile(r"""[,;\t|"':{}\[\]]""")


class Target:
    def __init__(self, request: Request, manifest: Manifest) -> None:
        settings, fields = manifest.settings, manifest.record_fields
        _check_size(request)
        self._ids = [encodable(id_.strip()) for id_ in request.ids]
        self._where = _conditions(request.where, fields.keep_field)
        self._has_own_ids = bool(fields.id_field)
        self.documents = ErasedDocuments(hashed(self._ids, [], self._where))
        self.has_conditions = bool(self._where)
        self._details = DetailReader(Options(id_field=fields.id_field, keep_field=fields.keep_field))

        tokenizer = Tokenizer.of(settings)
        for word in request.words:
            if not tokenizer.is_term(word, settings.phrases):
                raise DriftvecError(
                    f"--word {word!r} is not one word: the store's tokenizer finds "
                    f"{tokenizer.words(word)[:10]} in it. Give --word for each one that is to go"
                )
        self._terms = {tokenizer.term(word) for word in request.words}
        self._pattern = None
        if self._terms:
            flags = 0 if settings.keep_case else regex.IGNORECASE
            self._pattern = regex.compile(rf"{_BEFORE}\L<terms>{_AFTER}", flags, terms=sorted(self._terms))
        self.words_found: set[str] = set()  # by `words_among`, so far

    def to_remember(self) -> Erased:
        """An id that only gives a place in the input is left out, since other text may take that place."""
        forms = {form for term in self._terms for form in (term, f"@{term}", f"#{term}", f"{term}'s")}
        return hashed(self._ids if self._has_own_ids else [], forms | self.words_found, self._where)

    def has_word_in(self, text: str | bytes) -> bool:
        if self._pattern is None:
            return False
        return bool(self._pattern.search(text if isinstance(text, str) else text.decode(errors="replace")))

    def words_among(self, spaced_words: bytes) -> np.ndarray:
        """int64: the places of the erased words in a list that has a space after each word."""
        if self._pattern is None:
            return np.zeros(0, np.int64)
        text, places, place, position = spaced_words.decode(), [], 0, 0
        for found in self._pattern.finditer(text):
            place, position = place + text.count(" ", position, found.start()), found.start()
            places.append(place)
            self.words_found.add(text[text.rfind(" ", 0, position) + 1 : text.index(" ", position)])
        return np.unique(np.array(places, np.int64))

    def has(self, text: bytes, origin: Origin) -> bool:
        """Whether a document that has yet to be learned, or to be learned again, is to go."""
        details = " ".join([origin.id, origin.unit, *(value for _, value in origin.fields)])
        return self.documents.has(origin) or self.has_word_in(text) or self.has_word_in(details)

    def has_record(self, raw: str) -> bool:
        """The same for a record as it came. One that is no JSON goes if a cell is an erased id or value."""
        try:
            record = json.loads(raw)
        except (ValueError, RecursionError):
            record = None
        if isinstance(record, dict):
            id_, _, fields = self._details.read(record)
            is_erased = self.documents.has_id(id_) or self.documents.has_fields(fields)
            return is_erased or any(map(self.has_word_in, _strings_in(record)))
        values = {folded(value) for own in (self._ids, *self._where.values()) for value in own}
        return self.has_word_in(raw) or not values.isdisjoint(map(folded, _BETWEEN_CELLS.split(raw)))

    def passages_of_documents(self, concordance: StoredConcordance) -> np.ndarray:
        """bool (passages,)."""
        is_erased = np.zeros(len(concordance), bool)
        if self._ids:
            is_erased |= np.array([self.documents.has_id(id_.decode()) for id_ in concordance.ids()], bool)
        if self._where and len(concordance):
            distinct, which = concordance.distinct_fields
            is_erased |= np.array(list(map(self.documents.has_fields, distinct)))[which]
        return is_erased

    def passages_with_words(self, concordance: StoredConcordance) -> np.ndarray:
        """bool (passages,): those that have an erased word in their text, id or fields."""
        is_erased = np.zeros(len(concordance), bool)
        if self._pattern is None or not len(concordance):
            return is_erased
        tokens = np.flatnonzero(np.isin(concordance.tokens, self.words_among(concordance.spaced_words())))
        is_erased[concordance.bounds.searchsorted(tokens, side="right") - 1] = True
        for texts in (concordance.texts(), concordance.ids()):
            is_erased |= np.array(list(map(self.has_word_in, texts)))
        distinct, which = concordance.distinct_fields
        has_word = [any(self.has_word_in(value) for _, value in fields) for fields in distinct]
        return is_erased | np.array(has_word)[which]


def _check_size(request: Request) -> None:
    given = [*request.where, *request.ids, *request.words]
    if not given:
        raise DriftvecError("erase needs --where FIELD=VALUE, --id or --word")
    if len(given) > MOST_ITEMS:
        raise DriftvecError(f"erase takes at most {MOST_ITEMS:,} values at once, not {len(given):,}")
    for text in given:
        if not text.strip() or text != encodable(text):
            raise DriftvecError(f"{text!r} is empty, or is not valid UTF-8")


def _conditions(given: list[str], kept_fields: Iterable[str]) -> dict[str, list[str]]:
    kept, conditions = sorted(map(folded, kept_fields)), {}
    for text in given:
        name, _, value = text.partition("=")
        if name.endswith("!") or not value.strip():
            raise DriftvecError(f"--where {text!r} must be FIELD=VALUE here, such as author=jane")
        if folded(name) not in kept:
            known = (
                f"The kept fields are: {', '.join(kept)}" if kept else "No field was kept (run --keep-field)"
            )
            raise DriftvecError(f"the field {name!r} was not kept, so erase by --id or --word. {known}")
        conditions.setdefault(folded(name), []).append(value)
    return conditions


def _strings_in(record: dict) -> Iterable[str]:
    """Its values at any depth, as text."""
    unseen: list[object] = [record]
    while unseen:
        value = unseen.pop()
        if isinstance(value, dict | list):
            unseen.extend(value.values() if isinstance(value, dict) else value)
        else:
            yield str(value)
