"""Vectors in word2vec's formats, for a store to start from."""

import contextlib
import functools
import itertools
import logging
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import IO

import numpy as np

from ...actors.shared.messages import State
from ...actors.shared.settings import Settings
from ...actors.shared.tokenizer import Tokenizer
from ..errors import DriftvecError
from ..sources.files.paths import open_bytes

log = logging.getLogger(__name__)

_LONGEST_LINE = 1 << 16
_LONGEST_WORD = 4096
_FASTTEXT_MAGIC = (793712314).to_bytes(4, "little")
_PICKLE_STARTS = (b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05")
_LENGTH = 4.0  # the median vector is scaled to this, about the length of a learned one


def dimension(path: Path) -> int:
    with contextlib.closing(read_entries(path)) as entries:
        for _, vector in entries:
            return len(vector)
    raise DriftvecError(f"{path} holds no vectors")


def read_vectors(path: Path, settings: Settings) -> State:
    """The first words that fit the vocabulary, as the tokenizer spells them. A repeated word is skipped."""
    tokenizer, found = Tokenizer.of(settings), {}
    with contextlib.closing(read_entries(path)) as entries:
        for name, vector in entries:
            if len(words := tokenizer.words(name)) == 1:
                found.setdefault(words[0], vector)
            if len(found) == settings.max_vocab:
                break
    if not found:
        raise DriftvecError(f"{path} has no word that the tokenizer would find")
    log.info("Starting from %s words of %s", f"{len(found):,}", path)
    spellings = np.frombuffer(" ".join(found).encode(), np.uint8)
    vectors = np.array(list(found.values()), np.float32)
    lengths = np.sqrt(np.einsum("wd,wd->w", vectors, vectors, dtype=float))
    vectors *= _LENGTH / (np.median(lengths) or 1)
    return {"words": spellings, "vectors": vectors}


def read_entries(path: Path) -> Generator[tuple[str, np.ndarray], None, None]:
    """Each word and its vector.

    The file is binary if `bin` is in the name's extensions. Text may lack the header, as GloVe's does.
    """
    with open_bytes(path) as stream:
        first = stream.readline(_LONGEST_LINE).removeprefix(b"\xef\xbb\xbf")
        _refuse_other_formats(path, first)
        cells = first.split()
        has_header = len(cells) == 2 and all(cell.isdigit() for cell in cells)
        count, dim = map(int, cells) if has_header else (None, len(cells) - 1)
        if not 0 < dim < _LONGEST_LINE:
            raise DriftvecError(f"{path} must start with its number of words and their dimension")
        is_binary = has_header and ".bin" in (suffix.lower() for suffix in path.suffixes)
        number = 0
        lines = iter(functools.partial(stream.readline, _LONGEST_LINE), b"")
        if not has_header:
            lines = itertools.chain([first], lines)
        try:
            for word, vector in _binary(stream, dim) if is_binary else _text(lines, dim):
                if len(vector) != dim or not np.isfinite(vector).all():
                    raise ValueError
                number += 1
                yield word.decode(errors="replace"), vector
        except ValueError:
            raise DriftvecError(
                f"{path}, entry {number + 1}: expected a word and {dim} finite numbers. "
                "A file in word2vec's binary format must be named .bin, and a text file must not"
            ) from None
        if count and number < count:
            raise DriftvecError(f"{path} is cut short: it has {number:,} of its {count:,} words")


def _refuse_other_formats(path: Path, start: bytes) -> None:
    """start: the file's first bytes. A pickle is never opened, since that can run any code."""
    if start.startswith(_FASTTEXT_MAGIC):
        raise DriftvecError(
            f"{path} is fastText's own model, not a file in word2vec's format. Give the .vec file that comes "
            "with it, or convert it with gensim: gensim.models.fasttext.load_facebook_vectors(path)"
            ".save_word2vec_format('vectors.txt')"
        )
    if start.startswith(_PICKLE_STARTS):
        raise DriftvecError(
            f"{path} is a pickle, such as gensim's own model file, not a file in word2vec's format. Convert "
            "it: model = gensim.utils.SaveLoad.load(path); "
            "getattr(model, 'wv', model).save_word2vec_format('vectors.txt')"
        )
    if start.startswith((b"\x93NUMPY", b"PK\x03\x04")):
        raise DriftvecError(
            f"{path} is a file of numpy's or a zip archive, not a file in word2vec's format. Unpack it, or "
            "write its vectors with gensim's save_word2vec_format or with driftvec export --format word2vec"
        )


def _text(lines: Iterator[bytes], dim: int) -> Iterator[tuple[bytes, np.ndarray]]:
    """The last `dim` cells of a line are its vector. Some files have words with spaces in them."""
    for line in lines:
        if cells := line.split():
            yield b"_".join(cells[:-dim]), np.array(cells[1:][-dim:], np.float32)


def _binary(stream: IO[bytes], dim: int) -> Iterator[tuple[bytes, np.ndarray]]:
    word = b""
    while byte := stream.read(1):
        if byte == b" ":
            yield word.strip(), np.frombuffer(stream.read(4 * dim), "<f4")
            word = b""
        elif len(word := word + byte) > _LONGEST_WORD:
            raise ValueError
