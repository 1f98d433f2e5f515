"""A list of short texts, compressed in blocks, so that one can be read without the rest."""

import numpy as np
import zstandard

from ..shared.messages import NamedArrays, State, Texts
from ..shared.runs import bounds_of

BLOCK_TEXTS = 256
_LEVEL = 1  # Higher levels take twice as long, to save a tenth.


def packed(name: str, texts: Texts) -> State:
    """The arrays that hold the texts. Their names start with `name`."""
    compressor = zstandard.ZstdCompressor(_LEVEL)
    starts = texts.bounds[:-1:BLOCK_TEXTS]
    blocks = [compressor.compress(block.data) for block in np.split(texts.utf8, starts)[1:]]
    compressed = Texts.of(blocks)
    return {
        f"{name}_blocks": compressed.utf8,
        f"{name}_block_bounds": compressed.bounds,
        f"{name}_lengths": np.diff(texts.bounds).astype(np.uint32),
    }


class PackedTexts:
    """Reads what `packed` wrote."""

    def __init__(self, name: str, arrays: NamedArrays) -> None:
        self._name, self._arrays = name, arrays

    def __getitem__(self, place: int) -> bytes:
        block, within = divmod(place, BLOCK_TEXTS)
        start = int(self._lengths[place - within : place].sum())
        return self._block(block)[start : start + int(self._lengths[place])]

    def unpacked(self) -> Texts:
        blocks = range(len(self._arrays[f"{self._name}_block_bounds"]) - 1)
        utf8 = np.frombuffer(b"".join(map(self._block, blocks)), np.uint8)
        return Texts(utf8, bounds_of(self._lengths))

    @property
    def _lengths(self) -> np.ndarray:
        return self._arrays[f"{self._name}_lengths"]

    def _block(self, block: int) -> bytes:
        start, end = self._arrays[f"{self._name}_block_bounds"][block : block + 2]
        return zstandard.decompress(self._arrays[f"{self._name}_blocks"][start:end].data)
