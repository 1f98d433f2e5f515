"""A set of line numbers that stays small: a bit for each line, compressed when it is stored."""

import zlib
from collections.abc import Iterable


class LineSet:
    """
    >>> lines = LineSet()
    >>> lines.add(12)
    >>> again = LineSet([lines.packed()])
    >>> 12 in again, 13 in again
    (True, False)
    """

    def __init__(self, packed_sets: Iterable[bytes] = ()) -> None:
        """The union of sets that `packed` gave."""
        union = 0
        for packed in packed_sets:
            if packed:
                union |= int.from_bytes(zlib.decompress(packed), "little")
        self._bits = bytearray(union.to_bytes((union.bit_length() + 7) // 8, "little"))

    def __contains__(self, line: int) -> bool:
        byte = line // 8
        return byte < len(self._bits) and bool(self._bits[byte] & (1 << line % 8))

    def add(self, line: int) -> None:
        byte = line // 8
        if byte >= len(self._bits):
            self._bits.extend(bytes(byte + 256 - len(self._bits)))
        self._bits[byte] |= 1 << line % 8

    def packed(self) -> bytes:
        """The same bytes for the same set. The empty set gives no bytes."""
        bits = self._bits.rstrip(b"\0")
        if not bits:
            return b""
        # Lines mostly come in long runs, and looking for nothing else keeps a checkpoint quick.
        compressor = zlib.compressobj(strategy=zlib.Z_RLE)
        return compressor.compress(bits) + compressor.flush()
