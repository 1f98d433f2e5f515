"""Files as a source. They are read and checked in full before any of them is learned."""

import logging
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from tqdm import tqdm

from ....actors.shared.settings import Settings
from ...config.options import Options
from ...errors import DriftvecError
from ...records.dates import date_in_name
from ...records.parsing import RecordParser
from ...records.selection import Selection
from ...slices import EARLIEST, LATEST, SliceLength
from ..protocol import Batch, RecordError, Reject, UnwantedError, parts, size_of, unusable_input
from .formats import read_records
from .ledger import Entry, Ledger, Mark, path_key
from .paths import open_bytes
from .spool import Part, Spool

log = logging.getLogger(__name__)

PAIRS = "<pairs>"
_LONG_READ_BYTES = 32 << 20
_END = 2**62


@dataclass
class _File:
    path: Path
    name: str
    kind: str
    entry: Entry  # what the store knew of this content when the run began
    end: int = 0  # of its last record
    usable: int = 0
    rejected: int = 0
    skipped: int = 0
    newly_skipped: int = 0  # by no earlier run
    first_reject: Reject | None = None
    first_new_slice: int = LATEST


class FileSource:
    """Learned by slice, then in input order. Its position is a `Ledger`."""

    name = "files"

    def __init__(self, options: Options, length: SliceLength, scratch: Path) -> None:
        self._options, self._length = options, length
        self._parser = RecordParser(options, length)
        self._scratch = scratch
        self._spool = Spool(scratch / "spool.sqlite")
        self._files: list[_File] = []
        self.new_documents = self.new_size = self.new_bytes = 0
        self._is_stopping = False

    @property
    def rejected(self) -> int:
        """The bad records in these files, whichever run set them aside."""
        return sum(file.rejected for file in self._files)

    @property
    def skipped(self) -> int:
        return sum(file.skipped for file in self._files)

    @property
    def first_reject(self) -> Reject | None:
        return next((file.first_reject for file in self._files if file.first_reject), None)

    @property
    def has_news(self) -> bool:
        """Whether there is anything to learn or to record."""
        return bool(self.new_documents) or any(
            (known := self._ledger.entries.get(file.entry.digest)) is None or known.path != file.entry.path
            for file in self._files
        )

    def scan(
        self,
        paths: dict[Path, str],
        position: Any,
        open_slice: int | None,
        before_long_read: Callable[[], object] = int,
    ) -> None:
        """Sort what is new in the files into the spool, or refuse them.

        before_long_read: a chance to start something that can use the other cores meanwhile.
        """
        self._ledger = Ledger(position)
        self._identify(paths)
        if sum(file.entry.size for file in self._files if not file.entry.marks) > _LONG_READ_BYTES:
            before_long_read()
        for number, file in enumerate(
            tqdm(self._files, "Reading", unit="file", disable=None, leave=False, delay=1)
        ):
            self._read(number, file)
            if (
                open_slice is not None
                and file.first_new_slice < open_slice
                and self._options.late == "refuse"
            ):
                raise DriftvecError(
                    f"{file.name} has text from {self._length.name(file.first_new_slice)}, and the store has "
                    f"moved on to {self._length.name(open_slice)}. Learn everything again with --overwrite, "
                    "or put that text in the open slice with --late learn"
                )
        if not any(file.usable for file in self._files):
            if self.skipped:
                raise DriftvecError(
                    f"none of the input's {self.skipped + self.rejected:,} records is usable and passes "
                    "--where, --since, --until and --sample. Check their fields and values"
                )
            raise unusable_input(self.first_reject)

    def _identify(self, paths: dict[Path, str]) -> None:
        by_digest: dict[bytes, _File] = {}
        claimed: set[bytes] = set()
        replaced: list[tuple[_File, Entry]] = []
        for path, kind in paths.items():
            is_pairs = path.parent == self._scratch
            # Plain text takes its date from its name, so the same text under another date is other text.
            salt = str(date_in_name(path.name)) if kind == "text" else ""
            with open_bytes(path) as stream:
                entry, prefixes = self._ledger.identify(PAIRS if is_pairs else path_key(path), stream, salt)
            file = _File(path, PAIRS if is_pairs else str(path), kind, entry)
            if (twin := by_digest.setdefault(entry.digest, file)) is not file:
                if entry.size and twin.entry.path != entry.path:
                    log.warning("Skipping %s: it has the same content as %s", path, twin.name)
                continue
            self._files.append(file)
            for prefix in prefixes:
                claimed.add(prefix.digest)
                entry.checked = prefix.checked
                for mark in prefix.marks:
                    entry.add_mark(mark)
            before = self._ledger.by_path.get(entry.path)
            if before and before.marks and before not in prefixes and not is_pairs:
                replaced.append((file, before))
        for file, before in replaced:
            is_known = file.entry.digest in claimed and file.entry.head != before.head
            was_rotated = before.digest in claimed and file.entry.head != before.head
            if not is_known and not was_rotated:
                raise DriftvecError(
                    f"{file.name} has been edited since it was learned, and learning cannot be undone. "
                    "Put new or corrected records in a file of another name, "
                    "or learn everything again with --overwrite"
                )

    def _read(self, number: int, file: _File) -> None:
        named_time = date_in_name(file.path.name) if file.kind == "text" else None
        options = replace(self._options, encoding="") if file.name == PAIRS else self._options
        earlier = [Selection.from_key(key) for key in {mark.selection for mark in file.entry.marks}]
        for raw in read_records(file.path, file.kind, options, file.entry.size):
            file.end = raw.end
            try:
                if isinstance(raw.value, RecordError):
                    raise raw.value.with_traceback(None)
                when, text = self._parser.document(raw.value, named_time, f"{file.name}, line {raw.line}")
            except UnwantedError:
                file.skipped += 1
                file.newly_skipped += raw.end > file.entry.checked
                continue
            except RecordError as error:
                reject = Reject.of(file.name, raw.line, error, raw.text or str(raw.value))
                self._spool.add_reject(number, raw.end, reject)
                file.rejected, file.first_reject = file.rejected + 1, file.first_reject or reject
                continue
            file.usable += 1
            slice_ = self._length.start(when)
            keys = [old.key for old in earlier if old.matches(raw.value) and old.keeps(when, text)]
            for index, part in enumerate(parts(text)):
                if not file.entry.has_learned(slice_, raw.end, index, keys):
                    self._spool.add(Part(slice_, number, raw.end, index, raw.line, part))
                    self.new_documents += index == 0 or file.first_new_slice == LATEST
                    self.new_bytes += len(part)
                    self.new_size += size_of(part) if self._options.schedule != "constant" else 0
                    file.first_new_slice = min(file.first_new_slice, slice_)
        if file.usable and not file.entry.marks:
            file.entry.checked = 0  # Nothing in it could be used last time, so it is being read another way.

    def check_spacing(self, settings: Settings, is_chosen: bool) -> None:
        """is_chosen: whether the user or the store has settled the tokenizer."""
        self._parser.check_spacing(settings.tokenizer, may_refuse=not is_chosen)

    def seek(self, position: Any, open_slice: int | None) -> None:
        self._ledger = Ledger(position)
        self._entries = []
        for file in self._files:
            known = self._ledger.entries.pop(file.entry.digest, None)
            entry = replace(known if known and known.marks else file.entry, path=file.entry.path)
            self._ledger.entries[entry.digest] = entry
            self._entries.append(entry)
        self._open_slice = EARLIEST if open_slice is None else open_slice
        self._parts: Iterator[Part] = (
            part
            for part in self._spool.parts()
            if not self._entries[part.file].has_learned(
                part.slice, part.end, part.part, [self._parser.selection.key]
            )
        )
        self._uncounted = sum(
            file.newly_skipped
            for file, entry in zip(self._files, self._entries, strict=True)
            if entry.checked < file.end
        )
        self._last: Part | None = None
        self._next = next(self._parts, None)

    def next_batch(self, size: int) -> Batch | None:
        if self._next is None or self._is_stopping:
            return None
        batch = Batch(max(self._next.slice, self._open_slice))
        batch.skipped, self._uncounted = self._uncounted, 0
        while self._next and self._next.slice <= batch.slice and batch.size < size:
            batch.add(self._next.text, self._next.part == 0, self._next.slice < batch.slice)
            self._last, self._next = self._next, next(self._parts, None)
        batch.messages, batch.accepted = len(batch.texts), batch.documents
        batch.ends_slice = self._next is None or self._next.slice > batch.slice
        return batch

    def mark(self) -> tuple[Any, Iterable[Reject]]:
        rejects = self._spool.rejects([entry.checked for entry in self._entries])
        last, key = self._last, self._parser.selection.key
        for number, (file, entry) in enumerate(zip(self._files, self._entries, strict=True)):
            entry.checked = max(entry.checked, file.end)
            if not file.usable and not file.skipped:
                continue
            if self._next is None:
                entry.add_mark(Mark(file.end, LATEST, _END, 0, key))
            elif last is None:
                entry.add_mark(Mark(file.end, EARLIEST, 0, 0, key))
            else:
                end = last.end if number == last.file else _END if number < last.file else 0
                entry.add_mark(Mark(file.end, last.slice, end, last.part if number == last.file else 0, key))
        return self._ledger.position(), rejects

    def release(self, newest: Any, oldest: Any) -> None:
        pass

    def place(self) -> str:
        part = self._last or self._next
        return f"{self._files[part.file].name}, line {part.line}" if part else "the end of the files"

    def stop(self) -> None:
        self._is_stopping = True

    def close(self) -> None:
        self._spool.close()
