"""A snapshot in the formats that other tools read. No word holds white space, so none needs quoting."""

import logging
from pathlib import Path

import numpy as np

from ..errors import DriftvecError
from ..store.snapshot import Snapshot

log = logging.getLogger(__name__)

FORMATS = ("word2vec", "word2vec-bin", "npz", "tsv")
_FORMAT_BY_SUFFIX = {
    ".bin": "word2vec-bin",
    ".npz": "npz",
    ".tsv": "tsv",
    ".txt": "word2vec",
    ".vec": "word2vec",
}
_SUFFIXES_OF_OTHERS = ".npy .csv .json .jsonl .parquet .xlsx .kv .model .pkl .pt .gz .bz2 .xz .zst .zip"


def write(snapshot: Snapshot, path: Path, format: str) -> None:
    if format not in FORMATS:
        raise DriftvecError(f"there is no format {format!r}; use one of {', '.join(FORMATS)}")
    _warn_if_misnamed(path, format)
    words, vectors, counts = snapshot.words(), snapshot.vectors, snapshot.counts
    separator = "\t" if format == "tsv" else " "
    # Nine digits read back as the same float32.
    template = f"{separator}%.9g" * vectors.shape[1] + "\n"
    with path.open("wb") as file:
        if format == "npz":
            np.savez(file, words=np.array(words, str), vectors=vectors, counts=counts)
            return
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
