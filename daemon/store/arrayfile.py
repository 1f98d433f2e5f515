"""The one binary format of a store: named arrays that can be memory-mapped, then msgpack metadata.

docs/store.md gives the layout. Every byte is under a checksum.
"""

import math
import mmap
import struct
from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

import msgpack
import numpy as np
from zlib_ng.zlib_ng import crc32

from ..errors import DamagedError, DriftvecError

FORMAT_VERSION = 1

_MAGIC = b"DRIFTVEC"
_ALIGNMENT = 64
_START = struct.Struct("<8sI52x")  # magic, format version
_END = struct.Struct("<QI")  # the index's length, and the checksum of all that is not an array
# File names that are not valid UTF-8 reach Python, and so the metadata, as lone surrogates.
_UNICODE_ERRORS = "surrogateescape"

# Neighbours of one name are pieces of one array, cut along its first axis.
Arrays = Iterable[tuple[str, np.ndarray]]


class Encoded:
    """A file's content in parts. The index comes last, so only one piece need exist at a time."""

    checksum: int  # once all the parts have been taken. It covers those of the arrays

    def __init__(self, meta: Any, arrays: Arrays = ()) -> None:
        self._meta, self._arrays = meta, arrays

    def __iter__(self) -> Iterator[bytes | memoryview]:
        start, index, offset = _START.pack(_MAGIC, FORMAT_VERSION), {}, _START.size
        yield start
        for name, pieces in groupby(self._arrays, itemgetter(0)):
            size = checksum = rows = 0
            for _, array in pieces:
                data = np.ascontiguousarray(array).reshape(-1).view(np.uint8).data
                size, checksum, rows = size + len(data), crc32(data, checksum), rows + len(array)
                index[name] = {"type": array.dtype.str, "shape": (rows, *array.shape[1:])}
                yield data
                del array, data
            padding = bytes(-size % _ALIGNMENT)
            index[name] |= {"at": offset, "size": size + len(padding), "crc": crc32(padding, checksum)}
            offset += size + len(padding)
            yield padding
        packed: Any = msgpack.packb({"meta": self._meta, "arrays": index}, unicode_errors=_UNICODE_ERRORS)
        self.checksum = crc32(packed, crc32(start))
        yield packed + _END.pack(len(packed), self.checksum)


class ArrayFile:
    """An open file. It stays readable if the writer deletes it. An array is checked when first used."""

    def __init__(self, path: Path, expected_checksum: int | None = None) -> None:
        self._path = path
        try:
            with path.open("rb") as file:
                self._map = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            magic, version = _START.unpack_from(self._map)
            length, checksum = _END.unpack(self._map[-_END.size :])
        except FileNotFoundError:
            raise DamagedError(f"{path} is missing") from None
        except (ValueError, struct.error):
            raise self._damaged("it is cut short") from None
        if magic != _MAGIC or version < 1:
            raise self._damaged("it does not start as driftvec's files do")
        if version > FORMAT_VERSION:
            raise DriftvecError(
                f"{path} has format version {version}, and this driftvec reads up to {FORMAT_VERSION}. "
                "Upgrade it"
            )
        end = len(self._map) - _END.size
        packed = self._map[end - length : end] if length < end else b""
        is_whole = crc32(packed, crc32(self._map[: _START.size])) == checksum
        if not is_whole or expected_checksum not in (None, checksum):
            raise self._damaged("its index fails its checksum")
        header = msgpack.unpackb(packed, unicode_errors=_UNICODE_ERRORS)
        self.meta: Any = header["meta"]
        self._index: dict[str, Any] = header["arrays"]
        self._checked: dict[str, np.ndarray] = {}
        if end - length != _START.size + sum(entry["size"] for entry in self._index.values()):
            raise self._damaged("it has the wrong size")

    def __getitem__(self, name: str) -> np.ndarray:
        if name not in self._checked:
            entry = self._index[name]
            data = memoryview(self._map)[entry["at"] :][: entry["size"]]
            if crc32(data) != entry["crc"]:
                raise self._damaged(f"its array {name} fails its checksum")
            array = np.frombuffer(data, entry["type"], math.prod(entry["shape"]))
            self._checked[name] = array.reshape(entry["shape"])
        return self._checked[name]

    def arrays(self) -> dict[str, np.ndarray]:
        return {name: self[name] for name in self._index}

    def _damaged(self, how: str) -> DamagedError:
        return DamagedError(f"{self._path} is damaged: {how}")
