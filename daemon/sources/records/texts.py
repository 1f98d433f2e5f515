"""A record's text: joined from its fields and their parts, made valid UTF-8, and checked for spaces."""

import functools
import logging
import re
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import filterfalse
from typing import Any

from ....actors.shared.quoting import INNER_SPACE, MARK
from ....actors.shared.tokenizer import UNSPACED, Tokenizer
from ...config.options import Options
from ...errors import DriftvecError
from ..fields import alternatives, field, folded, lack_of_field
from ..rejects import RecordError
from .aligning import marked
from .columns import Columns, Errors, each, types_of

log = logging.getLogger(__name__)

EMPTY = "its text is empty"  # the reason for a record that has the field of text, with nothing in it
_DEEPEST_PART = 10
_START_OF_MARKS = MARK.encode()[:2]  # and of `INNER_SPACE`
# Bytes that did not decode are the surrogates from DC80 to DCFF. These three kinds are an emoji's remains:
_BROKEN_EMOJI = re.compile(
    r"[\ud800-\udc7f\udd00-\udfff]"  # half of its pair of surrogates
    r"|\udced[\udca0-\udcbf][\udc80-\udcbf]"  # such a half in UTF-8, as Java writes it
    r"|\udcf0\udc9f[\udc80-\udcbf]?"  # its first bytes
)


_CHARACTERS_CHECKED = 300  # of each text, for spaces
_MAY_BE_UNSPACED = re.compile("[\u0e00-\U0010ffff]{10}")  # a quick test. Thai is the first such script
_UNSPACED_ADVICE = (
    "written without spaces between words, as Chinese, Japanese and Thai are, so whole clauses would count "
    "as words. Put spaces between the words first, or use --tokenizer characters"
)


class TextReader:
    def __init__(self, options: Options) -> None:
        self._names, self._encoding = options.text_fields, options.encoding
        self._quote_field = options.quote_field
        # Of several fields, those that no record has had.
        self.unseen = list(self._names) if len(self._names) > 1 else []

    def of_all(self, records: Columns) -> tuple[list[str], list[bytes], Errors]:
        """Each record's text as it is written, and in UTF-8 as it is to be learned."""
        written, errors = list(records.records) if records.kinds == {str} else records[self._names[0]], {}
        if len(self._names) > 1 and records.kinds != {str}:
            written, errors = each(self._of_any, "?", records.records)
        elif types_of(written) != {str}:
            of_row = functools.partial(self._of_row, records)
            written, errors = each(of_row, "?", written, range(len(written)))
        texts, others = self._all_encoded(written)
        errors = others | errors
        if self._quote_field:
            texts, others = each(self._with_quoted, b"?", texts, records.records)
            errors = others | errors
        return written, texts, errors

    def _of_row(self, records: Columns, value: Any, row: int) -> str:
        """value: that of the one field of text. Usually the record need not be fetched."""
        return value if isinstance(value, str) else self._of_any(records.records[row])

    def _of_any(self, record: Mapping[str, Any] | str) -> str:
        return record if isinstance(record, str) else self.text(record)

    def _all_encoded(self, written: list[str]) -> tuple[list[bytes], Errors]:
        """As `encoded`, which is only called where it may have more to do than to encode."""
        try:
            texts = list(map(str.encode, written))
        except UnicodeEncodeError:
            return each(self.encoded, b"?", written)
        joined = b"".join(texts)
        if b"\0" in joined or (_START_OF_MARKS[-1:] in joined and _START_OF_MARKS in joined):
            return each(self.encoded, b"?", written)
        if all(written) and not any(map(str.isspace, written)):
            return texts, {}
        return texts, {
            row: RecordError("no_text", EMPTY) for row, text in enumerate(written) if not text.strip()
        }

    def text(self, record: Mapping[str, Any]) -> str:
        """Several fields are joined with a blank line between them. Raises RecordError."""
        if len(self._names) == 1:
            value = field(record, self._names[0])
            if isinstance(value, str):
                return value
            values = [value]
        else:
            values = [field(record, name) for name in self._names]
            self._note_fields(record)
        texts = [self._as_text(value) for value in values]
        if any(text is not None for text in texts):
            present = [text for text in texts if text and not text.isspace()]
            return "\n\n".join(text for text in present if not _is_shortened(text, present))
        for name, value in zip(self._names, values, strict=True):
            if value is not None:
                raise RecordError("no_text", f"its field {name!r} is not text")
        keys = {folded(str(key)) for key in record}
        if any(folded(one) in keys for name in self._names for one in alternatives(name)):
            raise RecordError("no_text", EMPTY)
        raise RecordError("no_text", lack_of_field(record, self._names, "--text-field"))

    def _with_quoted(self, learned: bytes, record: Mapping[str, Any] | str) -> bytes:
        """Join a text to the one that passages are to quote in its place. Raises RecordError."""
        if isinstance(record, str):
            return learned
        written = self._as_text(field(record, self._quote_field))
        if written is None:
            raise RecordError("no_text", lack_of_field(record, [self._quote_field], "--quote-field"))
        # Once the words of the two are matched, markup with spaces in it could no longer be taken out.
        clean = Tokenizer(cleans=True).clean
        written = clean(self.encoded(written)).decode() if written.strip() else ""
        return marked(clean(learned).decode(), written).encode() if written.strip() else learned

    def encoded(self, text: str) -> bytes:
        """What is left of a broken emoji becomes the replacement character. Raises RecordError."""
        text = text.rstrip("\0")  # the padding of a field of fixed width
        if not text or text.isspace():
            raise RecordError("no_text", EMPTY)
        if "\0" in text:  # as in UTF-16 that was read as UTF-8
            raise self.undecodable()
        if MARK in text or INNER_SPACE in text:
            text = text.replace(MARK, "\ufffd").replace(INNER_SPACE, "\ufffd")
        try:
            return text.encode()
        except UnicodeEncodeError:
            mended = _BROKEN_EMOJI.sub("\ufffd", text)
        if mended == text:
            raise self.undecodable()
        return self.encoded(mended)

    def undecodable(self) -> RecordError:
        encoding = self._encoding or "UTF-8"
        return RecordError(
            "undecodable", f"its text is not valid {encoding}; --encoding names another, such as cp1252"
        )

    def _note_fields(self, record: Mapping[str, Any]) -> None:
        if self.unseen:
            keys = {folded(str(key)) for key in record}
            self.unseen = [n for n in self.unseen if folded(n) not in keys and field(record, n) is None]

    def _as_text(self, value: Any, depth: int = 0) -> str | None:
        """None if it is no text. A part is a string, or an object with its own `text`."""
        if isinstance(value, str):
            return value
        if isinstance(value, bytes):
            return value.decode(self._encoding or "utf-8", "surrogateescape")
        if not isinstance(value, list) or depth > _DEEPEST_PART:
            return None
        found = [field(part, "text") if isinstance(part, dict) else part for part in value]
        texts = [text for part in found if (text := self._as_text(part, depth + 1)) is not None]
        return _separator(value, texts).join(texts) if texts or not value else None


def _is_shortened(text: str, others: list[str]) -> bool:
    """Whether it is only the start of another field's text, as a long tweet's `text` is."""
    start, dots, _ = text.rpartition("…")
    return bool(dots and start) and any(
        other.startswith(start) and not other.startswith(start + dots) for other in others
    )


def _separator(parts: list[Any], texts: list[str]) -> str:
    """Runs of formatted text bring their own spaces. Paragraphs, sentences and tokens do not."""
    objects = sum(isinstance(part, dict) for part in parts)
    if not objects:
        return " "
    are_runs = objects < len(parts) or any(text != text.strip() for text in texts)
    return "" if are_runs else " "


@dataclass
class Spacing:
    """Counts the texts that have been read, and those of them that are written without spaces."""

    texts: int = 0
    unspaced: int = 0
    has_warned: bool = False

    def note(self, texts: list[str]) -> None:
        self.texts += len(texts)
        starts = [text[:_CHARACTERS_CHECKED] for text in filterfalse(str.isascii, texts)]
        self.unspaced += len(list(filter(UNSPACED.search, filter(_MAY_BE_UNSPACED.search, starts))))

    def check(self, tokenizer: str, may_refuse: bool = False) -> None:
        """Warn, once, of text that the tokenizer cannot split, or refuse it if it is most of the text."""
        if not self.unspaced or tokenizer == "characters" or self.has_warned:
            return
        if may_refuse and 2 * self.unspaced > self.texts:
            raise DriftvecError(f"the text is {_UNSPACED_ADVICE}")
        self.has_warned = True
        log.warning("%s of %s texts are %s", f"{self.unspaced:,}", f"{self.texts:,}", _UNSPACED_ADVICE)
