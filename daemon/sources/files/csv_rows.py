"""Cutting CSV into rows and cells, when its quotes cannot all be trusted."""

import contextlib
import csv
import io
import operator
import re
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import pairwise, repeat
from typing import IO, Any, NamedTuple

from ...errors import DriftvecError
from ..dates.dates import is_date
from ..records.table import Table
from ..rejects import RecordError
from .header import is_blank, repeats_header
from .lines import BLOCK, Lines, OpenText, RawBlock, RawRecord, fits, oversized

_LONG_CELL_LINES = 1000  # Past so many lines of a row, the end of its cell is found before more is held.
_MOST_LONG_CELLS = 1000  # in one row
_MOST_CELLS = 4_000_000  # in one row. The separators inside its quotes count too
_LINES_TRIED = 20  # to tell rows from the lines of a text
_CHARACTERS_TRIED = 100_000  # to tell how quotes are escaped
_BACKSLASH_ESCAPE = re.compile(r'\\(["\\])')
# What a quoted cell holds, by whether backslashes escape.
_CELL_BODY = {False: re.compile(r'(?:[^"]++|"")*+'), True: re.compile(r'(?:[^"\\]++|""|\\.)*+', re.DOTALL)}


class Quote(NamedTuple):
    distance: int  # the characters before it, or all that were searched if there is none
    is_found: bool
    next_character: str  # "" at the end of the file


class Lookahead:
    """Looks ahead through a second stream, so that the first holds nothing and stays where it is."""

    def __init__(self, open_text: OpenText) -> None:
        self._open_text, self._stack = open_text, contextlib.ExitStack()
        self._stream: IO[str] | None = None
        self._text, self._start = "", 0  # what was last read, and its offset

    def start_of_file(self) -> str:
        with self._open_text() as stream:
            return stream.read(_CHARACTERS_TRIED)

    def closing_quote(self, offset: int, has_backslashes: bool) -> Quote:
        """offset: a place inside a quoted cell. The search ends at the greatest length of a record."""
        if self._stream is None or offset < self._start:
            self._stack.close()
            self._stream, self._text, self._start = self._stack.enter_context(self._open_text()), "", 0
        at, has_ended = offset, False
        while True:
            if at <= self._start + len(self._text):
                body = _CELL_BODY[has_backslashes].match(self._text, at - self._start)
                assert body
                at, after = self._start + body.end(), self._text[body.end() : body.end() + 2]
                if len(after) == 2 or has_ended or not fits(at - offset):
                    return Quote(at - offset, after.startswith('"'), after[1:])
            elif has_ended:
                return Quote(0, False, "")
            dropped = min(at - self._start, len(self._text))
            block = self._stream.read(BLOCK)
            self._text, self._start, has_ended = (
                self._text[dropped:] + block,
                self._start + dropped,
                not block,
            )

    def close(self) -> None:
        self._stack.close()


class Rows:
    """Each row's lines and cells. Rows with nothing odd about them come many at once, as a block of records.

    A stray quote costs its own line only: the lines that it swallowed are read again. A quote inside a cell
    is written twice, or else with a backslash before it, as Spark does. The way that fits the start of the
    file better is tried first. If a row fails that way and not the other, the two change places.
    """

    def __init__(
        self, lines: Lines, separator: str, header: list[str], lookahead: Lookahead, name: str
    ) -> None:
        """lines: those below the header."""
        self._lines, self._separator, self._header, self._columns = lines, separator, header, len(header)
        self._lookahead, self._name = lookahead, name
        self._again: deque[RawRecord] = deque()  # the lines to read again
        self._taken: list[RawRecord] = []  # the lines of the row that is being read
        self._long_cells = 0  # of that row
        start = lookahead.start_of_file()[lines.offset :]
        self._has_backslashes = '\\"' in start and (
            self._count_bad_rows(_BACKSLASH_ESCAPE.sub(_unescaped, start)) < self._count_bad_rows(start)
        )

    def __iter__(self) -> Iterator[RawBlock | tuple[list[RawRecord], list[str] | RecordError]]:
        reader, taken, is_second_try = self._reader(self._texts()), self._taken, False
        while True:
            while not (self._again or self._has_backslashes) and (lines := self._lines.next_block()):
                yield from self._plain_start(lines)
            try:
                cells = next(reader, None)
                if cells is None:
                    return
                if len(taken) > 1 and self._is_whole_tsv_rows():
                    raise csv.Error("whole rows between two quotes")
                if (
                    len(cells) > self._columns
                    and any(cells[self._columns :])
                    and self._may_have_backslashes()
                ):
                    raise csv.Error("the row has more cells than the header")
                yield taken, cells
            except csv.Error as error:
                reader = self._reader(self._texts())
                if is_second_try or self._may_have_backslashes():
                    self._has_backslashes = not self._has_backslashes
                    if not is_second_try:
                        self._again.extendleft(reversed(taken))
                        taken.clear()
                        is_second_try = True
                        continue
                yield self._broken_row(error)
            taken.clear()
            self._long_cells, is_second_try = 0, False

    def _plain_start(self, lines: RawBlock) -> Iterator[RawBlock]:
        """The records of the rows up to the first odd one, if there are any. The rest is to be read again."""
        reader, header = self._reader(map(operator.add, lines.texts, repeat("\n"))), self._header
        rows, bounds = [], [0]  # of each row's lines
        with contextlib.suppress(csv.Error):
            for cells in reader:
                if len(cells) != len(header) or is_blank(cells) or repeats_header(cells, header):
                    break
                if self._separator == "\t" and reader.line_num > bounds[-1] + 1:
                    break  # These may be whole rows between two stray quotes.
                rows.append(cells)
                bounds.append(reader.line_num)
        for line in map(lines.record, range(bounds[-1], len(lines.texts))):
            self._again.append(line._replace(text=line.text + "\n"))
        if not rows:
            return
        if bounds[-1] == len(rows):
            numbers, ends, texts = lines.lines[: len(rows)], lines.ends[: len(rows)], lines.texts[: len(rows)]
        else:
            numbers = [lines.lines[first] for first in bounds[:-1]]
            ends = [lines.ends[after - 1] for after in bounds[1:]]
            texts = ["\n".join(lines.texts[first:after]) for first, after in pairwise(bounds)]
        yield RawBlock(numbers, ends, texts, Table.of_rows(header, rows), [""] * len(rows))

    def _reader(self, texts: Iterable[str]) -> Any:
        skips_space = self._separator != "\t"
        return csv.reader(texts, delimiter=self._separator, strict=True, skipinitialspace=skips_space)

    def _count_bad_rows(self, text: str) -> int:
        reader, count = self._reader(io.StringIO(text)), 0
        while True:
            try:
                if (cells := next(reader, None)) is None:
                    return count
                count += len(cells) != self._columns
            except csv.Error:
                count += 1

    def _texts(self) -> Iterator[str]:
        taken, separators = self._taken, 0
        while True:
            if self._again:
                line = self._again.popleft()
            elif taken and (len(taken) >= _LONG_CELL_LINES or taken[-1].end - taken[0].end > BLOCK):
                line = self._rest_of_long_cell()
            elif (line := self._lines.next_line()) is None:
                return
            if not taken:
                separators = 0
            if taken or len(line.text) > BLOCK:
                separators += line.text.count(self._separator)
                if separators > _MOST_CELLS:
                    line = line._replace(value=RecordError("oversized", f"it has over {_MOST_CELLS:,} cells"))
            taken.append(line)
            if isinstance(line.value, RecordError):
                raise csv.Error(str(line.value))
            yield _BACKSLASH_ESCAPE.sub(_unescaped, line.text) if self._has_backslashes else line.text

    def _rest_of_long_cell(self) -> RawRecord:
        """All its further lines as one, since each line that is held by itself takes 200 bytes."""
        if self._is_whole_tsv_rows():
            raise csv.Error("whole rows between two quotes")
        quote = self._lookahead.closing_quote(self._lines.offset, self._has_backslashes)
        length = self._lines.offset + quote.distance - self._taken[0].end
        if not (quote.is_found and fits(length) and quote.next_character in ("", "\n", self._separator)):
            if (fits(length) and length <= BLOCK) or self._swallowed_rows():
                raise csv.Error("a quote is never closed")
            # Reading so much text again would set aside each of its lines.
            too_long = f"with the line breaks in its quotes, {oversized()}"
            raise self._refusal("its quote is never closed" if fits(length) else too_long)
        self._long_cells += 1
        if self._long_cells > _MOST_LONG_CELLS:
            raise self._refusal(f"over {_MOST_LONG_CELLS:,} of its cells have line breaks")
        return self._lines.take(quote.distance)

    def _refusal(self, reason: str) -> DriftvecError:
        return DriftvecError(
            f"{self._name} has a row that cannot be read, from line {self._taken[0].line}: {reason}. "
            "Split its text, or close its quote"
        )

    def _is_whole_tsv_rows(self) -> bool:
        if self._separator != "\t":
            return False
        return all(line.text.count("\t") == self._columns - 1 for line in self._taken)

    def _may_have_backslashes(self) -> bool:
        return not self._long_cells and any('\\"' in line.text for line in self._taken)

    def _swallowed_rows(self) -> bool:
        """Whether the lines after the row's first are rows themselves: most have the cells, and a date."""
        rows = [line.text[:BLOCK].split(self._separator) for line in self._taken[1 : _LINES_TRIED + 1]]
        count = sum(len(cells) >= self._columns and any(map(is_date, cells[:100])) for cells in rows)
        return 2 * count > len(rows)

    def _broken_row(self, error: csv.Error) -> tuple[list[RawRecord], list[str] | RecordError]:
        first, *swallowed = self._taken
        if self._long_cells:
            return self._taken, RecordError("malformed", f"its quotes do not match: {error}")
        self._again.extendleft(reversed(swallowed))
        if isinstance(first.value, RecordError):
            return [first], first.value
        if self._separator == "\t":  # Much TSV has no quoting, and its quotes are part of the text.
            return [first], first.text.rstrip("\n").split("\t")
        return [first], RecordError("malformed", f"its quotes do not match: {error}")


def _unescaped(escape: re.Match[str]) -> str:
    return '""' if escape[1] == '"' else "\\"
