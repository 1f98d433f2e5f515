"""The records of JSON Lines, and of other JSON."""

import contextlib
import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import IO, Any

import msgspec

from ...config.options import Options
from ...errors import DriftvecError
from ..fields import items_of
from ..records.columns import types_of
from ..records.json_tables import JsonTables
from ..records.lists import RecordLists
from ..records.parsing import LENIENT_JSON, LONE_HALF, count_values, parse_json
from ..rejects import RecordError
from .lines import BLOCK, MAX_VALUES, Lines, OpenText, RawBlock, RawRecord, in_blocks

MAX_DOCUMENT = 512 << 20  # characters of JSON that is not laid out in lines, and so is read whole

_JSON = msgspec.json.Decoder()
_NOT_SPACE = re.compile(r"[^\s\ufeff]")
_LAST_COMMA = re.compile(r",\s*\]\s*$")  # which a program leaves that writes one after each record
_STARTS_LIST = re.compile(r"[\s\ufeff]*\[\s*(\{|$)")
_STARTS_OBJECT = re.compile(r"[\s\ufeff]*\{")
_NAMED_JSON = re.compile(r"\.json(\.\w+)?$", re.IGNORECASE)
_EARLY_LIST_OF_OBJECTS = re.compile(r'":\s*\[\s*\{')


def json_blocks(open_text: OpenText, name: str, options: Options) -> Iterator[RawBlock]:
    lists, tables = RecordLists(options), JsonTables(options)
    with open_text() as stream:
        start = stream.readline(BLOCK)
        if start.endswith("}\n") and _is_object(start):  # the usual case, which is spared a second opening
            yield from _line_blocks(Lines(stream, start), lists, tables)
            return
        while start.isspace():
            start = stream.readline(BLOCK)
        is_document = _is_document(start, stream, name)
    if is_document:
        yield from in_blocks(_document_records(_read_document(open_text, name), lists))
    else:
        with open_text() as stream:
            yield from _line_blocks(Lines(stream), lists, tables)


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


def _line_blocks(lines: Lines, lists: RecordLists, tables: JsonTables) -> Iterator[RawBlock]:
    """The records of a line's list are numbered on from that line, and push later lines' numbers up."""
    number = 0

    def records_of(block: RawBlock) -> Iterator[RawRecord]:
        nonlocal number
        for line, end, text, value, _ in zip(*block, strict=True):
            if not text:
                continue
            if lists.keys == () and isinstance(value, dict):
                yield RawRecord(line, end, text, value)
                continue
            for record in [value] if isinstance(value, RecordError) else lists.records(value):
                number = max(number + 1, line)
                is_whole_line = record is value or isinstance(record, RecordError)
                yield RawRecord(number, end, text if is_whole_line else "", record, lists.path)

    for block in lines.blocks():
        # A line that comes alone may be very long, and is first checked against the limits.
        if len(block.texts) > 1 and (table := tables.decode(list(map(str.strip, block.texts)))):
            yield block._replace(texts=table.sources, values=table)
            continue
        block = _parsed(block)
        if lists.keys is None and isinstance(block.values[0], dict):
            lists.records(block.values[0])  # which may settle that the values are records themselves
        if lists.keys == ():
            tables.note_names(block.values)
        if lists.keys == () and types_of(block.values) == {dict}:
            yield block
        else:
            yield from in_blocks(records_of(block))


def _parsed(lines: RawBlock) -> RawBlock:
    """With each line's JSON as its value. A blank line's text is empty."""
    texts, values, decode = list(map(str.strip, lines.texts)), [], _JSON.decode
    if len(texts) == 1:  # It may be very long.
        texts = [lines.texts[0].lstrip("\ufeff").strip()]
        is_oversized = isinstance(lines.values[0], RecordError)
        return lines._replace(texts=texts, values=lines.values if is_oversized else [_value_of(texts[0])])
    for text in texts:
        try:
            values.append(decode(text))
        except (ValueError, RecursionError):
            texts[len(values)] = text = lines.texts[len(values)].lstrip("\ufeff").strip()
            values.append(_value_of(text))
    return lines._replace(texts=texts, values=values)


def _value_of(text: str) -> Any:
    try:
        return parse_json(text, MAX_VALUES) if text else None
    except RecordError as error:
        return error.with_traceback(None)


def _document_records(values: list[Any], lists: RecordLists) -> Iterator[RawRecord]:
    """They are numbered in place of lines. A list stands for its items."""
    number = 0
    for item in (item for value in values for item in items_of(value)):
        text = ""  # for its bad records
        for record in lists.records(item):
            number += 1
            if isinstance(record, RecordError):
                text = text or repr(item)
                yield RawRecord(number, number, text, record, lists.path)
            else:
                yield RawRecord(number, number, "", record, lists.path)


def _read_document(open_text: OpenText, name: str) -> list[Any]:
    """The values that follow each other in the file. Usually there is one."""
    _refuse_if_too_large(open_text, name)
    with open_text() as stream, contextlib.suppress(ValueError, RecursionError):
        return [msgspec.json.decode(_in_utf8(stream))]
    with open_text() as stream:
        text = LONE_HALF.sub("\ufffd", stream.read())
    try:
        return list(_lenient_values(text))
    except json.JSONDecodeError as error:
        reason = error.msg.removesuffix(" at")
        raise DriftvecError(f"{name} cannot be read as JSON, at line {error.lineno}: {reason}") from None
    except (ValueError, RecursionError):
        reason = "it is nested too deeply, or a number is too long"
        raise DriftvecError(f"{name} cannot be read as JSON: {reason}") from None


def _in_utf8(stream: IO[str]) -> bytearray:
    """As a str, one emoji would make each of its characters take four bytes."""
    content = bytearray()
    while block := stream.read(BLOCK):
        content += block.encode()
    return content


def _lenient_values(text: str) -> Iterator[Any]:
    if comma := _LAST_COMMA.search(text, len(text) - 100):
        text = text[: comma.start()] + "]"
    end = 0
    while following := _NOT_SPACE.search(text, end):
        value, end = LENIENT_JSON.raw_decode(text, following.start())
        yield value


def _refuse_if_too_large(open_text: OpenText, name: str) -> None:
    length = values = 0
    with open_text() as stream:
        while block := stream.read(BLOCK):
            length, values = length + len(block), values + count_values(block)
            if length > MAX_DOCUMENT or values > MAX_VALUES:
                raise DriftvecError(
                    f"{name} is read whole, and has over {MAX_DOCUMENT:,} characters or {MAX_VALUES:,} "
                    "values. Put each of its records on a line, as jq -c '.[]' does"
                )
