"""The records of JSON Lines, and of other JSON."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from itertools import islice
from typing import IO

from ...config.options import Options
from ...records.lists import RecordLists
from ...records.parsing import parse_json
from ...records.rejects import RecordError
from .json_document import JsonDocument
from .lines import BLOCK, Lines, RawRecord

OpenText = Callable[[], AbstractContextManager[IO[str]]]

_STARTS_LIST = re.compile(r"[\s\ufeff]*\[\s*(\{|$)")
_STARTS_OBJECT = re.compile(r"[\s\ufeff]*\{")
_NAMED_JSON = re.compile(r"\.json(\.\w+)?$", re.IGNORECASE)
_EARLY_LIST_OF_OBJECTS = re.compile(r'":\s*\[\s*\{')


def json_records(open_text: OpenText, name: str, options: Options) -> Iterator[RawRecord]:
    lists = RecordLists(options)
    with open_text() as stream:
        start = stream.readline(BLOCK)
        if start.endswith("}\n") and _is_object(start):  # the usual case, which is spared a second opening
            yield from _line_records(Lines(stream, start), lists)
            return
        while start.isspace():
            start = stream.readline(BLOCK)
        is_document = _is_document(start, stream, name)
    with open_text() as stream:
        if is_document:
            yield from _document_records(JsonDocument(stream, name), lists)
        else:
            yield from _line_records(Lines(stream), lists)


def _is_document(start: str, stream: IO[str], name: str) -> bool:
    """start: the first line that is not blank, or a block of it. stream: what follows that."""
    if _STARTS_LIST.match(start):
        return True
    if not _STARTS_OBJECT.match(start):
        return False
    if len(start) == BLOCK and not start.endswith("\n"):
        # It may be a whole export on one line, and larger than a record can be.
        return bool(_EARLY_LIST_OF_OBJECTS.search(start) and _NAMED_JSON.search(name))
    if _is_object(start):
        return False
    if start.rstrip().endswith(("{", "[")):
        return True
    # The first line is either damaged, or the start of an object that takes several.
    following = [line for line in islice(iter(lambda: stream.readline(BLOCK), ""), 10) if line.strip()]
    return bool(following) and not any(line[0] == "{" and _is_object(line) for line in following)


def _is_object(line: str) -> bool:
    try:
        return isinstance(parse_json(line.lstrip("\ufeff")), dict)
    except RecordError:
        return False


def _line_records(lines: Iterable[RawRecord], lists: RecordLists) -> Iterator[RawRecord]:
    """The records of a line's list are numbered on from that line, and push later lines' numbers up."""
    number = 0
    for line in lines:
        text = line.text.lstrip("\ufeff").strip()
        if not text:
            continue
        try:
            value = line.value if isinstance(line.value, RecordError) else parse_json(text)
        except RecordError as error:
            value = error
        if lists.keys == () and isinstance(value, dict):
            yield RawRecord(line.line, line.end, text, value)
            continue
        for record in [value] if isinstance(value, RecordError) else lists.records(value):
            number = max(number + 1, line.line)
            is_whole_line = record is value or isinstance(record, RecordError)
            yield RawRecord(number, line.end, text if is_whole_line else "", record, lists.path)


def _document_records(document: JsonDocument, lists: RecordLists) -> Iterator[RawRecord]:
    """They are numbered in place of lines."""
    number, last = 0, None
    for last in document:
        for record in lists.records(last.value, last.is_excerpt):
            number += 1
            text = repr(last.value) if isinstance(record, RecordError) else ""
            yield RawRecord(number, number, text, record, lists.path)
    if last and last.is_excerpt and not number:
        yield RawRecord(1, 1, "", lists.lack_of_list({}))
