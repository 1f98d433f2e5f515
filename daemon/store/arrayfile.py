"""The one binary format of a store: msgpack metadata, then named arrays that can be memory-mapped.

docs/store.md gives the layout. Every byte is under a checksum.
"""

import math
import mmap
import struct
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgpack
import numpy as np
from zlib_ng.zlib_ng import crc32

from ..errors import DamagedError, DriftvecError

FORMAT_VERSION = 1

_MAGIC = b"DRIFTVEC"
_PREFIX = struct.Struct("<8sIIQ")  # magic, format version, the header's checksum, the header's length
_ALIGNMENT = 64
# File names that are not valid UTF-8 reach Python, and so the metadata, as lone surrogates.
_UNICODE_ERRORS = "surrogateescape"


def encode(meta: Any, arrays: Mapping[str, np.ndarray]) -> tuple[list[bytes | memoryview], int]:
    """The file's content in parts, and the header's checksum, which covers those of the arrays."""
    body: list[bytes | memoryview] = []
    index, offset = {}, 0
    for name, array in arrays.items():
        data = np.ascontiguousarray(array).reshape(-1).view(np.uint8).data
        padding = bytes(-len(data) % _ALIGNMENT)
        size, checksum = len(data) + len(padding), crc32(padding, crc32(data))
        index[name] = {
            "type": array.dtype.str,
            "shape": array.shape,
            "at": offset,
            "size": size,
            "crc": checksum,
        }
        body += [data, padding]
        offset += size
    header: Any = msgpack.packb({"meta": meta, "arrays": index}, unicode_errors=_UNICODE_ERRORS)
    padded = header + bytes(-(_PREFIX.size + len(header)) % _ALIGNMENT)
    checksum = crc32(padded)
    return [_PREFIX.pack(_MAGIC, FORMAT_VERSION, checksum, len(header)), padded, *body], checksum


class ArrayFile:
    """An open file. It stays readable if the writer deletes it. An array is checked when first used."""

    def __init__(self, path: Path, expected_checksum: int | None = None) -> None:
        self._path = path
        try:
            with path.open("rb") as file:
                self._map = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            magic, version, checksum, length = _PREFIX.unpack_from(self._map)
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
        self._body = _PREFIX.size + length + -(_PREFIX.size + length) % _ALIGNMENT
        padded = self._map[_PREFIX.size : min(self._body, len(self._map))]
        if crc32(padded) != checksum or expected_checksum not in (None, checksum):
            raise self._damaged("its header fails its checksum")
        try:
            header = msgpack.unpackb(padded[:length], unicode_errors=_UNICODE_ERRORS)
        except ValueError:
            raise self._damaged("its header has the wrong length") from None
        self.meta: Any = header["meta"]
        self._index: dict[str, Any] = header["arrays"]
        self._checked: dict[str, np.ndarray] = {}
        if len(self._map) != self._body + sum(entry["size"] for entry in self._index.values()):
            raise self._damaged("it has the wrong size")

    def __getitem__(self, name: str) -> np.ndarray:
        if name not in self._checked:
            entry = self._index[name]
            data = memoryview(self._map)[self._body + entry["at"] :][: entry["size"]]
            if crc32(data) != entry["crc"]:
                raise self._damaged(f"its array {name} fails its checksum")
            array = np.frombuffer(data, entry["type"], math.prod(entry["shape"]))
            self._checked[name] = array.reshape(entry["shape"])
        return self._checked[name]

    def arrays(self) -> dict[str, np.ndarray]:
        return {name: self[name] for name in self._index}

    def _damaged(self, how: str) -> DamagedError:
        return DamagedError(f"{self._path} is damaged: {how}")
