"""Decoding many objects of JSON into a `Table`. Most inputs have the same few fields over and over."""

import contextlib
import functools
import sys
from collections.abc import Iterable, Sequence
from operator import attrgetter
from typing import Any

import msgspec

from ...config.options import Options
from ..fields import folded
from ..rejects import RecordError
from .authors import AUTHOR_FIELDS, THREAD_FIELDS
from .parsing import parse_json
from .selection import named_fields
from .table import Record, Table

# Past these the names are data, and not a schema. Such input is read as dicts.
_MOST_FIELDS, _LONGEST_NAME = 500, 200


class JsonTables:
    """It has to be shown the fields' names first, in records that were decoded in the usual way."""

    def __init__(self, options: Options) -> None:
        paths = map(folded, (*named_fields(options), *AUTHOR_FIELDS, *THREAD_FIELDS))
        self._wanted = {name for path in paths for name in (path, folded(path.partition(".")[0]))}
        self._names: frozenset[str] = frozenset()
        self._attributes: dict[str, str] = {}  # of the decoder's struct, by the name of each wanted field
        self._decoder: msgspec.json.Decoder[Any] | None = None
        self._has_given_up = False

    def note_names(self, records: Iterable[Any]) -> None:
        """Expect the fields of these records from now on, besides those of earlier ones."""
        if self._has_given_up:
            return
        names = self._names.union(*(record for record in records if isinstance(record, dict)))
        if names == self._names:
            return
        self._decoder = None
        if len(names) > _MOST_FIELDS or max(map(len, names)) > _LONGEST_NAME:
            self._has_given_up = True
            return
        self._names = names
        attributes = {name: f"field_{number}" for number, name in enumerate(names)}
        self._attributes = {name: own for name, own in attributes.items() if folded(name) in self._wanted}
        # What is `Raw` is checked, but becomes no Python value.
        fields = [
            (own, Any if name in self._attributes else msgspec.Raw, msgspec.field(default=None, name=name))
            for name, own in attributes.items()
        ]
        with contextlib.suppress(ValueError):  # A struct's names cannot have quotes, for one.
            struct = msgspec.defstruct("Record", fields, forbid_unknown_fields=True, gc=False)
            self._decoder = msgspec.json.Decoder(struct)

    def decode(self, texts: Sequence[str] | Sequence[bytes]) -> Table | None:
        """None unless each text is one object of strict JSON, and has no field that is not expected."""
        if self._decoder is None:
            return None
        try:
            structs = list(map(self._decoder.decode, texts))
        except (ValueError, RecursionError):
            return None
        columns = {name: list(map(attrgetter(own), structs)) for name, own in self._attributes.items()}
        return Table(self._names, columns, texts, functools.partial(_record, self._decoder, self._attributes))


def _record(decoder: msgspec.json.Decoder[Any], attributes: dict[str, str], text: str | bytes) -> Record:
    """All its fields, or only the wanted ones if another is beyond Python, such as an endless number."""
    try:
        return parse_json(
            text if isinstance(text, str) else text.decode(errors="surrogateescape"), sys.maxsize
        )
    except RecordError:
        struct = decoder.decode(text)
        return {name: getattr(struct, own) for name, own in attributes.items()}
