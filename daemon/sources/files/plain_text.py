"""The records of plain text: its lines, or its paragraphs."""

from collections.abc import Callable, Iterable, Iterator

from ....actors.shared.cleaning import LINE_END_HYPHENS
from .lines import BLOCK, RawRecord

_MOST_LINES = 10_000  # that are joined into one record


def text_lines(lines: Iterable[RawRecord], joins_broken_words: bool) -> Iterator[RawRecord]:
    """joins_broken_words: a line that ends in a hyphen is one record with the next."""
    if not joins_broken_words:
        return (line for line in lines if not line.text.isspace())
    return _joined(lines, _ends_within_word, layout="")


def paragraphs(lines: Iterable[RawRecord]) -> Iterator[RawRecord]:
    """The lines between two blank ones are one record."""
    return _joined(lines, lambda text: True, layout="paragraphs")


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
