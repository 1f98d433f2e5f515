"""Finding a record's fields by name, and spelling their values."""

from collections.abc import Mapping
from typing import Any


def folded(name: str) -> str:
    """A field's name as it is compared: without the space around it, and in one letter case."""
    return name.strip().casefold()


def field(record: Any, name: str) -> Any:
    """The value of a field, whatever its letter case, or None. `a.b` is field b of field a."""
    if not isinstance(record, Mapping):
        return None
    if name in record:
        return record[name]
    wanted = folded(name)
    for key, value in record.items():
        if isinstance(key, str) and folded(key) == wanted:
            return value
    outer, dot, inner = name.partition(".")
    return field(field(record, outer), inner) if dot else None


def items_of(value: Any) -> list[Any]:
    """The items of a list. Any other value is its own only item."""
    return value if isinstance(value, list) else [value]


def spelled(value: Any) -> str:
    """A value as text, the same from every format.

    >>> [spelled(value) for value in (" Ann ", 5.0, 2.5, True, None)]
    ['Ann', '5', '2.5', 'true', '']
    """
    if isinstance(value, str):
        return value.strip()
    if value is None:
        return ""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    try:
        return str(value)
    except RecursionError:
        return ""
