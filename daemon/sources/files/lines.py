"""The lines of a file, which most records are made of, and the records of plain text."""

import io
import tempfile
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from itertools import chain, groupby
from operator import itemgetter
from typing import IO, Any, NamedTuple

import numpy as np

from ....actors.shared.cleaning import LINE_END_HYPHENS
from ..rejects import RecordError, excerpt

MAX_RECORD = 128 << 20  # characters; text8, one line of 100 million, fits
MAX_VALUES = 16_000_000  # in a record or a JSON document. Once parsed, so many take about a gigabyte
MAX_LINES = 1_000_000  # in a message of mail or of a chat, or in a file of subtitles or HTML
BLOCK = 1 << 20  # characters that are read at once
CHARACTERS_PER_RECORD = 200  # that take as long to read as a record does besides its text
_LINES_AT_ONCE = 1 << 17  # characters. Their records then stay in the processor's cache
_MOST_LINES = 10_000  # that are joined into one record
_EXCERPT = 100  # characters of an oversized line

OpenText = Callable[[], AbstractContextManager[IO[str]]]  # opens a file anew, at its start


class RawRecord(NamedTuple):
    """A record as the file has it."""

    line: int  # on which it starts, or its number in a file whose records are not lines
    end: int  # characters from the start of the file to its last one
    text: str
    value: dict[str, Any] | str | RecordError  # its fields, bare text, or why it cannot be read
    layout: str = ""  # how the file was cut into records, if not in the usual way. `line` depends on that


class RawBlock(NamedTuple):
    """Some records that follow each other. It has a column for each field of `RawRecord`."""

    lines: Sequence[int]
    ends: Sequence[int]
    texts: Sequence[str]
    values: Sequence[dict[str, Any] | str | RecordError]
    layouts: Sequence[str]

    def record(self, row: int) -> RawRecord:
        return RawRecord(
            self.lines[row], self.ends[row], self.texts[row], self.values[row], self.layouts[row]
        )

    def excerpt(self, row: int) -> str:
        """A record as a reject shows it."""
        return excerpt(self.texts[row] or str(self.values[row]))

    def records(self) -> Iterator[RawRecord]:
        return map(RawRecord, *self)


def in_blocks(records: Iterable[RawRecord | RawBlock]) -> Iterator[RawBlock]:
    """Gather the single records. Any blocks among them stay as they are."""
    held, characters = [], 0
    for raw in records:
        if isinstance(raw, RawRecord):
            held.append(raw)
            characters += (len(raw.text) or length_of(raw)) + CHARACTERS_PER_RECORD
        if held and (characters > BLOCK or isinstance(raw, RawBlock)):
            yield RawBlock(*zip(*held, strict=True))
            held, characters = [], 0
        if isinstance(raw, RawBlock):
            yield raw
    if held:
        yield RawBlock(*zip(*held, strict=True))


def one_by_one(blocks: Iterable[RawBlock]) -> Iterator[RawRecord]:
    return chain.from_iterable(map(RawBlock.records, blocks))


def first_records(
    blocks: Iterator[RawBlock], most: int, most_characters: int
) -> tuple[list[RawRecord], Iterator[RawBlock], bool]:
    """The first records, all the blocks again, and whether a limit was reached."""
    seen, first, characters = deque(), [], 0
    again = chain((seen.popleft() for _ in iter(seen.__len__, 0)), blocks)  # It lets go of each in turn.
    for block in blocks:
        seen.append(block)
        for raw in block.records():
            first.append(raw)
            characters += length_of(raw)
            if len(first) >= most or characters > most_characters:
                return first, again, True
    return first, again, False


def length_of(raw: RawRecord) -> int:
    """About how many characters it holds."""
    if raw.text:
        return len(raw.text)
    values = raw.value.values() if isinstance(raw.value, dict) else ()
    return sum(len(value) for value in values if isinstance(value, str | bytes))


def record_length(raw: RawRecord) -> int:
    return len(raw.text.rstrip())


def oversized() -> RecordError:
    return RecordError("oversized", f"it is longer than {MAX_RECORD:,} characters")


def fits(length: int) -> bool:
    return length <= MAX_RECORD


class Lines:
    """Each line as a record of bare text, with its line break. Its ways of reading can be mixed."""

    def __init__(self, stream: IO[str], first_line: str = "") -> None:
        """first_line: the file's, if it has been read from the stream already."""
        self._stream = stream
        self._ahead = first_line  # what has been read of the next line
        self._number = self.offset = 0  # of lines and characters given out

    def __iter__(self) -> Iterator[RawRecord]:
        return iter(self.next_line, None)

    def next_line(self) -> RawRecord | None:
        text, self._ahead = self._ahead or self._stream.readline(BLOCK), ""
        if not text:
            return None
        self._number += 1
        if text[-1] != "\n":
            return self._rest_of_line(text)
        self.offset += len(text)
        return RawRecord(self._number, self.offset - 1, text, text)

    def next_block(self) -> RawBlock | None:
        """Many lines, without their line breaks. None if the next has no line break, or is very long."""
        text = self._ahead
        if len(text) < _LINES_AT_ONCE or text[-1] == "\n":
            text += self._stream.read(_LINES_AT_ONCE) + self._stream.readline(BLOCK // 2)
        *texts, self._ahead = text.split("\n")
        if not texts:
            return None
        ends = self.offset - 1 + (np.fromiter(map(len, texts), np.int64, len(texts)) + 1).cumsum()
        numbers = range(self._number + 1, self._number + 1 + len(texts))
        self._number, self.offset = numbers[-1], int(ends[-1]) + 1
        return RawBlock(numbers, ends.tolist(), texts, texts, [""] * len(texts))

    def blocks(self) -> Iterator[RawBlock]:
        """All the rest. A line that is in no block of `next_block` gets one to itself."""
        while True:
            yield from iter(self.next_block, None)
            if not (line := self.next_line()):
                return
            yield from in_blocks([line])

    def take(self, count: int) -> RawRecord:
        """So many characters and the rest of the line that they end in, as one record."""
        text = (
            self._ahead
            + self._stream.read(max(count - len(self._ahead), 0))
            + self._stream.readline(MAX_RECORD)
        )
        first_line, self._ahead = self._number + 1, ""
        self._number += text.count("\n")
        self.offset += len(text)
        return RawRecord(first_line, self.offset - 1 if text.endswith("\n") else self.offset, text, text)

    def _rest_of_line(self, start: str) -> RawRecord:
        """A long line is gathered on disk, so that none of it is in memory if it turns out to be too long."""
        with tempfile.SpooledTemporaryFile(8 * BLOCK) as gathered:
            block, length, line_break = start, 0, ""
            while block:
                line_break = "\n" if block[-1] == "\n" else ""
                length += len(block) - len(line_break)
                if fits(length):
                    gathered.write(block.encode(errors="surrogatepass"))
                block = "" if line_break else self._stream.readline(BLOCK)
            end = self.offset + length
            self.offset = end + len(line_break)
            if not fits(length):
                return RawRecord(self._number, end, start[:_EXCERPT], oversized())
            gathered.seek(0)
            text = gathered.read().decode(errors="surrogatepass")
        return RawRecord(self._number, end, text, text)


def blocks(lines: Iterable[RawRecord], starts_block: Callable[[str], object]) -> Iterator[RawRecord]:
    """Join lines into records of bare text, each of which begins at a line that `starts_block` accepts."""
    starts = 0

    def number_of_block(line: RawRecord) -> int:
        nonlocal starts
        starts += bool(starts_block(line.text))
        return starts

    for own_lines in map(itemgetter(1), groupby(lines, number_of_block)):
        first = next(own_lines)
        record = whole_text(chain([first], own_lines), first.line)
        if not record.text.isspace():
            yield record._replace(end=first.end + len(record.text) - len(first.text))


def whole_text(parts: Iterable[RawRecord | str], line: int = 1) -> RawRecord:
    """One record of all these lines. Reading stops as soon as it is too long."""
    whole, length = io.StringIO(), 0
    for count, part in enumerate(parts):
        text = part if isinstance(part, str) else part.text
        length += len(text)
        if not fits(length) or (isinstance(part, RawRecord) and isinstance(part.value, RecordError)):
            return RawRecord(line, length, text[:_EXCERPT], oversized())
        if count >= MAX_LINES:
            return RawRecord(
                line, length, text[:_EXCERPT], RecordError("oversized", f"it has over {MAX_LINES:,} lines")
            )
        whole.write(text)
    text = whole.getvalue()
    return RawRecord(line, length, text, text)


def text_records(lines: Iterable[RawRecord], kind: str, joins_broken_words: bool) -> Iterator[RawRecord]:
    """Each line, or with the kind "paragraphs" all the lines between two blank ones.

    joins_broken_words: a line that ends in a hyphen is one record with the next.
    """
    if kind == "paragraphs":
        return _joined(lines, lambda text: True, layout=kind)
    if joins_broken_words:
        return _joined(lines, _ends_within_word, layout="")
    return (line for line in lines if not line.text.isspace())


def _ends_within_word(text: str) -> bool:
    end = text[-20:].rstrip()
    return end.endswith(LINE_END_HYPHENS) and end[-2:-1].isalpha()


def _joined(lines: Iterable[RawRecord], goes_on: Callable[[str], bool], layout: str) -> Iterator[RawRecord]:
    held: list[RawRecord] = []

    def joined() -> RawRecord:
        text = "".join([line.text for line in held])
        record = RawRecord(held[0].line, held[-1].end, text, text, layout)
        held.clear()
        return record

    for line in lines:
        is_blank = line.text.isspace()
        if is_blank or not isinstance(line.value, str):
            if held:
                yield joined()
            if not is_blank:
                yield line._replace(layout=layout)
        elif goes_on(line.text) or held:
            held.append(line)
            if not goes_on(line.text) or len(held) >= _MOST_LINES or line.end - held[0].end > BLOCK:
                yield joined()
        else:
            yield line
    if held:
        yield joined()
