"""From what a user named or passed to the files and the live source of a run."""

import os
import shutil
import sys
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from ..config.options import Options
from ..errors import DriftvecError
from .files.paths import find_files
from .files.python_records import table_rows, write_dicts, write_pairs
from .live.opening import FILE_FORMATS, STANDARD_INPUT, split_live


class Resolved(NamedTuple):
    paths: dict[Path, str]  # each file and its format
    live_name: str  # "" if there is no live source
    options: Options  # with which to read them


def resolve(records: Any, options: Options, scratch: Path, store: Path | None) -> Resolved:
    """What is not yet a file, but is read as one, is saved in `scratch`. Messages call it `<its name>`."""
    if isinstance(records, str | os.PathLike):
        records = [records]
    rows = table_rows(records)
    if rows is None and not isinstance(records, Iterable):
        raise DriftvecError(
            f"records must be paths, a table, dicts or (time, text) pairs, not {type(records).__name__}"
        )
    rest = iter(records) if rows is None else rows
    first = list(islice(rest, 1))
    items = chain(first, rest)
    if first and isinstance(first[0], str | os.PathLike):
        return _resolve_names(items, options, scratch, store)
    options = replace(options, encoding="")
    if first and isinstance(first[0], Mapping):
        write_dicts(items, scratch / "records")
        return Resolved({scratch / "records": "jsonl"}, "", options)
    write_pairs(items, scratch / "pairs")
    options = replace(options, text_field="text", time_field="time", records="")
    return Resolved({scratch / "pairs": "jsonl"}, "", options)


def _resolve_names(given: Iterable[Any], options: Options, scratch: Path, store: Path | None) -> Resolved:
    names, live_name = split_live(given)
    if options.format == "msgpack" and not live_name:
        raise DriftvecError("--format msgpack is for Kafka")
    file_format = "auto" if options.format == "msgpack" else options.format
    paths = find_files(names, file_format, store) if names else {}
    if live_name == STANDARD_INPUT and options.format in FILE_FORMATS:
        with (scratch / "stdin").open("wb") as file:
            shutil.copyfileobj(sys.stdin.buffer, file)
        return Resolved(paths | {scratch / "stdin": options.format}, "", options)
    return Resolved(paths, live_name, options)
