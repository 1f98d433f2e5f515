"""(time, text) pairs from Python. They become a file, to be sorted, checked and recognised as files are."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

PAIRS = "<pairs>"  # what messages and the ledger call that file


def write_pairs(pairs: Iterable[Any], scratch: Path) -> Path:
    """An item that is no such pair is written as a bad record, so that it is set aside with its number."""
    path = scratch / "pairs.jsonl"
    with path.open("w") as file:
        for item in pairs:
            try:
                when, text = item
            except (TypeError, ValueError):
                print(json.dumps(repr(item)), file=file)
            else:
                text = text if isinstance(text, str) else [repr(text)]
                print(json.dumps({"time": when, "text": text}, default=str), file=file)
    return path
