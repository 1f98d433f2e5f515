"""A file's records, and the readers of JSON Lines, CSV, TSV and plain text."""

import csv
import json
import re
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any, NamedTuple

from ...config.options import Options
from ...errors import DriftvecError
from ...records.fields import folded
from ...records.parsing import as_object, parse_json
from ...records.rejects import RecordError
from .paths import as_text, open_bytes

MAX_RECORD = 128 << 20  # characters; text8, one line of 100 million, fits
_MAX_LINES_ABOVE_HEADER = 100
_SEPARATORS = {"csv": ",;\t|", "tsv": "\t,;|"}  # in the order in which they are tried
_OVERSIZED = RecordError("oversized", f"it is longer than {MAX_RECORD:,} characters")


class RawRecord(NamedTuple):
    """A record as the file has it."""

    line: int  # on which it starts
    end: int  # characters from the start of the file to its last one
    text: str
    value: dict[str, Any] | str | RecordError  # its fields, bare text, or why it cannot be read


def record_length(raw: RawRecord) -> int:
    return len(raw.text.rstrip())


def read_records(path: Path, kind: str, options: Options, size: int = 2**62) -> Iterator[RawRecord]:
    """The records in the first `size` bytes of the file. Parquet's rows are numbered in place of lines."""
    if kind == "parquet":
        from .parquet import parquet_rows

        for number, row in enumerate(parquet_rows(path, MAX_RECORD), 1):
            yield RawRecord(number, number, "", row)
        return
    with open_bytes(path) as stream:
        lines = _lines(as_text(stream, size, options.encoding))
        if kind == "jsonl":
            yield from _json_records(lines, str(path))
        elif kind == "text":
            yield from (line for line in lines if line.text.strip())
        else:
            yield from _table_records(lines, _SEPARATORS[kind], str(path), options)


def _lines(stream: IO[str]) -> Iterator[RawRecord]:
    """Each line as a record of bare text. Of an oversized line, only the start is held."""
    number = offset = 0
    while text := stream.readline(MAX_RECORD + 1):
        number, offset = number + 1, offset + len(text)
        line_break = 1 if text[-1] == "\n" else 0
        if len(text) - line_break <= MAX_RECORD:
            yield RawRecord(number, offset - line_break, text, text)
            continue
        text, rest = text[:100], text[-1]
        while not rest.endswith("\n") and (rest := stream.readline(1 << 20)):
            offset += len(rest)
        yield RawRecord(number, offset - 1 if rest.endswith("\n") else offset, text, _OVERSIZED)


def _json_records(lines: Iterator[RawRecord], name: str) -> Iterator[RawRecord]:
    is_first = True
    for line in lines:
        if isinstance(line.value, RecordError):
            yield line
        elif is_first and re.match(r"\s*\[\s*(\{|$)", line.text):
            yield from _json_array(line, lines, name)
        elif text := line.text.lstrip("\ufeff").strip():
            try:
                yield RawRecord(line.line, line.end, text, parse_json(text))
            except RecordError as error:
                yield RawRecord(line.line, line.end, text, error)
        is_first = is_first and not line.text.strip()


def _json_array(first: RawRecord, lines: Iterator[RawRecord], name: str) -> Iterator[RawRecord]:
    """An array has to be parsed whole. Its items are numbered in place of lines."""
    taken = [first]
    for line in lines:
        if line.end > MAX_RECORD:
            raise DriftvecError(
                f"{name} is a JSON array of over {MAX_RECORD:,} characters. Save it as JSON Lines"
            )
        taken.append(line)
    try:
        items = json.loads("".join(line.text for line in taken), strict=False)
    except (ValueError, RecursionError) as error:
        raise DriftvecError(f"{name} starts as a JSON array, but is not one: {error}") from None
    for number, item in enumerate(items, 1):
        try:
            yield RawRecord(number, number, str(item), as_object(item))
        except RecordError as error:
            yield RawRecord(number, number, str(item), error)


def _find_header(
    lines: Iterator[RawRecord], separators: str, name: str, options: Options
) -> tuple[list[str], str]:
    """The first line that has both columns is the header, and it settles the separator."""
    wanted = [folded(options.text_field), folded(options.time_field)]
    first = ""
    for line in lines:
        for separator in separators:
            cells = next(csv.reader([line.text], delimiter=separator, skipinitialspace=True), [])
            header = [folded(cell) for cell in cells]
            if set(wanted) <= set(header):
                if repeated := [column for column in wanted if header.count(column) > 1]:
                    raise DriftvecError(f"{name} has two columns named {repeated[0]!r}. Rename one")
                return header, separator
        first = first or line.text.strip(f'{separators}" \n')
        if line.line >= _MAX_LINES_ABOVE_HEADER:
            break
    if not first:
        return [], separators[0]
    raise DriftvecError(
        f"{name} has no header with the columns {options.text_field!r} and {options.time_field!r} "
        f"(it starts with {first[:200]!r}). Name them with --text-field and --time-field"
    )


def _table_records(
    lines: Iterator[RawRecord], separators: str, name: str, options: Options
) -> Iterator[RawRecord]:
    limit = csv.field_size_limit(MAX_RECORD)
    try:
        header, separator = _find_header(lines, separators, name, options)
        for taken, cells in _rows(lines, separator, len(header)):
            if isinstance(cells, RecordError):
                value = cells
            elif _is_blank(cells) or _repeats_header(cells, header):
                continue
            elif len(cells) > len(header) and not _is_blank(cells[len(header) :]):
                reason = (
                    f"it has {len(cells)} cells, and the header {len(header)}; put quotes around its text"
                )
                value = RecordError("malformed", reason)
            else:
                value = dict(zip(header, cells, strict=False))
            text = "".join([line.text for line in taken]).rstrip("\n")
            yield RawRecord(taken[0].line, taken[-1].end, text, value)
    finally:
        csv.field_size_limit(limit)


def _is_blank(cells: list[str]) -> bool:
    return not any(map(str.strip, cells))


def _repeats_header(cells: list[str], header: list[str]) -> bool:
    """As in files that were joined end to end. A look at the first cell spares most rows the full test."""
    return folded(cells[0][:100]) == header[0] and list(map(folded, cells)) == header


def _rows(
    lines: Iterator[RawRecord], separator: str, columns: int
) -> Iterator[tuple[list[RawRecord], list[str] | RecordError]]:
    """Each row's lines and cells. A stray quote costs its own line only: those it swallowed are reread."""
    again: deque[RawRecord] = deque()  # the lines to reread
    taken: list[RawRecord] = []  # the lines of the row that is being read

    def next_lines() -> Iterator[str]:
        while line := again.popleft() if again else next(lines, None):
            taken.append(line)
            if isinstance(line.value, RecordError) or line.end - taken[0].end > MAX_RECORD:
                raise csv.Error(str(_OVERSIZED))
            yield line.text

    def new_reader() -> Iterator[list[str]]:
        return csv.reader(next_lines(), delimiter=separator, strict=True, skipinitialspace=separator != "\t")

    reader = new_reader()
    while True:
        try:
            cells = next(reader, None)
            if cells is None:
                return
            if (
                separator == "\t"
                and len(taken) > 1
                and all(line.text.count("\t") == columns - 1 for line in taken)
            ):
                raise csv.Error("whole rows between two quotes")
            yield taken, cells
        except csv.Error as error:
            first, *swallowed = taken
            again.extendleft(reversed(swallowed))
            if isinstance(first.value, RecordError):
                yield [first], first.value
            elif separator == "\t":  # Much TSV has no quoting, and its quotes are part of the text.
                yield [first], first.text.rstrip("\n").split("\t")
            else:
                yield [first], RecordError("malformed", f"its quotes do not match: {error}")
            reader = new_reader()
        taken.clear()
