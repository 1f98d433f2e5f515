"""How a store remembers what it has erased, without naming it."""

import hashlib
from collections.abc import Collection, Iterable, Mapping

import numpy as np

from ...actors.evidence.stored import Fields
from ...actors.shared.origin import Origin
from ...kernels.words import STORED, word_keys
from ..records.fields import folded
from ..store.schema import Erased


def _hash(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest())


def hashed(ids: Iterable[str], words: Collection[str], where: Mapping[str, Iterable[str]]) -> Erased:
    """where: by the name of a field, the values of which a document needs one."""
    keys, _ = word_keys(np.frombuffer(" ".join([*words, ""]).encode(), np.uint8), len(words), STORED)
    condition = {name: tuple(sorted(_hash(folded(value)) for value in own)) for name, own in where.items()}
    return Erased(tuple(map(_hash, ids)), tuple(keys.tolist()), (condition,) if condition else ())


def joined(old: Erased, new: Erased) -> Erased:
    conditions = old.conditions + tuple(own for own in new.conditions if own not in old.conditions)
    return Erased(tuple(sorted({*old.ids, *new.ids})), tuple(sorted({*old.words, *new.words})), conditions)


def without_details(origin: Origin) -> Origin:
    """The origin of an erased document. The document still counts, so that it is never read again."""
    return origin._replace(id="", unit="", fields=())


class ErasedDocuments:
    def __init__(self, erased: Erased) -> None:
        self._ids = frozenset(erased.ids)
        self._conditions = [
            {name: frozenset(values) for name, values in own.items()} for own in erased.conditions
        ]

    def __bool__(self) -> bool:
        return bool(self._ids or self._conditions)

    def has_id(self, id_: str) -> bool:
        return bool(self._ids) and _hash(id_) in self._ids

    def has_fields(self, fields: Fields) -> bool:
        if not self._conditions:
            return False
        hashes = [(name, _hash(folded(value))) for name, value in fields]
        return any(
            {name for name, value in hashes if value in condition.get(name, ())} == condition.keys()
            for condition in self._conditions
        )

    def has(self, origin: Origin) -> bool:
        return self.has_id(origin.id) or self.has_fields(origin.fields)
