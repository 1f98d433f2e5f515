"""A snapshot in the formats that other tools read. No word holds white space, so none needs quoting."""

from pathlib import Path

import numpy as np

from ..errors import DriftvecError
from ..store.snapshot import Snapshot

FORMATS = ("word2vec", "word2vec-bin", "npz", "tsv")


def write(snapshot: Snapshot, path: Path, format: str) -> None:
    if format not in FORMATS:
        raise DriftvecError(f"there is no format {format!r}; use one of {', '.join(FORMATS)}")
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
