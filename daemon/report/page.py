"""The report as one file: markup, style, scripts and data."""

import json
from collections.abc import Iterable
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any

from ..errors import DriftvecError
from ..store.reader import Reader, Slice
from .content import content

MOST_SLICES = 60
_SCRIPTS = ("data.js", "drawing.js", "figures.js", "page.js")


def write_report(reader: Reader, path: Path, span: Slice | None, words: Iterable[str]) -> dict[str, Any]:
    reader.entry("latest")
    entries = reader.manifest.slices[-MOST_SLICES:] if span is None else reader.span(span)
    if len(entries) > MOST_SLICES:
        raise DriftvecError(f"a report shows at most {MOST_SLICES} slices, and {span} has {len(entries)}")
    spelled = list(map(reader.spelling, words))
    data = content(reader, list(map(reader.load, entries)), spelled)

    def read(name: str) -> str:
        return (files(str(__package__)) / name).read_text("utf-8")

    page = Template(read("page.html")).substitute(
        style=read("page.css"),
        script="\n".join(map(read, _SCRIPTS)),
        # Without "<", no word can end the element that holds it.
        data=json.dumps(data, separators=(",", ":"), ensure_ascii=False).replace("<", "\\u003c"),
    )
    size = path.write_bytes(page.encode(errors="replace"))
    return {"file": str(path), "slices": len(entries), "words": data["covered"], "bytes": size}
