"""The records of CSV and TSV."""

import contextlib
import csv
from collections.abc import Iterator

from ...errors import DriftvecError
from ..rejects import RecordError
from .csv_rows import Lookahead, Rows
from .header import MAX_LINES_ABOVE_HEADER, WantedColumns, is_blank, repeats_header
from .lines import BLOCK, MAX_RECORD, Lines, OpenText, RawBlock, RawRecord

SEPARATORS = {"csv": ",;\t|", "tsv": "\t,;|"}  # in the order in which they are tried


def csv_records(
    open_text: OpenText, name: str, kind: str, wanted: WantedColumns
) -> Iterator[RawRecord | RawBlock]:
    with contextlib.ExitStack() as stack:
        stack.callback(csv.field_size_limit, csv.field_size_limit(MAX_RECORD))
        lines = Lines(stack.enter_context(open_text()))
        header, separator = _find_header(lines, SEPARATORS[kind], name, wanted)
        lookahead = stack.enter_context(contextlib.closing(Lookahead(open_text)))
        for rows in Rows(lines, separator, header, lookahead, name):
            if isinstance(rows, RawBlock):
                yield rows
                continue
            taken, cells = rows
            if isinstance(cells, RecordError):
                value = cells
            elif is_blank(cells) or repeats_header(cells, header):
                continue
            elif len(cells) > len(header) and not is_blank(cells[len(header) :]):
                reason = (
                    f"it has {len(cells)} cells, and the header {len(header)}; put quotes around its text"
                )
                value = RecordError("malformed", reason)
            else:
                value = dict(zip(header, cells, strict=False))
            text = taken[0].text if len(taken) == 1 else "".join([line.text for line in taken])
            yield RawRecord(taken[0].line, taken[-1].end, text.rstrip("\n"), value)


def _find_header(lines: Lines, separators: str, name: str, wanted: WantedColumns) -> tuple[list[str], str]:
    """The first line that has the wanted columns is the header, and it settles the separator."""
    first = ""
    for line in lines:
        for separator in separators:
            cells = next(csv.reader([line.text[:BLOCK]], delimiter=separator, skipinitialspace=True), [])
            if header := wanted.header_in(cells, name):
                return header, separator
        first = first or line.text[:BLOCK].strip(f'{separators}" \n')
        if line.line >= MAX_LINES_ABOVE_HEADER:
            break
    if not first:
        return [], separators[0]
    raise DriftvecError(f"{name} has {wanted.lack(first)}")
