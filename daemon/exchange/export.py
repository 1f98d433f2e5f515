"""A snapshot in the formats that other tools read. No word holds white space, so none needs quoting."""

import logging
import math
from pathlib import Path
from typing import IO, Any

import numpy as np

from ..errors import DriftvecError
from ..store.snapshot import Snapshot
from .table import ADDED, MOVED, Table, write_npz, write_parquet
from .updates import update_since

log = logging.getLogger(__name__)

FORMATS = ("word2vec", "word2vec-bin", "npz", "tsv", "parquet")
# A vector that is left out of an update has a cosine of over 0.998 with the one that its reader holds.
MIN_MOVE = 0.05
_WRITERS = {"npz": write_npz, "parquet": write_parquet}
_FORMAT_BY_SUFFIX = {
    ".bin": "word2vec-bin",
    ".npz": "npz",
    ".parquet": "parquet",
    ".tsv": "tsv",
    ".txt": "word2vec",
    ".vec": "word2vec",
}
_SUFFIXES_OF_OTHERS = ".npy .csv .json .jsonl .xlsx .kv .model .pkl .pt .gz .bz2 .xz .zst .zip"


def check(format: str, is_update: bool) -> None:
    """Refuse a mistake before any work is done."""
    if format not in FORMATS:
        raise DriftvecError(f"there is no format {format!r}; use one of {', '.join(FORMATS)}")
    if is_update and format not in _WRITERS:
        raise DriftvecError(
            f"--since needs --format parquet or npz, because {format} cannot say which words went"
        )


def write(snapshot: Snapshot, path: Path, format: str, version: str | None = None) -> dict[str, Any]:
    """A whole export. Returns what the command prints."""
    return _write(Table.of(snapshot, version), path, format)


def write_update(now: Table, since: Path, path: Path, format: str, min_move: float) -> dict[str, Any]:
    """Returns what the command prints."""
    if not 0 <= min_move < math.inf:
        raise DriftvecError(f"--min-move must be a finite number from 0 up, not {min_move}")
    update = update_since(now, since, path, min_move)
    return _write(update, path, format) | {
        "since": update.since and update.since.version,
        "added": update.changes.count(ADDED),
        "moved": update.changes.count(MOVED),
        "removed": len(update.removed),
        "left_out": len(now.words) - len(update.words),
    }


def _write(table: Table, path: Path, format: str) -> dict[str, Any]:
    _warn_if_misnamed(path, format)
    with path.open("wb") as file:
        if format in _WRITERS:
            _WRITERS[format](table, file)
        else:
            _write_lines(table.words, table.vectors, file, format)
    return {
        "file": str(path),
        "slice": table.version and table.version.partition("@")[0],
        "version": table.version,
        "format": format,
        "words": len(table.words),
        "dim": table.vectors.shape[1],
    }


def _write_lines(words: list[str], vectors: np.ndarray, file: IO[bytes], format: str) -> None:
    separator = "\t" if format == "tsv" else " "
    # Nine digits read back as the same float32.
    template = f"{separator}%.9g" * vectors.shape[1] + "\n"
    if format != "tsv":
        file.write(f"{len(words)} {vectors.shape[1]}\n".encode())
    for word, vector in zip(words, vectors, strict=True):
        if format == "word2vec-bin":
            file.write(word.encode() + b" " + vector.astype("<f4").tobytes() + b"\n")
        else:
            file.write((word + template % tuple(vector.tolist())).encode())


def _warn_if_misnamed(path: Path, format: str) -> None:
    """The name does not choose the format, because scripts rely on the default."""
    suffix = path.suffix.lower()
    suggested = _FORMAT_BY_SUFFIX.get(suffix, format)
    written = "word2vec's text format" if format == "word2vec" else format
    if suggested != format and (suffix, format) != (".txt", "tsv"):
        log.warning("Writing %s as %s, though its name suggests --format %s", path, written, suggested)
    elif suffix in _SUFFIXES_OF_OTHERS.split():
        log.warning(
            "Writing %s as %s, uncompressed, though its name suggests another format. --format takes %s",
            *(path, written, ", ".join(FORMATS)),
        )
