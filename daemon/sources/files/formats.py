"""A file's records, whatever its format."""

import contextlib
import functools
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, Any, NamedTuple

from ...config.options import Options
from ...errors import DriftvecError
from ..corpora.conllu import conllu_sentences
from ..corpora.documents import pdf_record, word_record
from ..corpora.mail import mail_records
from ..corpora.plain import numbered_records, without_licence
from ..corpora.sentences import sentence_records
from ..corpora.subtitles import spoken_lines
from ..corpora.tei import is_dated, tei_records
from ..corpora.vertical import Columns, vertical_columns, vertical_sentences
from ..corpora.whatsapp import chat_records
from ..corpora.xml_trees import parse_xml
from ..dates.date_column import DateColumn
from ..dates.date_survey import AmbiguousDateError, DateSurvey
from ..fields import field
from ..records.parsing import RecordParser
from ..records.selection import named_fields
from ..rejects import RecordError
from .csv_files import csv_records
from .header import WantedColumns
from .json_files import json_blocks
from .lines import Lines, RawBlock, RawRecord, first_records, in_blocks, one_by_one, text_records, whole_text
from .paths import WITHOUT_FIELDS, as_text, open_bytes, partition_fields
from .recognising import START_BYTES, start_of

_SURVEYED_RECORDS, _SURVEYED_CHARACTERS = 1000, 16 << 20


class RecordFile(NamedTuple):
    path: Path
    kind: str  # its format
    name: str  # what messages call it
    size: int = 2**62  # Only so many bytes are read, so that a file that still grows reads the same twice.
    joins_broken_words: bool = False  # in plain text, a line that ends in a hyphen goes on in the next
    has_licence: bool = False  # it is a book from Project Gutenberg
    time: int | RecordError | None = (
        None  # of all its records, or why there is none. None if each has its own
    )
    from_table: dict[str, Any] | None = None  # its row of --metadata
    path_in_archive: Path | None = None  # such as talks.zip/1990.txt. Then `path` is where it was unpacked

    @property
    def shown(self) -> Path:
        """Its path as the user knows it."""
        return self.path_in_archive or self.path


def has_own_dates(file: RecordFile, options: Options) -> bool:
    """Whether its records are dated by a field. Some formats may be or not, and then the file shows it."""
    if file.kind in WITHOUT_FIELDS:
        return False
    if (
        file.kind not in ("conllu", "vertical", "tei", "docx", "pdf", "numbered")
        or options.time_field != Options.time_field
    ):
        return True
    if file.kind == "tei":
        with contextlib.suppress(RecordError):
            return is_dated(parse_xml(lambda: open_bytes(file.path), options.encoding))
    if file.kind in ("conllu", "vertical"):
        with contextlib.suppress(DriftvecError):  # The limit may cut a character in two.
            return any(
                field(raw.value, "time") for raw in read_records(file._replace(size=START_BYTES), options)
            )
    return False


def read_blocks(file: RecordFile, options: Options, more_fields: tuple[str, ...] = ()) -> Iterator[RawBlock]:
    """Records may lack the fields that neither the options nor `more_fields` name."""
    given = partition_fields(file.shown) | (file.from_table or {})
    if file.kind == "jsonl":
        blocks = json_blocks(functools.partial(_open_text, file, options), file.name, options)
    else:
        blocks = in_blocks(_records(file, options, given, (*named_fields(options), *more_fields)))
    if not given and file.from_table is None:
        return blocks
    text_field = "" if file.from_table is None else options.text_fields[0]
    return (
        block._replace(values=[_with_fields(value, given, text_field) for value in block.values])
        for block in blocks
    )


def read_records(
    file: RecordFile, options: Options, more_fields: tuple[str, ...] = ()
) -> Iterator[RawRecord]:
    return one_by_one(read_blocks(file, options, more_fields))


def read_with_dates_settled(
    file: RecordFile, options: Options, dates: DateColumn, more_fields: tuple[str, ...] = ()
) -> Iterator[RawBlock]:
    """As `read_blocks`, once the form of the file's dates has been settled in `dates`.

    The first records are usually enough for that. If they are not, the file is read an extra time,
    as far as it takes.
    """
    blocks, survey = read_blocks(file, options, more_fields), dates.new_survey()
    first, blocks, has_more = first_records(blocks, _SURVEYED_RECORDS, _SURVEYED_CHARACTERS)
    for raw in first:
        _note_date(raw, options, survey)
    if has_more and not survey.is_conclusive():
        _survey_further(read_records(file, options), options, survey)
    try:
        dates.settle(survey, file.name)
    except AmbiguousDateError as error:
        raise error.at(file.name, first[0].line) from None
    return blocks


def with_documents(
    blocks: Iterable[RawBlock], parser: RecordParser, when: int | RecordError | None
) -> Iterator[tuple[RawRecord, tuple[int, bytes] | RecordError | AmbiguousDateError | None]]:
    """Each record with its date and text, with its error, or with None if the selection passes it over."""
    for block in blocks:
        parsed = parser.parse(block.values, when)
        documents = dict(
            zip(parsed.rows.tolist(), zip(parsed.times.tolist(), parsed.texts, strict=True), strict=True)
        )
        for row, raw in enumerate(block.records()):
            yield raw, documents.get(row) or parsed.errors.get(row)


def _survey_further(records: Iterator[RawRecord], options: Options, survey: DateSurvey) -> None:
    next_check = _SURVEYED_RECORDS
    for count, raw in enumerate(records):
        _note_date(raw, options, survey)
        if count == next_check:
            if survey.is_conclusive():
                return
            next_check += next_check // 4


def _note_date(raw: RawRecord, options: Options, survey: DateSurvey) -> None:
    value = field(raw.value, options.time_field)
    if value is not None and not isinstance(value, list | dict):
        survey.add(value)


def _with_fields(record: Any, given: dict[str, Any], text_field: str) -> Any:
    """A record's own field comes before its folder's or its table's.

    text_field: the one that bare text becomes, or "" if it is to stay bare.
    """
    if isinstance(record, str) and text_field:
        return given | {text_field: record}
    if not isinstance(record, dict):
        return record
    return record | {name: value for name, value in given.items() if field(record, name) is None}


@contextlib.contextmanager
def _open_text(file: RecordFile, options: Options) -> Iterator[IO[str]]:
    with open_bytes(file.path) as stream:
        yield as_text(stream, file.size, options.encoding)


def _records(
    file: RecordFile, options: Options, given: dict[str, Any], names: tuple[str, ...]
) -> Iterator[RawRecord | RawBlock]:
    open_text = functools.partial(_open_text, file, options)
    wanted = WantedColumns(options, given, is_dated=file.time is not None)
    if file.kind in ("csv", "tsv"):
        yield from csv_records(open_text, file.name, file.kind, wanted)
    elif file.kind == "excel":
        from .workbooks import workbook_records

        yield from workbook_records(file.path, file.name, wanted)
    elif file.kind == "parquet":
        from .parquet import parquet_blocks

        yield from parquet_blocks(file.path, names, given)
    elif file.kind in ("tei", "docx", "pdf"):
        try:
            yield from _records_of_document(file, options)
        except RecordError as error:
            if not options.keep_going:
                raise DriftvecError(f"{file.name}: {error}. --keep-going learns the other files") from None
            yield RawRecord(1, 1, file.name, error)
    else:
        with open_text() as stream:
            yield from _records_of_lines(Lines(stream), file, options, names)


def _records_of_document(file: RecordFile, options: Options) -> Iterable[RawRecord]:
    """Raises RecordError if the whole file cannot be read."""
    if file.kind == "tei":
        return tei_records(parse_xml(lambda: open_bytes(file.path), options.encoding))
    return [RawRecord(1, 1, "", word_record(file.path) if file.kind == "docx" else pdf_record(file.path))]


def _records_of_lines(
    lines: Iterable[RawRecord], file: RecordFile, options: Options, names: tuple[str, ...]
) -> Iterable[RawRecord]:
    lines = without_licence(lines) if file.has_licence else lines
    match file.kind:
        case "conllu":
            return sentence_records(conllu_sentences(lines), names)
        case "vertical":
            start = [line for line in start_of(file.path, options.encoding).split("\n") if line.strip()]
            columns = vertical_columns(start) or Columns(form=0, lemma=None)
            return sentence_records(vertical_sentences(lines, columns), names)
        case "mbox":
            return mail_records(lines, options.encoding)
        case "whatsapp":
            return chat_records(lines)
        case "numbered":
            return numbered_records(lines)
        case "subtitles":
            return [whole_text(spoken_lines(lines))]
        case "html":
            return [whole_text(lines)]
    return text_records(lines, file.kind, file.joins_broken_words)
