"""Where a document came from."""

from typing import NamedTuple


class Origin(NamedTuple):
    """What is known of a document besides its text. Every string can be encoded as UTF-8.

    time: the document's own date, in seconds since 1970, also when it is learned in a later slice.
    id: the value of --id-field, or else the document's source and line, such as "speeches/1990.txt:12".
    unit: the value of --unit-field, or "" if the record has none.
    file: for a line of a plain-text file, the name under which the store first read that file; else "".
    fields: a name and a value for each --keep-field that the record has, and for each item of a list.
    is_continuation: whether the text is the second or a later part of a very long document.
    """

    time: int
    id: str
    unit: str
    file: str
    fields: tuple[tuple[str, str], ...]
    is_continuation: bool
