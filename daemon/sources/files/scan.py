"""The scan: files are read and checked in full, and what is new in them is sorted, before any is learned."""

import logging
import shutil
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from ....actors.shared.tokenizer import Tokenizer
from ...config.options import Options
from ...errors import DriftvecError
from ...slices import SliceLength
from ...store.memory import Memory
from ..corpora.sentences import DOCUMENTS
from ..documents import Documents
from ..records.details import DetailReader
from ..records.parsing import Parsed, RecordParser
from ..records.selection import Selection
from ..rejects import Reject, unusable_input
from ..repeats.in_files import FileRepeats
from .accounts import Accounts
from .checks import FileScan, ScannedFile
from .format_1 import Converter
from .formats import read_blocks, read_with_dates_settled
from .gathering import UNPACKED, gather_files, refuse_if_fields_are_named
from .history import History
from .identity import InputFile, identify_files
from .ledger import Ledger
from .lines import CHARACTERS_PER_RECORD, RawBlock, RawRecord, in_blocks, length_of, one_by_one
from .losses import Losses
from .paths import OF_ONE_TEXT, WITH_LEMMAS
from .prose import SAMPLED_RECORDS, ProseCheck
from .spool import Spool
from .spooling import Spooler
from .strays import STRAY, Strays

log = logging.getLogger(__name__)

_LONG_READ_BYTES = 32 << 20
_BYTES_PER_FILE = 20_000  # that take as long to read as opening and checking a file does
_UNDER_WAY_BYTES = 1 << 20  # of good text
_WITHOUT_CLEANING = Tokenizer()


def scan_files(
    paths: dict[Path, str],
    options: Options,
    length: SliceLength,
    scratch: Path,
    position: Any = None,
    open_slice: int | None = None,
    before_long_read: Callable[[], object] | None = None,
    rejects_folder: Path | None = None,
    tokenizer: Tokenizer = _WITHOUT_CLEANING,
    spool: Spool | None = None,
    learned: Mapping[int, int] | None = None,
    has_live_source: bool = False,
    most_characters: int | None = None,
    memory: Memory | None = None,
) -> FileScan:
    """Sort what is new in the files into a spool in `scratch`, or refuse them. No files give an empty scan.

    paths: each file and its format, from `find_files`.
    position: that of `FileSource` in the store's last checkpoint.
    before_long_read: a chance to start something that can use the other cores meanwhile. It comes once some
        good text has been read, so that input which is refused at its start costs little time and memory.
    rejects_folder: the store's. In a store of format 1, only that tells which records were set aside.
    tokenizer: the store's. If it cleans, a line of plain text that ends in a hyphen goes on in the next.
    spool: one to fill in place of a new one in `scratch`.
    learned: the store's documents, by the start of each slice.
    has_live_source: whether one follows the files, so that the options that name fields may be meant for it.
    most_characters: once about so many have been read, only the first records of each further file are.
    memory: the store's, as of `position`. The scan leaves it as it is, and `FileSource` adds to it.
    """
    ledger = Ledger(position)
    sources = gather_files(paths, options, length, scratch, ledger)
    if not has_live_source:
        refuse_if_fields_are_named(sources, options)
    if options.text_fields == ("lemma",) and any(file.kind in WITH_LEMMAS for file in sources):
        options = replace(options, quote_field=options.quote_field or "text")
    files = identify_files(sources, options, ledger, scratch, is_glance=most_characters is not None)
    is_long = (
        sum(file.content.size + _BYTES_PER_FILE for file in files if not file.is_used) > _LONG_READ_BYTES
    )
    converter = Converter(options, length, open_slice, rejects_folder)
    spool, memory = spool or Spool(scratch / "spool.sqlite"), memory or Memory(scratch)
    repeats = FileRepeats(memory, scratch, tokenizer, options.keep_going)
    repeats.has_one_file = len(files) == 1
    scanner = _Scanner(options, length, tokenizer, open_slice, ledger, converter, spool, memory, repeats)
    scanner.when_under_way = before_long_read if is_long else None
    scanner.characters_left = most_characters
    try:
        for file in tqdm(files, "Reading", unit="file", disable=None, leave=False, delay=1):
            scanner.read(file)
        scanner.end()
        if files:
            scanner.refuse_if_unusable()
        if not options.allow_future:
            scanner.set_strays_aside(learned or {})
    except BaseException:
        scanner.scan.close()
        raise
    finally:
        shutil.rmtree(scratch / UNPACKED, ignore_errors=True)
    return scanner.scan


class _Scanner:
    """Fills a `FileScan`, one file after another."""

    def __init__(
        self,
        options: Options,
        length: SliceLength,
        tokenizer: Tokenizer,
        open_slice: int | None,
        ledger: Ledger,
        converter: Converter,
        spool: Spool,
        memory: Memory,
        repeats: FileRepeats,
    ) -> None:
        self._options, self._length, self._open_slice = options, length, open_slice
        self._ledger, self._converter = ledger, converter
        self._parser = RecordParser(options, length)
        self._details = DetailReader(options)
        self._tokenizer, self._prose = tokenizer, ProseCheck(tokenizer)
        self.characters_left: int | None = None
        self.when_under_way: Callable[[], object] | None = None  # is called once
        self.scan = FileScan(spool, self._parser.spacing, Losses(length, Selection.of(options)), memory)
        self._strays = Strays(length)
        self._spooler = Spooler(self.scan, repeats, self._strays)
        self._histories: list[History] = []
        self._accounts = Accounts(self.scan, self._parser, length, options.keep_going)
        self._good_bytes = 0

    def read(self, file: InputFile) -> None:
        scan, history = self.scan, History(file, self._converter)
        blocks = self._blocks(file)
        self._histories.append(history)
        self._spooler.start_file(file, history, is_new_path=file.content.path not in self._ledger.by_path)
        self._accounts.start_file(file, history)
        good_before, newly_skipped, unlearned_bytes, last = scan.usable + scan.skipped, 0, 0, None
        for block in blocks:
            lines, last = np.fromiter(block.lines, np.int64, len(block.lines)), block.record(-1)
            if lines[0] <= history.last_line <= lines[-1]:
                for row in np.flatnonzero(lines == history.last_line).tolist():
                    history.warn_if_completed(block.record(row))
            parsed = self._parser.parse(block.values, file.source.time)
            slices = self._length.starts(parsed.times)
            skipped = self._accounts.count(block, parsed, slices)
            newly_skipped += int((lines[skipped] > history.last_line).sum()) if file.is_used else len(skipped)
            if len(parsed.rows):
                unlearned_bytes += self._take_documents(block, parsed, lines[parsed.rows], slices)
        scan.losses.end_file(file.name)
        self._prose.end_file(unlearned_bytes)
        entry = history.entry_after(last, is_used=file.is_used or scan.usable + scan.skipped > good_before)
        is_one_text = file.kind in OF_ONE_TEXT and entry.layout != DOCUMENTS
        scan.files.append(ScannedFile(file.name, is_one_text, entry, newly_skipped))
        known = self._ledger.by_digest.get(entry.digest)
        if known is None or known.path != entry.path:
            scan.has_new_entries = True

    def _blocks(self, file: InputFile) -> Iterator[RawBlock]:
        to_read = file.source._replace(size=file.content.size, joins_broken_words=self._tokenizer.cleans)
        if file.source.time is None:
            blocks = read_with_dates_settled(to_read, self._options, self._parser.dates)
        else:
            blocks = read_blocks(to_read, self._options)
        if self.characters_left is not None:
            blocks = in_blocks(self._within_limit(one_by_one(blocks)))
        if self._options.prose_check:
            blocks = self._prose.look_at_start(blocks, file.source, self._options)
        return blocks

    def _within_limit(self, records: Iterator[RawRecord]) -> Iterator[RawRecord]:
        for count, raw in enumerate(records):
            assert self.characters_left is not None
            if self.characters_left <= 0 and count >= SAMPLED_RECORDS:
                self.scan.is_partial = True
                return
            self.characters_left -= length_of(raw) + CHARACTERS_PER_RECORD
            yield raw

    def _take_documents(self, block: RawBlock, parsed: Parsed, lines: np.ndarray, slices: np.ndarray) -> int:
        """lines, slices: those of each document. Returns the bytes of those that the ledger does not have."""
        documents = Documents.bare(parsed.texts, parsed.times)
        self._details.read(parsed.records, documents)
        few = self._strays.count(slices, parsed.times)
        shown = {index: block.excerpt(parsed.rows[index]) for index in few}
        unlearned_bytes = self._spooler.add(documents, lines, slices, shown)
        if unlearned_bytes:
            self._good_bytes += max(unlearned_bytes, _BYTES_PER_FILE)
        if self.when_under_way and self._good_bytes > _UNDER_WAY_BYTES:
            call, self.when_under_way = self.when_under_way, None
            call()
        return unlearned_bytes

    def end(self) -> None:
        files = zip(self.scan.files, self._histories, self._spooler.end(), strict=True)
        self.scan.files = [
            replace(file, entry=history.with_notes(file.entry), new_repeats=repeats)
            for file, history, repeats in files
        ]

    def set_strays_aside(self, learned: Mapping[int, int]) -> None:
        """Take them out of what is to be learned, now that all the files have been read."""
        open_slice = {} if self._open_slice is None else {self._open_slice: 0}
        scan, strays = self.scan, self._strays.find({**open_slice, **learned}, time.time())
        if not strays:
            return
        scan.spool.remove_from(strays[0].slice)
        for stray in strays:
            scan.usable -= 1
            scan.new_documents -= 1
            scan.new_bytes -= stray.length
            del scan.documents_by_slice[stray.slice], scan.size_by_slice[stray.slice]
            file = scan.files[stray.file]
            reject = Reject.of(file.name, stray.line, STRAY, stray.record)
            self._accounts.set_aside(reject, stray.file, stray.history)
            scan.files[stray.file] = replace(file, entry=stray.history.with_notes(file.entry))
            if stray is strays[0]:
                log.warning("Set aside for stray dates: %s. The first is %s", len(strays), reject)

    def refuse_if_unusable(self) -> None:
        scan = self.scan
        if not scan.usable and scan.skipped:
            raise DriftvecError(
                f"none of the input's {scan.skipped + scan.rejected:,} records is usable and passes "
                "--where, --since, --until and --sample. Check their fields and values"
            )
        if not scan.usable:
            raise (
                DriftvecError(self._prose.first_other)
                if self._prose.first_other
                else unusable_input(scan.first_reject)
            )
        self._prose.refuse_if_much()
        if complaint := self._details.complaint():
            raise DriftvecError(complaint)
        for name in self._parser.texts.unseen:
            log.warning("No record has the field %r, which --text-field names", name)
