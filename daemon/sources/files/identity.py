"""Matching the files of a run with the contents that the store has seen."""

import logging
from dataclasses import dataclass
from pathlib import Path

from ...errors import DriftvecError
from .entry import Content
from .ledger import Ledger, StoredEntry
from .pairs import PAIRS
from .paths import open_bytes, time_from_name

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class InputFile:
    path: Path
    name: str  # what messages call it
    kind: str  # its format
    content: Content
    prefixes: list[StoredEntry]  # the known contents that it starts with or equals, shortest first

    @property
    def is_used(self) -> bool:
        """Whether an earlier run found a record in it that was not bad."""
        return any(prefix.is_used for prefix in self.prefixes)


def identify_files(paths: dict[Path, str], ledger: Ledger, scratch: Path) -> list[InputFile]:
    """Of files with the same content, only the first. A file that was learned and then edited is refused."""
    by_digest: dict[bytes, InputFile] = {}
    for path, kind in paths.items():
        is_pairs = path.parent == scratch
        # Plain text takes its date from its name, so the same text under another date is other text.
        salt = str(time_from_name(path, kind)) if kind == "text" else ""
        with open_bytes(path) as stream:
            content, prefixes = ledger.identify(PAIRS if is_pairs else str(path.resolve()), stream, salt)
        twin = by_digest.get(content.digest)
        if twin is None:
            name = PAIRS if is_pairs else str(path)
            by_digest[content.digest] = InputFile(path, name, kind, content, prefixes)
        elif content.size and twin.content.path != content.path:
            log.warning("Skipping %s: it has the same content as %s", path, twin.name)
    files = list(by_digest.values())
    _refuse_edits(files, ledger)
    return files


def _refuse_edits(files: list[InputFile], ledger: Ledger) -> None:
    still_present = {prefix.digest for file in files for prefix in file.prefixes}
    for file in files:
        before = ledger.by_path.get(file.content.path)
        if file.name == PAIRS or before is None or not before.is_used or before in file.prefixes:
            continue
        # When logs are rotated, a name passes to a file that starts differently. Then either the old
        # content is in the input under another name, or the new content is one that the store knows.
        was_renamed = before.digest in still_present or file.content.digest in still_present
        if not was_renamed or file.content.head == before.head:
            raise DriftvecError(
                f"{file.name} has been edited since it was learned, and learning cannot be undone. "
                "Put new or corrected records in a file of another name, "
                "or learn everything again with --overwrite"
            )
