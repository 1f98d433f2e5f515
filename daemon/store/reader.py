"""One commit of a store, and the way from a user's names of slices and words to its snapshots and rows."""

import re
import threading
from collections.abc import Iterator
from pathlib import Path

from ...actors.drift.statistics import stored_examples
from ...actors.shared.tokenizer import Tokenizer
from ..errors import DamagedError, DriftvecError, UnknownWordError
from .arrayfile import ArrayFile
from .schema import Manifest, SliceEntry
from .snapshot import Snapshot

Slice = str | int

_OPEN_SNAPSHOTS = 64
_PERIOD = re.compile(r"[0-9]{4}(-[0-9]{2}(-[0-9]{2}(T[0-9]{2}(:[0-9]{2})?)?)?)?")


class DeletedError(DriftvecError):
    """Retention has deleted a snapshot since the manifest was read."""


class Reader:
    def __init__(self, path: Path, previous: "Reader | None" = None) -> None:
        self.path = path
        self._lock = threading.Lock()
        known = previous._held | previous._open if previous else {}
        while not self._read_commit(known):
            pass
        self.entries = {entry.name: entry for entry in self.manifest.slices}
        self._open = {entry: known[entry] for entry in self.manifest.slices[:-1] if entry in known}
        self._examples: dict[str, ArrayFile | None] = {}
        self.tokenizer = Tokenizer.of(self.manifest.settings)

    def _read_commit(self, known: dict[SliceEntry, Snapshot]) -> bool:
        """The open slice's file is deleted when a newer one is committed, so it is held from the start."""
        self.manifest = Manifest.read(self.path)
        self._held: dict[SliceEntry, Snapshot] = {}
        try:
            for entry in self.manifest.slices[-1:]:
                self._held[entry] = known.get(entry) or Snapshot(entry.name, entry.open(self.path))
        except DamagedError:
            return Manifest.read(self.path) == self.manifest
        return True

    def entry(self, at: Slice) -> SliceEntry:
        names, name = list(self.entries), str(at).strip().upper().replace(" ", "T")
        if not names:
            raise DriftvecError(
                f"{self.path} has no snapshot yet. Let `driftvec run` finish, "
                "or run it again without --overwrite"
            )
        entry = self.entries.get(names[-1] if name == "LATEST" else name)
        if entry is None:
            listed = names if len(names) <= 8 else [*names[:3], "...", *names[-3:]]
            raise DriftvecError(f"there is no slice {str(at)!r}. The store has {', '.join(listed)}")
        return entry

    def span(self, span: Slice) -> list[SliceEntry]:
        """A slice, the slices that start in a longer period, or FIRST..LAST of either."""
        ends = [end.strip().upper().replace(" ", "T") for end in str(span).split("..", 1)]
        ends = [end if _PERIOD.fullmatch(end) else self.entry(end).name for end in ends]
        first, last = ends[0], ends[-1]
        if first[: len(last)] > last:
            raise DriftvecError(f"the span {span} runs backwards. Write it as {last}..{first}")
        found = [entry for name, entry in self.entries.items() if first <= name and name[: len(last)] <= last]
        return found or [self.entry(span)]

    def examples(self, name: str, row: int) -> list[str]:
        """There are none if their file has been deleted, which a user may do at any time."""
        if name not in self._examples:
            try:
                path = self.entries[name].examples_path
                self._examples[name] = ArrayFile(self.path / path)
            except DamagedError:
                self._examples[name] = None
        file = self._examples[name]
        return stored_examples(file, row) if file else []

    def snapshot(self, at: Slice) -> Snapshot:
        return self.load(self.entry(at))

    def load(self, entry: SliceEntry) -> Snapshot:
        if entry in self._held:
            return self._held[entry]
        with self._lock:
            try:
                snapshot = self._open.pop(entry, None) or Snapshot(entry.name, entry.open(self.path))
            except DamagedError:
                if entry in Manifest.read(self.path).slices:
                    raise
                raise DeletedError(
                    f"slice {entry.name} has been deleted since the store was opened"
                ) from None
            self._open[entry] = snapshot
            while len(self._open) > _OPEN_SNAPSHOTS:
                del self._open[next(iter(self._open))]
            return snapshot

    def snapshots(self) -> Iterator[Snapshot]:
        for entry in self.manifest.slices:
            try:
                yield self.load(entry)
            except DeletedError:
                continue

    def row(self, snapshot: Snapshot, word: str) -> int | None:
        row = snapshot.row(word)
        return snapshot.row(self.tokenizer.term(word)) if row is None else row

    def require(self, snapshot: Snapshot, word: str) -> int:
        row = self.row(snapshot, word)
        if row is None:
            raise self._unknown(word, f"slice {snapshot.name}")
        return row

    def slices_with(self, *words: str) -> Iterator[tuple[Snapshot, list[int]]]:
        never_seen, found_all = list(words), False
        for snapshot in self.snapshots():
            rows = {word: row for word in words if (row := self.row(snapshot, word)) is not None}
            never_seen = [word for word in never_seen if word not in rows]
            if rows.keys() == set(words):
                found_all = True
                yield snapshot, [rows[word] for word in words]
        if never_seen:
            raise self._unknown(never_seen[0], "any slice")
        if not found_all:
            raise UnknownWordError(f"no slice has both {words[0]!r} and {words[-1]!r}")

    def _unknown(self, word: str, where: str) -> UnknownWordError:
        if not self.tokenizer.is_term(word, self.manifest.settings.phrases):
            words = self.tokenizer.words(word)
            return UnknownWordError(
                f"{word!r} is not one word: the store's tokenizer finds {words[:10]} in it"
            )
        least = self.manifest.settings.min_count
        return UnknownWordError(
            f"{word!r} is not in {where}. A word appears once it has been seen {least} times (--min-count)"
        )
