"""Passages as answers cite them."""

import regex

from ..slices import moment
from ..store.reader import Reader
from ..store.schema import SliceEntry
from .answer import Row

# Only text without spaces makes passages as long as this.
_MOST_CHARACTERS = 1000


def example(reader: Reader, entry: SliceEntry, place: int, word: str) -> Row:
    """The passage at a place in a slice's concordance. It is cited for the sake of `word`."""
    concordance = reader.concordance(entry)
    fields: dict[str, list[str]] = {}
    for name, value in concordance.fields(place):
        fields.setdefault(name, []).append(value)
    return {
        "slice": entry.name,
        "time": moment(int(concordance.fact("time")[place])).isoformat().replace("+00:00", "Z"),
        "id": concordance.id(place),
        "text": excerpt(concordance.text(place).strip(), word, _MOST_CHARACTERS),
        "fields": {name: values[0] if len(values) == 1 else values for name, values in fields.items()},
    }


def undated_example(entry: SliceEntry, text: str) -> Row:
    """One of the examples that go with context sums. They are tokenised, and have no date or id."""
    return {"slice": entry.name, "time": None, "id": None, "text": text, "fields": {}}


def excerpt(text: str, word: str, most: int) -> str:
    """At most `most` characters of a text, around the word.

    >>> excerpt("It was the best of Times, it was the worst", "times", 20)
    '…of Times, it…'
    """
    if len(text) <= most:
        return text
    middle = _position(text, word) + len(word) // 2
    start = max(min(middle - most // 2, len(text) - most), 0)
    end = start + most
    # Cut between words where there are spaces to cut at.
    if start:
        start = max(text.find(" ", start, middle), start) + 1
    if end < len(text):
        space = text.rfind(" ", middle, end)
        end = space if space > 0 else end - 1
    return ("…" if start else "") + text[start:end] + ("…" if end < len(text) else "")


def _position(text: str, word: str) -> int:
    """Where the word first is, by preference as a whole word, or 0."""
    pattern = regex.escape(word).replace("_", r"[\W_]+")
    found = regex.search(rf"(?i)\b{pattern}\b", text) or regex.search(rf"(?i){pattern}", text)
    return found.start() if found else 0
