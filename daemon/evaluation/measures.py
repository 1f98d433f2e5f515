"""`eval`: one of the measures, on a store."""

from pathlib import Path
from typing import Any

from ..analysis.answer import Row
from ..analysis.versions import version_at
from ..errors import DriftvecError
from ..slices import SliceLength
from ..store.reader import Reader, Slice
from ..store.snapshot import Snapshot
from . import word_pairs


def evaluate(
    reader: Reader,
    measure: str,
    paths: list[Path],
    at: Slice,
    hindsight: bool,
    label_field: str,
    options: dict[str, Any],
) -> list[Row]:
    """options: for classification, how to read the files."""

    def snapshot_at(name: Slice) -> Snapshot:
        return version_at(reader, name, hindsight).snapshot

    slices = list(reader.entries)
    if measure == "classification":
        from ..config import checking
        from .classification import Task, read_labelled

        length = SliceLength.parse(reader.manifest.settings.slice)
        documents = read_labelled(paths, checking.split(options)[1], label_field, length)
        return Task(documents, reader.tokenizer).score(slices, snapshot_at)
    if measure == "alignment":
        return [word_pairs.alignment(path, slices, snapshot_at, reader.row) for path in paths]
    if measure == "similarity":
        return [word_pairs.similarity(path, snapshot_at(at), reader.row) for path in paths]
    raise DriftvecError(f"there is no measure {measure!r}; use alignment, similarity or classification")
