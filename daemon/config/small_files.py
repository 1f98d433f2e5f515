"""Files that are read whole: lists of words, and test sets."""

import json
from pathlib import Path

from ..errors import DriftvecError

_MAX_BYTES = 64 << 20


def read_small_file(path: Path, name: str) -> str:
    """name: what an error calls it."""
    with path.open("rb") as file:
        content = file.read(_MAX_BYTES + 1)
    if len(content) > _MAX_BYTES:
        raise DriftvecError(f"{name} is larger than {_MAX_BYTES >> 20} MiB")
    try:
        return content.decode(json.detect_encoding(content))
    except UnicodeError:
        raise DriftvecError(f"{name} is not UTF-8. Save it as that") from None
