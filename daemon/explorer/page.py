"""The explorer as one file: markup, style, modules and, in a report, data."""

import base64
import hashlib
import json
from importlib.resources import files
from string import Template

from ..analysis.answer import Row

_FRONT = files(str(__package__)) / "front"


def page(data: Row | None) -> bytes:
    """data: a report's. Without it, the page asks the server that it came from."""
    # Without "<", no word can end the element that holds it.
    written = json.dumps(data, separators=(",", ":"), ensure_ascii=False).replace("<", "\\u003c")
    # Only elements with this nonce may run, and no text in the data can know its own hash.
    nonce = hashlib.sha256(written.encode(errors="replace")).hexdigest()
    policy = f"default-src 'none'; script-src 'nonce-{nonce}'; style-src 'nonce-{nonce}'; img-src data:"
    markup = Template((_FRONT / "page.html").read_text("utf-8")).substitute(
        policy=policy if data else f"{policy}; connect-src 'self'",
        nonce=nonce,
        style=(_FRONT / "page.css").read_text("utf-8"),
        modules=json.dumps({"imports": _modules()}),
        data=written,
    )
    return markup.encode(errors="replace")


def _modules() -> dict[str, str]:
    """An import map that holds each module in a data URL, so that the page needs no bundler and no files."""
    modules = {}
    for name in sorted(file.name for file in _FRONT.iterdir() if file.name.endswith(".js")):
        # A module in a data URL has no folder to import from.
        code = (_FRONT / name).read_bytes().replace(b' from "./', b' from "driftvec/')
        code += f"//# sourceURL={name}".encode()
        modules[f"driftvec/{name}"] = f"data:text/javascript;base64,{base64.b64encode(code).decode()}"
    return modules
