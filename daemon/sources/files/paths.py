"""Finding the files that a user named, and opening them."""

import contextlib
import glob
import io
import json
import logging
import lzma
import os
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, Any

from xopen import xopen

from ...errors import DriftvecError
from ...records.dates import date_in_name

log = logging.getLogger(__name__)

_COMPRESSED = {".gz", ".bz2", ".xz", ".zst"}
_CODEC_PACKAGES = ("isal", "igzip_lib", "zlib_ng", "backports", "compression")
_FORMATS = {
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "jsonl",
    ".csv": "csv",
    ".tsv": "tsv",
    ".tab": "tsv",
    ".txt": "text",
    ".parquet": "parquet",
}


def find_files(names: Iterable[str], chosen_format: str, store: Path | None) -> dict[Path, str]:
    """Each file and its format, in the order given. A folder or a glob gives its files in sorted order."""
    files: dict[Path, str] = {}
    for name in names:
        path = Path(name).expanduser()
        matches = [path] if path.exists() else sorted(map(Path, glob.glob(str(path), recursive=True)))  # noqa: PTH207
        if not name or not matches:
            raise DriftvecError(f"no file or folder matches {name!r}")
        for file in (file for match in matches for file in _walk(match, store and store.resolve())):
            kind = _format_of(file) if chosen_format == "auto" else chosen_format
            if not file.is_file():
                raise DriftvecError(f"{file} is not a regular file. Save its content to one first")
            if kind:
                files.setdefault(file, kind)
            elif file == path:
                raise DriftvecError(
                    f"the extension of {file} does not tell its format. Give it with --format"
                )
            else:
                log.warning("Skipping %s: its extension does not tell its format; see --format", file)
    if not files:
        raise DriftvecError(
            f"there is no {', '.join(_FORMATS)} file in the input. For other names, see --format"
        )
    return files


def time_from_name(path: Path, kind: str) -> int | None:
    """The date of all the lines of a plain-text file. Other formats date each record."""
    return date_in_name(path.name) if kind == "text" else None


def _walk(path: Path, store: Path | None) -> Iterator[Path]:
    """The files at or below `path`, except hidden ones and the store's own."""
    if store and path.resolve().is_relative_to(store):
        return
    if not path.is_dir():
        yield path
        return
    for child in sorted(path.iterdir()):
        is_loop = child.is_symlink() and path.resolve().is_relative_to(child.resolve())
        if not child.name.startswith(".") and not is_loop:
            yield from _walk(child, store)


def _format_of(path: Path) -> str | None:
    if path.suffix.lower() == ".zst" and len(path.suffixes) == 1:
        return "jsonl"  # as Reddit's dumps are named
    if path.suffix.lower() in _COMPRESSED:
        path = path.with_suffix("")
    return _FORMATS.get(path.suffix.lower())


@contextlib.contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    """The file's content, decompressed."""
    try:
        with xopen(os.fspath(path), "rb", threads=0) as stream:
            yield stream
    except UnicodeError as error:
        raise DriftvecError(f"{path} cannot be decoded: {error}. Name its encoding with --encoding") from None
    except Exception as error:
        # isal and zstd, which xopen picks by itself, each have an error class of their own.
        from_codec = type(error).__module__.split(".")[0] in _CODEC_PACKAGES
        if from_codec or isinstance(error, OSError | EOFError | zlib.error | lzma.LZMAError):
            raise DriftvecError(f"{path} cannot be read: {error}") from None
        raise


class _Prefix(io.RawIOBase):
    """The first `size` bytes of a stream, so that a file that is still growing reads the same twice."""

    def __init__(self, stream: IO[bytes], size: int) -> None:
        self._stream, self._left = stream, size

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._stream.read(min(len(buffer), self._left))
        buffer[: len(data)] = data
        self._left -= len(data)
        return len(data)


def as_text(stream: IO[bytes], size: int, encoding: str) -> IO[str]:
    """Bytes that do not decode become lone surrogates, so that only their own record is set aside."""
    buffered = io.BufferedReader(_Prefix(stream, size), 1 << 18)
    return io.TextIOWrapper(buffered, encoding or json.detect_encoding(buffered.peek(4)), "surrogateescape")
