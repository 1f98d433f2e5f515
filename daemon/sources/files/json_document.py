"""JSON that is not laid out with a value on each line. A file of any size is read in bounded memory."""

import json
import re
from collections.abc import Iterator
from typing import IO, Any, NamedTuple

from ...errors import DriftvecError
from ...records.lists import Keys, nested
from ...records.parsing import LENIENT_JSON, LONE_HALF, parse_json
from .lines import BLOCK, LongText, fits, oversized

_WHOLE = 2 * BLOCK  # characters. A larger list or object is taken apart, not parsed in one go
_DEEPEST = 20  # of such lists and objects, one inside another
_MOST_KEYS = 100_000  # of such an object
_LONGEST_TOKEN = 100  # characters of a number, an escape or a word such as null
_SPACE = re.compile(r"[\s\ufeff]*")
_STRING_BODY = re.compile(r'(?:[^"\\]++|\\.)*+', re.DOTALL)
_TOO_LARGE = object()


class JsonValue(NamedTuple):
    value: Any
    is_excerpt: bool  # of a large object: an item of one of its lists, or what is left without those


class JsonDocument:
    def __init__(self, stream: IO[str], name: str) -> None:
        self._stream, self._name = stream, name
        self._text, self._at = "", 0  # what has been read and not dropped, and the place in that
        self._has_ended = False
        self._dropped_lines = self._dropped_characters = 0

    def __iter__(self) -> Iterator[JsonValue]:
        """The values that follow each other in the file, with a list's items in place of the list."""
        while first := self._peek():
            yield from self._items((), depth=0) if first == "[" else self._values((), depth=0)

    def _values(self, keys: Keys, depth: int) -> Iterator[JsonValue]:
        """The next value, or its excerpts if it is large. keys: those that lead to it."""
        value = self._whole()
        if value is _TOO_LARGE:
            yield from self._excerpts(keys, depth)
        else:
            yield JsonValue(nested([value], keys), True) if keys else JsonValue(value, False)

    def _excerpts(self, keys: Keys, depth: int) -> Iterator[JsonValue]:
        if depth > _DEEPEST:
            raise self._refusal("it is nested too deeply")
        return self._items(keys, depth + 1) if self._peek() == "[" else self._members(keys, depth + 1)

    def _items(self, keys: Keys, depth: int) -> Iterator[JsonValue]:
        for _ in self._separated("[", "]"):
            yield from self._values(keys, depth)

    def _members(self, keys: Keys, depth: int) -> Iterator[JsonValue]:
        rest, length, is_whole = {}, 0, True
        for _ in self._separated("{", "}"):
            start = self._dropped_characters + self._at
            key = self._whole()
            if not isinstance(key, str):
                raise self._refusal("a key in quotes is expected")
            self._take(":")
            value = self._whole()
            if value is _TOO_LARGE:
                is_whole = False
                yield from self._excerpts((*keys, key), depth)
                continue
            rest[key] = value
            length += self._dropped_characters + self._at - start
            if not fits(length):
                raise self._refusal(str(oversized()))
            if len(rest) > _MOST_KEYS:
                raise self._refusal(f"an object has over {_MOST_KEYS:,} keys; put the records in a list")
        yield JsonValue(nested([rest], keys), True) if keys else JsonValue(rest, not is_whole)

    def _separated(self, opening: str, closing: str) -> Iterator[None]:
        """Stops at each item between the brackets, for the caller to read it."""
        self._take(opening)
        while self._peek() != closing:
            yield
            if self._peek() != closing:
                self._take(",")
        self._take(closing)

    def _whole(self) -> Any:
        """The next value, or _TOO_LARGE for a list or an object that has to be taken apart."""
        first = self._peek()
        while True:
            try:
                value, end = LENIENT_JSON.raw_decode(self._text, self._at)
                if self._has_ended or end < len(self._text) - _LONGEST_TOKEN:
                    break
            except json.JSONDecodeError as error:
                is_cut = error.msg.startswith("Unterminated") or error.pos > len(self._text) - _LONGEST_TOKEN
                if self._has_ended or not is_cut:
                    self._at = error.pos
                    raise self._refusal(error.msg.removesuffix(" at")) from None
            except (ValueError, RecursionError):
                raise self._refusal("it is nested too deeply, or a number is too long") from None
            if len(self._text) - self._at > _WHOLE:
                return self._long_string() if first == '"' else _TOO_LARGE
            self._read_more()
        start, self._at = self._at, end
        return parse_json(self._text[start:end]) if LONE_HALF.search(self._text, start, end) else value

    def _long_string(self) -> str:
        self._take('"')
        gathered = LongText()
        while fits(gathered.length):
            body = _string_body(self._text[self._at :])
            gathered.add(body)
            self._at += len(body)
            if self._has_ended or self._text.startswith('"', self._at):
                break
            self._read_more()
        if (text := gathered.finish()) is None:
            raise self._refusal(str(oversized()))
        self._take('"')
        try:
            return parse_json(f'"{text}"')
        except ValueError as error:
            raise self._refusal(str(error)) from None

    def _take(self, mark: str) -> None:
        if self._peek() != mark:
            raise self._refusal(f"{mark} is expected")
        self._at += 1

    def _peek(self) -> str:
        """The next character that is not white space, or "" at the end."""
        while True:
            space = _SPACE.match(self._text, self._at)
            assert space
            self._at = space.end()
            if self._at < len(self._text) or self._has_ended:
                return self._text[self._at : self._at + 1]
            self._read_more()

    def _read_more(self) -> None:
        block = self._stream.read(BLOCK)
        self._dropped_lines += self._text.count("\n", 0, self._at)
        self._dropped_characters += self._at
        self._text, self._at, self._has_ended = self._text[self._at :] + block, 0, not block

    def _refusal(self, reason: str) -> DriftvecError:
        line = self._dropped_lines + self._text.count("\n", 0, self._at) + 1
        return DriftvecError(f"{self._name} cannot be read as JSON, at line {line}: {reason}")


def _string_body(text: str) -> str:
    """Its start, up to a closing quote or to an escape that is cut off."""
    if '"' not in text and not text.endswith("\\"):
        return text
    body = _STRING_BODY.match(text)
    assert body
    return body[0]
