"""Finding a record's fields by name."""

from collections.abc import Mapping
from typing import Any


def folded(name: str) -> str:
    """A field's name, as it is compared."""
    return name.strip().casefold()


def field(record: Any, name: str) -> Any:
    """The value of a field, whatever its letter case, or None. `a.b` is field b of field a."""
    if not isinstance(record, Mapping):
        return None
    if name in record:
        return record[name]
    for key, value in record.items():
        if isinstance(key, str) and folded(key) == folded(name):
            return value
    outer, dot, inner = name.partition(".")
    return field(field(record, outer), inner) if dot else None
